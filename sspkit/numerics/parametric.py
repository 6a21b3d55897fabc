"""Advantages as straight lines in a reward r that is added to every step.

A fixed policy has the values V = u + r τ, where u is its value at r = 0 and τ its discounted
number of steps. So each pair's advantage Q(s, a) − V(s) is a line α + r β too.
"""

from typing import Any

import numpy as np

from sspkit.basics import Bools, Ints
from sspkit.numerics.accuracy import ABSOLUTE
from sspkit.numerics.exact import Exact, as_fraction
from sspkit.numerics.improvement import require_ending
from sspkit.numerics.rounded import Arithmetic, Assessment


class Lines:
    """The lines of one policy after another. As an `Arithmetic`, it is the problem at ``low``."""

    def __init__(self, arithmetic: Any, low: float, high: float) -> None:
        self.table, self.discount = arithmetic.table, arithmetic.discount
        self.is_exact = isinstance(arithmetic, Exact)
        self.low, self.high = (as_fraction(r) if self.is_exact else r for r in (low, high))
        self._both: tuple[Arithmetic, Arithmetic] = arithmetic, arithmetic.counting_steps()

    def of(self, policy: Ints) -> None:
        """Find ``alpha`` and ``beta`` for this policy."""
        self.alpha, self.beta = (each.evaluate(policy) for each in self._both)

    def take(self, pairs: Ints) -> None:
        """Move each state that has any of these pairs to the one whose line rises most steeply."""
        policy = self.alpha.policy.copy()
        pairs = pairs[self.beta.advantages[pairs].argsort(kind="stable")]
        policy[self.table.pair_state[pairs]] = pairs
        if self.discount == 1:
            require_ending(self.table, policy)
        self.of(policy)

    def evaluate(self, policy: Ints) -> Assessment:
        """Assess a policy at the low end of the range."""
        self.of(policy)
        alpha, beta, r = self.alpha, self.beta, self.low
        if beta.errors[0] == np.inf:
            return beta
        # A level line is read as level, or a huge reward would drown its α in rounding.
        sloping = r * (abs(beta.advantages) > beta.advantage_errors)
        return alpha._replace(
            values=alpha.values + r * beta.values,
            errors=alpha.errors + abs(r) * beta.errors,
            advantages=alpha.advantages + sloping * beta.advantages,
            advantage_errors=alpha.advantage_errors + abs(sloping) * beta.advantage_errors,
        )

    def tied(self) -> Bools:
        """Mark the pairs that are as good as the policy's own for every r."""
        alpha, beta = self.alpha, self.beta
        tied: Bools = abs(alpha.advantages) <= alpha.advantage_errors
        tied &= abs(beta.advantages) <= beta.advantage_errors
        tied[alpha.policy] = True
        return tied

    def rivals(self, r: Any) -> tuple[Bools, Any]:
        """Mark the other pairs that may be as good at this r, and give their advantages' errors."""
        errors = self.alpha.advantage_errors + abs(r) * self.beta.advantage_errors
        rivals = self.alpha.advantages + r * self.beta.advantages >= -errors
        rivals[self.alpha.policy] = False
        return rivals, errors[rivals]

    def hides_no_gain(self, *ends: Any) -> bool:
        """Tell whether the ties at these rewards are harmless, however often they are met.

        Round a cycle β averages 1. So while it is known to within a half, a policy of tied pairs
        lasts at most twice as long as this one.
        """
        alpha, beta = self.alpha, self.beta
        if self.is_exact:
            return True
        steps, size = 2 * beta.values.max(), max(1, abs(alpha.values).max())
        worst = max(alpha.advantage_errors.max() * steps / size, beta.advantage_errors.max())
        if worst <= ABSOLUTE:
            return True
        return not np.isinf(beta.errors[0]) and all(
            (errors * steps <= ABSOLUTE * (size + abs(r) * steps)).all()
            and (beta.advantage_errors[rivals] < 0.5).all()
            for r in ends
            for rivals, errors in [self.rivals(r)]
        )
