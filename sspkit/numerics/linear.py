"""The one linear solve: what a chain collects, on average, before it leaves a set of states.

With Q the moves within the set, x = b + Q x. Rounding 1 − Q[s, s] would lose a rare exit, so
the equations are only ever used in the form

    (A x)[s] = exits[s] · x[s] + Σ Q[s, s′] · (x[s] − x[s′]) = b[s].

A⁻¹ counts visits and has no negative entry, so a residual r bounds the error by A⁻¹ |r|.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from sspkit.basics import EPSILON, Bools, Floats, Sparse, checks
from sspkit.basics.arrays import row_of_each
from sspkit.basics.waiting import ticking
from sspkit.chain.graph import steps_from
from sspkit.numerics.elimination import Elimination, TooSlow, without_loops

#: LU and Krylov methods lose about one rounding for each jump that the chain is expected to make.
MOST_TRUSTED_JUMPS = 1e11
#: Counts of visits cannot be refined as values are, so they trust an LU for fewer jumps.
MOST_VISITED_JUMPS = 1e5
#: Below this many states, no amount of fill makes an LU slow.
ALWAYS_QUICK = 1_000
#: A chain whose cycles join no more states than this is solved one such part after another.
FEW_IN_A_CYCLE = 100
#: An LU of a grid with this many states takes about 2 GB.
MOST_STATES = 1_500_000


class Overflow(TooSlow):
    """The answer is beyond the range of floats."""


class Transient:
    """A set of states that a chain is sure to leave, factorised once for many solves.

    It uses sparse LU, or a Krylov method where the LU would fill up. If the chain makes too
    many jumps for those to be trusted, it uses `sspkit.numerics.elimination`.

    Parameters
    ----------
    moves
        The probabilities of moving within the set. The diagonal is ignored.
    exits
        For each state, the chance of leaving the set in one step.

    Examples
    --------
    >>> rare = Transient(sparse.csr_array([[0, 1.0], [1, 0]]), np.array([1e-20, 3e-20]))
    >>> x, error = rare.solve(np.array([1e-20, 0]))  # the chance of the first exit
    >>> x, bool(error.max() < 1e-14)
    (array([0.25, 0.25]), True)
    """

    _inverse: Callable[..., Floats]

    @np.errstate(all="ignore")
    def __init__(self, moves: Sparse, exits: Floats) -> None:
        advice = "use a smaller model, or simulate"
        checks.at_most("the number of states in a linear solve", len(exits), MOST_STATES, advice)
        # Only jumps to another state are kept: time spent waiting in a state just scales b.
        self._moves = moves = without_loops(moves)
        self._rows, size = row_of_each(moves.indptr), len(exits)
        self._moving = exits + np.bincount(self._rows, moves.data, size)
        moves.data /= self._moving[self._rows]
        self._exits = exits / self._moving
        # What a row's own sums, and a few roundings of each input, can amount to.
        self._rounding = EPSILON * (4 + np.diff(moves.indptr) / 2)
        self.method = "elimination"
        if size:
            _require_finite(1 / self._moving)
            with ticking("solving a linear system", needed=size > 10 * ALWAYS_QUICK):
                self._try_fast_method()
        if self.method == "elimination":
            eliminated = Elimination(moves, self._exits)
            self._inverse, self._accuracy = eliminated.solve, eliminated.accuracy
            # Past 1e290 jumps, a probability that has underflowed could still matter.
            _require_finite(self._inverse(np.full(size, 1e18)))

    def _try_fast_method(self) -> None:
        ones = np.ones(len(self._exits))
        matrix = sparse.eye_array(len(ones), format="csr") - self._moves
        neighbours = np.diff(matrix.indptr) + np.bincount(matrix.indices, minlength=len(ones))
        hubs = neighbours > max(ALWAYS_QUICK, 10 * len(ones) ** 0.5)
        # Minimum degree fills least, but takes quadratic time over a hub.
        ordering, order = "COLAMD" if hubs.any() else "MMD_AT_PLUS_A", None
        if len(ones) > ALWAYS_QUICK:
            _, part = csgraph.connected_components(self._moves, connection="strong")
            if np.bincount(part).max() <= FEW_IN_A_CYCLE:
                # SciPy numbers the parts so that moves only go down. Then almost nothing fills.
                ordering, order = "NATURAL", np.argsort(part, kind="stable")
                matrix = matrix[order][:, order]
        if len(ones) > ALWAYS_QUICK and order is None and _fills_up(self._moves, hubs):
            method, inverse = "krylov", partial(_krylov, matrix)
        else:
            try:
                factors = linalg.splu(
                    matrix.tocsc(),
                    permc_spec=ordering,
                    diag_pivot_thresh=0,
                    relax=1,
                    panel_size=4,
                    options={"SymmetricMode": True},
                )
            except RuntimeError:  # Singular, once rounded.
                return
            method, inverse = (
                "lu",
                partial(_by_factors, factors, slice(None) if order is None else order),
            )
        # If A t ≥ 1/2, then 2 t bounds the expected number of jumps, however t was found.
        jumps = inverse(ones)
        image, noise = self._apply(jumps)
        if (image - noise >= 0.5).all() and jumps.max() <= MOST_TRUSTED_JUMPS:
            self._inverse = inverse
            self.method, self._most_jumps = method, 2 * jumps

    def _apply(self, x: Floats) -> tuple[Floats, Floats]:
        """Return A x, and a bound on what rounding can have done to it."""
        flows = self._moves.data * (x[self._rows] - x[self._moves.indices])
        net, gross = (np.bincount(self._rows, part, len(x)) for part in (flows, abs(flows)))
        return self._exits * x + net, self._rounding * (self._exits * abs(x) + gross)

    @np.errstate(all="ignore")
    def solve(self, b: Floats) -> tuple[Floats, Floats]:
        """Return x, the expected sum of b over the states visited, and a bound on its error.

        The bound is for each state, and allows for a few roundings of every input. Where b has
        one sign, each entry of x keeps its relative accuracy until it underflows.
        """
        if not np.any(b):
            return np.zeros(len(b)), np.zeros(len(b))
        b = b / self._moving
        if self.method == "elimination":
            gains, losses = self._inverse(b.clip(min=0)), self._inverse((-b).clip(min=0))
            x, error = gains - losses, self._accuracy * (gains + losses)
        else:
            x, error = self._refine(b)
        _require_finite(x + error)
        if self.method == "krylov" and (b.min() >= 0 or b.max() <= 0):
            self._sharpen_small_entries(b, x, error)
        return x, error

    def visits(self, begin: Floats) -> Floats:
        """Return the expected steps spent in each state, given the chance of beginning there."""
        inverse = self._inverse_for_visits
        arrivals = inverse(begin, transposed=True)
        for _ in range(2 if self.method == "krylov" else 0):
            arrivals += inverse(begin - arrivals + arrivals @ self._moves, transposed=True)
        return np.asarray(arrivals.clip(min=0) / self._moving)

    @cached_property
    def _inverse_for_visits(self) -> Callable[..., Floats]:
        if self.method != "elimination" and (jumps := self._most_jumps.max()) > MOST_VISITED_JUMPS:
            try:
                return Elimination(self._moves, self._exits).solve
            except TooSlow:
                if jumps > 100 * MOST_VISITED_JUMPS:  # Up to there, nine digits are left.
                    raise
        return self._inverse

    def _refine(self, b: Floats) -> tuple[Floats, Floats]:
        x, krylov = self._inverse(b), self.method == "krylov"
        for _ in range(5):
            image, noise = self._apply(x)
            residual = b - image
            step = self._inverse(residual)
            # This is the residual of x + step before the sum is rounded, which is far smaller.
            image, step_noise = self._apply(step)
            left = abs(residual - image)
            noise += step_noise + self._rounding * abs(b)
            x = x + step
            if (left <= (noise.mean() if krylov else noise)).all():
                break
        slack = left + noise
        # An LU of A solves for a positive vector with a small relative error in every entry.
        error = 2 * abs(self._inverse(slack))
        if krylov:
            image, noise = self._apply(error)
            error += self._most_jumps * (slack - image + noise).max(initial=0)
        return x, error + EPSILON * abs(x)

    def _sharpen_small_entries(self, b: Floats, x: Floats, error: Floats) -> None:
        """Solve again for the entries that a Krylov method saw only beside far larger ones."""
        small = error > abs(x) * max(1e-11, 1e3 * error.max() / abs(x).max())
        if small.any() and not small.all():
            theirs = self._moves[small]
            onward = theirs[:, ~small]
            rest = Transient(theirs[:, small], self._exits[small] + onward.sum(axis=1))
            x[small], own_error = rest.solve(b[small] + onward @ x[~small])
            # All terms have one sign, so the others' relative error is passed on and no more.
            error[small] = own_error + abs(x[small]) * np.nanmax((error / abs(x))[~small])


def _require_finite(values: Floats) -> None:
    if not np.isfinite(values).all():
        raise Overflow(
            "the answer overflows: the chain takes more than about 1e290 steps to leave some "
            "state, or collects more than 1e308; use larger exit probabilities or smaller "
            "rewards, or sspkit.symbolic"
        )


def _fills_up(moves: Sparse, hubs: Bools) -> bool:
    """Tell whether a breadth-first search meets a front much wider than a flat grid has."""
    if hubs.any():
        moves = moves[~hubs][:, ~hubs]
    graph = (moves + moves.T).tocsr()
    _, part = csgraph.connected_components(graph, connection="strong")
    if len(part) <= ALWAYS_QUICK:
        return False
    largest = part == np.bincount(part).argmax()
    depth = steps_from(graph, np.arange(len(part)) == largest.argmax())[largest]
    return bool(np.bincount(depth.astype(int)).max() ** 2 > 20 * max(len(depth), ALWAYS_QUICK))


def _by_factors(factors: Any, order: Any, b: Floats, transposed: bool = False) -> Floats:
    x = np.empty(len(b))
    x[order] = factors.solve(b[order], "T" if transposed else "N")
    return x


def _krylov(matrix: Any, b: Floats, transposed: bool = False) -> Floats:
    """Solve roughly. The caller refines the answer and bounds its error."""
    scale, matrix = abs(b).max(), matrix.T if transposed else matrix
    if not 0 < scale < np.inf:
        return b.copy()
    b = b / scale
    # From a guess of 0, a b with few nonzero entries makes BiCGSTAB break down.
    guess = np.random.default_rng(0).random(len(b)) / len(b)
    x, _ = linalg.bicgstab(matrix, b, guess, rtol=1e-9, maxiter=1000)
    if not abs(b - matrix @ x).max() < 1e-3:
        x, _ = linalg.gcrotmk(matrix, b, rtol=1e-9, maxiter=50)
    return np.asarray(x * scale)
