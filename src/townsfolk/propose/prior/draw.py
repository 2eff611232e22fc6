"""From a study to a pool."""

import numpy as np

from townsfolk.errors import InputError
from townsfolk.people.pool import Pool
from townsfolk.people.rules import Rules
from townsfolk.propose.prior.communal import communal_rates
from townsfolk.propose.prior.customs import infer_customs
from townsfolk.propose.prior.kinds import draw_households
from townsfolk.propose.prior.pyramid import read_pyramid
from townsfolk.propose.prior.roster import Households
from townsfolk.propose.prior.traits import read_traits
from townsfolk.streams import stream
from townsfolk.study.communal import has_residents
from townsfolk.study.study import Study

_FEWEST, _MOST = 6_000, 40_000


def draw_prior(study: Study, seed: int, size: int | None = None) -> Pool:
    """About `size` households that obey the study's rules, with weights that sum to 1."""
    pyramid = read_pyramid(study)
    customs = infer_customs(read_traits(study, pyramid))
    if has_residents(study):
        pyramid = pyramid * (1 - communal_rates(study))
    households = draw_households(customs, pyramid, size or _size_for(study), stream(seed, "prior"))
    return _obeying(households, study.rules).with_total_weight(1)


def _size_for(study: Study) -> int:
    """Every later step takes time in proportion to the pool, so a small population gets a small one."""
    asked = study.households or study.people
    return _MOST if asked is None or study.zones.zoned else min(max(2 * asked, _FEWEST), _MOST)


def _obeying(households: Households, rules: Rules) -> Pool:
    pool = households.pool()
    broken = rules.broken_in(pool)
    obeys = np.ones(len(pool), bool)
    obeys[broken["household_id"].to_numpy()] = False
    if not obeys.any():
        rule, message = broken.group_by("rule", "message").len().sort("len", "rule", "message").row(-1)[:2]
        raise InputError(
            f"No built-in household obeys the study's rules. The one most often broken is {rule} "
            f"({message}). Loosen or remove it."
        )
    return households.keep(obeys).pool()
