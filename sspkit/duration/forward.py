"""Carry forward the mass that has not arrived yet, one step after another.

That only adds and multiplies probabilities, so a far tail keeps its relative accuracy. Where
few states are followed for many steps, repeated squaring takes over.
"""

import math
from functools import cached_property

import numpy as np

from sspkit.basics import EPSILON, Floats, Ints, Sparse, progress
from sspkit.numerics import running_times as times
from sspkit.numerics.absorbing import Absorbing
from sspkit.numerics.squaring import Curve, Squaring, reached


def carry_forward(
    mass: Floats, onward: Sparse, edge: Ints, leaving: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Return the mass that is still on its way after some steps, and how much left at each."""
    at_edge = np.empty((steps, len(edge)))
    for k in range(steps):
        at_edge[k] = mass[edge]  # Only from these states can mass leave in one step.
        mass = onward @ mass  # What leaves is not in `onward`, so it is never counted again.
    return mass, at_edge @ leaving


class Curves:
    """The pmf, cdf and sf of the time of arrival. The steps taken so far are remembered."""

    def __init__(self, chain: Absorbing) -> None:
        self._chain, self._size = chain, len(chain.start)
        # The live mass, and what has arrived and strayed at each step. One tuple, replaced
        # whole, so that an interruption leaves it consistent.
        self._so_far = chain.start, np.array([[chain.arrived, chain.strayed]])

    @cached_property
    def _squaring(self) -> Squaring:
        return Squaring(self._chain)

    def _seconds(self, last: float, count: int) -> tuple[float, float]:
        stepping = times.stepping_seconds(self._chain.moves.nnz, last)
        squaring = times.squaring_seconds(self._size, last, count)
        if min(stepping, squaring) > times.FLOAT_SECONDS:
            raise times.too_far(last, self._size)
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
        squaring = times.squaring_seconds(self._size, 1e4, len(q))
        found = self._follow(self._steps_in(min(squaring, 0.5)), until=q)
        if not found and squaring > 0.5:
            arrivals, share = self._chain.given_arrival(), q.max() / self._chain.fate[0]
            guess = -math.log1p(-min(share, 1 - EPSILON)) * float(arrivals.start @ arrivals.means)
            stepping, squaring = self._seconds(guess, len(q))
            if stepping < squaring:
                found = self._follow(self._steps_in(min(squaring, 2 * times.FLOAT_SECONDS)), q)
            if not found and squaring > times.FLOAT_SECONDS:
                raise times.too_far(guess, self._size)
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
        steps = seconds / times.stepping_seconds(self._chain.moves.nnz, 1)
        return int(min(steps, times.STORED_STEPS))

    def _follow(self, last: int, until: Floats | None = None) -> bool:
        """Go on to step ``last``. Stop early, and say so, if the cdf reaches all of ``until``."""
        (onward, places), (live, flows) = self._chain.onward, self._so_far
        ends = np.column_stack([self._chain.arrives, self._chain.strays])
        edge, ends = places[ends.any(axis=1)], ends[ends.any(axis=1)]
        mass, parts, gone = np.zeros(onward.shape[0]), [flows], flows.sum(axis=0)
        mass[places], stride = live, min(1000, 1 + 10**6 // (1 + len(mass)))

        def far_enough() -> bool:
            return until is not None and bool(reached(until, gone[0], gone[1] + mass.sum()).all())

        strides = range(len(flows), last + 1, stride)
        for k in progress(strides if until is None else iter(strides), "following the chain"):
            if far_enough():
                break
            mass, left = carry_forward(mass, onward, edge, ends, min(stride, last + 1 - k))
            parts.append(left)
            gone += left.sum(axis=0)
        self._so_far = mass[places], np.vstack(parts)
        return far_enough()

    def _curves(self) -> dict[Curve, Floats]:
        live, flows = self._so_far
        pmf = flows[:, 0]
        sf = np.cumsum(np.append(live.sum() + flows[:, 1].sum(), pmf[:0:-1]))[::-1]
        return {"pmf": pmf, "cdf": np.cumsum(pmf), "sf": sf}
