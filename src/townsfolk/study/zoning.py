"""From the zone codes in each table to one set of nested zones, with every table's rows in its order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from townsfolk.errors import InputError, listed, suggest
from townsfolk.people.derived import COMMUNAL
from townsfolk.study.codes import respell
from townsfolk.study.crosswalk import Crosswalk
from townsfolk.study.limits import MAX_ZONES
from townsfolk.study.settings.attributes import RESERVED
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones


@dataclass(frozen=True, kw_only=True, eq=False)
class ZonedTable:
    """A table with a row for each of several zones, in the file's own codes and order."""

    target: Target
    places: pl.DataFrame  # A row for each of `target.zones`: the codes first, then names and parents, if any.
    level: str | None = None  # The crosswalk's column, where the study says which.


@dataclass(frozen=True, kw_only=True, eq=False)
class Zoning:
    zones: Zones
    targets: list[Target]
    levels: dict[str, str]  # From a column of the crosswalk to its column in `zones.table`.
    notes: list[str]


def arrange_zones(tables: Sequence[ZonedTable], crosswalk: Crosswalk | None) -> Zoning:
    for table in tables:
        if (count := len(table.target.zones)) > MAX_ZONES:
            raise InputError(f"{table.target.source}: {count:,} zones, and the limit is {MAX_ZONES:,}.")
    given = crosswalk is not None
    if crosswalk is None:
        # Of equals, the one whose codes have lost no leading zeros, so that file names play no part.
        fullest = max(
            tables, key=lambda t: (t.places.shape, len(text := "".join(sorted(t.target.zones))), text)
        )
        crosswalk = Crosswalk(source=fullest.target.source, frame=fullest.places)
    located = [_locate(table, crosswalk, given) for table in tables]

    counts = {column: crosswalk.frame[column].drop_nulls().n_unique() for column, _ in located}
    used = sorted(counts, key=lambda column: (-counts[column], column))
    located = [_same_column(column, codes, used, crosswalk) for column, codes in located]
    used = [column for column in used if column in dict(located)]
    smallest = pl.concat([codes for column, codes in located if column == used[0]]).unique()
    frame, notes = crosswalk.nest(used, smallest)
    if spare := crosswalk.frame[used[0]].n_unique() - frame.height:
        _refuse_partial_parents(tables, located, crosswalk, used[0], smallest)
        notes.append(
            f"{Path(crosswalk.source).name}: {spare:,} of its zones are in no table, and are left out."
        )

    levels = {name: f"{name}_level" if name.casefold() in RESERVED else name for name in frame.columns}
    levels[used[0]] = "zone"
    # Shorter codes first, so that numbered zones come in the order of their numbers.
    order = [key for name in frame.columns for key in (pl.col(name).str.len_bytes(), pl.col(name))]
    zones = Zones(frame.sort(order).rename(levels))
    targets = [
        _align(table.target, codes, levels[column], zones)
        for table, (column, codes) in zip(tables, located, strict=True)
    ]
    return Zoning(zones=zones, targets=targets, levels=levels, notes=notes)


def _locate(table: ZonedTable, crosswalk: Crosswalk, given: bool) -> tuple[str, pl.Series]:
    """The crosswalk's column that holds a table's zones, and their codes as that column spells them."""
    columns = crosswalk.frame.columns
    if table.level and table.level not in columns:
        raise InputError(
            f"{table.target.source}: {table.level!r} is not a level of {crosswalk.source}. "
            + suggest(table.level, columns)
        )
    keys = [key for key in table.places if key.null_count() == 0 and key.n_unique() == len(key)]
    options = []
    for rank, key in enumerate(keys):
        for column in [table.level] if table.level else crosswalk.levels or columns:
            known = crosswalk.frame[column].drop_nulls().unique()
            found = respell(key, known)
            found = found.set(~found.is_in(known.implode()), None)
            hits = found.drop_nulls().n_unique()
            # Numbered levels share codes, so the header decides, and then how much of the level is filled.
            named = key.name.casefold() == column.casefold()
            options.append(
                ((hits > 0 and named and given, hits, -rank, hits / max(len(known), 1), named), column, found)
            )
    (_, hits, *_), column, found = max(options, key=lambda option: option[0])

    source = table.target.source
    if not hits:
        fix = (
            "Add their level to it as a column"
            if given
            else "Add a crosswalk.csv with a column for each level"
        )
        raise InputError(
            f"{source}: none of its zones ({listed(sorted(table.target.zones))}) is in {crosswalk.source} "
            f"({listed(sorted(crosswalk.frame[:, 0].drop_nulls().unique()))}). "
            f"{fix}, or use tables of the same zones."
        )
    if hits < len(found):
        strays = np.array(table.target.zones)[(found.is_null() | found.is_duplicated()).to_numpy()]
        raise InputError(
            f"{source} has zones that {crosswalk.source} lacks: {listed(sorted(strays))}. "
            "Add them there, remove them here, or correct the spelling."
        )
    return column, found.alias("code")


def _same_column(
    column: str, codes: pl.Series, used: Sequence[str], crosswalk: Crosswalk
) -> tuple[str, pl.Series]:
    """Where one table names the zones that another gives codes for, both use the same column."""
    same = next(
        name for name in crosswalk.frame.columns if name in used and crosswalk.same_level(name, column)
    )
    if same == column:
        return column, codes
    pairs = crosswalk.frame.select(column, same).unique()
    return same, codes.replace_strict(pairs[column], pairs[same])


def _refuse_partial_parents(
    tables: Sequence[ZonedTable],
    located: Sequence[tuple[str, pl.Series]],
    crosswalk: Crosswalk,
    finest: str,
    smallest: pl.Series,
) -> None:
    """A table of districts would put the people of a missing zone into its neighbors."""
    absent = crosswalk.frame.filter(~pl.col(finest).is_in(smallest.implode()))
    for table, (column, codes) in zip(tables, located, strict=True):
        inside = absent.filter(pl.col(column).is_in(codes.implode()))[finest].unique()
        if len(inside):
            raise InputError(
                f"{table.target.source} covers zones that the smaller zones' tables lack: "
                f"{listed(sorted(inside))}. Add their rows to those tables or, if they are empty, "
                f"remove them from {crosswalk.source}."
            )


def _align(target: Target, codes: pl.Series, level: str, zones: Zones) -> Target:
    wanted = zones.codes(level)
    if childless := set(codes).difference(wanted):
        raise InputError(
            f"{target.source} has zones that hold none of the smallest zones: {listed(sorted(childless))}. "
            "Correct the crosswalk, or remove their rows."
        )
    rows = codes.cast(pl.Enum(wanted)).to_physical().to_numpy()
    # Lists of communal residents leave out the many zones that have none.
    if len(rows) < len(wanted) and not (COMMUNAL in target.universe and target.measure == "count"):
        raise InputError(
            f"{target.source} has no row for zones that other tables have: "
            f"{listed(sorted(set(wanted).difference(codes)))}. "
            "Add their rows, or remove them from the other tables."
        )
    values = np.zeros((len(wanted), target.cell_count))
    values[rows] = target.values
    return replace(target, values=values, level=level, zones=wanted)
