"""A sample set against its study's zones, tables and rules."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

from townsfolk.errors import InputError, listed, suggest
from townsfolk.people.derived import BUILT_IN_VARIABLES
from townsfolk.people.pool import Pool
from townsfolk.study.codes import respell
from townsfolk.study.headcounts import headcount
from townsfolk.study.sample.columns import plain, reinterpret, set_aside
from townsfolk.study.sample.read import Microdata
from townsfolk.study.study import Study
from townsfolk.study.tables.files import ROW
from townsfolk.study.tables.numbers import parse_numbers
from townsfolk.study.target import Target


def attach_sample(study: Study, microdata: Microdata) -> Study:
    """The study with the sample as its pool, and with notes on what was dropped or is odd."""
    notes, source = list(microdata.notes), microdata.source
    pool, levels = microdata.sample.pool, study.zones.table.columns
    pool = Pool(persons=set_aside(pool.persons, levels), households=set_aside(pool.households, levels))

    level = _seed_level(study, microdata)
    if level:
        areas = respell(pool.households["_seed_area"], study.zones.table[level])
        pool = replace(pool, households=pool.households.with_columns(areas))
        inside = col("_seed_area").is_in(study.zones.codes(level))
        _check_areas(study, level, pool, source)
        if len(outside := pool.households.filter(~inside)["_seed_area"]):
            notes.append(
                f"{Path(source).name}: dropped {len(outside):,} households of seed areas that are not in "
                f"the study: {listed(sorted(outside.unique()))}."
            )
            pool = pool.keep(inside)

    for target in study.targets:
        pool = _serve(target, pool, source)
    pool = Pool(
        persons=pool.persons.drop(ROW, strict=False), households=pool.households.drop(ROW, strict=False)
    )
    if pool.has_kinship:
        notes += _broken_rules(study, pool, Path(source).name)
    return replace(
        study,
        sample=replace(microdata.sample, pool=pool, seed_level=level),
        notes=(*study.notes, *notes),
        inputs=(*study.inputs, *microdata.inputs),
    )


def _seed_level(study: Study, microdata: Microdata) -> str | None:
    """The level that is named, or else the one that has the most of the sample's seed areas."""
    if microdata.seed_area is None:
        return None
    if not study.zones.zoned:
        raise InputError(
            f"{microdata.source}: seed areas need zones, and no table has any. Remove `seed_area`."
        )
    levels, named = study.zones.table.columns, microdata.sample.seed_level
    if found := [level for level in levels if plain(level) == plain(named or microdata.seed_area)]:
        return found[0]
    areas = microdata.sample.pool.households["_seed_area"].unique()
    fitting = [level.name for level in study.zones.table if set(respell(areas, level)).issuperset(level)]
    if len(fitting) != 1 or (named and fitting != ["zone"]):  # A study calls its smallest level `zone`.
        raise InputError(
            f"{microdata.source}: the seed areas in {microdata.seed_area} (such as {min(areas)!r}) do not "
            f"match one level of the zones. Set `seed_level` under [sample]. {suggest(named or '', levels)}"
        )
    return fitting[0]


def _check_areas(study: Study, level: str, pool: Pool, source: str) -> None:
    counts = headcount(study, "household", finest=True) or headcount(study, "person", finest=True)
    inhabited = counts.values[:, 0] > 0 if counts else np.ones(len(study.zones), bool)
    sampled = pool.households["_seed_area"].unique().sort()
    needed = study.zones.table[level].filter(inhabited).unique(maintain_order=True)
    if len(empty := needed.filter(~needed.is_in(sampled.implode()))):
        raise InputError(
            f"{source}: no household is from seed area {empty[0]!r} ({len(empty):,} of {len(needed):,} lack "
            f"any). Add some, or use a larger seed level. The sample has {', '.join(sampled[:5])}."
        )


def _serve(target: Target, pool: Pool, source: str) -> Pool:
    """The pool with each of a table's variables on the table's unit, and as a number where it needs one."""
    if missing := sorted((target.variables - pool.variables) & BUILT_IN_VARIABLES):
        raise InputError(
            f"{target.source} needs {missing[0]}, which cannot be read from {source}. Name the columns "
            "of age, sex and relationship under [sample.columns], and their values under [sample.codes]."
        )
    banded = (c for c in target.conditions if c.values is None and (c.low, c.high) != (None, None))
    numeric = {target.of, *(condition.variable for condition in banded)}
    persons, households = pool.persons, pool.households
    for name in sorted(target.variables - BUILT_IN_VARIABLES):
        if name in numeric:
            persons, households = (_as_number(frame, name, source) for frame in (persons, households))
        if target.unit == "household" and name in persons and name not in households:
            values = persons.select("household_id", name).unique(maintain_order=True)
            if len(values) != len(households):
                raise InputError(
                    f"{target.source} counts households by {name}, but in {source} it differs between the "
                    'members of a household. If the table counts people, set its `unit = "person"`.'
                )
            households = households.with_columns(values[name])
    return Pool(persons=persons, households=households)


def _as_number(frame: pl.DataFrame, name: str, source: str) -> pl.DataFrame:
    if frame.schema.get(name) != pl.String:
        return frame
    return reinterpret(frame, parse_numbers(frame, name, source).alias(name))


def _broken_rules(study: Study, pool: Pool, source: str) -> list[str]:
    broken = study.rules.broken_in(pool)
    if broken.is_empty():
        return []
    ids = pool.households["source_id"]
    by_rule = broken.group_by("rule", maintain_order=True).agg(pl.len(), col("household_id").first())
    rules = "; ".join(
        f"{rule}: {count:,}, such as {ids[first]}" for rule, count, first in by_rule.iter_rows()
    )
    return [
        f"{source}: {broken['household_id'].n_unique():,} households break a rule, and are kept ({rules})."
    ]
