"""Two pictures of a Markov chain: on its grid, and as a matrix."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from sspkit import Chain
from sspkit.chain.markov import require_chain
from sspkit.plots import grids, lettering
from sspkit.plots.numbers import number
from sspkit.plots.shapes import fill, fill_arrows
from sspkit.plots.style import BLUE, INK, axes_or_new, label_axes, literal, shortened

MOST_GRID_SIDE = 40
#: A larger matrix is shown in blocks.
_MOST_PIXELS = 300
_TAB = "#FBE9C6"


def chain_on_grid(
    chain: Chain,
    ax: Axes | None = None,
    *,
    title: str | None = "Moves (arrows) and bumps (corners)",
) -> Axes:
    """Draw a maze's or a navigation grid's chain, as in Figure 2 of Davis and Arel.

    An arrow crosses to each neighbour that can come next, with the chance of that move behind
    it. The top left corner of a cell holds the chance of staying there. Where the numbers do not
    fit, the arrows' sizes are left to tell them. The grid may have up to 40 cells a side.

    Examples
    --------
    >>> from sspkit import Policy, induced_chain, worlds
    >>> maze = worlds.maze("S.G")
    >>> ax = chain_on_grid(induced_chain(maze, Policy.uniform(maze)))
    >>> list(lettering.written(ax, "stays").values())
    ['.75', '.50', '1']
    """
    layout = grids.layout_of(require_chain(chain))
    rows, columns = layout.map.shape
    if max(rows, columns) > MOST_GRID_SIDE or not layout.moves:
        raise ValueError(
            f"chain_on_grid draws one state a cell, up to {MOST_GRID_SIDE} cells a side, and this "
            f"chain has {len(chain.states):,} states on {rows}×{columns}; use plots.chain_matrix"
        )
    moves, side = chain.matrix.tocoo(), min(1.25, 8.4 / columns, 4.4 / rows)
    ax = grids.world(chain, axes_or_new(ax, (columns * side + 0.9, rows * side + 0.9)), title=title)
    centres = layout.cells[moves.row, ::-1]
    steps = layout.cells[moves.col, ::-1] - centres
    near = abs(steps).max(axis=1) == 1  # The rest are stays, or jumps with no place to go.
    stays = moves.row == moves.col
    texts = np.array([_chance(p) for p in moves.data.tolist()])

    # Traffic keeps to one side, so that the arrows of two neighbours pass each other.
    step, aside = steps[near], steps[near, ::-1] * np.array([-0.1, 0.09])
    tails, tips = centres[near] + 0.43 * step + aside, centres[near] + 0.6 * step + aside
    heads = 0.04 + 0.12 * np.sqrt(moves.data[near])
    fill_arrows(ax, tails, tips, heads, BLUE)
    size = lettering.fitting_size(ax, texts.tolist(), room=0.27)
    if size is not None:
        diagonal = step.all(axis=1)
        places = centres[near] + np.where(diagonal[:, None], 0.3 * step, step * [0.28, 0.33])
        places = places + np.where(diagonal[:, None], 0, aside)
        lettering.write(ax, places, texts[near].tolist(), size, BLUE, "moves")
        # A tinted tab sets the chance of staying apart from the moves around it.
        tabs = centres[stays] + np.array([0, 0.15] if diagonal.any() else [-0.32, -0.37])
        outline = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * np.array([0.18, 0.13])
        fill(ax, tabs[:, None] + outline, _TAB, "tabs")
        lettering.write(ax, tabs, texts[stays].tolist(), size, INK, "stays")
    return ax


def chain_matrix(
    chain: Chain, ax: Axes | None = None, *, title: str | None = "The transition matrix"
) -> Axes:
    """Draw a chain's matrix, with a row for each present state and a column for each next one.

    Zeros are blank. Past 300 states, a square shows the largest entry of a block of states.

    Examples
    --------
    >>> chain_matrix(Chain([[0.9, 0.1], [0.5, 0.5]])).get_ylabel()
    'from'
    """
    count, entries = len(require_chain(chain).states), chain.matrix.tocoo()
    block = -(-count // _MOST_PIXELS)
    side = -(-count // block)
    largest = np.zeros((side, side))
    np.maximum.at(largest, (entries.row // block, entries.col // block), entries.data)
    ax = grids.cell_axes(ax, side, side, 1.3)
    scale = ScalarMappable(Normalize(0, 1), grids.BLUES)
    colours = np.where(largest[..., None] > 0, np.asarray(scale.to_rgba(largest))[..., :3], 1)
    grids.paint_cells(ax, colours)
    if not grids.write_numbers(ax, np.where(largest > 0, largest, np.nan), colours, 2):
        grids.colour_bar(ax, scale, "probability" if block == 1 else "largest in the block")
    ticks = range(0, side, 1 if side <= 12 else -(-side // 6))
    names = [literal(shortened(chain.states[tick * block], 16)) for tick in ticks]
    ax.set_xticks(ticks, names, rotation=90 if sum(map(len, names)) > 30 else 0)
    ax.set_yticks(ticks, names)
    return label_axes(ax, title, "to", "from")


def _chance(p: float) -> str:
    """Return a probability in three characters, as 1 only if it is 1."""
    return "1" if p > 1 - 1e-12 else "≈1" if p >= 0.995 else number(p).removeprefix("0")
