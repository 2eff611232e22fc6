"""`townsfolk.check`."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from townsfolk.attributes.api import Attributes
from townsfolk.errors import InputError
from townsfolk.llm import BUILTIN, Estimate, Model, estimate, open_session
from townsfolk.people.derived import UNITS
from townsfolk.preflight.checkup import Checkup
from townsfolk.preflight.unfillable import find_unfillable
from townsfolk.study.boundaries import read_boundaries
from townsfolk.study.conflicts import find_conflicts
from townsfolk.study.headcounts import headcount
from townsfolk.study.load import take_inventory
from townsfolk.study.sources import is_survey
from townsfolk.study.study import Study
from townsfolk.study.totals import size_study, total_of
from townsfolk.synth.methods import METHODS, WRITTEN, check_method

if TYPE_CHECKING:
    from townsfolk.surveys.checkup import SurveyCheckup

_ANY_SIZE = 10_000  # Stands in where the size makes no difference.


def check(
    study: Any,
    *,
    households: int | None = None,
    people: int | None = None,
    place: str | None = None,
    select: Mapping[str, Any] | None = None,
    model: Model = BUILTIN,
    method: str | None = None,
    batch_size: int = 10,
) -> "Checkup | SurveyCheckup":
    """Show how a study's files are read, where they conflict, and what a run with `model` would cost.

    It takes what `synthesize` takes, or a survey's folder. It calls no model and writes nothing.
    """
    if isinstance(study, str | PathLike) and is_survey(study):
        from townsfolk.surveys.checkup import check_survey

        if households or people or select:
            raise InputError(f"{study} is a survey, which takes no size or selection. Leave those out.")
        return check_survey(Path(study), place=place, model=model, method=method)

    method = method or METHODS[0]
    check_method(method, has_model=model != BUILTIN)
    inventory = take_inventory(study, households=households, people=people, place=place, select=select)
    loaded = inventory.study
    if loaded.prompt:
        from townsfolk.propose.model import check_template

        check_template(loaded.prompt)

    sized, problem = None, None
    size = "No table gives the population's size, so `synth` will need --households or --people."
    counted = headcount(loaded, "household") or headcount(loaded, "person")
    if counted or loaded.households or loaded.people or loaded.zones.zoned:
        try:
            sized = size_study(loaded)
            total = total_of(sized)
            size = f"The population will have {total.values.sum():,.0f} {UNITS[total.unit]}."
        except InputError as error:
            size, problem = "The population's size cannot be settled.", str(error)

    ready, cost = sized or loaded, None
    notes = [note for note in ready.notes if note not in inventory.file_notes]
    try:
        attributes = Attributes(ready, written=method in WRITTEN)
        attributes.require_shares(model=model != BUILTIN)
        notes += attributes.notes if model == BUILTIN else []
    except InputError as error:
        problem = problem or str(error)
    if model != BUILTIN and not problem:
        cost = _estimate(ready, sized is None, model, method, batch_size)

    return Checkup(
        inventory=inventory,
        found=[*find_conflicts(loaded), *ready.conflicts],
        unfillable=find_unfillable(ready),
        size=size,
        notes=[*notes, *_check_map(loaded)],
        estimate=cost,
        problem=problem,
    )


def _check_map(study: Study) -> list[str]:
    if study.boundaries is None:
        return []
    codes = study.zones.codes("zone")
    drawn = read_boundaries(study.boundaries, codes)
    missing = [code for code in codes if code not in drawn]
    if not missing:
        return []
    return [
        f"{study.boundaries.name} has no outline for {len(missing):,} of the zones, such as {missing[0]}."
    ]


def _estimate(study: Study, unsized: bool, model: Model, method: str, batch_size: int) -> Estimate:
    from townsfolk.propose.model import planned_requests  # It brings the solver, and so numba.

    if unsized:  # The paper's methods cost in proportion to the size, so for them this asks for one.
        study = size_study(study if method in WRITTEN else replace(study, households=_ANY_SIZE))
    with open_session(model, None) as session:
        small = session.small
    requests, tokens = planned_requests(study, method=method, small=small, batch_size=batch_size)
    further, more_tokens = Attributes(study, written=method in WRITTEN).planned_requests()
    return estimate(model, [*requests, *further], tokens + more_tokens)
