"""The tables by which a population is compared with a reference sample."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from townsfolk.evaluation.files import Files
from townsfolk.people.categories import Category, Condition, Dimension, in_role
from townsfolk.people.derived import BUILT_IN_VARIABLES, UN_TYPES, Unit
from townsfolk.people.roles import FEMALE, MALE, NON_RELATIVES, PARTNERS, SEXES
from townsfolk.solve.arrays import Floats
from townsfolk.study.sample.columns import USUAL, plain
from townsfolk.study.target import Target

# Who lives with whom: what published tables rarely hold, and so the sternest test of a population.
STRUCTURE = (
    "partner_gap",
    "mother_at_birth",
    "father_at_birth",
    "age_by_size",
    "age_by_type",
    "age_by_role",
    "size_by_type",
)
MAX_VALUES = 30  # A column with more is an id or a measurement, and is not compared.


_ROLES = {
    "Head or partner": ("Head", *PARTNERS),
    "Child": ("Child",),
    "Grandchild": ("Grandchild",),
    "Parent": ("Parent", "Parent-in-law"),
    "Non-relative": NON_RELATIVES,
    "Other relative": ("Child-in-law", "Grandparent", "Sibling", "Sibling-in-law", "Other relative"),
}
_ROLE = Dimension("role", tuple(Category(k, (in_role(*v),)) for k, v in _ROLES.items()))
_AGE, _SEX = Dimension.of_bands("age", range(0, 90, 10)), Dimension.of_values("sex", SEXES)
_SIZE = Dimension.of_bands("size", range(1, 8))
_BIRTHS = Dimension.of_bands("age_at_birth", range(20, 55, 5), below=True)


def comparisons(source: str, attributes: Mapping[str, tuple[str, ...]]) -> Iterator[Target]:
    """Tables with no values yet: age, sex, size and type alone, in pairs and together, then the rest."""

    def table(
        unit: Unit, *dimensions: Dimension, name: str = "", universe: tuple[Condition, ...] = ()
    ) -> Target:
        return Target(
            name=name or "_by_".join(dimension.name for dimension in dimensions),
            source=source,
            unit=unit,
            dimensions=dimensions,
            values=np.zeros((1, math.prod(len(dimension.categories) for dimension in dimensions))),
            measure="share",
            universe=universe,
        )

    for count in (1, 2, 4):
        for chosen in itertools.combinations((_AGE, _SEX, _SIZE, UN_TYPES), count):
            yield table("person" if {_AGE, _SEX}.intersection(chosen) else "household", *chosen)
    yield table("person", _AGE, _ROLE)
    yield table("couple", Dimension.of_bands("partner_gap", range(-14, 26), below=True))
    for name, sex in (("mother_at_birth", FEMALE), ("father_at_birth", MALE)):
        parent = (Condition("parent_sex", values=(sex,)),)
        yield table("parent_child", _BIRTHS, name=name, universe=parent)
    for name, values in attributes.items():
        yield table("person", Dimension.of_values(name, values))
        yield table("person", _AGE, Dimension.of_values(name, values))


def shared_attributes(reference: Files, population: Files, renamed: Mapping[str, str]) -> list[str]:
    """The reference's further columns that the population also has, and that hold a few categories."""
    ours = {"zone", "type", *map(plain, BUILT_IN_VARIABLES), *itertools.chain(*USUAL.values())}
    return list(
        dict.fromkeys(
            name
            for file in reference.present
            for name in file.head.columns
            if plain(name) not in ours
            and not name.startswith("_")
            and not plain(name).endswith(("personid", "sourceid"))
            and 1 < file.head.frame[name].n_unique() <= MAX_VALUES
            and any(other.head.find(renamed.get(name, name)) for other in population.present)
        )
    )


def filled(table: Target, real: Floats, made: Floats) -> Target:
    """A comparison with the reference's shares, from the tallies of both.

    A cell that is empty in both, such as children who live alone, is left out, or it would flatter R².
    """
    counts, others = real[0, :, :-1], made[0, :, :-1]
    used = counts + others > 0
    kept = used | (used.sum() < 2)  # One cell alone would not be a distribution.
    return replace(table, values=np.where(kept, counts / (real[0].sum() or 1), np.nan))
