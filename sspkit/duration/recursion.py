"""The first-visit recursion of Davis and Arel, mended. `first_visit` is the one to use."""

from typing import Any

import numpy as np

from sspkit.basics import Floats, Numbers, checks, progress
from sspkit.chain.markov import Chain, require_chain
from sspkit.numerics.curves import MOST_SECONDS


def one_turn(k: int, visits: Numbers, returns: Numbers, f: Numbers) -> Any:
    """Return f(k), given visits[i] = G^i[s, s′], returns[i] = G^i[s′, s′] and f below k."""
    j = np.arange(1, k)
    # Of those in s′ at step k, take away those who first came at some earlier step j.
    return visits[k] - f[j] @ returns[k - j]


def first_visit_recursion(chain: Chain, start: Any, target: Any, horizon: int) -> Floats:
    """Return the first-visit probabilities f(0), …, f(horizon) by the renewal recursion.

    .. math:: f(0) = 0, \\qquad f(k) = G^k_{ss'} - \\sum_{j=1}^{k-1} f(j) \\, G^{k-j}_{s's'}

    The work grows as the square of the horizon. The subtraction leaves an absolute error of
    about 1e-16, so smaller values are noise and may be negative. `first_visit` has neither
    fault.

    Parameters
    ----------
    chain
        The Markov chain.
    start
        One state, or ``{state: probability}``.
    target
        One state. If it is the start, the result is for the first return.
    horizon
        The last step.

    Examples
    --------
    >>> first_visit_recursion(Chain([[0.5, 0.5], [0.25, 0.75]]), 0, 1, 4)
    array([0.    , 0.5   , 0.25  , 0.125 , 0.0625])
    """
    states, horizon = require_chain(chain).states, checks.whole_number("horizon", horizon)
    goal = states.mask(target)
    if goal.sum() > 1:
        raise ValueError(
            f"the target has {goal.sum()} states, but the recursion holds for one; use first_visit"
        )
    if horizon * (horizon + chain.matrix.nnz) > MOST_SECONDS * 4e8:
        raise ValueError(
            f"horizon is {horizon:,}, and the recursion's work grows as its square; "
            "use first_visit(chain, start, target).pmf(k)"
        )
    begin, column = states.distribution(start), goal.astype(float)
    visits, returns, f = np.zeros((3, horizon + 1))
    for k in progress(range(1, horizon + 1), "recursion"):
        column = chain.matrix @ column  # the target's column of G^k
        visits[k], returns[k] = begin @ column, column[goal].item()
        f[k] = one_turn(k, visits, returns, f)
    return np.asarray(f)
