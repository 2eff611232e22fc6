"""The command line, as a real process."""

import subprocess
import sys


def run_townsfolk(*arguments, cwd=None):
    """Whatever the exit status, a user must never see a traceback."""
    command = [sys.executable, "-m", "townsfolk", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done
