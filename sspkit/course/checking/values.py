"""Answers as plain data: reduced for judging, and written out."""

import math
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np
import sympy
from scipy import sparse

from sspkit import MDP, Chain
from sspkit.basics import text

MOST_ITEMS = 2_000_000
MOST_CHARACTERS = 700
NUMBER, SEQUENCE = (int, float, complex), (list, tuple, np.ndarray)

#: A value for each symbol of a formula, by name.
Point = Mapping[str, Fraction]


@dataclass(frozen=True, repr=False)
class StandIn:
    """Takes the place of a formula or any other object, so that its own methods never run."""

    written: str
    #: A formula's values at the exercise's points, and the names of its symbols.
    values: tuple[Any, ...] = ()
    symbols: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return str(self.written)


def plain(value: Any, points: Sequence[Point] = ()) -> Any:
    """A snapshot of an answer that holds no code.

    Mappings become dicts, generators lists, chains and sparse matrices dense arrays, and formulas
    their values at the points.
    """
    if isinstance(value, np.generic):
        value = float(value) if isinstance(value, np.floating) else value.item()
    if type(value) is int and value.bit_length() > 1000:  # No float holds it.
        return StandIn("<a huge integer>")
    if value is None or value is ... or type(value) in (bool, int, float, str, StandIn):
        return value
    if isinstance(value, sympy.Basic | sympy.MatrixBase):
        return _from_sympy(value, points)
    if isinstance(value, Number):
        return _real_if_close(value)
    if isinstance(value, Chain):
        value = value.matrix
    if sparse.issparse(value) or isinstance(value, np.ndarray):
        refuse_huge(value.shape)
        array = value.toarray() if sparse.issparse(value) else np.array(value)
        return array if array.ndim and array.dtype.kind in "biuf" else plain(array.tolist(), points)
    if isinstance(value, Mapping):
        return {plain(key): plain(item, points) for key, item in value.items()}
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Sequence | Set | Iterator | ValuesView):
        items = list(islice(value, MOST_ITEMS + 1))
        refuse_huge([len(items)])
        kind = frozenset if isinstance(value, Set) else tuple if isinstance(value, tuple) else list
        return kind(plain(item, points) for item in items)
    if hasattr(type(value), "__array__"):  # A pandas Series, for one.
        return plain(np.asarray(value), points)
    return StandIn(f"<{type(value).__name__}>")


def _from_sympy(value: Any, points: Sequence[Point]) -> Any:
    if isinstance(value, sympy.MatrixExpr):
        value = value.as_explicit()
    if isinstance(value, sympy.MatrixBase | sympy.NDimArray):
        refuse_huge(value.shape)
        return plain(value.tolist(), points)
    if isinstance(value, sympy.Tuple | sympy.FiniteSet):
        return plain(value.args, points)
    if isinstance(value, sympy.Poly):
        value = value.as_expr()
    if not isinstance(value, sympy.Expr) or (value.free_symbols and not points):
        return StandIn(f"<{clipped(str(value))}>")
    if not value.free_symbols:
        return _evaluated(value, {}, 0)
    values = tuple(_evaluated(value, point, place) for place, point in enumerate(points))
    return StandIn(clipped(str(value)), values, tuple(symbols_in(value)))


def _evaluated(formula: Any, point: Point, place: int) -> float | complex:
    def value(symbol: Any) -> Any:
        """A symbol that the right answer lacks varies too, so it must cancel."""
        stray = 1 + zlib.crc32(f"{symbol.name}{place}".encode()) % 9
        return point.get(symbol.name, stray if symbol.is_integer else Fraction(stray, 11))

    number = formula.subs({s: value(s) for s in formula.free_symbols}).doit().evalf(30)
    return _real_if_close(number) if number.is_number and number is not sympy.zoo else math.nan


def _real_if_close(number: Any) -> float | complex:
    value = complex(number)
    return value if abs(value.imag) > 1e-12 * abs(value.real) else value.real


def refuse_huge(shape: Sequence[int]) -> None:
    if math.prod(max(int(size), 1) for size in shape) > MOST_ITEMS:
        raise ValueError(f"the answer has over {MOST_ITEMS:,} entries; no exercise needs so many")


def rows(value: Any) -> list[Any]:
    return value.tolist() if isinstance(value, np.ndarray) else list(value)


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """Nested lists and dicts, with `change` applied to each entry. A matrix is a list of rows."""
    if isinstance(value, dict):
        return {key: mapped(change, item) for key, item in value.items()}
    if isinstance(value, np.ndarray | sympy.MatrixBase):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(mapped(change, x) for x in value)
    return change(value)


def entries(value: Any) -> list[Any]:
    """The entries of nested lists and dicts, in one list."""
    found: list[Any] = []
    mapped(found.append, value)
    return found


def symbols_in(value: Any) -> dict[str, Any]:
    """The symbols of a value's formulas, by name and in that order."""
    found = {s.name: s for entry in entries(value) for s in getattr(entry, "free_symbols", ())}
    return dict(sorted(found.items()))


def numbers_in(entry: Any) -> tuple[Any, ...]:
    """A number, or a formula's values. Any other plain entry has none."""
    if isinstance(entry, StandIn):
        return entry.values
    return (entry,) if isinstance(entry, NUMBER) else ()


def shown(value: Any) -> str:
    """A value as short text that is the same on every run and platform."""
    return clipped(_written(value))


def clipped(words: str) -> str:
    """The start of a text, without memory addresses or characters that cannot be saved."""
    if len(words) > MOST_CHARACTERS:
        words = words[:MOST_CHARACTERS] + " …"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", words).encode(errors="replace").decode()


def _written(value: Any) -> str:
    if isinstance(value, MDP) and len(value.states) <= 4:
        moves = (
            f"{state!r}, {action!r} → {_written(list(value.outcomes(state, action)))}"
            for state in value.states
            for action in value.actions(state)
        )
        return "\n".join([repr(value), *moves])
    if isinstance(value, np.ndarray):
        return np.array2string(value, separator=", ", threshold=80, formatter={"float": text})
    if isinstance(value, Mapping):
        pairs = islice(value.items(), MOST_CHARACTERS)
        return "{" + ", ".join(f"{_written(k)}: {_written(v)}" for k, v in pairs) + "}"
    if isinstance(value, list | tuple | set | frozenset):
        items = list(map(_written, islice(value, MOST_CHARACTERS)))
        if isinstance(value, Set):
            return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
        brackets = "[{}]" if isinstance(value, list) else "({},)" if len(items) == 1 else "({})"
        return brackets.format(", ".join(items))
    return repr(str(value)) if isinstance(value, str) else text(value)
