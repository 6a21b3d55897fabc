"""The four-move maze of Davis and Arel, and of Russell and Norvig."""

from collections.abc import Iterable, Mapping
from typing import Any

from sspkit.basics import checks
from sspkit.model import MDP, Cell, Layout, Map, Step
from sspkit.model.mdp import terminal_values
from sspkit.worlds.grid import STAY, Moves, chosen_by, free_cells, grid_pairs, open_steps
from sspkit.worlds.maps import as_map

MOVES: dict[str, Step] = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def maze(
    plan: str | Map,
    noise: Any = 0,
    living_reward: float = -1,
    terminals: Mapping[Cell, float] | Iterable[Cell] | None = None,
    start: Any = None,
) -> MDP:
    """Build a maze with the actions "up", "down", "left" and "right".

    The agent moves as it intends with probability :math:`1 - \\eta`, and to each side with
    :math:`\\eta / 2`. A move into a wall or off the grid leaves it where it is.
    The states are the free cells, as (row, column).

    Parameters
    ----------
    plan
        The text of a map (see `parse_map`), or a map from `read_map`. Cells marked G or H
        are terminals of value 0.
    noise
        :math:`\\eta`, from 0 to 1. It may be a Fraction or a SymPy symbol.
    living_reward
        The reward of every step.
    terminals
        More terminals, or other values for the marked ones, as ``{cell: value}``.
    start
        Where episodes begin, if not at the cell marked S.

    Examples
    --------
    >>> world = maze("S..\\n.#G", noise=0.2)
    >>> [(p, cell) for p, cell, _ in world.outcomes((0, 0), "right")]
    [(0.1, (0, 0)), (0.8, (0, 1)), (0.1, (1, 0))]
    """
    plan, noise = as_map(plan), checks.chance("noise", noise)
    states, reward = free_cells(plan), checks.finite("living_reward", living_reward)
    ends = dict.fromkeys(plan.goals + plan.holes, 0.0) | terminal_values(terminals)

    def rule(pattern: int) -> Moves:
        possible = chosen_by(pattern, MOVES.values())
        done = {step: step if step in possible else STAY for step in MOVES.values()}
        return {
            action: [(1 - noise, done[a, b]), (noise / 2, done[b, a]), (noise / 2, done[-b, -a])]
            for action, (a, b) in MOVES.items()  # Swapping a step's two parts turns it sideways.
        }

    pairs = grid_pairs(states, open_steps(plan, MOVES.values()), rule, list(MOVES), ends, reward)
    layout = Layout(plan, states.coordinates, dict(MOVES))
    return MDP.from_pairs(states, pairs, ends, plan.start if start is None else start, layout)
