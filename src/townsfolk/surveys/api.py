"""`townsfolk.survey`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from townsfolk.llm import BUILTIN, Model, ModelOptions, open_session, resume_seed, usage_of
from townsfolk.output.population import Population
from townsfolk.output.provenance import Stopwatch, hash_inputs, versions
from townsfolk.streams import choose_seed
from townsfolk.surveys.answers import Answers, Subgroup, Where, as_list
from townsfolk.surveys.asking.interview import Ask
from townsfolk.surveys.delivery import Delivery
from townsfolk.surveys.methods import ALL, DEFAULT, Approach, Method
from townsfolk.surveys.notes import answer_notes, demographic_notes
from townsfolk.surveys.panel import Panel
from townsfolk.surveys.plan import Plan, make_plan
from townsfolk.surveys.population.answering import answer_population
from townsfolk.surveys.population.respondents import Respondents
from townsfolk.surveys.predict import Findings, predict
from townsfolk.surveys.result import SurveyResult
from townsfolk.surveys.scoring import (
    Trial,
    comparison_frame,
    metrics_frame,
    summarize,
    try_baseline,
    try_method,
)
from townsfolk.surveys.study.load import Source, borrow, load_survey
from townsfolk.surveys.study.survey import OVERALL


def survey(
    study: Source,
    *,
    output: str | Path | None = None,
    model: Model = BUILTIN,
    place: str | None = None,
    method: str = DEFAULT,
    guide: str = "rake",
    questions: str | Sequence[str] = (),
    scenarios: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    where: Where | None = None,
    population: str | Path | Population | None = None,
    individuals: int = 10_000,
    ask: Ask = None,
    not_specified: str | None = None,
    seed: int | None = None,
    model_options: ModelOptions | None = None,
) -> SurveyResult:
    """Put a study's questions to personas, and score the answers against any that are known.

    `study` is a folder, a study.toml, or a dict from "questions", "shares", "crosstabs" and "responses" to
    paths or pandas or polars frames. With no `output` folder, nothing is written. The other options are
    those of `townsfolk survey`.
    """
    watch, has_model = Stopwatch(), model != BUILTIN
    folder = None if output is None else Path(output).expanduser()
    with watch.stage("read", "Reading the study"):
        loaded = load_survey(study, place=place, not_specified=not_specified)
        respondents = None if population is None else Respondents(loaded, population)
        if respondents and not place:
            loaded = borrow(loaded, respondents.record["settings"].get("place"))
        plan = make_plan(
            loaded,
            has_model=has_model,
            method=method,
            guide=guide,
            questions=as_list(questions),
            scenarios=as_list(scenarios),
            individuals=individuals,
            ask=ask,
        )
        subgroup = Subgroup.read(plan.survey, by, where) if by or where else None
    seed = resume_seed(folder, seed) if has_model else choose_seed(seed)

    with ExitStack() as held:
        # On matrices this small, further threads only wait, and on a busy machine they wait very long.
        held.enter_context(threadpool_limits(1, "blas"))
        delivery = held.enter_context(Delivery(folder))
        session = (
            held.enter_context(open_session(model, folder, model_options, seed=seed)) if has_model else None
        )
        if respondents and session:
            respondents.check()  # Before any call is paid for.
        with watch.stage("answer", "Weighing the personas"):
            found = predict(plan, session, seed)
        with watch.stage("score", "Scoring"):
            panels = _seat_panels(plan, found, seed)
            answers = Answers(plan.survey, plan.method, found[plan.method.approach], panels[plan.method])
            trials = _try_all(answers, panels, found)
        zones, surveyed, notes = None, None, [*plan.survey.notes, *answer_notes(answers, trials)]
        if plan.method.approach != "naive":
            notes += demographic_notes(plan.survey, answers.findings.personas)
        if respondents:
            with watch.stage("population", "Answering for the population"):
                write = delivery.open_answers(respondents.record["settings"]["format"])
                zones, surveyed, remarks = answer_population(respondents, answers, seed, write)
            notes += remarks

        usage = usage_of(session)
        settings = {"method": method, "guide": guide, "model": usage["name"], "place": plan.survey.place}
        sampled = individuals if plan.method.individuals or method == ALL else None
        record = {
            "command": "survey",
            "seed": seed,
            "settings": settings | {"individuals": sampled, "ask": ask, "not_specified": not_specified},
            "versions": versions(),
            "inputs": hash_inputs(plan.survey.inputs),
            "timings": watch.timings,
            "method": plan.method.name,
            "personas": len(answers.findings.personas),
            "errors": summarize(trials, plan.method.name),
            "methods": {other.name: summarize(trials, other.name) for other in panels},
            "questions": _question_records(answers, trials),
            "answers_from": plan.survey.answers_from,
            "population": surveyed,
            "notes": notes,
            "model": usage,
        }
        results = answers.results()
        result = SurveyResult(
            record=record,
            path=folder,
            results=results,
            metrics=metrics_frame(plan.survey, trials),
            comparison=comparison_frame(plan.survey, trials),
            means=answers.means(results),
            scenarios=answers.scenarios(),
            subgroups=answers.query(subgroup) if subgroup else None,
            individuals=answers.individuals() if plan.method.individuals else None,
            zones=zones,
            _answers=answers,
        )
        record, people = delivery.finish(result, answers.personas())
        return replace(result, record=record, answers=people)


def _seat_panels(plan: Plan, found: dict[Approach, Findings], seed: int) -> dict[Method, Panel]:
    """For the chosen method, and each that it is compared with."""
    kinds = (True, False) if plan.everything else (plan.method.individuals,)
    return {
        Method(approach, individuals): Panel.sample(findings.personas, plan.individuals, seed)
        if individuals
        else Panel(findings.personas.core())
        for individuals in kinds
        for approach, findings in found.items()
    }


def _try_all(answers: Answers, panels: dict[Method, Panel], found: dict[Approach, Findings]) -> list[Trial]:
    trials: list[Trial] = []
    for question in answers.survey.questions:
        for method, panel in panels.items():
            trials += try_method(method, panel, question, found[method.approach].predictions[question.name])
        trials += try_baseline(answers.findings.personas, question)
    return [trial for trial in trials if len(trial.rows)]


def _question_records(answers: Answers, trials: list[Trial]) -> dict[str, dict[str, Any]]:
    return {
        question.name: {
            "text": question.text,
            "type": question.kind,
            "basis": answers.basis(question, fitted=bool(question.known.keys() - {OVERALL})),
            **summarize([trial for trial in trials if trial.question is question], answers.method.name),
            **answers.findings.predictions[question.name].learned,
            **answers.findings.asking.get(question.name, {}),
        }
        for question in answers.survey.questions
    }
