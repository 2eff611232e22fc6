"""`evaluate` on five households that are few enough to score on paper."""

import json
import math
from dataclasses import replace

import polars as pl
import pytest
from polars import col
from pytest import approx
from support.studies import write_study

import townsfolk
from townsfolk import InputError, evaluate
from townsfolk.evaluation import counting, files
from townsfolk.people.categories import Condition
from townsfolk.people.rules import Requirement, Rules
from townsfolk.study.load import load_study

PERSONS = pl.DataFrame(
    [
        (1, 70, "Female", "Head", "A1"),
        (2, 40, "Male", "Head", "A1"),
        (2, 36, "Female", "Spouse", "A1"),
        (2, 6, "Male", "Child", "A1"),
        (3, 31, "Female", "Head", "B2"),
        (3, 33, "Male", "Partner", "B2"),
        (4, 20, "Female", "Head", "B2"),
        (4, 15, "Male", "Child", "B2"),  # Born when she was five.
        (5, 70, "Female", "Head", "B2"),
        (None, 90, "Female", None, "B2"),
    ],
    schema=["household_id", "age", "sex", "relationship", "zone"],
    orient="row",
)
TABLES = {
    "sex": "Sex,Count\nMale,5\nFemale,5\n",
    "household_size": "Household size,Count\n1,2\n2,1\n3+,2\n",
    "household_type": "Household type,Count\nOne-person,2\nCouple,1\nCouple with children,1\nLone parent,1\n"
    "Extended family,0\nNon-relatives,0\n",
}


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study", **TABLES)


@pytest.fixture
def zoned(tmp_path):
    return write_study(
        tmp_path / "zoned", sex="zone,Sex,Count\nA1,Male,3\nA1,Female,1\nB2,Male,2\nB2,Female,4\n"
    )


def scores(result, metric="error"):
    return dict(result.tables.select("name", metric).rows())


ERRORS = approx({"sex": 2 / 10, "household_size": 2 / 5, "household_type": 0})


def test_every_part_of_the_result(study):
    result = evaluate(study, PERSONS)
    assert scores(result) == ERRORS
    assert scores(result, "srmse")["household_size"] == approx(math.sqrt(3 * (0.2**2 + 0.2**2)))
    assert scores(result, "wasserstein")["household_size"] == approx(0.2)
    assert result.summary == approx(
        {
            "persons": 10,
            "households": 5,
            "communal": 1,
            "infeasible": 1,
            "feasibility": 0.8,
            "distinct_households": 4,
            "effective_households": 25 / 7,
            "effective_pool_size": None,
            "mean_srmse": (0.2 + math.sqrt(0.24)) / 3,
            "structure_distance": None,
        }
    )
    broken = result.rules.filter(col("households") > 0).select("rule", "households", "first_row")
    assert broken.rows() == [("child_gap", 1, 8), ("mother_gap", 1, 8)]
    assert result.gaps.select("gap", "pairs", "mean", "sd", "p5", "p95").rows() == [
        ("partner_gap", 2, 3, 1, 2, 4),
        ("mother_at_birth", 2, 17.5, 12.5, 5, 30),
        ("father_at_birth", 1, 34, 0, 34, 34),
    ]
    assert json.loads(result.to_json())["tables"] == result.tables.to_dicts()


def test_rules_tell_apart_households_that_differ_only_in_an_attribute(study):
    rules = (
        Requirement("pension", "person", (Condition("age", 70),), (Condition("work", values=("No",)),)),
        Requirement("housed", "household", (), (Condition("rooms", 1),)),
    )
    twins = pl.DataFrame({"household_id": range(4), "age": 70, "sex": "Male", "relationship": "Head"})
    persons = twins.with_columns(work=pl.Series(["No", "Yes", "No", "Yes"]))
    homes = twins.select("household_id", rooms=pl.Series([1, 1, 0, 1]))
    result = evaluate(replace(load_study(study), rules=Rules(rules)), (persons, homes))
    assert result.rules.select("rule", "households", "first_row").rows() == [
        ("pension", 2, 3),
        ("housed", 1, 4),
    ]
    assert (result.summary["infeasible"], result.summary["distinct_households"]) == (3, 1)


def test_parts_add_up_to_the_whole_in_any_order(study, monkeypatch):
    whole = evaluate(study, PERSONS, reference=PERSONS.head(6))
    monkeypatch.setattr(counting, "PART_SIZE", 3)
    parts = evaluate(study, PERSONS.sort("age"), reference=PERSONS.head(6))
    assert parts.summary == approx(whole.summary)
    assert parts.tables.equals(whole.tables) and parts.gaps.equals(whole.gaps)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "form", ["plain", "semicolons", "title", "utf16", "cp1252", "padded", "r", "pandas", "footnote"]
)
def test_files_as_they_are_saved(study, tmp_path, monkeypatch, form, streamed):
    monkeypatch.setattr(files, "_STREAMED_BYTES", 0 if streamed else 10**9)
    text = PERSONS.write_csv()
    content = {
        "plain": text.encode(),
        "semicolons": text.replace(",", ";").encode(),
        "title": f"People of the town,,,,\n\n{text}".encode(),
        "utf16": text.encode("utf-16"),
        "cp1252": text.replace("B2", "Bé").encode("cp1252"),
        "padded": (text.replace("Head", " head ").replace("\n", "\r\n") + ",,,,\r\n").encode("utf-8-sig"),
        "footnote": (PERSONS.with_row_index("person").write_csv() + "Source: made up,,,,,\n").encode(),
        "r": PERSONS.with_row_index("").write_csv(null_value="NA", quote_style="non_numeric").encode(),
        "pandas": PERSONS.to_pandas().to_csv().encode(),  # Its ids are 1.0, 2.0 and so on.
    }[form]
    (tmp_path / "made.csv").write_bytes(content)
    result = evaluate(study, tmp_path / "made.csv")
    assert (scores(result), result.summary["communal"], result.summary["infeasible"]) == (ERRORS, 1, 1)


def test_parquet_and_pandas(study, tmp_path):
    PERSONS.write_parquet(tmp_path / "persons.parquet")
    assert scores(evaluate(study, tmp_path)) == ERRORS
    assert scores(evaluate(study, PERSONS.to_pandas())) == ERRORS


def test_another_tools_names_and_codes(study):
    theirs = PERSONS.select(
        SERIALNO=pl.format("HU{}", "household_id").fill_null("GQ"),
        YEARS="age",
        SEX=col("sex").replace_strict({"Male": 1, "Female": 2}),
        RELATE=col("relationship").replace({"Head": "Householder", "Child": "Son"}),
    )
    with pytest.raises(InputError, match=r"row 2: SEX is '2'.*--code sex:CODE=VALUE"):
        evaluate(study, theirs)
    codes = {"sex": {1: "M", 2: "female"}, "household_id": {"GQ": ""}}
    assert scores(evaluate(study, theirs, columns={"age": "YEARS"}, codes=codes)) == ERRORS


def test_a_weight_counts_as_copies_wherever_it_is(study):
    copied = pl.concat(
        [PERSONS, PERSONS.filter(household_id=2).with_columns(household_id=pl.lit(9, pl.Int64))]
    )
    weight = pl.when(household_id=2).then(2).otherwise(1)
    homes = PERSONS.select("household_id").drop_nulls().unique().with_columns(WGTP=weight)
    expected = evaluate(study, copied)
    for result in (
        evaluate(study, PERSONS.with_columns(weight=weight)),
        evaluate(study, (PERSONS, homes), columns={"weight": "WGTP"}),
    ):
        assert result.tables.equals(expected.tables) and result.gaps.equals(expected.gaps)
    # A population that is already expanded often keeps its sample's weights, which must not apply again.
    unweighted = evaluate(study, (PERSONS, homes))
    assert scores(unweighted) == ERRORS and "--column weight=WGTP" in unweighted.notes[0]


def test_what_cannot_be_scored_is_named_and_misses_a_threshold(study):
    result = evaluate(study, PERSONS.drop("relationship"))
    assert result.unscored == {"household_type": "it needs a column for relationship"}
    assert scores(result) == approx({"sex": 0.2, "household_size": 0.4})
    assert (result.summary["feasibility"], len(result.gaps)) == (None, 0)
    assert len(result.failures(max_srmse=9, min_feasible=0)) == 2
    assert set(evaluate(study, PERSONS.select("age", "sex")).unscored) == {"household_size", "household_type"}


def test_stored_types_are_used_only_without_relationships(study):
    homes = pl.DataFrame({"household_id": range(1, 6), "type": ["couple"] * 5, "size": [1] * 5})
    assert scores(evaluate(study, (PERSONS, homes))) == ERRORS
    assert scores(evaluate(study, (PERSONS.drop("relationship"), homes)))["household_type"] == approx(8 / 5)
    assert scores(evaluate(study, (None, homes)))["household_size"] == approx(6 / 5)


def test_a_table_that_the_population_never_saw(tmp_path):
    study = write_study(tmp_path / "s", tenure="Tenure,Households\nOwned,3\nRented,2\n")
    tenure = pl.when(col("household_id") < 3).then(pl.lit("owned")).otherwise(pl.lit("RENTED"))
    assert scores(evaluate(study, PERSONS.with_columns(Tenure=tenure))) == approx({"tenure": 2 / 5})
    with pytest.raises(InputError, match="needs a column for tenure"):
        evaluate(study, PERSONS)


def test_ages_are_also_scored_in_decades(tmp_path):
    rows = "".join(f"{age}-{age + 4},{int(age % 10 == 0)}\n" for age in range(0, 85, 5))
    result = evaluate(write_study(tmp_path / "s", age=f"Age,Count\n{rows}85+,1\n"), PERSONS)
    want, got = [1, 1, 1, 1, 1, 1, 1, 1, 2], [1, 1, 1, 3, 1, 0, 0, 2, 1]
    expected = math.sqrt(9 * sum((w / 10 - g / 10) ** 2 for w, g in zip(want, got, strict=True)))
    assert scores(result, "srmse")["age (ten-year bands)"] == approx(expected)


def test_counts_are_scaled_only_when_asked(study):
    doubled = PERSONS.with_columns(weight=2)
    assert scores(evaluate(study, doubled))["household_type"] == 1
    assert scores(evaluate(study, doubled, shares=True)) == ERRORS


def test_zones_are_found_by_name_or_by_their_codes(zoned):
    for persons in (PERSONS, PERSONS.rename({"zone": "OA21CD"})):
        assert evaluate(zoned, persons).zones.select("zone", "error").rows() == [("A1", 0.5), ("B2", 0)]
    unplaced = evaluate(zoned, PERSONS.drop("zone"))
    assert unplaced.zones.is_empty() and "over the whole study" in unplaced.notes[0]
    assert (
        "6 of 10 rows are in none"
        in evaluate(zoned, PERSONS.with_columns(col("zone").replace("B2", "Z"))).notes[0]
    )


def test_against_a_reference():
    same = evaluate(None, PERSONS, reference=PERSONS)
    assert same.summary["structure_distance"] == approx(0)
    reference = PERSONS.with_columns(
        col("age").replace(33, 31), WGTP=pl.when(household_id=3).then(3).otherwise(1)
    )
    distance = scores(evaluate(None, PERSONS, reference=reference), "total_variation")
    assert distance["partner_gap"] == approx(3 / 4)  # Gaps 4 and 2, against 4, 0, 0 and 0.
    assert distance["size"] == approx(4 / 7 - 2 / 5)


def test_shared_attributes_are_compared_too():
    def working(age):
        return PERSONS.with_columns(
            work=pl.when(col("age") > age).then(pl.lit("Retired")).otherwise(pl.lit("Employed"))
        )

    assert scores(evaluate(None, working(65), reference=working(75)), "total_variation")[
        "age_by_work"
    ] == approx(0.2)


@pytest.mark.parametrize(
    ("population", "options", "message"),
    [
        (PERSONS.with_columns(col("age").replace(6, -9)), {"columns": {"age": "age"}}, "row 5: age is '-9'"),
        (PERSONS.with_columns(weight=-1), {}, "row 2: weight is '-1'"),
        (PERSONS, {"columns": {"age": "agee"}}, "Did you mean 'age'"),
        (PERSONS, {"codes": {"sexx": {}}}, "Did you mean 'sex'"),
        (PERSONS.with_columns(col("relationship").replace("Spouse", None)), {}, "row 4: .* no relationship"),
        (
            (PERSONS, pl.DataFrame({"household_id": [1, 2, 3, 4]})),
            {},
            "row 10: this person's household is not",
        ),
        ((PERSONS, pl.DataFrame({"household_id": [1, 1]})), {}, "row 3: an earlier row"),
        (PERSONS.clear(), {}, "nobody in it"),
        ("no/such.csv", {}, "cannot be opened"),
    ],
)
def test_bad_input_names_its_cause(study, population, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(study, population, **options)


def test_ids_that_restart_in_each_zone_are_refused(zoned):
    with pytest.raises(InputError, match="members in another zone"):
        evaluate(zoned, PERSONS.with_columns(col("household_id").replace(3, 1)))


def test_our_own_run_scores_as_it_said(tmp_path):
    townsfolk.init(tmp_path / "s", example="newcastle")
    run = townsfolk.synthesize(tmp_path / "s", households=300, seed=1, output=tmp_path / "run")
    for population in (run, tmp_path / "run"):
        result = evaluate(tmp_path / "s", population)
        for table in run.record["tables"]:
            assert scores(result)[table["name"]] == approx(table["error"], abs=1e-9)
        assert result.summary["feasibility"] == 1
        assert result.summary["effective_pool_size"] == run.record["pool"]["effective_size"]
