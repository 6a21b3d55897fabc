"""Nodes, curved arrows and labels, each put where it crosses the least of what came before."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from sspkit.basics import Floats
from sspkit.plots import lettering
from sspkit.plots.shapes import fill, fill_arrows
from sspkit.plots.style import FONT_SIZE, GREY, INK, PAPER, axes_or_new, label_axes, shortened

#: Lengths are in points. A new figure gives its graph this much room at most.
_ROOM, _NAME_TYPE, _LABEL_TYPE = (640, 380), 11.0, 9.5
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False, "in_layout": False}
_T = np.linspace(0, 1, 160)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])
_TURNS = np.exp(1j * np.linspace(0, 2 * np.pi, 48, endpoint=False))


class Pen(NamedTuple):
    """The colour and the width of a line, and the colour of the words on it."""

    colour: str = GREY
    width: float = 1.1
    words: str = INK


def spread_out(count: int, links: Iterable[tuple[int, int]], first: int = 0) -> Floats:
    """Return places whose distances are close to the numbers of links, with ``first`` on the left.

    This is stress majorisation, started from classical multidimensional scaling.
    """
    joined = np.zeros((count, count))
    for i, j in links:
        joined[i, j] = 1
    apart = shortest_path(joined, directed=False)
    apart[np.isinf(apart)] = apart[np.isfinite(apart)].max() + 1
    centring = np.eye(count) - 1 / count
    sizes, axes = np.linalg.eigh(-centring @ apart**2 @ centring / 2)
    places = 0.01 * _xy(np.exp(-2j * np.pi * np.arange(count) / count))  # This parts any twins.
    places[:, : min(count, 2)] += (axes * np.sqrt(sizes.clip(0)))[:, :-3:-1]
    for _ in range(200):
        pull = apart / cdist(places, places).clip(1e-9)
        places = (np.diag(pull.sum(axis=1)) - pull) @ places / count
    points = places @ np.array([1, 1j])
    moment = (points**2).sum()  # Its angle is twice that of the long axis.
    is_long = abs(moment) > 0.6 * (abs(points) ** 2).sum()
    points = points * np.exp(-1j * np.angle(moment**0.5 if is_long else points[first]))
    wider: Floats = np.array([1.3 if count <= 6 else 1.8, 1])  # Like the names, and like a page.
    return _xy(-points if points[first].real > 0 else points).round(2) * wider


class Sketch:
    """A graph in the making. Its places are complex numbers, in points.

    ``spacing`` is the distance wanted between neighbouring nodes, if there is room. ``notes`` is
    ``{node: words}``, to go under the names.
    """

    def __init__(
        self, places: Floats, states: Any, ax: Axes | None, spacing: int, notes: Any = None
    ) -> None:
        names = [shortened(state, 14) for state in states]
        for node, note in (notes or {}).items():
            names[node] += f"\n{note}"
        self.ax, self.owns_figure = axes_or_new(ax), ax is None
        sizes = np.array([_size(name, _NAME_TYPE) for name in names])
        self.radius = max(15, sizes[:, 1].max() / 2 + 5)
        self.flat = (sizes[:, 0] / 2 + 8 - self.radius).clip(0)  # Half a node's straight edge.
        room = np.array(_ROOM) if ax is None else lettering.size_in_points(ax)
        room = (room - 2 * (self.radius + np.array([self.flat.max(), 0]))).clip(50)
        gaps = np.sort(cdist(places, places), axis=1)[:, 1:2]
        wanted = (spacing + 2 * self.flat.mean()) / np.median(gaps) if gaps.size else 1
        self.unit = min(wanted, *(room / np.ptp(places, axis=0).clip(1e-300)))
        self.nodes = self.unit * places @ np.array([1, 1j])
        self.outlines = (
            self.nodes[:, None] + self.radius * _TURNS + self.flat[:, None] * np.sign(_TURNS.real)
        )
        #: Points on all that is drawn so far. One that is repeated is avoided the more.
        self.ink = np.concatenate([self.outlines[:, ::2].ravel(), np.repeat(self.nodes, 8)])
        self.words = [(*pair, _NAME_TYPE, INK) for pair in zip(self.nodes, names, strict=True)]
        self.labels: list[tuple[Any, str, str]] = []
        self.heads: list[tuple[Any, ...]] = []

    def route(self, start: Any, end: int, *, paired: bool = False) -> Any:
        """Return a curve to a node, from a node's number or from a point.

        A curve that is ``paired`` with one the other way keeps to its own side.
        """
        source, target = self.nodes[start] if isinstance(start, int) else start, self.nodes[end]
        if source == target:
            ways = 1j * _TURNS[::4]
            reach = (self.radius + self.flat[end] * abs(ways.real) + 26) / 0.62 * ways
            first, last, cost = reach * np.exp(0.55j), reach * np.exp(-0.55j), 0.1 * abs(ways - 1j)
        else:
            bends = np.array([0.3, 0.6, 0.9, 1.2, -0.3, -0.6, -0.9, 0][: 7 if paired else 8])
            if not isinstance(start, int) and abs(target - source) < 90:  # Leave room for a label.
                bends = np.array([0.9, -0.9, 1.3, -1.3])
            pull = (target - source) / 3 * (1 + bends**2 / 2)
            first, last = pull * np.exp(1j * bends), -pull * np.exp(-1j * bends)
            cost = 2 * abs(bends) + 0.5 * (bends < 0)
        curves = np.column_stack(np.broadcast_arrays(source, source + first, target + last, target))
        curves = curves @ _BEZIER.T
        curve = curves[np.argmin(cost + self._crowding(curves[:, 44:117:9]))]
        for node in {end, start} if isinstance(start, int) else {end}:
            offset = curve - self.nodes[node]
            gap = abs(offset - offset.real.clip(-self.flat[node], self.flat[node]))
            curve = curve[gap > self.radius + 1] if (gap > self.radius + 1).sum() > 8 else curve
        self.ink = np.append(self.ink, curve[:: max(1, round(7 / abs(np.diff(curve)).mean()))])
        return curve

    def stroke(self, curve: Any, pen: Pen, label: str = "", head: bool = True) -> None:
        """Draw a curve, as an arrow unless ``head`` is false, with a label near its middle."""
        shaft = curve
        if head:
            length = 6.5 + 1.5 * pen.width
            shaft = curve[(abs(curve - curve[-1]) >= 0.8 * length) | (np.arange(len(curve)) < 4)]
            self.heads.append((length / self.unit, *self._data([shaft[-1], curve[-1]]), pen.colour))
        layer = 1 + pen.width / 10  # A bold line lies over a fine one.
        self.ax.plot(*self._data(shaft).T, c=pen.colour, lw=pen.width, zorder=layer, gid="links")
        if label:
            self.labels.append((curve, label, pen.words))

    def dot(self, point: complex) -> None:
        """Mark where a curve branches."""
        self.ax.plot(*self._data(point), "o", ms=5, color=INK, zorder=2.4)

    def finish(self, fills: Any, rims: Any, title: str | None, key: str = "") -> Axes:
        """Draw the nodes, given their colours and outline widths, the labels, and a key below."""
        ax, plates = self.ax, [self._data(self._place_label(*label)) for label in self.labels]
        fill(ax, plates, PAPER, "plates", zorder=2.2)
        if self.heads:
            lengths, necks, tips, colours = map(np.array, zip(*self.heads, strict=True))
            fill_arrows(ax, necks, tips, lengths, colours, zorder=2.3)
        fill(ax, self._data(self.outlines), fills, "nodes", ec=GREY, lw=rims, zorder=2.6)
        low, high = _xy(self.ink).min(axis=0) - 6, _xy(self.ink).max(axis=0) + 6
        (left, bottom), (right, top) = low / self.unit, high / self.unit
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
        ax.axison = bool(key)  # The key is the x label.
        scale = min(1.2, lettering.points_per_unit(ax) / self.unit)
        if self.owns_figure:  # Then the figure fits the graph, and not the graph the figure.
            width, height = (high - low) / 72 + np.array([0.15, 0.65 if key else 0.45])
            figure: Any = ax.figure
            figure.set_size_inches(max(width, _size(key, FONT_SIZE)[0] / 72 + 0.3, 3), height)
            scale = 1
        for place, text, points, colour in self.words:
            x, y = self._data(place)
            ax.text(x, y, text, size=points * scale, color=colour, **_CENTRED)
        return label_axes(ax, title, key)

    def _data(self, points: Any) -> Any:
        return _xy(points) / self.unit

    def _place_label(self, curve: Any, text: str, colour: str) -> Any:
        half = np.array(_size(text, _LABEL_TYPE)) / 2 + 1
        shares = np.array([0.5, 0.4, 0.6, 0.3, 0.7])
        at = (shares * (len(curve) - 1)).astype(int)
        across = 1j * np.exp(1j * np.angle(np.gradient(curve)[at]))
        aside = across * (abs(_xy(across)) @ half + 2)
        if "\n" in text and abs(curve[-1] - curve[0]) > 2 * abs(_xy(1j * across[0])) @ half + 24:
            aside *= 0  # Beside its line, a large label would be as near to another.
        places = np.concatenate([curve[at] + aside, curve[at] - aside])
        patch = (
            half[0] * np.linspace(-1, 1, 5)[:, None] + half[1] * np.array([-0.6j, 0.6j])
        ).ravel()
        cost = self._crowding(places[:, None] + patch) + 2 * abs(np.tile(shares, 2) - 0.5)
        place = places[np.argmin(cost)]
        corners = place + half[0] * np.array([-1, 1, 1, -1]) + half[1] * np.repeat([-1j, 1j], 2)
        self.ink = np.concatenate([self.ink, corners, np.tile(place + patch, 2)])
        self.words.append((place, text, _LABEL_TYPE, colour))
        return corners

    def _crowding(self, candidates: Any) -> Floats:
        """Return how much ink lies near each row of points."""
        near = self.ink[
            abs(self.ink - candidates.mean()) < abs(candidates - candidates.mean()).max() + 10
        ]
        squares = cdist(_xy(candidates.ravel()), _xy(near), "sqeuclidean")
        return np.asarray((1 - squares / 100).clip(0).reshape(len(candidates), -1).sum(axis=1))


def _xy(points: Any) -> Floats:
    return np.stack([np.real(points), np.imag(points)], axis=-1)


def _size(text: str, points: float) -> tuple[float, float]:
    lines = text.split("\n")
    return points * max(map(lettering.width, lines)), 1.2 * points * len(lines)
