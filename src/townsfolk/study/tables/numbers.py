"""Numbers as people write them: decimal commas, thousands separators, percent signs and flags."""

from typing import Literal

import polars as pl

from townsfolk.errors import InputError
from townsfolk.study.tables.files import ROW

Decimal = Literal[".", ","]

# What publishers print in place of a figure. A dash is nil, and the others withhold the figure.
DASHES = r"^[-–—−]$"
WITHHELD = (
    r"(?i)^([\[(]?([cxzfnuws]|n[./]?[adp]\.?|nan|null|none|n/d|s\.?o\.?|low|suppressed|confidential)[\])]?"
    r"|[.…·]+[cs]?|:( ?[a-z@]+)?|/|\*+|!|~|(±|\+/-) ?[\d.,]+%?|#n/a)$"
)

# A unit, a flag such as Eurostat's "p" (provisional), or a footnote mark after the figure.
_SUFFIX = (
    r"\s*(%|(?i:percent|pct|persons?|people|households?)|\*+|\([a-z\d]\)|\[(?:note ?)?\w{1,2}\]"
    r"|\s[bdeprsu]{1,3}|[A-E])$"
)
_PLAIN = r"^[-+]?\d+$"


def _written_with(decimal: Decimal) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"^[-+]?({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d{{1,2}})?$"


def read_both_ways(texts: pl.Series) -> pl.DataFrame:
    """Each text's value with a decimal point (column ".") and with a decimal comma (","), or null."""
    text = pl.col("text")
    bare = (
        text.str.replace_all("[¹²³⁰-⁹]", "")
        .str.normalize("NFKC")
        .str.strip_chars()
        .str.replace(_SUFFIX, "")
        .str.replace_all(r"(\d)[ '’](\d{3})\b", "${1}_${2}")
        .str.replace_all(r"(_\d{3})[ '’](\d{3}(?:\b|_))", "${1}${2}")
        .str.replace_all(r"_(\d{3})", "${1}")
        .str.replace("^[−–]", "-")
    )
    point, comma = text.str.replace_all(",", ""), text.str.replace_all(r"\.", "").str.replace(",", ".")
    return (
        texts.cast(pl.String)
        .to_frame("text")
        .select(bare)
        .select(
            pl.when(text.str.contains(_written_with("."))).then(point.cast(float, strict=False)).alias("."),
            pl.when(text.str.contains(_written_with(","))).then(comma.cast(float, strict=False)).alias(","),
        )
    )


def find_decimal(both: pl.DataFrame) -> Decimal | None:
    """The decimal mark that the figures show, or None if all could be either, as 1.234 can."""
    point, comma = both["."], both[","]
    points, commas = (
        (point.is_not_null() & comma.is_null()).sum(),
        (comma.is_not_null() & point.is_null()).sum(),
    )
    if points or commas or not (point != comma).any():
        return "," if commas > points else "."
    return None


def whole_reading(both: pl.DataFrame) -> Decimal:
    """Of figures that could be either, the decimal mark under which their separator marks thousands."""
    return "." if (both["."] > both[","]).any() else ","


def parse_numbers(records: pl.DataFrame, column: str, source: str, *, whole: bool = False) -> pl.Series:
    """A column of `read_records` as Float64, null where it is empty or withheld.

    `whole` says that the column holds counts, which settles whether 1.234 is above a thousand.
    """
    texts = records[column]
    plain = texts.cast(pl.Float64, strict=False)
    if plain.null_count() == texts.null_count() and plain.is_finite().all() and not whole:
        return plain
    distinct = texts.drop_nulls().unique(maintain_order=True)
    both = read_both_ways(distinct)
    decimal = find_decimal(both) or whole_reading(both)
    if find_decimal(both) is None and not whole:
        if decimal == "." and not distinct.str.contains(_PLAIN).any():
            raise _ambiguous(records, column, source)
        decimal = "."
    blank = distinct.str.contains(WITHHELD) | distinct.str.contains(DASHES)
    if not (bad := distinct.filter(both[decimal].is_null() & ~blank)).is_empty():
        row = records[ROW].filter(texts == bad[0])[0]
        raise InputError(
            f"{source}, row {row}: {bad[0]!r} in column {column!r} is not a number. "
            "Correct it, or leave it empty."
        )
    return texts.replace_strict(distinct, both[decimal], default=None, return_dtype=pl.Float64)


def standardize(records: pl.DataFrame, column: str, source: str, *, counts: bool) -> pl.Series | None:
    """A column of numbers as text with decimal points and no separators, or None if it holds other text.

    In `counts`, or beside a plain 805, both 1,234 and 1.234 are above a thousand if no figure denies it.
    """
    texts = records[column]
    distinct = texts.drop_nulls().unique()
    both = read_both_ways(distinct)
    if all(reading.has_nulls() for reading in both):
        return None
    decimal = find_decimal(both)
    if not (decimal or counts or distinct.str.contains(_PLAIN).any()):
        raise _ambiguous(records, column, source)
    numbers = texts.replace_strict(distinct, both[decimal or whole_reading(both)], default=None)
    return texts.zip_with(
        numbers.eq_missing(texts.cast(float, strict=False)), numbers.cast(pl.String).str.strip_suffix(".0")
    )


def _ambiguous(records: pl.DataFrame, column: str, source: str) -> InputError:
    row, text = records.select(ROW, column).drop_nulls().row(0)
    return InputError(
        f"{source}, row {row}: in column {column!r}, {text!r} could have a decimal mark or a thousands "
        "separator. Save it as CSV with commas between cells, decimal points and no thousands separators."
    )
