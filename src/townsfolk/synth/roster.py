"""A pool laid out for copying into a population."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from townsfolk.people.batch import Batch
from townsfolk.people.categories import Dimension
from townsfolk.people.derived import list_units
from townsfolk.people.pool import Pool
from townsfolk.people.roles import RELATIONSHIPS
from townsfolk.solve.arrays import Flags, Ints
from townsfolk.solve.incidence import ranges
from townsfolk.solve.settle import Bytes

IDS_PER_ZONE = 10**9  # An id is its zone's number times this, plus a running number from 1.


@dataclass(frozen=True, eq=False)
class Drawn:
    """A zone's copies of pool households, communal residents last, and their people."""

    zone: int
    households: Ints
    persons: Ints
    first_ids: tuple[int, int]  # Of a household and of a person.
    edited: tuple[Bytes, Bytes] | None = None  # The people's ages and sexes, where they were settled.


@dataclass(frozen=True, eq=False)
class Roster:
    persons: pl.DataFrame  # The output's columns, less the ids and zones.
    households: pl.DataFrame
    starts: Ints  # Each household's first row in `persons`.
    sizes: Ints
    communal: Flags

    @classmethod
    def of(cls, pool: Pool, types: Dimension, sexes: Sequence[str]) -> "Roster":
        sizes = np.bincount(pool.persons["household_id"].to_numpy(), minlength=len(pool))
        persons, own = (
            pool.persons.drop("household_id"),
            pool.households.drop("household_id", "weight", "origin"),
        )
        kind = pl.Series("type", [None] * len(pool), pl.String)
        if pool.has_kinship:
            homes = list_units("household", pool.persons.lazy(), pool.households.lazy(), types.variables)
            kind = homes.sort("household_id").select(type=types.label()).collect().to_series()
        if "source_id" not in own.columns:
            persons = persons.cast({"sex": pl.Enum(sexes), "relationship": pl.Enum(RELATIONSHIPS)})
        size = own["size"] if "size" in own.columns else pl.Series(sizes, dtype=pl.Int16)
        size = size if pool.persons.height or "size" in own.columns else size.clear(len(size))
        first = [name for name in ("age", "sex", "relationship") if name in persons.columns]
        return cls(
            persons.select(*first, pl.exclude(*first, "^_.*$")),
            pl.DataFrame({"size": size, "type": kind}).hstack(own.select(pl.exclude("size", "^_.*$"))),
            np.cumsum(sizes) - sizes,
            sizes,
            (pool.households["origin"] == "communal").to_numpy(),
        )

    def members(self, households: Ints) -> Ints:
        return ranges(self.starts[households], self.sizes[households])

    def batch(self, draws: Sequence[Drawn], zones: pl.DataFrame, part: int = 0, parts: int = 1) -> Batch:
        """`zones` has the row of `Zones.table` for each draw."""
        units = np.concatenate([draw.households for draw in draws])
        people = np.concatenate([draw.persons for draw in draws])
        unit_counts, person_counts = np.array([(len(draw.households), len(draw.persons)) for draw in draws]).T
        first_households, first_persons = np.array([draw.first_ids for draw in draws]).T
        unit_ids, housed, sizes = (
            ranges(first_households, unit_counts),
            ~self.communal[units],
            self.sizes[units],
        )

        def places(counts: Ints, levels: Sequence[str]) -> list[pl.Series]:
            rows = pl.Series(np.repeat(np.arange(len(draws), dtype=np.uint32), counts))
            named = [zones[level].cast(pl.Enum(zones[level].unique(maintain_order=True))) for level in levels]
            numbers = pl.Series("_zone", [draw.zone for draw in draws], pl.UInt32)
            return [column.gather(rows) for column in (*(named if zones["zone"][0] else []), numbers)]

        person_rows = pl.Series(people.astype(np.uint32))
        edits = [draw.edited for draw in draws if draw.edited]
        columns = {
            c.name: c.gather(person_rows) for c in self.persons if not (edits and c.name in ("age", "sex"))
        }
        if edits:
            ages, sexes = (pl.Series(np.concatenate(arrays)) for arrays in zip(*edits, strict=True))
            names = self.persons.schema["sex"]
            assert isinstance(names, pl.Enum)
            columns = {
                "age": ages.cast(pl.Int16),
                "sex": names.categories.cast(names).gather(sexes),
                **columns,
            }
        ids = {"person_id": ranges(first_persons, person_counts), "household_id": np.repeat(unit_ids, sizes)}
        persons = _with_places(pl.DataFrame(ids | columns), places(person_counts, ["zone"]), _PERSON_CORE)
        if not housed.all():
            persons = persons.with_columns(pl.when(pl.col("relationship").is_not_null()).then("household_id"))

        home_counts = np.diff(np.r_[0, np.cumsum(housed)][np.r_[0, np.cumsum(unit_counts)]])
        homes = self.households[units[housed]].insert_column(0, pl.Series("household_id", unit_ids[housed]))
        homes = _with_places(homes, places(home_counts, zones.columns[::-1]), _HOUSEHOLD_CORE)
        return Batch(persons=persons, households=homes, part=part, parts=parts)


_PERSON_CORE = ("person_id", "household_id", "age", "sex", "relationship")
_HOUSEHOLD_CORE = ("household_id", "size", "type")


def _with_places(frame: pl.DataFrame, places: list[pl.Series], core: Sequence[str]) -> pl.DataFrame:
    first = [column for column in frame if column.name in core]
    return pl.DataFrame([*first, *places, *(column for column in frame if column.name not in core)])
