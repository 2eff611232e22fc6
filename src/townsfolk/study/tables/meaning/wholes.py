"""Which places of a table take in others of the same table, as their labels, codes or figures show."""

import bisect
import re
from collections import Counter

import numpy as np

from townsfolk.solve.arrays import Flags, Floats
from townsfolk.study.tables.labels.words import PLACE, is_code

# "All Souls" and "All other areas" are places. "All England" is left to its figures.
_TOTAL = re.compile(
    rf"(?i)\s*((grand |column )?(totaa?le?|insgesamt|gesamt|ensemble)\b|all($| {PLACE.pattern})|$)"
)
# The UK's codes start with the kind of area, given here from the largest to the smallest that may mix.
_UK_KINDS = ("K0", "E92", "E12", "E47", "E11", "E13", "E10")


def by_label(codes: list[str], names: list[str]) -> Flags:
    whole = np.array([bool(_TOTAL.match(a) or _TOTAL.match(b)) for a, b in zip(codes, names, strict=True)])
    if all(re.match(r"\d{3}\w{4}US", code) for code in codes):  # The first digits are the kind of area.
        counts = Counter(code[:3] for code in codes)
        level = max(counts, key=lambda kind: (counts[kind], kind))
        return np.array([not code.startswith(level) for code in codes])
    if re.fullmatch(r"[EWSNK]\d{8}", codes[-1]) and len(kinds := {code[:3] for code in codes}) > 1:
        whole |= np.isin([code[:3] for code in codes], _large_uk_kinds(kinds))
    outer = {name.rpartition(mark)[0] for name in names for mark in ("!!", ": ") if mark in name}
    whole |= np.array([name in outer for name in names])
    return whole


def _large_uk_kinds(kinds: set[str]) -> list[str]:
    """A county has districts under it only where districts are listed, and Wales stands beside regions."""
    small = {kind for kind in kinds if not kind.startswith(_UK_KINDS) and kind[1:] != "92"}
    large = [kind for kind in kinds if kind.startswith("K")]
    large += [kind for kind in kinds if kind[1:] == "92" and any(k[0] == kind[0] for k in kinds - {kind})]
    large += [kind for kind in ("E12", "E47") if any(k[0] == "E" for k in small) or "E10" in kinds]
    return large + [kind for kind, part in (("E10", "E07"), ("E11", "E08"), ("E13", "E09")) if part in kinds]


def by_code(codes: list[str], profile: Floats) -> Flags:
    """Codes that begin others, as DE1 begins DE11, where the figures bear it out."""
    whole = np.zeros(len(codes), bool)
    if len(set(map(len, codes))) == 1 or not is_code(codes[-1]):
        return whole
    order = sorted(range(len(codes)), key=codes.__getitem__)
    ordered = [codes[i] for i in order]
    stems = [at for at in range(len(order) - 1) if ordered[at + 1].startswith(ordered[at])]
    leaves = profile[order]
    leaves[stems] = 0
    running = np.cumsum(leaves, axis=0)
    for at in stems:
        parts = running[bisect.bisect(ordered, ordered[at] + "\uffff") - 1] - running[at]
        own = profile[order[at]]
        # Z1 also begins Z10. A country's letters or a leading zero need only hold as many as their parts.
        is_stem = bool(re.fullmatch(r"[A-Z]{2}[A-Z\d]{0,2}|0\d*", ordered[at])) and ordered[at] != "0"
        same = len(own) > 1 and own.sum() > 0 and np.allclose(parts, own, rtol=2e-3, atol=0.5)
        whole[order[at]] = same or (is_stem and ordered[at][:2] in ordered and own.sum() >= parts.sum() > 0)
    return whole


def by_sum(codes: list[str], profile: Floats) -> Flags:
    """Places whose figures are, cell for cell, the sum of all others or of a run just after or before."""
    whole = np.zeros(len(codes), bool)
    # Among codes of one form, such as Z01 to Z99, a larger place has one that ends in zeros.
    alike = is_code(codes[-1]) and len({re.sub(r"\d", "9", code) for code in codes}) == 1
    possible = np.array([not alike or code.endswith(("00", "99")) for code in codes])
    while found := [i for i in np.flatnonzero(~whole)[_sums_of_neighbors(profile[~whole])] if possible[i]]:
        whole[found] = True
    return whole


def _sums_of_neighbors(profile: Floats) -> list[int]:
    size = profile.sum(axis=1)
    if np.count_nonzero(size) < 3:
        return []
    largest = int(size.argmax())
    if np.allclose(2 * profile[largest], profile.sum(axis=0), rtol=2e-4, atol=0.01):
        # Round figures that are multiples of one another add up by chance, as 10, 20 and 30 do.
        varied = np.ptp(profile[size > 0] / size[size > 0, None], axis=0).max() > 1e-9
        uneven = len(size) > 4 and size[largest] > 100 and (size % 10).any()
        return [largest] if varied or (uneven and largest in (0, len(size) - 1)) else []
    found: set[int] = set()
    for order in (np.arange(len(size)), np.arange(len(size))[::-1]):
        running = np.cumsum(size[order])
        ends = np.minimum(np.searchsorted(running, running + size[order] * (1 - 1e-4)), len(size) - 1)
        # Among small zones such sums occur by chance, so only large places are tested.
        likely = (ends > np.arange(len(size)) + 1) & (size[order] >= 20_000) & (profile.shape[1] > 1)
        for i in np.flatnonzero(likely & np.isclose(running[ends] - running, size[order], rtol=1e-4)):
            run = profile[order[i + 1 : ends[i] + 1]].sum(axis=0)
            if np.allclose(run, profile[order[i]], rtol=1e-4, atol=3):
                found.add(int(order[i]))
    return sorted(found)
