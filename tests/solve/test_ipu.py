import numpy as np
from support.matrices import sparse

from townsfolk.solve.ipu import ipu

# The worked example of Ye and others (2009): two types of household, then three types of person.
HOUSEHOLDS = np.array(
    [
        [1, 0, 1, 1, 1],
        [1, 0, 1, 0, 1],
        [1, 0, 2, 1, 0],
        [0, 1, 1, 0, 2],
        [0, 1, 0, 2, 1],
        [0, 1, 1, 1, 0],
        [0, 1, 2, 1, 2],
        [0, 1, 1, 1, 0],
    ]
)
TARGETS = np.array([35.0, 65, 91, 65, 104])


def test_one_sweep_gives_the_published_weights():
    weights = ipu(sparse(HOUSEHOLDS), TARGETS, max_sweeps=1)
    np.testing.assert_allclose(weights, [12.37, 14.61, 8.05, 16.28, 16.91, 8.97, 13.78, 8.97], atol=0.005)


def test_converges_to_the_published_weights():
    weights = ipu(sparse(HOUSEHOLDS), TARGETS)
    np.testing.assert_allclose(weights, [1.36, 25.66, 7.98, 27.79, 18.45, 8.64, 1.47, 8.64], atol=0.01)
    np.testing.assert_allclose(weights @ HOUSEHOLDS, TARGETS, atol=0.01)


def test_unknown_and_unreachable_targets_are_skipped():
    matrix = np.column_stack([HOUSEHOLDS[:, :3], np.zeros(8)])
    weights = ipu(sparse(matrix), np.array([30, 50, np.nan, 7]), base=np.array([1.0, 2, 3, 1, 1, 1, 1, 1]))
    np.testing.assert_allclose(weights, [5, 10, 15, 10, 10, 10, 10, 10])


def test_a_zero_target_leaves_other_columns_reachable():
    weights = ipu(sparse(np.array([[1, 1], [0, 1]])), np.array([0.0, 10]))
    np.testing.assert_allclose(weights, [0, 10], atol=0.01)
