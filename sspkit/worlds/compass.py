"""Noisy navigation in eight directions, after the write-up *Stochastic Policy Navigation*."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sspkit.basics import checks
from sspkit.model import MDP, Cell, Layout, Map, Step
from sspkit.model.mdp import terminal_values
from sspkit.worlds.grid import STAY, Moves, chosen_by, free_cells, grid_pairs, open_steps
from sspkit.worlds.maps import as_map, grid_shape
from sspkit.worlds.neighbours import neighbour_backups

#: Clockwise, so that cardinal and diagonal moves alternate.
COMPASS: dict[str, Step] = {
    "N": (-1, 0),
    "NE": (-1, 1),
    "E": (0, 1),
    "SE": (1, 1),
    "S": (1, 0),
    "SW": (1, -1),
    "W": (0, -1),
    "NW": (-1, -1),
}
CARDINAL = frozenset("NESW")


def slip_outcomes(intended: str, valid: Collection[str], noise: Any) -> dict[str, Any]:
    """Return the chance of each move that may happen when one is intended.

    Examples
    --------
    >>> slip_outcomes("N", valid=["N", "NE", "E", "SE", "S"], noise=0.2)
    {'N': 0.8, 'NE': 0.1, 'SE': 0.1}
    """
    slips = [move for move in valid if (move in CARDINAL) != (intended in CARDINAL)]
    if not slips:
        return {intended: 1}
    return {intended: 1 - noise} | dict.fromkeys(slips, noise / len(slips))


def navigation(
    rows: int | str | Map = 5,
    cols: int = 8,
    obstacles: Iterable[Cell] | None = (),
    reward: float = 10,
    living_reward: float = -1,
    noise: Any = 0.2,
    terminals: Mapping[Cell, float] | Iterable[Cell] | None = None,
    start: Any = None,
) -> MDP:
    """Build a grid with the eight moves "N", "NE", … "NW", which sometimes slip.

    A cell's actions are the moves that stay on the grid and off obstacles; a cell with none
    has the one action "stay". The intended move happens with probability :math:`1 - \\eta`.
    Each of the :math:`n` valid moves of the other class (diagonal for a cardinal move, and the
    reverse) happens with :math:`\\eta / n`. If :math:`n = 0` the intended move is certain.
    The states are the free cells, as (row, column).

    Parameters
    ----------
    rows, cols
        The size of the grid. In place of ``rows`` a map or its text gives the whole plan.
    obstacles
        Cells to block. A diagonal move may pass between two of them.
    reward
        The value of the good terminal (2, 0); the traps (0, 0) and (4, 0) have its negative.
        On a map that marks any, the cells G and H take their places.
    living_reward
        The reward of every step.
    noise
        :math:`\\eta`, from 0 to 1. It may be a Fraction or a SymPy symbol.
    terminals
        ``{cell: value}``, in place of all of the default terminals.
    start
        Where episodes begin: by default a map's S, or else the top right cell if it is free.

    Examples
    --------
    >>> grid = navigation(obstacles=[(3, 4)])
    >>> grid.actions((0, 7))
    ('S', 'SW', 'W')
    >>> [(p, cell) for p, cell, _ in grid.outcomes((0, 7), "SW")]
    [(0.1, (0, 6)), (0.8, (1, 6)), (0.1, (1, 7))]
    """
    noise, reward = checks.chance("noise", noise), checks.finite("reward", reward)
    living_reward = checks.finite("living_reward", living_reward)
    if isinstance(rows, str | Map):
        plan = as_map(rows)
    else:
        shape = checks.whole_number("rows", rows, 1), checks.whole_number("cols", cols, 1)
        plan = Map.of_blocks(np.ones(grid_shape(*shape), dtype=bool))
    plan = _with_obstacles(plan, () if obstacles is None else obstacles)
    states, corner = free_cells(plan), (0, plan.shape[1] - 1)
    if start is None:
        start = plan.start or (corner if corner in states else None)
    if terminals is None:
        marked = dict.fromkeys(plan.goals, reward) | dict.fromkeys(plan.holes, -reward)
        terminals = marked or {(2, 0): reward, (0, 0): -reward, (4, 0): -reward}
        if lost := [cell for cell in terminals if cell not in states]:
            raise ValueError(
                f"the default terminal {lost[0]} is blocked, or off the {plan.shape[0]}×"
                f"{plan.shape[1]} grid; choose others with terminals={{cell: value}}"
            )

    def rule(pattern: int) -> Moves:
        valid = chosen_by(pattern, COMPASS)
        return {
            action: [(p, COMPASS[move]) for move, p in slip_outcomes(action, valid, noise).items()]
            for action in valid
        } or {"stay": [(1, STAY)]}

    patterns, ends = open_steps(plan, COMPASS.values()), terminal_values(terminals)
    pairs = grid_pairs(states, patterns, rule, [*COMPASS, "stay"], ends, living_reward)
    layout = Layout(plan, states.coordinates, COMPASS | {"stay": STAY})
    shortcut = None
    if not checks.has_symbols(noise):
        rules = [*COMPASS.values()], float(noise), living_reward
        shortcut = partial(neighbour_backups, states, patterns, *rules)
    return MDP.from_pairs(states, pairs, ends, start, layout, shortcut)


def _with_obstacles(plan: Map, obstacles: Iterable[Cell]) -> Map:
    try:
        cells = np.array(obstacles if isinstance(obstacles, np.ndarray) else list(obstacles))
    except (TypeError, ValueError):  # No list at all, or a ragged one.
        cells = np.array(None)
    if not cells.size:
        return plan
    if cells.shape[1:] != (2,) or cells.dtype.kind not in "iu":
        raise ValueError(
            f"obstacles is {checks.shown(obstacles)}; give a list of (row, column) cells in whole "
            "numbers, such as [(3, 4)]"
        )
    for cell in cells[((cells < 0) | (cells >= plan.shape)).any(axis=1)][:1].tolist():
        rows, columns = plan.shape
        raise ValueError(f"the obstacle {tuple(cell)} is not on the {rows}×{columns} grid")
    free = plan.free.copy()
    free[cells[:, 0], cells[:, 1]] = False
    return replace(plan, free=free)
