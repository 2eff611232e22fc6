"""The solver's columns: a ledger's entries, some merged, and the sums that shares and means rest on."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from townsfolk.fitting.ledger import Ledger
from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.solve.calibrate import Constraints
from townsfolk.solve.incidence import Incidence

_TABLE_SOFTNESS = 1e-6  # Times the zone's households: a table is met unless another contradicts it.
_LEAST_SOFTNESS = 0.03  # No fraction of a household is worth a tilt toward odd ones.
_MEAN_SOFTNESS = 1e-4
_OPINION_SOFTNESS = 0.3  # Times the cell's own count: an opinion is followed about three quarters of the way.
_PERSON_IMPORTANCE = 0.4  # People outnumber households, so each is a smaller part of a table.
_EXACT = 1e3  # The importance that stands for infinity while weights are still fractions.


class Kind(IntEnum):
    CELL = 0
    MERGED = 1  # Cells of an age or sex table, which moves on single people will make exact.
    STAGE = 2  # All such cells between two ages that people cannot be moved across.
    BASE = 3  # What a share or a mean is taken of.


@dataclass(frozen=True, eq=False)
class Merging:
    """For each cell of a table, the merged column and the stage of life that it belongs to."""

    columns: Ints
    stages: Ints


@dataclass(frozen=True, eq=False)
class Columns:
    merge: Incidence  # Entries by columns.
    homes: Ints  # For each entry, the column that constrains it, or −1.
    table: Ints
    kind: Ints
    anchors: Ints  # For a share or a mean, the column of its base, and otherwise −1.
    importance: Floats
    scale: Floats  # The typical amount in a column of sums, and otherwise 1.
    opinion: Flags
    mean: Flags
    of_homes: Flags

    @classmethod
    def of(cls, ledger: Ledger, tables: Iterable[int], merging: Mapping[int, Merging]) -> "Columns":
        """For the tables at these positions in the ledger, in that order."""
        incidence = ledger.incidence
        holders = np.bincount(incidence.columns, minlength=incidence.width)
        squares = np.bincount(incidence.columns, incidence.values**2, minlength=incidence.width)
        homes = np.full(incidence.width, -1)
        groups: list[Ints] = []
        facts: list[tuple[int, int, int, float]] = []

        def add(table: int, entries: Ints, kind: Kind, anchor: int = -1, scale: float = 1.0) -> int:
            if kind <= Kind.MERGED:
                homes[entries] = len(groups)
            groups.append(entries)
            facts.append((table, kind, anchor, scale))
            return len(groups) - 1

        for table in tables:
            target = ledger.targets[table]
            cells = ledger.starts[table] + np.arange(target.cell_count)
            stray = cells[-1:] + 1
            if target.of:
                for cell, entry in zip(cells[:, None], cells[:, None] + len(cells) + 1, strict=True):
                    base = add(table, cell, Kind.BASE) if target.measure == "mean" else -1
                    typical = math.sqrt(squares[entry[0]] / holders[entry[0]]) if holders[entry[0]] else 1.0
                    add(table, entry, Kind.CELL, base, typical)
                continue
            for row in np.split(cells, math.prod(target.shape[: target.given])):
                whole = row if target.given else np.r_[row, stray]
                base = add(table, whole, Kind.BASE) if target.measure == "share" else -1
                if plan := merging.get(table):
                    for kind, keys in ((Kind.MERGED, plan.columns), (Kind.STAGE, plan.stages)):
                        for key in np.unique(keys):
                            add(table, row[keys == key], kind, base)
                else:
                    for cell in row[:, None]:
                        add(table, cell, Kind.CELL, base)
            if holders[stray[0]]:
                add(table, stray, Kind.CELL)

        columns = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        merge = Incidence.of(np.concatenate(groups), columns, 1.0, (incidence.width, len(groups)))
        owners, kinds, anchors, scales = map(np.array, zip(*facts, strict=True))
        targets = [ledger.targets[table] for table in owners]
        importance = np.array([target.importance for target in targets], float)
        opinion = np.array([target.soft for target in targets])
        mean = np.array([target.measure == "mean" for target in targets])
        of_homes = np.array([target.unit == "household" for target in targets])
        importance *= np.where(of_homes | opinion, 1.0, _PERSON_IMPORTANCE)
        return cls(merge, homes, owners, kinds, anchors, importance, scales, opinion, mean, of_homes)

    @cached_property
    def aimed(self) -> Flags:
        """The columns that whole households are chosen to meet."""
        return np.asarray((self.kind != Kind.BASE) & ~self.opinion)

    def counted(self, which: Flags) -> "Columns":
        """With these columns' values given as counts and sums, whatever their tables' measure."""
        return replace(self, anchors=np.where(which, -1, self.anchors))

    def as_counts(self, entries: Floats, totals: Floats) -> Floats:
        """Entry values, with each share or mean multiplied by its base among the column `totals`."""
        anchors = np.where(self.homes >= 0, self.anchors[self.homes], -1)
        return np.where(anchors >= 0, entries * totals[..., anchors], entries)

    def __len__(self) -> int:
        return len(self.table)

    def constraints(self, values: Floats, size: float, expected: Floats) -> Constraints:
        """From each column's published value, for about `size` households with totals near `expected`."""
        values = np.where(self.kind <= Kind.MERGED, values, np.nan)
        relative = (self.anchors >= 0) & ~np.isnan(values)
        ratios = np.where(relative, np.where(values == 0, 1e-12, values), 0.0)  # A ratio of 0 means a count.
        cell = np.fmax(
            np.abs(np.where(relative, ratios * expected[self.anchors], values)) / self.scale, size * 1e-4
        )
        softness = np.where(self.mean, _MEAN_SOFTNESS * size, max(_TABLE_SOFTNESS * size, _LEAST_SOFTNESS))
        softness = np.where(self.opinion, _OPINION_SOFTNESS * cell, softness)
        softness *= self.scale**2 / np.where(np.isinf(self.importance), _EXACT, self.importance)
        return Constraints(np.where(relative, 0.0, values), softness, ratios, self.anchors)
