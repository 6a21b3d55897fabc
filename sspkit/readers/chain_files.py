"""Read a transition matrix from a CSV file."""

import warnings
from collections import Counter
from collections.abc import Iterable

import numpy as np

from sspkit.basics import Floats, checks, progress
from sspkit.chain.markov import Chain
from sspkit.model import State
from sspkit.readers.number_formats import exact, near_total, rounding_explains
from sspkit.readers.readings import Labels, Table, find_table
from sspkit.readers.state_labels import by_rows, states_of
from sspkit.readers.text_files import FilePath, text_of

#: Up to this many nonzero entries stay exact. Symbolic work ends far below it.
MOST_EXACT = 20_000


def read_chain(
    path: FilePath,
    *,
    absorbing: Iterable[State] = (),
    by_position: bool = False,
    labels: Labels | None = None,
    comment: str = "#",
) -> Chain:
    """Read a Markov chain from a matrix saved as text, or from a list under From,To,Prob.

    A row is the state that is left. Cells may hold decimals, percentages or fractions, and an
    empty one is 0. Where rows and columns both have labels, the columns may come in any order,
    and a state with no row is absorbing and comes last. With no labels the states are 0, 1, 2, …
    A file that can be read in two ways is refused, with the argument that settles it.

    Parameters
    ----------
    path
        The file, found as `data_path` finds it, with at most 3,000 states.
    absorbing
        The states that have no row. It is needed if some other state has no column.
    by_position
        Take row n and column n for one state, however their labels differ.
    labels
        Where the labels are: "both", "above", "left" or "none".
    comment
        What a line to be ignored begins with, or "" to read every line.

    Warns
    -----
    UserWarning
        If a row misses 1 only by the rounding of its printed digits, and by at most 2%. That
        row is divided by its sum. Any other miss is a ValueError that names the row.

    Examples
    --------
    >>> degree = read_chain("degree.csv")
    >>> degree["year 1", "year 2"], degree["graduated", "graduated"]
    (0.75, 1.0)
    """
    with text_of(path) as text:
        try:
            table = find_table(text, labels, comment)
        except ValueError as error:
            hint = f'; lines that begin with {comment} are left out, unless comment=""'
            raise ValueError(f"{error}{hint if comment and comment in text else ''}") from None
        _require_chances(table)
        table = by_rows(table)
        rescaled = _rounded_rows(table)
        rows, columns = states_of(table, absorbing, by_position, labels)
    if rescaled:
        more = f" and {len(rescaled) - 20:,} more" if rescaled[20:] else ""
        rounded = ", ".join(rescaled[:20]) + more
        warnings.warn(f"rescaled rows that miss 1 by rounding: {rounded}", stacklevel=2)

    index = {state: i for i, state in enumerate(dict.fromkeys(rows + columns))}
    keep_exact = np.count_nonzero(table.entries) <= MOST_EXACT
    matrix = np.eye(len(index), dtype=object if keep_exact else float)
    matrix[: len(rows)] = 0
    places = np.array([index[state] for state in columns])
    for row, (cells, entries) in enumerate(zip(table.cells, table.entries, strict=True)):
        used = np.flatnonzero(entries)
        given = np.array([*map(exact, cells[used])]) if keep_exact else entries[used]
        matrix[row, places[used]] = given / given.sum()
    chain = Chain(matrix, index)
    vars(chain).update(made_absorbing=chain.states[len(rows) :])
    return chain


def _require_chances(table: Table) -> None:
    """Refuse a label that stands twice, and an entry that is no probability."""
    for side, names in ("column", table.columns), ("row", table.rows):
        for twice in [name for name, count in Counter(names).items() if count > 1][:1]:
            raise ValueError(
                f"the {side} {twice!r} occurs twice; give each its own label, or head a list of "
                "moves From,To,Prob"
            )
    for row, column in np.argwhere(~(table.entries >= 0))[:1].tolist():
        raise ValueError(
            f"row {checks.shown(table.rows[row])} ({table.places[row]}) has "
            f"{checks.shown(table.cells[row, column])} in column {table.columns[column]!r}; it "
            "must be a probability, such as 0.25, 25% or 1/4 (which a spreadsheet turns into a "
            "date, unless the cell is set to text)"
        )


def _rounded_rows(table: Table) -> list[str]:
    """Name the rows that miss 1 by rounding, and refuse those that miss it by more."""
    sums, total, rounded = table.entries.sum(axis=1), table.total(), []
    missed = abs(sums / total - 1) > checks.ROUNDING
    for row in progress(np.flatnonzero(missed).tolist(), "Checking"):
        name, excess = f"row {checks.shown(table.rows[row])}", sums[row] - total
        if not rounding_explains(table.cells[row], total, excess):
            advice = _advice(table.entries, row, total)
            raise ValueError(
                f"{name} ({table.places[row]}) sums to {sums[row]:.10g}, not {total}; {advice}"
            )
        rounded.append(f"{name} (sum {sums[row]:.10g})")
    return rounded


def _advice(entries: Floats, row: int, total: int) -> str:
    if near_total(entries.sum(axis=0)).all() and not near_total(entries.sum(axis=1)).all():
        return "the columns do add up, so transpose it: a row is the state that is left"
    if not entries[row].any():
        return f"for an absorbing state, put {total} in its own column"
    if near_total(entries[:, -1:]).all():
        return "if the last column holds totals, delete it"
    if total == 1 and (entries == entries.round()).all():
        return "if these are counts, divide each row by its sum"
    return "a row is rescaled only if rounding its printed digits explains the miss, up to 2%"
