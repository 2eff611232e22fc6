"""Conditions on variables, and the labeled categories made from them."""

import functools
import itertools
import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Condition:
    """A variable lies in an inclusive range (None is open-ended), or is one of some text values."""

    variable: str
    low: float | None = None
    high: float | None = None
    values: tuple[str, ...] | None = None

    def holds(self) -> pl.Expr:
        value = pl.col(self.variable)
        if self.values is not None:
            return value.cast(pl.String).is_in(self.values)
        above = value.is_not_null() if self.low is None else value >= self.low
        return above if self.high is None else above & (value <= self.high)

    def __str__(self) -> str:
        if self.values is not None:
            return f"{self.variable} is {' or '.join(self.values)}"
        if self.low is None:
            return f"{self.variable} is " + ("given" if self.high is None else f"at most {self.high:g}")
        if self.high is None:
            return f"{self.variable} is at least {self.low:g}"
        span = f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"
        return f"{self.variable} is {span}"


def in_role(*relationships: str) -> Condition:
    return Condition("relationship", values=relationships)


def all_hold(conditions: Iterable[Condition]) -> pl.Expr:
    tests = [condition.holds() for condition in conditions]
    return functools.reduce(operator.and_, tests).fill_null(False) if tests else pl.lit(True)


@dataclass(frozen=True)
class Category:
    """One row or column of a table. Where categories overlap, the lowest rank takes the unit."""

    label: str
    conditions: tuple[Condition, ...]
    rank: int = 0


@dataclass(frozen=True)
class Dimension:
    """One way of dividing units, such as age bands or a scheme of household types."""

    name: str
    categories: tuple[Category, ...]

    @classmethod
    def of_values(cls, variable: str, values: Iterable[str]) -> "Dimension":
        return cls(variable, tuple(Category(v, (Condition(variable, values=(v,)),)) for v in values))

    @classmethod
    def of_bands(cls, variable: str, starts: Iterable[int], *, below: bool = False) -> "Dimension":
        """Adjoining bands of a whole number, the last open-ended. `below` adds one under the first."""
        lows = list(starts)
        under = lows[0] - 1
        bands = [Category(f"{under} or less", (Condition(variable, high=under),))] if below else []
        for low, high in zip(lows, [*(start - 1 for start in lows[1:]), None], strict=True):
            label = f"{low}+" if high is None else str(low) if low == high else f"{low} to {high}"
            bands.append(Category(label, (Condition(variable, low, high),)))
        return cls(variable, tuple(bands))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(category.label for category in self.categories)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(condition for category in self.categories for condition in category.conditions)

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(condition.variable for condition in self.conditions)

    def index(self) -> pl.Expr:
        """The position of each unit's category, or null where it has none."""
        return _index(self.categories)

    def label(self) -> pl.Expr:
        return self.index().replace_strict(dict(enumerate(self.labels)), return_dtype=pl.Enum(self.labels))


@functools.lru_cache(maxsize=256)
def _index(categories: tuple[Category, ...]) -> pl.Expr:
    lone = [category.conditions[0] for category in categories if len(category.conditions) == 1]
    if len(lone) == len(categories) > 8 and len({c.variable for c in lone}) == 1:
        # Plain labels and bands are looked up, since a test for each of a hundred is slow to build and run.
        value = pl.col(lone[0].variable)
        places = {text: place for place, c in enumerate(lone) for text in c.values or ()}
        if all(c.values for c in lone) and len(places) == sum(len(c.values or ()) for c in lone):
            return value.cast(pl.String).replace_strict(places, default=None, return_dtype=pl.Int32)
        bands = sorted(
            (-math.inf if c.low is None else c.low, math.inf if c.high is None else c.high, place)
            for place, c in enumerate(lone)
        )
        if not places and all(below[1] < above[0] for below, above in itertools.pairwise(bands)):
            lows, highs, order = (
                pl.lit(pl.Series(part, dtype=pl.Float64)) for part in zip(*bands, strict=True)
            )
            band = highs.search_sorted(value.cast(pl.Float64)).clip(0, len(bands) - 1)
            return pl.when(value.is_between(lows.gather(band), highs.gather(band))).then(
                order.gather(band).cast(pl.Int32)
            )
    ranked = sorted(enumerate(categories), key=lambda pair: pair[1].rank)
    return pl.coalesce(pl.when(all_hold(c.conditions)).then(pl.lit(i, pl.Int32)) for i, c in ranked)
