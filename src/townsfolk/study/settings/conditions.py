"""Conditions as study.toml writes them: { age = "16+", sex = "Female", size = { max = 4 } }."""

import re
from collections.abc import Iterable, Mapping

from townsfolk.errors import suggest
from townsfolk.people.categories import Condition
from townsfolk.people.derived import (
    BUILT_IN_VARIABLES,
    COUPLE_VARIABLES,
    FAMILIES,
    PARENT_CHILD_VARIABLES,
    PERSON_VARIABLES,
    Unit,
)
from townsfolk.people.roles import RELATIONSHIPS, SEXES
from townsfolk.study.settings.section import Section
from townsfolk.study.study import Attribute

_CATEGORIES = {
    **dict.fromkeys(("sex", "head_sex", "lone_parent_sex", "parent_sex"), SEXES),
    "relationship": RELATIONSHIPS,
    "residence": ("household", "communal"),
    "family": FAMILIES,
    "union": ("married", "cohabiting", "none"),
    "couple_sexes": ("same", "opposite", "none"),
}
_OWN: Mapping[Unit, frozenset[str]] = {
    "person": PERSON_VARIABLES,
    "couple": COUPLE_VARIABLES,
    "parent_child": PARENT_CHILD_VARIABLES,
}
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\s*(?:(\+)|(?:to|-|–)\s*{_NUMBER})?")


class Vocabulary:
    """The variables that a condition may name: whose each is, and its categories (none for a number)."""

    def __init__(self, attributes: Iterable[Attribute] = (), sexes: tuple[str, ...] = SEXES) -> None:
        self.units: dict[str, Unit] = dict.fromkeys(sorted(BUILT_IN_VARIABLES), "household")
        self.units |= {name: unit for unit, names in _OWN.items() for name in names}
        self.values: dict[str, tuple[str, ...]] = {name: _CATEGORIES.get(name, ()) for name in self.units}
        self.values["sex"] = sexes
        for attribute in attributes:
            self.units[attribute.name], self.values[attribute.name] = attribute.unit, attribute.values

    def conditions(self, section: Section, unit: Unit) -> tuple[Condition, ...]:
        """Conditions on a unit's own variables, or on its household's."""
        for name in section:
            if name not in self.units:
                raise section.error(name, f"is not a variable. {suggest(name.lower(), self.units)}")
            if self.units[name] not in (unit, "household"):
                like = " such as head_age, youngest or minors" if name == "age" else ""
                problem = f"describes a {self.units[name]}, not a {unit}. Use a {unit}'s variable{like}."
                raise section.error(name, problem)
        return tuple(self._condition(section, name) for name in section)

    def _condition(self, section: Section, name: str) -> Condition:
        if choices := self.values[name]:
            values = tuple(section.match(name, value, choices) for value in section.texts(name))
            if not values:
                raise section.error(name, "is an empty list, which nothing can match. Name a value.")
            return Condition(name, values=values)
        value = section.data[name]
        if isinstance(value, dict):
            ends = section.section(name)
            ends.allow(("min", "max"))
            low, high = ends.number("min"), ends.number("max")
        elif match := _RANGE.fullmatch(str(value).strip()):
            low, high = float(match[1]), None if match[2] else float(match[3] or match[1])
        else:
            forms = '2, "16+", "16 to 64" or { max = 15 }'
            raise section.error(name, f"is {value!r:.80}, but needs a number or a range: {forms}.")
        if low is not None and high is not None and low > high:
            raise section.error(name, f"runs from {low:g} down to {high:g}. Put the lower end first.")
        return Condition(name, low, high)
