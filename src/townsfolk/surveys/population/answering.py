"""An answer for each eligible person, and the totals by zone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from townsfolk.errors import InputError
from townsfolk.progress import announce
from townsfolk.surveys.answers import NOT_VALIDATED, Answers, answer_column, category_columns
from townsfolk.surveys.luck import Dice
from townsfolk.surveys.notes import population_notes
from townsfolk.surveys.population.drawing import complete
from townsfolk.surveys.population.respondents import Respondents
from townsfolk.surveys.study.survey import EVERYONE


def answer_population(
    respondents: Respondents, answers: Answers, seed: int, write: Callable[[pl.DataFrame], None]
) -> tuple[pl.DataFrame, dict[str, Any], list[str]]:
    """Writes the people's answers piece by piece. Returns the zones' totals, a record, and notes."""
    survey, findings = answers.survey, answers.findings
    everyone, surveyed, tallies = respondents.record["totals"]["persons"], 0, []
    mix = [np.zeros(size) for size in survey.sizes]
    for group in respondents.groups():
        announce("Answering for the population", surveyed, everyone)
        people = complete(group, respondents.matches, findings.personas, seed)
        # Few kinds of people and few zones stand for very many rows.
        alike = people.cells(range(len(survey.attributes)))
        _, examples, kinds, copies = np.unique(
            alike, return_index=True, return_inverse=True, return_counts=True
        )
        distinct = people.take(examples, np.ones(len(examples)))
        zone = group.ids.get_column("zone", default=pl.repeat(EVERYONE, len(people), eager=True)).rle()
        names, sizes = zone.struct["value"].cast(pl.String), zone.struct["len"].cast(pl.Int64).to_numpy()
        for attribute, counted in enumerate(mix):
            counted += np.bincount(distinct.codes[:, attribute], copies, len(counted))
        ids, columns = group.ids["person_id"].to_numpy(), category_columns(survey, people)
        for question in survey.questions:
            chances = question.probabilities(findings.predictions[question.name].leaning.logits(distinct))
            chances = chances.T.take(kinds, axis=1).T
            chosen = Dice(question, ids, seed).choose(chances)
            columns[question.name] = answer_column(question, chosen)
            counts, expected = (
                np.add.reduceat(a.T, np.cumsum(sizes) - sizes, axis=1) for a in (chosen, chances)
            )
            tally = {
                "zone": names.gather(np.repeat(np.arange(len(names)), len(counts))),
                "question": question.name,
                "answer": question.answers * len(names),
                "people": counts.T.ravel().astype(np.int64),
                "surveyed": np.repeat(sizes, len(counts)),
                "expected": expected.T.ravel(),
                "basis": _caveat(answers.basis(question)),
            }
            tallies.append(pl.DataFrame(tally))
        write(group.ids.with_columns(**columns))
        surveyed += len(people)
    if not surveyed:
        raise InputError("The survey covers nobody in the population. Check its age bands and `eligible`.")
    cells = pl.concat(tallies).group_by("zone", "question", "answer", "basis", maintain_order=True).sum()
    percent, likely = (100 * pl.col(name) / pl.col("surveyed") for name in ("people", "expected"))
    zones = cells.select(
        pl.exclude("basis", "expected"), percent=percent, expected_percent=likely.round(5), basis="basis"
    ).sort("zone", maintain_order=True)
    record = {
        "place": respondents.record["settings"].get("place"),
        "seed": respondents.record["seed"],
        "persons": everyone,
        "surveyed": surveyed,
        "eligible": " and ".join(map(str, respondents.eligible)) or "everyone",
        "attributes": {match.trait.name: str(match) for match in respondents.matches},
    }
    return zones, record, list(population_notes(answers, [counted / surveyed for counted in mix]))


def _caveat(basis: str) -> str:
    return basis if NOT_VALIDATED in basis else f"{basis}; {NOT_VALIDATED}"
