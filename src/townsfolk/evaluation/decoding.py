"""A population's columns and codes, turned into our variables and held compactly."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import polars as pl
from polars import col

from townsfolk.errors import InputError, suggest
from townsfolk.evaluation.files import File, Files
from townsfolk.people.roles import RELATIONSHIPS, SEXES
from townsfolk.study.codes import respell
from townsfolk.study.sample.columns import USUAL, Records, plain
from townsfolk.study.sample.kinship import KINSHIP, read_values
from townsfolk.study.tables.files import ROW
from townsfolk.study.tables.numbers import parse_numbers
from townsfolk.study.zones import Zones

WEIGHT = "_weight"

Variables = Mapping[str, tuple[str, ...] | None]  # The categories that tables use for each. None is a number.

_ZONES = ("zone", "zone_id", "zone_code", "maz", "taz", "geography code", "area_code")
_BLANKS = ("", "na", "nan", "null", "doesnotapply", "notapplicable")  # As `plain` leaves them.


@dataclass(frozen=True, kw_only=True, eq=False)
class Microdata:
    """Each file's `ROW`, and whichever it has of `household_id`, `WEIGHT`, `_zone` and the variables."""

    persons: pl.DataFrame | None
    households: pl.DataFrame | None
    level: str | None  # The smallest zones that units are placed in. `_zone` is then a zone inside that one.
    sources: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Decoder:
    variables: Variables
    required: Collection[str] = ()  # An unreadable value of one of these is an error, and not a note.
    zones: Zones = field(default_factory=Zones)
    columns: Mapping[str, str] = field(default_factory=dict)  # Ours to the file's, or to "" to ignore it.
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    weights: tuple[str, ...] = ("weight",)  # The headers that are taken for weights without being named.
    flag: str = ""  # Comes before `column` and `code` in the options that a message suggests.

    def read(self, files: Files) -> Microdata:
        self._check_names(files)
        notes: list[str] = []
        level, placed, zone_column = self._find_zones(files)
        frames = []
        for file in (files.persons, files.households):
            chosen = self._choose(file, files) if file else {}
            if file is placed and zone_column:
                chosen["_zone"] = zone_column
            frames.append(self._decode(file, chosen, level, notes) if file else None)
        if (
            not any(frame is not None and WEIGHT in frame for frame in frames)
            and "weight" not in self.columns
        ):
            for file in files.present if not files.record else ():
                if unused := file.head.find(*USUAL["weight"]):
                    option = f"--{self.flag}column weight={unused}"
                    notes.append(f"{file.source}: each row counts once. To weight the rows, add {option}.")
        sources = tuple(file.source for file in files.present)
        return Microdata(
            persons=frames[0], households=frames[1], level=level, sources=sources, notes=tuple(notes)
        )

    def _check_names(self, files: Files) -> None:
        known = ["household_id", "weight", "source_id", *KINSHIP, *self.zones.table.columns, *self.variables]
        for name in (*self.columns, *self.codes):
            if name not in known:
                raise InputError(f"No table or rule uses a variable called {name!r}. {suggest(name, known)}")
        for name, header in self.columns.items():
            if header and not any(file.head.find(header) for file in files.present):
                files.present[0].head.require(header, name)

    def _find(self, file: File, name: str, *usual: str) -> str | None:
        if name in self.columns:
            return file.head.find(self.columns[name]) if self.columns[name] else None
        return file.head.find(*usual)

    def _choose(self, file: File, files: Files) -> dict[str, str]:
        """The column that holds each variable."""
        is_persons = file is files.persons
        usual: dict[str, tuple[str, ...]] = {name: (name,) for name in self.variables if name not in KINSHIP}
        if is_persons:
            usual |= {name: USUAL[name] for name in KINSHIP}
        elif not files.persons:
            usual["size"] = USUAL["size"]
        found = {name: self._find(file, name, *headers) for name, headers in usual.items()}
        if files.persons:
            found["household_id"] = self._find(file, "household_id", *USUAL["id"])
            if not is_persons:
                found["household_id"] = found["household_id"] or file.head.find(*USUAL["id"], "id")
            if files.households and not found["household_id"]:
                raise InputError(
                    f"{file.source}: no column is known to hold the household ids. "
                    f"Name it with --{self.flag}column household_id=NAME."
                )
        if "weight" not in self.variables and not files.record:
            found[WEIGHT] = self._find(file, "weight", *self.weights)
        return {name: header for name, header in found.items() if header}

    def _find_zones(self, files: Files) -> tuple[str | None, File | None, str | None]:
        """The smallest level that a file has a column for, that file, and the column."""
        for level in reversed(self.zones.table.columns) if self.zones.zoned else ():
            codes = self.zones.table[level]
            for file in files.present:
                if header := self._find(file, level, *(_ZONES if level == "zone" else [level])):
                    return level, file, header
                # Any column of small numbers could pass for numbered zones, so those go by name alone.
                if level not in self.columns and not codes.str.contains(r"^\d{1,5}$").any():
                    for header in file.head.columns:
                        if file.head.frame[header].is_in(codes.implode()).any():
                            return level, file, header
        return None, None, None

    def _decode(
        self, file: File, chosen: Mapping[str, str], level: str | None, notes: list[str]
    ) -> pl.DataFrame:
        schema = file.rows.collect_schema()
        selected = []
        for name, header in chosen.items():
            if name == "household_id":
                selected.append(self._ids(col(header), schema[header]).alias(name))
            else:  # Text takes 16 bytes a cell, and a category 4.
                compact = col(header).cast(pl.String).cast(pl.Categorical)
                selected.append((col(header) if schema[header].is_numeric() else compact).alias(name))
        frame = file.load(*selected)
        for name, header in chosen.items():
            if name == "household_id":
                continue
            distinct = frame.select(ROW, name).gather(frame[name].arg_unique())
            texts = distinct[name].cast(pl.String).str.strip_chars().replace("", None)
            texts = texts.str.normalize("NFKC" if name in KINSHIP else "NFC")
            records = Records(file.source, pl.DataFrame([distinct[ROW], _whole(texts).alias(header)]))
            values = self._zones(records, level) if name == "_zone" else self._values(name, records, notes)
            if values is None or values.null_count() == len(values):
                frame = frame.drop(name)
                continue
            positions = pl.int_range(len(values), eager=True, dtype=pl.UInt32)
            position = frame[name].to_physical().replace_strict(distinct[name].to_physical(), positions)
            frame = frame.with_columns(values.gather(position).alias(name))
        if {"age", "sex"} <= set(frame.columns):
            blank = frame.select(pl.all_horizontal(pl.exclude(ROW).is_null())).to_series()
            if blank.any():  # Such as a footnote, which would otherwise pass for a communal resident.
                row = frame[ROW].filter(blank)[0]
                notes.append(f"{file.source}: rows that describe nobody, such as row {row}, are left out.")
                frame = frame.filter(~blank)
        for name in ("age", "sex", "_zone"):
            if name in frame and (missing := frame[name].null_count()):
                what = "are in none of the study's zones" if name == "_zone" else f"have no {name}"
                notes.append(
                    f"{file.source}: {missing:,} of {len(frame):,} rows {what}, "
                    f"and tables by {name.lstrip('_')} leave them out."
                )
        return frame

    def _ids(self, ids: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        """Any id as a 64-bit number, null for a resident of no household."""
        if dtype.is_integer() and "household_id" not in self.codes:
            return ids.cast(pl.Int64, wrap_numerical=True)
        text = ids.cast(pl.String).str.strip_chars().str.strip_suffix(".0")
        coded = (str(code) for code, meaning in self.codes.get("household_id", {}).items() if not meaning)
        blanks = ["", "NA", "NaN", "nan", "NULL", *coded]
        number = pl.coalesce(text.cast(pl.Int64, strict=False), text.hash().reinterpret(signed=True))
        return pl.when(~text.is_in(blanks)).then(number)

    def _zones(self, records: Records, level: str | None) -> pl.Series:
        texts, codes = records.frame[records.columns[0]], self.zones.table[level or "zone"]
        rows = {code: row for row, code in enumerate(codes)}
        found = respell(texts, codes).replace_strict(rows, default=None, return_dtype=pl.Int32)
        if found.null_count() == len(found):
            problem = f"and no row has one of the study's zones, such as {codes[0]!r}."
            self._refuse(
                records, found.is_null(), f"{problem} Name the right column with --column {level}=NAME."
            )
        return found

    def _values(self, name: str, records: Records, notes: list[str]) -> pl.Series | None:
        """What each distinct text means. None where the column is unreadable and can be done without."""
        header, categories = records.columns[0], self.variables.get(name)
        codes = {str(code): str(meaning) for code, meaning in self.codes.get(name, {}).items()}
        texts = records.frame[header].replace(codes)
        if name not in KINSHIP and categories is None:
            numbers = parse_numbers(records.frame.with_columns(texts), header, records.source)
            if name == WEIGHT:
                problem = "but a weight must be a number, 0 or more. Correct it."
                self._refuse(records, (numbers < 0).fill_null(True), problem)
            return numbers

        spellings = dict.fromkeys(_BLANKS) | {plain(category): category for category in categories or ()}
        exact = set(categories or ())
        labels = [
            text if text is None or text in exact else spellings.get(plain(text), text) for text in texts
        ]
        texts = pl.Series(labels, dtype=pl.String)
        if name in KINSHIP:
            return self._kinship(name, texts, {*exact, *codes.values()}, records, notes)
        if exact and name in self.required and not exact.intersection(labels):
            problem = f"and no row has one of the tables' categories, such as {min(exact)!r}."
            self._refuse(records, texts.is_not_null(), f"{problem} {self._how_to_code(name)}.")
        return texts.cast(pl.Enum(texts.drop_nulls().unique().sort()))

    def _kinship(
        self, name: str, texts: pl.Series, named: set[str], records: Records, notes: list[str]
    ) -> pl.Series | None:
        # Any sex that a table or the user has named is one, but the relationships are fixed.
        values = read_values(name, texts, {sex: sex for sex in named if sex and name == "sex"})
        unknown, fix = values.is_null() & texts.is_not_null(), self._how_to_code(name)
        if name in {*self.required, *self.columns, *self.codes}:
            ignore = f"or ignore the column with --{self.flag}column {name}="
            self._refuse(records, unknown, f"which is not a known {name}. {fix}, {ignore}")
        if unknown.any():
            odd = f"{texts.filter(unknown)[0]!r:.40}"
            notes.append(f"{records.source}: {records.columns[0]} was not read, as it has {odd}. {fix}.")
            return None
        ours = RELATIONSHIPS if name == "relationship" else SEXES
        return values if name == "age" else values.cast(pl.Enum(sorted({*ours, *values.drop_nulls()})))

    def _how_to_code(self, name: str) -> str:
        return f"Say what each code means with --{self.flag}code {name}:CODE=VALUE"

    @staticmethod
    def _refuse(records: Records, wrong: pl.Series, problem: str) -> None:
        # The rows are the first with each value, so only the first of all is named.
        records.refuse(wrong & (wrong.cum_sum() == 1), records.columns[0], problem)


def _whole(texts: pl.Series) -> pl.Series:
    """Codes as they were before a column with gaps turned them into decimals."""
    return texts.str.replace(r"^(-?\d+)\.0$", "${1}")
