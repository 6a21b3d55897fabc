"""Tabular Q-learning, by several independent learners that take their steps together."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sspkit.basics import Floats, Ints, checks, counted, html_table, progress, text
from sspkit.basics.arrays import ReadOnly
from sspkit.model import MDP, Policy, require_mdp
from sspkit.numerics.evaluation import value_from
from sspkit.numerics.linear import Overflow
from sspkit.numerics.sampling import Seed
from sspkit.planning.solvers import policy_iteration
from sspkit.simulation.rollouts import Agent

CHECKPOINTS = 20
#: An episode is abandoned after this many steps for each state, in case it is in a dead end.
PATIENCE = 10


@dataclass(frozen=True, eq=False, repr=False)
class Learning(ReadOnly):
    """The result of `q_learning`.

    Attributes
    ----------
    steps
        The steps taken by each of up to 20 checkpoints.
    values
        ``values[learner, checkpoint]`` is the exact value, from the start, of the greedy policy.
        At discount 1 it is −inf while that policy may never end, or may take over 1e290 steps to.
    optimum
        The exact optimal value from the start.
    q
        ``q[learner, mdp.pair_index(state, action)]`` is the final estimate of Q(s, a).
    """

    mdp: MDP
    steps: Ints
    values: Floats
    optimum: float
    q: Floats
    _chosen: Ints

    def policy(self, learner: int = 0, checkpoint: int = -1) -> Policy:
        """Return a learner's greedy policy, by default at the end."""
        return Policy.from_pairs(self.mdp, self._chosen[learner, checkpoint])

    def __repr__(self) -> str:
        size = f"{counted(len(self.q), 'learner')}, {counted(int(self.steps[-1]), 'step')}"
        return f"<Learning: {size}, optimum {text(self.optimum)}>"

    def _repr_html_(self) -> str:
        rows = enumerate(self.values[:, -1].tolist())
        return html_table(repr(self)[1:-1], ["learner", "value of its final policy"], rows)


def q_learning(
    mdp: MDP,
    steps: int = 20_000,
    learners: int = 10,
    exploration: float = 0.2,
    discount: float = 1,
    rng: Seed = None,
    start: Any = None,
) -> Learning:
    """Learn Q from sampled steps alone, and measure the greedy policies against the optimum.

    Q starts at 0. After the n-th use of a pair,

    .. math:: Q(s, a) \\leftarrow Q(s, a)
              + n^{-0.6} \\, (\\text{reward} + \\gamma \\max_{a'} Q(s', a') - Q(s, a)).

    At discount 1 it converges if every endless loop loses reward. If one is free, use a discount.

    Parameters
    ----------
    mdp
        The problem. To learn around a support, give ``with_costs(mdp, support, unit_cost)``.
    steps
        How many each learner takes, up to 10⁷. A new episode begins whenever one ends.
    learners
        Up to 1,000, each with its own draws, and with learners × states × actions up to 10⁷.
    exploration
        The chance of taking a random action in place of the greedy one.
    discount, rng, start
        As for `simulate`.

    Examples
    --------
    >>> mdp = MDP({"a": {"slow": [(1, "end", -5)], "fast": [(1, "end", -1)]}}, ["end"], start="a")
    >>> run = q_learning(mdp, steps=100, learners=3, rng=0)
    >>> run.values[:, -1].tolist(), run.optimum, run.policy(0)["a"]
    ([-1.0, -1.0, -1.0], -1.0, {'fast': 1.0})
    """
    table, begin = require_mdp(mdp).table, mdp.start_distribution(start)
    steps = checks.whole_number("steps", steps, 1)
    learners = checks.whole_number("learners", learners, 1)
    exploration = checks.between_0_and_1("exploration", exploration)
    widest, advice = int(np.diff(table.first_pair).max()), "ask for less, or use value_iteration"
    checks.at_most("steps", steps, 10**7, advice)
    checks.at_most("learners", learners, 1_000, advice)
    checks.at_most("learners × states × actions", learners * table.size * widest, 10**7, advice)
    best = policy_iteration(mdp, discount)
    explorer, each = Agent(mdp, Policy.uniform(mdp), rng, start), np.arange(learners)
    # A row of pairs for each state, filled up by repeating its last.
    menu = np.minimum(
        table.first_pair[:-1, None] + np.arange(widest), table.first_pair[1:, None] - 1
    )
    q = np.tile(table.terminal_values[table.pair_state], (learners, 1))
    uses = np.zeros(q.shape)
    uses[:, table.terminal_pairs] = np.inf  # A terminal's value is given, and never updated.

    marks = np.unique(np.ceil(np.linspace(0, steps, CHECKPOINTS + 1)[1:]).astype(int))
    chosen = np.empty((learners, len(marks), table.size), dtype=np.int32)
    state, age, checkpoint = explorer.begin(learners), np.zeros(learners), 0
    for step in progress(range(1, steps + 1), "learning"):
        pair = menu[state, q[each[:, None], menu[state]].argmax(axis=1)]
        explores = explorer.rng.random(learners) < exploration
        pair = np.where(explores, explorer.choose(step, state), pair)
        outcome = explorer.outcomes.draw(pair, explorer.rng)
        state, age = mdp.pairs.next_state[outcome], age + 1
        q_update(q, uses, pair, mdp.pairs.reward_of(outcome), menu[state], best.discount)
        if (over := table.terminal[state] | (age >= PATIENCE * table.size)).any():
            state[over], age[over] = explorer.begin(int(over.sum())), 0
        if step == marks[checkpoint]:
            chosen[:, checkpoint] = [table.best_pairs(row) for row in q]
            checkpoint += 1

    # Learners soon repeat their policies, and each distinct one is evaluated once.
    rows = chosen.reshape(-1, table.size)
    distinct = progress({row.tobytes(): row for row in rows}.items(), "evaluating the policies")
    values = {key: _value(Policy.from_pairs(mdp, row), begin, discount) for key, row in distinct}
    curves = np.reshape([values[row.tobytes()] for row in rows], (learners, -1))
    optimum = float(begin[begin > 0] @ best.values.array[begin > 0])
    return Learning(mdp, marks, curves, optimum, q, chosen)


def _value(policy: Policy, begin: Floats, discount: float) -> float:
    try:
        return value_from(begin, policy, float(discount))
    except Overflow:
        return -np.inf


def q_update(
    q: Floats, uses: Floats, pair: Ints, reward: Floats, next_pairs: Ints, discount: float
) -> None:
    """Move each learner's Q(s, a) towards the reward that it drew plus the best Q that follows."""
    each = np.arange(len(q))
    sample = reward + discount * q[each[:, None], next_pairs].max(axis=1)
    uses[each, pair] += 1
    q[each, pair] += uses[each, pair] ** -0.6 * (sample - q[each, pair])
