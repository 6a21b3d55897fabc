"""Floor plans as text.

A block map has one character for each cell. A wall map draws thin walls between the cells,
which may be of any width::

    S..        +---+---+---+
    .#G        | S         |
               +   +---+   +
               |       | G |
               +---+---+---+
"""

import re
from dataclasses import replace
from textwrap import dedent
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sspkit.basics import Bools, checks
from sspkit.model import Cell, Map

Letters: TypeAlias = NDArray[np.str_]

MOST_CELLS = 4_000_000

#: The corners of thin walls. Micromouse collections draw them as o.
_POSTS = "+o"
_BLOCK_LEGEND = "a map has . or F (floor), # (wall), S (start), G (goal) and H (hole)"


def grid_shape(rows: int, columns: int) -> tuple[int, int]:
    """Return the shape of a grid, or refuse one that would not fit in a few gigabytes."""
    name = f"the number of cells in a {rows}×{columns} grid"
    checks.at_most(name, rows * columns, MOST_CELLS, "use a coarser grid")
    return rows, columns


def as_map(plan: "str | Map") -> Map:
    """Return a Map as it is, and parse anything else."""
    return plan if isinstance(plan, Map) else parse_map(plan)


def parse_map(text: str) -> Map:
    """Read a floor plan, for `maze` or `navigation`, from text.

    The text is a block map, a map with walls between cells, FrozenLake's letters or a Moving AI
    map. Blank lines around it, a common indent and trailing spaces do not count.

    Examples
    --------
    >>> parse_map("S..\\n.#G")
    <Map: 2×3, 5 free cells, 1 goal, 0 holes>
    """
    if not isinstance(text, str):
        raise ValueError(f"the map is {checks.shown(text)}; give its text, or read_map(path)")
    if re.fullmatch(r"[^\n]*\.(txt|map|csv)", text):
        raise ValueError(f"the map is {checks.shown(text)}; to read a file, use read_map(path)")
    drawing = Drawing.of(text)
    if drawing.lines[0].startswith("type "):
        return _moving_ai_map(drawing)
    if drawing.lines[0][0] in _POSTS:
        return _wall_map(drawing)
    cells = drawing.blocks(".F#SGH", _BLOCK_LEGEND)
    drawing.refuse_second_start(cells)
    return map_of_letters(cells)


class Drawing(NamedTuple):
    """Lines of text that know where they stood, so that an error can point there."""

    lines: list[str]
    first_line: int
    indent: int

    @classmethod
    def of(cls, text: str) -> "Drawing":
        given = [line.rstrip() for line in text.removeprefix("\ufeff").splitlines()]
        filled = [number for number, line in enumerate(given) if line]
        if not filled:
            raise ValueError("the map is empty; draw at least one cell")
        lines = dedent("\n".join(given[filled[0] : filled[-1] + 1])).split("\n")
        return cls(lines, filled[0] + 1, len(given[filled[0]]) - len(lines[0]))

    def unexpected(self, row: int, column: int, expected: str) -> ValueError:
        place = f"line {self.first_line + row}, column {self.indent + column + 1}"
        return ValueError(f"unexpected {self.lines[row][column]!r} at {place}: {expected}")

    def characters(self, allowed: str, legend: str) -> Letters:
        # An unknown character comes first, since it is often why a line has the wrong length.
        unknown = re.compile(f"[^{re.escape(allowed)}]")
        for row, line in enumerate(self.lines):
            if found := unknown.search(line):
                raise self.unexpected(row, found.start(), legend)
        width = len(self.lines[0])
        for row, line in enumerate(self.lines):
            if len(line) != width:
                raise ValueError(
                    f"the map is ragged: line {self.first_line + row} has {len(line)} "
                    f"characters, but line {self.first_line} has {width}; spaces at the end of a "
                    "line do not count, so draw the outer wall whole"
                )
        return np.array(self.lines).view("U1").reshape(len(self.lines), width)

    def blocks(self, allowed: str, legend: str) -> Letters:
        """Return the characters of a drawing that has one for each cell."""
        grid_shape(len(self.lines), len(self.lines[0]))
        return self.characters(allowed, legend)

    def refuse(self, wrong: Bools, expected: str) -> None:
        for row, column in np.argwhere(wrong)[:1].tolist():
            raise self.unexpected(row, column, expected)

    def refuse_second_start(self, drawn: Letters) -> None:
        for row, column in cells_marked(drawn, "S")[1:2]:
            raise self.unexpected(row, column, "a map has one start")


def _wall_map(drawing: Drawing) -> Map:
    posts = [column for column, character in enumerate(drawing.lines[0]) if character in _POSTS]
    grid_shape(len(drawing.lines) // 2, len(posts) - 1)
    drawn = drawing.characters(f"{_POSTS}-| .F#SGH", f"walls are + - |, and {_BLOCK_LEGEND}")
    height, width = drawn.shape
    gaps = np.diff(posts)
    if height < 3 or height % 2 == 0 or posts[-1] != width - 1 or not len(gaps) or min(gaps) < 2:
        raise ValueError(
            "a map with walls between cells needs a line like +--+--+ above, between and below "
            f"its rows of cells; check lines {drawing.first_line} and "
            f"{drawing.first_line + height - 1}"
        )
    edge_row, post = (np.arange(height) % 2 == 0)[:, None], np.isin(np.arange(width), posts)
    for where, allowed, expected in [
        (edge_row & post, f"{_POSTS}-| ", "a corner is + or o"),
        (edge_row & ~post, "- ", "between rows is - or a space"),
        (~edge_row & post, "| ", "between columns is | or a space"),
        (~edge_row & ~post, " .F#SGH", _BLOCK_LEGEND),
    ]:
        drawing.refuse(where & ~np.isin(drawn, [*allowed]), expected)
    drawing.refuse_second_start(drawn)

    # Each span between two posts must say one thing: wall or gap, and at most one mark.
    said = np.where(
        post | (~edge_row & np.isin(drawn, [".", "F"])), ord(" "), drawn.view(np.uint32)
    )
    span = np.maximum.reduceat(said, posts[:-1], axis=1).astype(np.uint32)
    differs = ~post & (said != np.repeat(span, [*gaps[:-1], gaps[-1] + 1], axis=1))
    drawing.refuse(edge_row & differs, "a wall between rows must run from one corner to the next")
    drawing.refuse(differs & (said != ord(" ")), "a cell holds one mark")
    spans = span.view("U1")
    right, below = drawn[1::2, posts[1:]] == "|", spans[2::2] == "-"
    return replace(map_of_letters(spans[1::2]), wall_right=right, wall_below=below)


def _moving_ai_map(drawing: Drawing) -> Map:
    header = [line.split() for line in drawing.lines[:4]]
    sizes = {line[0]: line[1] for line in header[1:3] if len(line) == 2 and line[1].isdecimal()}
    if sizes.keys() != {"height", "width"} or header[3:] != [["map"]] or len(drawing.lines) < 5:
        raise ValueError(
            f"from line {drawing.first_line}, a Moving AI map needs the lines 'type octile', "
            "'height N', 'width N' and 'map', and then its rows"
        )
    shape = grid_shape(int(sizes["height"]), int(sizes["width"]))
    body = Drawing(drawing.lines[4:], drawing.first_line + 4, drawing.indent)
    cells = body.blocks(".GS@OTW", "a Moving AI map has . G S (ground) and @ O T W (blocked)")
    if cells.shape != shape:
        raise ValueError(
            f"the header gives height {shape[0]} and width {shape[1]}, but the map has "
            f"{cells.shape[0]} rows of {cells.shape[1]}"
        )
    return Map.of_blocks(np.isin(cells, [*".GS"]))


def map_of_letters(letters: Letters) -> Map:
    """Return the block map that an array of #, S, G, H and any other letter for floor shows."""
    starts, goals, holes = (cells_marked(letters, mark) for mark in "SGH")
    return Map.of_blocks(letters != "#", starts[0] if starts else None, goals, holes)


def cells_marked(letters: Letters, mark: str) -> tuple[Cell, ...]:
    """Return the cells that hold a letter, row by row."""
    return tuple((row, column) for row, column in np.argwhere(letters == mark).tolist())
