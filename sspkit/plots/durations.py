"""The distribution of a first-visit time, as in Figure 3 of Davis and Arel."""

import math
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from sspkit.basics import Floats, checks
from sspkit.plots.numbers import chance_interval, log_scale, percent, round_ticks, rounded_up
from sspkit.plots.style import (
    DASHES,
    INK,
    PALETTE,
    PAPER,
    RED,
    axes_or_new,
    drawn,
    label_axes,
    legend,
)

_Y_LABELS = {"pmf": "Pr(T = k)", "cdf": "Pr(T ≤ k)", "sf": "Pr(T > k)"}
#: More steps than this are drawn in blocks, which are still about a pixel wide.
_MOST_BARS = 1001
_MOST_POINTS = 80


def duration(
    T: Any,
    ax: Axes | None = None,
    *,
    kind: Literal["pmf", "cdf", "sf"] = "pmf",
    horizon: int | None = None,
    simulated: Any = None,
    log: bool = False,
    label: str | None = None,
    title: str | None = "The duration of an episode",
) -> Axes:
    """Draw the distribution of a duration. Any chance of never arriving is said in words.

    Draw on the same axes again, with a ``label`` each time, to compare distributions.

    Parameters
    ----------
    T
        From `first_visit` or `episode_duration`.
    ax
        Where to draw; a new figure if left out.
    kind
        Which function of k to draw. A pmf of over 1,000 steps is averaged in narrow blocks.
    horizon
        The last step shown; by default a round number by which 99% of the arrivals are in.
    simulated
        The result of `simulate`, or an array of durations with inf for "never". Its frequencies
        are drawn with pointwise 95% Clopper–Pearson intervals, up to its first time-out.
    log
        Whether the probabilities are on a logarithmic scale.
    label, title
        The distribution's name in the legend, and the picture's title.

    Examples
    --------
    >>> from sspkit import Chain, first_visit
    >>> T = first_visit(Chain([[0.5, 0.25, 0.25], [0, 1, 0], [0, 0, 1]]), 0, 1)
    >>> duration(T).texts[0].get_text()
    '50% of episodes never arrive'
    """
    if not hasattr(T, "reach_probability"):
        raise ValueError(f"T is {checks.shown(T)}; give what first_visit or episode_duration gave")
    if kind not in _Y_LABELS:
        raise ValueError(f"kind is {checks.shown(kind)}; it must be 'pmf', 'cdf' or 'sf'")
    last = _usual_horizon(T) if horizon is None else checks.whole_number("horizon", horizon, 1)
    block = -(-(last + 1) // _MOST_BARS)
    edges = np.append(np.arange(0.0, last + 1.0, float(block)), last + 1.0)
    if kind == "pmf":
        heights, edges = T.pmf(edges[:-1]) if block == 1 else _mean_pmf(T, edges), edges - 0.5
    else:
        heights = getattr(T, kind)(edges[:-1])

    ax = axes_or_new(ax)
    earlier = len(drawn(ax, "exact"))
    colour = PALETTE[earlier % len(PALETTE)]
    name = "exact" if label is None and simulated is not None else label
    # On a log scale a probability of 0 is a gap.
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)
    y = np.where(y > 0, y, np.nan) if log else y
    dashes = DASHES[earlier % len(DASHES)]
    ax.plot(x, y, color=colour, lw=1.5, ls=dashes, label=name, gid="exact", zorder=3)
    if kind == "pmf" and not log:
        ax.fill_between(x, y, color=colour, alpha=0.2, lw=0)
    if simulated is not None:
        _frequencies(ax, simulated, kind, last, log)

    _scale_axes(ax, kind, log)
    if math.isinf(T.mean()):
        _say_never(ax, T, label, kind)
    legend(ax, "lower right" if kind == "cdf" and T.reach_probability > 0.25 else "upper right")
    per_step = f", mean over {block:,g} steps" if kind == "pmf" and block > 1 else ""
    return label_axes(ax, title, "steps k", _Y_LABELS[kind] + per_step)


def _usual_horizon(T: Any) -> int:
    last = T.given_arrival().ppf(0.99) if T.reach_probability > 0 else 0
    return round(rounded_up(max(last + 1, 10)))


def _mean_pmf(T: Any, edges: Floats) -> Floats:
    """Average the pmf from each edge up to the next, without visiting every step."""
    if T.reach_probability == 0:
        return np.zeros(len(edges) - 1)
    arrived = T.given_arrival()
    before, after = arrived.cdf(edges - 1), arrived.sf(edges - 1)
    # The difference of the smaller pair keeps its digits, in either tail.
    mass = np.where(before[1:] < 0.5, np.diff(before), -np.diff(after))
    return np.asarray(T.reach_probability * mass / np.diff(edges))


def _scale_axes(ax: Axes, kind: str, log: bool) -> None:
    """Fit round limits to everything on the axes, earlier distributions included."""
    points = np.concatenate([line.get_xydata() for line in ax.lines if line.get_gid()])
    positive = points[points[:, 1] > 0, 1]
    top = positive.max() if positive.size else 1
    ax.set_xlim(-0.5 if kind == "pmf" else 0, points[:, 0].max())
    round_ticks(ax.xaxis)
    if log:
        low = math.floor(math.log10(max(positive.min(initial=top), 1e-300)) - 0.01)
        log_scale(ax, 10.0**low, 1.2 * 10.0 ** math.ceil(math.log10(top)))
    else:
        ax.set_ylim(0, min(rounded_up(max(top * 1.08, 1e-200)), 1.04) if kind == "pmf" else 1.04)
        round_ticks(ax.yaxis, whole=False)


def _say_never(ax: Axes, T: Any, label: str | None, kind: str) -> None:
    reach = T.reach_probability
    share = percent(max(1 - reach, 1e-300)) if 1 - reach < 1 else "over 99.9%"
    words = f"{share} of episodes never arrive" if reach else "no episode ever arrives"
    words = words[0].upper() + words[1:] if label is None else f"{label}: {words}"
    # A cdf or a tail levels off, and the words go beside that level.
    level = {"pmf": 0.55, "cdf": reach, "sf": 1 - reach}[kind]
    height = level + 0.04 if level < 0.8 else level - 0.16
    while any(abs(height - other.get_position()[1]) < 0.08 for other in drawn(ax, "never")):
        height -= 0.08
    backing = {"facecolor": PAPER, "edgecolor": "none", "alpha": 0.85, "pad": 2}
    look: dict[str, Any] = {"ha": "right", "color": INK, "parse_math": False, "bbox": backing}
    ax.text(0.97, height, words, transform=ax.transAxes, gid="never", **look)


def _frequencies(ax: Axes, simulated: Any, kind: str, last: int, log: bool) -> None:
    steps: Floats = np.array(getattr(simulated, "steps", simulated), dtype=float)
    if steps.ndim != 1 or not steps.size or not ((steps >= 0) & (steps == steps.round())).all():
        raise ValueError(
            f"simulated is {checks.shown(simulated)}; give the result of simulate, or a list of "
            "whole numbers of steps"
        )
    if hasattr(simulated, "terminated"):
        # Of an episode that timed out, we know only that it lasts longer than that.
        timed_out = ~np.asarray(simulated.terminated)
        last = int(steps[timed_out].min(initial=last))
        steps[timed_out] = np.inf
    steps.sort()
    # An odd stride keeps both parities, of which a grid without bumps allows only one.
    k, total = np.arange(0.0, last + 1.0, float((last // _MOST_POINTS + 1) | 1)), len(steps)
    before, by = np.searchsorted(steps, k, "left"), np.searchsorted(steps, k, "right")
    count = {"pmf": by - before, "cdf": by, "sf": total - by}[kind]
    ax.vlines(k, *chance_interval(count, total), color=RED, alpha=0.45, lw=2, gid="band", zorder=2)
    share = np.where(count > 0, count / total, np.nan if log else 0)
    name = f"{total:,} simulated, with 95% intervals"
    ax.plot(k, share, "o", ms=2.5, color=RED, label=name, gid="simulated", zorder=4)
