"""A finished population, in memory or in a run folder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from townsfolk.errors import InputError
from townsfolk.output.folder import read_record
from townsfolk.output.tables import scan_table

LARGE = 5_000_000  # People. A larger population is written as Parquet, and its frames are lazy.
_FIT_TYPES = {
    "table": "String",
    "zone": "String",
    "category": "String",
    "target": "Float64",
    "achieved": "Float64",
}


@dataclass(frozen=True, eq=False)
class Population:
    """`persons`, `households` and `fit` are polars frames, the first two lazy above 5 million people.

    `record` is the content of `run.json`, and `path` is the run folder, if there is one.
    """

    record: dict[str, Any] = field(repr=False)
    path: Path | None
    _tables: dict[str, pl.LazyFrame] = field(repr=False)
    _report: Callable[[], str] = field(repr=False)

    @cached_property
    def persons(self) -> pl.DataFrame | pl.LazyFrame:
        return self._frame("persons")

    @cached_property
    def households(self) -> pl.DataFrame | pl.LazyFrame:
        return self._frame("households")

    @cached_property
    def fit(self) -> pl.DataFrame:
        return self._tables["fit"].collect()

    @property
    def conflicts(self) -> list[str]:
        return [conflict["message"] for conflict in self.record["conflicts"]]

    def scan(self, name: str) -> pl.LazyFrame:
        """The persons or the households, unread, whatever their number."""
        return self._tables[name]

    def report(self) -> str:
        """The report, as one HTML page."""
        return self._report()

    def _frame(self, name: str) -> pl.DataFrame | pl.LazyFrame:
        table = self._tables[name]
        return table if self.record["totals"]["persons"] > LARGE else table.collect()

    def __str__(self) -> str:
        record, totals = self.record, self.record["totals"]
        built = f"{totals['persons']:,} people in {totals['households']:,} households"
        built += f", and among them {totals['communal']:,} communal residents" * bool(totals["communal"])
        built += f", in {totals['zones']:,} zones" * (totals["zones"] > 1)
        width = max([5, *(len(table["name"]) for table in record["tables"])])
        lines = [f"{built} (seed {record['seed']})", "", f"  {'table':{width}}   SRMSE    error"]
        for table in record["tables"]:
            if table["srmse"] is not None and table["error"] is not None:
                lines.append(f"  {table['name']:{width}}  {table['srmse']:6.4f}  {table['error']:7.2%}")
        remarks = [
            *(f"Conflict: {text}" for text in self.conflicts),
            *(f"Note: {text}" for text in record["notes"]),
        ]
        if (model := record["model"])["calls"]:
            cost = "" if model["cost_usd"] is None else f", ${model['cost_usd']:.2f}"
            tokens = model["input_tokens"] + model["output_tokens"]
            remarks.append(f"Model: {model['name']}, {model['calls']:,} calls, {tokens:,} tokens{cost}")
        if len(shares := record["pool"]["shares"]) > 1:
            parts = (f"{share:.0%} from the {origin}" for origin, share in shares.items())
            remarks.append(f"Households: {', '.join(parts)}")
        return "\n".join([*lines, *([""] if remarks else []), *remarks])

    def _repr_html_(self) -> str:
        from townsfolk.report.page import in_notebook

        return in_notebook(self.report())


def open_population(path: str | Path) -> Population:
    """The population in a run folder that `synthesize` wrote."""
    folder = Path(path).expanduser()
    record = read_record(folder / "run.json")
    if "columns" not in record:
        raise InputError(f"{folder} holds no population. Name a folder that `townsfolk synth` wrote.")
    suffix = record["settings"]["format"]
    files = {name: (folder / f"{name}.{suffix}", types) for name, types in record["columns"].items()}
    files["fit"] = (folder / "fit.csv", _FIT_TYPES)
    for file, _ in files.values():
        if not file.is_file():
            raise InputError(f"{file} is missing. Restore it, or run `townsfolk synth` again.")
    tables = {name: scan_table(*file) for name, file in files.items()}
    return Population(record, folder, tables, lambda: (folder / "report.html").read_text(encoding="utf-8"))
