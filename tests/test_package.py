"""The public names, and what importing them costs."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support.commands import run_townsfolk

import townsfolk


def modules_loaded_by(*arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["-c", "import townsfolk"], ["-m", "townsfolk", "--help"]])
def test_starting_up_loads_nothing_heavy(arguments):
    loaded = modules_loaded_by(*arguments)
    assert "townsfolk.errors" in loaded
    assert not loaded & {"numpy", "polars", "numba", "pydantic", "rich"}


def test_a_check_loads_neither_the_solver_nor_a_models_client():
    example = Path(townsfolk.__file__).parent / "examples/newcastle"
    assert not modules_loaded_by("-m", "townsfolk", "check", example) & {"numba", "pydantic_ai"}


@pytest.mark.parametrize("name", townsfolk.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(townsfolk, name).__name__ == name
    assert getattr(townsfolk, name).__doc__
    assert f"`{name}" in (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")


def test_other_names_are_not_public():
    assert not hasattr(townsfolk, "load_study")
    assert set(dir(townsfolk)) == {*townsfolk.__all__, "__version__"}


def test_the_command_gives_the_installed_version():
    done = run_townsfolk("--version")
    assert (done.returncode, done.stdout) == (0, f"townsfolk {version('townsfolk')}\n")


def test_a_tilde_in_a_path_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    townsfolk.init("~/city", example="newcastle")
    townsfolk.init("~/poll", example="mid2017")
    townsfolk.synthesize("~/city", output="~/run", households=50, seed=1)
    townsfolk.export("~/run", to="matsim", output="~/matsim")
    townsfolk.compare("~/city", output="~/grid", households=50, seed=1)
    townsfolk.survey("~/poll", output="~/answers", population="~/run", questions="walking", seed=1)
    assert townsfolk.evaluate("~/city", "~/run").summary["households"] == 50
    assert townsfolk.check("~/poll").personas > 0
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
