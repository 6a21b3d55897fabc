"""The racetrack of Barto, Bradtke and Singh (1995), as rules and not as a table of states."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import Any

from sspkit.basics import checks
from sspkit.model import Cell, Step
from sspkit.model.rules import Choices
from sspkit.worlds.maps import Drawing, cells_marked

ACCELERATIONS: tuple[Step, ...] = tuple((a, b) for a, b in product((-1, 0, 1), repeat=2))
_LEGEND = "a track has . (road), # (wall), S (starting line) and G (finishing line)"


@dataclass(frozen=True, repr=False)
class Racetrack:
    """The rules of a race. `racetrack` makes one, and describes them.

    ``rows`` is the drawing, whose cells marked S and G are the starting and finishing lines.
    In the state ``start`` the car waits to be put on the starting line.
    """

    rows: tuple[str, ...]
    noise: Any
    starting_line: tuple[Cell, ...]
    finishing_line: tuple[Cell, ...]
    start: str = field(default="start", init=False)

    def choices(self, state: Any) -> Choices:
        """Return ``{action: [(probability, next state, reward), ...]}`` for one state."""
        if state == "start":
            chance = 1 / len(self.starting_line)
            return {"line up": [(chance, (*cell, 0, 0), 0) for cell in self.starting_line]}
        row, column, down, right = state
        after = {(a, b): self.move(row, column, down + a, right + b) for a, b in ACCELERATIONS}
        chances = (1 - self.noise, self.noise)
        return {
            action: [(p, s, -1) for p, s in zip(chances, (meant, after[0, 0]), strict=True) if p]
            for action, meant in after.items()
        }

    def terminal(self, state: Any) -> bool:
        """Tell whether the race is over."""
        return bool(state == "finish")

    def mark(self, row: int, column: int) -> str:
        """Return the character drawn in a cell. All round the drawing is wall."""
        inside = 0 <= row < len(self.rows) and 0 <= column < len(self.rows[0])
        return self.rows[row][column] if inside else "#"

    def move(self, row: int, column: int, down: int, right: int) -> Any:
        """Return the state after one step at a velocity, which is "start" after a crash."""
        for (a, b), (c, d) in pairwise(cells_crossed(down, right)):
            mark = self.mark(row + c, column + d)
            sides = self.mark(row + a, column + d) + self.mark(row + c, column + b)
            if sides in ("##", "GG"):  # Cells that touch at a corner leave no gap to slip through.
                mark = sides[0]
            if mark in "#G":
                return "start" if mark == "#" else "finish"
        return row + down, column + right, down, right

    def __repr__(self) -> str:
        road = sum(len(line) - line.count("#") for line in self.rows)
        size = f"{len(self.rows)}×{len(self.rows[0])}"
        return f"<Racetrack: {size}, {road:,} cells of road, noise {self.noise}>"


@cache
def cells_crossed(down: int, right: int) -> tuple[Cell, ...]:
    """Return the cells, in order, whose inside meets the line from (0, 0) to (down, right)."""
    # At these shares of the way the line passes into a new row, or a new column.
    new_row, new_column = (
        {Fraction(odd, 2 * abs(speed)) for odd in range(1, 2 * abs(speed), 2)}
        for speed in (down, right)
    )
    cells = [(0, 0)]
    for moment in sorted(new_row | new_column):
        row, column = cells[-1]
        row += (moment in new_row) * (1 if down > 0 else -1)
        column += (moment in new_column) * (1 if right > 0 else -1)
        cells.append((row, column))
    return tuple(cells)


def racetrack(text: str, noise: Any = 0.1) -> Racetrack:
    """Return the rules of a race, for `lrtdp` or `MDP.from_function`.

    A state is (row, column, speed down, speed right). An action adds −1, 0 or 1 to each speed,
    and the car then moves in a straight line by its new velocity, for a reward of −1. If the line
    meets the finishing line first, the state is "finish". If it meets a wall or the edge first,
    the state is "start", from which the car is put at rest on a random starting cell, for free.

    Parameters
    ----------
    text
        The track, drawn with . (road), # (wall), S (starting line) and G (finishing line).
    noise
        The chance of a skid, in which the velocity stays as it was.

    Examples
    --------
    >>> track = racetrack("S....G")
    >>> track.choices((0, 1, 0, 1))[0, 1]
    [(0.9, (0, 3, 0, 2), -1), (0.1, (0, 2, 0, 1), -1)]
    >>> track.move(0, 3, 0, 3), track.move(0, 3, 1, 2)
    ('finish', 'start')
    """
    if not isinstance(text, str) or text.endswith(".txt"):
        raise ValueError(
            f"the track is {checks.shown(text)}; give its text, such as "
            'ssp.data_path("hairpin.txt").read_text(encoding="utf-8")'
        )
    drawing = Drawing.of(text)
    letters = drawing.blocks(".#SG", _LEGEND)
    starts, finishes = cells_marked(letters, "S"), cells_marked(letters, "G")
    if not (starts and finishes):
        raise ValueError(f"the track has no {'G' if starts else 'S'}: {_LEGEND}")
    return Racetrack(tuple(drawing.lines), checks.chance("noise", noise), starts, finishes)
