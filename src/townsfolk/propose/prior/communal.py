"""Who lives in halls, barracks, prisons and care homes."""

import numpy as np
import polars as pl

from townsfolk.people.pool import Pool
from townsfolk.propose.prior.ages import AGES, rising
from townsfolk.propose.prior.pyramid import GRID, read_pyramid
from townsfolk.solve.arrays import Floats
from townsfolk.study.study import Study

# Care homes are everywhere, but schools, halls and prisons crowd into a few zones, whose own age tables
# call for them. This share of their rates is left for any other zone.
_IN_A_USUAL_ZONE = 0.35


def communal_rates(study: Study) -> Floats:
    """The share of people in a communal establishment, as [sex, age]. docs/prior.md has the sources."""
    boarding = 0.012 * rising(AGES, 13, 1.3) * (1 - rising(AGES, 18, 1))
    halls = 0.16 * rising(AGES, 17.9, 0.35) * np.exp(-np.maximum(AGES - 19, 0) / 2.2)
    working_age = np.array([[0.016], [0.004]]) * rising(AGES, 18, 1) * np.exp(-np.maximum(AGES - 25, 0) / 20)
    care = np.array([[0.4], [0.65]]) * rising(AGES, 95, 5.8)
    clustered = 0.0006 + boarding + halls + working_age
    return np.asarray(care + clustered * (_IN_A_USUAL_ZONE if study.zones.zoned else 1))


def communal_pool(study: Study) -> Pool:
    """One resident of each sex and age, weighted by how many such residents the place would have."""
    weights = (read_pyramid(study) * communal_rates(study)).ravel()
    ids = pl.int_range(len(weights), eager=True).alias("household_id")
    return Pool(
        persons=GRID.select(ids, "age", "sex", relationship=pl.lit(None, pl.String)),
        households=pl.DataFrame(ids).with_columns(weight=weights / weights.sum(), origin=pl.lit("communal")),
    )
