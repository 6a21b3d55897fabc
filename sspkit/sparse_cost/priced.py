"""A policy's chain with a whole-number cost on each step, checked and split by that cost."""

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Floats, Numbers, Sparse, checks
from sspkit.basics.arrays import offsets
from sspkit.chain.markov import induced_chain, induced_terms
from sspkit.duration.first_visits import episode_duration, live_states
from sspkit.model import MDP, Policy
from sspkit.numerics.elimination import Elimination, without_loops
from sspkit.numerics.linear import Transient
from sspkit.sparse_cost.laws import outcomes_used, split_by_cost

ADVICE = "measure costs in a larger unit, or estimate with simulate"


class PricedChain:
    """The steps from the live states. The cost of a last step includes its terminal's value.

    ``paid[c]`` is G_c transposed, for c > 0, and ``free(x)`` is x (I − G_0)⁻¹. Row j of ``ending``
    holds the chances of a last step at ``last_costs[j]``. ``at_once`` is for a terminal start.
    """

    def __init__(self, mdp: MDP, policy: Policy, start: Any) -> None:
        begin, terminal = mdp.start_distribution(start), mdp.table.terminal
        live = live_states(induced_chain(mdp, policy).matrix, begin * ~terminal > 0, terminal)
        self.chain = episode_duration(mdp, policy, start)._chain
        rows, columns, chances = induced_terms(mdp, policy, checks.as_floats)
        kept = live[rows] & (live | terminal)[columns]  # No other step is in a finite total.
        outcomes, pairs = (part[kept] for part in outcomes_used(mdp, policy))
        values, last = mdp.table.terminal_values * terminal, terminal[columns[kept]]
        costs = 0 - mdp.pairs.reward_of(outcomes) - values[columns[kept]]
        for i in np.flatnonzero((costs % 1 != 0) | (abs(costs) > 1e9) | (costs < 0) & ~last)[:1]:
            state, action = map(checks.shown, mdp.pair_label(pairs[i]))
            raise ValueError(
                f"in state {state}, action {action} can cost {costs[i]}"
                f"{', with the value of its terminal' if last[i] else ''}; a cost must be a whole "
                "number of at most 10⁹, and only the last may be negative. Change the unit of the "
                "rewards, or estimate with simulate"
            )
        self.at_once: Any = Counter()
        for s in np.flatnonzero(begin * terminal):
            checks.whole_number(f"the value of {checks.shown(mdp.states[s])}", values[s], -(10**9))
            self.at_once[int(-values[s])] += begin[s]

        size, whole = int(live.sum()), costs.astype(np.int64)
        place = np.where(live, offsets(live)[:-1], size)  # All terminals become one last column.
        rows, columns, chances = place[rows[kept]], place[columns[kept]], chances[kept]
        self._rows, self._columns, self._chances, self.costs = rows, columns, chances, whole
        kinds = len(np.unique(whole[~last]))
        checks.at_most("states × different costs", size * kinds, 5 * 10**7, ADVICE)
        parts = split_by_cost((rows[~last], columns[~last], chances[~last]), whole[~last], size)
        exits = self.chain.strays + np.bincount(rows, chances * (last | (whole > 0)), size)
        self.free = _visits(parts.pop(0), exits) if 0 in parts else np.asarray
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

    def extreme(self, sign: int) -> float:
        """Return the greatest finite total that can occur, or for −1 the least, by Bellman–Ford."""
        part = np.append(csgraph.connected_components(self.chain.moves, True, "strong")[1], -1)
        if sign > 0 and self.costs[part[self._rows] == part[self._columns]].any():
            return math.inf  # A cycle costs something.
        best, old = np.where(part < 0, 0, -np.inf), np.zeros(0)
        while not np.array_equal(best, old):
            old = best.copy()
            np.maximum.at(best, self._rows, sign * self.costs + old[self._columns])
        totals = [*best[:-1][self.chain.start > 0], *(sign * c for c in self.at_once)]
        return float(sign * max(totals, default=-np.inf))


def _visits(moves: Sparse, exits: Floats) -> Callable[[Floats], Floats]:
    quick = Transient(moves, exits)
    if quick.solve(np.ones(len(exits)))[0].max() < 1e7:  # Its visits lose a rounding a step.
        return quick.visits
    return partial(Elimination(without_loops(moves), exits).solve, transposed=True)
