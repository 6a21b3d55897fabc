"""Reach far-out steps of a small chain by squaring its matrix, with no subtraction."""

from itertools import count
from typing import Any, Literal, TypeAlias

import numpy as np

from sspkit.basics import EPSILON, Bools, Floats, progress
from sspkit.numerics.absorbing import Absorbing
from sspkit.numerics.running_times import STORED_FLOATS, STORED_STEPS, too_far

Curve: TypeAlias = Literal["pmf", "cdf", "sf"]

#: A probability this near to a jump of the cdf, relatively, is on the jump.
ON_A_JUMP = 1e-13


def reached(q: Floats, cdf: Any, sf: Any, ties: bool = True) -> Bools:
    """Tell whether cdf ≥ q. ``ties`` says whether being equal up to rounding counts."""
    sign = 1 if ties else -1
    # Near 1 only the tail has digits, and q itself has been rounded by up to EPSILON / 4.
    by_tail = sf <= (1 - q) * (1 + sign * ON_A_JUMP) + sign * EPSILON / 4
    return np.asarray(np.where(q <= 0.5, cdf >= q * (1 - sign * ON_A_JUMP), by_tail))


class Squaring:
    """For few states: the matrices of 1, 2, 4, 8, … steps reach any step in a few products."""

    def __init__(self, chain: Absorbing) -> None:
        # Two absorbing states come last: arrived, and strayed.
        self._size = size = len(chain.start)
        step = np.eye(size + 2)
        step[:size, :size] = chain.moves.toarray()
        step[:size, size], step[:size, size + 1] = chain.arrives, chain.strays
        self._powers = [step]
        self._start = np.append(chain.start, [chain.arrived, chain.strayed])
        arrived = np.eye(1, size + 2, size)[0]
        self._weights = {"pmf": np.append(chain.arrives, [0, 0]), "cdf": arrived}
        self._weights["sf"] = 1 - arrived

    def _power(self, level: int) -> Floats:
        while len(self._powers) <= level:
            if level > 1023 or level * self._size**2 > STORED_FLOATS:
                raise too_far(2.0 ** min(level, 1023), self._size)
            square = self._powers[-1] @ self._powers[-1]
            # Left alone, a row sum's rounding would double each time and swamp a rare exit.
            if len(self._powers) % 4 == 0:
                square /= square.sum(axis=1, keepdims=True)
            self._powers.append(square)
        return self._powers[level]

    def at(self, curve: Curve, steps: Floats) -> Floats:
        """Return a curve at whole numbers of steps, which for the pmf are at least 1."""
        steps, weights = steps - (curve == "pmf"), self._weights[curve]
        levels = int(steps.max()).bit_length()
        if steps.max() < min(STORED_STEPS, 4096 + 100 * len(steps)):
            # Every step at once: (the mass after i · 2^half steps) · (the weights j steps on).
            rows, columns, half = self._start[None], weights[:, None], levels // 2
            for level in progress(range(levels), "squaring"):
                if level < half:
                    columns = np.concatenate([columns, self._power(level) @ columns], axis=1)
                else:
                    rows = np.concatenate([rows, rows @ self._power(level)])
            return np.asarray((rows @ columns).take(steps.astype(np.intp)))
        found = []
        for left in progress(np.array_split(steps, len(steps) // 4096 + 1), "squaring"):
            mass = np.tile(self._start, (len(left), 1))
            for level in progress(range(levels), "squaring"):
                left, odd = np.divmod(left, 2)
                mass[odd == 1] = mass[odd == 1] @ self._power(level)
            found.append(mass @ weights)
        return np.concatenate(found)

    def quantiles(self, q: Floats) -> Floats:
        """Return the first step at which the cdf reaches each q, by bisection."""

        def there(mass: Floats) -> Bools:
            return reached(q, mass @ self._weights["cdf"], mass @ self._weights["sf"])

        tries = progress(count(), "squaring")
        levels = next(level for level in tries if there(self._start @ self._power(level)).all())
        mass, last_short = np.tile(self._start, (len(q), 1)), np.zeros(len(q))
        for level in reversed(range(levels)):
            later = mass @ self._power(level)
            short = ~there(later)
            mass[short] = later[short]
            last_short[short] += 2.0**level
        return np.where(there(self._start), 0, last_short + 1)
