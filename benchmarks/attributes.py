"""How near further attributes come to the truth, how well they fit their tables, and what they cost.

python benchmarks/attributes.py DATA [truth] [crossed] [households] [fit] [speed] [large]
python benchmarks/attributes.py DATA --model MODEL RUNS
"""

import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table
from polars import col

import townsfolk
from townsfolk.attributes.api import Attributes
from townsfolk.errors import WaitingForReplies
from townsfolk.llm import open_session
from townsfolk.people.batch import Batch
from townsfolk.study.load import load_study
from townsfolk.study.totals import size_study

SURVEYS = {
    "Mexico": ("mexico_enigh_2010.csv", ["employment", "education", "marital_status"]),
    "Spain": ("spain_ense_2017.csv", ["employment", "education"]),
}
BAND = (col("age") // 5 * 5).clip(0, 85).cast(pl.Int64)


def distances(real, made, keys, name):
    """Total variation distance from the real table: of the one made, and of independence."""
    real, made = (
        frame.group_by(*keys, col(name).cast(pl.String))
        .agg(share=col("weight").sum())
        .with_columns(col("share") / col("share").sum())
        for frame in (real, made)
    )
    on = [column for column in real.columns if column != "share"]
    rows, values = (real.group_by(part).agg(col("share").sum()) for part in (on[:-1], name))
    independent = rows.join(values, how="cross").select(*on, share=col("share") * col("share_right"))
    joined = (real.join(other, on=on, how="full").fill_null(0) for other in (made, independent))
    return [(both["share"] - both["share_right"]).abs().sum() / 2 for both in joined]


def one_way(frame, *keys):
    return frame.group_by(*keys).agg(count=col("weight").sum().round()).sort(pl.all())


def survey_study(path, names, folder, crossed=False):
    """Counts by age and sex, by household size, and of each attribute alone. There is no study.toml."""
    persons = pl.read_csv(path).filter(
        pl.all_horizontal(col(names) != "Not stated").over("household_id", mapping_strategy="join").list.all()
    )
    ages = pl.when(BAND < 85).then(pl.format("{}-{}", BAND, BAND + 4)).otherwise(pl.lit("85+"))
    homes = persons.group_by("household_id").agg(col("weight").first(), size=pl.len().clip(1, 10))
    persons = persons.drop("weight").join(homes.drop("size"), on="household_id")
    one_way(persons, ages.alias("age"), "sex").write_csv(folder / "age.csv")
    one_way(homes, col("size").alias("household size")).write_csv(folder / "household_size.csv")
    for name in names:
        one_way(persons, *([ages.alias("age"), "sex"] if crossed else []), name).write_csv(
            folder / f"{name}.csv"
        )
    return persons


def truth(data, scratch):
    rows = []
    for place, (file, names) in SURVEYS.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        real = survey_study(data / "truth" / file, names, folder)
        made = (
            townsfolk.synthesize(folder, households=50_000, seed=1)
            .persons.lazy()
            .collect()
            .with_columns(weight=1)
        )
        for name in names:
            ours, independent = distances(real, made, [BAND, "sex"], name)
            rows.append([place, name, ours, independent, ours / independent])
    print_table(["Survey", "Attribute", "Distance", "Independence", "Ratio"], rows)


def crossed(data, scratch):
    """The same surveys, given each attribute's table by age and sex."""
    rows = []
    for place, (file, names) in SURVEYS.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        survey_study(data / "truth" / file, names, folder, crossed=True)
        tables = townsfolk.synthesize(folder, households=50_000, seed=1).record["tables"]
        rows += [[place, table["name"], f"{table['error']:.2%}"] for table in tables]
    print_table(["Survey", "Table", "Error"], rows)


def with_model(data, scratch, model, runs):
    """Only the attributes are asked about, for the households that the built-in prior gives."""
    rows, waiting = [], False
    for place, (file, names) in SURVEYS.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        real = survey_study(data / "truth" / file, names[:2], folder)
        attributes = Attributes(size_study(load_study(folder, households=50_000, place=place)))
        try:
            with open_session(model, runs / place.lower()) as session:
                attributes.prepare(session)
                attributes.consult(session)
                calls = session.record()["calls"]
        except WaitingForReplies as error:
            print(error)
            waiting = True
            continue
        plain = townsfolk.synthesize(folder, households=50_000, seed=1)
        persons, homes = (
            frame.lazy().drop(*names, strict=False).with_columns(_zone=0).collect()
            for frame in (plain.persons, plain.households)
        )
        (batch,) = attributes.assign([Batch(persons=persons, households=homes)], seed=1)
        for name in names[:2]:
            made = (frame.lazy().collect().with_columns(weight=1) for frame in (plain.persons, batch.persons))
            why = [note for note in attributes.notes if f"of {name} was not used" in note]
            found = (distances(real, frame, [BAND, "sex"], name)[0] for frame in made)
            rows.append([place, calls, name, *found, *(why or ["Used"])])
    if not waiting:
        print_table(["Survey", "Calls", "Attribute", "Built in", "With the model", "Its estimate"], rows)


def large(data, scratch):
    """With the model-written replies in replies/."""
    for place in map(str.lower, SURVEYS):
        (scratch / place).mkdir()
        shutil.copy(
            Path(__file__).parent / f"replies/{place}_attributes.jsonl", scratch / place / "replies.jsonl"
        )
    with_model(data, scratch, "batch:openai:gpt-4o", scratch)


def households(data, scratch):
    """Oregon households from the American Community Survey, which give only their heads' ages."""
    labels = {1: "Owned with a mortgage", 2: "Owned outright", 3: "Rented", 4: "Rented"}
    incomes = ["Under 20000", "20000 to 39999", "40000 to 59999", "60000 to 99999", "100000 or more"]
    real = pl.read_csv(data / "populationsim/calm/data/seed_households.csv", infer_schema_length=None).select(
        weight="WGTP",
        size=col("NP").clip(1, 6),
        head_age="AGEHOH",
        tenure=col("TEN").replace_strict(labels, default=None),
        cars=col("VEH").clip(0, 3).cast(pl.String).replace("3", "3 or more"),
        income=sum(col("HINCP") >= cut for cut in (2e4, 4e4, 6e4, 1e5)).replace_strict(
            dict(enumerate(incomes)), default=None
        ),
    )
    real, folder = real.drop_nulls().filter(col("weight") > 0), Path(tempfile.mkdtemp(dir=scratch))
    decade = ((col("head_age").clip(15, 75) - 5) // 10 * 10 + 5).cast(pl.Int64)
    ages = pl.when(decade < 75).then(pl.format("{}-{}", decade, decade + 9)).otherwise(pl.lit("75+"))
    tables = {"size": [ages.alias("age of head"), col("size").alias("household size")]}
    for name, keys in (tables | {name: [name] for name in ("tenure", "cars", "income")}).items():
        one_way(real, *keys).rename({"count": "households"}).write_csv(folder / f"household_{name}.csv")
    population = townsfolk.synthesize(folder, households=50_000, seed=1)
    heads = population.persons.lazy().filter(relationship="Head").select("household_id", head_age="age")
    made = population.households.lazy().join(heads, on="household_id").collect().with_columns(weight=1)
    size, rows = col("size").clip(1, 4).cast(pl.Int64), []
    for name, title, keys in [
        *((name, "size and head's age", [size, decade]) for name in ("tenure", "cars", "income")),
        ("cars", "tenure and income", [col("tenure").cast(pl.String), col("income").cast(pl.String)]),
    ]:
        ours, independent = distances(real, made, keys, name)
        rows.append([name, title, ours, independent, ours / independent])
    print_table(["Attribute", "By", "Distance", "Independence", "Ratio"], rows)


def fit(data, scratch):
    newcastle = [
        *sorted((data / "places/newcastle").glob("*.csv")),
        data / "places/newcastle_more/occupation.csv",
    ]
    runs = {
        "Newcastle, 800 households": townsfolk.synthesize(newcastle, households=800, seed=1),
        "Newcastle, 100,000 households": townsfolk.synthesize(newcastle, households=100_000, seed=1),
        "Trafford": townsfolk.synthesize(data / "zones/trafford_2021_oa", seed=1),
    }
    rows = [
        [run, t["name"], t["srmse"], f"{t['error']:.2%}"]
        for run, p in runs.items()
        for t in p.record["tables"]
    ]
    print_table(["Study", "Table", "SRMSE", "Error"], rows)
    homes = runs["Trafford"].households.lazy().collect()
    cars = col("cars").cast(pl.String).str.extract(r"^(\d)").cast(pl.Int64).fill_null(0)
    means = homes.group_by(col("size").clip(1, 5)).agg(cars.mean()).sort("size")
    print_table(["Household size", "Mean cars in Trafford"], means.rows())


def speed(data, scratch):
    """A tenth of England and Wales, with a made-up table of five categories by zone for each attribute."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for path in (data / "zones/england_wales_2011_msoa").glob("*.csv"):
        header, *lines = path.read_text().splitlines(keepends=True)
        (folder / path.name).write_text(
            header + "".join(line for line in lines if re.search(r"[EW]0200\d{3}0", line))
        )
    base = townsfolk.synthesize(folder, seed=1, output=scratch / "run")
    counts = {
        "people": base.persons.lazy().group_by("zone").len().sort("zone").collect(),
        "households": base.households.lazy().group_by("zone").len().sort("zone").collect(),
    }
    attributes = [
        ("employment", "people", ["Employed", "Unemployed", "Student", "Retired", "Other inactive"]),
        (
            "tenure",
            "households",
            ["Owned outright", "Mortgage", "Social rented", "Private rented", "Rent free"],
        ),
        (
            "education",
            "people",
            ["No schooling", "Primary", "Lower secondary", "Upper secondary", "Tertiary"],
        ),
        ("cars", "households", ["No car", "1 car", "2 cars", "3 cars", "4 or more cars"]),
        *(
            (f"trait_{letter}", "people" if i % 2 else "households", [f"Kind {c}" for c in "ABCDE"])
            for i, letter in enumerate("uvwxyz")
        ),
    ]
    rng, rows = np.random.default_rng(1), []
    for number in range(len(attributes) + 1):
        if number:
            name, unit, labels = attributes[number - 1]
            shares = rng.dirichlet([30, 10, 15, 15, 20], counts[unit].height)
            figures = rng.multinomial(counts[unit]["len"].to_numpy(), shares)
            table = counts[unit].select("zone").hstack(pl.DataFrame(figures, labels))
            table.unpivot(index="zone", variable_name=name, value_name=unit).write_csv(folder / f"{name}.csv")
        if number in (0, 1, 2, 4, 10):
            start = time.perf_counter(), time.process_time()
            record = townsfolk.synthesize(folder, seed=1, output=scratch / "run").record
            errors = [
                t["error"] for t in record["tables"] if t["name"] in {name for name, _, _ in attributes}
            ]
            rows.append(
                [
                    number,
                    time.perf_counter() - start[0],
                    time.process_time() - start[1],
                    f"{max(errors, default=0):.3%}",
                ]
            )
    print(f"{record['totals']['persons']:,} people in {record['totals']['zones']:,} zones")
    print_table(["Attributes", "Seconds", "CPU seconds", "Worst error"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (truth, crossed, households, fit, speed, large)}
    with tempfile.TemporaryDirectory() as temporary:
        if sys.argv[2:3] == ["--model"]:
            with_model(Path(sys.argv[1]), Path(temporary), sys.argv[3], Path(sys.argv[4]))
        else:
            for chosen in sys.argv[2:] or parts:
                parts[chosen](Path(sys.argv[1]), Path(temporary))
