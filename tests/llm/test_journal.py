"""Resuming and replaying, with real processes and real signals."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from support.asking import ask, echo, questions

from townsfolk.errors import InputError, ModelError
from townsfolk.llm import Request, open_session, resume_seed

MODEL = "openai:gpt-4o"
RUN = f"""
import sys, pathlib
from support.asking import ask, questions
from townsfolk.progress import listener
listener.set(lambda stage, *_: print(stage, flush=True))
ask({MODEL!r}, questions(12), pathlib.Path(sys.argv[1]), concurrency=2)
print(sorted({{"pydantic_ai", "openai", "genai_prices", "xllamacpp"}} & set(sys.modules)))
"""


def start(folder, **environment):
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), **environment}
    return subprocess.Popen(
        [sys.executable, "-c", RUN, folder],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Ignored in a background job.
    )


@pytest.fixture
def stalled(server, tmp_path):
    """A run with five replies journaled and two calls in flight, and the event that answers them."""
    release = threading.Event()

    def respond(request):
        if request.seed >= 5:
            release.wait(60)
        return {"said": request.prompt}

    server.respond = respond
    with start(tmp_path) as process:
        while len(server.calls) < 7:
            assert process.poll() is None
            time.sleep(0.02)
        yield process, release
        release.set()
        process.kill()


def test_a_killed_run_resumes_past_a_torn_line_and_pays_for_no_reply_twice(server, stalled, tmp_path):
    process, release = stalled
    with pytest.raises(ModelError, match="Another townsfolk run"):
        ask(MODEL, questions(12), tmp_path)
    process.kill()
    process.wait()
    release.set()
    journal = tmp_path / "journal.jsonl"
    journal.write_bytes(journal.read_bytes() + journal.read_bytes()[:90])

    replies, record = ask(MODEL, questions(12), tmp_path)
    assert [reply.data["said"] for reply in replies] == [f"question {n}" for n in range(12)]
    assert sorted(call.request.seed for call in server.calls[7:]) == list(range(5, 12))
    assert (record["calls"], record["replayed_calls"]) == (12, 5)
    assert ask(MODEL, questions(12), tmp_path, offline=True) == (replies, record | {"replayed_calls": 12})


def test_ctrl_c_keeps_the_calls_in_flight_and_starts_no_more(server, stalled, tmp_path):
    process, release = stalled
    process.send_signal(signal.SIGINT)
    assert any("already paid for" in line for line in process.stdout)
    release.set()
    assert process.wait() != 0
    assert len(server.calls) == 7
    assert ask(MODEL, questions(7), tmp_path, offline=True)[1]["replayed_calls"] == 7


def test_a_replay_needs_no_key_and_imports_no_client(server, tmp_path):
    ask(MODEL, questions(12), tmp_path)
    printed, _ = start(tmp_path, OPENAI_API_KEY="").communicate()
    assert printed == "[]\n"
    assert len(server.calls) == 12


def test_offline_calls_nothing(server, tmp_path):
    with pytest.raises(ModelError, match="lacks 2 of the replies"):
        ask(MODEL, questions(2), tmp_path, offline=True)
    assert not server.calls


def test_a_journal_cut_at_any_byte_loses_only_the_torn_reply(tmp_path):
    ask(echo, questions(2), tmp_path)
    journal = tmp_path / "journal.jsonl"
    whole = journal.read_bytes()
    for cut in range(len(whole)):
        journal.write_bytes(whole[:cut])
        assert ask(echo, questions(2), tmp_path)[1]["replayed_calls"] == whole[: cut + 1].count(b"\n")
        assert journal.read_bytes() == whole


def test_a_reply_answers_only_the_same_request_to_the_same_model(server, tmp_path):
    same = Request(prompt="p")
    ask(MODEL, [same, same], tmp_path)
    changes = [{"seed": 1}, {"system": "s"}, {"temperature": 0}, {"max_tokens": 9}]
    ask(MODEL, [same, *(Request(prompt="p", **change) for change in changes)], tmp_path)
    ask("openai:gpt-4o-mini", [same], tmp_path)
    assert len(server.calls) == 1 + len(changes) + 1


def test_a_drawn_seed_is_found_again(tmp_path):
    seed = resume_seed(tmp_path, None)
    with open_session(echo, tmp_path, seed=seed) as session:
        assert not list(tmp_path.iterdir())
        session.ask(questions(1))
    assert (resume_seed(tmp_path, None), resume_seed(tmp_path, 3)) == (seed, 3)


def test_a_stored_journal_of_version_1_replays(tmp_path):
    shutil.copy(Path(__file__).with_name("journal_v1.jsonl"), tmp_path / "journal.jsonl")
    replies, record = ask(MODEL, questions(2), tmp_path, offline=True)
    assert [reply.data for reply in replies] == [{"said": "question 0"}, {"said": "question 1"}]
    assert (record["errors"]["api"], resume_seed(tmp_path, None)) == (1, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear diary\n", "line 1: this is not a journal entry"),
        ('{"format_version": 2}\n', "later version"),
        ('{"format_version": 1, "seed": 1}\noops\n{"format_version": 1, "seed": 2}\n', "line 2"),
    ],
)
def test_a_file_that_is_not_our_journal_is_refused_and_kept(tmp_path, content, cause):
    (tmp_path / "journal.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause):
        ask(echo, questions(1), tmp_path)
    assert (tmp_path / "journal.jsonl").read_text() == content
