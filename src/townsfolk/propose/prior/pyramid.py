"""A smooth population by sex and single year of age, from whatever age tables a study has."""

import numpy as np
import polars as pl

from townsfolk.people.roles import SEXES
from townsfolk.propose.prior.ages import AGES, survival, youth_of
from townsfolk.propose.prior.margins import read_margins, read_mean_size
from townsfolk.solve.arrays import Floats
from townsfolk.solve.graduate import graduate
from townsfolk.study.study import Study

# The very old were born into smaller cohorts, and lived through higher mortality than today's.
_OLD_COHORTS = np.exp(-0.035 * np.maximum(AGES - 70, 0))
GRID = pl.DataFrame({"age": np.tile(AGES, 2).astype(np.int16), "sex": np.repeat(SEXES, len(AGES))})


def read_pyramid(study: Study) -> Floats:
    """Shares as [sex, age]. What the tables leave open, such as the top band, follows a stable population."""
    margins, mean_size = read_margins(study, "person", GRID), read_mean_size(study)
    youth = 0.2 if mean_size is None else float(np.interp(mean_size, [2.2, 4, 5.5], [0.15, 0.3, 0.43]))
    for _ in range(3):  # Each pass finds how young the place is, which sets the next one's stable population.
        growth = np.interp(youth, [0.15, 0.45], [-0.006, 0.035])
        pyramid = survival(youth) * np.exp(-growth * AGES) * _OLD_COHORTS
        for margin in margins * 3:
            pyramid *= margin.factors(pyramid.ravel()).reshape(pyramid.shape)
        youth = youth_of(pyramid)
    edges = np.zeros(len(AGES), bool)
    for margin in margins:
        edges[1:] |= np.diff(margin.cells.reshape(pyramid.shape)).any(axis=0)
    return graduate(pyramid / pyramid.sum(), np.r_[0, np.flatnonzero(edges)])
