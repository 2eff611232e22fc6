"""The file that keeps a model's estimates, so that a rerun needs no model."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from townsfolk.attributes.model.questions import Questions
from townsfolk.errors import InputError, refuse_later_format
from townsfolk.solve.arrays import Floats

FILE, FORMAT_VERSION = "pool/attributes.json", 1

Estimate = Floats | str  # Each group's shares, or why the model's were not used.


def as_saved(shares: Floats) -> Floats:
    """Rounded as the file has them, so that a rerun gives the same population."""
    return np.round(100 * shares, 2) / 100


def write_estimates(asked: Sequence[Questions], estimates: Mapping[str, Estimate]) -> str:
    entries = {}
    for questions in asked:
        if (estimate := estimates.get(questions.attribute.name)) is not None:
            entries[questions.attribute.name] = (
                {"not_used": estimate}
                if isinstance(estimate, str)
                else {
                    row: dict(zip(questions.answers.labels, np.round(100 * shares, 2).tolist(), strict=True))
                    for row, shares in zip(questions.rows, estimate, strict=True)
                }
            )
    return (
        json.dumps({"format_version": FORMAT_VERSION, "attributes": entries}, indent=2, ensure_ascii=False)
        + "\n"
    )


def read_estimates(run: Path, asked: Sequence[Questions]) -> dict[str, Estimate]:
    """Those that the run has, with any edits."""
    path, estimates = run / FILE, dict[str, Estimate]()
    if not path.is_file():
        return estimates
    try:
        record = json.loads(path.read_bytes())
        refuse_later_format(path, record["format_version"], FORMAT_VERSION)
        for questions in asked:
            name, labels = questions.attribute.name, questions.answers.labels
            if (entry := record["attributes"].get(name)) is None:
                continue
            if "not_used" in entry:
                estimates[name] = str(entry["not_used"])
            elif not all(row in entry and set(entry[row]) == set(labels) for row in questions.rows):
                estimates[name] = "the saved one has other groups or categories than the study now does"
            else:
                estimates[name] = np.array(
                    [_shares(path, name, row, [entry[row][k] for k in labels]) for row in questions.rows]
                )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it, or delete it to do without.") from None
    return estimates


def _shares(path: Path, name: str, row: str, percents: list[object]) -> Floats:
    if not all(isinstance(percent, int | float) and 0 <= percent <= 100 for percent in percents):
        raise InputError(
            f"{path}, under {name!r} and {row!r}: each percentage must be a number from 0 to 100."
        )
    return np.asarray(np.array(percents, float) / 100)
