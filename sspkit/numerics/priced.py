"""What the laws of hits and of the total cost rest on: G^π, split by a whole-number cost."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Floats, Ints, Numbers, Sparse, checks
from sspkit.basics.arrays import entries_of, offsets
from sspkit.chain.graph import live_states
from sspkit.chain.markov import Terms, induced_chain, induced_terms
from sspkit.model import MDP, Policy
from sspkit.numerics.absorbing import live_part, without_columns
from sspkit.numerics.linear import Transient

ADVICE = "measure costs in a larger unit, or estimate with simulate"


def outcomes_used(mdp: MDP, policy: Policy) -> tuple[Ints, Ints]:
    """Return the outcome behind each of `induced_terms`, and its (state, action) pair."""
    used = np.flatnonzero(policy.given != 0)
    outcomes, place = entries_of(mdp.pairs.first_outcome, used)
    return outcomes, used[place]


def split_by_cost(terms: Terms, costs: Ints, size: int) -> dict[int, Sparse]:
    """Return the parts G_c of a chain, given a whole-number cost c for each of its terms."""
    (rows, columns, chances), parts = terms, {}
    for cost in np.unique(costs).tolist():
        own = costs == cost
        parts[cost] = sparse.csr_array((chances[own], (rows[own], columns[own])), (size, size))
    return parts


def curves(k: Floats, values: Floats, chances: Floats) -> list[Any]:
    """Return pmf, cdf and sf at k. The values ascend, and one more chance is that of inf."""
    before, by = np.searchsorted(values, k, "left"), np.searchsorted(values, k, "right")
    below, above = np.append(0, np.cumsum(chances))[by], np.cumsum(chances[::-1])[::-1][by]
    small = above < 0.5  # The smaller of the two is the better known.
    pmf = np.where(before < by, chances[before], 0.0)
    cdf, sf = np.where(small, 1 - above, below), np.where(small, above, 1 - below)
    return [checks.like_given(curve) for curve in (pmf, cdf, sf)]


class PricedChain:
    """The steps from the live states. The cost of a last step includes its terminal's value.

    ``paid[c]`` is G_c transposed, for c > 0, and ``free(x)`` is x (I − G_0)⁻¹. Row j of ``ending``
    holds the chances of a last step at ``last_costs[j]``. A start on a terminal takes one such
    step, to itself.
    """

    def __init__(self, mdp: MDP, policy: Policy, begin: Floats) -> None:
        G, terminal = induced_chain(mdp, policy).matrix, mdp.table.terminal
        live, G_tilde = live_states(G, begin > 0, terminal), without_columns(G, terminal)
        self.chain = live_part(mdp.states, live, terminal, begin, G_tilde, G @ terminal)
        terms = *induced_terms(mdp, policy, checks.as_floats), *outcomes_used(mdp, policy)
        kept = live[terms[0]] & (live | terminal)[terms[1]]  # No other step is in a finite total.
        rows, columns, chances, outcomes, pairs = (part[kept] for part in terms)
        rewards = np.where(terminal[rows], 0, mdp.pairs.reward_of(outcomes))
        costs, last = 0 - rewards - mdp.table.terminal_values[columns], terminal[columns]
        for i in np.flatnonzero((costs % 1 != 0) | (abs(costs) > 1e9) | (costs < 0) & ~last)[:1]:
            state, action = map(checks.shown, mdp.pair_label(pairs[i]))
            raise ValueError(
                f"in state {state}, {'starting' if terminal[rows[i]] else f'action {action}'} can "
                f"cost {costs[i]}{', with the value of its terminal' if last[i] else ''}; a cost "
                "must be a whole number of at most 10⁹, and only the last may be negative. Change "
                "the unit of the rewards, or estimate with simulate"
            )

        size, place, whole = int(live.sum()), offsets(live), costs.astype(np.int64)
        rows, columns = place[rows], np.where(last, size, place[columns])  # One column for ending.
        self._rows, self._columns, self._chances, self.costs = rows, columns, chances, whole
        kinds = len(np.unique(whole[~last]))
        checks.at_most("states × different costs", size * kinds, 5 * 10**7, ADVICE)
        parts = split_by_cost((rows[~last], columns[~last], chances[~last]), whole[~last], size)
        exits = self.chain.strays + np.bincount(rows, chances * (last | (whole > 0)), size)
        self.free = Transient(parts.pop(0), exits).visits if 0 in parts else np.asarray
        self.paid = {cost: part.T for cost, part in parts.items()}
        self.last_costs, which = np.unique(whole[last], return_inverse=True)
        shape = len(self.last_costs), size
        self.ending = sparse.csr_array((chances[last], (which, rows[last])), shape)
        self.least_last = min(self.last_costs.tolist(), default=0)

    def _expected(self, amounts: Numbers) -> Floats:
        each = np.bincount(self._rows, self._chances * amounts, len(self.chain.start))
        return self.chain.solve(each.astype(float))

    @cached_property
    def to_go(self) -> Floats:
        """The mean cost from each state, less ``least_last`` so that no term is negative."""
        last = self._columns == len(self.chain.start)
        return self._expected(self.costs - self.least_last * last)

    def require_room(self, done: int) -> None:
        """Refuse to follow too many totals; early on, if a mean episode passes through more."""
        work = (len(self.paid) + 1) * (len(self.chain.start) + 3000) + 300 * len(self.last_costs)
        most = min(10**6, 3 * 10**10 // work)
        usual = self.chain.start @ self._expected(self.costs != 0) if done > 10**4 else 0
        advice = "the episodes are too long for quantiles, though mean() still works"
        checks.at_most("the number of totals to follow", max(done, int(usual)), most, advice)

    def extreme(self, greatest: bool) -> float:
        """Return the least or the greatest finite total that can occur, by Bellman–Ford."""
        part = np.append(csgraph.connected_components(self.chain.moves, True, "strong")[1], -1)
        if greatest and self.costs[part[self._rows] == part[self._columns]].any():
            return math.inf  # A cycle costs something.
        sign, best, old = 1 if greatest else -1, np.where(part < 0, 0, -np.inf), np.zeros(0)
        while not np.array_equal(best, old):
            old = best.copy()
            np.maximum.at(best, self._rows, sign * self.costs + old[self._columns])
        return float(sign * best[:-1][self.chain.start > 0].max(initial=-np.inf))
