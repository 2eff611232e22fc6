import numpy as np
import polars as pl
import pytest
from support.surveys import CATEGORIES, PLACE, crank, oracle, study, table, true_table

import townsfolk


def run(frames=None, **options):
    return townsfolk.survey(frames or study(), seed=1, place=PLACE, **options)


def with_responses(frames, **columns):
    return frames | {"responses": frames["responses"].with_columns(**columns)}


def test_one_table_is_met_exactly_and_the_rest_is_marked_as_predicted():
    result = run(study(["age"]))
    real = 100 * np.array(list(true_table("age").values()))
    assert np.abs(table(result.results, "age") - real).mean() < 0.01
    assert dict(result.results.select("attribute", "basis").unique().rows()) == {
        name: "fitted to known answers" if name == "age" else "predicted from known answers"
        for name in ("all", *CATEGORIES)
    }
    work = result.results.filter(attribute="work")
    assert (work["low"] < work["percent"]).all() and (work["percent"] < work["high"]).all()
    assert result.results.filter(attribute="age")["low"].is_null().all()


def test_results_are_the_weighted_sums_of_the_personas():
    result = run()
    often = (pl.col("weight") * pl.col("bus: Often")).sum() / pl.sum("weight")
    by_area = result.personas.group_by("area", maintain_order=True).agg(often=100 * often)["often"]
    np.testing.assert_allclose(table(result.results, "area")[:, 2], by_area, atol=1e-3)


@pytest.mark.parametrize("model", ["builtin", oracle()], ids=["builtin", "oracle"])
def test_a_held_out_table_is_predicted_as_if_it_had_never_been_given(model):
    """Trust, stretch and interval width included, or the two runs would differ."""
    whole = run(model=model).comparison.filter(method="guided-persona", table="held out")
    without = run(study(["all", "age", "area", "license"]), model=model).results
    for scored, plain in (("synthetic", "percent"), ("low", "low"), ("high", "high")):
        np.testing.assert_allclose(table(whole, "work", scored), table(without, "work", plain), atol=1e-6)


def test_the_errors_are_those_of_the_cells():
    result = run()
    misses = result.comparison.group_by("method", "table", "attribute").agg(
        miss=(pl.col("real") - pl.col("synthetic")).abs().mean()
    )
    total = 100 * true_table("all")["total"]
    baseline = [np.abs(100 * np.array(list(true_table(a).values())) - total).mean() for a in CATEGORIES]
    held_out = misses.filter(method="guided-persona", table="held out")["miss"].mean()
    assert result.errors["held_out_mae"] == pytest.approx(held_out, abs=1e-4)
    assert result.errors["baseline_mae"] == pytest.approx(np.mean(baseline), abs=1e-4)
    assert result.errors["fit_mae"] < 0.05 < result.errors["held_out_mae"]


def test_a_question_with_only_its_total_known_is_called_opinion():
    result = run(study(["all"]), model=oracle())
    assert result.record["questions"]["bus"]["basis"] == "model opinion, around a known total"
    assert run(model=oracle()).record["questions"]["bus"]["basis"] == "fitted to known answers"


def test_a_good_model_is_trusted_and_helps():
    result = run(model=oracle())
    assert result.record["questions"]["bus"]["trust"] == pytest.approx(1, abs=0.15)
    assert result.errors["held_out_mae"] < run().errors["held_out_mae"] / 4


def test_bad_models_do_little_harm():
    results = [run(model=crank(number)) for number in range(8)]
    alone = run().errors["held_out_mae"]
    assert np.mean([result.errors["held_out_mae"] for result in results]) < 1.1 * alone
    unguided = [result.record["methods"]["structured-persona"]["held_out_mae"] for result in results]
    assert np.mean(unguided) > 1.5 * alone


def test_small_bases_weigh_less():
    frames = study(["all", "area"])
    coast, real = pl.col("category") == "Coast", 100 * true_table("area")["Coast"]
    freak = (
        pl.when(coast).then(pl.col("answer").replace_strict({"Never": 10}, default=45)).otherwise("percent")
    )
    reached = [
        table(
            run(with_responses(frames, percent=freak, n=pl.when(coast).then(n).otherwise(5_000))).results,
            "area",
        )[3, 0]
        for n in (5, 50, 5_000)
    ]
    assert real[0] > reached[0] > reached[1] + 5 > reached[2] + 10
    assert reached[2] == pytest.approx(10, abs=1.5)


def test_an_unpublished_row_is_predicted():
    hidden = pl.when(pl.col("category") != "Student").then("percent")
    results = run(with_responses(study(), percent=hidden)).results.filter(attribute="work")
    student = results.filter(category="Student")
    assert set(student["basis"]) == {"predicted from known answers"}
    np.testing.assert_allclose(student["percent"], 100 * true_table("work")["Student"], atol=1.5)


def test_tables_that_disagree_are_reported():
    swapped = pl.when(attribute="area").then(
        pl.col("answer").replace({"Never": "Sometimes", "Sometimes": "Never"})
    )
    assert "The known tables disagree" in str(
        run(with_responses(study(), answer=swapped.otherwise("answer")))
    )


def test_multiple_choice_answers_each_stand_alone():
    frames = with_responses(study(), percent=pl.col("percent") * 1.2)
    frames["questions"] = frames["questions"].with_columns(type=pl.lit("multiple"))
    result = run(frames)
    np.testing.assert_allclose(table(result.results, "age"), table(frames["responses"], "age"), atol=0.05)
    drawn = run(frames, method="guided").individuals["bus"]
    wanted = table(frames["responses"], "all")[0, 2] / 100
    assert drawn.str.contains("Often").mean() == pytest.approx(wanted, abs=4 * 0.005)
    assert {"", "Never|Sometimes|Often"} <= set(drawn)


def test_a_numeric_question_has_means():
    bands = {"Never": "0", "Sometimes": "1-3", "Often": "4+"}
    frames = with_responses(study(), answer=pl.col("answer").replace(bands))
    frames["questions"] = frames["questions"].with_columns(answers=pl.lit("0|1-3|4+"))
    mean = run(frames).means.filter(category="65+")["mean"].item()
    assert mean == pytest.approx(true_table("age")["65+"] @ [0, 2, 4], abs=0.01)
