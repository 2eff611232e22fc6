"""`townsfolk.compare`."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from townsfolk.errors import InputError, TownsfolkError, WaitingForReplies
from townsfolk.experiments.comparison import FILES, Comparison, publish
from townsfolk.experiments.grid import BASELINE, check_used, list_cells, list_settings, name_models
from townsfolk.experiments.places import read_places
from townsfolk.experiments.runner import Runner
from townsfolk.experiments.variants import write_variants
from townsfolk.llm import BUILTIN, CapReached, Ledger, Model, ModelOptions, open_session, resume_seed
from townsfolk.output.folder import RunFolder
from townsfolk.output.provenance import Stopwatch, hash_inputs, versions
from townsfolk.propose.model.feedback import BATCH_SIZE
from townsfolk.propose.model.prompts import TEMPLATE, check_template
from townsfolk.study.study import Study
from townsfolk.synth.workers import all_cores


def compare(
    studies: Any,
    *,
    output: str | Path | None = None,
    models: Model | Iterable[Model] = BUILTIN,
    methods: str | Iterable[str] = (),
    households: int | Iterable[int] = (),
    people: int | Iterable[int] = (),
    batch_sizes: int | Iterable[int] = (),
    prompts: Mapping[str, str] | None = None,
    variants: int = 0,
    writer: Model | None = None,
    meta_prompt: str | None = None,
    repeats: int = 1,
    place: str | None = None,
    select: Mapping[str, Any] | None = None,
    seed: int | None = None,
    workers: int | None = None,
    model_options: ModelOptions | None = None,
) -> Comparison:
    """Run `synthesize` on every combination of the settings, under one spending cap.

    `studies` is one study, a list of studies, a dict that names them, or a folder of them. `prompts` names
    templates to try beside each study's own. The other options are those of `townsfolk compare`.
    A grid that meets the cap, awaits batch replies or has no good run writes what it has, and then raises.
    """
    named, batches, prompts = name_models(_several(models)), _several(batch_sizes), dict(prompts or {})
    # Batches and prompts matter most where the model writes every household, as in the paper.
    ways = _several(methods) or ["feedback" if batches or prompts or variants else "calibrated"]
    unit, sizes = _choose_sizes(_several(households), _several(people))
    _check_options(prompts, variants, repeats, workers)
    drafts = [f"variant-{number + 1}" for number in range(variants)]
    settings = list_settings(list(named), ways, [BASELINE, *prompts, *drafts], batches or [BATCH_SIZE])
    check_used(settings, named, batches=bool(batches), prompts=bool(prompts or variants))

    watch, workers = Stopwatch(), workers or all_cores()
    with ExitStack() as held:
        folder = Path(held.enter_context(TemporaryDirectory()) if output is None else output).expanduser()
        staged = held.enter_context(RunFolder(folder, [*FILES, *(f"prompts/{name}.txt" for name in drafts)]))
        seed, reading = resume_seed(folder, seed), {"place": place, "select": select}
        with watch.stage("read", "Reading the studies"):
            places = read_places(studies, folder, workers, **reading, **{unit: sizes[0]})
        read = [found.study for found in places.values() if isinstance(found.study, Study)]
        for size in sizes[1:]:
            read_places(read[:1], folder, 1, **{unit: size})  # Refuses a bad size before any run.
        cells = list_cells(places, settings, sizes, range(seed, seed + repeats))

        ledger = held.enter_context(closing(Ledger(folder, seed)))
        options = replace(model_options or ModelOptions(), ledger=ledger)
        if variants:
            writer = writer or next(model for name, model in named.items() if name != BUILTIN)
            try:
                with open_session(writer, folder / "prompts", options) as session:
                    written = write_variants(session, read[0].prompt or TEMPLATE, meta_prompt, variants, seed)
            except WaitingForReplies as waiting:
                raise ledger.gather_requests() or waiting from None
            prompts |= dict(zip(drafts, written, strict=True))
        runner = Runner(
            places=places,
            models=named,
            prompts=prompts,
            unit=unit,
            reading=reading,
            ledger=ledger,
            options=options,
            workers=workers,
        )
        # Each run sets this limit and restores it, which would lift it under a run on another thread.
        with watch.stage("run", "Running the grid"), threadpool_limits(1, "blas"):
            outcomes = runner.run(cells)

        chosen = {"models": list(named), "methods": ways, unit: sizes, "batch_sizes": batches}
        record = {
            "command": "compare",
            "seed": seed,
            "settings": chosen | {"repeats": repeats, "variants": variants or None, **reading},
            "versions": versions(),
            "inputs": hash_inputs(path for study in read for path in study.inputs),
            "timings": watch.timings,
            "writer": ledger.records.get(folder / "prompts"),
        }
        for name in drafts:
            staged.stage(f"prompts/{name}.txt").write_text(prompts[name], encoding="utf-8")
        comparison = publish(staged, record, outcomes, prompts)
        if unfinished := ledger.gather_requests() or _find_obstacle(comparison.results):
            raise type(unfinished)(f"{comparison}\n\n{unfinished}")
    return replace(comparison, path=None) if output is None else comparison


def _several(given: Any) -> list[Any]:
    """One value or many, as a list with no repeats."""
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return list(dict.fromkeys(given)) if many else [given]


def _choose_sizes(households: list[int], people: list[int]) -> tuple[str, Sequence[int | None]]:
    if households and people:
        raise InputError("Give numbers of households or of people, not both: the tables fix the other.")
    return ("people", people) if people else ("households", households or [None])


def _check_options(prompts: Mapping[str, str], variants: int, repeats: int, workers: int | None) -> None:
    for name, value, least in (("variants", variants, 0), ("repeats", repeats, 1), ("workers", workers, 1)):
        if value is not None and not (isinstance(value, numbers.Integral) and least <= value <= 1000):
            raise InputError(f"The number of {name} is {value!r}. Give a whole number from {least} to 1,000.")
    for name, template in prompts.items():
        if name == BASELINE or (name.startswith("variant-") and variants):
            raise InputError(f"The prompt {name!r} has a name that townsfolk gives to another. Rename it.")
        try:
            check_template(template)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


def _find_obstacle(results: pl.DataFrame) -> TownsfolkError | None:
    if stopped := results.filter(status="stopped")["reason"].to_list():
        return CapReached(stopped[0])
    return None if (results["status"] == "ok").any() else TownsfolkError("Every run failed.")
