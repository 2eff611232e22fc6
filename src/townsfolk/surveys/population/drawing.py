"""Drawing the attributes that a population lacks, from the personas who share what is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from townsfolk.solve.arrays import Flags, Floats, Ints
from townsfolk.surveys.luck import luck
from townsfolk.surveys.personas import Personas
from townsfolk.surveys.population.matching import Match
from townsfolk.surveys.population.respondents import UNKNOWN, Group

Codes = NDArray[np.int16]


def complete(group: Group, matches: Sequence[Match], personas: Personas, seed: int) -> Personas:
    """Everyone with every attribute. A household's are drawn once, given one member who is picked by lot."""
    codes, people = group.codes.copy(order="F"), group.ids["person_id"].to_numpy()
    # Where no persona shares all that is known, these are given up from the last.
    priority = sorted(range(len(matches)), key=lambda a: (matches[a].ages is None, not matches[a].dimension))
    shared = [a for a, match in enumerate(matches) if match.unit == "household"]
    if (codes[:, shared] == UNKNOWN).any():
        homes = group.ids["household_id"].rle().struct.unnest()
        ids, sizes = homes["value"].to_numpy(), homes["len"].cast(pl.Int64).to_numpy()
        members = np.cumsum(sizes) - sizes + (luck(ids, seed, "member") * sizes).astype(np.int64)
        drawn = _draw(codes[members], personas, priority, luck(ids, seed, "household"))
        codes[:, shared] = np.repeat(drawn[:, shared], sizes, axis=0)
    codes = _draw(codes, personas, priority, luck(people, seed, "person"))
    return replace(personas, codes=codes, weights=np.ones(len(codes)))


def _draw(codes: Codes, personas: Personas, priority: Sequence[int], chances: Floats) -> Codes:
    known = codes != UNKNOWN
    patterns = np.sum([known[:, a].astype(np.int32) << a for a in priority], axis=0)
    picks = np.zeros(len(codes), np.int64)
    people = replace(personas, codes=codes, weights=chances)
    for pattern in pl.Series(patterns).unique().to_list():
        rows, given = np.flatnonzero(patterns == pattern), [a for a in priority if pattern >> a & 1]
        cells = people.cells(given)[rows]
        while len(rows):
            picks[rows], found = _pick(personas.cells(given), personas.weights, cells, chances[rows])
            rows, given = rows[~found], given[:-1]
            cells = people.take(rows, chances[rows]).cells(given)
    return np.asfortranarray(np.where(known, codes, personas.codes[picks]))


def _pick(keys: Ints, weights: Floats, cells: Ints, chances: Floats) -> tuple[Ints, Flags]:
    """For each cell, a row with that key, by weight, and whether there is any."""
    rows = np.flatnonzero(weights > 0)
    rows = rows[np.argsort(keys[rows], kind="stable")]
    distinct, firsts, groups = np.unique(keys[rows], return_index=True, return_inverse=True)
    # Each key's rows share one unit of the line, so that a rare key is drawn from as finely as a common one.
    edges = np.cumsum(weights[rows] / np.bincount(groups, weights[rows])[groups])
    group = np.minimum(np.searchsorted(distinct, cells), len(distinct) - 1)
    lasts = np.append(firsts[1:], len(rows)) - 1
    picks = np.clip(np.searchsorted(edges, group + chances, side="right"), firsts[group], lasts[group])
    return rows[picks], distinct[group] == cells
