"""How long until a chain first visits a target: the whole distribution, in floats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sspkit.basics import Bools, Floats, Sparse, checks, html_table
from sspkit.chain.graph import live_states
from sspkit.chain.markov import Chain, induced_chain, require_chain
from sspkit.model import MDP, State, States, StateValues
from sspkit.numerics.absorbing import Absorbing, live_part, without_columns
from sspkit.numerics.curves import Curves, Loop, quantiles


@dataclass(frozen=True, eq=False, repr=False)
class FirstVisit:
    """The distribution of a first-visit time :math:`T`, which is infinite if there is no visit.

    `first_visit` and `episode_duration` make one. Its methods are named as in `scipy.stats`:
    they take a number and give a float, or take an array and give one of the same shape.
    """

    _chain: Absorbing
    _loop: Loop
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
        return quantiles(q, self._chain, self._curves.quantiles, self._chain.extreme)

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
        description = f"{self.description}, given arrival"
        return FirstVisit(self._chain.given_arrival(), self._loop, description)

    def __repr__(self) -> str:
        return f"<FirstVisit: {self.description}>"

    def _repr_html_(self) -> str:
        rows = {"chance of arriving": self.reach_probability, "mean": self.mean()}
        rows["standard deviation"] = self.std()
        return html_table(f"Steps {self.description}", [], rows.items())

    @cached_property
    def _curves(self) -> Curves:
        return Curves(self._chain, self._loop)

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
    the time of the first return.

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
    >>> T = first_visit(Chain([[0.5, 0.5], [0.25, 0.75]]), 0, 1)
    >>> T.pmf([1, 2, 3]), T.mean(), T.ppf(0.9)
    (array([0.5  , 0.25 , 0.125]), 2.0, 4.0)
    """
    G, states = require_chain(chain).matrix, chain.states
    x = states.distribution(start)
    goal = states.mask(target, may_be_empty=isinstance(target, StateValues))  # an MDP's terminals
    G_tilde = without_columns(G, goal)  # What arrives is taken out, so it counts once.
    g = G @ goal  # From each state, the chance of arriving in one step.

    def carry_forward(x: Floats, transposed: Sparse, g: Floats, steps: int) -> tuple[Floats, ...]:
        f = np.empty(steps)
        for k in range(steps):
            f[k] = x @ g  # the mass that arrives at this step
            x = transposed @ x  # x G̃: the mass that has still not arrived
        return f, x

    # The result runs that loop on the live states, as far as it is asked to. For a few states and
    # very many steps it squares G̃ instead, and its moments come from a linear solve.
    live = live_part(states, live_states(G, x > 0, goal), goal, x, G_tilde, g)
    description = f"from {_named(states, x > 0)} to {_named(states, goal)}"
    return FirstVisit(live, carry_forward, description)


def episode_duration(mdp: MDP, policy: Mapping[State, Any], start: Any = None) -> FirstVisit:
    """Return the distribution of the number of steps until any terminal is reached.

    It is the first visit of :math:`G^\\pi` to the terminals, except that an episode that starts
    on a terminal lasts 0 steps.

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.
    start
        One state, or ``{state: probability}``; the MDP's own start if left out.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> episode_duration(coin, {"a": "go"}).sf(3)
    0.125
    """
    chain, begin = induced_chain(mdp, policy), mdp.start_distribution(start)
    T = first_visit(chain, mdp.start if start is None else start, mdp.terminals)
    description = f"from {_named(mdp.states, begin > 0)} to a terminal"
    return FirstVisit(T._chain.counted_from_0(), T._loop, description)


def _named(states: States, marked: Bools) -> str:
    count = int(marked.sum())
    return repr(states[int(marked.argmax())]) if count == 1 else f"one of {count:,} states"
