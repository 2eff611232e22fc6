"""The grid of single years by sex, on which tables about age and sex alone are made exact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from townsfolk.fitting.columns import Merging
from townsfolk.people.categories import Dimension
from townsfolk.people.roles import MAX_AGE
from townsfolk.solve.arrays import Ints
from townsfolk.study.cells import place_in_cells
from townsfolk.study.target import Target

AGES = MAX_AGE + 1
_MERGED_YEARS = 5


def is_member_table(target: Target) -> bool:
    """Whether a table divides everyone by age and sex alone, so that people can be moved to fit it."""
    plain = not (target.universe or target.given or target.of or target.soft)
    return plain and target.unit == "person" and bool(target.variables) and target.variables <= {"age", "sex"}


def pyramid(sexes: Sequence[str]) -> Target:
    """An opinion with nothing yet to say, whose cells are the grid."""
    return Target(
        name="_pyramid",
        source="single years of age",
        unit="person",
        dimensions=(Dimension.of_values("sex", sexes), Dimension.of_bands("age", range(AGES))),
        values=np.full((1, len(sexes) * AGES), np.nan),
        measure="share",
        soft=True,
    )


@dataclass(frozen=True, eq=False)
class AgeGrid:
    sexes: tuple[str, ...]
    cells: dict[int, Ints]  # For each member table's position, its cell at each [sex, age].

    @classmethod
    def of(cls, targets: Sequence[Target], sexes: tuple[str, ...]) -> "AgeGrid":
        grid = pl.LazyFrame({"sex": np.repeat(sexes, AGES), "age": np.tile(np.arange(AGES), len(sexes))})
        queries = {i: place_in_cells(t, grid) for i, t in enumerate(targets) if is_member_table(t)}
        cells = (frame["cell"].to_numpy().astype(np.int64) for frame in pl.collect_all(queries.values()))
        return cls(sexes, {i: found.reshape(-1, AGES) for i, found in zip(queries, cells, strict=True)})

    def edges(self, *tables: int) -> Ints:
        """The ages at which a band starts in any of these tables, or else in any table at all."""
        steps = np.zeros(AGES, bool)
        for table in tables or self.cells:
            steps[1:] |= np.diff(self.cells[table]).any(axis=0)
        steps[0] = True
        return np.flatnonzero(steps)

    def merging(self, table: int, cell_count: int, fences: Ints) -> Merging:
        """Groups cells that are within a few years of each other, with no fence between them."""
        cells = self.cells[table]
        youngest, sexes = np.full(cell_count + 1, MAX_AGE), np.zeros(cell_count + 1, np.int64)
        np.minimum.at(youngest, cells, np.arange(AGES)[None, :] + 0 * cells)
        np.bitwise_or.at(sexes, cells, (1 << np.arange(len(cells)))[:, None] + 0 * cells)
        stages = np.searchsorted(np.intersect1d(fences, self.edges(table)), youngest, side="right")
        columns = (stages * AGES + youngest // _MERGED_YEARS) * (1 << len(cells)) + sexes
        return Merging(columns[:-1], stages[:-1])
