"""Labels as offices publish them, and the patterns that follow from them."""

import numpy as np
import pytest
from polars import col
from support.attributes import CARS, EMPLOYMENT, build, frames, table

from townsfolk.attributes.knowledge.reading import read
from townsfolk.attributes.outcomes import Outcomes
from townsfolk.study.study import Attribute


def reading(name, labels, unit="person"):
    attribute = Attribute(name=name, unit=unit, values=tuple(labels))
    return read(attribute, Outcomes.of(attribute, ()))


@pytest.mark.parametrize(
    ("name", "unit", "senses"),
    [
        (
            "economic_activity",
            "person",
            {
                "Economically active (excluding full-time students): In employment": "work",
                "Economically active (excluding full-time students): Unemployed": "unemployed",
                "Economically active and a full-time student: In employment": "work",
                "Economically active: Employee: Part-time": "part-time",
                "Economically active: Self-employed with employees: Full-time": "work",
                "Economically inactive: Retired": "retired",
                "Economically inactive: Student": "student",
                "Economically inactive: Looking after home or family": "home",
                "Economically inactive: Long-term sick or disabled": "sick",
                "Economically inactive: Other": "inactive",
            },
        ),
        (
            "esr",
            "person",
            {
                "N/A (less than 16 years old)": "child",
                "Civilian employed, with a job but not at work": "work",
                "Unemployed": "unemployed",
                "Armed forces": "work",
                "Not in labor force": "inactive",
            },
        ),
        (
            "employment",
            "person",
            {"Works under 15 hours": "work", "Child care at home": "home", "Does not work": "inactive"},
        ),
        (
            "employment",
            "person",
            {"Not in paid employment": "inactive", "Non-worker": "inactive", "Child labourer": "work"},
        ),
        ("employed", "person", {"Yes": "work", "No": "inactive"}),
        (
            "erwerbsstatus",
            "person",
            {"Erwerbstätige": "work", "Erwerbslose": "unemployed", "Nichterwerbspersonen": "inactive"},
        ),
        (
            "occupation",
            "person",
            {"Child care workers": "work", "Home health aides": "work", "Not employed": "inactive"},
        ),
        (
            "tenure",
            "household",
            {
                "Owned: Owns outright": "outright",
                "Owned: Owns with a mortgage or loan": "mortgage",
                "Social rented: Other social rented": "social",
                "Private rented: Private landlord or letting agency": "private",
                "Renter occupied": "rented",
                "Owner occupied": "owned",
            },
        ),
        (
            "marital_status",
            "person",
            {"Never married": "single", "Now married, except separated": "married", "Aged 0 to 14": "child"},
        ),
    ],
)
def test_senses(name, unit, senses):
    assert dict(zip(senses, reading(name, senses, unit).senses, strict=True)) == senses


@pytest.mark.parametrize(
    ("name", "unit", "ascending"),
    [
        (
            "education",
            "person",
            [
                "Less than 9th grade",
                "9th to 12th grade, no diploma",
                "High school graduate (includes equivalency)",
                "Some college, no degree",
                "Bachelor's degree",
                "Graduate or professional degree",
            ],
        ),
        (
            "qualification",
            "person",
            [
                "No qualifications",
                "Level 2 qualifications",
                "Level 3 qualifications",
                "Level 4 qualifications or above",
            ],
        ),
        (
            "education",
            "person",
            [
                "Less than primary, primary and lower secondary education (levels 0-2)",
                "Upper secondary and post-secondary non-tertiary education (levels 3 and 4)",
                "Tertiary education (levels 5-8)",
            ],
        ),
        (
            "level",
            "person",
            [
                "None",
                "Some primary",
                "Primary",
                "Junior high",
                "Senior high school",
                "Master's degree",
                "PhD",
            ],
        ),
        ("education", "person", ["ISCED 0", "ISCED 1", "ISCED 2", "ISCED 3", "ISCED 5-8"]),
        ("education", "person", ["Low", "Medium", "High"]),
        ("degree", "person", ["No", "Yes"]),
        (
            "income",
            "household",
            ["No income", "Less than $10,000", "$10,000 to $14,999", "20k-30k", "€1.000.000 or more"],
        ),
        ("income", "household", ["Lowest", "Lower middle", "Middle", "Upper middle", "High", "Highest"]),
        ("cars", "household", ["No cars or vans in household", "One car", "2 cars", "3+"]),
        ("car", "household", ["No", "Yes"]),
    ],
)
def test_order(name, unit, ascending):
    assert (np.diff(reading(name, ascending, unit).ranks) > 0).all(), reading(name, ascending, unit).ranks


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("risk", ["Low", "Medium", "High"]),
        ("distance", ["Under 5", "5 to 10"]),
        ("religion", ["None", "Christian"]),
    ],
)
def test_other_attributes_are_not_mistaken_for_known_ones(name, labels):
    found = reading(name, labels)
    assert (found.topic, found.under) == (None, None)


def test_the_common_attributes_hang_together(tmp_path):
    settings = '[attributes.income]\nunit = "household"\nmin = 0\nmax = 400000\n'
    population = build(
        tmp_path,
        settings,
        cars=table("cars,households", CARS),
        tenure=table("tenure,households", {"Owned outright": 1400, "Mortgage": 1300, "Rented": 1500}),
        employment=table("employment,people", EMPLOYMENT),
        occupation=table(
            "occupation,people", {"Professionals": 2000, "Skilled trades": 1200, "Elementary": 1500}
        ),
        education=table("education,people", {"Primary": 1600, "Secondary": 4000, "University": 2500}),
        marital=table("marital status,people", {"Never married": 3000, "Married": 4100, "Widowed": 1000}),
    )
    persons, _ = frames(population)
    heads = persons.filter(relationship="Head").with_columns(
        number=col("cars").replace_strict(list(CARS), range(4))
    )

    def rises(frame, key, value, by):
        return (
            frame.group_by(key.alias("key"))
            .agg(value.mean().alias("value"))
            .drop_nulls()
            .sort("key")["value"]
            .diff()
            > by
        ).all()

    assert rises(heads, col("size").clip(1, 3), col("number"), 0.1)
    assert rises(heads, col("income") > 40_000, col("number"), 0.3)
    assert rises(heads, col("employment") == "Employed", col("income"), 10_000)
    assert rises(heads, col("age") >= 60, col("tenure") == "Owned outright", 0.2)
    assert rises(persons, col("age") >= 65, col("employment") == "Retired", 0.6)
    assert rises(persons, col("education") == "University", col("occupation") == "Professionals", 0.2)
    assert rises(persons, col("sex") == "Male", col("occupation") == "Skilled trades", 0.2)
    assert rises(persons.filter(col("age") >= 25), col("age") < 60, col("education") == "University", 0.1)
    assert (persons.filter(relationship="Spouse")["marital_status"] == "Married").mean() > 0.98
