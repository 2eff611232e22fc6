import json

import numpy as np
import polars as pl
import pytest
from polars import col
from support.commands import run_townsfolk
from support.studies import AGES, SEXES, SIZES, TYPES, write_study
from support.town import SIZE_BAND, band, count, misses, quarter, recount, tabulate, write_tables

import townsfolk
from townsfolk import InputError

TOWN = quarter("town", 3000)
TABLES = tabulate(TOWN, zoned=False)
OUTPUTS = ("persons.csv", "households.csv", "fit.csv")


def shares(table):
    return table.select(pl.first(), percent=100 * pl.last() / pl.last().sum())


def assert_feasible(persons):
    age, role = col("age"), col("relationship")
    head, child = age.filter(role == "Head"), age.filter(role == "Child")
    homes = (
        persons.drop_nulls("household_id")
        .group_by("household_id")
        .agg(
            one_head=head.len() == 1,
            adult=(pl.len() > 1) | (age.max() >= 18),
            parent=head.max() - child.max() >= 12,
            partner=age.filter(role.is_in(["Spouse", "Partner"])).min() >= 15,
        )
    )
    assert homes.drop("household_id").select(pl.all().all()).row(0) == (True,) * 4


def test_tables_that_agree_are_met_exactly():
    population = townsfolk.synthesize(TABLES, seed=1)
    assert misses(TABLES, tabulate(recount(population), zoned=False)) == dict.fromkeys(TABLES, 0)
    assert population.fit["target"].to_list() == population.fit["achieved"].to_list()
    assert population.conflicts == []
    assert_feasible(population.persons)


def test_pandas_frames_and_files_give_the_same_people(tmp_path):
    from_frames = townsfolk.synthesize({name: table.to_pandas() for name, table in TABLES.items()}, seed=1)
    from_files = townsfolk.synthesize(write_tables(tmp_path, TABLES), seed=1)
    assert from_frames.persons.equals(from_files.persons)


@pytest.mark.parametrize("unit", ["households", "people"])
@pytest.mark.parametrize("size", [1, 2, 7, 1234])
def test_the_total_asked_for_is_exact(unit, size):
    tables = {name: shares(table) for name, table in TABLES.items()}
    population = townsfolk.synthesize(tables, seed=size, **{unit: size})
    assert (population.households if unit == "households" else population.persons).height == size
    assert_feasible(population.persons)


@pytest.mark.parametrize("name", TABLES)
def test_any_one_table_is_a_study(name):
    population = townsfolk.synthesize({name: TABLES[name]}, seed=1)
    assert misses({name: TABLES[name]}, tabulate(recount(population), zoned=False)) == {name: 0}


def test_percentages_need_a_size():
    with pytest.raises(InputError, match="--households"):
        townsfolk.synthesize({"age": shares(TABLES["age"])})


def test_a_table_that_mixes_levels():
    def by_size(people):
        return {"both": count(people, "people", band(20), SIZE_BAND)}

    population = townsfolk.synthesize(by_size(TOWN) | {"size": TABLES["size"]}, seed=1)
    assert misses(by_size(TOWN), by_size(recount(population)))["both"] <= 4


def test_a_mean_is_met(tmp_path):
    study = write_study(tmp_path, mean_size="measure,value\nAverage household size,3.1\n")
    assert townsfolk.synthesize(study, households=1000, seed=1).persons.height == pytest.approx(3100, abs=1)


def test_single_years_show_no_step_where_bands_meet(tmp_path):
    ages = "age,people\n0-19,60000\n20-39,100000\n40-59,60000\n60+,30000\n"
    persons = townsfolk.synthesize(write_study(tmp_path, age=ages), seed=1).persons
    years = np.bincount(persons["age"], minlength=121)
    assert np.add.reduceat(years, [0, 20, 40, 60]).tolist() == [60000, 100000, 60000, 30000]
    assert np.abs(np.diff(years[:85])).max() < 500  # Flat bands would step by 2,000.
    assert years[60] > years[75] > years[90] > years[100]


def test_equal_tables_share_a_conflict_and_name_both_numbers(tmp_path):
    types = TYPES.replace("One-person,151", "One-person,111").replace("Couple,111", "Couple,151")
    population = townsfolk.synthesize(write_study(tmp_path, sizes=SIZES, types=types), seed=1)
    assert 120 < (population.households["size"] == 1).sum() < 142
    assert any("111" in message and "151" in message for message in population.conflicts)


def test_people_whom_households_cannot_hold_are_communal_residents():
    tables = tabulate(pl.concat([TOWN, quarter("hall", 0, residents=[19, 20, 21, 88] * 100)]), zoned=False)
    population = townsfolk.synthesize(tables, seed=1)
    residents = population.persons.filter(col("household_id").is_null())
    assert residents.height == pytest.approx(400, abs=15)
    assert (residents["age"] < 16).mean() < 0.05
    assert population.households["size"].max() <= 15


def test_a_surplus_over_a_tenth_is_refused_with_both_totals(tmp_path):
    study = write_study(tmp_path, sizes=SIZES, ages=AGES.replace("602", "902"))
    with pytest.raises(InputError, match=r"1,306 people.*about 1,0\d\d"):
        townsfolk.synthesize(study, output=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_python_rule_holds_for_every_household():
    def no_teenage_boys(members):
        return "a boy" if any(m["sex"] == "Male" and 13 <= m["age"] <= 17 for m in members) else None

    persons = townsfolk.synthesize(TABLES, seed=1, rules=[no_teenage_boys]).persons
    assert persons.filter(col("age").is_between(13, 17))["sex"].unique().to_list() == ["Female"]


def test_a_drawn_seed_is_recorded_and_gives_the_same_bytes(tmp_path):
    study = write_study(tmp_path / "study", ages=AGES, sexes=SEXES, sizes=SIZES)

    def run(name, *options):
        done = run_townsfolk("synth", study, "-o", tmp_path / name, *options)
        assert done.returncode == 0 and "466 households" in done.stdout, done.stderr
        return [(tmp_path / name / file).read_bytes() for file in OUTPUTS]

    first = run("first")
    seed = json.loads((tmp_path / "first/run.json").read_text())["seed"]
    assert run("again", "--seed", str(seed)) == first
    assert run("other", "--seed", str(seed + 1)) != first


def test_bad_input_exits_with_2_and_writes_nothing(tmp_path):
    study = write_study(tmp_path / "study", ages=AGES.replace("602", "-602"))
    done = run_townsfolk("synth", study, "-o", tmp_path / "run")
    assert done.returncode == 2
    assert "ages.csv, row 3" in done.stderr
    assert not (tmp_path / "run").exists()


def test_a_zone_drawn_in_parts_is_still_exact_with_unbroken_ids():
    tables = {name: table.with_columns(pl.last() * 100) for name, table in TABLES.items()}
    population = townsfolk.synthesize(tables, seed=1)
    assert misses(tables, tabulate(recount(population), zoned=False)) == dict.fromkeys(tables, 0)
    assert population.households["household_id"].to_list() == list(range(1, 300_001))
    assert population.persons["person_id"].to_list() == list(range(1, 100 * TOWN.height + 1))
