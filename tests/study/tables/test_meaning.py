"""What the figures are taken to mean: marks, totals, places, shares, attributes and the study's own say."""

import numpy as np
import pytest
from numpy import nan

from townsfolk.people.categories import Condition
from townsfolk.study.study import Attribute

COMMUNAL = Condition("residence", values=("communal",))


def only(reading):
    (target,) = reading.targets
    return target


def says(reading, words):
    return any(words in remark for remark in (*reading.notes, *reading.left_out))


@pytest.mark.parametrize("mark", ["c", "x", "..", ":", "", "[c]", "(X)", "<5", "n/a"])
def test_a_suppressed_cell_is_unknown(read, mark):
    reading = read(f"Age,People / 0-17,{mark} / 18-64,50 / 65+,20")
    np.testing.assert_array_equal(only(reading).values, [[nan, 50, 20]])
    assert says(reading, "row 2, are empty or suppressed, and are read as unknown")


@pytest.mark.parametrize(
    ("mark", "total", "meant"), [("-", "", 0), ("-", "Total,95", 25), ("x", "Total,70", 0)]
)
def test_a_dash_is_nil_unless_the_total_shows_otherwise(read, mark, total, meant):
    reading = read(f"Age,People / 0-17,{mark} / 18-64,50 / 65+,20 / {total}")
    np.testing.assert_array_equal(only(reading).values, [[meant, 50, 20]])


def test_unknown_is_spread_and_does_not_apply_is_left_out(read):
    assert only(read("Sex,People / Male,30 / Female,60 / Not stated,9")).values.tolist() == [[33, 66]]
    reading = read("Occupation,People / Does not apply,60 / Farmer,10 / Clerk,30")
    assert only(reading).values.tolist() == [[10, 30]]
    assert reading.outside == {"occupation": 0.6}


def test_unknown_is_not_spread_where_a_category_has_no_share(read):
    reading = read("Household type,Percent / One-person,25 / Couple,60 / Extended family,.. / Unknown,15")
    np.testing.assert_allclose(only(reading).values, [[0.25, 0.6, nan]])


def test_nested_bands_are_a_check(read):
    reading = read("Age,People / Under 18,30 / 0-9,12 / 10-17,18 / 18+,70 / 16+,74 / All ages,100")
    assert only(reading).labels == ["0-9", "10-17", "18+"]
    assert says(reading, "wider bands agree with the narrower ones: 'Under 18'")


def test_a_total_that_is_slightly_off_is_told(read):
    reading = read("Age,People / 0-17,1000 / 18-64,5000 / 65+,2000 / Total,8100")
    assert "is 8,100, and its categories, which are used, add up to 8,000" in reading.notes[0]


@pytest.mark.parametrize(
    "dates", ["05-Sep,Oct-14", "9 May,10/14/2024", "2024-05-09,2014-10-01", "45421,41913"]
)
def test_bands_that_became_dates_are_recovered(read, dates):
    first, second = dates.split(",")
    reading = read(f"Age,People / 0-4,1 / {first},2 / {second},3 / 15+,4")
    assert only(reading).labels == ["0-4", "5 to 9", "10 to 14", "15+"]


def test_a_bare_top_size_is_open_and_a_partial_range_is_a_universe(read):
    reading = read("Size,Households / 0,0 / 1,4 / 2,5 / 3,6")
    assert only(reading).dimensions[0].categories[-1].conditions == (Condition("size", 3),)
    assert says(reading, "open-ended")
    assert only(read("Age,People / 16-64,60 / 65+,20")).universe == (Condition("age", 16),)


def test_percentages_within_rows_or_columns_are_conditional(read):
    by_sex = only(read("Age,Male %,Female % / 0-17,20,18 / 18+,80,82"))
    by_age = only(read("Age,Male,Female / 0-17,52%,48% / 18+,49%,51%"))
    assert [(t.given, t.dimensions[0].name) for t in (by_sex, by_age)] == [(1, "sex"), (1, "age")]
    np.testing.assert_allclose(by_sex.values, [[0.2, 0.8, 0.18, 0.82]])


def test_totals_and_a_mean_in_one_list(read):
    text = "Indicator,Value / Population,1000 / Households,400 / Average household size,2.5 / Median age,40"
    found = [(t.unit, t.measure, t.values.item()) for t in read(text).targets]
    assert found == [("person", "count", 1000), ("household", "count", 400), ("household", "mean", 2.5)]


def test_zones_keep_their_codes_names_and_parents(read):
    reading = read(
        "District,Ward code,Ward name,Male,Female / N,01,Page,1,2 / N,02,NA,3,4 / S,10,Data Hill,5,7"
    )
    assert reading.places == {"01": "Page", "02": "NA", "10": "Data Hill"}
    assert reading.parents.rows() == [("N", "01"), ("N", "02"), ("S", "10")]


@pytest.mark.parametrize(
    ("rows", "zones"),
    [
        ("Ash,10,25 / Elm,20,41 / Shire,30,66", ("Ash", "Elm")),
        ("A,10,20 / B,20,40 / C,30,60", ("A", "B", "C")),
        ("Z01,10,25 / Z02,20,41 / Z03,30,66", ("Z01", "Z02", "Z03")),
        ("Z1,50,60 / Z2,20,41 / Z10,3,6 / Z11,4,9", ("Z1", "Z2", "Z10", "Z11")),
        ("DE,900,950 / DE11,20,41 / DE12,3,6", ("DE11", "DE12")),
        (
            "E92000001,90,95 / E12000001,20,41 / E12000002,3,6 / W92000004,7,8",
            ("E12000001", "E12000002", "W92000004"),
        ),
    ],
)
def test_a_place_that_holds_others_is_not_a_zone(read, rows, zones):
    assert only(read(f"zone,male,female / {rows}")).zones == zones


def test_a_misspelled_name_does_not_split_its_zone(read):
    text = "Ward code,Ward,Sex,n / W1,Ash,M,1 / W1,Ahs,F,2 / W2,Elm,M,3 / W2,Elm,F,5"
    assert only(read(text)).values.tolist() == [[1, 2], [3, 5]]


def test_communal_residents(read):
    assert only(read("zone,communal residents / A,30 / B,0")).universe == (COMMUNAL,)
    by_age = only(read("zone,18-64,65+ / A,30,4 / B,0,5", "communal.csv"))
    assert by_age.dimensions[0].name == "age"
    assert COMMUNAL in by_age.universe
    assert only(read("Type,People / Household,95 / Communal establishment,6")).labels == [
        "household",
        "communal",
    ]


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("Status,People / Employed,90 / Not working,11", "status", ("Employed", "Not working")),
        (
            "Marital status,People / Single,3 / Married,4 / Widowed,2",
            "marital_status",
            ("Single", "Married", "Widowed"),
        ),
        ("Licence,People / Y,90 / N,11", "licence", ("Y", "N")),
        ("Health,People / Good,9 / Average,5 / Poor,1", "health", ("Good", "Average", "Poor")),
        ("School,People / State,9 / Private,5", "school", ("State", "Private")),
        ("Tenure,Households / All categories: Tenure,9 / Owned,5 / Rented,4", "tenure", ("Owned", "Rented")),
        ("Tenure,Households / Occupied,105 / Owner,62 / Renter,43", "tenure", ("Owner", "Renter")),
        (
            "Tenure,Households / Owned: Total,6 / Owned: Loan,2 / Owned: Clear,4 / Rented,3",
            "tenure",
            ("Owned: Loan", "Owned: Clear", "Rented"),
        ),
        ("Cars,Households / 0,50 / 1,30 / 2+,20", "cars", ("0", "1", "2+")),
    ],
)
def test_other_variables_are_attributes(read, text, name, values):
    (attribute,) = read(text).attributes
    assert (attribute.name, attribute.values) == (name, values)


def test_the_study_says_what_cannot_be_inferred(read):
    reading = read(
        "kod,plec,A,B / 7,1,3,30 / 7,2,4,40 / 8,1,5,50 / 8,2,6,60",
        zone="kod",
        variables={"plec": "sex"},
        labels={"1": "Male", "2": "Female"},
        values=("B",),
        scale=10,
    )
    assert only(reading).zones == ("7", "8")
    assert only(reading).values.tolist() == [[300, 400], [500, 600]]


def test_labels_given_one_meaning_are_added(read):
    reading = read("Age,People / Babies,1 / Toddlers,2 / 5+,9", labels={"Babies": "0-4", "Toddlers": "0-4"})
    assert only(reading).values.tolist() == [[3, 9]]


def test_a_declared_number_is_read_in_bands(read):
    income = Attribute(name="income", unit="household", low=0, high=1e6)
    target = only(read('Income,Households / "Under $10,000",3 / "$10,000 or more",4', attributes=(income,)))
    assert target.dimensions[0].categories[1].conditions == (Condition("income", 10_000),)


def test_partner_gap_is_the_mans_age_less_the_womans(read):
    text = (
        "Age gap,Couples / Female older: 2 years or more,1 / Female older: 1 year,2 / Same age,3 "
        "/ Male older: 1 year or more,4"
    )
    target = only(read(text))
    spans = [(c.conditions[0].low, c.conditions[0].high) for c in target.dimensions[0].categories]
    assert (target.unit, spans) == ("couple", [(None, -2), (-1, -1), (0, 0), (1, None)])


COMPENDIUM = (
    ",,Households by size (percentage),,,Basic household types (percentage),,, / "
    "Country,Year,1 member,2-3 members,4 or more members,One-person,Couple only,Extended family,Unknown / "
    "Peru,2010,10,40,50,10,30,40,20 / Peru,2020,20,40,40,20,30,10,0 / Chad,2010,5,25,70,..,..,..,.."
)


def test_one_row_of_a_compendium_gives_a_table_for_each_topic(read):
    sizes, types = read(COMPENDIUM, select={"country": "Peru", "year": "2010"}).targets
    np.testing.assert_allclose(sizes.values, [[0.1, 0.4, 0.5]])
    np.testing.assert_allclose(types.values, [[0.125, 0.375, 0.5]])


@pytest.mark.parametrize(
    ("select", "why"),
    [({"country": "Peru", "year": "2020"}, "add up to 60"), ({"country": "Chad"}, "empty or suppressed")],
)
def test_an_unsound_topic_of_a_compendium_is_named(read, select, why):
    reading = read(COMPENDIUM, select=select)
    assert only(reading).dimensions[0].name == "size"
    assert any(why in note for note in reading.notes)


def test_one_of_several_tables_on_a_sheet_can_be_selected(read):
    text = "Year,2011 /  / Sex,People / M,1 / F,2 /  / Year,2021 /  / Sex,People / M,3 / F,4"
    for select in ({"year": "2021"}, {"table": "2"}):
        assert only(read(text, select=select)).values.tolist() == [[3, 4]]
