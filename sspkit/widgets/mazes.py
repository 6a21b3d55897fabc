"""Widgets on mazes: the chain that a policy induces, how long it takes, and drawing your own."""

import math
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sspkit import FirstVisit, episode_duration, first_visit, induced_chain, plots, value_iteration
from sspkit.basics import checks, counted
from sspkit.basics.files import write_whole
from sspkit.chain.graph import can_reach
from sspkit.model import MDP, Map, Policy, State
from sspkit.plots.grids import layout_of
from sspkit.plots.numbers import percent
from sspkit.readers.map_files import read_map
from sspkit.widgets.controls import BRUSHES, GridEditor, slider, toggle
from sspkit.widgets.explorer import Explorer
from sspkit.worlds.mazes import MOVES, maze

_FIRST_DRAFT = "S...#...\n.##.#.#.\n......#.\n.#.HH...\n.......G"


def chain_explorer(world: MDP, weights: Mapping[str, float]) -> Explorer:
    """Return a widget with a slider for each action's weight, and the chain that they induce.

    Examples
    --------
    >>> widget = chain_explorer(maze("S.G"), {"left": 1, "right": 3})
    >>> widget.sentence.split(". ")[0]
    'The stickiest cell is (0, 0), which keeps the agent with probability 0.25'
    """
    terminal = world.table.terminal

    def draw(ax: Axes, **weight: float) -> str:
        chain = induced_chain(world, Policy.weighted(world, weight))
        plots.chain_on_grid(chain, ax)
        # Rounded, so that the first of several equal cells is named on every machine.
        stays = np.where(terminal, 0, chain.matrix.diagonal().round(12))
        cut_off = int((~can_reach(chain.matrix, terminal)).sum())
        stickiest = (
            f"The stickiest cell is {world.states[int(stays.argmax())]}, which keeps the agent "
            f"with probability {stays.max():.2f}."
            if stays.any()
            else "The agent never bumps."
        )
        if cut_off:
            return f"{stickiest} From {counted(cut_off, 'cell')} the episode can never end."
        return f"{stickiest} The episode can end from every cell."

    alt = "A maze with the probability of each move and each bump"
    return Explorer(draw, _weight_sliders(weights), alt, size=(5.6, 5.0))


def mass_explorer(world: MDP, policy: Mapping[State, Any], last_step: int = 200) -> Explorer:
    """Return a widget that shows where the agent is after k steps: the start's row of Gᵏ.

    Examples
    --------
    >>> corridor = maze("S.G")
    >>> mass_explorer(corridor, Policy.uniform(corridor)).set(k=2).sentence.split(". ")[0]
    'After 2 steps, 6.2% of episodes have ended'
    """
    forward, terminal = induced_chain(world, policy).matrix.T, world.table.terminal
    last_step = checks.whole_number("last_step", last_step, 1)

    def draw(ax: Axes, k: int) -> str:
        mass = world.start_distribution()
        for _ in range(k):
            mass = forward @ mass
        title = f"Where the agent is after {counted(k, 'step')}"
        plots.heat_map(world, mass, ax, title=title, label="probability", decimals=3, combine="sum")
        walking = np.where(terminal, 0, mass)
        if not walking.any():
            return f"After {counted(k, 'step')}, every episode has ended."
        likeliest = int((walking / walking.max()).round(9).argmax())
        ended = percent(min(mass[terminal].sum(), 0.9999))  # Some are still walking.
        return (
            f"After {counted(k, 'step')}, {ended} of episodes have ended. "
            f"The rest are most often at {world.states[likeliest]}."
        )

    steps = slider("steps k", min(8, last_step), 0, last_step)
    alt = "A maze shaded by the probability of being in each cell"
    return Explorer(draw, {"k": steps}, alt, size=(5.6, 4.4))


def duration_explorer(
    world: MDP, weights: Mapping[str, float], start: Any = None, goal: Any = None
) -> Explorer:
    """Return a widget that edits a maze's floor plan and policy, and shows the time to a goal.

    It begins from the plan and the noise of ``world``, and from its S and G unless another
    ``start`` or ``goal`` is given. Every other terminal is a hole, which ends an episode short.

    Examples
    --------
    >>> duration_explorer(maze("S.G"), {"left": 1, "right": 1}).sentence.split(":")[1]
    ' mean 6.0 steps, standard deviation 4.7, median 4, and 95% within 15.'
    """
    plan = layout_of(world).map
    if goal is not None:
        chosen = np.flatnonzero(world.states.mask(goal))
        plan = replace(plan, goals=tuple(world.states[i] for i in chosen.tolist()))
    holes = tuple(cell for cell in world.terminals if cell not in plan.goals)
    plan = replace(plan, start=world.start if start is None else start, holes=holes)

    def draw(floor: Axes, curve: Axes, plan: Map, noise: float, log: bool, **weight: float) -> str:
        edited = maze(plan, noise=noise)
        policy = Policy.weighted(edited, weight)
        plots.arrows(edited, policy, floor, title="The maze and the policy")
        T = steps_to_goal(policy, plan)
        return draw_duration(T, curve, "arrive", log=log, title="Steps to the goal")

    brushes = ["wall right", "wall below", "block", "start", "goal", "hole"]
    controls = {
        "plan": GridEditor(plan, brushes, label="a click sets"),
        **_weight_sliders(weights),
        "noise": slider("noise", _noise_of(world), 0, 1, 0.05),
        "log": toggle("logarithmic scale"),
    }
    alt = "A maze with its policy, and the distribution of the steps from its start to a goal"
    return Explorer(draw, controls, alt, panels=[2, 3])


def _noise_of(world: MDP) -> float:
    """Read a maze's noise off its first sideways slip, which has half of it."""
    for cell in world.states:
        for action in world.actions(cell):
            for chance, following, _ in world.outcomes(cell, action):
                if tuple(np.subtract(following, cell)) not in {(0, 0), MOVES[action]}:
                    return 2 * float(chance)
    return 0.0


def _weight_sliders(weights: Mapping[str, float]) -> dict[str, Any]:
    for action in weights:
        if action not in MOVES:
            raise ValueError(f"unknown action {action!r}: a maze's actions are {', '.join(MOVES)}")
    given = {a: checks.finite(f"the weight of {a!r}", weights.get(a, 0)) for a in MOVES}
    if all(weight.is_integer() for weight in given.values()):
        return {a: slider(f"weight of {a}", int(given[a]), 0, 10) for a in MOVES}
    high, step = (1, 0.01) if max(given.values()) <= 1 else (10, 0.05)
    return {a: slider(f"weight of {a}", given[a], 0, high, step) for a in MOVES}


def maze_designer(
    plan: str | Map = _FIRST_DRAFT, noise: float = 0.2, file: str | PathLike[str] | None = None
) -> Explorer:
    """Return a widget in which you draw a maze, and see its best policy and how long that takes.

    Each step costs 1, a goal ends the episode for free, and a hole ends it at a cost.

    The drawing begins from ``plan``, a map or its text, which sets the size of the grid. Every
    change to it is saved in ``file``, a ``.txt`` file for `worlds.read_map`. If that file exists,
    the drawing begins from it instead.

    Examples
    --------
    >>> maze_designer("S..\\n.#G", noise=0).sentence.split(". ")[1]
    'Every episode ends: mean 3.0 steps, standard deviation 0.0, median 3, and 95% within 3.'
    """
    path = None if file is None else Path(file).expanduser().resolve()
    if path and path.suffix.lower() != ".txt":
        raise ValueError(f"file is {path.name!r}; a drawing is saved as text, so end it with .txt")
    editor = GridEditor(
        read_map(path) if path and path.exists() else plan, BRUSHES, "Click to paint"
    )
    saved = editor.value

    def draw(left: Axes, right: Axes, plan: Map, **settings: Any) -> str:
        nonlocal saved
        note = f" The drawing is kept in {path.name}." if path else ""
        if path and plan is not saved:
            try:
                write_whole(path, plan.to_text().encode())
                saved = plan
            except OSError as error:
                note = f" The drawing could NOT be saved in {path}: {error.strerror}."
        try:
            return _solve(left, right, plan, **settings) + note
        except ValueError as error:
            raise ValueError(f"{error}.{note}") from None

    controls = {
        "plan": editor,
        "noise": slider("noise η", noise, 0, 1, step=0.05),
        "hole_cost": slider("cost of a hole", 50, 0, 200, step=5),
    }
    alt = "A maze with arrows for its best policy, and the distribution of an episode's duration"
    return Explorer(draw, controls, alt, panels=2)


def _solve(left: Axes, right: Axes, plan: Map, noise: float, hole_cost: float) -> str:
    mdp = maze(plan, noise, terminals=dict.fromkeys(plan.holes, -hole_cost))
    plots.world(mdp, left, title="Your maze")
    reachable = steps_to_goal(Policy.uniform(mdp), plan).reach_probability > 0
    solution = value_iteration(mdp)
    # Where no ending can be reached every action is as bad as the next, so none is drawn.
    ending = np.isfinite(solution.values.array)
    plots.arrows(mdp, solution.policy, left, title="The best policy", where=ending)
    if not reachable:
        raise ValueError("no route leads from the start to a goal; open a way through")
    success = steps_to_goal(solution.policy, plan).reach_probability
    length = draw_duration(episode_duration(mdp, solution.policy), right, "end")
    hint = " A hole is the cheaper way out: raise its cost." if success < 0.5 else ""
    return f"The best policy reaches a goal in {percent(success)} of episodes. {length}{hint}"


def steps_to_goal(policy: Policy, plan: Map) -> FirstVisit:
    """Return the law of the steps from a map's start to any of its goals."""
    marks = {"start": plan.start, "goal": plan.goals}
    if missing := " and no ".join(mark for mark, cells in marks.items() if not cells):
        raise ValueError(f"the maze has no {missing}; choose that brush and click a cell")
    return first_visit(induced_chain(policy.mdp, policy), plan.start, list(plan.goals))


def draw_duration(T: FirstVisit, ax: Axes, verb: str, most: int = 20_000, **options: Any) -> str:
    """Draw how long episodes take to "arrive" or to "end", and say it in a sentence.

    Each step is a pass over the grid, and a slider should not wait for more than ``most``.
    """
    if T.reach_probability == 0:
        plots.duration(T, ax, **options)
        return f"No episode ever {verb}s: the walls, or the policy, cut the start off."
    given = T.given_arrival()
    is_long = given.mean() > most / 4
    plots.duration(T, ax, horizon=most if is_long else None, **options)
    if is_long:
        summary = f"mean {given.mean():.3g} steps, so the picture may show only the beginning"
    else:
        summary = f"mean {given.mean():,.1f} steps, standard deviation {given.std():,.1f}, "
        summary += f"median {given.ppf(0.5):,.0f}, and 95% within {given.ppf(0.95):,.0f}"
    if math.isfinite(T.mean()):
        return f"Every episode {verb}s: {summary}."
    share = percent(min(T.reach_probability, 0.9999))
    return f"Only {share} of episodes {verb}, so the mean is infinite. Of those that do: {summary}."
