"""Distances between a target distribution and a synthetic one.

Each takes two arrays of counts or shares over the same cells, and compares them as shares unless it
says otherwise. A distance that is undefined, as when one side is empty, is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from townsfolk.solve.arrays import Floats


def _flat(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64).ravel()


def _shares(values: ArrayLike) -> Floats:
    flat = _flat(values)
    total = flat.sum()
    return flat / total if total > 0 else np.full(max(len(flat), 1), np.nan)


def srmse(target: ArrayLike, achieved: ArrayLike, categories: int | None = None) -> float:
    """Standardized root mean square error, sqrt(K · Σ(q − p)²).

    `categories` is K, where the arrays also have cells that the table lacks.
    """
    p, q = _shares(target), _shares(achieved)
    return math.sqrt((categories or len(p)) * np.square(q - p).sum())


def relative_rmse(target: ArrayLike, achieved: ArrayLike) -> float:
    """RMSE over the mean target: the SRMSE of values that are not a distribution, such as means."""
    p, q = _flat(target), _flat(achieved)
    return math.sqrt(np.square(q - p).mean()) / float(np.abs(p).mean()) if p.any() else math.nan


def jensen_shannon(target: ArrayLike, achieved: ArrayLike, base: float = 2) -> float:
    """The divergence, from 0 to 1 in base 2. Its square root is the Jensen-Shannon distance."""
    p, q = _shares(target), _shares(achieved)
    middle = (p + q) / 2
    if np.isnan(middle).any():
        return math.nan
    nats = sum(float((x[x > 0] * np.log(x[x > 0] / middle[x > 0])).sum()) for x in (p, q)) / 2
    return max(nats, 0.0) / math.log(base)


def wasserstein(target: ArrayLike, achieved: ArrayLike) -> float:
    """How many categories the average unit must move, where they are in order and one apart."""
    return float(np.abs(np.cumsum(_shares(achieved) - _shares(target))).sum())


def total_variation(target: ArrayLike, achieved: ArrayLike) -> float:
    """The share of units that are in the wrong cell."""
    return float(np.abs(_shares(achieved) - _shares(target)).sum()) / 2


def absolute_error(target: ArrayLike, achieved: ArrayLike) -> float:
    """Total absolute error over the target's total. It compares counts, so a wrong size shows."""
    p, q = _flat(target), _flat(achieved)
    return float(np.abs(q - p).sum() / np.abs(p).sum()) if p.any() else math.nan


def r_squared(target: ArrayLike, achieved: ArrayLike) -> float:
    """1 − Σ(q − p)² / Σ(p − mean p)². Unlike a squared correlation, it is 1 only for equal shares."""
    p, q = _shares(target), _shares(achieved)
    return 1 - float(np.square(q - p).sum() / np.square(p - p.mean()).sum()) if np.ptp(p) > 0 else math.nan


def effective_size(weights: ArrayLike) -> float:
    """Kish's (Σw)² / Σw²: how many equally weighted units would be as varied."""
    return 1 / float(np.square(_shares(weights)).sum())


def bootstrap_interval(
    values: ArrayLike, *, level: float = 0.95, resamples: int = 2000, seed: int = 0
) -> tuple[float, float]:
    """A percentile interval for the mean of some runs' results. One run gives none."""
    runs = _flat(values)
    if len(runs) < 2:
        return math.nan, math.nan
    means = np.random.default_rng(seed).choice(runs, (resamples, len(runs))).mean(axis=1)
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
