"""A table's figures by zone and label, totals included, and the sums that they should obey."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.study.tables.block import ROWS, Block, Field, Log, check_figures
from townsfolk.study.tables.labels.facets import TOTAL
from townsfolk.study.tables.layout.grid import DASH


@dataclass(frozen=True, eq=False)
class Cube:
    """Axis 0 is the zone, and each other axis follows the labels of one field."""

    values: Floats  # NaN where a figure is withheld or absent.
    rows: NDArray[np.int32]  # Where each figure stands in the file, or 0 if it is absent.
    dashes: Flags

    @classmethod
    def of(cls, block: Block, fields: Sequence[Field], figures: Floats, log: Log) -> "Cube":
        zones = block.having("zone")
        shape = (len(zones[0]) if zones else 1, *map(len, fields))
        check_figures(block.source, math.prod(shape))
        offsets = [np.zeros(size, np.int64) for size in figures.shape]
        for axis, field in zip(range(not zones, len(shape)), (*zones, *fields), strict=True):
            offsets[field.axis] += field.codes.astype(np.int64) * math.prod(shape[axis + 1 :])
        index = offsets[0][:, None] + offsets[1]
        values, rows, dashes = np.full(shape, np.nan), np.zeros(shape, np.int32), np.zeros(shape, bool)
        values.reshape(-1)[index] = figures
        rows.reshape(-1)[index] = block.rows[:, None]
        dashes.reshape(-1)[index] = block.grid.kinds[block.cells] == DASH
        if np.count_nonzero(rows) < index.size:
            if block.merges:
                values.reshape(-1)[index] = 0
                np.add.at(values.reshape(-1), index, figures)
            else:
                known = ~np.isnan(figures)
                values.reshape(-1)[index[known]] = figures[known]
                _refuse_repeats(
                    block, (*zones, *fields), index, known & (values.reshape(-1)[index] != figures)
                )
                log.notes.append("Some figures are given twice, and are counted once.")
        return cls(values, rows, dashes)

    def take(self, axis: int, labels: Any) -> "Cube":
        """Some labels of an axis, or one alone, which leaves the axis out."""
        return Cube(
            self.values.take(labels, axis), self.rows.take(labels, axis), self.dashes.take(labels, axis)
        )


def _refuse_repeats(block: Block, fields: Sequence[Field], index: Ints, clash: Flags) -> None:
    if not clash.any():
        return
    first = np.argwhere(clash)[0]
    second = np.argwhere(index == index[tuple(first)])[-1]
    cell = (
        ", ".join(str(field.labels[field.codes[first[field.axis]]]) or "total" for field in fields)
        or "the total"
    )
    if first[ROWS] == second[ROWS]:
        raise InputError(
            f"{block.source}, row {block.rows[first[ROWS]]}: two columns give different figures for {cell}. "
            "Name the one to use under `values` in study.toml."
        )
    raise InputError(
        f"{block.source}, row {block.rows[second[ROWS]]}: {cell} is also in row "
        f"{block.rows[first[ROWS]]}, with "
        "another figure. Remove one, or add a column that tells them apart."
    )


@dataclass(frozen=True, eq=False)
class Margin:
    """A cube seen along one field: a row for each label, and a column for each cell of all the other axes."""

    cube: Cube
    axis: int
    field: Field
    step: float  # The unit that the figures are rounded to.

    def flat(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.moveaxis(array, self.axis, 0).reshape(len(self.field), -1)

    @cached_property
    def values(self) -> Floats:
        return np.where(self.flat(self.cube.dashes), 0.0, self.flat(self.cube.values))

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        return self.flat(self.cube.rows)

    @cached_property
    def totals(self) -> Floats:
        """For each label, the sum of its figures, or NaN if it has none."""
        return np.where(np.isnan(self.values).all(axis=1), np.nan, np.nansum(self.values, axis=1))

    @property
    def total(self) -> int | None:
        return self.field.labels.index(TOTAL) if TOTAL in self.field.labels else None

    def compare(self, whole: int, parts: Sequence[int]) -> tuple[Floats, Floats]:
        """A label's figures, and its parts' sums. Both are NaN where either is unknown."""
        given = self.rows[list(parts)] > 0
        sums = np.where(given, self.values[list(parts)], 0).sum(axis=0)
        unknown = np.isnan(sums + self.values[whole]) | ~given.any(axis=0)
        return np.where(unknown, np.nan, self.values[whole]), np.where(unknown, np.nan, sums)

    def adds_up(self, whole: int, parts: Sequence[int], slack: float = 0.02) -> bool:
        """Within what rounding and privacy noise explain. With nothing to compare, it is taken to."""
        wholes, sums = self.compare(whole, parts)
        # Noise of a few units a cell is usual in small areas, but must not excuse a missing row.
        noise = np.minimum(3 * math.sqrt(len(parts)), 0.1 * wholes) if self.step == 1 else 0
        allowed = slack * wholes + np.maximum(noise, self.step * math.sqrt(len(parts)) * (self.step != 1))
        return bool(np.nansum(np.abs(wholes - sums)) <= np.nansum(allowed) + 1e-9)
