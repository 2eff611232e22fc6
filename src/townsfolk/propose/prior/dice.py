"""Draws that are spread evenly, so that a pool carries less noise than a random sample of its size."""

import numpy as np

from townsfolk.solve.arrays import Flags, Floats, Ints

# Square roots of primes are independent over the rationals, so no two draws move in step.
_STRIDES = np.sqrt([n for n in range(2, 1200) if all(n % d for d in range(2, int(n**0.5) + 1))]) % 1
_STRIDES = _STRIDES[[min(abs(k * s - round(k * s)) * k for k in range(1, 30)) > 0.05 for s in _STRIDES]]


class Dice:
    """Each call takes a new Kronecker sequence at a random shift, so each value alone is uniform."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._calls = rng, 0

    def uniform(self, count: int) -> Floats:
        self._calls += 1
        points: Floats = np.arange(count) * _STRIDES[self._calls % len(_STRIDES)] + self._rng.random()
        return points - np.floor(points)

    def happens(self, chances: Floats) -> Flags:
        return self.uniform(len(chances)) < chances

    def order(self, count: int) -> Ints:
        """A shuffle, to pair two draws that both come sorted."""
        return np.argsort(self.uniform(count))

    def sexes(self, count: int, women: float | Floats = 0.5) -> Ints:
        return (self.uniform(count) < women).astype(np.int64)

    def waits(self, count: int) -> Floats:
        """Exponential, with mean 1."""
        return -np.log1p(-self.uniform(count))

    def pick(self, masses: Floats, count: int) -> Ints:
        """Positions, in proportion to their masses."""
        edges = np.cumsum(masses)
        return np.asarray(np.searchsorted(edges, self.uniform(count) * edges[-1], side="right"))

    def cover(self, masses: Floats, count: int, flatten: float) -> tuple[Ints, Floats]:
        """Ascending positions, in proportion to mass ** (1 - flatten), and weights that undo that."""
        odds = masses ** (1 - flatten) * (masses > 0)
        edges = np.cumsum(odds)
        step = edges[-1] / count
        found = np.searchsorted(edges, (np.arange(count) + self._rng.random()) * step, side="right")
        return found, masses[found] / odds[found] * step
