"""The values of any one policy, which may randomise and may never end."""

from dataclasses import replace

import numpy as np

from sspkit.basics import Floats
from sspkit.basics.arrays import weighted_means
from sspkit.chain.graph import reachable, surely_reaches
from sspkit.chain.markov import induced_chain
from sspkit.model import Policy, Table
from sspkit.numerics.accuracy import Accuracy, in_floats
from sspkit.numerics.exact import MOST_EXACT_STATES, Exact, Outcomes, as_fraction, exact_outcomes
from sspkit.numerics.linear import Overflow
from sspkit.numerics.problem import refuse_paying_cycles
from sspkit.numerics.rounded import policy_values, transient


def value_from(begin: Floats, policy: Policy, discount: float = 1) -> float:
    """Return the mean of V^π over a distribution of starts. States out of reach play no part."""
    table = policy_table(policy)
    unseen = ~reachable(table.transitions, begin > 0)
    values, _ = solve_values(replace(table, terminal=table.terminal | unseen), policy, discount)
    return float(begin[begin > 0] @ values[begin > 0])


def occupancy(begin: Floats, policy: Policy) -> Floats:
    """Return the expected uses of each pair by a policy that ends, from its balance equations."""
    table, visits = policy_table(policy), np.zeros(len(begin))
    live = reachable(table.transitions, begin > 0) & ~table.terminal
    system = transient(replace(table, terminal=~live), np.arange(table.size), 1)
    visits[live] = system.visits(begin[live])
    return visits[policy.mdp.table.pair_state] * policy.probabilities


def policy_table(policy: Policy) -> Table:
    """Return G^π and r^π as a table with one pair for each state."""
    given, shares = policy.mdp.table, policy.probabilities
    rewards = weighted_means(given.first_pair, shares, given.rewards)
    gross = np.bincount(given.pair_state, shares * np.maximum(abs(given.rewards), given.cancelled))
    return replace(
        given,
        first_pair=np.arange(given.size + 1),
        transitions=induced_chain(policy.mdp, policy).matrix,
        rewards=rewards,
        cancelled=np.where(gross > 2 * abs(rewards), gross, 0.0),
    )


def solve_values(table: Table, policy: Policy, discount: float) -> tuple[Floats, float]:
    """Return V^π, with −inf where the policy may never end at discount 1, and an error bound."""
    dead, each = np.zeros(table.size, dtype=bool), np.arange(table.size)
    if discount == 1:
        dead = ~(surely_reaches(table.transitions, table.terminal) | table.terminal)
        refuse_paying_cycles(table, dead, policy.mdp.states)
        table = replace(table, terminal=table.terminal | dead)
    accuracy = Accuracy(table)
    is_small = table.size <= MOST_EXACT_STATES
    try:
        values, errors = policy_values(table, each, discount, transient(table, each, discount))
    except Overflow:
        if not is_small:
            raise
        values, errors = table.terminal_values, np.full(table.size, np.inf)
    if is_small and not accuracy.is_met(values, errors):
        outcomes = [_mixed_outcomes(policy, state) for state in range(table.size)]
        values, errors = in_floats(Exact(table, discount, outcomes).evaluate(each))
    return np.where(dead, -np.inf, values), accuracy.bound(values, errors)


def _mixed_outcomes(policy: Policy, state: int) -> Outcomes:
    pairs = range(*policy.mdp.pairs.first[state : state + 2])
    shares = {pair: as_fraction(policy.given[pair]) for pair in pairs if policy.given[pair] != 0}
    return [
        (share * p / sum(shares.values()), following, reward)
        for pair, share in shares.items()
        for p, following, reward in exact_outcomes(policy.mdp.pairs, pair)
    ]
