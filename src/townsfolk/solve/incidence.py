"""A sparse matrix of how much each row (a household, say) adds to each column (a cell of a table)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.solve.jit import kernel

Indexes = NDArray[np.uint32]  # Unsigned, so that compiled loops skip the check for a negative index.


@dataclass(frozen=True, eq=False)
class Incidence:
    """Row i holds `values[starts[i]:starts[i + 1]]`, in ascending `columns`."""

    starts: Indexes
    columns: Indexes
    values: Floats
    width: int

    @classmethod
    def of(
        cls, rows: ArrayLike, columns: ArrayLike, values: ArrayLike, shape: tuple[int, int]
    ) -> "Incidence":
        """From entries in any order. Repeated ones add up."""
        height, width = shape
        keys = np.asarray(rows, np.int64) * width + np.asarray(columns, np.int64)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        sums = np.add.reduceat(np.broadcast_to(np.asarray(values, float), order.shape)[order], firsts)
        row, column = np.divmod(keys[firsts], max(width, 1))
        return cls(_starts(np.bincount(row, minlength=height)), column.astype(np.uint32), sums, width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> tuple[Indexes, Indexes, Floats]:
        return self.starts, self.columns, self.values

    @property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def totals(self, weights: Floats, rows: Ints | None = None) -> Floats:
        """Each column's weighted sum, over all rows or over those given."""
        return column_totals(
            *self.arrays, np.arange(len(self)) if rows is None else rows, weights, self.width
        )

    def scores(self, multipliers: Floats) -> Floats:
        """Each row's sum of its values times their columns' multipliers."""
        return row_scores(*self.arrays, multipliers)

    def take(self, rows: Ints) -> "Incidence":
        lengths = np.diff(self.starts)[rows].astype(np.int64)
        entries = ranges(self.starts[rows].astype(np.int64), lengths)
        return Incidence(_starts(lengths), self.columns[entries], self.values[entries], self.width)

    def transposed(self) -> "Incidence":
        return Incidence.of(self.columns, self.rows, self.values, (self.width, len(self)))

    def __matmul__(self, other: "Incidence") -> "Incidence":
        reached = other.take(self.columns.astype(np.int64))
        entry = reached.rows
        values = self.values[entry] * reached.values
        return Incidence.of(self.rows[entry], reached.columns, values, (len(self), other.width))

    def fingerprints(self, counted: Flags | None = None) -> NDArray[np.uint64]:
        """A hash of each row, over all columns or the `counted` ones. Equal rows have equal hashes."""
        mixed = self.values.view(np.uint64) + self.columns.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 1):  # The SplitMix64 finalizer.
            mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(multiplier)
        if counted is not None:
            mixed *= counted[self.columns]
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
        return np.diff(running[self.starts])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The runs `start, ..., start + length - 1`, end to end."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    shifts += np.arange(len(shifts))
    return shifts


def _starts(lengths: Ints) -> Indexes:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.uint32)


@kernel
def column_totals(
    starts: Indexes, columns: Indexes, values: Floats, rows: Ints, weights: Floats, width: int
) -> Floats:
    totals = np.zeros(width)
    for i in range(len(rows)):
        row, weight = rows[i], weights[i]
        if weight != 0:
            for entry in range(starts[row], starts[row + 1]):
                totals[columns[entry]] += weight * values[entry]
    return totals


@kernel
def row_scores(starts: Indexes, columns: Indexes, values: Floats, multipliers: Floats) -> Floats:
    scores = np.zeros(len(starts) - 1)
    for row in range(len(scores)):
        score = 0.0
        for entry in range(starts[row], starts[row + 1]):
            score += values[entry] * multipliers[columns[entry]]
        scores[row] = score
    return scores
