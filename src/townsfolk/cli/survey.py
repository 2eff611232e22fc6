"""`townsfolk survey`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from townsfolk.cli.model_options import DEFAULTS, Concurrency, MaxCost, MaxTokens, ModelName, Offline, Timeout
from townsfolk.cli.pairs import parse_lists
from townsfolk.cli.study_options import Place, RunPath, Seed, repeated
from townsfolk.cli.terminal import show_progress, show_result
from townsfolk.llm import BUILTIN
from townsfolk.llm.options import ModelOptions

_METHODS = "naive, structured, guided, naive-persona, structured-persona, guided-persona, or all."


def survey(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY", help="The folder of questions.csv and shares.csv.")
    ],
    output: RunPath,
    model: ModelName = BUILTIN,
    place: Place = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHODS)] = "guided-persona",
    guide: Annotated[
        str, typer.Option(metavar="HOW", help="rake to the known answers, or only show them in the prompt.")
    ] = "rake",
    question: Annotated[list[str] | None, repeated("NAME", "Ask only this question.")] = None,
    scenario: Annotated[list[str] | None, repeated("TEXT", "Ask again, supposing this.")] = None,
    by: Annotated[list[str] | None, repeated("ATTRIBUTE", "Cross by this in subgroups.csv.")] = None,
    where: Annotated[
        list[str] | None, repeated("ATTRIBUTE=CATEGORY", "Keep only these people in subgroups.csv.")
    ] = None,
    population: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Also write an answer for each person of this run.")
    ] = None,
    individuals: Annotated[
        int, typer.Option(metavar="N", help="How many to sample for naive, structured and guided.")
    ] = 10_000,
    ask: Annotated[
        str | None, typer.Option(metavar="N|all", help="How many personas the model is asked about.")
    ] = None,
    not_specified: Annotated[
        str | None,
        typer.Option(metavar="HOW", help="drop (the default), or merge into the commonest answer."),
    ] = None,
    seed: Seed = None,
    max_cost: MaxCost = DEFAULTS.max_cost,
    max_tokens: MaxTokens = DEFAULTS.max_tokens,
    concurrency: Concurrency = DEFAULTS.concurrency,
    timeout: Timeout = DEFAULTS.timeout,
    offline: Offline = False,
) -> None:
    """Put survey questions to personas, or to the people of a population."""
    from townsfolk.surveys.api import survey

    count: Any = int(ask) if ask and ask.isdecimal() else ask
    options = ModelOptions(
        max_cost=max_cost, max_tokens=max_tokens, concurrency=concurrency, timeout=timeout, offline=offline
    )
    with show_progress():
        result = survey(
            study,
            output=output,
            model=model,
            place=place,
            method=method,
            guide=guide,
            questions=question or (),
            scenarios=scenario or (),
            by=by or (),
            where=parse_lists(where, "--where age=18-29"),
            population=population,
            individuals=individuals,
            ask=count,
            not_specified=not_specified,
            seed=seed,
            model_options=options,
        )
    show_result(result, output)
