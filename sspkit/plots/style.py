"""The course's look. It is set on each figure, so Matplotlib's global settings stay the user's."""

import re
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, NullLocator

from sspkit.basics import checks

#: Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, *_, SKY, BLACK = PALETTE
INK, GREY, PALE, FAINT, PAPER = "#222222", "#666666", "#A8A8A8", "#D5D5D5", "#FFFFFF"
#: Curves differ in their dashes too, for a page printed in grey.
DASHES = ("-", "--", "-.", ":")
#: A pale edge, with which a route shows on any cell.
HALO: list[Any] = [withStroke(linewidth=3.2, foreground=PAPER)]

#: In inches. One panel, and several, fit a laptop's notebook and a slide at these sizes.
SIZE, WIDE = (6.8, 3.6), (9.2, 3.6)
FONT_SIZE = 11
#: What Matplotlib calls an artist that was given no label.
_UNLABELLED = re.compile(r"|_nolegend_|_(child|container)\d+")


def panels(count: int = 2, size: tuple[float, float] | None = None) -> list[Axes]:
    """Return the axes of a new figure, side by side. ``size`` is its width and height in inches.

    Examples
    --------
    >>> left, right = panels(2)
    >>> left.figure is right.figure
    True
    >>> plt.close(left.figure)
    """
    count = checks.whole_number("count", count, 1)
    size = size or (SIZE if count == 1 else WIDE)
    figure = plt.figure(figsize=size, facecolor=PAPER, layout="constrained")
    return [styled(figure.add_subplot(1, count, i + 1)) for i in range(count)]


def axes_or_new(ax: Axes | None, size: tuple[float, float] = SIZE) -> Axes:
    """Return the axes that the user gave, or those of a new figure."""
    if ax is None:
        return panels(1, size)[0]
    if not isinstance(ax, Axes):
        raise ValueError(f"ax is {checks.shown(ax)}; give one Matplotlib Axes, or leave it out")
    return ax


def styled(ax: Axes) -> Axes:
    """Give new axes the course's colours and type."""
    ax.set_facecolor(PAPER)
    ax.set_prop_cycle(color=PALETTE)
    ax.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=FONT_SIZE - 1)
    ax.spines[:].set_color(GREY)
    ax.spines[["top", "right"]].set_visible(False)
    for words in ax.title, ax.xaxis.label, ax.yaxis.label:
        words.set(color=INK, fontsize=FONT_SIZE)
    return ax


def label_axes(
    ax: Axes, title: str | None = None, x: str | None = None, y: str | None = None
) -> Axes:
    """Set the title and the axis labels that are given. Dollar signs stay dollar signs."""
    if title is not None:
        # A given height spares Matplotlib from measuring every tick label to find one.
        colour = ax.xaxis.label.get_color()
        ax.set_title(title, y=1, fontsize=FONT_SIZE + 1, color=colour, parse_math=False)
    if x is not None:
        ax.set_xlabel(x, parse_math=False)
    if y is not None:
        ax.set_ylabel(y, parse_math=False)
    return ax


def legend(ax: Axes, loc: Any = "upper right", **options: Any) -> Axes:
    """Add a legend of whatever has a label, if anything has. The labels stay text."""
    # Matplotlib's own search would drop a user's label that starts with an underscore.
    plotted = {*ax.lines, *ax.patches, *ax.collections}
    artists: list[Any] = [*filter(plotted.__contains__, ax.get_children()), *ax.containers]
    if handles := [a for a in artists if not _UNLABELLED.fullmatch(a.get_label() or "")]:
        look: dict[str, Any] = {"facecolor": PAPER, "edgecolor": "none", "labelcolor": INK}
        look |= {"framealpha": 0.85, "fontsize": FONT_SIZE - 1} | options
        box = ax.legend(handles, [""] * len(handles), loc=loc, **look)
        for words, handle in zip(box.get_texts(), handles, strict=True):
            words.set(text=handle.get_label(), parse_math=False)
    return ax


def finish(ax: Axes, title: str | None, x: str, y: str, corner: str = "upper right") -> Axes:
    """Give a chart against whole numbers its round ticks, its legend and its labels."""
    gaps = 7 if ax.get_xlim()[1] < 10_000 else 4  # Long numbers would touch in a narrow panel.
    ax.xaxis.set_major_locator(MaxNLocator(gaps, integer=True, steps=[1, 2, 5, 10]))
    if ax.get_yscale() == "log":
        ax.yaxis.set_minor_locator(NullLocator())  # Minor ticks are slow to draw.
    else:
        ax.yaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    return label_axes(legend(ax, corner), title, x, y)


def literal(words: str) -> str:
    """Return words whose dollar signs neither Matplotlib nor MathJax takes for mathematics."""
    return words.replace("$", r"\$")


def shortened(label: Any, most: int = 24) -> str:
    """Return a label on one line, in at most so many characters."""
    words = " ".join(str(label).split())
    return words if len(words) <= most else words[: most - 1] + "…"


def drawn(ax: Axes, gid: str) -> list[Any]:
    """Return the artists on the axes that a plot has tagged with this name."""
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]
