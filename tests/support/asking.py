"""Shorthand for tests of the model layer."""

from pathlib import Path
from typing import Any

from townsfolk.llm import Model, ModelOptions, Reply, Request, open_session

SAID = {"type": "object", "properties": {"said": {"type": "string"}}}


def echo(request: Request) -> dict[str, str]:
    return {"said": request.prompt}


def questions(count: int, **settings: Any) -> list[Request]:
    return [Request(prompt=f"question {n}", schema=SAID, seed=n, **settings) for n in range(count)]


def ask(
    model: Model, requests: list[Request], folder: Path | None = None, **options: Any
) -> tuple[list[Reply], dict[str, Any]]:
    with open_session(model, folder, ModelOptions(**options)) as session:
        return session.ask(requests), session.record()
