"""What `check` found, as data frames and as text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from townsfolk.llm import Estimate
from townsfolk.people.derived import UNITS
from townsfolk.report.text import blocks
from townsfolk.study.load import Inventory
from townsfolk.study.study import Attribute, Conflict, Study
from townsfolk.study.target import Target

_MOST_LISTED = 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Checkup:
    inventory: Inventory
    found: Sequence[Conflict]
    unfillable: pl.DataFrame  # `table`, `category` and `reason`.
    size: str  # How large the population will be, in words.
    notes: Sequence[str] = ()
    estimate: Estimate | None = None  # Of a run with the model that was named.
    problem: str | None = None  # What would stop `synth`, although every file could be read.

    @property
    def study(self) -> Study:
        return self.inventory.study

    @property
    def tables(self) -> pl.DataFrame:
        """A row for each table. `total` is the sum of a table of counts or sums, or an unzoned mean."""
        rows = [
            {
                "table": target.name,
                "file": target.source,
                "unit": target.unit,
                "measure": target.measure,
                "variables": [dimension.name for dimension in target.dimensions]
                or [*filter(None, [target.of])],
                "categories": target.labels,
                "level": target.level,
                "zones": len(target.zones),
                "total": _total(target),
            }
            for target in self.study.targets
        ]
        return pl.DataFrame(rows, schema_overrides={"level": pl.String, "total": pl.Float64})

    @property
    def left_out(self) -> pl.DataFrame:
        """Each `file`, or part of one, that is not used, with the `reason`."""
        rows = [(str(file.source), why) for file in self.inventory.files for why in file.reading.left_out]
        rows += [(str(path), f"Not read: {why}") for path, why in self.inventory.unread.items()]
        return pl.DataFrame(rows, {"file": pl.String, "reason": pl.String}, orient="row")

    @property
    def conflicts(self) -> pl.DataFrame:
        schema = {"tables": pl.List(pl.String), "message": pl.String()}
        return pl.DataFrame([asdict(conflict) for conflict in self.found], schema)

    def __repr__(self) -> str:
        inventory, study = self.inventory, self.study
        parts: list[tuple[str, Iterable[str]]] = [(study.place or "Study", self._overview())]
        for file in inventory.files:
            lines = [line for t in file.reading.targets for line in _describe(t, study, file.source.name)]
            lines += [f"Assumed: {note}" for note in file.reading.notes]
            lines += [f"Left out: {why}" for why in file.reading.left_out]
            parts.append((Path(str(file.source)).name, lines))
        if not inventory.files:
            parts.append(("Tables", [line for t in study.targets for line in _describe(t, study, "")]))
        unfillable = [
            f"{table}, {category!r}: {reason}" for table, category, reason in self.unfillable.rows()
        ]
        parts += [
            ("Not read", [f"{path.name}: {why}" for path, why in inventory.unread.items()]),
            ("Attributes", map(_describe_attribute, study.attributes)),
            ("Notes", self.notes),
            ("Conflicts", [conflict.message for conflict in self.found] or ["None."]),
            ("Categories that no valid household can fill", _shortened(unfillable) or ["None."]),
            ("Model", [f"A run would make {self.estimate}."] if self.estimate else []),
        ]
        return blocks(parts)

    def _overview(self) -> Iterator[str]:
        study = self.study
        yield self.size
        if study.zones.zoned:
            levels = [f"{level.n_unique():,} of {level.name!r}" for level in study.zones.table[:, :-1]]
            nesting = f", within {' within '.join(reversed(levels))}" if levels else ""
            source = (
                f" (from {Path(self.inventory.crosswalk.source).name})" if self.inventory.crosswalk else ""
            )
            yield f"{len(study.zones):,} zones{nesting}{source}."
        if study.sample:
            pool = study.sample.pool
            yield f"Drawn from a sample of {len(pool):,} households and {pool.persons.height:,} people."


def _shortened(items: Sequence[str]) -> list[str]:
    if len(items) <= _MOST_LISTED:
        return list(items)
    return [*items[: _MOST_LISTED - 3], f"({len(items) - _MOST_LISTED + 1:,} more)", *items[-2:]]


def _total(target: Target) -> float | None:
    if target.measure == "share" or (target.measure == "mean" and target.values.size > 1):
        return None
    return float(np.nansum(target.values))


def _describe(target: Target, study: Study, file_name: str) -> Iterator[str]:
    units, total = UNITS[target.unit], _total(target)
    what = {
        "count": f"Counts of {units}",
        "share": f"Shares of {units}",
        "sum": f"The sum of {target.of} over {units}",
        "mean": f"The mean {target.of} of {units}",
    }[target.measure]
    parts = [what if target.name == file_name else f"{target.name}: {what}"]
    if shown := [str(c) for c in target.universe if not c.variable.startswith("_")]:
        parts.append(f" where {' and '.join(shown)}")
    if target.level:
        level = "" if target.level == "zone" else f" of {target.level!r}"
        parts.append(f", in {len(target.zones):,} zones{level}")
    if total is not None:
        parts.append(f": {round(total, 2):,.12g}" + " in all" * (target.measure != "mean"))
    if unknown := np.isnan(target.values).sum():
        parts.append(f", with {unknown:,} unknown cell{'s' * int(unknown > 1)}")
    yield "".join(parts) + "."
    for dimension in target.dimensions:
        yield f"By {dimension.name} ({len(dimension.labels)}): {'; '.join(_shortened(dimension.labels))}"


def _describe_attribute(attribute: Attribute) -> str:
    kind = f"{len(attribute.values)} categories" if attribute.values else "a number"
    scope = f", where {' and '.join(map(str, attribute.applies_to))}" if attribute.applies_to else ""
    return f"{attribute.name}: {kind}, for each {attribute.unit}{scope}."
