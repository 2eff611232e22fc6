import json
from functools import partial

import pytest
from support.commands import run_townsfolk

CODED = ("sex.csv", "made.csv", "--column", "age=YEARS", "--code", "sex:1=Male", "--code", "sex:2=Female")


@pytest.fixture
def run(tmp_path):
    (tmp_path / "sex.csv").write_text("Sex,Count\nMale,2\nFemale,2\n")
    (tmp_path / "made.csv").write_text("hh,YEARS,SEX\n1,30,1\n1,30,2\n2,50,1\n3,60,1\n")
    return partial(run_townsfolk, "evaluate", cwd=tmp_path)


def test_a_met_threshold_exits_with_0(run):
    done = run(*CODED, "--max-srmse", "0.5")
    assert done.returncode == 0, done.stderr
    assert "4 people, 3 households" in done.stdout and "0.5000" in done.stdout


def test_a_missed_threshold_exits_with_1_and_still_prints_json(run):
    done = run(*CODED, "--max-error", "0.1", "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["failures"] == ["sex: error is 0.5, and the limit is 0.1."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("made.csv",), "Name a study and a population"),
        ((*CODED, "--max-error", "5"), "such as 0.05 for 5%"),
        ((*CODED, "--code", "1=Male"), "like sex:1=Male"),
    ],
)
def test_bad_options_exit_with_2(run, arguments, message):
    done = run(*arguments)
    assert done.returncode == 2 and message in done.stderr
