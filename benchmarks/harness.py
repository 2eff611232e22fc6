"""What the benchmarks share: timing whole processes, the independent scorer, and printing tables."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

TOWNSFOLK = [sys.executable, "-m", "townsfolk"]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode compiled.


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str


def measure(command, *, repeats=1, **options):
    """Wall time and peak resident memory of the fastest of some runs. Options go to `subprocess.Popen`."""
    return min(_run([str(part) for part in command], options) for _ in range(repeats))


def _run(command, options):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{errors.read()[-2000:]}")
        return Measurement(seconds, usage.ru_maxrss / 1024, out.read())


def score(data, *arguments):
    """What the independent scorer beside the data folder says."""
    return json.loads(measure([sys.executable, data.parent / "tools/score.py", *arguments]).stdout)


def load_scorer(data):
    """The same scorer, as a module."""
    spec = importlib.util.spec_from_file_location("score", data.resolve().parent / "tools/score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |"
        )
