"""What goes to a model and what comes back."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

Schema = Mapping[str, Any]
Ending = Literal["complete", "truncated", "refused", "failed"]
ErrorKind = Literal["json", "schema", "rule", "api"]
ERROR_KINDS: tuple[ErrorKind, ...] = get_args(ErrorKind)


@dataclass(frozen=True, kw_only=True)
class Request:
    """One question. Equal requests share one reply, so give each repeat its own seed."""

    prompt: str
    system: str = ""
    schema: Schema | None = None  # JSON Schema of the reply, with an object at the top.
    choices: tuple[str, ...] = ()  # Instead of a schema: short labels to get token probabilities for.
    lead: str = ""  # With choices: words that a local model's reply is made to open with.
    max_tokens: int = 2000  # Of the visible reply. Room for reasoning is added where a model needs it.
    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int = 0

    def key(self, model: str) -> str:
        """Names this request in journals and batch files. Property order counts: it steers a model."""
        stated = {name: value for name, value in vars(self).items() if value not in (None, "", ())}
        return hashlib.sha256(json.dumps([model, stated]).encode()).hexdigest()[:32]


@dataclass(frozen=True, kw_only=True)
class Completion:
    """A model's answer as it arrived, which is what the journal keeps."""

    text: str = ""
    ending: Ending = "complete"
    input_tokens: int = 0
    output_tokens: int = 0  # Reasoning included, as it is billed.
    cost_usd: float | None = None  # None where the price is unknown.
    probabilities: Mapping[str, float] | None = None  # Of the likeliest first tokens.


@dataclass(frozen=True, kw_only=True)
class Reply:
    """A completion, read. A truncated reply has both an error and, in `data`, its whole items."""

    text: str
    data: Any = None  # Parsed JSON, where a schema was given. Check it with `SchemaCheck`.
    probabilities: tuple[float, ...] | None = None  # One for each choice, summing to 1.
    error: ErrorKind | None = None
    problem: str = ""  # The error in words that can be sent back to the model.
