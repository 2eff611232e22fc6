"""`evaluate`: any population, against any tables or a reference sample."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from polars import col

from townsfolk.errors import InputError
from townsfolk.evaluation import adapting, metrics
from townsfolk.evaluation.counting import Counts, Key, Part, checkable, count, key_of, outline
from townsfolk.evaluation.decoding import WEIGHT, Decoder, Microdata
from townsfolk.evaluation.files import Files, open_files
from townsfolk.evaluation.fit import METRICS, fit_frame, score_table
from townsfolk.evaluation.gaps import BIRTHS, COUPLES, count_gaps, summarize_gaps
from townsfolk.evaluation.reference import STRUCTURE, comparisons, filled, shared_attributes
from townsfolk.evaluation.result import Evaluation
from townsfolk.evaluation.sampled import from_source_ids, with_controls
from townsfolk.evaluation.worst import worst_cells, zone_errors
from townsfolk.people.derived import HOUSEHOLD_VARIABLES
from townsfolk.progress import announce
from townsfolk.solve.arrays import Floats
from townsfolk.study.headcounts import headcount
from townsfolk.study.load import load_study
from townsfolk.study.populationsim import is_project, smallest_geography
from townsfolk.study.sample.columns import USUAL
from townsfolk.study.study import Study
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

Codes = Mapping[str, Mapping[Any, Any]]
Tallied = tuple[Target, Floats]

_TEXT, _NUMBER = pl.String, pl.Float64
_CELLS = {"table": _TEXT, "zone": _TEXT, "category": _TEXT, "target": _NUMBER, "achieved": _NUMBER}
_TABLES: dict[str, Any] = {
    **dict.fromkeys(("name", "against", "source", "unit", "measure", "level"), _TEXT),
    "dimensions": pl.List(_TEXT),
    "cells": pl.Int64,
    **dict.fromkeys(METRICS, _NUMBER),
}
_RULES = {"rule": _TEXT, "households": pl.Int64, "first_row": pl.Int64, "message": _TEXT}


def evaluate(
    study: Any,
    population: Any,
    *,
    households: Any = None,
    columns: Mapping[str, str] | None = None,
    codes: Codes | None = None,
    reference: Any = None,
    reference_columns: Mapping[str, str] | None = None,
    reference_codes: Codes | None = None,
    shares: bool = False,
    select: Mapping[str, Any] | None = None,
) -> Evaluation:
    """Score a population against a study's tables, a reference sample, or both. `study` may be None.

    `population` and `reference` are each a folder, a file or frame of persons, a pair of persons and
    households, or what `synthesize` returned. `columns` maps our names to a file's, as in
    `{"age": "AGEP"}`, and `codes` says what its values mean, as in `{"sex": {1: "Male"}}`.
    `shares` scales tables of counts to the population's size.

        result = evaluate("tables/newcastle", "runs/newcastle")
        print(result.tables, result.failures(max_srmse=0.05))
    """
    announce("Reading")
    project = Path(study) if isinstance(study, str | Path) and is_project(Path(study)) else None
    study = Study(targets=()) if study is None else load_study(study, select=select)
    targets = [target for target in study.targets if not (target.internal or target.soft)]
    columns, files = dict(columns or {}), open_files(population, households)
    files = _complete(files, study, project, columns)

    real, versus = None, list[Target]()
    if reference is not None:
        decoder = Decoder(
            variables={},
            columns=reference_columns or {},
            codes=reference_codes or {},
            weights=USUAL["weight"],
            flag="reference-",
        )
        real, versus = _read_reference(
            open_files(reference, name="the reference"), decoder, files, columns, study
        )
    variables = adapting.variables_of(study, [*targets, *versus])
    required = {name for target in targets for name in target.variables}
    required |= {"relationship"} if required & HOUSEHOLD_VARIABLES - {"size"} or real else set()
    data = Decoder(
        variables=variables, required=required, zones=study.zones, columns=columns, codes=codes or {}
    ).read(files)

    notes = [*data.notes, *(real.notes if real else ())]
    of_households = _of_households([*targets, *versus], study)
    shape = outline(data, of_households)
    usable, unscored = _adapt(targets, shape, study.zones, data.level, notes)
    versus = [table for table in versus if not shape.lacks(*key_of(table))]
    if (targets or real) and not usable and not versus:
        why = next(iter(unscored.values()), "it shares no variable with the reference")
        raise InputError(
            f"{data.sources[0]} cannot be scored: {why}. Name its columns with --column OURS=THEIRS."
        )

    counts = count(data, [*usable, *versus], _gap_keys(shape), study, of_households)
    fitted = _tally(usable, counts, study, shares or _was_scaled(files.record), notes)
    regrouped = [pair for table, totals in fitted for pair in adapting.in_decades(table, totals)]
    gaps = [_gaps(counts, shape, "population")]
    compared = []
    if real:
        known = outline(real, of_households)
        truth = count(real, versus, _gap_keys(known), None, of_households)
        pairs = ((table, truth.tally(table), counts.tally(table)) for table in versus)
        compared = [(filled(table, theirs, ours), ours) for table, theirs, ours in pairs if theirs.any()]
        gaps.append(_gaps(truth, known, "reference"))
    if vacant := counts.totals["vacant"]:
        notes.append(f"{data.sources[-1]}: {vacant:,} households have no members, and are left out.")

    groups = {"table": fitted, "regrouped": regrouped, "reference": compared}
    scores = {
        kind: [score_table(*pair) | {"against": kind} for pair in pairs] for kind, pairs in groups.items()
    }
    tables = pl.DataFrame([row for rows in scores.values() for row in rows], schema=_TABLES)
    cells, reference_cells = (_cells(pairs) for pairs in (fitted, compared))
    return Evaluation(
        summary=_summarize(counts, tables, files.record),
        tables=tables,
        cells=cells,
        reference_cells=reference_cells,
        rules=_rules(counts, checkable(study.rules, shape)),
        gaps=pl.concat(gaps).sort("gap", descending=True, maintain_order=True),
        zones=zone_errors(cells, scores["table"]),
        worst_cells=worst_cells(cells, scores["table"], limit=20),
        unscored=unscored,
        notes=tuple(notes),
    )


def _complete(files: Files, study: Study, project: Path | None, columns: dict[str, str]) -> Files:
    """A population drawn from the study's sample, with the members and the controls that its files lack."""
    if project and not any(file.head.find("zone") for file in files.present):
        smallest = smallest_geography(project)
        if any(file.head.find(smallest) for file in files.present):
            columns.setdefault("zone", smallest)
    if not study.sample or not (project or not files.persons or _has_controls(study)):
        return files
    drawn = from_source_ids(files, study.sample.pool, columns.pop("source_id", None))
    return drawn or (with_controls(files, project) if project else files)


def _has_controls(study: Study) -> bool:
    return any(name.startswith("_control") for target in study.targets for name in target.variables)


def _read_reference(
    reference: Files, decoder: Decoder, population: Files, columns: Mapping[str, str], study: Study
) -> tuple[Microdata, list[Target]]:
    """The reference, and the comparisons that it has the variables for."""
    tabled = adapting.variables_of(study, study.targets)
    # A variable that a table divides into bands is a number, and not a few categories.
    names = [
        name for name in shared_attributes(reference, population, columns) if tabled.get(name, ()) is not None
    ]
    variables = {name: tabled.get(name, ()) for name in names}
    real = replace(decoder, variables=variables, required=("age", "sex", "relationship")).read(reference)
    frames = [frame for frame in (real.persons, real.households) if frame is not None]
    values = {
        name: tuple(sorted(frame[name].drop_nulls().unique()))
        for frame in frames
        for name in names
        if name in frame
    }
    tables = list(comparisons(real.sources[0], values))
    shape = outline(real, _of_households(tables, study))
    return real, [table for table in tables if not shape.lacks(*key_of(table))]


def _of_households(targets: Sequence[Target], study: Study) -> set[str]:
    """The variables that are needed of each household."""
    names = {name for target in targets for name in target.variables & HOUSEHOLD_VARIABLES}
    for target in targets:
        names |= (
            target.variables | adapting.by_label(target).variables if target.unit == "household" else set()
        )
    return names | {attribute.name for attribute in study.attributes if attribute.unit == "household"}


def _adapt(
    targets: Sequence[Target], shape: Part, zones: Zones, level: str | None, notes: list[str]
) -> tuple[list[Target], dict[str, str]]:
    """The tables that can be scored, and why each of the others cannot."""
    usable, unscored = [], {}
    for target in targets:
        table = adapting.at_level(target, zones, level)
        lack = shape.lacks(*key_of(table)) if table else f"a column for {target.level}"
        if table and lack and not shape.lacks(*key_of(adapting.by_label(table))):
            table, lack = adapting.by_label(table), None
            notes.append(
                f"{target.name} is scored on the population's own labels, as it has no relationships."
            )
        if table and not lack:
            usable.append(table)
        else:
            unscored[target.name] = f"it needs {lack}"
    if any(zones.depth(target.level) < zones.depth(level) for target in targets):
        where = f"for each {level}" if level else "over the whole study"
        notes.append(
            f"No column of the smallest zones was found, so tables are added up {where}. "
            "Name one with --column zone=NAME."
        )
    return usable, unscored


def _was_scaled(record: Mapping[str, Any]) -> bool:
    """Whether this is one of our runs, built at a size that was asked for."""
    settings = record.get("settings", {})
    return bool(settings.get("households") or settings.get("people"))


def _tally(
    targets: Sequence[Target], counts: Counts, study: Study, scale: bool, notes: list[str]
) -> list[Tallied]:
    tallied = [(target, counts.tally(target)) for target in targets]
    factor = None
    for unit in ("household", "person"):
        whole, size = headcount(study, unit), counts.totals[f"weighted_{unit}s"]
        if factor is None and whole and whole.values.sum() > 0 and size:
            factor = size / whole.values.sum()
    if scale:
        if factor is not None and not math.isclose(factor, 1):
            notes.append(f"The tables' counts were multiplied by {factor:.4g}, to the population's size.")
        return [(adapting.to_scale(target, totals, factor), totals) for target, totals in tallied]
    if factor is not None and abs(factor - 1) > 0.1:
        notes.append(
            f"The population is {factor:.4g} times the size that the tables count, which `error` shows. "
            "To compare proportions, add --shares."
        )
    return tallied


def _cells(tallied: Sequence[Tallied]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=_CELLS), *(fit_frame(*pair) for pair in tallied)])


def _gap_keys(shape: Part) -> list[Key]:
    return [] if shape.lacks(*COUPLES) else [COUPLES, BIRTHS]


def _gaps(counts: Counts, shape: Part, of: str) -> pl.DataFrame:
    if _gap_keys(shape):
        found = count_gaps(counts.by(COUPLES), counts.by(BIRTHS), WEIGHT)
    else:
        found = pl.DataFrame(schema={"gap": _TEXT, "years": pl.Int16, "count": _NUMBER})
    return summarize_gaps(found).insert_column(1, pl.lit(of).alias("of"))


def _rules(counts: Counts, declared: Mapping[str, str]) -> pl.DataFrame:
    if counts.breaches is None:
        return pl.DataFrame(schema=_RULES)
    rows = {name: {"rule": name, "households": 0, "message": text} for name, text in declared.items()}
    rows |= {row["rule"]: row for row in counts.breaches.iter_rows(named=True)}
    return pl.DataFrame(list(rows.values()), schema=_RULES)


def _summarize(counts: Counts, tables: pl.DataFrame, record: Mapping[str, Any]) -> dict[str, Any]:
    totals = counts.totals
    checked = counts.breaches is not None and totals["households"] > 0
    copies = np.empty(0) if counts.copies is None else np.sort(counts.copies)
    structure = tables.filter(col("against") == "reference", col("name").is_in(STRUCTURE))["total_variation"]
    return {
        **{name: totals.get(name) for name in ("persons", "households", "communal")},
        "infeasible": totals["infeasible"] if checked else None,
        "feasibility": 1 - totals["infeasible"] / totals["households"] if checked else None,
        "distinct_households": len(copies) or None,
        "effective_households": metrics.effective_size(copies) if len(copies) else None,
        "effective_pool_size": (record.get("pool") or {}).get("effective_size"),
        "mean_srmse": tables.filter(against="table")["srmse"].mean(),
        "structure_distance": structure.mean() if structure.count() == len(STRUCTURE) else None,
    }
