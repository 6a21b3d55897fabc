"""How long until a chain first visits a target: the whole distribution, in floats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Bools, Floats, Sparse, checks, html_table
from sspkit.chain.markov import Chain, induced_chain, require_chain
from sspkit.duration.forward import Curves
from sspkit.model import MDP, GridStates, State, States
from sspkit.numerics.absorbing import Absorbing, submatrix, without_columns
from sspkit.numerics.squaring import reached


@dataclass(frozen=True, eq=False, repr=False)
class FirstVisit:
    """The distribution of a first-visit time :math:`T`, which is infinite if there is no visit.

    `first_visit` and `episode_duration` make one. Its methods are named as in `scipy.stats`:
    they take a number and give a float, or take an array and give one of the same shape.
    """

    _chain: Absorbing
    #: What is being timed, in words.
    description: str

    def pmf(self, k: Any) -> Any:
        """Return :math:`\\Pr(T = k)`, which is 0 unless k is a whole number."""
        k = checks.points("k", k)
        found = np.where(k == 0, self._chain.arrived, 0.0)
        whole = (k >= 1) & (k < np.inf) & (k == np.floor(k))
        found[whole] = self._curves.at("pmf", k[whole])
        return checks.like_given(found)

    def cdf(self, k: Any) -> Any:
        """Return :math:`\\Pr(T \\le k)`. As k grows it tends to `reach_probability`."""
        return checks.like_given(self._split_at(k)[0])

    def sf(self, k: Any) -> Any:
        """Return :math:`\\Pr(T > k)`, which includes the chance of never arriving."""
        return checks.like_given(self._split_at(k)[1])

    def ppf(self, q: Any) -> Any:
        """Return the least k with :math:`\\Pr(T \\le k) \\ge q`, or inf if there is none.

        As in `scipy.stats`, ``ppf(0)`` is one less than the least possible time.
        """
        q = checks.points("q", q)
        for wrong in q[(q < 0) | (q > 1)][:1]:
            checks.between_0_and_1("q", wrong)
        found = np.full(q.shape, np.inf)
        inside = (q > 0) & reached(q, *self._chain.fate, ties=False)
        at_end = (q > 0) & ~inside & reached(q, *self._chain.fate) & ((q < 1) | self._chain.sure)
        if inside.any():
            found[inside] = self._curves.quantiles(q[inside])
        if at_end.any():
            found[at_end] = self._chain.most_steps()
        if (q == 0).any():
            found[q == 0] = self._chain.fewest_steps() - 1
        return checks.like_given(found)

    def median(self) -> float:
        """Return ``ppf(0.5)``."""
        return float(self.ppf(0.5))

    def mean(self) -> float:
        """Return :math:`\\mathbb{E}[T]`, which is inf unless arrival is sure.

        The means from each state solve :math:`m = 1 + \\tilde G m`.
        """
        return float(self._chain.start @ self._chain.means) if self._chain.sure else math.inf

    def var(self) -> float:
        """Return the variance, which is inf unless arrival is sure.

        The mean squares from each state solve :math:`u = 2m - 1 + \\tilde G u`.
        """
        chain = self._chain
        if not chain.sure:
            return math.inf
        return chain.variance(float(chain.start @ chain.solve(2 * chain.means - 1)), self.mean())

    def std(self) -> float:
        """Return the standard deviation, which is inf unless arrival is sure."""
        return math.sqrt(self.var())

    @property
    def reach_probability(self) -> float:
        """The chance of ever arriving, :math:`\\Pr(T < \\infty)`."""
        return self._chain.fate[0]

    def given_arrival(self) -> "FirstVisit":
        """Return the distribution of :math:`T` given that it is finite.

        With :math:`h(s)` the chance of arriving from s, those who do arrive follow the chain
        :math:`G_{ss'} h(s') / h(s)`.
        """
        if self._chain.sure:
            return self
        return FirstVisit(self._chain.given_arrival(), f"{self.description}, given arrival")

    def __repr__(self) -> str:
        return f"<FirstVisit: {self.description}>"

    def _repr_html_(self) -> str:
        rows = {"chance of arriving": self.reach_probability, "mean": self.mean()}
        rows["standard deviation"] = self.std()
        return html_table(f"Steps {self.description}", [], rows.items())

    @cached_property
    def _curves(self) -> Curves:
        return Curves(self._chain)

    def _split_at(self, k: Any) -> tuple[Floats, Floats]:
        k = checks.points("k", k)
        below, above, finite = np.zeros(k.shape), np.ones(k.shape), (k >= 0) & (k < np.inf)
        steps = np.floor(k[finite])
        below[finite], above[finite] = self._curves.at("cdf", steps), self._curves.at("sf", steps)
        if (k == np.inf).any():
            below[k == np.inf], above[k == np.inf] = self._chain.fate
        # The smaller of the two is the better known.
        return np.where(above < 0.5, 1 - above, below), np.where(above < 0.5, above, 1 - below)


def first_visit(chain: Chain, start: Any, target: Any) -> FirstVisit:
    """Return the distribution of the first step, from 1 on, at which a chain is in the target.

    .. math:: f(k) = \\sum_{s''} \\sum_{s' \\in \\text{target}} \\tilde G^{k-1}_{ss''} G_{s''s'},

    where :math:`\\tilde G` is G with the target's columns removed. A start in the target gives
    the time of the first return. Nothing is computed until the result is asked for: moments then
    come from a linear solve, and the pmf from the loop below (`forward.carry_forward`), or from
    repeated squaring where that is quicker.

    Parameters
    ----------
    chain
        The Markov chain.
    start
        One state, or ``{state: probability}``.
    target
        One state, or a set or list of states. A tuple is one state.

    Examples
    --------
    >>> G, mass, f = np.array([[0.5, 0.5], [0.25, 0.75]]), np.array([1.0, 0]), np.zeros(4)
    >>> for k in 1, 2, 3:
    ...     mass = mass @ G
    ...     f[k], mass[1] = mass[1], 0  # What arrives is taken out, so it counts once.
    >>> f[1:]
    array([0.5  , 0.25 , 0.125])
    >>> T = first_visit(Chain(G), 0, 1)
    >>> T.pmf([1, 2, 3]), T.mean(), T.ppf(0.9)
    (array([0.5  , 0.25 , 0.125]), 2.0, 4.0)
    """
    G, states = require_chain(chain).matrix, chain.states
    x, goal = states.distribution(start), states.mask(target)
    G_tilde = without_columns(G, goal)  # What arrives is taken out, so it counts once.
    g = G @ goal  # From each state, the chance of arriving in one step.

    # f(k) = x G̃^(k−1) g. Asked for the pmf, `carry_forward` reads f(k) = x @ g and then moves
    # on to x = x @ G̃, for k = 1, 2, … Only the live states have a part in that.
    absorbing = _live_part(states, live_states(G, x > 0, goal), x, G_tilde, g)
    return FirstVisit(absorbing, f"from {_named(states, x > 0)} to {_named(states, goal)}")


def episode_duration(mdp: MDP, policy: Mapping[State, Any], start: Any = None) -> FirstVisit:
    """Return the distribution of the number of steps until any terminal is reached.

    It is the first visit of :math:`G^\\pi` to the terminals, except that an episode that starts
    on a terminal lasts 0 steps.

    Parameters
    ----------
    mdp
        The problem.
    policy
        A `Policy`, or a mapping that `Policy` accepts.
    start
        One state, or ``{state: probability}``; the MDP's own start if left out.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> episode_duration(coin, {"a": "go"}).sf(3)
    0.125
    """
    G, terminal = induced_chain(mdp, policy).matrix, mdp.table.terminal
    begin = mdp.start_distribution(start)
    x, G_tilde, g = begin * ~terminal, without_columns(G, terminal), G @ terminal
    live, arrived = live_states(G, x > 0, terminal), float(begin[terminal].sum())
    absorbing = _live_part(mdp.states, live, x, G_tilde, g, arrived)
    return FirstVisit(absorbing, f"from {_named(mdp.states, begin > 0)} to a terminal")


def live_states(graph: Sparse, start: Bools, target: Bools) -> Bools:
    """Mark the states that lie on some way from the start to its first visit to the target."""
    # Send every arrival to an added node, and from there back to the start. The live states
    # are then those on a cycle through that node.
    added = len(start)
    columns = np.where(target[graph.indices], added, graph.indices)
    columns = np.concatenate([columns, np.flatnonzero(start)], dtype=np.int32)
    first = np.concatenate([graph.indptr, [len(columns)]], dtype=np.int32)
    looped = sparse.csr_array((np.ones(len(columns)), columns, first), (added + 1,) * 2)
    looped.sum_duplicates()
    _, part = csgraph.connected_components(looped, connection="strong")
    return np.asarray(part[:added] == part[added])


def _live_part(
    states: States, live: Bools, x: Floats, G_tilde: Sparse, g: Floats, arrived: float = 0
) -> Absorbing:
    """Keep only the live states. Mass that goes to any other has strayed for good."""
    grid = states.index_at.ravel() >= 0 if isinstance(states, GridStates) else None
    return Absorbing(
        moves=submatrix(G_tilde, live),
        arrives=g[live],
        strays=(G_tilde @ ~live)[live],
        start=x[live],
        arrived=arrived,
        strayed=float(x[~live].sum()),
        places=np.flatnonzero(live) if grid is None else np.flatnonzero(grid)[live],
    )


def _named(states: States, marked: Bools) -> str:
    count = int(marked.sum())
    return repr(states[int(marked.argmax())]) if count == 1 else f"one of {count:,} states"
