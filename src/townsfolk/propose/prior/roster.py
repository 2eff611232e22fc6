"""Households under construction."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from townsfolk.people.pool import Pool
from townsfolk.people.roles import RELATIONSHIPS, SEXES
from townsfolk.propose.prior.ages import OLDEST
from townsfolk.propose.prior.dice import Dice
from townsfolk.solve.arrays import Flags, Floats, Ints

LARGEST = 30


@dataclass(frozen=True, eq=False)
class People:
    home: Ints
    age: Ints
    sex: Ints

    def __len__(self) -> int:
        return len(self.home)

    def __getitem__(self, chosen: Flags | Ints) -> "People":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return People(self.home[rows], self.age[rows], self.sex[rows])

    def __add__(self, other: "People") -> "People":
        pairs = ((self.home, other.home), (self.age, other.age), (self.sex, other.sex))
        return People(*map(np.concatenate, pairs))

    def repeated(self, counts: Ints) -> "People":
        return self[np.repeat(np.arange(len(self)), counts)]


@dataclass(frozen=True, eq=False)
class Households:
    """Members in order of household, then of relationship, then oldest first."""

    people: People
    roles: Ints  # Positions in `RELATIONSHIPS`.
    weights: Floats

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.people.home)

    def keep(self, kept: Flags) -> "Households":
        """Those households, numbered afresh."""
        rows = kept[self.people.home]
        homes = np.repeat(np.arange(kept.sum()), self.sizes[kept])
        people = People(homes, self.people.age[rows], self.people.sex[rows])
        return Households(people, self.roles[rows], self.weights[kept])

    def pool(self) -> Pool:
        persons = pl.DataFrame(
            {
                "household_id": self.people.home,
                "age": self.people.age.astype(np.int16),
                "sex": pl.Series(SEXES).gather(self.people.sex),
                "relationship": pl.Series(RELATIONSHIPS).gather(self.roles),
            }
        )
        homes = pl.DataFrame({"household_id": np.arange(len(self.weights)), "weight": self.weights})
        return Pool(persons=persons, households=homes.with_columns(origin=pl.lit("prior")))


class Roster:
    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._weights: Floats = np.zeros(0)
        self._members: list[tuple[People, int]] = []

    def open(self, weights: Floats) -> Ints:
        """The numbers of new, empty households."""
        self._weights = np.concatenate([self._weights, weights])
        return np.arange(len(self._weights) - len(weights), len(self._weights))

    def add(self, people: People, relationship: str) -> None:
        self._members.append((people, RELATIONSHIPS.index(relationship)))

    def befalls(self, homes: Ints, chance: float | Floats, least: float = 0.0) -> Flags:
        """Which of these distinct households something happens to.

        What is rarer than `least` happens that often all the same, and the weights make up for it. So a
        rare kind of household has many rows of little weight, for a zone that is full of that kind.
        """
        tried = np.maximum(chance, least)
        found = self._dice.uniform(len(homes)) < tried
        if least:
            self._weights[homes] *= np.where(
                found, chance / tried, (1 - chance) / np.maximum(1 - tried, 1e-9)
            )
        return found

    def some(self, hosts: People, chance: float | Floats, least: float = 0.0) -> People:
        return hosts[self.befalls(hosts.home, chance, least)]

    def several(self, hosts: People, another: float, least: float = 0.0) -> People:
        """Each host once, and again for as long as a chance of `another` comes up."""
        found = hosts
        while len(hosts := self.some(hosts, another, least)):
            found += hosts
        return found

    def finish(self) -> Households:
        """With the far tail of sizes thinned, less any household that grew too large."""
        # One sort of packed keys is several times faster than sorting rows.
        keys = np.concatenate(
            [
                p.home << 12 | role << 8 | (OLDEST - p.age.clip(0, OLDEST)) << 1 | p.sex
                for p, role in self._members
            ]
        )
        keys.sort()
        people = People(keys >> 12, OLDEST - (keys >> 1 & 127), keys & 1)
        # Calibration tilts a weight exponentially with size, so a few giants would take up every surplus
        # unless the tail fell faster than that.
        sizes = np.bincount(people.home)
        usual = max(np.average(sizes, weights=sizes * self._weights), 3)
        weights = self._weights * np.exp(-(np.maximum(sizes / usual - 3, 0) ** 2))
        return Households(people, keys >> 8 & 15, weights).keep(sizes <= LARGEST)
