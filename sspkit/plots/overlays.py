"""Arrows, paths and marks. Each goes on top of a grid picture, or draws the bare world first."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D, offset_copy

from sspkit.basics import Floats, Ints
from sspkit.model import MDP, Policy, State
from sspkit.plots.grids import Grid, cells_of, layout_of, move_letters_aside, world_beneath
from sspkit.plots.lettering import points_per_unit
from sspkit.plots.shapes import fill_arrows
from sspkit.plots.style import INK, PALETTE, PAPER, RED, drawn, legend
from sspkit.worlds.rooms import HEADINGS

#: Arrows are at least this many points apart.
_SPACING = 14
#: A pale edge, with which a route shows on any cell.
HALO: list[Any] = [withStroke(linewidth=3.2, foreground=PAPER)]


def arrows(
    mdp: MDP,
    actions: Mapping[State, Any],
    ax: Axes | None = None,
    *,
    title: str | None = None,
    colour: str = INK,
) -> Axes:
    """Draw an arrow for each action of each state, and a dot for staying put.

    On a large grid only every few rows and columns get arrows, and only those states are looked
    up. In a room an arrow is a heading in which the agent goes forward; turns are not drawn.

    Parameters
    ----------
    mdp
        A grid world.
    actions
        A `Policy`, or for any of the states an action, a collection of tied actions or
        ``{action: probability}``. A less likely action gets a smaller arrow.
    ax
        Axes from `world` or `heat_map` to draw over, empty axes, or None for a new figure.
    title, colour
        A new title, and the arrows' colour.

    Examples
    --------
    >>> from sspkit import worlds
    >>> arrows(worlds.navigation(), {(0, 7): ["W", "SW"]}).get_title()
    'The policy'
    """
    if not isinstance(mdp, MDP) or not isinstance(actions, Mapping):
        raise ValueError("arrows needs an MDP, and then a Policy or {state: actions}")
    ax, layout = world_beneath(mdp, ax, title, "The policy"), layout_of(mdp)
    stride = math.ceil(_SPACING / points_per_unit(ax))
    on_lattice = (layout.cells % stride == np.minimum(stride, layout.map.shape) // 2).all(axis=1)
    weights = action_weights(mdp, actions, np.flatnonzero(on_lattice) if stride > 1 else None)
    owner = mdp.table.pair_state
    pair = np.flatnonzero((weights > 0) & (mdp.pairs.action >= 0) & on_lattice[owner])
    if not layout.moves:
        pair = pair[action_names(mdp, pair) == "forward"]
    state, steps = owner[pair], directions(mdp, pair)
    weight = weights[pair] / np.maximum.reduceat(weights, mdp.pairs.first[:-1])[state]

    centres, still, scale = layout.cells[state, ::-1], ~steps.any(axis=1), float(stride)
    for numbers in drawn(ax, "numbers"):  # The number goes low in its cell, and the arrow above it.
        numbers.set_transform(Affine2D().translate(0, 0.3) + ax.transData)
        centres, scale = centres - np.array([0, 0.15]), 0.7
    if still.any():
        x, y = centres[still].T
        ax.plot(x, y + 0.3 * (scale >= 1), "o", ms=4, color=colour, zorder=4, gid="stays")
    centres, steps, size = centres[~still], steps[~still], np.sqrt(weight[~still])
    unit = steps / np.hypot(*steps.T)[:, None]
    _, place, count = np.unique(centres, axis=0, return_inverse=True, return_counts=True)
    alone = count[place.ravel()] == 1
    tails = centres - unit * np.where(alone, 0.3 * scale, 0)[:, None]
    tips = centres + unit * (np.where(alone, 0.34, 0.44) * size * scale)[:, None]
    if scale == 1 and drawn(ax, "landmarks"):  # Keep clear of the letter S.
        lettered = (centres[:, None] == drawn(ax, "landmarks")[0].places).all(2).any(1)
        tails[lettered] = centres[lettered] + 0.18 * unit[lettered]
        tips[lettered] = tails[lettered] + 0.28 * unit[lettered] * size[lettered, None]
    head = np.where(alone, 1.2, min(scale, 1)) * max(0.17 * stride, 4 / points_per_unit(ax))
    fill_arrows(ax, tails, tips, head * size, colour)
    return ax


def paths(
    grid: Grid,
    routes: Iterable[Sequence[State]],
    ax: Axes | None = None,
    *,
    title: str | None = None,
    labels: Sequence[str] | None = None,
    colour: str | None = None,
) -> Axes:
    """Draw each route, a sequence of states, as a line from a dot to a square.

    The routes are shifted a little apart, so that all show where they overlap. They take the
    palette's colours in turn unless ``colour`` is given, and ``labels`` names them in a legend.
    For ``ax`` and ``title`` see `arrows`.

    Examples
    --------
    >>> from sspkit import worlds
    >>> ax = paths(worlds.maze("S.G"), [[(0, 0), (0, 1), (0, 2)]], labels=["shortest"])
    """
    lines = [cells_of(grid, route) for route in routes]
    if labels is not None and len(labels) != len(lines):
        raise ValueError(f"there are {len(labels)} labels for {len(lines)} routes; give one each")
    ax = world_beneath(grid, ax, title, "Paths")
    shifts = np.linspace(-0.25, 0.25, len(lines) + 2)[1:-1]
    for i, (cells, shift) in enumerate(zip(lines, shifts, strict=True)):
        move_letters_aside(ax, cells)
        y, x = cells.T + np.array([[shift], [0.6 * shift]])
        look: dict[str, Any] = {"color": colour or PALETTE[(i + 1) % len(PALETTE)], "zorder": 3}
        name = None if labels is None else labels[i]
        ax.plot(x, y, "o-", markevery=[0][: len(x)], ms=5, lw=1.8, label=name, gid="path", **look)
        ax.lines[-1].set_path_effects(HALO)
        ax.plot(x[-1:], y[-1:], "s", ms=5, **look)
    return legend_below(ax)


def marks(
    grid: Grid,
    states: Iterable[State],
    ax: Axes | None = None,
    *,
    title: str | None = None,
    label: str | None = None,
    colour: str = RED,
    marker: str = "s",
) -> Axes:
    """Outline the cells of some states, given as labels or as a Boolean array over the states.

    ``marker`` is a Matplotlib marker, and ``label`` names it in a legend. For ``ax`` and
    ``title`` see `arrows`.

    Examples
    --------
    >>> from sspkit import worlds
    >>> ax = marks(worlds.navigation(), [(1, 1), (2, 1)], label="frontier")
    """
    is_mask = isinstance(states, np.ndarray) and states.dtype == bool
    if is_mask and np.asarray(states).shape != (len(grid.states),):
        raise ValueError(f"the mask needs one entry for each of the {len(grid.states):,} states")
    cells = layout_of(grid).cells[np.asarray(states)] if is_mask else cells_of(grid, states)
    ax = world_beneath(grid, ax, title, "Marked cells")
    unit = points_per_unit(ax)
    side = max(0.88 * unit, 7 if len(cells) <= 50 else 1)
    look: dict[str, Any] = {"mfc": "none", "mec": colour, "mew": min(2.2, max(side / 5, 0.6))}
    ax.plot(*cells.T[::-1], ls="", marker=marker, ms=side, label=label, gid="marks", **look)
    return legend_below(ax)


def action_names(mdp: MDP, pairs: Ints) -> Any:
    """Return the action of each of some pairs, as an array."""
    return np.array(mdp.pairs.action_names, dtype=object)[mdp.pairs.action[pairs]]


def directions(mdp: MDP, pairs: Ints) -> Floats:
    """Return the (x, y) step of each pair's move, or in a room of its heading."""
    if moves := layout_of(mdp).moves:
        steps = [moves[name][::-1] for name in action_names(mdp, pairs)]
    else:
        steps = [HEADINGS[mdp.states[state][2]] for state in mdp.table.pair_state[pairs]]
    return np.array(steps, float).reshape(-1, 2)


def action_weights(mdp: MDP, actions: Mapping[State, Any], shown: Ints | None = None) -> Floats:
    """Return the weight of each pair in a policy, reading only the ``shown`` states if given."""
    if isinstance(actions, Policy):
        return Policy(mdp, actions).probabilities
    weights = np.zeros(len(mdp.pairs.action))
    for state in actions if shown is None else (mdp.states[s] for s in shown):
        choice = actions.get(state, ())
        is_tuple_action = isinstance(choice, tuple) and choice in mdp.actions(state)
        if is_tuple_action or isinstance(choice, str) or not isinstance(choice, Iterable):
            choice = [choice]
        for action in choice:
            chance = choice[action] if isinstance(choice, Mapping) else 1
            weights[mdp.pair_index(state, action)] = chance
    return weights


def legend_below(ax: Axes) -> Axes:
    """Put the legend under the axis label, where it hides no cell."""
    below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-32, units="points")
    legend(ax, "upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=3)
    for handle in getattr(ax.get_legend(), "legend_handles", ()):
        if isinstance(handle, Line2D):
            handle.set_markersize(min(handle.get_markersize(), 9))
    return ax
