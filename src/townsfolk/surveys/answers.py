"""The answers of the chosen method, as data frames."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Floats
from townsfolk.surveys.methods import Method
from townsfolk.surveys.panel import Panel
from townsfolk.surveys.personas import Personas
from townsfolk.surveys.predict import Findings, Prediction
from townsfolk.surveys.study.bands import band_values, read_bands
from townsfolk.surveys.study.records import Labels
from townsfolk.surveys.study.survey import OVERALL, Question, Survey

FITTED, PREDICTED = "fitted to known answers", "predicted from known answers"
OPINION, PROMPTED = "model opinion", "model shown known answers"
NOT_VALIDATED = "not validated"

Where = Mapping[str, str | Sequence[str]]

_CELL = dict.fromkeys(("question", "attribute", "category", "answer"), pl.String)
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Subgroup:
    """Attributes to cross, and the categories to keep of any attribute."""

    by: tuple[int, ...]
    where: Mapping[int, Sequence[int]]

    @classmethod
    def read(cls, survey: Survey, by: str | Sequence[str], where: Where | None) -> "Subgroup":
        names = Labels((trait.name for trait in survey.attributes), "an attribute of the survey")
        kept = {}
        for name, labels in (where or {}).items():
            trait = survey.attributes[attribute := names.find(name, "--where")]
            categories = Labels(trait.categories, f"a category of {trait.name}")
            kept[attribute] = [categories.find(label, "--where") for label in as_list(labels)]
        return cls(tuple(dict.fromkeys(names.find(name, "--by") for name in as_list(by))), kept)


def as_list(texts: str | Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


@dataclass(frozen=True, eq=False)
class Answers:
    survey: Survey
    method: Method
    findings: Findings
    panel: Panel

    def basis(self, question: Question, *, fitted: bool = False) -> str:
        """What a figure rests on. It is `fitted` if it is a row of a known table."""
        if not (self.method.guided and question.known):
            return OPINION
        if self.method.approach == "prompted":
            basis = PROMPTED
        elif fitted:
            basis = FITTED
        elif list(question.known) == [OVERALL] and self.findings.asking:
            basis = f"{OPINION}, around a known total"
        else:
            basis = PREDICTED
        origin = self.survey.answers_from
        return f"{basis}; {NOT_VALIDATED}: borrowed from {origin}" if origin else basis

    def results(self) -> pl.DataFrame:
        rows = []
        for question, prediction in self._predictions():
            for attribute, table in self.panel.tables(question, prediction, self._attributes).items():
                trait, known = self.survey.trait(attribute), question.known.get(attribute)
                percents = 100 * np.stack([table.shares, table.low, table.high], axis=-1)
                for row, category in enumerate(trait.categories):
                    fitted = known is not None and bool(known.published[row])
                    if fitted or self.survey.answers_from:  # The intervals say nothing of another place.
                        percents[row, :, 1:] = np.nan
                    basis = self.basis(question, fitted=fitted)
                    cells = zip(question.answers, percents[row].tolist(), strict=True)
                    rows += [
                        (question.name, trait.name, category, a, *figures, basis) for a, figures in cells
                    ]
        schema = _CELL | dict.fromkeys(("percent", "low", "high"), pl.Float64) | {"basis": pl.String}
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    def means(self, results: pl.DataFrame) -> pl.DataFrame:
        """Of numeric questions, with each band at its middle, and an open top band at its lower end."""
        values = [
            (question.name, *pair)
            for question in self.survey.questions
            if question.kind == "numeric"
            for pair in zip(question.answers, band_values(read_bands(question.answers) or []), strict=True)
        ]
        schema = {"question": pl.String, "answer": pl.String, "value": pl.Float64}
        cells = results.drop_nulls("percent").join(
            pl.DataFrame(values, schema, orient="row"), on=("question", "answer"), maintain_order="left"
        )
        mean = (pl.col("percent") * pl.col("value")).sum() / 100
        groups = cells.group_by("question", "attribute", "category", maintain_order=True)
        return groups.agg(mean=mean, basis=pl.col("basis").first())

    def scenarios(self) -> pl.DataFrame:
        rows = []
        for question, prediction in self._predictions():
            for text, shift in self.findings.shifts[question.name].items():
                before, after = (
                    self.panel.tables(question, Prediction(leaning), self._attributes)
                    for leaning in (prediction.leaning, prediction.leaning + shift)
                )
                for attribute in self._attributes:
                    trait = self.survey.trait(attribute)
                    for (row, k), share in np.ndenumerate(after[attribute].shares):
                        cell = question.name, trait.name, trait.categories[row], question.answers[k]
                        rows.append((text, *cell, 100 * before[attribute].shares[row, k], 100 * share))
        schema = {"scenario": pl.String, **_CELL, "baseline": pl.Float64, "percent": pl.Float64}
        frame = pl.DataFrame(rows, schema, orient="row").fill_nan(None)
        basis = pl.lit(f"{OPINION}; {NOT_VALIDATED}")
        return frame.with_columns(shift=pl.col("percent") - pl.col("baseline"), basis=basis)

    def query(self, subgroup: Subgroup) -> pl.DataFrame:
        panel = self.panel if self.method.individuals else Panel(self.findings.personas)
        frames = []
        for question, prediction in self._predictions():
            groups, shares = panel.cross(
                panel.answers(question, prediction.leaning), subgroup.by, subgroup.where
            )
            if not len(groups):
                raise InputError("Nobody is in the subgroup that --where describes. Widen it.")
            cells = groups.take(np.repeat(np.arange(len(groups)), shares.shape[1]), shares.ravel())
            columns = {
                "answer": pl.Series(question.answers * len(groups)),
                "percent": 100 * cells.weights,
                "weight": np.repeat(groups.weights, shares.shape[1]),
            }
            frame = pl.DataFrame({**category_columns(self.survey, cells, subgroup.by), **columns})
            frames.append(
                frame.select(
                    pl.lit(question.name).alias("question"), pl.all(), basis=pl.lit(self.basis(question))
                )
            )
        return pl.concat(frames)

    def personas(self) -> Iterator[pl.DataFrame]:
        """A few at a time: each persona's categories, weight, and probability of each answer."""
        everyone = self.findings.personas
        step = _CELLS_AT_ONCE // sum(len(question.answers) for question in self.survey.questions)
        for start in range(0, len(everyone), step):
            rows = np.arange(start, min(start + step, len(everyone)))
            some = Panel(everyone.take(rows, everyone.weights[rows]))
            chances = {
                f"{question.name}: {answer}": column.round(6)
                for question, prediction in self._predictions()
                for answer, column in zip(
                    question.answers, some.answers(question, prediction.leaning).T, strict=True
                )
            }
            categories = category_columns(self.survey, some.people)
            yield pl.DataFrame({"persona": rows + 1, **categories, "weight": some.people.weights, **chances})

    def individuals(self) -> pl.DataFrame:
        people = self.panel.people
        chosen = {
            question.name: answer_column(question, self.panel.answers(question, prediction.leaning))
            for question, prediction in self._predictions()
        }
        ids = np.arange(1, len(people) + 1)
        return pl.DataFrame({"person_id": ids, **category_columns(self.survey, people), **chosen})

    @property
    def _attributes(self) -> list[int]:
        return [OVERALL, *range(len(self.survey.attributes))]

    def _predictions(self) -> list[tuple[Question, Prediction]]:
        return [(question, self.findings.predictions[question.name]) for question in self.survey.questions]


def category_columns(
    survey: Survey, people: Personas, attributes: Sequence[int] | None = None
) -> dict[str, pl.Series]:
    return {
        trait.name: pl.Series(trait.categories, dtype=pl.Enum(trait.categories)).gather(people.codes[:, a])
        for a in (range(len(survey.attributes)) if attributes is None else attributes)
        for trait in [survey.attributes[a]]
    }


def answer_column(question: Question, chosen: Floats) -> pl.Series:
    """Each person's answer. Several have | between them."""
    if not question.multiple:
        picks = (np.arange(len(question.answers)) @ chosen.T).astype(np.int32)
        return pl.Series(question.answers, dtype=pl.Enum(question.answers)).gather(picks)
    given = (
        pl.when(pl.Series(column > 0)).then(pl.lit(answer))
        for answer, column in zip(question.answers, chosen.T, strict=True)
    )
    return pl.select(pl.concat_str(given, separator="|", ignore_nulls=True)).to_series()
