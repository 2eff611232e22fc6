"""From bands to single years, and moving people onto those years."""

import numpy as np

from townsfolk.solve.graduate import graduate
from townsfolk.solve.settle import round_pyramid, settle


def test_settling_moves_people_as_little_as_sorting_would():
    rng = np.random.default_rng(1)
    ages, wanted = (rng.integers(0, 30, 3000).astype(np.uint8) for _ in range(2))
    surplus = (np.bincount(ages) - np.bincount(wanted))[None]
    moved, leeway = ages.copy(), np.tile(np.array([0, 29, 0], np.uint8), (3000, 1))
    settle(moved, np.zeros(3000, np.uint8), leeway, np.zeros(30, np.int64), surplus)
    np.testing.assert_array_equal(np.sort(moved), np.sort(wanted))
    assert np.abs(moved - ages.astype(int)).sum() == np.abs(np.sort(wanted) - np.sort(ages).astype(int)).sum()


def test_settling_keeps_within_each_persons_leeway():
    ages, sexes = np.array([0, 0, 0], np.uint8), np.zeros(3, np.uint8)
    leeway, surplus = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]], np.uint8), np.array([[3, -1], [-2, 0]])
    settle(ages, sexes, leeway, np.zeros(2, np.int64), surplus)
    assert (ages.tolist(), sexes.tolist(), surplus.tolist()) == ([0, 0, 1], [0, 1, 0], [[1, 0], [-1, 0]])


def test_a_rounded_pyramid_keeps_whole_band_totals():
    people = np.array([[0.5, 0.7, 1.8, 2.25, 2.75], [1.5, 1.3, 0.2, 0.4, 0.6]])
    assert np.add.reduceat(round_pyramid(people), [0, 3], axis=1).tolist() == [[3, 5], [3, 1]]


def test_graduation_keeps_band_totals_and_removes_the_step():
    smooth = graduate(np.repeat([[100.0, 200.0, 50.0]], 10, axis=1), np.array([0, 10, 20]))
    np.testing.assert_allclose(smooth.reshape(3, 10).sum(axis=1), [1000, 2000, 500])
    assert np.abs(np.diff(smooth)).max() < 45
