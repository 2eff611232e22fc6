"""The columns of labels, with whatever their indentation, headings and merged cells leave unsaid."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from townsfolk.errors import listed
from townsfolk.solve.arrays import Flags
from townsfolk.study.tables.block import ROWS, Block, Field, Log, joint_codes, renumber
from townsfolk.study.tables.labels.facets import BANDED, describe
from townsfolk.study.tables.labels.words import role_of
from townsfolk.study.tables.layout.grid import EMPTY, NUMBER, Grid, tidy
from townsfolk.study.tables.layout.rows import is_category

_MAX_DEPTH = 10


def read_stub(grid: Grid, body: NDArray[np.intp], column: int, names: Sequence[str]) -> Field:
    codes, positions = renumber(grid.cells[body, column])
    raw = grid.raw(positions * (grid.kinds[positions] != EMPTY))
    field = Field(names[0], ROWS, codes, (), aliases=tuple(names[1:]))
    labels = [
        re.sub(r"^(-?\d+)\.0$", r"\1", text) if text.endswith(".0") else text for text in map(tidy, raw)
    ]
    indents = [(len(text) - len(text.lstrip())) // 2 if text.strip() else 0 for text in raw]
    right_aligned = len({len(text) for text in raw}) == 1
    if not 1 < len(set(indents)) <= _MAX_DEPTH or right_aligned or role_of(names[0]) in ("country", *BANDED):
        return field.relabel(labels)
    # Indentation nests one label under another, so each is given its whole path.
    paths, path = [], list[tuple[int, str]]()
    for code in codes.tolist():
        path = [*(step for step in path if step[0] < indents[code]), (indents[code], labels[code])]
        paths.append("!!".join(label for _, label in path))
    return replace(field, codes=np.arange(len(codes), dtype=np.int32)).relabel(paths)


def complete_labels(block: Block, log: Log) -> Block:
    return _fill_down(_lift_subtotals(_lift_headings(block, log)))


def _repeats(fields: Sequence[Field], rows: Flags | slice) -> bool:
    """Whether two of the rows have the same labels."""
    key = joint_codes(fields, ROWS, len(fields[0].codes))
    return bool(np.bincount(key[rows]).max(initial=0) > 1)


def _lift_headings(block: Block, log: Log) -> Block:
    """Turn the rows that head a section, such as "Males" above a run of ages, into a field."""
    figures = block.grid.kinds[block.cells].max(axis=1) >= NUMBER
    if figures.all() or not block.fields:
        return block
    repeats = _repeats(block.fields, figures)
    headings: dict[int, str] = {}
    for row in np.flatnonzero(~figures).tolist():
        labels = [(field, label) for field in block.fields if (label := str(field.labels[field.codes[row]]))]
        if len(labels) > 1:
            continue
        across = [tidy(text) for text in block.grid.raw(block.cells[row]) if text.strip()]
        if not labels and across:
            headings[row] = across[0]
        elif labels and not across:
            field, label = labels[0]
            if repeats or len(block.fields) > 1 or label.endswith(":") or _is_heading(field, label):
                headings[row] = label
    if not headings:
        return block
    is_heading = np.isin(np.arange(len(figures)), list(headings))
    sections = Field("", ROWS, np.cumsum(is_heading, dtype=np.int32), ()).relabel(["", *headings.values()])
    log.left_out.append(f"Rows with no figures are headings: {listed(dict.fromkeys(headings.values()))}.")
    nested = any("!!" in label for field in block.fields for label in field.texts[:100])
    return block.with_fields(block.fields if nested else (sections, *block.fields)).keep(ROWS, ~is_heading)


def _is_heading(field: Field, label: str) -> bool:
    """Whether a label is unlike the others, or has others nested under it."""
    sample = [str(other) for other in field.labels[:200]]
    if any(other.startswith(f"{label}!!") for other in sample):
        return True
    return sum(map(is_category, sample)) > len(sample) / 2 and not is_category(label)


def _lift_subtotals(block: Block) -> Block:
    """A pivot table prints "Male" and its total above that sex's ages, all in one column."""
    if len(block.fields) != 1 or len(field := block.fields[0]) > 20_000 or not _repeats([field], slice(None)):
        return block
    once = np.bincount(field.codes) == 1
    said = [describe(text, "age").keys() for text in field.texts]
    outer, inner = ({name for i in np.flatnonzero(chosen) for name in said[i]} for chosen in (once, ~once))
    is_heading = once[field.codes]
    if not is_heading[0] or outer & inner or not outer:
        return block
    last = np.maximum.accumulate(np.where(is_heading, np.arange(len(is_heading)), 0))
    sections = replace(field, name="", codes=field.codes[last]).keep(np.ones(len(last), bool))
    labels = ["Total" if heads else text for heads, text in zip(once, field.texts, strict=True)]
    return block.with_fields([sections, field.relabel(labels)])


def _fill_down(block: Block) -> Block:
    """Repeat an outer label that is printed once for a run of rows, as merged cells are."""
    fields = list(block.fields)
    blank = [field.where(label == "" for label in field.labels) for field in fields]
    for i, field in enumerate(fields[:-1]):
        inner = zip(fields[i + 1 :], blank[i + 1 :], strict=True)
        inner_is_full = any(not gaps.any() and len(other) > 1 for other, gaps in inner)
        # With a few gaps only, an empty label is a total, as in the column of codes beside "All ages".
        if blank[i].mean() >= 0.3 and not blank[i][0] and inner_is_full and role_of(field.name) != "ignore":
            last = np.maximum.accumulate(np.where(blank[i], 0, np.arange(len(blank[i]))))
            fields[i] = replace(field, codes=field.codes[last]).keep(np.ones(len(last), bool))
    return block.with_fields(fields)
