"""Value iteration, policy iteration, and the evaluation of one policy.

At discount 1 the optimum is over the policies that end with probability 1. A state with no such
policy has value −inf, and a cycle that pays for ever is an error.

Inside, a model is a table with a row for each pair (state, action), and a deterministic policy
is the row that it takes in each state.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from sspkit.basics import Bools, Floats, Ints, checks, progress
from sspkit.model import MDP, Policy, State, StateValues
from sspkit.numerics.accuracy import Accuracy, has_every_digit
from sspkit.numerics.evaluation import policy_table, solve_values
from sspkit.numerics.exact import Exact
from sspkit.numerics.improvement import Improver
from sspkit.numerics.problem import Problem, naming_endless_rewards
from sspkit.numerics.submodels import submodel
from sspkit.numerics.warm_start import follow, is_slow, warm_start
from sspkit.planning.backup import pair_values
from sspkit.planning.solution import Evaluation, Solution

#: Up to this many states the work is next to nothing, so it goes on past the tolerance.
FEW_STATES = 1_000


def value_iteration(mdp: MDP, discount: float = 1, tolerance: float | None = None) -> Solution:
    """Find the optimal values and a best policy by repeated Bellman backups.

    .. math:: V(s) \\leftarrow \\max_a \\sum p \\, (\\text{reward} + \\gamma V(\\text{next}))

    A small change is not a small error, so the sweeps stop only once the error is bounded. If
    they are slow to get there, `policy_iteration` finishes from their greedy policy. To watch
    plain sweeps one by one, use `sweeps`.

    Parameters
    ----------
    mdp
        The problem.
    discount
        :math:`\\gamma`, from 0 to 1 inclusive. At 1 the optimum is over the policies that are
        sure to end, and a state that has none has value −inf.
    tolerance
        The largest error allowed in any value. If left out, it is 1e-6, or 1e-9 of the largest
        value if that is more.

    Raises
    ------
    ValueError
        If a cycle pays for ever at discount 1, or the tolerance cannot be proved.

    Examples
    --------
    >>> from sspkit import worlds
    >>> solution = value_iteration(worlds.navigation(), discount=0.9)
    >>> round(solution.values[0, 1], 6), solution.best_actions((0, 1))
    (5.416367, ('S',))
    >>> solution.method
    'value iteration'
    """
    problem = Problem(mdp, discount)  # Dead ends are set aside, and free loops merged.
    table, discount, accuracy = problem.table, problem.discount, Accuracy(problem.table, tolerance)
    values, changes = warm_start(problem, accuracy.absolute), []

    for sweep in progress(count(1), "sweeping"):
        q = pair_values(table, values, discount)  # Q(s, a) = r + γ Σ P(s′ | s, a) V(s′)
        backed_up = table.best(q)  # (𝓑V)(s) = max Q(s, a)
        errors = problem.bound.errors(values, q, backed_up, accuracy.allowed(values))
        is_sharp = table.size > FEW_STATES or has_every_digit(table, values, errors)
        if is_sharp and accuracy.is_met(values, errors):
            greedy, tied = problem.greedy(q, backed_up, values, errors)
            return _solution(problem, values, errors.max(), greedy, tied, "value iteration", sweep)

        greedy = table.best_pairs(q, backed_up)
        changes.append(abs(backed_up - values).max())
        if is_slow(changes, table.size):
            break
        # V ← 𝓑V, and then some backups of the greedy actions alone: modified policy iteration.
        values = follow(table, greedy, values, backed_up - values, discount)

    # Where loops are free, the greedy policy may put off its ending for millions of steps.
    first = None if problem.free_loops.any() else Policy.from_pairs(mdp, problem.origin[greedy])
    return replace(policy_iteration(mdp, discount, tolerance, first), sweeps=sweep)


def policy_iteration(
    mdp: MDP,
    discount: float = 1,
    tolerance: float | None = None,
    first: Mapping[State, Any] | None = None,
) -> Solution:
    """Find the optimal values and a best policy by evaluating and improving policies in turn.

    .. math:: V^\\pi = r^\\pi + \\gamma G^\\pi V^\\pi, \\qquad
              \\pi(s) \\leftarrow \\arg\\max_a Q^\\pi(s, a)

    A gain below rounding can add up over a long episode. Where floats cannot prove that none is
    left, a model of up to 500 states is finished in exact fractions, and a larger one is refused.

    Parameters
    ----------
    mdp, discount, tolerance
        As for `value_iteration`.
    first
        The policy to begin from. If left out, it is one that heads for the best terminal.

    Examples
    --------
    >>> mdp = MDP({"a": {"wait": [(1, "a", -1)], "go": [(1, "end", -2)]}}, ["end"])
    >>> solution = policy_iteration(mdp)
    >>> solution.values["a"], solution.policy["a"]
    (-2.0, {'go': 1.0})
    """
    problem = Problem(mdp, discount)  # Dead ends are set aside, and free loops merged.
    accuracy = Accuracy(problem.table, tolerance)
    policy = _first_policy(problem, first)

    with naming_endless_rewards(mdp.states, mdp.table.pair_state[problem.origin]):
        for arithmetic in problem.arithmetics():  # Floats, and only then fractions.
            improver = Improver(arithmetic)
            for _ in progress(count(), "improving the policy"):
                found = arithmetic.evaluate(policy)  # Solve V = r + γ G V.
                better = improver.improve(found)  # Switch to any action that is surely better.
                if better is None:
                    break
                policy = better
            values, errors = accuracy.of_optimum(arithmetic, found)
            if accuracy.is_final(arithmetic, found, values, errors):
                break

    method = "exact policy iteration" if isinstance(arithmetic, Exact) else "policy iteration"
    return _solution(problem, values, accuracy.bound(values, errors), policy, found.tied, method)


def evaluate(mdp: MDP, policy: Mapping[State, Any], discount: float = 1) -> Evaluation:
    """Find the value of a fixed policy in every state, by solving one linear system.

    .. math:: V^\\pi = r^\\pi + \\gamma G^\\pi V^\\pi

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.
    discount
        :math:`\\gamma`, from 0 to 1 inclusive. At 1, a state from which the policy may never end
        has value −inf, and a cycle that pays for ever is an error.

    Returns
    -------
    Evaluation
        Its error is at most 1e-6, or 1e-9 of the largest value if that is more.

    Examples
    --------
    >>> from sspkit import worlds
    >>> maze = worlds.maze("S..\\n.#G")
    >>> round(evaluate(maze, Policy.uniform(maze)).values[0, 0], 9)
    -36.0
    """
    policy, discount = Policy(mdp, policy), checks.between_0_and_1("discount", discount)
    table = policy_table(policy)  # G^π and r^π
    values, bound = solve_values(table, policy, discount)  # (I − γ G^π) V = r^π
    return Evaluation(policy, discount, StateValues(mdp.states, values), bound)


def best_chances(mdp: MDP, unsure: Bools, sure: Bools) -> tuple[Solution, Ints]:
    """Solve for the best chance of getting from the unsure states to a sure one.

    It is the value of the same moves with no rewards, if a sure state is worth 1 and every other
    way out 0. The result covers the unsure states and their pairs, whose numbers are returned too.
    """
    model, origin = submodel(mdp, unsure[mdp.table.pair_state], sure.astype(float))
    return policy_iteration(model), origin


def _first_policy(problem: Problem, first: Mapping[State, Any] | None) -> Ints:
    table = problem.table
    if first is not None:
        scores = Policy(problem.mdp, first).probabilities[problem.origin]
    elif table.size > FEW_STATES and problem.bound.least_cost > 0:
        scores = pair_values(table, warm_start(problem, 1e-6), problem.discount)
    else:
        scores = problem.progress_made()
    return problem.first_policy(scores)


def _solution(
    problem: Problem,
    values: Floats,
    bound: float,
    policy: Ints,
    tied: Bools,
    method: str,
    sweeps: int = 0,
) -> Solution:
    """Translate a result back to the MDP, and give each dead end its best chance of ending."""
    mdp, dead = problem.mdp, problem.dead
    chosen, best = problem.in_the_mdp(policy, tied)
    if (unsure := dead & problem.can_end).any():
        chances, origin = best_chances(mdp, unsure, ~dead)
        chosen[unsure] = origin[chances.policy.probabilities[: len(origin)] > 0]
        best[origin] = chances.best_pairs[: len(origin)]
    labelled, rule = problem.labelled(values), Policy.from_pairs(mdp, chosen)
    return Solution(rule, problem.discount, labelled, float(bound), best, method, sweeps)
