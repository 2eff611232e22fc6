"""The one door for tabular files and data frames. Whatever comes in, text cells come out."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import polars as pl

from townsfolk.errors import InputError, suggest

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")
ROW = "_row"
MAX_BYTES = 1024**3
MAX_COLUMNS = 20_000
MAX_CELLS = 150_000_000

_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]  # The strictest first: any bytes pass for cp1252.
_SEPARATORS = "\t;,|"  # In order of preference: a row of semicolons may also hold decimal commas.


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells as they stand, header included: row 0 of `cells` is row 1 to the user."""

    source: str  # As a message should name it.
    name: str  # Empty outside a workbook.
    cells: pl.DataFrame  # String columns, null where there is nothing.
    separator: str | None = None  # None where numbers were stored as numbers.


def read_sheets(source: Any, sheet: str | None = None, *, name: str = "the data frame") -> list[Sheet]:
    """The sheets of a path, or of a pandas or polars frame, which messages then call `name`."""
    if not isinstance(source, str | Path):
        return [Sheet(name, "", _with_header(_to_polars(source, name)))]
    path = Path(source)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: this is not a kind of table that can be read. Save it as CSV or Excel.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the limit is 1 GiB a file. Download fewer years or places.")
        if suffix in WORKBOOK_SUFFIXES:
            return _read_workbook(path, sheet)
        if suffix in TEXT_SUFFIXES:
            return [_read_text(path)]
        frame = pl.scan_parquet(path, glob=False)
        _check_size(str(path), frame.select(pl.len()).collect().item(), len(frame.collect_schema()))
        return [Sheet(str(path), "", _with_header(frame.collect()))]
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror or error}). Check the path.") from error
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise _damaged(path, error) from error


def read_records(
    source: Any, sheet: str | None = None, *, name: str = "the data frame", key: str = ""
) -> pl.DataFrame:
    """A plain table's rows as trimmed text, null where empty, and each row's number in the column `ROW`.

    The header is the first row that has the cell `key`, or else is as wide as the table, so titles above
    it are passed over, as are empty rows and columns. Of several sheets, the largest is read unless one is
    named.
    """
    found = max(read_sheets(source, sheet, name=name), key=lambda s: s.cells.height * s.cells.width)
    cells = found.cells.select(pl.all().str.normalize("NFC").str.strip_chars().replace("", None))
    filled = cells.select(pl.sum_horizontal(pl.lit(0), pl.all().is_not_null())).to_series()
    if not filled.sum():
        raise InputError(f"{found.source}: there is nothing in it. Export it again, or remove it.")
    # R and pandas leave the first column, of row names, without a header.
    width = filled + (cells.to_series().is_null() & (filled > 1))
    top = (width >= filled.head(1000).filter(filled.head(1000) > 0).mode().max()).arg_max() or 0
    if top + 1 < len(cells) and _are_group_names(cells.row(top), cells.row(top + 1)):
        top += 1
    keyed = cells.head(top).select(pl.any_horizontal(pl.all().str.to_lowercase() == key)).to_series()
    top = next(iter((keyed & (filled.head(top) > 1)).arg_true()), top)
    body = cells.with_row_index(ROW, offset=1).slice(top + 1).filter(filled.slice(top + 1) > 0)
    names: dict[str, str] = {}
    for number, (column, header) in enumerate(zip(cells.columns, cells.row(top), strict=True), start=1):
        if header in names:
            raise InputError(f"{found.source}, row {top + 1}: two columns are headed {header!r}. Rename one.")
        if header or body[column].null_count() < len(body):
            names[header or f"column {number}"] = column
    return body.select(*(pl.col(column).alias(header) for header, column in names.items()), ROW)


def _are_group_names(row: tuple[str | None, ...], below: tuple[str | None, ...]) -> bool:
    """Whether a row only spans the true header: it repeats itself, which a header cannot."""
    names, under = [cell for cell in row if cell], [cell for cell in below if cell]
    wordy = all(re.search(r"[^\W\d]", cell) for cell in under)
    return wordy and len(set(names)) < len(names) <= len(set(under))


def decode_csv(data: bytes, path: Path) -> str:
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    if not readings:
        raise InputError(f"{path}: the text is in an unknown encoding. Save it as 'CSV UTF-8'.")
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))).replace("\0", "")
    return re.sub(r"\Asep=.(?=[\r\n])", "", text)  # A line that is meant for Excel alone.


def _read_text(path: Path) -> Sheet:
    data = path.read_bytes()
    if len(data) > MAX_CELLS:  # Counting separators takes a moment, and parsing would take gigabytes.
        lines = data.count(b"\n") or 1
        _check_size(str(path), lines, 1 + max(map(data.count, map(str.encode, _SEPARATORS))) // lines)
    text = decode_csv(data, path)
    separator = find_separator(text[:1_000_000])
    spaced = f'{separator} "' in text
    if len(text) > 100_000 and not spaced and text.count("\r") <= text.count("\n"):
        try:
            cells = pl.read_csv(text.encode(), has_header=False, separator=separator, infer_schema=False)
        except pl.exceptions.PolarsError:
            pass  # Polars is ten times as fast, but cannot read titles or the loose quotes of footnotes.
        else:
            _check_size(str(path), *cells.shape)
            return Sheet(str(path), "", cells, separator)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced)
    cells = _to_frame(rows, str(path))
    if text.count('"') % 2 and len(cells) and any("\n" in (cell or "").rstrip() for cell in cells.row(-1)):
        raise InputError(
            f"{path}, row {len(cells)}: a quotation mark is never closed. Close it, or remove it."
        )
    return Sheet(str(path), "", cells, separator)


def find_separator(text: str) -> str:
    # The sniffer gives up on titles and footnotes, so it is shown a row from amid the figures.
    lines = [re.sub(r'"[^"]*"|; (?=[^\W\d])', "0", line) for line in text.splitlines()[:200]]
    rows = [line for line in lines if re.search(r"[\t;|,] *-?\d", line)] or [line for line in lines if line]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    row = re.sub(r"['\"]", "", rows[len(rows) // 2]) if rows else ""
    return sniffer.sniff(f"{row[-1000:]}|", _SEPARATORS).delimiter


def _to_frame(rows: Iterator[list[str]], source: str) -> pl.DataFrame:
    parts, height, width = [pl.DataFrame(schema={"0": pl.String})], 0, 1
    while chunk := list(itertools.islice(rows, 20_000)):
        height, width = height + len(chunk), max(width, *map(len, chunk))
        _check_size(source, height, width)
        columns = itertools.zip_longest(*(row or [""] for row in chunk))
        parts.append(pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)]))
    return pl.concat(parts, how="diagonal")


def _read_workbook(path: Path, wanted: str | None) -> list[Sheet]:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = [n for n in book.sheet_names if wanted is None or n.strip().lower() == wanted.strip().lower()]
        if wanted is not None and not names:
            raise InputError(f"{path}: there is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
        sheets = []
        for name in names:
            source = f"{path}, sheet {name!r}" if len(book.sheet_names) > 1 else str(path)
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            _check_size(source, sheet.height, sheet.width)
            sheets.append(Sheet(source, name, sheet.to_polars()))
    except fastexcel.FastExcelError as error:
        raise _damaged(path, error) from error
    return sheets


def _to_polars(frame: Any, name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "reset_index"):
        raise InputError(f"{name}: expected a path or a data frame, but got {type(frame).__name__}.")
    # An index holds labels unless it only numbers the rows.
    labeled = frame.ndim == 1 or any(frame.index.names) or frame.index.dtype.kind != "i"
    if frame.ndim == 1:
        frame = frame.rename(frame.name or "Value")
    elif list(frame.columns) == list(range(frame.shape[1])) and frame.shape[1] <= 3 and not labeled:
        frame = frame.set_axis([*("Category 1", "Category 2")[: frame.shape[1] - 1], "Value"], axis=1)
    frame = frame.reset_index(drop=not labeled)
    headers = [
        "!!".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame.columns
    ]
    if len(set(headers)) < len(headers):
        raise InputError(f"{name}: two columns have the same name. Rename one.")
    text = frame.astype("string").to_numpy(dtype=object, na_value=None)
    return pl.DataFrame(
        [pl.Series(header, text[:, i].tolist(), pl.String) for i, header in enumerate(headers)]
    )


def _with_header(frame: pl.DataFrame) -> pl.DataFrame:
    if nested := [name for name, dtype in frame.schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        frame = frame.drop(nested)  # Such as the geometry of GeoParquet, which no table of figures needs.
    header = pl.DataFrame({name: [name] for name in frame.columns})
    cells = pl.concat([header, frame.cast(pl.String)])
    return cells.rename({name: str(i) for i, name in enumerate(cells.columns)})


def _check_size(source: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source}: {rows:,} rows by {columns:,} columns is past the limit of {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells. Download fewer years or places."
        )


def _damaged(path: Path, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{path}: this is not a sound {path.suffix} file ({cause}). Download or save it again.")
