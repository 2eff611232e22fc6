"""What a study's tables say about the whole place, whatever their zones, bands and measure."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from townsfolk.people.derived import Unit
from townsfolk.solve.arrays import Floats, Ints
from townsfolk.study.cells import place_in_cells
from townsfolk.study.study import Study
from townsfolk.study.target import Target

_RAREST = 1e-6  # An empty cell keeps a trace, so that the pool still reaches it.


@dataclass(frozen=True, eq=False)
class Margin:
    """A table's proportions, and the cell of each of some units. A last cell holds those it leaves out."""

    cells: Ints
    shares: Floats

    def factors(self, weights: Floats) -> Floats:
        """What to multiply each unit's weight by to meet the table, keeping the total that it covers."""
        have = np.bincount(self.cells, weights, len(self.shares) + 1)[:-1]
        want = self.shares * (have > 0)
        ratios = np.divide(want * have.sum(), have * want.sum(), out=np.ones_like(have), where=have > 0)
        return np.append(ratios, 1.0)[self.cells]


def read_margins(study: Study, unit: Unit, units: pl.DataFrame) -> list[Margin]:
    """Each table of counts or shares of this unit, summed over zones and the variables that `units` lacks."""
    margins, variables = [], set(units.columns)
    told: set[str] = set()
    targets = (target for target in study.targets if target.unit == unit)
    for target in sorted(targets, key=lambda target: len(target.variables - variables)):
        table = _collapse(target, variables)
        # A table by age and occupation may count workers alone, so it is a last resort for age.
        if table is None or (table.variables != target.variables and table.variables <= told):
            continue
        told |= table.variables
        known = np.append(~np.isnan(table.values[0]), False)
        placed = place_in_cells(table, units.lazy().with_row_index()).select("index", "cell").collect()
        cells = np.full(len(units), table.cell_count)
        cells[placed["index"].to_numpy()] = placed["cell"].to_numpy()
        shares = np.maximum(np.nan_to_num(table.values[0] / np.nansum(table.values)), _RAREST)
        margins.append(Margin(np.where(known[cells], cells, table.cell_count), shares))
    return margins


def read_mean_size(study: Study) -> float | None:
    for target in study.targets:
        whole = target.unit == "household" and not target.dimensions and not target.universe
        if whole and target.measure == "mean" and target.of == "size" and np.nansum(target.values) > 0:
            return float(np.nanmean(target.values))
    return None


def _collapse(target: Target, variables: set[str]) -> Target | None:
    universe = tuple(c for c in target.universe if c.values != ("household",) or c.variable != "residence")
    kept = [i for i, dimension in enumerate(target.dimensions) if dimension.variables <= variables]
    usable = target.measure in ("count", "share") and not target.given and not target.soft
    if not (usable and kept and all(condition.variable in variables for condition in universe)):
        return None
    values = target.values.reshape(-1, *target.shape)
    summed = tuple(axis for axis in range(values.ndim) if axis - 1 not in kept)
    totals = np.where(np.isnan(values).all(axis=summed), np.nan, np.nansum(values, axis=summed))
    if not np.nansum(totals) > 0:
        return None
    dimensions = tuple(target.dimensions[i] for i in kept)
    return replace(target, dimensions=dimensions, universe=universe, values=totals.reshape(1, -1))
