"""A crosswalk: a table whose columns are levels of geography, and whose rows say what lies in what."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import polars as pl

from townsfolk.errors import InputError
from townsfolk.study.codes import respell
from townsfolk.study.tables.files import ROW, read_records

_NAME = re.compile(r"(?i)[ _]?(nmw?|name)$")
_CROSSWALK = re.compile(r"(?i)cross[\W_]?walk|xwalk|look[\W_]?up")
_CODE = re.compile(r"(?i)[ _]?(cd|code|id)$")


@dataclass(frozen=True, kw_only=True, eq=False)
class Crosswalk:
    source: str
    frame: pl.DataFrame  # All text. An empty cell is null.
    levels: tuple[str, ...] = ()  # The columns that the study names as levels, if it names any.

    @classmethod
    def read(cls, data: Any, source: str) -> Self:
        frame = read_records(data, name=source).drop(ROW)
        if frame.width < 2 or frame.is_empty():
            raise InputError(f"{source}: a crosswalk needs a column for each level, and a row for each zone.")
        # A spreadsheet or pandas may have made 12 into 12.0.
        return cls(source=source, frame=frame.select(pl.all().str.replace(r"^(\d+)\.0$", "$1")))

    def join(self, other: "Crosswalk") -> "Crosswalk":
        """Two crosswalks that share a level, such as zones to districts and districts to regions."""
        shared = [name for name in self.frame.columns if name in other.frame.columns]
        if not shared:
            raise InputError(
                f"{self.source} and {other.source} are both crosswalks, but have no column in common. "
                "Give the level that they share the same header, or remove one."
            )
        frame = self.frame.join(other.frame.unique(), on=shared, how="full", coalesce=True)
        return Crosswalk(source=f"{self.source} with {Path(other.source).name}", frame=frame)

    def is_plausible(self, codes: Collection[str]) -> bool:
        """Whether a file that is no table is a crosswalk: it has the tables' zones, and no figures."""
        known = pl.Series(list(codes), dtype=pl.String)
        has_zones = [c.name for c in self.frame if respell(c, known).is_in(known.implode()).any()]
        figures = [c for c in self.frame if c.str.contains(r"^[-\d.,% ]+$").any() and c.name not in has_zones]
        return bool(has_zones) and all(_CODE.search(column.name) for column in figures)

    def same_level(self, column: str, other: str) -> bool:
        """Whether two columns are two ways to name the same zones, such as a code and a name."""
        if column == other:
            return True
        pairs = self.frame.select(column, other).unique()
        return all(side.drop_nulls().n_unique() == len(pairs) for side in pairs)

    def nest(self, used: Sequence[str], zones: pl.Series) -> tuple[pl.DataFrame, list[str]]:
        """One row for each of `zones`, the codes of `used[0]`, with its parents, largest first; and notes.

        The levels in `used` or `levels` must nest. Any other column is kept where it fits among them.
        """
        finest, notes = used[0], []
        rows = self.frame.filter(pl.col(finest).is_in(zones.implode()))
        size = {name: (rows[name].n_unique(), self.frame[name].n_unique()) for name in rows.columns}
        finer = [name for name in rows.columns if size[name][0] > size[finest][0]]
        chain = [finest]
        for name in dict.fromkeys([*used[1:], *(self.levels or self._candidates())]):
            if name == finest:
                continue
            if name not in used and (name in finer or any(self.same_level(name, kept) for kept in chain)):
                continue
            trial = [finest, *sorted([*chain[1:], name], key=size.__getitem__, reverse=True)]
            ambiguous = None if finer else _two_parents(rows, finest, name)
            faults = (_two_parents(rows, *pair) for pair in itertools.pairwise(trial))
            fault = ambiguous or _no_parent(rows, finest, name) or next(filter(None, faults), None)
            if not fault:
                chain = trial
            elif ambiguous or name in used or self.levels:
                raise InputError(
                    f"{self.source}: {fault}. Each zone must lie in exactly one zone of each larger level. "
                    "Correct its rows, or list the columns that nest as `levels` under [zones] in study.toml."
                )
            else:
                notes.append(
                    f"{Path(self.source).name}: the column {name!r} is not used as a level, as {fault}."
                )
        return rows.select(reversed(chain)).unique(), notes

    def _candidates(self) -> list[str]:
        """The columns that may be levels: not a name that stands beside its own code."""
        coded = {_CODE.sub("", name).casefold() for name in self.frame.columns if not _NAME.search(name)}
        plain = [
            n for n in self.frame.columns if not _NAME.search(n) or _NAME.sub("", n).casefold() not in coded
        ]
        return sorted(plain, key=lambda name: (not _CODE.search(name), name))


def is_named_crosswalk(name: str) -> bool:
    return bool(_CROSSWALK.search(name))


def _two_parents(rows: pl.DataFrame, child: str, parent: str) -> str | None:
    pairs = rows.select(child, parent).drop_nulls().unique().sort(child, parent)
    split = pairs.filter(pl.col(child).is_duplicated())
    if split.is_empty():
        return None
    (zone, first), (_, second) = split.head(2).rows()
    others = split[child].n_unique() - 1
    more = f" (and {others:,} more have two parents)" if others else ""
    return f"{child} {zone!r} is in both {parent} {first!r} and {second!r}{more}"


def _no_parent(rows: pl.DataFrame, child: str, parent: str) -> str | None:
    orphans = rows.filter(pl.col(parent).is_null())[child].sort()
    return f"{child} {orphans[0]!r} has no {parent}" if len(orphans) else None
