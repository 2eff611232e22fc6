"""The age scale that the prior works in, and the curves on it that all its parts use."""

import numpy as np

from townsfolk.solve.arrays import Floats, Ints

OLDEST = 107
AGES = np.arange(OLDEST + 1)
MAN, WOMAN = 0, 1  # Positions in `roles.SEXES`, and rows of every [sex, age] array.


def rising(x: Floats | Ints, midpoint: float | Floats, width: float) -> Floats:
    """A logistic curve from 0 to 1, which covers 12% to 88% within two widths of its midpoint."""
    return np.asarray(1 / (1 + np.exp((midpoint - x) / width)))


def youth_of(pyramid: Floats) -> float:
    """The share of females who are under 15. Migrant workers distort the share among males."""
    return float(pyramid[WOMAN, :15].sum() / pyramid[WOMAN].sum())


def survival(youth: float) -> Floats:
    """Gompertz survivors as [sex, age]. Lives are shorter where more people are under 15, and for men."""
    modes = np.interp(youth, [0.15, 0.45], [89, 79]) - np.array([[5], [0]])
    frailty = 0.004 * np.maximum(AGES - 85, 0) ** 2  # The curve alone leaves too many centenarians.
    return np.asarray(np.exp(-np.exp((AGES - modes) / (9 + (90 - modes) / 7)) - frailty))
