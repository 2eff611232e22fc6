"""A project's input tables, in the dialect that PopulationSim has pandas read."""

import gzip
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from townsfolk.errors import InputError
from townsfolk.study.codes import respell
from townsfolk.study.populationsim.expressions import Term
from townsfolk.study.populationsim.settings import Settings
from townsfolk.study.sample.columns import Records
from townsfolk.study.tables.files import MAX_BYTES, ROW, decode_csv, find_separator, read_records
from townsfolk.study.tables.numbers import standardize

_KEYS = {"tablename", "filename", "index_col", "rename_columns", "column_map", "drop_columns", "keep_columns"}
_MISSING = ["NA", "N/A", "n/a", "NaN", "nan", "-nan", "-NaN", "NULL", "null", "None", "#N/A", "#NA", "<NA>"]
# A spreadsheet's #N/A or #DIV/0! is kept as a cell. As a comment, it would cut its row short in silence.
_QUOTED_OR_COMMENT = re.compile(r'("[^"]*"|#N/A\b|#[A-Z]+(?:/0)?[!?](?![^,;\t\r\n]))|#[^\r\n]*')


@dataclass(frozen=True, eq=False)
class Table(Records):
    texts: frozenset[str] = frozenset()  # The columns that `dtypes` declares to be text.

    def term(self, name: str) -> Term:
        """A column with the type that pandas would give it."""
        text = self.frame[name]
        if (
            name not in self.texts
            and (numbers := text.cast(float, strict=False)).null_count() == text.null_count()
        ):
            return Term(pl.lit(numbers.fill_nan(None)), "number")
        text = text.replace(_MISSING, None)
        if name in self.texts:
            return Term(pl.lit(text), "text")
        if (numbers := text.cast(float, strict=False)).null_count() == text.null_count():
            return Term(pl.lit(numbers), "number")
        if (flags := text.str.to_lowercase()).is_in(["true", "false"]).all():
            true = flags == "true"
            return Term(pl.lit(true), "number" if true.has_nulls() else "condition")
        row, cell = self.frame.select(ROW, name).filter(numbers.is_null() & text.is_not_null()).row(0)
        return Term(pl.lit(text), "text", f"In {self.source}, row {row}, {name} is {cell!r:.80}.")

    def respelled(self, name: str, known: pl.Series) -> "Table":
        """Codes as `known` writes them. To pandas they are numbers, so that 0600, 600 and 600.0 are one."""
        return replace(self, frame=self.frame.with_columns(respell(self.frame[name], known)))


def read_table(entry: Mapping[str, Any], settings: Settings) -> Table:
    """One entry of `input_table_list`, with its columns dropped, renamed and kept, in that order."""
    if unknown := sorted(map(str, set(entry) - _KEYS - {"dtypes"})):
        raise settings.error(f"{unknown[0]}, of the table {entry['tablename']}, is not supported. Remove it.")
    path = settings.find(settings.required("filename", str, entry), settings.data)
    dtypes = settings.optional("dtypes", dict, entry) or {}
    texts = {str(name) for name, dtype in dtypes.items() if dtype in ("str", "string", "object", "category")}
    dropped = settings.names("drop_columns", entry)
    counts = entry["tablename"].endswith("_control_data")
    frame = read_csv(path, [*texts, *dropped], counts=counts).drop(dropped, strict=False)
    for key in ("column_map", "rename_columns"):
        renames = {str(old): str(new) for old, new in (settings.optional(key, dict, entry) or {}).items()}
        names = [renames.get(name, name) for name in frame.columns]
        if twice := [name for name in renames.values() if names.count(name) > 1]:
            raise settings.error(f"{key} gives {path} two columns named {twice[0]}. Drop or rename one.")
        frame, texts = frame.rename(renames, strict=False), {renames.get(name, name) for name in texts}
    table = Table(str(path), frame, frozenset(texts))
    if kept := settings.names("keep_columns", entry):
        index = settings.optional("index_col", str, entry)
        names = [table.require(name, "keep_columns") for name in ([index] if index else []) + kept]
        return replace(table, frame=frame.select(*dict.fromkeys(names), ROW))
    return table


def read_csv(path: Path, verbatim: Collection[str] = (), *, counts: bool = False) -> pl.DataFrame:
    """Text cells and row numbers. The header comes first, and `#` starts a comment.

    Columns of numbers come as pandas would write them, unless they are `verbatim`.
    """
    if not path.name.endswith((".csv", ".csv.gz")):
        return read_records(path)
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1) if path.suffix == ".gz" else file.read()
        if len(raw) > MAX_BYTES:
            raise InputError(f"{path}: the limit is 1 GiB a file. Drop some columns or seed areas.")
        text = decode_csv(raw, path)
        text = _QUOTED_OR_COMMENT.sub(r"\1", text) if "#" in text else text
        body = text.lstrip()
        line_end = "\n" if "\n" in body else "\r"
        separator = find_separator(body[: body.find(line_end)])
        frame = pl.read_csv(body.encode(), infer_schema=False, eol_char=line_end, separator=separator)
    except (pl.exceptions.PolarsError, gzip.BadGzipFile, EOFError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path}: this is not a CSV file as PopulationSim reads them ({cause}). It needs a header on "
            "the first line, and quotes around any cell that holds the separator."
        ) from None
    first_row = text.count("\n", 0, len(text) - len(body)) + 2
    if separator != "," or re.search(r' (?:[,\r\n"]|\Z)| (?<=[,\n"] )', body) or '""' in body:
        frame = frame.select(pl.all().str.strip_chars().replace("", None).name.map(str.strip))
    frame = frame.drop(ROW, strict=False).with_row_index(ROW, offset=first_row)
    if separator != "," or '"' in body:
        # Spreadsheets that save with semicolons are those that group thousands with points.
        mark = r"\d[.,\s'’]\d" if separator == ";" else r"\d[,\s'’]\d"
        marked = frame.select(pl.exclude(ROW).str.contains(mark).any()).row(0, named=True)
        for name in (name for name, found in marked.items() if found and name not in verbatim):
            cells = frame.select(pl.col(name).replace(_MISSING, None), ROW)
            if (numbers := standardize(cells, name, str(path), counts=counts)) is not None:
                frame = frame.with_columns(numbers)
    may_have_blank_rows = all(column.has_nulls() for column in frame.get_columns()[1:])
    return frame.remove(pl.all_horizontal(pl.exclude(ROW).is_null())) if may_have_blank_rows else frame
