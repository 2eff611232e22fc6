"""`townsfolk.synthesize`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from townsfolk.attributes.api import Attributes
from townsfolk.errors import InputError, suggest
from townsfolk.evaluation.unfitted import unfitted_errors
from townsfolk.llm import BUILTIN, Model, ModelOptions, open_session, resume_seed
from townsfolk.output.population import LARGE, Population
from townsfolk.output.provenance import Stopwatch, hash_inputs, versions
from townsfolk.output.tables import FORMATS
from townsfolk.people.rules import Check
from townsfolk.report.population import render_report
from townsfolk.streams import choose_seed
from townsfolk.study.conflicts import find_conflicts
from townsfolk.study.load import load_study
from townsfolk.study.totals import size_study
from townsfolk.synth.delivery import Delivery
from townsfolk.synth.digest import Digest
from townsfolk.synth.drawing import Drawing, Solved, Verbatim
from townsfolk.synth.methods import WRITTEN, check_method, guard_edits, supply_pool, supply_written
from townsfolk.synth.parents import share_out
from townsfolk.synth.plan import make_plan
from townsfolk.synth.rebuild import Rebuild
from townsfolk.synth.record import supply_record
from townsfolk.synth.shortfalls import find_shortfalls, require_total
from townsfolk.synth.workers import all_cores


def synthesize(
    study: Any,
    *,
    output: str | Path | None = None,
    households: int | None = None,
    people: int | None = None,
    place: str | None = None,
    seed: int | None = None,
    model: Model = BUILTIN,
    method: str = "calibrated",
    format: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    select: Mapping[str, Any] | None = None,
    rules: Iterable[Check] = (),
    pool: str | Path | None = None,
    rebuild: Sequence[str] = (),
    batch_size: int = 10,
    model_options: ModelOptions | None = None,
) -> Population:
    """Build a population of whole households that fits a study's tables.

    `study` is a folder of tables, a study.toml, or paths or pandas or polars frames in a list or a dict.
    With no `output` folder, the population is kept in memory. Each of `rules` takes a household's members,
    as dicts, and returns what is wrong with them or None. The other options are those of `townsfolk synth`.
    """
    check_method(method, has_model=model != BUILTIN)
    _check_options(method, format, workers, pool)
    watch, threads = Stopwatch(), workers or all_cores()
    with watch.stage("read", "Reading the study"):
        loaded = load_study(study, households=households, people=people, place=place, select=select)
        loaded = replace(loaded, rules=replace(loaded.rules, checks=(*loaded.rules.checks, *rules)))
        conflicts = find_conflicts(loaded)
        attributes = Attributes(size_study(loaded), written=method in WRITTEN)
        sized = attributes.study

    folder, pool = (None if path is None else Path(path).expanduser() for path in (output, pool))
    change = Rebuild(sized, folder, [rebuild] if isinstance(rebuild, str) else rebuild) if rebuild else None
    if change:
        seed, format = (
            change.old.record["seed"] if seed is None else seed,
            format or change.old.record["settings"]["format"],
        )
        pool = pool or (folder if "pool/pool.json" in change.old.record["files"] else None)
    guard_edits(folder, pool)
    seed = choose_seed(seed) if model == BUILTIN else resume_seed(folder, seed)
    with (
        threadpool_limits(1, "blas"),  # On our small matrices its threads would only spin.
        Delivery(folder) as delivery,
        nullcontext()
        if model == BUILTIN
        else open_session(model, folder, model_options or ModelOptions(), seed=seed) as session,
    ):
        drawing: Drawing
        with watch.stage("propose", "Proposing households"):
            if session and method in WRITTEN:
                supply = supply_written(sized, session, seed, method, batch_size)
                drawing = Verbatim(sized, supply.pool)
            else:
                attributes.prepare(session, pool)
                supply = supply_pool(sized, session, seed, pool)
                supply.files |= attributes.consult(session)
        if method not in WRITTEN:
            with watch.stage("calibrate", "Calibrating"):
                plan = make_plan(sized, supply.pool, supply.profile, seed, ipu=method == "ipu")
                plan = share_out(plan, threads)
                weights = supply.pool.households["weight"].to_numpy()
                supply.unfitted = unfitted_errors(plan.ledger, weights, plan.zones, plan.sizes)
                plan = replace(plan, numbers=change.numbers) if change else plan
                drawing = Solved(plan, change.zones if change else plan.numbers, threads, scheduler)

        format = format or ("parquet" if drawing.people > LARGE else "csv")
        digest = Digest(sized, drawing, supply.pool.variables | attributes.names, recount=bool(change))
        with watch.stage("draw", "Drawing households"):
            batches = attributes.assign(drawing.batches(), seed, change.kept_batches if change else tuple)
            delivery.write(digest.watch(change.merge(batches) if change else batches), format)

        if method not in WRITTEN:
            require_total(sized, digest.totals)
        fit = digest.fit()
        conflicts += [*sized.conflicts, *supply.conflicts]
        if method == "calibrated":
            conflicts += find_shortfalls(digest.tables, fit, {name for c in conflicts for name in c.tables})
        origins = supply_record(supply, drawing.copies, session)
        record = {
            "command": "synth",
            "seed": seed,
            "settings": {
                "method": method,
                "model": origins["model"]["name"],
                "place": sized.place,
                "format": format,
                "boundaries": sized.boundaries and str(sized.boundaries.resolve()),  # For exports.
                "households": sized.households,
                "people": sized.people,
                "select": select,
            },
            "versions": versions(),
            "inputs": hash_inputs(sized.inputs),
            "timings": watch.timings,
            "totals": digest.totals,
            "tables": digest.scores(),
            "conflicts": [asdict(conflict) for conflict in conflicts],
            "notes": [*sized.notes, *supply.notes, *attributes.notes],
            **origins,
        }

        def report() -> str:
            return render_report(record, fit, digest.pyramid(), digest.excerpt(), sized.boundaries)

        return delivery.finish(record, fit, report, supply.files)


def _check_options(method: str, format: str | None, workers: int | None, pool: object) -> None:
    if format not in (None, *FORMATS):
        raise InputError(f"There is no format {format!r}. {suggest(str(format), FORMATS)}")
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers is {workers}. Give 1 or more.")
    if pool is not None and method in WRITTEN:
        raise InputError(f"--method {method} writes every household afresh, so it cannot use --pool.")
