"""Finding a population's persons and households, whatever wrote them, and opening them lazily."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from townsfolk.errors import InputError
from townsfolk.study.sample.columns import Records
from townsfolk.study.tables.files import ROW, SUFFIXES, read_records

_STREAMED_BYTES = 1_000_000  # A plain CSV file larger than this is never held in memory as text.
_HEAD = 10_000
_PERSONS, _HOUSEHOLDS = re.compile("person|people|individual", re.I), re.compile("household|^hh", re.I)


@dataclass(frozen=True, eq=False)
class File:
    source: str  # As a message should name it.
    rows: pl.LazyFrame  # With `ROW`.
    streamed: Path | None = None

    @cached_property
    def head(self) -> Records:
        """The first rows as text, in which to look for columns."""
        rows = self.load(pl.exclude(ROW).cast(pl.String).str.strip_chars(), limit=_HEAD)
        return Records(self.source, rows)

    def load(self, *columns: pl.Expr, limit: int | None = None) -> pl.DataFrame:
        def collect(rows: pl.LazyFrame) -> pl.DataFrame:
            return rows.slice(0, limit).select(ROW, *columns).collect(engine="streaming")

        try:
            return collect(self.rows)
        except pl.exceptions.PolarsError as error:
            if self.streamed:  # It is less plain than its header. The slow reader reads it or says why not.
                return collect(read_records(self.streamed).lazy())
            raise InputError(f"{self.source} cannot be read ({str(error).splitlines()[0]}).") from error


@dataclass(frozen=True, kw_only=True, eq=False)
class Files:
    persons: File | None
    households: File | None
    record: Mapping[str, Any] = field(default_factory=dict)  # The `run.json` of one of our own runs.

    @property
    def present(self) -> list[File]:
        return [file for file in (self.persons, self.households) if file]


def open_files(population: Any, households: Any = None, *, name: str = "the population") -> Files:
    """`population` is a folder, a file or frame of persons, a pair of persons and households, or a result."""
    persons, record = population, dict[str, Any]()
    if isinstance(population, tuple | list):
        if len(population) != 2:
            raise InputError(
                f"Give {name} as a pair, persons then households, and not as {len(population)} items."
            )
        persons, households = population
    elif isinstance(population, str | Path):
        persons = path = Path(population).expanduser()
        if path.is_dir():
            persons, beside, record = _search(path)
            households = beside if households is None else households
        elif households is None and _HOUSEHOLDS.search(path.stem) and not _PERSONS.search(path.stem):
            file = _open(path, name)
            if file and not file.head.find("age", "relationship"):
                return Files(persons=None, households=file)
    elif isinstance(getattr(population, "record", None), dict):
        persons, households = population.scan("persons"), population.scan("households")
        record = population.record
    files = Files(
        persons=_open(persons, f"{name}'s persons"),
        households=_open(households, f"{name}'s households"),
        record=record,
    )
    if not files.present:
        raise InputError(
            f"{population if isinstance(population, str | Path) else name}: there is nobody in it."
        )
    return files


def _search(folder: Path) -> tuple[Path | None, Path | None, dict[str, Any]]:
    tables = sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] not in ".~")
    persons = [path for path in tables if _PERSONS.search(path.stem)]
    households = [path for path in tables if _HOUSEHOLDS.search(path.stem) and path not in persons]
    if not persons and not households:
        if (folder / "output").is_dir():  # PopulationSim's.
            return _search(folder / "output")
        raise InputError(
            f"{folder} has no file with 'persons' or 'households' in its name. Name the file itself, "
            "or a folder that `townsfolk synth` wrote."
        )
    found = [_choose(folder, persons, "persons"), _choose(folder, households, "households")]
    try:
        record = json.loads((folder / "run.json").read_bytes())
    except (OSError, ValueError):
        record = None  # It adds only what the run knew of itself, and another tool's may be anything.
    return found[0], found[1], record if isinstance(record, dict) and "format_version" in record else {}


def _choose(folder: Path, paths: list[Path], unit: str) -> Path | None:
    usual = [path for path in paths if path.stem.lower() in (unit, f"synthetic_{unit}")] or paths
    if len(usual) > 1:
        raise InputError(
            f"{folder} has several files that could hold the {unit}: {', '.join(p.name for p in usual[:6])}. "
            "Name the file of persons in place of the folder, and any of households with --households-file."
        )
    return usual[0] if usual else None


def _open(source: Any, name: str) -> File | None:
    """None where there is no source, or no rows in it."""
    if source is None:
        return None
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        file = _numbered(name, source.lazy())
    elif not isinstance(source, str | Path):
        file = File(name, read_records(source, name=name).lazy())
    else:
        path = Path(source).expanduser()
        file = _scan(path) or File(str(path), read_records(path).lazy())
    return file if len(file.head.frame) else None


def _scan(path: Path) -> File | None:
    """A file that can be streamed: Parquet, or CSV with commas and a plain header on the first line."""
    try:
        if path.suffix.lower() == ".parquet" and path.is_file():
            return _numbered(str(path), pl.scan_parquet(path, glob=False))
        if path.suffix.lower() == ".csv" and path.stat().st_size > _STREAMED_BYTES:
            rows = pl.scan_csv(path, infer_schema=False, glob=False)
            names = rows.collect_schema().names()
            # R and pandas leave the first column, of row names, without a header.
            if len(names) > 1 and all(re.fullmatch(r"(?!_duplicated_)\w([^;\t|]*\S)?", n) for n in names[1:]):
                rows = rows.drop("", strict=False).with_row_index(ROW, offset=2)
                return File(str(path), rows.remove(pl.all_horizontal(pl.exclude(ROW).is_null())), path)
    except (OSError, pl.exceptions.PolarsError):
        pass  # `read_records` names the cause.
    return None


def _numbered(source: str, rows: pl.LazyFrame) -> File:
    flat = [
        name for name, dtype in rows.collect_schema().items() if not dtype.is_nested() and dtype != pl.Binary
    ]
    return File(source, rows.select(flat).drop(ROW, strict=False).with_row_index(ROW, offset=2))
