"""The one rule set that every household is checked against, whatever wrote it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl
from polars import col

from townsfolk.people.categories import Condition, all_hold, in_role
from townsfolk.people.derived import list_units
from townsfolk.people.pool import Pool
from townsfolk.people.roles import ADULT_AGE, FEMALE, MAX_AGE, PARTNERS

# Takes a household's members, each a dict, and returns what is wrong, or None if nothing is.
Check = Callable[[list[dict[str, Any]]], str | None]


@dataclass(frozen=True)
class Requirement:
    """Each person or household that meets all of `when` also meets all of `then`."""

    name: str
    unit: Literal["person", "household"]
    when: tuple[Condition, ...]
    then: tuple[Condition, ...]
    wording: str = ""  # For a model or a user, where the conditions read badly.

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.when + self.then

    @property
    def variables(self) -> frozenset[str]:
        return frozenset(condition.variable for condition in self.conditions)

    @property
    def is_broken(self) -> pl.Expr:
        return all_hold(self.when) & ~all_hold(self.then)

    def __str__(self) -> str:
        scope = f"where {' and '.join(map(str, self.when))}" if self.when else f"for every {self.unit}"
        return self.wording or f"{scope}, it must be that {' and '.join(map(str, self.then))}"


@dataclass(frozen=True)
class AgeGap:
    """Anyone in an `older` relationship is `low` to `high` years older than anyone in a `younger` one."""

    name: str
    older: tuple[str, ...]
    younger: tuple[str, ...]
    low: int
    high: int
    older_sex: str | None = None

    def pairs(self, persons: pl.LazyFrame) -> pl.LazyFrame:
        """Every pair that the rule covers, the younger one's columns ending `_younger`, with their `gap`."""
        older = persons.filter(col("relationship").is_in(self.older))
        if self.older_sex:
            older = older.filter(col("sex") == self.older_sex)
        younger = persons.filter(col("relationship").is_in(self.younger))
        pairs = older.join(younger, on="household_id", suffix="_younger")
        return pairs.with_columns(gap=col("age") - col("age_younger"))

    def __str__(self) -> str:
        older = f"{self.older_sex or ''} {' or '.join(self.older)}".strip()
        younger = " or ".join(self.younger)
        if self.low == -self.high:
            return f"a {older} must be within {self.high} years of a {younger}"
        return f"a {older} must be {self.low} to {self.high} years older than a {younger}"


_COUPLE = ("Head", *PARTNERS)
DEFAULT_RULES: tuple[Requirement | AgeGap, ...] = (
    Requirement(
        "one_head", "household", (), (Condition("heads", 1, 1),), "a household must have exactly one Head"
    ),
    Requirement(
        "one_partner",
        "household",
        (),
        (Condition("partners", high=1),),
        "a Head may have only one Spouse or Partner",
    ),
    Requirement(
        "two_parents", "household", (), (Condition("parents", high=2),), "a Head may have at most two Parents"
    ),
    Requirement(
        "no_minor_alone",
        "household",
        (Condition("size", 1, 1),),
        (Condition("oldest", ADULT_AGE),),
        f"nobody under {ADULT_AGE} may live alone",
    ),
    Requirement("human_age", "person", (), (Condition("age", 0, MAX_AGE),)),
    Requirement("old_enough", "person", (in_role(*_COUPLE, "Child-in-law"),), (Condition("age", 15),)),
    AgeGap("partner_gap", ("Head",), PARTNERS, -40, 40),
    AgeGap("child_gap", _COUPLE, ("Child",), 12, 75),
    AgeGap("mother_gap", _COUPLE, ("Child",), 12, 55, older_sex=FEMALE),
    AgeGap("parent_gap", ("Parent",), ("Head", "Sibling"), 12, 75),
    AgeGap("parent_in_law_gap", ("Parent-in-law",), PARTNERS, 12, 75),
    AgeGap("grandchild_gap", ("Head",), ("Grandchild",), 26, 100),
    AgeGap("grandparent_gap", ("Grandparent",), ("Head",), 26, 100),
    AgeGap("sibling_gap", ("Head",), ("Sibling",), -35, 35),
)


@dataclass(frozen=True)
class Rules:
    declared: tuple[Requirement | AgeGap, ...] = DEFAULT_RULES
    checks: tuple[Check, ...] = ()

    def broken_in(self, pool: Pool) -> pl.DataFrame:
        return self.broken(pool.persons.lazy(), pool.households.lazy(), pool.variables)

    def broken(self, persons: pl.LazyFrame, households: pl.LazyFrame, known: frozenset[str]) -> pl.DataFrame:
        """One row for each rule that a household breaks: `household_id`, `rule` and `message`.

        Rules about variables outside `known` wait until those have been assigned.
        """
        members = persons.filter(col("relationship").is_not_null())
        rules = tuple(rule for rule in self.declared if isinstance(rule, AgeGap) or rule.variables <= known)
        plan = _plan(rules)
        people = list_units("person", members, households, plan.person_variables).with_columns(plan.marks)
        homes = list_units("household", members, households, plan.household_variables)
        summaries = people.group_by("household_id").agg(plan.summaries).join(homes, on="household_id")
        verdicts = summaries.select("household_id", *plan.verdicts).collect(engine="in-memory")
        found = []
        for rule, verdict in zip(rules, verdicts.get_columns()[1:], strict=True):
            if verdict.any():
                found.append(_breaches(verdicts.filter(verdict), rule.name, pl.lit(str(rule))))
        found += [_run_check(check, members.join(households, on="household_id")) for check in self.checks]
        if not found:
            return pl.DataFrame(
                schema={"household_id": verdicts.dtypes[0], "rule": pl.String, "message": pl.String}
            )
        return pl.concat(found).sort("household_id", maintain_order=True)


@dataclass
class _Plan:
    """All the declared rules as one query, since a model's loop checks ten households at a time."""

    person_variables: set[str] = field(default_factory=lambda: {"age", "sex", "relationship"})
    household_variables: set[str] = field(default_factory=set)
    marks: list[pl.Expr] = field(default_factory=list)  # Of each person.
    summaries: list[pl.Expr] = field(default_factory=list)  # Of each household's marks.
    verdicts: list[pl.Expr] = field(default_factory=list)  # One for each rule, true where it is broken.
    groups: dict[tuple[Condition, ...], str] = field(default_factory=dict)

    def ages(self, group: tuple[Condition, ...]) -> tuple[pl.Expr, pl.Expr]:
        """The least and greatest age in a group of members."""
        if group not in self.groups:
            name = self.groups[group] = f"_group_{len(self.groups)}"
            self.marks.append(pl.when(all_hold(group)).then("age").alias(name))
            self.summaries += [col(name).min().alias(f"{name}_min"), col(name).max().alias(f"{name}_max")]
        return col(f"{self.groups[group]}_min"), col(f"{self.groups[group]}_max")


@functools.lru_cache(maxsize=16)
def _plan(rules: tuple[Requirement | AgeGap, ...]) -> _Plan:
    plan = _Plan()
    for number, rule in enumerate(rules):
        name = f"_rule_{number}"
        if isinstance(rule, AgeGap):
            # Every pair is within the gap if the closest pair and the furthest are.
            sex = (Condition("sex", values=(rule.older_sex,)),) if rule.older_sex else ()
            older_min, older_max = plan.ages((in_role(*rule.older), *sex))
            younger_min, younger_max = plan.ages((in_role(*rule.younger),))
            verdict = (older_min - younger_max < rule.low) | (older_max - younger_min > rule.high)
        elif rule.unit == "person":
            plan.person_variables |= rule.variables
            plan.marks.append(rule.is_broken.alias(name))
            plan.summaries.append(col(name).sum())
            verdict = col(name) > 0
        else:
            plan.household_variables |= rule.variables
            verdict = rule.is_broken
        plan.verdicts.append(verdict.alias(name))
    return plan


def _breaches(culprits: pl.DataFrame, rule: str, message: pl.Expr) -> pl.DataFrame:
    return culprits.with_columns(rule=pl.lit(rule), message=message).select("household_id", "rule", "message")


def _run_check(check: Check, members: pl.LazyFrame) -> pl.DataFrame:
    homes = members.group_by("household_id").agg(members=pl.struct(pl.all())).collect()
    messages = pl.Series([check(home) or None for home in homes["members"].to_list()], dtype=pl.String)
    culprits = homes.with_columns(message=messages).drop_nulls("message")
    return _breaches(culprits, getattr(check, "__name__", "check"), col("message"))
