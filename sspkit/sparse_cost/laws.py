"""What the law of hits and the law of the total cost share: G^π split by cost, and the curves."""

from typing import Any

import numpy as np
from scipy import sparse

from sspkit.basics import Floats, Ints, Sparse, checks
from sspkit.basics.arrays import entries_of
from sspkit.chain.markov import Terms
from sspkit.model import MDP, Policy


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
