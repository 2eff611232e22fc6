"""A place's traits, read from its tables by way of a small trial pool."""

import numpy as np

from townsfolk.people.derived import HOUSEHOLD_VARIABLES, describe_households
from townsfolk.propose.prior.ages import youth_of
from townsfolk.propose.prior.customs import Traits, infer_customs
from townsfolk.propose.prior.kinds import draw_households
from townsfolk.propose.prior.margins import read_margins, read_mean_size
from townsfolk.solve.arrays import Floats
from townsfolk.streams import stream
from townsfolk.study.study import Study

_TRIAL_SIZE = 2000


def read_traits(study: Study, pyramid: Floats) -> Traits:
    """The trial pool translates any scheme of household types, and supplies what no table says."""
    youth = youth_of(pyramid)
    extended, alone = (float(np.interp(youth, [0.15, 0.28], ends)) for ends in ([0.08, 0.27], [0.28, 0.1]))
    usual = Traits(youth=youth, extended=extended, alone=alone, lone_parents=0.2)
    # A fixed stream, so that the customs depend on the tables and not on the seed.
    trial = draw_households(infer_customs(usual), pyramid, _TRIAL_SIZE, stream(0, "trial")).pool()
    homes = describe_households(trial.persons.lazy(), HOUSEHOLD_VARIABLES).sort("household_id").collect()
    margins, mean_size = read_margins(study, "household", homes), read_mean_size(study)
    weights, sizes = trial.households["weight"].to_numpy(), homes["size"].to_numpy()
    for _ in range(10):
        if mean_size:  # One Newton step of an exponential tilt.
            mean = np.average(sizes, weights=weights)
            step = (mean_size - mean) / (np.average((sizes - mean) ** 2, weights=weights) + 1)
            weights = weights * np.exp(np.clip(step, -0.2, 0.2) * (sizes - mean))
        for margin in margins:
            weights = weights * margin.factors(weights)

    def share(*families: str) -> float:
        return float(np.average(homes["family"].is_in(families), weights=weights)) + 1e-9

    return Traits(
        youth=youth,
        extended=share("Extended family"),
        alone=share("One-person"),
        lone_parents=share("Lone parent") / share("Lone parent", "Couple with children"),
    )
