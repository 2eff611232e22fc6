"""Everything that the zones share, worked out once and handed to every worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from townsfolk.errors import InputError
from townsfolk.fitting.ages import AgeGrid
from townsfolk.fitting.candidates import Candidates
from townsfolk.fitting.columns import Columns, Kind
from townsfolk.fitting.ledger import Ledger, entry_values
from townsfolk.fitting.leeway import find_leeway
from townsfolk.fitting.weighing import open_ledger, weigh
from townsfolk.people.pool import Pool
from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.study.communal import PEOPLE, RESIDENTS
from townsfolk.study.study import Study
from townsfolk.study.target import Target, list_sexes
from townsfolk.study.totals import TOTAL, total_of
from townsfolk.study.zones import Zones
from townsfolk.synth.roster import Roster
from townsfolk.synth.settling import Settler


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    seed: int
    zones: Zones
    numbers: Ints  # Each zone's number, which its ids start with.
    ledger: Ledger
    tables: tuple[int, ...]  # The ledger's tables that zones are fitted to, the exact total first.
    values: dict[int, Floats]  # Each of those by smallest zone. A parent's table is added once shared out.
    columns: Columns
    areas: tuple[Candidates, ...]  # The households of each seed area.
    area_of_zone: Ints
    sizes: Floats  # About how many of the pool's units each zone takes.
    caps: Floats | None  # The most copies that each household may have in all.
    roster: Roster
    settler: Settler | None
    ipu: bool

    @property
    def many_zones(self) -> bool:
        return len(self.zones) > 8

    @cached_property
    def inherited(self) -> Flags:
        """The columns of tables about the zones' parents."""
        depths = np.array([self.zones.depth(target.level) for target in self.ledger.targets])
        return np.asarray(depths[self.columns.table] > 0)

    @cached_property
    def headcounts(self) -> Flags:
        """The columns that hold a zone's total of people."""
        totals = [t.unit == "person" and t.name in (TOTAL, PEOPLE) for t in self.ledger.targets]
        return np.asarray(np.array(totals)[self.columns.table])

    @cached_property
    def parents(self) -> dict[int, Ints]:
        """For each table about the zones' parents, the row that holds each zone."""
        levels = {table: self.ledger.targets[table].level for table in self.tables}
        return {table: self.zones.rows(level) for table, level in levels.items() if self.zones.depth(level)}

    @cached_property
    def zone_columns(self) -> Columns:
        return self.columns.counted(self.inherited)

    def entries(self, zones: Ints) -> Floats:
        """The value of each ledger entry in each of these zones."""
        entries = np.full((len(zones), self.ledger.incidence.width), np.nan)
        for table, values in self.values.items():
            entries[:, self.ledger.span(table)] = entry_values(self.ledger.targets[table], values[zones])
        return entries


def make_plan(study: Study, pool: Pool, profile: Sequence[Target], seed: int, *, ipu: bool = False) -> Plan:
    """For a sized study. Tables about variables that the pool lacks are left for the attributes."""
    weights, yielded = pool.households["weight"].to_numpy(), tuple[str, ...]()
    if study.sample:
        ledger = open_ledger(study, pool)
    else:
        weighing = weigh(study, pool, profile)
        ledger, yielded = weighing.ledger, weighing.yielded
        weights = weights if ipu else weighing.weights
    # An opinion about the whole study has had its say in the weights.
    tables = tuple(
        table
        for table, target in enumerate(ledger.targets)
        if target.name not in yielded and (not target.soft or target.name == RESIDENTS)
    )

    sexes = list_sexes(ledger.targets)
    settler, merging = None, {}
    grid = None if study.sample or ipu else AgeGrid.of(ledger.targets, sexes)
    if grid and grid.cells:
        leeway = find_leeway(study, pool, [ledger.targets[table] for table in tables])
        settler = Settler.of(study.zones, ledger, grid, leeway, pool, weights)
        if leeway.ample:
            merging = {t: grid.merging(t, ledger.targets[t].cell_count, leeway.fences) for t in grid.cells}
    columns = Columns.of(ledger, tables, merging)
    incidence = ledger.incidence @ columns.merge

    members, area_of_zone = _seed_areas(study, pool)
    # A ceiling must not split the open top size into classes, or repair could not trade within it.
    classed = np.array([table == 0 or not ledger.targets[table].internal for table in columns.table])
    order = [columns.of_homes & classed, columns.kind == Kind.STAGE]
    areas = tuple(Candidates.of(incidence, weights, households, order) for households in members)
    totals = total_of(study).values[:, 0]
    sizes = totals / np.array([area.expected[0] for area in areas])[area_of_zone]

    caps = None
    if study.sample and study.sample.max_expansion:
        caps = np.zeros(len(pool))
        for households, size in zip(members, np.bincount(area_of_zone, sizes, len(members)), strict=True):
            fair = weights[households] * size / weights[households].sum()
            caps[households] = np.maximum(np.round(study.sample.max_expansion * fair), 1)

    plan = Plan(
        seed=seed,
        zones=study.zones,
        numbers=np.arange(len(study.zones)),
        ledger=ledger,
        tables=tables,
        values={
            t: ledger.targets[t].values for t in tables if not study.zones.depth(ledger.targets[t].level)
        },
        columns=columns,
        areas=areas,
        area_of_zone=area_of_zone,
        sizes=sizes,
        caps=caps,
        roster=Roster.of(pool, study.types, sexes),
        settler=settler,
        ipu=ipu,
    )
    return replace(plan, sizes=np.fmax(sizes, _fewest_units(plan))) if plan.roster.communal.any() else plan


def _fewest_units(plan: Plan) -> Floats:
    """A zone with no households may still hold a prison, so its people set a floor under its size."""
    targets = [(plan.ledger.targets[table], values) for table, values in plan.values.items()]
    people = [
        np.nansum(values, axis=1) for t, values in targets if (t.unit, t.measure) == ("person", "count")
    ]
    return np.asarray(np.max([plan.sizes, *people], axis=0) / 4)


def _seed_areas(study: Study, pool: Pool) -> tuple[list[Ints], Ints]:
    """The households of each seed area that has any, and each zone's area."""
    level = study.sample.seed_level if study.sample else None
    usable = pool.households.filter(pl.col("weight") > 0)
    if level is None:
        return [usable["household_id"].to_numpy().astype(np.int64)], np.zeros(len(study.zones), np.int64)
    groups = usable.select("_seed_area", pl.col("household_id").cast(pl.Int64))
    found = {
        key[0]: ids["household_id"].to_numpy()
        for key, ids in groups.partition_by("_seed_area", as_dict=True).items()
    }
    codes = [code for code in study.zones.codes(level) if code in found]
    areas = study.zones.table[level].cast(pl.Enum(codes), strict=False).to_physical()
    stranded = study.zones.table.filter(areas.is_null() & pl.Series(total_of(study).values[:, 0] > 0))
    if stranded.height:
        raise InputError(
            f"The sample has no household in seed area {stranded[level][0]!r}, which zone "
            f"{stranded['zone'][0]!r} must draw on. Add households there, or name a larger seed level."
        )
    return [found[code] for code in codes], areas.fill_null(0).to_numpy().astype(np.int64)
