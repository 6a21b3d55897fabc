"""Wrong answers that a check knows by name: an author's, and those of any exercise."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import sympy

from sspkit.course.checking.values import SEQUENCE, entries, mapped, symbols_in


@dataclass(frozen=True)
class Mistake:
    """A wrong answer, known by one of `gives`, `edit`, `spot` and `raises`.

    Parameters
    ----------
    name
        A word or two, such as "transposed".
    advice
        What the student reads: what went wrong and where to look, but not the answer.
    gives
        ``gives(*inputs)`` is what the truth would be with this mistake. A fixed answer has no
        inputs, and may take the right answer in their place. An entry ``...`` matches anything.
    edit
        ``{old: new}``: the changes to the worked answer's code that make this mistake.
    spot
        ``spot(got, …)`` says whether a result shows it. A handout holds its source, as a judge's.
    raises
        A regular expression that is found in the exception to which this mistake leads.
    results
        What a handout holds in place of `gives` and `edit`: the wrong results, by their case.
    """

    name: str
    advice: str
    gives: Callable[..., Any] | None = None
    _: KW_ONLY
    edit: Mapping[str, str] | None = None
    spot: Callable[..., Any] | str = ""
    raises: str = ""
    results: Mapping[int, Any] = field(default_factory=dict)


NO_RETURN = Mistake("no return", "The function must `return` its result. Printing is not enough.")
_INTEGERS = (
    "An array of integers drops the fraction of whatever is stored in it. Make it with "
    "`np.zeros(n)` or `dtype=float`: `np.array([0, 0])` and `np.full(n, 0)` hold integers."
)

#: Mistakes that show without the right result.
GENERAL = [
    Mistake("integer array", _INTEGERS, raises="Cannot cast ufunc.*float.*int"),
    Mistake("caret for power", "In Python a power is `**`, not `^`.", raises=r"for \^|bitwise_xor"),
    Mistake(
        "shapes",
        "Two arrays do not fit together. Print each one's `.shape`, and say what each axis counts.",
        raises="not be broadcast|could not broadcast|matmul: Input|not aligned",
    ),
    Mistake(
        "float as an index",
        "An index must be an integer. `np.zeros` holds floats, unless it is given `dtype=int`.",
        raises="only integers, slices|must be of integer|indices must be integers.*float",
    ),
    Mistake(
        "index out of range",
        "An index is too large. Are two axes swapped, or does a loop run one step too far?",
        raises="IndexError.*out of (bounds|range)",
    ),
    Mistake(
        "array as a condition",
        "An array is used as one truth value. Python's `max`, `min` and `if` take single numbers: "
        "use `.max(axis=…)`, `np.maximum`, `.any()` or `.all()`.",
        raises="truth value of an array",
    ),
    Mistake(
        "name reused",
        "Something that is not a function is called. Has a variable taken a function's name, "
        "such as `sum` or `max`, or is a `*` missing before a bracket?",
        raises="object is not callable",
    ),
    Mistake("unknown name", "Is a name misspelt, or its cell not yet run?", raises="^NameError"),
    Mistake("arguments", "Did you keep the handout's `def` line?", raises="positional argument"),
    Mistake("missing key", "`d.get(key, 0)` allows for a key that is missing.", raises="^KeyError"),
    Mistake("endless loop", "Does a loop never end? Print what it tests.", raises="^KeyboardInt"),
    Mistake(
        "not a number",
        "A NaN comes from 0/0, inf − inf or 0 × inf. Find the first one.",
        spot=lambda got: any(x != x for x in entries(got)),
    ),
]


def _lost_fractions(got: Any, want: Any) -> bool:
    pieces = got if isinstance(got, tuple) else [got]
    integers = any(isinstance(x, np.ndarray) and x.dtype.kind in "iub" for x in pieces)
    return integers and any(isinstance(x, float) and 0 < x % 1 < 1 for x in entries(want))


def _rows_alike(value: Any) -> bool:
    matrix = np.array(value, dtype=float)
    return bool(matrix.ndim == 2 and matrix.any() and (matrix == matrix[0]).all())


def _sums_to_one(value: Any) -> bool:
    return np.allclose(np.array(value, dtype=float).sum(axis=-1), 1)


def _extra_axes(got: Any, want: Any) -> int:
    return np.array(got, dtype=float).ndim - np.array(want, dtype=float).ndim


def _out_of_order(got: Any, passes: Callable[[Any], bool]) -> bool:
    return isinstance(got, SEQUENCE) and len(got) <= 4 and any(map(passes, permutations(got)))


_AXES = "The result has too {} axes. Check each sum, maximum and product."
#: Mistakes that show beside the one right result. Where that is sealed, only the last can.
AGAINST_THE_TRUTH = [
    Mistake("integer array", _INTEGERS, spot=_lost_fractions),
    Mistake("axes", _AXES.format("many"), spot=lambda got, want: _extra_axes(got, want) > 0),
    Mistake("axes", _AXES.format("few"), spot=lambda got, want: _extra_axes(got, want) < 0),
    Mistake(
        "aliased array",
        "Every row is the same. `[row] * n`, `b = a` and appending one array again and again "
        "do not copy, so a change to one changes all. Use `.copy()`.",
        spot=lambda got, want: _rows_alike(got) and len(got) > 1 and not _rows_alike(want),
    ),
    Mistake(
        "total",
        "These chances should sum to 1. Is a case left out, or a weight?",
        spot=lambda got, want: np.ndim(want) and _sums_to_one(want) and not _sums_to_one(got),
    ),
    Mistake("order", "The entries are right, but not in the order asked for.", spot=_out_of_order),
]

_RANGE = r"(?<=\brange\()((?:[^()]|\([^()]*\))+)\)"
#: (name, advice, pattern, replacement)
_MISPRINTS = [
    ("worst for best", "A minimum is taken where a maximum is needed.", r"\bmax\(", "min("),
    ("worst for best", "A maximum is taken where a minimum is needed.", r"\bmin\(", "max("),
    ("place for value", "`argmax` is the largest's place, `max` its value.", r"\.max", ".argmax"),
    ("missing discount", "Something that comes later is not discounted.", r"discount \* ", ""),
    ("overwritten", "A running total is replaced, where it should be added to.", r"\+=", "="),
    ("entrywise", "`*` multiplies entry by entry. A matrix product needs `@`.", " @ ", " * "),
    ("transposed", "A product is the wrong way round.", r"(\w+) @ (\w+)$", r"\2 @ \1"),
    ("transposed", "A matrix is transposed. What does a row stand for?", r"\.T\b", ""),
    ("wrong axis", "A sum or a maximum runs along the wrong axis.", "axis=1", "axis=0"),
    ("wrong axis", "A sum or a maximum runs along the wrong axis.", "axis=0", "axis=1"),
    ("off by one", "A loop takes one turn too many.", _RANGE, r"\1 + 1)"),
    ("off by one", "A loop takes one turn too few.", _RANGE, r"\1 - 1)"),
    ("sign", "A term is added that should be subtracted.", r" - (?!1\b)", " + "),
    ("sign", "A term is subtracted that should be added.", r" \+ (?!1\b)", " - "),
    ("whole division", "`//` drops the fraction. Divide with `/`.", " / ", " // "),
]


def misprints(code: str) -> Iterator[tuple[str, str, str]]:
    """The name, advice and code of each slip of the pen in a worked answer."""
    if "while " not in code:  # A slip could make such a loop endless.
        for name, advice, pattern, replacement in _MISPRINTS:
            for at in re.finditer(pattern, code, flags=re.M):
                yield name, advice, code[: at.start()] + at.expand(replacement) + code[at.end() :]


def slips(right: Any, discount: Any = None) -> Iterator[tuple[str, str, Any]]:
    """The name, advice and result of each small slip in a right answer.

    The answer's entries are numbers or formulas. `discount` is a number or a symbol, if it has one.
    """
    right = mapped(lambda x: x, right)  # Arrays and matrices as lists.

    def each(change: Callable[..., Any], *arguments: Any, of: Any = (float, sympy.Expr)) -> Any:
        return mapped(lambda x: change(x, *arguments) if isinstance(x, of) else x, right)

    for places in range(1, 9):
        rounded = each(lambda x, places: round(x, places) or x, places, of=float)
        yield "too few digits", "That is rounded too far. Keep more digits.", rounded
    yield "sign", "The size is right, but the sign is not.", each(lambda x: -x)
    yield "complement", "That is 1 minus what was asked for.", each(lambda x: 1 - x)
    yield "reciprocal", "That is upside down.", each(lambda x: 1 / x if x != 0 else x)
    yield "factor of 2", "That is twice what it should be.", each(lambda x: 2 * x)
    yield "factor of 2", "That is half what it should be.", each(lambda x: x / 2)
    yield "percentage", "That is 100 times too large.", each(lambda x: 100 * x)
    counts = int if int in map(type, entries(right)) else (float, sympy.Expr)
    for by, way in (1, "large"), (-1, "small"):
        advice = f"That is too {way} by 1. Where does the count begin, and is the last one counted?"
        yield "off by one", advice, each(lambda x, by: x + by, by, of=counts)
    if isinstance(right, list) and {type(row) for row in right} == {list}:
        columns = [list(column) for column in zip(*right, strict=False)]
        yield "transposed", "That is the transpose. What does a row stand for?", columns
    elif isinstance(right, list):
        yield "reversed", "The entries are right, but back to front.", right[::-1]
    if isinstance(discount, float | sympy.Symbol) and discount not in (0, 1):
        advice = "A factor 1/(1 − γ) is missing: it is the sum 1 + γ + γ² + … over all later steps."
        yield "dropped 1/(1 − γ)", advice, each(lambda x: x * (1 - discount))
        advice = "That is discounted once too {}. The first step is not discounted."
        yield "one discount", advice.format("often"), each(lambda x: x * discount)
        yield "one discount", advice.format("seldom"), each(lambda x: x / discount)
    for symbol in symbols_in(right).values():
        name = "off by one" if symbol.is_integer else "complement"
        for other in [symbol + 1, symbol - 1] if symbol.is_integer else [1 - symbol]:
            changed = each(lambda x, old, new: x.subs(old, new), symbol, other, of=sympy.Expr)
            yield name, f"Your formula has `{other}` where it needs `{symbol}`.", changed
    if z := symbols_in(right).get("z"):  # It marks the steps, in a generating function.
        yield "off by one", "That counts a step too many.", each(lambda x: x * z)
        yield "off by one", "That counts a step too few.", each(lambda x: x / z)
