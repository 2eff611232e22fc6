"""Categories that a table asks for and no valid household can fill."""

from dataclasses import replace

import numpy as np
import polars as pl

from townsfolk.people.pool import Pool, join_pools
from townsfolk.people.rules import Rules
from townsfolk.propose.holes import find_holes
from townsfolk.propose.prior import communal_pool, draw_prior
from townsfolk.study.cells import place_pool
from townsfolk.study.communal import has_residents
from townsfolk.study.study import Study
from townsfolk.study.target import Target

_COLUMNS = dict.fromkeys(("table", "category", "reason"), pl.String)


def find_unfillable(study: Study) -> pl.DataFrame:
    """A row for each such `table` and `category`, with the `reason`."""
    if study.sample:
        remedy = " Households will be added for it." if study.sample.fill else ""
        holes = [
            (h.target.name, h.target.labels[h.cell], h.conflict.message + remedy) for h in find_holes(study)
        ]
        return pl.DataFrame(holes, _COLUMNS, orient="row")

    pool = draw_prior(study, 0)
    pool = join_pools([pool, communal_pool(study)]) if has_residents(study) else pool
    tables = [_structural(target, pool) for target in study.targets if not target.internal and not target.of]
    tables = [table for table in tables if table.dimensions]
    filled = pl.collect_all(place_pool(table, pool).select("cell").unique() for table in tables)
    empty = [
        (table, cell)
        for table, found in zip(tables, filled, strict=True)
        for cell in np.setdiff1d(np.flatnonzero((table.values > 0).any(axis=0)), found["cell"]).tolist()
    ]
    culprits = _forbidding_rules(study, list(dict(empty))) if empty else {}
    otherwise = "No built-in household has it: it is impossible, or too rare to have been drawn."
    rows = [(t.name, t.labels[cell], culprits.get((t.name, cell), otherwise)) for t, cell in empty]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _structural(target: Target, pool: Pool) -> Target:
    """The table without its further attributes, which are given out after households are chosen."""
    kept = [dimension.variables <= pool.variables for dimension in target.dimensions]
    dropped = tuple(axis for axis, keep in enumerate(kept, start=1) if not keep)
    values = np.nansum(target.values.reshape(-1, *target.shape), axis=dropped)
    return replace(
        target,
        dimensions=tuple(d for d, keep in zip(target.dimensions, kept, strict=True) if keep),
        universe=tuple(condition for condition in target.universe if condition.variable in pool.variables),
        values=values.reshape(len(values), -1),
    )


def _forbidding_rules(study: Study, tables: list[Target]) -> dict[tuple[str, int], str]:
    """For each cell, the rule most often broken by the households that would otherwise fill it."""
    pool = draw_prior(replace(study, rules=Rules(())), 0)
    broken = study.rules.broken_in(pool).lazy()
    found = {}
    for table in tables:
        counts = (
            place_pool(table, pool).join(broken, on="household_id").group_by("cell", "rule", "message").len()
        )
        for cell, rule, message, _ in counts.sort("len", "rule").collect().rows():
            found[table.name, cell] = f"The rule {rule} forbids it: {message}."
    return found
