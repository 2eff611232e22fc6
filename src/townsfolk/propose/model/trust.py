"""How far to rely on a model, judged from what it wrote and never from its name.

Two tests: does its profile make sense, and do its households differ from the prior's by no more than real
places differ from one another, once both are fitted to the same tables?
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from townsfolk.people.categories import Dimension
from townsfolk.people.derived import UN_TYPES
from townsfolk.people.pool import Pool
from townsfolk.propose.model.distributions import tally_all
from townsfolk.propose.model.profile import PARTS, soft_table
from townsfolk.solve.arrays import Floats
from townsfolk.study.target import Target

TRUSTED_SHARE = 0.65  # The rest stays with the prior: an average of two independent guesses beats either.
SENSIBLE_PARTS = 3
MAX_DISTANCE = 0.14
MAX_HARM = 0.01
MAX_DOUBTED_SHARE = 0.25

# A part of a profile is senseless beyond these.
MAX_SUM_ERROR = 0.1
MAX_IMPOSSIBLE = 0.03
MAX_PART_DISTANCE = 0.3
MAX_DIP = 0.25  # Between two peaks, as a share of the higher.

_DECADES, _SIZES = Dimension.of_bands("age", range(0, 90, 10)), Dimension.of_bands("size", range(1, 8))
_STRUCTURE = (
    *PARTS,
    soft_table("age_by_size", "person", _DECADES, _SIZES),
    soft_table("age_by_type", "person", _DECADES, UN_TYPES),
    soft_table("size_by_type", "household", _SIZES, UN_TYPES),
)


@dataclass(frozen=True)
class Verdict:
    trusted: bool
    share: float  # Of the pool's weight.
    note: str


class Judge:
    def __init__(self, reference: Pool) -> None:
        """`reference` is the prior, fitted to the study."""
        self._usual = _structure(reference)

    def sensible(self, part: Target) -> Target | str:
        """The part without its impossible cells, or why it makes no sense."""
        stated = part.values.reshape(-1, part.shape[-1])
        usual = self._usual[part.name].reshape(stated.shape)
        sums = stated.sum(axis=1, keepdims=True)
        if np.abs(sums - 1).max() > MAX_SUM_ERROR:
            return f"its figures sum to {100 * sums.flat[np.abs(sums - 1).argmax()]:.0f}%"
        if not part.given and _dip(part.dimensions[0], stated[0]) > MAX_DIP:
            return "it has two peaks"
        bases = usual.sum(axis=1, keepdims=True)
        impossible = (usual == 0) & (bases > 0)
        if (stated * impossible).sum(axis=1).max() > MAX_IMPOSSIBLE:
            return (
                f"it has too many in {part.labels[(stated * impossible).argmax()]}, which the prior never has"
            )
        if (distance := _distance(stated / sums * bases, usual)) > MAX_PART_DISTANCE:
            return f"it puts {distance:.0%} in other cells than the tables and the prior imply"
        return replace(part, values=np.where(impossible, 0, stated).reshape(1, -1))

    def verdict(self, fitted: Pool, profile: Sequence[Target]) -> Verdict:
        """On a model, from its households fitted to the study, and the sensible parts of its profile."""
        structure = _structure(fitted)
        distance = float(np.mean([_distance(structure[name], usual) for name, usual in self._usual.items()]))
        evidence = (
            f"{len(profile)} of its profile's tables made sense ({SENSIBLE_PARTS} are needed), and who lives "
            f"with whom in its households is {distance:.3f} from the prior (the limit is {MAX_DISTANCE})"
        )
        if len(profile) >= SENSIBLE_PARTS and distance <= MAX_DISTANCE:
            return Verdict(True, TRUSTED_SHARE, f"The model was trusted: {evidence}.")
        # Mixing in a share s of something a distance d away moves the result by s × d at most. Only a part
        # of the fitted pool is the model's, since the prior filled in.
        weights = fitted.households["weight"].to_numpy()
        own = weights[(fitted.households["origin"] == "model").to_numpy()].sum() / weights.sum()
        share = round(min(float(own) * MAX_HARM / max(distance, MAX_HARM), MAX_DOUBTED_SHARE), 3)
        note = f"The model was not trusted: {evidence}. Its households make {share:.0%} of the pool"
        return Verdict(False, share, f"{note}, and its profile is not used.")


def _structure(pool: Pool) -> dict[str, Floats]:
    """Each table's shares of all its units."""
    counts = [totals[0, 0, :-1] for totals in tally_all(_STRUCTURE, pool)]
    return {table.name: found / (found.sum() or 1) for table, found in zip(_STRUCTURE, counts, strict=True)}


def _distance(one: Floats, other: Floats) -> float:
    return float(np.abs(one - other).sum() / 2)


def _dip(bands: Dimension, shares: Floats) -> float:
    """The deepest valley in the share for each year, leaving out the open-ended bands."""
    conditions = [category.conditions[0] for category in bands.categories[1:-1]]
    density = shares[1:-1] / [(band.high or 0) - (band.low or 0) + 1 for band in conditions]
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return float((rim - density).max() / (density.max() or 1))
