"""How many households or people each zone gets."""

from dataclasses import replace
from typing import Literal

import numpy as np

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Floats
from townsfolk.study.communal import find_residents
from townsfolk.study.headcounts import full_counts, headcount
from townsfolk.study.study import Study
from townsfolk.study.target import Target

TOTAL = "_total"
_OPTIONS = {"household": "--households", "person": "--people"}


def size_study(study: Study) -> Study:
    """The study at the size asked for, with its exact total and communal residents as internal targets."""
    if any(target.name == TOTAL for target in study.targets):
        return study
    level = "zone" if study.zones.zoned else None
    counted = {unit: headcount(study, unit, finest=True) for unit in ("household", "person")}
    asked = study.people if study.households is None else study.households
    unit: Literal["household", "person"] = "household"
    if study.people is not None or (asked is None and counted["household"] is None):
        unit = "person"

    if (counts := counted[unit]) is not None and counts.values.sum() > 0:
        totals = counts.values[:, 0]
        if not study.zones.zoned:
            _refuse_unknown_total(full_counts(study, unit))
        if asked is not None:
            study = _scale(study, asked / totals.sum())
            totals = totals * asked / totals.sum()
    elif study.zones.zoned:
        other = next((_OPTIONS[name] for name, found in counted.items() if found and name != unit), None)
        fix = f"Use {other}, or no size." if other else "Add a table of households or people in each."
        raise InputError(f"No table counts the {unit}s of each of the smallest zones. {fix}")
    elif asked is None:
        raise InputError(
            "No table counts all households or all people, so the size of the population is unknown. "
            "Give --households N or --people N."
        )
    else:
        study, totals = _as_shares(study), np.array([float(asked)])

    total = Target(
        name=TOTAL,
        source="the total",
        unit=unit,
        dimensions=(),
        values=_whole(totals)[:, None],
        level=level,
        zones=study.zones.codes(level),
        importance=np.inf,
    )
    return find_residents(replace(study, targets=(total, *study.targets)))


def _refuse_unknown_total(tables: list[Target]) -> None:
    """Suppressed cells are mostly tiny. Among large figures, a total without them would leave them no one."""
    for values in (table.values for table in tables):
        if np.isnan(values).sum() * np.nanmin(values) <= 0.01 * np.nansum(values):
            return
    first = tables[0]
    raise InputError(
        f"{first.source}: the figure for {first.labels[np.isnan(first.values).argmax()]!r} is empty or "
        "suppressed, so the size of the population is unknown. Fill it in, or add a row for the total."
    )


def total_of(study: Study) -> Target:
    """The exact total of a sized study, for each of the smallest zones."""
    return next(target for target in study.targets if target.name == TOTAL)


def _whole(counts: Floats) -> Floats:
    """Whole numbers with the same sum."""
    return np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0)


def _scale(study: Study, factor: float) -> Study:
    if np.isclose(factor, 1, rtol=1e-12, atol=0):
        return study
    targets = [
        replace(t, values=t.values * factor) if t.measure in ("count", "sum") else t for t in study.targets
    ]
    note = f"The tables' counts were multiplied by {factor:.4g} to give the size that was asked for."
    return replace(study, targets=tuple(targets), notes=(*study.notes, note))


def _as_shares(study: Study) -> Study:
    """Counts of one unit say only how that unit divides, when the size is given in the other."""
    targets = []
    for target in study.targets:
        if target.measure in ("count", "sum"):
            if target.measure == "sum" or not target.dimensions or not target.values.sum() > 0:
                raise InputError(
                    f"{target.source} cannot be scaled to the size asked for, since it is not a whole table "
                    "of counts and no table gives a total to scale from. Leave out --households and --people."
                )
            target = replace(target, measure="share", values=target.values / target.values.sum())
        targets.append(target)
    return replace(study, targets=tuple(targets))
