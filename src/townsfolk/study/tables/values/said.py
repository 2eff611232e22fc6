"""What a table's headers, titles and name say of its figures: their measure, scale, unit and universe."""

import re

from townsfolk.errors import InputError
from townsfolk.people.categories import Condition
from townsfolk.people.derived import (
    COMMUNAL,
    COUPLE_VARIABLES,
    IN_A_HOUSEHOLD,
    PARENT_CHILD_VARIABLES,
    PERSON_VARIABLES,
    Unit,
)
from townsfolk.study.tables.block import COLUMNS, Block, Field
from townsfolk.study.tables.labels import words
from townsfolk.study.tables.labels.facets import describe
from townsfolk.study.tables.labels.words import any_of, plain
from townsfolk.study.tables.spec import TableSpec
from townsfolk.study.target import Measure

OF_HOUSEHOLDS = any_of(
    words.HOUSEHOLD, r"tenure|cars|(bed)?rooms|dwellings?|accommodation|heating|housing|rent"
)
_IN_HOUSEHOLDS = any_of(
    r"(residents|population|people|persons) (living )?in (private )?households|household population"
)
_NOT_A_SCALE = any_of(r"nearest|rounded|per|over|under|than|table|least")


def label(block: Block, role: str) -> str | None:
    return next((text for field in block.having(role) for text in field.texts if text), None)


def measure(block: Block, spec: TableSpec, fields: list[Field]) -> Measure | None:
    """None where only the figures can tell counts from percentages."""
    texts = () if fields else (block.name, *block.titles)
    if spec.measure or "mean" in (label(block, "subject"), *(describe(t).get("subject") for t in texts)):
        return spec.measure or "mean"
    signs = block.grid.texts.gather(block.cells[:50].ravel()).str.contains("%", literal=True).any()
    headings = [plain(field.name) for field in fields if field.axis == COLUMNS]
    if signs or label(block, "measure") == "share" or any(map(words.SHARE.search, headings)):
        return "share"
    return "count" if label(block, "measure") else None


def scale(block: Block) -> float:
    if said := label(block, "scale"):
        return float(said)
    titles = [text for text in map(plain, block.titles) if len(text) < 200 and not _NOT_A_SCALE.search(text)]
    titles.append(re.sub(r"\d", "", plain(block.name)))
    found = [scale for scale, pattern in words.SCALES.items() if any(map(pattern.search, titles))]
    # The UN's World Population Prospects count in thousands, and do not say so.
    header = block.grid.row(block.header_row - block.grid.first_row)
    return found[0] if found else 1e3 if {"PopMale", "PopFemale", "PopTotal"} & set(header) else 1.0


def unit(block: Block, spec: TableSpec, fields: list[Field], measure: Measure | None) -> Unit:
    roles = {field.role for field in fields}
    if roles & COUPLE_VARIABLES:
        return "couple"
    if roles & {*PARENT_CHILD_VARIABLES, "mother_age", "father_age"}:
        return "parent_child"
    units = {attribute.name: attribute.unit for attribute in spec.attributes}
    if measure in ("mean", "sum"):
        return "person" if spec.of in PERSON_VARIABLES else units.get(spec.of or "", "household")
    if subject := label(block, "subject"):
        return "person" if subject == "person" else "household"
    attributes = [field for field in fields if field.role == "attribute"]
    if roles & PERSON_VARIABLES or any(units.get(field.name) == "person" for field in attributes):
        return "person"
    if not fields and residence(block):
        return "person"
    texts = [block.name, *(text for field in attributes for text in (field.name, *field.aliases))]
    texts = [plain(text) for text in (*texts, *(() if fields else block.titles))]
    declared = any(field.name in units for field in attributes)
    if roles - {"attribute"} or declared or any(map(OF_HOUSEHOLDS.search, texts)):
        return "household"
    if not fields and not any(map(words.UNITS["person"].search, texts)):
        raise InputError(
            f"{block.source}: nothing says what its figures count. Head the column 'Households' or "
            "'Population', or set `unit` in study.toml."
        )
    return "person"


def residence(block: Block) -> tuple[Condition, ...]:
    """Whether a table of people covers only those in households, or only those in none."""
    if block.having("residence"):
        return ()
    constants = [field.texts[0] for field in block.fields if len(field) == 1]
    for text in map(plain, (block.name, *constants, *block.titles)):
        communal = bool(words.COMMUNAL.search(text))
        if communal and not re.search(r"household|exclud|includ|\b(not|non)\b", text):
            return (COMMUNAL,)
        if _IN_HOUSEHOLDS.search(text) and not communal and len(text) < 100:
            return (IN_A_HOUSEHOLD,)
    return ()
