"""A project as a `Study`: each control is a hidden column of the sample, and a table with one cell."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from townsfolk.errors import InputError, listed, suggest
from townsfolk.people.categories import Condition
from townsfolk.study.crosswalk import Crosswalk
from townsfolk.study.populationsim.controls import UNITS, Control, evaluate, read_controls
from townsfolk.study.populationsim.settings import Settings
from townsfolk.study.populationsim.tables import Table, read_table
from townsfolk.study.sample.attach import attach_sample
from townsfolk.study.sample.read import Microdata, join_records
from townsfolk.study.study import Sample, Study
from townsfolk.study.tables.numbers import parse_numbers
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones


def read_project(path: str | Path) -> Study:
    settings = Settings.read(Path(path))
    notes = list(settings.unsupported())
    geographies, seed_geography = settings.geographies, settings.required("seed_geography", str)
    if seed_geography not in geographies:
        raise settings.error(f"seed_geography is not in geographies. {suggest(seed_geography, geographies)}")
    level_of = {name: name for name in geographies} | {geographies[-1]: "zone"}

    control_file, controls = read_controls(settings)
    total = _find_total(controls, settings, geographies[-1])
    needed = [*UNITS, "geo_cross_walk", *(f"{control.geography}_control_data" for control in controls)]
    tables = _read_tables(needed, settings)

    crosswalk = tables["geo_cross_walk"]
    zones = _read_zones(crosswalk, tables[f"{total.geography}_control_data"], geographies)
    walked = crosswalk.frame[crosswalk.require(total.geography, "geographies")].drop_nulls()
    if spare := set(walked).difference(zones.codes("zone")):
        notes.append(
            f"{crosswalk.name}: the zones {listed(sorted(spare))} have no controls, and are left out."
        )
    codes = {name: zones.codes(level_of[name]) for name in dict.fromkeys(c.geography for c in controls)}
    data = {name: _align(tables[f"{name}_control_data"], name, codes[name], notes) for name in codes}
    seeds = {name: evaluate([c for c in controls if c.seed_table == name], tables[name]) for name in UNITS}
    usual = float(np.median([control.importance for control in controls if control is not total] or [1]))
    targets = tuple(
        replace(
            _target(control, data[control.geography], seeds[control.seed_table], control is total),
            level=level_of[control.geography],
            zones=codes[control.geography],
            importance=1.0 if control is total else control.importance / usual,
        )
        for control in controls
    )
    seed_level = level_of[seed_geography]
    microdata = _read_seeds(seeds["households"], seeds["persons"], settings, total, zones.table[seed_level])
    inputs = (*settings.files, control_file, *dict.fromkeys(Path(table.source) for table in tables.values()))
    return attach_sample(Study(targets=targets, zones=zones, inputs=inputs, notes=tuple(notes)), microdata)


def _read_seeds(
    households: Table, persons: Table, settings: Settings, total: Control, areas: pl.Series
) -> Microdata:
    key, weight = settings.required("household_id_col", str), settings.required("household_weight_col", str)
    ids = households.frame[households.require(key, "household_id_col")]
    area = households.require(settings.required("seed_geography", str), "seed_geography")
    microdata = join_records(
        households.respelled(area, areas),
        persons.respelled(persons.require(key, "household_id_col"), ids),
        id=key,
        weight=weight,
        seed_area=area,
    )
    pool, notes = microdata.sample.pool, list(microdata.notes)
    if uncounted := len(pool) - pool.households[total.column].cast(int).sum():
        notes.append(f"{households.name}: dropped {uncounted:,} households that {total.name} does not count.")
        pool = pool.keep(col(total.column) == 1)
    limit = settings.optional("max_expansion_factor", float) or None
    if limit is not None and not limit >= 1:
        raise settings.error(f"max_expansion_factor is {limit:g}, but no total can be met below 1. Raise it.")
    sample = Sample(pool=pool, seed_level=areas.name, max_expansion=limit)
    return replace(microdata, sample=sample, notes=tuple(notes))


def _find_total(controls: list[Control], settings: Settings, smallest: str) -> Control:
    name, by_name = (
        settings.required("total_hh_control", str),
        {control.name: control for control in controls},
    )
    if name not in by_name:
        raise settings.error(
            f"total_hh_control is {name!r}, which is not a control. {suggest(name, by_name)}"
        )
    total = by_name[name]
    if (total.geography, total.seed_table) != (smallest, "households"):
        raise InputError(f"{total.where}: total_hh_control must count the households of each {smallest}.")
    return total


def _read_tables(names: list[str], settings: Settings) -> Mapping[str, Table]:
    entries = settings.required("input_table_list", list)
    if not all(isinstance(entry, dict) for entry in entries):
        raise settings.error("each entry of input_table_list needs a tablename and a filename.")
    listed = {settings.required("tablename", str, entry): entry for entry in entries}
    if missing := [name for name in names if name not in listed]:
        raise settings.error(f"input_table_list has no table {missing[0]}. Add it.")
    return {name: read_table(listed[name], settings) for name in dict.fromkeys(names)}


def _read_zones(crosswalk: Table, smallest: Table, geographies: list[str]) -> Zones:
    """The zones that have controls, in the crosswalk's spelling and the controls' order."""
    frame = crosswalk.frame.select(
        col(crosswalk.require(name, "geographies")).alias(name) for name in geographies
    )
    name = geographies[-1]
    column = smallest.require(name, "the zones")
    codes = smallest.respelled(column, frame[name]).frame[column].alias(name)
    unknown = ~codes.is_in(frame[name].implode()).fill_null(False)
    smallest.refuse(
        unknown, column, f"but {crosswalk.source} has no such zone. Add it there, or remove the row."
    )
    if codes.is_empty():
        raise InputError(f"{smallest.source}: it has no zones. Add a row for each {name}.")
    nested, _ = Crosswalk(source=crosswalk.source, frame=frame, levels=tuple(geographies[:-1])).nest(
        geographies[::-1], codes
    )
    ordered = codes.unique(maintain_order=True).to_frame().join(nested, on=name, maintain_order="left")
    return Zones(ordered.select(geographies).rename({name: "zone"}))


def _align(table: Table, geography: str, codes: tuple[str, ...], notes: list[str]) -> Table:
    """One row for each zone of a level, empty where the file has none."""
    column = table.require(geography, "the zones")
    wanted = pl.Series(column, codes)
    table = table.respelled(column, wanted)
    table.refuse(~col(column).is_first_distinct(), column, "as in an earlier row. Give each zone one row.")
    given = table.frame[column]
    for odd, problem in (
        (wanted.filter(~wanted.is_in(given.implode())), "has no row, so its controls are unknown"),
        (
            given.filter(~given.is_in(wanted.implode())),
            "holds none of the study's zones, so its row is left out",
        ),
    ):
        if len(odd):
            notes.append(f"{table.name}: {geography} {odd[0]} {problem} ({len(odd):,} in all).")
    return replace(
        table, frame=wanted.to_frame().join(table.frame, on=column, how="left", maintain_order="left")
    )


def _target(control: Control, data: Table, seeds: Table, is_total: bool) -> Target:
    """A control's table, for the whole study until it is given its level."""
    counted = seeds.frame[control.column].dtype == pl.Int8
    if is_total and not counted:
        raise InputError(f"{control.where}: total_hh_control must be a condition, as in households.WGTP > 0.")
    column = data.require(control.field, f"the control {control.name}")
    figures = parse_numbers(data.frame, column, data.source)
    if counted and (figures < 0).any():
        data.refuse(figures < 0, column, "but a count cannot be negative. Correct it, or leave it empty.")
    if is_total:
        data.refuse(figures.is_null(), column, "but every zone needs its total of households. Fill it in.")
    return Target(
        name=control.name,
        source=data.source,
        unit=UNITS[control.seed_table],
        dimensions=(),
        values=figures.to_numpy().reshape(-1, 1).copy(),
        measure="count" if counted else "sum",
        of=None if counted else control.column,
        universe=(Condition(control.column, 1, 1),) if counted and not is_total else (),
    )
