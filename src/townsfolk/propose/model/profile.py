"""The place profile: what a model knows of a place that census tables rarely give, as soft targets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from townsfolk.llm import Reply, Request, SchemaCheck, Session
from townsfolk.llm.schemas import object_of
from townsfolk.people.categories import Category, Condition, Dimension, in_role
from townsfolk.people.derived import IN_A_HOUSEHOLD, Unit
from townsfolk.people.roles import FEMALE, MALE, NON_RELATIVES, PARTNERS
from townsfolk.propose.model.loop import Prompter
from townsfolk.propose.model.prompts import place_of
from townsfolk.propose.model.schema import JsonSchema
from townsfolk.study.study import Study
from townsfolk.study.target import Target

SOURCE = "the model's profile"
EXPECTED_TOKENS = 1000

PROMPT = """\
Describe the private households of {place}, from what you know of its censuses and surveys.
{context}

{distributions}

Estimate these in percent, to one decimal. Each set of figures sums to 100.
{meanings}

Reply with JSON on one line, with a number in place of each 0:
{outline}"""


_BORN = (
    "children of any age who live with their {0}, by the {0}'s age when the child was born. Many were born "
    "decades ago, when parents may have been younger or older than now."
)
MEANINGS = {
    "partner_gap": "opposite-sex couples of all ages who live together, by the man's age less the woman's, "
    "in years.",
    "mother_age_at_birth": _BORN.format("mother"),
    "father_age_at_birth": _BORN.format("father"),
    "living_arrangement": 'within each band of age, people by their place in the household. "alone" is a '
    'one-person household. "head_or_partner" heads a larger one, or is the head\'s spouse or partner. The '
    'rest are by relationship to the head. "parent" includes parents-in-law and grandparents. '
    '"other_relative" includes siblings and children-in-law.',
}


def soft_table(name: str, unit: Unit, *dimensions: Dimension, universe: tuple[Condition, ...] = ()) -> Target:
    return Target(
        name=name,
        source=SOURCE,
        unit=unit,
        dimensions=dimensions,
        values=np.zeros((1, 0)),
        measure="share",
        given=len(dimensions) - 1,
        universe=universe,
        soft=True,
    )


_ROLES = {
    "head_or_partner": ("Head", *PARTNERS),
    "child": ("Child",),
    "grandchild": ("Grandchild",),
    "parent": ("Parent", "Parent-in-law", "Grandparent"),
    "other_relative": ("Child-in-law", "Sibling", "Sibling-in-law", "Other relative"),
    "non_relative": NON_RELATIVES,
}
_ARRANGEMENTS = Dimension(
    "living_arrangement",
    (
        Category("alone", (Condition("size", 1, 1),)),
        *(Category(name, (in_role(*roles),), rank=1) for name, roles in _ROLES.items()),
    ),
)
_AGES = Dimension.of_bands("age", [*range(0, 50, 5), *range(50, 90, 10)])
_GAPS = Dimension.of_bands("partner_gap", [-9, -5, *range(-3, 7), 8, 11, 16], below=True)
_BIRTHS = Dimension.of_bands("age_at_birth", range(20, 50, 5), below=True)

PARTS = (
    soft_table("partner_gap", "couple", _GAPS),
    soft_table(
        "mother_age_at_birth", "parent_child", _BIRTHS, universe=(Condition("parent_sex", values=(FEMALE,)),)
    ),
    soft_table(
        "father_age_at_birth", "parent_child", _BIRTHS, universe=(Condition("parent_sex", values=(MALE,)),)
    ),
    soft_table("living_arrangement", "person", _AGES, _ARRANGEMENTS, universe=(IN_A_HOUSEHOLD,)),
)


def _schema(part: Target) -> JsonSchema:
    schema: JsonSchema = {"type": "number", "minimum": 0, "maximum": 100}
    for dimension in reversed(part.dimensions):
        schema = object_of(dict.fromkeys(dimension.labels, schema))
    return schema


def _outline(part: Target) -> str:
    zeros = ",".join(f'"{label}":0' for label in part.dimensions[-1].labels)
    if not part.given:
        return f'"{part.name}":{{{zeros}}}'
    first, *rest = part.dimensions[0].labels
    return f'"{part.name}":{{"{first}":{{{zeros}}},' + ",".join(f'"{label}":{{...}}' for label in rest) + "}"


def profile_request(study: Study, prompter: Prompter, parts: Sequence[Target], distributions: str) -> Request:
    outline = "{" + ",".join(map(_outline, parts)) + "}"
    prompt = PROMPT.format(
        place=place_of(study),
        context=study.context,
        distributions=distributions,
        meanings="\n".join(f"{part.name}: {MEANINGS[part.name]}" for part in parts),
        outline=outline,
    )
    schema = object_of({part.name: _schema(part) for part in parts})
    return prompter.other_request(prompt, schema, 2 * EXPECTED_TOKENS, next(prompter.seeds))


def read_profile(reply: Reply, asked: Sequence[Target], session: Session) -> dict[str, Target | str]:
    """Each part with the shares as stated, or what is wrong with its form."""
    if reply.error:
        return dict.fromkeys((part.name for part in asked), reply.problem.rstrip(".").lower())
    data = reply.data if isinstance(reply.data, dict) else {}
    parts: dict[str, Target | str] = {}
    for part in asked:
        if problem := SchemaCheck(_schema(part)).problem(stated := data.get(part.name)):
            parts[part.name] = problem if part.name in data else "it was missing"
        else:
            parts[part.name] = with_percents(part, _in_order(stated, part.dimensions))
    session.count("schema", any(isinstance(part, str) for part in parts.values()))
    return parts


def _in_order(stated: Any, dimensions: tuple[Dimension, ...]) -> Any:
    return (
        [_in_order(stated[label], dimensions[1:]) for label in dimensions[0].labels] if dimensions else stated
    )


def with_percents(part: Target, percents: ArrayLike) -> Target:
    """Rounded as they are saved, so that a rerun from the saved tables gives the same bytes."""
    return replace(part, values=np.reshape(percents, (1, -1)).round(2) / 100)


def rescaled(part: Target) -> Target:
    """With each set of shares summing to 1. A set of zeros is unknown."""
    shares = part.values.reshape(-1, part.shape[-1])
    sums = shares.sum(axis=1, keepdims=True)
    return replace(part, values=(shares / np.where(sums > 0, sums, np.nan)).reshape(1, -1))
