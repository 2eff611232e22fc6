"""Where each of a survey's attributes comes from, for the people of a population."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from townsfolk.errors import InputError, listed
from townsfolk.people.categories import Category, Condition, Dimension
from townsfolk.people.derived import HOUSEHOLD_VARIABLES
from townsfolk.study.settings.conditions import Vocabulary
from townsfolk.study.settings.section import Section
from townsfolk.study.tables.labels.words import SEXES, plain, variables_in
from townsfolk.surveys.population.household_types import read_household_types
from townsfolk.surveys.study.bands import read_bands
from townsfolk.surveys.study.records import fold
from townsfolk.surveys.study.survey import Trait

Unit = Literal["person", "household"]

_SHARED = re.compile(
    r"\b(household|hh|family|dwelling|housing|tenure|wealth|region|area|urban\w*|settlement|cars|vehicles"
    r"|car ownership)\b"
)
_MEANS = re.compile(r"economic status|^income")  # In a census, economic status is a person's work.
_GRADES = re.compile(r"\b(low|high)(er|est)?\b|\d")
_TYPE = re.compile(r"(household|hh|family)( type| composition| structure)?|type of household")
_NONE = re.compile(r"(?i)^no(ne)?\b")
_IDS = {"person_id", "household_id", "source_id", "type"}  # `type` follows the census's scheme.


@dataclass(frozen=True)
class Match:
    trait: Trait
    unit: Unit
    dimension: Dimension | None = None  # None where the attribute is drawn.

    def __str__(self) -> str:
        if self.dimension is None:
            return f"drawn for each {self.unit}"
        variables = sorted(self.dimension.variables)
        if len(variables) == 1:
            return f"from the {self.unit}'s {variables[0]}"
        rules = (
            f"{category.label}: {' and '.join(map(str, category.conditions)) or 'any other'}"
            for category in sorted(self.dimension.categories, key=lambda category: category.rank)
        )
        return f"the first of these that fits the {self.unit}. {'; '.join(rules)}"

    @property
    def ages(self) -> Condition | None:
        """The ages that the survey covers, if this is the person's age."""
        if self.dimension is None or self.dimension.variables != {"age"}:
            return None
        bands = self.dimension.conditions
        lows, highs = [band.low for band in bands], [band.high for band in bands]
        low = None if None in lows else min(low or 0 for low in lows)
        return Condition("age", low, None if None in highs else max(high or 0 for high in highs))


class Matcher:
    def __init__(self, persons: pl.LazyFrame, households: pl.LazyFrame) -> None:
        self._frames: Mapping[Unit, pl.LazyFrame] = {"household": households, "person": persons}
        self._units: dict[str, Unit] = dict.fromkeys(sorted(HOUSEHOLD_VARIABLES), "household")
        for unit, frame in self._frames.items():
            self._units |= dict.fromkeys(frame.collect_schema(), unit)

    def match(self, trait: Trait, settings: Section) -> Match:
        stated = settings.section("categories")
        if any(isinstance(value, dict) for value in stated.data.values()):
            return self._by_conditions(trait, stated)
        if column := settings.choice("column", self._units) or self._find_column(trait):
            if "unit" not in settings or "column" in settings:
                return Match(trait, self._units[column], self._by_column(trait, column, stated))
        elif stated.data:
            raise settings.error("categories", "needs `column`, to say whose values these are.")
        if unit := settings.choice("unit", self._frames):
            return Match(trait, unit)
        name = fold(trait.name)
        types = read_household_types(trait.categories)
        if _TYPE.fullmatch(name) or (_SHARED.search(name) and all(types)):
            if None in types:
                raise unmatched(trait, f"{trait.categories[types.index(None)]!r} is no kind of household")
            return Match(trait, "household", Dimension(trait.name, tuple(filter(None, types))))
        graded = sum(bool(_GRADES.search(fold(label))) for label in trait.categories) > 1
        return Match(
            trait, "household" if _SHARED.search(name) or (_MEANS.search(name) and graded) else "person"
        )

    def _find_column(self, trait: Trait) -> str | None:
        named = {fold(column): column for column in self._units if column not in {*_IDS, "family"}}
        if column := named.get(fold(trait.name)):
            return column
        words = re.sub(r" (group|band|class|range)s?$", "", plain(trait.name))
        # Only a name that says nothing else is taken for a variable: "age of car" is no one's age.
        found = variables_in(words) if len(words.split()) == 1 or "age" not in words.split() else []
        return found[0] if len(found) == 1 and found[0] in named else None

    def _by_conditions(self, trait: Trait, stated: Section) -> Match:
        """Where categories overlap, the one listed first takes the household."""
        for label in trait.categories:
            stated.require(label)
        vocabulary, ranks = Vocabulary(), list(stated)
        categories = (
            Category(label, vocabulary.conditions(stated.section(label), "person"), ranks.index(label))
            for label in trait.categories
        )
        dimension = Dimension(trait.name, tuple(categories))
        return Match(
            trait, "household" if dimension.variables <= HOUSEHOLD_VARIABLES else "person", dimension
        )

    def _by_column(self, trait: Trait, column: str, stated: Section) -> Dimension:
        frame = self._frames[self._units[column]]
        kind = frame.collect_schema().get(column)
        if not stated.data and (kind.is_numeric() if kind else not Vocabulary().values[column]):
            return _by_bands(trait, column, whole=kind is None or kind.is_integer())
        values = Vocabulary().values[column] if kind is None else _distinct(frame, column)
        categories, inside = [], _bands_within(values, trait.categories)
        taken = {fold(name) for label in trait.categories for name in (label, *stated.texts(label))}
        for label in trait.categories:
            names = {fold(name) for name in stated.texts(label) or inside.get(label) or [label]}
            if column == "sex":
                names |= {fold(sex) for sex, words in SEXES.items() if words.fullmatch(plain(label))}
            matched = tuple(
                value for value in values if fold(value) in names or _heading(value, taken) in names
            )
            categories.append(Category(label, (Condition(column, values=matched),)))
        placed = [value for category in categories for value in category.conditions[0].values or ()]
        if twice := [value for value in values if placed.count(value) > 1]:
            raise stated.error(None, f"puts {twice[0]!r} in two categories. Keep it in one.")
        if strays := [value for value in values if value not in placed]:
            raise unmatched(trait, f"its {column} can be {listed(strays, 30)}, which none of them holds")
        return Dimension(trait.name, tuple(categories))


def unmatched(trait: Trait, cause: str) -> InputError:
    problem = f"The categories of {trait.name} cannot be matched to the population: {cause}."
    return InputError(
        f"{problem} Say how they match in study.toml, under [attributes.{trait.name}.categories], or have "
        f'them drawn with unit = "person" or "household" under [attributes.{trait.name}].'
    )


def _heading(value: str, named: Collection[str]) -> str | None:
    """The heading "Owned" stands for "Owned: Outright" too, unless that is itself named."""
    return None if fold(value) in named else fold(value.partition(": ")[0])


def _bands_within(values: Sequence[str], labels: Sequence[str]) -> dict[str, list[str]]:
    """Where both are amounts, the values that each label takes in: "2+" has "3 or more cars or vans"."""
    inner, outer = (read_bands([_NONE.sub("0", text) for text in texts]) for texts in (values, labels))
    if not inner or not outer:
        return {}
    return {
        label: [
            value for value, band in zip(values, inner, strict=True) if low <= band.low <= band.high <= high
        ]
        for label, (low, high) in zip(labels, outer, strict=True)
    }


def _distinct(frame: pl.LazyFrame, column: str) -> tuple[str, ...]:
    values = frame.select(pl.col(column).unique().drop_nulls()).collect(engine="streaming").to_series()
    return tuple(values.cast(pl.String).sort())


def _by_bands(trait: Trait, column: str, *, whole: bool) -> Dimension:
    if (bands := read_bands(trait.categories)) is None:
        raise unmatched(trait, f"its {column} is a number, and they are not all bands such as 18-29 or 80+")
    ends, categories = {band.high for band in bands}, []
    for label, (low, high) in zip(trait.categories, bands, strict=True):
        if whole and math.isfinite(low) and math.floor(low) - 1 in ends:
            low = math.floor(low)  # After "55-64", "over 65" takes in 65.
        least, most = (end if math.isfinite(end) else None for end in (low, high))
        # Where "18-30" meets "30-40", the higher band takes 30.
        rank = sum(other.low > low for other in bands)
        categories.append(Category(label, (Condition(column, least, most),), rank))
    return Dimension(trait.name, tuple(categories))
