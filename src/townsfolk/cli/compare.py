"""`townsfolk compare`."""

from pathlib import Path
from typing import Annotated

import typer

from townsfolk.cli.model_options import DEFAULTS, Concurrency, MaxCost, MaxTokens, Offline, Timeout
from townsfolk.cli.study_options import Place, Seed, Select, Workers, parse_select, repeated
from townsfolk.cli.terminal import show_progress, show_result
from townsfolk.errors import InputError
from townsfolk.llm import BUILTIN
from townsfolk.llm.options import ModelOptions


def compare(
    studies: Annotated[list[Path], typer.Argument(metavar="STUDY...", help="Studies, or a folder of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    model: Annotated[list[str] | None, repeated("M", "A model, as for synth.")] = None,
    method: Annotated[list[str] | None, repeated("NAME", "calibrated, feedback, open-loop or ipu.")] = None,
    households: Annotated[list[int] | None, repeated("N", "How many households.")] = None,
    people: Annotated[list[int] | None, repeated("N", "How many people.")] = None,
    batch_size: Annotated[list[int] | None, repeated("B", "Households a call.")] = None,
    prompt: Annotated[list[Path] | None, repeated("FILE", "A template to try beside the study's.")] = None,
    variants: Annotated[int, typer.Option(metavar="N", help="Have a model reword the prompt N ways.")] = 0,
    writer: Annotated[
        str | None, typer.Option(metavar="M", help="Who rewords it. The first model by default.")
    ] = None,
    meta_prompt: Annotated[Path | None, typer.Option(metavar="FILE", help="How to reword it.")] = None,
    repeats: Annotated[int, typer.Option(metavar="R", help="Runs of each, with seeds S, S + 1, ...")] = 1,
    place: Place = None,
    select: Select = None,
    seed: Seed = None,
    workers: Workers = None,
    max_cost: MaxCost = DEFAULTS.max_cost,
    max_tokens: MaxTokens = DEFAULTS.max_tokens,
    concurrency: Concurrency = DEFAULTS.concurrency,
    timeout: Timeout = DEFAULTS.timeout,
    offline: Offline = False,
) -> None:
    """Compare models, methods, prompts, batch sizes, population sizes and places."""
    from townsfolk.experiments.api import compare as run

    prompts = {path.stem: _read_prompt(path) for path in prompt or ()}
    if len(prompts) < len(set(prompt or ())):
        raise InputError("Prompts go by their files' names, and two have the same. Rename one.")
    options = ModelOptions(
        max_cost=max_cost, max_tokens=max_tokens, concurrency=concurrency, timeout=timeout, offline=offline
    )
    with show_progress():
        comparison = run(
            studies,
            output=output,
            models=model or BUILTIN,
            methods=method or (),
            households=households or (),
            people=people or (),
            batch_sizes=batch_size or (),
            prompts=prompts,
            variants=variants,
            writer=writer,
            meta_prompt=_read_prompt(meta_prompt) if meta_prompt else None,
            repeats=repeats,
            place=place,
            select=parse_select(select),
            seed=seed,
            workers=workers,
            model_options=options,
        )
    show_result(comparison, output)


def _read_prompt(path: Path) -> str:
    from townsfolk.study.settings.section import read_text

    if not path.is_file():
        raise InputError(f"{path}: there is no such file. A prompt is a text file.")
    if not (text := read_text(path).strip()):
        raise InputError(f"{path} is empty. Write the prompt in it.")
    return text
