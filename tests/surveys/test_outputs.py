import json

import polars as pl
import pytest
from support.browser import DESKTOP, PHONE, chromium, visit
from support.commands import run_townsfolk
from support.runs import write_run
from support.surveys import PLACE, oracle, study, write_survey

import townsfolk


def test_the_example_runs_from_the_command_line(tmp_path):
    townsfolk.init(tmp_path / "mid", example="mid2017")
    run = tmp_path / "run"
    done = run_townsfolk(
        "survey", tmp_path / "mid", "-o", run, "--by=education", "--where=age=80+", "--seed=1"
    )
    assert done.returncode == 0, done.stderr
    assert "held out" in done.stdout and "overall total" in done.stdout
    results = pl.read_csv(run / "results.csv", infer_schema_length=None)
    assert results.columns[:5] == ["question", "attribute", "category", "answer", "percent"]
    assert len(results) == (1 + 37) * 21
    assert pl.read_csv(run / "personas.csv")["weight"].sum() == pytest.approx(1)
    assert len(pl.read_csv(run / "subgroups.csv", infer_schema=False)) == 4 * 21
    record = json.loads((run / "run.json").read_text())
    errors = record["errors"]
    assert record["personas"] == 15_840
    assert errors["fit_mae"] <= 0.2 and errors["held_out_mae"] <= 1.9 and 0.85 <= errors["coverage"] <= 0.95


def test_bad_input_exits_with_2_and_writes_nothing(tmp_path):
    done = run_townsfolk("survey", write_survey(tmp_path / "study"), "-o", tmp_path / "run", "--by", "aeg")
    assert done.returncode == 2 and "Did you mean 'age'" in done.stderr
    assert not (tmp_path / "run").exists()


def test_a_rerun_replaces_its_own_files_and_nobody_elses(tmp_path):
    townsfolk.survey(study(), output=tmp_path, method="guided")
    townsfolk.survey(study(), output=tmp_path)
    assert not (tmp_path / "individuals.csv").exists()
    (tmp_path / "zones.csv").write_text("mine")
    with pytest.raises(townsfolk.InputError, match="not written by townsfolk"):
        townsfolk.survey(study(), output=tmp_path)


def test_a_query_agrees_with_the_personas():
    result = townsfolk.survey(study())
    found = result.query(["age", "license"], where={"area": ["Coast", "village"]}).filter(answer="Often")
    kept = result.personas.filter(pl.col("area").is_in(["Coast", "Village"]))
    often = 100 * (pl.col("weight") * pl.col("bus: Often")).sum() / pl.sum("weight")
    wanted = kept.group_by("age", "license", maintain_order=True).agg(pl.sum("weight"), percent=often)
    assert found.select("age", "license").rows() == wanted.select("age", "license").rows()
    for column in ("percent", "weight"):
        assert found[column].to_list() == pytest.approx(wanted[column].to_list(), abs=1e-3)


def test_check_describes_a_survey_and_what_would_stop_it(tmp_path):
    checkup = townsfolk.check(write_survey(tmp_path, study([])))
    assert "160 personas" in str(checkup) and "age by work" in str(checkup)
    assert "needs a model" in checkup.problem


def test_the_report_is_sound_and_labels_stay_text(tmp_path):
    hostile = '=1+1 <img src=x onerror="alert(1)">'
    frames = {
        name: f.with_columns(pl.col(pl.String).replace("Coast", hostile)) for name, f in study().items()
    }
    persons = pl.DataFrame(
        {"person_id": [1, 2], "household_id": [1, 2], "age": [30, 70], "zone": ["A", hostile]}
    )
    population = write_run(tmp_path / "population", persons, persons.select("household_id"))
    options = {"model": oracle(), "place": PLACE, "method": "all", "scenarios": "Fares are free", "seed": 1}
    townsfolk.survey(frames, output=tmp_path / "run", population=population, **options)
    assert f"'{hostile}" in pl.read_csv(tmp_path / "run" / "results.csv")["category"]
    with chromium() as browser:
        for width in (DESKTOP, PHONE):
            page = visit(browser, tmp_path / "run" / "report.html", width)
            page.assert_sound()
    for words in (
        "the real survey",
        "naive-persona, without this table",
        "JS distance",
        "What if: Fares are free",
    ):
        assert words in page.text
