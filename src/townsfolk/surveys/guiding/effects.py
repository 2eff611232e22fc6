"""What the known tables say about the attributes that have none.

Raking gives such an attribute no effect of its own, and credits every difference to the attributes
with tables. It therefore understates differences. Here each category has an effect on the log-odds,
drawn from a Gaussian prior. A table's row is the mean of all effects over the people in its category,
so the tables give a posterior for every effect, those of the other attributes included.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from townsfolk.solve.arrays import Flags, Floats
from townsfolk.surveys.guiding.rake import sampling_doubt
from townsfolk.surveys.personas import Personas
from townsfolk.surveys.study.bands import read_bands
from townsfolk.surveys.study.survey import OVERALL, Known, Question, Trait

# In units of an effect's prior variance: what rounding and interactions add to a row of a table.
_NOISE = 0.05
_FLOOR = 0.01  # Keeps a rare answer's log-odds, which rounding throws about, from ruling the fit.
_GRADE = re.compile(r"(?i)\b(low|lower|lowest|medium|middle|high|higher|highest)\b(?!-)")


class Categories:
    """The categories of all attributes, end to end, and how their people overlap."""

    def __init__(self, traits: tuple[Trait, ...], personas: Personas) -> None:
        self.personas, attributes = personas, range(len(traits))
        self.attribute = np.repeat(attributes, personas.sizes)
        joint = np.block([[personas.totals((a, b)) for b in attributes] for a in attributes])
        self.shares: Floats = joint.diagonal().copy()
        # Row c: how much more common each category is among c's people than among everyone.
        self.mix = (joint / np.maximum(self.shares, 1e-300)[:, None] - self.shares) * (self.shares > 0)[
            :, None
        ]
        self.prior = np.zeros(joint.shape)
        for attribute, trait in enumerate(traits):
            own = self.attribute == attribute
            self.prior[np.ix_(own, own)] = _prior(trait)


@dataclass(frozen=True, eq=False)
class Inference:
    """Linear maps from the deviations of the `seen` categories' log-odds, for one set of known tables."""

    seen: Flags
    deviations: Floats  # Of the seen categories, from everyone's log-odds.
    effects: Floats  # To the posterior mean effect of each category of an attribute with no table.
    raked: Floats  # To every category's deviation after raking, to first order.
    spread: Floats  # Each category's posterior standard deviation, up to a factor.


def infer(categories: Categories, question: Question, known: Mapping[int, Known]) -> Inference:
    c = categories
    rows, doubts = np.full((len(c.shares), len(question.answers)), np.nan), np.zeros(len(c.shares))
    for attribute, table in known.items():
        if attribute != OVERALL:
            own = c.attribute == attribute
            rows[own], doubts[own] = table.shares, sampling_doubt(table, c.shares[own])
    seen = ~np.isnan(rows[:, 0]) & (c.shares > 0)
    deviations = question.logits(rows[seen], _FLOOR) - question.logits(overall(c.personas, known), _FLOOR)

    covariance = c.mix @ c.prior @ c.mix.T
    precision = np.linalg.inv(covariance[np.ix_(seen, seen)] + np.diag(_NOISE + doubts[seen]))
    effects = c.prior @ c.mix[seen].T @ precision
    effects[np.isin(c.attribute, list(known))] = 0  # Raking will find these.
    raked = c.mix[:, seen] @ np.linalg.inv(c.mix[np.ix_(seen, seen)] + np.diag(0.01 + doubts[seen]))
    explained = np.sum((covariance[:, seen] @ precision) * covariance[:, seen], axis=1)
    return Inference(seen, deviations, effects, raked, np.sqrt(covariance.diagonal() - explained + _NOISE))


def overall(personas: Personas, known: Mapping[int, Known]) -> Floats:
    """Everyone's answers: as published, or else as the tables imply."""
    if OVERALL in known:
        return np.asarray(known[OVERALL].shares[0])
    rows = np.vstack([table.shares[table.published] for table in known.values()])
    shares = [personas.shares(a)[table.published] for a, table in known.items()]
    return np.asarray(np.average(rows, axis=0, weights=np.concatenate(shares) + 1e-12))


def _prior(trait: Trait) -> Floats:
    """Effects are independent, unless the categories are bands or grades: then neighbors are alike."""
    count = len(trait.categories)
    if bands := read_bands(trait.categories):
        ranks = np.argsort(np.argsort([band.low for band in bands]))
    elif 2 * sum(bool(_GRADE.search(label)) for label in trait.categories) > count:
        ranks = np.arange(count)
    else:
        return np.eye(count)
    # A random walk along the scale, sized so that two categories differ as much as independent ones do.
    distances = np.abs(ranks[:, None] - ranks)
    return np.asarray(-distances / distances.sum() * count * (count - 1))
