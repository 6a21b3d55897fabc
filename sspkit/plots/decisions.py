"""What an action may lead to, what each is worth, and how sweeps close in on the best."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes

from sspkit import Solution, Sweep
from sspkit.basics import Floats, checks
from sspkit.model import MDP, Action, Cell, Policy, State
from sspkit.plots import lettering
from sspkit.plots.grids import heat_map, layout_of
from sspkit.plots.numbers import log_scale, number, round_ticks, rounded_up
from sspkit.plots.overlays import arrows, marks
from sspkit.plots.shapes import bar_shapes, fill, fill_arrows
from sspkit.plots.style import (
    BLUE,
    DASHES,
    GREY,
    INK,
    PALE,
    axes_or_new,
    drawn,
    label_axes,
    legend,
    tick_label,
)

#: A grid with more rows or columns is cropped to the cells about the one of interest.
_MOST_SIDE = 12
#: In points. In a smaller cell tied arrows could not be told apart.
_SMALLEST_TIED_CELL = 10


def action_outcomes(
    mdp: MDP, cell: State, action: Action, ax: Axes | None = None, *, title: str | None = None
) -> Axes:
    """Draw the chance of landing in each cell after one action, on a large grid close up."""
    if not layout_of(mdp).moves:
        raise ValueError("a room's states share their cells; give a navigation world or a maze")
    chances = {outcome.state: float(outcome.probability) for outcome in mdp.outcomes(cell, action)}
    title = f"Aiming {action} from {cell}" if title is None else title
    ax = heat_map(mdp, chances, ax, title=title, label="probability", limits=(0, 1), decimals=2)
    layout = layout_of(mdp)
    if max(layout.map.shape) > _MOST_SIDE:
        _close_up(ax, cell, layout.map.shape, chances)
    step = np.array([layout.moves[action][::-1]])
    if cell in chances or not step.any():  # There is a number in the cell.
        return arrows(mdp, {cell: action}, marks(mdp, [cell], ax, colour=GREY))
    centre = np.array([cell[::-1]])
    fill_arrows(ax, centre - 0.2 * step, centre + 0.45 * step, np.array([0.25]), INK)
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
    colours = [BLUE if is_best else PALE for is_best in best]
    fill(ax, bar_shapes(0, heights), colours, "bars")
    ax.plot([-0.6, len(q) - 0.4], [0, 0], color=GREY, lw=0.8)
    for x in {best.index(True), *np.flatnonzero(np.isinf(values)).tolist()}:
        words = number(values[x])
        ax.text(x, max(heights[x], 0), words, ha="center", va="bottom", color=INK, size=9)
    reach = rounded_up(1.15 * abs(heights).max() or 1)
    ax.set_xlim(-0.6, len(q) - 0.4)
    ax.set_ylim(-reach * (heights.min() < 0), reach if heights.max() > 0 else reach / 8)
    ax.set_xticks(places, [tick_label(action) for action in q])
    return label_axes(ax, f"Q-values of {state}" if title is None else title, "action a", "Q(s, a)")


def best_moves(
    solution: Solution, ax: Axes | None = None, *, title: str | None = "Values and best moves"
) -> Axes:
    """Draw a grid world's optimal values, with an arrow for every best action, ties included.

    Where the cells are too small to tell ties apart, the arrows are those of the policy.
    """
    checks.result_of("value_iteration", "solution", solution, Solution)
    mdp, values = solution.mdp, solution.values.array
    ax = heat_map(mdp, np.where(abs(values) <= solution.error_bound, 0, values), ax, title=title)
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

    Parameters
    ----------
    sweeps, solution
        What `sweeps` yields, and the solution of the same problem, which stands for the truth.
    ax, label, title
        Where to draw, the curve's name in the legend, and the picture's title.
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
    backups, errors = np.concatenate([line.get_xydata() for line in drawn(ax, "error")]).T
    log_scale(ax, errors.min() / 2, errors.max() * 2)
    ax.set_xlim(0, max(1, 1.03 * backups.max()))
    round_ticks(ax.xaxis, 5)
    return label_axes(legend(ax), title, "backups done", "largest error")
