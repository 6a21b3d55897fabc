"""The living rewards at which the best policy changes, by parametric policy iteration.

A policy is best for as long as no pair has a positive advantage, and each advantage is a line
α + r β. So the next switch is the first root −α/β of a rising line. Take that pair, and repeat.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import inf
from typing import Any, NamedTuple

import numpy as np

from sspkit.basics import checks, html_table, progress, text
from sspkit.basics.arrays import EPSILON, Bools, Ints, ReadOnly
from sspkit.model import MDP, Policy, State, listed, require_mdp
from sspkit.numerics.accuracy import ABSOLUTE, RELATIVE
from sspkit.numerics.exact import MOST_EXACT_STATES
from sspkit.numerics.improvement import EndlessReward, improve_fully
from sspkit.numerics.parametric import Lines
from sspkit.numerics.problem import Problem, refuse_paying_cycles
from sspkit.numerics.rounded import Assessment
from sspkit.planning.backup import pair_values
from sspkit.planning.solvers import policy_iteration


@dataclass(frozen=True, eq=False, repr=False)
class Switch(ReadOnly):
    """A living reward at which the best policy changes.

    Attributes
    ----------
    mdp
        The problem, as it was given.
    living_reward
        The r, added to every step's reward, at which `before` and `after` are equally good.
    error_bound
        How far rounding can have moved it. This is large only if the actions barely differ.
    """

    mdp: MDP
    living_reward: float
    error_bound: float
    # All switches share the first policy's pairs and one log of the pairs taken up since.
    _first: Ints
    _log: Ints
    _span: slice

    @cached_property
    def before(self) -> Policy:
        """A best policy from the previous switch up to this one."""
        return self._policy(self._span.start)

    @cached_property
    def after(self) -> Policy:
        """A best policy from this switch up to the next."""
        return self._policy(self._span.stop)

    @property
    def states(self) -> tuple[State, ...]:
        """The states whose action in `before` stops being a best one."""
        return tuple(self.mdp.states[s] for s in self.mdp.table.pair_state[self._log[self._span]])

    def _policy(self, changes: int) -> Policy:
        chosen, taken = self._first.copy(), self._log[:changes]
        chosen[self.mdp.table.pair_state[taken]] = taken  # A state's last entry wins.
        return Policy.from_pairs(self.mdp, chosen)

    def _caption(self) -> str:
        is_sharp = self.error_bound <= 1e-6 * max(1, abs(self.living_reward))
        error = "" if is_sharp else f" ± {self.error_bound:.1g}"
        return f"Switch at living reward {text(self.living_reward)}{error}"

    def __repr__(self) -> str:
        return f"<{self._caption()}: {listed(self.states, 4)}>"

    def _repr_html_(self) -> str:
        rows = ((state, *self.before[state], *self.after[state]) for state in self.states)
        return html_table(self._caption(), ["state", "before", "after"], rows)


def policy_switches(mdp: MDP, low: float, high: float, discount: float = 1) -> list[Switch]:
    """Find every r strictly between low and high at which the best policy changes.

    r is *added* to the reward of every step, so build a world with ``living_reward=0`` to read
    r as its living reward. No grid of trials is used: a policy's values are linear in r,

    .. math:: V^\\pi_r = V^\\pi_0 + r \\, \\mathbb{E} \\sum_{t < T} \\gamma^t,

    and the switches are the corners of their upper envelope :math:`V^*_r`. States that switch
    at the same r, as far as floats can tell, make one switch. Actions that stay tied make none,
    and the policies take the first of them. Where long episodes could make such a tie matter, a
    model of up to 500 states is done in exact fractions, and a larger one is refused.

    Parameters
    ----------
    mdp
        The problem, with up to 10,000 states and 10⁶ outcomes.
    low, high
        The range of r.
    discount
        :math:`\\gamma`, from 0 to 1 inclusive. At 1 the conventions of `value_iteration` hold:
        dead ends never switch, and the range may end where a cycle becomes free.

    Returns
    -------
    list of Switch
        In ascending order of ``living_reward``.

    Raises
    ------
    ValueError
        If at discount 1 a cycle pays for ever in some part of the range.

    Examples
    --------
    >>> roads = {"a": {"toll": [(1, "end", -3)], "free": [(0.75, "a", 0), (0.25, "end", 0)]}}
    >>> [switch] = policy_switches(MDP(roads, ["end"]), -5, 0)
    >>> switch, switch.before["a"], switch.after["a"]
    (<Switch at living reward -1: 'a'>, {'toll': 1.0}, {'free': 1.0})
    """
    low, high = checks.finite("low", low), checks.finite("high", high)
    if low > high:
        raise ValueError(f"low is {low} and high is {high}; give the lower end first")
    advice = "each switch needs a solve, so use value_iteration at the rewards that matter to you"
    checks.at_most("the number of states", len(require_mdp(mdp).states), 10_000, advice)
    checks.at_most("the number of outcomes", mdp.table.transitions.nnz, 10**6, advice)
    problem = Problem(mdp, discount, any_rewards=True)
    if problem.dead.any():
        refuse_paying_cycles(_with_living_reward(mdp, high).table, problem.dead, mdp.states)

    table, q = problem.table, problem.table.rewards
    for _ in range(8):  # A few backups at r = low save most of the first improvements.
        q = pair_values(table, table.best(q) + low * ~table.terminal, problem.discount)
    policy = problem.first_policy(q)
    for arithmetic in problem.arithmetics():  # Floats, and only then fractions.
        lines, stretches = Lines(arithmetic, low, high), list[tuple[Corner, Bools]]()
        corner = Corner(-inf, 0)
        try:
            policy = improve_fully(lines, policy).policy  # It is now best at r = low.
            corner = Corner(lines.low, 0)
            for _ in progress(count(), "finding switches"):
                crossing, pairs = next_crossing(lines.alpha, lines.beta, lines.high)
                if not lines.hides_no_gain(corner.reward, min(crossing.reward, lines.high)):
                    break
                if crossing.reward - crossing.error > corner.reward + corner.error:
                    # The policy is best on a whole stretch, from the corner to the crossing.
                    stretches.append((corner, lines.tied()))
                    corner = crossing
                elif crossing.error < corner.error and crossing.reward > stretches[-1][0].reward:
                    corner = crossing  # The same corner, seen more sharply.
                if len(pairs):
                    lines.take(pairs)
                elif _is_best_at_the_end(problem, lines):
                    return _switches(problem, stretches)
                else:
                    break
        except EndlessReward as cycle:
            raise _endless(mdp, problem.origin[cycle.pair], corner, high) from None
    raise ValueError(
        f"floats cannot tell where the policy switches above r = {corner.reward:.6g}, because "
        f"some episodes are that long (fractions help only up to {MOST_EXACT_STATES} states); "
        "end the range there, lower the discount, or use a smaller model"
    )


class Corner(NamedTuple):
    """A living reward, and a bound on its error."""

    reward: Any
    error: Any


def next_crossing(alpha: Assessment, beta: Assessment, high: Any) -> tuple[Corner, Ints]:
    """Return the first root of a rising line α + r β below high, and the pairs that share it."""
    rising = np.flatnonzero(beta.advantages > beta.advantage_errors)
    slope, slope_error = beta.advantages[rising], beta.advantage_errors[rising]
    roots = -alpha.advantages[rising] / slope
    errors = (alpha.advantage_errors[rising] + abs(roots) * slope_error) / (slope - slope_error)
    earliest, latest = roots - errors, roots + errors
    if not (latest < high).any():
        return Corner(inf, 0), rising[:0]
    first = latest.argmin()
    root = 0 if abs(roots[first]) <= errors[first] / 2 else roots[first]
    return Corner(root, errors[first]), rising[(earliest <= latest[first]) & (latest < high)]


def _switches(problem: Problem, stretches: list[tuple[Corner, Bools]]) -> list[Switch]:
    """Report at each corner only the actions that it has spoilt."""
    shown = problem.table.first_of(stretches[0][1])
    first, log, corners = problem.origin[shown], list[int](), []
    for corner, tied in stretches[1:]:
        best, spoilt = problem.table.first_of(tied), ~tied[shown]
        if spoilt.any():
            corners.append((corner, slice(len(log), len(log) + int(spoilt.sum()))))
            log += problem.origin[best[spoilt]].tolist()
            shown = np.where(spoilt, best, shown)
    taken = np.array(log, dtype=int)
    return [
        Switch(problem.mdp, float(r), float(error + EPSILON * abs(r)), first, taken, span)
        for (r, error), span in corners
    ]


def _is_best_at_the_end(problem: Problem, lines: Lines) -> bool:
    """A line that crosses within rounding of the end may lead to a long episode that gains."""
    if lines.is_exact or problem.discount < 1 or not lines.rivals(lines.high)[0].any():
        return True
    best = policy_iteration(_with_living_reward(problem.mdp, float(lines.high)))
    values = lines.alpha.values + lines.high * lines.beta.values
    return np.allclose(values[~problem.dead], best.values.array[~problem.dead], RELATIVE, ABSOLUTE)


def _with_living_reward(mdp: MDP, r: float) -> MDP:
    rewards = mdp.pairs.reward_of(np.arange(len(mdp.pairs.next_state))) + r
    rewards[abs(rewards) <= 4 * EPSILON * abs(r)] = 0  # Rounding must not make a free cycle pay.
    return mdp.with_rewards(rewards)


def _endless(mdp: MDP, pair: int, corner: Corner, high: float) -> ValueError:
    advice = f"all through the range, up to {high:.12g}; use lower rewards"
    if corner.reward > -inf:
        reward = float(corner.reward)
        digits = (f"{reward:.{n}g}" for n in range(6, 18))
        point = next(word for word in digits if abs(float(word) - reward) <= corner.error / 2)
        advice = f"once r is above {point}; end the range there or below"
    return ValueError(
        f"the reward is endless at discount 1: a cycle through state {mdp.pair_label(pair)[0]!r} "
        f"pays for ever {advice}, or use a discount below 1"
    )
