"""What is measured of each run, and its mean over repeats."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from townsfolk.evaluation.alike import sign_households
from townsfolk.evaluation.metrics import bootstrap_interval
from townsfolk.llm.messages import ERROR_KINDS
from townsfolk.output.population import Population
from townsfolk.study.sample.kinship import KINSHIP
from townsfolk.synth.methods import WRITTEN

Row = dict[str, Any]

SETTING = ("model", "method", "prompt", "batch_size")
AXES = ("study", *SETTING, "size")
FIT = ("srmse", "jsd", "wasserstein")
COUNTS = (*(f"{kind}_errors" for kind in ERROR_KINDS), "calls", "input_tokens", "output_tokens")
MEASURES = (*FIT, "success_rate", "feasibility", "diversity", "conflicts", "seconds", "cost_usd", *COUNTS)
LEAST_SUCCESS = 0.9  # The paper's line: a run with under 450 of 500 households has failed.

_WHOLE = {"batch_size", "size", "seed", "runs", "conflicts", *COUNTS}
_FRACTIONAL = {*MEASURES, "error", "mean", "low", "high"}


def frame(rows: Sequence[Row], columns: Sequence[str]) -> pl.DataFrame:
    """With the same types whichever cells failed."""
    types = {c: pl.Int64 if c in _WHOLE else pl.Float64 if c in _FRACTIONAL else pl.String for c in columns}
    return pl.DataFrame({column: [row.get(column) for row in rows] for column in columns}, schema=types)


def measure_usage(usage: Mapping[str, Any]) -> Row:
    errors = {f"{kind}_errors": usage["errors"][kind] for kind in ERROR_KINDS}
    return {name: usage[name] for name in ("calls", "input_tokens", "output_tokens", "cost_usd")} | errors


def measure_run(population: Population) -> tuple[Row, list[Row]]:
    """The run's measures, and its fit to each table."""
    record, usage = population.record, population.record["model"]
    tables = [table for table in record["tables"] if not table.get("soft")]
    distributions = [table for table in tables if table["jsd"] is not None] or tables
    row: Row = {"status": "ok", "diversity": _diversity(population), **measure_usage(usage)}
    row["conflicts"] = len(record["conflicts"])
    for metric in FIT:
        scores = [table[metric] for table in distributions if table[metric] is not None]
        row[metric] = statistics.fmean(scores) if scores else None
    if not usage["replayed_calls"]:  # Otherwise part of the work was done in a run that was not timed.
        row["seconds"] = round(sum(record["timings"].values()), 3)
    if accepted := usage["households_accepted"]:
        row["feasibility"] = accepted / usage["households_proposed"]
        row["success_rate"] = success = accepted / (accepted + usage["abandoned"])
        if success < LEAST_SUCCESS and record["settings"]["method"] in WRITTEN:
            reason = f"Only {success:.1%} of the households asked for were feasible within three attempts."
            row |= {"status": "failed", "reason": reason}
    return row, [
        {"table": table["name"], **{name: table[name] for name in (*FIT, "error")}} for table in tables
    ]


def _diversity(population: Population) -> float | None:
    """The share of households left if those whose members match in role, age and sex count as one."""
    persons = population.scan("persons")
    if "age" not in persons.collect_schema():
        return None
    signatures = sign_households(persons, KINSHIP)["signature"]
    return signatures.n_unique() / len(signatures) if len(signatures) else None


def summarize(results: pl.DataFrame, by: Sequence[str], measures: Sequence[str] = MEASURES) -> pl.DataFrame:
    """Each measure's mean over the runs that did not fail, with a 95% bootstrap interval."""
    rows = []
    for key, runs in results.filter(status="ok").group_by(by, maintain_order=True):
        for measure in measures:
            if len(values := runs[measure].drop_nulls().to_numpy()):
                low, high = bootstrap_interval(values)
                figures = {"runs": len(values), "mean": float(values.mean()), "low": low, "high": high}
                rows.append({**dict(zip(by, key, strict=True)), "measure": measure, **figures})
    return frame(rows, [*by, "measure", "runs", "mean", "low", "high"]).fill_nan(None)
