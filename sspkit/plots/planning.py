"""What the planners find: values and moves, plans for a deadline or a budget, and a search."""

from collections.abc import Iterable, Mapping
from itertools import cycle, pairwise
from math import dist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb

from sspkit import ConstrainedPlan, DeadlinePlan, Learning, Solution, Sweep
from sspkit.basics import Floats, checks, counted
from sspkit.model import MDP, Action, Cell, Pair, Policy, State
from sspkit.plots import grids, lettering, shapes, style
from sspkit.plots.numbers import number, rounded_up
from sspkit.plots.overlays import arrows, marks
from sspkit.plots.style import BLUE, DASHES, GREY, INK, RED, axes_or_new, drawn, finish, label_axes
from sspkit.worlds.racetracks import Racetrack

#: A grid with more rows or columns is cropped to the cells about the one of interest.
_MOST_SIDE = 12
#: In points. In a smaller cell tied arrows could not be told apart.
_SMALLEST_TIED_CELL = 10
#: A state with fewer expected visits than this is left blank.
_RARE = 0.005
#: Smaller shortfalls are drawn as this one, since a log scale has no 0.
_FLOOR = 1e-3


def action_outcomes(
    mdp: MDP, cell: State, action: Action, ax: Axes | None = None, *, title: str | None = None
) -> Axes:
    """Draw the chance of landing in each cell after one action, on a large grid close up."""
    layout = grids.layout_of(mdp)
    if not layout.moves:
        raise ValueError("a room's states share their cells; give a navigation world or a maze")
    chances = {outcome.state: float(outcome.probability) for outcome in mdp.outcomes(cell, action)}
    title = f"Aiming {action} from {cell}" if title is None else title
    ax = grids.heat_map(mdp, chances, ax, title=title, label="chance", limits=(0, 1), decimals=2)
    if max(layout.map.shape) > _MOST_SIDE:
        _close_up(ax, cell, layout.map.shape, chances)
    step = np.array([layout.moves[action][::-1]])
    if cell in chances or not step.any():  # There is a number in the cell.
        return arrows(mdp, {cell: action}, marks(mdp, [cell], ax, colour=GREY))
    centre = np.array([cell[::-1]])
    shapes.fill_arrows(ax, centre - 0.2 * step, centre + 0.45 * step, np.array([0.25]), INK)
    return ax


def _close_up(ax: Axes, cell: Cell, shape: Cell, chances: Mapping[Cell, float]) -> None:
    """Show five cells each way, without the colour bar and badges of the distant view."""
    for artist in [*ax.child_axes, *ax.collections, *ax.lines]:
        artist.set_clip_on(True)
        if artist.get_gid() not in ("floor", "walls", "border"):
            artist.remove()
    top, left = np.maximum(np.minimum(np.subtract(cell, 2), np.subtract(shape, 5)), 0) - 0.5
    ax.set(xlim=(left, left + 5), ylim=(top + 5, top))
    places, texts = [c[::-1] for c in chances], [number(p) for p in chances.values()]
    lettering.write(ax, places, texts, 0.3, gid="numbers")


def action_values(
    solution: Solution, state: State, ax: Axes | None = None, *, title: str | None = None
) -> Axes:
    """Draw a bar for the Q-value of each action of a state. The best are blue."""
    q = checks.result_of("value_iteration", "solution", solution, Solution).q_values(state)
    if not q:
        raise ValueError(f"{state!r} is a terminal, with no actions; give another state")
    ax, values = axes_or_new(ax), np.array(list(q.values()), dtype=float)
    heights, places = np.where(np.isfinite(values), values, 0), np.arange(len(q))
    best = [action in solution.best_actions(state) for action in q]
    shapes.bars(ax, places, 0, heights, [BLUE if is_best else style.PALE for is_best in best])
    ax.axhline(0, color=GREY, lw=0.8)
    for x in {best.index(True), *np.flatnonzero(np.isinf(values)).tolist()}:
        words = number(values[x])
        ax.text(x, max(heights[x], 0), words, ha="center", va="bottom", color=INK, size=9)
    reach = rounded_up(1.15 * abs(heights).max() or 1)
    low, high = -reach if heights.min() < 0 else 0, reach if heights.max() > 0 else reach / 8
    ax.set(xlim=(-0.6, len(q) - 0.4), ylim=(low, high))
    ax.set_xticks(places, [style.literal(style.shortened(action)) for action in q])
    return label_axes(ax, f"Q-values of {state}" if title is None else title, "action a", "Q(s, a)")


def best_moves(
    solution: Solution, ax: Axes | None = None, *, title: str | None = "Values and best moves"
) -> Axes:
    """Draw a grid world's optimal values, with an arrow for every best action, ties included.

    Where the cells are too small to tell ties apart, the arrows are those of the policy.
    """
    checks.result_of("value_iteration", "solution", solution, Solution)
    mdp, values = solution.mdp, solution.values.array
    values = np.where(abs(values) <= solution.error_bound, 0, values)
    ax = grids.heat_map(mdp, values, ax, title=title)
    if lettering.points_per_unit(ax) < _SMALLEST_TIED_CELL:
        return arrows(mdp, solution.policy, ax)
    owner, best = mdp.table.pair_state, solution.best_pairs
    return arrows(mdp, Policy.from_probabilities(mdp, best / np.bincount(owner, best)[owner]), ax)


def convergence(
    sweeps: Iterable[Sweep],
    solution: Solution,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    title: str | None = "Error against work",
) -> Axes:
    """Draw the error after each sweep against the backups done. Draw again to compare orders.

    ``sweeps`` is what `sweeps` yields. The ``solution`` of the same problem stands for the truth.
    """
    checks.result_of("value_iteration", "solution", solution, Solution)
    points = [(sweep.backups, error_of(sweep, solution)) for sweep in sweeps]
    return error_curve(np.array(points), axes_or_new(ax), label, title)


def error_of(sweep: Sweep, solution: Solution) -> float:
    """Return max |V − V*| over the states whose value is finite."""
    if sweep.values.states != solution.values.states:
        raise ValueError("the sweeps and the solution have different states; use one MDP for both")
    finite = np.isfinite(solution.values.array)
    return float(abs(sweep.values.array[finite] - solution.values.array[finite]).max(initial=0))


def error_curve(points: Floats, ax: Axes, label: str | None, title: str | None) -> Axes:
    """Draw rows of (backups, error). An error at the level of rounding is drawn as 1e-12."""
    dashes = DASHES[len(drawn(ax, "error")) % len(DASHES)]
    backups, errors = points.T
    ax.plot(backups, errors.clip(1e-12), ls=dashes, label=label, gid="error")
    so_far = ax.dataLim
    ax.set(xlim=(0, max(1, 1.03 * so_far.x1)), yscale="log", ylim=(so_far.y0 / 2, so_far.y1 * 2))
    return finish(ax, title, "backups done", "largest error")


def deadline_map(plan: DeadlinePlan, steps_left: int | None = None, ax: Axes | None = None) -> Axes:
    """Colour each cell by its best chance of being on time, and draw the plan's next moves.

    ``steps_left`` is the whole deadline if left out. Where it is too late there is no arrow.
    """
    chances = checks.result_of("deadline_plan", "plan", plan, DeadlinePlan).chances(steps_left)
    left = len(plan) if steps_left is None else int(steps_left)
    ax = grids.heat_map(
        plan.mdp, chances, ax, label="chance", limits=(0, 1), decimals=2, combine="max"
    )
    if left:
        arrows(plan.mdp, plan[-left], ax, where=chances.array > 0)
    return label_axes(ax, f"Best chance with {counted(left, 'step')} left")


def on_time(
    plan: DeadlinePlan, rivals: Mapping[str, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the best chance of being on time against the deadline, up to the plan's own.

    ``rivals`` names distributions from `first_visit`, whose cdfs are drawn beside it.
    """
    checks.result_of("deadline_plan", "plan", plan, DeadlinePlan)
    deadlines = np.arange(len(plan) + 1)
    ax, dot = axes_or_new(ax), "o" if len(plan) <= 60 else ""
    ax.plot(deadlines, plan.by_deadline, color=BLUE, marker=dot, ms=3.5, lw=2, label="plan")
    looks = zip(cycle(style.PALETTE[1:]), cycle(DASHES[1:]))
    for (name, T), (colour, dashes) in zip((rivals or {}).items(), looks, strict=False):
        ax.plot(deadlines, T.cdf(deadlines), color=colour, ls=dashes, label=name)
    ax.set(xlim=(0, max(len(plan), 1)), ylim=(0, 1.04))
    finish(ax, "Arriving in time", "deadline d", "chance of arriving by step d")
    corner = "upper left" if plan.by_deadline[len(plan) // 4] < 0.6 else "lower right"
    return style.legend(
        ax, corner, handlelength=1.6, handletextpad=0.4, borderaxespad=0.1, framealpha=0
    )


def trade_off(
    points: Iterable[tuple[float, float]],
    ax: Axes | None = None,
    *,
    named: Mapping[str, tuple[float, float]] | None = None,
    title: str = "The trade between reward and duration",
    x: str = "mean duration",
    y: str = "mean reward",
) -> Axes:
    """Join the (cost, gain) points of some policies from left to right, and ring the named ones."""
    given = np.array(sorted(points), dtype=float)
    if given.ndim != 2 or given.shape[1] != 2:
        raise ValueError(f"the points have shape {given.shape}; give a list of (x, y) pairs")
    ax = axes_or_new(ax)
    ax.plot(*given.T, "o-", color=BLUE, ms=3.5, gid="frontier")
    near_edge = 0.2 * given[0, 0] + 0.8 * given[-1, 0]
    for name, point in (named or {}).items():
        ax.plot(*point, "o", ms=10, mfc="none", mec=RED, mew=2, gid="named")
        shift, side = ((8, -6), "left") if point[0] <= near_edge else ((0, -9), "center")
        words = ax.annotate(name, point, shift, textcoords="offset points", ha=side, va="top")
        words.set(color=INK, parse_math=False)
    ax.margins(0.1)
    return label_axes(ax, title, x, y)


def budget_route(
    plan: ConstrainedPlan,
    support: Iterable[Pair],
    ax: Axes | None = None,
    *,
    title: str = "Expected visits",
) -> Axes:
    """Draw a plan's expected visits to each cell and its moves there, and outline the support."""
    checks.result_of("constrained_plan", "plan", plan, ConstrainedPlan)
    world = plan.policy.mdp
    visits = np.zeros(len(world.states))
    for (state, _), uses in plan.occupancy.items():
        visits[world.states.index(state)] += uses
    shown, limits = np.where(visits < _RARE, np.nan, visits), (0, visits.max(initial=1))
    ax = grids.heat_map(world, shown, ax, title=title, label="visits", limits=limits, combine="sum")
    arrows(world, plan.policy, ax, where=visits >= _RARE)
    marks(world, list(dict.fromkeys(state for state, _ in support)), ax)
    ax.lines[-1].set(ms=1.08 * ax.lines[-1].get_markersize(), mew=1.5)  # Clear of the numbers.
    return ax


def learning_curve(run: Learning, ax: Axes | None = None) -> Axes:
    """Plot how far each learner's greedy policy falls short of the optimum, and the median.

    The scale is logarithmic, from 0.001. A policy that may never end leaves a gap in its line.
    """
    checks.result_of("q_learning", "run", run, Learning)
    if np.isinf(run.optimum):
        raise ValueError("no policy is sure to end, so there is no optimum to fall short of")
    ax, shortfall = axes_or_new(ax), (run.optimum - run.values).clip(min=_FLOOR)
    curves = np.stack(np.broadcast_arrays(run.steps, shortfall), axis=2)
    shapes.lines(ax, curves, color=style.SKY, lw=0.9, label="each learner", gid="learners")
    median = np.median(shortfall, axis=0)
    ax.plot(run.steps, median, "o-", color=BLUE, ms=3.5, lw=2, label="median", gid="median")
    top = 10 ** np.ceil(np.log10(shortfall[np.isfinite(shortfall)].max(initial=10)))
    ax.set(xlim=(0, 1.04 * run.steps[-1]), yscale="log", ylim=(0.7 * _FLOOR, top))
    return finish(ax, "Distance from the optimum", "steps taken", "value lost")


def race(
    track: Racetrack,
    ax: Axes | None = None,
    *,
    seen: Iterable[Any] | None = None,
    most: int | None = None,
    lap: Iterable[Any] = (),
    title: str | None = "The track",
) -> Axes:
    """Draw a `worlds.racetrack`, with grey walls and its lines marked S and G.

    Each cell is shaded by how many of the ``seen`` states it has, on a scale up to ``most``.
    ``lap`` is an episode's states, drawn with a dot for each step and a cross before each crash.

    Examples
    --------
    >>> from sspkit import worlds
    >>> ax = race(worlds.racetrack("S..G"), lap=[(0, 0, 0, 0), (0, 1, 0, 1), "finish"])
    """
    checks.result_of("worlds.racetrack", "the track", track, Racetrack)
    walls = np.array([[*line] for line in track.rows]) == "#"
    ax = grids.cell_axes(ax, len(walls), len(walls[0]), 0.4)
    colours = np.where(walls[..., None], to_rgb(style.FAINT), to_rgb(style.PAPER))
    if seen is not None:
        counts = np.zeros(walls.shape)
        places = [state[:2] for state in seen if not isinstance(state, str)]
        np.add.at(counts, tuple(np.array(places, dtype=int).reshape(-1, 2).T), 1)
        scale = ScalarMappable(Normalize(0, most or max(counts.max(), 1)), grids.BLUES)
        colours[counts > 0] = scale.to_rgba(counts[counts > 0])[:, :3]
        grids.colour_bar(ax, scale, "states in the cell")
    grids.paint_cells(ax, colours)
    lines = np.array(track.starting_line + track.finishing_line)
    lettering.write(ax, lines[:, ::-1], [track.mark(*cell) for cell in lines], 0.85)
    _draw_lap(ax, track, list(lap))
    return label_axes(ax, title, "column", "row")


def _draw_lap(ax: Axes, track: Racetrack, lap: list[Any]) -> None:
    points: list[Any] = []
    states: list[Any] = ["start", *lap]
    for before, state in pairwise(states):
        if state == "finish":  # The state does not say where the line was crossed.
            ahead = before[0] + before[2], before[1] + before[3]
            points.append(min(track.finishing_line, key=lambda cell: dist(cell, ahead)))
        elif state != "start":
            points.append(state[:2])
        elif before != "start":
            ax.plot(*before[1::-1], "X", color=RED, mec=style.PAPER, ms=12, zorder=4, gid="crash")
            points.append((np.nan, np.nan))
    y, x = np.array(points).reshape(-1, 2).T
    ax.plot(x, y, "o-", color=RED, ms=4, lw=1.6, path_effects=style.HALO, zorder=3, gid="lap")
