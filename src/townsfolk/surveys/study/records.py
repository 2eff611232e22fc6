"""The rows of one survey file, read so that every complaint can name its row."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from townsfolk.errors import InputError, suggest
from townsfolk.solve.arrays import Floats
from townsfolk.study.tables.files import ROW, read_records
from townsfolk.study.tables.layout.rows import is_remark
from townsfolk.study.tables.numbers import parse_numbers

NotSpecified = Literal["drop", "merge"]
MOST_ROWS = 200_000

_NOT_SPECIFIED = re.compile(r"not (specified|stated|answered)|unspecified|no (answer|response)|keine angabe")
_NUMERIC = ("percent", "percent_of_row", "percent_of_total", "n")


def fold(label: str) -> str:
    """What is left of a label when case, spacing and the kind of dash or quote do not count."""
    plain = re.sub(r"\s*[-‐‑‒–—−]\s*", "-", label.casefold().replace("_", " ").replace("’", "'"))
    return " ".join(plain.split())


def is_not_specified(label: str) -> bool:
    return _NOT_SPECIFIED.fullmatch(fold(label)) is not None


def is_total(label: str) -> bool:
    return fold(label) in ("total", "all", "overall", "everyone", "insgesamt")


class Labels:
    """Finds a label's position among those that another file declared."""

    def __init__(self, labels: Iterable[str], what: str) -> None:
        self._labels, self._what = list(labels), what
        self._positions = {fold(label): i for i, label in enumerate(self._labels)}

    def find(self, label: str, where: str) -> int:
        if (position := self._positions.get(fold(label))) is None:
            raise InputError(f"{where}: {label[:80]!r} is not {self._what}. {suggest(label, self._labels)}")
        return position


@dataclass(frozen=True)
class Row:
    source: str
    cells: Mapping[str, Any]

    @property
    def where(self) -> str:
        return f"{self.source}, row {self.cells[ROW]}"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def text(self, column: str) -> str:
        if (value := self.cells.get(column)) is None:
            raise self.error(f"the {column} is empty. Fill it in, or remove the row.")
        return " ".join(value.split())

    def texts(self, column: str) -> list[str]:
        return [part.strip() for part in self.text(column).split("|")]

    def percent(self, column: str = "percent") -> float:
        """NaN where the cell is empty, which marks a figure as unpublished."""
        value = self.cells.get(column)
        if value is not None and not 0 <= value <= 100:
            raise self.error(f"the {column} is {value:g}, but it must be from 0 to 100.")
        return np.nan if value is None else float(value)


def read_rows(source: Any, name: str, columns: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """A path's or a frame's rows. Columns that are not asked for are passed over."""
    label = str(source) if isinstance(source, str | Path) else f"the {name} frame"
    records = _without_footnotes(read_records(source, name=label, key=columns[0]))
    if len(records) > MOST_ROWS:
        raise InputError(f"{label}: it has {len(records):,} rows, and the limit is {MOST_ROWS:,}.")
    headers = {_column(header): header for header in records.columns if header != ROW}
    if "answer" in columns and headers.keys().isdisjoint(columns[-2:]) and headers.keys() > set(columns[:-2]):
        records, headers = _stack_answers(records, headers, (*columns, *optional))
    for column in columns:
        if column not in headers:
            raise InputError(
                f"{label}: there is no column {column!r}. It needs the columns {', '.join(columns)}, "
                f"and has {', '.join(headers.values())[:200]}."
            )
    *_, last, _ = records.columns
    if re.fullmatch(r"column \d+", last):
        raise InputError(
            f"{label}, row {records.drop_nulls(last)[ROW][0]}: there are more cells than headers, most "
            "likely since one holds a comma. Put quotation marks around it, and write 4,5 as 4.5."
        )
    wanted = {column: headers[column] for column in (*columns, *optional) if column in headers}
    frame = records.select(
        ROW,
        **{
            column: parse_numbers(records, header, label, whole=column == "n")
            if column in _NUMERIC
            else header
            for column, header in wanted.items()
        },
    )
    # A spreadsheet stores 60% as 0.6, and an outer label that spans several rows in the first of them.
    percents = [pl.col(column) for column in wanted if column.startswith("percent")]
    frame = frame.with_columns(pl.when(p.max() <= 1).then(p * 100).otherwise(p) for p in percents)
    outer = [column for column in columns if column not in _NUMERIC][:-1] if percents else []
    return (
        Row(label, cells) for cells in frame.with_columns(pl.col(outer).forward_fill()).iter_rows(named=True)
    )


def _column(header: str) -> str:
    name = re.sub(
        r"^(percentage|per cent|pct|share|%)( ?\(%\))?(?= of |$)|^percent ?\(%\)$", "percent", fold(header)
    )
    return "n" if name in ("base", "respondents", "sample size") else name.replace(" ", "_")


def _without_footnotes(records: pl.DataFrame) -> pl.DataFrame:
    while (
        len(records) and len(cells := list(filter(None, records.row(-1)[:-1]))) == 1 and is_remark(cells[0])
    ):
        records = records.head(-1)
    return records


def _stack_answers(
    records: pl.DataFrame, headers: dict[str, str], own: Sequence[str]
) -> tuple[pl.DataFrame, dict[str, str]]:
    """A row for each answer, from a table with a column for each, as surveys are published."""
    kept = {column: header for column, header in headers.items() if column in own}
    answers = [header for column, header in headers.items() if column not in own and not is_total(header)]
    stacked = records.unpivot(
        answers, index=[*kept.values(), ROW], variable_name="answer", value_name="percent"
    )
    stacked = stacked.drop_nulls("percent").sort(ROW, maintain_order=True).select(pl.exclude(ROW), ROW)
    return stacked, kept | {"answer": "answer", "percent": "percent"}


class Distribution:
    """The percentages of one group, gathered row by row."""

    def __init__(self, row: Row, size: int, subject: str) -> None:
        self.row, self._subject = row, subject
        self._percents = np.full(size + 1, np.nan)  # The last is "not specified".
        self._rows: dict[int, Row] = {}

    def add(self, row: Row, position: int | None, percent: float) -> None:
        """A position of None is "not specified"."""
        slot = -1 if position is None else position
        if earlier := self._rows.get(slot):
            raise row.error(f"this repeats row {earlier.cells[ROW]}. Remove one of them.")
        self._rows[slot], self._percents[slot] = row, percent

    def has(self, position: int | None, percent: float) -> bool:
        return bool(self._percents[-1 if position is None else position] == percent)

    @property
    def listed(self) -> set[int]:
        return set(self._rows) - {-1}

    @property
    def unspecified(self) -> bool:
        return bool(self._percents[-1] > 0)

    def shares(self, policy: NotSpecified, *, exclusive: bool = True) -> Floats:
        """Fractions, all NaN if nothing is published. Exclusive ones sum to 1; the others are as given."""
        percents, unspecified = self._percents[:-1], np.nan_to_num(self._percents[-1])
        if np.isnan(percents).all():
            return percents
        if not exclusive:
            if np.isnan(percents).any():
                raise self.row.error(f"{self._subject} lack a percent. Give one for every answer or none.")
            return np.asarray(percents / (100 - unspecified * (policy == "drop") or 100)).clip(max=1)
        blanks, percents = np.isnan(percents), np.nan_to_num(percents)
        total = percents.sum() + unspecified
        slack = np.clip(len(percents) / 2, 3, 5)  # Each figure may have been rounded to a whole percent.
        if blanks.sum() == 1 and blanks.argmax() in self._rows and 1.05 < total < 100 - slack:
            percents[blanks], total = 100 - total, 100
        if abs(total - 100) > slack or not percents.any():
            fix = "Look for a missing row or a mistyped figure."
            if abs(total - 1) < 0.05:
                fix = "Multiply them by 100."
            elif blanks.sum() > 1:
                fix = "Only one may be left empty, to take the rest. Fill in the others, or merge them."
            raise self.row.error(f"{self._subject} add up to {total:g}%, not 100%. {fix}")
        if policy == "merge":
            percents[percents.argmax()] += unspecified
        return np.asarray(percents / percents.sum())
