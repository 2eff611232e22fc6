"""What the benchmarks share: timing whole processes, the independent scorer, and printing tables."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from typing import NamedTuple

TOWNSFOLK = [sys.executable, "-m", "townsfolk"]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode compiled.

# A process's peak memory starts at its parent's, which can be gigabytes here. So a small parent starts it.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(time.perf_counter() - start, usage.ru_maxrss / 1024, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: str


def measure(command, *, repeats=1, **options):
    """Wall time and peak resident memory of the fastest of some runs. Options go to `subprocess.run`."""
    return min(_run([str(part) for part in command], options) for _ in range(repeats))


def _run(command, options):
    with tempfile.NamedTemporaryFile("r") as usage:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, usage.name]
        done = subprocess.run([*launcher, *command], capture_output=True, text=True, **options)
        if done.returncode:
            sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return Measurement(*map(float, usage.read().split()), done.stdout)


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
