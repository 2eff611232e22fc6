import itertools

import numpy as np
import pytest
from support.matrices import sparse

from townsfolk.solve.repair import Neighbors, repair
from townsfolk.solve.rounding import round_weights, spread_copies


def test_rounding_keeps_every_run_and_is_unbiased():
    weights = np.array([0.125, 0.0, 2.5, 0.375, 1.0, 0.75])
    draws = np.array([round_weights(weights, offset / 8) for offset in range(8)])
    np.testing.assert_array_equal(draws.mean(axis=0), weights)
    for start, end in itertools.combinations(range(7), 2):
        assert (np.abs(draws[:, start:end].sum(axis=1) - weights[start:end].sum()) < 1).all()


def test_copies_take_turns_among_members_and_respect_their_room():
    starts, members, shares = np.array([0, 4]), np.arange(4), np.full(4, 0.25)
    offsets, room, given = np.zeros(1), np.array([1, 99, 99, 99]), np.zeros(4)
    for _ in range(40):
        chosen, counts = spread_copies(np.array([1]), starts, members, shares, offsets, room)
        np.add.at(given, chosen, counts)
    assert given[0] == 1 and given.sum() == 40 and given[1:].min() >= 9


@pytest.mark.parametrize("seed", range(10))
def test_repair_meets_totals_that_some_whole_rows_give(seed):
    rng = np.random.default_rng(seed)
    matrix = np.c_[np.ones(300), np.eye(4)[np.sort(rng.integers(0, 4, 300))], rng.poisson(0.7, (300, 5))]
    incidence = sparse(matrix)
    wanted, weights = rng.multinomial(150, np.full(300, 1 / 300)) @ matrix, np.full(300, 0.5)
    copies, room, ones = round_weights(weights, 0.3), np.full(300, 2), np.ones(10)
    neighbors = Neighbors.of(incidence, weights, matrix[:, 1:5].argmax(axis=1))
    settings = {"costs": ones, "prices": ones, "slack": ones / 2, "patience": 1000, "rng": rng}
    repair(incidence, neighbors, weights, copies, room, copies @ matrix - wanted, **settings)
    np.testing.assert_array_equal(copies @ matrix, wanted)
    assert copies.min() >= 0 and copies.max() <= 2
