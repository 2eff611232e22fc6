"""What a reader of the results must be told."""

from collections.abc import Iterator, Sequence

import numpy as np

from townsfolk.solve.arrays import Floats
from townsfolk.surveys.answers import OPINION, Answers
from townsfolk.surveys.personas import Personas, table_gaps
from townsfolk.surveys.scoring import GIVEN, Trial
from townsfolk.surveys.study.survey import Survey

# In points. Rounding to whole percents explains less than these.
_WORST_CELL, _WORST_MAE = 3, 1


def demographic_notes(survey: Survey, personas: Personas) -> Iterator[str]:
    misses = []
    for table in survey.demographics:
        gap = 100 * np.nan_to_num(np.abs(table_gaps(personas, table))).max()
        if gap > _WORST_CELL:
            misses.append((gap, " by ".join(survey.attributes[a].name for a in table.given + table.of)))
    if misses:
        gap, name = max(misses)
        yield (
            f"The demographic tables{' and exclusions' * bool(survey.exclusions)} disagree. The weights miss "
            f"a figure in {len(misses)} of them by over {_WORST_CELL} points, at most by {gap:.1f} in {name}."
        )
    if personas.sampled:
        yield f"There are too many combinations to list, so {len(personas):,} personas were sampled."


def answer_notes(answers: Answers, trials: list[Trial]) -> Iterator[str]:
    survey = answers.survey
    if opinions := [q.name for q in survey.questions if answers.basis(q) == OPINION]:
        yield f"Model opinion, guided by no known answers: {', '.join(opinions)}."
    if survey.answers_from and len(opinions) < len(survey.questions):
        yield (
            f"Not validated: the known answers are borrowed from {survey.answers_from}, and the errors are "
            "measured on that survey alone."
        )
    if any(answers.findings.shifts.values()):
        yield "Not validated: each scenario's shift is model opinion."
    raked = [
        t for t in trials if (t.method, t.kind) == (answers.method.name, GIVEN) == ("guided-persona", GIVEN)
    ]
    worst = max(raked, key=Trial.mae, default=None)
    if worst and worst.mae() > _WORST_MAE:
        yield (
            f"The answers to {worst.question.name} by {survey.trait(worst.attribute).name} are missed by "
            f"{worst.mae():.1f} points on average. The known tables disagree, or have small bases."
        )


def population_notes(answers: Answers, mix: Sequence[Floats]) -> Iterator[str]:
    """`mix` holds each attribute's shares among the population's people who answered."""
    yield (
        "Not validated: each person of the population answers as like people do in the survey, so zones "
        "differ only by who lives there, and by chance. expected_percent in zones.csv leaves chance out."
    )
    gap, name, category, here, there = max(
        (abs(here - there), trait.name, category, here, there)
        for a, trait in enumerate(answers.survey.attributes)
        for category, here, there in zip(
            trait.categories, mix[a], answers.findings.personas.shares(a), strict=True
        )
    )
    if 100 * gap > _WORST_CELL:
        yield (
            f"The population is unlike the survey's personas: {here:.0%} of it has {name} {category!r}, "
            f"against {there:.0%}. So zones.csv need not add up to the overall figures of results.csv. If "
            "both are of one place, correct shares.csv."
        )
