"""Every figure in docs/figures.md, peers included, as Markdown.

    python benchmarks/all.py DATA_DIR [RUNS_DIR]

Run it on an idle machine. It takes about 15 minutes. Given RUNS_DIR, it also runs the local language
models, which takes over four hours on two cores, and keeps their replies there so that a second call goes on.
"""

import subprocess
import sys
import tempfile
from pathlib import Path


def scripts(data, runs, *, local):
    for name in ("speed", "fit", "zones", "populationsim", "doors", "downloads", "attributes"):
        yield name, data
    for name in ("model_tokens", "model_loop", "surveys", "surveys_speed"):
        yield name, data
    for name in ("evaluate", "export", "compare_countries"):
        yield name, data
    yield "structure", data, "--refit"
    yield "model_quality", data, runs / "quality", "large", *(["local", "methods"] if local else [])
    if local:
        yield "attributes", data, "--model", "local:HuggingFaceTB/SmolLM2-135M-Instruct", runs / "attributes"
        yield "surveys_local", data, runs / "surveys"
        yield "compare_studies", data, runs / "studies"


def main(data, runs=None):
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, *arguments in scripts(data, Path(runs or scratch), local=runs is not None):
            print(f"\n## {name}\n", flush=True)
            if subprocess.run(
                [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
            ).returncode:
                failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
