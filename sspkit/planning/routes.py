"""The policy graph and the path score of the write-up *Stochastic Policy Navigation*."""

from collections.abc import Iterable, Mapping
from typing import Any

from sspkit.basics import checks
from sspkit.model import MDP, Cell, Policy, State, listed
from sspkit.planning.solution import Evaluation
from sspkit.worlds.grid import chosen_by, open_steps


def intended_path(mdp: MDP, policy: Mapping[State, Any], start: Cell) -> list[Cell]:
    """Follow the policy graph, whose edges are the intended moves, as if nothing ever slipped.

    The path stops at a terminal, or just before it would visit a cell for the second time.

    Parameters
    ----------
    mdp
        A world from `worlds.navigation` or `worlds.maze`.
    policy
        A `Policy`, or a mapping that `Policy` accepts, with one action in each cell on the way.
    start
        The first cell.

    Examples
    --------
    >>> from sspkit import value_iteration, worlds
    >>> grid = worlds.navigation()
    >>> intended_path(grid, value_iteration(grid, 0.9).policy, (0, 1))
    [(0, 1), (1, 1), (2, 0)]
    """
    policy, layout = Policy(mdp, policy), mdp.layout
    if layout is None or not layout.moves:
        raise ValueError(f"{checks.shown(mdp)} has no intended moves; give a navigation or a maze")
    cell = mdp.states[mdp.states.index(start, "start")]
    path, patterns = {}, open_steps(layout.map, layout.moves.values())
    while cell not in path:
        path[cell] = actions = policy[cell]
        if len(actions) > 1:
            raise ValueError(
                f"at {cell} the policy may take {listed(actions)}; a path needs just one action"
            )
        for action in actions:
            if action in chosen_by(patterns[mdp.states.index(cell)], layout.moves):  # Else a bump.
                down, right = layout.moves[action]
                cell = cell[0] + down, cell[1] + right
    return list(path)


def path_score(result: Evaluation, starts: Iterable[Cell], goal: Cell) -> float:
    """Return the largest sum of values along an intended path to the goal, or 0 if that is more.

    .. math:: \\max \\Big(0, \\max_{\\text{paths}} \\sum_{s \\in \\text{path}} V(s) \\Big)

    The score rises with the living reward whatever the policy does, so it cannot compare
    policies that were found for different rewards. `first_visit` can.

    Parameters
    ----------
    result
        A policy and its values, from `value_iteration` or `evaluate`.
    starts, goal
        The cells where the paths begin, and the terminal at which they must end to count.

    Examples
    --------
    >>> from sspkit import value_iteration, worlds
    >>> path_score(value_iteration(worlds.maze("S..", terminals={(0, 2): 5})), [(0, 0)], (0, 2))
    12.0
    """
    checks.result_of("value_iteration", "result", result, Evaluation)
    if goal not in result.mdp.terminals.states:
        raise ValueError(
            f"the goal is {checks.shown(goal)}; give a terminal: {listed(result.mdp.terminals)}"
        )
    paths = [intended_path(result.mdp, result.policy, start) for start in starts]
    return max([0.0, *(sum(result[cell] for cell in path) for path in paths if path[-1] == goal)])
