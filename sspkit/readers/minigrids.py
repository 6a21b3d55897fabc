"""Import a MiniGrid environment whose room holds only walls, lava and goals."""

import random
from copy import deepcopy
from typing import Any

import numpy as np

from sspkit.basics import checks
from sspkit.model import MDP, Map
from sspkit.readers.wrappers import is_a, meddler, require_step_of, unwrapped
from sspkit.worlds.maps import map_of_letters
from sspkit.worlds.rooms import HEADINGS, room

_LETTER_OF = {"floor": ".", "wall": "#", "goal": "G", "lava": "H"}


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

    Returns
    -------
    MDP

    Examples
    --------
    >>> import gymnasium, minigrid
    >>> from_minigrid(gymnasium.make("MiniGrid-Empty-8x8-v0"))
    <MDP: 144 states, 3 actions, 4 terminals, start (1, 1, 0)>
    """
    outer, env = env, unwrapped(env)
    if not is_a(env, "MiniGridEnv"):
        raise ValueError(f"{type(env).__name__} is not from MiniGrid; try from_gymnasium")
    drawn_at_random = False
    if env.agent_pos is None:
        if wrapper := meddler(outer, "reset"):
            raise ValueError(f"{wrapper} has its own reset method; call env.reset() first")
        env, drawn_at_random = _reset_copy(env)
    plan = _plan(env)
    require_step_of(env, "MiniGridEnv")
    if drawn_at_random:
        raise ValueError(
            f"{type(env).__name__} draws its layout or start at random, and has none yet; call "
            "env.reset(seed=...) first"
        )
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


def _plan(env: Any) -> Map:
    kinds = ["floor" if thing is None else thing.type for thing in env.grid.grid]
    others = {*kinds, env.carrying.type if env.carrying else "floor"} - _LETTER_OF.keys()
    if others:
        found = " and ".join(f"a {kind}" for kind in sorted(others))
        raise ValueError(
            f"{type(env).__name__} has {found}{' (moving obstacles)' * hasattr(env, 'obstacles')}; "
            "only walls, lava and goals can be imported, since the state is just the agent's pose"
        )
    return map_of_letters(np.reshape([_LETTER_OF[kind] for kind in kinds], (-1, env.grid.width)))
