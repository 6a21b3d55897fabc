"""Array types, and the few operations on ragged rows that the library is built from.

A ragged array is one flat array and an array ``first`` of offsets: row ``i`` is
``flat[first[i]:first[i + 1]]``, as in SciPy's CSR format.
"""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
#: Numbers as the user gave them: floats, or objects where any is a Fraction or from SymPy.
Numbers: TypeAlias = NDArray[Any]
Sparse: TypeAlias = sparse.csr_array

EPSILON = float(np.finfo(float).eps)

_Array = TypeVar("_Array")


def read_only(array: _Array) -> _Array:
    """Lock a dense or CSR array against writing, and return it."""
    given: Any = array
    for part in (given.data, given.indices, given.indptr) if sparse.issparse(given) else (given,):
        part.flags.writeable = False
    return array


class ReadOnly:
    """A base for dataclasses, which locks their arrays."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray | sparse.csr_array):
                read_only(value)


def offsets(lengths: Any) -> Ints:
    """Return ``first`` for rows of these lengths."""
    # 32 bits are enough for every model within the size limits, and SciPy then copies nothing.
    first = np.zeros(len(lengths) + 1, dtype=np.int32)
    np.cumsum(lengths, out=first[1:])
    return first


def row_of_each(first: Ints) -> Ints:
    """Return the row that each entry of a ragged array belongs to."""
    return np.repeat(np.arange(len(first) - 1), np.diff(first))


def entries_of(first: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the flat positions of all entries of ``rows``, and each one's place in ``rows``."""
    taken = offsets(first[rows + 1] - first[rows])
    place = row_of_each(taken)
    return np.arange(len(place)) + (first[rows] - taken[:-1])[place], place


def weighted_means(first: Ints, weights: Floats, values: Floats) -> Floats:
    """Return Σ weight · value for each row, whose weights sum to 1."""
    starts, terms = first[:-1], weights * values
    means = np.add.reduceat(terms, starts)
    # A fair bet must come out as exactly free, or repeating it would seem to pay for ever.
    means[abs(means) <= 4 * EPSILON * np.add.reduceat(abs(terms), starts)] = 0
    return np.clip(means, np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts))
