"""`townsfolk synth --model`, as real processes against a loopback provider."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import polars as pl
import pytest
from support.batches import answer_batch
from support.demographer import Demographer, count_asked, home
from support.providers import KEY, Failure
from support.studies import write_study

import townsfolk
from townsfolk.errors import InputError, ModelError, WaitingForReplies
from townsfolk.study.load import load_study
from townsfolk.study.totals import size_study

HOSTED, BATCH = "openai:gpt-4o", "batch:openai:gpt-4o"
TABLES = ("persons.csv", "households.csv", "fit.csv")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return townsfolk.init(tmp_path_factory.mktemp("study"), example="newcastle")


@pytest.fixture(scope="module")
def demographer(study):
    return Demographer(size_study(load_study(study, households=800)))


@pytest.fixture
def server(server, demographer):
    server.respond = demographer
    return server


def start(study, run, options, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "townsfolk", "synth", study, "-o", run, *options.split()],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Ignored in a background job.
    )


def finish(process):
    said = process.communicate()[0]
    assert "Traceback" not in said
    return process.returncode, said


def tables(run):
    return [(run / name).read_bytes() for name in TABLES]


def usage(run):
    return json.loads((run / "run.json").read_text())["model"]


@pytest.mark.parametrize(("stop", "lost"), [(signal.SIGKILL, 1), (signal.SIGINT, 0)])
def test_a_stopped_run_resumes_to_the_same_bytes(study, server, demographer, tmp_path, stop, lost):
    """The command has no seed, and is stopped with its fourth call in flight."""
    options, run, release = f"--households 60 --method feedback --model {HOSTED}", tmp_path, threading.Event()
    server.respond = lambda request: (len(server.calls) < 4 or release.wait(60)) and demographer(request)
    process = start(study, run, options)
    while len(server.calls) < 4:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    process.send_signal(stop)
    assert stop == signal.SIGKILL or any("already paid for" in line for line in process.stdout)
    release.set()
    assert finish(process)[0] != 0
    assert not (run / "run.json").exists()
    with (run / "journal.jsonl").open("a") as journal:
        journal.write('{"format_version": 1, "key": "to')

    assert finish(start(study, run, options))[0] == 0
    assert (len(server.calls), usage(run)["calls"], usage(run)["replayed_calls"]) == (6 + lost, 6, 4 - lost)
    seed = json.loads((run / "run.json").read_text())["seed"]
    townsfolk.synthesize(
        study, output=run / "whole", households=60, method="feedback", model=HOSTED, seed=seed
    )
    assert tables(run) == tables(run / "whole")


def test_the_cap_stops_a_run_that_then_goes_on_replays_and_lends_its_pool(study, server, tmp_path):
    options, run = f"--households 800 --seed 1 --model {HOSTED}", tmp_path / "run"
    status, said = finish(start(study, run, f"{options} --max-cost 0.1"))
    assert (status, "higher --max-cost" in said) == (1, True)
    paid = len(server.calls)

    settings = {"households": 800, "seed": 1}
    record = townsfolk.synthesize(study, output=run, model=HOSTED, **settings).record
    assert 0 < paid == record["model"]["replayed_calls"] < len(server.calls) == record["model"]["calls"] <= 60
    assert record["pool"]["shares"]["model"] > 0.5
    assert not [path for path in run.rglob("*.*") if KEY.encode() in path.read_bytes()]

    first = tables(run)
    status, said = finish(start(study, run, f"{options} --offline", OPENAI_API_KEY=""))
    assert status == 0, said
    townsfolk.synthesize(study, output=tmp_path / "again", pool=run, **settings)
    assert tables(run) == tables(tmp_path / "again") == first
    assert len(server.calls) == record["model"]["calls"]


def test_batch_files_and_then_an_edited_profile(study, demographer, tmp_path):
    status, said = finish(start(study, tmp_path, f"--households 3000 --seed 1 --model {BATCH}"))
    assert (status, "replies.jsonl" in said) == (3, True)
    for _ in range(4):
        answer_batch(tmp_path, demographer)
        try:
            before = townsfolk.synthesize(study, output=tmp_path, households=3000, model=BATCH)
            break
        except WaitingForReplies:
            continue

    def young_mothers(population):
        persons = population.persons
        mothers = persons.filter(pl.col("relationship").is_in(["Head", "Spouse", "Partner"]), sex="Female")
        pairs = mothers.join(persons.filter(relationship="Child"), on="household_id")
        return (pairs["age"] - pairs["age_right"] < 30).mean()

    usual = young_mothers(before)
    (tmp_path / "profile/mother_age_at_birth.csv").write_text(
        "age_at_birth,percent\n19 or less,15\n20 to 24,40\n25 to 29,30\n30 to 34,10\n35 to 39,5\n"
    )
    with pytest.raises(InputError, match=r"mother_age_at_birth.csv has been edited"):
        townsfolk.synthesize(study, output=tmp_path, households=3000, model=BATCH)
    after = townsfolk.synthesize(study, output=tmp_path, households=3000, pool=tmp_path, seed=1)
    assert usual < 0.65 < 0.75 < young_mothers(after)


def test_a_model_that_fails_is_an_error_and_not_a_run_from_the_prior(study, server, tmp_path):
    server.respond = lambda request: Failure("key")
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        townsfolk.synthesize(study, output=tmp_path, households=800, model=HOSTED)
    assert not (tmp_path / "persons.csv").exists()


def test_a_real_weak_model_writes_a_little_of_a_population_that_still_fits(study, tmp_path):
    options = "--households 5000 --seed 1 --model local:HuggingFaceTB/SmolLM2-135M-Instruct"
    status, said = finish(start(study, tmp_path, options, TOWNSFOLK_THREADS="1"))
    assert status == 0, said
    assert "The model was not trusted" in said
    assert 0 < json.loads((tmp_path / "run.json").read_text())["pool"]["shares"]["model"] < 0.25
    fit = pl.read_csv(tmp_path / "fit.csv")
    assert (fit["target"] - fit["achieved"]).abs().sum() < 0.01 * fit["target"].sum()


def test_zones_share_one_bill(demographer, tmp_path):
    def calls(zones):
        study = write_study(
            tmp_path / str(zones),
            age="zone,0-17,18-64,65+\n" + "".join(f"Z{n},200,600,200\n" for n in range(zones)),
            sex="zone,Female,Male\n" + "".join(f"Z{n},510,490\n" for n in range(zones)),
        )
        population = townsfolk.synthesize(study, model=demographer, seed=1)
        assert population.persons["zone"].n_unique() == zones
        return population.record["model"]["calls"]

    assert calls(2) == calls(20)


SETTINGS = """
context = "Boats are common. {rules}"
prompt = "Homes of {place}. {context} {schema} {rules}"
schema = "household.json"
sampling = { temperature = 0.4 }
rules = { adult_heads = { when = { relationship = "Head" }, then = { age = "30+" } } }
attributes = { boats = { unit = "household", min = 0, max = 3, applies_to = {} } }
"""
MEMBER = {"properties": {"age": {"type": "integer"}, "swims": {"enum": ["Yes", "No"]}}}


def test_a_study_s_own_prompt_schema_attributes_and_rules_reach_the_model(tmp_path):
    study = write_study(tmp_path, SETTINGS, sex="sex,percent\nFemale,51\nMale,49\n")
    schema = {
        "type": "object",
        "properties": {"household": {"type": "array", "items": {"type": "object"} | MEMBER}},
    }
    (study / "household.json").write_text(json.dumps(schema))
    requests = []

    def model(request):
        requests.append(request)
        household = home(f"Head {25 if len(requests) == 1 else 35} Male", boats=2)
        household["members"][0]["swims"] = "No"
        return {"households": [household] * count_asked(request)}

    population = townsfolk.synthesize(
        study, households=4, place="Eel Pie", model=model, method="feedback", seed=1
    )
    assert requests[0].prompt.startswith("Homes of Eel Pie. Boats are common. {rules} ")
    assert (requests[0].temperature, population.record["model"]["errors"]["rule"]) == (0.4, 4)
    assert population.persons.select("age", "swims").rows() == [(35, "No")] * 4
    assert population.households["boats"].to_list() == [2] * 4
