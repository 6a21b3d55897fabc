"""Match the labels of a matrix's columns to those of its rows."""

import re
from collections.abc import Iterable

from sspkit.model import State, listed
from sspkit.readers.number_formats import is_whole, label, value
from sspkit.readers.readings import Labels, Table

#: What a label may carry to say which side it is on. R calls unnamed columns V1 or X1.
_FROM = re.compile(r"(?i)^(from|current)[ _:.]*(?=.)|[ _]\(?(from|t)\)?$")
_TO = re.compile(r"(?i)^(to|next)[ _:.]*(?=.)|[ _]\(?(to|t\+1)\)?$|^[VX](?=\d+$)")
#: A corner names the rows first, so to\from heads a transposed matrix.
_TO_FROM = re.compile(r"(?i)(to|next|target|destination|tomorrow|t\+1)([ _]\w+)? *[\\/|].+")
_DISTRIBUTION = re.compile(r"(?i)initial|stationary|steady|distribution|^(π|pi)[ _]?0?$")


def by_rows(table: Table) -> Table:
    """Transpose a table that says its rows are entered, unless only its rows add up."""
    rows, columns = table.rows, table.columns
    marked = _bare(rows, _TO) != rows and _bare(columns, _FROM) != columns
    if not (marked or _TO_FROM.fullmatch(table.corner)):
        return table
    places = ["a column of the file"] * len(columns)
    turned = Table(table.labels, "", columns, rows, places, table.cells.T, table.entries.T)
    return min(turned, table, key=Table.faults)


def states_of(
    table: Table, absorbing: Iterable[State], by_position: bool, labels: Labels | None
) -> tuple[list[State], list[State]]:
    """Return the state of each row and of each column, unless the labels leave that open."""
    rows, columns = table.rows, table.columns
    ordered = table.labels != "list"  # In a list of moves, the order means nothing.
    square = ordered and len(rows) == len(columns) > 1
    if by_position and not square:
        raise ValueError("by_position needs a square matrix; leave it out")
    given = [absorbing] if isinstance(absorbing, str | int) else absorbing
    named = [label(str(state)) for state in given]

    if set(rows).isdisjoint(columns):  # Look past From and To, letter case and leading zeros.
        left = _bare(rows, _FROM)
        spelling = {_key(state): state for state in left}
        entered = [spelling.get(_key(state), state) for state in _bare(columns, _TO)]
        distinct = len(spelling) == len(rows) and len(set(entered)) == len(columns)
        if set(left).isdisjoint(entered):  # A side that only counts was never named.
            by_position |= square and not named and (_counts(rows) or _counts(entered))
        elif distinct and set(named) != set(columns):
            rows, columns = left, entered
    if by_position:
        rows = columns = columns if _counts(rows) else rows
    if any(re.fullmatch(r"0\d+", str(state)) for state in rows + columns):  # 10 is like 01.
        rows, columns, named = [*map(str, rows)], [*map(str, columns)], [*map(str, named)]

    rowless, columnless = _lacking(columns, rows), _lacking(rows, columns)
    if unknown := _lacking(named, rowless):
        raise ValueError(
            f"absorbing names {listed(unknown)}, but those with no row are [{listed(rowless)}]"
        )
    if (columnless or named) and _lacking(rowless, named):
        no_column = f"there is no column for {listed(columnless)}, and " if columnless else ""
        position = ", or pass by_position=True if row n is column n" if square else ""
        raise ValueError(
            f"{no_column}there is no row for {listed(rowless)}. If a state has two labels, spell "
            f"them alike{position}. If those with no row are absorbing, pass "
            f"absorbing=[{listed(rowless, 50)}]"
        )
    for state in columnless if ordered and not labels else []:
        if _DISTRIBUTION.search(str(state)):
            raise ValueError(
                f'there is no column for {state!r}. Pass labels="both" if it is a state that is '
                "never entered; if it is a distribution, such as the start's, put # before it"
            )
    return rows, columns


def _bare(labels: list[State], affix: re.Pattern[str]) -> list[State]:
    """Take From or To off the labels, if all of them have it."""
    parts = [affix.subn("", str(state), count=1) for state in labels]
    return [label(text) for text, _ in parts] if all(found for _, found in parts) else labels


def _key(state: State) -> State:
    return value(str(state)) if is_whole(str(state)) else str(state).casefold()


def _counts(labels: list[State]) -> bool:
    """Tell whether labels merely count, from 0 as pandas does or from 1 as R does."""
    return any(labels == list(range(first, first + len(labels))) for first in (0, 1))


def _lacking(labels: Iterable[State], others: Iterable[State]) -> list[State]:
    present = set(others)
    return [state for state in labels if state not in present]
