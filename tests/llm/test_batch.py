import codecs
import json

import pytest
from support.asking import ask, echo, questions
from support.batches import answer_batch, write_replies

from townsfolk.errors import InputError, ModelError, WaitingForReplies
from townsfolk.llm import Request

MODEL = "batch:openai:gpt-4o"


def wait(requests, folder, model=MODEL):
    """The message, and the requests written."""
    with pytest.raises(WaitingForReplies) as waiting:
        ask(model, requests, folder)
    return str(waiting.value), [
        json.loads(line) for line in (folder / "requests.jsonl").read_text().splitlines()
    ]


def test_two_rounds_through_files_at_half_price(tmp_path):
    message, _ = wait(questions(2), tmp_path)
    assert "replies.jsonl, and run the same command again" in message
    answer_batch(tmp_path, echo)
    assert len(wait(questions(5), tmp_path)[1]) == 3
    answer_batch(tmp_path, echo)
    replies, record = ask(MODEL, questions(5), tmp_path)
    assert [reply.data["said"] for reply in replies] == [f"question {n}" for n in range(5)]
    assert record["cost_usd"] == pytest.approx(5 * (3 * 2.5 + 5 * 10) / 2e6, abs=1e-6)
    assert not (tmp_path / "requests.jsonl").exists()


def test_missing_and_failed_replies_are_asked_again_and_counted_once(tmp_path):
    wait(questions(4), tmp_path)
    good, expired, refused, _ = answer_batch(tmp_path, echo)
    expired |= {"response": None, "error": {"code": "batch_expired", "message": "It expired."}}
    refused["response"] = {"status_code": 400, "body": {"error": {"message": "No such model."}}}
    write_replies(tmp_path, [good, expired, refused])
    for _ in range(2):
        message, written = wait(questions(4), tmp_path)
        assert "2 failed and are asked again. The first said: No such model." in message
        assert len(written) == 3
    answer_batch(tmp_path, echo)
    assert ask(MODEL, questions(4), tmp_path)[1]["errors"]["api"] == 2


def test_replies_to_other_requests_are_named_and_not_used(tmp_path):
    wait(questions(2), tmp_path)
    answer_batch(tmp_path, echo)
    message, written = wait(questions(2, temperature=0.5), tmp_path)
    assert "2 replies in replies.jsonl match no request" in message
    assert len(written) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("content", ['{"said": "café"}', {"said": "café"}])
def test_a_reply_file_written_by_hand_works(tmp_path, encoding, content):
    _, written = wait(questions(2), tmp_path)
    response = {"status_code": "200", "body": {"choices": [{"message": {"content": content}}]}}
    lines = [
        json.dumps({"custom_id": sent["custom_id"], "response": response}, ensure_ascii=False)
        for sent in written
    ]
    (tmp_path / "replies.jsonl").write_bytes(codecs.encode("\r\n\r\n".join(lines), encoding))
    if encoding == "utf-16":
        with pytest.raises(InputError, match="UTF-8"):
            ask(MODEL, questions(2), tmp_path)
    else:
        replies, record = ask(MODEL, questions(2), tmp_path)
        assert [reply.data for reply in replies] == [{"said": "café"}] * 2
        assert record["output_tokens"] > 0


@pytest.mark.parametrize("line", ['{"custom_id": "a", "resp', '{"custom_id": "a", "body": {}}', "[]"])
def test_a_broken_line_is_named(tmp_path, line):
    (tmp_path / "replies.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=r"replies.jsonl, line 2"):
        ask(MODEL, questions(1), tmp_path)


def test_no_file_is_written_that_could_pass_the_cap(tmp_path):
    with pytest.raises(ModelError, match="spending cap"):
        ask(MODEL, questions(100, max_tokens=16_000), tmp_path)
    assert not (tmp_path / "requests.jsonl").exists()


def test_someone_elses_requests_file_is_kept(tmp_path):
    (tmp_path / "requests.jsonl").write_text("mine")
    with pytest.raises(InputError, match="not written by townsfolk"):
        ask(MODEL, questions(1), tmp_path)
    assert (tmp_path / "requests.jsonl").read_text() == "mine"


def test_a_reasoning_model_gets_room_and_no_sampling_settings(tmp_path):
    _, (sent,) = wait([Request(prompt="p", max_tokens=10, temperature=0.7)], tmp_path, "batch:openai:o3")
    assert sent["body"]["max_completion_tokens"] == 12_010
    assert "temperature" not in sent["body"]
