"""The one definition of which cell of a table a unit falls in. Prompts, solver, metrics and report use it."""

import math
from collections.abc import Collection

import numpy as np
import polars as pl

from townsfolk.people.categories import all_hold
from townsfolk.people.derived import list_units
from townsfolk.people.pool import Pool
from townsfolk.solve.arrays import Floats
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones


def place_in_cells(target: Target, units: pl.LazyFrame) -> pl.LazyFrame:
    """The units in the table's universe, with their `cell`: `cell_count` for one that is in no category."""
    applies = (pl.col(variable).is_not_null() for variable in target.variables)
    cell = pl.lit(0, pl.Int32)
    for dimension in target.dimensions:
        cell = cell * len(dimension.categories) + dimension.index()
    inside = units.filter(all_hold(target.universe), *applies)
    return inside.with_columns(cell=cell.fill_null(target.cell_count))


def place_pool(target: Target, pool: Pool, further: Collection[str] = ()) -> pl.LazyFrame:
    """As `place_in_cells`, for a pool's units, with `household_id` and any `further` variables."""
    frames = pool.persons.lazy(), pool.households.lazy()
    return place_in_cells(target, list_units(target.unit, *frames, [*target.variables, *further]))


def tally(
    target: Target, persons: pl.LazyFrame, households: pl.LazyFrame, zones: Zones, weight: str | None = None
) -> Floats:
    """A population's units, and their sum of `target.of`, as [2, zone, cell]. Tallies of batches add up.

    The last cell holds the units that are in no category. A zoned table needs a `_zone` column, and
    `weight` names a column, on either frame.
    """
    keys = sorted(target.variables | ({"_zone"} if target.level else set()))
    units = list_units(target.unit, persons, households, [*keys, *([weight] if weight else [])])
    count = pl.col(weight).sum() if weight else pl.len()
    # Equal units are counted first, so that each is classified once however large the population is.
    kinds = units.group_by(keys).agg(_count=count) if keys else units.select(_count=count)
    found = place_in_cells(target, kinds).collect(engine="streaming")
    totals = np.zeros((2, len(target.zones), target.cell_count + 1))
    row = zones.rows(target.level)[found["_zone"].to_numpy()] if target.level else np.zeros(len(found), int)
    counts, cell = found["_count"].to_numpy().astype(float), found["cell"].to_numpy()
    np.add.at(totals[0], (row, cell), counts)
    if target.of:
        np.add.at(totals[1], (row, cell), counts * found[target.of].to_numpy())
    return totals


def achieved(target: Target, totals: Floats) -> Floats:
    """A tally in the table's own measure, to set beside `target.values`."""
    counts, sums = totals[0, :, :-1], totals[1, :, :-1]
    if target.measure in ("count", "sum"):
        return sums if target.measure == "sum" else counts
    if target.measure == "mean":
        return np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
    groups = counts.reshape(len(counts), math.prod(target.shape[: target.given]), -1)
    base = groups.sum(axis=2, keepdims=True) + (0 if target.given else totals[0, :, -1, None, None])
    shares: Floats = np.divide(groups, base, out=np.zeros_like(groups), where=base > 0)
    return shares.reshape(counts.shape)
