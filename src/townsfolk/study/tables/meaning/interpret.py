"""Read each field's labels, and replace it by one field for each thing that they say."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from townsfolk.errors import listed, suggest
from townsfolk.people.categories import Category, Dimension
from townsfolk.people.roles import FEMALE, MALE, RELATIONSHIPS
from townsfolk.study.tables.block import COLUMNS, ROWS, Block, Field, Log
from townsfolk.study.tables.labels import words
from townsfolk.study.tables.labels.bands import Band, first_numbers
from townsfolk.study.tables.labels.facets import BANDED, TOTAL, Facets, Label, describe
from townsfolk.study.tables.labels.household_types import is_extended, is_type
from townsfolk.study.tables.labels.words import any_of, is_code, plain
from townsfolk.study.tables.meaning import mend
from townsfolk.study.tables.meaning.repeats import find_repeats
from townsfolk.study.tables.meaning.roles import KNOWN, MAX_LABELS
from townsfolk.study.tables.spec import TableSpec

_OPEN = ("", "name", "measure", "attribute", *KNOWN)  # The roles whose labels are read.
_ABOUT_FIGURES = ("period", "measure", "scale", "subject", "statistic")
_VALUES = {
    "residence": {"communal": words.COMMUNAL, "household": any_of("households?")},
    "union": {"married": any_of("married"), "cohabiting": any_of("cohabiting|unmarried")},
    "relationship": {name: any_of(f"^{plain(name)}$") for name in RELATIONSHIPS}
    | {"Head": any_of("^(household )?head( of household)?$|^householder$|^reference person$")}
    | {"Child": any_of("^child$|^son (or )?daughter$")},
}
_WHOLE = any_of(r"^(totaa?l|all categories)")
_MARITAL = any_of(r"marital|civil|conjugal|partnership status|familienstand|matrimonial|burgerlijke")


def interpret(block: Block, spec: TableSpec, log: Log) -> Block:
    readable = [field for field in block.fields if field.role in _OPEN and len(field) <= MAX_LABELS]
    repeats = find_repeats(readable, block.name)
    fields = [field for field in block.fields if field not in repeats]
    hints = [v for v in hinted_variables(block) if v not in (field.role for field in fields)]
    read: dict[Field, list[Field]] = {}
    for field in sorted(fields, key=lambda field: plain(field.name)):  # Category_1 takes the first hint.
        if field in readable:
            read[field] = _read_field(block, field, spec, hints, log)
            hints = [hint for hint in hints if hint not in (part.role for part in read[field])]
        elif field.role in KNOWN:
            message = f"{field.name!r} has over {MAX_LABELS:,} categories, the limit. Group them."
            raise block.error(field, MAX_LABELS, message)
    return _merge_extended(block.with_fields(part for f in fields for part in read.get(f, [f])), log)


def _merge_extended(block: Block, log: Log) -> Block:
    """Kinds of extended family that the members do not tell apart are one, if a total can check their sum."""
    for field in (field for field in block.having("type") if TOTAL in field.labels):
        if len(kinds := [text for text in field.texts if is_extended(text)]) > 1:
            log.notes.append(f"{listed(kinds)} are added together, as extended families.")
            merged = field.relabel(["Extended family" if text in kinds else text for text in field.texts])
            return replace(block.with_fields(merged if f is field else f for f in block.fields), merges=True)
    return block


def hinted_variables(block: Block) -> list[str]:
    """The variables named by whatever is said of the whole table, nearest first."""
    constants = [field.texts[0] for field in block.fields if len(field) == 1]
    context = [block.name, block.grid.sheet.name, *constants, *block.titles]
    return next(filter(None, map(words.variables_in, context)), [])


def find_scheme(labels: Sequence[Label], spec: TableSpec) -> Dimension | None:
    """The study's own categories, where they are the ones that these labels name."""
    own = [Category(label, meaning) for label, meaning in spec.labels.items() if not isinstance(meaning, str)]
    variables = {condition.variable for category in own for condition in category.conditions}
    name = variables.pop() if len(variables) == 1 and "family" not in variables else "type"
    mapped = Dimension(name, tuple(replace(category, rank=i) for i, category in enumerate(own)))
    texts = {plain(str(label)) for label in labels}
    if own and texts >= set(map(plain, mapped.labels)):
        return mapped
    wordy = {plain(str(label)) for label in labels if "rest" in describe(str(label), None)}
    return next((s for s in spec.schemes if len(wordy) > 1 and wordy <= set(map(plain, s.labels))), None)


def _read_field(block: Block, field: Field, spec: TableSpec, hints: list[str], log: Log) -> list[Field]:
    texts = _mark_total(_without_codes(field.texts))
    whole = [describe(text, None) for text in texts]  # With the labels kept whole, under "rest".
    wordy = [str(facets["rest"]) for facets in whole if "rest" in facets and "statistic" not in facets]
    if len(field) > 1 and find_scheme(field.labels, spec):
        kept = [{"rest": text} if "rest" in f else f for text, f in zip(texts, whole, strict=True)]
        return _as_fields(field, kept, "scheme")
    if field.role == "attribute" or not wordy:
        return _as_attribute(field, texts, whole, spec)
    if fixed := _read_values(block, field, texts, whole, hints):
        return fixed

    banded = _banded_variable(block, field, wordy, hints, log)
    facets = _read_sexes(field, texts, [describe(text, banded) for text in texts])
    if _are_types(block, field, wordy, facets, hints):
        for i, found in enumerate(whole):
            # A bare "Family" may or may not take in the couples.
            if plain(texts[i]) == "family" or (
                found.get("rest") in wordy and not is_type(str(found["rest"]))
            ):
                raise mend.unknown_label(block, field, i, "type")
        return _as_fields(field, whole, "type")
    if banded and len(field) > 1:
        facets = mend.recover_dates(block, field, facets, banded, log)

    variables = Counter(name for found in facets for name in found if name in KNOWN)
    if field.role in KNOWN and (len(field) > 1 or field.axis == ROWS or variables):
        variable = field.role
    else:
        understood = sum(any(name in KNOWN for name in found) for found in facets)
        of_another = "age" in variables and "age" in plain(field.name).split() and not banded
        # A lone "F" in a column of its own is more often a flag than a sex.
        lone = len(field) == 1 and ("rest" in facets[0] or (field.axis == ROWS and is_code(texts[0])))
        enough = understood >= len(wordy) / 2 or (field.axis == COLUMNS and understood >= 5)
        if lone or of_another or not enough:
            return _as_attribute(field, texts, whole, spec)
        variable = variables.most_common(1)[0][0]
    return _as_fields(field, mend.settle_rest(block, field, facets, variable, log), "", variable)


def _as_attribute(field: Field, texts: list[str], whole: list[Facets], spec: TableSpec) -> list[Field]:
    """Among an attribute's values, "N" is no count and "Average" is no statistic."""
    declared = {plain(value) for attribute in spec.attributes for value in attribute.values}
    if field.role == "attribute" or (field.axis == ROWS and any("rest" in facets for facets in whole)):
        own = [plain(text) in {*declared, "n", "p", "average", "part", "value"} for text in texts]
        whole = [{"rest": text} if keep else f for text, f, keep in zip(texts, whole, own, strict=True)]
    return _as_fields(field, whole, "attribute" if field.role == "attribute" else "")


def _without_codes(texts: list[str]) -> list[str]:
    """SDMX writes each label after its code, as in "Y_LT1: Less than 1 year"."""
    codes, _, labels = zip(*(text.partition(":") for text in texts), strict=True)
    coded = all(labels) and all(re.fullmatch(r"[A-Z\d_-]+", code) for code in codes)
    return [label.strip() for label in labels] if coded and len(set(codes)) == len(codes) else texts


def _mark_total(texts: list[str]) -> list[str]:
    """The one label such as "All categories: Tenure" is the total, though it has words of its own."""
    found = [
        text for text in texts if _WHOLE.search(plain(text)) and describe(text).keys() <= {"rest", "value"}
    ]
    if len(found) != 1 or any(text.startswith(found[0]) for text in texts if text != found[0]):
        return texts
    return ["Total" if text == found[0] and not re.match(r"\D*\d+\W*$", text) else text for text in texts]


def _read_values(
    block: Block, field: Field, texts: list[str], whole: list[Facets], hints: list[str]
) -> list[Field]:
    """The field as a variable with a fixed list of values, if it is one."""
    if field.role == "residence" or any(words.COMMUNAL.search(plain(text)) for text in texts):
        at_home = [bool(re.fullmatch(r"(in )?(private )?households?", plain(text))) for text in texts]
        whole = [{"rest": text} if home else f for text, f, home in zip(texts, whole, at_home, strict=True)]
    labels = [str(facets["rest"]) for facets in whole if "rest" in facets and "statistic" not in facets]
    of_couples = "partner_gap" in (*hints, *(other.role for other in block.fields))
    for variable, patterns in _VALUES.items():
        said = field.role == variable or (not field.role and variable in hints)
        if not (
            said or (variable == "union" and of_couples) or (variable == "residence" and len(labels) == 2)
        ):
            continue
        values = {t: next((v for v, p in patterns.items() if p.search(plain(t))), "") for t in labels}
        if said and len(field) > 1 and (bad := next((t for t, value in values.items() if not value), None)):
            at = [facets.get("rest") for facets in whole].index(bad)
            raise block.error(field, at, f"{bad!r} is not a known {variable}. {suggest(bad, patterns)}")
        if all(values.values()) and (said or variable == "union" or len(set(values.values())) == 2):
            named = [{**f, "rest": values[str(f["rest"])]} if f.get("rest") in values else f for f in whole]
            return _as_fields(field, named, variable)
    return []


def _are_types(block: Block, field: Field, wordy: list[str], facets: list[Facets], hints: list[str]) -> bool:
    if field.role in KNOWN:
        return field.role == "type" and (len(field) > 1 or field.axis == ROWS)
    if _MARITAL.search(plain(block.name if _is_generic(field) else field.name)):
        return False
    sizes = sum("size" in found for found in facets)
    if len(field) == 1 or (sizes == len(wordy) and "type" not in hints):
        return False
    types = sum(map(is_type, wordy))
    return types > sizes and (("type" in hints and _is_generic(field)) or types >= max(2, 0.6 * len(wordy)))


def _is_generic(field: Field) -> bool:
    return bool(words.GENERIC.fullmatch(plain(field.name))) or plain(field.name) == "years"


def _banded_variable(block: Block, field: Field, labels: list[str], hints: list[str], log: Log) -> str:
    """The variable that this field's bare numbers stand for, or "" if they could be anything."""
    if field.role in KNOWN:
        return field.role if field.role in BANDED else ""
    starts = first_numbers(labels)
    hinted = [hint for hint in hints if hint in BANDED]
    if not starts:
        return hinted[0] if hinted and _is_generic(field) else ""
    could_be_ages = not words.QUANTITIES.search(plain(f"{field.name} {block.name}")) and not block.having(
        "age"
    )
    if "subject" in (header := describe(field.name)) and "rest" not in header and max(starts) <= 30:
        return "size"  # Under a header such as "Number of persons".
    if _is_generic(field) or "rest" not in header:
        bands = (describe(label, "age").get("age") for label in labels)
        lows = [band.low or 0 for band in bands if isinstance(band, Band)]
        whole_life = len(lows) > 2 and min(lows) == 0 and 60 <= max(lows) <= 125
        # Ranges that end in "65+" or the like are ages too, though they start at adulthood.
        whole_life |= len(lows) == len(labels) > 1 and max(lows) in range(60, 101, 5) and not hinted
        if whole_life and (could_be_ages or "age" in hinted) and "head_age" not in hinted:
            return "age"
        return hinted[0] if hinted else ""
    # Under a header in another language, only a whole run of bands or years from birth is evidence enough.
    steps = {b - a for a, b in itertools.pairwise(starts[2:])}
    is_run = len(starts) >= 8 and starts[0] == 0 and 70 <= starts[-1] <= 125 and steps in ({1}, {5}, {10})
    if is_run and could_be_ages and any(re.search(r"\d\D", label) for label in labels):
        log.notes.append(f"{field.name!r} is taken to be age, going by its labels.")
        return "age"
    return ""


def _read_sexes(field: Field, texts: list[str], facets: list[Facets]) -> list[Facets]:
    """What only the whole list of labels shows: initials in Spanish, numbers, and a third category."""
    spelled: dict[str, str] = {}
    if {"H", "M"} <= set(map(str.upper, texts)):
        spelled = {"M": FEMALE}
    elif plain(field.name) in ("sexe", "sexo", "geschlecht") and set(texts) == {"1", "2"}:
        spelled = {"1": MALE, "2": FEMALE}  # Under an English header, 1 is Female at the ONS.
    if field.role == "sex" or (len(texts) <= 6 and sum("sex" in found for found in facets) > 1):
        spelled |= {text.upper(): text for text in texts if words.OTHER_SEXES.fullmatch(plain(text))}
    return [
        {"sex": spelled[t.upper()]} if t.upper() in spelled else f for t, f in zip(texts, facets, strict=True)
    ]


def _as_fields(field: Field, facets: Sequence[Facets], rest_role: str, variable: str = "") -> list[Field]:
    """A field for each facet. "Unknown" and "Does not apply" belong to `variable`, or else to the rest."""
    names = {"special": variable or "rest", "sex": "head_sex" if field.role == "head_sex" else "sex"}
    columns: dict[str, list[Label]] = {}
    for i, found in enumerate(facets):
        for name, label in found.items():
            if (name := names.get(name, name)) not in columns:
                columns[name] = [TOTAL] * len(facets)
            columns[name][i] = label
    if field.axis == COLUMNS and "rest" in columns and not rest_role and not variable:
        # Beside "Value", or "Households" and "Population", a column of other numbers is not a category.
        plain_columns = [f for f in facets if "rest" not in f and f.keys() & {"value", "measure", "subject"}]
        others = [f for f in facets if "rest" in f]
        subjects = {f["subject"] for f in plain_columns if "subject" in f}
        if plain_columns and all(len(f) == 1 for f in others) and (len(others) == 1 or len(subjects) > 1):
            columns["statistic"] = [f.get("rest") or f.get("statistic", TOTAL) for f in facets]
            del columns["rest"]
    columns.pop("value", None)
    roles = {"rest": rest_role or ("choice" if field.role == "measure" else "")}
    parts = [field.relabel(labels, roles.get(name, name)) for name, labels in columns.items()]
    unnamed = _ABOUT_FIGURES if field.role != "measure" else ()
    return [replace(part, name="") if part.role in unnamed else part for part in parts]
