"""Tables of every form are met."""

import polars as pl
import pytest
from polars import col
from support.attributes import BANDS, CARS, EMPLOYMENT, build, counts, frames, misses, table

import townsfolk
from townsfolk.errors import InputError

INCOME = '[attributes.income]\nunit = "household"\nmin = 0\nmax = 500000\n'
TENURE = {"Owned": 2800, "Rented": 1400}


def test_one_way_counts_are_exact(tmp_path):
    population = build(
        tmp_path, employment=table("employment,people", EMPLOYMENT), cars=table("cars,households", CARS)
    )
    persons, homes = frames(population)
    assert counts(persons, "employment") == EMPLOYMENT
    assert counts(homes, "cars") == CARS
    assert homes.columns == ["household_id", "size", "type", "cars"]
    assert population.record["conflicts"] == []


def test_a_cross_table_outranks_the_built_in_knowledge(tmp_path):
    working = {"16-24": 1100, "25-44": 300, "45-64": 0, "65-79": 1000, "80+": 450}
    cells = {(age, "Employed"): n for age, n in working.items()}
    cells |= {(age, "Not employed"): BANDS[age] - n for age, n in working.items()}
    population = build(tmp_path, employment=table("age,employment,people", cells))
    assert misses(population, "employment").max() == 0
    assert frames(population)[0].filter(col("age") < 16)["employment"].is_null().all()


def test_a_cross_table_shapes_the_households_where_no_other_does(tmp_path):
    heads = {"18-34": (50, 1150), "35-64": (1900, 500), "65+": (550, 50)}
    cells = {(age, tenure): n for age, row in heads.items() for tenure, n in zip(TENURE, row, strict=True)}
    assert misses(build(tmp_path, tenure=table("age of head,tenure,households", cells)), "tenure").max() <= 2


def test_a_table_of_two_attributes_is_exact(tmp_path):
    cells = {
        ("Owned", "No car"): 2000,
        ("Owned", "1 car"): 900,
        ("Rented", "No car"): 7,
        ("Rented", "1 car"): 1293,
    }
    _, homes = frames(build(tmp_path, both=table("tenure,cars,households", cells)))
    assert counts(homes, "tenure", "cars") == cells


def test_people_can_be_counted_by_their_household_s_attribute(tmp_path):
    settings = '[attributes.tenure]\nunit = "household"\nvalues = ["Owned", "Rented"]\n'
    settings += '[[tables]]\nfile = "residents.csv"\nunit = "person"\n'
    residents = {"Owned": 5900, "Rented": 4100}
    persons, homes = frames(
        build(
            tmp_path,
            settings,
            tenure=table("tenure,households", TENURE),
            residents=table("tenure,people", residents),
        )
    )
    assert counts(homes, "tenure") == pytest.approx(TENURE, abs=1)
    assert counts(persons, "tenure") == pytest.approx(residents, abs=1)


def test_percentages_are_met_to_the_nearest_unit(tmp_path):
    shares = {"Owned": 66.7, "Social rented": 12.1, "Private rented": 21.2}
    _, homes = frames(build(tmp_path, tenure=table("tenure,percent of households", shares)))
    assert counts(homes, "tenure") == pytest.approx({k: v * 42 for k, v in shares.items()}, abs=0.7)


def test_row_percentages_are_met(tmp_path):
    owning = {"1": 20, "2": 90, "3+": 55}
    cells = {(size, k): v for size, p in owning.items() for k, v in zip(TENURE, (p, 100 - p), strict=True)}
    _, homes = frames(build(tmp_path, tenure=table("household size,tenure,percent", cells)))
    found = homes.group_by(col("size").clip(1, 3)).agg((col("tenure") == "Owned").mean()).sort("size")
    assert found["tenure"].to_list() == pytest.approx([0.2, 0.9, 0.55], abs=0.001)


@pytest.mark.parametrize(("importance", "low", "high"), [(1, 2300, 2500), (10, 2650, 2800)])
def test_tables_that_conflict_share_the_miss_by_importance(tmp_path, importance, low, high):
    settings = f'[[tables]]\nfile = "tenure.csv"\nimportance = {importance}\n'
    other = table("tenure,households", {"Owned": 2000, "Rented": 2200})
    population = build(tmp_path, settings, tenure=table("tenure,households", TENURE), other=other)
    assert low < counts(frames(population)[1], "tenure")["Owned"] < high
    assert population.record["conflicts"]


def test_a_number_meets_its_bands_and_its_mean(tmp_path):
    bands = {"0 to 19999": 900, "20000 to 49999": 1900, "50000 or more": 1400}
    settings = INCOME + '[[tables]]\nfile = "mean.csv"\nmeasure = "mean"\nof = "income"\nunit = "household"\n'
    population = build(tmp_path, settings, income=table("income,households", bands), mean="mean\n52000\n")
    income = frames(population)[1]["income"]
    assert misses(population, "income").max() == 0
    assert income.mean() == pytest.approx(52_000, rel=0.003)
    assert income.dtype == pl.Int64 and income.n_unique() > 3000 and income.is_between(0, 500_000).all()


@pytest.mark.parametrize(("measure", "figures"), [("mean", (30_000, 70_000)), ("sum", (84e6, 98e6))])
def test_a_number_meets_means_or_sums_by_another_attribute(tmp_path, measure, figures):
    settings = INCOME + f'[[tables]]\nfile = "by.csv"\nmeasure = "{measure}"\nof = "income"\n'
    by = table("tenure,value", dict(zip(TENURE, figures, strict=True)))
    _, homes = frames(build(tmp_path, settings, tenure=table("tenure,households", TENURE), by=by))
    means = dict(homes.group_by("tenure").agg(col("income").mean()).rows())
    assert means == pytest.approx({"Owned": 30_000, "Rented": 70_000}, rel=0.005)


def test_a_category_meets_the_mean_of_another_variable(tmp_path):
    settings = '[[tables]]\nfile = "by.csv"\nmeasure = "mean"\nof = "size"\n'
    by = table("tenure,value", {"Owned": 2.0, "Rented": 3.143})
    _, homes = frames(build(tmp_path, settings, tenure=table("tenure,households", TENURE), by=by))
    assert homes.filter(tenure="Owned")["size"].mean() == pytest.approx(2.0, abs=0.005)


def test_a_range_with_decimal_points_gives_fractions(tmp_path):
    settings = '[attributes.area]\nunit = "household"\nmin = -1.0\nmax = 1.0\n'
    settings += '[[tables]]\nfile = "mean.csv"\nmeasure = "mean"\nof = "area"\nunit = "household"\n'
    area = frames(build(tmp_path, settings, mean="mean\n0.25\n"))[1]["area"]
    assert area.mean() == pytest.approx(0.25, abs=0.005)
    assert area.n_unique() > 4000 and area.is_between(-1, 1).all()


def test_rules_hold_for_households_and_their_members(tmp_path):
    settings = """
    [rules.drivers]
    when = { cars = ["2 cars", "3 or more cars"] }
    then = { adults = "2+" }
    [rules.no_old_workers]
    when = { age = "70+" }
    then = { employment = "Retired" }
    [rules.students_walk]
    when = { employment = "Student" }
    then = { cars = ["No car", "1 car"] }
    """
    population = build(
        tmp_path,
        settings,
        employment=table("employment,people", EMPLOYMENT),
        cars=table("cars,households", CARS),
    )
    persons, homes = frames(population)
    several = persons.filter(col("cars").is_in(["2 cars", "3 or more cars"]))
    assert several.group_by("household_id").agg((col("age") >= 18).sum())["age"].min() == 2
    assert "Student" not in counts(several, "employment")
    assert set(persons.filter(col("age") >= 70)["employment"]) == {"Retired"}
    assert (counts(homes, "cars"), counts(persons, "employment")) == (CARS, EMPLOYMENT)


def test_rules_that_leave_no_value_are_named(tmp_path):
    settings = (
        '[rules.a]\nthen = { cars = "No car" }\n[rules.b]\nwhen = { size = 5 }\nthen = { cars = "1 car" }\n'
    )
    with pytest.raises(InputError, match=r"rules \(a, b\) leave no cars for a household with .*size 5"):
        build(tmp_path, settings, cars=table("cars,households", CARS))


def test_a_sample_gets_the_attributes_that_it_lacks(tmp_path):
    people = pl.DataFrame({"household_id": [1, 1, 2], "age": [40, 3, 70], "sex": ["Female", "Male", "Male"]})
    people.write_csv(tmp_path / "people.txt")
    (tmp_path / "size.csv").write_text(table("household size,households", {"1": 50, "2": 70}))
    (tmp_path / "work.csv").write_text(table("employment,people", {"Employed": 65, "Retired": 55}))
    (tmp_path / "study.toml").write_text(
        '[sample]\npersons = "people.txt"\n[attributes.employment]\napplies_to = { age = "16+" }\n'
    )
    persons = townsfolk.synthesize(tmp_path, seed=1).persons.lazy().collect()
    assert counts(persons, "employment") == {"Employed": 65, "Retired": 55}
    assert persons.filter(age=3)["employment"].is_null().all()
    assert counts(persons.filter(age=70), "employment")["Retired"] >= 48


def test_a_withheld_cell_takes_those_who_are_left(tmp_path):
    _, homes = frames(build(tmp_path, cars=table("cars,households", CARS | {"1 car": ""})))
    assert counts(homes, "cars") == CARS


def test_a_generous_range_does_not_inflate_the_top_band(tmp_path):
    bands = table("income,households", {"0 to 9999": 1000, "10000 to 29999": 2000, "30000 or more": 1200})
    income = frames(build(tmp_path, INCOME.replace("500000", "1000000000"), income=bands))[1]["income"]
    assert 20_000 < income.mean() < 32_000


def test_a_mean_of_categories_is_refused(tmp_path):
    settings = '[[tables]]\nfile = "by.csv"\nmeasure = "mean"\nof = "cars"\n'
    with pytest.raises(InputError, match=r"by\.csv takes the mean of cars, which has categories"):
        build(
            tmp_path,
            settings,
            cars=table("cars,households", CARS),
            by="household size,value\n1,0.6\n2+,1.5\n",
        )


def test_ten_numbered_attributes_are_each_met(tmp_path):
    figures = {f"trait_{n}": {"Red": 400 * n, "Blue": 4200 - 400 * n} for n in range(1, 11)}
    _, homes = frames(build(tmp_path, **{k: table(f"{k},households", v) for k, v in figures.items()}))
    assert {name: counts(homes, name) for name in figures} == figures
