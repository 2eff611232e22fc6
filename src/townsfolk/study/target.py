"""A published table that the population should reproduce."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from townsfolk.people.categories import Condition, Dimension
from townsfolk.people.derived import Unit
from townsfolk.people.roles import SEXES
from townsfolk.solve.arrays import Floats

Measure = Literal["count", "share", "sum", "mean"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """Values for each zone and cell, a cell being one category from each dimension, the last varying fastest.

    The categories exhaust the universe: a unit that is in the universe and in no category should not
    exist. A table with no dimensions has one cell, the whole universe.
    """

    name: str  # Unique within a study.
    source: str  # The file, as a message should name it.
    unit: Unit
    dimensions: tuple[Dimension, ...]
    values: Floats  # One row for each of `zones`, one column for each cell. NaN is unknown.
    measure: Measure = "count"  # Shares are fractions of the universe, and sum to 1 where all are known.
    of: str | None = None  # The variable that a sum or a mean is taken of.
    given: int = 0  # Shares sum to 1 within each cell of this many leading dimensions.
    universe: tuple[Condition, ...] = ()
    level: str | None = None  # A column of `Zones.table`; None is the whole study.
    zones: tuple[str, ...] = ("",)  # In a `Study`, these are `Zones.codes(level)`.
    importance: float = 1.0  # Infinite for a total that must be exact.
    soft: bool = False  # An opinion, such as a model's profile, which yields to any table.

    @property
    def internal(self) -> bool:
        """Derived from the study's tables to guide the solver, and not shown."""
        return self.name.startswith("_")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(dimension.categories) for dimension in self.dimensions)

    @property
    def cell_count(self) -> int:
        return math.prod(self.shape)

    @property
    def labels(self) -> list[str]:
        cells = itertools.product(*(dimension.labels for dimension in self.dimensions))
        return [" | ".join(cell) or "total" for cell in cells]

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Those of the universe, then those of every category."""
        return sum((dimension.conditions for dimension in self.dimensions), self.universe)

    @property
    def variables(self) -> frozenset[str]:
        return frozenset([*(condition.variable for condition in self.conditions), *filter(None, [self.of])])


def list_sexes(targets: Iterable[Target]) -> tuple[str, ...]:
    """Male and Female, then any other category of sex that the tables have."""
    divided = (c for target in targets for dimension in target.dimensions for c in dimension.conditions)
    named = (sex for condition in divided if condition.variable == "sex" for sex in condition.values or ())
    return tuple(dict.fromkeys([*SEXES, *named]))
