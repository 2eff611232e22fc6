"""Maps of zones, simplified until they fit in a page that can be mailed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from markupsafe import Markup

from townsfolk.report.axes import legend, swatch
from townsfolk.report.html import join, tag
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.study.boundaries import Ring

# One hue each, light to dark, so that the order survives color blindness and gray print.
BLUES = ("#dcebf5", "#a6cde6", "#5aa5d4", "#1b75b0", "#08446e")
ORANGES = ("#eceff2", "#fbd9a5", "#f0a040", "#c75b0a", "#702a00")
_GRID = 1200  # Steps along the longer side: about two to a pixel.
_MAX_CORNERS = 150_000  # At about five bytes each.
_MAX_NAMED = 1500  # More zones than this are too small to point at.


@dataclass(frozen=True)
class Outlines:
    paths: dict[str, str]  # SVG path data, by zone.
    width: int
    height: int


def trace(boundaries: Mapping[str, list[Ring]]) -> Outlines:
    """Snap corners to a grid, coarser until few enough are left. Neighbors' borders still meet."""
    rings = [ring for zone in boundaries.values() for ring in zone]
    zone_of_ring = np.repeat(np.arange(len(boundaries)), [len(zone) for zone in boundaries.values()])
    points = _project(np.concatenate(rings))
    ring = np.repeat(np.arange(len(rings)), [len(corners) for corners in rings])
    grid = _GRID
    while True:
        corners, owner = _snap(points * grid, ring)
        # A ring that has shrunk to a line would vanish, so each zone without another becomes a dot.
        drawn = np.bincount(owner)[owner] >= 4
        if drawn.sum() <= _MAX_CORNERS:
            break
        grid = int(grid * min(0.85, _MAX_CORNERS / drawn.sum()) ** 0.75)

    x, y, starts = pl.col("x"), pl.col("y"), pl.col("ring").diff().fill_null(1) != 0
    steps = (
        pl.when(starts).then(pl.format("M{} {}l", x, y)).otherwise(pl.format("{} {} ", x.diff(), y.diff()))
    )
    found = pl.DataFrame(
        {"x": corners[:, 0], "y": corners[:, 1], "ring": owner, "zone": zone_of_ring[owner], "drawn": drawn}
    )
    dots = found.unique("zone", keep="first").select("zone", pl.format("M{} {}h1v1h-1z", x, y))
    shapes = found.filter("drawn").with_columns(step=steps).group_by("zone").agg(pl.col("step").str.join())
    paths = dict(dots.rows()) | dict(shapes.with_columns(pl.col("step").str.replace_all(" -", "-")).rows())
    width, height = corners.max(axis=0) + 1
    return Outlines({code: paths[i] for i, code in enumerate(boundaries)}, int(width), int(height))


def choropleth(
    outlines: Outlines, zones: Mapping[str, tuple[int, str]], classes: Sequence[str], colors: Sequence[str]
) -> Markup:
    """Each zone has the position of its class, and a value to show when it is pointed at."""
    members: list[list[str]] = [[] for _ in classes]
    for code, (position, _) in zones.items():
        if code in outlines.paths:
            members[position].append(code)
    layers = []
    for codes, color in zip(members, colors, strict=False):
        if len(outlines.paths) <= _MAX_NAMED:
            tips = (tag("title", f"{code[:60]}: {zones[code][1]}") for code in codes)
            shapes = [tag("path", tip, d=outlines.paths[code]) for code, tip in zip(codes, tips, strict=True)]
        else:  # Of the dots at one spot, only one can be seen.
            shapes = [tag("path", d="".join(dict.fromkeys(outlines.paths[code] for code in codes)))]
        layers.append(tag("g", shapes, fill=color))
    border = 0.5 if len(outlines.paths) <= _MAX_NAMED else 0
    box = f"0 0 {outlines.width} {outlines.height}"
    drawing = tag("svg", layers, viewBox=box, stroke_width=border, class_="map", role="img", aria_label="Map")
    return join(legend(zip(classes, map(swatch, colors), strict=False)), drawing)


def _project(points: Floats) -> Floats:
    """Into the unit square, north up. Coordinates beyond the range of degrees are already projected."""
    x, y = points[:, 0], -points[:, 1]
    if np.abs(x).max() <= 180.5 and np.abs(y).max() <= 90:
        if np.ptp(x % 360) < np.ptp(x) - 1:  # The place straddles the 180th meridian.
            x = x % 360
        x = x * math.cos(math.radians((y.min() + y.max()) / 2))
    return np.asarray(np.column_stack([x - x.min(), y - y.min()]) / (max(np.ptp(x), np.ptp(y)) or 1))


def _snap(points: Floats, ring: Ints) -> tuple[Ints, Ints]:
    """Whole-number corners, less those that repeat the one before or lie straight between two others."""
    corners = np.rint(points).astype(np.int64)
    moved = np.r_[True, (np.diff(corners, axis=0) != 0).any(axis=1) | (np.diff(ring) != 0)]
    corners, ring = corners[moved], ring[moved]
    step, keep = np.diff(corners, axis=0), np.ones(len(ring), bool)
    keep[1:-1] = (step[:-1, 0] * step[1:, 1] != step[:-1, 1] * step[1:, 0]) | (ring[:-2] != ring[2:])
    return corners[keep], ring[keep]
