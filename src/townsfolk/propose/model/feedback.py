"""Algorithm 1 of Jones, Dawson and Mills: the model writes every household, and nothing is calibrated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from townsfolk.errors import InputError, ModelError
from townsfolk.llm import Session
from townsfolk.people.pool import Pool
from townsfolk.progress import announce
from townsfolk.propose.model.distributions import describe, mean_size, mean_srmse, shown_tables
from townsfolk.propose.model.loop import ATTEMPTS, Order, Prompter, Writer
from townsfolk.propose.model.prompts import ask_for_next, ask_for_people
from townsfolk.propose.model.running import RunningTallies
from townsfolk.propose.model.schema import Household, Shape
from townsfolk.study.communal import has_residents
from townsfolk.study.study import Study
from townsfolk.study.totals import total_of

BATCH_SIZE = 10
MAX_BATCH_SIZE = 100
MAX_HOUSEHOLDS = 1_000_000  # Over $1,000 at GPT-4o's prices, and days of calls.
_NO_RESIDENTS = (
    "This method writes private households only, so the population has no communal residents, although the "
    "tables of people count them. The default method includes them."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Written:
    pool: Pool  # Each household of the population, once.
    history: list[dict[str, Any]]  # The `step`, its `label` and the `error`, after each round of batches.
    proposed: int
    accepted: int
    notes: tuple[str, ...]


def check_batch_size(size: int) -> None:
    if not 1 <= size <= MAX_BATCH_SIZE:
        raise InputError(f"The batch size is {size}, but it must be 1 to {MAX_BATCH_SIZE}.")


class Commission:
    """What the model is to write for a study, and the orders that ask for it."""

    def __init__(self, study: Study, seed: int, feedback: bool, batch_size: int, small: bool) -> None:
        shape = Shape.of(study, study.attributes)
        self.prompter = Prompter(study, shape, seed, by_example=small)
        self.tables = shown_tables(study.targets, shape.frames([]).variables)
        self.size = mean_size(self.tables)
        total = total_of(study)
        self.by_people = total.unit == "person"
        self.total = int(total.values.sum())
        self.feedback, self.batch_size = feedback, batch_size
        self.households = math.ceil(self.total / self.size) if self.by_people else self.total
        self._refuse_unfit(study)

    def orders(self, households: int, distributions: str) -> list[Order]:
        counts = (min(self.batch_size, households - done) for done in range(0, households, self.batch_size))
        return [self.order(count, ask_for_next(count, self.feedback), distributions) for count in counts]

    def order(self, count: int, request: str, distributions: str) -> Order:
        return Order(
            count=count,
            request=request,
            distributions=distributions,
            size=self.size,
            seed=next(self.prompter.seeds),
        )

    def _refuse_unfit(self, study: Study) -> None:
        method = "--method feedback" if self.feedback else "--method open-loop"
        check_batch_size(self.batch_size)
        if len(study.zones) > 1:
            raise InputError(
                f"The study has {len(study.zones):,} zones, but {method} writes one undivided population. "
                "Select one zone, or use the default method, which fits a model's households to every zone."
            )
        if self.households > MAX_HOUSEHOLDS:
            raise InputError(
                f"{method} has the model write each household, so it stops at {MAX_HOUSEHOLDS:,}. Ask for "
                "fewer with --households, or use the default method, whose cost does not grow with the size."
            )


def write_population(
    study: Study, session: Session, seed: int, *, feedback: bool, batch_size: int = BATCH_SIZE
) -> Written:
    """Batches of households until the total is met. With `feedback`, prompts show the population so far."""
    job = Commission(study, seed, feedback, batch_size, session.small)
    writer, shape, targets = Writer(job.prompter, session), job.prompter.shape, describe(job.tables)
    population: list[Household] = []
    running = RunningTallies(job.tables)
    history: list[dict[str, Any]] = []
    done = 0

    def write(orders: Sequence[Order]) -> list[Household]:
        written = []
        while orders:
            result = writer.fill(orders)
            written += [household for _, household in result.accepted]
            orders = result.corrections
        return written

    while done < job.total:
        wanted = math.ceil((job.total - done) * len(population) / done) if population else job.households
        # Without feedback, the batches can all go at once when the model has shown that it can write one.
        if feedback or not (population or session.batch):
            wanted = min(wanted, batch_size)
        written = write(
            job.orders(wanted, describe(job.tables, running.tallies) if feedback and population else targets)
        )
        population += written
        done += sum(len(household["members"]) for household in written) if job.by_people else len(written)
        running.add(shape.frames(written))
        error = mean_srmse(job.tables, running.tallies)
        history.append({"step": len(population), "label": f"{len(population):,} households", "error": error})
        announce("Growing the population", min(done, job.total), job.total)

    # The last household may carry a total of people past the mark.
    attempts = iter(range(ATTEMPTS))
    while (kept := _without(population, done - job.total)) is None:
        if next(attempts, None) is None:
            raise ModelError(
                f"No choice of the households that {session.name} wrote holds exactly {job.total:,} people. "
                "Give the size with --households instead."
            )
        written = write([job.order(1, ask_for_people(_shortfall(population, job.total)), targets)])
        population += written
        done += sum(len(household["members"]) for household in written)
    return Written(
        pool=shape.frames(kept),
        history=history,
        proposed=writer.proposed,
        accepted=writer.accepted,
        notes=(_NO_RESIDENTS,) if has_residents(study) else (),
    )


def _without(population: list[Household], excess: int) -> list[Household] | None:
    """The population less its latest households that hold exactly `excess` people, if any do."""
    ways: dict[int, tuple[int, ...]] = {0: ()}
    for number in reversed(range(len(population))):
        if excess in ways:
            break
        size = len(population[number]["members"])
        ways = {held + size: (*way, number) for held, way in ways.items() if held + size <= excess} | ways
    if excess not in ways:
        return None
    return [household for number, household in enumerate(population) if number not in ways[excess]]


def _shortfall(population: list[Household], total: int) -> int:
    """The people missing once the households that overshoot are set aside."""
    for household in population:
        if len(household["members"]) <= total:
            total -= len(household["members"])
    return total
