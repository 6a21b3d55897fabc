"""An absorbing chain in canonical form, and its moments to full relative accuracy."""

import math
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Bools, Floats, Ints, Sparse, counted, read_only
from sspkit.basics.arrays import offsets, row_of_each
from sspkit.chain.graph import steps_from
from sspkit.numerics.linear import Transient


def without_columns(matrix: Sparse, columns: Bools) -> Sparse:
    """Return a matrix with zeros in the marked columns."""
    entries = matrix.data * ~columns[matrix.indices]
    return sparse.csr_array((entries, matrix.indices, matrix.indptr), matrix.shape)


def submatrix(matrix: Sparse, states: Bools) -> Sparse:
    """Return ``matrix[states][:, states]`` with no stored zeros, several times as quickly."""
    rows, place = row_of_each(matrix.indptr), offsets(states)
    kept = states[rows] & states[matrix.indices] & (matrix.data > 0)
    first = offsets(np.bincount(rows[kept], minlength=len(states))[states])
    parts = matrix.data[kept], place[matrix.indices[kept]], first
    return sparse.csr_array(parts, (place[-1],) * 2)


@dataclass(frozen=True, eq=False)
class Absorbing:
    """A chain cut down to the live states: those on some way from the start to the target.

    From each, one step ``moves`` to a live state, ``arrives``, or ``strays`` to where the target
    is out of reach. At step 0 the mass is split likewise: ``start``, ``arrived``, ``strayed``.
    ``places`` numbers the live states so that, on a grid, like moves have like offsets.
    """

    moves: Sparse
    arrives: Floats
    strays: Floats
    start: Floats
    arrived: float
    strayed: float
    places: Ints

    @cached_property
    def sure(self) -> bool:
        """Whether the chain arrives with probability 1."""
        return not (self.strayed or self.strays.any())

    @cached_property
    def _system(self) -> Transient:
        return Transient(self.moves, self.arrives + self.strays)

    def solve(self, b: Floats) -> Floats:
        """Return the x with x = b + moves · x: the expected sum of b over the states visited."""
        x, error = self._system.solve(b)
        if (error > 1e-6 * x + 1e-300).any():
            raise ValueError(
                f"the linear solve for {counted(len(x), 'state')} did not reach six digits; "
                "use a smaller model, or sspkit.simulate"
            )
        return read_only(x)

    @cached_property
    def means(self) -> Floats:
        """The expected number of steps from each live state."""
        return self.solve(np.ones(len(self.start)))

    @cached_property
    def _chances(self) -> Floats:
        return self.solve(self.arrives)

    @cached_property
    def fate(self) -> tuple[float, float]:
        """The chances of arriving and of never arriving, each to its own relative accuracy."""
        if self.sure:
            return 1.0, 0.0
        reach = self.arrived + self.start @ self._chances
        never = self.strayed + self.start @ self.solve(self.strays)
        return float(reach / (reach + never)), float(never / (reach + never))

    def variance(self, square: float, mean: float) -> float:
        """Return square − mean², or where that cancels, the sum of each step's own variance."""
        plain = square - mean**2
        if plain > square / 100:
            return plain
        moves, means, rows = self.moves, self.means, row_of_each(self.moves.indptr)
        deviations = moves.data * (1 + (means[moves.indices] - means[rows])) ** 2
        each = np.bincount(rows, deviations, len(means)) + self.arrives * (1 - means) ** 2
        total = self.start @ (self.solve(each) + (means - mean) ** 2) + self.arrived * mean**2
        # The terms are noise where some state's mean is too large to show a single step.
        return float(total) if abs(total - plain) <= 1e-12 * square else plain

    def given_arrival(self) -> "Absorbing":
        """Return the chain that those who arrive follow, which is Doob's h-transform."""
        if self.sure:
            return self
        reach = self.fate[0]
        if reach < 1e-280:
            raise ValueError(
                f"the chance of arriving is {reach:.3g}, so there is no arrival to condition on; "
                "choose a target that can be reached"
            )
        live = self._chances > 1e-300  # The rest have underflowed, and carry no weight.
        h, moves = self._chances[live], submatrix(self.moves, live)
        moves.data *= h[moves.indices] / h[row_of_each(moves.indptr)]
        arrives, start = self.arrives[live] / h, self.start[live] * h / reach
        return Absorbing(moves, arrives, 0 * h, start, self.arrived / reach, 0.0, self.places[live])

    def fewest_steps(self) -> float:
        """Return the least time of arrival that is possible."""
        steps = steps_from(self.moves, self.start > 0)[self.arrives > 0]
        return 0.0 if self.arrived else float(steps.min(initial=np.inf)) + 1

    def most_steps(self) -> float:
        """Return the greatest time of arrival, which is inf if the live states have a cycle."""
        moves, size = self.moves, len(self.start)
        parts = csgraph.connected_components(moves, connection="strong")[0] if size else 0
        if parts < size or moves.diagonal().any():
            return math.inf
        following, most = dict(enumerate(moves.tolil().rows)), [0] * size
        for state in TopologicalSorter(following).static_order():
            most[state] = 1 + max((most[s] for s in following[state]), default=0)
        return max(most, default=0)

    @cached_property
    def onward(self) -> tuple[Sparse, Ints]:
        """``moves`` transposed, in its quickest format, and each live state's row in that."""
        moves, places, size = self.moves, self.places, self.places.max(initial=0) + 1
        left, entered = places[row_of_each(moves.indptr)], places[moves.indices]
        # A grid's matrix has few diagonals, and is much quicker to apply along them.
        if 0 < len(np.unique(left - entered)) <= min(100, 3 * moves.nnz / size):
            return sparse.coo_array((moves.data, (entered, left)), (size, size)).todia(), places
        return moves.T.tocsr(), np.arange(moves.shape[0])
