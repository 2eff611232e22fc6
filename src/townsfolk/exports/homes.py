"""Points drawn evenly from inside a zone's outline."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from townsfolk.solve.arrays import Floats
from townsfolk.solve.incidence import ranges
from townsfolk.streams import stream
from townsfolk.study.boundaries import Ring


def with_homes(units: pl.DataFrame, key: str, outlines: Mapping[str, list[Ring]], seed: int) -> pl.DataFrame:
    """Add `home_x` and `home_y`, which are null in a zone with no outline."""
    points = np.full((len(units), 2), np.nan)
    groups = units.select("zone", key).with_row_index().group_by("zone").agg("index", pl.col(key).first())
    for zone, rows, first in groups.iter_rows():
        if zone in outlines:
            points[rows] = draw_points(outlines[zone], len(rows), stream(seed, "homes", key, str(first)))
    return units.with_columns(
        pl.Series(f"home_{axis}", points[:, i], nan_to_null=True) for i, axis in enumerate("xy")
    )


def draw_points(rings: Sequence[Ring], count: int, rng: np.random.Generator) -> Floats:
    """Cut the outline into trapezoids and draw from those, so that slivers and islands need no retries."""
    triangles = _triangles(rings)
    origin = triangles[:, 0]
    first, second = triangles[:, 1] - origin, triangles[:, 2] - origin
    areas = np.cumsum(np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]))
    if not (len(areas) and areas[-1] > 0):
        return np.full((count, 2), np.nan)
    chosen = np.searchsorted(areas, rng.random(count) * areas[-1], side="right")
    steps = rng.random((count, 2))
    steps = np.where(steps.sum(axis=1, keepdims=True) > 1, 1 - steps, steps)  # Fold back into the triangle.
    points: Floats = origin[chosen] + steps[:, :1] * first[chosen] + steps[:, 1:] * second[chosen]
    return points


def _triangles(rings: Sequence[Ring]) -> Floats:
    """As [triangle, corner, axis]. Between the heights of two neighboring corners, edges come in pairs."""
    start, end = (
        np.concatenate(rings),
        np.concatenate([part for ring in rings for part in (ring[1:], ring[:1])]),
    )
    heights = np.unique(start[:, 1])
    low, high = np.sort(np.searchsorted(heights, [start[:, 1], end[:, 1]]), axis=0)
    edge, band = np.repeat(np.arange(len(start)), high - low), ranges(low, high - low)
    start, end = start[edge], end[edge]
    y = heights[[band, band + 1]]
    x = start[:, 0] + (y - start[:, 1]) * (end[:, 0] - start[:, 0]) / (end[:, 1] - start[:, 1])
    bottom, top = np.stack([x, y], axis=2)[:, np.lexsort((x.sum(axis=0), band))]
    halves = [(bottom[::2], bottom[1::2], top[1::2]), (bottom[::2], top[1::2], top[::2])]
    return np.concatenate([np.stack(corners, axis=1) for corners in halves])
