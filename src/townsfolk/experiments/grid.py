"""The cells of an experiment: every combination of its settings that means something."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from townsfolk.errors import InputError
from townsfolk.llm import BUILTIN, Model
from townsfolk.llm.names import parse_model
from townsfolk.propose.model.feedback import check_batch_size
from townsfolk.synth.methods import WRITTEN, check_method

BASELINE = "baseline"
MAX_CELLS = 10_000


@dataclass(frozen=True)
class Setting:
    """One way to build a population. What does not apply to it is None."""

    model: str
    method: str
    prompt: str | None
    batch_size: int | None


@dataclass(frozen=True)
class Cell:
    study: str
    setting: Setting
    size: int | None
    seed: int

    def columns(self) -> dict[str, Any]:
        return {"study": self.study, **vars(self.setting), "size": self.size, "seed": self.seed}

    def folder_name(self, context: object) -> str:
        """Readable, and changed by the cell and by its `context`: whatever else changes the run."""
        words = re.sub(r"[^a-z0-9]+", "-", f"{self.study[-30:]} {self.setting.method}".lower()).strip("-")
        identity = json.dumps([self.columns(), context], sort_keys=True, default=str)
        return f"{words}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def name_models(models: Iterable[Model]) -> dict[str, Model]:
    named: dict[str, Model] = {}
    for model in models:
        name = BUILTIN if model == BUILTIN else parse_model(model).full
        if callable(model) and named.get(name, model) != model:
            raise InputError(f"Two functions are both {name}. Give each a `name` attribute of its own.")
        named[name] = model
    return named


def list_settings(
    models: Iterable[str], methods: Sequence[str], prompts: Sequence[str], batch_sizes: Sequence[int]
) -> list[Setting]:
    """IPU, the baseline, takes no model. The methods that write households need one, and have batches."""
    real = [model for model in models if model != BUILTIN]
    for method in methods:
        check_method(method, has_model=bool(real))
    for size in batch_sizes:
        check_batch_size(size)
    settings = []
    for method, model, prompt, batch_size in itertools.product(methods, models, prompts, batch_sizes):
        if method == "ipu" or (model == BUILTIN and method not in WRITTEN):
            settings.append(Setting(BUILTIN, method, None, None))
        elif model != BUILTIN:
            settings.append(Setting(model, method, prompt, batch_size if method in WRITTEN else None))
    return list(dict.fromkeys(settings))


def list_cells(
    studies: Mapping[str, Any], settings: Sequence[Setting], sizes: Sequence[int | None], seeds: range
) -> list[Cell]:
    """Repeat by repeat, so that a grid stopped by its cap has tried as many settings as it could."""
    count = len(studies) * len(settings) * len(sizes) * len(seeds)
    if not 1 <= count <= MAX_CELLS:
        raise InputError(f"The grid has {count:,} cells, and it must have 1 to {MAX_CELLS:,}.")
    combinations = itertools.product(seeds, studies, sizes, settings)
    return [Cell(study, setting, size, seed) for seed, study, size, setting in combinations]


def check_used(settings: Sequence[Setting], models: Iterable[str], *, batches: bool, prompts: bool) -> None:
    """An option that no cell uses is a mistake, and should not pass in silence."""
    if idle := [model for model in models if all(setting.model != model for setting in settings)]:
        raise InputError(
            f"None of the methods uses {idle[0]}. Add --method calibrated, or leave the model out."
        )
    if batches and not any(setting.batch_size for setting in settings):
        raise InputError("Only feedback and open-loop write in batches. Add one of them with --method.")
    if prompts and not any(setting.prompt for setting in settings):
        raise InputError("Prompts need a language model. Name one with --model.")
