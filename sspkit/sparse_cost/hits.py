"""The exact joint law of an episode's length and of its hits on a given support.

G^π splits into G_0 + G_1: the moves made by pairs outside the support, and inside it.
With z marking steps and w marking hits, a step multiplies by z · (G_0 + w · G_1). Carrying
the coefficients forward needs no subtraction, so tiny chances keep their relative accuracy.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from sspkit.basics import Floats, Sparse, checks, counted, html_table, progress, text
from sspkit.basics.arrays import ReadOnly
from sspkit.chain.graph import steps_from
from sspkit.chain.markov import induced_terms
from sspkit.model import MDP, Pair, Policy, State, States, StateValues, support_pairs
from sspkit.numerics.priced import curves, outcomes_used, split_by_cost


@dataclass(frozen=True, eq=False, repr=False)
class HitDistribution(ReadOnly):
    """The law of the hits N in an episode of min(T, H) steps.

    Attributes
    ----------
    joint
        ``joint[k, n]`` is Pr(min(T, H) = k, N = n), for k and n from 0 to H. It sums to 1: its
        last row holds the time-outs as well as the arrivals at the last step.
    timed_out
        ``timed_out[n]`` is Pr(T > H, N = n).
    occupancy
        For each (state, action) of the support, its expected hits μ(s, a). They sum to `mean`.
    """

    joint: Floats
    timed_out: Floats
    occupancy: StateValues

    @property
    def timeout_probability(self) -> float:
        """Pr(T > H)."""
        return float(self.timed_out.sum())

    @cached_property
    def _marginal(self) -> Floats:
        return np.asarray(self.joint.sum(axis=0))

    def _curves(self, hits: Any) -> list[Any]:
        counts = np.arange(float(len(self.joint)))
        return curves(checks.points("hits", hits), counts, np.append(self._marginal, 0))

    def pmf(self, hits: Any) -> Any:
        """Return Pr(N = hits), for a number or an array of them."""
        return self._curves(hits)[0]

    def cdf(self, hits: Any) -> Any:
        """Return Pr(N ≤ hits)."""
        return self._curves(hits)[1]

    def sf(self, hits: Any) -> Any:
        """Return Pr(N > hits). A tiny tail keeps its digits."""
        return self._curves(hits)[2]

    def mean(self) -> float:
        """Return the expected number of hits."""
        return float(np.arange(len(self.joint)) @ self._marginal)

    def var(self) -> float:
        """Return the variance of the number of hits."""
        return float((np.arange(len(self.joint)) - self.mean()) ** 2 @ self._marginal)

    def std(self) -> float:
        """Return the standard deviation of the number of hits."""
        return float(np.sqrt(self.var()))

    def __repr__(self) -> str:
        return (
            f"<HitDistribution: mean {text(self.mean())}, {counted(len(self.occupancy), 'pair')}, "
            f"horizon {len(self.joint) - 1:,}, time-out chance {text(self.timeout_probability)}>"
        )

    def _repr_html_(self) -> str:
        rows = ((*pair, hits) for pair, hits in self.occupancy.items())
        return html_table(repr(self)[1:-1], ["state", "action", "expected hits"], rows)


def advance(mass: Floats, onward: Mapping[int, Sparse]) -> Floats:
    """Take one step. ``mass[s, n]`` is the chance of being in state s, having paid n so far.

    ``onward[c]`` is G_c transposed, so that it carries a column of chances forward.
    """
    width = mass.shape[1]
    after = np.zeros((len(mass), width + max(onward)))
    for cost, moves in onward.items():
        after[:, cost : cost + width] += moves @ mass  # A factor w^c moves up by c powers.
    reached = np.flatnonzero(after[:, width:].any(axis=0))
    return after[:, : width + 1 + reached.max(initial=-1)]


def hit_distribution(
    mdp: MDP,
    policy: Mapping[State, Any],
    support: Iterable[Pair],
    horizon: int = 256,
    start: Any = None,
) -> HitDistribution:
    """Return the exact law of steps and hits when the support is given.

    With :math:`G = G_0 + G_1` split into its free and its paid moves, the chances of the
    episodes still running obey

    .. math:: x_{t+1}(\\cdot, n) = x_t(\\cdot, n) \\, G_0 + x_t(\\cdot, n - 1) \\, G_1,

    and whatever lands on a terminal leaves for row :math:`t + 1` of the joint law.

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.
    support
        The (state, action) pairs that carry a cost. A repeated pair counts once.
    horizon
        The most steps in an episode, up to 10,000. Time grows at worst as its square times
        the transitions within reach, and a job of over 2·10¹¹ operations is refused.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> hits = hit_distribution(coin, {"a": "go"}, [("a", "go")], horizon=3)
    >>> hits.pmf([0, 1, 2, 3]).tolist(), hits.mean(), hits.timeout_probability
    ([0.0, 0.5, 0.25, 0.25], 1.75, 0.125)
    """
    policy, pairs = Policy(mdp, policy), support_pairs(mdp, support)
    advice = "shorten the horizon, or estimate with sparse_cost_episodes(..., support=support)"
    horizon = checks.at_most("the horizon", checks.whole_number("horizon", horizon), 10**4, advice)
    costs = mdp.table.marked(pairs)[outcomes_used(mdp, policy)[1]].astype(np.int8)
    begin = mdp.start_distribution(start)
    parts = split_by_cost(induced_terms(mdp, policy, checks.as_floats), costs, len(begin))

    # Only the states within the horizon's reach need a row.
    near = np.flatnonzero(steps_from(reduce(add, parts.values()), begin > 0) <= horizon)
    onward = {cost: sparse.csr_array(part[near][:, near].T) for cost, part in parts.items()}
    counts = horizon + 1 if 1 in onward and onward[1].nnz else 1
    work = sum(moves.nnz for moves in onward.values()) * horizon * counts // 2
    checks.at_most("states within reach × possible hits", len(near) * counts, 5 * 10**7, advice)
    checks.at_most("the work", work, 2 * 10**11, advice)

    ends = np.flatnonzero(mdp.table.terminal[near])
    joint, timed_out = np.zeros((horizon + 1, horizon + 1)), np.zeros(horizon + 1)
    mass, visits = begin[near, None], np.zeros(len(begin))
    for step in progress(range(horizon + 1), "Steps"):
        joint[step, : mass.shape[1]] = mass[ends].sum(axis=0)
        mass[ends] = 0
        if step < horizon:
            visits[near] += mass.sum(axis=1)
            mass = advance(mass, onward)
    timed_out[: mass.shape[1]] = mass.sum(axis=0)
    joint[horizon] += timed_out
    occupancy = visits[mdp.table.pair_state[pairs]] * policy.probabilities[pairs]
    labels = States(map(mdp.pair_label, pairs.tolist()))
    return HitDistribution(joint, timed_out, StateValues(labels, occupancy))
