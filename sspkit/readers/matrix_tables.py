"""Tell a matrix's labels from its entries, by trying each place where labels can stand.

A reading is accepted only if its rows add up, and no other such reading differs from it.
"""

import re
from collections import Counter
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sspkit.basics import Floats, counted, progress
from sspkit.model import State, listed
from sspkit.readers.matrix_lines import MatrixLines
from sspkit.readers.number_formats import MOST_MISS, is_number, is_whole, label, near_total, value

Labels: TypeAlias = Literal["both", "above", "left", "none"]

#: What stands in for the cells that a short row lacks. It is no number, so it is reported.
NO_CELL = "(no cell)"
_TOTALS = re.compile(r"(?i)(row |column |grand )?(totals?|sum(m?e|a)?|gesamt\w*|(over)?all|Σ|∑)")
_REMARKS = re.compile(r"(?i)notes?|remarks?|comments?|description")
_TOO_WIDE = (
    "labels belong in the first column, totals need the heading Total, and decimal commas need "
    "semicolons between the cells"
)
_LIST = "a list of moves needs the header From,To,Prob"


class Table(NamedTuple):
    """One reading of a file: its labels, and its entries both as printed and as numbers."""

    line_numbers: list[int]
    cells: NDArray[np.object_]
    entries: Floats
    rows: list[State]
    columns: list[State]

    def misses(self) -> tuple[Floats, int]:
        """Return each row's sum less the total, and that total: 1, or 100 for bare percentages."""
        sums = self.entries.sum(axis=1)
        total = 100 if np.mean(abs(sums - 100) <= 100 * MOST_MISS) >= 0.5 else 1
        return sums - total, total

    def share_wrong(self) -> float:
        """Return the share of the rows that do not add up. One that holds text counts twice."""
        misses, total = self.misses()
        return float(np.mean(abs(misses) > MOST_MISS * total) + 2 * np.mean(np.isnan(misses)))

    def repeats(self) -> list[str]:
        """Name the labels that stand twice on one side."""
        sides = {"column": Counter(self.columns), "row": Counter(self.rows)}
        return [f"{kind} {s!r}" for kind, side in sides.items() for s in side if side[s] > 1]


def best_table(found: MatrixLines, labels: Labels | None) -> Table:
    """Return the one reading of these lines that makes sense, or else the nearest to it."""
    lines, header, comment_separator, hint, _ = found
    numbers = [line.number for line in lines]
    cells = np.full((len(lines), max(len(line.cells) for line in lines)), NO_CELL, dtype=object)
    entries = np.full(cells.shape, np.nan)
    for i, (_, row) in enumerate(progress(lines, "Reading")):
        cells[i, : len(row)], entries[i, : len(row)] = row, [*map(value, row)]

    # Each header that is possible, and how many of the lines it takes.
    tops: list[tuple[list[str] | None, int]] = [(header, 0)] if header else []
    if not header or comment_separator or labels in ("left", "none"):
        tops += [(None, 0), (lines[0].cells, 1)][: len(lines)]
    readings, errors = [], []
    for names, skip in tops:
        starts = cells[skip:, (cells[skip:] != "").any(axis=0).argmax()]
        words_on_left = 2 * sum(map(is_number, starts)) < np.count_nonzero(starts != "")
        for left, kind in enumerate(["above", "both"] if names else ["none", "left"]):
            if kind != labels and (labels or (words_on_left and not left)):
                continue
            try:
                table = _reading(numbers[skip:], cells[skip:], entries[skip:], names, left)
            except ValueError as error:
                errors.append(f"{error}{hint}")
            else:
                if labels or _may_be_labels(table, names or [], left):
                    faults = table.share_wrong() + 2 * bool(table.repeats())
                    readings.append((faults, kind, table, names is header))
    if not readings:
        ask = f'say where its labels are: labels="both", "above", "left" or "none"; {_LIST}'
        raise ValueError(errors[0] if errors else ask)
    (_, kind, best, headed), *others = sorted(readings, key=lambda reading: reading[0])
    if repeats := best.repeats():
        raise ValueError(f"the {repeats[0]} occurs twice; give each its own label; {_LIST}")
    if headed and comment_separator.strip(" "):  # One word for each column, and no sentence.
        return best
    for faults, other_kind, other, _ in others:
        if not faults and other.columns != best.columns:
            raise ValueError(
                f'its columns may be {listed(best.columns)} (pass labels="{kind}"), or '
                f'{listed(other.columns)} (pass labels="{other_kind}")'
            )
    return best


def _may_be_labels(table: Table, header: list[str], left: int) -> bool:
    """Tell whether what a reading takes for labels can be anything but probabilities."""
    rows, columns = set(table.rows), set(table.columns)
    for side in () if left and header and rows <= columns else (rows, columns):
        numbers = [str(state) for state in side if is_number(str(state))]
        if 2 * len(numbers) >= len(side) and not all(map(is_whole, numbers)):
            return False
    if not header or not all(is_number(str(state)) for state in columns):
        return True
    if not left:
        return table.columns == [0, 1] or not near_total(sum(value(str(s)) for s in columns))
    names = list(filter(None, header))
    if len(names) > len(columns) and is_number(names[0]):  # A number in the corner.
        return len(rows) > 1 and rows == columns
    return len(rows) == len(columns) > 1 or not (is_number(header[0]) or rows.isdisjoint(columns))


def _reading(
    numbers: list[int],
    cells: NDArray[np.object_],
    entries: Floats,
    header: list[str] | None,
    left: int,
) -> Table:
    """Cut out the matrix, given its header and how many columns, 0 or 1, hold its rows' labels."""
    filled = (cells != "") & (cells != NO_CELL)
    used = np.flatnonzero(filled.any(axis=0)).tolist()
    margin, size, width = used[0], *cells.shape
    rows: list[State] = [label(cell) for cell in cells[:, margin]] if left else [*range(size)]
    if "" in rows:
        raise ValueError(f"line {numbers[rows.index('')]} has no label, but other rows do")

    if header:
        named: dict[int, State] = {place: label(cell) for place, cell in enumerate(header) if cell}
        if left and (corner := named.pop(margin, None)) is not None:
            short = size == len(named) + 1 == used[-1] - margin
            if corner not in named.values() and (corner in rows or short):  # R writes no corner.
                named = {place + 1: name for place, name in ({margin: corner} | named).items()}
        last = max(named, default=0)
        remarks = _REMARKS.fullmatch(str(named.get(last))) and named[last] not in rows
        if remarks and not (entries[:, last:] > 0).any():
            del named[last]
            used = [place for place in used if place < last]
        for stray in [place for place in used[left:] if place not in named][:1]:
            row = int(filled[:, stray].argmax())
            raise ValueError(
                f"line {numbers[row]} has {cells[row, stray]!r} in cell {stray + 1}, which is in "
                f"no state's column; {_TOO_WIDE}"
            )
        if (last := max(named, default=0)) >= width:
            raise ValueError(f"the header has more cells than line {numbers[0]} and those below it")
        if _TOTALS.fullmatch(str(named.get(last))):
            *others, own = entries[0, list(named)]
            if near_total(own) and abs(sum(others) / own - 1) < 0.5:
                del named[last]
        if left and size > 1 and _TOTALS.fullmatch(str(rows[-1])):
            size -= rows[-1] not in named.values()
    else:
        start = 0 if width == size and not left else margin + left  # Empty cells may be zeros.
        count = used[-1] + 1 - start
        if count < size <= width - start and (left or not start):
            count = size
        named = dict(enumerate(rows if count == size else range(count), start))

    places, columns = list(named), list(named.values())
    if not (header and left) and size != len(columns):
        raise ValueError(
            f"the matrix has {counted(size, 'row')}, but line "
            f"{numbers[filled.sum(axis=1).argmax()]} has {counted(len(columns), 'cell')}; it must "
            f"be square, with its zeros written, unless both sides have labels; {_TOO_WIDE}"
        )
    rows = rows[:size] if left else columns
    return Table(numbers[:size], cells[:size, places], entries[:size, places], rows, columns)
