"""Arrows, bars and lines in bulk. Any number of them is one artist, which is quick to draw."""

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
    ax: Axes, tails: Floats, tips: Floats, heads: Floats, colour: Any, zorder: float = 4
) -> None:
    """Draw an arrow from each tail to its tip, given the length of its head."""
    along = tips - tails
    along = along / np.hypot(*along.T)[:, None] * heads[:, None]
    across, neck = along[:, ::-1] * np.array([0.5, -0.5]), tips - along
    shaft = across / 4
    side = [tails + shaft, neck + shaft, neck + across]
    corners = np.stack([*side, tips, neck - across, neck - shaft, tails - shaft], axis=1)
    fill(ax, corners, colour, "arrows", zorder=zorder)


def bars(ax: Axes, places: Any, bottoms: Any, tops: Any, colour: Any, **look: Any) -> None:
    """Draw a bar at each place."""
    x = np.add.outer(places, [-0.4, -0.4, 0.4, 0.4])
    y = np.column_stack(np.broadcast_arrays(bottoms, tops, tops, bottoms))
    fill(ax, np.stack([x, y], axis=2), colour, "bars", **look)
    ax.update_datalim([(x.min(), y.min()), (x.max(), y.max())])


def lines(ax: Axes, points: Any, **look: Any) -> None:
    """Draw lines with equally many (x, y) points each, as one line with gaps in it."""
    gapped = np.pad(points, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    ax.plot(*gapped.reshape(-1, 2).T, solid_joinstyle="miter", **look)
