"""Numbers as people print them: 0.25, 0,25, 25%, 2.5E-01 or 1/4, and nothing or a dash for 0."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from unicodedata import normalize

import numpy as np

from sspkit.basics import Bools, Floats
from sspkit.basics.checks import ROUNDING

#: The most by which a row may miss 1 and still be rescaled, with a hair to spare for floats.
MOST_MISS = 0.02 + 1e-12

_ZEROS = frozenset(["", "-", "–", "—"])
#: A float32 that is printed in full has fewer true digits than it shows.
_SINGLE_PRECISION = 2.0**-23
_WHOLE = re.compile(r"-?\d{1,15}(\.0+|,00?)?|-?\d([.,]\d+)?[eE]\+0?\d")


def value(cell: str) -> float:
    """Return the number in a cell, or NaN if it holds text."""
    if cell in _ZEROS:
        return 0.0
    try:
        digits, divisor = _quotient(cell)
        number = float(digits) / divisor
    except (ValueError, ArithmeticError):
        return math.nan
    if -ROUNDING < number < 0:  # What floats make of 1 - 0.8 - 0.2.
        return 0.0
    return number if "_" not in cell and number < math.inf else math.nan


def is_number(cell: str) -> bool:
    """Tell whether a cell holds a number, as opposed to text or nothing."""
    return bool(cell) and not math.isnan(value(cell))


def is_whole(cell: str) -> bool:
    """Tell whether a cell holds a whole number, such as 2, 2.0 or 2e+00."""
    return bool(_WHOLE.fullmatch(cell)) and value(cell).is_integer()


def label(cell: str) -> int | str:
    """Return the state that a cell names: an int if it is one, unless written as 007 is."""
    if is_whole(cell) and not re.match(r"0\d", cell):
        return int(value(cell))
    return normalize("NFC", " ".join(cell.split()))


def near_total(sums: Floats | float) -> Bools:
    """Tell which sums are near enough to 1, or to 100, for rounding to be the cause."""
    return np.isclose(sums, 1, MOST_MISS, 0) | np.isclose(sums, 100, MOST_MISS, 0)


def exact(cell: str) -> Fraction | float:
    """Return a nonzero number exactly, unless it is a float that was printed in full."""
    digits, divisor = _quotient(cell)
    in_full = "." in digits and len(Decimal(digits).normalize().as_tuple().digits) >= 15
    return value(cell) if in_full else Fraction(Decimal(digits)) / divisor


def rounding_explains(cells: Iterable[str], total: int, excess: float) -> bool:
    """Tell whether rounding to the printed digits can make a row's sum ``total + excess``.

    Each decimal may be off by half a unit in its last place, and the sum by 2%. Fractions are
    exact, and so are a bare 0, 1 and 100%.
    """
    if abs(excess) > MOST_MISS * total:
        return False
    room, finest, zeros = abs(excess) * 1e-9, math.inf, 0
    for cell, count in Counter(cells).items():
        if cell in _ZEROS or "/" in cell or "／" in cell or cell in ("0", "0%", str(total), "100%"):
            continue
        digits, divisor = _quotient(cell)
        half_unit = 10.0 ** min(0, int(Decimal(digits).as_tuple().exponent)) / (2 * divisor)
        finest = min(finest, half_unit)
        if number := value(cell):
            room += count * max(half_unit, number * _SINGLE_PRECISION)
        else:
            zeros += count
        if room >= abs(excess):
            return True
    # 0.0 among four-digit numbers is 0.0000, and may have been rounded down.
    return zeros > 0 and excess < 0 and room + zeros * finest >= -excess


def _quotient(cell: str) -> tuple[str, int]:
    """Return a number's digits as Python writes them, and what they are to be divided by."""
    if not cell.isascii():
        cell = normalize("NFKC", cell)  # This retypes full-width characters.
    if cell[-1] == "%":
        return cell[:-1].replace(",", "."), 100
    digits, slash, divisor = cell.replace(",", ".").partition("/")
    return digits, int(divisor) if slash else 1
