"""Turns written households into a pool: varied, fitted to the study, and joined with the prior."""

import numpy as np
import polars as pl

from townsfolk.fitting import weigh
from townsfolk.people.pool import Pool, join_pools
from townsfolk.propose.model.vary import vary
from townsfolk.propose.prior import communal_pool
from townsfolk.solve.arrays import Floats
from townsfolk.streams import stream
from townsfolk.study.communal import has_residents
from townsfolk.study.study import Study

FILLER = 0.1  # The prior's starting weight beside the model's households. It grows where those fall short.
IS_PRIVATE = pl.col("origin") != "communal"


def with_weights(pool: Pool, weights: Floats) -> Pool:
    return Pool(persons=pool.persons, households=pool.households.with_columns(weight=pl.Series(weights)))


class Mixer:
    def __init__(self, study: Study, seed: int, prior: Pool) -> None:
        self._study, self._seed = study, seed
        self._residents = [communal_pool(study).with_total_weight(0.02)] if has_residents(study) else []
        self.reference = self._weighed(prior.with_total_weight(1)).keep(IS_PRIVATE)

    def fit(self, written: Pool) -> Pool:
        """The study fitted with the model's households, then the prior's, then any communal residents."""
        varied = vary(written, self._study.rules, stream(self._seed, "vary"))
        return self._weighed(varied.with_total_weight(1 - FILLER), self.reference.with_total_weight(FILLER))

    def mix(self, fitted: Pool, share: float) -> Pool:
        """Adds weight to the prior until the model has no more than its share. Both parts fit the tables."""
        pool = fitted.keep(IS_PRIVATE)
        weights, prior = pool.households["weight"].to_numpy(), self.reference.households["weight"].to_numpy()
        kept = min(share * weights.sum() / (weights[: -len(prior)].sum() or np.inf), 1.0)
        return with_weights(pool, kept * weights + (1 - kept) * np.pad(prior, (len(weights) - len(prior), 0)))

    def _weighed(self, *parts: Pool) -> Pool:
        pool = join_pools([*parts, *self._residents])
        return with_weights(pool, weigh(self._study, pool).weights)
