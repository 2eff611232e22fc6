"""Labels that are ranges of a number: ages, trips, incomes."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from townsfolk.study.tables.labels.bands import bound_in_words
from townsfolk.study.tables.labels.words import plain

_THOUSANDS = re.compile(r"(?<=\d)(?<!\b0)[,.\s'’](?=\d{3}(?!\d))")  # No band ends on three decimals.
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


class Band(NamedTuple):
    """Both ends are inside. An end that the label excludes is moved in by a hair."""

    low: float
    high: float


def read_bands(labels: Sequence[str]) -> list[Band] | None:
    """None unless every label is a band, and no band lies inside another."""
    bands = [band for label in labels if (band := _read_band(label.casefold()))]
    ordered = sorted(bands)
    apart = all(a.high <= b.low and a != b for a, b in pairwise(ordered))
    return bands if apart and len(bands) == len(labels) else None


def band_values(bands: Sequence[Band]) -> list[float]:
    """A number to stand for each band: its middle, and for an open top its lower end."""
    return [round(low if high == math.inf else (max(low, 0) + high) / 2, 6) for low, high in bands]


def _read_band(label: str) -> Band | None:
    label = _THOUSANDS.sub("", label)
    numbers = [float(found.replace(",", ".")) for found in _NUMBER.findall(label)]
    if not numbers:
        return Band(0, 0) if label in ("none", "zero") else None
    if len(numbers) > 2 or numbers[0] > numbers[-1]:
        return None
    words = [plain(part) for part in _NUMBER.split(label)]
    first, last = bound_in_words(words[0]), bound_in_words(*words[-2:])
    low = math.nextafter(numbers[0], math.inf) if first == "over" else numbers[0]
    high = math.nextafter(numbers[-1], -math.inf) if last == "below" else numbers[-1]
    if len(numbers) == 2 or last is None:
        return Band(low, high)
    return Band(-math.inf, high) if last in ("below", "up to") else Band(low, math.inf)
