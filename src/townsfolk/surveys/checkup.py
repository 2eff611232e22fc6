"""`townsfolk check` for a survey."""

from dataclasses import dataclass

from townsfolk.errors import InputError
from townsfolk.llm import BUILTIN, Estimate, Model, estimate, open_session
from townsfolk.report.html import counted
from townsfolk.report.text import blocks
from townsfolk.surveys.methods import DEFAULT
from townsfolk.surveys.notes import demographic_notes
from townsfolk.surveys.personas import weigh_personas
from townsfolk.surveys.plan import make_plan
from townsfolk.surveys.study.load import Source, load_survey
from townsfolk.surveys.study.survey import Question, Survey


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SurveyCheckup:
    study: Survey
    personas: int
    notes: tuple[str, ...]
    estimate: Estimate | None = None  # Of a run with the model that was named.
    problem: str | None = None  # What would stop `survey`, although every file could be read.

    def __repr__(self) -> str:
        study = self.study
        crossed = (table.given + table.of for table in study.demographics)
        parts = {
            study.place or "Survey": [f"{counted(self.personas, 'persona')}."],
            "Attributes": [
                f"{t.name} ({len(t.categories)}): {'; '.join(t.categories)}" for t in study.attributes
            ],
            "Cross-tables": [" by ".join(study.attributes[a].name for a in c) for c in crossed if len(c) > 1],
            "Questions": [self._describe(question) for question in study.questions],
            "Scenarios": [scenario.text for scenario in study.scenarios],
            "Notes": list(self.notes),
            "Model": [f"A run would make at most {self.estimate}."] if self.estimate else [],
        }
        return blocks(parts.items())

    def _describe(self, question: Question) -> str:
        tables = ", ".join(self.study.trait(attribute).name for attribute in question.known)
        known = f"Known for {tables}." if tables else "No known answers, so it needs a model."
        return f"{question.name} ({question.kind}): {' | '.join(question.answers)}. {known}"


def check_survey(
    study: Source, *, place: str | None = None, model: Model = BUILTIN, method: str | None = None
) -> SurveyCheckup:
    survey = load_survey(study, place=place)
    personas = weigh_personas(survey, survey.demographics, 0)
    notes, cost, problem = (*survey.notes, *demographic_notes(survey, personas)), None, None
    try:
        plan = make_plan(survey, has_model=model != BUILTIN, method=method or DEFAULT)
    except InputError as error:
        problem = str(error)
    else:
        if model != BUILTIN:
            with open_session(model, None) as session:
                cost = estimate(model, plan.requests(personas, session))
    return SurveyCheckup(study=survey, personas=len(personas), notes=notes, estimate=cost, problem=problem)
