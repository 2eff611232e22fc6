"""A population as a stream of batches, from the solver or as a model wrote it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from townsfolk.people.batch import Batch
from townsfolk.people.pool import Pool
from townsfolk.progress import announce
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.study.study import Study
from townsfolk.study.target import list_sexes
from townsfolk.synth.blocks import list_blocks
from townsfolk.synth.plan import Plan
from townsfolk.synth.roster import Drawn, Roster
from townsfolk.synth.workers import on_cluster, on_threads


class Drawing(Protocol):
    """`copies` and `tallies` are complete once `batches` has been gone through."""

    people: float  # About how many there will be.
    copies: Floats  # Of each household of the pool.
    tallies: dict[str, Floats]  # By name, of the tables that were counted on the way, as `cells.tally` would.

    def batches(self) -> Iterator[Batch]: ...


class Solved:
    def __init__(self, plan: Plan, zones: Ints, workers: int, scheduler: str | None) -> None:
        self._plan, self._blocks = plan, list_blocks(plan, zones)
        self._workers, self._scheduler = workers, scheduler
        per_unit = [plan.roster.sizes[a.members] @ a.household_weights for a in plan.areas]
        self.people = float(plan.sizes @ np.array(per_unit)[plan.area_of_zone])
        self.copies = np.zeros(len(plan.roster.sizes))
        self.tallies: dict[str, Floats] = {}

    def batches(self) -> Iterator[Batch]:
        plan, blocks, ledger = self._plan, self._blocks, self._plan.ledger
        rows = [plan.zones.rows(target.level) for target in ledger.targets]
        self.tallies = {t.name: np.zeros((2, len(t.zones), t.cell_count + 1)) for t in ledger.targets}
        if self._scheduler:
            outcomes = on_cluster(plan, blocks, self._scheduler)
        else:
            outcomes = on_threads(plan, blocks, self._workers)
        for done, outcome in enumerate(outcomes, start=1):
            self.copies += outcome.copies
            for table, target in enumerate(ledger.targets):
                by_zone = ledger.tally(table, outcome.totals).swapaxes(0, 1)
                np.add.at(self.tallies[target.name].swapaxes(0, 1), rows[table][outcome.block.zones], by_zone)
            announce("Drawing households", done, len(blocks))
            yield outcome.batch


@dataclass
class Verbatim:
    """Each household of a pool once, in a study of one zone."""

    study: Study
    pool: Pool
    tallies: dict[str, Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.people, self.copies = float(self.pool.persons.height), np.ones(len(self.pool))

    def batches(self) -> Iterator[Batch]:
        roster = Roster.of(self.pool, self.study.types, list_sexes(self.study.targets))
        everyone = Drawn(0, np.arange(len(self.pool)), np.arange(self.pool.persons.height), (1, 1))
        yield roster.batch([everyone], self.study.zones.table)
