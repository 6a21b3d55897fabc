"""Read a floor plan from a file, as an editor or a spreadsheet saved it."""

from sspkit.basics import checks
from sspkit.model import Map
from sspkit.readers.text_files import FilePath, Line, declared_separator, split, text_of
from sspkit.worlds.maps import MOST_CELLS, parse_map


def read_map(path: FilePath) -> Map:
    """Read a floor plan from a file, for `maze` or `navigation`.

    The file is found as `data_path` finds it, and may be in any form that `parse_map` reads. A
    spreadsheet has one character in each cell, or one row of the map in each row's first cell.

    Examples
    --------
    >>> read_map("maze-5x5.txt")
    <Map: 5×5, 25 free cells, 1 goal, 0 holes>
    """
    with text_of(path) as text:
        # A cell with thin walls takes up to eight characters, and a spreadsheet doubles that.
        checks.at_most("the number of characters", len(text), 16 * MOST_CELLS, "use a coarser grid")
        lines = text.splitlines()
        # A comma on a line or two is a slip of the finger, to be reported where it stands.
        filled = [line for line in lines if line.strip()]
        common = (s for s in ",;\t" if 2 * sum(s in line for line in filled) > len(filled))
        separator = declared_separator(lines) or next(common, None)
        if separator or any(line.startswith('"') for line in lines):
            lines = list(map(_joined, split(lines, separator or ",", skip_spaces=False)))
        return parse_map("\n".join(lines))


def _joined(line: Line) -> str:
    """Return a spreadsheet's row as a line of text, in which cell n is column n."""
    filled = [cell for cell in map(str.strip, line.cells) if cell]
    if filled and filled[0] in ("type", "height", "width"):  # Moving AI's header, split in two.
        return "".join(f"{cell} " for cell in line.cells)
    if len(filled) == 1 and len(filled[0]) > 1:
        return "".join(cell if cell.strip() else " " for cell in line.cells)
    for column, cell in enumerate(line.cells, 1):
        if len(cell.strip()) > 1:
            raise ValueError(
                f"unexpected {checks.shown(cell)} at line {line.number}, column {column}: give "
                "each cell one character"
            )
    return "".join(cell.strip() or " " for cell in line.cells)
