import numpy as np
import pandas as pd
import polars as pl
import pytest

from townsfolk.errors import InputError
from townsfolk.people.categories import Dimension
from townsfolk.study.sample import attach_sample, read_sample
from townsfolk.study.study import Study
from townsfolk.study.target import Target
from townsfolk.study.zones import Zones

HOUSEHOLDS = """hh_id,weight,type,county,rent,area,rooms
007,2.5,flat,01,12.50,N,3
7,1,house,02,8.25,S,
vacant,4,house,02,,S,2
zero,0,flat,01,,N,1
"""
PERSONS = """hh_id,Age,sex,relationship
7,40,F,householder
007,3,M,Son
007,31,F,Head
zero,50,M,Head
"""


def files(folder, households=HOUSEHOLDS, persons=PERSONS):
    (folder / "h.csv").write_text(households)
    (folder / "p.csv").write_text(persons)
    return {"households": folder / "h.csv", "persons": folder / "p.csv"}


def study_of(*targets, zones=None, **options):
    return attach_sample(Study(targets=targets, zones=zones or Zones()), read_sample(**options))


def table(unit, dimension):
    values = np.ones((1, len(dimension.categories)))
    return Target(name="t", source="t.csv", unit=unit, dimensions=(dimension,), values=values)


def test_values_are_kept_and_dropped_records_are_counted(tmp_path):
    study = study_of(**files(tmp_path))
    assert study.sample.pool.households.row(0, named=True) == {
        "household_id": 0,
        "source_id": "007",
        "weight": 2.5,
        "origin": "sample",
        "source_weight": 2.5,
        "source_type": "flat",
        "county": "01",
        "rent": "12.50",
        "area": "N",
        "rooms": 3,
    }
    assert study.sample.pool.persons.select(
        "household_id", "age", "sex", "relationship", "source_sex"
    ).rows() == [
        (0, 31, "Female", "Head", "F"),
        (0, 3, "Male", "Child", "M"),
        (1, 40, "Female", "Head", "F"),
    ]
    notes = " ".join(study.notes)
    assert "1 of 4 households that are vacant" in notes and "1 of 3 households of weight 0" in notes


def test_frames_give_the_same_pool_as_files(tmp_path):
    paths = files(tmp_path)
    frames = {
        "households": pd.read_csv(paths["households"], dtype=str),
        "persons": pl.read_csv(paths["persons"]),
    }
    from_files, from_frames = study_of(**paths).sample.pool, study_of(**frames).sample.pool
    assert from_files.households.equals(from_frames.households) and from_files.persons.equals(
        from_frames.persons
    )


def test_coded_kinship_is_never_guessed(tmp_path):
    paths = files(tmp_path, persons="hh_id,AGEP,sex,REL\n7,40,2,20\n7,35,1,25\n")
    study = study_of(**paths)
    assert "sex" not in study.sample.pool.persons and "not read as sex" in study.notes[-1]
    with pytest.raises(InputError, match=r"t\.csv needs sex"):
        study_of(table("person", Dimension.of_values("sex", ["Male", "Female"])), **paths)

    codes = {"sex": {"1": "Male", "2": "Female"}, "relationship": {"20": "Head"}}
    with pytest.raises(InputError, match=r"p\.csv, row 3: REL is '25'"):
        read_sample(**paths, columns={"relationship": "REL"}, codes=codes)
    codes["relationship"]["25"] = "Child"
    study = study_of(**paths, columns={"relationship": "REL"}, codes=codes)
    assert study.sample.pool.persons["sex"].to_list() == ["Female", "Male"]
    assert "break a rule, and are kept (child_gap: 1, such as 7" in study.notes[-1]


def test_persons_alone_give_household_columns_to_household_tables():
    persons = pl.DataFrame(
        {"serial": [5, 5, 6], "wt": [3, 9, 2], "tenure": ["own", "own", "rent"], "job": list("aba")}
    )
    pool = study_of(
        table("household", Dimension.of_values("tenure", ["own", "rent"])), persons=persons
    ).sample.pool
    assert pool.households.select("source_id", "weight", "tenure").rows() == [
        ("5", 3, "own"),
        ("6", 2, "rent"),
    ]
    with pytest.raises(InputError, match="differs between the members"):
        study_of(table("household", Dimension.of_values("job", "ab")), persons=persons)


def test_households_alone_get_a_person_for_each_member():
    pool = study_of(households=pl.DataFrame({"size": [2, 0, 1], "cars": [1, 0, 2]})).sample.pool
    assert pool.households["source_id"].to_list() == ["1", "3"]
    assert pool.persons["household_id"].to_list() == [0, 0, 1]
    assert study_of(households=pl.DataFrame({"cars": [1, 0]})).sample.pool.persons.is_empty()


def test_a_table_of_bands_reads_text_as_numbers_and_keeps_the_text(tmp_path):
    pool = study_of(table("household", Dimension.of_bands("rent", [0, 10])), **files(tmp_path)).sample.pool
    assert pool.households.select("rent", "source_rent").rows() == [(12.5, "12.50"), (8.25, "8.25")]


def test_seed_areas_find_their_level(tmp_path):
    zones = Zones(pl.DataFrame({"region": ["N", "N"], "zone": ["a", "b"]}))
    study = study_of(**files(tmp_path), zones=zones, seed_area="area")
    assert study.sample.seed_level == "region"
    assert study.sample.pool.households["_seed_area"].to_list() == ["N"]


def test_seed_areas_match_without_their_leading_zeros_and_the_rest_are_named(tmp_path):
    study = study_of(**files(tmp_path), zones=Zones(pl.DataFrame({"zone": ["1"]})), seed_area="county")
    assert study.sample.pool.households["source_id", "_seed_area"].rows() == [("007", "1")]
    assert "h.csv: dropped 1 households of seed areas that are not in the study: '02'." in study.notes


def test_fill_says_which_value_it_cannot_read(tmp_path):
    with pytest.raises(InputError, match=r"(?s)`fill` needs.*Age is copied but not read as age.*'n/a'"):
        read_sample(**files(tmp_path, persons=PERSONS.replace("40", "n/a")), fill=True)


@pytest.mark.parametrize(
    ("households", "persons", "message"),
    [
        (HOUSEHOLDS, PERSONS + "07,9,F,Head\n", r"p\.csv, row 6: hh_id is '07', but .* no such household"),
        (HOUSEHOLDS + "7,1,flat,01,,N,1\n", PERSONS, r"h\.csv, row 6: hh_id is '7', as in an earlier row"),
        (HOUSEHOLDS.replace("2.5", "-2"), PERSONS, r"h\.csv, row 2: weight is '-2'"),
        (HOUSEHOLDS.replace("2.5", ""), PERSONS, r"h\.csv, row 2: weight is empty"),
        (
            HOUSEHOLDS,
            PERSONS.replace("hh_id", "key"),
            r"p\.csv: no column is known to hold the household ids",
        ),
    ],
    ids=["orphan", "repeated id", "negative weight", "no weight", "no id"],
)
def test_bad_samples_are_named(tmp_path, households, persons, message):
    with pytest.raises(InputError, match=message):
        read_sample(**files(tmp_path, households, persons))
