"""Arrows, paths and marks. Each goes on top of a grid picture, or draws the bare world first."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, offset_copy

from sspkit.basics import Bools, Floats, Ints
from sspkit.model import MDP, Policy, State
from sspkit.plots.grids import Grid, cells_of, layout_of, move_letters_aside, world_beneath
from sspkit.plots.lettering import points_per_unit
from sspkit.plots.shapes import fill_arrows
from sspkit.plots.style import HALO, INK, PALETTE, RED, drawn, legend
from sspkit.worlds.rooms import HEADINGS

#: Arrows are at least this many points apart.
_SPACING = 14


def arrows(
    mdp: MDP,
    actions: Mapping[State, Any],
    ax: Axes | None = None,
    *,
    title: str | None = None,
    colour: str = INK,
    where: Bools | None = None,
) -> Axes:
    """Draw an arrow for each action of each state, and a dot for staying put.

    On a large grid only every few rows and columns get arrows, and only those states are looked
    up. In a room an arrow is a heading in which the agent goes forward; turns are not drawn.

    Parameters
    ----------
    actions
        A `Policy`, or for any of the states an action, a collection of tied actions or
        ``{action: probability}``. A less likely action gets a smaller arrow.
    ax
        Axes from `world` or `heat_map` to draw over, empty axes, or None for a new figure.
    where
        For each state in order, whether to draw its actions.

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
    shown = (layout.cells % stride == np.minimum(stride, layout.map.shape) // 2).all(axis=1)
    if where is not None:
        shown &= where
    weights = action_weights(mdp, actions, np.flatnonzero(shown) if stride > 1 else None)
    owner = mdp.table.pair_state
    pairs = np.flatnonzero((weights > 0) & (mdp.pairs.action >= 0) & shown[owner])
    if not layout.moves:
        pairs = pairs[action_names(mdp, pairs) == "forward"]
    likeliest = np.maximum.reduceat(weights, mdp.pairs.first[:-1])[owner[pairs]]
    sizes, cells = np.sqrt(weights[pairs] / likeliest), layout.cells[owner[pairs]]

    move_letters_aside(ax, cells)
    centres, scale = cells[:, ::-1], float(stride)
    for numbers in drawn(ax, "numbers"):  # The number goes low in its cell, and the arrow above it.
        numbers.set_transform(Affine2D().translate(0, 0.3) + ax.transData)
        centres, scale = centres - np.array([0, 0.15]), 0.7
    ways = directions(mdp, pairs)
    moving = ways.any(axis=1)
    ax.plot(*centres[~moving].T, "o", ms=4, color=colour, zorder=4, gid="stays")
    centres, ways, sizes = centres[moving], ways[moving], sizes[moving]
    # A lone arrow crosses the middle of its cell, and several fan out from there.
    _, cell, count = np.unique(centres, axis=0, return_inverse=True, return_counts=True)
    alone = count[cell.ravel()] == 1
    tails = centres - ways * np.where(alone, 0.3 * scale, 0)[:, None]
    tips = centres + ways * (np.where(alone, 0.34, 0.44) * sizes * scale)[:, None]
    heads = np.where(alone, 1.2, min(scale, 1)) * max(0.17 * stride, 4 / points_per_unit(ax))
    fill_arrows(ax, tails, tips, heads * sizes, colour)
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
        name, ink = labels[i] if labels else None, colour or PALETTE[(i + 1) % len(PALETTE)]
        [line] = ax.plot(x, y, "o-", color=ink, ms=5, lw=1.8, zorder=3, label=name, gid="path")
        line.set(markevery=slice(1), path_effects=HALO)
        ax.plot(x[-1:], y[-1:], "s", color=ink, ms=5, zorder=3)
    return legend_below(ax)


def bundles(mdp: MDP, routes: list[Any], ax: Axes) -> Axes:
    """Draw many routes as faint lines, with a colour and a count for each way of ending."""
    lasts = Counter(route[-1] for route in routes if route[-1] in mdp.terminals)
    named = {state: f"ended at {state}" for state, _ in lasts.most_common(4)}
    endings: dict[str, list[Floats]] = {name: [] for name in named.values()}
    for i, route in enumerate(routes):
        ending = named.get(route[-1], "ended elsewhere" if route[-1] in lasts else "timed out")
        move_letters_aside(ax, cells := cells_of(mdp, route))
        # Each line keeps its own place within the cells, on a sunflower's spiral.
        shift = 0.3 * math.sqrt(i / len(routes)) * np.array([math.cos(2.4 * i), math.sin(2.4 * i)])
        endings.setdefault(ending, []).append(cells[:, ::-1] + shift)
    for (ending, lines), colour in zip(endings.items(), PALETTE, strict=False):
        faint = np.clip(2.5 / math.sqrt(len(lines)), 0.08, 1)
        ax.add_collection(LineCollection(lines, colors=colour, lw=1.2, alpha=faint, gid="episodes"))
        x, y = np.transpose([line[-1] for line in lines])
        ax.plot(x, y, "s", ms=3.5, color=colour, label=f"{len(lines):,} {ending}")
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

    ``marker`` is a Matplotlib marker, and ``label`` names it in a legend.

    Examples
    --------
    >>> from sspkit import worlds
    >>> ax = marks(worlds.navigation(), [(1, 1), (2, 1)], label="frontier")
    """
    if isinstance(states, np.ndarray) and states.dtype == bool:
        if states.shape != (len(grid.states),):
            raise ValueError(f"the mask needs an entry for each of the {len(grid.states):,} states")
        y, x = layout_of(grid).cells[states].T
    else:
        y, x = cells_of(grid, states).T
    ax = world_beneath(grid, ax, title, "Marked cells")
    side = max(0.88 * points_per_unit(ax), 7 if len(x) <= 50 else 1)
    [outlines] = ax.plot(x, y, ls="", marker=marker, ms=side, label=label, gid="marks")
    outlines.set(mfc="none", mec=colour, mew=np.clip(side / 5, 0.6, 2.2))
    return legend_below(ax)


def action_names(mdp: MDP, pairs: Ints) -> Any:
    """Return the action of each of some pairs, as an array."""
    return np.array(mdp.pairs.action_names, dtype=object)[mdp.pairs.action[pairs]]


def directions(mdp: MDP, pairs: Ints) -> Floats:
    """Return the unit (x, y) vector of each pair's move, or in a room of its heading."""
    if moves := layout_of(mdp).moves:
        steps = [moves[name][::-1] for name in action_names(mdp, pairs)]
    else:
        steps = [HEADINGS[mdp.states[state][2]] for state in mdp.table.pair_state[pairs]]
    vectors = np.array(steps, float).reshape(-1, 2)
    return np.asarray(vectors / np.hypot(*vectors.T).clip(1)[:, None])  # Staying put is (0, 0).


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
