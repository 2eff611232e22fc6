"""A folder of outputs that appear whole or not at all, and never replace anyone else's files."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from townsfolk.errors import InputError, refuse_later_format

FORMAT_VERSION = 1


def read_record(path: Path) -> dict[str, Any]:
    """A `run.json`, or another record that `RunFolder` wrote."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path.parent} is not a finished run: it has no {path.name}.") from None
    except ValueError:
        record = None
    if not isinstance(record, dict) or not {"format_version", "files"} <= set(record):
        raise InputError(f"{path} was not written by townsfolk. Move it, or name another folder.")
    refuse_later_format(path, record["format_version"], FORMAT_VERSION)
    return record


class RunFolder:
    """Stages outputs in a hidden folder, and moves them into place, the record last.

        with RunFolder(path, ["results.csv"]) as folder:   # Refuses at once if a name is someone else's.
            frame.write_csv(folder.stage("results.csv"))
            folder.publish({"seed": 1})

    The record lists its files, which is how the next run knows that it may replace them. Anything else
    in the folder, such as a journal, is left alone.
    """

    def __init__(self, path: str | Path, names: Iterable[str] = (), *, record: str = "run.json") -> None:
        self.path = Path(path)
        self._record = self.path / record
        self._swap = self.path / f".{record}.swap"  # Lists our files while there is no record to do so.
        self._staging: Path | None = None
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Name a folder for the output.")
        records = [read_record(path) for path in (self._record, self._swap) if path.exists()]
        self._ours = {name for found in records for name in found["files"] if self._is_inside(name)}
        for name in names:
            self._claim(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._staging:
            shutil.rmtree(self._staging, ignore_errors=True)
            if self._made_folder and not any(self.path.iterdir()):
                self.path.rmdir()

    def stage(self, name: str) -> Path:
        """Where to write the output of this name, which may be in a subfolder."""
        self._claim(name)
        path = self._staging_folder() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def publish(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """Replace the last run's outputs with the staged ones. Returns the record as written."""
        staging = self._staging_folder()
        names = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
        for name in names:
            self._claim(name)
        complete = {"format_version": FORMAT_VERSION, **record, "files": names}
        for path, files in ((self._record, names), (self._swap, sorted(self._ours.union(names)))):
            text = json.dumps(complete | {"files": files}, indent=2, ensure_ascii=False, allow_nan=False)
            (staging / path.name).write_text(text + "\n", encoding="utf-8")

        (staging / self._swap.name).replace(self._swap)
        self._record.unlink(missing_ok=True)
        for name in self._ours.difference(names):
            (self.path / name).unlink(missing_ok=True)
        for name in [*names, self._record.name]:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        self._swap.unlink()
        return complete

    def _staging_folder(self) -> Path:
        if self._staging is None:
            self._made_folder = not self.path.exists()
            self.path.mkdir(parents=True, exist_ok=True)
            self._staging = Path(tempfile.mkdtemp(prefix=".staging-", dir=self.path))
        return self._staging

    def _is_inside(self, name: str) -> bool:
        return self.path.resolve() in (self.path / name).resolve().parents

    def _claim(self, name: str) -> None:
        if (self.path / name).exists() and name not in self._ours:
            raise InputError(
                f"{self.path / name} was not written by townsfolk, and would be replaced. "
                "Move it, or name another folder for the output."
            )
