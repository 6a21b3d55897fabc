"""What the solvers return."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sspkit.basics import Bools, Floats, counted, html_table
from sspkit.basics.arrays import ReadOnly
from sspkit.model import MDP, Action, Policy, State, StateValues
from sspkit.numerics.accuracy import power_of_ten_above
from sspkit.planning.backup import pair_values


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(ReadOnly):
    """A policy and its values. ``evaluation[state]`` is short for ``evaluation.values[state]``.

    Attributes
    ----------
    policy, discount
        What was evaluated.
    values
        A mapping from each state to its value; ``values.array`` has them in the states' order.
    error_bound
        No finite value is further than this from the truth.
    """

    policy: Policy
    discount: float
    values: StateValues
    error_bound: float

    @property
    def mdp(self) -> MDP:
        """The problem."""
        return self.policy.mdp

    def __getitem__(self, state: State) -> float:
        return self.values[state]

    @cached_property
    def _q(self) -> Floats:
        return pair_values(self.mdp.table, self.values.array, self.discount)

    def q_values(self, state: State) -> dict[Action, float]:
        """Return the value of taking each action of a state, and following the policy after."""
        return self.mdp.by_action(state, self._q)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__}: {counted(len(self.values), 'state')}, "
            f"discount {self.discount:.12g}, {describe_error(self.error_bound)}{self._notes()}>"
        )

    def _notes(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        rows = ((s, self._rounded(v), self._actions(s)) for s, v in self.values.items())
        return html_table(repr(self)[1:-1], ["state", "value", "actions"], rows)

    def _rounded(self, value: float) -> float:
        return 0.0 if abs(value) <= self.error_bound else value

    def _actions(self, state: State) -> str:
        return ", ".join(map(str, self.policy[state]))


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Evaluation):
    """A best policy and the optimal values.

    Attributes
    ----------
    policy
        One best action for each state. It ends from every state where a best policy can, and
        where none is sure to, it has the best chance of ending.
    values
        A mapping from each state to V*; −inf at discount 1 where no policy is sure to end.
    error_bound
        No finite value is further than this from the truth.
    best_pairs
        `best_actions` for all states at once, as a mark on each pair of the MDP.
    method
        What finished the job: "value iteration", "policy iteration" or "exact policy iteration".
    sweeps
        How many sweeps of every pair `value_iteration` made, after its warm start.
    """

    best_pairs: Bools
    method: str
    sweeps: int

    def best_actions(self, state: State) -> tuple[Action, ...]:
        """Return every action whose Q-value is the best, to within the error of the values.

        At discount 1 a free loop ties with the way out of it. `policy` takes the way out.
        """
        marks = self.mdp.by_action(state, self.best_pairs)
        return tuple(action for action, best in marks.items() if best)

    def _actions(self, state: State) -> str:
        return ", ".join(map(str, self.best_actions(state)))

    def _notes(self) -> str:
        after = f" after {counted(self.sweeps, 'sweep')}" if self.sweeps else ""
        notes = f", by {self.method}{after}"
        if dead := int(np.isinf(self.values.array).sum()):
            notes += (
                f"; from {counted(dead, 'state')} no policy is sure to end, so the value is −inf "
                "and the policy has the best chance of ending: see reach_plan"
            )
        return notes


def describe_error(bound: float) -> str:
    """Round a bound up to a power of ten, and no lower than platforms agree on."""
    if not np.isfinite(bound):
        return "error not yet bounded"
    return f"error ≤ {power_of_ten_above(max(bound, 1e-6)):g}"
