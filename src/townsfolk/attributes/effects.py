"""How an attribute depends on other variables, before any table has had its say."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from townsfolk.people.categories import Category, Condition, Dimension
from townsfolk.people.roles import FEMALE
from townsfolk.solve.arrays import Floats

SEX = Dimension(
    "sex", (Category("Male", (), rank=1), Category(FEMALE, (Condition("sex", values=(FEMALE,)),)))
)


@dataclass(frozen=True, eq=False)
class Effect:
    """A unit's odds of each outcome are the product of its cell's `weights` in every effect.

    The outcomes are the attribute's values and, last, none. A weight of 0 holds against any table.
    """

    dimensions: tuple[Dimension, ...]
    weights: Floats  # [*categories of each dimension, outcome]

    @property
    def variables(self) -> frozenset[str]:
        return frozenset[str]().union(*(dimension.variables for dimension in self.dimensions))

    def within(self, variables: Collection[str]) -> "Effect":
        """Averaged over the dimensions that a population cannot be divided by."""
        lost = tuple(i for i, d in enumerate(self.dimensions) if not d.variables <= set(variables))
        kept = tuple(d for i, d in enumerate(self.dimensions) if i not in lost)
        return Effect(kept, self.weights.mean(axis=lost))

    @cached_property
    def _indexes(self) -> list[pl.Expr]:
        return [d.index().fill_null(-1).alias(str(i)) for i, d in enumerate(self.dimensions)]

    def of(self, units: pl.DataFrame) -> Floats:
        """A row of weights for each unit. One that is in no cell is unaffected."""
        if not self.dimensions:
            return self.weights
        cells = units.select(self._indexes).to_numpy()
        return np.where((cells < 0).any(axis=1, keepdims=True), 1.0, self.weights[tuple(cells.T)])


def conditions_of(dimensions: Iterable[Dimension]) -> Iterator[Condition]:
    return (condition for dimension in dimensions for condition in dimension.conditions)


def on_values(weights: ArrayLike, none: ArrayLike = 1.0) -> Floats:
    """Weights for the values, followed by that of having none."""
    values = np.asarray(weights, float)
    return np.concatenate([values, np.broadcast_to(none, values.shape[:-1])[..., None]], axis=-1)


def normal_scores(shares: Floats, ranks: Floats) -> Floats:
    """Where each value's units stand on a normal scale, at their median. A rank of NaN scores 0."""
    known = np.where(np.isnan(ranks), 0, shares + 1e-9)
    levels, place = np.unique(np.nan_to_num(ranks), return_inverse=True)
    mass = np.bincount(place, known, len(levels)) / max(known.sum(), 1e-300)
    middles = np.clip(np.cumsum(mass) - mass / 2, 0.002, 0.998)
    return np.where(np.isnan(ranks), 0, np.array([NormalDist().inv_cdf(p) for p in middles])[place])


def shifted(shifts: ArrayLike, scores: Floats) -> Floats:
    """The weights that move a normal scale by each of `shifts`, in standard deviations."""
    moves = np.asarray(shifts, float)[..., None]
    return on_values(np.exp(moves * scores - moves**2 / 2))
