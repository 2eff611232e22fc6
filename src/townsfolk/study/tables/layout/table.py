"""A table's cells, divided into labels and figures."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from townsfolk.errors import InputError
from townsfolk.study.tables.block import Block, Log, check_figures
from townsfolk.study.tables.labels.facets import BANDED, describe, names_a_category
from townsfolk.study.tables.labels.words import is_period, plain, role_of, variables_in
from townsfolk.study.tables.layout import headers, rows
from townsfolk.study.tables.layout.grid import EMPTY, NUMBER, TEXT, Grid
from townsfolk.study.tables.layout.stubs import complete_labels, read_stub
from townsfolk.study.tables.spec import TableSpec

Rows = NDArray[np.intp]
Header = list[list[str]]


def find_block(grid: Grid, spec: TableSpec, titles: Sequence[str], log: Log) -> Block | None:
    """The grid's table, or None if it has no figures. `titles` come before any that it has itself."""
    if not (extent := rows.find_body(grid)):
        return None
    start, end = extent
    _refuse_run_on_rows(grid, start, end)
    start += rows.numbers_the_columns(grid, start)
    top = rows.find_header(grid, start)
    header = [grid.row(row) for row in top]
    body = _without_headers(grid, np.flatnonzero(grid.filled[start:end]) + start, top)
    if not len(body):
        return None
    stubs, values = _divide_columns(grid, header, body, spec)
    check_figures(grid.sheet.source, len(body) * len(values))
    values = _drop_unheaded(grid, header, body, values, log)
    if not values:
        return None

    above = np.flatnonzero(grid.filled[: top[0] if top else start])[-50:]
    titles = (*titles, *(headers.as_title(grid.row(row)) for row in above))
    if (below := np.flatnonzero(grid.filled[end:]) + end).size:
        first = grid.first(below[0])[:40]
        log.left_out.append(f"From row {grid.first_row + below[0]} ({first!r}) on, the rows are footnotes.")
    if stubs and header and grid.filled[body[0]] == 1 and len(body) > 1:
        # Pivot tables put the name of the row labels on a line of its own.
        line = grid.row(body[0])
        heads_indented = grid.raw(grid.cells[body[1:2], stubs[-1]])[0][:2].isspace()
        if role_of(line[stubs[-1]]) and not (heads_indented or names_a_category(line[stubs[-1]])):
            header, body = [*header, line], body[1:]
    names, across = headers.name_fields(header, stubs, values)
    down = tuple(read_stub(grid, body, stub, name) for stub, name in zip(stubs, names, strict=True))
    header_row = grid.first_row + (top[-1] if top else start)
    block = Block(grid, grid.cells[:, values][body], grid.first_row + body, header_row, down, titles)
    block = complete_labels(block, log)
    return block.with_fields(headers.unpack([*block.fields, *across], titles, len(values)))


def no_figures(grid: Grid, source: str) -> InputError:
    for row in np.flatnonzero(grid.filled > 1)[:50].tolist():
        first, *_, last = filter(None, grid.row(row))
        if (rows.is_category(first) or describe(first).get("subject") == "mean") and "rest" in describe(last):
            return InputError(
                f"{source}, row {row + 1}: {last!r} is not a number. Write the figure in digits."
            )
    return InputError(
        f"{source}: there are no figures in it. A table needs labels, and a column of counts or percentages, "
        "with commas, semicolons or tabs between them. A list of people belongs under [sample] in study.toml."
    )


def _refuse_run_on_rows(grid: Grid, start: int, end: int) -> None:
    """A row that lacks its separator has one cell, and would pass for a title, a heading or a footnote."""
    if grid.filled[start:end].max() < 2:
        return
    first = max(start - 1, 0)
    for row in (np.flatnonzero(grid.filled[first : end + 1] == 1)[:200] + first).tolist():
        text = grid.first(row)
        found = re.fullmatch(r"(.{1,80}?)[ ;:,.]+(\d[\d,.]* ?%?)", text)
        if found and rows.is_category(found[1]) and not (rows.is_category(text) or is_period(found[2])):
            raise InputError(
                f"{grid.sheet.source}, row {grid.first_row + row}: {text!r} has a label and its figure in "
                "one cell. Separate them as the other rows do."
            )


def _without_headers(grid: Grid, body: Rows, top: list[int]) -> Rows:
    """A long table repeats its header on each page."""
    for row in top:
        column = np.argmax(grid.cells[row] > 0)
        alike = np.flatnonzero(grid.cells[body, column] == grid.cells[row, column])
        body = np.delete(body, alike[(grid.cells[body[alike]] == grid.cells[row]).all(axis=1)])
    return body


def _divide_columns(grid: Grid, header: Header, body: Rows, spec: TableSpec) -> tuple[list[int], list[int]]:
    """The columns of labels and the columns of figures."""
    kinds = grid.cell_kinds[body]
    texts, numbers, marks = (test.sum(axis=0) for test in (kinds == TEXT, kinds == NUMBER, kinds > NUMBER))
    names = [[row[column] for row in header if row[column]] for column in range(kinds.shape[1])]
    holds = [headers.holds(above) for above in names]
    if holds.count("category") == 1 and {"value", "figures"} & set(holds):
        # One header that reads as a band, such as AGE100, is more likely the name of a variable.
        at = holds.index("category")
        holds[at] = "labels" if "age" in variables_in(names[at][-1]) else "category"
    banded = [i for i, above in enumerate(names) if holds[i] == "labels" and role_of(above[-1]) in BANDED]
    if len(banded) > 3 and "value" not in holds:  # So many columns of one variable are its categories.
        holds = ["figures" if i in banded and not texts[i] else held for i, held in enumerate(holds)]
    keys = {plain(name) for name in (*spec.variables, spec.zone or "") if name}
    wanted = {plain(name) for name in spec.values}
    stubs, values, unsure = list[int](), list[int](), list[int]()
    for column, above in enumerate(names):
        said, sample = set(map(plain, above)), body[:200]
        wordy = texts[column] > numbers[column] + marks[column] * bool(numbers[column])
        if not texts[column] + numbers[column] + marks[column]:
            values += [column] if holds[column] == "category" else []
        elif said & wanted:
            values.append(column)
        elif not above and values and not numbers[column] and _are_flags(grid, sample, column):
            continue
        elif (
            said & keys
            or holds[column] == "labels"
            or (wordy and not (holds[column] and numbers[column] and stubs))
        ):
            stubs.append(column)
        elif holds[column]:
            values.append(column)
        elif any(re.match(r"0\d", text) for text in grid.raw(grid.cells[sample, column])):
            stubs.append(column)
        else:
            unsure.append(column)
    # Numbers under a header that says nothing are codes if they lead the row, or stand beside "Value".
    long = len(values) == 1 and holds[values[0]] == "value" and bool(stubs)
    edge = max((stub for stub in stubs if stub < max(values + unsure, default=0)), default=-1)
    for column in unsure:
        leads = column < edge and (column != unsure[-1] or bool(values))
        (stubs if long or leads else values).append(column)
    values.sort()
    if not stubs and len(values) > 1 and (len(body) > 1 or values[0] in unsure):
        stubs.append(values.pop(0))
    if not values and len(stubs) > 1 and numbers[stubs[-1]] > texts[stubs[-1]]:
        values.append(
            stubs.pop()
        )  # Its header names a place or a variable, but the figures must be somewhere.
    return sorted(stubs), values


def _are_flags(grid: Grid, sample: Rows, column: int) -> bool:
    return all(re.fullmatch(r"[a-z]{0,3}|\W*", text.strip()) for text in grid.raw(grid.cells[sample, column]))


def _drop_unheaded(grid: Grid, header: Header, body: Rows, values: list[int], log: Log) -> list[int]:
    """Figures to the right of the whole header are stray sums, or what a comma cut off a number."""
    last = max((column for row in header for column, cell in enumerate(row) if cell), default=None)
    if last not in values:
        return values
    for column in (column for column in values if column > last):
        filled = body[grid.cell_kinds[body, column] != EMPTY]
        if grid.sheet.separator == "," and all(
            re.fullmatch(r"\d{1,3}%?", t) for t in grid.raw(grid.cells[filled, column])
        ):
            raise InputError(
                f"{grid.sheet.source}, row {grid.first_row + filled[0]}: there are more cells than headers, "
                "most likely since a number holds a comma. Write 1,234 as 1234 and 4,5 as 4.5."
            )
        log.notes.append(f"A column with no header is left out: see row {grid.first_row + filled[0]}.")
    return [column for column in values if column <= last]
