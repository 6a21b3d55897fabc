"""MiniGrid's rooms, in which an agent with a heading turns or steps forward.

A state is (x, y, direction), with y downward and the directions 0 east, 1 south, 2 west and
3 north, as in MiniGrid.
"""

from typing import Any

import numpy as np

from sspkit.basics import checks
from sspkit.model import MDP, GridStates, Layout, Map, Step
from sspkit.worlds.grid import Moves, grid_pairs, shifted
from sspkit.worlds.maps import MOST_CELLS

#: In the order of MiniGrid's action numbers.
ACTIONS = ("left", "right", "forward")
#: For each direction, the change of (x, y) in a step forward.
HEADINGS: tuple[Step, ...] = ((1, 0), (0, 1), (-1, 0), (0, -1))


def empty_room(size: int = 8, slip: Any = 0) -> MDP:
    """Build MiniGrid's empty room, with the actions "left", "right" and "forward".

    The outer ring of cells is wall. The agent starts at (1, 1) facing east, and the goal is
    the opposite corner. Every step has reward −1, even one that bumps into a wall.
    The states are (x, y, direction). The goal cell's four states are terminals.

    Parameters
    ----------
    size
        The width and height, walls included.
    slip
        The chance that one of the other two actions happens instead, each as likely.
        MiniGrid's own room has none.

    Examples
    --------
    >>> room = empty_room(8)
    >>> room
    <MDP: 144 states, 3 actions, 4 terminals, start (1, 1, 0)>
    >>> room.outcomes(room.start, "forward")
    (Outcome(probability=1.0, state=(2, 1, 0), reward=-1.0),)
    """
    size = checks.whole_number("size", size, 4)
    if len(HEADINGS) * size**2 > MOST_CELLS:
        raise ValueError(f"size is {size:,}; a room has at most {MOST_CELLS:,} poses, or size 1000")
    free = np.pad(np.ones((size - 2, size - 2), dtype=bool), 1)
    return room(Map.of_blocks(free, goals=((size - 2, size - 2),)), (1, 1, 0), slip)


def room(plan: Map, start: Any, slip: Any = 0, hole_value: float = 0) -> MDP:
    """Build a room on any block map. Its goals are terminals of value 0, and its holes lava."""
    slip = checks.chance("slip", slip)
    free = plan.free.T  # A map is indexed by (row, column), which is (y, x).
    states = GridStates(np.repeat(free[:, :, None], len(HEADINGS), axis=2))
    x, y, direction = states.coordinates.T
    open_ahead = np.stack([shifted(free, step) for step in HEADINGS], axis=2)[x, y, direction]

    def rule(pattern: int) -> Moves:
        facing, is_open = divmod(pattern, 2)
        change = {
            "left": (0, 0, (facing - 1) % 4 - facing),
            "right": (0, 0, (facing + 1) % 4 - facing),
            "forward": (*HEADINGS[facing], 0) if is_open else (0, 0, 0),
        }
        return {
            action: [(1 - slip if done == action else slip / 2, change[done]) for done in ACTIONS]
            for action in ACTIONS
        }

    ends = dict.fromkeys(plan.goals, 0.0) | dict.fromkeys(plan.holes, hole_value)
    terminals = {(c, r, d): value for (r, c), value in ends.items() for d in range(len(HEADINGS))}
    pairs = grid_pairs(states, 2 * direction + open_ahead, rule, ACTIONS, terminals, -1.0)
    layout = Layout(plan, states.coordinates[:, 1::-1], {})
    return MDP.from_pairs(states, pairs, terminals, start, layout)
