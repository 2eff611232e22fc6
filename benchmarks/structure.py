"""Who lives with whom in the built-in prior's populations, which no input table says.

    python benchmarks/structure.py DATA_DIR [--refit]

`--refit` also fits the prior again without each surveyed country, which takes a few minutes.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from fit_prior import fit
from harness import TOWNSFOLK, load_scorer, measure, print_table
from prior_evidence import INDICATORS, SURVEYS, read_countries, read_survey

import townsfolk
from townsfolk.propose.prior import communal_pool, customs, draw_prior
from townsfolk.study.load import load_study
from townsfolk.study.zones import Zones

DATA = Path(sys.argv[1])
TRUTHS = {name: DATA / "truth" / file for name, file in SURVEYS.items()}
TRUTHS["ghana"] = DATA / "truth" / "ghana_glss5_SYNTHETIC.csv"
ENGLAND = DATA / "zones" / "england_wales_2011_msoa"
score = load_scorer(DATA)


def synth(study, households, seed=1):
    run = study.with_name(f"{study.name}-run")
    measure([*TOWNSFOLK, "synth", study, "--households", households, "--seed", seed, "-o", run])
    return run


def write(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    pl.DataFrame(rows, header, orient="row").write_csv(path)


def distance(real, made):
    return score.distances({"": real}, {"": made})["mean"]


def hidden(scratch):
    rows = []
    for name, truth in TRUTHS.items():
        score.tabulate(truth, scratch / name)
        runs = pl.DataFrame([score.hidden(truth, synth(scratch / name, 50_000, seed)) for seed in (1, 2, 3)])
        rows.append([name, *(f"{x:.3f}" for x in (*runs.mean().row(0), runs["mean"].max()))])
    print_table(["From five tables", *runs.columns, "worst seed"], rows)


def further_tables(scratch):
    """Each country's true ages at birth and ages by household size, given as three more tables."""

    def band(low, width, first, last):
        return (
            f"under {low + width}"
            if low == first
            else f"{low}+"
            if low == last
            else f"{low}-{low + width - 1}"
        )

    rows = []
    for name in SURVEYS:
        study = shutil.copytree(scratch / name, scratch / f"{name}-more")
        real = score.hidden_structure(score.read_persons(TRUTHS[name]))
        for parent in ("mother", "father"):
            cells = [
                (band(5 * k, 5, 15, 50), 100 * v) for (k,), v in sorted(real[f"{parent}_at_birth"].items())
            ]
            write(study / f"{parent}.csv", [f"{parent}'s age at birth", "percent"], cells)
        cells = [
            (
                band(10 * age, 10, None, 80),
                "7+" if size == 7 else str(size),
                100 * real["age_by_size"].get((age, size), 0),
            )
            for age in range(9)
            for size in range(1, 8)
        ]
        write(study / "age_by_size.csv", ["age", "household size", "percent of people"], cells)
        run = synth(study, 50_000)
        fits = score.fit(study, run)
        scores = [*score.hidden(TRUTHS[name], run).items(), ("worst SRMSE", max(list(fits.values())[:5]))]
        rows.append([name, *(f"{x:.4f}" for _, x in scores)])
    print_table(["With three more", *dict(scores)], rows)


def newcastle(scratch):
    table = DATA / "places" / "newcastle_more" / "partner_age_diff.csv"
    real = pl.read_csv(table, new_columns=["gap", "share"]).group_by(pl.col("gap").clip(-15, 25)).sum()
    real = {(gap,): share / real["share"].sum() for gap, share in real.rows()}
    study = shutil.copytree(
        DATA / "places" / "newcastle", scratch / "newcastle", copy_function=shutil.copyfile
    )
    study.chmod(0o755)
    rows = []
    for label in ("Without the partner table", "With it"):
        run = synth(study, 42_500)
        made, fits = score.hidden_structure(score.read_persons(run))["partner_gap"], score.fit(study, run)
        shares = np.array([made.get((gap,), 0) for gap in range(-15, 26)])
        peaks = (
            np.flatnonzero((shares[1:-1] > np.maximum(shares[:-2], shares[2:])) & (shares[1:-1] > 0.01)) - 14
        )
        srmse = (f"{fits[key]:.4f}" for key in ("age", "sex", "size", "type", "age_by_sex"))
        rows.append([label, f"{distance(real, made):.4f}", peaks.tolist(), *srmse, fits["infeasible"]])
        shutil.copyfile(table, study / table.name)
    header = ["Newcastle", "gap distance", "peaks", "age", "sex", "size", "type", "age_by_sex", "infeasible"]
    print_table(header, rows)


def single_years(scratch):
    """England and Wales is given in bands, and its single years are compared with the real ones."""
    real = pl.read_csv(ENGLAND / "Age_SingleYear.csv").select(pl.col("^Age: Age .*$")).sum().to_numpy()[0]
    real = real / real.sum()

    def row(label, shares):
        old = (f"{100 * shares[age:].sum():.3f}%" for age in (85, 90, 95, 100))
        return [label, f"{np.abs(shares - real).sum() / 2:.4f}", *old]

    rows = [row("Real", real)]
    for label, edges in (
        ("Five-year bands, 85+", range(0, 90, 5)),
        ("Ten-year bands, 60+", range(0, 70, 10)),
    ):
        labels = [f"{low}-{low + edges.step - 1}" for low in edges[:-1]] + [f"{edges[-1]}+"]
        cells = list(zip(labels, 100 * np.add.reduceat(real, edges), strict=True))
        write(scratch / "bands" / "age.csv", ["age", "percent"], cells)
        ages = score.read_persons(synth(scratch / "bands", 400_000)).collect()["age"].to_numpy()
        rows.append(row(label, np.bincount(ages.clip(0, 100), minlength=101) / len(ages)))
    print_table(["Single years", "distance", "85+", "90+", "95+", "100+"], rows)


def communal():
    pool = communal_pool(replace(load_study(ENGLAND), zones=Zones()))
    ages, weights = pool.persons["age"].to_numpy(), pool.households["weight"].to_numpy()
    shares = np.bincount(np.searchsorted([16, 25, 65, 85], ages, side="right"), weights)
    header = ["Communal profile", "0-15", "16-24", "25-64", "65-84", "85+"]
    print_table(header, [["England and Wales, 2011", *(f"{share:.0%}" for share in shares)]])


def indicators(countries):
    """On the countries that the fit never saw, beside the plain guess of the other countries' median."""
    rng, coefficients = np.random.default_rng(1), customs.read_coefficients()

    def percent(log_odds, country):
        return np.where(np.isfinite(country.error), 100 / (1 + np.exp(-log_odds)), np.nan)[: len(INDICATORS)]

    unseen = [country for country in countries if country.held_out]
    real = np.array([percent(c.observed, c) for c in unseen])
    made = np.array([percent(c.predict(coefficients @ c.scores, 40_000, rng), c) for c in unseen])
    median = np.nanmedian([percent(c.observed, c) for c in countries if not c.held_out], axis=0)
    columns = (np.nanmean(x, axis=0).round(1) for x in (real, np.abs(made - real), np.abs(median - real)))
    header = [f"Percent of households, {len(unseen)} countries", "mean", "prior's miss", "median's miss"]
    print_table(header, zip(INDICATORS, *columns, strict=True))
    print(f"\nThe median is of the {len(countries) - len(unseen)} fitted countries.\n")


def left_out(scratch, countries):
    surveys, rows = [read_survey(DATA, name, scratch) for name in SURVEYS], []
    for name in SURVEYS:
        others = ([p for p in places if p.name != name and not p.held_out] for places in (countries, surveys))
        with patch.object(customs, "read_coefficients", return_value=fit(*others)):
            townsfolk.synthesize(scratch / name, households=50_000, seed=1, output=scratch / "left-out")
        scores = score.hidden(TRUTHS[name], scratch / "left-out")
        rows.append([name, *(f"{x:.3f}" for x in scores.values())])
    print_table(["Fitted without it", *scores], rows)


def speed():
    rows = []
    for households in (800, 42_500):
        study, times = load_study(DATA / "places" / "newcastle", households=households), []
        for seed in range(5):
            start = time.process_time()
            pool = draw_prior(study, seed)
            times.append(time.process_time() - start)
        rows.append([f"{households:,}", f"{len(pool):,}", f"{times[0]:.3f}", f"{min(times):.3f}"])
    print_table(["Newcastle's households", "pool", "CPU seconds, first call", "best of five"], rows)


if __name__ == "__main__":
    speed()
    with tempfile.TemporaryDirectory() as folder:
        for section in (hidden, further_tables, newcastle, single_years):
            section(Path(folder))
        communal()
        indicators(countries := read_countries(DATA))
        if "--refit" in sys.argv:
            left_out(Path(folder), countries)
