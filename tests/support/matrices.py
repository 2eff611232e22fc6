"""The solver's sparse matrices, from plain ones."""

import numpy as np

from townsfolk.solve.incidence import Incidence


def sparse(matrix):
    matrix = np.asarray(matrix, float)
    rows, columns = np.nonzero(matrix)
    return Incidence.of(rows, columns, matrix[rows, columns], matrix.shape)
