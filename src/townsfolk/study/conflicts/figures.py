"""A table's published figures, with how far rounding may have moved them."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from townsfolk.solve.arrays import Flags, Floats
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones


@dataclass(frozen=True, kw_only=True, eq=False)
class Figures:
    values: Floats  # [zone, cell]. NaN is unknown.
    slack: Floats  # For each zone, the most that rounding moved one cell.
    shares: bool

    @classmethod
    def of(cls, target: Target, zones: Zones, level: str | None) -> Self | None:
        """The figures at a level, or None where they would have to be added up and cannot be."""
        values, shares = target.values, target.measure == "share"
        slack = np.full(len(values), _rounding_step(target) / 2)
        if level == target.level:
            return cls(values=values, slack=slack, shares=shares)
        if target.measure in ("share", "mean"):
            return None
        values, slack = (zones.add_up(each, target.level, level) for each in (values, slack))
        return cls(values=values, slack=slack, shares=False)

    def as_shares(self) -> Self:
        if self.shares:
            return self
        total = self.values.sum(axis=1)
        total[total == 0] = np.nan
        return replace(self, values=self.values / total[:, None], slack=self.slack / total, shares=True)

    def within(self, sets: Flags) -> tuple[Floats, Flags, Floats]:
        """As [zone, set]: the sum of the known cells, whether all are known, and the most rounding adds."""
        unknown, members = np.isnan(self.values), sets.T.astype(float)
        amount = np.where(unknown, 0, self.values) @ members
        known = unknown @ members == 0 if unknown.any() else np.ones_like(amount, bool)
        inside = members.sum(axis=0)
        # Shares were scaled to sum to 1, which spread the rounding of every cell over all of them.
        cells = inside * (1 - amount) + (len(members) - inside) * amount if self.shares else inside
        return amount, known, self.slack[:, None] * cells


def _rounding_step(target: Target) -> float:
    """What the figures were rounded to, judged from the figures themselves."""
    values = target.values
    if target.measure == "share":
        # Published as k/1000 or the like, then divided by their sum, which is their common denominator.
        rows = [row[np.isfinite(row)] for row in values[:3]]
        bases = [math.lcm(*(Fraction(v).limit_denominator(10**6).denominator for v in row)) for row in rows]
        return min(max(1 / base for base in bases), 0.01)
    known = values[np.isfinite(values)][:10_000]
    if target.measure == "mean":
        steps = [0.1, 0.01, 0.001]
    else:  # A few round counts prove nothing, and whole counts are exact.
        steps = [1000, 100, 10, 5, 0.1, 0.01] if np.count_nonzero(known) >= 4 else [0.1, 0.01]
        if (known % 1 == 0).all():
            steps = [step for step in steps if step > 1 and known.max(initial=0) >= 100 * step]
    return next((step for step in steps if np.allclose(known, np.round(known / step) * step, 0, 1e-7)), 0.0)
