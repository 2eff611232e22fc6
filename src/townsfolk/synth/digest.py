"""What the fit and the report need to know of a population, gathered as its batches go by."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import polars as pl

from townsfolk.errors import InputError
from townsfolk.evaluation.fit import fit_frame, score_table
from townsfolk.fitting.ages import AGES, pyramid
from townsfolk.people.batch import Batch
from townsfolk.solve.arrays import Floats
from townsfolk.study.cells import tally
from townsfolk.study.study import Study
from townsfolk.study.target import list_sexes
from townsfolk.synth.drawing import Drawing

_EXCERPT_PEOPLE = 40_000


class Digest:
    def __init__(self, study: Study, drawing: Drawing, variables: Collection[str], *, recount: bool) -> None:
        """`variables` are the finished population's. With `recount`, the drawing is only a part of it."""
        self._study, self._drawing, self._recount = study, drawing, recount
        self.tables = [target for target in study.targets if not target.internal]
        for table in self.tables:
            for name in sorted(table.variables.difference(variables)):
                raise InputError(
                    f"{table.source} is about {name}, which this population's people and households do not "
                    "have. Add it to the sample or to the study's attributes, or leave the table out."
                )
        self._pyramid = pyramid(list_sexes(study.targets)) if "relationship" in variables else None
        self._tallies: dict[str, Floats] = {}
        self._excerpts: list[Batch] = []
        self.totals = {"households": 0, "persons": 0, "communal": 0, "zones": len(study.zones)}

    def watch(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        # Households are numbered in random order. The step is odd, so that zones differ in which they give.
        sampled = pl.col("household_id") % (int(self._drawing.people // _EXCERPT_PEOPLE) | 1) == 0
        for batch in batches:
            persons, households = batch.persons, batch.households
            self.totals["households"] += households.height
            self.totals["persons"] += persons.height
            self.totals["communal"] += persons["household_id"].null_count()
            self._excerpts.append(
                Batch(persons=persons.filter(sampled), households=households.filter(sampled))
            )
            for target in (*self.tables, *([self._pyramid] if self._pyramid else [])):
                if self._recount or target.name not in self._drawing.tallies:
                    counted = tally(target, persons.lazy(), households.lazy(), self._study.zones)
                    self._tallies[target.name] = self._tallies.get(target.name, 0) + counted
            yield batch
        self._tallies = self._drawing.tallies | self._tallies

    def fit(self) -> pl.DataFrame:
        frames = [fit_frame(target, self._tallies[target.name]) for target in self.tables]
        return pl.concat(frames)

    def scores(self) -> list[dict[str, object]]:
        return [score_table(t, self._tallies[t.name]) | {"soft": t.soft} for t in self.tables]

    def pyramid(self) -> pl.DataFrame | None:
        if self._pyramid is None:
            return None
        sexes, counts = self._pyramid.dimensions[0].labels, self._tallies[self._pyramid.name][0, 0, :-1]
        ages = np.tile(np.arange(AGES), len(sexes))
        return pl.DataFrame({"age": ages, "sex": np.repeat(sexes, AGES), "count": counts.astype(np.int64)})

    def excerpt(self) -> Batch:
        persons = [plain(batch.persons) for batch in self._excerpts]
        households = [plain(batch.households) for batch in self._excerpts]
        return Batch(persons=pl.concat(persons), households=pl.concat(households))


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """With text for labels, since each batch numbers its own."""
    return frame.cast({name: pl.String for name, kind in frame.schema.items() if isinstance(kind, pl.Enum)})
