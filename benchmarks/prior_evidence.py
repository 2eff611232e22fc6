"""Places whose households are known beyond their five tables, for fitting and checking the prior.

A fit measures thousands of pools, so they are calibrated and tabulated here as plain arrays.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from harness import load_scorer

from townsfolk.people.derived import FAMILIES
from townsfolk.people.roles import NON_RELATIVES, PARTNERS, RELATIONSHIPS, SEXES
from townsfolk.propose.prior.ages import AGES, MAN, WOMAN
from townsfolk.propose.prior.customs import Customs
from townsfolk.propose.prior.kinds import draw_households
from townsfolk.propose.prior.pyramid import read_pyramid
from townsfolk.propose.prior.roster import Households, People
from townsfolk.propose.prior.traits import read_traits
from townsfolk.solve.calibrate import Constraints, calibrate
from townsfolk.solve.incidence import Incidence
from townsfolk.study.load import load_study

SURVEYS = {"mexico": "mexico_enigh_2010.csv", "spain": "spain_ense_2017.csv"}
# Each with its column in the United Nations' workbook, which gives too few ages to check those about 60.
INDICATORS = {
    "Female head": (9, lambda h: h.count("Head", h.sex == WOMAN) > 0),
    "Head under 20": (10, lambda h: h.head_age < 20),
    "Head 65 or over": (13, lambda h: h.head_age >= 65),
    "A member under 15": (14, lambda h: h.any(h.age < 15)),
    "A member under 20": (16, lambda h: h.any(h.age < 20)),
    "A member 65 or over": (18, lambda h: h.any(h.age >= 65)),
    "Members under 20 and 65 or over": (24, lambda h: h.any(h.age < 20) & h.any(h.age >= 65)),
    "Lone father": (35, lambda h: (h.family == 3) & (h.count("Head", h.sex == MAN) * h.count("Child") > 0)),
    "Two generations of adults": (40, lambda h: h.generations(h.age >= 20) >= 2),
    "Three generations": (41, lambda h: h.generations(True) >= 3),
    "Skipped generation": (42, lambda h: (h.count("Grandchild") > 0) & (h.count(_GENERATIONS[3]) == 0)),
}
_GENERATIONS = (
    ("Grandparent",),
    ("Parent", "Parent-in-law"),
    ("Head", *PARTNERS, "Sibling", "Sibling-in-law"),
    ("Child", "Child-in-law"),
    ("Grandchild",),
)
_SIZES, _BANDS = [1, 2, 4, 6], np.minimum(AGES // 5, 17)


class Homes:
    """Households, described as the scorer describes them."""

    def __init__(self, households):
        people, self.roles, self.size = households.people, households.roles, households.sizes
        self.home, self.age, self.sex = people.home, people.age, people.sex
        self.head_age = self.age[self.roles == 0]
        partners, children, parents = self.count(PARTNERS), self.count("Child"), self.count("Parent")
        own = (self.size == 1 + partners + children) & (partners <= 1)
        reverse = (self.size == 1 + parents + self.count("Sibling")) & (parents > 0) & (parents <= 2)
        two_parents = own & (partners == 1) | reverse & (parents == 2)
        kinds = [
            self.size == 1,
            self.count(NON_RELATIVES) > 0,
            own & (children == 0),
            two_parents,
            own | reverse,
        ]
        self.family = np.select(kinds, [0, 5, 1, 2, 3], 4)  # Positions in `FAMILIES`.

    def being(self, relationships):
        return np.isin(RELATIONSHIPS, relationships)[self.roles]

    def any(self, members):
        return self.count(RELATIONSHIPS, members) > 0

    def count(self, relationships, members=True):
        return np.bincount(self.home[self.being(relationships) & members], minlength=len(self.size))

    def generations(self, members):
        return sum(self.count(generation, members) > 0 for generation in _GENERATIONS)

    def incidence(self):
        """The five tables' cells: four of size, six of type, and people by sex and age."""
        rows, bands = np.arange(len(self.size)), np.searchsorted(_SIZES, self.size, side="right") - 1
        cells = np.r_[bands, 4 + self.family, 10 + 18 * self.sex + _BANDS[self.age]]
        return Incidence.of(np.r_[rows, rows, self.home], cells, 1.0, (len(rows), 46))


@dataclass(eq=False)
class Place:
    name: str
    pyramid: np.ndarray
    scores: np.ndarray
    tables: np.ndarray  # For each household, in the columns of `Homes.incidence`.
    measure: Callable  # From `Homes` and their weights, before and after calibration, to what is observed.
    observed: np.ndarray
    error: np.ndarray  # The miss that the fit takes to be ordinary. Infinite where nothing was observed.
    held_out: bool = False

    def predict(self, levels, size, rng):
        households = draw_households(Customs.of(levels), self.pyramid, size, rng)
        homes, weights = Homes(households), households.weights / households.weights.sum()
        fit = calibrate(homes.incidence(), weights, Constraints.counts(self.tables, 1e-4), tolerance=1e-4)
        return self.measure(homes, weights, fit.weights)


def read_survey(data, name, scratch):
    path = data / "truth" / SURVEYS[name]
    load_scorer(data).tabulate(path, scratch / name)
    persons = pl.read_csv(path).select(
        home=pl.col("household_id").rank("dense") - 1,
        age=pl.col("age").clip(0, AGES[-1]),
        sex=pl.col("sex").cast(pl.Enum(SEXES)).to_physical(),
        role=pl.col("relationship").cast(pl.Enum(RELATIONSHIPS)).to_physical(),
        weight="weight",
    )
    home, age, sex, roles = persons.drop("weight").sort("home", "role").cast(pl.Int64).to_numpy().T
    weights = persons.filter(role=0).sort("home")["weight"].to_numpy() / 1.0
    homes, weights = Homes(Households(People(home, age, sex), roles, weights)), weights / weights.sum()
    observed = _measure_survey(homes, weights, weights)
    tables, study = homes.incidence().totals(weights), load_study(scratch / name)
    return Place(name, *_read(study), tables, _measure_survey, observed, np.full(len(observed), 0.018))


def read_countries(data):
    """Those whose household tables are a full row of the workbook. Every fourth is held out."""
    workbook = data / "downloads" / "un_household_size_composition_2022.xlsx"
    sheet = pl.read_excel(
        workbook, sheet_id=3, has_header=False, infer_schema_length=0, drop_empty_rows=False
    )
    names = sheet[:, 0].str.to_lowercase().str.replace_all(" ", "_")
    figures = sheet.select(pl.all().cast(pl.Float64, strict=False)).to_numpy()
    places = []
    for folder in sorted((data / "countries").iterdir()):
        mean = pl.read_csv(folder / "avg_household_size.csv")[0, 1]
        rows = figures[(names == folder.name).fill_null(False).to_numpy() & (figures[:, 4] == mean)]
        if not len(rows) or np.isnan(row := rows[-1])[[25, 27, 29, 30, 36, 37]].any() or row[38] > 5:
            continue
        if study := _with_survey_ages(load_study(folder), *row[[25, 27, 29]] / mean):
            pyramid, scores = _read(study)
            sizes, families = (
                row[columns] / row[columns].sum() for columns in ([5, 6, 7, 8], [30, 31, 32, 33, 36, 37])
            )
            families[1:] *= (1 - sizes[0]) / families[1:].sum()
            people = [mean * np.bincount(_BANDS, ages) for ages in pyramid]
            tables = np.r_[sizes, sizes[0], families[1:], *people]
            shares = np.r_[row[[column for column, _ in INDICATORS.values()]] / 100, _unfitted(tables)]
            ordinary = np.where(np.arange(len(shares)) < len(INDICATORS), 0.05, 0.2)
            error = np.nan_to_num(ordinary / np.sqrt(shares * (1 - shares) + 1e-4), nan=np.inf)
            observed, held_out = np.nan_to_num(log_odds(shares)), len(places) % 4 == 3
            places.append(
                Place(folder.name, pyramid, scores, tables, _measure_country, observed, error, held_out)
            )
    return places


def log_odds(shares):
    return np.log((shares + 0.002) / (1.002 - shares))


def _read(study):
    pyramid = read_pyramid(study)
    return pyramid, read_traits(study, pyramid).scores()


def _with_survey_ages(study, under_15, under_20, working_age):
    """The pyramid is years newer than the survey, so its broad bands are scaled to the survey's."""
    table = next(target for target in study.targets if "age" in target.variables)
    cells = pl.Series(table.labels).str.extract(r"(\d+)").cast(int).to_numpy()
    band = np.searchsorted([15, 20, 65], cells, side="right")
    wanted = np.array([under_15, under_20 - under_15, working_age, 1 - under_20 - working_age])
    factors = wanted / np.bincount(band, table.values[0])
    if not 0.6 < factors[0] < 1.6:  # The two cover different people, as where most workers live in camps.
        return None
    scaled = replace(table, values=table.values * factors[band])
    return replace(study, targets=tuple(scaled if target is table else target for target in study.targets))


def _unfitted(tables):
    """Sizes and types are compared before calibration, so that it has little to do."""
    return np.r_[tables[1:4], tables[5:10]] / (1 - tables[0])


def _measure_country(homes, before, after):
    hidden = [np.average(holds(homes), weights=after) for _, holds in INDICATORS.values()]
    sizes = np.bincount(np.searchsorted(_SIZES, homes.size, side="right") - 1, before)
    return log_odds(np.r_[hidden, _unfitted(np.r_[sizes, np.bincount(homes.family, before)])])


def _measure_survey(homes, _, weights):
    """Twice the square roots of the shares in the scorer's seven hidden tables."""
    mothers, fathers = np.full((2, len(weights)), -1)
    for ages, sex in ((mothers, WOMAN), (fathers, MAN)):
        found = homes.being(("Head", *PARTNERS)) & (homes.sex == sex)
        ages[homes.home[found]] = homes.age[found]

    def shares(cells, width, rows):
        return np.bincount(cells, weights[rows], width) / weights[rows].sum()

    def at_birth(parents):
        children = homes.being("Child") & (parents[homes.home] >= 0)
        rows = homes.home[children]
        return shares((parents[rows] - homes.age[children]).clip(15, 50) // 5 - 3, 8, rows)

    couples = np.flatnonzero((mothers >= 0) & (fathers >= 0))
    decade, size = np.minimum(homes.age // 10, 8), np.minimum(homes.size, 7) - 1
    groups = [("Head", *PARTNERS), "Child", "Grandchild", ("Parent", "Parent-in-law"), NON_RELATIVES]
    role = np.select([homes.being(group) for group in groups], range(5), 5)
    tables = [
        shares((fathers - mothers)[couples].clip(-15, 25) + 15, 41, couples),
        at_birth(mothers),
        at_birth(fathers),
        shares(decade * 7 + size[homes.home], 63, homes.home),
        shares(decade * 6 + homes.family[homes.home], 54, homes.home),
        shares(decade * 6 + role, 54, homes.home),
        shares(size * len(FAMILIES) + homes.family, 42, slice(None)),
    ]
    return 2 * np.sqrt(np.concatenate(tables) + 0.002)
