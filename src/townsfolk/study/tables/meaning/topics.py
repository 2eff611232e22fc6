"""Split a block that holds several tables, and settle what its remaining fields are."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from townsfolk.errors import InputError, listed
from townsfolk.people.derived import BUILT_IN_VARIABLES, PERSON_VARIABLES
from townsfolk.solve.arrays import Ints
from townsfolk.study.tables.block import COLUMNS, ROWS, Block, Field, Log, combine, joint_codes
from townsfolk.study.tables.labels import words
from townsfolk.study.tables.labels.bands import first_numbers
from townsfolk.study.tables.labels.facets import OUTSIDE, TOTAL, UNKNOWN, describe
from townsfolk.study.tables.labels.words import any_of, is_code, plain
from townsfolk.study.tables.layout.rows import is_category
from townsfolk.study.tables.meaning.mend import unknown_label
from townsfolk.study.tables.meaning.narrow import choose
from townsfolk.study.tables.meaning.roles import KNOWN, MAX_LABELS, PLACES
from townsfolk.study.tables.spec import TableSpec

VARIABLES = (*KNOWN, "attribute", "scheme", "summed")

# One name for each common attribute, whatever the publisher calls it.
_COMMON = {
    "cars": any_of(r"cars?|vehicles?"),
    "tenure": any_of(r"tenure"),
    "occupation": any_of(r"occupations?"),
    "employment": any_of(r"employment( status)?|economic activity|labou?r force status"),
    "education": any_of(r"education(al)?|qualifications?"),
    "income": any_of(r"income"),
}
# What a file's name or a header may hold besides the name of its variable.
_NO_NAME = any_of(
    r"\d+|-|by|and|category|categories|code|name|label|age|sex|table|data|frame|the|sheet|book|export|file",
    r"download|copy|of|final|new|untitled|census|counts?|results?|input|output|test|v|[a-z]|zones?|totals?",
)


def split_groups(block: Block, spec: TableSpec, log: Log) -> list[Block]:
    """One block for each heading, where headings such as "Households by size" stand over different tables."""
    for outer, inner in itertools.permutations(block.fields, 2):
        if (
            outer.axis != inner.axis
            or outer.role
            or inner.role
            or not 1 < len(outer) < len(inner) <= MAX_LABELS
        ):
            continue
        if any(map(is_category, outer.texts)):
            continue
        # A heading that names no variable may start with a total that does.
        firsts = [inner.texts[inner.codes[np.argmax(outer.codes == i)]] for i in range(len(outer))]
        totals = [first if first.startswith("Total - ") else "" for first in firsts]
        topics = [
            _topic(text, spec) or _topic(total, spec) for text, total in zip(outer.texts, totals, strict=True)
        ]
        crossed = combine(outer.codes, inner.codes).max() + 1 > 0.7 * len(outer) * len(inner)
        if crossed or len(set(topics)) < 2:
            continue
        blocks, others = [], []
        for i, (heading, topic) in enumerate(zip(outer.texts, topics, strict=True)):
            part = block.keep(outer.axis, outer.codes == i)
            fields = list(part.fields)
            at = block.fields.index(inner)
            fields[at] = replace(fields[at], name=heading, role=topic if topic in KNOWN else "")
            if topic or all(describe(text).get("subject") == "mean" for text in fields[at].texts):
                blocks.append(part.with_fields(fields))
            else:
                others.append(heading or fields[at].texts[0])
        if others:
            log.notes.append(f"These are not tables of a known variable, and are left out: {listed(others)}.")
        return blocks
    return [block]


def _topic(heading: str, spec: TableSpec) -> str:
    text = plain(heading)
    if words.STATISTIC.search(text):
        return ""
    declared = [attribute.name for attribute in spec.attributes if plain(attribute.name) == text]
    common = [name for name, pattern in _COMMON.items() if pattern.search(text)]
    return next(iter([*declared, *words.variables_in(heading), *common]), "")


def drop_statistics(block: Block, spec: TableSpec, log: Log) -> Block:
    """Leave out margins of error, medians and ratios, and the percentages that repeat counts."""
    for i in range(len(block.fields)):
        field = block.fields[i]
        if field.role == "statistic" and spec.measure not in ("mean", "sum"):
            names = listed(filter(None, field.labels))
            if TOTAL not in field.labels:
                raise InputError(
                    f"{block.source}: it holds only {names}, and no counts or percentages. "
                    "Remove the file, or "
                    "set `measure` and `of` in study.toml if it gives a mean."
                )
            log.left_out.append(f"These are not categories: {names}.")
            block = block.keep(field.axis, field.where(label == TOTAL for label in field.labels))
    return block.with_fields(field for field in block.fields if field.role not in ("statistic", "ignore"))


def name_the_rest(block: Block, spec: TableSpec, log: Log) -> Block:
    """A field that is not understood is an attribute if the figures cannot be told apart without it."""
    fields = [field for field in block.fields if field.role not in ("", "name")]
    idle = []
    for axis in (ROWS, COLUMNS):
        key = joint_codes(fields, axis, block.cells.shape[axis])
        rest = [f for f in block.fields if f.role in ("", "name") and f.axis == axis and len(f) > 1]
        while rest and key.max() + 1 < len(key):
            has_variable = any(field.role in VARIABLES for field in fields)
            # A column that numbers the rows would hide a row that is there twice.
            usable = [
                f for f in rest if not (has_variable and len(f) == len(f.codes) and is_code(f.texts[-1]))
            ]
            gains = {f: int(combine(key, f.codes).max() - key.max()) for f in usable}
            best = max(gains, key=lambda f: (gains[f] > 0, not is_code(f.texts[-1]), gains[f]), default=None)
            if best is None or not gains[best]:
                break
            rest.remove(best)
            key = combine(key, best.codes)
            fields.append(named := _name(block, best, has_variable, spec, log))
            if named.role == "place":  # Its codes or names are the same places.
                twins = [f for f in rest if f.mirrors(best)]
                fields += [replace(f, role="place") for f in twins]
                rest = [f for f in rest if f not in twins]
        idle += [field.name for field in rest if field.name]
    if idle:
        log.left_out.append(f"These columns are not needed to tell the figures apart: {listed(idle)}.")
    constants = [field for field in block.fields if not field.role and len(field) == 1]
    for field in constants:
        if (
            field.axis == ROWS
            and not words.GENERIC.fullmatch(plain(field.name))
            and re.search("[a-z]", field.texts[0])
        ):
            log.left_out.append(
                f"{field.name!r} is {field.texts[0]!r} throughout, and is taken to exclude no one."
            )
    return block.with_fields([*fields, *constants])


def _name(block: Block, field: Field, crossed: bool, spec: TableSpec, log: Log) -> Field:
    """The field as places or as an attribute, whose name comes from the study, the header or the file's."""
    labels = [text for text in field.texts[:MAX_LABELS] if text not in (TOTAL, UNKNOWN, OUTSIDE)]
    values = set(map(plain, labels))
    declared = [a.name for a in spec.attributes if a.values and values <= set(map(plain, a.values))]
    header = plain(re.sub(r"\(.*?\)", "", field.name))
    generic = bool(words.GENERIC.fullmatch(header))
    constants = [f.texts[0] for f in block.fields if len(f) == 1 and words.GENERIC.fullmatch(plain(f.name))]
    wider = [block.name, *constants] if generic or header.endswith("category") else []
    common = [
        name for text in (header, *wider) for name, found in _COMMON.items() if found.search(plain(text))
    ]
    if generic and all(any(word in value for value in values) for word in ("own", "rent")):
        common.append("tenure")
    name = next(iter([*declared, *common]), "")
    if generic and not name and not block.having(*PLACES) and _are_places(block, labels, crossed):
        return replace(field, role="place", labels=tuple(text.replace(": ", "!!") for text in field.texts))
    if generic and not name and crossed and not field.name:
        column = "columns" if field.axis == COLUMNS else "rows"
        also = f' If they are places, set zone = "{column}", or name their variable under `variables`.'
        raise choose(block, field, [text or "Total" for text in field.texts], also)
    if len(field) > MAX_LABELS:
        message = f"{field.name!r} has over {MAX_LABELS:,} categories, the limit."
        raise block.error(field, MAX_LABELS, f'{message} If they are places, set zone = "{field.name}".')
    if not name:
        name = "_".join(re.findall(r"\w+", _NO_NAME.strike(plain(block.name) if generic else header)))
        if name and not generic and (mark := re.search(r" (\d\d?|[a-z])$", header)):
            name += f"_{mark[1]}"  # "Trait 1" and "Trait 2" are two attributes.
        missing = [v for v in words.variables_in(block.name) if generic and not block.having(v)]
        if missing:  # The file's name promises a variable that these labels fail to be.
            bad = (i for i, text in enumerate(field.texts) if text in labels and not is_category(text))
            raise unknown_label(block, field, next(bad, 0), missing[0])
        if not name or (generic and any(re.fullmatch(r"(?=.*[A-Za-z])(?=.*\d)\w+", t) for t in labels)):
            message = (
                f"nothing says what {listed(labels, 3)} are categories of. Put the variable's name, such as "
                "'Age' or 'Household size', above them, or give it under `variables` in study.toml."
            )
            raise block.error(field, 0, message)
        if not generic and (variable := _resembles(labels, header)) and not block.having(variable):
            message = (
                f"{field.name!r} is not a known variable, but {listed(labels, 3)} could be {variable}s. Say "
                f'so in study.toml with variables = {{ "{field.name}" = "{variable}" }}, or give another '
                "name there to make it an attribute."
            )
            raise block.error(field, 0, message)
        name += "_category" if name in (*BUILT_IN_VARIABLES, "type", "zone") else ""
        also = f' If they are places, set zone = "{field.name}".' if crossed else ""
        log.notes.append(f"{listed(labels, 3)} are taken to be the values of an attribute, {name}.{also}")
    return replace(field, role="attribute", name=name, aliases=(field.name,))


def _resembles(labels: list[str], header: str) -> str:
    """The variable, age or size, that these labels could be bands of under a mistyped or foreign header."""
    starts = first_numbers(labels)
    if len(starts) < max(2, len(labels)) or words.QUANTITIES.search(header) or words.variables_in(header):
        return ""
    if min(starts) <= 25 and 60 <= max(starts) <= 125 and sum(map(is_category, labels)) > len(labels) / 2:
        return "age"
    return "size" if min(starts) == 1 and max(starts) <= 30 and is_category(labels[1]) else ""


def _are_places(block: Block, labels: list[str], crossed: bool) -> bool:
    """Whether labels under no header are places, going by their own words or by the table's titles."""
    sample = [plain(label) for label in labels[:50]]
    if (
        set(sample) == {"urban", "rural"}
        or sum(bool(words.PLACE.search(t)) for t in sample) > len(sample) / 2
    ):
        return True
    return crossed and any(words.PLACE.search(plain(title)) for title in (block.name, *block.titles))


def split_topics(block: Block, log: Log) -> Iterator[Block]:
    """One block for each subject and each largest set of variables. A smaller set is its totals."""
    for part in _split_subjects(block):
        variables = part.having(*VARIABLES)
        signatures = [np.zeros(size, np.int64) for size in part.cells.shape]
        for bit, field in enumerate(variables):
            signatures[field.axis] |= (
                field.where(label != TOTAL for label in field.labels).astype(np.int64) << bit
            )
        for rows, columns in itertools.product(*map(_largest, signatures)):
            topic = part.keep(ROWS, signatures[ROWS] & ~rows == 0).keep(
                COLUMNS, signatures[COLUMNS] & ~columns == 0
            )
            yield _prefer_counts(topic.with_fields(f for f in topic.fields if f.labels != (TOTAL,)), log)


def _largest(signatures: Ints) -> list[int]:
    found = np.flatnonzero(np.bincount(signatures)).tolist()
    return [mine for mine in found if not any(mine != other and mine & ~other == 0 for other in found)]


def _split_subjects(block: Block) -> Iterator[Block]:
    """People, households and the mean size may stand side by side."""
    for field in block.having("subject"):
        subjects = {label for label in field.labels if label}
        if len(field) > 1 and (len(subjects) > 1 or "mean" in subjects):
            # A label that names no subject has the one that goes with its variable.
            of_people = np.zeros(len(field.codes), bool)
            for other in (f for f in block.having(*PERSON_VARIABLES) if f.axis == field.axis):
                of_people |= other.where(label != TOTAL for label in other.labels)
            said = np.array(field.texts, object)[field.codes]
            said = np.where(
                said != "",
                said,
                np.where(of_people, "person", "household" if "household" in subjects else ""),
            )
            for subject in dict.fromkeys(said):
                part = block.keep(field.axis, said == subject)
                fields = list(part.fields)
                at = block.fields.index(field)
                fields[at] = fields[at].relabel([subject] * len(fields[at]))
                yield from _split_subjects(part.with_fields(fields))
            return
    yield block


def _prefer_counts(block: Block, log: Log) -> Block:
    for field in block.having("measure"):
        if "share" in field.labels and len(field) > 1:
            counts = block.keep(field.axis, field.where(label != "share" for label in field.labels))
            before, after = (sum(len(f) for f in b.having(*VARIABLES)) for b in (block, counts))
            if after > before / 2 or not before:
                log.left_out.append("The percentages repeat the counts.")
                return _prefer_counts(counts, log)
            # Only a total is given as a count.
            return _prefer_counts(
                block.keep(field.axis, field.where(label == "share" for label in field.labels)), log
            )
    return block
