"""Markov chains, and the chain G^π that a policy induces on an MDP."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from sspkit.basics import Ints, Numbers, Sparse, checks, counted, html_table, read_only, text
from sspkit.basics.arrays import entries_of, row_of_each
from sspkit.basics.display import MOST_ROWS
from sspkit.basics.exact_numbers import exactly
from sspkit.model import MDP, Layout, Policy, State, States, listed
from sspkit.model.matrices import TRANSPOSED, nonzero_rows, without_labels

#: Turns given numbers into the kind that a method computes with: floats, or exact ones.
Reader: TypeAlias = Callable[[Numbers], Numbers]
#: (row, column, probability). Terms with the same row and column add up to one entry.
Terms: TypeAlias = tuple[Ints, Ints, Numbers]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Chain:
    """A Markov chain. ``chain[s, t]`` is the chance that the state after ``s`` is ``t``.

    Parameters
    ----------
    matrix
        Nested lists, an array, a DataFrame, or a SciPy sparse or SymPy matrix, whose rows sum
        to 1. Fractions and symbols are kept as they are, for `sspkit.symbolic`.
    states
        A label for each row. If left out, they are a DataFrame's own, or else 0, 1, 2, …

    Attributes
    ----------
    states
        The labels, in the order of the rows of `matrix`.
    layout
        The geometry of the grid world that the chain came from, or None.
    made_absorbing
        The states that `read_chain` made absorbing, because the file had no row for them.

    Examples
    --------
    >>> weather = Chain([[0.9, 0.1], [0.5, 0.5]], states=["sun", "rain"])
    >>> weather["rain", "sun"]
    0.5
    """

    states: States
    layout: Layout | None
    #: The chain's nonzero terms, computed in the kind of number that a reader gives.
    terms: Callable[[Reader], Terms]
    made_absorbing: tuple[State, ...] = ()

    def __init__(self, matrix: Any, states: Iterable[State] | None = None) -> None:
        if isinstance(states, set | frozenset):
            raise ValueError("states is a set, which has no order; give a list, one for each row")
        if not isinstance(states, Iterable | None):
            raise ValueError(f"states is {checks.shown(states)}; give a list, one for each row")
        matrix, own = without_labels(matrix)
        states = own if states is None else states
        labels = None if states is None else States(states)
        if own and labels and labels != own and set(labels) == set(own):
            raise ValueError("states puts the table's own labels in another order; leave it out")
        first, columns, entries = nonzero_rows(matrix, "the matrix")
        size = len(first) - 1
        labels = States(range(size)) if labels is None else labels
        if len(labels) != size:
            raise ValueError(f"the matrix has {size} rows, but states has {len(labels)} labels")
        chances = checks.distributions(
            first,
            entries,
            lambda row: f"row {labels[row]!r} of the matrix",
            lambda entry: f"going to {labels[columns[entry]]!r}",
            TRANSPOSED,
        )
        terms = partial(_matrix_terms, first, read_only(columns), read_only(chances))
        vars(self).update(states=labels, layout=None, terms=terms)

    @cached_property
    def matrix(self) -> Sparse:
        """The transition matrix, as a read-only SciPy CSR array of floats."""
        rows, columns, probabilities = self.terms(checks.as_floats)
        matrix = sparse.csr_array(
            (probabilities, (rows.astype(np.int32), columns)), shape=(len(self.states),) * 2
        )
        matrix.eliminate_zeros()
        return read_only(matrix)

    @cached_property
    def _symbolic_entries(self) -> dict[tuple[int, int], Any] | None:
        rows, columns, probabilities = self.terms(np.asarray)
        if probabilities.dtype != object or not any(map(checks.has_symbols, probabilities)):
            return None
        with suppress(ValueError):  # Floats that are not simple fractions are shown as they are.
            rows, columns, probabilities = self.terms(exactly)
        entries: dict[tuple[int, int], Any] = {}
        for row, column, probability in zip(rows, columns, probabilities, strict=True):
            entries[row, column] = entries.get((row, column), 0) + probability
        return entries

    def __getitem__(self, move: tuple[State, State]) -> Any:
        if not isinstance(move, tuple) or len(move) != 2:
            raise ValueError(f"chain[{checks.shown(move)}] needs two states: chain[from, to]")
        row, column = self.states.index(move[0]), self.states.index(move[1])
        if self._symbolic_entries is not None:
            return self._symbolic_entries.get((row, column), 0)
        return float(self.matrix[row, column])

    def __repr__(self) -> str:
        note = f"; made absorbing for want of a row: {listed(self.made_absorbing)}"
        return f"<Chain: {counted(len(self.states), 'state')}{note if self.made_absorbing else ''}>"

    def _repr_html_(self) -> str:
        shown = self.states[:MOST_ROWS]
        more = ["…"] * (len(shown) < len(self.states))
        rows = ([s, *(text(self[s, t] or "·") for t in shown), *more] for s in self.states)
        return html_table(repr(self)[1:-1], ["from \\ to", *shown, *more], rows)


def require_chain(chain: Any) -> Chain:
    """Return a Chain, and refuse anything else."""
    if not isinstance(chain, Chain):
        raise ValueError(
            f"the chain is {checks.shown(chain)}; give Chain(matrix) or induced_chain(mdp, policy)"
        )
    return chain


def _matrix_terms(first: Ints, columns: Ints, chances: Numbers, read: Reader) -> Terms:
    return row_of_each(first), columns, read(chances)


def induced_terms(mdp: MDP, policy: Policy, read: Reader) -> Terms:
    """Return a term π(s, a) · P(s′ | s, a) of G^π[s, s′] for each way to get from s to s′."""
    pairs = mdp.pairs
    used = np.flatnonzero(policy.given != 0)  # the pairs (s, a) with π(s, a) > 0
    outcomes, pair = entries_of(pairs.first_outcome, used)
    state = row_of_each(pairs.first)[used]
    pi, p = read(policy.given[used]), read(pairs.probability[outcomes])
    return state[pair], pairs.next_state[outcomes], pi[pair] * p


def induced_chain(mdp: MDP, policy: Mapping[State, Any]) -> Chain:
    """Return the Markov chain that an agent follows under a fixed policy.

    .. math:: G^\\pi_{ss'} = \\sum_a \\pi(s, a) \\, P(s' \\mid s, a)

    A terminal is absorbing. This is equation 2 of Davis and Arel. `induced_terms` lists the
    terms of the sum when they are first needed, in floats or exactly.

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.

    Examples
    --------
    >>> go = [(0.5, "a", -1), (0.5, "end", -1)]
    >>> mdp = MDP({"a": {"wait": [(1, "a", -1)], "go": go}}, terminals=["end"])
    >>> induced_chain(mdp, Policy.uniform(mdp)).matrix.toarray()
    array([[0.75, 0.25],
           [0.  , 1.  ]])
    """
    terms = partial(induced_terms, mdp, Policy(mdp, policy))
    chain = Chain.__new__(Chain)
    vars(chain).update(states=mdp.states, layout=mdp.layout, terms=terms)
    return chain
