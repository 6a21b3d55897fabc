"""Where things are in a grid world. Cells are (row, column), from the top left."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sspkit.basics import Bools, Ints, counted
from sspkit.basics.arrays import ReadOnly
from sspkit.model.states import Action

Cell: TypeAlias = tuple[int, int]
#: A change of (row, column).
Step: TypeAlias = tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Map(ReadOnly):
    """A floor plan, from which `maze` and `navigation` build a world.

    Attributes
    ----------
    free
        For each cell, whether the agent may stand on it.
    wall_right, wall_below
        For each cell, whether a thin wall parts it from its neighbour on that side.
    start
        The cell marked S, if there is one.
    goals, holes
        The cells marked G and H. Both end an episode.
    """

    free: Bools
    wall_right: Bools
    wall_below: Bools
    start: Cell | None = None
    goals: tuple[Cell, ...] = ()
    holes: tuple[Cell, ...] = ()

    @classmethod
    def of_blocks(
        cls,
        free: Bools,
        start: Cell | None = None,
        goals: tuple[Cell, ...] = (),
        holes: tuple[Cell, ...] = (),
    ) -> "Map":
        """Return a map whose only walls are whole cells."""
        no_walls = np.zeros(free.shape, dtype=bool)
        return cls(free.copy(), no_walls, no_walls, start, goals, holes)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.free.shape[0], self.free.shape[1]

    def to_text(self) -> str:
        """Return the map as text that `parse_map` reads, and `read_map` too once it is saved.

        A map with thin walls is drawn with them, inside a closed border. Any other has one
        character for each cell.

        Examples
        --------
        >>> from sspkit.worlds import parse_map
        >>> print(parse_map("SFH\\nF#G").to_text(), end="")
        S.H
        .#G
        """
        thin_walls = self.wall_right.any() or self.wall_below.any()
        floor = " " if thin_walls else "."
        letters = np.where(self.free, floor, "#")
        starts = [] if self.start is None else [self.start]
        for mark, cells in zip("GHS", (self.goals, self.holes, starts), strict=True):
            for cell in cells:
                if letters[cell] != floor:
                    raise ValueError(
                        f"the cell {cell} is both {letters[cell]} and {mark}, but a map's text "
                        "has one mark for each cell; move one of them"
                    )
                letters[cell] = mark
        if not thin_walls:
            return "".join("".join(row) + "\n" for row in letters.tolist())
        right, below = np.where(self.wall_right, "|", " "), np.where(self.wall_below, "---", "   ")
        right[:, -1], below[-1] = "|", "---"
        lines = ["+" + "---+" * self.shape[1]]
        for row, sides, edges in zip(letters.tolist(), right.tolist(), below.tolist(), strict=True):
            lines += ["|" + "".join(map(" {} {}".format, row, sides)), f"+{'+'.join(edges)}+"]
        return "\n".join(lines) + "\n"

    def __repr__(self) -> str:
        rows, columns = self.shape
        return (
            f"<Map: {rows}×{columns}, {counted(int(self.free.sum()), 'free cell')}, "
            f"{counted(len(self.goals), 'goal')}, {counted(len(self.holes), 'hole')}>"
        )


@dataclass(frozen=True, eq=False)
class Layout:
    """What a picture needs to know of a grid world.

    Attributes
    ----------
    map
        The floor plan.
    cells
        The (row, column) of each state. In a room four states, one for each heading, share one.
    moves
        The step that each action intends. It is empty where that depends on the heading.
    """

    map: Map
    cells: Ints
    moves: Mapping[Action, Step]
