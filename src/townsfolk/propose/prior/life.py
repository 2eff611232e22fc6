"""The life course: who is alive, partnered and away from home at each age, and when children are born."""

import numpy as np

from townsfolk.propose.prior.ages import AGES, MAN, OLDEST, WOMAN, rising, survival, youth_of
from townsfolk.propose.prior.customs import Customs
from townsfolk.propose.prior.dice import Dice
from townsfolk.solve.arrays import Flags, Floats, Ints

_GAPS = np.arange(-30, 41)
_GAP_TAIL = 7  # The power at which gaps thin out. Second unions make the tails heavier than exponential.
_GAP_HASTE = 0.028  # How much of her delay a woman saves for each further year that the man is older.
_ORIGIN = 12  # The age from which the delay to a first union is counted.
_EARLIEST_UNION = 14
_YOUNGEST_PARTNER = 16
_YOUNGEST_FATHER = 16
_COHORTS = (40, 70)  # Women between these ages pass from today's customs to the former ones.
_FIRST_BIRTH = 0.93  # The share of partnered women who have a child, age permitting.
_SIZE_SPREAD = 0.22  # The scale of the logistic distribution that the log of a family's size follows.
_PROLIFIC_DELAY = 8
_SHORTEST_INTERVAL = 1.1
_TWINS = 0.015
_SONS_WHO_STAY = 0.7  # Of the couples who live with parents, those who live with his.


class LifeCourse:
    """Schedules are shares of people, as [sex, age] or by age alone."""

    def __init__(self, customs: Customs, pyramid: Floats, dice: Dice) -> None:
        self.customs, self.pyramid, self.dice = customs, pyramid, dice
        c = customs
        self.alive = survival(youth_of(pyramid))

        beyond = _GAPS - c.gap_peak
        distance = np.where(beyond > 0, beyond / c.gap_older, -beyond / c.gap_younger)
        blur = np.exp(-0.5 * (np.arange(-5, 6) / (0.4 + 0.3 * c.gap_peak)) ** 2)  # A later peak is rounder.
        gaps = np.convolve((1 + distance / _GAP_TAIL) ** -_GAP_TAIL, blur, "same")
        self._gaps = gaps / gaps.sum()
        self._mean_gap = float(self._gaps @ _GAPS)

        lag = np.array([[self._mean_gap / 2], [0]])  # Men start later, and then take longer.
        early, united = (
            self._united(age, c.union_delay + lag) for age in (_EARLIEST_UNION, AGES + 0.5 - lag)
        )
        self.ever_partnered = (1 - c.unpartnered) * np.maximum(united - early, 0) / (1 - early)
        self.separated = c.separated * (0.6 + 0.4 * rising(AGES, 38, 5) - 0.6 * rising(AGES, 68, 6))

        leaving = rising(AGES, 15 + c.leaving_delay + np.array([[0.7], [-0.7]]), c.leaving_delay / 3.5)
        self.left_single = c.independence * leaving * (AGES >= 18)
        self.single_at_home = (1 - self.ever_partnered) * (1 - self.left_single)
        sides = np.array([[_SONS_WHO_STAY], [1 - _SONS_WHO_STAY]])
        self.stays = c.staying * sides * np.exp(-np.maximum(AGES - 20, 0) / c.staying_span)
        # Daughters come back more often than sons, since they have the children.
        self.returns = c.returning * np.array([[0.7], [1]]) * np.exp(-np.maximum(AGES - 30, 0) / 30)

    def couples(self) -> Floats:
        """Couples who live together, as [woman's age, man's age], in the pyramid's units."""
        odds = np.interp(AGES - AGES[:, None], _GAPS, self._gaps, 0, 0) * self.ever_partnered[MAN]
        husbands = odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-12)
        wives = self.pyramid[WOMAN] * self.ever_partnered[WOMAN] * (1 - self.separated)
        old_enough = AGES >= _YOUNGEST_PARTNER
        couples = (wives * old_enough)[:, None] * husbands * self.alive[MAN] * old_enough
        # Where men are scarce, fewer women have one.
        taken = couples.sum(axis=0) / (0.93 * self.pyramid[MAN] + 1e-20)
        return np.asarray(couples / (1 + taken**8) ** (1 / 8))

    def partner_ages(self, ages: Ints, sexes: Ints) -> Ints:
        gaps = _GAPS[self.dice.pick(self._gaps, len(ages))]
        others = ages + np.where(sexes == WOMAN, gaps, -gaps)
        return np.asarray(np.minimum(_YOUNGEST_PARTNER + np.abs(others - _YOUNGEST_PARTNER), OLDEST))

    def generations(self, count: int) -> Ints:
        """The ages at which some adults' mothers bore them."""
        unions = np.diff(self._united(AGES[_EARLIEST_UNION:36], self.customs.former_delay))
        waits = np.exp(-np.arange(14) / (2 + self.customs.former_size))
        return _EARLIEST_UNION + 2 + self.dice.pick(np.convolve(unions, waits), count)

    def births(self, mothers: Ints, fathers: Ints, prolific: bool | Flags = False) -> tuple[Ints, Ints]:
        """For present or former couples of these ages, each child's couple (by position) and age.

        A `prolific` couple unites early and never stops having children, age permitting.
        """
        c, dice, count = self.customs, self.dice, len(mothers)
        now = mothers.astype(np.float64) + 0.5
        haste = np.exp(_GAP_HASTE * (self._mean_gap - (fathers - mothers)))
        delay = np.interp(now, _COHORTS, [c.union_delay, c.former_delay])
        delay = np.where(prolific, np.minimum(delay, _PROLIFIC_DELAY), delay) * haste
        earliest = np.maximum(_EARLIEST_UNION, _YOUNGEST_FATHER + mothers - fathers)
        low, high = self._united(earliest, delay), self._united(now, delay)
        rank = np.minimum(low + dice.uniform(count) * (high - low), 1 - 1e-12)
        union = np.maximum(_ORIGIN + delay * (-np.log2(1 - rank)) ** (1 / c.union_shape), earliest)
        at = union + c.first_wait * (0.2 + 0.8 * dice.waits(count))

        rank = dice.uniform(count)
        usual = np.interp(now, _COHORTS, [c.family_size, c.former_size])
        wanted = np.where(prolific, np.inf, usual * (rank / (1 - rank)) ** _SIZE_SPREAD)
        # Each woman's last fertile year: half are past it at 41, and all at 49.
        end = np.minimum(now, 49 - 9 * dice.uniform(count) ** 0.7 - 2 * dice.waits(count))
        going = np.flatnonzero((at < end) & (dice.uniform(count) < _FIRST_BIRTH))
        couples, ages = [going[:0]], [going[:0]]
        while len(going):
            couples.append(going)
            ages.append((now[going] - at[going]).astype(np.int64))
            waits = dice.waits(len(going))
            at[going] += np.where(waits > _TWINS, _SHORTEST_INTERVAL + c.spacing * waits, 0)
            going = going[(at[going] < end[going]) & (wanted[going] > len(ages) - 0.5)]
        return np.concatenate(couples), np.concatenate(ages)

    def _united(self, age: float | Floats | Ints, delay: float | Floats) -> Floats:
        """The share who have begun a first union by this age, among those who ever do."""
        return np.asarray(1 - np.exp2(-((np.maximum(age - _ORIGIN, 0) / delay) ** self.customs.union_shape)))
