"""What each call for the pool asks about, and the weights that undo that choice.

Calls made together would write much the same households if they had the same prompt. So each asks
for a random sample from one cell of a table: the homes of people aged 25 to 29, say, or lone parents.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from townsfolk.people.categories import Dimension
from townsfolk.people.derived import UNITS
from townsfolk.people.pool import Pool
from townsfolk.propose.model.distributions import Tally, current_values
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.study.cells import place_pool
from townsfolk.study.target import Target

# A cell is short when the model's households supply under this share of it, and miss at least this much.
ENOUGH = 0.9
LEAST_SHORTFALL = 0.001
RAREST = 0.002  # Units a household, assumed of a cell that the prior never reaches.


@dataclass(frozen=True, eq=False)
class Topic:
    table: Target
    cell: int

    @property
    def unit(self) -> str:
        return UNITS[self.table.unit]

    def __str__(self) -> str:
        places = np.unravel_index(self.cell, self.table.shape)
        named = [f'{d.name} is "{d.labels[n]}"' for d, n in zip(self.table.dimensions, places, strict=True)]
        return " and ".join([*named, *(str(c) for c in self.table.universe if c.variable != "residence")])

    def members(self, pool: Pool) -> Ints:
        """How many of each household's units are in the cell."""
        found = place_pool(self.table, pool).filter(cell=self.cell).select("household_id").collect()
        return np.bincount(found["household_id"].to_numpy(), minlength=len(pool))


def _plain(dimensions: tuple[Dimension, ...]) -> Target:
    return Target(name="topics", source="", unit="person", dimensions=dimensions, values=np.zeros((1, 0)))


_AGES = _plain((Dimension.of_bands("age", [*range(0, 75, 5), 80]),))
AGE_TOPICS = tuple(Topic(_AGES, cell) for cell in range(_AGES.cell_count))
EVERY_HOUSEHOLD = Topic(replace(_plain(()), unit="household"), 0)


def short_topics(tables: Sequence[Target], supplied: Sequence[Tally]) -> list[Topic]:
    """The cells that the solver could not fill with the model's households, the furthest short first."""
    short = []
    for table, totals in zip(tables, supplied, strict=True):
        if table.measure == "share" and table.dimensions:
            wanted, current = table.values[0], current_values(table, totals)
            lacking = (current < ENOUGH * wanted) & (wanted - current >= LEAST_SHORTFALL)
            # Scaled as in SRMSE, or a table of few cells would always outrank one of many.
            scale = math.sqrt(table.cell_count) / math.prod(table.shape[: table.given])
            short += [
                (scale * (wanted[c] - current[c]), Topic(table, int(c))) for c in np.flatnonzero(lacking)
            ]
    return [topic for _, topic in sorted(short, key=lambda pair: -pair[0])]


def sampling_weights(written: Pool, asked: Sequence[tuple[Topic, int]], reference: Pool) -> Floats:
    """One over each household's relative chance of having been written.

    If n[t] households came from topic t, and household h has m[t, h] units in its cell, then
        chance[h] = sum over t of n[t] m[t, h] / E[m[t]],
    with the mean taken over the `reference`. A family of six had six chances to a lone adult's one.
    """
    chance = np.ones(
        len(written)
    )  # One more draw from everyone, for a household that is in no cell asked for.
    for topic, count in asked:
        mean = np.average(topic.members(reference), weights=reference.households["weight"].to_numpy())
        chance += count * topic.members(written) / max(mean, RAREST)
    return 1 / chance
