"""A pool grouped by signature: households that add the same to every column are one row to the solver."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.solve.calibrate import Constraints, calibrate
from townsfolk.solve.incidence import Incidence
from townsfolk.solve.repair import Neighbors
from townsfolk.solve.rounding import round_weights

_SKETCH_ROWS = 1500


@dataclass(frozen=True, eq=False)
class Rows:
    incidence: Incidence
    weights: Floats


@dataclass(frozen=True, eq=False)
class Candidates:
    signatures: Rows  # Weights sum to 1.
    expected: Floats  # Their totals.
    neighbors: Neighbors
    starts: Ints  # Signature s stands for the households `members[starts[s]:starts[s + 1]]`.
    members: Ints
    shares: Floats  # Each member's part of its signature's weight.

    @cached_property
    def sketch(self) -> Rows:
        """A small sample of the signatures with the same totals, on which Newton's method is quick."""
        return _sketch(self.signatures, self.expected)

    @property
    def household_weights(self) -> Floats:
        return self.shares * np.repeat(self.signatures.weights, np.diff(self.starts))

    @classmethod
    def of(cls, incidence: Incidence, weights: Floats, households: Ints, order: list[Flags]) -> "Candidates":
        """Of some households. `order` holds sets of columns, the first of which defines a household's class.

        Rounding keeps the total of every run of neighbors, so signatures are sorted by those sets.
        """
        own = incidence.take(households)
        keys = [own.fingerprints(), *(own.fingerprints(columns) for columns in reversed(order))]
        ranked = np.lexsort(keys)
        firsts = np.flatnonzero(np.r_[True, keys[0][ranked][1:] != keys[0][ranked][:-1]])
        members, starts = households[ranked], np.r_[firsts, len(ranked)]
        member_weights = np.maximum(weights[members] / weights[members].sum(), 1e-30)
        sums = np.add.reduceat(member_weights, firsts)
        signatures = Rows(own.take(ranked[firsts]), sums)
        classes = np.unique(keys[-1][ranked[firsts]], return_inverse=True)[1]
        expected = signatures.incidence.totals(sums)
        return cls(
            signatures,
            expected,
            Neighbors.of(signatures.incidence, sums, classes),
            starts,
            members,
            member_weights / np.repeat(sums, np.diff(starts)),
        )


def _sketch(rows: Rows, totals: Floats) -> Rows:
    """Sampled by each row's share of its columns, so that rare columns are covered like common ones."""
    if len(rows.weights) < 2 * _SKETCH_ROWS:
        return rows
    leverage = rows.weights * np.abs(rows.incidence.scores(1 / np.where(totals != 0, totals, np.inf)))
    chances = np.zeros(len(leverage))
    for _ in range(4):  # Rows that are certain leave their surplus to the rest.
        left = _SKETCH_ROWS - (chances == 1).sum()
        chances = np.where(chances == 1, 1.0, np.minimum(leverage * left / leverage[chances < 1].sum(), 1))
    kept = np.flatnonzero(round_weights(chances, 0.5))
    incidence = rows.incidence.take(kept)
    same = Constraints.counts(totals, 1e-3 * np.abs(totals) + 1e-12)
    return Rows(
        incidence, calibrate(incidence, rows.weights[kept] / chances[kept], same, tolerance=1e-6).weights
    )
