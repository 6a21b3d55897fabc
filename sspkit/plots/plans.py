"""Pictures of planning against a deadline or a budget of hits, and of learning to plan."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sspkit import ConstrainedPlan, DeadlinePlan, Learning
from sspkit.basics import checks, counted
from sspkit.model import State
from sspkit.plots.grids import heat_map
from sspkit.plots.numbers import log_scale, round_ticks
from sspkit.plots.overlays import arrows, marks
from sspkit.plots.style import BLUE, DASHES, INK, PALETTE, RED, SKY, axes_or_new, label_axes, legend
from sspkit.sparse_cost.supports import Pair

#: A state with fewer expected visits than this is left blank.
_RARE = 0.005
#: Smaller shortfalls are drawn as this one, since a log scale has no 0.
_FLOOR = 1e-3


def deadline_map(plan: DeadlinePlan, steps_left: int | None = None, ax: Axes | None = None) -> Axes:
    """Colour each cell by its best chance of being on time, and draw the plan's next moves.

    ``steps_left`` is the whole deadline if left out. With none left there are no arrows.
    """
    chances = checks.result_of("deadline_plan", "plan", plan, DeadlinePlan).chances(steps_left)
    left = len(plan) if steps_left is None else int(steps_left)
    title = f"Best chance with {counted(left, 'step')} left"
    scale: dict[str, Any] = {"label": "chance", "limits": (0, 1), "decimals": 2, "combine": "max"}
    ax = heat_map(plan.mdp, chances, ax, title=title, **scale)
    return arrows(plan.mdp, plan[-left], ax) if left else ax


def on_time(
    plan: DeadlinePlan, rivals: Mapping[str, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the best chance of being on time against the deadline, up to the plan's own.

    ``rivals`` names distributions from `first_visit`, whose cdfs are drawn beside it.
    """
    checks.result_of("deadline_plan", "plan", plan, DeadlinePlan)
    deadlines = np.arange(len(plan) + 1)
    curves = {name: T.cdf(deadlines) for name, T in (rivals or {}).items()}
    ax, dot = axes_or_new(ax), "o" if len(plan) <= 60 else ""
    ax.plot(deadlines, plan.by_deadline, color=BLUE, marker=dot, ms=3.5, lw=2, label="plan")
    looks = zip(cycle(PALETTE[1:]), cycle(DASHES[1:]))
    for (name, chances), (colour, dashes) in zip(curves.items(), looks, strict=False):
        ax.plot(deadlines, chances, color=colour, ls=dashes, label=name)
    ax.set(xlim=(0, max(len(plan), 1)), ylim=(0, 1.04))
    round_ticks(ax.xaxis)
    corner = "upper left" if plan.by_deadline[len(plan) // 4] < 0.6 else "lower right"
    legend(ax, corner, handlelength=1.6, handletextpad=0.4, borderaxespad=0.1, framealpha=0)
    return label_axes(ax, "Arriving in time", "deadline d", "chance of arriving by step d")


def trade_off(
    points: Iterable[tuple[float, float]],
    ax: Axes | None = None,
    *,
    named: Mapping[str, tuple[float, float]] | None = None,
    title: str = "The trade between reward and duration",
    x: str = "mean duration",
    y: str = "mean reward",
) -> Axes:
    """Join the (cost, gain) points of some policies from left to right, and ring the named ones."""
    given = np.array(sorted(points), dtype=float)
    if given.ndim != 2 or given.shape[1] != 2:
        raise ValueError(f"the points have shape {given.shape}; give a list of (x, y) pairs")
    ax = axes_or_new(ax)
    ax.plot(*given.T, "o-", color=BLUE, ms=3.5, gid="frontier")
    near_edge = 0.2 * given[0, 0] + 0.8 * given[-1, 0]
    for name, point in (named or {}).items():
        ax.plot(*point, "o", ms=10, mfc="none", mec=RED, mew=2, gid="named")
        look: dict[str, Any] = {"color": INK, "parse_math": False, "va": "top"}
        shift, side = ((8, -6), "left") if point[0] <= near_edge else ((0, -9), "center")
        ax.annotate(name, point, shift, textcoords="offset points", ha=side, **look)
    ax.margins(0.1)
    return label_axes(ax, title, x, y)


def budget_route(
    plan: ConstrainedPlan,
    support: Iterable[Pair],
    ax: Axes | None = None,
    *,
    title: str = "Expected visits",
) -> Axes:
    """Draw a plan's expected visits to each cell and its moves there, and outline the support."""
    checks.result_of("constrained_plan", "plan", plan, ConstrainedPlan)
    world = plan.policy.mdp
    visits: dict[State, float] = {}
    for (state, _), uses in plan.occupancy.items():
        visits[state] = visits.get(state, 0) + uses
    visits = {state: count for state, count in visits.items() if count >= _RARE}
    limits = 0, max([1, *visits.values()])
    ax = heat_map(world, visits, ax, title=title, label="visits", limits=limits, combine="sum")
    arrows(world, {state: plan.policy[state] for state in visits}, ax)
    marks(world, list(dict.fromkeys(state for state, _ in support)), ax)
    ax.lines[-1].set(ms=1.08 * ax.lines[-1].get_markersize(), mew=1.5)  # Clear of the numbers.
    return ax


def learning_curve(run: Learning, ax: Axes | None = None) -> Axes:
    """Plot how far each learner's greedy policy falls short of the optimum, and the median.

    The scale is logarithmic, from 0.001. A policy that may never end leaves a gap in its line.
    """
    checks.result_of("q_learning", "run", run, Learning)
    if np.isinf(run.optimum):
        raise ValueError("no policy is sure to end, so there is no optimum to fall short of")
    ax, shortfall = axes_or_new(ax), (run.optimum - run.values).clip(min=_FLOOR)
    median = np.median(shortfall, axis=0)
    # One line with a gap after each learner is drawn sooner than many.
    each = np.pad(shortfall, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    steps = np.tile([*run.steps, np.nan], len(shortfall))
    ax.plot(steps, each, color=SKY, lw=0.9, label="each learner", gid="learners")
    ax.plot(run.steps, median, "o-", color=BLUE, ms=3.5, lw=2, label="median", gid="median")
    top = 10 ** np.ceil(np.log10(shortfall[np.isfinite(shortfall)].max(initial=10)))
    log_scale(ax, 0.7 * _FLOOR, top)
    ax.set_xlim(0, run.steps[-1])
    round_ticks(ax.xaxis, 4)
    return label_axes(legend(ax), "Distance from the optimum", "steps taken", "value lost")
