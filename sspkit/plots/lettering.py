"""Many short labels as one artist, since a Matplotlib Text for each cell is too slow."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from sspkit.basics import Floats
from sspkit.plots.style import INK, drawn

#: The smallest and the largest type in a cell, in points.
SMALLEST, LARGEST = 6.0, 13.0

_FONT = FontProperties(family="DejaVu Sans", style="normal", weight="normal", size=100)
_DIGIT_HEIGHT = 0.73


class Lettering(PathCollection):
    """Centred labels, sized in data units, on axes of equal scales whose y runs downward."""

    def __init__(self, places: Any, texts: Sequence[str], size: float, colours: Any) -> None:
        self.places, self.texts, self.size = np.reshape(places, (-1, 2)), list(texts), size
        outlines = [
            Path(outline.vertices * np.array([size, -size]) + place, outline.codes)
            for place, outline in zip(self.places, map(_outline, texts), strict=True)
        ]
        super().__init__(outlines, facecolors=colours, linewidths=0, zorder=6, snap=False)


def write(
    ax: Axes, places: Any, texts: Sequence[str], size: float, colours: Any = INK, gid: str = "words"
) -> Lettering:
    """Write each text at its (x, y), in type that is ``size`` data units high."""
    lettering = Lettering(places, texts, size, colours)
    lettering.set_gid(gid)
    ax.add_collection(lettering, autolim=False)
    return lettering


def written(ax: Axes, gid: str = "numbers") -> dict[tuple[float, float], str]:
    """Return {(y, x): text}, which on a grid is {(row, column): text}, for what `write` wrote."""
    return {
        (y, x): text
        for artist in drawn(ax, gid)
        for (x, y), text in zip(artist.places.tolist(), artist.texts, strict=True)
    }


def size_in_points(ax: Axes) -> Floats:
    """Return the width and the height that the axes may fill, in points."""
    figure: Any = ax.figure
    box = ax.get_position(original=True).transformed(figure.transSubfigure)
    return np.asarray(box.size * 72 / figure.dpi)


def points_per_unit(ax: Axes) -> float:
    """Return the length on paper of one data unit, on axes of equal scales."""
    return float(min(size_in_points(ax) / np.abs(ax.viewLim.size)))


def fitting_size(ax: Axes, texts: Sequence[str], room: float = 0.84) -> float | None:
    """Return the largest type at which every text is at most ``room`` wide, if it can be read."""
    unit = points_per_unit(ax)
    widest = max(map(width, texts), default=0)
    size = min(room / max(widest, 1.4), LARGEST / unit)
    return size if size * unit >= SMALLEST else None


def width(text: str) -> float:
    """Return a text's width in ems."""
    return sum(_glyph(character)[2] for character in text)


@cache
def _glyph(character: str) -> tuple[Floats, Any, float]:
    """Return the vertices, the codes and the advance of a character, in ems."""
    vertices, codes = text_to_path.get_text_path(_FONT, character, ismath=False)
    between, bare = (
        text_to_path.get_text_width_height_descent(text, _FONT, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return np.reshape(vertices, (-1, 2)) / 100, np.array(codes, np.uint8), (between - bare) / 100


@lru_cache(maxsize=4096)
def _outline(text: str) -> Path:
    vertices, codes, advances = zip(*map(_glyph, text or " "), strict=True)
    lefts = np.cumsum([0, *advances[:-1]]) - sum(advances) / 2
    moved = [v + np.array([x, -_DIGIT_HEIGHT / 2]) for v, x in zip(vertices, lefts, strict=True)]
    return Path(np.concatenate(moved), np.concatenate(codes))
