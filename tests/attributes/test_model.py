"""A model's estimates: used where they hold up, and kept for reruns."""

import json
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from polars import col
from support.attributes import CARS, build, counts, frames, table, write_town
from support.batches import answer_batch
from support.demographer import Demographer

import townsfolk
from townsfolk.errors import InputError, ModelError, WaitingForReplies
from townsfolk.study.load import load_study
from townsfolk.study.totals import size_study

PETS = table("pet,households", {"Cat": 1400, "Dog": 1400, "Fish": 1400})
SAVED = Path(__file__).parent / "saved_v1"


def cats_for_the_old(group, answer):
    old = re.search(r"age of the head: (65|75)", group)
    return {"Cat": 80, "Dog": 10, "Fish": 10}[answer] if old else {"Cat": 20, "Dog": 40, "Fish": 40}[answer]


@pytest.fixture(scope="module")
def expert(tmp_path_factory):
    """Makes a model that writes good households, and gives `percent(group, answer)` for attributes."""
    demographer = Demographer(size_study(load_study(write_town(tmp_path_factory.mktemp("town")))))

    def make(percent):
        def model(request):
            if not request.prompt.startswith("Estimate how"):
                return demographer(request)
            answers = re.findall(r'^\d+\. "(.*?)"', request.prompt, re.MULTILINE)
            groups = re.findall(r"^(g\w+) = (.*)", request.prompt, re.MULTILINE)
            if percent is None:
                rng = np.random.default_rng(zlib.crc32(request.prompt.encode()))
                return {
                    key: rng.multinomial(100, [1 / len(answers)] * len(answers)).tolist() for key, _ in groups
                }
            if isinstance(percent, list):
                return {key: np.roll(percent, sorted(groups).index((key, g))).tolist() for key, g in groups}
            return {key: [percent(group, answer) for answer in answers] for key, group in groups}

        return model

    return make


def cat_owners(population):
    """The share of households with a cat, where the head is old."""
    heads = frames(population)[0].filter(col("relationship") == "Head", col("age") >= 65)
    return (heads["pet"] == "Cat").mean()


def test_an_estimate_shapes_an_attribute_and_a_rerun_needs_no_model(tmp_path, expert):
    options = {"model": expert(cats_for_the_old), "output": tmp_path / "run"}
    first = build(tmp_path / "study", None, options, pet=PETS)
    assert cat_owners(first) > 0.7
    assert set(counts(frames(first)[1], "pet").values()) == {1400}
    assert any(re.match("pet depends on .* from the model", note) for note in first.record["notes"])
    again = townsfolk.synthesize(tmp_path / "study", seed=1, pool=tmp_path / "run")
    assert frames(again)[1]["pet"].cast(str).equals(frames(first)[1]["pet"].cast(str))


@pytest.mark.parametrize(
    ("percent", "why"),
    [
        (None, "answered differently"),
        ([70, 20, 10], "answered differently"),
        (lambda group, answer: 50, "did not add up"),
        (lambda group, answer: "many", "not in the form"),
    ],
)
def test_a_weak_model_changes_nothing(tmp_path, expert, percent, why):
    population = build(tmp_path, None, {"model": expert(percent)}, pet=PETS)
    assert any(why in note for note in population.record["notes"])
    assert any("pet is assumed to be independent" in note for note in population.record["notes"])


def test_a_model_that_is_steadily_wrong_about_a_known_topic_is_not_used(tmp_path, expert):
    def cars_for_loners(group, answer):
        return 100 * (answer == ("3 or more cars" if "One-person" in group else "No car"))

    population = build(
        tmp_path, None, {"model": expert(cars_for_loners)}, cars=table("cars,households", CARS)
    )
    assert any("further from the built-in knowledge" in note for note in population.record["notes"])


def test_a_model_cannot_give_a_child_a_job(tmp_path, expert):
    def percent(group, answer):
        working = 85 if re.search(r" (25|35|45) to", group) else 10
        return working if answer == "Employed" else 100 - working

    figures = table("employment,people", {"Employed": 4500, "Not employed": 5500})
    population = build(tmp_path, None, {"model": expert(percent)}, employment=figures)
    assert any(
        re.match("employment depends on .* from the model", note) for note in population.record["notes"]
    )
    assert frames(population)[0].filter(employment="Employed")["age"].min() == 15


def test_a_model_supplies_the_shares_that_no_table_has(tmp_path, expert):
    settings = '[attributes.pet]\nunit = "household"\nvalues = ["Cat", "Dog", "Fish"]\n'
    population = build(tmp_path, settings, {"model": expert(cats_for_the_old)})
    assert cat_owners(population) == pytest.approx(0.8, abs=0.03)
    with pytest.raises(ModelError, match="estimate of pet cannot be used"):
        build(tmp_path, settings, {"model": expert(None)})


def test_batch_files_ask_about_attributes_in_the_first_round(tmp_path, expert):
    options = {"model": "batch:openai:gpt-4o", "output": tmp_path / "run"}
    with pytest.raises(WaitingForReplies):
        build(tmp_path / "study", None, options, pet=PETS)
    assert (tmp_path / "run/requests.jsonl").read_text().count("Estimate how pet") == 2
    answer_batch(tmp_path / "run", expert(cats_for_the_old))


@pytest.fixture
def saved(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "propose/model/saved_v1", tmp_path / "run")
    return Path(shutil.copy(SAVED / "attributes.json", tmp_path / "run/pool"))


def test_a_stored_estimate_opens(tmp_path, saved):
    assert cat_owners(build(tmp_path / "study", None, {"pool": tmp_path / "run"}, pet=PETS)) > 0.7


def test_an_estimate_of_other_categories_is_set_aside(tmp_path, saved):
    population = build(tmp_path / "study", None, {"pool": tmp_path / "run"}, pet=PETS.replace("Fish", "Bird"))
    assert any("other groups or categories" in note for note in population.record["notes"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("80.0", "-1", "from 0 to 100"),
        ("{", "[", "is damaged"),
        ('version": 1', 'version": 2', "later version"),
    ],
)
def test_a_spoiled_file_is_named(tmp_path, saved, old, new, message):
    assert json.loads(saved.read_text())["format_version"] == 1
    saved.write_text(saved.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=rf"attributes\.json.*{message}"):
        build(tmp_path / "study", None, {"pool": tmp_path / "run"}, pet=PETS)
