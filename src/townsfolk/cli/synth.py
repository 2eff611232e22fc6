"""`townsfolk synth`."""

from pathlib import Path
from typing import Annotated

import typer

from townsfolk.cli.model_options import DEFAULTS, Concurrency, MaxCost, MaxTokens, ModelName, Offline, Timeout
from townsfolk.cli.study_options import (
    Households,
    People,
    Place,
    RunPath,
    Seed,
    Select,
    StudyPath,
    Workers,
    parse_select,
)
from townsfolk.cli.terminal import show_progress, show_result
from townsfolk.llm import BUILTIN
from townsfolk.llm.options import ModelOptions


def synth(
    study: StudyPath,
    output: RunPath,
    households: Households = None,
    people: People = None,
    place: Place = None,
    seed: Seed = None,
    select: Select = None,
    model: ModelName = BUILTIN,
    method: Annotated[str, typer.Option(help="calibrated, feedback, open-loop or ipu.")] = "calibrated",
    format: Annotated[
        str | None, typer.Option(help="csv, or parquet (the default above 5 million people).")
    ] = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Draw zones on a Dask cluster.")
    ] = None,
    pool: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Reuse the households and profile that a model wrote.")
    ] = None,
    rebuild: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ZONE", help="Redraw only this zone of the run, and keep the rest. May be repeated."
        ),
    ] = None,
    batch_size: Annotated[
        int, typer.Option(metavar="B", help="Households a call, for feedback and open-loop.")
    ] = 10,
    max_cost: MaxCost = DEFAULTS.max_cost,
    max_tokens: MaxTokens = DEFAULTS.max_tokens,
    concurrency: Concurrency = DEFAULTS.concurrency,
    timeout: Timeout = DEFAULTS.timeout,
    offline: Offline = False,
) -> None:
    """Build a population of households from a study's tables."""
    from townsfolk.synth.api import synthesize

    options = ModelOptions(
        max_cost=max_cost, max_tokens=max_tokens, concurrency=concurrency, timeout=timeout, offline=offline
    )
    with show_progress():
        population = synthesize(
            study,
            output=output,
            households=households,
            people=people,
            place=place,
            seed=seed,
            select=parse_select(select),
            model=model,
            method=method,
            format=format,
            workers=workers,
            scheduler=scheduler,
            pool=pool,
            rebuild=rebuild or (),
            batch_size=batch_size,
            model_options=options,
        )
    show_result(population, output)
