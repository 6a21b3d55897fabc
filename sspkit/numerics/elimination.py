"""Solve x = b + Q x without a subtraction, as Grassmann, Taksar and Heyman do.

Taking a state out of a chain sends those who would have entered it straight on to where they
would have gone next. That only adds and multiplies probabilities. The one difference, the
chance 1 − Q[s, s] of moving on, is found as the sum of the ways to move on. So every entry
keeps its relative accuracy, however rarely the chain leaves.

How accurate? By the matrix-tree theorem each x[s] is a ratio of two sums of positive products,
and a product takes at most one number from each row. So a relative error δ in the numbers of k
rows moves x by at most 2 k δ. The bound adds that up over the rows that each step rewrites.
"""

from itertools import count
from math import fsum

import numpy as np
from scipy import linalg, sparse

from sspkit.basics import EPSILON, Bools, Floats, Sparse, progress
from sspkit.basics.arrays import offsets, row_of_each

MOST_DENSE_STATES = 3_000
MOST_ENTRIES = 10_000_000


class TooSlow(ValueError):
    """A chain takes too long to leave for floats to follow it."""


def without_loops(moves: Sparse) -> Sparse:
    """Return a copy that has no diagonal and no stored zero."""
    rows = row_of_each(moves.indptr)
    keep = (rows != moves.indices) & (moves.data != 0)
    first = offsets(np.bincount(rows[keep], minlength=moves.shape[0]))
    columns = moves.indices[keep].astype(np.int32, copy=False)
    return sparse.csr_array((moves.data[keep].astype(float), columns, first), shape=moves.shape)


class Elimination:
    """A chain with every state taken out. ``moves`` has no diagonal.

    ``accuracy`` bounds the relative error of `solve` for a b with no negative entry.
    """

    def __init__(self, moves: Sparse, exits: Floats) -> None:
        self._rounds, ties = [], np.random.default_rng(0)
        self.accuracy = 8 * EPSILON * len(exits)  # The inputs have been rounded too.
        for _ in progress(count(), "eliminating states"):
            size = len(exits)
            if size <= MOST_DENSE_STATES and size**2 <= max(100**2, 10 * moves.nnz):
                break
            if moves.nnz > MOST_ENTRIES or size**2 <= 10 * moves.nnz:
                raise TooSlow(
                    f"this chain takes so long to leave that it needs an elimination, which would "
                    f"join up {size:,} states (the limit is {MOST_DENSE_STATES:,}); use a smaller "
                    "model, a discount below 1 or a policy that ends sooner"
                )
            gone = _independent_states(moves, ties)
            theirs, others = moves[gone], moves[~gone]
            stay = 1 / (exits[gone] + theirs.sum(axis=1))
            onward, into = sparse.diags_array(stay) @ theirs[:, ~gone], others[:, gone]
            self._rounds.append((gone, stay, onward, into))
            terms, longest = np.diff(into.indptr), np.diff(theirs.indptr).max(initial=0)
            self.accuracy += EPSILON * ((terms + longest + 3)[terms > 0].sum() + longest + 3)
            moves = without_loops(others[:, ~gone] + into @ onward)
            exits = exits[~gone] + into @ (stay * exits[gone])

        # What is left is dense. These are the LU factors of I − Q, with their signs off.
        rows, leaving = np.column_stack([moves.toarray(), exits]), np.empty(size)
        for s in progress(range(size), "eliminating states"):
            leaving[s] = fsum(rows[s, s + 1 :].tolist())
            rows[s + 1 :, s] /= leaving[s]
            rows[s + 1 :, s + 1 :] += np.outer(rows[s + 1 :, s], rows[s, s + 1 :])
        self._factors = -rows[:, :size]
        np.fill_diagonal(self._factors, leaving)
        self.accuracy += 3 * EPSILON * (np.count_nonzero(self._factors) + size)

    def solve(self, b: Floats, transposed: bool = False) -> Floats:
        """Return (I − Q)⁻¹ b, or the same for the transpose of Q."""
        collected = []
        for gone, stay, onward, into in self._rounds:
            collected.append(stay * b[gone])
            b = b[~gone] + (onward.T @ b[gone] if transposed else into @ collected[-1])
        x = linalg.lu_solve((self._factors, np.arange(len(b))), b, transposed, check_finite=False)
        for gone, stay, onward, into in reversed(self._rounds):
            rest, x = x, np.empty(len(gone))
            x[~gone] = rest
            x[gone] = collected.pop() + (stay * (into.T @ rest) if transposed else onward @ rest)
        return np.asarray(x)


def _independent_states(moves: Sparse, ties: np.random.Generator) -> Bools:
    """Mark states with few neighbours and no move between them: they can go all at once."""
    size, rows, columns = moves.shape[0], row_of_each(moves.indptr), moves.indices
    fill = np.diff(moves.indptr) * np.bincount(columns, minlength=size) + ties.random(size)
    chosen: Bools = fill <= 2 * np.median(fill)
    chosen[np.where(fill[rows] > fill[columns], rows, columns)] = False
    return chosen
