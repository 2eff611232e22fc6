"""The accuracy of surveys on MiD 2017.

python benchmarks/surveys.py DATA_DIR

replies/survey.jsonl is model-written: a large model that was shown only the run's requests answered them.
If the prompts or the choice of personas change, it no longer matches, and the run asks for new replies.
"""

import json
import re
import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table

import townsfolk
from townsfolk.surveys.metrics import paper_metrics

PLACE = "Germany, 2017"
HEADS = ["MAE", "RMSE", "JS distance", "Entropy", "Entropy gap", "V"]
PRINTED = {  # The paper's Table 1.
    "naive": "10.53 11.35 0.19 3.54 0.24 0.35",
    "structured": "6.69 7.39 0.13 3.48 0.18 0.74",
    "guided": "3.37 4.65 0.067 3.28 0.014 0.68",
    "naive_persona": "9.02 10.28 0.157 3.48 0.19 0.73",
    "structured_persona": "8.53 9.73 0.152 3.48 0.18 0.73",
    "guided_persona": "0.03 0.17 0.0016 3.30 0.0005 1.00",
}


def walking_by_age(data):
    """The study as the paper had it: one known table."""
    files = {name: data / "mid2017" / f"{name}.csv" for name in ("questions", "shares", "crosstabs")}
    responses = pl.read_csv(data / "mid2017" / "responses.csv", infer_schema=False)
    return files | {"responses": responses.filter(question="walking", attribute="age")}


def attribute_as_question(data, name):
    """A test on other tables: one attribute becomes a question, and its cross-tables the known answers."""
    shares, crosstabs = (pl.read_csv(data / "mid2017" / f"{file}.csv") for file in ("shares", "crosstabs"))
    own = shares.filter(attribute=name)
    by_others = crosstabs.filter(column_attribute=name).drop("column_attribute")
    by_others.columns = ["attribute", "category", "answer", "percent"]
    total = own.select(
        attribute=pl.lit("all"), category=pl.lit("total"), answer="category", percent="percent"
    )
    return {
        "questions": pl.DataFrame({"question": name, "text": name, "answers": "|".join(own["category"])}),
        "shares": shares.remove(attribute=name),
        "crosstabs": crosstabs.remove(row_attribute=name).remove(column_attribute=name),
        "responses": pl.concat([total, by_others]).with_columns(question=pl.lit(name)),
    }


def reproduce_the_paper(data):
    cells = pl.read_csv(data / "mid2017_paper" / "paper_walking_by_age.csv")
    tables = {key[0]: own["percent"].to_numpy().reshape(9, 4) for key, own in cells.group_by("method")}
    rows = []
    for method, printed in PRINTED.items():
        for name, table in {
            "as published": tables[method],
            "in whole percents": tables[method].round(),
        }.items():
            found = paper_metrics(tables["real"], table).values()
            pairs = [
                (f"{x:.{len(p.split('.')[1])}f}", p) for x, p in zip(found, printed.split(), strict=True)
            ]
            rows.append([method, name, *(x if x == p else f"{x} ({p})" for x, p in pairs)])
    print_table(["Method", "Table", *HEADS], rows)
    for method in ("naive", "structured"):
        people = sum(least_base(row) for row in tables[method])
        print(f"The {method} table's percentages are whole counts of {people:,} people, or of a multiple.")


def least_base(percents):
    return next(
        n
        for n in range(1, 10_001)
        if np.allclose(percents * n / 100, np.round(percents * n / 100), atol=1e-4)
    )


class Crank:
    """A bad model, sure of differences between people that are drawn at random."""

    def __init__(self, number):
        self.name = f"crank-{number}"

    def __call__(self, request):
        question = re.search("Question: .*", request.prompt)[0]
        answers = json.loads(re.search("in this order: (.*)", request.prompt)[1])
        people = []
        for number, traits in re.findall(r"(?m)^(\d+)\. (.*)", request.prompt):
            keys = [[f"{self.name}{question}{t}{a}" for t in json.loads(traits).items()] for a in answers]
            odds = np.exp([sum(zlib.crc32(key.encode()) / 2**32 for key in own) for own in keys])
            people.append({"id": int(number), "percent": np.round(100 * odds / odds.sum()).tolist()})
        return {"people": people}


def error_row(name, *results):
    def mean(method, key):
        values = [result.record["methods"].get(method, {}).get(key) for result in results]
        return np.nan if None in values else np.mean(values)

    alone, (fit, held_out, coverage) = (
        mean("structured-persona", "held_out_mae"),
        (mean("guided-persona", key) for key in ("fit_mae", "held_out_mae", "coverage")),
    )
    return [name, f"{alone:.2f}".replace("nan", "–"), f"{fit:.3f}", f"{held_out:.3f}", f"{coverage:.1%}"]


ERROR_HEADS = ["Model", "Model alone", "Guided, given the table", "Guided, held out", "In the 90% interval"]


def main(data):
    reproduce_the_paper(data)
    one = townsfolk.survey(walking_by_age(data), questions="walking")
    print(f"\nGiven only walking by age, the MAE on that table is {one.errors['fit_mae']:.4f}.\n")

    study = data / "mid2017"
    alone = townsfolk.survey(study, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).parent / "replies/survey.jsonl", Path(folder, "replies.jsonl"))
        large = townsfolk.survey(study, output=folder, model="batch:openai:gpt-4o", place=PLACE, seed=1)
    cranks = [townsfolk.survey(study, model=Crank(number), place=PLACE, seed=1) for number in range(10)]
    rows = [
        error_row("None", alone),
        error_row(f"Large, through batch files ({large.record['model']['calls']} calls)", large),
        error_row("Random, mean of 10", *cranks),
    ]
    print_table(ERROR_HEADS, rows)
    worst = max(crank.errors["held_out_mae"] for crank in cranks)
    print(
        f"The overall total scores {alone.errors['baseline_mae']:.2f}, the worst random model {worst:.3f}.\n"
    )
    print_table(
        ["Question", "Overall total", "No model", "Large model", "Trust in it"],
        [
            [name, own["baseline_mae"], own["held_out_mae"], other["held_out_mae"], other["trust"]]
            for name, own in alone.record["questions"].items()
            for other in [large.record["questions"][name]]
        ],
    )
    print()
    others = {
        name: townsfolk.survey(attribute_as_question(data, name)) for name in ("education", "activity", "age")
    }
    print_table(
        [
            "Attribute as a question",
            "Known tables",
            "Given",
            "Held out",
            "Overall total",
            "In the 90% interval",
        ],
        [
            [name, result.metrics["attribute"].n_unique(), *result.errors.values()]
            for name, result in others.items()
        ],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
