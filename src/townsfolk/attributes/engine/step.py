"""All that is needed to give out one attribute."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from townsfolk.attributes.effects import Effect, conditions_of
from townsfolk.attributes.outcomes import Outcomes
from townsfolk.people.categories import Condition
from townsfolk.people.rules import Requirement
from townsfolk.study.study import Attribute
from townsfolk.study.target import Target

GIVEN = "_given"  # A variable that a step's tables may use: 1 where the attribute has a value, else 0.
WORKERS = "_workers"  # A variable of households, once a step has said who is `working`.


@dataclass(frozen=True, kw_only=True, eq=False)
class Step:
    attribute: Attribute
    outcomes: Outcomes
    scope: tuple[tuple[Condition, ...], ...]  # Only a unit that meets all of one of these has a value.
    effects: tuple[Effect, ...]
    tables: tuple[Target, ...]
    rules: tuple[Requirement, ...]
    opinions: tuple[Effect, ...] = ()  # A model's, which divide the units that have a value among the values.
    say: float = 0.0  # The weight of those opinions, in a geometric mean with the effects.
    working: tuple[str, ...] = ()  # The values that mean a job, which later steps count by household.

    @cached_property
    def choices(self) -> pl.DataFrame:
        """A row for each outcome."""
        values = self.outcomes.examples
        return pl.DataFrame([values, values.is_not_null().cast(pl.Int8).alias(GIVEN)])

    @cached_property
    def conditions(self) -> list[Condition]:
        """All that the odds of a unit turn on, besides tables and rules."""
        dimensions = (dimension for effect in self.effects + self.opinions for dimension in effect.dimensions)
        return [*conditions_of(dimensions), *(condition for group in self.scope for condition in group)]

    @cached_property
    def variables(self) -> frozenset[str]:
        """Those that must be known first."""
        named = frozenset(condition.variable for condition in self.conditions)
        named = named.union(*(t.variables for t in self.tables), *(rule.variables for rule in self.rules))
        return named - {self.attribute.name, GIVEN}
