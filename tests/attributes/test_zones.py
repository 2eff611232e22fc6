"""Zones, their parents, the parts of a large zone, and reruns."""

import polars as pl
import pytest
from polars import col
from support.attributes import BANDS, CARS, EMPLOYMENT, SIZES, build, counts, frames, misses, table
from support.studies import write_study

import townsfolk
from townsfolk.attributes.api import Attributes
from townsfolk.attributes.engine import stream
from townsfolk.people.batch import Batch
from townsfolk.study.load import load_study
from townsfolk.study.totals import size_study
from townsfolk.synth import blocks

ZONES = [f"Z{number}" for number in range(6)]
OLD = BANDS | {"25-44": 1300, "65-79": 2600}  # The ages of the zones of odd number.


def by_zone(header, figures):
    return table(
        f"zone,{header}", {(zone, k): v for i, zone in enumerate(ZONES) for k, v in figures(i).items()}
    )


def write_region(folder, **tables):
    cars = by_zone(
        "cars,households", lambda i: CARS | {"No car": 1000 + 60 * i, "3 or more cars": 300 - 60 * i}
    )
    structure = {
        "age": by_zone("age,people", lambda i: OLD if i % 2 else BANDS),
        "size": by_zone("household size,households", lambda i: SIZES),
        "crosswalk": "zone,district\n" + "".join(f"{zone},D{i // 3}\n" for i, zone in enumerate(ZONES)),
    }
    return write_study(folder, '[zones]\ncrosswalk = "crosswalk.csv"\n', cars=cars, **(structure | tables))


def by_district():
    return table(
        "district,employment,people", {(d, k): 3 * n for d in ("D0", "D1") for k, n in EMPLOYMENT.items()}
    )


@pytest.fixture(params=[250_000, 5000, 1500], ids=["one batch", "a batch for each zone", "zones in parts"])
def batching(request, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_UNITS", request.param)
    monkeypatch.setattr(stream, "_HELD_BYTES", 100_000)


def test_zones_and_districts_are_both_met(tmp_path, batching):
    population = townsfolk.synthesize(write_region(tmp_path, employment=by_district()), seed=1)
    assert misses(population, "cars").max() == 0
    assert misses(population, "employment").max() <= 1
    retired = counts(frames(population)[0].filter(employment="Retired"), "zone")
    assert retired["Z1"] > 1.5 * retired["Z0"]  # Not an equal share of the district's.


def test_a_national_cross_table_and_each_zone_s_totals_are_both_met(tmp_path, batching):
    local = by_zone("employment,people", lambda i: {"Employed": 3000 + 200 * i, "Inactive": 5100 - 200 * i})
    cells = {
        ("16-44", "Employed"): 9000,
        ("16-44", "Inactive"): 10_500,
        ("45+", "Employed"): 12_000,
        ("45+", "Inactive"): 17_100,
    }
    study = write_region(tmp_path, local=local, national=table("age,employment,people", cells))
    population = townsfolk.synthesize(study, seed=1)
    assert misses(population, "local").max() <= 1
    assert misses(population, "national").max() <= 3


def test_the_parts_of_an_unzoned_study_add_up_to_shares_and_means(tmp_path, batching):
    settings = '[attributes.income]\nunit = "household"\nmin = 0\nmax = 300000\n'
    settings += '[[tables]]\nfile = "mean.csv"\nmeasure = "mean"\nof = "income"\nunit = "household"\n'
    tenure = table("tenure,percent of households", {"Owned": 65, "Rented": 35})
    _, homes = frames(build(tmp_path, settings, tenure=tenure, mean="mean\n40000\n"))
    assert counts(homes, "tenure") == {"Owned": 2730, "Rented": 1470}
    assert homes["income"].mean() == pytest.approx(40_000, rel=0.003)


def test_the_number_of_workers_changes_nothing(tmp_path, batching):
    study = write_region(tmp_path, employment=by_district())
    one, three = (frames(townsfolk.synthesize(study, seed=1, workers=n))[0] for n in (1, 3))
    assert one.equals(three)


def test_a_change_in_some_zones_leaves_the_others_alone(tmp_path):
    before = frames(townsfolk.synthesize(write_region(tmp_path), seed=1))[1]
    path, others = tmp_path / "cars.csv", ~col("zone").is_in(["Z0", "Z1"])
    path.write_text(path.read_text().replace("Z0", "swapped").replace("Z1", "Z0").replace("swapped", "Z1"))
    after = frames(townsfolk.synthesize(tmp_path, seed=1))[1]
    assert not before.equals(after)
    assert before.filter(others).equals(after.filter(others))


def test_a_rebuilt_zone_takes_what_its_district_has_left(tmp_path):
    study, run = write_region(tmp_path / "study", employment=by_district()), tmp_path / "run"
    before = frames(townsfolk.synthesize(study, seed=1, output=run))[0]
    population = townsfolk.synthesize(study, seed=2, output=run, rebuild=["Z1"])
    after, others = frames(population)[0], col("zone") != "Z1"
    assert before.filter(others).equals(after.filter(others))
    assert not before.filter(~others).equals(after.filter(~others))
    assert misses(population, "employment").max() <= 1
    assert misses(population, "cars").max() == 0


@pytest.mark.parametrize("by", ["zone", "district"])
def test_batches_may_lack_households_or_be_empty(tmp_path, by):
    """As a zone that holds only a prison does."""
    tables = {
        "tenure": table(
            "district,tenure,households", {(d, k): 6300 for d in ("D0", "D1") for k in ("Owned", "Rented")}
        )
    }
    study = write_region(tmp_path, employment=by_district(), **(tables if by == "district" else {}))
    persons = pl.DataFrame({"age": [30, 50], "sex": "Male", "_zone": 0}).with_columns(
        household_id=pl.lit(None, pl.Int64), relationship=pl.lit(None, pl.String)
    )
    homes = pl.DataFrame(schema={"household_id": pl.Int64, "size": pl.Int16, "_zone": pl.UInt32})
    batches = [
        Batch(persons=frame.cast({"_zone": pl.UInt32}), households=homes)
        for frame in (persons, persons.clear())
    ]
    prison, nothing = Attributes(size_study(load_study(study))).assign(batches, seed=1)
    assert prison.persons["employment"].count() == 2
    assert (nothing.persons.columns, nothing.households.height) == (prison.persons.columns, 0)
