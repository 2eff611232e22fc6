"""The prior's parameters, and how they follow from a few traits of a place."""

import tomllib
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files

import numpy as np

from townsfolk.solve.arrays import Floats

SCORES = ("usual", "youth", "extended", "alone", "lone_parents", "early", "late")


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What the tables say of a place, as shares."""

    youth: float  # Girls under 15, among females.
    extended: float  # Extended families, among households.
    alone: float  # One-person households, among households.
    lone_parents: float  # Among nuclear families with children.

    def scores(self) -> Floats:
        """A constant, each trait's distance from a middling country's, and two patterns from 0 to 1.

        `early` marks the pattern of much of Africa: very young, and yet with people who live alone.
        `late` marks that of late births: old, and with few extended families. Traits are held to the range
        that countries span, so that an odd place gets no absurd customs.
        """
        youth = np.clip(self.youth, 0.14, 0.47)
        shares = [self.extended, self.alone, self.lone_parents]
        extended, alone, lone_parents = np.log(
            np.clip(shares, [0.05, 0.03, 0.08], [0.55, 0.35, 0.38]) / [0.25, 0.12, 0.2]
        )
        ramps = [(youth - 0.3 + 0.04 * alone) / 0.13, (0.3 - youth) / 0.15, (0.2 - extended) / 1.6]
        early, old, nuclear = np.clip(ramps, 0, 1)
        return np.array([1, (youth - 0.28) / 0.1, extended, alone, lone_parents, early, old * nuclear])


@dataclass(frozen=True, kw_only=True)
class Customs:
    """How people in a place pair, have children, leave home and take in kin."""

    # The timing of unions and births, in years.
    union_delay: float  # From 12 to the median age at first living with a partner, for women now under 40.
    former_delay: float  # The same for women now 70 or over.
    union_shape: float  # Of the Weibull distribution that the delay follows. Higher is more uniform.
    gap_peak: float  # The most common age gap, the man's age less the woman's.
    gap_older: float  # How slowly gaps thin out above that peak.
    gap_younger: float  # How slowly they thin out below it.
    first_wait: float  # From union to first birth, on average.
    spacing: float  # Between births, on average, beyond the shortest interval.
    # Other amounts.
    family_size: float  # The median number of children at which a mother now under 40 stops, age permitting.
    former_size: float  # The same for a mother now 70 or over.
    leaving_delay: float  # From 15 to the median age of leaving home, among those who leave single.
    staying_span: float  # The years in which the chance of `staying` falls by a factor of e.
    # Chances.
    unpartnered: float  # That someone never lives with a partner.
    separated: float  # That a woman of 50 who has had a partner lives apart from a living one.
    cohabiting: float  # That a couple is unmarried when the partner is 30.
    female_heads: float  # That the woman of a couple is its head.
    custody: float  # That a father with no partner has his children with him.
    independence: float  # That someone who stays single ever leaves home.
    staying: float  # That a couple aged 20 lives with the parents of one of them.
    returning: float  # That a separated or widowed child of 30 lives with the parents.
    elders: float  # That a couple houses a given lone parent of great age.
    siblings: float  # That a head with no partner takes in any siblings who have none.
    fostering: float  # That a household takes in nephews, nieces or young cousins.
    grandparenting: float  # That an older head takes in grandchildren without their parents.
    joint: float  # That a couple heads further whole families, beyond those of children who stay.
    lodging: float  # That a head with no partner has a lodger, a servant or a friend.

    @classmethod
    def of(cls, levels: Floats) -> "Customs":
        """From the log of each amount and the log odds of each chance, in the order of the fields."""
        values = np.exp(levels)
        values[AMOUNTS:] /= 1 + values[AMOUNTS:]
        return cls(**dict(zip(NAMES, values.tolist(), strict=True)))


NAMES = tuple(field.name for field in fields(Customs))
AMOUNTS = NAMES.index("separated")


def parse_coefficients(text: str) -> Floats:
    """From the form of customs.toml to [custom, score], on the scale of `Customs.of`."""
    table = tomllib.loads(text)
    coefficients = np.array([[table[name].get(score, 0.0) for score in SCORES] for name in NAMES])
    coefficients[AMOUNTS:, 0] /= 1 - coefficients[AMOUNTS:, 0]
    coefficients[:, 0] = np.log(coefficients[:, 0])
    return coefficients


@cache
def read_coefficients() -> Floats:
    return parse_coefficients(files(__package__).joinpath("customs.toml").read_text(encoding="utf-8"))


def infer_customs(traits: Traits) -> Customs:
    return Customs.of(read_coefficients() @ traits.scores())
