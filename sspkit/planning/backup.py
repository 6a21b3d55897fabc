"""The Bellman backup.

With γ the discount,

    Q(s, a) = r(s, a) + γ Σ P(s′ | s, a) V(s′),        (𝓑V)(s) = max_a Q(s, a),

except that a terminal keeps its given value.
"""

from collections.abc import Mapping
from math import inf

import numpy as np

from sspkit.basics import Floats, checks
from sspkit.model import MDP, Action, State, StateValues, Table


def pair_values(table: Table, values: Floats, discount: float) -> Floats:
    """Return Q(s, a) for every pair: the reward now, and the discounted mean of what follows."""
    q: Floats = table.transitions @ (discount * values)
    q += table.rewards
    q[table.terminal_pairs] = table.terminal_values[table.pair_state[table.terminal_pairs]]
    return q


def backed_up(table: Table, values: Floats, discount: float) -> Floats:
    """Return 𝓑V: for every state, the best of its Q-values."""
    return table.best(pair_values(table, values, discount))


def bellman_backup(mdp: MDP, values: Mapping[State, float], discount: float = 1) -> StateValues:
    """Apply the Bellman operator once, to every state.

    .. math:: (\\mathcal{B}V)(s) = \\max_a \\sum p \\, (\\text{reward} + \\gamma V(\\text{next}))

    Parameters
    ----------
    mdp
        The problem.
    values
        V. A state that is left out counts as 0, and a terminal as its given value.
    discount
        :math:`\\gamma`, from 0 to 1.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"])
    >>> bellman_backup(coin, {"a": -1})
    {'a': -1.5, 'end': 0}
    """
    discount = checks.between_0_and_1("discount", discount)
    return StateValues(mdp.states, backed_up(mdp.table, _guess(mdp, values, discount), discount))


def q_values(
    mdp: MDP, values: Mapping[State, float], state: State, discount: float = 1
) -> dict[Action, float]:
    """Return the value of each action of a state, if ``values`` hold afterwards.

    .. math:: Q(s, a) = \\sum p \\, (\\text{reward} + \\gamma V(\\text{next}))

    ``values`` and ``discount`` are as for `bellman_backup`.

    Examples
    --------
    >>> mdp = MDP({"a": {"wait": [(1, "a", -1)], "go": [(1, "end", -2)]}}, ["end"])
    >>> q_values(mdp, {"a": -2}, "a")
    {'wait': -3.0, 'go': -2.0}
    """
    discount = checks.between_0_and_1("discount", discount)
    return mdp.by_action(state, pair_values(mdp.table, _guess(mdp, values, discount), discount))


def _guess(mdp: MDP, values: Mapping[State, float], discount: float) -> Floats:
    if not isinstance(values, Mapping):
        raise ValueError(f"values is {checks.shown(values)}; give {{state: value}}")
    guess = np.zeros(len(mdp.states))
    if isinstance(values, StateValues) and values.states == mdp.states:
        guess[:] = values.array
    else:
        for state, value in values.items():
            number = value if value == -inf else checks.finite(f"the value of {state!r}", value)
            guess[mdp.states.index(state)] = number
    if discount == 0:
        guess[:] = 0  # Nothing after this step counts, not even −inf.
    return np.where(mdp.table.terminal, mdp.table.terminal_values, guess)
