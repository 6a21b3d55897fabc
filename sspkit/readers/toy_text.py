"""Import Gymnasium's tabular environments: FrozenLake, CliffWalking, Taxi and their like."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import progress
from sspkit.model import MDP, Action, Layout, State
from sspkit.readers.wrappers import is_a, meddler, overrides_reset, require_step_of, unwrapped
from sspkit.worlds.maps import map_of_letters
from sspkit.worlds.mazes import MOVES

_Table: TypeAlias = dict[State, dict[Action, list[Any]]]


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

    Returns
    -------
    MDP

    Examples
    --------
    >>> import gymnasium
    >>> from_gymnasium(gymnasium.make("FrozenLake-v1"))
    <MDP: 16 states, 4 actions, 5 terminals, start 0>
    """
    outer, env = env, unwrapped(env)
    table = _table(env)
    if start is None:
        start = _start(outer)
    starts = start if isinstance(start, Mapping) else {start: 1.0}
    end_of = ends_of(table, starts)
    transitions: dict[State, Any] = {
        state: {
            action: [(p, end_of.get(s, s) if ends else s, r) for p, s, r, ends in outcomes]
            for action, outcomes in actions.items()
        }
        for state, actions in table.items()
    } | {terminal: {} for terminal in end_of.values()}
    mdp = MDP(transitions, list(end_of.values()))
    begin = next(iter(starts)) if [*starts.values()] == [1] else starts or None
    layout = _layout(env) if len(mdp.states) == len(table) else None
    return MDP.from_pairs(mdp.states, mdp.pairs, mdp.terminals, begin, layout)


def ends_of(P: _Table, starts: Iterable[State]) -> dict[State, State]:
    """Return the terminal that stands for each state that a flagged transition enters."""
    ending: set[State] = set()
    continuing = set(starts)
    for actions in P.values():
        for outcomes in actions.values():
            for _, following, _, terminated in outcomes:
                (ending if terminated else continuing).add(following)
    return {s: (s, "end") if s in continuing else s for s in P if s in ending}


def _table(env: Any) -> _Table:
    """Return ``P`` without its impossible outcomes, once it is known to tell the whole story."""
    name = type(env).__name__
    if not isinstance(getattr(env, "P", None), Mapping):
        instead = "from_minigrid" if is_a(env, "MiniGridEnv") else "MDP(...) to write out its rules"
        raise ValueError(
            f"{name} has no table P of transitions, as FrozenLake, CliffWalking and Taxi do; "
            f"use {instead}"
        )
    for known in "FrozenLakeEnv", "CliffWalkingEnv", "TaxiEnv":
        require_step_of(env, known)
    if getattr(env, "fickle_passenger", False):
        raise ValueError(
            "fickle_passenger=True changes the destination outside the table P, so the model "
            "would be wrong; make the environment without it"
        )
    try:
        return {
            state: {
                action: [(p, s, r, ends) for p, s, r, ends in outcomes if p != 0]
                for action, outcomes in actions.items()
            }
            for state, actions in progress(env.P.items(), "Importing")
        }
    except (AttributeError, TypeError, ValueError):
        raise ValueError(
            f"{name}.P must be {{state: {{action: [(probability, next state, reward, terminated), "
            "...]}}"
        ) from None


def _start(outer: Any) -> dict[State, float]:
    env = outer.unwrapped
    chances = np.asarray(getattr(env, "initial_state_distrib", []))
    author = meddler(outer, "reset") or (overrides_reset(env) and type(env).__name__)
    if author and chances.size:
        raise ValueError(
            f"{author} has its own reset method, which may start somewhere else; pass start=, as "
            "a state or as {state: probability}"
        )
    return {state: float(chances[state]) for state in np.flatnonzero(chances > 0).tolist()}


def _layout(env: Any) -> Layout | None:
    if is_a(env, "FrozenLakeEnv"):
        letters, ways = env.desc.astype(str), ("left", "down", "right", "up")
    elif is_a(env, "CliffWalkingEnv"):
        letters, ways = np.full(env.shape, "F"), ("up", "right", "down", "left")
        letters[-1] = ["S", *"H" * (env.shape[1] - 2), "G"]
    else:
        return None
    plan = map_of_letters(letters)
    moves = {action: MOVES[way] for action, way in enumerate(ways)}
    return Layout(plan, np.argwhere(plan.free), moves)
