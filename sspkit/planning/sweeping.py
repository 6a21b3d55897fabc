"""Value iteration one sweep at a time, for those who want to watch it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from sspkit.basics import EPSILON, Bools, Floats, Ints, checks, counted, html_table
from sspkit.basics.arrays import ReadOnly, offsets
from sspkit.model import MDP, State, StateValues, Table
from sspkit.numerics.end_components import end_components, steps_to, unreached_last
from sspkit.numerics.problem import Problem, refuse_paying_cycles
from sspkit.numerics.rounded import Rounded
from sspkit.numerics.warm_start import span_backups
from sspkit.planning.backup import backed_up
from sspkit.planning.solution import describe_error
from sspkit.planning.solvers import policy_iteration

ORDERS = ("synchronous", "in_place", "frontier")
MOST_SWEEPS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(ReadOnly):
    """The state of value iteration after one sweep.

    Attributes
    ----------
    number
        1 for the first sweep.
    values
        A mapping from each state to its value so far.
    change
        The most that any value moved in this sweep.
    error_bound
        No finite value is further than this from V*. It is inf while nothing can be proved.
    backups
        How many single-state backups have been done, in this sweep and those before.
    swept, joined
        For each state in order, whether this sweep backed it up, and whether for the first time.
    """

    number: int
    values: StateValues
    change: float
    error_bound: float
    backups: int
    swept: Bools
    joined: Bools

    @property
    def frontier(self) -> tuple[State, ...]:
        """The states that this sweep was the first to back up."""
        return tuple(self.values.states[i] for i in np.flatnonzero(self.joined))

    def __repr__(self) -> str:
        backups = counted(self.backups, "backup")
        return f"<Sweep {self.number}: {backups} so far, {describe_error(self.error_bound)}>"

    def _repr_html_(self) -> str:
        return html_table(repr(self)[1:-1], ["state", "value"], self.values.items())


def sweeps(
    mdp: MDP, discount: float = 1, order: str = "synchronous", tolerance: float = 1e-6
) -> Iterator[Sweep]:
    """Yield each sweep of value iteration, until the error is shown to be within the tolerance.

    .. math:: V_{k+1}(s) = \\max_a \\sum p \\, (\\text{reward} + \\gamma V_k(\\text{next}))

    Values start at 0, with two exceptions at discount 1. A dead end is −inf from the start. And
    where a loop may be free, sweeps from 0 could settle on never ending, so they start from the
    value of a policy that ends, and climb.

    Parameters
    ----------
    mdp, discount, tolerance
        As for `value_iteration`.
    order
        "synchronous" backs up every state from the last sweep's values. "in_place" (Gauss–Seidel)
        goes through the states in order and uses each new value at once. "frontier" is in place
        too, but begins next to the best terminal and takes in one more ring each sweep.

    Yields
    ------
    Sweep

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"])
    >>> [sweep.values["a"] for sweep in sweeps(coin, tolerance=0.2)]
    [-1.0, -1.5, -1.75, -1.875]
    """
    if order not in ORDERS:
        raise ValueError(f"order is {checks.shown(order)}; it must be one of {ORDERS}")
    problem = Problem(mdp, discount, any_rewards=True)
    refuse_paying_cycles(mdp.table, problem.dead, mdp.states)
    tolerance, error_bound = checks.positive("tolerance", tolerance), _error_bound(problem)
    table, live = problem.table, ~problem.table.terminal
    ring = np.ones(table.size, dtype=int)  # the sweep at which each state joins
    if order == "frontier":
        best = table.terminal & ~problem.dead & (table.terminal_values == problem.bound.best_end)
        ring = unreached_last(steps_to(table, best)).astype(int)
    states = np.flatnonzero(live)[np.argsort(ring[live], kind="stable")]
    wave = np.zeros(len(states), dtype=int) if order == "synchronous" else _waves(table, states)
    states = states[np.argsort(wave, kind="stable")]
    waves = [slice(*ends) for ends in pairwise(offsets(np.bincount(wave)).tolist())]
    backup = span_backups(table, states, problem.discount)

    def each_sweep(values: Floats) -> Iterator[Sweep]:  # Apart, so that bad input fails at once.
        backups = 0
        for number in range(1, MOST_SWEEPS + 1):
            before, swept = values.copy(), live & (ring <= number)
            for span in waves:
                if (now := swept[states[span]]).any():
                    values[states[span][now]] = backup(values, span)[now]  # V(s) ← max Q(s, a)
            backups += int(swept.sum())
            change, bound = float(abs(values - before).max()), error_bound(values)
            joined = live & (ring == number)
            yield Sweep(number, problem.labelled(values), change, bound, backups, swept, joined)
            if bound <= tolerance:
                return
            if change == 0 and number >= ring.max():
                break
        raise ValueError(
            f"after {counted(number, 'sweep')} the error bound is still {bound:.2g}, above the "
            f"tolerance {tolerance:g}; use value_iteration, which does not depend on sweeps alone"
        )

    return each_sweep(_first_values(problem))


def _waves(table: Table, states: Ints) -> Ints:
    """Group states so that backing up each group at once equals going one state at a time.

    A state's wave comes after that of every earlier state that it reads or is read by.
    """
    graph = table.successors()[states][:, states]
    earlier = sparse.tril(graph + graph.T, k=-1, format="csr")
    neighbours = earlier.indices.tolist()
    wave: list[int] = []
    for begin, end in pairwise(earlier.indptr.tolist()):
        wave.append(1 + max((wave[other] for other in neighbours[begin:end]), default=-1))
    return np.array(wave, dtype=int)


def _first_values(problem: Problem) -> Floats:
    table, every = problem.table, problem.origin >= 0
    if problem.bound.has_formula or (table.rewards[end_components(table, every)[0]] < 0).all():
        return table.terminal_values.copy()
    ending = Rounded(table, 1).evaluate(problem.first_policy(problem.progress_made()))
    return np.array(ending.values)


def _error_bound(problem: Problem) -> Callable[[Floats], float]:
    table, discount, bound = problem.table, problem.discount, problem.bound

    def by_residual(values: Floats) -> float:
        residual = bound.residual(values, backed_up(table, values, discount))
        return residual * float(bound.steps(values, residual).max())

    if bound.has_formula:
        return by_residual
    # No formula bounds the error here, so it is measured against policy iteration's answer.
    best, live = policy_iteration(problem.mdp), ~problem.dead
    return lambda values: (
        (1 + 2 * EPSILON)
        * (float(abs(values - best.values.array)[live].max(initial=0)) + best.error_bound)
    )
