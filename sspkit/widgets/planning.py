"""Widgets for planning against a deadline or a budget of hits, for learning, and for search."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

import sspkit as ssp
from sspkit import plots
from sspkit.basics import checks, counted, progress
from sspkit.model import MDP, Pair, State
from sspkit.numerics.sampling import Seed
from sspkit.planning.envelope import Envelope, Rule
from sspkit.planning.search import Search
from sspkit.plots.numbers import number, percent
from sspkit.plots.style import GREY
from sspkit.widgets.controls import choice, slider
from sspkit.widgets.explorer import Explorer
from sspkit.worlds.racetracks import Racetrack

_TRIALS = (1, 2, 5, 10, 20, 50, 100)
#: Labels this coarse settle the picture, and this many backups take about a second.
_RESIDUAL, _MOST_BACKUPS = 0.01, 150_000
#: The states expanded so far, the greedy lap, and a sentence on them.
_Moment = tuple[list[Any], list[Any], str]


def deadline_explorer(
    world: MDP,
    target: Any,
    rivals: Mapping[str, Mapping[State, Any]] | None = None,
    longest: int = 40,
) -> Explorer:
    """Return a widget with a slider for the deadline, and the best moves and chance for it.

    ``rivals`` names stationary policies to compare with.

    Examples
    --------
    >>> from sspkit.worlds import maze
    >>> deadline_explorer(maze("S.G", noise=0.2), (0, 2)).set(deadline=2).sentence
    'With 2 steps, the best chance of being on time is 64%.'
    """
    plan = ssp.deadline_plan(world, target, checks.whole_number("longest", longest, 1))
    arrivals = {
        name: ssp.first_visit(ssp.induced_chain(world, policy), world.start, target)
        for name, policy in (rivals or {}).items()
    }

    def draw(left: Axes, right: Axes, deadline: int) -> str:
        plots.deadline_map(plan, deadline, left)
        plots.on_time(plan, arrivals, right).axvline(deadline, color=GREY, lw=1)
        steps, chance = counted(deadline, "step"), plan.by_deadline[deadline]
        if not chance:
            return f"With {steps}, no policy can be on time."
        others = ", ".join(f"{name} {percent(T.cdf(deadline))}" for name, T in arrivals.items())
        best = f"With {steps}, the best chance of being on time is {percent(chance)}."
        return f"{best} The others: {others}." if others else best

    controls = {"deadline": slider("deadline", len(plan) // 2, 0, len(plan))}
    alt = "The best moves and chances on a grid, and the chance of being on time by deadline"
    return Explorer(draw, controls, alt, panels=[1.4, 1])


def budget_explorer(world: MDP, support: Iterable[Pair], largest: float = 6) -> Explorer:
    """Return a widget with a slider for the budget of hits, and the best route within it.

    Examples
    --------
    >>> from sspkit.worlds import maze
    >>> budget_explorer(maze("S.G\\n..."), [((0, 1), "right")], 1).set(budget=0.5).sentence[:56]
    'The best value is −3.00, with 0.50 hits on average. More'
    """
    pairs, step = list(support), checks.positive("largest", largest) / 20
    plan_for = cache(partial(ssp.constrained_plan, world, pairs))
    free, first = plan_for(np.inf), largest
    points = [(free.hits, free.value)] if free.hits <= largest else []
    for budget in progress(np.linspace(largest, 0, 21), "planning for each budget"):
        try:
            plan = plan_for(round(budget, 9))
        except ValueError:  # This budget and all below it cannot be met.
            break
        points.append((plan.hits, plan.value))
        first = max(round(budget, 9), 5 * step)  # The slider begins at a budget that can be met.

    def draw(left: Axes, right: Axes, budget: float) -> str:
        plan = plan_for(round(budget, 9))
        plots.budget_route(plan, pairs, left)
        here = {"this plan": (plan.hits, plan.value)}
        plots.trade_off(points, right, named=here)
        plots.label_axes(right, "What hits buy", "mean hits", "best value")
        best = f"The best value is {number(plan.value)}, with {plan.hits:.2f} hits on average."
        more = f"is worth {plan.price:,.2f} a hit" if plan.price else "would go unused"
        return f"{best} More budget {more}."

    controls = {"budget": slider("budget", first, 0.0, float(largest), step)}
    alt = "The best route around the outlined cells, and the best value against expected hits"
    return Explorer(draw, controls, alt, panels=[1.4, 1])


def learning_explorer(
    world: MDP,
    support: Iterable[Pair],
    steps: int = 10_000,
    unit_costs: Sequence[float] = (1.5, 5),
    explorations: Sequence[float] = (0, 0.2, 1),
) -> Explorer:
    """Return a widget that shows the progress of ten Q-learners, and one's policy.

    They are trained beforehand for each unit cost with each exploration, so that a move only draws.
    """
    pairs, settings = list(support), list(product(unit_costs, explorations))
    if not settings:
        raise ValueError("give at least one unit cost and one exploration")
    runs = {
        (cost, chance): ssp.q_learning(ssp.with_costs(world, pairs, cost), steps, 10, chance, rng=0)
        for cost, chance in progress(settings, "training")
    }

    def draw(left: Axes, right: Axes, unit_cost: float, exploration: float, percentage: int) -> str:
        run = runs[unit_cost, exploration]
        checkpoint = int(np.searchsorted(run.steps, steps * percentage / 100))
        taken = counted(int(run.steps[checkpoint]), "step")
        title = f"The first learner after {taken}"
        plots.arrows(world, run.policy(0, checkpoint), left, title=title)
        plots.marks(world, list(dict.fromkeys(state for state, _ in pairs)), left)
        plots.learning_curve(run, right).axvline(run.steps[checkpoint], color=GREY, lw=1)
        near = run.optimum - run.values[:, checkpoint] <= 0.05 * abs(run.optimum) + 1e-9
        optimum = number(run.optimum)
        return (
            f"After {taken}, {near.sum()} of 10 learners are within 5% of the optimum, {optimum}."
        )

    controls = {
        "unit_cost": choice("unit cost λ", unit_costs),
        "exploration": choice("exploration ε", explorations, explorations[len(explorations) // 2]),
        "percentage": slider("% of training", 100, 5, 100, 5),
    }
    alt = "A learner's policy on the grid, and each learner's distance from the optimum"
    return Explorer(draw, controls, alt, panels=[1.2, 1])


def search_explorer(
    track: Racetrack, heuristics: Mapping[str, Rule | None], rng: Seed = 0
) -> Explorer:
    """Return a widget for the states that labelled RTDP has expanded, and its greedy lap.

    ``heuristics`` names the heuristics to choose from. Each search is run once, at the outset.

    Examples
    --------
    >>> from sspkit import worlds
    >>> explorer = search_explorer(worlds.racetrack("S..G", noise=0), {"zero": None})
    >>> explorer.set(trials=100).sentence.split(". ")[-1]
    'With no skid, the greedy car finishes in 2 steps.'
    """
    runs = {name: dict(_search(track, heuristic, rng)) for name, heuristic in heuristics.items()}
    lasts = (run[_TRIALS[-1]] for run in runs.values())
    most = max(max(Counter(state[:2] for state in seen).values()) for seen, _, _ in lasts)

    def draw(ax: Axes, heuristic: str, trials: int) -> str:
        seen, lap, sentence = runs[heuristic][trials]
        plots.race(track, ax, seen=seen, most=most, lap=lap, title="The states expanded, and a lap")
        return sentence

    controls = {"heuristic": choice("heuristic", list(runs)), "trials": choice("trials", _TRIALS)}
    alt = "A racetrack, shaded by the states expanded in each cell, and the greedy car's route"
    return Explorer(draw, controls, alt, size=(9.2, 3.9))


def _search(track: Racetrack, heuristic: Rule | None, rng: Seed) -> Iterator[tuple[int, _Moment]]:
    envelope = Envelope(track.choices, track.start, track.terminal, heuristic)
    search, [start], done = Search(envelope, rng), envelope.start, 0
    for trials in _TRIALS:
        while done < trials and not search.is_solved(start) and search.backups < _MOST_BACKUPS:
            search.trial(start, _RESIDUAL, most_new=_MOST_BACKUPS)
            done += 1
        lap = _greedy_lap(track, envelope)
        status = "Solved after" if search.is_solved(start) else "After"
        status = "Cut short after" if search.backups >= _MOST_BACKUPS else status
        ending = {"finish": "finishes in", "start": "crashes after"}.get(lap[-1], "stalls after")
        sentence = (
            f"{status} {counted(done, 'trial')}: {counted(len(envelope.expanded), 'state')} "
            f"expanded, {counted(search.backups, 'backup')}, and V(start) = {start.value:.2f}. "
            f"With no skid, the greedy car {ending} {counted(len(lap) - 1, 'step')}."
        )
        yield trials, (envelope.expanded.copy(), lap, sentence)


def _greedy_lap(track: Racetrack, envelope: Envelope) -> list[Any]:
    """Drive from the middle of the starting line, without expanding or changing anything."""

    def q_value(outcomes: Any) -> float:
        return float(sum(p * (r + envelope.meet(after).value) for p, after, r in outcomes))

    lap: list[Any] = [(*track.starting_line[len(track.starting_line) // 2], 0, 0)]
    while not isinstance(lap[-1], str) and lap[-1] not in lap[:-1]:
        lap.append(max(track.choices(lap[-1]).values(), key=q_value)[0][1])
    return lap
