"""What a model contributed to a run, and the files that keep it so that a rerun needs no model."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from townsfolk.errors import InputError, refuse_later_format, suggest
from townsfolk.people.pool import Pool
from townsfolk.people.roles import MAX_AGE, RELATIONSHIPS
from townsfolk.propose.model.mix import Mixer, with_weights
from townsfolk.propose.model.profile import PARTS, rescaled, with_percents
from townsfolk.propose.model.schema import Household, Shape
from townsfolk.study.study import Study
from townsfolk.study.tables.files import ROW, read_records
from townsfolk.study.tables.labels.words import plain
from townsfolk.study.tables.numbers import parse_numbers
from townsfolk.study.target import Target

FORMAT_VERSION = 1
RECORD, PERSONS = "pool/pool.json", "pool/persons.csv"


@dataclass(frozen=True, kw_only=True, eq=False)
class Proposal:
    pool: Pool  # The model's households, varied, and the prior's.
    estimates: tuple[Target, ...]  # The profile's parts with their shares as stated, which need not sum to 1.
    written: Pool  # The model's households as it wrote them.
    share: float  # The most of the pool's weight that they may have.
    history: list[dict[str, Any]]  # The `step`, its `label` and the `error`, after each round.
    notes: tuple[str, ...]
    proposed: int = 0
    accepted: int = 0

    @property
    def profile(self) -> tuple[Target, ...]:
        return tuple(map(rescaled, self.estimates))

    def files(self) -> dict[str, str]:
        """The text of each file to keep in the run folder, by its name there."""
        weights = self.written.households.select("household_id", "weight")
        persons = self.written.persons.join(weights, on="household_id", maintain_order="left")
        files = {PERSONS: persons.write_csv()}
        for part in self.estimates:
            table = _cells(part).with_columns(percent=pl.Series(100 * part.values[0]))
            files[f"profile/{part.name}.csv"] = table.write_csv(float_precision=2)
        record = {
            "format_version": FORMAT_VERSION,
            "share": self.share,
            "history": self.history,
            "notes": self.notes,
            "sha256": {name: _digest(text) for name, text in files.items()},
        }
        return files | {RECORD: json.dumps(record, indent=2) + "\n"}


def refuse_to_replace_edits(run: Path) -> None:
    """Someone who edits the profile and repeats the first command would lose the edits, and not know it."""
    for name, digest in _read_record(run / RECORD).get("sha256", {}).items():
        if (run / name).is_file() and _digest((run / name).read_text("utf-8", "replace")) != digest:
            raise InputError(
                f"{run / name} has been edited, and this run would replace it. To use the edits, add "
                f"--pool {run}. Otherwise delete the file, or name another folder for the output."
            )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def load_proposal(run: str | Path, study: Study, seed: int, prior: Pool) -> Proposal:
    """The pool and profile of an earlier run, with any edits. The same study and seed give the same pool."""
    folder = Path(run)
    record, written = _read_record(folder / RECORD), _read_households(folder / PERSONS, study)
    broken = study.rules.broken_in(written)
    notes = [*record["notes"], f"The model's households and profile were read from {folder.name}."]
    if left_out := broken["household_id"].n_unique():
        rules = ", ".join(broken["rule"].unique(maintain_order=True))
        if left_out == len(written):
            raise InputError(f"{folder / PERSONS}: every household breaks a rule of this study ({rules}).")
        written = written.keep(~pl.col("household_id").is_in(broken["household_id"].implode()))
        notes.append(
            f"{left_out:,} of those households were left out for breaking this study's rules ({rules})."
        )
    mixer = Mixer(study, seed, prior)
    return Proposal(
        pool=mixer.mix(mixer.fit(written), record["share"]),
        estimates=_read_profile(folder / "profile"),
        written=written,
        share=record["share"],
        history=record["history"],
        notes=tuple(notes),
    )


def _cells(part: Target) -> pl.DataFrame:
    labels = [label.split(" | ") for label in part.labels]
    return pl.DataFrame(labels, [dimension.name for dimension in part.dimensions], orient="row")


def _read_record(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(
            f"{path} is missing. Name the folder of a finished run that used a model by the default method."
        )
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        refuse_later_format(path, record["format_version"], FORMAT_VERSION)
        if (
            0 <= record["share"] <= 1
            and isinstance(record["notes"], list)
            and isinstance(record["history"], list)
        ):
            return record
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or its share is not from 0 to 1. Restore it, or run the model again."
    )


class _Table:
    """A saved table, whose faults are reported by row."""

    def __init__(self, path: Path, columns: list[str]) -> None:
        if not path.is_file():
            raise InputError(f"{path} is missing. Restore it, or run the model again.")
        self._path, records = path, read_records(path)
        found = {plain(header): header for header in records.columns if header != ROW}
        self.records = records.rename({found[plain(name)]: name for name in columns if plain(name) in found})
        for column in columns:
            if column not in self.records.columns:
                raise InputError(f"{path} has no column {column!r}. It needs these: {', '.join(columns)}.")
            self.require(self.records[column].is_not_null(), column, "Fill it in.")

    def require(self, holds: pl.Series, column: str, fix: str) -> None:
        for row, value in self.records.filter(~holds.fill_null(False)).select(ROW, column).head(1).rows():
            raise InputError(
                f"{self._path}, row {row}: {column} is {'empty' if value is None else repr(value)}. {fix}"
            )

    def numbers(self, column: str) -> pl.Series:
        numbers = parse_numbers(self.records, column, str(self._path))
        self.require(numbers >= 0, column, "It must be a number, 0 or more.")
        return numbers

    def labels(self, column: str, choices: tuple[str, ...]) -> pl.Series:
        known = {plain(choice): choice for choice in choices}
        labels = pl.Series([known.get(plain(label)) for label in self.records[column]], dtype=pl.String)
        self.require(labels.is_not_null(), column, f"Choose from: {', '.join(choices)}.")
        return labels


def _read_households(path: Path, study: Study) -> Pool:
    shape, table = Shape.of(study), _Table(path, ["household_id", "age", "sex", "relationship", "weight"])
    if table.records.is_empty():
        raise InputError(f"{path} has no households. Restore it, or run the model again.")
    ages, weights = table.numbers("age"), table.numbers("weight")
    table.require((ages % 1 == 0) & (ages <= MAX_AGE), "age", f"It must be whole years, up to {MAX_AGE}.")
    table.require(weights > 0, "weight", "It must be above 0. To leave a household out, delete its rows.")
    roles, sexes = table.labels("relationship", RELATIONSHIPS), table.labels("sex", shape.sexes)
    households: dict[str, Household] = {}
    for name, weight, role, age, sex in zip(
        table.records["household_id"], weights, roles, ages, sexes, strict=True
    ):
        household = households.setdefault(name, {"weight": weight, "members": []})
        household["members"].append({"relationship": role, "age": age, "sex": sex})
    written = shape.frames(list(households.values()))
    return with_weights(written, np.array([household["weight"] for household in households.values()]))


def _read_profile(folder: Path) -> tuple[Target, ...]:
    """A table that a user has deleted is not used, and a row that they have deleted is 0."""
    parts = {f"{part.name}.csv": part for part in PARTS}
    for path in sorted(folder.glob("*.csv")):
        if path.name not in parts:
            raise InputError(f"{path} is not part of a profile. {suggest(path.name, parts)}")
    return tuple(_read_part(folder / name, part) for name, part in parts.items() if (folder / name).exists())


def _read_part(path: Path, part: Target) -> Target:
    names = [dimension.name for dimension in part.dimensions]
    table = _Table(path, [*names, "percent"])
    places = [[d.labels.index(label) for label in table.labels(d.name, d.labels)] for d in part.dimensions]
    cells = pl.Series(np.ravel_multi_index(np.array(places, int), part.shape))
    table.require(cells.is_first_distinct(), names[-1], "It is repeated.")
    percents = np.zeros(part.shape)
    percents[tuple(places)] = table.numbers("percent")
    if not percents.any():
        raise InputError(f"{path}: every percent is 0. To do without this table, delete it.")
    return with_percents(part, percents)
