"""The one loop in which a model writes households: ask, check, keep the good, send back the bad."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from townsfolk.errors import ModelError
from townsfolk.llm import Reply, Request, SchemaCheck, Session
from townsfolk.propose.model import prompts
from townsfolk.propose.model.schema import Household, Shape
from townsfolk.propose.model.topics import EVERY_HOUSEHOLD, Topic
from townsfolk.streams import stream
from townsfolk.study.study import Study

ATTEMPTS = 3
# Rounds in a row without a valid household, before giving up on a model that has written some.
PATIENCE = 4 * ATTEMPTS


@dataclass(frozen=True, kw_only=True)
class Order:
    """Households to be written in one call."""

    count: int
    request: str
    distributions: str
    size: float  # The expected members of each, for the limit on tokens.
    seed: int
    casts: tuple[tuple[str, ...], ...] = ()  # Each household's relationships, where those are fixed.
    topic: Topic = EVERY_HOUSEHOLD  # What the households are a sample of.
    attempt: int = 1
    correction: str = ""


@dataclass(frozen=True)
class Round:
    accepted: list[tuple[Order, Household]]
    corrections: list[Order]
    others: list[Reply]


class Prompter:
    """Turns orders into requests. It needs no model, so a run's cost can be told beforehand."""

    def __init__(self, study: Study, shape: Shape, seed: int, *, by_example: bool = False) -> None:
        self.shape = shape
        self.rules = replace(study.rules, declared=(*study.rules.declared, *shape.rules()))
        self._study, self._template = study, study.prompt or prompts.TEMPLATE
        prompts.check_template(self._template)
        self._fixed = {
            "place": prompts.place_of(study),
            "context": study.context,
            "schema": shape.by_example() if by_example else str(shape),
            "rules": "\n".join(f"- {rule}" for rule in study.rules.declared),
        }
        # Equal requests would share one reply, so each attempt at each order has a seed of its own.
        self.seeds = itertools.count(int(stream(seed, "requests").integers(2**30)), ATTEMPTS)

    def request(self, order: Order) -> Request:
        words = f"{order.request}\n\n{order.correction}".strip()
        prompt = prompts.fill(self._template, **self._fixed, distributions=order.distributions, request=words)
        schema = self.shape.reply_with_roles(order.casts) if order.casts else self.shape.reply(order.count)
        # Room for a model that indents its JSON, or writes one household far above the mean.
        limit = 2 * self.expected_tokens(order) + 400
        return self.other_request(prompt, schema, limit, order.seed)

    def other_request(self, prompt: str, schema: dict[str, Any], max_tokens: int, seed: int) -> Request:
        sampling: dict[str, Any] = {name: self._study.sampling.get(name) for name in ("temperature", "top_p")}
        top_k = self._study.sampling.get("top_k")
        return Request(
            system=prompts.SYSTEM,
            prompt=prompt,
            schema=schema,
            max_tokens=max_tokens,
            top_k=None if top_k is None else int(top_k),
            seed=seed,
            **sampling,
        )

    def expected_tokens(self, order: Order) -> int:
        """Of the reply: about 14 for a member, and a few for each further attribute."""
        each = {"person": 14.0, "household": 5.0}
        for attribute in self.shape.attributes:
            each[attribute.unit] += 3 + (len(attribute.name) + max(map(len, attribute.values), default=8)) / 4
        return round(order.count * (order.size * each["person"] + each["household"]))


class Writer:
    """Has a model fill orders, a round at a time. Only the order of the orders decides what is kept."""

    def __init__(self, prompter: Prompter, session: Session) -> None:
        self.proposed = self.accepted = 0
        self._prompter, self._session = prompter, session
        self._schema = SchemaCheck(prompter.shape.household())
        self.barren_rounds, self._last_problem = 0, ""

    def fill(self, orders: Sequence[Order], others: Sequence[Request] = ()) -> Round:
        """One round. `others` are requests of another kind that travel with it."""
        requests = [*others, *map(self._prompter.request, orders)]
        replies = self._session.ask(requests, stage="Writing households")
        pairs = list(zip(orders, replies[len(others) :], strict=True))
        read = [self._read(order, reply) for order, reply in pairs]
        faults = iter(self._check([household for households, _ in read for household in households]))

        accepted, corrections = [], []
        for order, (households, problem) in zip(orders, read, strict=True):
            verdicts = [(household, next(faults)) for household in households]
            accepted += [(order, household) for household, fault in verdicts if not fault]
            rejected: list[tuple[Household | None, str]] = [pair for pair in verdicts if pair[1]]
            owed = [n for n in range(order.count) if n >= len(verdicts) or verdicts[n][1]]
            if problem:
                rejected.append((None, problem))
            if owed:
                self._last_problem = rejected[0][1]
            if owed and order.attempt < ATTEMPTS:
                corrections.append(_correction(order, owed, rejected))
            else:
                self._session.abandon(len(owed))
        self.accepted += len(accepted)
        self.barren_rounds = 0 if accepted or not orders else self.barren_rounds + 1
        if self.barren_rounds >= (PATIENCE if self.accepted else ATTEMPTS):
            raise self.failure()
        return Round(accepted, corrections, replies[: len(others)])

    def failure(self) -> ModelError:
        return ModelError(
            f"{self._session.name} wrote no valid household in {self.barren_rounds} attempts in a row. "
            f"The last fault: {self._last_problem.rstrip('.')}. "
            "Try a stronger model, or check the study's rules, attributes and prompt."
        )

    def _read(self, order: Order, reply: Reply) -> tuple[list[Any], str]:
        """What stands as households in a reply, up to the number ordered, and any fault of the whole."""
        data = reply.data
        if isinstance(data, dict):
            data = [data] if "members" in data else data.get("households")
        households = data if isinstance(data, list) else []
        problem = reply.problem
        if not reply.error and len(households) != order.count:
            self._session.count("schema")
            problem = f'The list "households" held {len(households)}, but it must hold exactly {order.count}.'
        return households[: order.count], problem

    def _check(self, households: list[Any]) -> list[str]:
        """What is wrong with each, if anything. The rules see a whole round at once, in one query."""
        self.proposed += len(households)
        faults = [self._schema.problem(household) or "" for household in households]
        formed = [number for number, fault in enumerate(faults) if not fault]
        pool = self._prompter.shape.frames([households[number] for number in formed])
        broken = self._prompter.rules.broken_in(pool)
        messages = defaultdict(list)
        for position, _, message in broken.iter_rows():
            messages[formed[position]].append(message)
        for number, found in messages.items():
            faults[number] = "; ".join(found)
        self._session.count("schema", len(households) - len(formed))
        self._session.count("rule", len(messages))
        return faults


def _correction(order: Order, owed: list[int], rejected: list[tuple[Household | None, str]]) -> Order:
    casts = tuple(order.casts[number] for number in owed) if order.casts else ()
    return replace(
        order,
        count=len(owed),
        request=prompts.ask_for_ages(casts, str(order.topic)) if casts else order.request,
        casts=casts,
        size=2 * order.size if len(owed) < order.count else order.size,  # Large ones are likelier to fail.
        seed=order.seed + 1,
        attempt=order.attempt + 1,
        correction=prompts.ask_again(len(owed), rejected),
    )
