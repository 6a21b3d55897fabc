"""Match the labels of a matrix's columns to those of its rows."""

import re
from collections.abc import Iterable

from sspkit.model import State, listed
from sspkit.readers.number_formats import is_whole, label, value

#: What a label may carry to say which side it is on. R calls unnamed columns V1 or X1.
_FROM = re.compile(r"(?i)^(from|current)[ _:.]*(?=.)|[ _]\(?(from|t)\)?$")
_TO = re.compile(r"(?i)^(to|next)[ _:.]*(?=.)|[ _]\(?(to|t\+1)\)?$|^[VX](?=\d+$)")


def matched(
    rows: list[State],
    columns: list[State],
    absorbing: Iterable[State],
    by_position: bool,
    ordered: bool,
) -> tuple[list[State], list[State]]:
    """Return the state of each row and of each column, unless the labels leave that open."""
    square = ordered and len(rows) == len(columns) > 1
    if by_position and not square:
        raise ValueError("by_position needs a square matrix; leave it out")
    given = [absorbing] if isinstance(absorbing, str | int) else list(absorbing)
    named = {label(str(state)) for state in given}

    if set(rows).isdisjoint(columns) and not named >= set(columns):
        left, entered = _bare(rows, _FROM), _bare(columns, _TO)
        spelling = {_key(state): state for state in left}
        entered = [spelling.get(_key(state), state) for state in entered]
        if square and set(left).isdisjoint(entered) and (_counts(rows) or _counts(entered)):
            by_position = True  # One side was never named.
        elif (
            len(spelling) == len(rows)
            and len(set(entered)) == len(columns)
            and {*left} & {*entered}
        ):
            rows, columns = left, entered
    if by_position:
        rows = columns = columns if _counts(rows) else rows
    if any(re.fullmatch(r"0\d+", str(state)) for state in rows + columns):  # 10 is like 01.
        rows, columns, named = [*map(str, rows)], [*map(str, columns)], {*map(str, named)}

    rowless, columnless = _lacking(columns, rows), _lacking(rows, columns)
    if unknown := _lacking(named, rowless):
        raise ValueError(
            f"absorbing names {listed(unknown)}, but those with no row are [{listed(rowless)}]"
        )
    if (columnless or named) and _lacking(rowless, named):
        same = "spell them alike" + ", or pass by_position=True if row n is column n" * square
        raise ValueError(
            f"there is no column for {listed(columnless)}, and "
            * bool(columnless)
            + f"there is no row for {listed(rowless)}. If a state has two labels, {same}. If those "
            f"with no row are absorbing, pass absorbing=[{listed(rowless, 50)}]"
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
