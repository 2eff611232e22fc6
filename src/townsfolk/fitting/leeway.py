"""How far each person can be changed without breaking a rule or moving the household to another cell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from townsfolk.fitting.ages import is_member_table
from townsfolk.people.categories import Condition, all_hold
from townsfolk.people.derived import COUPLE_VARIABLES, HOUSEHOLD_VARIABLES, PERSON_VARIABLES, list_units
from townsfolk.people.pool import Pool
from townsfolk.people.roles import ADULT_AGE, MAX_AGE, NON_RELATIVES, PARTNERS
from townsfolk.people.rules import AgeGap, Requirement
from townsfolk.solve.arrays import Flags, Ints
from townsfolk.study.study import Study
from townsfolk.study.target import Target

_FARTHEST_MOVE = 5
_AGES = frozenset({"age", "head_age", "youngest", "oldest"})
_AGE_COUNTS = frozenset({"minors", "adults"})
_SCOPES = (PERSON_VARIABLES | HOUSEHOLD_VARIABLES) - _AGES - _AGE_COUNTS

_role = col("relationship")
_in_couple = _role.is_in(("Head", *PARTNERS))


@dataclass(frozen=True, eq=False)
class Leeway:
    limits: NDArray[np.uint8]  # For each person: least age, greatest age, and 1 if the sex may change.
    fences: Ints  # The birthdays that a table stops many people from crossing.
    ample: bool  # Whether nearly everyone can move, so that households need only be chosen roughly by age.


def find_leeway(study: Study, pool: Pool, targets: Sequence[Target]) -> Leeway:
    """Any set of moves within these limits is safe, so that no household has to be checked again."""
    tables = [t for t in targets if not (is_member_table(t) or t.soft)]
    categories = [c for d in (study.types, *(d for t in tables for d in t.dimensions)) for c in d.categories]
    groups = [*(t.universe for t in tables), *(category.conditions for category in categories)]
    fenced = {(_scope(group), *fence) for group in groups for fence in _fences(group)}
    fences = sorted({age for _, _, age in fenced})
    used = {condition.variable for group in groups for condition in group} | {t.of for t in tables}
    for rule in study.rules.declared:
        if isinstance(rule, Requirement) and rule.variables <= pool.variables:
            fenced |= {(_scope(rule.when), *fence) for fence in _fences(rule.conditions)}
            used |= rule.variables

    frozen = pl.lit(bool(study.rules.checks) or any(t.of in _AGES | _AGE_COUNTS for t in tables))
    if used & COUPLE_VARIABLES:
        frozen |= _in_couple & (col("partners") > 0)
    if "age_at_birth" in used:
        frozen |= (_in_couple | (_role == "Child")) & (col("children") > 0)

    age, lows, highs = col("age"), [col("age") - _FARTHEST_MOVE], [col("age") + _FARTHEST_MOVE]
    for scope, variable, fence in fenced:
        inside = all_hold(scope) & _deciders(variable, fence)
        lows.append(pl.when(inside & (age >= fence)).then(fence))
        highs.append(pl.when(inside & (age < fence)).then(fence - 1))
    variables = {"age", "relationship", "size", "partners", "children", "youngest", "oldest", "_row"}
    variables |= {condition.variable for scope, _, _ in fenced for condition in scope}
    persons = pool.persons.lazy().with_row_index("_row")
    frozen = frozen.fill_null(bool(study.rules.checks))
    found = (
        list_units("person", persons, pool.households.lazy(), variables)
        .sort("_row")
        .select(
            low=pl.when(frozen).then(age).otherwise(pl.max_horizontal(lows)).clip(0),
            high=pl.when(frozen).then(age).otherwise(pl.min_horizontal(highs)).clip(0, MAX_AGE),
            switch=_may_switch(used) & ~frozen,
            frozen=frozen & age.is_not_null(),
        )
        .collect()
    )
    limits = found.select("low", "high", "switch").cast(pl.Int64).to_numpy(order="c", writable=True)
    _keep_gaps(limits, pool, [rule for rule in study.rules.declared if isinstance(rule, AgeGap)])
    ages = pool.persons["age"].to_numpy()
    barring = [
        fence for fence in fences if 3 * (limits[ages == fence, 0] == fence).sum() > (ages == fence).sum()
    ]
    return Leeway(limits.astype(np.uint8), np.array(barring, np.int64), not found["frozen"].any())


def _scope(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(condition for condition in conditions if condition.variable in _SCOPES)


def _fences(conditions: Iterable[Condition]) -> Iterable[tuple[str, int]]:
    """Each birthday that could change whether a condition holds, with the condition's variable."""
    for condition in conditions:
        if condition.variable in _AGE_COUNTS:
            yield "age", ADULT_AGE
        elif condition.variable in _AGES:
            for age in (condition.low, None if condition.high is None else condition.high + 1):
                if age is not None and 0 < age <= MAX_AGE:
                    yield condition.variable, int(age)


def _deciders(variable: str, fence: int) -> pl.Expr:
    """Whoever could take a variable across a birthday. While the youngest stays below, the rest are free."""
    is_it = col("age") == col(variable)
    return {
        "age": pl.lit(True),
        "head_age": _role == "Head",
        "youngest": is_it | (col("youngest") >= fence),
        "oldest": is_it | (col("oldest") < fence),
    }[variable].fill_null(False)


def _may_switch(used: set[str | None]) -> pl.Expr:
    """Those who are nobody's partner or parent, as far as the household shows."""
    if "sex" in used:
        return pl.lit(False)
    paired = _role.is_in(("Child-in-law", "Sibling-in-law", "Grandchild")).any().over("household_id")
    single = _role.is_in(("Grandchild", "Other relative", *NON_RELATIVES)) | _role.is_null()
    single |= _role.is_in(("Child", "Sibling")) & (~paired | (col("age") < 15))
    if not used & {"head_sex", "lone_parent_sex"}:
        single |= col("size") == 1
    return single.fill_null(False)


def _keep_gaps(limits: Ints, pool: Pool, gaps: Sequence[AgeGap]) -> None:
    """Each of two people may use half the room that their gap has."""
    persons = pool.persons.lazy().with_row_index("_row")
    queries = [gap.pairs(persons).select("_row", "age", "_row_younger", "age_younger") for gap in gaps]
    for gap, pairs in zip(gaps, pl.collect_all(queries), strict=True):
        older, older_age, younger, younger_age = (column.to_numpy().astype(np.int64) for column in pairs)
        closer = np.maximum(older_age - younger_age - gap.low, 0) // 2
        farther = np.maximum(gap.high - older_age + younger_age, 0) // 2
        np.maximum.at(limits[:, 0], older, older_age - closer)
        np.minimum.at(limits[:, 1], older, older_age + farther)
        np.maximum.at(limits[:, 0], younger, younger_age - farther)
        np.minimum.at(limits[:, 1], younger, younger_age + closer)
    for gap in (gap for gap in gaps if gap.older_sex):
        limits[
            pool.persons["relationship"].is_in(gap.older).fill_null(False).to_numpy() & _in_company(pool), 2
        ] = 0


def _in_company(pool: Pool) -> Flags:
    households = pool.persons["household_id"].to_numpy()
    return np.asarray(np.bincount(households)[households] > 1)
