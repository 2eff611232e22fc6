"""Work, schooling, income and marriage, by age and sex. docs/attributes.md gives the figures' origin."""

from collections.abc import Mapping

import numpy as np

from townsfolk.attributes.effects import SEX, Effect, normal_scores, on_values, shifted
from townsfolk.attributes.knowledge import words
from townsfolk.attributes.knowledge.reading import WORKING
from townsfolk.attributes.knowledge.subject import Subject, curve
from townsfolk.people.categories import Category, Condition, Dimension, in_role
from townsfolk.people.roles import FEMALE, PARTNERS
from townsfolk.solve.arrays import Floats

_STARTS = np.r_[0:26, 26, 30:90:5]
AGES = Dimension.of_bands("age", _STARTS.tolist())
_AGE = _STARTS + (np.diff(_STARTS, append=92) - 1) / 2
_WOMEN = np.array([0.0, 1.0])

# Percentages, by age.
MEN_AT_WORK = {
    5: 0.5,
    12: 4,
    15: 12,
    17: 25,
    20: 52,
    23: 70,
    27: 84,
    35: 90,
    47: 89,
    57: 78,
    62: 55,
    67: 25,
    72: 14,
    88: 2,
}
WOMEN_AT_WORK = {
    5: 0.3,
    12: 2,
    15: 7,
    17: 16,
    20: 38,
    23: 54,
    27: 63,
    35: 65,
    47: 65,
    57: 50,
    62: 32,
    67: 12,
    72: 6,
    88: 1,
}
STUDYING = {2: 0, 3: 50, 6: 98, 13: 95, 15: 86, 17: 70, 20: 36, 23: 16, 27: 4, 35: 0.8, 50: 0.15, 70: 0.02}
UNEMPLOYED_PER_WORKER = {15: 20, 20: 20, 27: 11, 35: 7, 60: 7, 67: 1, 75: 0.2}
RETIRED_OF_THE_REST = {30: 0.01, 42: 3, 52: 18, 57: 42, 62: 76, 67: 96}
WOMEN_RETIRED = 0.72  # As a share of that figure for men. The others keep house.
KEEPING_HOUSE = (0.15, 0.8)  # Of the men and the women who are left.
PART_TIME_WOMEN, PART_TIME_YOUNG_OR_OLD = 3.0, 2.5  # Odds ratios.
MOTHER_OF_INFANT_WORKS, WORK_BY_EDUCATION = 0.55, 1.35  # Odds ratios, the second for each standard deviation.

# The age at which each level of `words.LEVELS` is entered, and at which it is completed.
ENTERED, COMPLETED = (0, 6, 6, 12, 15, 18, 18, 22, 24), (0, 7, 12, 15, 18, 20, 22, 24, 28)
# How far each earlier decade of births lies down the scale, in standard deviations: where few adults stopped
# at primary school, and where a quarter or more did, since schooling there has spread within living memory.
COHORT_LAG = (0.15, 0.35)
LEAD_OF_WOMEN = {30: 0.1, 50: 0.0, 75: -0.25}

# In standard deviations.
SKILL_BY_AGE, SKILL_BY_EDUCATION = {0: -1.2, 20: -0.6, 25: 0.0, 35: 0.15, 55: 0.0}, 0.7
INCOME_BY_AGE = {0: -3.0, 16: -1.6, 20: -0.6, 25: 0.0, 35: 0.3, 55: 0.15, 65: -0.15}
INCOME_OF_WOMEN, INCOME_OF_WORKERS, INCOME_BY_EDUCATION = -0.4, 1.0, 0.35

NEVER_MARRIED = {15: 99.9, 20: 92, 25: 72, 30: 52, 40: 35, 60: 18, 80: 8}  # Of those with no partner at home.
WIDOWED_OF_THE_REST = {30: 3, 50: 15, 65: 50, 80: 88}

_HEIRS = {
    "work": ["work part-time"],
    "unemployed": ["unemployed", "inactive"],
    "student": ["student", "inactive"],
    "retired": ["retired", "inactive"],
    "home": ["home", "inactive"],
    "sick": ["sick inactive", "home"],
}
_UNLIKELY = 1e-4  # Never 0, so that a table can still have its way.


def employment(subject: Subject, earlier: Mapping[str, Subject], pyramid: Floats) -> list[Effect]:
    reading, works = subject.reading, subject.reading.having(*WORKING)
    shares = subject.from_states(_activities(), _HEIRS) + _UNLIKELY
    odd_age = ((_AGE < 22) | (_AGE >= 65))[:, None]
    shares *= (PART_TIME_WOMEN**_WOMEN * PART_TIME_YOUNG_OR_OLD**odd_age / 2)[..., None] ** reading.having(
        "part-time"
    )
    shares[subject.scope.youngest > _AGE] *= reading.having("student", "inactive")
    if reading.having("inactive").any():
        shares[_AGE < 3] *= 1 - reading.having("student")
    mother = (Condition("sex", values=(FEMALE,)), in_role("Head", *PARTNERS), Condition("youngest", high=4))
    effects = [
        _by_age(subject, shares),
        Effect((Dimension("mother", (Category("", mother),)),), on_values([MOTHER_OF_INFANT_WORKS**works])),
    ]
    if (schooling := earlier.get("education")) and not np.isnan(schooling.reading.ranks).all():
        rungs, scores = schooling.ladder()
        grown = Dimension.of_bands("age", [25])
        effects.append(Effect((grown, rungs), on_values([WORK_BY_EDUCATION ** np.outer(scores, works)])))
    return effects


def job(subject: Subject, earlier: Mapping[str, Subject], pyramid: Floats) -> list[Effect]:
    """Occupation, industry, the journey to work: anything that only workers have."""
    reading, works, states = subject.reading, subject.reading.having("work"), _activities()
    shares = subject.from_states(states, _HEIRS) + _UNLIKELY
    shares[subject.scope.youngest > _AGE] *= reading.having("student", "inactive")
    effects = []
    none = np.maximum(1 - shares.sum(axis=-1), _UNLIKELY) if subject.scope.partial else np.zeros(())
    if (status := earlier.get("employment")) and status.working and not subject.scope.linked:
        # Every worker has one, unless its table counts clearly fewer, as one of employees would.
        workers = (status.scope.covered or 0) * status.shares @ status.reading.having(*WORKING)
        short = (subject.scope.covered or 1) * subject.shares @ works < 0.95 * workers
        shares, none = shares / (shares.sum(axis=-1, keepdims=True) + 1e-300), np.ones(())
        effects.append(
            Effect((status.split(*WORKING),), on_values([1 - works, works], [1.0, 0.3 if short else 0.0]))
        )
    jobs = [words.look_up(words.JOBS, text) for text in reading.texts]
    if any(jobs):
        women = np.array([found[1] if found else 1.0 for found in jobs])
        effects += [
            Effect((SEX,), on_values([2 / (1 + women), 2 * women / (1 + women)])),
            subject.shift_by_band("age", SKILL_BY_AGE),
            *subject.follow(earlier.get("education"), SKILL_BY_EDUCATION),
        ]
    return [_by_age(subject, shares, none), *effects]


def education(subject: Subject, earlier: Mapping[str, Subject], pyramid: Floats) -> list[Effect]:
    """Each person is bound for a final level, by their cohort, and has got as far as their age allows."""
    reading, shares = subject.reading, subject.shares + 1e-9
    ranked = ~np.isnan(reading.ranks)
    weights = np.ones((len(_AGE), 2, 1)) * (subject.scope.youngest <= _AGE)[:, None, None] * shares
    if ranked.any():
        order = np.flatnonzero(ranked)[np.argsort(reading.ranks[ranked], kind="stable")]
        ranks, wanted = reading.ranks[order], shares[order] / shares[order].sum()
        people = np.add.reduceat(pyramid * subject.scope.ages(reading.under or 0), _STARTS) + 1e-12
        # Labels seldom say whether a level was completed or only entered. If there are too many children
        # for the lowest levels to hold, it was entered.
        for ages in (COMPLETED, ENTERED):
            reached = _reached(ranks, ages, open_below=reading.senses[order[0]] == "least")
            if (
                people @ reached / people.sum()
                >= np.cumsum(wanted[::-1])[::-1] + 0.02 * (ranks > ranks[0]) - 1e-9
            ).all():
                break
        weights[..., order] = shares[order].sum() * _attained(ranks, wanted, reached, people, subject.tabled)
        if subject.scope.by_age:  # That table outranks our ages, short of a degree in childhood.
            early = _AGE[:, None, None] >= np.interp(ranks, range(len(ENTERED)), ENTERED) - 3
            weights[..., order] += _UNLIKELY * early
    return [_by_age(subject, weights)]


def income(subject: Subject, earlier: Mapping[str, Subject], pyramid: Floats) -> list[Effect]:
    effects = [
        Effect((), on_values(subject.shares + 1e-9)),
        subject.shift_by_band("age", INCOME_BY_AGE),
        subject.shift(SEX, INCOME_OF_WOMEN * (_WOMEN - 0.5)),
        *subject.follow(earlier.get("education"), INCOME_BY_EDUCATION),
    ]
    if (status := earlier.get("employment")) and status.working:
        effects.append(subject.shift(status.split(*WORKING), INCOME_OF_WORKERS * np.array([-0.6, 0.4])))
    weights, ranks = (
        np.ones((len(_AGE), 2, len(subject.shares))),
        np.nan_to_num(subject.reading.ranks, nan=np.inf),
    )
    weights[subject.scope.youngest > _AGE] = ranks == ranks.min()
    return [*effects, _by_age(subject, weights)]


def marriage(subject: Subject, earlier: Mapping[str, Subject], pyramid: Floats) -> list[Effect]:
    single = curve(NEVER_MARRIED, _AGE[:, None] + 2 * _WOMEN) / 100
    widowed = curve(WIDOWED_OF_THE_REST, _AGE[:, None] + 10 * _WOMEN - 5) / 100
    ever = 1 - single
    states = {"single": single, "widowed": 0.8 * ever * widowed, "parted": 0.8 * ever * (1 - widowed)}
    shares = subject.from_states(states | {"married": 0.15 * ever, "cohabiting": 0.05 * ever}, {}) + _UNLIKELY
    shares[subject.scope.youngest > _AGE] *= subject.reading.having("single")
    wed, cohabiting = subject.reading.having("married"), subject.reading.having("cohabiting")
    couple = in_role("Head", *PARTNERS)
    unions = [
        Category(u, (couple, Condition("partners", 1), Condition("union", values=(u,))))
        for u in ("married", "cohabiting")
    ]
    odds = [1e4**wed * 1e2**cohabiting, 1e4**cohabiting, 1e2 ** (wed + cohabiting)]
    in_law = Category("in-law", (in_role("Child-in-law"),))
    return [_by_age(subject, shares), Effect((Dimension("union", (*unions, in_law)),), on_values(odds))]


def too_young(subject: Subject) -> list[Effect]:
    """For an attribute of no known topic, one of whose labels is like "Under 12"."""
    ones = np.ones((len(_AGE), 2, len(subject.shares)))
    return [_by_age(subject, ones)] if subject.reading.under else []


def _by_age(subject: Subject, weights: Floats, none: Floats | float = 1.0) -> Effect:
    """With a category for children, if there is one, holding the children and hardly anyone else."""
    if (child := subject.reading.having("child")).any():
        young = subject.reading.under or subject.scope.youngest
        weights = weights * (1 - child) + child * _UNLIKELY * weights.sum(axis=-1, keepdims=True)
        # A bare "Child" leaves it to the table how many of those at school it takes in.
        unsure = 0 if subject.reading.under else (_AGE[young > _AGE, None, None] >= 5) * (1 - child)
        weights[young > _AGE] = child + unsure * weights[young > _AGE] * 0.2
        if not subject.reading.under:
            weights[(young <= _AGE) & (_AGE < 18)] += 0.05 * child
        none = none * (young <= _AGE)[:, None]
    return Effect((AGES, SEX), on_values(weights, none))


def _activities() -> dict[str, Floats]:
    """The share in each state, by age and sex."""
    work = np.column_stack([curve(MEN_AT_WORK, _AGE), curve(WOMEN_AT_WORK, _AGE)]) / 100
    unemployed = work * curve(UNEMPLOYED_PER_WORKER, _AGE)[:, None] / 100
    student = np.minimum(curve(STUDYING, _AGE)[:, None] / 100, 0.99 - work - unemployed)
    rest = 1 - work - unemployed - student
    retired = rest * curve(RETIRED_OF_THE_REST, _AGE)[:, None] / 100 * WOMEN_RETIRED**_WOMEN
    home = (rest - retired) * KEEPING_HOUSE
    sick = rest - retired - home
    return {
        "work": work,
        "unemployed": unemployed,
        "student": student,
        "retired": retired,
        "home": home,
        "sick": sick,
    }


def _reached(ranks: Floats, ages: tuple[int, ...], *, open_below: bool) -> Floats:
    """The share old enough for each level, by age."""
    usual = np.interp(ranks, np.arange(len(ages)), ages)
    late = _AGE[:, None] - usual
    reached = (late >= -1 - (usual > 17)) / (1 + np.exp(-late / (0.1 + 0.045 * usual)))
    if open_below:
        reached[:, ranks == ranks[0]] = 1
    return np.asarray(reached)


def _attained(ranks: Floats, wanted: Floats, reached: Floats, people: Floats, fitted: bool) -> Floats:
    """The share at each level, by age and sex, for final levels that give the `wanted` shares overall."""
    final, same = wanted, ranks[:, None] == ranks
    # The share whose age stops them at each level, if they are bound for a higher one.
    stopped = reached - np.column_stack([reached, 0 * _AGE])[:, np.searchsorted(ranks, ranks, "right")]
    for _ in range(30 if fitted else 1):
        lag = np.interp(final[ranks <= 2].sum(), [0, 0.25], COHORT_LAG)
        shifts = (0.35 - lag * np.maximum(_AGE - 30, 0) / 10)[:, None] + np.outer(
            curve(LEAD_OF_WOMEN, _AGE), _WOMEN
        )
        bound = final * shifted(shifts, normal_scores(final, ranks))[..., :-1]
        bound /= bound.sum(axis=-1, keepdims=True)
        higher = bound @ (ranks[:, None] > ranks)
        attained: Floats = bound * reached[:, None] + higher * stopped[:, None] * final / (final @ same)
        final = final * np.clip(wanted * people.sum() / (people @ attained.mean(axis=1) + 1e-300), 0.8, 1.25)
        final /= final.sum()
    return attained
