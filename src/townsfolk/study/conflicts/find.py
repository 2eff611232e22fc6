"""Comparisons between tables. None knows a table by name: each follows from the tables' conditions."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from townsfolk.people.categories import Condition
from townsfolk.people.derived import HOUSEHOLD_VARIABLES, IN_A_HOUSEHOLD
from townsfolk.solve.arrays import Flags, Floats
from townsfolk.study.conflicts.controls import compare_controls
from townsfolk.study.conflicts.figures import Figures
from townsfolk.study.conflicts.overlap import classify_grid, enclosed_sets, related
from townsfolk.study.conflicts.wording import Disagreement, amount, name_cells, summarize
from townsfolk.study.study import Conflict, Study
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

# Offices move each cell by one or two to protect privacy, so a sum of n cells moves as the root of n.
_NOISE_PER_CELL = 6.0
_MAX_LINKS = 1_000_000
_EXACT = 1e-6


def find_conflicts(study: Study) -> list[Conflict]:
    """Statements, each with both numbers, of where the tables cannot all be true."""
    tables = [_scoped(target, study) for target in study.targets if not target.soft and not target.given]
    counts = [target for target in tables if target.measure in ("count", "share")]
    found = list(_totals([target for target in counts if target.measure == "count"], study.zones))
    for a, b in itertools.combinations(counts, 2):
        if related(a, b):
            found += _cells(a, b, study.zones)
    for summary, table in itertools.product(tables, counts):
        if summary.of and not summary.dimensions and related(summary, table):
            found += _mean(summary, table, study.zones)
    return summarize([*found, *compare_controls(study)])


def _scoped(target: Target, study: Study) -> Target:
    """The table with its whole universe spelled out: a variable limits it to those who have a value."""
    universe = list(target.universe)
    if target.unit == "person" and target.variables & (HOUSEHOLD_VARIABLES | {"relationship"}):
        universe.append(IN_A_HOUSEHOLD)
    for attribute in study.attributes:
        if attribute.name in target.variables:
            if attribute.applies_to is None and attribute.unit == "person":
                universe.append(Condition(f"_has_{attribute.name}", 1, 1))
            universe += attribute.applies_to or ()
    return replace(target, universe=tuple(dict.fromkeys(universe)))


def _side_by_side(a: Target, b: Target, zones: Zones) -> tuple[Figures, Figures, Sequence[str]] | None:
    """Both tables at the coarser of their levels, and that level's zones."""
    coarser = max(a, b, key=lambda target: zones.depth(target.level))
    first, second = Figures.of(a, zones, coarser.level), Figures.of(b, zones, coarser.level)
    return (first, second, coarser.zones) if first and second else None


def _name(target: Target, codes: Sequence[str]) -> str:
    return target.name if len(target.zones) == len(codes) else f"{target.name}, added up over its zones,"


def _gaps(
    tables: tuple[Target, Target],
    codes: Sequence[str],
    gap: Floats,
    noise: float,
    state: Callable[[int], str],
) -> Iterator[Disagreement]:
    """The zones with a gap above 0, the small gaps apart from the large."""
    for small, chosen in ((False, gap > noise), (True, (gap > 0) & (gap <= noise))):
        found = np.flatnonzero(chosen)
        if rows := found[np.argsort(-gap[found], kind="stable")].tolist():
            yield Disagreement(
                tables=(tables[0].name, tables[1].name),
                statement=state(rows[0]),
                size=gap[rows[0]],
                zones=tuple(codes[row] for row in rows),
                small=small,
            )


def _noise(codes: Sequence[str], *sides: tuple[Target, int]) -> float:
    cells = sum(count * len(target.zones) / len(codes) for target, count in sides)
    return _NOISE_PER_CELL * float(np.sqrt(cells))


def _totals(counts: Sequence[Target], zones: Zones) -> Iterator[Disagreement]:
    """Each table against the first at the finest level that counts the same units."""
    first: dict[object, Target] = {}
    for target in sorted(counts, key=lambda target: zones.depth(target.level)):
        reference = first.setdefault((target.unit, frozenset(target.universe)), target)
        if reference is not target:
            links = np.ones((reference.cell_count + 1, target.cell_count + 1), bool)
            links[-1] = links[:, -1] = False
            yield from _compare(reference, target, zones, links, totals=True)


def _cells(a: Target, b: Target, zones: Zones) -> Iterator[Disagreement]:
    grid = classify_grid(a, b) if a.cell_count * b.cell_count <= _MAX_LINKS else None
    if grid is not None:
        links = np.zeros((a.cell_count + 1, b.cell_count + 1), bool)
        links[grid["_a"].to_numpy(), grid["_b"].to_numpy()] = True
        links[-1, -1] = False
        yield from _compare(a, b, zones, links, totals=set(a.universe) != set(b.universe))


def _compare(a: Target, b: Target, zones: Zones, links: Flags, totals: bool) -> Iterator[Disagreement]:
    """Hall's condition: a set of cells holds no more units than the cells that those units must be in.

    The last row and column of `links` are the outside of each universe, which has room for any number.
    """
    if not (sides := _side_by_side(a, b, zones)):
        return
    first, second, codes = sides
    same_universe = not links[-1].any() and not links[:, -1].any()
    if first.shares or second.shares:
        if not same_universe:
            return
        first, second = first.as_shares(), second.as_shares()
    forward = _Comparison(a, b, first, second, links, codes, same_universe)
    backward = _Comparison(b, a, second, first, links.T, codes, same_universe)
    yield from forward.equalities(totals)
    yield from forward.bounds()
    yield from backward.bounds()


class _Comparison:
    """Sets of cells of `a` against the sets of cells of `b` that enclose them, as [zone, set]."""

    def __init__(
        self,
        a: Target,
        b: Target,
        first: Figures,
        second: Figures,
        links: Flags,
        codes: Sequence[str],
        same_universe: bool,
    ) -> None:
        self.a, self.b, self.codes, self.shares = a, b, codes, first.shares
        inner, outer = enclosed_sets(links[:-1])
        closed = ~outer[:, -1]
        self.inner, self.outer = inner[closed], outer[closed, :-1]
        strangers = np.column_stack([~self.inner, np.ones(len(self.inner), bool)]).astype(np.float32)
        self.equal = ~((strangers @ links[:, :-1] > 0) & self.outer).any(axis=1)

        self.left, self.left_known, left_slack = first.within(self.inner)
        self.right, self.right_known, right_slack = second.within(self.outer)
        self.slack = left_slack + right_slack + _EXACT
        self.gap = self.left - self.right
        # An unknown cell can make up any shortfall on its own side.
        self.gap[np.where(self.gap > 0, ~self.right_known, ~self.left_known)] = 0
        self.whole = self.outer.all(axis=1) & self.equal
        if same_universe and not self.shares:
            # A gap that only mirrors the gap between the totals is not stated again.
            ours, theirs = first.values.sum(axis=1)[:, None], second.values.sum(axis=1)[:, None]
            ratio = np.divide(ours, theirs, out=np.ones_like(ours), where=ours * theirs > 0)
            own = (self.left - self.right * ratio) * np.sign(self.gap)
            self.gap[(own <= self.slack + np.abs(ratio - 1) * self.right / 10) & ~self.whole] = 0

    def equalities(self, totals: bool) -> Iterator[Disagreement]:
        """Where the two sets are the same units."""
        for k in np.flatnonzero(self.equal & (totals | ~self.whole)).tolist():
            yield from self._state(k, np.abs(self.gap[:, k]), ", which are the same")

    def bounds(self) -> Iterator[Disagreement]:
        """Where the first set is only part of the second, by more than an equality already explains."""
        for k in np.flatnonzero(~self.equal).tolist():
            around = self.equal & (self.outer | ~self.outer[k]).all(axis=1)
            explained = self.gap[:, around].max(axis=1, initial=0)
            gap = np.where(self.gap[:, k] - explained > self.slack[:, k], self.gap[:, k], 0)
            yield from self._state(k, gap, ", which must include them")

    def _state(self, k: int, gap: Floats, relation: str) -> Iterator[Disagreement]:
        a, b = self.a, self.b
        inner, outer = np.flatnonzero(self.inner[k]).tolist(), np.flatnonzero(self.outer[k]).tolist()

        def state(row: int) -> str:
            left, right = name_cells(a, inner), name_cells(b, outer)
            ours = amount(self.left[row, k], a, self.shares, self.left_known[row, k])
            theirs = amount(self.right[row, k], b, self.shares, self.right_known[row, k])
            return (
                f"{_name(a, self.codes)} has {ours} {left}, but "
                f"{_name(b, self.codes)} has {theirs} {right}"
                f"{relation if left != right else ''}"
            )

        noise = 0 if self.shares else _noise(self.codes, (a, len(inner)), (b, len(outer)))
        return _gaps((a, b), self.codes, np.where(gap > self.slack[:, k], gap, 0), noise, state)


def _mean(summary: Target, table: Target, zones: Zones) -> Iterator[Disagreement]:
    """A mean or a sum against the least and the most that a table's categories allow."""
    same_units = set(summary.universe) == set(table.universe)
    if not same_units or (summary.measure, table.measure) == ("sum", "share") or not summary.of:
        return
    grid, sides = classify_grid(summary, table), _side_by_side(summary, table, zones)
    if grid is None or sides is None or not grid[summary.of].dtype.is_numeric():
        return
    stated, counts, codes = sides
    if summary.measure == "mean":
        counts = counts.as_shares()
    value = stated.values[:, 0]
    for sign, extreme, words in ((1, pl.min, "at least"), (-1, pl.max, "at most")):
        found = grid.filter(pl.col("_b") < table.cell_count).group_by("_b").agg(extreme(summary.of))
        ends = np.zeros(table.cell_count)
        ends[found["_b"].to_numpy()] = found[summary.of].to_numpy()
        bound = counts.values @ ends
        leverage = np.abs(ends - bound[:, None] * counts.shares).sum(axis=1)
        gap = sign * (bound - value)

        def state(row: int, bound: Floats = bound, words: str = words) -> str:
            return (
                f"{_name(summary, codes)} gives a {summary.measure} {summary.of} of {value[row]:,.10g}, but "
                f"{_name(table, codes)} implies {words} {round(bound[row], 2):,.10g}"
            )

        beyond = gap > stated.slack + counts.slack * leverage + _EXACT
        yield from _gaps((summary, table), codes, np.where(beyond, gap, 0), 0, state)
