"""Running an experiment's cells, each in a run folder of its own, past any that fail."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from townsfolk import __version__
from townsfolk.errors import InputError, TownsfolkError, WaitingForReplies
from townsfolk.experiments.grid import Cell
from townsfolk.experiments.measures import Row, measure_run, measure_usage
from townsfolk.experiments.places import Place
from townsfolk.llm import BUILTIN, CapReached, Ledger, Model, ModelOptions
from townsfolk.llm.keys import redact
from townsfolk.output.population import Population, open_population
from townsfolk.output.provenance import hash_inputs
from townsfolk.progress import announce, listener
from townsfolk.study.study import Study
from townsfolk.synth.api import synthesize


@dataclass(frozen=True)
class Outcome:
    row: Row
    tables: list[Row] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Runner:
    places: Mapping[str, Place]
    models: Mapping[str, Model]
    prompts: Mapping[str, str]  # Those that take the place of a study's own.
    unit: str  # What the cells' sizes count: households or people.
    reading: Mapping[str, Any]  # The options that the studies were read with.
    ledger: Ledger
    options: ModelOptions
    workers: int

    def run(self, cells: Sequence[Cell]) -> list[Outcome]:
        """Cells with no model run side by side. The rest take turns, so that the cap and the clock hold."""
        outcomes: dict[Cell, Outcome] = {}
        free = [cell for cell in cells if cell.setting.model == BUILTIN]
        threads, each = ThreadPoolExecutor(self.workers), max(self.workers // max(len(free), 1), 1)
        try:
            announce("Running the grid", 0, len(cells))
            for cell, outcome in zip(
                free, threads.map(lambda cell: self._try(cell, each), free), strict=True
            ):
                outcomes[cell] = outcome
                announce("Running the grid", len(outcomes), len(cells))
        finally:
            threads.shutdown(cancel_futures=True)
        for cell in cells:
            if cell not in outcomes:
                context = copy_context()
                context.run(_prefix_progress, f"Run {len(outcomes) + 1} of {len(cells)}")
                outcomes[cell] = context.run(self._try, cell, self.workers)
        return [outcomes[cell] for cell in cells]

    def _try(self, cell: Cell, workers: int) -> Outcome:
        place, prompt = self.places[cell.study], self.prompts.get(cell.setting.prompt or "")
        if isinstance(place.study, InputError):
            return Outcome(cell.columns() | {"status": "failed", "reason": str(place.study)})
        study = replace(place.study, prompt=prompt or place.study.prompt)
        name = f"runs/{cell.folder_name([self.unit, self.reading, prompt])}"
        folder = self.ledger.folder / name
        try:
            finished = _finished(folder, study) if place.on_disk else None
            measures, tables = measure_run(finished or self._synthesize(cell, study, folder, workers))
        except Exception as error:  # Even a fault of ours in one cell should not cost the user the rest.
            usage = self.ledger.records.get(folder)
            measures, tables = _describe(error) | (measure_usage(usage) if usage else {}), []
        row = cell.columns() | measures | {"folder": name if folder.exists() else None}
        return Outcome(row, [cell.columns() | {"status": row["status"]} | table for table in tables])

    def _synthesize(self, cell: Cell, study: Study, folder: Path, workers: int) -> Population:
        chosen: dict[str, Any] = {self.unit: cell.size, "batch_size": cell.setting.batch_size}
        return synthesize(
            study,
            output=folder,
            seed=cell.seed,
            model=self.models.get(cell.setting.model, BUILTIN),
            method=cell.setting.method,
            workers=workers,
            model_options=self.options,
            **{name: value for name, value in chosen.items() if value is not None},
        )


def _finished(folder: Path, study: Study) -> Population | None:
    """The run in the folder, if this version of townsfolk made it from files with the same content."""
    with suppress(InputError):
        population = open_population(folder)
        then, now = (
            [(Path(file["path"]).name, file["sha256"]) for file in inputs]
            for inputs in (population.record["inputs"], hash_inputs(study.inputs))
        )
        if then == now and population.record["versions"]["townsfolk"] == __version__:
            return population
    return None


def _describe(error: Exception) -> Row:
    if isinstance(error, WaitingForReplies):
        return {"status": "waiting", "reason": " ".join(["Waiting for replies.", *error.remarks])}
    reason = str(error) if isinstance(error, TownsfolkError) else f"{type(error).__name__}: {error}"
    return {"status": "stopped" if isinstance(error, CapReached) else "failed", "reason": redact(reason)}


def _prefix_progress(prefix: str) -> None:
    if listen := listener.get():
        listener.set(lambda stage, done, total: listen(f"{prefix}: {stage}", done, total))
