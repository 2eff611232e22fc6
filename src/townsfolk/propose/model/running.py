"""Tallies of a population that grows ten households at a time."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from townsfolk.people.derived import Unit, list_units
from townsfolk.people.pool import Pool
from townsfolk.study.cells import place_in_cells
from townsfolk.study.target import Target


class RunningTallies:
    """Adds up to what `cells.tally` gives, which would spend a millisecond or two on each table and batch."""

    def __init__(self, tables: Sequence[Target]) -> None:
        self._counters = [_Counter(table) for table in tables]
        self.tallies = [counter.totals for counter in self._counters]
        self._variables: dict[Unit, set[str]] = defaultdict(set)
        for table in tables:
            self._variables[table.unit] |= table.variables

    def add(self, batch: Pool) -> None:
        persons, households = batch.persons.lazy(), batch.households.lazy()
        for unit, variables in self._variables.items():
            # On so few rows, optimizing the query takes longer than running it.
            query = list_units(unit, persons, households, variables)
            units = query.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())
            for counter in self._counters:
                if counter.table.unit == unit:
                    counter.add(units)


class _Counter:
    """Asks for the cell of each kind of unit only once. Values between the same two bounds are of a kind."""

    def __init__(self, table: Target) -> None:
        self.table, self.totals = table, np.zeros((2, 1, table.cell_count + 1))
        self._cells: dict[tuple[Any, ...], int | None] = {}  # None is outside the table's universe.
        conditions = table.conditions
        self._bounds = {
            variable: sorted(
                {b for c in conditions if c.variable == variable for b in (c.low, c.high) if b is not None}
            )
            for variable in sorted(table.variables)
        }
        for condition in conditions:
            if condition.values is not None:
                self._bounds[condition.variable] = []

    def add(self, units: pl.DataFrame) -> None:
        kinds = list(
            zip(*(_kinds(units[name], bounds) for name, bounds in self._bounds.items()), strict=True)
        )
        if new := {kind: row for row, kind in enumerate(kinds) if kind not in self._cells}:
            examples = units[list(new.values())].lazy().with_row_index("_row")
            found = dict(place_in_cells(self.table, examples).select("_row", "cell").collect().iter_rows())
            self._cells |= {kind: found.get(row) for row, kind in enumerate(new)}
        amounts = units[self.table.of].to_list() if self.table.of else [0] * len(kinds)
        for kind, amount in zip(kinds, amounts, strict=True):
            if (cell := self._cells[kind]) is not None:
                self.totals[0, 0, cell] += 1
                self.totals[1, 0, cell] += amount


def _kinds(values: pl.Series, bounds: list[float]) -> list[Any]:
    if not bounds:
        return values.to_list()
    # A value on a bound falls between the two searches, and so is a kind of its own.
    return [v if v is None else bisect_left(bounds, v) + bisect_right(bounds, v) for v in values.to_list()]
