"""Residents of halls, care homes and prisons: the people whom the households cannot hold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from townsfolk.errors import InputError
from townsfolk.people.categories import Condition, Dimension
from townsfolk.people.derived import COMMUNAL
from townsfolk.solve.arrays import Floats
from townsfolk.study.headcounts import full_counts, headcount
from townsfolk.study.study import Conflict, Study
from townsfolk.study.target import Target

PEOPLE, RESIDENTS = "_people", "_residents"
LARGEST_SHARE = 0.10  # Of the whole study. More than this suggests tables of different years or places.
_NOISE_LIMIT = 2.0  # Standard deviations.


@dataclass(frozen=True, eq=False)
class _Capacity:
    """How many people each zone's households hold."""

    table: Target
    least: Floats
    expected: Floats
    doubt: Floats  # How far the truth may lie from `expected`, given the width of the bands.
    ceiling: tuple[Target, ...] = ()


def has_residents(study: Study) -> bool:
    """Whether a target, published or derived, counts communal residents."""
    conditions = (condition for target in study.targets for condition in target.conditions)
    return any(c.variable == "residence" and "communal" in (c.values or ()) for c in conditions)


def find_residents(study: Study) -> Study:
    """Set the people counted against the room in the households. A gap beyond noise is residents."""
    people, capacity = headcount(study, "person"), _find_capacity(study)
    if people is None or capacity is None or study.sample:
        return study
    study = replace(study, targets=(*study.targets, *capacity.ceiling))
    if has_residents(study):
        return study

    zones, homes = study.zones, capacity.table
    level = max(people.level, homes.level, key=zones.depth)
    counted = zones.add_up(people.values[:, 0], people.level, level)
    least, held, doubt = (
        zones.add_up(values, homes.level, level)
        for values in (capacity.least, capacity.expected, capacity.doubt)
    )
    surplus, missing = np.nan_to_num(counted - held), np.fmax(least - counted, 0)
    # Nobody can be missing, so shortfalls measure the noise, as do totals that should be equal and are not.
    noise = max(np.sqrt((missing**2).sum() / max((surplus < 0).sum(), 1)), _disagreement(study, level))
    residents = np.where(surplus > np.hypot(doubt, _NOISE_LIMIT * noise) + 0.5, surplus, 0.0)

    both = f"{people.name} counts {counted.sum():,.0f} people, and the households in {homes.name} hold about"
    both += f" {counted.sum() - surplus.sum():,.0f}"
    if surplus.sum() - np.nansum(doubt) > LARGEST_SHARE * counted.sum():
        raise InputError(
            f"{both}. The gap of {surplus.sum() / counted.sum():.0%} is too large to be taken for residents "
            "of halls, care homes and prisons. Check that the tables are of one year and place. If they are, "
            'add a table of communal residents. To use only the people\'s shares, set measure = "share" on '
            "their tables in study.toml."
        )
    if (odd := (missing > 0.5) | ((surplus > doubt + 0.5) & (residents == 0))).any():
        if len(odd) > 1:
            worst = np.argmax(np.abs(surplus) * odd)
            both = (
                f"In {odd.sum():,} of {len(odd):,} zones, {people.name} counts more or fewer people than "
                f"the households in {homes.name} hold. The widest gap is in {zones.codes(level)[worst]}: "
                f"{counted[worst]:,.0f} against about {held[worst]:,.0f}"
            )
        conflict = Conflict(
            tables=(people.name, homes.name), message=f"{both}. The tables share the difference."
        )
        study = replace(study, conflicts=(*study.conflicts, conflict))
    if not noise and people.level == level:  # Nothing excuses a missing person, so a household gives first.
        everyone = np.where(odd, np.nan, counted)[:, None]
        study = replace(
            study, targets=(*study.targets, replace(people, name=PEOPLE, values=everyone, importance=2e3))
        )
    if not residents.any():
        return study

    def count(name: str, values: Floats, **settings: Any) -> Target:
        where: dict[str, Any] = {"level": level, "zones": zones.codes(level), "universe": (COMMUNAL,)}
        return replace(people, name=name, values=values[:, None], **where, **settings)

    # The number is an estimate, so it gives way to the tables. Where it is zero, that is final.
    estimate = count(RESIDENTS, np.where(residents > 0, residents, np.nan), soft=True, importance=1e3)
    none = count("_no residents", np.where(residents > 0, np.nan, 0.0), importance=np.inf)
    note = (
        f"About {residents.sum():,.0f} people whom the households cannot hold are taken to live in communal "
        "establishments. No table gives their ages, which follow a general profile and each zone's age table."
    )
    return replace(study, targets=(*study.targets, estimate, none), notes=(*study.notes, note))


def _disagreement(study: Study, level: str | None) -> float:
    """The typical gap, in people, between two tables' totals for one zone."""
    worst = 0.0
    for unit, people_each in (("person", 1.0), ("household", 2.5)):
        tables = [t for t in full_counts(study, unit) if t.level == level and not t.internal]
        for table in tables[1:]:
            gaps = np.nan_to_num(table.values.sum(axis=1) - tables[0].values.sum(axis=1))
            worst = max(worst, people_each * float(np.sqrt(np.mean(gaps**2))))
    return worst


def _find_capacity(study: Study) -> _Capacity | None:
    for table in full_counts(study, "household"):
        for axis, dimension in enumerate(table.dimensions, start=1):
            if dimension.variables == {"size"}:
                cube = np.moveaxis(table.values.reshape(-1, *table.shape), axis, 1)
                return _capacity_of_bands(table, dimension, cube.reshape(*cube.shape[:2], -1).sum(axis=2))
    homes = headcount(study, "household")
    for mean in study.targets:
        if homes and (mean.measure, mean.of, mean.shape, mean.level) == ("mean", "size", (), homes.level):
            count = homes.values[:, 0]
            held, doubt = count * mean.values[:, 0], count * 0.05  # Means are printed rounded.
            return _Capacity(mean, held - doubt, held, doubt)
    return None


def _capacity_of_bands(table: Target, sizes: Dimension, counts: Floats) -> _Capacity:
    bands = [category.conditions[0] for category in sizes.categories]
    low = np.array([band.low or 1 for band in bands], float)
    high = np.array([band.high or np.nan for band in bands], float)
    mean, variance = (low + high) / 2, ((high - low + 1) ** 2 - 1) / 12
    ceiling: tuple[Target, ...] = ()
    if len(bands) > 1 and np.isnan(high[top := low.argmax()]):
        # The open band thins out geometrically, at the rate at which the band below passes households up.
        below = np.argsort(low)[-2]
        in_top, in_below = np.nansum(counts[:, [top, below]], axis=0)
        rate = np.clip(((in_top + 1) / (in_top + in_below + 2.5)) ** (1 / (low[top] - low[below])), 0.2, 0.85)
        mean[top], variance[top] = low[top] + rate / (1 - rate), rate / (1 - rate) ** 2
        ceiling = (_ceiling(table, int(low[top]), counts[:, top], float(rate)),)
    # Each band's mean may be off by a quarter of its spread, and its households vary by chance.
    doubt = counts @ np.sqrt(variance) / 4 + 2 * np.sqrt(counts @ variance)
    return _Capacity(table, counts @ low, counts @ mean, doubt, ceiling)


def _ceiling(table: Target, top: int, in_top: Floats, rate: float) -> Target:
    """Forbids the sizes that a zone's top band makes implausible, so that spare people cannot swell it."""
    steps = np.array([1, 3, 5, 8, 12, 17, 24])
    forbidden = in_top[:, None] * rate**steps < 0.01
    return replace(
        table,
        name="_ceiling",
        dimensions=(Dimension.of_bands("size", (top + steps).tolist()),),
        universe=(Condition("size", top + 1),),
        values=np.where(forbidden, 0.0, np.nan),
        importance=np.inf,
    )
