"""One pass over a population, a million people at a time, that counts all that an evaluation needs."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from polars import col

from townsfolk.errors import InputError
from townsfolk.evaluation.alike import find_breaches, sign_households
from townsfolk.evaluation.decoding import WEIGHT, Microdata
from townsfolk.people.derived import (
    BUILT_IN_VARIABLES,
    HOUSEHOLD_VARIABLES,
    Unit,
    describe_households,
    list_units,
)
from townsfolk.people.rules import AgeGap, Rules
from townsfolk.progress import announce
from townsfolk.solve.arrays import Floats
from townsfolk.study.cells import place_in_cells, tally
from townsfolk.study.sample.kinship import KINSHIP
from townsfolk.study.study import Study
from townsfolk.study.tables.files import ROW
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

PART_SIZE = 1_000_000

Key = tuple[Unit, frozenset[str]]  # A unit, and the variables to count it by.

_id = col("household_id")


def key_of(target: Target) -> Key:
    return target.unit, target.variables | ({"_zone"} if target.level else set())


@dataclass(frozen=True, eq=False)
class Part:
    """Whole households, each frame with `household_id` and `WEIGHT`. A frame that is None is not known."""

    persons: pl.DataFrame | None
    households: pl.DataFrame | None

    def units(self, unit: Unit, variables: Collection[str]) -> pl.LazyFrame:
        blank = pl.LazyFrame(schema={"household_id": pl.Int64})
        persons, households = (
            blank if frame is None else frame.lazy() for frame in (self.persons, self.households)
        )
        return list_units(unit, persons, households, [*variables, WEIGHT])

    def lacks(self, unit: Unit, variables: Collection[str]) -> str | None:
        """What the population would need for these units to be counted by these variables, if anything."""
        if unit != "household" and self.persons is None:
            return "a file of persons"
        if self.households is None and (
            unit != "person" or set(variables) & {"residence", *HOUSEHOLD_VARIABLES}
        ):
            return "a column for household_id"
        columns = {
            name for frame in (self.persons, self.households) if frame is not None for name in frame.columns
        }
        for name in ["household_id", *sorted(variables)]:
            try:
                self.units(unit, {name}).collect_schema()
            except pl.exceptions.ColumnNotFoundError:
                if name.startswith("_control"):
                    return "the columns that its expression uses, or the sample's household ids"
                derived = name not in KINSHIP and name in {"household_id", *BUILT_IN_VARIABLES}
                needed = [other for other in KINSHIP if other not in columns] if derived else []
                return f"a column for {' and '.join(needed or [name])}"
        return None


@dataclass(eq=False)
class Counts:
    kinds: dict[Key, pl.DataFrame] = field(default_factory=dict)  # Equal units once, with their `WEIGHT`.
    by_zone: dict[Target, Floats] = field(default_factory=dict)  # Tallies of zoned tables.
    totals: Counter[str] = field(default_factory=Counter)  # Unweighted, but for `weighted_` ones.
    breaches: pl.DataFrame | None = None  # `rule`, `message`, `households` and `first_row`, if checked.
    copies: pl.Series | None = None  # How many there are of each distinct household.

    def by(self, key: Key) -> pl.LazyFrame:
        covering = (
            kinds for (unit, names), kinds in self.kinds.items() if unit == key[0] and names >= key[1]
        )
        return min(covering, key=len).lazy()

    def tally(self, target: Target) -> Floats:
        if target.level:
            return self.by_zone[target]
        kinds = self.by(key_of(target)).with_columns(household_id=None)
        # The kinds have every variable already, so whatever their unit they are listed as they stand.
        return tally(replace(target, unit="person"), kinds, kinds, Zones(), WEIGHT)


def outline(data: Microdata, variables: Collection[str]) -> Part:
    """A part with no rows, which shows what can be counted."""
    persons, households = (
        None if frame is None else frame.clear() for frame in (data.persons, data.households)
    )
    return _assemble(persons, households, data, variables, Counter())


def count(
    data: Microdata,
    tables: Sequence[Target],
    further: Collection[Key],
    study: Study | None,
    variables: Collection[str],
) -> Counts:
    """Enough to tally the tables, and the `further` kinds of unit. A study gives the zones and the rules.

    `variables` are those that are wanted of households, which may have to be taken from their members.
    """
    zoned = [table for table in tables if table.level]
    keys = {*further, *(key_of(table) for table in tables if not table.level)}
    widest = [key for key in keys if not any(key[0] == unit and key[1] < names for unit, names in keys)]
    needed = [*widest, *map(key_of, zoned)]
    zones, rules = (study.zones, study.rules) if study else (Zones(), None)
    counts, kinds = Counts(), {key: list[pl.DataFrame]() for key in widest}
    signatures, breaches = [], []
    for part in _split(data, variables, counts.totals):
        units = {
            unit: part.units(unit, {name for key in needed if key[0] == unit for name in key[1]}).collect()
            for unit in {key[0] for key in needed}
        }
        for key in widest:
            kinds[key] = [_add_up(pl.concat([*kinds[key], _add_up(units[key[0]], key[1])]), key[1])]
        for table in zoned:
            counts.by_zone[table] = counts.by_zone.get(table, 0) + _tally_zones(
                table, units[table.unit], zones
            )
        if part.persons is not None and part.households is not None and "age" in part.persons:
            homes = sign_households(part.persons, KINSHIP)
            signatures.append(homes.group_by("signature").len())
            if rules and set(KINSHIP) <= set(part.persons.columns):
                infeasible, broken = find_breaches(part.persons, part.households, homes, rules)
                counts.totals["infeasible"] += infeasible
                breaches.append(broken)
    counts.kinds = {key: found[0] for key, found in kinds.items()}
    if signatures:
        counts.copies = pl.concat(signatures).group_by("signature").agg(col("len").sum())["len"]
    if breaches:
        by_rule = pl.concat(breaches).sort("first_row").group_by("rule", maintain_order=True)
        counts.breaches = by_rule.agg(col("message", "first_row").first(), col("households").sum())
    return counts


def checkable(rules: Rules, part: Part) -> dict[str, str]:
    """Each declared rule that a population has the variables for, with what it says."""
    return {
        rule.name: str(rule)
        for rule in rules.declared
        if isinstance(rule, AgeGap) or not part.lacks(rule.unit, rule.variables)
    }


def _add_up(units: pl.DataFrame, names: frozenset[str]) -> pl.DataFrame:
    total = col(WEIGHT).sum()
    return units.group_by(sorted(names)).agg(total) if names else units.select(total)


def _tally_zones(table: Target, units: pl.DataFrame, zones: Zones) -> Floats:
    """As `cells.tally`, but few units in a zone are alike, so they are classified with no regard to zone."""
    names = sorted(table.variables)
    kind = pl.struct(names).hash() if names else pl.lit(0)
    units = units.select("_zone", WEIGHT, *names).drop_nulls("_zone").with_columns(_kind=kind)
    cells = place_in_cells(table, units[units["_kind"].arg_unique()].lazy()).select("_kind", "cell")
    placed = units.lazy().join(cells, on="_kind").select("_zone", "cell", WEIGHT, _of=col(table.of or WEIGHT))
    zone, cell, weight, amount = (column.to_numpy() for column in placed.collect())
    totals = np.zeros((2, len(table.zones), table.cell_count + 1))
    index = zones.rows(table.level)[zone] * totals.shape[2] + cell
    for layer, weights in zip(totals, [weight, *([weight * amount] if table.of else [])], strict=False):
        layer.flat[:] = np.bincount(index, weights, layer.size)
    return totals


def _split(data: Microdata, variables: Collection[str], totals: Counter[str]) -> Iterator[Part]:
    frames = (data.persons, data.households)
    parts = 1 + max(len(frame) for frame in frames if frame is not None) // PART_SIZE

    def lots(frame: pl.DataFrame) -> pl.Series:
        key = pl.coalesce(_id, ROW) if "household_id" in frame else col(ROW)
        return (
            frame.lazy().select((key.hash() % parts).cast(pl.UInt16)).collect(engine="streaming").to_series()
        )

    drawn = [None if frame is None else (frame, lots(frame)) for frame in frames]
    for number in range(parts):
        announce("Counting", number, parts)
        persons, households = (None if pair is None else pair[0].filter(pair[1] == number) for pair in drawn)
        part = _assemble(persons, households, data, variables, totals)
        for unit, frame in (("persons", part.persons), ("households", part.households)):
            if frame is not None:
                totals.update({unit: len(frame), f"weighted_{unit}": frame[WEIGHT].sum()})
        yield part


def _assemble(
    persons: pl.DataFrame | None,
    listed: pl.DataFrame | None,
    data: Microdata,
    variables: Collection[str],
    totals: Counter[str],
) -> Part:
    """Households are described from their members wherever they can be, whatever their own file says."""
    if persons is None:
        assert listed is not None
        return Part(None, _weighted(listed.with_columns(household_id=col(ROW).cast(pl.Int64))))
    if "household_id" not in persons:
        return Part(_weighted(persons.with_columns(household_id=pl.lit(None, pl.Int64))), None)

    if "relationship" in persons:
        blank = persons.filter(_id.is_not_null(), col("relationship").is_null())
        fix = "Fill it in, or ignore the column with --column relationship="
        _refuse(blank, data.sources[0], f"this person has a household but no relationship to its head. {fix}")
        persons = persons.with_columns(pl.when(_id.is_not_null()).then("relationship"))
    members = persons.lazy().filter(_id.is_not_null())
    derived = [name for name in HOUSEHOLD_VARIABLES.intersection(variables) if _derivable(members, name)]
    shared = {*variables, WEIGHT, "_zone"}.intersection(persons.columns).difference(derived, KINSHIP)
    firsts = [col(ROW, *sorted(shared)).first()]
    if "_zone" in persons:
        firsts.append((col("_zone").min() != col("_zone").max()).alias("_split"))
    households = members.group_by("household_id").agg(firsts)
    if derived:
        households = households.join(describe_households(members, derived), on="household_id")
    homes = households.collect()
    if "_zone" in persons:
        problem = "this household has members in another zone. Give each household an id that no other has."
        _refuse(homes.filter("_split"), data.sources[0], problem)
    if listed is not None:
        homes = _join_listed(homes, listed.drop(derived, strict=False), data.sources, totals)
        if inherited := {WEIGHT, "_zone"}.intersection(homes.columns).difference(persons.columns):
            persons = persons.join(homes.select(_id, *inherited), on="household_id", how="left")
    totals["communal"] += persons["household_id"].null_count()
    return Part(_weighted(persons.drop(derived, strict=False)), _weighted(homes))


def _derivable(members: pl.LazyFrame, name: str) -> bool:
    try:
        return name in describe_households(members, [name]).collect_schema()
    except pl.exceptions.ColumnNotFoundError:
        return False


def _join_listed(
    homes: pl.DataFrame, listed: pl.DataFrame, sources: Sequence[str], totals: Counter[str]
) -> pl.DataFrame:
    listed = listed.drop_nulls("household_id")
    problem = "an earlier row has this household's id. Give each household an id of its own."
    _refuse(listed.filter(~_id.is_first_distinct()), sources[1], problem)
    homes = homes.drop(set(listed.columns) - {"household_id", ROW}, strict=False)
    homes = homes.join(listed.rename({ROW: "_listed"}), on="household_id", how="left")
    problem = f"this person's household is not in {sources[1]}. Add it there, or leave that file out."
    _refuse(homes.filter(col("_listed").is_null()), sources[0], problem)
    totals["vacant"] += len(listed) - len(homes)
    return homes


def _weighted(frame: pl.DataFrame) -> pl.DataFrame:
    """Where households alone have weights, a communal resident counts once."""
    return frame.with_columns((col(WEIGHT).fill_null(1) if WEIGHT in frame else pl.lit(1.0)).alias(WEIGHT))


def _refuse(rows: pl.DataFrame, source: str, problem: str) -> None:
    if len(rows):
        raise InputError(f"{source}, row {rows[ROW].min()!r}: {problem}")
