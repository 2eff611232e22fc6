"""The one function behind `townsfolk export`."""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from townsfolk.errors import InputError, suggest
from townsfolk.exports import activitysim, matsim
from townsfolk.exports.batches import Source
from townsfolk.output.folder import RunFolder
from townsfolk.output.population import Population, open_population
from townsfolk.study.boundaries import Ring, read_boundaries

_FILES = {"matsim": matsim.FILES, "activitysim": activitysim.FILES}


@dataclass(frozen=True)
class Export:
    files: tuple[Path, ...]
    notes: tuple[str, ...]  # What the format forced, and what was left out.


def export(
    run: str | Path | Population,
    *,
    to: str,
    output: str | Path | None = None,
    boundaries: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, Mapping[str, float]] | None = None,
) -> Export:
    """Write a run for `matsim` or `activitysim`, by default to a folder of that name inside the run.

    `boundaries` is GeoJSON for MATSim's home points, by default the study's. For ActivitySim, `columns`
    names the column that holds a field, and `codes` gives a field's number for each of its labels.
    """
    if (to := to.lower()) not in _FILES:
        raise InputError(f"There is no export to {to!r}. {suggest(to, _FILES)}")
    if (columns or codes) if to == "matsim" else boundaries:
        raise InputError("--boundaries is only for MATSim, and --column and --code only for ActivitySim.")
    if not all(math.isfinite(number) for given in (codes or {}).values() for number in given.values()):
        raise InputError("Each --code needs a finite number.")
    population = run if isinstance(run, Population) else open_population(run)
    if not (target := output or (population.path and population.path / to)):
        raise InputError("This population has no run folder to export into. Name one as `output`.")
    path, name = Path(target).expanduser(), str(population.path or "The population")
    with RunFolder(path, _FILES[to], record=f"{to}.json") as folder:
        paths = [folder.stage(name) for name in _FILES[to]]
        # Beside the output, since the system's folder for temporary files may be held in memory.
        with tempfile.TemporaryDirectory(dir=paths[0].parent) as scratch:
            try:
                tables = population.scan("persons"), population.scan("households")
                source = Source.spool(name, *tables, Path(scratch))
            except pl.exceptions.PolarsError as error:
                cause = str(error).partition("\n")[0]
                raise InputError(f"{name}: its files cannot be read ({cause}). Run synth again.") from None
            if to == "matsim":
                outlines, notes = _outlines(source, boundaries, population.record)
                matsim.write_matsim(source, paths[0], paths[1], outlines, population.record["seed"])
            else:
                notes = activitysim.write_activitysim(
                    source, paths[0], paths[1], paths[2], columns or {}, codes or {}
                )
        folder.publish({"to": to, "run": name, "seed": population.record["seed"], "notes": notes})
    return Export(tuple(path / name for name in _FILES[to]), tuple(notes))


def _outlines(
    source: Source, boundaries: str | Path | None, record: Mapping[str, Any]
) -> tuple[dict[str, list[Ring]], list[str]]:
    zones, studied = source.zones(), record["settings"].get("boundaries")
    if boundaries and not zones:
        raise InputError(f"{source.name} has no zones to match with boundaries. Leave out --boundaries.")
    if not zones or not (path := boundaries or studied):
        return {}, ["People have no home points, which need zones and their boundaries (--boundaries FILE)."]
    if not (path := Path(path).expanduser()).exists():
        raise InputError(f"{path}: there is no such file. Name the zones' GeoJSON with --boundaries.")
    outlines = read_boundaries(path, zones)
    missing = [zone for zone in zones if zone not in outlines]
    if not missing:
        return outlines, []
    return outlines, [
        f"{path} lacks {len(missing):,} zones, such as {missing[0]}. Their people have no home point."
    ]
