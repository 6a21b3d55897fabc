"""Widgets on the noisy grid: one backup, the sweeps, and the best policy for any rewards."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sspkit import Solution, Sweep, episode_duration, plots, sweeps, value_iteration
from sspkit.basics import Bools, counted
from sspkit.model import MDP, Map
from sspkit.planning.sweeping import ORDERS
from sspkit.plots import lettering
from sspkit.plots.grids import layout_of
from sspkit.plots.numbers import number
from sspkit.plots.planning import error_curve, error_of
from sspkit.plots.style import RED
from sspkit.widgets.controls import GridEditor, Player, choice, slider
from sspkit.widgets.explorer import Explorer
from sspkit.widgets.mazes import draw_duration, steps_to_goal
from sspkit.worlds.compass import COMPASS, navigation

#: The sweeps that the player keeps hold this many values in all: about 50 MB.
MOST_VALUES = 5_000_000
#: Until the end of a run is known, the player reaches this far past the sweeps computed.
_FRAMES_BEYOND = 20


def backup_explorer(discount: float = 0.9, noise: float = 0.2, **world: Any) -> Explorer:
    """Return a widget that shows where an action may lead, and the Q-values of its cell.

    The neighbours' optimal values are written under the chances, and the sentence spells out
    the sum. ``world`` holds any other arguments of `worlds.navigation`.

    Examples
    --------
    >>> backup_explorer().set(row=0, column=1, action="S").sentence.split(". ")[1]
    'The best is S, at 5.42.'
    """

    @lru_cache(maxsize=2)
    def solved(noise: float) -> Solution:
        return value_iteration(navigation(noise=noise, **world), discount)

    def draw(left: Axes, right: Axes, row: int, column: int, action: str, noise: float) -> str:
        solution, cell = solved(noise), (row, column)
        grid = solution.mdp
        if cell not in grid.states or cell in grid.terminals:
            plots.best_moves(solution, left)
            right.set_axis_off()
            what = "a terminal" if cell in grid.states else "an obstacle"
            return f"{cell} is {what}, so it has no actions. Choose another cell."
        q, best = solution.q_values(cell), solution.best_actions(cell)
        plots.action_values(solution, cell, right)
        verdict = f"The best is {' or '.join(best)}, at {number(solution[cell])}."
        if action not in q:
            plots.marks(grid, [cell], left, title=f"No move {action} from {cell}")
            return f"The edge or an obstacle bars {action} from {cell}. {verdict}"
        plots.action_outcomes(grid, cell, action, left)
        near = [(row + down, column + across) for down, across in COMPASS.values()]
        values = {(x, y + 0.32): solution[y, x] for y, x in near if (y, x) in grid.states}
        texts = [f"V {number(value)}" for value in values.values()]
        size = 0.92 / max([4, *map(lettering.width, texts)])
        lettering.write(left, list(values), texts, size, gid="values")
        outcomes = grid.outcomes(cell, action)
        terms = " + ".join(f"{float(p):.3g} × {number(solution[s])}" for p, s, _ in outcomes)
        total = f"{number(outcomes[0].reward)} + {discount:g} × ({terms}) = {number(q[action])}"
        return f"Aiming {action} from {cell} is worth {total}. {verdict}"

    rows, columns = layout_of(solved(noise).mdp).map.shape
    controls = {
        "row": slider("row", min(1, rows - 1), 0, rows - 1),
        "column": slider("column", min(1, columns - 1), 0, columns - 1),
        "action": choice("action", list(COMPASS), "W"),
        "noise": slider("noise", float(noise), 0, 1, 0.05),
    }
    alt = "Each neighbour's value and the chance of landing there, and a bar for each Q-value"
    return Explorer(draw, controls, alt, panels=[3, 2])


def sweep_explorer(world: MDP, discount: float = 0.9, tolerance: float = 0.01) -> Explorer:
    """Return a widget that plays the `sweeps` of a grid world, with the frontier outlined.

    The frame is the number of sweeps done, and the last one meets the tolerance. Sweeps are
    computed as the player comes to them, so on a large world the slider and the curve grow.

    Examples
    --------
    >>> sweep_explorer(navigation()).set(frame=1).sentence.split(". ")[0]
    'Sweep 1 backed up 5 cells, 5 of them for the first time'
    """
    solution = value_iteration(world, discount)
    finite = np.append(solution.values.array[np.isfinite(solution.values.array)], 0)
    limits = finite.min(), finite.max()
    # Reading this far ahead is too quick to notice, and finds the end of a small run at once.
    ahead = min(10_000 // len(world.states), 50)
    room = max(MOST_VALUES // len(world.states), ahead + 1)

    @lru_cache(maxsize=1)
    def run(order: str) -> tuple[Iterator[Sweep], deque[Sweep], list[tuple[int, float]]]:
        """Return the sweeps to come, the latest ones, and each (backups, error) so far."""
        return sweeps(world, discount, order, tolerance), deque(maxlen=room), []

    def draw(left: Axes, right: Axes, order: str, frame: int) -> str:
        coming, kept, points = run(order)
        if kept and max(frame, 1) < kept[0].number:  # That sweep is forgotten, so begin again.
            run.cache_clear()
            coming, kept, points = run(order)
        try:
            for sweep in islice(coming, max(max(frame, 1) + ahead - len(points), 0)):
                kept.append(sweep)
                points.append((sweep.backups, error_of(sweep, solution)))
        except BaseException:  # An interrupted generator cannot go on.
            run.cache_clear()
            raise
        player.max = len(points) + (_FRAMES_BEYOND if kept[-1].error_bound > tolerance else 0)
        error_curve(np.array(points), right, None, "Error against work")
        if frame == 0:
            plots.world(world, left, title="Before the first sweep")
            return "No cell has been backed up yet."
        sweep = next((sweep for sweep in kept if sweep.number == frame), kept[-1])
        title = f"After sweep {sweep.number}"
        plots.heat_map(world, sweep.values, left, title=title, limits=limits)
        if order == "frontier":
            plots.marks(world, sweep.joined, left)
        backups, error = points[sweep.number - 1]
        right.plot(backups, max(error, 1e-12), "o", color=RED)
        size = f"{error:.2g}" if error >= 1e-6 else "under 1e-6"
        return (
            f"Sweep {sweep.number} backed up {counted(int(sweep.swept.sum()), 'cell')}, "
            f"{sweep.joined.sum():,} of them for the first time. "
            f"After {counted(sweep.backups, 'backup')} the largest error is {size}."
        )

    player = Player("sweep", 3, value=3, milliseconds=600)
    controls = {"order": choice("order", ORDERS, "frontier"), "frame": player}
    alt = "The values after one sweep with its frontier outlined, and the error against the work"
    return Explorer(draw, controls, alt, panels=[3, 2])


def navigation_explorer(
    reward: float = 10,
    living_reward: float = -1,
    noise: float = 0.2,
    discount: float = 0.9,
    **world: Any,
) -> Explorer:
    """Return a widget for the best policy and its duration, with obstacles to click.

    ``world`` holds ``rows``, ``cols``, ``obstacles`` or ``start``, as for `worlds.navigation`.
    To move the terminals, give a map with G and H in place of ``rows``. A cell is outlined once
    none of the moves that were best there at the opening settings is best any longer.

    Examples
    --------
    >>> navigation_explorer().sentence.split(". ")[1]
    'The agent reaches the good terminal with probability 1.000'
    """
    if "terminals" in world:
        raise ValueError("the reward slider sets the terminals; give rows= a map with G and H")
    grid = navigation(reward=1, **world)
    if not isinstance(grid.start, tuple):
        raise ValueError(f"the start is {grid.start}; give start=(row, column), a free cell")
    goals, holes = (tuple(c for c, v in grid.terminals.items() if v == sign) for sign in (1, -1))
    plan = replace(layout_of(grid).map, start=grid.start, goals=goals, holes=holes)
    controls = {
        "plan": GridEditor(plan, label="Click to add or remove an obstacle"),
        "reward": slider("reward", float(reward), 0, 50, 1.0),
        "living_reward": slider("living reward", float(living_reward), -20, 0, 0.1),
        "noise": slider("noise", float(noise), 0, 1, 0.05),
        "discount": slider("discount", float(discount), 0, 1, 0.01),
    }
    alt = "The optimal values and moves of a grid, and the distribution of an episode's duration"
    first = navigation(plan, reward=reward, living_reward=living_reward, noise=noise)
    opening = _best_moves(value_iteration(first, discount))

    def draw(left: Axes, right: Axes, plan: Map, discount: float, **rewards: Any) -> str:
        solution = value_iteration(navigation(plan, **rewards), discount)
        mdp, policy = solution.mdp, solution.policy
        cells = tuple(layout_of(mdp).cells.T)
        before, now = opening[cells], _best_moves(solution)[cells]
        changed = np.asarray(before.any(axis=1) & ~(before & now).any(axis=1))
        plots.marks(mdp, changed, plots.best_moves(solution, left))
        value = solution[mdp.start] if abs(solution[mdp.start]) > solution.error_bound else 0
        good = steps_to_goal(policy, plan).reach_probability if plan.goals else 0
        length = draw_duration(episode_duration(mdp, policy), right, "end", 4_000, title="Duration")
        news = f" The best move has changed in {counted(int(changed.sum()), 'outlined cell')}."
        return (
            f"The start is worth {number(value)}. The agent reaches the good terminal with "
            f"probability {good:.3f}. {length}{news if changed.any() else ''}"
        )

    return Explorer(draw, controls, alt, panels=[3, 2])


def _best_moves(solution: Solution) -> Bools:
    """Return whether each [row, column, move] is best. Obstacles do not alter these places."""
    mdp, layout = solution.mdp, layout_of(solution.mdp)
    pairs = np.flatnonzero(solution.best_pairs & (mdp.pairs.action >= 0))
    moves = np.array([list(layout.moves).index(name) for name in mdp.pairs.action_names])
    best = np.zeros((*layout.map.shape, len(layout.moves)), dtype=bool)
    best[*layout.cells[mdp.table.pair_state[pairs]].T, moves[mdp.pairs.action[pairs]]] = True
    return best
