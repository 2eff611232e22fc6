"""A table set beside a population's tally of it: cell by cell, and as scores."""

import math
from typing import Any

import numpy as np
import polars as pl

from townsfolk.evaluation import metrics
from townsfolk.people.categories import Dimension
from townsfolk.solve.arrays import Floats
from townsfolk.study.cells import achieved
from townsfolk.study.target import Target

NO_CATEGORY = "(in no category)"
METRICS = ("srmse", "error", "total_variation", "jsd", "wasserstein", "r2")


def side_by_side(target: Target, totals: Floats) -> tuple[Floats, Floats]:
    """Target and result as [zone, cell], with a last cell for the units in no category.

    A share becomes a count on the population's own base. Where the target is unknown it is NaN.
    """
    if target.measure == "mean":
        want, got, strays = target.values, achieved(target, totals), np.zeros((len(target.zones), 1))
    else:
        tallied = totals[int(target.measure == "sum")]
        want, got, strays = target.values, tallied[:, :-1], tallied[:, -1:]
    if target.measure == "share":
        groups = got.reshape(len(got), math.prod(target.shape[: target.given]), -1)
        base = groups.sum(axis=2, keepdims=True) + (0 if target.given else strays[:, :, None])
        want = (want.reshape(groups.shape) * base).reshape(got.shape)
    silent = np.isnan(want).all(axis=1, keepdims=True)  # The table says nothing of these zones.
    return np.hstack([want, np.where(silent, np.nan, 0.0)]), np.hstack([got, strays])


def fit_frame(target: Target, totals: Floats) -> pl.DataFrame:
    """One row a cell: `table`, `zone`, `category`, `target` and `achieved`. Null is unknown, or no zone."""
    want, got = side_by_side(target, totals)
    listed = np.ones(want.shape, bool)
    listed[:, -1] = got[:, -1] != 0
    row, cell = np.nonzero(listed)
    return pl.DataFrame(
        {
            "zone": pl.Series([zone or None for zone in target.zones], dtype=pl.String).gather(row),
            "category": pl.Series([*target.labels, NO_CATEGORY]).gather(cell),
            "target": pl.Series(want[listed].round(6), nan_to_null=True),
            "achieved": pl.Series(got[listed].round(6), nan_to_null=True),
        }
    ).select(pl.lit(target.name).alias("table"), pl.all())


def score_table(target: Target, totals: Floats) -> dict[str, Any]:
    """What a table is, and each of `METRICS` over all its zones and known cells. None is undefined."""
    want, got = side_by_side(target, totals)
    known = ~(np.isnan(want) | np.isnan(got))
    cells = int(known[:, :-1].sum())
    known[:, -1] &= got[:, -1] != 0
    p, q = want[known], got[known]
    scores = {"srmse": metrics.relative_rmse(p, q), "error": metrics.absolute_error(p, q)}
    if target.measure in ("count", "share") and len(p) > 1:
        scores |= {
            "srmse": metrics.srmse(p, q, cells),
            "total_variation": metrics.total_variation(p, q),
            "jsd": metrics.jensen_shannon(p, q),
            "wasserstein": _wasserstein(target, np.where(known, want, 0), np.where(known, got, 0)),
            "r2": metrics.r_squared(p, q) if cells > 2 else math.nan,
        }
    return {
        "name": target.name,
        "source": target.source,
        "unit": target.unit,
        "measure": target.measure,
        "level": target.level,
        "dimensions": [dimension.name for dimension in target.dimensions],
        "cells": cells,
    } | {name: value if math.isfinite(value := scores.get(name, math.nan)) else None for name in METRICS}


def _wasserstein(target: Target, want: Floats, got: Floats) -> float:
    """Along the table's first ordered dimension, all zones together."""
    for axis, dimension in enumerate(target.dimensions):
        if order := band_order(dimension):
            others = tuple(other for other in range(len(target.shape)) if other != axis)
            p, q = (side[:, :-1].sum(axis=0).reshape(target.shape).sum(axis=others) for side in (want, got))
            return metrics.wasserstein(p[order], q[order])
    return math.nan


def band_order(dimension: Dimension) -> list[int] | None:
    """The categories from lowest to highest, if they are bands of one number."""
    conditions = [category.conditions for category in dimension.categories]
    if len(dimension.variables) != 1 or any(len(c) != 1 or c[0].values is not None for c in conditions):
        return None
    lows = [-math.inf if (low := c[0].low) is None else low for c in conditions]
    return sorted(range(len(lows)), key=lows.__getitem__)
