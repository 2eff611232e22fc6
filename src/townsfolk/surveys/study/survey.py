"""Everything that is known before any persona is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from townsfolk.people.categories import Condition
from townsfolk.solve.arrays import Flags, Floats
from townsfolk.study.settings.section import Section

Kind = Literal["single", "likert", "multiple", "numeric"]

# The attribute and category under which files list the whole population.
EVERYONE, TOTAL = "all", "total"
# Where the attribute of a table is a position in `Survey.attributes`, this one is everyone's.
OVERALL = -1


@dataclass(frozen=True)
class Trait:
    """An attribute of personas, such as age group."""

    name: str
    categories: tuple[str, ...]

    @property
    def title(self) -> str:
        return self.name.replace("_", " ")


@dataclass(frozen=True, eq=False)
class Demographics:
    """The shares of the cells of some attributes, within each cell of some others (or of none)."""

    given: tuple[int, ...]
    of: tuple[int, ...]
    shares: Floats  # One row for each cell of `given`. NaN where unpublished.


@dataclass(frozen=True, eq=False)
class Known:
    """A real survey's answers to one question, by the categories of one attribute."""

    shares: Floats  # Category by answer, as fractions. A row is NaN where unpublished.
    bases: Floats  # Respondents in each category. NaN where not stated.

    @property
    def published(self) -> Flags:
        return ~np.isnan(self.shares[:, 0])


@dataclass(frozen=True, kw_only=True, eq=False)
class Question:
    name: str
    text: str
    answers: tuple[str, ...]
    kind: Kind = "single"
    known: Mapping[int, Known] = field(default_factory=dict)  # By attribute, or OVERALL.

    @property
    def ordered(self) -> bool:
        return self.kind in ("likert", "numeric")

    @property
    def multiple(self) -> bool:
        return self.kind == "multiple"

    def probabilities(self, logits: Floats) -> Floats:
        """The answers share one choice, unless each is a yes or no of its own."""
        if self.multiple:
            return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def logits(self, probabilities: Floats, floor: float = 0.002) -> Floats:
        """The inverse of `probabilities`. The floor keeps a rounded 0% from counting as impossible."""
        logs = np.log(np.maximum(probabilities, floor))
        if self.multiple:
            return np.asarray(logs - np.log(np.maximum(1 - probabilities, floor)))
        return np.asarray(logs - logs.mean(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Scenario:
    text: str
    questions: tuple[str, ...] = ()  # Empty for all of them.


@dataclass(frozen=True, kw_only=True, eq=False)
class Survey:
    attributes: tuple[Trait, ...]
    demographics: tuple[Demographics, ...]
    questions: tuple[Question, ...]
    # No persona has one of the listed categories for every attribute of a rule.
    exclusions: tuple[Mapping[int, tuple[int, ...]], ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    place: str | None = None  # With the year.
    context: str = ""
    answers_from: str | None = None  # Where the known answers were collected, if not in `place`.
    matching: Section  # study.toml's [attributes], which needs a population to be read.
    eligible: tuple[Condition, ...] | None = None  # Who in a population is asked.
    inputs: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(attribute.categories) for attribute in self.attributes)

    def trait(self, attribute: int) -> Trait:
        return Trait(EVERYONE, (TOTAL,)) if attribute == OVERALL else self.attributes[attribute]
