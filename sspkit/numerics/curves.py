"""The pmf, cdf, sf and quantiles of a time of arrival, by stepping or by squaring.

Both only add and multiply probabilities, so a far tail keeps its relative accuracy. Rough
estimates of running time choose between them, and refuse a hopeless job.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any, Literal, TypeAlias

import numpy as np

from sspkit.basics import EPSILON, Bools, Floats, Sparse, checks, progress
from sspkit.numerics.absorbing import Absorbing

Curve: TypeAlias = Literal["pmf", "cdf", "sf"]
#: From x, G̃ transposed, g and a number of steps, to f at each of those steps and the last x.
Loop: TypeAlias = Callable[[Floats, Sparse, Floats, int], tuple[Floats, ...]]

#: A probability this near to a jump of the cdf, relatively, is on the jump.
ON_A_JUMP = 1e-13
MOST_SECONDS = 600
#: Stepping remembers every step, and squaring every power.
STORED_STEPS, STORED_FLOATS = 20_000_000, 80_000_000


def reached(q: Floats, cdf: Any, sf: Any, ties: bool = True) -> Bools:
    """Tell whether cdf ≥ q. ``ties`` says whether being equal up to rounding counts."""
    sign = 1 if ties else -1
    # Near 1 only the tail has digits, and q itself has been rounded by up to EPSILON / 4.
    by_tail = sf <= (1 - q) * (1 + sign * ON_A_JUMP) + sign * EPSILON / 4
    return np.asarray(np.where(q <= 0.5, cdf >= q * (1 - sign * ON_A_JUMP), by_tail))


def quantiles(
    q: Any, chain: Absorbing, search: Callable[[Floats], Any], extreme: Callable[[bool], float]
) -> Any:
    """Return a law's ppf. ``search`` is asked only for the levels that its cdf goes beyond."""
    q = checks.points("q", q)
    for wrong in q[(q < 0) | (q > 1)][:1]:
        checks.between_0_and_1("q", wrong)
    found = np.full(q.shape, np.inf)
    inside = (q > 0) & reached(q, *chain.fate, ties=False)
    at_end = (q > 0) & ~inside & reached(q, *chain.fate) & ((q < 1) | chain.sure)
    if inside.any():
        found[inside] = search(q[inside])
    if at_end.any():
        found[at_end] = extreme(True)
    if (q == 0).any():
        found[q == 0] = extreme(False) - 1  # as in scipy.stats
    return checks.like_given(found)


def stepping_seconds(transitions: int, steps: float) -> float:
    """Estimate the time for one sparse product a step."""
    return steps * (4e-6 + 1e-9 * transitions) if steps <= STORED_STEPS else math.inf


def squaring_seconds(size: int, last: float, count: int) -> float:
    """Estimate the time to visit ``count`` steps up to ``last`` by dense squaring."""
    floats = math.log2(last + 2) * size**2
    return floats * (size + count) * 6e-11 if floats <= STORED_FLOATS else math.inf


def too_far(steps: float, size: int) -> ValueError:
    """Return the error for a chain that cannot be followed so far."""
    return ValueError(
        f"following {size:,} states for {steps:.3g} steps would take too long; ask about fewer "
        "or earlier steps, or use mean() and std(), or sspkit.simulate"
    )


class Curves:
    """Answers by the quicker method. The steps taken so far are remembered."""

    def __init__(self, chain: Absorbing, loop: Loop) -> None:
        self._chain, self._loop, self._size = chain, loop, len(chain.start)

    @cached_property
    def _squaring(self) -> "Squaring":
        return Squaring(self._chain)

    @cached_property
    def _so_far(self) -> tuple[Floats, Floats, Sparse, Floats]:
        """f, x, G̃ transposed and g. One tuple, replaced whole, so an interruption spoils none."""
        return np.array([self._chain.arrived]), *self._chain.for_stepping()

    def _seconds(self, last: float, count: int) -> tuple[float, float]:
        stepping = stepping_seconds(self._chain.moves.nnz, last)
        squaring = squaring_seconds(self._size, last, count)
        if min(stepping, squaring) > MOST_SECONDS:
            raise too_far(last, self._size)
        return stepping, squaring

    def at(self, curve: Curve, steps: Floats) -> Floats:
        """Return a curve at whole numbers of steps."""
        if not len(steps):
            return steps
        stepping, squaring = self._seconds(last := float(steps.max()), len(steps))
        if curve == "pmf" and last > 2**53 and not self._chain.moves.diagonal().all():
            raise ValueError(
                f"k is {last:.3g}, and a float above 2**53 cannot tell one step from the next, "
                "which a periodic chain can; use cdf or sf"
            )
        if squaring < stepping:
            return self._squaring.at(curve, steps)
        self._follow(int(last))
        return self._curves()[curve][steps.astype(np.intp)]

    def quantiles(self, q: Floats) -> Floats:
        """Return the first step at which the cdf reaches each q."""
        # Try a little stepping first: most of the mass may arrive long before the mean.
        squaring = squaring_seconds(self._size, 1e4, len(q))
        found = self._follow(self._steps_in(min(squaring, 0.5)), until=q)
        if not found and squaring > 0.5:
            arrivals, share = self._chain.given_arrival(), q.max() / self._chain.fate[0]
            guess = -math.log1p(-min(share, 1 - EPSILON)) * float(arrivals.start @ arrivals.means)
            stepping, squaring = self._seconds(guess, len(q))
            if stepping < squaring:
                found = self._follow(self._steps_in(min(squaring, 2 * MOST_SECONDS)), q)
            if not found and squaring > MOST_SECONDS:
                raise too_far(guess, self._size)
        if not found:
            return self._squaring.quantiles(q)
        curves = self._curves()
        low, high = np.zeros(len(q), dtype=int), np.full(len(q), len(curves["cdf"]) - 1)
        while (low < high).any():  # bisection
            middle = (low + high) // 2
            there = reached(q, curves["cdf"][middle], curves["sf"][middle])
            low, high = np.where(there, low, middle + 1), np.where(there, middle, high)
        return high.astype(float)

    def _steps_in(self, seconds: float) -> int:
        steps = seconds / stepping_seconds(self._chain.moves.nnz, 1)
        return int(min(steps, STORED_STEPS))

    def _follow(self, last: int, until: Floats | None = None) -> bool:
        """Go on to step ``last``. Stop early, and say so, if the cdf reaches all of ``until``."""
        f, x, onward, g = self._so_far
        parts, arrived, stride = [f], f.sum(), min(1000, 1 + 10**6 // len(x))

        def far_enough() -> bool:
            return until is not None and bool(reached(until, arrived, x.sum()).all())

        strides = range(len(f), last + 1, stride)
        for k in progress(strides if until is None else iter(strides), "following the chain"):
            if far_enough():
                break
            f, x = self._loop(x, onward, g, min(stride, last + 1 - k))
            parts.append(f)
            arrived += f.sum()
        self._so_far = np.concatenate(parts), x, onward, g
        return far_enough()

    def _curves(self) -> dict[Curve, Floats]:
        f, x, *_ = self._so_far
        return {"pmf": f, "cdf": np.cumsum(f), "sf": np.cumsum(np.append(x.sum(), f[:0:-1]))[::-1]}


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
