"""A run's dealings with one model."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from townsfolk.errors import InputError, ModelError
from townsfolk.llm.backends import start_backend
from townsfolk.llm.backends.base import Backend
from townsfolk.llm.batch import exchange_files
from townsfolk.llm.dispatch import Dispatch
from townsfolk.llm.journal import Journal
from townsfolk.llm.messages import ERROR_KINDS, Completion, ErrorKind, Reply, Request
from townsfolk.llm.names import BUILTIN, Model, parse_model
from townsfolk.llm.options import ModelOptions
from townsfolk.llm.replies import read_reply
from townsfolk.progress import announce


@contextmanager
def open_session(
    model: Model, folder: Path | None, options: ModelOptions | None = None, *, seed: int | None = None
) -> Iterator["Session"]:
    """Nothing is written until the first `ask`, and no model starts until the journal lacks a reply.

    The run's `seed` is noted in the journal, for `resume_seed` to find.
    """
    with ExitStack() as held:
        yield Session(model, folder, options or ModelOptions(), seed, held)


def usage_of(session: "Session | None") -> dict[str, Any]:
    """The `model` of a `run.json`."""
    if session:
        return session.record()
    counts = dict.fromkeys(("calls", "replayed_calls", "input_tokens", "output_tokens", "abandoned"), 0)
    return {"name": BUILTIN, **counts, "cost_usd": 0.0, "errors": dict.fromkeys(ERROR_KINDS, 0)}


class Session:
    def __init__(
        self, model: Model, folder: Path | None, options: ModelOptions, seed: int | None, held: ExitStack
    ) -> None:
        self._model, self._folder, self._options = model, folder, options
        self._seed, self._held = seed, held
        self._name = parse_model(model)
        self.name = self._name.full
        self.small = self._name.small
        self.batch = self._name.batch
        self.gives_probabilities = self._name.gives_probabilities
        self._replies: dict[str, Reply] = {}
        self._attempts: list[Completion] = []  # Behind those replies, failed ones included.
        self._queued: list[Request] = []
        self._replayed = self._abandoned = 0
        self._errors: dict[ErrorKind, int] = dict.fromkeys(ERROR_KINDS, 0)

    def ask(self, requests: Sequence[Request], stage: str = "Asking the model") -> list[Reply]:
        """One reply for each request, in their order. With batch files, one call is one round."""
        every, self._queued = [*requests, *self._queued], []
        keys = [request.key(self.name) for request in every]
        new = {key: request for key, request in zip(keys, every, strict=True) if key not in self._replies}
        missing = {key: request for key, request in new.items() if key not in self._journal.answers}
        if missing:
            self._fetch(missing, stage)
        self._replayed += len(new) - len(missing)
        for key, request in new.items():
            failures, answer = self._journal.failures.get(key, []), self._journal.answers[key]
            self._attempts += [*failures, answer]
            self.count("api", len(failures))
            reply = self._replies[key] = read_reply(request, answer)
            if reply.error:
                self.count(reply.error)
        return [self._replies[key] for key in keys[: len(requests)]]

    def queue(self, requests: Sequence[Request]) -> None:
        """Send these along with the next `ask`, so that asking for them later takes no round of its own."""
        self._queued += requests

    def count(self, kind: ErrorKind, n: int = 1) -> None:
        """Note faults found in replies. Those in `Reply.error` are already counted."""
        self._errors[kind] += n

    def abandon(self, n: int) -> None:
        """Note items that were asked for, and that no attempt brought."""
        self._abandoned += n

    def record(self) -> dict[str, Any]:
        """What the replies used cost, whether they were paid for now or replayed."""
        costs = [attempt.cost_usd for attempt in self._attempts]
        return {
            "name": self.name,
            "calls": len(self._replies),
            "replayed_calls": self._replayed,
            "input_tokens": sum(attempt.input_tokens for attempt in self._attempts),
            "output_tokens": sum(attempt.output_tokens for attempt in self._attempts),
            "cost_usd": None if None in costs else round(math.fsum(cost or 0 for cost in costs), 6),
            "errors": dict(self._errors),
            "abandoned": self._abandoned,
        }

    @cached_property
    def _journal(self) -> Journal:
        journal = self._held.enter_context(closing(Journal(self._folder, self._seed)))
        if (ledger := self._options.ledger) and (folder := self._folder):
            journal.elsewhere = ledger.spent_outside(folder)
            self._held.callback(lambda: ledger.enter(folder, journal.spent, self.record()))
        return journal

    @cached_property
    def _backend(self) -> Backend:
        return self._held.enter_context(closing(start_backend(self._model, self._name, self._options)))

    def _fetch(self, missing: dict[str, Request], stage: str) -> None:
        if self.batch:
            if self._folder is None:
                raise InputError(f"{self.name} works through files, so it needs an output folder.")
            exchange_files(missing, self._name, self._folder, self._journal, self._options)
        elif self._options.offline:
            raise ModelError(
                f"The journal lacks {len(missing)} of the replies needed from {self.name}. A replay needs "
                "the same study, seed and settings as the first run. To ask the model, leave out --offline."
            )
        else:
            dispatch = Dispatch(self._backend, self._name, self._journal, self._options)
            done = itertools.count(1)
            announce(stage, 0, len(missing))
            dispatch.run(missing, lambda: announce(stage, next(done), len(missing)))
