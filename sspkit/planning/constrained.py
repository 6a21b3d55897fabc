"""The best policy under a budget of expected hits: a constrained MDP, solved by its Lagrangian.

Draw each deterministic policy as a point (hits, value). Mixing two policies gives the chord
between their points, so the best value for a budget lies on the upper hull. The slope of a chord
is a price λ for a hit, and the best policy at that price is the point furthest above the chord.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from sspkit.basics import EPSILON, Floats, Numbers, checks, html_table, progress, text
from sspkit.basics.arrays import row_of_each
from sspkit.model import MDP, Pair, Policy, States, StateValues, require_mdp, support_pairs
from sspkit.numerics.evaluation import occupancy, value_from
from sspkit.planning.solvers import policy_iteration

MOST_PAIRS = 200_000
#: Relative errors: what rounding does to a count of hits, and what is allowed in the result.
ROUNDING, ACCURACY = 1e-12, 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class ConstrainedPlan:
    """The result of `constrained_plan`.

    Attributes
    ----------
    policy
        It may randomise. In a state that it never visits, it does what is best at the price.
    value, hits
        Its expected return, terminal values included, and its expected number of hits.
    price
        The dual price λ: the value gained for each extra hit, as the budget starts to grow.
    occupancy
        ``{(state, action): expected uses}``, for the pairs that are used.
    """

    policy: Policy
    value: float
    hits: float
    price: float
    occupancy: StateValues

    def __repr__(self) -> str:
        numbers = f"value {text(self.value)}, hits {text(self.hits)}, price {text(self.price)}"
        return f"<ConstrainedPlan: {numbers}>"

    def _repr_html_(self) -> str:
        rows = ((*pair, uses) for pair, uses in self.occupancy.items())
        return html_table(repr(self)[1:-1], ["state", "action", "expected uses"], rows)


class _Point(NamedTuple):
    policy: Policy
    value: float
    hits: float

    def beats(self, other: "_Point", price: float) -> bool:
        """Tell whether value − price · hits is higher here, by more than rounding."""
        size = max(abs(self.value), abs(other.value)) + price * max(self.hits, other.hits)
        return self.value - other.value - price * (self.hits - other.hits) > ROUNDING * size


def with_costs(mdp: MDP, support: Iterable[Pair], unit_cost: float = 1) -> MDP:
    """Return the same MDP, except that each use of a pair in the support costs λ more.

    Examples
    --------
    >>> mdp = MDP({"a": {"go": [(1, "end", -1)]}}, ["end"])
    >>> with_costs(mdp, [("a", "go")], unit_cost=2).outcomes("a", "go")[0].reward
    -3.0
    """
    paid = require_mdp(mdp).table.marked(support_pairs(mdp, support))
    return _charged(mdp, checks.finite("unit_cost", unit_cost) * paid)


def constrained_plan(
    mdp: MDP, support: Iterable[Pair], budget: float, start: Any = None
) -> ConstrainedPlan:
    """Find the best policy, at discount 1, that is sure to end and keeps to a budget of hits.

    Its occupancy μ ≥ 0 maximises :math:`\\sum \\mu(s, a) \\, r(s, a)`, where r includes the value
    of any terminal reached, subject to

    .. math:: \\sum_a \\mu(s', a) - \\sum_{s, a} \\mu(s, a) P(s' \\mid s, a) = \\Pr(S_0 = s'),
              \\qquad \\sum_{(s, a) \\in \\mathcal{K}} \\mu(s, a) \\le b.

    The value is best, and the budget is kept, to about nine digits.

    Parameters
    ----------
    mdp
        The problem, with up to 200,000 state–action pairs.
    support
        The (state, action) pairs that count as hits.
    budget
        The most hits that an episode may have on average, from 0 to inf.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Raises
    ------
    ValueError
        If the budget cannot be met, with the least that can; if no policy is sure to end; or if
        a cycle pays for ever, on the support or off it.

    Examples
    --------
    >>> mdp = MDP({"a": {"lawn": [(1, "end", -1)], "path": [(1, "end", -5)]}}, ["end"], start="a")
    >>> plan = constrained_plan(mdp, [("a", "lawn")], budget=0.25)
    >>> plan, plan.policy["a"]
    (<ConstrainedPlan: value -4, hits 0.25, price 4>, {'lawn': 0.25, 'path': 0.75})
    """
    table = require_mdp(mdp).table
    paid, begin = table.marked(support_pairs(mdp, support)), mdp.start_distribution(start)
    if not (checks.is_number(budget) and (budget := float(budget)) == budget):
        raise ValueError(f"budget is {checks.shown(budget)}; it must be a number of hits, or inf")
    advice = "use value_iteration(with_costs(mdp, support, unit_cost)), and adjust the unit cost"
    checks.at_most("the number of state–action pairs", len(paid), MOST_PAIRS, advice)
    is_hit = paid[row_of_each(mdp.pairs.first_outcome)]
    counting = mdp.with_rewards(-1.0 * is_hit, dict.fromkeys(mdp.terminals, 0.0))

    def point(policy: Policy) -> _Point:
        own = Policy(mdp, policy)
        return _Point(own, value_from(begin, own), abs(value_from(begin, Policy(counting, own))))

    def fits(point: _Point) -> bool:
        return point.hits <= budget * (1 + ROUNDING)

    free = policy_iteration(mdp)
    for index in np.flatnonzero(np.isinf(free.values.array) & (begin > 0))[:1]:
        raise ValueError(
            f"no policy is sure to end from the start {mdp.states[index]!r}; "
            "give it a safe way to a terminal, or make the dead ends terminals"
        )
    if fits(high := point(free.policy)):
        return _plan(high, 0.0, begin)
    if not fits(low := point(policy_iteration(counting).policy)):
        least = Context(6, ROUND_CEILING).create_decimal_from_float(low.hits * (1 - ROUNDING / 2))
        raise ValueError(
            f"a budget of {budget:.12g} cannot be met; the least that can is {float(least):g}"
        )

    # The chord runs from a policy within the budget to one beyond it.
    # The price is rounded up, or rounding could favour a policy with astronomically many hits.
    best, rounding = high, 4 * EPSILON * (abs(table.rewards) + table.cancelled)
    for _ in progress(count(), "searching for the price"):
        price = max((high.value - low.value) / (high.hits - low.hits), 0.0)
        priced = _charged(mdp, (price * (1 + ROUNDING) + rounding) * paid)
        best = point(policy_iteration(priced, first=best.policy).policy)
        if not best.beats(low, price):
            break  # No policy lies above the chord, so no mixture does.
        low, high = (best, high) if fits(best) else (low, best)

    # Shorten the chord until its ends differ in one state: only that one need randomise.
    for _ in range(table.size.bit_length()):
        halfway = _halfway(low.policy, high.policy, best.policy, begin)
        if halfway is None or (middle := point(halfway)).value == -np.inf:
            break
        if best.beats(middle, price):
            break
        low, high = (middle, high) if fits(middle) else (low, middle)

    spare = budget - low.hits if price and budget > low.hits * (1 + ROUNDING) else 0
    share = spare / (high.hits - low.hits)
    uses = (1 - share) * occupancy(begin, low.policy) + share * occupancy(begin, high.policy)
    visits = np.bincount(table.pair_state, uses)[table.pair_state]
    chances = np.divide(uses, visits, out=best.policy.probabilities.copy(), where=visits > 0)
    mixed = point(Policy.from_probabilities(mdp, chances))
    allowed = ACCURACY * (abs(low.value) + price * budget) + ROUNDING
    if mixed.hits > budget * (1 + ACCURACY) or mixed.value < low.value + price * spare - allowed:
        raise ValueError(
            "floats cannot mix these policies accurately, because some episodes are "
            "astronomically long; use policy_iteration(with_costs(mdp, support, unit_cost))"
        )
    return _plan(mixed, price, begin)


def _charged(mdp: MDP, costs: Numbers) -> MDP:
    """Subtract a cost for each pair from the rewards."""
    return mdp.with_rewards(mdp.pairs.reward - costs[row_of_each(mdp.pairs.first_outcome)])


def _halfway(one: Policy, other: Policy, elsewhere: Policy, begin: Floats) -> Policy | None:
    """Return the policy that follows each in half of the states where both go, and differ."""
    table = one.mdp.table
    used = [occupancy(begin, policy) > 0 for policy in (one, other)]
    differ = np.flatnonzero(table.any_pair(used[0] & ~used[1]) & table.any_pair(used[1]))
    if len(differ) < 2:
        return None
    leans_to_other = table.pair_state >= differ[len(differ) // 2]
    scores = elsewhere.probabilities + 3 * used[0] + np.where(leans_to_other, 5, 1.5) * used[1]
    return Policy.from_pairs(one.mdp, table.best_pairs(scores))


def _plan(point: _Point, price: float, begin: Floats) -> ConstrainedPlan:
    uses = occupancy(begin, point.policy)
    used = np.flatnonzero(uses)
    pairs = States(map(point.policy.mdp.pair_label, used.tolist()))
    return ConstrainedPlan(*point, price, StateValues(pairs, uses[used]))
