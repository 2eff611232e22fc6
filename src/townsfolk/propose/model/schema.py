"""The shape of the households that a model writes: as a JSON Schema, in words, and as frames."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from townsfolk.llm.schemas import object_of
from townsfolk.people.categories import Condition
from townsfolk.people.pool import Pool
from townsfolk.people.roles import MAX_AGE, RELATIONSHIPS, SEXES
from townsfolk.people.rules import Requirement
from townsfolk.study.study import Attribute, Study
from townsfolk.study.target import list_sexes

Household = dict[str, Any]  # As written: `members`, and any attributes of the household.
JsonSchema = dict[str, Any]

MAX_MEMBERS = 60  # Stops a small model that repeats itself.
_BASICS = ("relationship", "age", "sex")
_EXAMPLES = (
    [("Head", 73, "Female")],
    [("Head", 38, "Male"), ("Spouse", 36, "Female"), ("Child", 6, "Male")],
    [("Head", 27, "Female"), ("Partner", 29, "Male")],
)


def _exactly(items: list[JsonSchema]) -> JsonSchema:
    return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}


@dataclass(frozen=True)
class Shape:
    """What is written of each member and household."""

    sexes: tuple[str, ...] = SEXES
    attributes: tuple[Attribute, ...] = ()

    @classmethod
    def of(cls, study: Study, attributes: tuple[Attribute, ...] = ()) -> "Shape":
        return cls(list_sexes(study.targets), attributes)

    def household(self) -> JsonSchema:
        member = self._member(RELATIONSHIPS)
        return self._household({"type": "array", "items": member, "minItems": 1, "maxItems": MAX_MEMBERS})

    def reply(self, count: int) -> JsonSchema:
        households = {"type": "array", "items": self.household(), "minItems": count, "maxItems": count}
        return object_of({"households": households})

    def reply_with_roles(self, casts: Sequence[Sequence[str]]) -> JsonSchema:
        """Each member's relationship is fixed. Left free, a small model writes little but couples."""
        households = [self._household(_exactly([self._member([role]) for role in cast])) for cast in casts]
        return object_of({"households": _exactly(households)})

    def by_example(self) -> str:
        """For a small model, which copies a list of the relationships into every household."""
        further = {unit: dict.fromkeys(self._further(unit), "...") for unit in ("person", "household")}
        households = [
            {"members": [dict(zip(_BASICS, member, strict=True)) | further["person"] for member in members]}
            | further["household"]
            for members in _EXAMPLES
        ]
        example = json.dumps({"households": households}, separators=(",", ":"))
        opening = f"Reply with JSON on one line, in this form but with other people: {example}"
        return "\n".join([opening, *map(_describe, self.attributes)])

    def __str__(self) -> str:
        member = ",".join(f'"{name}":...' for name in self._member(())["properties"])
        further = "".join(f',"{name}":...' for name in self._further("household"))
        lines = [
            'Reply with JSON on one line: {"households":[{"members":[{' + member + "}]" + further + "}]}",
            f"relationship (to the head, who comes first): {', '.join(RELATIONSHIPS)}",
            f"age: whole years, 0 to {MAX_AGE}",
            f"sex: {', '.join(self.sexes)}",
        ]
        return "\n".join([*lines, *map(_describe, self.attributes)])

    def rules(self) -> tuple[Requirement, ...]:
        """An attribute is given for all whom it applies to, and for nobody else."""
        rules = []
        for attribute in self.attributes:
            if scope := attribute.applies_to:
                given = (Condition(attribute.name),)
                rules.append(Requirement(f"{attribute.name}_given", attribute.unit, scope, given))
                rules.append(Requirement(f"{attribute.name}_applies", attribute.unit, given, scope))
        return tuple(rules)

    def frames(self, households: Sequence[Household]) -> Pool:
        """Households that have passed the schema, each of weight 1."""
        members = [
            member for household in households for member in sorted(household["members"], key=_not_head)
        ]
        ids = [number for number, household in enumerate(households) for _ in household["members"]]
        persons = [
            pl.Series("household_id", ids, pl.Int64),
            pl.Series("age", [int(member["age"]) for member in members], pl.Int16),  # 40.0 is a JSON integer.
            *(
                pl.Series(name, [member[name] for member in members], pl.String)
                for name in ("sex", "relationship")
            ),
            *self._columns("person", members),
        ]
        homes = [
            pl.Series("household_id", range(len(households)), pl.Int64),
            pl.Series("weight", [1.0] * len(households), pl.Float64),
            pl.Series("origin", ["model"] * len(households), pl.String),
            *self._columns("household", households),
        ]
        return Pool(persons=pl.DataFrame(persons), households=pl.DataFrame(homes))

    def _columns(self, unit: str, rows: Sequence[dict[str, Any]]) -> list[pl.Series]:
        columns = []
        for attribute in self.attributes:
            if attribute.unit == unit:
                values = [row[attribute.name] for row in rows]
                column = pl.Series(attribute.name, values, pl.String if attribute.values else pl.Float64)
                whole = not attribute.values and ((column % 1 == 0) & (column.abs() < 2**53)).all()
                columns.append(column.cast(pl.Int64) if whole else column)
        return columns

    def _member(self, roles: Sequence[str]) -> JsonSchema:
        # The relationship comes first, so that a model chooses the age to suit it.
        basics: dict[str, JsonSchema] = {
            "relationship": {"type": "string", "enum": list(roles)},
            "age": {"type": "integer", "minimum": 0, "maximum": MAX_AGE},
            "sex": {"type": "string", "enum": list(self.sexes)},
        }
        return object_of(basics | self._further("person"))

    def _household(self, members: JsonSchema) -> JsonSchema:
        return object_of({"members": members} | self._further("household"))

    def _further(self, unit: str) -> dict[str, JsonSchema]:
        return {attribute.name: _schema(attribute) for attribute in self.attributes if attribute.unit == unit}


def _not_head(member: dict[str, Any]) -> bool:
    return bool(member["relationship"] != "Head")


def _schema(attribute: Attribute) -> JsonSchema:
    schema: JsonSchema
    if attribute.values:
        schema = {"type": "string", "enum": list(attribute.values)}
    else:
        bounds = {"minimum": attribute.low, "maximum": attribute.high}
        schema = {"type": "number"} | {name: bound for name, bound in bounds.items() if bound is not None}
    return schema if attribute.applies_to == () else {"anyOf": [schema, {"type": "null"}]}


def _describe(attribute: Attribute) -> str:
    meanings = attribute.meanings
    values = "; ".join(f"{v} ({meanings[v]})" if v in meanings else v for v in attribute.values)
    bounded = attribute.low is not None or attribute.high is not None
    number = f"a number; {Condition('it', attribute.low, attribute.high)}" if bounded else "a number"
    text = f"{attribute.name} (of the {attribute.unit}): {values or number}."
    if attribute.applies_to is None:
        text += " Null where it does not apply."
    elif attribute.applies_to:
        text += f" Null unless {' and '.join(map(str, attribute.applies_to))}."
    return f"{text} {attribute.description}".strip()
