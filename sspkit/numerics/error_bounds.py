"""What a guess V proves about V*.

Write A(s, a) = Q(s, a) − V(s). If some W has W ≥ A + γ P W for every pair, then a backup cannot
raise V + W, and so V* ≤ V + W. The residual ρ = max |𝓑V − V| times a bound on the number of steps
that still count is such a W, and by the mirror argument it bounds the error from below too.
"""

from dataclasses import replace
from math import inf

import numpy as np
from scipy.sparse import csgraph

from sspkit.basics import EPSILON, Bools, Floats, Ints
from sspkit.basics.arrays import row_of_each
from sspkit.model import Table
from sspkit.numerics.end_components import (
    end_components,
    ending_choice,
    leaves_group,
    merged,
    nearness,
    steps_to,
)
from sspkit.numerics.improvement import EndlessReward, improve_fully
from sspkit.numerics.rounded import Assessment, Rounded, advantages

#: A cycle whose rewards cancel to this share of their size counts as free.
CANCELLED = 1e-9
#: Neighbours whose values differ by less than this share are on one plateau.
PLATEAU = 1e-11


class ResidualBound:
    """Bounds the error of a guess by its residual, times the steps that still count.

    A discount γ < 1 limits those to 1 / (1 − γ). If each step loses at least c > 0, measured
    against ending at once in the best terminal, of value R, they are at most (R − V) / (c − ρ).
    Otherwise sweeps must show that every nearly greedy policy ends soon.
    """

    def __init__(self, table: Table, discount: float) -> None:
        self._table, self._discount = table, discount
        ends = table.terminal_values[table.terminal]
        self.best_end = float(ends.max()) if len(ends) else 0.0
        rewards = table.rewards.copy()
        rewards[table.terminal_pairs] = -inf
        self.least_cost = (1 - discount) * self.best_end - float(rewards.max())
        self.has_formula = discount < 1 or self.least_cost > 0
        self._cancelled = float(table.cancelled.max())

    def residual(self, values: Floats, backed_up: Floats) -> float:
        """Return ρ, with an allowance for rounding."""
        change = float(abs(backed_up - values).max())
        return change + self._table.rounding * (change + float(abs(values).max()) + self._cancelled)

    def steps(self, values: Floats, residual: float = 0) -> Floats:
        """Return the steps that still count in each state by the two formulas, or else inf."""
        by_discount = 1 / (1 - self._discount) if self._discount < 1 else inf
        if self.least_cost <= 2 * residual:  # Then a nearly greedy policy might never end.
            return np.full(len(values), by_discount)
        to_go = abs(self.best_end - values) * ~self._table.terminal
        return (to_go / (self.least_cost - residual)).clip(1, by_discount)

    def errors(self, values: Floats, q: Floats, backed_up: Floats, allowed: Floats) -> Floats:
        """Bound |V − V*| in each state. Sweeps are spent only if they may show what is allowed."""
        table, residual = self._table, self.residual(values, backed_up)
        if self.has_formula:
            return (residual or 1e-300) * self.steps(values, residual)
        margin = allowed.max()
        if residual > margin / 1e3:
            return np.full(table.size, inf)
        near = table.only(np.flatnonzero(q >= (values - 2 * margin).take(table.pair_state)))
        errors = (residual or 1e-300) * _longest_duration(near, abs(self.best_end - values))
        # The other pairs are so much worse that errors of this size cannot make up for it.
        return errors if errors.max() <= margin else errors + inf


def _longest_duration(table: Table, to_go: Floats) -> Floats:
    """Return a w with w ≥ 1 + P w for every pair, or inf if a few hundred sweeps find none."""
    paid, live = abs(table.rewards[table.rewards != 0]), ~table.terminal
    # A generous multiple of the cost to go has the property already, except at free steps.
    steps = live * (10 * to_go / paid.mean() if len(paid) else 0.0)
    for _ in range(300):
        longer = live * table.best(1 + table.transitions @ steps)
        if (longer - steps).max() + table.rounding * longer.max() <= 0.5:
            return 2 * steps
        steps = np.maximum(steps, longer)
    return steps + inf


def optimality_errors(table: Table, discount: float, found: Assessment) -> Floats:
    """Bound |V − V*| for a policy that floats cannot improve. The bound may be inf.

    A gain too small to see in one step can add up over a long episode. So a tie proves nothing
    until a W is found, and checked.
    """
    errors = _errors_with_ties(table, discount, found)
    is_tight = errors.max() <= PLATEAU * abs(found.values).max()
    if discount < 1 or is_tight or np.isinf(found.errors).any():
        return errors
    # On a plateau of nearly equal values a policy can dawdle almost for ever, as on a frozen lake
    # with few holes. Letting it move freely there gives an upper bound that has no such ties.
    moves, own = table.transitions, table.pair_state
    spread = abs(found.values[moves.indices] - found.values[own[row_of_each(moves.indptr)]])
    level = np.maximum.reduceat(spread, moves.indptr[:-1]) <= PLATEAU * abs(found.values[own])
    level &= (table.rewards <= 0) & ~table.terminal[own]
    _, group = csgraph.connected_components(table.successors(level), connection="strong")
    relaxed, policy = _merged(
        table, level & ~leaves_group(table, level, group), group, found.policy
    )
    try:
        upper = improve_fully(Rounded(relaxed, 1), policy)
    except EndlessReward:
        return errors
    highest = (upper.values + _errors_with_ties(relaxed, 1, upper))[group]
    return np.asarray(np.minimum(errors, np.maximum(found.errors, highest - found.values)))


def _errors_with_ties(table: Table, discount: float, found: Assessment) -> Floats:
    """Find a W as the optimal value of the same moves, with the advantages as their rewards."""
    rivals = found.tied & ~table.terminal[table.pair_state]
    rivals[found.policy] = False
    if not rivals.any() or np.isinf(found.errors).any():
        return np.asarray(found.errors)
    gain, error = advantages(table, found.values, np.zeros(table.size), discount)
    residual = max((gain + error).max(), (error - gain)[found.policy].max(), 1e-300)
    by_formula = residual * ResidualBound(table, discount).steps(found.values, residual)
    if by_formula.max() <= PLATEAU * abs(found.values).max():
        return np.asarray(by_formula)
    limits, policy = table.paying(gain + error), found.policy
    group: Ints = np.arange(table.size)
    # The slack makes room for the rounding in W's own solve and check.
    slack = error[found.tied].max() + 1e-3 * abs(gain[policy]).max() + 1e-300
    drift = np.zeros(table.size)
    if discount == 1 and (cycles := tied_cycles(table, found)):
        inside, group, drift = _free_cycles(table, *cycles, found.values)
        if np.isinf(drift).any():
            return drift
        widened = limits.rewards + drift[table.pair_state] + table.transitions @ drift
        limits, policy = _merged(limits.paying(widened), inside, group, policy)
    try:
        generous = Rounded(limits.paying(limits.rewards + slack), discount)
        most = improve_fully(
            generous, policy, lambda w: w.is_slow or w.advantages.max() < slack / 2
        )
    except EndlessReward:
        return np.full(table.size, inf)
    excess, error = advantages(limits, most.values, np.zeros(limits.size), discount)
    holds = (excess + error <= 0).all()
    return np.asarray(np.maximum(found.errors, most.values[group] + drift if holds else inf))


def tied_cycles(table: Table, found: Assessment) -> tuple[Bools, Ints] | None:
    """Return the `end_components` of the tied pairs, if there are any where rewards can cancel."""
    if table.rewards.max() <= 0:
        return None
    inside, group = end_components(table, found.tied)
    return (inside, group) if inside.any() else None


def _free_cycles(
    table: Table, inside: Bools, group: Ints, values: Floats
) -> tuple[Bools, Ints, Floats]:
    """Keep the cycles whose rewards cancel, and bound how far V is from consistent along them.

    Rewards cancel if they are the differences of a potential φ, and then V* − φ is the same all
    round the cycle. φ is what is collected on the way to the state with the largest reward.
    """
    size = table.best(inside * (abs(table.rewards) + table.cancelled))
    order = np.argsort(-size, kind="stable")
    root = order[np.unique(group[order], return_index=True)[1]][group]
    roots = root == np.arange(table.size)
    inward = replace(table, terminal=roots, terminal_values=np.zeros(table.size))
    policy = ending_choice(inward, inside, nearness(table, steps_to(table, roots, inside)))
    potential = Rounded(inward, 1).evaluate(policy)
    left, error = advantages(table, potential.values, np.zeros(table.size), 1)
    cancels = abs(left) + error <= CANCELLED * size[root][table.pair_state]
    inside, group = end_components(table, inside & cancels)
    drift = abs(values - values[root] - potential.values) + potential.errors
    return inside, group, np.where(table.any_pair(inside), drift + EPSILON * abs(values), 0)


def _merged(table: Table, inside: Bools, group: Ints, policy: Ints) -> tuple[Table, Ints]:
    smaller, origin = merged(table, inside, group)
    return smaller, ending_choice(smaller, origin >= 0, table.marked(policy)[origin])
