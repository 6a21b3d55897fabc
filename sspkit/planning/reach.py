"""The best chance of ever arriving, and the best of the policies that attain it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sspkit.basics import Bools, Floats, html_table, text
from sspkit.model import MDP, Policy, StateValues, require_mdp
from sspkit.numerics.accuracy import ABSOLUTE
from sspkit.numerics.end_components import steps_to, sure_endings
from sspkit.numerics.submodels import submodel
from sspkit.planning.solvers import best_chances, policy_iteration, value_iteration


@dataclass(frozen=True, eq=False, repr=False)
class ReachPlan:
    """The result of `reach_plan`. Its `policy` and `value` are worked out when first asked for.

    Attributes
    ----------
    probability
        The best chance of ever arriving, from the start.
    chances
        The same from every state.
    """

    mdp: MDP
    probability: float
    chances: StateValues
    _begin: Floats
    _safest: Bools

    @property
    def policy(self) -> Policy:
        """It attains `chances`, and has the best expected reward given arrival of all that do."""
        return self._given_arrival[0]

    @property
    def value(self) -> float:
        """That expected reward from the start, or −inf if there is no chance of arriving."""
        weights = self._begin * self.chances.array
        return float(weights @ self._given_arrival[1] / weights.sum()) if weights.any() else -np.inf

    @cached_property
    def _given_arrival(self) -> tuple[Policy, Floats]:
        """Solve the MDP of the safest actions, as it looks to those who will arrive."""
        table, chances = self.mdp.table, self.chances.array
        chosen, values = table.first_pair[:-1].copy(), table.terminal_values.copy()
        if (under_way := table.any_pair(self._safest)).any():
            # By Bayes' rule, they go to s′ with the chance P(s′ | s, a) · h(s′) / h(s).
            arriving, origin = submodel(self.mdp, self._safest, values, weights=chances)
            best = value_iteration(arriving)
            chosen[under_way] = origin[best.policy.probabilities[: len(origin)] > 0]
            values[under_way] = best.values.array[: under_way.sum()]
        if (under_way & (chances < 1)).any():
            # Each action loses no more than rounding, but a long episode could add that up.
            followed, _ = submodel(self.mdp, table.marked(chosen) & self._safest, chances)
            attained = policy_iteration(followed).values.array[: under_way.sum()]
            if (chances[under_way] - attained).max() > ABSOLUTE:
                raise ValueError(
                    "floats cannot tell which actions keep the best chance, because some episodes "
                    "are astronomically long; give failure a price, and use value_iteration"
                )
        return Policy.from_pairs(self.mdp, chosen), values

    def __repr__(self) -> str:
        return f"<ReachPlan: chance {text(self.probability)}>"

    def _repr_html_(self) -> str:
        rows = ((s, h, ", ".join(map(str, self.policy[s]))) for s, h in self.chances.items())
        return html_table(repr(self)[1:-1], ["state", "best chance", "action"], rows)


def reach_plan(mdp: MDP, target: Any, start: Any = None) -> ReachPlan:
    """Find the best chance of ever reaching a target, and the cheapest policy that attains it.

    That chance h is 1 in the target, and elsewhere the least solution of

    .. math:: h(s) = \\max_a \\sum_{s'} P(s' \\mid s, a) \\, h(s').

    Any other terminal is a failure. The reward given arrival counts the steps up to the target,
    and the target's own value if it is a terminal. The accuracy is that of `policy_iteration`.

    Parameters
    ----------
    mdp
        The problem.
    target
        One state, or a set or list of states.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Examples
    --------
    >>> ford = [(0.6, "town", -1), (0.4, "river", -1)]
    >>> ferry = [(0.99, "town", -5), (0.01, "river", -5)]
    >>> mdp = MDP({"bank": {"ford": ford, "ferry": ferry}}, ["town", "river"], start="bank")
    >>> plan = reach_plan(mdp, "town")
    >>> plan.probability, plan.policy["bank"], plan.value
    (0.99, {'ferry': 1.0}, -5.0)
    """
    table, goal = require_mdp(mdp).table, mdp.states.mask(target)
    begin, moving = mdp.start_distribution(start), ~(goal | table.terminal)[table.pair_state]

    # Where h is 1 and where it is 0 depends only on which probabilities are not 0.
    safest, steps = sure_endings(table, moving, goal)
    sure = np.isfinite(steps)
    chances = sure.astype(float)
    if not sure.all() and (unsure := ~sure & np.isfinite(steps_to(table, sure))).any():
        best, origin = best_chances(mdp, unsure, sure)
        chances[unsure] = best.values.array[: unsure.sum()].clip(0, 1)
        safest[origin] = best.best_pairs[: len(origin)]
    safest &= table.transitions @ chances > 0  # A chance may have underflowed.
    return ReachPlan(mdp, float(begin @ chances), StateValues(mdp.states, chances), begin, safest)
