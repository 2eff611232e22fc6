"""Target categories that nobody in the sample has, and the proposed households that can fill them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from townsfolk.people.derived import COMMUNAL
from townsfolk.people.pool import Pool, join_pools
from townsfolk.study.cells import place_pool
from townsfolk.study.study import Conflict, Study
from townsfolk.study.target import Target

FILLERS_PER_HOLE = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class Hole:
    target: Target
    cell: int
    areas: tuple[str, ...]  # The seed areas that need the category and lack it; ("",) with no seed areas.
    wanted: float  # What the table asks of the zones that cannot have it.

    def __str__(self) -> str:
        target, named = self.target, ", ".join(self.areas[:5]) + (", ..." if len(self.areas) > 5 else "")
        what = f"{target.labels[self.cell]!r} of {target.name}" if target.dimensions else target.name
        return f"{what} in seed area{'s' * (len(self.areas) > 1)} {named}" if named else what

    @property
    def conflict(self) -> Conflict:
        asked = "a share above 0" if self.target.measure == "share" else f"{self.wanted:,.10g}"
        message = f"Nobody in the sample is counted in {self}: the target is {asked}, and the sample has 0."
        return Conflict(tables=(self.target.name,), message=message)


def find_holes(study: Study) -> list[Hole]:
    if study.sample is None:
        return []
    pool, level = study.sample.pool, study.sample.seed_level
    targets = [
        target
        for target in study.targets
        if not (target.soft or target.name.startswith("_") or COMMUNAL in target.universe)
        and target.measure != "mean"
        and target.variables <= pool.variables
    ]
    codes, area_of_zone = study.zones.codes(level), study.zones.rows(level)
    area = col("_seed_area").cast(pl.Enum(codes), strict=False).to_physical() if level else pl.lit(0)
    found = pl.collect_all(
        _cells(target, pool, ["_seed_area"] if level else []).select("cell", area=area).drop_nulls().unique()
        for target in targets
    )
    links = {  # Each pair of a table's zone and a seed area that overlap.
        level: np.divmod(np.unique(study.zones.rows(level) * len(codes) + area_of_zone), len(codes))
        for level in {target.level for target in targets}
    }
    holes = []
    for target, present in zip(targets, found, strict=True):
        held = np.zeros((len(codes), target.cell_count + 1), bool)
        held[present["area"].to_numpy(), present["cell"].to_numpy()] = True
        rows, areas = links[target.level]
        for cell in np.flatnonzero(~held[:, :-1].all(axis=0)).tolist():
            lacking = (target.values[:, cell] > 0) & (np.bincount(rows, held[areas, cell]) == 0)
            if lacking.any():
                where = tuple(codes[i] for i in np.unique(areas[lacking[rows]]))
                wanted = float(target.values[lacking, cell].sum())
                holes.append(Hole(target=target, cell=cell, areas=where, wanted=wanted))
    return holes


def sample_pool(study: Study, propose: Callable[[], Pool]) -> tuple[Pool, list[Conflict], list[str]]:
    """The sample with any households that fill its holes, the holes that are left, and notes on the rest."""
    assert study.sample is not None
    pool, holes = study.sample.pool, find_holes(study)
    if not (holes and study.sample.fill):
        hint = "Set fill = true under [sample] to add households for the categories that the sample lacks."
        return pool, [hole.conflict for hole in holes], [hint] if holes and pool.has_kinship else []

    proposed = propose()
    chosen: dict[str, set[int]] = {}
    conflicts, notes = [], []
    for hole in holes:
        if fillers := _fillers(hole, proposed):
            notes.append(f"The sample lacks {hole}, so households with no source_id were added for it.")
            for area in hole.areas:
                chosen.setdefault(area, set()).update(fillers)
        else:
            conflicts.append(hole.conflict)

    parts = [pool]
    for area, ids in chosen.items():
        neighbors = pool.households.filter(_seed_area=area) if area else pool.households
        # A filler is as common among its neighbors as it was among the proposed households.
        part = proposed.with_total_weight(float(neighbors["weight"].sum())).keep(
            col("household_id").is_in(ids)
        )
        homes = part.households.with_columns(_seed_area=pl.lit(area)) if area else part.households
        parts.append(Pool(persons=part.persons, households=homes))
    return join_pools(parts), conflicts, notes


def _cells(target: Target, pool: Pool, extra: Sequence[str] = ()) -> pl.LazyFrame:
    return place_pool(target, pool, extra).filter(col(target.of) != 0 if target.of else True)


def _fillers(hole: Hole, proposed: Pool) -> list[int]:
    if not hole.target.variables <= proposed.variables:
        return []
    ids = _cells(hole.target, proposed).filter(cell=hole.cell).collect()["household_id"].unique().sort()
    return ids.gather_every(len(ids) // FILLERS_PER_HOLE + 1).to_list()
