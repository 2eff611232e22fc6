from pathlib import Path

import pytest
from support.commands import run_townsfolk
from support.studies import AGES, SIZES, write_study

import townsfolk
from townsfolk.preflight.init import EXAMPLES

SHARES = "household size,percent\n1,30.1\n2,40.2\n3+,29.7\n"


def test_the_examples_conflicts() -> None:
    one_person, mean = townsfolk.check(EXAMPLES / "dar_es_salaam").conflicts["message"]
    assert "14.5%" in one_person
    assert "9.6%" in one_person
    assert "3.5" in mean
    assert "at least 3.93" in mean
    (noise,) = townsfolk.check(EXAMPLES / "newcastle").conflicts["message"]
    assert "122,797" in noise
    assert "122,795" in noise


def test_each_file_is_accounted_for(tmp_path: Path) -> None:
    write_study(tmp_path, ages=AGES + "Total,1006\n", sizes=SHARES)
    (tmp_path / "types.pdf").write_text("?")
    checkup = townsfolk.check(tmp_path)
    assert checkup.tables.select("table", "unit", "variables", "total").rows() == [
        ("ages", "person", ["age"], 1006),
        ("sizes", "household", ["size"], None),
    ]
    assert [Path(file).name for file in checkup.left_out["file"]] == ["ages.csv", "types.pdf"]
    assert checkup.unfillable.is_empty()
    assert "1,006 people" in str(checkup)


def test_a_category_that_a_rule_forbids_is_named_with_the_rule(tmp_path: Path) -> None:
    write_study(tmp_path, "[rules]\nsmall = { then = { size = { max = 3 } } }", sizes=SIZES)
    ((table, category, reason),) = townsfolk.check(tmp_path).unfillable.rows()
    assert (table, category[0]) == ("sizes", "4")
    assert reason.startswith("The rule small forbids it")


def test_costs_need_a_size_only_where_they_grow_with_it(tmp_path: Path) -> None:
    write_study(tmp_path, sizes=SHARES)
    options = {"model": "openai:gpt-4o", "place": "Leeds"}
    assert 0 < townsfolk.check(tmp_path, **options).estimate.cost_usd < 1
    assert townsfolk.check(tmp_path, method="open-loop", households=200, **options).estimate.calls == 20
    with pytest.raises(townsfolk.InputError, match="--households"):
        townsfolk.check(tmp_path, method="feedback", **options)


def test_the_command_shows_the_tables_and_then_what_would_stop_a_run(tmp_path: Path) -> None:
    write_study(tmp_path, ages=AGES.replace("602", "1602"), sizes=SIZES.replace("4,62", "4,62\n5+,0"))
    done = run_townsfolk("check", tmp_path)
    assert done.returncode == 2
    assert "2,006 in all" in done.stdout
    assert "too large" in done.stderr


def test_a_survey_is_checked_as_a_survey_and_refused_as_tables() -> None:
    checkup = townsfolk.check(EXAMPLES / "mid2017", model="openai:gpt-4o")
    assert "personas" in str(checkup)
    assert checkup.estimate.calls > 0
    with pytest.raises(townsfolk.InputError, match="townsfolk survey"):
        townsfolk.synthesize(EXAMPLES / "mid2017")


def test_a_method_that_needs_a_model_is_refused_without_one() -> None:
    with pytest.raises(townsfolk.InputError, match="Name one with --model"):
        townsfolk.check(EXAMPLES / "newcastle", method="feedback")
