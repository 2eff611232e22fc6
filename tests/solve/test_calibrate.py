import numpy as np
from support.matrices import sparse

from townsfolk.solve.calibrate import Constraints, calibrate

GRID = sparse([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]])


def test_two_margins_give_what_iterative_proportional_fitting_gives():
    base, rows, columns = np.array([[10.0, 20.0], [30.0, 15.0]]), np.array([60, 40.0]), np.array([25, 75.0])
    expected = base.copy()
    for _ in range(200):
        expected *= (rows / expected.sum(axis=1))[:, None]
        expected *= columns / expected.sum(axis=0)
    result = calibrate(GRID, base.ravel(), Constraints.counts(np.r_[rows, columns], 1e-7))
    np.testing.assert_allclose(result.weights, expected.ravel(), rtol=1e-6)


def test_equal_constraints_share_a_conflict_and_a_softer_one_yields():
    twice = sparse([[1, 1]])
    equal = calibrate(twice, np.array([50.0]), Constraints.counts(np.array([90.0, 110.0]), 1e-4))
    uneven = calibrate(
        twice, np.array([50.0]), Constraints.counts(np.array([90.0, 110]), np.array([1, 9]) / 1e4)
    )
    np.testing.assert_allclose([equal.weights[0], uneven.weights[0]], [100, 92], atol=1e-3)


def test_a_mean_is_a_ratio_to_its_anchor():
    sizes = sparse([[1, 1], [1, 2], [1, 3]])
    mean = Constraints(np.array([100.0, 0]), np.full(2, 1e-7), np.array([0, 2.5]), np.array([0, 0]))
    weights = calibrate(sizes, np.full(3, 30.0), mean).weights
    np.testing.assert_allclose([weights.sum(), weights @ [1, 2, 3]], [100, 250], rtol=1e-6)
    np.testing.assert_allclose(weights[1] ** 2, weights[0] * weights[2])  # Geometric, as entropy demands.


def test_unknown_targets_are_free_and_zero_targets_are_emptied():
    result = calibrate(GRID, np.ones(4), Constraints.counts(np.array([0, 8, np.nan, np.nan]), 1e-7))
    np.testing.assert_allclose(result.weights, [0, 0, 4, 4], atol=1e-4)


def test_sparse_algebra_matches_dense():
    rng = np.random.default_rng(1)
    left, right = rng.poisson(0.6, (30, 7)).astype(float), rng.poisson(0.5, (7, 5)).astype(float)
    weights = rng.random(30)
    np.testing.assert_allclose((sparse(left) @ sparse(right)).totals(weights), weights @ left @ right)
    np.testing.assert_allclose(sparse(left).transposed().scores(weights), weights @ left)
    assert len(set(sparse(left).fingerprints())) == len(np.unique(left, axis=0))
