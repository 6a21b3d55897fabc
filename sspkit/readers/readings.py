"""Find the matrix in a text.

The text is split into cells, and the comments, titles and notes around the numbers are set aside.
Labels then stand above, on the left, in both places or in neither, and each of these *readings*
is tried. If those whose rows add up agree, that is the matrix; if they differ, the user is asked.
If none adds up, the nearest is taken, so that the error names the row at fault.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from statistics import median_low
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sspkit.basics import Floats, counted, progress
from sspkit.model import State, listed
from sspkit.readers.number_formats import MOST_MISS, is_number, is_whole, label, near_total, value
from sspkit.readers.text_files import Line, declared_separator, split

Labels: TypeAlias = Literal["both", "above", "left", "none"]
Cells: TypeAlias = NDArray[np.object_]
#: A possible header, empty if there is none, and the line at which the rows would then begin.
Top: TypeAlias = tuple[list[str], int]

MOST_FILE_STATES = 3_000
#: The separator and the header are chosen from this many lines at the top.
_HEAD = 40
_SEPARATORS = "\t;,| "
_LIST_HEADER = (
    re.compile(r"(?i)(from|source|current|state)[ _]?(state|node)?"),
    re.compile(r"(?i)(to|target|next|destination)[ _]?(state|node)?"),
    re.compile(r"(?i)(transition[ _])?(p|probs?|probability|chance|weight|count)"),
)
#: What stands in for the cells that a short row lacks. It is no number, so it is reported.
_NO_CELL = "(no cell)"
_TOTALS = re.compile(r"(?i)(row |column |grand )?(totals?|sum(m?e|a)?|gesamt\w*|(over)?all|Σ|∑)")
_REMARKS = re.compile(r"(?i)notes?|remarks?|comments?|description")
_TOO_WIDE = (
    "labels belong in the first column, totals need the heading Total, and decimal commas need "
    "semicolons between the cells"
)


class Table(NamedTuple):
    """One reading of a file: its labels, and its entries both as printed and as numbers."""

    labels: Labels | Literal["list"]
    corner: str
    rows: list[State]
    columns: list[State]
    #: Where each row stands in the file, for messages.
    places: list[str]
    cells: Cells
    entries: Floats

    def total(self) -> int:
        """Return what a row should sum to: 1, or 100 for percentages with no sign."""
        return 100 if np.mean(abs(self.entries.sum(axis=1) / 100 - 1) <= MOST_MISS) >= 0.5 else 1

    def faults(self) -> float:
        """Return the share of rows that do not add up. Text and repeated labels count twice."""
        misses = abs(self.entries.sum(axis=1) / self.total() - 1)
        repeats = (len(set(self.rows)), len(set(self.columns))) != self.entries.shape
        return float(np.mean((misses > MOST_MISS) + 2 * np.isnan(misses)) + 2 * repeats)


def find_table(text: str, labels: Labels | None, comment: str) -> Table:
    """Return the one reading of a text that adds up, or else the nearest to it."""
    raw = text.splitlines(keepends=True)
    comments = _take_comments(raw, comment)
    separator = declared_separator(raw) or _separator(raw)
    if heading := _list_header([*islice(_cells(raw, separator), _HEAD)]):
        moves = (line for line in _cells(raw, separator) if line.number > heading[0])
        return _table_of_list(moves, heading[1])

    header, lines = _matrix_lines(_cells(raw, separator))
    tops: list[Top] = [([], 0), (lines[0].cells, 1)][: len(lines)]
    above = [said for number, said in comments.items() if number < lines[0].number and said.strip()]
    if header and labels not in ("left", "none"):
        tops = [(header, 0)]
    elif above:  # NumPy writes its header as a comment, and any text may stand in it.
        if separator in " \t" and "," in above[-1] and "\t" not in above[-1]:
            separator = ","
        tops[:0] = [(said.cells, 0) for said in _cells(above[-1:], separator) if said.filled[1:]]

    best, *others = sorted(_readings(lines, tops, labels), key=Table.faults)
    # Words with commas between them are labels, but with spaces they may be a title.
    settled = above and separator != " " and best.labels in ("above", "both")
    for other in [] if settled else others:
        if not other.faults() and other.columns != best.columns:
            raise ValueError(
                f'its columns may be {listed(best.columns)} (pass labels="{best.labels}"), or '
                f'{listed(other.columns)} (pass labels="{other.labels}")'
            )
    return best


def _take_comments(raw: list[str], mark: str) -> dict[int, str]:
    """Blank the comments, and return them by line. There are none if labels begin with the mark."""
    mark, comments = re.escape(mark), {}
    inner_label = re.compile(rf'([\t;,|]"?| "){mark}\w')
    if mark and not any(map(inner_label.search, raw[:_HEAD])):
        # The mark alone is a corner cell, and #N/A or #REF! is a spreadsheet's error.
        pattern = re.compile(rf' *("?)(?:{mark})++(?!"?[\t;,|]|N/A|[A-Z/0]+[!?])')
        for number, line in enumerate(raw, 1):
            if start := pattern.match(line):
                comments[number], raw[number - 1] = start[1] + line[start.end() :].strip(" "), ""
    return comments


def _cells(raw: list[str], separator: str) -> Iterator[Line]:
    lines = (Line(number, [*map(str.strip, cells)]) for number, cells in split(raw, separator))
    return (line for line in lines if any(line.cells))


def _separator(raw: list[str]) -> str:
    """Return the separator that shows a list, or parts the most lines into a label and numbers."""

    def score(separator: str) -> tuple[bool, int]:
        lines = [line for line in _cells(head, separator) if line.cells[1:]]
        rows = [len(line.filled) - 1 <= sum(map(is_number, line.cells)) > 0 for line in lines]
        return bool(_list_header(lines)), sum(rows)

    # A long line is cut just after a digit, where a part of a number is still a number.
    head = [r[:2000].rstrip("eE+-/.,") if r[2000:] else r for r in raw if r.strip()][:_HEAD]
    return max([s for s in _SEPARATORS if any(s in line for line in head)] or ",", key=score)


def _matrix_lines(given: Iterable[Line]) -> tuple[list[str], list[Line]]:
    """Return the words that head the matrix, if any, and the lines of numbers below them."""

    def is_row(line: Line) -> bool:  # A title may hold a year.
        numbers = [value(cell) for cell in line.cells if is_number(cell)]
        enough = len(line.cells) >= width - 1 and 2 * len(numbers) >= max(1, len(line.filled) - 1)
        return enough and (len(numbers) > 1 or numbers[0] <= 1000)

    def rows_named(i: int) -> int:
        return len({label(c) for c in lines[i].filled[1:] if not is_number(c)} & {*starts[i + 1 :]})

    lines: list[Line] = []
    for line in given:
        lines.append(line)
        _require_size(max(len(lines), len(line.filled)) - _HEAD)
    width = median_low([len(line.cells) for line in lines] or [0])
    starts = [label(line.filled[0]) for line in lines]
    numeric = [i for i, line in enumerate(lines[:_HEAD]) if is_row(line)]
    if not numeric:
        raise ValueError("it has no rows of numbers, nor a list under From,To,Prob")

    if numeric[-1] and rows_named(best := max(range(numeric[-1]), key=rows_named)):
        header, top = lines[best].cells, best + 1  # Whatever stands above it is a title.
    else:  # The line above the first row is a header if it has a word for each column.
        top, used = numeric[0], {p for i in numeric for p, c in enumerate(lines[i].cells) if c}
        words = lines[top - 1].filled if top else []
        wide = len(words) >= max(2, min(len(numeric), max(used) - min(used)))
        dated = re.fullmatch(r"[^\d\t]+\t(19|20)\d\d([-/].*)?", "\t".join(words))
        header = lines[top - 1].cells if wide and not dated else []

    rows = [line for line in lines[top:] if line.cells != header]  # Long tables repeat it.
    while rows and len(rows[-1].filled[0]) > 2 and _is_note(rows[-1], header):
        del rows[-1]
    if not rows or (len(rows) == 1 < len(lines) and not header):
        raise ValueError(f"line {lines[top].number} starts no matrix; check those near it")
    return header, rows


def _is_note(line: Line, labels: Container[str]) -> bool:
    """Tell a note, or a line of units, from a row that has lost its separators or its numbers."""
    if any(map(is_number, line.cells)) or line.filled[0] in labels:
        return False
    words = re.split(f"[{_SEPARATORS}\n]+", " ".join(line.filled))
    chances = sum(is_number(word) and value(word) <= 100 for word in words)
    return chances < (1 if words[0] in labels else 2)


def _readings(lines: list[Line], tops: list[Top], labels: Labels | None) -> list[Table]:
    """Return the readings that have the shape of a matrix, or say why the first has not."""
    places = [f"line {line.number}" for line in lines]
    cells = np.full((len(lines), max(len(line.cells) for line in lines)), _NO_CELL, dtype=object)
    entries = np.full(cells.shape, np.nan)
    for i, (_, row) in enumerate(progress(lines, "Reading")):
        cells[i, : len(row)], entries[i, : len(row)] = row, [*map(value, row)]

    tables, errors = [], []
    for header, top in tops:
        line = lines[top]  # It may hold units, with no label, or pandas' name for the index.
        if header and lines[top + 1 :] and not (line.cells[0] and line.filled[1:]):
            top += _is_note(line, header)
        first = cells[top:, (cells[top:] != "").any(axis=0).argmax()]
        kinds: list[Labels] = ["above", "both"] if header else ["none", "left"]
        if labels:
            kinds = [labels] if labels in kinds else []
        elif 2 * sum(map(is_number, first)) < np.count_nonzero(first != ""):
            del kinds[0]  # Words on the left are surely labels.
        for kind in kinds:
            try:
                tables.append(_cut(kind, header, places[top:], cells[top:], entries[top:]))
            except ValueError as error:
                errors.append(error)
    tables = [table for table in tables if labels or _may_be_labels(table)]
    if not tables:
        ask = 'pass labels="both", "above", "left" or "none", or head a list of moves From,To,Prob'
        raise errors[0] if errors else ValueError(f"it is not clear where its labels are; {ask}")
    return tables


def _cut(
    labels: Labels, header: list[str], places: list[str], cells: Cells, entries: Floats
) -> Table:
    """Cut the matrix out of the cells below a header, which may have empty columns beside it."""
    filled, left = (cells != "") & (cells != _NO_CELL), labels in ("left", "both")
    used = np.flatnonzero(filled.any(axis=0)).tolist()
    margin, corner, size, width = used[0], "", *cells.shape
    rows: list[State] = [label(cell) for cell in cells[:, margin]] if left else [*range(size)]
    if "" in rows:
        raise ValueError(f"{places[rows.index('')]} has no label, but other rows do")

    # The label of each column of the matrix, by its place in a line.
    named: dict[int, State] = {place: label(cell) for place, cell in enumerate(header) if cell}
    if not header:  # Empty columns are zeros if that makes the matrix square.
        start = 0 if width == size and not left else margin + left
        count = used[-1] + 1 - start
        if count < size <= width - start and (left or not start):
            count = size
        named = dict(enumerate(rows if count == size else range(count), start))
    elif left and margin in named:
        # R writes no corner, so its header is one cell short and begins with a state.
        first, *rest = named.values()
        shifted = first in rows and (len(header) < width or not is_number(str(first)))
        if first not in rest and (shifted or size == len(named) == used[-1] - margin):
            named = {place + 1: name for place, name in named.items()}
        else:
            corner = str(named.pop(margin))
    while header and named and _is_no_state(named, rows, entries):
        end, _ = named.popitem()
        used = [place for place in used if place < end]
    if labels == "both" and size > 1 and _TOTALS.fullmatch(str(rows[-1])):
        size -= rows[-1] not in named.values()

    for stray in [place for place in used[left:] if place not in named][:1]:
        row = int(filled[:, stray].argmax())
        found = f"{places[row]} has {cells[row, stray]!r} in cell {stray + 1}"
        raise ValueError(f"{found}, which is in no state's column; {_TOO_WIDE}")
    kept, columns = list(named), list(named.values())
    if max(kept, default=0) >= width:
        raise ValueError(f"the header has more cells than {places[0]} and those below it")
    if labels != "both" and size != len(columns):
        raise ValueError(
            f"the matrix has {counted(size, 'row')}, but {places[filled.sum(axis=1).argmax()]} has "
            f"{counted(len(columns), 'cell')}; it must be square, with its zeros written, unless "
            f"both sides have labels; {_TOO_WIDE}"
        )
    rows = rows[:size] if left else columns
    return Table(labels, corner, rows, columns, places, cells[:size, kept], entries[:size, kept])


def _is_no_state(named: dict[int, State], rows: list[State], entries: Floats) -> bool:
    """Tell whether the last column holds remarks or totals, as its heading and its cells show."""
    *others, last = named
    if _REMARKS.fullmatch(str(named[last])):
        return named[last] not in rows and not (entries[:, last:] > 0).any()
    if not _TOTALS.fullmatch(str(named[last])) or last >= entries.shape[1]:
        return False
    rest, totals = entries[0, others].sum(), entries[:, last]
    whole = (totals[:-1] > 0).all() and totals[-1] >= 0  # Else some row has lost a cell.
    needed = near_total(rest + totals[0])  # Then it is a state called Total.
    return bool(whole and not needed and abs(rest - totals[0]) <= totals[0] / 2)


def _may_be_labels(table: Table) -> bool:
    """Tell whether the numbers that a reading takes for labels can be anything but entries."""
    rows, columns = set(table.rows), set(table.columns)
    # Numbers that are not whole are labels only if both sides have them.
    for side in () if table.labels == "both" and rows <= columns else (rows, columns):
        numbers = [str(state) for state in side if is_number(str(state))]
        if 2 * len(numbers) >= len(side) and not all(map(is_whole, numbers)):
            return False
    if table.labels in ("none", "left") or not all(is_number(str(state)) for state in columns):
        return True
    if table.labels == "above":  # A line that adds up is a row, but 0,1 may be either.
        return table.columns == [0, 1] or not near_total(sum(value(str(s)) for s in columns))
    # Any line of numbers would pass for a corner and labels, so more must speak for it.
    square = len(rows) == len(columns) > 1
    if is_number(table.corner):
        return square and rows == columns
    return square or not rows.isdisjoint(columns)


def _list_header(lines: list[Line]) -> tuple[int, list[int]] | None:
    """Return the number of a line such as From,To,Prob, and the places of those three."""
    for i, (number, cells) in enumerate(lines[:-1]):
        names = [next(filter(pattern.fullmatch, cells[:_HEAD]), "") for pattern in _LIST_HEADER]
        # If the last two name rows as well, they are the states of a matrix.
        if all(names) and not any(line.filled[0] in names[1:] for line in lines[i + 1 :]):
            return number, [cells.index(name) for name in names]
    return None


def _table_of_list(lines: Iterable[Line], fields: list[int]) -> Table:
    """Lay out lines that each hold a state, the next state and the chance as a matrix."""
    rows: dict[State, dict[State, str]] = {}
    for line in lines:
        source, target, chance = ("".join(line.cells[field : field + 1]) for field in fields)
        if source and target and is_number(chance):
            row, entered = rows.setdefault(label(source), {}), label(target)
            if entered in row:
                raise ValueError(f"line {line.number} repeats the move from {source} to {target}")
            row[entered] = chance
            _require_size(max(len(rows), len(row)))
        elif target or not rows or not _is_note(line, rows):
            raise ValueError(f"line {line.number} needs a state, the next state and a probability")
    columns = list(dict.fromkeys(target for row in rows.values() for target in row))
    _require_size(len(columns))
    cells = np.array([[row.get(t, "") for t in columns] for row in rows.values()], dtype=object)
    places = ["the moves from it"] * len(rows)
    return Table("list", "", list(rows), columns, places, cells, np.vectorize(value)(cells))


def _require_size(states: int) -> None:
    if states > MOST_FILE_STATES:
        raise ValueError(f"the limit is {MOST_FILE_STATES:,} states; give Chain a sparse matrix")
