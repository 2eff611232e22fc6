"""Weights that fit a pool to the study as a whole. Each zone starts from these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from townsfolk.fitting.ages import AGES, AgeGrid, pyramid
from townsfolk.fitting.columns import Columns
from townsfolk.fitting.ledger import Ledger, entry_values
from townsfolk.people.pool import Pool
from townsfolk.solve.arrays import Floats
from townsfolk.solve.calibrate import Calibration, calibrate
from townsfolk.solve.graduate import graduate
from townsfolk.study.cells import achieved
from townsfolk.study.study import Study
from townsfolk.study.target import Target, list_sexes
from townsfolk.study.totals import total_of

# A mean that needs more tilt than this, for each typical amount, is at odds with the tables.
_STRAINED = 6.0
_SMOOTHING_IMPORTANCE = 10.0


@dataclass(frozen=True, eq=False)
class Weighing:
    weights: Floats  # For each household of the pool, how many the whole population would hold.
    ledger: Ledger  # Of the tables that the pool's variables can answer, smallest zones first.
    wanted: tuple[Floats, ...]  # Each of those tables, over the whole study.
    yielded: tuple[str, ...]  # Means that gave way to the tables.

    @property
    def gaps(self) -> pl.DataFrame:
        """The `target` and `achieved` share of each `category` of each `table` of counts or shares."""
        totals = self.ledger.incidence.totals(self.weights)[None]
        rows = []
        for table, (target, wanted) in enumerate(zip(self.ledger.targets, self.wanted, strict=True)):
            if target.dimensions and not (target.internal or target.soft or target.of):
                reached = achieved(target, self.ledger.tally(table, totals))[0]
                base = max(np.nansum(wanted), 1e-300) if target.measure == "count" else 1.0
                rows += [
                    (target.name, *row)
                    for row in zip(target.labels, wanted / base, reached / base, strict=True)
                ]
        schema = {"table": pl.String, "category": pl.String, "target": pl.Float64, "achieved": pl.Float64}
        return pl.DataFrame(rows, schema, orient="row").drop_nans()


def open_ledger(study: Study, pool: Pool, profile: Sequence[Target] = ()) -> Ledger:
    """For the tables that choose among households. Where people have ages, the pyramid comes last."""
    targets = [target for target in (*study.targets, *profile) if target.variables <= pool.variables]
    targets.sort(key=lambda target: study.zones.depth(target.level))
    return Ledger.of(pool, [*targets, *([pyramid(list_sexes(targets))] if not study.sample else [])])


def weigh(study: Study, pool: Pool, profile: Sequence[Target] = ()) -> Weighing:
    """Fit a sized study's tables, added up over zones, and lean toward the profile where they leave room."""
    ledger = open_ledger(study, pool, profile)
    columns = Columns.of(ledger, range(len(ledger.targets)), {})
    incidence = ledger.incidence @ columns.merge
    wanted = [_over_whole_study(study, target) for target in ledger.targets]

    base = pool.households["weight"].to_numpy()
    base = base * max(total_of(study).values.sum(), 1) / incidence.totals(base)[0]

    def solve(base: Floats) -> Calibration:
        entries = np.hstack([entry_values(t, w[None]) for t, w in zip(ledger.targets, wanted, strict=True)])
        constraints = columns.constraints(
            columns.merge.totals(entries[0]), base.sum(), incidence.totals(base)
        )
        return calibrate(incidence, base, constraints, tolerance=1e-7)

    result = solve(base)
    strained = np.unique(
        columns.table[columns.mean & (np.abs(result.multipliers) * columns.scale > _STRAINED)]
    )
    if len(strained):
        for table in strained:
            wanted[table] = wanted[table] * np.nan
        result = solve(base)

    grid = AgeGrid.of(ledger.targets, list_sexes(ledger.targets))
    if not study.sample:
        # Bands tilt the pool in steps, and a pool has chance bumps of its own. Both are ironed out here.
        people = ledger.tally(len(wanted) - 1, ledger.incidence.totals(result.weights)[None])[0, 0, :-1]
        smooth = graduate(people.reshape(-1, AGES), grid.edges()).ravel()
        importance = np.where(columns.table == len(wanted) - 1, _SMOOTHING_IMPORTANCE, columns.importance)
        columns, wanted[-1] = replace(columns, importance=importance), smooth / max(smooth.sum(), 1e-300)
        result = solve(base)
    return Weighing(result.weights, ledger, tuple(wanted), tuple(ledger.targets[t].name for t in strained))


def _over_whole_study(study: Study, target: Target) -> Floats:
    if target.measure in ("count", "sum") or len(target.values) == 1:
        return np.asarray(target.values.sum(axis=0))
    sizes = study.zones.add_up(total_of(study).values, "zone", target.level) * np.isfinite(target.values)
    known = sizes.sum(axis=0)
    average: Floats = np.nansum(target.values * sizes, axis=0) / np.where(known > 0, known, math.nan)
    return average
