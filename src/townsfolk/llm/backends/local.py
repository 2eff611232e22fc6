"""A model run in this process by llama.cpp."""

import json
import os
import secrets
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from townsfolk.errors import ModelError, missing_extra
from townsfolk.llm.backends.base import Backend, TryAgain
from townsfolk.llm.messages import Completion, Request
from townsfolk.llm.options import ModelOptions
from townsfolk.llm.wire import chat_body, read_chat
from townsfolk.progress import announce

try:
    import xllamacpp  # type: ignore[import-untyped]

    from townsfolk.llm.backends.weights import find_weights
except ImportError:
    raise missing_extra("--model local", "local") from None

_MOST_SLOTS = 4
_CONTEXT_TOKENS = 16_384  # Shared by the slots, so that a call made alone can be a long one.
_SLOWEST_TOKEN = 1.0  # Seconds. The 1.7B model takes about 0.13 on two cores.
_RIVAL_TOKENS = 100  # Enough to find every choice, spelled with a space and without.


class LocalServer:
    """llama.cpp's OpenAI-compatible server, on loopback. A random key keeps other programs out."""

    def __init__(self, weights: Path, slots: int) -> None:
        self.key = secrets.token_urlsafe(32)
        params = xllamacpp.CommonParams()
        params.model.path = str(weights)
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self.key]
        params.ui = params.endpoint_slots = params.warmup = False
        params.n_parallel, params.n_ctx, params.kv_unified = slots, _CONTEXT_TOKENS, True
        params.cache_ram_mib = 0  # Each slot keeps its last prompt; the default would keep 8 GB more.
        params.verbosity = -1
        if (threads := os.environ.get("TOWNSFOLK_THREADS", "")).isdecimal():
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError(
                f"llama.cpp could not load {weights}: {error}. If it is damaged, delete it."
            ) from None
        self.url: str = self._server.listening_address

    def close(self) -> None:
        del self._server


class LocalBackend(Backend):
    def __init__(self, model: str, options: ModelOptions) -> None:
        weights = find_weights(model)
        announce(f"Starting {model}")
        self.concurrency = min(options.concurrency, _MOST_SLOTS)
        self._timeout = options.timeout
        self._server = LocalServer(weights, self.concurrency)

    def complete(self, request: Request, limit: int) -> Completion:
        headers = {"Authorization": f"Bearer {self._server.key}", "Content-Type": "application/json"}
        body = _body(request)
        # A long reply on shared cores is slow, not stuck, and would time out again on every resume.
        timeout = self._timeout + _SLOWEST_TOKEN * body["max_tokens"] * self.concurrency
        try:  # Over HTTP, as a direct call could be neither timed out nor dropped.
            with closing(HTTPConnection(urlsplit(self._server.url).netloc, timeout=timeout)) as link:
                link.request("POST", "/v1/chat/completions", json.dumps(body), headers)
                response = link.getresponse()
                answer = json.loads(response.read())
        except TimeoutError:
            raise ModelError(f"The local model took over {timeout:g} s to reply. Raise --timeout.") from None
        except (OSError, HTTPException, ValueError) as error:
            raise TryAgain(f"{error}.") from None
        if response.status == 200:
            return read_chat(answer)
        cause = answer["error"]["message"]
        if response.status >= 500:
            raise TryAgain(f"{cause.rstrip('.')}. Long calls may need a lower --concurrency.")
        raise ModelError(
            f"The local model refused a request: {cause}. Shorten the prompt or simplify the schema."
        )

    def close(self) -> None:
        self._server.close()


def _body(request: Request) -> dict[str, Any]:
    body = chat_body(request)
    body |= {"max_tokens": request.max_tokens, "cache_prompt": True}
    if request.top_k is not None:
        body["top_k"] = request.top_k
    if request.choices:
        body |= {"max_tokens": 1, "logprobs": True, "top_logprobs": _RIVAL_TOKENS}
        if request.lead:
            body["messages"].append({"role": "assistant", "content": request.lead})
    elif request.schema is not None:
        # Free whitespace lets a small model pad its reply until the tokens run out.
        compact = {**request.schema, "x-guidance": {"whitespace_flexible": False}}
        body["grammar"] = xllamacpp.json_schema_to_grammar(compact)
    return body
