"""`townsfolk check`."""

from typing import Annotated

import typer

from townsfolk.cli.model_options import ModelName
from townsfolk.cli.study_options import Households, People, Place, Select, StudyPath, parse_select
from townsfolk.errors import InputError
from townsfolk.llm import BUILTIN


def check(
    study: StudyPath,
    households: Households = None,
    people: People = None,
    place: Place = None,
    select: Select = None,
    model: ModelName = BUILTIN,
    method: Annotated[str | None, typer.Option(help="The method whose cost to estimate.")] = None,
    batch_size: Annotated[int, typer.Option(metavar="B", help="Households a call, as for synth.")] = 10,
) -> None:
    """Show how each file is read, where the tables conflict, and what a run with a model would cost."""
    from townsfolk.preflight.check import check

    checkup = check(
        study,
        households=households,
        people=people,
        place=place,
        select=parse_select(select),
        model=model,
        method=method,
        batch_size=batch_size,
    )
    print(checkup)
    if checkup.problem:
        raise InputError(f"\n{checkup.problem}")
