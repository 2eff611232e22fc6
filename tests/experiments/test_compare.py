"""Whole grids, with stand-in models whose results can be worked out by hand."""

import itertools
import json
import math
import shutil

import polars as pl
import pytest
from support.batches import answer_batch
from support.browser import inspect
from support.commands import run_townsfolk
from support.demographer import count_asked, home
from support.providers import Answer

from townsfolk import InputError, ModelError, TownsfolkError, WaitingForReplies, compare, synthesize
from townsfolk.llm import ModelOptions

ALONE = [home("Head 70 Female"), home("Head 60 Male")]
COUPLE = home("Head 40 Male", "Spouse 38 Female")
CHILD = home("Head 5 Male")


class Writer:
    """Writes its households in turn, from the first in each reply, and rewords prompts."""

    def __init__(self, name, households):
        self.name, self.households, self.prompts = name, households, []

    def __call__(self, request):
        self.prompts.append(request.prompt)
        if "<prompt>" in request.prompt:
            return {"prompt": f"<b>Wording</b> {request.seed} for {{place}} and {{nonsense}}."}
        if "households" not in request.schema["properties"]:
            return {}  # It knows nothing of the place.
        return {"households": list(itertools.islice(itertools.cycle(self.households), count_asked(request)))}


def exact():
    """Fits the south exactly."""
    return Writer("exact", [*ALONE, COUPLE, COUPLE])


def feedback(places, output, **options):
    options = {"households": 8, "methods": "feedback", "batch_sizes": 4, "seed": 1} | options
    return compare(places / "south", output=output, **options)


def test_models_are_ranked_and_a_failure_does_not_stop_the_grid(places, tmp_path):
    models = [Writer("hopeless", [CHILD]), Writer("couples", [COUPLE]), exact()]
    comparison = feedback(places, tmp_path / "out", models=models)
    hopeless, couples, best = comparison.results.to_dicts()
    assert (hopeless["status"], hopeless["rule_errors"], hopeless["calls"]) == ("failed", 12, 3)
    assert "no valid household" in hopeless["reason"]
    # Sizes miss by a half twice: sqrt(2 * 0.5) = 1. Sex is exact.
    assert (couples["srmse"], couples["diversity"], couples["success_rate"]) == (pytest.approx(0.5), 1 / 8, 1)
    assert (best["srmse"], best["diversity"]) == (0, 3 / 8)
    assert comparison.recommendation.startswith("Use python:exact: mean SRMSE 0,")
    assert pl.read_csv(tmp_path / "out" / "results.csv")["status"].to_list() == ["failed", "ok", "ok"]


def test_a_run_under_90_percent_feasible_has_failed(places, tmp_path):
    """The first of every reply is a child alone, so one of each batch is lost after three attempts."""
    model = Writer("flawed", [CHILD, *[COUPLE] * 30])

    def stubborn(request):
        last_alone = "Your last reply" not in request.prompt and count_asked(request) == 1
        return {"households": [COUPLE]} if last_alone else model(request)

    results = feedback(places, None, models=stubborn, households=20, batch_sizes=[4, 20]).results
    assert results["success_rate"].to_list() == pytest.approx([20 / 27, 20 / 21])
    assert results["status"].to_list() == ["failed", "ok"]


def test_where_every_setting_fails_the_nearest_is_named(places):
    def short(request):  # Never corrects the child that opens each batch.
        count = count_asked(request)
        bad = count > 1 or "Your last reply" in request.prompt
        return {"households": [CHILD if bad else COUPLE, *[COUPLE] * (count - 1)]}

    with pytest.raises(TownsfolkError, match="The nearest was batches of 8, with 89% success"):
        feedback(places, None, models=short, batch_sizes=[2, 8])


def test_only_meaningful_combinations_run(places):
    methods = ["calibrated", "feedback", "ipu"]
    results = feedback(places, None, models=["builtin", exact()], methods=methods, batch_sizes=[2, 4]).results
    assert results.select("model", "method", "batch_size").rows() == [
        ("builtin", "calibrated", None),
        ("python:exact", "calibrated", None),
        ("python:exact", "feedback", 2),
        ("python:exact", "feedback", 4),
        ("builtin", "ipu", None),
    ]
    assert results["reason"].to_list() == [None] * 5


def test_variants_reach_the_model_mended_and_are_saved(places, tmp_path):
    model = exact()
    comparison = feedback(
        places, tmp_path / "out", models=model, variants=2, prompts={"mine": "Mine: {schema}"}
    )
    assert comparison.results["prompt"].to_list() == ["baseline", "mine", "variant-1", "variant-2"]
    saved = (tmp_path / "out" / "prompts" / "variant-2.txt").read_text()
    assert "(nonsense)" in saved
    assert "{rules}" in saved
    assert len({prompt[:25] for prompt in model.prompts if "<prompt>" not in prompt}) == 4
    assert comparison.record["totals"]["calls"] == len(model.prompts)


def test_many_places_with_repeats_and_one_that_cannot_be_read(places, tmp_path):
    (places / "broken").mkdir()
    (places / "broken" / "sex.csv").write_text("sex,percent\nMale,-4\nFemale,50\n")
    comparison = compare(places, output=tmp_path / "out", households=[15, 60], repeats=2, seed=5)
    assert comparison.record["totals"] | {"runs": 12, "ok": 8, "failed": 4} == comparison.record["totals"]
    assert "Over 2 places, mean SRMSE runs from" in str(comparison)
    assert "sex.csv, row 2" in comparison.results.filter(study="broken")["reason"][0]

    row = comparison.results.filter(study="north", size=15, seed=6).row(0, named=True)
    synthesize(places / "north", output=tmp_path / "alone", households=15, seed=6)
    persons = (tmp_path / "alone" / "persons.csv").read_bytes()
    assert (tmp_path / "out" / row["folder"] / "persons.csv").read_bytes() == persons
    runs = comparison.results.filter(study="north", size=15)["srmse"]
    (summary,) = comparison.summary.filter(study="north", size=15, measure="srmse").to_dicts()
    assert (summary["low"], summary["mean"], summary["high"]) == pytest.approx(
        (runs.min(), runs.mean(), runs.max())
    )


def test_a_rerun_keeps_finished_runs_unless_their_tables_changed(places, tmp_path):
    def written():
        results = compare(places, output=tmp_path / "out", households=10).results
        return [(tmp_path / "out" / folder / "run.json").stat().st_mtime_ns for folder in results["folder"]]

    north, south = written()
    shutil.copy(places / "north" / "household_size.csv", places / "south")
    north_again, south_again = written()
    assert north_again == north
    assert south_again != south


def test_one_cap_covers_every_run_and_a_higher_one_resumes(places, tmp_path, server):
    def costly(request):
        return Answer(json.dumps(exact()(request)), reasoning_tokens=request.max_tokens - 100)

    def run(cap, **options):
        limit = ModelOptions(max_cost=cap)
        return feedback(places, tmp_path / "out", models="openai:gpt-4o", model_options=limit, **options)

    server.respond = costly
    run(1)
    cap = 1.9 * pl.read_csv(tmp_path / "out/results.csv")["cost_usd"][0]  # Enough for a third call.
    for options in ({"repeats": 3}, {"repeats": 3}, {"seed": 50}):  # Another grid does not renew it.
        with pytest.raises(ModelError, match="spending cap"):
            run(cap, **options)
        assert len(server.calls) == 3
    results = run(1, repeats=3).results
    assert len(server.calls) == 6
    assert results["seconds"].is_null().to_list() == [False, True, False]


def test_batch_files_serve_the_whole_grid(places, tmp_path):
    options = {"models": "batch:openai:gpt-4o", "methods": "open-loop", "variants": 1, "seed": None}
    rounds = []
    for _ in range(2):
        with pytest.raises(WaitingForReplies, match=r"out.replies.jsonl"):
            feedback(places, tmp_path / "out", **options)
        rounds.append(len(answer_batch(tmp_path / "out", exact())))
    assert feedback(places, tmp_path / "out", **options).results["srmse"].to_list() == [0, 0]
    assert rounds == [1, 4]
    assert not (tmp_path / "out" / "requests.jsonl").exists()


def test_batches_that_are_out_count_toward_the_cap(places, tmp_path):
    options = {"models": "batch:openai:gpt-4o", "methods": "open-loop", "repeats": 5}
    with pytest.raises(WaitingForReplies):
        feedback(places, tmp_path / "out", model_options=ModelOptions(max_cost=0.02), **options)
    statuses = pl.read_csv(tmp_path / "out/results.csv")["status"]
    assert statuses.rle().struct.field("value").to_list() == ["waiting", "stopped"]
    requests = pl.read_ndjson(tmp_path / "out/requests.jsonl")["body"].struct.field("max_completion_tokens")
    assert requests.sum() * 5e-6 <= 0.02  # Half of GPT-4o's price for each token out.


def test_a_grid_with_no_good_run_is_a_failure_with_a_table(places, tmp_path):
    with pytest.raises(TownsfolkError, match="Every run failed"):
        feedback(places, tmp_path / "out", models=lambda request: 1 / 0)
    assert pl.read_csv(tmp_path / "out" / "results.csv")["reason"][0].startswith("ZeroDivisionError")


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"households": ()}, "--households"),
        ({"households": [10, 0]}, "whole number"),
        ({"people": 5}, "not both"),
        ({"methods": "feedbak"}, "Did you mean 'feedback'"),
        ({"methods": "feedback"}, "--model"),
        ({"methods": "ipu", "models": "local"}, "None of the methods uses"),
        ({"methods": "calibrated", "batch_sizes": 5}, "write in batches"),
        ({"models": "local", "batch_sizes": 0}, "1 to 100"),
        ({"models": "local", "prompts": {"typo": "{plaec}"}}, "typo: .*Did you mean 'place'"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 1000, "households": range(1, 100)}, "must have 1 to 10,000"),
    ],
)
def test_bad_options_write_nothing(places, tmp_path, options, fix):
    with pytest.raises(InputError, match=fix):
        compare(places, output=tmp_path / "out", **({"households": 10} | options))
    assert not (tmp_path / "out").exists()


def test_the_report_draws_each_study_and_keeps_text_as_text(places, tmp_path):
    (places / "north").rename(places / "=<i>north")
    options = {"households": [4, 8], "batch_sizes": [2, 4], "variants": 1}
    compare(places, output=tmp_path / "out", models=[exact(), Writer("hopeless", [CHILD])], seed=1, **options)
    page = inspect(tmp_path / "out" / "report.html")
    page.assert_sound()
    for words in ("Use python:exact", "Batch size", "Population size", "=<i>north", "no valid household"):
        assert words in page.text
    assert "i" not in page.tags
    assert "\n'=<i>north," in (tmp_path / "out" / "results.csv").read_text()


def test_the_command_line(places, tmp_path):
    command = ["compare", places, "--households=10", "--households=20", "--seed=1", "-o", tmp_path / "out"]
    done = run_townsfolk(*command)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "4 runs: 4 finished.")
    assert all(map(math.isfinite, pl.read_csv(tmp_path / "out" / "fits.csv")["srmse"]))
