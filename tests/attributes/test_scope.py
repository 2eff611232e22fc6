"""Whom an attribute applies to."""

import pytest
from polars import col
from support.attributes import (
    ADULTS,
    EMPLOYMENT,
    HOUSEHOLDS,
    PEOPLE,
    build,
    counts,
    frames,
    table,
    write_town,
)

import townsfolk
from townsfolk.errors import InputError

OCCUPATIONS = {
    "Managers": 700,
    "Professionals": 1500,
    "Clerical": 800,
    "Skilled trades": 900,
    "Elementary": 800,
}
PERCENTS = table("employment,percent", {"Employed": 60, "Unemployed": 5, "Inactive": 35})


def youngest(persons, name, *values):
    return persons.filter(col(name).is_in(values) if values else col(name).is_not_null())["age"].min()


def test_a_table_s_total_shows_the_ages_that_it_counts(tmp_path):
    population = build(tmp_path, employment=table("employment,people", EMPLOYMENT))
    persons, _ = frames(population)
    assert (persons["employment"].is_null() == (persons["age"] < 16)).all()
    assert any("apply to everyone whose age is at least 16" in note for note in population.record["notes"])


@pytest.mark.parametrize(
    "figures",
    [
        {"Employed": 9000, "Not working": 1000},  # More workers than there are adults.
        {"Worked": 4700, "Did not work": 3400, "Under 16": 1900},
        {"Employed": 4700, "Student": 2000, "Retired": 1700, "Other inactive": 1600},
        {"Ocupado": 4700, "Parado": 400, "Inactivo": 4900},
    ],
)
def test_no_child_has_a_job_when_a_table_counts_everyone(tmp_path, figures):
    persons, _ = frames(build(tmp_path, situation=table("situation,people", figures)))
    assert persons["situation"].null_count() == 0
    assert youngest(persons, "situation", next(iter(figures))) >= 15


@pytest.mark.parametrize("lowest", ["No qualifications", "Less than high school", "Primary or less"])
def test_no_child_has_a_degree(tmp_path, lowest):
    figures = {lowest: 3000, "High school": 3000, "Bachelor's degree": 4000}
    persons, _ = frames(build(tmp_path, education=table("education,people", figures)))
    assert counts(persons, "education") == figures
    assert youngest(persons, "education", "High school") >= 14
    assert youngest(persons, "education", "Bachelor's degree") >= 17


def test_children_work_only_from_an_age_that_the_study_gives(tmp_path):
    figures = {"Worked": 8300, "Did not work": 250, "Under 12 or not asked": 1450}
    persons, _ = frames(build(tmp_path, employment=table("employment,people", figures)))
    assert youngest(persons, "employment", "Worked") == 12


@pytest.mark.parametrize("outside", [{}, {"Does not apply": PEOPLE - 4700}])
def test_occupations_go_to_people_of_working_age(tmp_path, outside):
    persons, _ = frames(build(tmp_path, occupation=table("occupation,people", OCCUPATIONS | outside)))
    assert counts(persons, "occupation") == OCCUPATIONS
    assert youngest(persons, "occupation") == 16
    share = col("occupation").is_not_null().mean()
    assert persons.filter(col("age").is_between(30, 50)).select(share).item() > 0.7
    assert persons.filter(col("age") > 75).select(share).item() < 0.1


def test_occupations_go_to_those_in_work(tmp_path):
    tables = {
        "employment": table("employment,people", EMPLOYMENT),
        "a_job": table("occupation,people", OCCUPATIONS),
    }
    persons, _ = frames(build(tmp_path, **tables))
    assert persons["occupation"].is_not_null().equals((persons["employment"] == "Employed").fill_null(False))


def test_percentages_that_do_not_apply_are_left_empty(tmp_path):
    shares = {"Managers": 10, "Elementary": 20, "Does not apply": 70}
    persons, _ = frames(build(tmp_path, occupation=table("occupation,percent", shares)))
    assert counts(persons, "occupation") == {"Managers": 1000, "Elementary": 2000}


def test_an_attribute_can_apply_by_another(tmp_path):
    settings = '[attributes.landlord]\napplies_to = { heating = "None" }\n'
    tables = {
        "landlord": table("landlord,households", {"Kind": 150, "Harsh": 50}),
        "heating": table("heating,households", {"Gas": 4000, "None": 200}),
    }
    _, homes = frames(build(tmp_path, settings, **tables))
    assert counts(homes, "heating", "landlord") == {("None", "Kind"): 150, ("None", "Harsh"): 50}


def test_a_table_by_age_may_count_only_some_of_each_age(tmp_path):
    cells = {("16-44", "Choir"): 100, ("16-44", "Chess"): 300, ("45+", "Choir"): 500, ("45+", "Chess"): 40}
    population = build(tmp_path, club=table("age,club,people", cells))
    persons, _ = frames(population)
    assert counts(persons, "club") == {"Choir": 600, "Chess": 340}
    assert (persons["age"] >= 16).sum() == ADULTS


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"employment": PERCENTS}, r"Whom does employment apply to\?.*employment.csv.*applies_to"),
        ({"permit": table("permit,people", {"Full": 5000, "Learner": 3100})}, "counts 81% of the people"),
        ({"employment": table("employment,people", {"Employed": 4700, "Unemployed": 400})}, "counts 51%"),
        (
            {"garden": table("garden,households", {"Lawn": 500, "Yard": 550})},
            "counts only 25% of the households",
        ),
        (
            {"employment": table("employment,people", {"A": 4000, "B": 6000})},
            "which employment a small child has",
        ),
        (
            {"degree": table("degree,people", {"Bachelor": 9000, "Master": 1000})},
            "which .* a small child has",
        ),
    ],
)
def test_it_asks_what_it_cannot_know_and_check_says_so_too(tmp_path, tables, message):
    write_town(tmp_path, **tables)
    with pytest.raises(InputError, match=message) as error:
        townsfolk.synthesize(tmp_path, output=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert townsfolk.check(tmp_path).problem == str(error.value)


def test_the_study_s_answer_settles_it(tmp_path):
    persons, _ = frames(
        build(tmp_path, '[attributes.employment]\napplies_to = { age = "16+" }', employment=PERCENTS)
    )
    assert counts(persons, "employment") == {"Employed": 4860, "Unemployed": 405, "Inactive": 2835}


def test_meanings_explain_codes(tmp_path):
    settings = '[attributes.employment]\nmeanings = { A = "In work", B = "Not in work" }'
    persons, _ = frames(
        build(tmp_path, settings, employment=table("employment,people", {"A": 4000, "B": 6000}))
    )
    assert counts(persons, "employment") == {"A": 4000, "B": 6000}
    assert youngest(persons, "employment", "A") >= 15


def test_attributes_that_apply_by_each_other_are_refused(tmp_path):
    settings = "".join(
        f'[attributes.{a}]\nunit = "person"\nvalues = ["x", "y"]\napplies_to = {{ {b} = "x" }}\n'
        for a, b in ("ab", "ba")
    )
    with pytest.raises(InputError, match="applies_to of a and b rest on one another"):
        build(tmp_path, settings)


def test_independence_is_reported(tmp_path):
    options = {"output": tmp_path / "run"}
    build(
        tmp_path / "study",
        None,
        options,
        heating=table("heating,households", {"Gas": HOUSEHOLDS - 9, "Oil": 9}),
    )
    assert "Heating is assumed to be independent" in (tmp_path / "run/report.html").read_text()


def test_shares_are_guessed_only_for_a_known_topic(tmp_path):
    declare = '[attributes.{}]\nunit = "person"\nvalues = ["Employed", "Retired", "Other inactive"]\n'.format
    population = build(tmp_path, declare("employment"))
    assert youngest(frames(population)[0], "employment") == 15
    assert any("is a guess" in note for note in population.record["notes"])
    with pytest.raises(InputError, match="Nothing says how common each value of pet is"):
        build(tmp_path, '[attributes.pet]\nunit = "household"\nvalues = ["Cat", "Dog"]\n')


def test_a_table_of_fewer_than_all_workers_is_still_met(tmp_path):
    fewer = OCCUPATIONS | {"Professionals": 500}
    tables = {"employment": table("employment,people", EMPLOYMENT), "jobs": table("occupation,people", fewer)}
    assert counts(frames(build(tmp_path, **tables))[0].filter(employment="Employed"), "occupation") == fewer


def test_a_table_by_age_outranks_the_usual_ages_of_schooling(tmp_path):
    cells = {("0-4", "None"): 600, ("0-4", "Primary"): 0, ("5-15", "None"): 20, ("5-15", "Primary"): 1280}
    cells |= {("16+", "None"): 6000, ("16+", "Primary"): 2100}
    persons, _ = frames(build(tmp_path, education=table("age,education,people", cells)))
    assert counts(persons.filter(col("age") < 16), "education") == {"None": 620, "Primary": 1280}
