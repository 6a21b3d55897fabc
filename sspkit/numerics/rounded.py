"""A policy's values and advantages in floats, each with a bound on its error.

The advantage of a pair is Q(s, a) − V(s). A policy is given as the pair chosen in each state.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg import lapack

from sspkit.basics import Bools, Floats, Ints
from sspkit.basics.arrays import row_of_each
from sspkit.model import Table
from sspkit.numerics.elimination import TooSlow
from sspkit.numerics.linear import Transient

#: Up to this many pairs × states, dense arithmetic takes less time than setting up a sparse solve.
MOST_DENSE_ENTRIES = 300_000
#: It is kept for episodes this short: a plain LU loses about one rounding for each step.
MOST_DENSE_STEPS = 1e3


class Assessment(NamedTuple):
    """A policy, V with its errors for each state, and Q − V with its errors for each pair."""

    policy: Ints
    values: Any
    errors: Any
    advantages: Any
    advantage_errors: Any
    #: Whether its episodes are too long for an LU to follow.
    is_slow: bool = False

    @property
    def tied(self) -> Bools:
        """Mark the policy's own pairs, and every other that is not surely worse."""
        tied: Bools = self.advantages + self.advantage_errors >= 0
        tied[self.policy] = True
        return tied


class Arithmetic(Protocol):
    """A way to assess the policies of one table. At discount 1 they must end from every state."""

    table: Table
    discount: float

    def evaluate(self, policy: Ints) -> Assessment:
        """Solve V = r + γ G V, and look one step ahead."""


class Rounded:
    """The `Arithmetic` of floats."""

    def __init__(self, table: Table, discount: float) -> None:
        self.table, self.discount = table, discount
        self._is_small = len(table.rewards) * table.size <= MOST_DENSE_ENTRIES
        if self._is_small:
            moving = ~table.terminal[table.pair_state]
            onward = discount * table.transitions.toarray() * moving[:, None]
            here = table.pair_state[:, None] == np.arange(table.size)
            # The advantages are gains − drop · V, and those of the policy's own pairs are 0.
            self._gains = table.rewards * moving + table.terminal_values[table.pair_state]
            self._drop, self._gross = here - onward, here + onward
            self._noise = table.rounding * (abs(self._gains) + table.cancelled)

    def counting_steps(self) -> "Rounded":
        """Return the same for a reward of 1 a step, and nothing else."""
        return Rounded(self.table.paying(1), self.discount)

    def evaluate(self, policy: Ints) -> Assessment:
        """Solve V = r + γ G V, and look one step ahead. If floats cannot, the errors are inf."""
        table = self.table
        if self._is_small and (found := self._dense(policy)):
            return found
        try:
            system = transient(table, policy, self.discount)
            values, errors = policy_values(table, policy, self.discount, system)
        except TooSlow:
            zeros = np.zeros(len(table.rewards))
            values = table.terminal_values
            return Assessment(policy, values, values + np.inf, zeros, zeros + np.inf, True)
        ahead = advantages(table, values, errors, self.discount)
        return Assessment(policy, values, errors, *ahead, system.method == "elimination")

    def _dense(self, policy: Ints) -> Assessment | None:
        factors, pivots, singular = lapack.dgetrf(self._drop.take(policy, 0).T, overwrite_a=True)
        right = np.ones((2, len(policy)))
        right[0] = self._gains.take(policy)
        values, steps = lapack.dgetrs(factors, pivots, right.T, trans=1)[0].T
        if singular or not abs(steps).max() <= MOST_DENSE_STEPS:
            return None
        found = self._gains - self._drop @ values
        noise = self._noise + self.table.rounding * (self._gross @ abs(values))
        # The inverse has no negative entry, so it turns a bound on the residual into one on V.
        residual = (abs(found) + noise).take(policy)
        errors = 2 * abs(lapack.dgetrs(factors, pivots, residual, trans=1)[0])
        return Assessment(policy, values, errors, found, noise + self._gross @ errors)


def transient(table: Table, policy: Ints, discount: float) -> Transient:
    """Factorise a policy's equations. A discount acts as a chance 1 − γ of leaving with nothing."""
    live = ~table.terminal
    rows = discount * table.transitions[policy[live]]
    return Transient(rows[:, live], 1 - discount + rows @ table.terminal.astype(float))


def policy_values(
    table: Table, policy: Ints, discount: float, system: Transient
) -> tuple[Floats, Floats]:
    """Return a policy's values from its factorised equations, and bounds on their errors."""
    values, errors, live = table.terminal_values.copy(), np.zeros(table.size), ~table.terminal
    pairs = policy[live]
    rows, rewards = discount * table.transitions[pairs], table.rewards[pairs]
    each_step, gross = rewards + rows @ values, abs(rewards) + rows @ abs(values)
    values[live], errors[live] = system.solve(each_step)
    # The right-hand side has itself lost digits wherever gains cancel losses.
    lost = table.cancelled[pairs] + gross * (gross > abs(each_step))
    errors[live] += table.rounding * system.solve(lost)[0]
    return values, errors


def advantages(
    table: Table, values: Floats, errors: Floats, discount: float
) -> tuple[Floats, Floats]:
    """Return each pair's advantage and a bound on its error, given V and bounds on V's errors."""
    moves, own = table.transitions, table.pair_state
    starts, source = moves.indptr[:-1], own[row_of_each(moves.indptr)]
    # Differences keep the effect of a rare exit, which Q − V would round away.
    gains = moves.data * (values[moves.indices] - values[source])
    inherited = moves.data * (errors[moves.indices] + errors[source]) * (moves.indices != source)
    decay = (1 - discount) * values[own]
    advantage = table.rewards - decay + discount * np.add.reduceat(gains, starts)
    error = discount * np.add.reduceat(inherited + table.rounding * abs(gains), starts)
    error += (1 - discount) * errors[own]
    error += table.rounding * (abs(table.rewards) + table.cancelled + abs(decay))
    advantage[table.terminal_pairs] = error[table.terminal_pairs] = 0
    return advantage, error
