"""The relatives who live with a head: children and their families, parents, siblings and others."""

import numpy as np

from townsfolk.propose.prior.ages import AGES, MAN, OLDEST, WOMAN, rising
from townsfolk.propose.prior.life import LifeCourse
from townsfolk.propose.prior.roster import People, Roster
from townsfolk.solve.arrays import Flags, Floats, Ints

# What the head calls a relative's partner and children.
_BRANCHES = {
    "Child": ("Child-in-law", "Grandchild"),
    "Sibling": ("Sibling-in-law", "Other relative"),
    "Other relative": ("Other relative", "Other relative"),
}
_GIRLS = 0.488
_VERY_OLD = 90
_WARD_AGES = rising(AGES, 3, 3) * (1 - rising(AGES, 19, 3.5))
_GUEST_AGES = rising(AGES, 17, 2) * np.exp(-AGES / 14) + 0.025 * (AGES < 18)


class Kin:
    """Adds relatives to the households of the people given."""

    def __init__(self, life: LifeCourse, roster: Roster) -> None:
        self.life, self.roster, self.dice, self.customs = life, roster, life.dice, life.customs

    def children(self, born: People) -> None:
        """Those who never left, those who brought a partner home, and those who came back without one."""
        life = self.life
        apart = life.ever_partnered * life.separated
        fates = [life.single_at_home, (life.ever_partnered - apart) * life.stays, apart * life.returns]
        single, staying, returned = np.cumsum(fates, axis=0) * life.alive
        at, fate = born.sex * len(AGES) + born.age, self.dice.uniform(len(born))
        unpaired = fate < single.take(at)
        self.roster.add(born[unpaired], "Child")
        paired = np.flatnonzero(~unpaired & (fate < returned.take(at)))
        together = fate[paired] < staying.take(at[paired])
        self._branch(born[paired[together]], "Child", partnered=True)
        self._branch(born[paired[~together]], "Child", partnered=False)

    def parents(self, hosts: People, relationship: str, sibling: str) -> None:
        """Parents move in as they age, above all when alone, and bring the children still in their care."""
        life, dice = self.life, self.dice
        ages = np.minimum(hosts.age + life.generations(len(hosts)), OLDEST)
        mothers = People(hosts.home, ages, np.full(len(hosts), WOMAN))
        fathers = self.partners(mothers)
        has_mother = dice.happens(life.alive[WOMAN, ages])
        has_father = dice.happens(life.alive[MAN, fathers.age] * (1 - life.separated[ages]))
        has_father &= fathers.age - hosts.age >= 15
        come = dice.happens((0.25 + 0.75 * rising(ages, 82, 6)) * np.where(has_mother & has_father, 0.2, 1))
        has_mother &= come
        self.roster.add(mothers[has_mother] + fathers[come & has_father], relationship)
        siblings = self._at_home(self.offspring(mothers[has_mother], fathers[has_mother]))
        self.roster.add(siblings[dice.uniform(len(siblings)) < 0.6], sibling)  # The host was one of them.

    def grandparents(self, hosts: People) -> None:
        ages = hosts.age + self.life.generations(len(hosts)) + self.life.generations(len(hosts))
        elders = People(hosts.home, np.minimum(ages, OLDEST), self.dice.sexes(len(hosts), 0.75))
        self.roster.add(elders[self.dice.happens(self.life.alive[elders.sex, elders.age])], "Grandparent")

    def siblings(self, hosts: People, relationship: str) -> None:
        """Brothers and sisters with no partner, some of them with children."""
        life, dice = self.life, self.dice
        found = self.peers(self.roster.several(hosts, 0.3), 4, younger=2)
        at = found.sex, found.age
        free = 1 - 0.7 * life.ever_partnered[at]
        found = found[dice.happens(free * life.alive[at] * rising(found.age, 12, 3))]
        if relationship == "Sibling":
            parents = dice.happens(0.4 * life.ever_partnered[WOMAN, found.age])
            self._branch(found[parents], relationship, partnered=False)
            found = found[~parents]
        self.roster.add(found, relationship)

    def wards(self, hosts: People, relationship: str) -> None:
        """Young people who live away from their parents."""
        hosts = self.roster.several(hosts, min(0.15 + 0.05 * self.customs.family_size, 0.5))
        ages = self.dice.pick(_WARD_AGES, len(hosts))
        wards = People(hosts.home, ages, self.dice.sexes(len(hosts)))
        if relationship == "Grandchild":
            gaps = hosts.age - ages
            wards = wards[self.dice.happens(rising(gaps, 44, 3) * (1 - rising(gaps, 72, 4)) * (gaps >= 32))]
        self.roster.add(wards, relationship)

    def families(self, hosts: People) -> None:
        """A further couple and their children: a child's if the host is old enough, or else a peer's."""
        ages = hosts.age - 3 - self.life.generations(len(hosts))
        grown = ages >= 20
        children = People(hosts.home, ages, self.dice.sexes(len(hosts), 0.25))
        self._branch(children[grown], "Child", partnered=True)
        others = self.peers(hosts[~grown], 4, women=0.25, younger=3, youngest=20)
        close = self.dice.uniform(len(others)) < 0.6
        self._branch(others[close], "Sibling", partnered=True)
        self._branch(others[~close], "Other relative", partnered=True)

    def guests(self, hosts: People) -> None:
        """Lodgers, servants, friends and foster children: mostly young, or else of the host's own age."""
        hosts = self.roster.several(hosts, 0.25)
        peers, young = self.peers(hosts, 4, youngest=16), self.dice.pick(_GUEST_AGES, len(hosts))
        ages = np.where(self.dice.uniform(len(hosts)) < 0.45, peers.age, young)
        guests, paying = People(hosts.home, ages, peers.sex), self.dice.happens(np.where(ages >= 18, 0.4, 0))
        self.roster.add(guests[paying], "Lodger")
        self.roster.add(guests[~paying], "Other non-relative")

    def offspring(self, people: People, partners: People, prolific: bool | Flags = False) -> People:
        """Every child born to these present or former couples, wherever it now lives."""
        mothers = np.where(people.sex == WOMAN, people.age, partners.age)
        couple, age = self.life.births(mothers, people.age + partners.age - mothers, prolific)
        return People(people.home[couple], age, self.dice.sexes(len(age), _GIRLS))

    def partners(self, people: People) -> People:
        return People(people.home, self.life.partner_ages(people.age, people.sex), 1 - people.sex)

    def peers(
        self,
        hosts: People,
        spread: float,
        *,
        women: float | Floats = 0.5,
        younger: int = 0,
        youngest: int = 0,
    ) -> People:
        """Someone of about each host's age. `spread` is the scale of a logistic distribution."""
        u = self.dice.uniform(len(hosts)).clip(0.01, 0.99)
        ages: Ints = np.rint(hosts.age - younger + spread * np.log(u / (1 - u))).astype(np.int64)
        ages = youngest + np.abs(ages - youngest)
        # Few of the very old have an elder still living.
        ages = np.where(ages > _VERY_OLD, hosts.age - np.abs(ages - hosts.age), ages)
        return People(hosts.home, ages, self.dice.sexes(len(hosts), women))

    def _branch(self, adults: People, relationship: str, *, partnered: bool) -> None:
        """Relatives with families of their own. After a separation, children stay with the mother."""
        in_law, young = _BRANCHES[relationship]
        self.roster.add(adults, relationship)
        parents = adults if partnered else adults[adults.sex == WOMAN]
        partners = self.partners(parents)
        if partnered:
            self.roster.add(partners, in_law)
        self.roster.add(self._at_home(self.offspring(parents, partners)), young)

    def _at_home(self, born: People) -> People:
        return born[self.dice.happens(self.life.single_at_home[born.sex, born.age])]
