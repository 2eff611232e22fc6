"""Which cells of two tables can hold the same unit, worked out from their conditions.

The conditions cut each variable into a few stretches. A grid with a point at both ends of every
stretch has every kind of unit that the tables can tell apart, so classifying it settles the matter.
"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from townsfolk.people.categories import Condition
from townsfolk.people.derived import FAMILIES, HOUSEHOLD_VARIABLES
from townsfolk.people.roles import ADULT_AGE, MAX_AGE
from townsfolk.solve.arrays import Flags
from townsfolk.study.cells import place_in_cells
from townsfolk.study.target import Target

LARGEST_HOUSEHOLD = 30  # The most that an open top size is taken to average.
_MAX_POINTS = 300_000
_AGES = frozenset({"youngest", "oldest", "head_age"})
_COUNTS = frozenset(
    {"size", "heads", "partners", "children", "parents", "siblings", "non_relatives", "minors", "adults"}
)

_size, _family = col("size"), col("family")
# True of every household. One left out only hides a conflict, but a false one would invent some.
FACTS = (
    (_family == "One-person") == (_size == 1),
    (_family != "Couple") | (_size == 2),
    (_family != "Couple with children") | (_size >= 3),
    (_family == "Non-relatives") == (col("non_relatives") > 0),
    *(col(name) <= _size for name in ("minors", "adults")),
    *(col(name) < _size for name in ("partners", "children", "parents", "siblings", "non_relatives")),
    (col("minors") > 0) == (col("youngest") < ADULT_AGE),
    *(
        (col(younger) == col(older)) | ((col(younger) < col(older)) & (_size > 1))
        for younger, older in (("youngest", "head_age"), ("head_age", "oldest"), ("youngest", "oldest"))
    ),
)


def related(a: Target, b: Target) -> bool:
    """Whether one table says anything of the other beyond their totals."""
    derived = a.variables & HOUSEHOLD_VARIABLES and b.variables & HOUSEHOLD_VARIABLES
    return a.unit == b.unit and bool(derived or a.variables & b.variables)


def classify_grid(a: Target, b: Target) -> pl.DataFrame | None:
    """Each kind of unit, with its cell in `_a` and `_b`. None if there are too many kinds to list.

    A unit outside a table's universe has the cell `cell_count`.
    """
    conditions = a.conditions + b.conditions
    variables = a.variables | b.variables
    if variables & HOUSEHOLD_VARIABLES:
        variables |= {"size"}
    axes = [_points(variable, conditions) for variable in sorted(variables)]
    if math.prod(map(len, axes)) > _MAX_POINTS:
        return None
    grid = axes[0].to_frame().lazy()
    for axis in axes[1:]:
        grid = grid.join(axis.to_frame().lazy(), how="cross")
    facts = [fact for fact in FACTS if variables.issuperset(fact.meta.root_names())]
    points = grid.filter(True, *facts).collect().with_row_index("_point")

    possible = np.ones(points.height, bool)
    for name, target in (("_a", a), ("_b", b)):
        placed = place_in_cells(target, points.lazy()).select("_point", "cell").collect()
        point, cell = placed["_point"].to_numpy(), placed["cell"].to_numpy()
        possible[point[cell == target.cell_count]] = False  # The categories exhaust the universe.
        cells = np.full(points.height, target.cell_count)
        cells[point] = cell
        points = points.with_columns(pl.Series(name, cells))
    return points.filter(possible)


def enclosed_sets(links: Flags) -> tuple[Flags, Flags]:
    """Pairs of sets of cells, one pair a row, where every unit in the first is also in the second.

    `links[i, j]` says that a unit can be in cell i of one table and cell j of the other. The second
    sets are what one cell links to, and the groups of cells that link only to one another.
    """
    edges = links.astype(np.float32)
    near = groups = _distinct(links[links.any(axis=1)])
    while not np.array_equal(grown := _distinct(groups @ edges.T @ edges > 0), groups):
        groups = grown
    outer = _distinct(np.vstack([near, groups]))
    return (~outer @ edges.T == 0) & links.any(axis=1), outer


def _distinct(rows: Flags) -> Flags:
    return rows[list({row.tobytes(): i for i, row in enumerate(rows)}.values())]


def _points(variable: str, conditions: Sequence[Condition]) -> pl.Series:
    if variable == "family":
        return pl.Series(variable, FAMILIES)
    # Variables that the facts compare with one another need the same points.
    kin = next((group for group in (_AGES, _COUNTS) if variable in group), {variable})
    own = [condition for condition in conditions if condition.variable in kin]
    texts = {value for condition in own for value in condition.values or ()}
    ends = {end for condition in own for end in (condition.low, condition.high) if end is not None}
    if texts and not ends and kin is not _COUNTS:
        return pl.Series(variable, [*sorted(texts), "\0any other"])
    ends |= {float(text) for text in texts if text.isdecimal()}
    points = {end + step for end in ends for step in (-1, 0, 1)}
    if kin is _COUNTS:
        top = max(points | {3}) + 1
        points = {*range(variable == "size", int(min(top, 100)) + 1), *points - {-1, 0}}
        points |= {LARGEST_HOUSEHOLD}
    elif kin is _AGES or variable == "age":
        points = {age for age in (0, ADULT_AGE - 1, ADULT_AGE, MAX_AGE, *points) if 0 <= age <= MAX_AGE}
    else:
        points |= {-1e15, 1e15}
    whole = all(point == int(point) for point in points)
    return pl.Series(variable, sorted(map(float, points))).cast(pl.Int64 if whole else pl.Float64)
