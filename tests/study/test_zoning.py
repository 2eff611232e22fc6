import random
from pathlib import Path

import pytest
from support.studies import write_study

from townsfolk.errors import InputError
from townsfolk.study.load import load_study

SEXES = "zone,Female,Male\n011,11,12\n012,21,22\n021,31,32\n"
SIZES = "zone,1 person,2 people\n021,3,30\n011,1,11\n012,3,20\n"
AGES = "district,0-17,18+\nSouth,13,50\nNorth,16,50\n"
CROSSWALK = "zone,district\n011,North\n012,North\n021,South\n"
NESTED = [("North", "011"), ("North", "012"), ("South", "021")]


def test_rows_are_aligned_whatever_their_order(tmp_path: Path) -> None:
    for name, tables in {"one": {"a": SEXES, "b": SIZES}, "two": {"a": SIZES, "b": SEXES}}.items():
        study = load_study(write_study(tmp_path / name, **tables))
        assert study.zones.codes("zone") == ("011", "012", "021")
        assert {t.unit: t.values[:, 1].tolist() for t in study.targets}["household"] == [11, 20, 30]


@pytest.mark.parametrize("name", ["crosswalk", "geography"])
def test_a_crosswalk_is_recognized_and_gives_each_table_its_level(tmp_path: Path, name: str) -> None:
    study = load_study(write_study(tmp_path, sexes=SEXES, ages=AGES, **{name: CROSSWALK}))
    assert study.zones.table.rows() == NESTED
    ages, sexes = study.targets
    assert (ages.level, ages.zones, ages.values[:, 0].tolist()) == ("district", ("North", "South"), [16, 13])
    assert sexes.level == "zone"


def test_codes_that_lost_their_leading_zeros_still_match(tmp_path: Path) -> None:
    study = load_study(write_study(tmp_path, a=SIZES.replace("\n0", "\n"), b=SEXES))
    assert study.zones.codes("zone") == ("011", "012", "021")


def test_a_crosswalk_in_another_letter_case_is_recognized(tmp_path: Path) -> None:
    tables = {"sexes": SEXES.replace("\n0", "\nE0"), "geography": CROSSWALK.replace("\n0", "\ne0")}
    assert load_study(write_study(tmp_path, **tables)).zones.codes("district") == ("North", "South")


def test_an_office_lookup_with_names_smaller_zones_and_other_places(tmp_path: Path) -> None:
    lookup = (
        "OACD,MSOACD,MSOANM,WDCD,LADCD,LADNM,ObjectId\n"
        "a,011,Hill,W1,N,North,1\nb,011,Hill,W2,N,North,2\nc,012,Vale,W2,N,North,3\n"
        "d,021,Port,W3,S,South,4\ne,031,Moor,W3,E,East,5\n"
    )
    study = load_study(write_study(tmp_path, sexes=SEXES, ages=AGES, lookup=lookup))
    assert study.zones.table.rows() == NESTED
    assert any("MSOACD '011' is in both WDCD 'W1' and 'W2'" in note for note in study.notes)


def test_two_crosswalks_chain(tmp_path: Path) -> None:
    regions = "district,region\nNorth,All\nSouth,All\n"
    study = load_study(write_study(tmp_path, sexes=SEXES, lookup1=CROSSWALK, lookup2=regions))
    assert study.zones.table.columns == ["region", "district", "zone"]


def test_numbered_levels_are_told_apart(tmp_path: Path) -> None:
    tables = {
        "sexes": "zone,Female,Male\n1,1,2\n2,3,4\n10,5,6\n",
        "ages": "area,0-17,18+\n1,3,7\n2,4,7\n",
        "crosswalk": "TAZ,TRACT\n1,1\n2,1\n10,2\n",
    }
    study = load_study(write_study(tmp_path, **tables))
    assert [(t.level, t.zones) for t in study.targets] == [("TRACT", ("1", "2")), ("zone", ("1", "2", "10"))]


@pytest.mark.parametrize(("rows", "totals"), [("021,3,4\n011,1,2\n", [3, 0, 7]), ("021,3,4\n", [0, 0, 7])])
def test_zones_missing_from_a_list_of_communal_residents_have_none(tmp_path, rows, totals) -> None:
    settings = '[[tables]]\nfile = "halls.csv"\nuniverse = { residence = "communal" }'
    halls = "zone,Female,Male\n" + rows
    study = load_study(write_study(tmp_path, settings, sexes=SEXES, halls=halls))
    assert study.targets[0].values.sum(axis=1).tolist() == totals


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"sizes": SIZES.replace("012,3,20\n", "")}, r"sizes\.csv has no row for .*: '012'\."),
        ({"sizes": SIZES.replace("012", "013")}, r"lacks: '01[23]'\."),
        ({"ages": AGES}, "Add a crosswalk"),
        ({"crosswalk": CROSSWALK + "012,South\n"}, "zone '012' is in both district 'North' and 'South'"),
        ({"crosswalk": CROSSWALK.replace("012,North\n", "")}, r"crosswalk\.csv lacks: '012'\."),
        ({"ages": AGES, "crosswalk": CROSSWALK + "022,South\n"}, r"ages\.csv covers zones .*: '022'\."),
        ({"ages": AGES, "crosswalk": CROSSWALK.replace("012,North", "012,")}, "'012' has no district"),
        ({"sizes": "zone,1 person,2 people\n021,3,30\n"}, "only the zone 021"),
        ({"sizes": SIZES.replace("30", "lots")}, r"sizes\.csv, row 2"),
    ],
)
def test_zones_that_do_not_fit_are_named(tmp_path: Path, tables: dict[str, str], message: str) -> None:
    with pytest.raises(InputError, match=message):
        load_study(write_study(tmp_path, sexes=SEXES, **tables))


def test_the_one_geojson_beside_zoned_tables_is_the_map(tmp_path: Path) -> None:
    (write_study(tmp_path, sexes=SEXES) / "zones.geojson").write_text("{}")
    assert load_study(tmp_path).boundaries == tmp_path / "zones.geojson"


@pytest.mark.parametrize(
    ("settings", "tables", "level"),
    [('seed_area = "district"', {}, "zone"), ("", {"sexes": SEXES, "crosswalk": CROSSWALK}, "district")],
)
def test_a_table_by_district_is_by_zone_although_the_sample_has_districts(tmp_path, settings, tables, level):
    people = "hh_id,age,sex,district\n1,30,F,North\n1,3,M,North\n2,70,M,South\n"
    write_study(tmp_path, f'[sample]\npersons = "people.csv"\n{settings}', people=people, ages=AGES, **tables)
    ages = load_study(tmp_path).targets[0]
    assert (ages.level, ages.zones, ages.variables) == (level, ("North", "South"), {"age"})


def test_a_damaged_crosswalk_is_refused_or_leaves_every_figure_in_its_zone(tmp_path: Path) -> None:
    rng, outcomes = random.Random(1), set()
    for _ in range(80):
        rows = [[zone, district, "All"] for district, zone in NESTED]
        for _ in range(rng.randint(1, 3)):
            if rng.random() < 0.4:
                rows.append(list(rng.choice(rows)))
            rng.choice(rows)[rng.randrange(3)] = rng.choice(["", "011", "021", "North", "South", "New"])
        crosswalk = "zone,district,region\n" + "".join(",".join(row) + "\n" for row in rows)
        try:
            study = load_study(write_study(tmp_path, sexes=SEXES, ages=AGES, crosswalk=crosswalk))
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        figures = [dict(zip(t.zones, t.values[:, 0], strict=True)) for t in study.targets]
        assert figures == [{"North": 16, "South": 13}, {"011": 11, "012": 21, "021": 31}], crosswalk
        assert study.zones.table.null_count().sum_horizontal().item() == 0, crosswalk
    assert outcomes == {"refused", "read"}
