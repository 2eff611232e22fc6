"""The providers' paths, against a loopback server that follows their wire formats."""

import asyncio
import itertools
import socket
import threading
import time

import pytest
from support.asking import ask, questions
from support.providers import KEY, MODELS, Answer, Failure

from townsfolk.errors import InputError, ModelError
from townsfolk.llm import Request

each_provider = pytest.mark.parametrize("model", MODELS.values())

MEMBER = {
    "type": "object",
    "properties": {
        "age": {"type": "integer", "minimum": 0, "maximum": 120},
        "sex": {"enum": ["Male", "Female"]},
        "relationship": {"const": "Head"},
        "note": {"type": "string", "maxLength": 20},
    },
    "required": ["age", "sex"],
}
HOUSEHOLD = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"members": {"type": "array", "items": MEMBER, "minItems": 2, "maxItems": 9}},
}


def in_turn(*answers):
    """Gives each answer once, and then the last for ever."""
    turns = itertools.chain(answers, itertools.repeat(answers[-1]))
    return lambda request: next(turns)


@each_provider
def test_a_schema_is_cut_to_the_providers_limits(server, model):
    request = Request(system="Be brief.", prompt="hello", schema=HOUSEHOLD)
    (reply,), record = ask(model, [request])
    (call,) = server.calls
    assert reply.data == {"said": "hello"}
    assert call.request.system == "Be brief."
    assert call.request.schema["properties"]["members"]["items"]["properties"]["sex"]["enum"] == [
        "Male",
        "Female",
    ]
    assert (record["input_tokens"], record["output_tokens"]) == (4, 4)
    assert record["cost_usd"] > 0


@pytest.mark.parametrize("model", [MODELS["openai"], MODELS["anthropic"], "ollama:served"])
def test_sampling_settings_reach_the_model(server, model):
    ask(model, questions(1, temperature=0.7))
    assert server.calls[0].body["temperature"] == 0.7


@each_provider
@pytest.mark.parametrize(
    ("kind", "fix"), [("key", "_API_KEY"), ("model", "not found.*Check"), ("quota", "Add credit")]
)
def test_a_lasting_failure_stops_at_once_with_the_fix(server, model, kind, fix):
    server.respond = in_turn(Failure(kind))
    with pytest.raises(ModelError, match=fix):
        ask(model, questions(20), concurrency=2)
    assert len(server.calls) <= 2


@each_provider
@pytest.mark.parametrize("kind", ["rate", "outage"])
def test_retry_after_is_honored(server, model, kind):
    server.respond = in_turn(Failure(kind, retry_after=0.8), {"said": "yes"})
    (reply,), record = ask(model, questions(1))
    assert reply.data == {"said": "yes"}
    assert server.calls[1].at - server.calls[0].at >= 0.8  # Unbidden, an outage waits at most 0.75 s.
    assert (record["calls"], record["errors"]["api"]) == (1, 1)


@each_provider
def test_a_wait_of_hours_stops_the_run_instead(server, model):
    server.respond = in_turn(Failure("rate", retry_after=7200))
    with pytest.raises(ModelError, match="wait of 7,200 s"):
        ask(model, questions(1))


def test_an_outage_that_lasts_stops_the_run(server):
    server.respond = in_turn(Failure("outage", retry_after=0))
    with pytest.raises(ModelError, match="failed 6 times running: status 500"):
        ask(MODELS["openai"], questions(1))
    assert len(server.calls) == 6


def test_a_tight_rate_limit_slows_a_run_but_does_not_stop_it(server):
    """One request is turned away more than six times, while the others get through."""

    def respond(request):
        time.sleep(0.02)
        others = sum(call.request.seed != 0 for call in server.calls)
        return Failure("rate", retry_after=0) if request.seed == 0 and others < 19 else {"said": "yes"}

    server.respond = respond
    _, record = ask(MODELS["openai"], questions(20), concurrency=2)
    assert record["calls"] == 20
    assert record["errors"]["api"] > 6


@each_provider
def test_bad_replies_are_counted_by_kind(server, model):
    answers = [
        Answer('{"said": [{"b": 1}, {"b"', "truncated"),
        Answer("No.", "refused"),
        "",
        "```json\n{}\n```",
    ]
    server.respond = lambda request: answers[int(request.prompt[-1])]
    replies, record = ask(model, questions(4))
    assert [reply.error for reply in replies] == ["json", "api", "json", None]
    assert [reply.data for reply in replies] == [{"said": [{"b": 1}]}, None, None, {}]
    assert record["errors"] == {"json": 2, "schema": 0, "rule": 0, "api": 1}


@each_provider
def test_reasoning_is_billed_as_output(server, model):
    server.respond = in_turn(Answer("{}  ", reasoning_tokens=900))
    assert ask(model, questions(1))[1]["output_tokens"] == 901


def test_a_model_known_to_reason_gets_room_for_it(server):
    ask("openai:gpt-5.6-sol", questions(1, max_tokens=100))
    ask("openai:gpt-4o", questions(1, max_tokens=100))
    assert [call.request.max_tokens for call in server.calls] == [12_100, 100]


def test_a_model_found_to_reason_gets_room_for_it(server):
    server.respond = lambda request: (
        Answer("{}", reasoning_tokens=500) if request.max_tokens > 500 else Answer("", "truncated", 100)
    )
    replies, record = ask(f"{server.url}#thinker", questions(3, max_tokens=100), concurrency=1)
    assert [reply.data for reply in replies] == [{}] * 3
    assert (len(server.calls), record["output_tokens"]) == (4, 1600)


def test_a_call_that_times_out_is_tried_again_and_may_have_been_billed(server):
    release = threading.Event()
    server.respond = lambda request: release.wait(30) if len(server.calls) == 2 else {"said": "yes"}
    _, record = ask(MODELS["openai"], questions(2, max_tokens=700), timeout=2, concurrency=1)
    release.set()
    assert (record["calls"], record["errors"]["api"]) == (2, 1)
    assert record["output_tokens"] > 700


def test_calls_run_at_once_up_to_the_limit(server):
    together, running, most = threading.Barrier(3, timeout=20), set(), []

    def respond(request):
        running.add(request.seed)
        together.wait()
        most.append(len(running))
        time.sleep(0.05)
        running.remove(request.seed)
        return {"said": request.prompt}

    server.respond = respond
    replies, _ = ask(MODELS["openai"], questions(9), concurrency=3)
    assert [reply.data["said"] for reply in replies] == [f"question {n}" for n in range(9)]
    assert max(most) == 3


def test_a_server_without_structured_output_gets_the_schema_in_words(server):
    refusal = Failure("request", "This response_format type is unavailable")
    server.respond = lambda request: refusal if request.schema else {"said": request.system}
    replies, _ = ask(f"{server.url}#plain", questions(3), concurrency=1)
    assert '"properties": {"said"' in replies[2].data["said"]
    assert len(server.calls) == 4


@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
def test_an_older_claude_gets_the_schema_in_words(server):
    ask("anthropic:claude-3-haiku-20240307", questions(1))
    assert server.calls[0].request.schema is None
    assert '"said"' in server.calls[0].request.system


@pytest.mark.parametrize("model", ["{url}/v1#served", "ollama:served"])
def test_another_server_never_gets_openais_credentials(server, monkeypatch, model):
    server.key = None
    monkeypatch.delenv("TOWNSFOLK_API_KEY")
    monkeypatch.delenv("OLLAMA_API_KEY")
    monkeypatch.setenv("OPENAI_ORG_ID", f"org-{KEY}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway-Key: {KEY}")
    ask(model.format(url=server.url), questions(1))
    assert KEY not in str(server.calls)
    assert "max_tokens" in server.calls[0].body


def test_a_key_that_the_server_echoes_is_kept_out_of_files_and_errors(server, tmp_path):
    server.respond = in_turn(
        Failure("outage", "Bad gateway for {key}", 0), KEY, Failure("request", "No {key}")
    )
    with pytest.raises(ModelError, match=r"No \[OPENAI_API_KEY\]") as stopped:
        ask(MODELS["openai"], questions(2), tmp_path, concurrency=1)
    assert stopped.value.__suppress_context__
    journal = (tmp_path / "journal.jsonl").read_text()
    assert KEY not in journal
    assert journal.count("[OPENAI_API_KEY]") == 2


def test_a_bare_url_uses_the_servers_only_model(server):
    ask(server.url, questions(1))
    assert server.calls[0].body["model"] == "served"
    server.models = ["one", "two"]
    with pytest.raises(InputError, match="one, two"):
        ask(server.url, questions(1))


def test_a_missing_key_names_its_variable(server, monkeypatch):
    monkeypatch.setenv("https_proxy", server.url)  # Were the key not missed, the call would end here.
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    with pytest.raises(ModelError, match="Set ANTHROPIC_API_KEY"):
        ask(MODELS["anthropic"], questions(1))


@pytest.mark.parametrize("name", ["", "#served"])
def test_a_server_that_is_not_running_is_an_error(name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="is running"):
            ask(f"http://127.0.0.1:{deaf.getsockname()[1]}{name}", questions(1))


def test_it_works_inside_a_notebooks_event_loop(server):
    async def cell():
        return ask(MODELS["openai"], questions(1))

    assert asyncio.run(cell())[0][0].data == {"said": "question 0"}
