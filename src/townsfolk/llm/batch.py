"""Requests and replies as files, in the format of OpenAI's Batch API."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from townsfolk.errors import InputError, WaitingForReplies
from townsfolk.llm.backends.base import REASONING_TOKENS
from townsfolk.llm.budget import Spending, check_cap
from townsfolk.llm.journal import Journal
from townsfolk.llm.keys import redact
from townsfolk.llm.messages import Completion, Request
from townsfolk.llm.names import ModelName
from townsfolk.llm.options import ModelOptions
from townsfolk.llm.prices import bill, estimate
from townsfolk.llm.schemas import with_types
from townsfolk.llm.wire import chat_body, read_chat

REQUESTS = "requests.jsonl"
REPLIES = "replies.jsonl"
MOST_REQUESTS = 50_000  # In one of OpenAI's batches.

_OUR_REQUEST = re.compile(rb'\{"custom_id": "[0-9a-f]{32}", "method"')


def exchange_files(
    missing: Mapping[str, Request], name: ModelName, folder: Path, journal: Journal, options: ModelOptions
) -> None:
    """Journal the replies that have come. If any are still missing, write their requests and stop.

    A request's id is a hash of its content, so a reply to another study, seed or round matches nothing.
    """
    claim_requests(folder / REQUESTS)
    replies = _read_replies(folder / REPLIES)
    if options.ledger:
        replies += [reply for reply in _read_replies(options.ledger.replies) if reply[0] in missing]
    strangers = 0
    for key, completion in replies:
        if key in journal.answers:
            continue
        if key not in missing:
            strangers += 1
        elif completion.ending != "failed":
            journal.add(key, name.full, missing[key], bill(name, missing[key], completion))
        elif completion not in journal.failures.get(key, []):  # The same file is read at every rerun.
            journal.add(key, name.full, missing[key], completion)

    pending = {key: request for key, request in missing.items() if key not in journal.answers}
    # Answered requests are taken away even if the cap stops the next, so that none is sent twice.
    if len(pending) < len(missing):
        (folder / REQUESTS).unlink(missing_ok=True)
    if not pending:
        return
    sent = dict(list(pending.items())[:MOST_REQUESTS])
    _write_requests(sent, name, folder / REQUESTS, journal, options)

    lines = []
    if len(pending) < len(missing):
        lines.append(f"Of this round's {len(missing)} requests, {len(missing) - len(pending)} were answered.")
    if failed := [journal.failures[key][-1].text for key in pending if key in journal.failures]:
        lines.append(f"{len(failed)} failed and are asked again. The first said: {failed[0]}")
    if strangers:
        lines.append(
            f"{strangers} replies in {REPLIES} match no request, and were not used. They are from another "
            "run, or the study, seed or model has changed since they were asked."
        )
    if options.ledger:
        options.ledger.await_replies(name.full, folder)
    wrote = f"Wrote {folder / REQUESTS}: at most {estimate(name.full, list(sent.values()))}."
    waiting = WaitingForReplies("\n".join([wrote, *lines, next_step(folder)]))
    waiting.remarks = lines
    raise waiting


def next_step(folder: Path) -> str:
    return (
        "Send the file to OpenAI's Batch API (unless it is there already), save the output as "
        f"{folder / REPLIES}, and run the same command again."
    )


def claim_requests(path: Path) -> None:
    if path.exists() and not _OUR_REQUEST.match(path.read_bytes()):
        raise InputError(f"{path} was not written by townsfolk, and would be replaced. Move it.")


def save_requests(lines: list[str], path: Path) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes("\n".join([*lines, ""]).encode())
    partial.replace(path)


def _write_requests(
    requests: Mapping[str, Request], name: ModelName, path: Path, journal: Journal, options: ModelOptions
) -> None:
    from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer, openai_model_profile

    reasons = openai_model_profile(name.model).get("thinking_enabled_by_default", False)
    lines, worst_cases = [], []
    for key, request in requests.items():
        limit = request.max_tokens + REASONING_TOKENS * reasons
        accepted = replace(request, temperature=None, top_p=None) if reasons else request
        body = {"model": name.model, **chat_body(accepted), "max_completion_tokens": limit}
        if request.schema is not None:
            schema = OpenAIJsonSchemaTransformer(with_types(request.schema), strict=True).walk()
            described = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        lines.append(
            json.dumps({"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body})
        )
        worst_cases.append(bill(name, request, Completion(output_tokens=limit)))
    if refusal := check_cap(journal.spent + journal.elsewhere, worst_cases, options):
        raise refusal
    journal.spent += Spending.of(worst_cases)  # In flight, for other runs under the same cap.
    save_requests(lines, path)


def _read_replies(path: Path) -> list[tuple[str, Completion]]:
    if not path.exists():
        return []
    replies = []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            replies.append((str(entry["custom_id"]), _read_entry(entry)))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(
                f"{path}, line {number}: this is not a reply in Batch output format ({cause}). Each line is "
                'UTF-8 JSON like {"custom_id": ..., "response": {"body": {"choices": [{"message": '
                '{"content": "..."}}]}}}. Download the file again, or delete the line to have its request '
                "asked again."
            ) from None
    return replies


def _read_entry(entry: Mapping[str, Any]) -> Completion:
    error = entry.get("error")
    if not error:
        response = entry["response"]
        if int(response.get("status_code", 200)) == 200:
            return read_chat(response["body"])
        error = (response.get("body") or {}).get("error") or f"status {response['status_code']}"
    cause = error.get("message", error) if isinstance(error, dict) else error
    return Completion(text=redact(str(cause))[:300], ending="failed", cost_usd=0.0)
