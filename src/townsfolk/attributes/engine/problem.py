"""One attribute in one batch, boiled down to small arrays."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from townsfolk.attributes.engine.accounts import Accounts
from townsfolk.attributes.engine.kinds import Digit, Kinds, digits
from townsfolk.attributes.engine.step import Step
from townsfolk.errors import InputError
from townsfolk.people.batch import Batch
from townsfolk.people.categories import all_hold
from townsfolk.people.derived import list_units
from townsfolk.people.rules import Requirement
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.solve.incidence import Incidence, Indexes
from townsfolk.study.cells import place_in_cells
from townsfolk.study.target import Target

HOME = "_home"  # A person's row among the batch's households.


class Problem(NamedTuple):
    """A piece is a zone's units in the batch, and a row is a piece's units of one kind.

    Kinds have the same odds. A group is the kinds that the tables treat alike, and an item is a group with
    an outcome, numbered group × outcomes + outcome.
    """

    row_starts: Ints  # Of each piece.
    row_kinds: Ints
    row_counts: Ints
    odds: Floats  # [kind, outcome]
    groups: Ints  # Of each kind, ascending.
    starts: Indexes  # The arrays of an `Incidence`, from items to the tables' entries.
    entries: Indexes
    amounts: Floats


def pose(step: Step, accounts: Accounts, batch: Batch) -> tuple[Problem, Ints, Ints]:
    """The problem, the zone of each piece, and the row of each unit."""
    units = _own_units(step, batch)
    sources: list[Target | Requirement] = [*step.tables, *step.rules]
    foreign = {i: _members(s, batch, step) for i, s in enumerate(sources) if _is_foreign(s, step)}

    def classes(frame: pl.DataFrame, rows: Ints | None, numbers: range) -> list[Digit]:
        own = [sources[i] for i in numbers if i not in foreign]
        found = list(digits(frame, (c for s in own for c in s.conditions), _summed(own)))
        marks = (foreign[i][2] for i in numbers if i in foreign)
        return found + [(codes if rows is None else codes[rows], count) for codes, count in marks]

    tables, rules = range(len(step.tables)), range(len(step.tables), len(sources))
    every = [*classes(units, None, tables), *classes(units, None, rules), *digits(units, step.conditions)]
    kinds = Kinds.of(every, units.height)
    examples = units[kinds.examples]
    groups = Kinds.of(classes(examples, kinds.examples, tables), len(kinds))

    def reach(number: int, rows: Ints) -> tuple[pl.DataFrame, Incidence]:
        """Each kind of unit that a source is about, with each outcome; and how many each of `rows` holds."""
        if number in foreign:
            frame, held = foreign[number][0], foreign[number][1].take(rows)
        else:
            frame = units[rows]
            found = Kinds.of(classes(frame, rows, range(number, number + 1)), len(rows))
            frame, held = frame[found.examples], _one_each(found)
        crossed = frame.join(step.choices, how="cross", maintain_order="left_right")
        return crossed.with_row_index("_item"), held

    width, leaders = len(step.outcomes) + 1, kinds.examples[groups.examples]
    parts = [_table_entries(accounts, number, *reach(number, leaders), width) for number in tables]
    items, entries, amounts = (np.concatenate([[], *(part[i] for part in parts)]) for i in range(3))
    incidence = Incidence.of(items, entries, amounts, (len(groups) * width, int(accounts.starts[-1])))
    broken = [
        _breaches(rule, *reach(n, kinds.examples), width) for n, rule in zip(rules, step.rules, strict=True)
    ]

    zones = units["_zone"].rle().struct.unnest()
    pieces = np.repeat(np.arange(zones.height), zones["len"].to_numpy())
    rows = (
        kinds
        if zones.height == 1
        else Kinds.of([(pieces, zones.height), (kinds.of_unit, len(kinds))], len(pieces))
    )
    problem = Problem(
        np.searchsorted(pieces[rows.examples], np.arange(zones.height + 1)),
        kinds.of_unit[rows.examples],
        np.bincount(rows.of_unit),
        _odds(step, examples, broken),
        groups.of_unit,
        *incidence.arrays,
    )
    return problem, zones["value"].to_numpy().astype(np.int64), rows.of_unit


def _own_units(step: Step, batch: Batch) -> pl.DataFrame:
    homes = batch.households
    if step.attribute.unit == "household":
        return homes[["_zone", *sorted(step.variables.intersection(homes.columns))]]
    return _persons(batch, step.variables)


def _persons(batch: Batch, variables: Collection[str]) -> pl.DataFrame:
    persons, homes = batch.persons, batch.households
    shared = sorted(set(variables).intersection(homes.columns).difference(persons.columns))
    persons = persons.with_columns(homes[name].gather(persons[HOME]) for name in shared)
    if "residence" in variables:
        return list_units("person", persons.lazy(), homes.lazy(), {*variables, "_zone"}).collect()
    return persons[["_zone", *sorted(variables)]]


def _is_foreign(source: Target | Requirement, step: Step) -> bool:
    return source.unit != step.attribute.unit


def _summed(sources: Collection[Target | Requirement]) -> set[str]:
    return {source.of for source in sources if isinstance(source, Target) and source.of}


def _members(source: Target | Requirement, batch: Batch, step: Step) -> tuple[pl.DataFrame, Incidence, Digit]:
    """For a table or rule about people or couples: their kinds, those in each household, and its class."""
    variables = source.variables - {step.attribute.name}
    members = list_units(source.unit, batch.persons.lazy(), batch.households.lazy(), variables)
    rows = batch.households.lazy().select("household_id").with_row_index(HOME)
    found = members.join(rows, on="household_id").collect()
    kinds = Kinds.of(digits(found, source.conditions, _summed([source])), found.height)
    held = Incidence.of(found[HOME].to_numpy(), kinds.of_unit, 1.0, (batch.households.height, len(kinds)))
    marks, classes = np.unique(held.fingerprints(), return_inverse=True)
    return found[kinds.examples], held, (classes, len(marks))


def _one_each(kinds: Kinds) -> Incidence:
    count = len(kinds.of_unit)
    return Incidence.of(np.arange(count), kinds.of_unit, 1.0, (count, len(kinds)))


def _table_entries(
    accounts: Accounts, number: int, crossed: pl.DataFrame, held: Incidence, width: int
) -> tuple[Ints, Ints, Floats]:
    """The item, the entry and the amount of all that the groups can add to one table."""
    placed = place_in_cells(accounts.tables[number], crossed.lazy()).collect()
    entries, amounts = (
        np.concatenate(arrays) for arrays in zip(*accounts.entries(number, placed), strict=True)
    )
    kinds, outcomes = np.divmod(np.resize(placed["_item"].to_numpy().astype(np.int64), len(entries)), width)
    span = int(accounts.starts[-1])
    added = held @ Incidence.of(kinds, outcomes * span + entries, amounts, (held.width, width * span))
    outcomes, entries = np.divmod(added.columns.astype(np.int64), span)
    return added.rows * width + outcomes, entries, added.values


def _breaches(rule: Requirement, crossed: pl.DataFrame, held: Incidence, width: int) -> Floats:
    """How many times each kind would break a rule, with each outcome."""
    broken = crossed.select(rule.is_broken).to_numpy().reshape(-1, width)
    return np.column_stack([held.scores(column.astype(float)) for column in broken.T])


def _odds(step: Step, kinds: pl.DataFrame, breaches: list[Floats]) -> Floats:
    odds = np.ones((kinds.height, len(step.outcomes) + 1))
    for effect in step.effects:
        odds *= effect.of(kinds)
    if step.opinions:
        usual, advised = odds[:, :-1], np.prod([effect.of(kinds)[:, :-1] for effect in step.opinions], axis=0)
        blend = (usual > 0) * usual ** (1 - step.say) * advised**step.say
        odds[:, :-1] = blend * (usual.sum(axis=1) / (blend.sum(axis=1) + 1e-300))[:, None]
    covered = kinds.with_columns(_in=pl.any_horizontal(map(all_hold, step.scope)))["_in"].to_numpy()
    allowed = sum(breaches, np.zeros_like(odds)) == 0
    odds *= allowed & covered[:, None]
    # Where nothing is likely, a unit has no value, unless a rule demands one.
    stuck = ~odds.any(axis=1)
    demanded = stuck & covered & ~allowed[:, -1]
    odds[stuck & ~demanded, -1] = 1
    odds[demanded] = allowed[demanded]
    for kind in np.flatnonzero(~odds.any(axis=1))[:1]:
        names = ", ".join(
            rule.name for rule, broken in zip(step.rules, breaches, strict=True) if broken[kind].any()
        )
        facts = ", ".join(
            f"{name} {value}" for name, value in kinds.drop("_zone").row(kind, named=True).items()
        )
        raise InputError(
            f"The rules ({names}) leave no {step.attribute.name} for a {step.attribute.unit} with {facts}. "
            "Loosen one of them in study.toml."
        )
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
