"""The tables from all parts of one file, which must be of the same places and time, and not repeat."""

from dataclasses import dataclass, replace

import numpy as np

from townsfolk.errors import InputError, listed
from townsfolk.people.categories import Dimension
from townsfolk.study.study import Attribute
from townsfolk.study.tables.block import Block, Log
from townsfolk.study.tables.layout.grid import Grid
from townsfolk.study.tables.meaning.narrow import choose_part
from townsfolk.study.tables.meaning.places import Places
from townsfolk.study.target import Target


@dataclass(frozen=True, eq=False)
class Table:
    target: Target
    attributes: tuple[Attribute, ...]
    places: Places
    period: str
    block: Block

    @property
    def sheet(self) -> str | None:
        return self.block.grid.sheet.name or None


def topic_of(target: Target) -> str:
    if target.measure == "mean":
        return f"mean_{target.of}"
    names = [dimension.name for dimension in target.dimensions]
    by_people = target.unit == "person" and not {"age", "sex"} & set(names)
    return "_".join([*(["people"] if by_people else []), *names]) or "households"


def gather(tables: list[Table], log: Log) -> list[Table]:
    blocks = list({table.block.grid: table.block for table in tables}.values())
    if len(blocks) < 2:
        return tables
    if len(periods := list(dict.fromkeys(table.period for table in tables if table.period))) > 1:
        raise InputError(
            f"{blocks[0].source}: the file's tables are of different times: {listed(periods, 20)}. "
            f'Choose one, as in --select "year={periods[-1]}", or with `select` in study.toml.'
        )
    seen: dict[str, Grid] = {}
    for table in (tables := _join_sexes(tables, log)):
        repeats = seen.setdefault(topic_of(table.target), table.block.grid) is not table.block.grid
        if repeats or table.places.names != tables[0].places.names:
            fault = "repeats an earlier one's variables" if repeats else "is of other places than the first"
            where = f"{table.block.source}, row {table.block.header_row}"
            raise InputError(f"{where}: this table {fault}. {choose_part(blocks)}")
    return tables


def _join_sexes(tables: list[Table], log: Log) -> list[Table]:
    """A table for each sex makes one table by sex, of which any table for everyone is the total."""
    sexes = {t: c for t in tables for c in t.target.universe if c.variable == "sex" and c.values}
    if len(sexes) < 2 or len(set(sexes.values())) < len(sexes):
        return tables
    first = next(iter(sexes))

    def like_first(table: Table) -> bool:
        mine, theirs = table.target, first.target
        alike = (mine.dimensions, mine.zones, mine.measure) == (theirs.dimensions, theirs.zones, "count")
        return alike and table.places.names == first.places.names

    if not all(map(like_first, sexes)):
        return tables
    sex = Dimension.of_values("sex", (value for c in sexes.values() for value in c.values or ()))
    at = int([dimension.name for dimension in first.target.dimensions][:1] == ["age"])
    values = np.stack([table.target.values.reshape(-1, *first.target.shape) for table in sexes], axis=at + 1)
    joined = replace(
        first.target,
        dimensions=(*first.target.dimensions[:at], sex, *first.target.dimensions[at:]),
        values=values.reshape(len(values), -1),
        universe=tuple(condition for condition in first.target.universe if condition != sexes[first]),
    )
    log.notes = [note for note in log.notes if note not in (f"It covers only {s!r}." for s in sex.labels)]
    others = [table for table in tables if table not in sexes]
    if any(map(like_first, others)):
        log.left_out.append("The table for both sexes repeats those for each.")
    return [replace(first, target=joined), *(table for table in others if not like_first(table))]
