"""Which files and frames make up a study, and which files in its folder are something else."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from townsfolk.errors import InputError, suggest
from townsfolk.study.limits import MAX_TABLES
from townsfolk.study.settings import Settings
from townsfolk.study.settings.section import Section
from townsfolk.study.settings.tables import TABLE_KEYS
from townsfolk.study.tables.files import SUFFIXES

SETTINGS_FILE = "study.toml"
IGNORED = f"{SETTINGS_FILE} ignores it."
_CLUTTER = re.compile(  # But licence.csv is a table of who can drive.
    r"(?i)^(\.|~\$|__|readme(\W|$)|(thumbs\.db|desktop\.ini|licen[cs]e(\.txt)?)$)|\.md$|~$"
)
_COMMENTARY = re.compile(r"(?i)(^|[\W_])(meta_?data|notes|sources)$")
_RUN_FILES = ("run.json", "journal.jsonl", "journal.lock", ".run.json.swap")


@dataclass(frozen=True, kw_only=True, eq=False)
class Source:
    """A file or a data frame that should hold a table or a crosswalk."""

    data: Any
    name: str
    entry: Section  # What study.toml says about it, if anything.

    def __str__(self) -> str:
        return str(self.data) if isinstance(self.data, Path) else self.name


@dataclass(kw_only=True)
class Sources:
    settings: Settings
    tables: list[Source] = field(default_factory=list)
    maps: list[Path] = field(default_factory=list)
    unread: dict[Path, str] = field(default_factory=dict)  # With the reason.


def find_sources(source: Any) -> Sources:
    """From a folder, a study.toml, a file or a frame, or a list of them, or a dict that names them."""
    if isinstance(source, Mapping):
        named = [(str(name), item) for name, item in source.items()]
    else:
        named = [("", item) for item in (source if isinstance(source, list | tuple) else [source])]
    named = [(name, _existing(item) if isinstance(item, str | PathLike) else item) for name, item in named]
    paths = [item for _, item in named if isinstance(item, Path)]
    if folder := next(filter(is_survey, paths), None):
        raise InputError(f"{folder} is a survey, not census tables. Run it with: townsfolk survey {folder}")
    tomls = [toml for path in paths for toml in settings_files(path)]
    if len(tomls) > 1:
        raise InputError(f"{tomls[0]} and {tomls[1]} are both settings for the study. Keep one.")

    settings = Settings.read(tomls[0] if tomls else None)
    found, silent = Sources(settings=settings), Section(settings.root.path, {})
    for entry in settings.root.sections("tables"):
        entry.allow(TABLE_KEYS, outer=settings.KEYS)
        entry.require("file")
        if path := entry.file("file"):
            found.tables.append(Source(data=path, name=entry.text("name") or path.stem, entry=entry))
    spoken_for = {path.resolve() for path in (*tomls, *settings.files(), *(t.data for t in found.tables))}
    for number, (name, item) in enumerate(named, start=1):
        if not isinstance(item, Path):
            found.tables.append(Source(data=item, name=name or f"table {number}", entry=silent))
        elif item.is_dir() or item in tomls:
            _scan(item if item.is_dir() else item.parent, found, spoken_for, silent)
        elif item.resolve() not in spoken_for:
            found.tables.append(Source(data=item, name=name or item.stem, entry=silent))

    where = ", ".join(map(str, paths)) or "The study"
    if not found.tables:
        unread = "".join(f" {path.name} was not read: {why}" for path, why in list(found.unread.items())[:5])
        raise InputError(
            f"{where}: there are no tables in it.{unread} Add census tables as CSV, Excel or Parquet, "
            "or start from an example with: townsfolk init demo --example newcastle"
        )
    if len(found.tables) > MAX_TABLES:
        raise InputError(f"{where}: {len(found.tables):,} tables, and the limit is {MAX_TABLES:,}.")
    found.tables.sort(key=lambda table: (table.name.casefold(), str(table)))
    return found


def _existing(name: str | PathLike[str]) -> Path:
    path = Path(name).expanduser()
    if not path.exists():
        nearby = sorted(each.name for each in path.parent.glob("[!.]*"))
        hint = suggest(path.name, nearby) if nearby else "Check the path."
        raise InputError(f"{path}: there is no such file or folder. {hint}")
    return path


def is_survey(path: str | PathLike[str]) -> bool:
    """Whether a folder, or the folder of a study.toml, has a survey's questions."""
    given = Path(path).expanduser()
    folder = given.parent if given.suffix == ".toml" else given
    files = folder.iterdir() if folder.is_dir() else ()
    return any(file.stem.lower() == "questions" and file.suffix.lower() in SUFFIXES for file in files)


def settings_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".toml" else []
    # Notepad adds .txt without saying so.
    return sorted(p for p in path.iterdir() if p.name.lower() in (SETTINGS_FILE, f"{SETTINGS_FILE}.txt"))


def _is_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in _RUN_FILES) or any(folder.glob(".staging-*"))


def _outputs(folder: Path) -> set[str]:
    """What a run wrote into the study's own folder."""
    try:
        return {*_RUN_FILES, *json.loads((folder / "run.json").read_bytes())["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set(_RUN_FILES[1:])


def _scan(folder: Path, found: Sources, spoken_for: set[Path], silent: Section) -> None:
    patterns, outputs = found.settings.root.texts("ignore"), _outputs(folder)
    for path in sorted(folder.iterdir()):
        if _CLUTTER.search(path.name) or path.name in outputs or path.resolve() in spoken_for:
            continue
        suffix = path.suffix.lower()
        if any(path.name == pattern or (pattern and path.match(pattern)) for pattern in patterns):
            found.unread[path] = IGNORED
        elif path.is_dir():
            tables = (p for p in path.iterdir() if p.suffix.lower() in SUFFIXES)
            if not _is_run(path) and any(table.resolve() not in spoken_for for table in tables):
                found.unread[path] = "tables in a subfolder are read only where [[tables]] names them."
        elif suffix == ".geojson":
            found.maps.append(path)
        elif _COMMENTARY.search(path.stem):
            found.unread[path] = "by its name, it only describes other files. If not, rename it."
        elif suffix in SUFFIXES:
            found.tables.append(Source(data=path, name=path.stem, entry=silent))
        elif suffix == ".toml":
            found.unread[path] = f"settings are read from {SETTINGS_FILE}, or from the file that you name."
        else:
            found.unread[path] = "it is not CSV, Excel or Parquet. If it holds a table, save it as one."
