"""A study's tables, adapted to what a population has: its zones, its size and its columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from townsfolk.evaluation.decoding import Variables
from townsfolk.people.categories import Condition, Dimension
from townsfolk.people.derived import BUILT_IN_VARIABLES
from townsfolk.people.rules import Requirement
from townsfolk.solve.arrays import Floats
from townsfolk.study.study import Study
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones


def variables_of(study: Study, targets: Iterable[Target]) -> Variables:
    """What to look for in a population's files."""
    found: dict[str, tuple[str, ...] | None] = {}
    for target in targets:
        found |= {target.of: None} if target.of else {}
        _add(found, target.conditions)
        for dimension in filter(_is_scheme, target.dimensions):
            _add(found, [Condition(dimension.name, values=dimension.labels)])
    for rule in study.rules.declared:
        _add(found, rule.conditions if isinstance(rule, Requirement) else ())
    return found


def _add(found: dict[str, tuple[str, ...] | None], conditions: Iterable[Condition]) -> None:
    for condition in conditions:
        name = condition.variable
        if condition.values is not None:
            found[name] = (*(found.get(name) or ()), *condition.values)
        elif (condition.low, condition.high) != (None, None):
            found[name] = None
        else:
            found.setdefault(name, ())


def _is_scheme(dimension: Dimension) -> bool:
    """Whether it is a scheme of household types, which a population may have a column of."""
    return dimension.name not in {*BUILT_IN_VARIABLES, *dimension.variables}


def by_label(target: Target) -> Target:
    """The table with its types read from a column, for a population that has no relationships."""
    dimensions = (Dimension.of_values(d.name, d.labels) if _is_scheme(d) else d for d in target.dimensions)
    return replace(target, dimensions=tuple(dimensions))


def at_level(target: Target, zones: Zones, level: str | None) -> Target | None:
    """The table in zones no smaller than a level. None where it has shares or means, which do not add up."""
    if zones.depth(target.level) >= zones.depth(level):
        return target
    if target.measure not in ("count", "sum"):
        return None
    return replace(
        target, values=zones.add_up(target.values, target.level, level), level=level, zones=zones.codes(level)
    )


def to_scale(target: Target, totals: Floats, factor: float | None) -> Target:
    """A table of counts for a population that is `factor` times the real one, or else of its own total."""
    if target.measure == "count" and factor is None and target.values.size > 1:
        known = ~np.isnan(target.values)
        factor = (totals[0, :, :-1][known].sum() + totals[0, :, -1].sum()) / (target.values[known].sum() or 1)
    return (
        replace(target, values=target.values * factor)
        if factor and target.measure in ("count", "sum")
        else target
    )


def in_decades(target: Target, totals: Floats) -> Iterator[tuple[Target, Floats]]:
    """A table of people by age as the first paper scores it: ten-year bands to 80+, all else added up."""
    ages = [axis for axis, dimension in enumerate(target.dimensions) if dimension.variables == {"age"}]
    additive = target.measure == "count" or (
        target.measure == "share" and not target.level and not target.given
    )
    if len(ages) != 1 or target.unit != "person" or not additive or target.variables - {"age", "sex"}:
        return
    lows = np.array([category.conditions[0].low or 0 for category in target.dimensions[ages[0]].categories])
    starts = range(0, int(min(lows.max(), 80)) + 1, 10)
    if len(starts) < 2 or not set(starts) <= set(lows) or len(starts) == target.values.size:
        return
    decade = np.minimum(lows // 10, len(starts) - 1).astype(int)
    of_cell = decade[np.indices(target.shape)[ages[0]].ravel()]
    values = np.bincount(of_cell, target.values.sum(axis=0)).astype(float)
    tallied = np.bincount([*of_cell, len(starts)], totals[0].sum(axis=0)).astype(float)
    dimensions = (Dimension.of_bands("age", starts),)
    table = replace(
        target, name=f"{target.name} (ten-year bands)", dimensions=dimensions, values=values[None]
    )
    yield replace(table, level=None, zones=("",)), np.stack([tallied, np.zeros_like(tallied)])[:, None]
