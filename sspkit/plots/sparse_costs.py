"""Sparse costs: one episode, as in Figures 1 to 4 of Izhari et al., and the law of many."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from sspkit import HitDistribution, SparseCostEpisode, SparseCostEpisodes
from sspkit.basics import Floats, Ints, checks
from sspkit.model import MDP, support_pairs
from sspkit.plots import lettering, shapes, style
from sspkit.plots.durations import chance_interval, frequencies
from sspkit.plots.grids import cells_of, colour_bar, layout_of, move_letters_aside, world_beneath
from sspkit.plots.numbers import rounded_up
from sspkit.plots.overlays import action_names, directions
from sspkit.plots.style import BLUE, FAINT, GREY, INK, PAPER, RED, axes_or_new, finish, label_axes

#: In points. In a smaller cell the number of hits could not be read.
_SMALLEST_COUNTED_CELL = 18
_SIDES = {"left": 1, "right": -1}
_MOST_BARS = 12


def snapshot(frame: Any, ax: Axes | None = None, *, title: str | None = None) -> Axes:
    """Show an RGB array that an environment's own renderer made."""
    ax = axes_or_new(ax)
    ax.imshow(frame)
    ax.set_axis_off()
    return label_axes(ax, title)


def support_marks(
    mdp: MDP, support: Any, ax: Axes | None = None, *, filled: bool = True, title: str | None = None
) -> Axes:
    """Mark each (state, action) by a triangle in its cell, over any grid picture on ``ax``.

    In a room it points along the heading, and a turn is shifted to the side that it turns to. In
    other grids it points along the move.
    """
    pairs = support_pairs(mdp, support)
    ax = world_beneath(mdp, ax, title, "The support")
    layout, along = layout_of(mdp), directions(mdp, pairs)
    along[~along.any(axis=1)] = 0, -1
    across = along[:, ::-1] * np.array([0.15, -0.15])
    sides = np.array([0 if layout.moves else _SIDES.get(a, 0) for a in action_names(mdp, pairs)])
    centres = layout.cells[mdp.table.pair_state[pairs], ::-1]
    base = centres + 0.22 * along + 2 * sides[:, None] * across
    corners = np.stack([base + across, base + 0.27 * along, base - across], axis=1)
    colour, gid = (RED, "paid") if filled else (PAPER, "unpaid")
    shapes.fill(ax, corners, colour, gid, ec=RED, lw=1.2, zorder=5)
    return ax


def cost_trajectory(
    mdp: MDP,
    run: SparseCostEpisode,
    ax: Axes | None = None,
    *,
    until: int | None = None,
    title: str | None = "The trajectory",
) -> Axes:
    """Draw an episode's path, its support as triangles, and the number of hits in each cell.

    A triangle is filled once its pair has been hit. The line drifts across each cell as time
    passes, so that a path that is retraced shows as parallel lines. ``run`` comes from
    `sparse_cost_episode` in this grid world, and ``until`` is how many of its steps to show.
    """
    shown = _steps_shown(run, until)
    ax = world_beneath(mdp, ax, title, "The trajectory")
    cells = cells_of(mdp, [*(move.state for move in run.trajectory), run.final_state])
    move_letters_aside(ax, cells)
    y, x = (cells + np.linspace(-0.17, 0.17, len(cells))[:, None])[: shown + 1].T
    ax.plot(x, y, "o-", color=BLUE, lw=1.1, ms=7, markevery=[shown], zorder=3, gid="path")

    hit_steps = [step for step in run.hit_steps if step < shown]
    paid = {run.trajectory[step][:2] for step in hit_steps}
    support_marks(mdp, set(run.support) - paid, ax, filled=False)
    support_marks(mdp, paid, ax)
    if hit_steps and (unit := lettering.points_per_unit(ax)) >= _SMALLEST_COUNTED_CELL:
        places, counts = np.unique(cells[hit_steps, ::-1], axis=0, return_counts=True)
        ax.plot(*places.T, "o", ms=0.44 * unit, mfc=PAPER, mec=RED, zorder=7)
        lettering.write(ax, places, [str(count) for count in counts], 0.3, gid="hits").set_zorder(8)
    return ax


def cost_impulses(
    run: SparseCostEpisode, ax: Axes | None = None, *, title: str | None = "The cost of each step"
) -> Axes:
    """Draw the cost of each step of a `sparse_cost_episode` as an impulse."""
    steps = _steps_shown(run, None)
    costs = np.array([move.cost for move in run.trajectory])
    paying = np.flatnonzero(costs)
    ax = _time_axes(ax, run, costs.max(initial=0))
    ax.plot([0, max(steps - 1, 0)], [0, 0], color=BLUE, lw=2)
    ax.vlines(paying, 0, costs[paying], color=RED, lw=1.5)
    ax.plot(paying, costs[paying], "o", color=RED, ms=5, gid="impulses")
    return finish(ax, title, "step t", "cost")


def cumulative_cost(
    run: SparseCostEpisode,
    ax: Axes | None = None,
    *,
    until: int | None = None,
    title: str | None = "The cost so far",
) -> Axes:
    """Draw the cost of steps 0 to t against t. Whatever follows ``until`` steps is faint."""
    shown = _steps_shown(run, until)
    totals = np.cumsum([0, *(move.cost for move in run.trajectory)])
    ax = _time_axes(ax, run, totals[-1])
    # Each total holds from its own step to the next.
    x, y = np.repeat(np.arange(run.steps + 1), 2)[:-1], np.repeat(totals, 2)[1:]
    ax.plot(x, y, color=FAINT, lw=2)
    ax.plot(x[: 2 * shown + 1], y[: 2 * shown + 1], color=RED, lw=2, gid="total")
    return finish(ax, title, "step t", "cumulative cost")


def _steps_shown(run: SparseCostEpisode, until: int | None) -> int:
    checks.result_of("sparse_cost_episode", "run", run, SparseCostEpisode)
    return run.steps if until is None else min(checks.whole_number("until", until), run.steps)


def _time_axes(ax: Axes | None, run: SparseCostEpisode, highest: float) -> Axes:
    ax, top, last = axes_or_new(ax), rounded_up(highest or 1), max(run.steps, 1)
    ax.set(xlim=(-0.02 * last, 1.02 * last), ylim=(-0.05 * top, 1.08 * top))
    return ax


def hit_counts(
    *results: HitDistribution | SparseCostEpisodes,
    ax: Axes | None = None,
    title: str | None = "Hits in an episode",
) -> Axes:
    """Draw Pr(N = n): bars for an exact law, and dots with 95% intervals for a sample.

    The picture runs to a round number of hits that covers at least 99% of each result.
    """
    if not results:
        raise ValueError("give a result of hit_distribution or of sparse_cost_episodes, or both")
    pmfs = [_hit_chances(result) for result in results]
    last = _round_end(max(np.searchsorted(pmf.cumsum(), 0.99) for pmf in pmfs))
    ax, hits = axes_or_new(ax), np.arange(last + 1)
    for result, whole in zip(results, pmfs, strict=True):
        pmf = np.pad(whole, (0, last + 1))[hits]
        if isinstance(result, HitDistribution):
            shapes.bars(ax, hits, 0, pmf, BLUE, alpha=0.5, label="exact")
        else:
            trials = len(result.hits)
            frequencies(ax, hits, (pmf * trials).round(), trials, f"{trials:,} simulated")
    ax.set(xlim=(-0.6, last + 0.6), ylim=(0, min(rounded_up(1.05 * ax.dataLim.y1), 1.05)))
    return finish(ax, title, "hits n", "Pr(N = n)")


def hit_timing(
    runs: SparseCostEpisodes, ax: Axes | None = None, *, title: str | None = "When hits fall"
) -> Axes:
    """Draw the chance that step t is a hit, given that it is taken, with 95% intervals."""
    checks.result_of("sparse_cost_episodes", "runs", runs, SparseCostEpisodes)
    ax, running = axes_or_new(ax), runs.running_by_step
    steps, rate = np.arange(len(running)), runs.hits_by_step / running
    band = chance_interval(runs.hits_by_step, running)
    ax.fill_between(steps, *band, color=RED, alpha=0.3, lw=0, gid="band")
    ax.plot(steps, rate, color=RED, lw=1.2, gid="rate")
    ax.set_ylim(bottom=0)
    return label_axes(ax, title, "step t", "Pr(hit | still running)")


def steps_and_hits(
    result: HitDistribution | SparseCostEpisodes,
    ax: Axes | None = None,
    *,
    marks: Mapping[str, tuple[int, int]] | None = None,
    title: str | None = "Steps and hits",
) -> Axes:
    """Shade the joint law of steps and hits, exact or simulated, and draw the mean hits by length.

    Lengths are gathered into at most 32 bands, and the hits cover 99.9% of the episodes.
    ``marks`` is ``{name: (steps, hits)}``, for episodes to point out.
    """
    pmf, marks = _hit_chances(result), marks or {}
    steps: Ints
    hits: Ints
    if isinstance(result, HitDistribution):
        steps, hits = np.nonzero(result.joint)
        weights = result.joint[steps, hits]
    else:
        steps, hits = result.steps, result.hits
        weights = np.full(len(steps), 1 / len(steps))
    last = _round_end(np.searchsorted(pmf.cumsum(), 0.999))
    width = max(1, -(-int(steps.max()) // 32))
    # The bands end at the longest episode, so that the time-outs fill the last one's right edge.
    across = np.arange(steps.max() + 0.5, -0.5 - width, -width)[::-1]
    up = np.linspace(-0.5, last + 0.5, min(last, 300) + 2)
    shares = np.histogram2d(hits, steps, [up, across], weights=weights)[0]
    mass, total = (np.histogram(steps, across, weights=w)[0] for w in (weights, weights * hits))

    ax = axes_or_new(ax)
    boxes = ax.pcolormesh(across, up, shares, norm=LogNorm(1e-5, 1e-1), cmap="Blues", gid="joint")
    middles, seen = (across[1:] + across[:-1]) / 2, mass > 0
    ax.plot(middles[seen], total[seen] / mass[seen], color=RED, lw=2, label="mean", gid="mean")
    for (name, place), marker in zip(marks.items(), cycle("*Do^"), strict=False):
        ax.plot(*place, marker, ms=13 if marker == "*" else 7, mfc=PAPER, mec=INK, label=name)
    colour_bar(ax, boxes, "probability of a box")
    ax.set_xlim(-0.5, across[-1])
    finish(ax, title, "steps", "hits", "upper left").locator_params("y", integer=True)
    return ax


def support_occupancy(
    law: HitDistribution, ax: Axes | None = None, *, title: str | None = "Who pays"
) -> Axes:
    """Draw each supported pair's expected hits. Past a dozen, the smallest share one bar."""
    checks.result_of("hit_distribution", "law", law, HitDistribution)
    shares = sorted(law.occupancy.items(), key=lambda item: -round(item[1], 9))
    bars = [(f"{state} {action}", hits) for (state, action), hits in shares]
    if len(bars) > _MOST_BARS:
        rest = [hits for _, hits in bars[_MOST_BARS - 1 :]]
        bars[_MOST_BARS - 1 :] = [(f"{len(rest):,} others", sum(rest))]
    ax = _rows(ax, [name for name, _ in bars])
    drawn = ax.barh(range(len(bars)), [hits for _, hits in bars], 0.6, color=BLUE)
    ax.bar_label(drawn, fmt="%.3g", padding=3, color=INK)
    ax.margins(x=0.18)
    return label_axes(ax, title, "expected hits μ(s, a)")


def intervals(
    estimates: Mapping[str, tuple[float, float]],
    ax: Axes | None = None,
    *,
    label: str = "estimate",
    title: str | None = None,
) -> Axes:
    """Draw ``{name: (estimate, half-width)}`` one to a row, with a line through the first."""
    if not estimates:
        raise ValueError("there are no estimates; give {name: (estimate, half-width)}")
    middle, half = np.array(list(estimates.values()), dtype=float).T
    ax = _rows(ax, list(estimates))
    ax.axvline(middle[0], color=GREY, lw=0.8, ls=":")
    ax.errorbar(middle, range(len(middle)), xerr=half, fmt="o", ms=3.5, capsize=4, color=BLUE)
    return label_axes(ax, title, label)


def _rows(ax: Axes | None, names: list[str]) -> Axes:
    ax = axes_or_new(ax)
    ax.set_yticks(range(len(names)), [style.literal(style.shortened(name)) for name in names])
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    return ax


def _hit_chances(result: Any) -> Floats:
    if isinstance(result, HitDistribution):
        return np.asarray(result.pmf(np.arange(len(result.joint))))
    if isinstance(result, SparseCostEpisodes):
        return np.bincount(result.hits) / len(result.hits)
    raise ValueError(
        f"cannot draw {checks.shown(result)}; give a result of hit_distribution or of "
        "sparse_cost_episodes"
    )


def _round_end(hits: Any) -> int:
    return round(rounded_up(max(int(hits), 4)))
