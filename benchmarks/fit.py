"""Fit to the published tables of Newcastle, Dar es Salaam and every country, by DATA_DIR/../tools/score.py.

python benchmarks/fit.py DATA_DIR
"""

import statistics
import sys
import tempfile
from pathlib import Path

from harness import load_scorer, print_table

import townsfolk

MEASURES = ("age", "sex", "size", "type", "age_by_sex")


def main():
    data = Path(sys.argv[1]).resolve()
    score = load_scorer(data)

    def run(study, households, seed=1):
        with tempfile.TemporaryDirectory() as folder:
            population = townsfolk.synthesize(study, households=households, seed=seed, output=folder)
            sizes = population.households["size"]
            return score.fit(study, folder) | {"conflicts": population.conflicts, "sizes": sizes}

    def row(name, runs, summary):
        scores = (f"{summary(found[measure] for found in runs):.4f}" for measure in MEASURES)
        return [name, *scores, sum(found["infeasible"] for found in runs)]

    rows = []
    for place, households in (("newcastle", 800), ("newcastle", 42_500), ("dar_es_salaam", 25_000)):
        runs = [run(data / "places" / place, households, seed) for seed in range(1, 6)]
        rows.append(row(f"{place}, {households:,}, worst of 5 seeds", runs, max))
    large = runs[0]["sizes"].filter(runs[0]["sizes"] >= 9)
    countries = {
        path.name: run(path, 800) for path in sorted((data / "countries").iterdir()) if path.is_dir()
    }
    rows.append(row(f"{len(countries)} countries, 800, median", countries.values(), statistics.median))
    worst = sorted(countries, key=lambda name: -sum(countries[name][measure] for measure in MEASURES[:4]))[:5]
    rows += [row(name, [countries[name]], max) for name in worst]
    print_table(["Study", *MEASURES, "Infeasible"], rows)

    print(
        f"\nDar es Salaam: {len(large) / 25_000:.2%} have 9 or more, {(large > 9).mean():.0%} of them more."
    )
    for name, found in {"dar_es_salaam": runs[0], **{name: countries[name] for name in worst}}.items():
        print(f"\n{name}", *found["conflicts"], sep="\n- ")


if __name__ == "__main__":
    main()
