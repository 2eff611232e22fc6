"""The solver's kinds of array. Apart from `jit`, so that using them imports no numba."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def add_up(values: Floats, parents: Ints) -> Floats:
    """Each row of `values`, summed into its parent's row."""
    sums = np.zeros((parents.max() + 1, *values.shape[1:]))
    np.add.at(sums, parents, values)
    return sums
