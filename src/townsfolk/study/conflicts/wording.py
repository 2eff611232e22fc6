"""Disagreements put into words: each large one by itself, and all the small ones together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from townsfolk.people.derived import UNITS
from townsfolk.study.study import Conflict
from townsfolk.study.target import Target

_MOST_FOR_A_PAIR = 3


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """One comparison that fails, in one zone or many."""

    tables: tuple[str, ...]
    statement: str  # With both numbers, for the worst zone.
    size: float  # Of the worst gap, to rank by.
    zones: tuple[str, ...]  # The worst first. The whole study is "".
    small: bool = False  # No more than the noise that offices add for privacy.

    def mirrors(self, other: "Disagreement") -> bool:
        """Too many of one kind is as many too few of the rest, and is worth saying only once."""
        return self.zones[0] == other.zones[0] and math.isclose(self.size, other.size, rel_tol=0.05)

    def __str__(self) -> str:
        worst, others = self.zones[0], len(self.zones) - 1
        text = f"In zone {worst}, {self.statement}." if worst else f"{self.statement}."
        if not others or self.small:
            return text
        named = ", ".join(self.zones[1:4]) + (", ..." if others > 3 else "")
        return f"{text} They also disagree in {others:,} other zone{'s' * (others > 1)} ({named})."


def amount(value: float, target: Target, shares: bool, known: bool) -> str:
    figure = f"{value * 100:.1f}% of" if shares else f"{value:,.2f}".rstrip("0").rstrip(".")
    return f"{'' if known else 'at least '}{figure} {UNITS[target.unit]}"


def name_cells(target: Target, chosen: Sequence[int]) -> str:
    """A set of cells in few words. In a cross-table, a dimension that is taken whole goes unsaid."""
    parts, stride, covered = [], target.cell_count, 1
    for dimension in target.dimensions:
        stride //= len(dimension.categories)
        used = sorted({cell // stride % len(dimension.categories) for cell in chosen})
        covered *= len(used)
        if len(used) < len(dimension.categories):
            parts.append(f"{dimension.name} {_list([dimension.labels[i] for i in used])}")
    if covered > len(chosen):
        return "in " + _list([target.labels[cell] for cell in chosen])
    parts += [str(condition) for condition in target.universe]
    return "with " + " and ".join(parts) if parts else "in all"


def _list(labels: Sequence[str]) -> str:
    quoted = [repr(label) for label in labels]
    if len(quoted) > 3:
        return f"{quoted[0]}, {quoted[1]} or {len(quoted) - 2} more"
    return " or ".join(quoted)


def summarize(found: Sequence[Disagreement]) -> list[Conflict]:
    by_pair: dict[tuple[str, ...], list[Disagreement]] = {}
    for each in found:
        if not each.small:
            by_pair.setdefault(tuple(sorted(each.tables)), []).append(each)
    conflicts = []
    for group in by_pair.values():
        distinct: list[Disagreement] = []
        for each in sorted(group, key=lambda each: len(each.statement)):
            if not any(each.mirrors(other) for other in distinct):
                distinct.append(each)
        worst = sorted(distinct, key=lambda each: -each.size)[:_MOST_FOR_A_PAIR]
        for each in worst:
            rest = len(distinct) - len(worst) if each is worst[-1] else 0
            more = f" These tables differ in {rest:,} more way{'s' * (rest > 1)}." if rest else ""
            conflicts.append(Conflict(tables=each.tables, message=f"{each}{more}"))

    if small := [each for each in found if each.small]:
        places = len({zone for each in small for zone in each.zones} - {""})
        tables = tuple(dict.fromkeys(name for each in small for name in each.tables))
        where = f" in {places:,} zone{'s' * (places > 1)}" if places else ""
        largest = max(small, key=lambda each: each.size)
        message = f"The tables differ slightly{where}, as when noise is added for privacy. At most: {largest}"
        conflicts.append(Conflict(tables=tables, message=message))
    return conflicts
