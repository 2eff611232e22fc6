"""Of the bands that a table lists, those that cover its range once, with the rest as a check."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from townsfolk.errors import InputError, listed
from townsfolk.people.categories import Category, Condition
from townsfolk.people.roles import FEMALE, MALE, MAX_AGE
from townsfolk.study.tables.block import Block, Field, Log
from townsfolk.study.tables.labels.bands import Band
from townsfolk.study.tables.labels.facets import BANDED
from townsfolk.study.tables.values.axis import Partition
from townsfolk.study.tables.values.cube import Margin

_PARENTS = {"mother_age": FEMALE, "father_age": MALE}


@dataclass(frozen=True, eq=False)
class Bands:
    block: Block
    field: Field
    margin: Margin
    log: Log

    def partition(self, bands: dict[int, Band]) -> Partition:
        role = self.field.role
        variable, least = "age_at_birth" if role in _PARENTS else role, BANDED[role]
        bands = self._complete(self._possible(bands, least), least)
        chosen = _tile(bands, least)
        result = Partition(name=variable, categories={})
        self._check(bands, chosen, result, least)
        tiles = [bands[i] for i in chosen]
        low, high = tiles[0].low, tiles[-1].high
        if len(tiles) > 1 and high is not None and _is_open_top(role, *tiles[-2:]):
            self.log.notes.append(f"The top {variable}, {str(tiles[-1])!r}, is taken to be open-ended.")
            tiles[-1], high = replace(tiles[-1], high=None, label=str(tiles[-1])), None
        if len(tiles) > 1 and low is not None and (least is None or (role == "head_age" and low <= 18)):
            self.log.notes.append(f"The lowest {variable}, {str(tiles[0])!r}, is taken to be open-ended.")
            tiles[0], low = replace(tiles[0], low=None, label=str(tiles[0])), None
        if len(tiles) > 1 and role == "size":
            high = None  # A table of sizes stops where the households do.
        if high is not None or (low is not None and low != least):
            result.universe, result.partial = (
                (Condition(variable, None if low == least else low, high),),
                True,
            )
            self.log.notes.append(f"It covers only those whose {result.universe[0]}.")
        if role in _PARENTS:
            result.universe += (Condition("parent_sex", values=(_PARENTS[role],)),)
        for i, band in zip(chosen, tiles, strict=True):
            result.categories[i] = Category(str(band), (Condition(variable, band.low, band.high),))
        return result

    def _possible(self, bands: dict[int, Band], least: int | None) -> dict[int, Band]:
        kept, role = {}, self.field.role
        for i, band in bands.items():
            empty = not self.margin.totals[i] > 0
            below = least is not None and band.high is not None and band.high < least
            if not below and (band.low or 0) <= MAX_AGE and (least is None or (band.low or 0) >= 0):
                kept[i] = band
            elif empty:
                self.log.left_out.append(f"{str(band)!r} is not a possible {role}, and has no one in it.")
            else:
                fix = (
                    "Empty dwellings are not households: set it to 0"
                    if role == "size" and below
                    else "Correct the label"
                )
                raise self.block.error(
                    self.field,
                    i,
                    f"{str(band)!r} is not a possible {role}, but its figure is "
                    f"{self.margin.totals[i]:g}. {fix}, or remove the row.",
                )
        if not kept:
            raise self.block.error(self.field, 0, f"no label is a possible {role}. Correct the labels.")
        return kept

    def _complete(self, bands: dict[int, Band], least: int | None) -> dict[int, Band]:
        """Fill in the ends that a band leaves to its neighbors."""
        if any(band.low is band.high is None for band in bands.values()):
            # Eurostat's open class starts where a country's figures stop.
            known = [
                b.high for i, b in bands.items() if b.high is not None and not np.isnan(self.margin.totals[i])
            ]
            top = max(known, default=-1)
            bands = {
                i: Band(top + 1, None) if b.low is b.high is None else b
                for i, b in bands.items()
                if (b.low or 0) <= top
            }
        lows = sorted(band.low for band in bands.values() if band.low is not None)
        steps = set(np.diff(lows).tolist())
        if len(lows) > 3 and steps in ({5}, {10}) and all(b.high in (b.low, None) for b in bands.values()):
            self.log.notes.append(f"Each label is taken to be the start of a band of {max(steps)}.")
            return {
                i: Band(b.low, None if b.low == lows[-1] else (b.low or 0) + max(steps) - 1)
                for i, b in bands.items()
            }
        closed = [band for band in bands.values() if band.high is not None and band.low != band.high]
        if len(closed) >= 5 and all(band.high in lows for band in closed):
            self.log.notes.append(
                "Each band ends where the next begins, and is taken to stop just short of it."
            )
            bands = {
                i: replace(b, high=(b.high or 0) - 1, label=str(b)) if b in closed else b
                for i, b in bands.items()
            }
        highs = {band.high for band in bands.values()}
        completed = {}
        for i, band in bands.items():
            low = band.low
            if low is not None and band.over and low - 2 in highs and low - 1 not in highs:
                low -= 1
            if least is not None:
                low = max(low or 0, least)
            completed[i] = Band(low, band.high, str(band))
        return completed

    def _check(self, bands: dict[int, Band], chosen: list[int], result: Partition, least: int | None) -> None:
        """A band outside the tiling must be the sum of its parts, and the tiling must have no holes."""
        sums, strays = [], []
        for i in (i for i in bands if i not in chosen):
            low, high = _span(bands[i])
            parts = [j for j in chosen if _span(bands[j])[0] <= high and _span(bands[j])[1] >= low]
            exact = (_span(bands[parts[0]])[0], _span(bands[parts[-1]])[1]) == (low, high)
            alone = (self.margin.values[i] > 0) & ~self.margin.rows[parts].any(axis=0)
            if alone.any():
                raise InputError(
                    f"{self.block.source}, row {self.margin.rows[i][alone].min()}: {str(bands[i])!r} stands "
                    f"where other rows have {listed((bands[j] for j in parts), 3)}. Use the same bands "
                    'throughout, or mark the narrower ones "ignore" under `labels` in study.toml.'
                )
            if exact and self.margin.adds_up(i, parts):
                sums.append(bands[i])
                continue
            strays.append(bands[i])
            message = (
                f"the bands {str(bands[i])!r} and {str(bands[parts[0]])!r} overlap. Correct the "
                f"labels, so that each {result.name} is in one band."
            )
            result.doubts.append(self.block.error(self.field, i, message))
        for before, after in itertools.pairwise(chosen):
            low, high = _span(bands[before])[1] + 1, _span(bands[after])[0] - 1
            rare = least is None or low >= (6 if result.name in ("size", "minors", "adults") else 95)
            if low <= high and not rare:
                message = (
                    f"no band holds {result.name} {Band(int(low), int(high))}. Add the missing "
                    "row, with 0 if it is empty."
                )
                result.doubts.append(self.block.error(self.field, after, message))
        if sums:
            self.log.left_out.append(f"These wider bands agree with the narrower ones: {listed(sums)}.")
        if strays:
            self.log.left_out.append(f"These bands overlap others that make up the total: {listed(strays)}.")


def _span(band: Band) -> tuple[float, float]:
    return -math.inf if band.low is None else band.low, math.inf if band.high is None else band.high


def _tile(bands: dict[int, Band], least: int | None) -> list[int]:
    """The bands, in order, that do not overlap and cover most; of those, the finest and first listed."""
    spans = {i: _span(band) for i, band in bands.items()}
    best: list[tuple[float, tuple[float, int, int], Sequence[int]]] = [(-math.inf, (0, 0, 0), ())]
    for i in sorted(spans, key=lambda i: spans[i][1]):
        low, high = spans[i]
        _, (covered, count, order), before = next(e for e in reversed(best) if e[0] < low or not e[2])
        # An open end counts for little, or "65+" would displace bands that stop at 99.
        width = (
            min(high, max(low, 84)) - max(low, -84) + 1
            if high == math.inf or low == -math.inf
            else high - low + 1
        )
        score = (covered + width, count + 1, order - i)
        if score > best[-1][1]:
            best.append((high, score, (*before, i)))
    return list(best[-1][2])


def _is_open_top(role: str, below: Band, top: Band) -> bool:
    if role in ("age", "head_age"):  # Tables that stop at 64 or 74 mean it, but "65" after "18-64" is "65+".
        return (top.high or 0) >= 80 or (
            (top.high or 0) >= 60 and top.low == top.high and below.low != below.high
        )
    return BANDED[role] is None or top.low == top.high
