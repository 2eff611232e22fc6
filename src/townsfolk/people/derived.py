"""The variables of households, couples, and parents and children, derived from the members."""

from collections.abc import Collection
from typing import Literal

import polars as pl
from polars import col, lit, when

from townsfolk.people.categories import Condition, Dimension
from townsfolk.people.roles import ADULT_AGE, FEMALE, MALE, NON_RELATIVES, PARTNERS

Unit = Literal["person", "household", "couple", "parent_child"]

# The United Nations' household types, which are the values of `family`.
FAMILIES = ("One-person", "Couple", "Couple with children", "Lone parent", "Extended family", "Non-relatives")
UN_TYPES = Dimension("type", Dimension.of_values("family", FAMILIES).categories)
UNITS = {
    "person": "people",
    "household": "households",
    "couple": "couples",
    "parent_child": "parent-child pairs",
}
COMMUNAL, IN_A_HOUSEHOLD = (Condition("residence", values=(kind,)) for kind in ("communal", "household"))

_age, _sex, _role = col("age"), col("sex"), col("relationship")
_head, _partner = _role == "Head", _role.is_in(PARTNERS)

# Sums and maxima only: polars runs these over millions of households without gathering each one.
_TALLIES = {
    "size": pl.len(),
    "heads": _head.sum(),
    "partners": _partner.sum(),
    "children": (_role == "Child").sum(),
    "parents": (_role == "Parent").sum(),
    "siblings": (_role == "Sibling").sum(),
    "non_relatives": _role.is_in(NON_RELATIVES).sum(),
    "minors": (_age < ADULT_AGE).sum(),
    "adults": (_age >= ADULT_AGE).sum(),
    "youngest": _age.min(),
    "oldest": _age.max(),
    "head_age": when(_head).then(_age).max(),
    "_spouses": (_role == "Spouse").sum(),
    "_female_heads": (_head & (_sex == FEMALE)).sum(),
    "_female_partners": (_partner & (_sex == FEMALE)).sum(),
    "_female_parents": ((_role == "Parent") & (_sex == FEMALE)).sum(),
}

_size, _partners, _parents = col("size"), col("partners"), col("parents")
_own_family = (_size == 1 + _partners + col("children")) & (_partners <= 1)
_parents_family = (_size == 1 + _parents + col("siblings")) & _parents.is_between(1, 2)


def _female_if(condition: pl.Expr) -> pl.Expr:
    return when(condition).then(lit(FEMALE)).otherwise(lit(MALE))


_CLASSES = {
    "family": when(_size == 1)
    .then(lit("One-person"))
    .when(col("non_relatives") > 0)
    .then(lit("Non-relatives"))
    .when(_own_family & (col("children") == 0))
    .then(lit("Couple"))
    .when((_own_family & (_partners == 1)) | (_parents_family & (_parents == 2)))
    .then(lit("Couple with children"))
    .when(_own_family | _parents_family)
    .then(lit("Lone parent"))
    .otherwise(lit("Extended family")),
    # Of the head's couple, or else of the head's two parents, who are taken to be married.
    "union": when((col("_spouses") > 0) | ((_partners == 0) & (_parents == 2)))
    .then(lit("married"))
    .when(_partners > 0)
    .then(lit("cohabiting"))
    .otherwise(lit("none")),
    "couple_sexes": when((_partners == 1) & (col("_female_heads") == col("_female_partners")))
    .then(lit("same"))
    .when((_partners > 0) | (_parents == 2))
    .then(lit("opposite"))
    .otherwise(lit("none")),
    "head_sex": _female_if(col("_female_heads") > 0),
    # Of a lone parent, who need not be the head. In any other household, of the head.
    "lone_parent_sex": _female_if(
        when(_parents_family).then(col("_female_parents")).otherwise(col("_female_heads")) > 0
    ),
}

PERSON_VARIABLES = frozenset({"age", "sex", "relationship", "residence"})
HOUSEHOLD_VARIABLES = frozenset(name for name in (*_TALLIES, *_CLASSES) if not name.startswith("_"))
COUPLE_VARIABLES = frozenset({"partner_gap", "man_age", "woman_age"})
PARENT_CHILD_VARIABLES = frozenset({"age_at_birth", "parent_sex"})
BUILT_IN_VARIABLES = PERSON_VARIABLES | HOUSEHOLD_VARIABLES | COUPLE_VARIABLES | PARENT_CHILD_VARIABLES


def describe_households(persons: pl.LazyFrame, variables: Collection[str]) -> pl.LazyFrame:
    """One row for each `household_id`, in no set order, with the derived variables asked for."""
    classes = {name: expr for name, expr in _CLASSES.items() if name in variables}
    needed = {*variables, *(name for expr in classes.values() for name in expr.meta.root_names())}
    return (
        persons.filter(col("household_id").is_not_null())
        .group_by("household_id")
        .agg(**{name: expr.cast(pl.Int32) for name, expr in _TALLIES.items() if name in needed})
        .with_columns(**classes)
        .select("household_id", *sorted(HOUSEHOLD_VARIABLES.intersection(variables)))
    )


def list_units(
    unit: Unit, persons: pl.LazyFrame, households: pl.LazyFrame, variables: Collection[str]
) -> pl.LazyFrame:
    """One row for each unit, with `household_id` and the variables asked for.

    A column that the frames already have is used as it stands, and any other is derived. A couple is
    a head and a partner of the opposite sex, and `parent_child` pairs each of them with each of the
    head's children. Communal residents have a null `relationship`, and null household variables.
    """
    if unit == "couple":
        adults = persons.filter(_head | _partner)
        women = adults.filter(_sex == FEMALE).select("household_id", woman_age=_age)
        men = adults.filter(_sex == MALE).rename({"age": "man_age"})
        units = men.join(women, on="household_id").with_columns(partner_gap=col("man_age") - col("woman_age"))
    elif unit == "parent_child":
        parents = persons.filter(_head | _partner).select("household_id", parent_sex=_sex, parent_age=_age)
        pairs = persons.filter(_role == "Child").join(parents, on="household_id")
        units = pairs.with_columns(age_at_birth=col("parent_age") - _age)
    else:
        units = persons if unit == "person" else households

    missing = set(variables) - set(units.collect_schema())
    has_roles = "relationship" in persons.collect_schema()
    if "residence" in missing:
        communal = (_role if has_roles else col("household_id")).is_null() if unit == "person" else lit(False)
        units = units.with_columns(residence=when(communal).then(lit("communal")).otherwise(lit("household")))
    stored = missing & set(households.collect_schema())
    if stored:
        units = units.join(households.select("household_id", *stored), on="household_id", how="left")
    if derived := (missing - stored) & HOUSEHOLD_VARIABLES:
        members = persons.filter(_role.is_not_null()) if has_roles else persons
        units = units.join(describe_households(members, derived), on="household_id", how="left")
    return units.select("household_id", *sorted(set(variables) - {"household_id"}))
