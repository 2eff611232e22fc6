"""The zones of a study, and how they nest."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from townsfolk.solve.arrays import Floats, Ints, add_up


@dataclass(frozen=True, eq=False)
class Zones:
    """One row for each smallest zone, with String columns: its parents, largest first, then `zone`.

    An unzoned study has the one zone `""`.
    """

    table: pl.DataFrame = field(default_factory=lambda: pl.DataFrame({"zone": [""]}))
    _levels: dict[str | None, tuple[tuple[str, ...], Ints]] = field(
        default_factory=dict, init=False, repr=False
    )

    def __len__(self) -> int:
        return self.table.height

    @property
    def zoned(self) -> bool:
        return bool(self.table["zone"][0])

    def codes(self, level: str | None) -> tuple[str, ...]:
        """The zones of a level, in order of first appearance."""
        return self._level(level)[0]

    def rows(self, level: str | None) -> Ints:
        """For each smallest zone, the position in `codes(level)` of the zone that holds it."""
        return self._level(level)[1]

    def _level(self, level: str | None) -> tuple[tuple[str, ...], Ints]:
        if level not in self._levels:
            places: dict[str, int] = {}
            codes = [""] * len(self) if level is None else self.table[level].to_list()
            rows = np.array([places.setdefault(code, len(places)) for code in codes], np.int64)
            self._levels[level] = tuple(places), rows
        return self._levels[level]

    def depth(self, level: str | None) -> int:
        """0 for the smallest zones, 1 for their parents, and so on up to the whole study."""
        levels = [*reversed(self.table.columns), None]
        return levels.index(level) if self.zoned else 0

    def add_up(self, values: Floats, level: str | None, to: str | None) -> Floats:
        """Rows of one level, summed into the rows of a level that holds it."""
        parents = np.zeros(len(values), np.int64)
        parents[self.rows(level)] = self.rows(to)
        return add_up(values, parents)
