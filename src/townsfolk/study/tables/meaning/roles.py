"""What each field is for, as far as the study, the headers and the look of the labels can tell."""

import re
from dataclasses import replace

from townsfolk.errors import InputError, listed, suggest
from townsfolk.people.derived import BUILT_IN_VARIABLES
from townsfolk.study.tables.block import COLUMNS, Block, Field, Log
from townsfolk.study.tables.labels import words
from townsfolk.study.tables.labels.facets import BANDED, OUTSIDE, UNKNOWN, describe, names_a_category
from townsfolk.study.tables.labels.words import is_code, plain, role_of
from townsfolk.study.tables.spec import TableSpec

MAX_LABELS = 2_000  # Of one variable.
KNOWN = (*BANDED, "sex", "head_sex", "type", "relationship", "residence", "union")
PLACES = ("place", "country")

# Codes that can only be places: the UK's, the US Census Bureau's and Statistics Canada's.
_PLACE_CODE = re.compile(r"[EWSNK]\d{8}|\d{3}\w{4}US\w*|20\d\d[AS]\d{4,}")
_SPECIAL = {"total": "Total", "unknown": UNKNOWN, "does not apply": OUTSIDE}


def is_named(field: Field, name: str) -> bool:
    return plain(name) in (plain(header) for header in (field.name, *field.aliases) if header)


def assign_roles(block: Block, spec: TableSpec, log: Log) -> Block:
    headers = [field.name for field in block.fields if field.name]
    for column in (*spec.variables, *filter(None, [spec.zone])):
        if column not in ("rows", "columns") and not any(is_named(field, column) for field in block.fields):
            raise InputError(f"{block.source}: there is no column {column!r}. {suggest(column, headers)}")
    block = _apply_labels(_keep_values(block, spec), spec, log)
    across = max((f for f in block.fields if f.axis == COLUMNS), key=len, default=None)
    down = next((f for f in block.fields if f.axis != COLUMNS and not f.name), None)
    fields = [_with_role(field, spec, {across: "columns", down: "rows"}.get(field)) for field in block.fields]
    fields = [_adopt(field, fields) for field in fields]
    fields = [_adopt(field, fields) for field in fields]  # A code may lean on a name that was just adopted.
    return block.with_fields(fields)


def _with_role(field: Field, spec: TableSpec, stands_for: str | None) -> Field:
    """`stands_for` is "rows" or "columns", which is how a study speaks of a field that has no header."""
    said = [v for key, v in spec.variables.items() if is_named(field, key) or key == stands_for]
    if spec.zone and (is_named(field, spec.zone) or spec.zone == stands_for):
        return replace(field, role="place")
    declared = [attribute.name for attribute in spec.attributes if is_named(field, attribute.name)]
    if variable := next(iter(said or (name for name in declared if name not in BUILT_IN_VARIABLES)), ""):
        variable = {"family": "type", "year": "period", "zone": "place"}.get(variable, variable)
        if variable in (*KNOWN, "ignore", "period", "place"):
            return replace(field, role=variable)
        return replace(field, role="attribute", name=variable, aliases=(field.name, *field.aliases))
    role, sample = role_of(field.name), [str(label) for label in field.labels[:50] if label]
    if len(words.variables_in(field.name)) > 1 and "rest" not in describe(field.name):
        role = ""  # Under "Sex and age", the labels say which is which.
    if re.fullmatch(r"status|index|unnamed \d+", plain(field.name)) and not all(map(_is_mark, sample)):
        role = ""
    if role in KNOWN or role == "ignore" or not sample:
        return replace(field, role=role)
    if (
        all(map(words.is_period, sample))
        and role not in (*PLACES, "name")
        and not words.OF_THE_PERSON.search(plain(field.name))
    ):
        role = "period"
    elif role == "period" and not any(words.YEAR.search(plain(label)) for label in sample):
        # "Travel time" and "Years" hold bands, but "Year" holds periods however it writes them.
        coded = all(re.fullmatch(r"\d+([-/.]\d+){2}|\d{4,8}", text) for text in sample)
        role = "period" if coded or (" " not in plain(field.name) and plain(field.name) != "years") else ""
    elif sum(bool(_PLACE_CODE.fullmatch(label)) for label in sample) > len(sample) / 2:
        role = "place"
    elif role == "choice" and len(field) > 1 and all(map(names_a_category, sample)):
        role = ""  # A "Series" may be a band of ages.
    return replace(field, role=role)


def _is_mark(label: str) -> bool:
    """Whether a label could be a flag or a row's number, and no category."""
    return label.isdigit() or (len(label) <= 3 and not re.search(r"\d", label))


def _adopt(field: Field, fields: list[Field]) -> Field:
    """A column that only repeats the places is theirs, as is a bare "Name" beside the table's variables."""
    if field.role == "choice" and any(field.mirrors(f) and names_a_category(f.texts[0]) for f in fields):
        return replace(field, role="ignore")  # The code of a series.
    if field.role not in ("", "name"):
        return field
    for place in (other for other in fields if other.role in PLACES):
        same_stem = bool(field.name) and plain(place.name) in (
            f"{plain(field.name)} {end}" for end in ("code", "cd")
        )
        if same_stem or field.role == "name" or (field.mirrors(place) and _is_wordless(field)):
            return replace(field, role=place.role)
    if field.role == "name":
        others = [f for f in fields if f is not field and len(f) > 1 and not f.mirrors(field)]
        numbers_rows = len(field) == len(field.codes) and any(f.axis == field.axis for f in others)
        described = any(f.role in KNOWN and f.determines(field) for f in fields)
        if others and not numbers_rows and not described and _is_wordless(field):
            return replace(field, role="place")
    return field


def _is_wordless(field: Field) -> bool:
    """Whether the labels are only names or codes, and say nothing that the vocabulary knows."""
    return all(describe(label).keys() == {"rest"} or is_code(label) for label in field.texts[1:4])


def _keep_values(block: Block, spec: TableSpec) -> Block:
    if not spec.values:
        return block
    across = [field for field in block.fields if field.axis == COLUMNS]
    masks = []
    for name in spec.values:
        found = [field.where(plain(text) == plain(name) for text in field.texts) for field in across]
        masks += [mask for mask in found if mask.any()]
        if not any(mask.any() for mask in found):
            choices = (text for field in across for text in field.texts)
            raise InputError(
                f"{block.source}: there is no column of figures {name!r}. {suggest(name, choices)}"
            )
    return block.keep(COLUMNS, sum(masks[1:], masks[0]))


def _apply_labels(block: Block, spec: TableSpec, log: Log) -> Block:
    """Replace or leave out the labels that the study speaks of."""
    for label, meaning in spec.labels.items():
        # A code such as "1" may stand in several columns. The one with the fewest labels is meant.
        holders = [f for f in block.fields if len(f) <= MAX_LABELS and plain(label) in map(plain, f.texts)]
        if not holders:
            choices = (text for field in block.fields for text in field.texts[:MAX_LABELS])
            raise InputError(f"{block.source}: there is no label {label!r}. {suggest(label, choices)}")
        if meaning == "ignore":
            field = min(holders, key=len)
            block = block.keep(field.axis, field.where(plain(text) != plain(label) for text in field.texts))
            log.left_out.append(f"{label!r} is ignored, as the study says.")
    if not block.cells.size:
        raise InputError(
            f"{block.source}: nothing is left once {listed(spec.labels)} is ignored. Ignore less."
        )
    new = {
        plain(old): _SPECIAL.get(new.lower(), new) for old, new in spec.labels.items() if isinstance(new, str)
    }
    fields = [field for field in block.fields if len(field) <= MAX_LABELS]
    if not new or not fields:
        return block
    hits = {field: len(new.keys() & map(plain, field.texts)) for field in fields}
    changed = {}
    for field in sorted(fields, key=lambda field: (-hits[field], len(field))):
        if used := new.keys() & map(plain, field.texts):
            changed[field] = field.relabel([new.get(plain(text), text) for text in field.texts])
            new = {old: label for old, label in new.items() if old not in used}
    merges = any(len(after) < len(before) for before, after in changed.items())
    return replace(block.with_fields(changed.get(field, field) for field in block.fields), merges=merges)
