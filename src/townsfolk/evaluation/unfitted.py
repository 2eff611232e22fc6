"""How far a pool is from the tables before any fitting, which shows what the fitting did."""

import math

import numpy as np

from townsfolk.evaluation.fit import side_by_side
from townsfolk.evaluation.metrics import absolute_error
from townsfolk.fitting.ledger import Ledger
from townsfolk.solve.arrays import Floats
from townsfolk.study.zones import Zones


def unfitted_errors(ledger: Ledger, weights: Floats, zones: Zones, sizes: Floats) -> dict[str, float]:
    """Each table's `error`, were each zone to take its number of households from the pool as it stands."""
    typical, errors = ledger.incidence.totals(weights / weights.sum())[None], {}
    for number, target in enumerate(ledger.targets):
        if not (target.internal or target.soft):
            homes = np.bincount(zones.rows(target.level), sizes)
            want, got = side_by_side(target, ledger.tally(number, typical) * homes[:, None])
            known = ~np.isnan(want + got)
            if math.isfinite(error := absolute_error(want[known], got[known])):
                errors[target.name] = round(error, 6)
    return errors
