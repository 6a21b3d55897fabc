"""Import Gymnasium's tabular environments and MiniGrid's rooms, without importing either library.

A model is read from an environment's table or grid, so it is right only if no code of the user's
changes what ``step`` and ``reset`` do. That is told from which class wrote each method.
"""

import random
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from sspkit.basics import checks, progress
from sspkit.model import MDP, Layout, State
from sspkit.model.rules import pairs_from_mapping
from sspkit.worlds.maps import map_of_letters
from sspkit.worlds.mazes import MOVES
from sspkit.worlds.rooms import HEADINGS, room

#: Environments whose rules are known, unless a subclass replaces them.
_STOCK = {"FrozenLakeEnv", "CliffWalkingEnv", "TaxiEnv", "MiniGridEnv"}
#: Wrappers that leave the start, the moves, the rewards and the endings as they are.
_ONLOOKERS = {
    *("Wrapper", "OrderEnforcing", "PassiveEnvChecker", "TimeLimit"),
    *("HumanRendering", "RenderCollection", "RecordVideo", "RecordEpisodeStatistics"),
    *("ObservationWrapper", "DelayObservation", "FrameStackObservation", "TimeAwareObservation"),
    "DirectionObsWrapper",
}
_LETTER_OF = {"floor": ".", "wall": "#", "goal": "G", "lava": "H"}


def from_gymnasium(env: Any, start: State | Mapping[State, float] | None = None) -> MDP:
    """Build the MDP that an environment's table ``P`` describes.

    States, actions, rewards and the distribution of the start are Gymnasium's own. A time
    limit is no part of the model: give it as the horizon or the deadline.

    Gymnasium marks transitions as ``terminated``, not states. A state that is only ever entered
    by such transitions is a terminal of value 0. If the episode can also go on from ``s``, as
    in Taxi, those transitions lead to an added terminal ``(s, "end")``.

    Parameters
    ----------
    env
        An environment with ``P[s][a] = [(probability, next state, reward, terminated), ...]``.
        It is neither reset nor stepped. Wrappers and options that act outside ``P`` are refused.
    start
        A state, or {state: probability}, in place of the environment's own start. It is needed
        if a wrapper or a subclass has its own ``reset``.

    Examples
    --------
    >>> import gymnasium
    >>> from_gymnasium(gymnasium.make("FrozenLake-v1"))
    <MDP: 16 states, 4 actions, 5 terminals, start 0>
    """
    outer, env = env, _unwrapped(env)
    name = type(env).__name__
    if not isinstance(getattr(env, "P", None), Mapping):
        instead = "from_minigrid" if "MiniGridEnv" in _lineage(env) else "MDP(...) for its rules"
        raise ValueError(
            f"{name} has no table P of transitions, as FrozenLake, CliffWalking and Taxi do; "
            f"use {instead}"
        )
    _require_stock_step(env)
    if getattr(env, "fickle_passenger", False):
        raise ValueError(
            "fickle_passenger=True changes the destination outside the table P, so the model "
            "would be wrong; make the environment without it"
        )
    start = _stock_start(outer) if start is None else start
    starts = start if isinstance(start, Mapping) else {start: 1.0}
    try:
        end_of = ends_of(env.P, starts)
        transitions: dict[State, Any] = {
            state: {
                action: [(p, end_of.get(s, s) if ends else s, r) for p, s, r, ends in row if p != 0]
                for action, row in actions.items()
            }
            for state, actions in progress(env.P.items(), "Importing")
        }
    except (AttributeError, TypeError, ValueError):
        form = "{state: {action: [(probability, next state, reward, terminated), ...]}}"
        raise ValueError(f"{name}.P must be {form}") from None
    terminals = dict.fromkeys(end_of.values(), 0.0)
    states, pairs = pairs_from_mapping(transitions | {s: {} for s in terminals}, terminals.keys())
    begin = next(iter(starts)) if [*starts.values()] == [1] else starts or None
    layout = _layout(env) if len(states) == len(env.P) else None
    return MDP.from_pairs(states, pairs, terminals, begin, layout)


def ends_of(P: Mapping[State, Any], starts: Iterable[State]) -> dict[State, State]:
    """Return the terminal that stands for each state that a flagged transition enters."""
    ending: set[State] = set()
    continuing = set(starts)
    for actions in P.values():
        for outcomes in actions.values():
            for probability, following, _, terminated in outcomes:
                if probability != 0:
                    (ending if terminated else continuing).add(following)
    return {s: (s, "end") if s in continuing else s for s in P if s in ending}


def _stock_start(outer: Any) -> dict[State, float]:
    """Return the distribution of the start, unless a ``reset`` newer than ``step`` may move it."""
    env, lineage = outer.unwrapped, _lineage(outer.unwrapped)
    chances = np.asarray(getattr(env, "initial_state_distrib", []))
    newer = lineage.index(_author(env, "reset")) < lineage.index(_author(env, "step"))
    author = type(env).__name__ if newer else _wrapper_with_own(outer, "reset")
    if author and chances.size:
        raise ValueError(
            f"{author} has its own reset method, which may start somewhere else; pass start=, as "
            "a state or as {state: probability}"
        )
    return {state: float(chances[state]) for state in np.flatnonzero(chances > 0).tolist()}


def _layout(env: Any) -> Layout | None:
    if "FrozenLakeEnv" in _lineage(env):
        letters, ways = env.desc.astype(str), ("left", "down", "right", "up")
    elif "CliffWalkingEnv" in _lineage(env):
        letters, ways = np.full(env.shape, "F"), ("up", "right", "down", "left")
        letters[-1] = ["S", *"H" * (env.shape[1] - 2), "G"]
    else:
        return None
    plan = map_of_letters(letters)
    moves = {action: MOVES[way] for action, way in enumerate(ways)}
    return Layout(plan, np.argwhere(plan.free), moves)


def from_minigrid(env: Any, lava_value: float | None = None) -> MDP:
    """Build the room that a MiniGrid environment shows now, starting from the agent's pose.

    As in `empty_room`, states are (x, y, direction), the actions "left", "right" and "forward"
    are MiniGrid's 0, 1 and 2, and every step has reward −1. MiniGrid's own reward for reaching
    a goal at step :math:`T` is :math:`1 - 0.9 \\, T / \\text{max\\_steps}`, so the shortest route
    is best under both. The time limit is no part of the model.

    Parameters
    ----------
    env
        It is neither reset nor stepped. One that draws its layout or start at random must have
        been reset, and the model then holds until its next reset.
    lava_value
        The value of ending in lava; a goal has 0. The default is minus the number of states.
        No shortest route is that long, so the best policy goes to a goal wherever it can.

    Examples
    --------
    >>> import gymnasium, minigrid
    >>> from_minigrid(gymnasium.make("MiniGrid-Empty-8x8-v0"))
    <MDP: 144 states, 3 actions, 4 terminals, start (1, 1, 0)>
    """
    outer, env = env, _unwrapped(env)
    name, drawn_at_random = type(env).__name__, False
    if "MiniGridEnv" not in _lineage(env):
        raise ValueError(f"{name} is not from MiniGrid; try from_gymnasium")
    if env.agent_pos is None:
        if wrapper := _wrapper_with_own(outer, "reset"):
            raise ValueError(f"{wrapper} has its own reset method; call env.reset() first")
        env, drawn_at_random = _reset_copy(env)

    kinds = ["floor" if thing is None else thing.type for thing in env.grid.grid]
    if others := {*kinds, env.carrying.type if env.carrying else "floor"} - _LETTER_OF.keys():
        moving = " (moving obstacles)" if hasattr(env, "obstacles") else ""
        raise ValueError(
            f"{name} has a {' and a '.join(sorted(others))}{moving}; only walls, lava and goals "
            "can be imported, since the state is just the agent's pose"
        )
    _require_stock_step(env)
    if drawn_at_random:
        raise ValueError(f"{name} draws its layout or start at random; call env.reset(seed=...)")
    plan = map_of_letters(np.reshape([_LETTER_OF[kind] for kind in kinds], (-1, env.grid.width)))
    x, y = map(int, env.agent_pos)
    if (y, x) in plan.goals + plan.holes:
        raise ValueError(f"the episode has ended, at {(x, y)}; call env.reset(seed=...) first")
    if lava_value is None:
        lava_value = -len(HEADINGS) * int(plan.free.sum())
    return room(plan, (x, y, int(env.agent_dir)), 0, checks.finite("lava_value", lava_value))


def _reset_copy(env: Any) -> tuple[Any, bool]:
    """Return a copy that has been reset, and whether chance had a part in that."""
    copy = deepcopy(env)
    copy.render_mode, copy.np_random = None, np.random.default_rng(0)

    def generators() -> tuple[Any, Any, Any]:
        return random.getstate(), np.random.get_state(), copy.np_random.bit_generator.state  # noqa: NPY002

    before, rooms = generators(), set()
    for _ in range(20):  # A generator of the room's own shows only in what it draws.
        copy.reset()
        rooms.add(copy.hash())
    drew = repr(generators()) != repr(before)
    random.setstate(before[0])
    np.random.set_state(before[1])  # noqa: NPY002
    return copy, drew or len(rooms) > 1


def _unwrapped(env: Any) -> Any:
    """Return the environment inside its wrappers, provided that none of them changes its rules."""
    if not hasattr(env, "unwrapped") or not hasattr(env, "step"):
        raise ValueError(f"env is {checks.shown(env)}; give an environment, from gymnasium.make")
    if wrapper := _wrapper_with_own(env, "step"):
        raise ValueError(
            f"the wrapper {wrapper} may change actions, rewards or endings, which the model "
            "would miss; pass env.unwrapped to import the environment without it"
        )
    return env.unwrapped


def _require_stock_step(env: Any) -> None:
    if _STOCK.intersection(_lineage(env)) and (author := _author(env, "step")) not in _STOCK:
        raise ValueError(f"{author} has its own step method; write its rules out with MDP(...)")


def _wrapper_with_own(env: Any, method: str) -> str | None:
    while env is not env.unwrapped:
        if _author(env, method) not in _ONLOOKERS:
            return type(env).__name__
        env = env.env
    return None


def _lineage(env: Any) -> list[str]:
    """Name the places where Python looks for an environment's methods, in that order."""
    return ["this object", *(kind.__name__ for kind in type(env).__mro__)]


def _author(env: Any, method: str) -> str:
    """Name the first of those places that has a method, or else the last."""
    places = zip(_lineage(env), [env, *type(env).__mro__], strict=True)
    return next((name for name, place in places if callable(vars(place).get(method))), "object")
