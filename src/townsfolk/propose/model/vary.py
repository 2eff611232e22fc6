"""Fills the space around each written household with others like it, a little older or younger."""

import numpy as np
import polars as pl

from townsfolk.people.pool import Pool
from townsfolk.people.roles import FEMALE, MALE, PARTNERS
from townsfolk.people.rules import Rules
from townsfolk.solve.arrays import Flags

VARIED_SIZE = 16_000  # Households in all.

# Standard deviations in years. The first two move people together, so they keep the gaps that were written.
HOUSEHOLD_SHIFT = 2.0  # Wide enough to flatten heaps five years apart.
HOUSEHOLD_SHIFT_PER_YEAR = 0.04  # Of the youngest: life changes more slowly from 70 to 75 than from 10 to 15.
COUPLE_SHIFT = 1.5
PERSON_SHIFT = 1.0

# Chances of becoming the other sex. Nobody who may be one of a couple changes.
SEX_CHANGE = {"Child": 0.5, "Grandchild": 0.5, "Sibling": 0.3, "Other relative": 0.3, "Head": 0.1}


def vary(written: Pool, rules: Rules, rng: np.random.Generator, size: int = VARIED_SIZE) -> Pool:
    """Each household and its variants that obey the rules, sharing its weight."""
    copies, count = max(size // len(written), 1), len(written)
    source = written.persons["household_id"].to_numpy()
    ids = (np.arange(copies)[:, None] * count + source).ravel()
    persons = written.persons[np.tile(np.arange(len(source)), copies)]
    age, role = persons["age"].to_numpy(), persons["relationship"]

    def any_member(roles: tuple[str, ...]) -> Flags:
        return np.isin(ids, ids[role.is_in(roles).to_numpy()])

    youngest = np.full(copies * count, np.inf)
    np.minimum.at(youngest, ids, age)
    shift = rng.normal(0, HOUSEHOLD_SHIFT + HOUSEHOLD_SHIFT_PER_YEAR * youngest)[ids]
    shift += rng.normal(0, COUPLE_SHIFT, len(youngest))[ids] * role.is_in(("Head", *PARTNERS)).to_numpy()
    shift += rng.normal(0, PERSON_SHIFT, len(ids))
    varied = ids >= count  # The first copy is the household as written.
    moved = age + np.rint(shift * varied).astype(np.int16)
    moved = np.where(moved < 0, -1 - moved, moved)  # Reflected: dropping these would leave too few babies.

    chance = role.replace_strict(SEX_CHANGE, default=0.0, return_dtype=pl.Float64).to_numpy()
    paired = any_member(("Child-in-law", "Sibling-in-law")) | (
        any_member(PARTNERS) & (role == "Head").to_numpy()
    )
    changes = pl.Series(varied & ~paired & (rng.random(len(ids)) < chance))
    persons = persons.with_columns(
        household_id=pl.Series(ids, dtype=pl.Int64),
        age=pl.Series(moved, dtype=pl.Int16),
        sex=pl.when(changes).then(pl.col("sex").replace({MALE: FEMALE, FEMALE: MALE})).otherwise("sex"),
    )
    households = written.households.rename({"household_id": "_written"})[np.tile(np.arange(count), copies)]
    pool = Pool(persons=persons, households=households.with_columns(household_id=pl.int_range(pl.len())))

    broken = rules.broken_in(pool)["household_id"]
    pool = pool.keep(~pl.col("household_id").is_in(broken.implode()))
    shared = pl.col("weight") / pl.len().over("_written")
    return Pool(persons=pool.persons, households=pool.households.select("household_id", shared, "origin"))
