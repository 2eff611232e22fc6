"""A survey's report, from its record and its frames."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from townsfolk.report.charts import bars, stacked_bars
from townsfolk.report.html import Content, counted, number, percent, readable
from townsfolk.report.page import (
    Section,
    Tone,
    badge,
    bullets,
    details,
    facts,
    figure,
    grid,
    heading,
    note,
    page,
    paragraph,
    section,
    table,
    tiles,
    verdict,
)
from townsfolk.report.provenance import model_section, provenance_section
from townsfolk.surveys.answers import FITTED, NOT_VALIDATED, OPINION
from townsfolk.surveys.metrics import PAPER_METRICS
from townsfolk.surveys.scoring import BASELINE, GIVEN, HELD_OUT
from townsfolk.surveys.study.survey import EVERYONE

ERRORS = {
    "fit_mae": "on the tables it was given, which is fit and not prediction",
    "held_out_mae": "on each table when that one is held out",
    "baseline_mae": "on the same tables, if every group answered like the overall total",
}
_HEADS = (
    "MAE",
    "RMSE",
    "JS distance",
    "Entropy",
    "Entropy gap",
    "Paper's V",
    "H(answer | group)",
    "Cramér's V",
)
_MOST_CELLS = 8_000  # Beyond these, a question's chart is of everyone alone.
_MOST_ZONES = 30

Rows = list[dict[str, Any]]


def points(value: float | None) -> str:
    return "–" if value is None else f"{value:.{3 if value < 0.1 else 2}f}"


def render_report(
    record: Mapping[str, Any],
    results: pl.DataFrame,
    metrics: pl.DataFrame,
    comparison: pl.DataFrame,
    scenarios: pl.DataFrame,
    zones: pl.DataFrame | None,
) -> str:
    questions, charted = [], 0
    for name, about in record["questions"].items():
        own = results.filter(question=name)
        if (charted := charted + len(own)) > _MOST_CELLS:
            own = own.filter(attribute=EVERYONE)
        charts = _Charts(record, about["type"] == "multiple", own, comparison.filter(question=name))
        questions.append(section(readable(name), _about(about), charts.draw(), _shifts(scenarios, name)))
    sections = [
        _methods(record, metrics) if len(metrics) else None,
        *questions,
        None if zones is None else _population(record["population"], zones),
        model_section(record),
        provenance_section(record),
    ]
    return page(record["settings"]["place"] or "Survey", "Persona survey", _opening(record), sections)


def _opening(record: Mapping[str, Any]) -> Content:
    errors = record["errors"]
    held_out, baseline = errors["held_out_mae"], errors["baseline_mae"]
    tone: Tone
    if held_out is None or baseline is None:
        headline, tone = "These answers are untested: no table could be held out.", "fair"
    else:
        headline = f"Answers that it was not given are missed by {held_out:.1f} points on average"
        headline += ", which is no better than the overall total." if held_out >= baseline else "."
        tone = "poor" if held_out >= baseline else "fair" if record["answers_from"] else "good"
    lines = [
        f"{points(errors[key])} points {label}." for key, label in ERRORS.items() if errors[key] is not None
    ]
    figures = {"method": record["method"], "personas": number(record["personas"])}
    if errors["coverage"] is not None:
        figures["of held-out figures are in their 90% intervals"] = percent(errors["coverage"])
    errors_part = (heading("Mean absolute error"), bullets(lines)) if lines else None
    notes = (heading("Notes"), bullets(record["notes"])) if record["notes"] else None
    return verdict(headline, tone, errors_part, notes), tiles(figures)


def _methods(record: Mapping[str, Any], metrics: pl.DataFrame) -> Section:
    """The paper's Table 1, and beside it the held-out error."""

    def compare(scores: pl.DataFrame) -> Content:
        means = scores.group_by("method", "table").agg(pl.selectors.float().mean())
        found = {(row["method"], row["table"]): row for row in means.to_dicts()}
        rows = []
        for method in (*record["methods"], BASELINE):
            given, held_out = found.get((method, GIVEN)), found.get((method, HELD_OUT))
            if final := given or held_out:
                figures = (final[name] for name in (*PAPER_METRICS, "conditional_entropy", "cramers_v"))
                unseen = points(held_out["mae"] if held_out else None)
                rows.append([method, unseen, "yes" if given else "no", *map(points, figures)])
        return table(("Method", "Held-out MAE", "Given the table", *_HEADS), rows)

    tables = metrics.partition_by("question", "attribute", as_dict=True)
    each = (
        (heading(f"{question} by {by}"), compare(own)) for (question, by), own in list(tables.items())[:50]
    )
    return section(
        "Methods",
        paragraph(
            f"Means over {counted(len(tables), 'known table')}. A method that was given a table can copy it, "
            "so only the held-out error says how well it predicts."
        ),
        compare(metrics),
        note(
            "The six metrics from MAE on are those of Table 1 in “Guided Persona-based AI Surveys”, where "
            "the entropy gap is called conditional entropy. The last two are the textbook measures."
        ),
        details("Table by table", each) if len(tables) > 1 else None,
    )


def _about(about: Mapping[str, Any]) -> Content:
    basis = about["basis"]
    tone: Tone = "poor" if basis.startswith(OPINION) else "good" if basis == FITTED else "fair"
    figures = {
        "MAE on given tables": about["fit_mae"],
        "MAE held out": about["held_out_mae"],
        "MAE of the overall total": about["baseline_mae"],
        "trust in the model (0 is none)": about.get("trust"),
    }
    shown = {name: points(value) for name, value in figures.items() if value is not None}
    return paragraph(about["text"], " ", badge(basis, tone)), tiles(shown) if shown else None


@dataclass(frozen=True)
class _Charts:
    """The paper's Figure 3 for one question: real answers beside synthetic ones."""

    record: Mapping[str, Any]
    multiple: bool
    results: pl.DataFrame
    comparison: pl.DataFrame

    def draw(self) -> Iterator[Content]:
        scored = self.comparison.partition_by("attribute", as_dict=True)
        for position, ((name,), own) in enumerate(
            self.results.partition_by("attribute", as_dict=True).items()
        ):
            title = "Everyone" if name == EVERYONE else f"By {name.replace('_', ' ')}"
            if (name,) in scored:
                charts = grid(*self._beside_real(title, scored[name,], every_method=position == 1))
            else:
                charts = figure(
                    title, self._chart(own.to_dicts(), "percent"), readable(own["basis"][0]) + "."
                )
            yield charts if position < 2 else details(title, charts)

    def _beside_real(self, title: str, scored: pl.DataFrame, *, every_method: bool) -> Iterator[Content]:
        trials = scored.partition_by("method", "table", as_dict=True)
        fullest = max(trials.values(), key=len)
        yield figure(f"{title}: the real survey", self._chart(fullest.to_dicts(), "real"))
        for (method, kind), cells in sorted(trials.items(), key=lambda t: t[0][0] != self.record["method"]):
            final = kind == GIVEN or (method, GIVEN) not in trials
            if method == self.record["method"] or (every_method and final and method != BASELINE):
                error = points(cells.select((pl.col("synthetic") - pl.col("real")).abs().mean()).item())
                seen = "given this table" if kind == GIVEN else "without this table"
                yield figure(f"{method}, {seen}", self._chart(cells.to_dicts(), "synthetic"), f"MAE {error}.")

    def _chart(self, rows: Rows, column: str) -> Content:
        groups: dict[str, Rows] = {}
        for row in rows:
            groups.setdefault(row["category"], []).append(row)
        answers = list(dict.fromkeys(row["answer"] for row in rows))
        if self.multiple:  # The answers overlap, so they cannot be stacked.
            labels = [row["answer"] + f", {row['category']}" * (len(groups) > 1) for row in rows]
            return bars(labels, [(row[column] or 0) / 100 for row in rows], format=percent)
        return stacked_bars(list(groups), answers, ([row[column] or 0 for row in g] for g in groups.values()))


def _shifts(scenarios: pl.DataFrame, question: str) -> Iterator[Content]:
    own = scenarios.filter(question=question, attribute=EVERYONE)
    for (text,), cells in own.partition_by("scenario", as_dict=True).items():
        rows = [
            [answer, f"{before:.1f}%", f"{after:.1f}%", f"{shift:+.1f}"]
            for answer, before, after, shift in cells.select("answer", "baseline", "percent", "shift").rows()
        ]
        yield heading(f"What if: {text}"), badge(f"{OPINION}, {NOT_VALIDATED}", "poor")
        yield table(("Answer", "Baseline", "Scenario", "Shift in points"), rows)


def _population(about: Mapping[str, Any], zones: pl.DataFrame) -> Section:
    names = zones["zone"].unique(maintain_order=True)
    parts = []
    for (question,), cells in zones.partition_by("question", as_dict=True).items():
        shown = cells.filter(pl.col("zone").is_in(names.head(_MOST_ZONES).implode()))
        counts = shown.group_by("zone", maintain_order=True).agg("people").rows()
        totals = cells.group_by("answer", maintain_order=True).agg(pl.col("people").sum())
        rows = [["All", *totals["people"]], *([zone, *people] for zone, people in counts if len(names) > 1)]
        parts.append(details(readable(question), table(("Zone", *totals["answer"]), rows)))
    return section(
        "Population",
        paragraph(
            f"{about['surveyed']:,} of {about['persons']:,} people are eligible ({about['eligible']}), "
            "and each gave an answer. Zones differ only by who lives in them, and by chance. ",
            badge(NOT_VALIDATED, "poor"),
        ),
        facts({name: readable(how) + "." for name, how in about["attributes"].items()}),
        parts,
        note(f"The first {_MOST_ZONES} zones are shown. zones.csv has all.")
        if len(names) > _MOST_ZONES
        else None,
    )
