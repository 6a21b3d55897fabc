"""An absorbing chain in canonical form, and its moments to full relative accuracy."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Bools, Floats, Ints, Numbers, Sparse, counted, read_only
from sspkit.basics.arrays import offsets, row_of_each
from sspkit.chain.graph import steps_from
from sspkit.model import GridStates, States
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
    A live state is ``in_target`` only if the chain can start there.
    ``places`` numbers the live states so that, on a grid, like moves have like offsets.
    """

    moves: Sparse
    arrives: Floats
    strays: Floats
    start: Floats
    arrived: float
    strayed: float
    in_target: Bools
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
    def chances(self) -> Floats:
        """The chance of arriving from each live state."""
        return self.solve(self.arrives)

    @cached_property
    def fate(self) -> tuple[float, float]:
        """The chances of arriving and of never arriving, each to its own relative accuracy."""
        if self.sure:
            return 1.0, 0.0
        reach = self.arrived + self.start @ self.chances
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
        live = self.chances > 1e-300  # The rest have underflowed, and carry no weight.
        h, moves = self.chances[live], submatrix(self.moves, live)
        moves.data *= h[moves.indices] / h[row_of_each(moves.indptr)]
        arrives, start = self.arrives[live] / h, self.start[live] * h / reach
        labels = self.in_target[live], self.places[live]
        return Absorbing(moves, arrives, 0 * h, start, self.arrived / reach, 0.0, *labels)

    def counted_from_0(self) -> "Absorbing":
        """Return the same, except that a start in an absorbing target has arrived at step 0."""
        arrived = float(self.start[self.in_target].sum())
        return replace(self, start=self.start * ~self.in_target, arrived=arrived)

    def extreme(self, greatest: bool) -> float:
        """Return the least or the greatest time of arrival. A cycle makes the greatest inf."""
        moves, size = self.moves, len(self.start)
        if not greatest:
            steps = steps_from(moves, self.start > 0)[self.arrives > 0]
            return 0.0 if self.arrived else float(steps.min(initial=np.inf)) + 1
        parts = csgraph.connected_components(moves, connection="strong")[0] if size else 0
        if parts < size or moves.diagonal().any():
            return math.inf
        following, most = dict(enumerate(moves.tolil().rows)), [0] * size
        for state in TopologicalSorter(following).static_order():
            most[state] = 1 + max((most[s] for s in following[state]), default=0)
        return max((most[s] for s in np.flatnonzero(self.start)), default=0)

    def for_stepping(self) -> tuple[Numbers, Sparse, Numbers]:
        """Return ``start``, ``moves`` transposed and ``arrives``, laid out for speed."""
        moves, places, size = self.moves.tocoo(), self.places, self.places.max(initial=0) + 1
        left, entered = places[moves.row], places[moves.col]
        # A grid's matrix has few diagonals, and is much quicker to apply along them.
        if self.sure and 0 < len(np.unique(left - entered)) <= min(100, 3 * moves.nnz / size):
            onward = sparse.coo_array((moves.data, (entered, left)), (size, size)).todia()
            return np.bincount(places, self.start), onward, np.bincount(places, self.arrives)
        # One more state keeps whatever has strayed.
        strays, stays = sparse.coo_array(self.strays[None]), sparse.eye_array(1)
        onward = sparse.block_array([[moves.T, None], [strays, stays]], format="csr")
        return np.append(self.start, self.strayed), onward, np.append(self.arrives, 0)


def live_part(
    states: States, live: Bools, target: Bools, x: Floats, G_tilde: Sparse, g: Floats
) -> Absorbing:
    """Keep only the live states. Mass that goes to any other has strayed for good."""
    grid = states.index_at.ravel() >= 0 if isinstance(states, GridStates) else None
    return Absorbing(
        moves=submatrix(G_tilde, live),
        arrives=g[live],
        strays=(G_tilde @ ~live)[live],
        start=x[live],
        arrived=0.0,
        strayed=float(x[~live].sum()),
        in_target=target[live],
        places=np.flatnonzero(live) if grid is None else np.flatnonzero(grid)[live],
    )
