"""`townsfolk.init`."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from townsfolk.errors import InputError, suggest
from townsfolk.people.derived import UNITS
from townsfolk.study.reading import Contents, TableFile, read_files
from townsfolk.study.settings import FORMAT
from townsfolk.study.settings.tables import SPEC_KEYS, as_selection
from townsfolk.study.sources import SETTINGS_FILE, find_sources, settings_files
from townsfolk.study.tables.files import SUFFIXES

EXAMPLES = Path(__file__).parents[1] / "examples"
_STARTER = "newcastle"
_HEAD = f"""\
# Every table in this folder is read, whether or not it is listed here. `townsfolk check` shows how.
format = {FORMAT}

# place = "Leeds, England, 2021" # For a language model, and for the report's title.
# context = "A university city." # Anything else that a model should know.
# households = 10000             # Or `people`. Tables of counts give the size themselves.
# ignore = ["old_*.csv"]         # Files here that are not part of the study.
"""


@dataclass(frozen=True, kw_only=True, repr=False)
class NewStudy:
    path: Path
    written: tuple[str, ...]
    advice: str
    problems: tuple[str, ...] = ()  # Why some tables could not be read. study.toml has an entry for each.

    @property
    def files(self) -> pl.DataFrame:
        """Each `file` that was written."""
        return pl.DataFrame({"file": [str(self.path / name) for name in self.written]})

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return "\n".join([f"Wrote {', '.join(self.written)} in {self.path}.", *self.problems, self.advice])


def init(
    folder: str | Path, *, example: str | None = None, select: Mapping[str, Any] | None = None
) -> NewStudy:
    """Write a study: an example, a study.toml for the tables in `folder`, or, with none there, one to edit.

    No file is ever replaced.
    """
    path = Path(folder).expanduser()
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name the folder that holds the tables, or a new one.")
    tables = sorted(p.name for p in path.glob("[!.~]*") if p.suffix.lower() in SUFFIXES)
    then = f"Next: townsfolk check {path}"
    if example is not None:
        files = _example(example)
        if strays := [name for name in tables if name not in files]:
            raise InputError(f"{path / strays[0]} would become part of the example. Name a new folder.")
        return NewStudy(path=path, written=_write(path, files), advice=then)
    if path.is_dir() and (existing := settings_files(path)):
        raise InputError(f"{existing[0]} is there already, and is never replaced. Edit it, or move it away.")
    options = Path(__file__).with_name("template.toml").read_text(encoding="utf-8")
    if not tables:
        files = {name: data for name, data in _example(_STARTER).items() if not (path / name).exists()}
        files[SETTINGS_FILE] = f"{_HEAD}\n{options}".encode()
        advice = f"The tables are Newcastle's, to show the layout. Replace them with your own.\n{then}"
        return NewStudy(path=path, written=_write(path, files), advice=advice)

    chosen = as_selection(select)
    contents = read_files(find_sources(path), chosen)
    if not contents.failures:
        contents.verify(list(chosen))
    text = "\n".join([_HEAD, *_entries(contents, chosen), options])
    problems = tuple(str(error) for _, error in contents.failures)
    settle = (
        f"Settle {'these' if problems[1:] else 'this'} in {SETTINGS_FILE}, or delete it to run init again."
    )
    advice = f"{settle} {then}" if problems else then
    written = _write(path, {SETTINGS_FILE: text.encode()})
    return NewStudy(path=path, written=written, advice=advice, problems=problems)


def _example(name: str) -> dict[str, bytes]:
    names = sorted(path.name for path in EXAMPLES.iterdir() if (path / SETTINGS_FILE).exists())
    folder = re.sub(r"[ -]", "_", name.lower())
    if folder not in names:
        raise InputError(f"There is no example {name!r}. {suggest(name, names)}")
    return {path.name: path.read_bytes() for path in sorted((EXAMPLES / folder).glob("[!.]*.*"))}


def _write(folder: Path, files: Mapping[str, bytes]) -> tuple[str, ...]:
    """All of the files or none. One that is there already must be just the same."""
    present = [name for name in files if (folder / name).exists()]
    for name in present:
        if (folder / name).read_bytes() != files[name]:
            raise InputError(f"{folder / name} is there already, and is never replaced. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in files.keys() - present:
        with (folder / name).open("xb") as file:
            file.write(files[name])
    return tuple(files)


def _entries(contents: Contents, select: Mapping[str, Sequence[str]]) -> Iterator[str]:
    if select:
        yield "\n".join(["[select]", *(f"{_key(key)} = {_value(v)}" for key, v in select.items()), ""])
    for file in contents.files:
        yield "\n".join([*_entry(file, select), ""])
    for source, error in contents.failures:
        lines = [
            *_comment(f"This could not be read. {error}"),
            "[[tables]]",
            f"file = {_value(source.data.name)}",
        ]
        yield "\n".join([*lines, '# select = { COLUMN = "VALUE" }', ""])
    for crosswalk in contents.crosswalks:
        levels = ", ".join(crosswalk.frame.columns)
        yield "\n".join([*_comment(f"{Path(crosswalk.source).name} is read as a crosswalk of {levels}."), ""])


def _entry(file: TableFile, shared: Mapping[str, Sequence[str]]) -> Iterator[str]:
    reading = file.reading
    for target in reading.targets:
        by = " and ".join(f"{d.name} ({len(d.categories)} categories)" for d in target.dimensions)
        zones = f", in {len(target.zones):,} zones" if target.level else ""
        what = f"The {target.measure} {target.of}" if target.of else f"{target.measure.title()}s"
        yield from _comment(f"{what} of {UNITS[target.unit]}{' by ' * bool(by)}{by}{zones}.")
    for remark in (*(f"Assumed: {n}" for n in reading.notes), *(f"Left out: {n}" for n in reading.left_out)):
        yield from _comment(remark)
    yield "[[tables]]"
    yield f"file = {_value(file.source.data.name)}"
    # Said again here, a shared selection would outrank any later edit to [select].
    own = {key: values for key, values in reading.inferred.select.items() if key not in shared}
    spec = replace(reading.inferred, select=own)
    yield from (f"{key} = {_value(value)}" for key in SPEC_KEYS if (value := getattr(spec, key)))


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, 100, initial_indent="# ", subsequent_indent="#   ")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple) and len(value) == 1:
        return _value(value[0])
    # JSON's strings, numbers and lists are TOML's too, but for this one character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
