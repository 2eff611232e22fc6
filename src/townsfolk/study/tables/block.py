"""A rectangle of figures, and the fields that label its rows and columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Flags
from townsfolk.study.limits import MAX_FIGURES
from townsfolk.study.tables.labels.facets import Label
from townsfolk.study.tables.layout.grid import Grid

ROWS, COLUMNS = 0, 1
Codes = NDArray[np.int32]


def renumber(codes: NDArray[np.integer]) -> tuple[Codes, NDArray[np.intp]]:
    """Codes counted from 0 in order of first appearance, and the old code of each."""
    first = np.full(int(codes.max(initial=0)) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    old = np.flatnonzero(first < len(codes))
    old = old[np.argsort(first[old])]
    new = np.zeros(len(first), np.int32)
    new[old] = np.arange(len(old))
    return new[codes], old


def combine(first: Codes, second: Codes) -> Codes:
    """One code for each distinct pair."""
    pairs = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    if pairs.max(initial=0) > 8 * len(pairs):
        pairs = np.unique(pairs, return_inverse=True)[1]
    return renumber(pairs)[0]


@dataclass(frozen=True, eq=False)
class Field:
    """A label for each row, from a column of labels, or for each column, from a row of the header."""

    name: str
    axis: int
    codes: Codes  # For each row or column, its position in `labels`.
    labels: tuple[Label, ...]
    role: str = ""  # A variable, or what else the labels are, such as "place" or "period".
    aliases: tuple[str, ...] = ()  # The other headers above a column.

    @classmethod
    def of(cls, name: str, axis: int, labels: Sequence[Label]) -> "Field":
        return cls(name, axis, np.arange(len(labels), dtype=np.int32), ()).relabel(labels)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def texts(self) -> list[str]:
        return [str(label) for label in self.labels]

    def relabel(self, labels: Sequence[Label], role: str | None = None) -> "Field":
        """With a new label in place of each old one. Those that come out equal, in any letter case, merge."""
        seen: dict[Label, tuple[int, Label]] = {}
        keys = (label.casefold() if isinstance(label, str) else label for label in labels)
        merged = [
            seen.setdefault(key, (len(seen), label))[0] for key, label in zip(keys, labels, strict=True)
        ]
        distinct = tuple(label for _, label in seen.values())
        codes = np.array(merged, np.int32)[self.codes]
        return replace(self, codes=codes, labels=distinct, role=self.role if role is None else role)

    def keep(self, mask: Flags) -> "Field":
        codes, old = renumber(self.codes[mask])
        return replace(self, codes=codes, labels=tuple(self.labels[i] for i in old.tolist()))

    def where(self, chosen: Iterable[bool]) -> Flags:
        """The rows or columns whose label is chosen."""
        return np.fromiter(chosen, bool, len(self))[self.codes]

    def follow(self, other: "Field") -> Codes:
        """For each label, a label of the other field that goes with it."""
        follows = np.zeros(len(self), np.int32)
        follows[self.codes] = other.codes
        return follows

    def along(self, other: "Field") -> list[str]:
        """For each label, the text of the other field's label that goes with it."""
        texts = other.texts
        return [texts[i] for i in self.follow(other).tolist()]

    def determines(self, other: "Field") -> bool:
        if self.axis != other.axis or len(self) < len(other):
            return False
        return bool((self.follow(other)[self.codes] == other.codes).all())

    def mirrors(self, other: "Field") -> bool:
        """Whether the two are one thing under two sets of labels, as a code and a name are."""
        return len(self) == len(other) > 1 and self.determines(other)


def joint_codes(fields: Iterable[Field], axis: int, size: int) -> Codes:
    """For each of `size` rows or columns, one code for each distinct set of labels along that axis."""
    key = np.zeros(size, np.int32)
    for each in fields:
        if each.axis == axis and len(each) > 1:
            key = combine(key, each.codes)
    return key


@dataclass(frozen=True, eq=False)
class Block:
    grid: Grid
    cells: NDArray[np.uint32]  # Positions in the grid's texts.
    rows: NDArray[np.intp]  # Each row's number, as the user sees it.
    header_row: int
    fields: tuple[Field, ...]
    titles: tuple[str, ...]  # The lines above the header.
    name: str = ""  # The file's, without its suffix.
    part: int = 0  # Its number, on a sheet of several tables.
    has_siblings: bool = False  # Whether its file holds other tables.
    merges: bool = False  # Whether the study gives several labels one meaning, so that their figures add.

    @property
    def source(self) -> str:
        return self.grid.sheet.source

    def having(self, *roles: str) -> list[Field]:
        return [field for field in self.fields if field.role in roles]

    def with_fields(self, fields: Iterable[Field]) -> "Block":
        return replace(self, fields=tuple(fields))

    def keep(self, axis: int, mask: Flags) -> "Block":
        if mask.all():
            return self
        return replace(
            self,
            cells=self.cells.compress(mask, axis),
            rows=self.rows[mask] if axis == ROWS else self.rows,
            fields=tuple(field.keep(mask) if field.axis == axis else field for field in self.fields),
        )

    def error(self, field: Field, label: int, message: str) -> InputError:
        """An error at the row where a label first appears."""
        row = self.rows[np.argmax(field.codes == label)] if field.axis == ROWS else self.header_row
        return InputError(f"{self.source}, row {row}: {message}")


@dataclass(eq=False)
class Log:
    """What the reading of one file has to tell, gathered as it goes."""

    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    selected: set[str] = field(default_factory=set)


def check_figures(source: str, count: int) -> None:
    if count > MAX_FIGURES:
        raise InputError(
            f"{source}: its rows and columns make {count:,} figures, past the limit of {MAX_FIGURES:,}. "
            "Use fewer places or categories, or ignore a column under `variables` in study.toml."
        )
