import numpy as np
import polars as pl
import pytest
from support.runs import write_run
from support.surveys import PLACE, oracle, study, true_table, write_survey

import townsfolk
from townsfolk import InputError
from townsfolk.surveys.population import respondents

HOMES = {
    "Young singles": [(24, "Head")],
    "Middle-aged singles": [(59, "Head")],
    "Older singles": [(60, "Head")],
    "Young two-person households": [(35, "Head"), (28, "Partner")],
    "Middle-aged two-person households": [(85, "Head"), (55, "Child")],
    "Older two-person households": [(70, "Head"), (68, "Spouse")],
    "Households with at least 3 adults": [(55, "Head"), (54, "Spouse"), (18, "Child")],
    "Households with at least 1 child under 6": [(40, "Head"), (38, "Spouse"), (19, "Child"), (5, "Child")],
    "Households with at least 1 child under 14": [(44, "Head"), (42, "Spouse"), (14, "Child"), (13, "Child")],
    "Households with at least 1 child under 18": [(50, "Head"), (47, "Spouse"), (17, "Child")],
    "Single parents": [(30, "Head"), (2, "Child")],
}


def population(path, copies=1, place=None, **columns):
    rows = [
        (copy * len(HOMES) + number, age, "Female", role, f"0{copy % 2}")
        for copy in range(copies)
        for number, members in enumerate(HOMES.values())
        for age, role in members
    ]
    names = ["household_id", "age", "sex", "relationship", "zone"]
    persons = pl.DataFrame(
        [*rows, (None, 90, "Male", None, "00")], names, orient="row", infer_schema_length=None
    )
    persons = persons.select(pl.int_range(pl.len()).alias("person_id"), pl.all()).with_columns(**columns)
    households = persons.drop_nulls("household_id").group_by("household_id").agg(size=pl.len().cast(pl.Int64))
    return write_run(path / "population", persons, households, place=place)


@pytest.fixture(scope="module")
def mid(tmp_path_factory):
    return townsfolk.init(tmp_path_factory.mktemp("mid"), example="mid2017").path


def test_households_are_derived_or_drawn_once_and_zones_add_up(mid, tmp_path):
    run = population(tmp_path, copies=200, place="Leeds")
    result = townsfolk.survey(mid, output=tmp_path / "out", population=run, questions="walking", seed=1)
    answers = result.answers.collect()
    assert len(answers) == 200 * sum(age >= 14 for members in HOMES.values() for age, _ in members)
    assert answers["household"].to_list() == [list(HOMES)[n % len(HOMES)] for n in answers["household_id"]]
    assert answers.group_by("household_id").agg(pl.n_unique("economic_status"))["economic_status"].max() == 1
    assert answers["economic_status"].n_unique() == 5
    assert answers.filter(age="14-17")["activity"].eq("Pupil").mean() > 0.8
    assert answers.filter(age="80+")["activity"].eq("Pensioner").mean() > 0.8
    zones = pl.read_csv(tmp_path / "out" / "zones.csv", schema_overrides={"zone": pl.String})
    assert set(zones.select("zone", "answer", "people").rows()) == set(
        answers.group_by("zone", "walking").len().rows()
    )
    assert set(zones["basis"]) == {"predicted from known answers; not validated: borrowed from Germany, 2017"}


def test_answers_do_not_depend_on_where_the_population_is_cut(mid, tmp_path, monkeypatch):
    options = {"population": population(tmp_path, copies=3), "questions": "walking", "seed": 1}
    whole = townsfolk.survey(mid, **options)
    monkeypatch.setattr(respondents, "_PEOPLE_AT_ONCE", 7)
    pieces = townsfolk.survey(mid, **options)
    assert pieces.answers.equals(whole.answers) and pieces.zones.equals(whole.zones)


def by_age_only():
    """The made-up town, without `area`, which is a household's."""
    frames = study(["age", "work"])
    return frames | {"shares": frames["shares"].filter(pl.col("attribute") != "area")}


def test_answers_and_drawn_attributes_follow_the_personas(tmp_path):
    result = townsfolk.survey(by_age_only(), population=population(tmp_path, copies=2_000), seed=1)
    old = result.answers.filter(age="65+")
    assert len(old) == 3 * 2_000 + 1  # The communal resident too, as nothing is asked of the household.
    error = 4 * 0.5 / np.sqrt(len(old))
    assert old["bus"].eq("Often").mean() == pytest.approx(true_table("age")["65+"][2], abs=error)
    retired = study()["crosstabs"].filter(row_category="65+", column_category="Retired")["percent_of_row"]
    assert old["work"].eq("Retired").mean() == pytest.approx(retired.item() / 100, abs=error)


def test_the_populations_own_attribute_is_used_and_drawn_only_where_empty(tmp_path):
    work = pl.when(pl.col("age") < 65).then(pl.lit("carer"))
    answers = townsfolk.survey(study(), population=population(tmp_path, 20, work=work), seed=1).answers
    assert set(answers.filter(pl.col("age") != "65+")["work"]) == {"Carer"}
    assert answers.filter(age="65+")["work"].n_unique() > 1


def test_unmatched_categories_are_refused_before_any_call_and_can_be_mapped(tmp_path):
    run, model = population(tmp_path, work=pl.lit("Full time")), oracle()
    with pytest.raises(InputError, match=r"work can be 'Full time'.*\[attributes.work.categories\]"):
        townsfolk.survey(study(), population=run, model=model, place=PLACE)
    assert not model.prompts
    settings = '[attributes.work.categories]\nEmployed = ["Full time", "Part time"]\n'
    answers = townsfolk.survey(write_survey(tmp_path / "study", settings=settings), population=run).answers
    assert set(answers["work"]) == {"Employed"}


def test_a_zones_expected_percent_has_no_chance_in_it_and_an_unlike_population_is_named(tmp_path):
    run = population(tmp_path, copies=2, age=pl.lit(70))
    one, other = (townsfolk.survey(by_age_only(), population=run, seed=seed) for seed in (1, 2))
    assert not one.zones["percent"].equals(other.zones["percent"])
    often = one.zones.filter(answer="Often")["expected_percent"]
    np.testing.assert_allclose(often, 100 * true_table("age")["65+"][2], atol=1)
    assert "100% of it has age '65+'" in one.record["notes"][-1]


def test_a_census_heading_stands_for_the_labels_under_it(tmp_path):
    labels = ["Owned: Outright", "Owned: Shared", "Rented: Council", "Rented: Private"]
    run = population(tmp_path, tenure=pl.lit(pl.Series(labels)).gather(pl.col("person_id") % 4))
    frames = with_attribute("tenure", ["Owned", "Tenant"])
    with pytest.raises(InputError, match="can be 'Rented: Council', 'Rented: Private', which"):
        townsfolk.survey(frames, population=run)
    settings = '[attributes.tenure.categories]\nTenant = ["Rented", "Owned: Shared"]\n'
    answers = townsfolk.survey(write_survey(tmp_path / "study", frames, settings), population=run).answers
    assert answers["tenure"].to_list() == ["Tenant" if n % 4 else "Owned" for n in answers["person_id"]]


def with_attribute(name, labels):
    frames = study(["age"])
    added = pl.DataFrame({"attribute": name, "category": labels, "percent": 100 / len(labels)})
    return frames | {"shares": pl.concat([frames["shares"], added])}


@pytest.mark.parametrize(
    ("name", "labels", "of_last_three"),
    [
        ("Gender", ["Men", "Women"], ["Women"] * 3),
        ("household size", ["1", "2", "3 or more"], ["3 or more", "3 or more", "2"]),
        ("household type", ["Living alone", "With children", "Other"], ["With children"] * 3),
        (
            "family type",
            ["One-person", "Couple", "Couple with children", "Lone parent"],
            ["Couple with children"] * 2 + ["Lone parent"],
        ),
    ],
)
def test_other_surveys_words_are_understood(tmp_path, name, labels, of_last_three):
    answers = townsfolk.survey(with_attribute(name, labels), population=population(tmp_path)).answers
    assert answers[name].tail(3).to_list() == of_last_three


def test_a_census_amount_falls_in_the_surveys_band_unless_it_straddles_two(tmp_path):
    labels = ["No cars or vans", "1 car or van", "2 cars or vans", "3 or more cars or vans"]
    run = population(tmp_path, cars=pl.lit(pl.Series(labels)).gather(pl.col("person_id") % 4))
    answers = townsfolk.survey(with_attribute("cars", ["None", "1", "2+"]), population=run).answers
    assert answers["cars"].to_list() == [["None", "1", "2+", "2+"][n % 4] for n in answers["person_id"]]
    with pytest.raises(InputError, match="3 or more cars or vans"):
        townsfolk.survey(with_attribute("cars", ["0", "1-3", "4+"]), population=run)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["Singles", "Empty nesters"], "'Empty nesters' is no kind of household"),
        (["Singles", "Two-person households"], "none fits household 6, with size 3"),
    ],
)
def test_household_types_that_cannot_be_matched_are_refused(tmp_path, labels, message):
    with pytest.raises(InputError, match=message):
        townsfolk.survey(with_attribute("household", labels), population=population(tmp_path))


def test_study_toml_can_state_the_conditions(tmp_path):
    settings = '[attributes.household.categories]\nNest = { minors = "1+" }\nEmpty = {}\n'
    folder = write_survey(tmp_path / "study", with_attribute("household", ["Empty", "Nest"]), settings)
    answers = townsfolk.survey(folder, population=population(tmp_path)).answers
    assert set(answers.filter(household="Nest")["household_id"]) == {7, 8, 9, 10}


def test_with_no_age_bands_adults_are_eligible_unless_the_study_says_who_is(tmp_path):
    frames = study(["work"])
    frames = {"shares": frames["shares"].remove(attribute="age")} | {
        n: frames[n] for n in ("questions", "responses")
    }
    run, ages = population(tmp_path), [age for members in HOMES.values() for age, _ in members]
    assert len(townsfolk.survey(frames, population=run).answers) == sum(age >= 18 for age in ages)
    folder = write_survey(tmp_path / "study", frames, 'eligible = { age = "60+", size = 2 }')
    assert townsfolk.survey(folder, population=run).answers["household_id"].to_list() == [4, 5, 5]


def test_a_population_with_no_ages_is_refused(tmp_path):
    persons = pl.DataFrame({"person_id": [1], "household_id": [1]})
    with pytest.raises(InputError, match="have no age"):
        townsfolk.survey(study(), population=write_run(tmp_path, persons, persons.drop("person_id")))


def test_a_gap_between_age_bands_is_refused(tmp_path):
    frames = {
        name: f.with_columns(pl.col(pl.String).replace("30-44", "31-44")) for name, f in study().items()
    }
    with pytest.raises(InputError, match="with age 30"):
        townsfolk.survey(frames, population=population(tmp_path))


def test_the_populations_folder_is_never_replaced(tmp_path):
    run = population(tmp_path)
    with pytest.raises(InputError, match="not a survey"):
        townsfolk.survey(study(), population=run, output=run)
    assert (run / "persons.csv").exists()


def test_a_population_in_memory_and_one_in_parquet_answer_alike(mid, tmp_path):
    town = townsfolk.init(tmp_path / "town", example="newcastle").path
    made = townsfolk.synthesize(town, households=300, seed=1)
    townsfolk.synthesize(town, households=300, seed=1, output=tmp_path / "run", format="parquet")
    options = {"questions": "walking", "seed": 1}
    kept = townsfolk.survey(mid, population=made, **options).answers
    townsfolk.survey(mid, population=tmp_path / "run", output=tmp_path / "out", **options)
    assert pl.read_parquet(tmp_path / "out" / "answers.parquet").rows() == kept.rows()
