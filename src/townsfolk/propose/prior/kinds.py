"""The kinds of household. Each has a fixed share of the pool's rows, and a weight from the life course."""

import numpy as np

from townsfolk.propose.prior.ages import AGES, MAN, OLDEST, WOMAN, rising
from townsfolk.propose.prior.customs import Customs
from townsfolk.propose.prior.dice import Dice
from townsfolk.propose.prior.kin import Kin
from townsfolk.propose.prior.life import LifeCourse
from townsfolk.propose.prior.roster import LARGEST, Households, People, Roster
from townsfolk.solve.arrays import Floats

_ADULT = AGES >= 18
_MEN, _WOMEN = np.array([[1.0], [0.0]]), np.array([[0.0], [1.0]])
_SAME_SEX = 0.02  # As a share of couples, where everyone who stays single leaves home.
_PROLIFIC = 0.008  # The share of couples who never limit their births, wherever they live.
_ADOPTING = 0.03  # The share of couples who take a child late in life.
_SHARING = 0.15  # People in shared homes, for each independent single person in their twenties.
_MATES = np.arange(1, LARGEST, dtype=np.float64)


def draw_households(customs: Customs, pyramid: Floats, size: int, rng: np.random.Generator) -> Households:
    """About `size` households, weighted as the households for each person in the pyramid."""
    return _Kinds(customs, pyramid, size, Dice(rng)).draw()


def _students(pyramid: Floats, independence: float) -> Floats:
    """Those who share a house: a few of every cohort, and most of any bulge between school and 30."""
    natives = 1.1 * np.array([np.interp(AGES, [15, 30], ages[[15, 30]]) for ages in pyramid])
    ages = rising(AGES, 18.5, 0.5) * (1 - rising(AGES, 24, 1.2)) * _ADULT
    bulge = np.maximum(pyramid - natives, 0)
    return np.asarray(independence * ages * (0.15 * independence * pyramid + bulge))


def _workers(pyramid: Floats) -> Floats:
    """Men who have moved for work: those beyond the usual ratio to women, and a trace anywhere."""
    surplus = np.maximum(pyramid[MAN] - 1.15 * pyramid[WOMAN], 0.0005 * pyramid[MAN])
    return np.asarray(0.8 * _MEN * surplus * (1 - rising(AGES, 58, 4)) * _ADULT)


class _Kinds:
    def __init__(self, customs: Customs, pyramid: Floats, size: int, dice: Dice) -> None:
        self.workers = _workers(pyramid)
        self.students = _students(pyramid - self.workers, customs.independence)
        life = LifeCourse(customs, pyramid - self.workers - self.students, dice)
        self.life, self.dice, self.customs, self.size = life, dice, customs, size
        self.roster = Roster(dice)
        self.kin = Kin(life, self.roster)

        pyramid, couples = life.pyramid, life.couples()
        single = np.maximum(pyramid - [couples.sum(axis=0), couples.sum(axis=1)], 0.05 * pyramid)
        never = np.minimum(pyramid * (1 - life.ever_partnered), 0.9 * single)
        # People have a home of their own unless they live with a parent or with a child.
        has_parent = life.alive[WOMAN, np.minimum(AGES + 28, OLDEST)]
        own_home = (1 - min(2.5 * self.customs.elders, 0.7) * rising(AGES, 82, 7)) * _ADULT
        self.couples = couples * (1 - life.stays[MAN] - life.stays[WOMAN, :, None])
        self.never = never * (1 - (1 - life.left_single) * has_parent) * own_home
        self.formerly = (single - never) * (1 - life.returns * has_parent) * own_home

    def draw(self) -> Households:
        """The first number in each call is that kind's share of the rows."""
        custody = self.customs.custody
        heads, partners = self._couples(0.52)
        lone_parents = self._open(0.16, self.formerly * _WOMEN)
        lone_parents += self._open(0.04, self.formerly * _MEN * custody)
        singles = self._open(0.05, self.formerly * _MEN * (1 - custody)) + self._open(0.11, self.never)
        self._raise_children(heads, partners, lone_parents)
        self._take_in_kin(heads, partners, lone_parents, singles)
        self._same_sex_couples(0.04)
        sharers = self.never * (1.08 - rising(AGES, 33, 4)) * _SHARING
        self._shared_homes(0.02, sharers, 0.35**_MATES * (_MATES < 10), spread=2.5, alike=0.65)
        self._shared_homes(
            0.04, self.students, _MATES**2 * 0.4**_MATES * (_MATES < 12), spread=0.7, alike=0.7
        )
        self._shared_homes(0.01, self.workers, 0.8**_MATES, spread=4, alike=1)
        return self.roster.finish()

    def _couples(self, rows: float) -> tuple[People, People]:
        found, weights = self.dice.cover(self.couples.ravel(), self._count(rows), 0.15)
        homes, (her, him) = self.roster.open(weights), np.divmod(found, len(AGES))
        sexes = self.roster.befalls(homes, self.customs.female_heads, 0.03).astype(np.int64)
        heads = People(homes, np.where(sexes == WOMAN, her, him), sexes)
        partners = People(homes, her + him - heads.age, 1 - sexes)
        self.roster.add(heads, "Head")
        self._wed(partners, self.customs.cohabiting)
        return heads, partners

    def _raise_children(self, heads: People, partners: People, lone_parents: People) -> None:
        kin = self.kin
        born = kin.offspring(heads, partners, self.roster.befalls(heads.home, _PROLIFIC, 0.05))
        # Some children are adopted, or are grandchildren raised as children, so mothers can seem too old.
        mothers = self.roster.some(heads[heads.sex == WOMAN] + partners[partners.sex == WOMAN], _ADOPTING)
        ages = mothers.age - 35 - self.dice.pick(np.ones(20), len(mothers))
        born += People(mothers.home, ages, self.dice.sexes(len(ages)))[ages >= 0]
        left = kin.offspring(lone_parents, kin.partners(lone_parents))
        slowed = 0.5 + 0.5 * rising(left.age, 4, 2)  # Few children are born after a parting.
        kin.children(born + left[self.dice.happens(slowed)])

    def _take_in_kin(self, heads: People, partners: People, lone_parents: People, singles: People) -> None:
        """Those who have no partner, and above all no children, have more room for others."""
        c, kin, some = self.customs, self.kin, self.roster.some
        families, unpartnered = heads + lone_parents, lone_parents + singles
        everyone = families + singles
        hosts = some(heads, c.elders) + some(lone_parents, 2 * c.elders) + some(singles, 3 * c.elders)
        kin.parents(hosts, "Parent", "Sibling")
        kin.parents(some(partners, 0.7 * c.elders), "Parent-in-law", "Sibling-in-law")
        kin.grandparents(some(singles[singles.age < 45], c.elders / 8, 0.05))
        kin.siblings(some(heads, c.siblings / 8, 0.01) + some(unpartnered, c.siblings, 0.12), "Sibling")
        kin.siblings(some(partners, c.siblings / 8, 0.01), "Sibling-in-law")
        kin.wards(some(everyone, c.fostering, 0.02), "Other relative")
        kin.wards(some(families, c.grandparenting, 0.06), "Grandchild")
        self.roster.add(kin.peers(some(everyone, 0.002 + c.fostering / 10, 0.01), 10), "Other relative")
        kin.families(self.roster.several(some(heads, 0.002 + c.joint, 0.05), min(0.25 + c.joint, 0.5), 0.4))
        kin.guests(some(heads, c.lodging / 3, 0.04) + some(unpartnered, c.lodging, 0.06))

    def _same_sex_couples(self, rows: float) -> None:
        """Most of the rows have children, though few of the couples do."""
        share = _SAME_SEX * self.customs.independence
        ages = self.couples.sum(axis=1) * (1 - 0.8 * rising(AGES, 55, 8)) * _ADULT * share / 2
        parents = 0.06 * _MEN + 0.25 * _WOMEN
        childless = self._open(0.3 * rows, ages * (1 - parents))
        heads = childless + self._open(0.7 * rows, ages * parents * (1 - rising(AGES, 65, 3)))
        partners = self.kin.peers(heads, 3, women=heads.sex.astype(float), youngest=18)
        self._wed(partners, 0.75)
        younger = People(heads.home, np.minimum(heads.age, partners.age), heads.sex)
        younger = younger[np.arange(len(childless), len(heads))]
        born = self.kin.offspring(younger, younger)
        at_home = (1 - 0.8 * rising(born.age, 26, 3)) * (born.age < 45)
        self.roster.add(born[self.dice.happens(at_home)], "Child")

    def _shared_homes(
        self, rows: float, people: Floats, odds: Floats, *, spread: float, alike: float
    ) -> None:
        """`odds` are of each number of housemates, and `alike` is the chance of the head's own sex."""
        rows += 0.5 * people.sum()  # A place that is full of them needs more to choose from.
        chances, count = odds / odds.sum(), self._count(rows)
        number, weights = self.dice.cover(chances, count, 0.75)
        order = self.dice.order(count)
        heads = self._open(rows, people / (1 + chances @ _MATES), count * weights[order])
        hosts = heads.repeated(1 + number[order])
        women = np.where(hosts.sex == WOMAN, alike, 1 - alike)
        self.roster.add(self.kin.peers(hosts, spread, women=women, youngest=18), "Housemate")

    def _open(self, rows: float, masses: Floats, weight: float | Floats = 1.0) -> People:
        """New households, with heads drawn from a [sex, age] array."""
        found, weights = self.dice.cover((masses + 1e-15 * _ADULT).ravel(), self._count(rows), 0.3)
        heads = People(self.roster.open(weights * weight), found % len(AGES), found // len(AGES))
        self.roster.add(heads, "Head")
        return heads

    def _wed(self, partners: People, cohabiting: float) -> None:
        odds = cohabiting / (1 - cohabiting) * (0.15 + 0.85 * np.exp((30 - partners.age) / 9))
        unmarried = self.roster.befalls(partners.home, odds / (1 + odds), 0.1)
        self.roster.add(partners[unmarried], "Partner")
        self.roster.add(partners[~unmarried], "Spouse")

    def _count(self, rows: float) -> int:
        return max(round(rows * self.size), 1)
