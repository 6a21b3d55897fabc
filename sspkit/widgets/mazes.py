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
from sspkit.widgets.controls import slider, toggle
from sspkit.widgets.editor import BRUSHES, GridEditor
from sspkit.widgets.explorer import Explorer
from sspkit.worlds.mazes import MOVES, maze

#: A slider should not wait for more steps than this.
_MOST_STEPS = 20_000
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
    brushes = ["wall right", "wall below", "block", "start", "goal", "hole"]
    controls = {
        "plan": GridEditor(plan, brushes, label="a click sets"),
        **_weight_sliders(weights),
        "noise": slider("noise", _noise_of(world), 0, 1, 0.05),
        "log": toggle("logarithmic scale"),
    }
    alt = "A maze with its policy, and the distribution of the steps from its start to a goal"
    return Explorer(_draw_duration, controls, alt, panels=[2, 3])


def _noise_of(world: MDP) -> float:
    """Read a maze's noise off its first sideways slip, which has half of it."""
    for cell in world.states:
        for action in world.actions(cell):
            for chance, following, _ in world.outcomes(cell, action):
                if tuple(np.subtract(following, cell)) not in {(0, 0), MOVES[action]}:
                    return 2 * float(chance)
    return 0.0


def _draw_duration(
    floor: Axes, curve: Axes, plan: Map, noise: float, log: bool, **weights: float
) -> str:
    world = maze(plan, noise=noise)
    policy = Policy.weighted(world, weights)
    plots.arrows(world, policy, floor, title="The maze and the policy")
    T = _steps_to_goal(policy, plan)
    title = "Steps to the goal"
    if T.reach_probability == 0:
        plots.duration(T, curve, log=log, title=title)
        return "The agent never arrives: the walls, or the policy, cut the start off from the goal."

    arrived = T.given_arrival()
    summary = f"mean {arrived.mean():,.1f} steps, standard deviation {arrived.std():,.1f}"
    if arrived.mean() > _MOST_STEPS / 4:
        plots.duration(T, curve, log=log, title=title, horizon=_MOST_STEPS)
        summary = f"mean {arrived.mean():.3g} steps, so the picture shows only the beginning"
    else:
        plots.duration(T, curve, log=log, title=title)
        summary += f", median {arrived.ppf(0.5):,.0f}, and 95% within {arrived.ppf(0.95):,.0f}"
    if math.isfinite(T.mean()):
        return f"The agent is sure to arrive: {summary}."
    chance = percent(min(T.reach_probability, 0.9999))
    return (
        f"Only {chance} of episodes arrive, so the mean is infinite. Of those that do: {summary}."
    )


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

    Parameters
    ----------
    plan
        A map or its text, to begin from. Its size is the size of the grid.
    noise
        Where the noise slider begins.
    file
        A ``.txt`` file in which every change to the drawing is saved, for `worlds.read_map`.
        If it exists, the drawing begins from it in place of ``plan``.

    Examples
    --------
    >>> maze_designer("S..\\n.#G", noise=0).sentence.split(". ")[1]
    'An episode takes 3.0 steps on average, and 95% are over by step 3.'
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
    _require("goal", plan.goals)
    solution = value_iteration(mdp)
    policy, values = solution.policy, solution.values
    # Where no ending can be reached every action is as bad as the next, so none is drawn.
    ending = {state: policy[state] for state in policy if values[state] > -math.inf}
    plots.arrows(mdp, ending, left, title="The best policy")
    if not _steps_to_goal(Policy.uniform(mdp), plan).reach_probability:
        raise ValueError("no route leads from the start to a goal; open a way through")

    T = episode_duration(mdp, policy)
    plots.duration(T, right)
    success = _steps_to_goal(policy, plan).reach_probability
    hint = " A hole is the cheaper way out: raise its cost." if success < 0.5 else ""
    return (
        f"The best policy reaches a goal in {percent(success)} of episodes. An episode takes "
        f"{T.mean():.1f} steps on average, and 95% are over by step {T.ppf(0.95):.0f}.{hint}"
    )


def _steps_to_goal(policy: Policy, plan: Map) -> FirstVisit:
    _require("start", plan.start)
    _require("goal", plan.goals)
    return first_visit(induced_chain(policy.mdp, policy), plan.start, list(plan.goals))


def _require(mark: str, cells: Any) -> None:
    if not cells:
        raise ValueError(f"the maze has no {mark}; choose the {mark} brush and click a cell")
