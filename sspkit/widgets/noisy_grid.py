"""Widgets on the noisy grid: one backup, the sweeps, and the best policy for any rewards."""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sspkit import (
    Solution,
    episode_duration,
    first_visit,
    induced_chain,
    plots,
    sweeps,
    value_iteration,
)
from sspkit.basics import Ints, counted
from sspkit.model import MDP, Cell, Map
from sspkit.planning.sweeping import ORDERS
from sspkit.plots import lettering
from sspkit.plots.decisions import error_curve
from sspkit.plots.grids import layout_of
from sspkit.plots.numbers import number, percent
from sspkit.plots.style import RED
from sspkit.widgets.controls import Player, choice, slider
from sspkit.widgets.editor import GridEditor
from sspkit.widgets.explorer import Explorer
from sspkit.widgets.replay import Replay
from sspkit.worlds.compass import COMPASS, navigation

#: Until the end of a run is known, the player reaches this far past the sweeps computed.
_FRAMES_BEYOND = 20
#: Each step of a duration is a pass over the grid, and a slider should not wait for more.
_MOST_STEPS = 2_000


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
        _write_neighbours(left, solution, cell)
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


def _write_neighbours(ax: Axes, solution: Solution, cell: Cell) -> None:
    near = [(cell[0] + down, cell[1] + right) for down, right in COMPASS.values()]
    near = [other for other in near if other in solution.mdp.states]
    texts = [f"V {number(solution[other])}" for other in near]
    size = 0.92 / max([4, *map(lettering.width, texts)])
    lettering.write(ax, [(x, y + 0.32) for y, x in near], texts, size, gid="values")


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

    @lru_cache(maxsize=1)
    def replay_of(order: str) -> Replay:
        return Replay(partial(sweeps, world, discount, order, tolerance), solution, tolerance)

    def draw(left: Axes, right: Axes, order: str, frame: int) -> str:
        replay = replay_of(order)
        sweep, points = replay.sweep(max(frame, 1)), np.array(replay.points)
        player.max = len(points) + (0 if replay.complete else _FRAMES_BEYOND)
        error_curve(points, right, None, "Error against work")
        if frame == 0:
            plots.world(world, left, title="Before the first sweep")
            return "No cell has been backed up yet."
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
    opening = _best_move_bits(value_iteration(first, discount))

    def draw(left: Axes, right: Axes, plan: Map, discount: float, **rewards: Any) -> str:
        solution = value_iteration(navigation(plan, **rewards), discount)
        cells = tuple(layout_of(solution.mdp).cells.T)
        before, now = opening[cells], _best_move_bits(solution)[cells]
        changed = (before > 0) & (before & now == 0)
        plots.marks(solution.mdp, changed, plots.best_moves(solution, left))
        news = f" The best move has changed in {counted(int(changed.sum()), 'outlined cell')}."
        return _draw_duration(right, solution, plan.goals) + (news if changed.any() else "")

    return Explorer(draw, controls, alt, panels=[3, 2])


def _best_move_bits(solution: Solution) -> Ints:
    """Return for each (row, column) a number with one bit set for each best move."""
    mdp, layout = solution.mdp, layout_of(solution.mdp)
    pairs = np.flatnonzero(solution.best_pairs & (mdp.pairs.action >= 0))
    bit = np.array([1 << list(layout.moves).index(name) for name in mdp.pairs.action_names])
    bits = np.zeros(layout.map.shape, dtype=int)
    cells = layout.cells[mdp.table.pair_state[pairs]]
    np.add.at(bits, tuple(cells.T), bit[mdp.pairs.action[pairs]])
    return bits


def _draw_duration(right: Axes, solution: Solution, goals: tuple[Cell, ...]) -> str:
    grid = solution.mdp
    T = episode_duration(grid, solution.policy)
    value = solution[grid.start]
    worth = f"The start is worth {number(value * (abs(value) > solution.error_bound))}."
    if T.reach_probability == 0:
        plots.duration(T, right, title="Duration")
        return f"{worth} From there the episode never ends."

    mean = T.given_arrival().mean()
    horizon = _MOST_STEPS if mean > _MOST_STEPS / 2 else None
    plots.duration(T, right, title="Duration", horizon=horizon)
    good, chain = 0.0, induced_chain(grid, solution.policy)
    if goals:
        good = first_visit(chain, grid.start, list(goals)).reach_probability
    steps = f"{mean:,.1f}" if mean < 1e6 else f"{mean:.1e}"
    length = f"An episode lasts {steps} steps on average."
    if math.isinf(T.mean()):
        ending = percent(min(T.reach_probability, 0.9999))
        length = f"Only {ending} of episodes end, after {steps} steps on average."
    return f"{worth} The agent reaches the good terminal with probability {good:.3f}. {length}"
