"""A real model, SmolLM2-135M, on a real llama.cpp server."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from support.asking import ask

from townsfolk.errors import InputError, ModelError
from townsfolk.llm import Request, SchemaCheck, open_session
from townsfolk.llm.backends.convert import check_convertible, convert
from townsfolk.llm.backends.local import LocalServer
from townsfolk.llm.backends.weights import find_weights

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
PERSON = {
    "type": "object",
    "properties": {
        "age": {"type": "integer", "minimum": 83, "maximum": 87},
        "sex": {"enum": ["Male", "Female"]},
    },
    "required": ["age", "sex"],
    "additionalProperties": False,
}
PEOPLE = [Request(prompt="Describe a baby in JSON.", schema=PERSON, max_tokens=60, seed=n) for n in range(3)]


@pytest.fixture(scope="module")
def session():
    with open_session(f"local:{REPOSITORY}", None) as opened:
        yield opened


def test_freshly_converted_weights_know_things(tmp_path):
    """Repeating a word from far back needs the attention rows in the right order."""
    folder = snapshot_download(REPOSITORY, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    convert(Path(folder), tmp_path / "model.gguf", REPOSITORY)
    story = "My dog is called Biscuit. He likes long walks by the river on Sundays. What is my dog called?"
    prompts = ["What is the capital of France?", story]
    requests = [Request(prompt=prompt, temperature=0, max_tokens=12) for prompt in prompts]
    replies, _ = ask(f"local:{tmp_path / 'model.gguf'}", requests)
    assert "Paris" in replies[0].text
    assert "Biscuit" in replies[1].text


def test_the_grammar_enforces_the_schema_against_the_prompt(session):
    assert [SchemaCheck(PERSON).problem(reply.data) for reply in session.ask(PEOPLE)] == [None] * 3


def test_time_spent_writing_is_no_time_out():
    replies, _ = ask(f"local:{REPOSITORY}", PEOPLE, timeout=0.01)
    assert [reply.error for reply in replies] == [None] * 3


def test_token_probabilities_follow_the_question(session):
    def chances(country):
        prompt, lead = f"What is the capital of {country}?", f"The capital of {country} is"
        return session.ask([Request(prompt=prompt, lead=lead, choices=("Paris", "Rome"))])[0].probabilities

    assert 0.9 < chances("France")[0] < 1
    assert 0.9 < chances("Italy")[1] < 1


def test_a_prompt_past_the_context_is_an_error(session):
    with pytest.raises(ModelError, match="Shorten the prompt"):
        session.ask([Request(prompt="word " * 20_000)])


def test_llama_cpp_through_the_openai_compatible_path_and_only_with_its_key(monkeypatch):
    with closing(LocalServer(find_weights(REPOSITORY), slots=2)) as server:
        monkeypatch.setenv("TOWNSFOLK_API_KEY", server.key)
        replies, record = ask(server.url, PEOPLE)
        monkeypatch.setenv("TOWNSFOLK_API_KEY", "")
        with pytest.raises(ModelError, match="refused the key"):
            ask(f"{server.url}#any", PEOPLE)
    assert [SchemaCheck(PERSON).problem(reply.data) for reply in replies] == [None] * 3
    assert record["output_tokens"] > 20
    assert record["cost_usd"] is None


@pytest.mark.parametrize(
    ("content", "error", "cause"),
    [
        (None, InputError, "no such model file"),
        (b"<html>", InputError, "not a GGUF model"),
        (b"GGUF and then nothing", ModelError, "could not load"),
    ],
)
def test_a_bad_model_file_is_named(tmp_path, content, error, cause):
    if content:
        (tmp_path / "model.gguf").write_bytes(content)
    with pytest.raises(error, match=cause):
        ask(f"local:{tmp_path / 'model.gguf'}", PEOPLE)


def test_another_architecture_is_refused_rather_than_converted_wrongly(tmp_path):
    steps = [{"type": "Digits"}, {"type": "ByteLevel"}]
    (tmp_path / "tokenizer.json").write_text(json.dumps({"pre_tokenizer": {"pretokenizers": steps}}))
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "qwen2", "rope_theta": 1e6}))
    with pytest.raises(InputError, match="holds GGUF files"):
        check_convertible(tmp_path, "someone/model")
