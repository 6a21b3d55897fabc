"""Whether two answers are the same, whatever form each takes."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from sspkit.course.checking.sealing import Sealed
from sspkit.course.checking.values import NUMBER, SEQUENCE, Point, StandIn, numbers_in, rows, shown

_KINDS = {dict: "a dict", frozenset: "a set"} | dict.fromkeys(SEQUENCE, "a list, array or matrix")


@dataclass(frozen=True)
class Comparison:
    """Compares plain answers: numbers, labels, and arrays, sets and dicts of them.

    Numbers agree if ``|got − want| ≤ tolerance + relative · |want|``. A key that is missing from
    a dict counts as 0. A complaint quotes the right value, unless that is sealed.

    Examples
    --------
    >>> Comparison().complaint([[0.5, 0.5]], np.array([[0.5, 0.25]]))
    'entry [0][1] is 0.5, but should be 0.25'
    """

    tolerance: float = 1e-9
    relative: float = 1e-7
    #: Where the formulas were evaluated.
    points: Sequence[Point] = ()

    def complaint(self, got: Any, want: Any, path: str = "") -> str | None:
        """The first difference in words, or None if there is none."""
        if want is ...:  # A mistake that any entry here shows.
            return None
        if got is ...:
            return _about(path, "is still to be filled in")
        if isinstance(want, dict) and isinstance(got, dict):
            return self._dicts(got, want, path)
        if isinstance(want, SEQUENCE):
            if isinstance(got, dict) and got and got.keys() == set(range(len(got))):
                got = [got[index] for index in range(len(got))]  # Values by state number.
            if isinstance(got, SEQUENCE):
                found = self._sequences(rows(got), rows(want), path)
                return found and (_about(path, _misshapen(got, want)) or found)
            if len(want) == 1:
                return self.complaint(got, rows(want)[0], path)
        return _about(path, self._entries(got, want))

    def _dicts(self, got: dict[Any, Any], want: dict[Any, Any], path: str) -> str | None:
        for key in want | got:
            found = self.complaint(got.get(key, 0), want.get(key, 0), f"{path}[{shown(key)}]")
            if found and key not in got:
                return _about(path, f"has no key {shown(key)}")
            if found and key not in want:
                return _about(path, f"has the key {shown(key)}, which should be absent or 0")
            if found:
                return found
        return None

    def _sequences(self, got: list[Any], want: list[Any], path: str) -> str | None:
        if len(got) != len(want):  # A row matrix is as good as a vector.
            got, want = _unwrapped(got), _unwrapped(want)
        if len(got) != len(want):
            return _about(path, f"has length {len(got)}, but should have length {len(want)}")
        for index, (mine, right) in enumerate(zip(got, want, strict=True)):
            if found := self.complaint(mine, right, f"{path}[{index}]"):
                return found
        return None

    def _entries(self, got: Any, want: Any) -> str | None:
        """What is wrong with one entry, as the rest of a sentence."""
        if isinstance(got, (frozenset, *SEQUENCE)):
            if isinstance(want, frozenset):
                return _sets(_members(got), want)
            if isinstance(want, Sealed) and not want.shifts and want.accepts(_members(got)):
                return None
        while isinstance(got, SEQUENCE) and len(got) == 1:
            got = rows(got)[0]  # A 1 × 1 matrix is as good as a number.
        if isinstance(want, Sealed):
            return self._sealed(got, want)
        if isinstance(want, NUMBER) and not isinstance(want, bool):
            return self._numbers(got, want)
        if type(want) in _KINDS:
            return f"is {shown(got)}, but should be {_KINDS[type(want)]}"
        is_right = not isinstance(got, SEQUENCE) and got == want
        return None if is_right else f"is {shown(got)}, but should be {shown(want)}"

    def _numbers(self, got: Any, want: Any) -> str | None:
        if not isinstance(got, NUMBER):
            return f"is {shown(got)}, but should be a number"
        is_close = abs(got - want) <= self.tolerance + self.relative * abs(want) < math.inf
        if is_close or got == want or (got != got and want != want):  # NaN matches NaN.
            return None
        if shown(got) == shown(want):
            return f"is {got:.15g}, but should be {want:.15g}"
        return f"is {shown(got)}, but should be {shown(want)}"

    def _sealed(self, got: Any, want: Sealed) -> str | None:
        if want.shifts and not numbers_in(got):
            kind = "a SymPy expression" if self.points else "a number"
            return f"is {shown(got)}, but should be {kind}"
        if want.accepts(got):
            return None
        found = f"is {shown(got)}, which is not right"
        if isinstance(got, StandIn) and (stray := set(got.symbols).difference(*self.points)):
            return f"{found}: the right answer does not depend on {', '.join(sorted(stray))}"
        if want.first is None:
            return found
        at = ", ".join(f"{name} = {value}" for name, value in self.points[0].items())
        there = self._numbers(numbers_in(got)[0], want.first)
        return f"{found}: at {at}, it {there or 'has the right value, but not everywhere'}"


def _about(path: str, fault: str | None) -> str | None:
    return fault and (f"entry {path} {fault}" if path else f"the answer {fault}")


def _misshapen(got: Any, want: Any) -> str | None:
    """The two shapes, if they differ by more than axes of length 1 and a length would not do."""
    with suppress(ValueError):  # One is ragged, such as a cell beside a number.
        mine, right = np.array(got), np.array(want)
        if max(mine.ndim, right.ndim) > 1 and mine.squeeze().shape != right.squeeze().shape:
            return f"has shape {mine.shape}, but should have shape {right.shape}"
    return None


def _unwrapped(items: list[Any]) -> list[Any]:
    return rows(items[0]) if len(items) == 1 and isinstance(items[0], SEQUENCE) else items


def _sets(got: frozenset[Any], want: frozenset[Any]) -> str | None:
    if got - want:
        return f"holds {min(map(shown, got - want))}, which does not belong"
    return f"leaves out {min(map(shown, want - got))}" if want - got else None


def _members(items: Any) -> frozenset[Any]:
    """A set's members, with a cell written as [0, 1] or (0.0, 1.0) read as (0, 1)."""

    def label(item: Any) -> Any:
        if isinstance(item, SEQUENCE):
            return tuple(map(label, rows(item)))
        return int(item) if isinstance(item, float) and item.is_integer() else item

    return frozenset(map(label, rows(items)))
