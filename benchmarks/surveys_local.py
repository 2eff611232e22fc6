"""The six survey methods, and guiding, with the local model.

python benchmarks/surveys_local.py DATA_DIR RUN_DIR

It makes about 470 one-token calls. RUN_DIR keeps the journal, so a second run makes none.
"""

import sys
from pathlib import Path

from harness import print_table
from surveys import ERROR_HEADS, HEADS, PLACE, error_row, walking_by_age

import townsfolk
from townsfolk.surveys.metrics import PAPER_METRICS


def main(data, run):
    # One call at a time, so that each finds the last one's prompt in the cache.
    options = {"output": run, "model": "local", "place": PLACE, "seed": 1}
    options["model_options"] = townsfolk.ModelOptions(concurrency=1)
    six = townsfolk.survey(walking_by_age(data), questions="walking", method="all", **options)
    rows = []
    for method in six.record["methods"]:
        final = six.metrics.filter(method=method).sort("table").row(0, named=True)
        figures = (f"{final[name]:.4f}" if final[name] < 0.01 else final[name] for name in PAPER_METRICS)
        rows.append([method, "yes" if final["table"] == "given" else "no", *figures])
    print_table(["Method", "Given the table", *HEADS], rows)
    print(f"That took {six.record['model']['calls']} calls.")
    print(f"The overall total scores an MAE of {six.errors['baseline_mae']:.2f}.\n")

    five = townsfolk.survey(data / "mid2017", **options)
    print_table(ERROR_HEADS, [error_row(f"Local ({five.record['model']['calls']} calls)", five)])
    print({name: round(about["trust"], 2) for name, about in five.record["questions"].items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
