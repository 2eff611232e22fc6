"""The figures of a block as numbers."""

import numpy as np
from numpy.typing import NDArray

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Flags, Floats
from townsfolk.study.tables import numbers
from townsfolk.study.tables.block import Block
from townsfolk.study.tables.labels.facets import describe
from townsfolk.study.tables.layout.grid import NUMBER, TEXT, tidy
from townsfolk.study.tables.spec import TableSpec


def rough_figures(block: Block) -> Floats:
    """Good enough to compare places by, and never an error."""
    both = block.grid.readings[_used(block)]
    return block.grid.readings[numbers.find_decimal(both) or numbers.whole_reading(both)].to_numpy()[
        block.cells
    ]


def read_figures(block: Block, spec: TableSpec, whole: bool) -> Floats:
    """NaN stands for any mark or empty cell. `whole` says that the figures are counts of single units."""
    grid = block.grid
    values: Floats = grid.readings[_decimal(block, spec, whole)].to_numpy()[block.cells]
    kinds = grid.kinds[block.cells]
    bad = np.isnan(values) & ((kinds == TEXT) | (kinds == NUMBER))
    if bad.any():  # Small counts are withheld as "<5", which anywhere else is an age.
        bad &= ~grid.texts.str.contains(r"^\s*[<≤]=?\s*\d+\s*$").to_numpy()[block.cells]
    if bad.any():
        row, text = _first(block, bad)
        fix = "Correct it, or leave the cell empty if the figure is not known."
        if "rest" not in describe(text):
            fix = "If a second table starts here, leave an empty row above it."
        raise InputError(f"{block.source}, row {row}: {text[:100]!r} is not a number like the others. {fix}")
    if spec.measure not in ("mean", "sum") and (negative := values < 0).any():
        row, text = _first(block, negative)
        raise InputError(
            f"{block.source}, row {row}: the figure is {text}, but it cannot be negative. "
            "If this is a code for a suppressed cell, leave the cell empty instead."
        )
    return values


def _used(block: Block) -> NDArray[np.intp]:
    used = np.zeros(len(block.grid.texts), bool)
    used[block.cells] = True
    return np.flatnonzero(used & (block.grid.kinds == NUMBER))


def _first(block: Block, mask: Flags) -> tuple[int, str]:
    row, column = np.argwhere(mask)[0]
    return block.rows[row], tidy(block.grid.texts[int(block.cells[row, column])])


def _decimal(block: Block, spec: TableSpec, whole: bool) -> numbers.Decimal:
    both = block.grid.readings[_used(block)]
    if decimal := spec.decimal or numbers.find_decimal(both):
        return decimal
    # Every figure is like 805, 1.234 or 1,234.
    grouped, separator = numbers.whole_reading(both), block.grid.sheet.separator
    other: numbers.Decimal = "," if grouped == "." else "."
    mixed = grouped == "." and (both["."] < both[","]).any()
    if not mixed and (not whole or (grouped == "," and separator is None)):
        return other
    if not mixed and abs(np.nansum(block.grid.readings[other].to_numpy()[block.cells]) - 100) < 1:
        return other  # Percentages that do not say so.
    if mixed or (grouped == "," and separator == "," and not (both["."] == both[","]).any()):
        row, text = _first(
            block,
            (block.grid.readings["."] < block.grid.readings[","]).fill_null(False).to_numpy()[block.cells],
        )
        raise InputError(
            f"{block.source}, row {row}: in {text!r} the point could mark decimals or thousands. "
            'Say which in study.toml, with decimal = "." or decimal = ",".'
        )
    return grouped
