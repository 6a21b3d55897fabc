"""A policy's chain with a whole-number cost on each step, checked and split by that cost."""

import math
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Floats, Numbers, checks
from sspkit.basics.arrays import offsets
from sspkit.chain.graph import live_states
from sspkit.chain.markov import induced_chain, induced_terms
from sspkit.model import MDP, Policy
from sspkit.numerics.absorbing import live_part, without_columns
from sspkit.numerics.linear import Transient
from sspkit.sparse_cost.laws import outcomes_used, split_by_cost

ADVICE = "measure costs in a larger unit, or estimate with simulate"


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
