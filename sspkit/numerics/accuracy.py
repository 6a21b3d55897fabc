"""How accurate a planner's values must be, and the refusal when they cannot be shown to be."""

from math import ceil, log10
from sys import float_info

import numpy as np

from sspkit.basics import EPSILON, Floats, checks
from sspkit.model import Table
from sspkit.numerics.error_bounds import optimality_errors, tied_cycles
from sspkit.numerics.exact import MISREADING, MOST_EXACT_STATES, Exact
from sspkit.numerics.linear import Overflow
from sspkit.numerics.rounded import Arithmetic, Assessment

#: With no tolerance given, a value may be out by this much, or else by this share.
ABSOLUTE, RELATIVE = 1e-6, 1e-9


class Accuracy:
    """The promise is about the largest value, and the aim is to keep it for each value alone."""

    def __init__(self, table: Table, tolerance: float | None = None) -> None:
        self.tolerance = None if tolerance is None else checks.positive("tolerance", tolerance)
        # Where all rewards are tiny, values within the tolerance would not yet tell actions apart.
        scale = float(max(abs(table.rewards).max(), abs(table.terminal_values).max())) or 1.0
        self.absolute = (self.tolerance or ABSOLUTE) * min(1, scale)

    def allowed(self, values: Floats) -> Floats:
        """Return the error to aim for in each value."""
        return np.maximum(self.absolute, (0 if self.tolerance else RELATIVE) * abs(values))

    def is_met(self, values: Floats, errors: Floats) -> bool:
        """Tell whether every value is as accurate as we aim for."""
        return bool((errors <= self.allowed(values)).all())

    def of_optimum(self, arithmetic: Arithmetic, found: Assessment) -> tuple[Floats, Floats]:
        """Return the values of a policy that cannot be improved, and their errors from V*."""
        if isinstance(arithmetic, Exact):
            return in_floats(found)
        return found.values, optimality_errors(arithmetic.table, arithmetic.discount, found)

    def is_final(self, used: Arithmetic, found: Assessment, values: Floats, errors: Floats) -> bool:
        """Tell whether to do without fractions, in which a free cycle's rounding would pay."""
        if self.is_met(values, errors):
            return True
        is_kept = errors.max() <= self._promised(values)
        return is_kept and used.discount == 1 and bool(tied_cycles(used.table, found))

    def _promised(self, values: Floats) -> float:
        return self.tolerance or max(ABSOLUTE, RELATIVE * float(abs(values).max()))

    def bound(self, values: Floats, errors: Floats) -> float:
        """Return the largest error, if it keeps the promise."""
        bound, promised = float(errors.max()), self._promised(values)
        if bound <= promised:
            return bound
        advice = "lower the discount, or use a smaller model"
        if bound < abs(values).max():
            advice = f"give a larger tolerance, such as {power_of_ten_above(2 * bound):g}, {advice}"
        raise ValueError(
            f"floats cannot give these values to within {promised:.2g}: the best bound on their "
            f"error is {bound:.2g}, because the rewards are that large or some episodes are that "
            f"long (fractions help only up to {MOST_EXACT_STATES} states); {advice}"
        )


def has_every_digit(table: Table, values: Floats, errors: Floats) -> bool:
    """Tell whether the largest value has 13 digits, and even the smallest has 9."""
    allowed = np.minimum(1e-13 * abs(values).max(), RELATIVE * abs(values))
    return bool((errors <= allowed)[~table.terminal].all())


def in_floats(exact: Assessment) -> tuple[Floats, Floats]:
    """Round exact values. The error covers reading the chances as simple fractions too."""
    if abs(exact.values).max() > float_info.max:
        raise Overflow("the answer overflows: a value is beyond 1e308; use smaller rewards")
    values = exact.values.astype(float)
    return values, abs(values) * (EPSILON + 2 * len(values) * MISREADING)


def power_of_ten_above(number: float) -> float:
    """Return the least power of ten that is no smaller than a positive number."""
    return 10.0 ** ceil(log10(number) - 1e-12)
