"""The best chance of arriving in time, by backward induction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sspkit.basics import checks, counted, html_table, progress, text
from sspkit.basics.arrays import Bools, Floats, Ints, ReadOnly
from sspkit.model import MDP, Policy, StateValues, Table, require_mdp
from sspkit.numerics.end_components import steps_to

LONGEST_DEADLINE, MOST_CHOICES, MOST_WORK = 10**6, 10**9, 5 * 10**10
#: Past this many chances, `DeadlinePlan.chances` works them out again when asked.
MOST_KEPT = 2 * 10**7
#: Numbers whose ratio is this near to 1 differ only by rounding.
TIE = 1e-14


@dataclass(frozen=True, eq=False, repr=False)
class DeadlinePlan(Sequence[Policy], ReadOnly):
    """The result of `deadline_plan`: a sequence of policies, one for each step.

    Attributes
    ----------
    by_deadline
        The best chance from the start, for each deadline from 0 to this one.
    """

    mdp: MDP
    by_deadline: Floats
    _target: Bools
    _choices: Ints
    _kept: Sequence[Floats]

    @property
    def probability(self) -> float:
        """The best chance of arriving in time, from the start."""
        return float(self.by_deadline[-1])

    @property
    def policy(self) -> Self:
        """``policy[t]`` is the `Policy` to follow after t steps. `simulate` takes it as it is."""
        return self

    def chances(self, steps_left: int | None = None) -> StateValues:
        """Return the best chance from every state, with the whole deadline left or with less."""
        left = len(self) if steps_left is None else checks.whole_number("steps_left", steps_left)
        if left > len(self):
            raise ValueError(f"steps_left is {left}; it must be at most the deadline, {len(self)}")
        chances = self._kept[: left + 1][-1]
        for _ in progress(range(len(self._kept) - 1, left), "planning backwards"):
            chances = one_more_step(self.mdp.table, self._target, chances)[0]
        return StateValues(self.mdp.states, chances)

    def __len__(self) -> int:
        return len(self._choices)

    def __getitem__(self, step: Any) -> Any:
        if isinstance(step, slice):
            return [self[t] for t in range(len(self))[step]]
        return Policy.from_pairs(self.mdp, self.mdp.table.first_pair[:-1] + self._choices[step])

    def __repr__(self) -> str:
        return f"<DeadlinePlan: chance {text(self.probability)} in {counted(len(self), 'step')}>"

    def _repr_html_(self) -> str:
        rows = ((left, float(self.by_deadline[left])) for left in range(len(self), -1, -1))
        return html_table(repr(self)[1:-1], ["deadline", "best chance"], rows, most=6)


def deadline_plan(mdp: MDP, target: Any, deadline: int, start: Any = None) -> DeadlinePlan:
    """Find the policy with the best chance of reaching a target within so many steps.

    With k steps left that chance is 1 in the target, and elsewhere

    .. math:: W_0(s) = 0, \\qquad W_k(s) = \\max_a \\sum_{s'} P(s' \\mid s, a) \\, W_{k-1}(s').

    Rewards play no part, and any other terminal is a failure. A start in the target has arrived
    at step 0, as in `episode_duration`; `first_visit` would wait for its return. Among equally
    good actions, as when it is too late already, the plan takes the one that arrives soonest,
    and counts a failure as a long wait.

    Parameters
    ----------
    mdp
        The problem.
    target
        One state, or a set or list of states. They need not be terminals, but `simulate` stops
        an episode only at a terminal.
    deadline
        Up to 10⁶ steps, with deadline × states up to 10⁹ and deadline × transitions up to 5·10¹⁰.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Examples
    --------
    >>> stop = {"bus": [(0.6, "work", -1), (0.4, "stop", -1)], "walk": [(1, "park", -1)]}
    >>> trip = MDP({"stop": stop, "park": {"walk": [(1, "work", -1)]}}, ["work"], start="stop")
    >>> plan = deadline_plan(trip, "work", 3)
    >>> plan.by_deadline.tolist(), [policy["stop"] for policy in plan.policy]
    ([0.0, 0.6, 1.0, 1.0], [{'bus': 1.0}, {'walk': 1.0}, {'bus': 1.0}])
    """
    table, deadline = require_mdp(mdp).table, checks.whole_number("deadline", deadline)
    goal, begin = mdp.states.mask(target), mdp.start_distribution(start)
    longest = min(LONGEST_DEADLINE, MOST_CHOICES // table.size, MOST_WORK // table.transitions.nnz)
    checks.at_most("for this model, the deadline", deadline, longest, "with none, use reach_plan")

    narrow = np.min_scalar_type(-int(np.diff(table.first_pair).max()))
    choices, chances = np.empty((deadline, table.size), narrow), goal.astype(float)  # W_0
    by_deadline, kept = np.full(deadline + 1, begin @ chances), [chances]
    # Ties go to the least mean wait: the steps used, plus the distance still to go at the end.
    wait = steps_to(table, goal)
    wait[np.isinf(wait)] = 2 * wait[np.isfinite(wait)].max() + 1
    for left in progress(range(1, deadline + 1), "planning backwards"):
        chances, best = one_more_step(table, goal, chances)  # W_k from W_(k−1)
        waits = np.where(best, 1 + table.transitions @ wait, np.inf)
        least = -table.best(-waits)
        chosen = table.first_of(waits <= least[table.pair_state] * (1 + TIE))
        choices[deadline - left], wait = chosen - table.first_pair[:-1], np.where(goal, 0, least)
        by_deadline[left] = begin @ chances
        if left * table.size <= MOST_KEPT:
            kept.append(chances)
    return DeadlinePlan(mdp, by_deadline.clip(max=1), goal, choices, kept)


def one_more_step(table: Table, target: Bools, chances: Floats) -> tuple[Floats, Bools]:
    """Turn the best chances with k − 1 steps left into those with k, and mark the best pairs."""
    by_pair = table.transitions @ chances
    best = table.best(by_pair)
    return np.where(target, 1, best.clip(max=1)), by_pair >= best[table.pair_state] * (1 - TIE)
