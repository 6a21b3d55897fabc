"""The exact law of an episode's total cost.

With w marking cost, a step multiplies by G_0 + w·G_1 + w²·G_2 + ⋯. Let x_c hold the expected
visits to each state with exactly c paid so far. Comparing the coefficients of w^c gives

    x_c = (x_{c−1} G_1 + x_{c−2} G_2 + ⋯) (I − G_0)⁻¹,

where the last factor sums over any number of free steps.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import Floats, checks, progress, text
from sspkit.model import MDP, Policy, State
from sspkit.numerics.curves import quantiles, reached
from sspkit.numerics.priced import ADVICE, PricedChain, curves

#: {c: the mass that is due to enter x_c}, and {total: its chance so far}.
Due: TypeAlias = dict[int, Floats]
Ended: TypeAlias = dict[int, float]


class CostDistribution:
    """The law of the total cost C; see `cost_distribution`."""

    def __init__(self, steps: PricedChain, loop: Callable[[Due, Ended], Iterator[int]]) -> None:
        self._steps, self._chain, self._loop = steps, steps.chain, loop
        #: The chance that the episode ends, Pr(C < inf).
        self.reach_probability = steps.chain.fate[0]
        self._so_far: tuple[int, Due, Ended] = 0, {0: steps.chain.start}, {}

    def _follow(self, last: Callable[[], float]) -> None:
        """Run the loop until all totals up to ``last()`` are known."""
        done, due, ended = self._so_far
        while due and min(due) + self._steps.least_last <= last():
            self._steps.require_room(done)
            due, ended = dict(due), dict(ended)  # in case of an interrupt
            for _ in progress(islice(self._loop(due, ended), 16 + done // 4), "following costs"):
                done += 1
            self._so_far = done, due, ended

    def _table(self) -> tuple[Floats, Floats]:
        chain, (_, due, ended) = self._chain, self._so_far
        # Episodes that are under way, and will end, are listed at a cost beyond any other.
        later = sum(x.sum() if chain.sure else x @ chain.chances for x in due.values())
        values, chances = np.array([*sorted(ended.items()), (np.finfo(float).max, later)]).T
        return values, np.append(chances, chain.fate[1])

    def _curves(self, k: Any) -> list[Any]:
        k = checks.points("k", k)
        self._follow(lambda: k[k < np.inf].max(initial=-np.inf))
        return curves(k, *self._table())

    def pmf(self, k: Any) -> Any:
        """Return Pr(C = k), for a number or an array of them."""
        return self._curves(k)[0]

    def cdf(self, k: Any) -> Any:
        """Return Pr(C ≤ k)."""
        return self._curves(k)[1]

    def sf(self, k: Any) -> Any:
        """Return Pr(C > k). A tiny tail keeps its digits."""
        return self._curves(k)[2]

    def ppf(self, q: Any) -> Any:
        """Return the value at risk: the least c with Pr(C ≤ c) ≥ q, or inf if there is none."""
        return quantiles(q, self._chain, np.vectorize(self._quantile, [float]), self._steps.extreme)

    def _quantile(self, q: Any) -> float:
        def first_to_reach() -> float:
            values, chances = self._table()
            below, above = np.cumsum(chances)[:-1], np.cumsum(chances[::-1])[-2::-1]
            # A cdf that only creeps up to q never gets there, so a tie counts only at a real jump.
            tie = reached(q, below, above) & (chances[:-1] > 1e-9 * min(q, 1 - q))
            return float(values[(tie | reached(q, below, above, ties=False)).argmax()])

        self._follow(first_to_reach)
        return first_to_reach()

    def mean(self) -> float:
        """Return the mean cost, from a linear solve. It is inf unless the end is sure."""
        return self._excess(0, {0: self._chain.start}) if self._chain.sure else math.inf

    def cvar(self, q: Any) -> Any:
        """Return the mean of the worst 1 − q of the mass, which is inf unless the end is sure.

        With v = ppf(q), it is :math:`v + \\mathbb{E}[\\max(C - v, 0)] / (1 - q)`. An episode that
        is still under way at v counts with its mean cost to go, so no tail is cut off.
        """
        return checks.like_given(np.vectorize(self._tail_mean, [float])(checks.points("q", q)))

    def _tail_mean(self, q: float) -> float:
        q = checks.between_0_and_1("q", q)
        v = self.ppf(q) if self._chain.sure else math.inf
        if v == math.inf or q == 1:
            return v
        _, due, ended = self._so_far
        beyond = sum((total - v) * chance for total, chance in ended.items() if total > v)
        return float(v + (beyond + self._excess(v, due)) / (1 - q))

    def _excess(self, v: float, due: Due) -> float:
        """Return the sum of chance × (C − v) over these episodes, which are under way."""
        steps = self._steps
        return float(sum(x @ (c + steps.least_last - v + steps.to_go) for c, x in due.items()))

    def __repr__(self) -> str:
        ending = f"chance of ending {text(self.reach_probability)}"
        return f"<CostDistribution: mean {text(self.mean())}, {ending}>"


def cost_distribution(mdp: MDP, policy: Mapping[State, Any], start: Any = None) -> CostDistribution:
    """Return the law of the total cost, which is minus the total reward, with no discount.

    Each outcome counts with its own reward, and the last with its terminal's value too. Costs
    must be whole numbers, and only the last may be negative. An episode that never ends costs
    inf, even if its steps are free. From state s, with c the cost of a step, its PGF is

    .. math:: F_s(w) = \\sum_{a, s'} \\pi(s, a) \\, P(s' \\mid s, a) \\, w^{c} \\, F_{s'}(w).

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Examples
    --------
    >>> ferry = MDP({"quay": {"try": [(0.5, "quay", -3), (0.5, "town", -3)]}}, ["town"], "quay")
    >>> C = cost_distribution(ferry, {"quay": "try"})
    >>> C.pmf([3, 4, 6]).tolist(), C.mean(), C.ppf(0.9), round(C.cvar(0.9), 9)
    ([0.5, 0.0, 0.25], 6.0, 12.0, 15.75)
    """
    steps = PricedChain(mdp, Policy(mdp, policy), mdp.start_distribution(start))

    def by_cost(due: Due, ended: Ended) -> Iterator[int]:
        order = sorted(due)
        while order:
            c = heappop(order)  # the least cost so far that can still occur
            x = steps.free(due.pop(c))  # x_c: what is due, and any free steps after that
            for cost, onward in steps.paid.items():
                if (mass := onward @ x).max() > 1e-305:  # Any less has all but underflowed.
                    if c + cost not in due:
                        heappush(order, c + cost)
                    due[c + cost] = due.get(c + cost, 0) + mass  # x_c G_cost
            for total, chance in zip(c + steps.last_costs, steps.ending @ x, strict=True):
                ended[total] = ended.get(total, 0) + chance
            checks.at_most("states × open totals", len(x) * len(due), 10**8, ADVICE)
            yield c

    return CostDistribution(steps, by_cost)  # It runs that loop as far as it is asked to.
