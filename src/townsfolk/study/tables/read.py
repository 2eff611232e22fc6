"""Read one file or data frame into targets."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from townsfolk.errors import InputError, listed
from townsfolk.study.tables.block import Block, Log
from townsfolk.study.tables.files import Sheet, read_sheets
from townsfolk.study.tables.gather import Table, gather, topic_of
from townsfolk.study.tables.labels.facets import describe
from townsfolk.study.tables.labels.words import Words, plain
from townsfolk.study.tables.layout.grid import Grid
from townsfolk.study.tables.layout.regions import split_sheet
from townsfolk.study.tables.layout.table import find_block, no_figures
from townsfolk.study.tables.meaning import narrow, topics
from townsfolk.study.tables.meaning.interpret import interpret
from townsfolk.study.tables.meaning.places import find_places
from townsfolk.study.tables.meaning.profiles import split_profile
from townsfolk.study.tables.meaning.roles import assign_roles
from townsfolk.study.tables.spec import Reading, TableSpec
from townsfolk.study.tables.values import said
from townsfolk.study.tables.values.build import build

MAX_PARTS = 1_000  # Tables in one file.

_PROSE_SHEET = Words(
    r"((cover|contents|index|(foot)?notes?|read ?me|about|meta ?data|definitions"
    r"|sources?|info\w*|summary|related"
    r"|structure|flags|inhalt\w*|titel|impressum|erlauterungen|documentation|sommaire"
    r"|notas|indice|publications"
    r"|explanatory|table of|data(?= )|sheet(?!.\d)|page(?!.\d)|and|terms)( |$))+"
)


def read_table(source: Any, spec: TableSpec | None = None, name: str | None = None) -> Reading:
    """Read a path, or a pandas or polars frame. `name` stands in for the file's name."""
    spec, log = spec or TableSpec(), Log()
    name = name or (Path(source).stem if isinstance(source, str | Path) else "table")
    blocks = _find_blocks(source, spec, name, log)
    tables = gather(_read_blocks(blocks, spec, log), log)
    if not tables:
        raise InputError(
            f"{blocks[0].source}: every figure is empty or suppressed. Choose another year or place."
        )
    names = [name] if len(tables) == 1 else [f"{name}_{topic_of(table.target)}" for table in tables]
    targets = tuple(replace(table.target, name=name) for table, name in zip(tables, names, strict=True))
    attributes = {attribute.name: attribute for table in tables for attribute in table.attributes}
    declared = {attribute.name for attribute in spec.attributes}
    places, sheets = tables[0].places, {table.sheet for table in tables}
    only = targets[0] if len(targets) == 1 else None
    return Reading(
        targets=targets,
        attributes=tuple(attribute for key, attribute in attributes.items() if key not in declared),
        outside={key: a.outside for key, a in attributes.items() if a.outside is not None},
        places=places.names,
        zone_column=places.column,
        parents=places.parents,
        selected=frozenset(log.selected),
        inferred=TableSpec(
            sheet=sheets.pop() if len(sheets) == 1 and targets[0].source != str(source) else None,
            select={
                key: spec.select[key] for key in spec.select if key in log.selected and plain(key) != "sheet"
            },
            zone=places.column if targets[0].level else None,
            unit=only.unit if only else None,
            measure=only.measure if only else None,
            of=only.of if only else None,
        ),
        notes=tuple(dict.fromkeys(log.notes)),
        left_out=tuple(dict.fromkeys(log.left_out)),
    )


def _choose_sheets(source: Any, spec: TableSpec, name: str, log: Log) -> list[Sheet]:
    key = next((key for key in spec.select if plain(key) == "sheet"), None)
    wanted = spec.sheet or (narrow.wanted_values(spec.select[key])[0] if key else None)
    sheets = read_sheets(source, wanted, name=f"the data frame {name!r}")
    if key and sheets[0].name:
        log.selected.add(key)
    tables = [sheet for sheet in sheets if not _PROSE_SHEET.fullmatch(plain(sheet.name))] or sheets
    if len(tables) < len(sheets):
        log.left_out.append(f"These sheets are notes: {listed(s.name for s in sheets if s not in tables)}.")
    return tables


def _find_blocks(source: Any, spec: TableSpec, name: str, log: Log) -> list[Block]:
    sheets, blocks = _choose_sheets(source, spec, name, log), list[Block]()
    key = next((key for key in spec.select if plain(key) == "table"), None)
    for sheet in sheets:
        parts = dict(enumerate(split_sheet(Grid.of(sheet)), start=1))
        if len(blocks) + len(parts) > MAX_PARTS:
            raise InputError(f"{sheet.source}: it has over {MAX_PARTS:,} tables, the limit. Download fewer.")
        if key and len(parts) > 1:
            if not (
                chosen := {n: p for n, p in parts.items() if str(n) in narrow.wanted_values(spec.select[key])}
            ):
                raise InputError(
                    f"{sheet.source}: its tables are numbered 1 to {len(parts)}. Select one of those."
                )
            parts = chosen
            log.selected.add(key)
        # A sheet's name may say what a title would: "Males", or "2021".
        facets = describe(sheet.name)
        title = [
            f"{role}: {sheet.name}"
            for role in ("sex", "period")
            if facets.keys() == {role} and len(sheets) > 1
        ]
        own_name = sheet.name if len(sheets) > 1 and not title else name
        found = [(n, block) for n, part in parts.items() if (block := find_block(part, spec, title, log))]
        blocks += [replace(block, name=own_name, part=n * (len(parts) > 1)) for n, block in found]
        if not found and sheet.cells.height and len(sheets) > 1:
            log.notes.append(f"The sheet {sheet.name!r} has no figures.")
    if not blocks:
        raise no_figures(Grid.of(sheets[0]), sheets[0].source if len(sheets) == 1 else str(source))
    return [replace(block, has_siblings=len(blocks) > 1) for block in blocks]


def _read_blocks(blocks: list[Block], spec: TableSpec, log: Log) -> list[Table]:
    """The tables of every block, except those that the selection rules out."""
    tables, missed = [], []
    for block in blocks:
        try:
            tables += _read_block(block, spec, log)
        except narrow.NoMatch as error:
            missed.append(error)
        except InputError as error:
            if len(blocks) == 1:
                raise
            raise InputError(f"{error} {narrow.choose_part(blocks)}") from error
    if missed and not tables:
        raise missed[0]
    if missed:
        log.left_out.append(f"{len(missed):,} of its {len(blocks):,} tables are outside the selection.")
    return tables


def _read_block(block: Block, spec: TableSpec, log: Log) -> list[Table]:
    done: set[str] = set()
    block = narrow.select(assign_roles(block, spec, log), spec, log, done)
    if not spec.zone:
        narrow.require_one(block, "country")
    groups = split_profile(block, log) or topics.split_groups(block, spec, log)
    tables, faults = [], []
    for group in groups:
        try:
            tables += _read_group(group, spec, log, set(done))
        except InputError as error:
            # One row of a compendium, such as the UN's, is still of use though one of its topics is unsound.
            if len(groups) == 1 or len(block.rows) > 1:
                raise
            faults.append(error)
    if faults and not tables:
        raise faults[0]
    log.notes += [f"One of its tables is left out. {fault}" for fault in faults]
    return tables


def _read_group(block: Block, spec: TableSpec, log: Log, done: set[str]) -> list[Table]:
    group = narrow.select(interpret(block, spec, log), spec, log, done)
    group = topics.drop_statistics(group, spec, log)
    period = said.label(group, "period") or ""
    group = topics.name_the_rest(narrow.require_one(group, "period", "choice"), spec, log)
    group, places = find_places(group, spec, log)
    tables = []
    for topic in topics.split_topics(group, log):
        if built := build(topic, spec, log):
            tables.append(Table(*built, places, period, block))
        else:
            names = listed(field.name or field.role for field in topic.having(*topics.VARIABLES))
            log.notes.append(f"Every figure of {names or 'the total or mean'} is empty or suppressed.")
    return tables
