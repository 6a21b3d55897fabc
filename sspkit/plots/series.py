"""Pictures of power series: their coefficients, their partial sums, and sums term by term."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sspkit.basics import Floats
from sspkit.plots import shapes, style
from sspkit.plots.style import BLACK, BLUE, DASHES, GREY, PALETTE, PAPER, RED, axes_or_new, finish

_PALE_BLUE = "#BBDCF0"
#: With more bars than this, they are too narrow to write in.
_MOST_LABELLED = 12


def sequences(
    named: Mapping[str, Sequence[Any]],
    ax: Axes | None = None,
    *,
    title: str = "The coefficients",
    y: str = "probability",
) -> Axes:
    """Draw each of ``{name: values}`` against k = 0, 1, 2, …, with a marker of its own.

    Examples
    --------
    >>> sequences({"halves": [1, 0.5, 0.25]}).lines[0].get_ydata().tolist()
    [1.0, 0.5, 0.25]
    """
    ax = axes_or_new(ax)
    looks = zip(cycle("oxs^"), cycle(PALETTE))
    for (name, values), (marker, colour) in zip(named.items(), looks, strict=False):
        label = name if len(named) > 1 else None
        ax.plot(_floats(values), marker=marker, color=colour, mfc="none", ms=7, lw=1, label=label)
    ax.axhline(0, color=GREY, lw=0.8)
    return finish(ax, title, "step k", y, "best")


def partial_sums(
    function: Callable[[Floats], Any],
    coefficients: Sequence[Any],
    orders: Sequence[int],
    ax: Axes | None = None,
    *,
    title: str = "A function and its series",
) -> Axes:
    """Draw a function of z around the interval (−1, 1), and its series cut off at each order.

    Examples
    --------
    >>> ax = partial_sums(lambda z: 1 / (1 - z), [1, 1, 1], orders=[2])
    >>> [line.get_label() for line in ax.lines]
    ['the function', 'terms up to k = 2']
    """
    ax, z, numbers = axes_or_new(ax), np.arange(-300, 301) / 200, _floats(coefficients)
    for order in orders:
        if not 0 <= order < len(numbers):
            raise ValueError(f"an order is {order}; it must be from 0 to {len(numbers) - 1}")
    with np.errstate(all="ignore"):
        values = function(z) + np.zeros(len(z))
    ax.axvspan(-1, 1, color="#EEF4F8", zorder=0)
    # A gap at each pole, so that no line joins its two sides.
    ax.plot(z, np.where(abs(values) < 12, values, np.nan), color=BLACK, lw=2, label="the function")
    for order, colour, dashes in zip(orders, cycle(PALETTE), cycle(DASHES[1:])):
        total = np.polynomial.polynomial.polyval(z, numbers[: order + 1])
        ax.plot(z, total, dashes, color=colour, lw=2, label=f"terms up to k = {order}")
    style.legend(ax, "upper center").set(xlim=(-1.5, 1.5), ylim=(-4, 6))
    return style.label_axes(ax, title, "z (shaded where |z| < 1)", "value")


def running_total(
    terms: Sequence[Any], ax: Axes | None = None, *, title: str = "A sum, term by term"
) -> Axes:
    """Draw each term as a bar that begins where the last one ended, and the total as a line.

    Examples
    --------
    >>> running_total([1, -0.25, -0.5]).lines[0].get_label()
    'total 0.25'
    """
    ax, numbers = axes_or_new(ax), _floats(terms)
    ends = np.cumsum(numbers)
    colours = [RED if term < 0 else BLUE for term in numbers]
    shapes.bars(ax, range(len(ends)), ends - numbers, ends, colours)
    ax.axhline(ends[-1], color=BLACK, ls="--", lw=1, label=f"total {ends[-1].round(12) + 0:.4g}")
    ax.axhline(0, color=GREY, lw=0.8)
    ax.autoscale_view()
    return finish(ax, title, "term j", "running total")


def renewal_bars(
    pieces: Sequence[Sequence[Any]], ax: Axes | None = None, *, title: str = "The renewal equation"
) -> Axes:
    """Stack the terms of the renewal equation in a bar for each step k, the newcomers on top.

    ``pieces[k - 1][j - 1]`` is the chance of being in the target at step k after a first visit
    at step j. A piece that is large enough is labelled with its j.

    Examples
    --------
    >>> ax = renewal_bars([[0.5], [0.375, 0.25]])
    >>> [(text.get_text(), float(text.get_position()[1])) for text in ax.texts]
    [('j = 1', 0.25), ('j = 1', 0.1875), ('j = 2', 0.5)]
    """
    lengths = [len(bar) for bar in pieces]
    if not lengths or lengths != list(range(1, len(lengths) + 1)):
        raise ValueError(f"the bars have {lengths} pieces; give 1 for step 1, 2 for step 2, …")
    ax, bars = axes_or_new(ax), [_floats(bar) for bar in pieces]
    steps = np.repeat(lengths, lengths)
    firsts = np.concatenate([np.arange(1, k + 1) for k in lengths])
    tops = np.concatenate([bar.cumsum() for bar in bars])
    bottoms, new = tops - np.concatenate(bars), firsts == steps
    for name, which, colour in ("earlier", ~new, _PALE_BLUE), ("now: f(k)", new, RED):
        if which.any():
            look = {"label": f"first visit {name}", "ec": PAPER, "lw": min(1, 20 / len(bars))}
            shapes.bars(ax, steps[which], bottoms[which], tops[which], colour, **look)
    if len(bars) <= _MOST_LABELLED:
        for i in np.flatnonzero(tops - bottoms > tops.max() / 16):
            middle = (tops[i] + bottoms[i]) / 2
            ax.text(steps[i], middle, f"j = {firsts[i]}", ha="center", va="center", color=BLACK)
    ax.set(xlim=(0.4, len(bars) + 0.6), ylim=(0, 1.3 * tops.max() or 1))
    return finish(ax, title, "step k", "probability", "upper left")


def _floats(values: Sequence[Any]) -> Floats:
    try:
        numbers = np.array(values, dtype=float)
    except TypeError:
        raise ValueError("a picture needs numbers; substitute values for the symbols") from None
    if numbers.ndim != 1 or not len(numbers):
        raise ValueError(f"the values have shape {numbers.shape}; give a list of at least one")
    return numbers
