"""Every reply, written down as it arrives, so that nothing is paid for twice."""

import json
import os
import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from townsfolk.errors import InputError, ModelError, refuse_later_format
from townsfolk.llm.budget import Spending
from townsfolk.llm.keys import redact
from townsfolk.llm.messages import Completion, Request

JOURNAL = "journal.jsonl"
LOCK = "journal.lock"
FORMAT_VERSION = 1

_OPENING = b'{"format_version":'
_SEED_LINE = re.compile(rb'^\{"format_version": \d+, "seed": (\d+)\}', re.MULTILINE)


def resume_seed(folder: Path | None, seed: int | None) -> int:
    """The seed given, else the one last used with a model in this folder, else a fresh one.

    Requests depend on the seed, so a command that drew a new one each time could never resume.
    """
    from townsfolk.streams import choose_seed

    if seed is None and folder is not None and (folder / JOURNAL).is_file():
        seeds = _SEED_LINE.findall((folder / JOURNAL).read_bytes())
        seed = int(seeds[-1]) if seeds else None
    return choose_seed(seed)


class Journal:
    """One JSON line for each attempt, after one for the run's seed. With no folder, it lives in memory."""

    def __init__(self, folder: Path | None, seed: int | None = None) -> None:
        self.answers: dict[str, Completion] = {}
        self.failures: dict[str, list[Completion]] = {}  # Attempts that failed, some of them billed.
        self.spent = Spending()
        self.elsewhere = Spending()  # By other runs under the same cap.
        self._seed: int | None = None
        self._file: BinaryIO | None = None
        with ExitStack() as held:
            if folder is not None:
                folder.mkdir(parents=True, exist_ok=True)
                _lock(folder, held)
                self._file = held.enter_context((folder / JOURNAL).open("a+b"))
                self._recover(self._file)
                if seed not in (None, self._seed):
                    self._write({"seed": seed}, durable=False)
            self._held = held.pop_all()

    def add(self, key: str, model: str, request: Request, completion: Completion) -> None:
        completion = replace(completion, text=redact(completion.text))
        asked = {"system": redact(request.system), "prompt": redact(request.prompt)}
        entry = {"key": key, "model": model, "reply": vars(completion), **asked}
        self._write(entry, durable=completion.cost_usd != 0)  # What was paid for outlives a power cut too.
        self._remember(key, completion)

    def close(self) -> None:
        self._held.close()

    def _write(self, entry: dict[str, Any], *, durable: bool) -> None:
        if self._file is not None:
            self._file.write(json.dumps({"format_version": FORMAT_VERSION, **entry}).encode() + b"\n")
            self._file.flush()
            if durable:
                os.fsync(self._file.fileno())

    def _remember(self, key: str, completion: Completion) -> None:
        self.spent += Spending.of([completion])
        if completion.ending == "failed":
            self.failures.setdefault(key, []).append(completion)
        else:
            self.answers.setdefault(key, completion)

    def _recover(self, file: BinaryIO) -> None:
        """Read the entries, and mend a last line that a kill cut short."""
        file.seek(0)
        lines = file.readlines()
        for number, line in enumerate(lines, start=1):
            try:
                entry = json.loads(line)
                refuse_later_format(file.name, entry["format_version"], FORMAT_VERSION)
                if "seed" in entry:
                    self._seed = entry["seed"]
                else:
                    self._remember(entry["key"], Completion(**entry["reply"]))
            except (ValueError, KeyError, TypeError):
                ours = number > 1 or _OPENING.startswith(line[: len(_OPENING)])
                if ours and number == len(lines):
                    file.truncate(file.tell() - len(line))
                    return
                if line.strip():
                    raise InputError(
                        f"{file.name}, line {number}: this is not a journal entry. If the file is not "
                        "townsfolk's, move it. Otherwise delete the line, and its request is asked again."
                    ) from None
        if lines and not lines[-1].endswith(b"\n"):
            file.write(b"\n")


def _lock(folder: Path, held: ExitStack) -> None:
    """The system frees the lock when its process dies, so a killed run never blocks the next."""
    from filelock import FileLock, Timeout

    try:
        held.enter_context(FileLock(folder / LOCK, blocking=False))
    except Timeout:
        raise ModelError(
            f"Another townsfolk run is calling a model for {folder}. Wait for it, or name another folder."
        ) from None
