"""Narrow a file of several years, places or variants to the one that is wanted."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from townsfolk.errors import InputError, listed, suggest
from townsfolk.study.tables.block import COLUMNS, Block, Field, Log
from townsfolk.study.tables.labels import words
from townsfolk.study.tables.labels.words import plain, role_of
from townsfolk.study.tables.meaning.roles import PLACES, is_named
from townsfolk.study.tables.spec import TableSpec


class NoMatch(InputError):
    """A table has none of the values that were selected."""


def wanted_values(values: str | Sequence[str]) -> list[str]:
    return [str(value) for value in values] if isinstance(values, list | tuple) else [str(values)]


def select(block: Block, spec: TableSpec, log: Log, done: set[str]) -> Block:
    """Apply the keys that are not yet `done`. A key that the file has no field for is meant for another."""
    # The file's own headers go first, so that one of them can give it another year than the rest have.
    for key, values in sorted(
        spec.select.items(), key=lambda s: not any(is_named(f, s[0]) for f in block.fields)
    ):
        if key in done or (plain(key) in ("sheet", "table") and key in log.selected):
            continue
        named = [field for field in block.fields if is_named(field, key)]
        role = "place" if role_of(key) in PLACES else role_of(key)
        alike = [f for f in block.fields if role and role == ("place" if f.role in PLACES else f.role)]
        twins = [f for f in block.fields if any(f.mirrors(other) for other in named)]
        unnamed = [f for f in block.fields if f.axis == COLUMNS and plain(key) == "column"]
        unnamed += [f for f in block.fields if not f.name and len(f) > 1]
        for fields, loose in (
            (named, True),
            ([*twins, *alike], bool(named) or role == "period"),
            (unnamed, False),
        ):
            if narrowed := _narrow(block, fields, wanted_values(values), loose):
                block = narrowed
                done.add(key)
                log.selected.add(key)
                break
        else:
            general = plain(key) in ("year", "place", "zone", "date", "period")
            meant = [f for f in alike if len(f) > 1 and (general or f.role == role_of(key) == "country")]
            if fields := named or meant:
                raise _missing(block, fields, wanted_values(values))
            if general and role == "period" and alike:
                if block.has_siblings:
                    raise _missing(block, alike, wanted_values(values))
                log.notes.append(
                    f"It has only {alike[0].texts[0]}, which is used in place of the year selected."
                )
    return block


def _narrow(block: Block, fields: list[Field], values: list[str], loose: bool) -> Block | None:
    for axis in {field.axis for field in fields}:
        found = [[f.where(_matches(f, value, loose)) for f in fields if f.axis == axis] for value in values]
        if all(np.any(masks) for masks in found):
            return block.keep(axis, np.any(found, axis=(0, 1)))
    return None


def _matches(field: Field, value: str, loose: bool) -> list[bool]:
    """Which labels a value stands for: the same text, the same date, or else the only label that holds it."""
    texts, wanted = field.texts, value.strip().casefold()
    if any(same := [text.casefold() == wanted for text in texts]) or len(field) > 20_000:
        return same

    def figures(text: str) -> list[int]:
        return sorted(map(int, re.findall(r"\d+", text)))

    tests: list[Callable[[str], bool]] = [lambda text: plain(text) == plain(value)]
    if words.is_period(value):
        tests += [lambda text: words.is_period(text) and figures(text) == figures(value)]
        tests += [lambda text: words.is_period(text) and value in re.findall(r"\d{4}", text)]
    elif loose:
        tests += [lambda text: bool(re.search(rf"(^| ){re.escape(plain(value))}s?( |$)", plain(text)))]
    for test in tests:
        if any(hits := list(map(test, texts))):
            return hits if sum(hits) == 1 or words.is_period(value) else same
    return same


def _missing(block: Block, fields: list[Field], values: list[str]) -> NoMatch:
    absent = next((v for v in values if not any(any(_matches(f, v, True)) for f in fields)), values[0])
    choices = [text for field in fields for text in field.texts]
    advice = suggest(absent, choices)
    if words.is_period(absent):
        advice = f"Choose from: {listed(choices, 20)}."
        if plain(key := _key(fields[0])) != "year":
            advice += f' For this file alone, add --select "{key}={choices[-1]}".'
    return NoMatch(f"{block.source}: no row or column has {_key(fields[0])} {absent!r}. {advice}")


def require_one(block: Block, *roles: str) -> Block:
    """Drop the fields with these roles, which must each be down to one label: years are never added up."""
    for field in (field for role in roles for field in block.having(role)):
        if len(labels := [label for label in field.labels if label]) > 1:
            also = f' To make them zones, set zone = "{field.name}".' if field.role == "country" else ""
            raise choose(block, field, labels, also)
    return block.with_fields(field for field in block.fields if field.role not in roles)


def choose(block: Block, field: Field, labels: Sequence[object], also: str = "") -> InputError:
    key = _key(field)
    return InputError(
        f"{block.source}: there are figures for {len(labels):,} values of {key!r}, which cannot be added "
        f'together: {listed(labels, 20)}. Choose one, as in --select "{key}={labels[-1]}", or with `select` '
        f"in study.toml.{also}"
    )


def choose_part(blocks: Sequence[Block]) -> str:
    """How to pick from a file of several sheets or tables."""
    sheets = list(dict.fromkeys(block.grid.sheet.name for block in blocks))
    if len(sheets) > 1:
        return (
            f'Choose one of the sheets {listed(sheets, 20)}, as in --select "sheet={sheets[0]}", or with '
            "`sheet` in study.toml."
        )
    starts = ", ".join(f"{block.part} (row {block.header_row})" for block in blocks[:20])
    return f"Choose one of the tables {starts}, as in --select table={blocks[0].part}, or give each a file."


def _key(field: Field) -> str:
    return field.name or {"period": "year", "place": "place", "country": "place"}.get(field.role, "column")
