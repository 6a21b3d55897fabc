"""Digests, which recognise a fixed answer without holding it.

A digest of a rounded number would turn away a right answer that lies just across a rounding
boundary. So each number gets a grid of its own, with steps twice the tolerance, and shifted to
put the number in the middle of a step. Only the shift and a digest of the step's index are kept.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from sspkit.course.checking.storing import dumps
from sspkit.course.checking.values import Point, mapped, numbers_in, plain


@dataclass(frozen=True)
class Sealed:
    """One entry of an answer: a number, a formula, a label or a set."""

    salt: str
    tolerance: float
    relative: float
    #: One for each point at which a number or formula is tried, and none for anything else.
    shifts: tuple[float, ...] = ()
    digest: str = ""
    #: A formula's value at its first point, to help a student who is checking by hand.
    first: float | complex | None = None

    def accepts(self, entry: Any) -> bool:
        return self._digest(entry) == self.digest

    def _digest(self, entry: Any) -> str:
        if self.shifts:  # Adding 0 makes −0 into 0.
            entry = np.round(self._in_steps(numbers_in(entry)) - self.shifts) + 0.0
        return hashlib.sha256(dumps([self.salt, entry]).encode()).hexdigest()[:16]

    def _in_steps(self, values: tuple[Any, ...]) -> Any:
        """Numbers on a scale where tolerance + relative · |number| is half a step everywhere."""
        z, tolerance = np.array(values, dtype=complex), max(self.tolerance, 1e-200)
        x = z.real + np.e * z.imag
        if not self.relative:
            return x / tolerance / 2
        return np.sign(x) * np.log1p(self.relative * abs(x) / tolerance) / self.relative / 2


def sealed(
    answer: Any, points: Sequence[Point], name: str, tolerance: float, relative: float, hint: bool
) -> Any:
    """An answer with each entry sealed. Its shape, and a dict's keys, can still be read."""
    places = count()

    def seal(entry: Any) -> Any:
        grid, values = Sealed(f"{name}{next(places)}", tolerance, relative), numbers_in(entry)
        if values and not isinstance(entry, bool):  # A number is the same at every point.
            shifts = np.nan_to_num(grid._in_steps(values), posinf=0, neginf=0) % 1
            grid = replace(grid, shifts=tuple(np.resize(shifts, len(points) or 1).round(2)))
        first = values[0] if hint and len(set(values)) > 1 else None
        return ... if entry is ... else replace(grid, digest=grid._digest(entry), first=first)

    return mapped(seal, plain(answer, points))
