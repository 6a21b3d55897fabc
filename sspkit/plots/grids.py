"""A grid world's floor plan, and numbers on it. Cell (row, column) is centred at x = column."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from sspkit import Chain
from sspkit.basics import Floats, Ints, checks
from sspkit.model import MDP, Cell, Layout, State, StateValues
from sspkit.plots import lettering, shapes
from sspkit.plots.numbers import number
from sspkit.plots.style import FAINT, GREY, INK, PAPER, axes_or_new, drawn, label_axes, styled

#: Anything with states and a layout.
Grid: TypeAlias = MDP | Chain

BLOCK, SMALL_BLOCK, OFF_SCALE = "#404040", "#858585", "#C4C4C4"
GOOD, BAD, START = "#A6DFCB", "#F4BE9B", "#CDE7F8"
_LETTERS = {START: "S", GOOD: "G", BAD: "H"}
#: Its palest shade is plainly not white, so that a little differs from nothing.
BLUES = ListedColormap(colormaps["Blues"](np.linspace(0.2, 1, 256)))
#: Below this many points a cell has no outline of its own.
_SMALL_CELL = 7


def world(grid: Grid, ax: Axes | None = None, *, title: str | None = "The world") -> Axes:
    """Draw a grid world: blocks, thin walls, the start S, and terminals with their values.

    ``grid`` is an MDP from `sspkit.worlds`, or a chain induced on one. A terminal of value 0 is
    marked G, or H if it is a hole.

    Examples
    --------
    >>> from sspkit import worlds
    >>> world(worlds.navigation(obstacles=[(3, 4)])).get_xlabel()
    'column'
    """
    colours, landmarks = np.ones((*layout_of(grid).map.shape, 3)), _landmarks(grid)
    for cell, (_, colour) in landmarks.items():
        colours[cell] = to_rgb(colour)
    ax = _floor(grid, colours, ax, title)
    texts = [text for text, _ in landmarks.values()]
    size = lettering.fitting_size(ax, texts, room=0.8)
    if size is None:
        _pin_badges(ax, landmarks)
    elif landmarks:
        lettering.write(ax, np.array(list(landmarks))[:, ::-1], texts, size, gid="landmarks")
    return ax


def heat_map(
    grid: Grid,
    values: Mapping[State, float] | Floats,
    ax: Axes | None = None,
    *,
    title: str | None = "Values",
    label: str = "value",
    limits: tuple[float, float] | None = None,
    decimals: int | None = None,
    combine: Literal["sum", "max", "min"] | None = None,
) -> Axes:
    """Colour each cell by a number. The numbers are written in, or else there is a colour bar.

    Parameters
    ----------
    values
        ``{state: number}``, or an array in the order of the states. A state that is left out,
        or NaN, stays blank. An infinite number is grey, and reads −∞ or ∞.
    label
        What the colour bar calls the numbers.
    limits
        The ends of the colour scale, to share it between pictures; by default the data's range.
    decimals
        Digits after the point; by default what suits the largest number.
    combine
        In a room, how the numbers of a cell's four headings become one.

    Examples
    --------
    >>> from sspkit import worlds
    >>> ax = heat_map(worlds.maze("S.G"), {(0, 0): -2.5, (0, 1): -np.inf})
    >>> list(lettering.written(ax).values())
    ['−2.50', '−∞']
    """
    numbers = _by_cell(grid, values, combine)
    finite = np.isfinite(numbers)
    scale = _colour_scale(numbers[finite], limits)
    colours = np.asarray(scale.to_rgba(np.where(finite, numbers, 0)))[..., :3]
    colours[np.isnan(numbers)], colours[np.isinf(numbers)] = to_rgb(PAPER), to_rgb(OFF_SCALE)
    ax = _floor(grid, colours, ax, title)
    if not write_numbers(ax, numbers, colours, decimals):
        infinite = [number(x) for x in np.unique(numbers[np.isinf(numbers)])]
        colour_bar(ax, scale, label + (f" (grey: {', '.join(infinite)})" if infinite else ""))
    _pin_badges(ax, _landmarks(grid))
    return ax


def layout_of(grid: Grid) -> Layout:
    """Return the geometry of a model, which must have one."""
    layout = getattr(grid, "layout", None)
    if not isinstance(layout, Layout):
        raise ValueError(
            f"{checks.shown(grid)} is not a grid world; draw an MDP, its policy and its values "
            "with plots.mdp_graph, its episodes with plots.episodes, and a chain with "
            "plots.chain_graph or plots.chain_matrix"
        )
    return layout


def cells_of(grid: Grid, states: Any) -> Ints:
    """Return the (row, column) of each of some states."""
    return layout_of(grid).cells[[grid.states.index(state) for state in states]]


def world_beneath(grid: Grid, ax: Axes | None, title: str | None, default: str) -> Axes:
    """Return axes that show the grid, drawing the bare world if they do not yet."""
    if isinstance(ax, Axes) and drawn(ax, "floor"):
        return label_axes(ax, title)
    return world(grid, ax, title=default if title is None else title)


def move_letters_aside(ax: Axes, cells: Ints) -> None:
    """Move any landmark's text in these cells to the top left corner, out of a line's way."""
    crossed = set(map(tuple, cells[:, ::-1].tolist()))
    for letters in drawn(ax, "landmarks"):
        aside = np.array([place in crossed for place in map(tuple, letters.places.tolist())])
        if not aside.any():
            continue
        letters.remove()
        texts = np.array(letters.texts)
        staying, moving = texts[~aside].tolist(), texts[aside].tolist()
        lettering.write(ax, letters.places[~aside], staying, letters.size, gid="landmarks")
        size = min(letters.size, max(0.36, lettering.SMALLEST / lettering.points_per_unit(ax)))
        extents = size * np.array([(lettering.width(text), 0.75) for text in moving])
        lettering.write(ax, letters.places[aside] - 0.42 + extents / 2, moving, size, gid="aside")


def cell_axes(ax: Axes | None, rows: int, columns: int, inches: float) -> Axes:
    """Return axes for so many square cells. In a new figure they are at most ``inches`` wide."""
    side = min(inches, 7 / columns, 4.2 / rows)
    ax = axes_or_new(ax, (max(columns * side + 1.4, 4), max(rows * side + 0.9, 2)))
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="equal")
    for axis, count in (ax.xaxis, columns), (ax.yaxis, rows):
        axis.set_major_locator(MaxNLocator(12 if count <= 12 else 6, integer=True, min_n_ticks=1))
    ax.spines[:].set_visible(True)
    return ax


def paint_cells(ax: Axes, colours: Floats, rules: str = "none") -> None:
    """Fill the unit square about each (row, column) with its RGB colour."""
    rows, columns = colours.shape[:2]
    if rows * columns <= 2500:  # A few squares are drawn sooner than an image is resampled.
        edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
        ax.pcolormesh(*edges, colours, ec=rules, lw=0.6, gid="floor", zorder=0)
    else:
        ax.imshow((colours * 255).round().astype(np.uint8), origin="upper", gid="floor")


def write_numbers(ax: Axes, numbers: Floats, colours: Floats, decimals: int | None) -> bool:
    """Write each cell's number in a shade that stands out, and say whether they fitted."""
    if decimals is None:
        finite = numbers[np.isfinite(numbers)]
        largest = abs(finite).max(initial=0)
        whole = largest >= 100 or (finite == finite.round()).all()
        decimals = 0 if whole else 1 if largest > 10 else 2
    decimals = checks.whole_number("decimals", decimals)
    if lettering.fitting_size(ax, ["0"]) is None:
        return False
    present = ~np.isnan(numbers)
    texts = [number(value, decimals) for value in numbers[present].tolist()]
    size = lettering.fitting_size(ax, texts, room=0.66) or lettering.fitting_size(ax, texts, 0.9)
    if size is not None:
        dark = colours[present] @ np.array([0.299, 0.587, 0.114]) < 0.5
        shades = np.where(dark[:, None], to_rgb(PAPER), to_rgb(INK))
        lettering.write(ax, np.argwhere(present)[:, ::-1], texts, size, shades, "numbers")
    return size is not None


def colour_bar(ax: Axes, scale: ScalarMappable, label: str) -> None:
    """Explain a colour scale beside the axes."""
    gap = 1 / (lettering.points_per_unit(ax) * abs(ax.viewLim.width))
    bar = styled(ax.inset_axes((1 + 8 * gap, 0, 9 * gap, 1)))
    ax.figure.colorbar(scale, cax=bar).set_label(label, parse_math=False)


def _floor(grid: Grid, colours: Floats, ax: Axes | None, title: str | None) -> Axes:
    """Fill each free cell with its RGB colour, and draw the blocks and the walls."""
    layout = layout_of(grid)
    plan, (rows, columns) = layout.map, layout.map.shape
    ax = cell_axes(ax, rows, columns, 0.72)
    ax.spines[:].set_visible(False)
    unit = lettering.points_per_unit(ax)
    # Specks of a dark colour could not be told from the arrows above them.
    block, rules = (BLOCK, FAINT) if unit >= _SMALL_CELL else (SMALL_BLOCK, "none")
    paint_cells(ax, np.where(plan.free[..., None], colours, to_rgb(block)), rules)
    right = np.argwhere(plan.wall_right)[:, None, ::-1] + np.array([(0.5, -0.5), (0.5, 0.5)])
    below = np.argwhere(plan.wall_below)[:, None, ::-1] + np.array([(-0.5, 0.5), (0.5, 0.5)])
    width = np.clip(unit / 14, 0.3, 3)
    shapes.lines(ax, np.concatenate([right, below]), color=INK, lw=width, gid="walls")
    border = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows), (0, 0)]) - 0.5
    shapes.lines(ax, [border], color=INK, lw=max(width, 1), clip_on=False, gid="border")
    return label_axes(ax, title, *(("column", "row") if layout.moves else ("x", "y")))


def _colour_scale(finite: Floats, limits: tuple[float, float] | None) -> ScalarMappable:
    if limits is None:
        low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    else:
        low, high = (checks.finite("a limit", limit) for limit in limits)
        if low > high:
            raise ValueError(f"limits is {limits}; give the lower one first")
    if low == high:
        low, high = (min(low, 0), max(high, 0)) if low else (0, 1)
    # Only the paler part of each map is used, so that walls and arrows show on every cell.
    if low < 0 < high:
        shades = 0.5 + 0.32 * np.linspace(low, high, 256) / max(-low, high)
        colours = colormaps["RdBu"](shades)
    elif high <= 0:
        colours = colormaps["RdBu"](np.linspace(0.18, 0.5, 256))
    else:
        colours = colormaps["Blues"](np.linspace(0, 0.6, 256))
    return ScalarMappable(Normalize(low, high), ListedColormap(colours))


def _by_cell(grid: Grid, values: Any, combine: str | None) -> Floats:
    layout, count = layout_of(grid), len(grid.states)
    if isinstance(values, StateValues) and values.states == grid.states:
        values = values.array
    if isinstance(values, Mapping):
        given, values = values, np.full(count, np.nan)
        values[[grid.states.index(state) for state in given]] = list(given.values())
    values = np.asarray(values, dtype=float)
    if values.shape != (count,):
        raise ValueError(
            f"the values have shape {values.shape}; give one for each of the {count:,} states, "
            "or {state: number}"
        )
    ways = {"sum": np.add, "max": np.fmax, "min": np.fmin}
    shared = np.bincount(np.ravel_multi_index(tuple(layout.cells.T), layout.map.shape)).max() > 1
    if combine not in ways and (shared or combine is not None):
        raise ValueError(
            f"combine is {checks.shown(combine)}; say how the states that share a cell become "
            "one number, with combine='sum', 'max' or 'min'"
        )
    known = ~np.isnan(values)
    numbers, where = np.full(layout.map.shape, np.nan), tuple(layout.cells[known].T)
    if combine == "sum":
        numbers[where] = 0
    ways[combine or "max"].at(numbers, where, values[known])
    return numbers


def _landmarks(grid: Grid) -> dict[Cell, tuple[str, str]]:
    """Return the text and the colour of the start and of each terminal."""
    plan = layout_of(grid).map
    holes = set(plan.holes)
    if isinstance(grid, MDP):
        cells = layout_of(grid).cells
        firsts = [] if grid.start is None else cells[grid.start_distribution() > 0].tolist()
        lasts = map(tuple, cells_of(grid, grid.terminals).tolist())
        ends = dict(zip(lasts, grid.terminals.array.tolist(), strict=True))
    else:
        firsts = [] if plan.start is None else [plan.start]
        ends = dict.fromkeys(plan.goals + plan.holes, 0.0)
    found = dict.fromkeys(map(tuple, firsts), ("S", START))
    for cell, value in ends.items():
        text = f"{value:+.3g}".replace("-", "−") if value else "H" if cell in holes else "G"
        found[cell] = text, BAD if value < 0 or (cell in holes and not value) else GOOD
    return found


def _pin_badges(ax: Axes, landmarks: Mapping[Cell, tuple[str, str]]) -> None:
    """Mark landmarks with lettered discs, which can be seen however small the cells are."""
    unit = lettering.points_per_unit(ax)
    radius, corner = max(0.14, 5.5 / unit), np.zeros(2)
    if drawn(ax, "numbers"):  # Between the number and the walls, at whatever size that leaves.
        radius = min(radius, 0.165)
        corner = (0.455 - radius) * np.array([1, -1])
    for layer, colour in enumerate([BAD, START, GOOD], start=7):
        cells = [cell for cell, (_, own) in landmarks.items() if own == colour]
        if not cells or (unit < 16 and len(cells) > 12):  # A crowd would hide the picture.
            continue
        places = np.array(cells)[:, ::-1] + corner
        discs = places[:, None] + radius * np.array(Path.unit_regular_polygon(36).vertices)
        shapes.fill(ax, discs, colour, "discs", ec=GREY, lw=0.6)
        lettering.write(ax, places, [_LETTERS[colour]] * len(cells), 1.6 * radius, gid="badges")
        for artist in ax.collections[-2:]:
            artist.set(clip_on=False, in_layout=False, zorder=layer)
