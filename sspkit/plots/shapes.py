"""Arrows and bars as polygons, so that any number of them is one artist."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from sspkit.basics import Floats


def fill(ax: Axes, shapes: Any, colour: Any, gid: str, **look: Any) -> None:
    """Fill polygons, given in data coordinates. They do not move the axes' limits."""
    polygons = PolyCollection(shapes, facecolors=colour, linewidths=0, gid=gid)
    polygons.set(**look)
    ax.add_collection(polygons, autolim=False)


def fill_arrows(
    ax: Axes, tails: Floats, tips: Floats, heads: Floats, colour: str, zorder: float = 4
) -> None:
    """Draw an arrow from each tail to its tip, given the length of its head."""
    along = tips - tails
    along = along / np.hypot(*along.T)[:, None] * heads[:, None]
    across, neck = along[:, ::-1] * np.array([0.5, -0.5]), tips - along
    shaft = across / 4
    side = [tails + shaft, neck + shaft, neck + across]
    corners = np.stack([*side, tips, neck - across, neck - shaft, tails - shaft], axis=1)
    fill(ax, corners, colour, "arrows", zorder=zorder)


def bar_shapes(bottoms: Floats | float, tops: Floats, places: Any = None) -> Floats:
    """Return the four corners of a bar at each place, by default at x = 0, 1, 2, …."""
    places = np.arange(len(tops)) if places is None else places
    x = places[:, None] + np.array([-0.4, -0.4, 0.4, 0.4])
    y = np.column_stack(np.broadcast_arrays(bottoms, tops, tops, bottoms))
    return np.stack([x, y], axis=2)
