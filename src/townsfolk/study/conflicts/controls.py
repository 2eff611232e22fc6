"""Controls that do not add up. What ought to add up is read off the sample, so no control needs a label."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from townsfolk.people.pool import Pool
from townsfolk.solve.arrays import Floats
from townsfolk.study.conflicts.wording import Disagreement
from townsfolk.study.study import Study
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

_TOLERANCE = 1e-6
_ZONES_SPELLED_OUT = 3


def compare_controls(study: Study) -> Iterator[Disagreement]:
    """Compare the one-cell tables that a PopulationSim project's controls become."""
    controls = [target for target in study.targets if not target.dimensions and _is_control(target)]
    if study.sample is None or not any(control.variables for control in controls):
        return
    levels = study.zones.table.columns
    # Totals first and small zones first, so that each sum is stated against the nearest total.
    controls.sort(key=lambda control: (bool(control.variables), -levels.index(control.level or levels[0])))
    amounts, sizes = _amounts(controls, study.sample.pool)
    explained: set[int] = set()
    for terms in _identities(amounts):
        explained.update(terms)
        yield from _check({controls[i]: factor for i, factor in terms.items()}, study.zones, exact=True)
    for whole, parts in _partial_sums(controls, amounts, sizes):
        if not explained.issuperset(parts):
            factors = {controls[whole]: -1.0} | {controls[i]: 1.0 for i in parts}
            yield from _check(factors, study.zones, exact=False)


def _is_control(target: Target) -> bool:
    if not target.variables:
        return (target.unit, target.measure) == ("household", "count")
    return all(variable.startswith("_control_") for variable in target.variables)


def _amounts(controls: Sequence[Target], pool: Pool) -> tuple[Floats, Floats]:
    """What each kind of household adds to each control, and how many members it has."""
    members = pool.persons.group_by("household_id").agg(pl.col("^_control_.*$").sum(), _size=pl.len())
    homes = pool.households.select("household_id", "^_control_.*$").with_columns(_one=1)
    columns = [next(iter(control.variables), "_one") for control in controls]
    kinds = homes.join(members, on="household_id", how="left").drop("household_id").fill_null(0).unique()
    amounts = kinds.select(pl.col(name).cast(float).alias(str(i)) for i, name in enumerate(columns))
    return amounts.to_numpy(), kinds["_size"].to_numpy().astype(float)


def _identities(amounts: Floats) -> Iterator[dict[int, float]]:
    """Factors by which some columns sum to 0 in every household: one set for each dependent column."""
    products = amounts.T @ amounts
    norms = np.sqrt(products.diagonal())
    basis: list[int] = []
    for column in np.flatnonzero(norms).tolist():
        cosines = products[np.ix_(basis, basis)] / np.outer(norms[basis], norms[basis])
        factors = np.linalg.solve(cosines, products[basis, column] / norms[basis]) / norms[basis]
        if products[column, column] - factors @ products[basis, column] > 1e-10 * products[column, column]:
            basis.append(column)
        else:
            used = {i: -round(f, 9) for i, f in zip(basis, factors.tolist(), strict=True) if abs(f) > 1e-7}
            yield used | {column: 1.0}


def _partial_sums(
    controls: Sequence[Target], amounts: Floats, sizes: Floats
) -> Iterator[tuple[int, list[int]]]:
    """A total, and a run of neighboring controls that together never count more than it does."""
    for unit, everyone in (("household", np.ones(len(sizes))), ("person", sizes)):
        alike = [i for i, c in enumerate(controls) if (c.unit, c.measure) == (unit, "count")]
        totals = [i for i in alike if (amounts[:, i] == everyone).all()]
        runs: list[list[int]] = []
        for i in (i for i in alike if totals and i not in totals):
            if runs and (amounts[:, [*runs[-1], i]].sum(axis=1) <= everyone).all():
                runs[-1].append(i)
            else:
                runs.append([i])
        yield from ((totals[0], run) for run in runs)


def _check(factors: Mapping[Target, float], zones: Zones, exact: bool) -> Iterator[Disagreement]:
    """The zones where the controls with a positive factor differ from, or exceed, the others."""
    level = min(
        (control.level or zones.table.columns[0] for control in factors), key=zones.table.columns.index
    )
    sides = [{c: abs(f) for c, f in factors.items() if (f > 0) == positive} for positive in (True, False)]
    left, right = (_add_up(side, zones, level) for side in sides)
    gap = np.abs(left - right) if exact else left - right
    rows = np.flatnonzero(gap > _TOLERANCE * np.maximum(right, 1))
    rows, codes = rows[np.argsort(-gap[rows], kind="stable")], zones.codes(level)
    names = [
        " + ".join(("" if f == 1 else f"{f:g} × ") + control.name for control, f in side.items()) or "nothing"
        for side in sides
    ]
    relation = "count the same" if exact else "includes them"
    groups: list[NDArray[np.intp]] = np.split(rows, range(1, _ZONES_SPELLED_OUT))
    for group in filter(len, groups):
        row, prefix = group[0], "" if level == "zone" else f"{level} "
        yield Disagreement(
            tables=tuple(control.name for control in factors),
            statement=f"{names[0]} is {left[row]:.10g}, but {names[1]} is {right[row]:.10g}, "
            f"though in the sample {'they' if exact else 'it'} {relation}",
            size=gap[row],
            zones=tuple(prefix + codes[i] for i in group),
        )


def _add_up(side: Mapping[Target, float], zones: Zones, level: str) -> Floats:
    terms = (factor * zones.add_up(c.values[:, 0], c.level, level) for c, factor in side.items())
    return sum(terms, np.zeros(len(zones.codes(level))))
