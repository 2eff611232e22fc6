import gzip

import numpy as np
import pandas as pd
import pytest
import yaml
from support.projects import CONTROLS, edit_table, write_project

from townsfolk.errors import InputError
from townsfolk.study.conflicts import find_conflicts
from townsfolk.study.populationsim import control_values, is_project, read_project, smallest_geography
from townsfolk.study.populationsim.tables import read_csv
from townsfolk.study.tables.files import read_records


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path)


def summary(study):
    pool = study.sample.pool
    return [t.values.tolist() for t in study.targets], pool.households.rows(), pool.persons.rows()


def conflicts(project):
    return [conflict.message for conflict in find_conflicts(read_project(project))]


def test_controls_become_tables_at_their_levels(project):
    study = read_project(project)
    assert is_project(project) and not is_project(project / "data")
    assert study.zones.table.row(7) == ("1", "700", "13", "8")
    found = {t.name: (t.unit, t.level, t.measure, t.importance) for t in study.targets}
    assert found["size_1"] == ("household", "zone", "count", 5)
    assert found["young"] == ("person", "zone", "count", 1)
    assert found["cars"] == ("household", "REGION", "sum", 0.5)
    assert not study.targets[0].variables and study.targets[0].values.tolist() == [[60]] * 8
    assert (study.sample.seed_level, study.sample.max_expansion) == ("PUMA", 30)
    assert {"source_PUMA", "source_WGTP", "NP"} <= set(study.sample.pool.households.columns)
    assert not study.notes and not conflicts(project)


def test_comments_padding_compression_and_row_order_change_nothing(project):
    expected = summary(read_project(project))
    edit_table(project, "TRACT_control_data", lambda t: t[::-1].assign(TRACT=t.TRACT.map("{:06}".format)))
    edit_table(project, "persons", lambda t: t.astype({"hhnum": float}))
    controls = project / "configs/controls.csv"
    lines = controls.read_text().splitlines()
    edited = [
        "# Région, 2030",
        "",
        lines[0],
        f"{lines[1]} # the total",
        "#a,b,c,d,e,f,g",
        ",,,,,",
        *lines[2:],
    ]
    controls.write_bytes("\r\n".join(edited).encode("cp1252"))
    seeds, settings = project / "data/households.csv", project / "configs/settings.yaml"
    seeds.with_suffix(".csv.gz").write_bytes(gzip.compress(seeds.read_bytes()))
    settings.write_text(settings.read_text().replace("households.csv", "households.csv.gz"))
    assert summary(read_project(project)) == expected


def test_a_layer_overrides_the_settings_that_it_inherits(project):
    (project / "configs_2030").mkdir()
    (project / "configs_2030/settings.yaml").write_text("inherit_settings: True\nmax_expansion_factor: 4\n")
    study = read_project(project / "configs_2030")
    assert study.sample.max_expansion == 4 and len(study.targets) == len(CONTROLS)
    (project / "configs/settings.yaml").write_text("inherit_settings: settings.yaml\n")
    with pytest.raises(InputError, match="already a layer"):
        read_project(project)


def test_controls_can_be_counted_in_another_tools_output(project):
    values = control_values(project, "households", read_records(pd.DataFrame({"NP": [1, 4]})))
    assert values.to_dict(as_series=False) == {
        "_control_1": [1, 0],
        "_control_2": [0, 0],
        "_control_3": [0, 1],
    }
    assert smallest_geography(project) == "TAZ"


def test_keep_columns_apply_after_renaming(project):
    path = project / "configs/settings.yaml"
    settings = yaml.safe_load(path.read_text())
    settings["input_table_list"][0] |= {"index_col": "hh_id", "keep_columns": ["PUMA", "WGTP", "NP", "TEN"]}
    path.write_text(yaml.safe_dump(settings))
    with pytest.raises(InputError, match=r"row 9 \(cars\): `households.VEH` is not a column"):
        read_project(project)


def test_settings_that_are_not_applied_are_reported(tmp_path):
    write_project(tmp_path, min_expansion_factor=0.5, max_expansion_facter=3, USE_NUMBA=True)
    misspelled, unsupported = read_project(tmp_path).notes
    assert "min_expansion_factor is not supported" in unsupported
    assert "Did you mean 'max_expansion_factor'" in misspelled
    with pytest.raises(InputError, match="'repop_balancing' is not supported"):
        read_project(write_project(tmp_path, run_list={"steps": ["repop_balancing"]}))


def test_controls_that_do_not_add_up_within_a_level(project):
    edit_table(project, "TAZ_control_data", lambda t: t.assign(size_2=t.size_2 + (t.TAZ == 3)))
    [message] = conflicts(project)
    assert message.startswith("In zone 3, size_1 + size_2 + size_3 is 61, but households is 60")


def test_controls_that_do_not_add_up_between_levels(project):
    edit_table(project, "TRACT_control_data", lambda t: t.assign(owners=t.owners - 9 * (t.TRACT == 12)))
    [message] = conflicts(project)
    assert "TRACT 12, owners + renters is 111, but households is 120" in message


def test_some_of_the_categories_cannot_exceed_the_total(tmp_path):
    write_project(tmp_path, CONTROLS[:3])
    assert not conflicts(tmp_path)
    edit_table(
        tmp_path, "TAZ_control_data", lambda t: t.assign(size_1=np.where(t.TAZ == 5, 50, 1), size_2=20)
    )
    [message] = conflicts(tmp_path)
    assert message.startswith("In zone 5, size_1 + size_2 is 70, but households is 60")


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("geo_cross_walk", lambda t: t[1:], r"TAZ_control_data.csv, row 2: TAZ is '1', but .* no such zone"),
        ("geo_cross_walk", lambda t: t.assign(PUMA=[600] * 3 + [700] * 5), "TRACT '11' is in both PUMA"),
        ("TAZ_control_data", lambda t: pd.concat([t, t[:1]]), "row 10: TAZ is '1', as in an earlier row"),
        ("TAZ_control_data", lambda t: t.drop(columns="young"), "no column 'young'"),
        ("TAZ_control_data", lambda t: t.assign(size_1=-1), "cannot be negative"),
        ("TAZ_control_data", lambda t: t.assign(size_1="#DIV/0!"), "row 2.*#DIV/0!"),
        ("households", lambda t: t.assign(NP=[1, "two"] * 200), "households.csv, row 3, NP is 'two'"),
        ("households", lambda t: t.assign(PUMA=600), "no household is from seed area '700'"),
        ("households", lambda t: t[1:], r"persons.csv, row 2.*no such household"),
    ],
)
def test_bad_tables_are_named(project, table, change, message):
    edit_table(project, table, change)
    with pytest.raises(InputError, match=message):
        read_project(project)


def test_a_zone_with_no_controls_is_named(project):
    edit_table(project, "TAZ_control_data", lambda table: table[1:])
    assert "the zones '1' have no controls, and are left out." in " ".join(read_project(project).notes)


def test_a_spreadsheets_not_available_is_an_empty_cell_and_no_comment(project):
    expected = read_project(project).sample.pool.households["VEH"]
    edit_table(project, "households", lambda table: table.assign(TEN=table.TEN.astype(object).fillna("#N/A")))
    assert read_project(project).sample.pool.households["VEH"].equals(expected)


@pytest.mark.parametrize(
    "saving",
    [
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"sep": "\t", "encoding": "utf-16"},
        {"sep": "\t", "decimal": ","},
        {"decimal": ","},
    ],
)
def test_files_that_a_spreadsheet_saved_read_like_the_originals(project, saving):
    edit_table(project, "households", lambda table: table.assign(WGTP=table.WGTP + 0.5, town="Montréal"))
    expected = summary(read_project(project))
    for path in [*project.glob("data/*.csv"), project / "configs/controls.csv"]:
        pd.read_csv(path, comment="#").to_csv(path, index=False, **saving)
    assert summary(read_project(project)) == expected


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (";", ["805", "1,234"], ["805", "1234"]),
        (";", ["805", "1.234"], ["805", "1234"]),
        (";", ["0,5", "1,234", "NA"], ["0.5", "1.234", None]),
        (";", ["1.234,5", "2"], ["1234.5", "2"]),
        (";", ["1 400 000 000,5", "1 234"], ["1400000000.5", "1234"]),
        (";", ["12.10", "007"], ["12.10", "007"]),
        (";", ["01.02.2024", "1,5"], ["01.02.2024", "1,5"]),
        (",", ["805", '"1,234"'], ["805", "1234"]),
        (",", ["805", '"1.234"'], ["805", "1.234"]),
    ],
)
def test_a_columns_figures_show_its_decimal_mark(tmp_path, separator, cells, expected):
    path = tmp_path / "seed.csv"
    path.write_text("".join(f"z{separator}{cell}\n" for cell in ["x", *cells]))
    assert read_csv(path)["x"].to_list() == expected


@pytest.mark.parametrize("cell", ["1,230", "1.230"])
def test_figures_that_could_be_read_two_ways_are_refused_unless_counts_or_text(tmp_path, cell):
    path = tmp_path / "seed.csv"
    path.write_text(f"z;x\n1;{cell}\n")
    with pytest.raises(InputError, match=rf"row 2: in column 'x', '{cell}' could have a decimal mark"):
        read_csv(path)
    assert read_csv(path, counts=True)["x"].to_list() == ["1230"]
    assert read_csv(path, verbatim=["x"])["x"].to_list() == [cell]
