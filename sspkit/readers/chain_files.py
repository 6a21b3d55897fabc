"""Read a transition matrix from a CSV file."""

import warnings
from collections.abc import Iterable

import numpy as np

from sspkit.basics import Floats, checks, progress
from sspkit.chain.markov import Chain
from sspkit.model import State
from sspkit.readers.matrix_lines import matrix_lines
from sspkit.readers.matrix_tables import Labels, Table, best_table
from sspkit.readers.number_formats import MOST_MISS, exact, near_total, rounding_explains
from sspkit.readers.state_labels import matched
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
    and a state with no row is absorbing. A file that can be read in two ways is refused, with
    the argument that settles it.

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

    Returns
    -------
    Chain
        Its states are the rows' labels, then those of columns with no row; or 0, 1, 2, … if
        there are none. A label that is a whole number becomes an int, unless some are like 01.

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
        found = matrix_lines(text, comment)
        table = best_table(found, labels)
        rescaled = _rounded_rows(table)
        rows, columns = matched(table.rows, table.columns, absorbing, by_position, found.ordered)
    if rescaled:
        more = f" and {len(rescaled) - 20:,} more" * (len(rescaled) > 20)
        warnings.warn(
            f"rescaled rows that miss 1 by rounding: {', '.join(rescaled[:20])}{more}", stacklevel=2
        )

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


def _rounded_rows(table: Table) -> list[str]:
    """Name the rows that miss 1 by rounding, and refuse any other that is no distribution."""

    def name(row: int) -> str:
        return f"row {checks.shown(table.rows[row])} (line {table.line_numbers[row]})"

    for row, column in np.argwhere(~(table.entries >= 0))[:1].tolist():
        raise ValueError(
            f"{name(row)} has {checks.shown(table.cells[row, column])} in column "
            f"{checks.shown(table.columns[column])}; it must be a probability, such as 0.25, 25% "
            "or 1/4 (which a spreadsheet turns into a date, unless the cell is set to text)"
        )
    (misses, total), rounded = table.misses(), []
    for row in progress(np.flatnonzero(abs(misses) > checks.ROUNDING * total).tolist(), "Checking"):
        near, found = abs(misses[row]) <= MOST_MISS * total, f"{total + misses[row]:.10g}"
        if not (near and rounding_explains(table.cells[row], total, misses[row])):
            advice = _advice(table.entries, row, total)
            raise ValueError(f"{name(row)} sums to {found}, not {total}; {advice}")
        rounded.append(f"row {checks.shown(table.rows[row])} (sum {found})")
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
