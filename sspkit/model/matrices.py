"""Read transition matrices, in any form that users hold them, into checked sparse rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sspkit.basics import Floats, Ints, Numbers, checks
from sspkit.basics.arrays import entries_of, offsets, row_of_each
from sspkit.model.states import State, listed
from sspkit.model.table import Pairs

#: The usual reason why the rows of a matrix do not sum to 1.
TRANSPOSED = "; a row is the state that is left, so if the columns sum to 1, transpose the matrix"


class Rows(NamedTuple):
    """The nonzero entries of a square matrix, as ragged rows."""

    first: Ints
    column: Ints
    probability: Numbers


def without_labels(matrix: Any, name: str = "the matrix") -> tuple[Any, list[State] | None]:
    """Split a table such as a DataFrame into its entries, columns in the rows' order, and labels.

    Any other matrix comes back as it is, with no labels.
    """
    if not (hasattr(matrix, "index") and hasattr(matrix, "columns")):
        return matrix, None
    rows, columns, entries = list(matrix.index), list(matrix.columns), np.asarray(matrix)
    # As text, since pandas reads the labels 1, 2 from a file as ints on the left and text above.
    place = {str(label): i for i, label in enumerate(columns)}
    if len(rows) == len(columns) == len(place) and place.keys() == set(map(str, rows)):
        return entries[:, [place[str(label)] for label in rows]], rows
    for numbered, named in (rows, columns), (columns, rows):
        if numbered == list(range(len(named))) and all(isinstance(label, str) for label in named):
            return entries, named
    raise ValueError(
        f"the rows of {name} are labelled {listed(rows)}, but its columns {listed(columns)}; "
        "give each state one row and one column"
    )


def nonzero_rows(matrix: Any, name: str) -> Rows:
    """Copy nested lists, an array, a SciPy sparse matrix or a SymPy matrix, if it is square."""
    if sparse.issparse(matrix):
        _require_square(matrix.shape, name)
        copy = sparse.csr_array(matrix, copy=True)
        copy.sum_duplicates()
        copy.eliminate_zeros()
        return Rows(offsets(np.diff(copy.indptr)), copy.indices.astype(np.int32), copy.data)
    if hasattr(matrix, "free_symbols"):
        matrix = matrix.tolist()
    if isinstance(matrix, Iterator):
        matrix = list(matrix)
    if isinstance(matrix, Sequence):
        for i, row in enumerate(matrix):
            if not isinstance(row, Sized) or len(row) != len(matrix):
                raise ValueError(
                    f"row {i} of {name} is {checks.shown(row)}; a square matrix with "
                    f"{len(matrix)} rows needs {len(matrix)} entries in each"
                )
    # As objects, one stray string cannot turn every number into text.
    dense = np.asarray(matrix, dtype=object if isinstance(matrix, Sequence) else None)
    if not dense.ndim:
        raise ValueError(
            f"{name} is {checks.shown(matrix)}; give a list of rows, an array, or a SciPy or "
            "SymPy matrix"
        )
    _require_square(dense.shape, name)
    rows, columns = np.nonzero(dense != 0)
    first = offsets(np.bincount(rows, minlength=len(dense)))
    return Rows(first, columns.astype(np.int32), dense[rows, columns])


def _require_square(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise ValueError(f"{name} has shape {shape}; it must be square, with at least one row")


def pairs_from_arrays(P: Any, R: Any) -> Pairs:
    """Read pymdptoolbox's layout. A state that only loops, for free, becomes a terminal."""
    matrices = isinstance(P, Iterable) and not (isinstance(P, Mapping) or sparse.issparse(P))
    if not (matrices and (P := list(P))):
        raise ValueError("P must hold one square matrix for each action: P[a][s, s′]")
    blocks = [nonzero_rows(without_labels(m, f"P[{a}]")[0], f"P[{a}]") for a, m in enumerate(P)]
    size, width = len(blocks[0].first) - 1, len(blocks)
    R = _rewards(R, size, width)

    allowed, rewards = np.ones((size, width), dtype=bool), []
    for a, block in enumerate(blocks):
        if len(block.first) - 1 != size:
            raise ValueError(f"P[{a}] has {len(block.first) - 1} states, but P[0] has {size}")
        state = row_of_each(block.first)
        reward = R[a][state, block.column] if R[a].ndim == 2 else R[a][state]
        allowed[state[reward == -np.inf] if R[a].ndim == 2 else R[a] == -np.inf, a] = False
        for entry in np.flatnonzero(allowed[state, a] & ~np.isfinite(reward))[:1]:
            checks.finite(f"the reward of state {state[entry]}, action {a}", reward[entry])
        rewards.append(reward)
    for s in np.flatnonzero(~allowed.any(axis=1))[:1]:
        raise ValueError(f"every action of state {s} has the reward -inf; allow at least one")

    # Stacked, the rows run action by action. Pairs run state by state.
    state, action = np.nonzero(allowed)
    stacked = offsets(np.concatenate([np.diff(block.first) for block in blocks]))
    entries, pair = entries_of(stacked, action * size + state)
    first = offsets(np.bincount(pair, minlength=len(state)))
    column = np.concatenate([block.column for block in blocks])[entries]
    reward = np.concatenate(rewards)[entries]
    probability = checks.distributions(
        first,
        np.concatenate([block.probability for block in blocks])[entries],
        lambda row: f"row {state[row]} of P[{action[row]}]",
        lambda entry: f"going to {column[entry]}",
        TRANSPOSED,
    )

    terminal = np.ones(size, dtype=bool)
    terminal[state[pair][(column != state[pair]) | (reward != 0)]] = False
    kept = ~terminal[state] | (action == allowed.argmax(axis=1)[state])  # One pair to a terminal.
    return Pairs(
        action_names=tuple(range(width)),
        first=offsets(np.bincount(state[kept])),
        action=np.where(terminal[state], -1, action)[kept],
        first_outcome=offsets(np.diff(first)[kept]),
        next_state=column[kept[pair]],
        probability=probability[kept[pair]],
        reward=reward[kept[pair]],
    )


def _rewards(R: Any, size: int, width: int) -> Sequence[Floats]:
    """Return, for each action, a reward for each state or a matrix of them."""
    try:
        R = R.toarray() if sparse.issparse(R) else R
        if any(map(sparse.issparse, R)):
            R = [sparse.csr_array(matrix, dtype=float) for matrix in R]
            shape = (len(R), *max((matrix.shape for matrix in R), key=(size, size).__ne__))
        else:
            R = np.asarray(R, dtype=float)
            shape = R.shape
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"R must be an array of numbers: {error}") from None
    if shape not in ((size,), (size, width), (width, size, size)):
        raise ValueError(
            f"R has shape {shape}; for this P it must be R[s, a] of shape {(size, width)}, "
            f"R[s] of shape {(size,)} or R[a][s, s′] of shape {(width, size, size)}"
        )
    return [R] * width if len(shape) == 1 else list(R.T if len(shape) == 2 else R)
