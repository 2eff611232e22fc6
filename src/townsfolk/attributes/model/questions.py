"""What a model is asked about an attribute: its percentages within a few dozen groups."""

import itertools
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from townsfolk.attributes.effects import SEX, Effect, on_values
from townsfolk.attributes.knowledge.subject import Subject
from townsfolk.llm import Request
from townsfolk.llm.schemas import object_of
from townsfolk.people.categories import Category, Condition, Dimension, in_role
from townsfolk.people.derived import FAMILIES
from townsfolk.people.roles import PARTNERS
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.study.study import Attribute, Study

MAX_VALUES, _MAX_GROUPS, _BANDS = 25, 10, 6
_FLOOR = 0.002  # A model's 0 is an opinion, which a table may overrule.
_AGES = (0, 5, 10, 15, 20, 25, 35, 45, 55, 65, 75)
_GROWN = Condition("age", 25)  # For the young, age says nearly all, and other groupings would say it again.
_ROLES = {"Head or partner": ("Head", *PARTNERS), "Child of the head": ("Child",)}


@dataclass(frozen=True, eq=False)
class View:
    """One way of dividing the units."""

    title: str
    dimension: Dimension
    examples: pl.DataFrame | None = None  # A unit of each group, to compare with the built-in knowledge.


@dataclass(frozen=True, eq=False)
class Questions:
    attribute: Attribute
    subject: Subject
    answers: Dimension  # The attribute's categories, or a few bands of a number.
    answer_of: Ints  # For each outcome.
    views: tuple[View, ...]  # The first is of all units. The rest are of the middle-aged, to hold age fixed.

    @classmethod
    def of(
        cls,
        attribute: Attribute,
        subject: Subject,
        earlier: Sequence[tuple[Attribute, Subject]],
        known: Collection[str],
    ) -> "Questions":
        views = _person_views(subject) if attribute.unit == "person" else _household_views()
        grown = (_GROWN,) if attribute.unit == "person" and "age" in known else ()
        related = [
            _groups(s, grown) for a, s in earlier if attribute.unit == "person" or a.unit == "household"
        ]
        drawn_by = {condition.variable for group in subject.scope.groups for condition in group}
        drawn_by |= {s.outcomes.name for _, s in earlier if s.working and subject.reading.topic == "job"}
        related = [d for d in related if len(d.categories) <= _MAX_GROUPS and d.name not in drawn_by]
        # No more than three, so that each attribute costs the same however many there are.
        others = [View(d.name, d) for d in dict.fromkeys(related[:2] + related[-1:])]
        usable = [view for view in views if view.dimension.variables <= set(known)]
        return cls(attribute, subject, *_answers(subject), (*usable, *others))

    @property
    def rows(self) -> list[str]:
        return [f"{view.title}: {label}" for view in self.views for label in view.dimension.labels]

    @property
    def tokens(self) -> int:
        """Of a reply."""
        return len(self.rows) * (16 + 3 * len(self.answers.categories))

    def split(self, rows: Floats) -> list[Floats]:
        return np.split(rows, np.cumsum([len(view.dimension.categories) for view in self.views])[:-1])

    def request(self, study: Study, *, backwards: bool) -> Request:
        """Asked `backwards`, a model that only repeats a pattern of numbers gives itself away."""
        attribute, way = self.attribute, -1 if backwards else 1
        units, count = "people" if attribute.unit == "person" else "households", len(self.answers.categories)
        shares = np.bincount(self.answer_of, self.subject.shares, count)
        answers = [
            f"{json.dumps(label, ensure_ascii=False)}"
            + (f", meaning {attribute.meanings[label]}" if label in attribute.meanings else "")
            + (f" ({share:.0%} overall)" if self.subject.tabled else "")
            for label, share in zip(self.answers.labels, shares, strict=True)
        ]
        scope = " or ".join(" and ".join(map(str, group)) for group in self.subject.scope.groups)
        middle = "people aged 25 to 59" if attribute.unit == "person" else "households whose head is 25 to 59"
        lines = [
            f"Estimate how {attribute.name} varies among the {units} of {study.place or 'a place'}.",
            study.context,
            attribute.description,
            f"Count only the {units} that have one{f', where {scope}' * bool(scope)}. The categories:",
            *(f"{number}. {answer}" for number, answer in enumerate(answers[::way], start=1)),
            f"For each group below, give {count} percentages in that order, adding up to 100. Take a "
            f"group that is not defined by age to mean {middle}.",
            *(f"{key} = {row}" for key, row in list(zip(self.keys, self.rows, strict=True))[::way]),
            'Reply with JSON on one line: {"' + self.keys[::way][0] + '":[...],...}',
        ]
        percents = {
            "type": "array",
            "items": {"type": "integer", "minimum": 0, "maximum": 100},
            "minItems": count,
            "maxItems": count,
        }
        keys = self.keys[::way]
        return Request(
            system="You are a demographer who knows census and survey results well. Reply with JSON only.",
            prompt="\n".join(filter(None, lines)),
            schema=object_of(dict.fromkeys(keys, percents)),
            max_tokens=2 * self.tokens + 200,
        )

    @property
    def keys(self) -> list[str]:
        """Providers accept only plain names for properties."""
        labels = (label for view in self.views for label in view.dimension.labels)
        return [
            f"g{n}_{re.sub(r'[^a-z0-9]+', '_', label.lower())[:24].strip('_')}"
            for n, label in enumerate(labels, start=1)
        ]

    def effects(self, shares: Floats) -> list[Effect]:
        """The first view gives the odds, and each other how far its groups differ from one another."""
        weights = self.subject.shares + 1e-9
        within = weights / np.bincount(self.answer_of, weights)[self.answer_of]
        tables = [table[:, self.answer_of] for table in self.split(shares + _FLOOR)]
        tables = [tables[0] * within, *(table / table.mean(axis=0) for table in tables[1:])]
        return [
            Effect((view.dimension,), on_values(table))
            for view, table in zip(self.views, tables, strict=True)
        ]


def _answers(subject: Subject) -> tuple[Dimension, Ints]:
    name, edges = subject.outcomes.name, subject.outcomes.edges
    if edges is None:
        return Dimension.of_values(name, subject.outcomes.labels), np.arange(len(subject.shares))
    below = np.cumsum(subject.shares) - subject.shares / 2
    _, firsts, bands = np.unique(
        (below * _BANDS).astype(int).clip(max=_BANDS - 1), return_index=True, return_inverse=True
    )
    ends, categories = edges[[*firsts, -1]], []
    for low, end in itertools.pairwise(ends):
        high = end - subject.outcomes.whole
        label = f"{low:.10g}" if low == high else f"{low:.10g} to {high:.10g}"
        categories.append(Category(label, (Condition(name, low, np.nextafter(end, -np.inf)),)))
    return Dimension(name, tuple(categories)), bands


def _groups(subject: Subject, among: tuple[Condition, ...]) -> Dimension:
    """An earlier attribute's categories, less any for children."""
    answers, children = _answers(subject)[0], subject.labels("child")
    kept = (category for category in answers.categories if category.label not in children)
    return Dimension(answers.name, tuple(Category(c.label, c.conditions + among) for c in kept))


def _person_views(subject: Subject) -> list[View]:
    ages, groups, examples = subject.scope.ages(), [], []
    for sex in SEX.categories:
        for band, low, end in zip(
            Dimension.of_bands("age", _AGES).categories, _AGES, (*_AGES[1:], 90), strict=True
        ):
            if len(inside := low + np.flatnonzero(ages[low:end])):
                groups.append(
                    Category(f"{sex.label} {band.label}", sex.conditions + band.conditions, sex.rank)
                )
                examples.append({"age": int(np.median(inside)), "sex": sex.label})
    roles = [Category("Living alone", (_GROWN, Condition("size", 1, 1)))]
    roles += [Category(label, (_GROWN, in_role(*v)), 1) for label, v in _ROLES.items()]
    return [
        View("sex and age", Dimension("age", tuple(groups)), pl.DataFrame(examples)),
        View("place in the household", Dimension("relationship", tuple(roles))),
    ]


def _household_views() -> list[View]:
    ages = Dimension.of_bands("head_age", (15, 25, 35, 45, 55, 65, 75))
    # One scheme for size and type together, since two views of nearly the same thing would count it twice.
    kinds = {
        FAMILIES[0]: (1, 0),
        FAMILIES[1]: (2, 0),
        FAMILIES[2]: (2, 2),
        FAMILIES[3]: (1, 2),
        FAMILIES[4]: (3, 1),
        FAMILIES[5]: (3, 0),
    }
    examples = [
        {"family": family, "adults": adults, "minors": minors} for family, (adults, minors) in kinds.items()
    ]
    return [
        View("age of the head", ages, pl.DataFrame({"head_age": range(20, 90, 10)})),
        View("household type", Dimension.of_values("family", FAMILIES), pl.DataFrame(examples)),
    ]
