"""A study's tables as a prompt shows them: for the whole place, in percent, beside the current figures."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from townsfolk.people.categories import Dimension
from townsfolk.people.derived import COMMUNAL, UNITS
from townsfolk.people.pool import Pool
from townsfolk.solve.arrays import Floats
from townsfolk.study.cells import achieved, tally
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

Tally = Floats

MAX_BANDS = 21  # More are merged: a prompt gains little from single years of age, and pays for each.
MAX_CELLS = 48
MOST_NEEDED = 3
USUAL_SIZE = 4.0
FAMILIES = (
    "A Couple is a head and a spouse or partner alone. Couple with children and Lone parent add only their "
    "children, of any age. An Extended family has other relatives. Non-relatives has anyone unrelated."
)


def shown_tables(targets: Sequence[Target], variables: frozenset[str]) -> tuple[Target, ...]:
    """The tables that these variables can answer, summed over zones, and as shares if they have cells."""
    shown = []
    for target in targets:
        communal = COMMUNAL in target.universe
        total = target.measure == "count" and target.variables <= {"residence"}
        if target.internal or communal or total or not target.variables <= variables:
            continue
        known = np.isfinite(target.values).sum(axis=0)
        values = np.where(known > 0, np.nansum(target.values, axis=0), np.nan)
        whole = replace(target, level=None, zones=("",))
        if target.measure in ("share", "mean"):
            values = values / np.maximum(known, 1)
        elif target.measure == "count" and target.dimensions and np.nansum(values) > 0:
            values, whole = values / np.nansum(values), replace(whole, measure="share")
        shown.append(replace(whole, values=values[None]))
    return tuple(shown)


def tally_all(tables: Sequence[Target], pool: Pool) -> list[Tally]:
    """Each table's tally of a pool, by weight."""
    frames = pool.persons.lazy(), pool.households.lazy()
    # Threads add in no set order. The last digits are dropped, or a replay could write other prompts.
    return [tally(table, *frames, Zones(), "weight").astype(np.float32).astype(float) for table in tables]


def current_values(table: Target, totals: Tally) -> Floats:
    return achieved(table, totals).ravel()


def mean_size(tables: Sequence[Target]) -> float:
    """Roughly how many live in a household, to size the replies by."""
    for table in tables:
        if table.unit == "household" and table.variables - {"residence"} == {"size"}:
            if table.measure == "mean":
                return float(table.values[0, 0])
            if table.measure == "share" and len(table.dimensions) == 1:
                bands = [category.conditions[0] for category in table.dimensions[0].categories]
                sizes = [((band.low or 1) + (band.high or (band.low or 1) + 3)) / 2 for band in bands]
                return max(float(np.nan_to_num(table.values[0]) @ sizes), 1.0)
    return USUAL_SIZE


def mean_srmse(tables: Sequence[Target], tallies: Sequence[Tally]) -> float:
    """Over the tables of shares."""
    errors = [
        math.sqrt(table.cell_count * np.nansum((current_values(table, totals) - table.values[0]) ** 2))
        for table, totals in zip(tables, tallies, strict=True)
        if table.measure == "share" and not table.given
    ]
    return sum(errors) / len(errors) if errors else 0.0


def describe(tables: Sequence[Target], tallies: Sequence[Tally] | None = None) -> str:
    """The targets, each followed by the current figure where there are tallies."""
    lines = ["Distributions, as target/current:" if tallies else "Target distributions:"]
    if any("family" in table.variables for table in tables):
        lines.insert(0, FAMILIES)
    for number, table in enumerate(tables):
        lines += _describe_table(table, current_values(table, tallies[number]) if tallies else None)
    return "\n".join(lines)


def _describe_table(table: Target, current: Floats | None) -> list[str]:
    labels = list(table.dimensions[0].labels) if table.dimensions else ["all"]
    figures = np.stack([table.values[0]] if current is None else [table.values[0], current])
    figures = figures.reshape(len(figures), len(labels), -1) * (100 if table.measure == "share" else 1)
    if (
        len(labels) > MAX_BANDS
        and table.measure != "mean"
        and not table.given
        and _ordered(table.dimensions[0])
    ):
        starts = range(0, len(labels), step := math.ceil(len(labels) / MAX_BANDS))
        labels = [f"{labels[start]} through {labels[start : start + step][-1]}" for start in starts]
        figures = np.add.reduceat(figures, starts, axis=1)
    columns = replace(table, dimensions=table.dimensions[1:]).labels if len(table.dimensions) > 1 else [""]

    # A long table keeps the cells that are furthest off, or at first the largest.
    shortfall = np.nan_to_num(figures[0] - (0 if current is None else figures[1]))
    kept = np.zeros(shortfall.shape, bool)
    kept.flat[np.argsort(-np.abs(shortfall), axis=None, kind="stable")[:MAX_CELLS]] = True
    kept &= np.isfinite(figures[0])
    rows = []
    for label, row, keep in zip(labels, figures.transpose(1, 2, 0).tolist(), kept, strict=True):
        cells = (
            f"{c} {'/'.join(_number(n, table) for n in pair)}"
            for c, pair, k in zip(columns, row, keep, strict=True)
            if k
        )
        if text := ", ".join(cell.strip() for cell in cells):
            rows.append(f"{label}: {text}")

    lines = [_heading(table) + (", main cells only:" if kept.size > MAX_CELLS else ":"), "; ".join(rows)]
    lines += [line for dimension in table.dimensions for line in _meanings(dimension)]
    if current is not None and table.measure == "share":
        worst = np.argsort(-shortfall, axis=None, kind="stable")[:MOST_NEEDED]
        places = (divmod(int(cell), len(columns)) for cell in worst if shortfall.flat[cell] >= 0.05)
        if needed := [f"{labels[row]} {columns[column]}".strip() for row, column in places]:
            lines.append(f"Most needed: {'; '.join(needed)}")
    return lines


def _number(value: float, table: Target) -> str:
    decimals = 2 if table.measure == "mean" else 1
    return "-" if math.isnan(value) else f"{value:.{decimals}f}".rstrip("0").rstrip(".")


def _heading(table: Target) -> str:
    units, names = UNITS[table.unit], [dimension.name for dimension in table.dimensions]
    what = {
        "share": f"% of {units}",
        "count": f"Number of {units}",
        "sum": f"Total {table.of} of {units}",
        "mean": f"Mean {table.of} of {units}",
    }[table.measure]
    scope = " and ".join(str(c) for c in table.universe if c.variable != "residence")
    parts = (
        what,
        f"where {scope}" if scope else "",
        f"by {' and '.join(names[table.given :])}" if names else "",
        f"within each {' and '.join(names[: table.given])}" if table.given else "",
    )
    return " ".join(part for part in parts if part)


def _ordered(dimension: Dimension) -> bool:
    lows = [
        c.conditions[0].low or 0 for c in dimension.categories if c.conditions and not c.conditions[0].values
    ]
    return len(dimension.variables) == 1 and len(lows) == len(dimension.categories) and lows == sorted(lows)


def _meanings(dimension: Dimension) -> list[str]:
    """What the categories of a scheme of types hold. A bare "Other" is the label that models miss most."""
    if len(dimension.variables) == 1:
        return []
    ranked = sorted(dimension.categories, key=lambda category: category.rank)
    meanings = (f"{c.label} if {' and '.join(map(str, c.conditions)) or 'none of these'}" for c in ranked)
    return [f"The first that fits: {'; '.join(meanings)}"]
