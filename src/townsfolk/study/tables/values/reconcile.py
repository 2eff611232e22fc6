"""From a cube with totals, unknowns and marks to the values of its categories alone."""

from collections.abc import Sequence

import numpy as np

from townsfolk.errors import InputError, listed
from townsfolk.solve.arrays import Floats
from townsfolk.study.tables.block import Block, Log
from townsfolk.study.tables.labels.facets import OUTSIDE
from townsfolk.study.tables.values.axis import Axis
from townsfolk.study.tables.values.cube import Cube, Margin
from townsfolk.study.target import Measure

_FEW = 5


def check_totals(block: Block, cube: Cube, axes: Sequence[Axis], log: Log) -> tuple[Cube, set[Axis]]:
    """The cube with each mark read as the totals show it is meant, and the axes whose totals agree."""
    values, dashes, agreed = cube.values, cube.dashes.copy(), set()
    for axis in axes:
        margin, total = axis.margin, axis.margin.total
        if total is None:
            continue
        marked = (margin.rows[axis.parts] > 0) & np.isnan(margin.flat(cube.values)[axis.parts])
        if marked.any():
            short = margin.values[total] - np.nansum(margin.values[axis.parts], axis=0)
            shape = np.moveaxis(values, margin.axis, 0).shape
            nil, withheld = np.zeros((2, len(axis.field), len(short)), bool)
            nil[axis.parts], withheld[axis.parts] = (
                marked & (np.abs(short) < 1e-9),
                marked & (short > 0.02 * margin.values[total]),
            )
            np.moveaxis(dashes, margin.axis, 0)[nil.reshape(shape)] = True
            np.moveaxis(dashes, margin.axis, 0)[withheld.reshape(shape)] = False
            if (lone := withheld & (marked.sum(axis=0) == 1)).any():
                values = values.copy()
                np.moveaxis(values, margin.axis, 0)[lone.reshape(shape)] = short[np.nonzero(lone)[1]]
                log.notes.append(f"{lone.sum():,} missing figure(s) are taken to be what the total leaves.")
            margin = Margin(Cube(values, cube.rows, dashes), margin.axis, axis.field, margin.step)
        inside = [i for i in axis.parts if axis.field.labels[i] != OUTSIDE]
        parts = next((p for p in (axis.parts, inside) if margin.adds_up(total, p)), None)
        wholes, sums = margin.compare(total, parts or axis.parts)
        if np.isnan(wholes).all():
            continue
        worst = int(np.nanargmax(np.abs(wholes - sums)))
        if parts:
            agreed.add(axis)
            gap = abs(wholes[worst] - sums[worst])
            within = f" to within {gap:,.6g}" if gap > 1e-6 else ""
            log.left_out.append(f"The totals over {axis.partition.name} agree with its categories{within}.")
            if not margin.adds_up(total, parts, slack=0.002):
                log.notes.append(
                    f"The total in row {margin.rows[total, worst]} is "
                    f"{wholes[worst]:,.10g}, and its categories, "
                    f"which are used, add up to {sums[worst]:,.10g}."
                )
        elif not (axis.partition.partial and np.nansum(sums) < np.nansum(wholes)):
            raise next(iter(axis.partition.doubts), None) or InputError(
                f"{block.source}, row {margin.rows[total, worst]}: the total is "
                f"{wholes[worst]:,.10g}, but the "
                f"categories of {axis.partition.name} add up to {sums[worst]:,.10g}. Look for a row that is "
                'missing or mistyped. A subtotal can be marked "ignore" under `labels` in study.toml.'
            )
    return Cube(values, cube.rows, dashes), agreed


def refuse_lost_rows(block: Block, cube: Cube, axes: Sequence[Axis], measure: Measure) -> None:
    """A combination with no row is 0, unless the rest of the table shows that it can hardly be."""
    roles = {axis.field.role for axis in axes}
    if cube.rows.all() or "summed" in roles or not (len(axes) == 1 or roles == {"age", "sex"}):
        return  # Where other variables cross, some combinations cannot exist.
    lost = cube.rows == 0
    for margin in (axis.margin for axis in axes):
        if margin.total is not None:  # The totals have been checked.
            lost &= cube.rows.take([margin.total], margin.axis) == 0
    cells = np.ix_(np.arange(len(lost)), *(np.array(list(axis.partition.categories)) for axis in axes))
    values, lost, rows = np.nan_to_num(cube.values[cells]), lost[cells], cube.rows[cells]
    if not lost.any() or not values.any():
        return
    if len(values) > 1 and 0 < cube.values[cells][rows > 0].min() <= _FEW:
        return  # A file of small zones that prints no zeros.
    expected = np.full(values.shape, values.sum())
    for at in range(values.ndim):
        expected *= values.sum(tuple(a for a in range(values.ndim) if a != at), keepdims=True) / values.sum()
    if (
        lost := lost & (expected >= (_FEW if measure == "count" else 0.002 * values.sum() / len(values)))
    ).any():
        zone, *cell = np.argwhere(lost)[0].tolist()
        labels = [field.texts[zone] for field in block.having("zone")]
        labels += [axis.partition.dimension.labels[i] for axis, i in zip(axes, cell, strict=True)]
        beside = rows[zone, cell[0]] if rows[zone, cell[0]].any() else rows[zone]
        raise InputError(
            f"{block.source}, near row {beside.max() or block.rows[-1]}: there is no row for "
            f"{', '.join(labels)}. Add it, with 0 if there are none, or with no figure if it is not known."
        )


def take_parts(cube: Cube, axes: Sequence[Axis], log: Log) -> Floats:
    """The figures of the categories and specials, a dash or an absent row being 0."""
    for axis in axes:
        cube = cube.take(axis.margin.axis, axis.parts)
    absent, unknown = cube.rows == 0, np.isnan(cube.values) & ~cube.dashes & (cube.rows > 0)
    for mask, meaning in (
        (cube.dashes, "a dash, or a mark that a total shows to be nil, and are read as 0"),
        (unknown, "empty or suppressed, and are read as unknown"),
    ):
        if mask.any():
            log.notes.append(
                f"{mask.sum():,} cell(s), the first in row {cube.rows[mask].min()}, are {meaning}."
            )
    if absent.any() and not any(axis.field.role == "summed" for axis in axes):
        log.notes.append(f"{absent.sum():,} combination(s) of labels have no row, and are read as 0.")
    return np.where(absent | cube.dashes, 0.0, cube.values)


def drop_specials(
    values: Floats, axes: Sequence[Axis], measure: Measure, log: Log
) -> tuple[Floats, dict[str, float]]:
    """Without "Unknown", which is spread over the categories, and "Does not apply", whose share is given."""
    outside, whole_numbers = (
        {},
        bool((np.nan_to_num(values) % 1 == 0).all()) if any(a.specials for a in axes) else False,
    )
    for axis in axes:
        at, count, everyone = axis.margin.axis, len(axis.partition.categories), np.nansum(values)
        known = values.take(range(count), at)
        blank = np.isnan(np.moveaxis(known, at, 0)).reshape(count, -1).all(axis=1)
        for position, special in enumerate(axis.specials, start=count):
            figures = np.nan_to_num(values.take([position], at))
            share = float(figures.sum() / everyone) if everyone else 0.0
            if special == OUTSIDE:
                outside[axis.partition.name] = share
                log.left_out.append(f"'Does not apply' ({share:.1%}) is outside the table's universe.")
            elif not share:
                log.left_out.append("'Unknown' is empty.")
            elif measure == "share" and blank.any():  # Spread over the rest, it would leave these no one.
                names = listed(np.array(axis.partition.dimension.labels)[blank])
                log.notes.append(f"'Unknown' ({share:.1%}) is taken to hold those with no figure: {names}.")
            else:
                log.notes.append(
                    f"{share:.1%} have an unknown {axis.partition.name}, and are taken to be like the rest."
                )
                if measure != "mean":
                    known = _spread(known, figures, at)
        values = known
    if measure == "count" and whole_numbers:
        running = np.round(np.cumsum(np.nan_to_num(values).reshape(len(values), -1), axis=1))
        values = np.diff(running, axis=1, prepend=0).reshape(values.shape) + 0 * values
    return values, outside


def _spread(known: Floats, unknown: Floats, axis: int) -> Floats:
    weights = np.nan_to_num(known)
    overall = weights.sum(axis=tuple(a for a in range(known.ndim) if a != axis), keepdims=True) + 1e-9
    weights = np.where(weights.sum(axis=axis, keepdims=True) > 0, weights, overall)
    spread: Floats = known + unknown * weights / weights.sum(axis=axis, keepdims=True)
    return spread
