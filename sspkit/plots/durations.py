"""The distribution of a first-visit time, as in Figure 3 of Davis and Arel."""

import math
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from scipy.special import betaincinv

from sspkit.basics import Floats, checks
from sspkit.plots.numbers import percent, rounded_up
from sspkit.plots.style import DASHES, INK, PALETTE, PAPER, RED, axes_or_new, drawn, finish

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
    kind
        Which function of k to draw. A pmf of over 1,000 steps is averaged in narrow blocks.
    horizon
        The last step shown; by default a round number by which 99% of the arrivals are in.
    simulated
        The result of `simulate`, or an array of durations with inf for "never". Its frequencies
        are drawn with pointwise 95% Clopper–Pearson intervals, up to its first time-out.
    log
        Whether the probabilities are on a logarithmic scale.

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
    if horizon is None:
        nearly_all = T.given_arrival().ppf(0.99) if T.reach_probability > 0 else 0
        horizon = round(rounded_up(max(nearly_all + 1, 10)))
    last = checks.whole_number("horizon", horizon, 1)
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
        _draw_sample(ax, simulated, kind, last)
    if math.isinf(T.mean()):
        _say_never(ax, T, label, kind)

    so_far = ax.dataLim  # It takes in earlier distributions too.
    ax.set_xlim(edges[0], max(edges[-1], so_far.x1))
    top = so_far.y1 if so_far.y1 > 0 else 1
    if log:
        low = math.floor(math.log10(max(min(so_far.minposy, top), 1e-300)) - 0.01)
        ax.set(yscale="log", ylim=(10.0**low, 1.2 * 10.0 ** math.ceil(math.log10(top))))
    else:
        ax.set_ylim(0, min(rounded_up(max(top * 1.08, 1e-200)), 1.04) if kind == "pmf" else 1.04)
    corner = "lower right" if kind == "cdf" and T.reach_probability > 0.25 else "upper right"
    per_step = f", mean over {block:,g} steps" if kind == "pmf" and block > 1 else ""
    return finish(ax, title, "steps k", _Y_LABELS[kind] + per_step, corner)


def chance_interval(count: Any, trials: Any) -> tuple[Floats, Floats]:
    """Return the 95% Clopper–Pearson interval for a chance that came up so often."""
    low = np.where(count > 0, betaincinv(count, trials - count + 1, 0.025), 0)
    return low, np.where(count < trials, betaincinv(count + 1, trials - count, 0.975), 1)


def frequencies(ax: Axes, x: Any, counts: Any, trials: int, label: str) -> None:
    """Draw the share of the trials that each count is, with its interval."""
    ax.vlines(x, *chance_interval(counts, trials), color=RED, alpha=0.55, lw=2, gid="band")
    ax.plot(x, counts / trials, "o", ms=2.8, color=RED, label=label, gid="simulated", zorder=4)


def _mean_pmf(T: Any, edges: Floats) -> Floats:
    """Average the pmf from each edge up to the next, without visiting every step."""
    if T.reach_probability == 0:
        return np.zeros(len(edges) - 1)
    arrived = T.given_arrival()
    before, after = arrived.cdf(edges - 1), arrived.sf(edges - 1)
    # The difference of the smaller pair keeps its digits, in either tail.
    mass = np.where(before[1:] < 0.5, np.diff(before), -np.diff(after))
    return np.asarray(T.reach_probability * mass / np.diff(edges))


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
    note = ax.text(0.97, height, words, transform=ax.transAxes, ha="right", color=INK, gid="never")
    note.set(parse_math=False, bbox={"fc": PAPER, "ec": "none", "alpha": 0.85, "pad": 2})


def _draw_sample(ax: Axes, simulated: Any, kind: str, last: int) -> None:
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
    frequencies(ax, k, count, total, f"{total:,} simulated, with 95% intervals")
