"""A made-up town of 10,000 people, to add tables of attributes to."""

import polars as pl

import townsfolk
from support.studies import write_study

BANDS = {"0-4": 600, "5-15": 1300, "16-24": 1200, "25-44": 2800, "45-64": 2500, "65-79": 1100, "80+": 500}
SIZES = {"1": 1200, "2": 1400, "3": 700, "4": 600, "5": 300}
PEOPLE, ADULTS, HOUSEHOLDS = 10_000, 8100, 4200
EMPLOYMENT = {"Employed": 4700, "Unemployed": 400, "Student": 600, "Retired": 1700, "Other inactive": 700}
CARS = {"No car": 1000, "1 car": 1800, "2 cars": 1100, "3 or more cars": 300}


def table(header, figures):
    """CSV text. A key is a label, or a tuple of them."""
    rows = ([*(key if isinstance(key, tuple) else [key]), value] for key, value in figures.items())
    return "\n".join([header, *(",".join(f'"{cell}"' for cell in row) for row in rows)]) + "\n"


def write_town(folder, settings=None, **tables):
    structure = {"age": table("age,people", BANDS), "size": table("household size,households", SIZES)}
    return write_study(folder, settings, **(structure | tables))


def build(folder, settings=None, options=None, **tables):
    return townsfolk.synthesize(write_town(folder, settings, **tables), **{"seed": 1, **(options or {})})


def frames(population):
    """The persons, each with their household's columns, and the households."""
    persons, homes = population.persons.lazy().collect(), population.households.lazy().collect()
    return persons.join(homes, on="household_id", how="left", maintain_order="left"), homes


def counts(frame, *names):
    found = frame.drop_nulls(list(names)).group_by(pl.col(names).cast(pl.String)).len().rows()
    return {row[0] if len(names) == 1 else row[:-1]: row[-1] for row in found}


def misses(population, name):
    """How far each cell of a table is from its target."""
    cells = population.fit.lazy().filter(table=name).collect()
    assert cells.height
    return (cells["achieved"] - cells["target"]).abs()
