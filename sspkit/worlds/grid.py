"""Turn a local rule into a whole world, with no Python object for each cell.

What can happen in a state depends only on its *pattern*, such as which neighbours are open.
The rule is asked once for each pattern that occurs, and its answer is copied by array
operations to every state of that pattern.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sspkit.basics import Bools, Ints, checks
from sspkit.basics.arrays import offsets
from sspkit.model import Action, GridStates, Map, Pairs, State, Step

#: For each action, its (probability, change of coordinates) outcomes.
Moves: TypeAlias = Mapping[Action, Iterable[tuple[Any, tuple[int, ...]]]]

#: A linear solve on a grid of this many cells takes about 3 GB.
MOST_FREE_CELLS = 1_100_000
STAY = (0, 0)


def grid_pairs(
    states: GridStates,
    patterns: Ints,
    rule: Callable[[int], Moves],
    actions: Sequence[Action],
    terminals: Iterable[State],
    reward: float,
) -> Pairs:
    """Return the pairs of a world in which state ``s`` behaves as ``rule(patterns[s])`` says."""
    patterns = patterns.astype(np.int32) + 1  # This leaves the pattern 0 for terminals.
    patterns[[states.index(cell, "terminal") for cell in terminals]] = 0
    occurs = np.bincount(patterns) > 0
    kind = (np.cumsum(occurs) - 1)[patterns]

    # For each kind of state, {action: {jump: probability}}. A terminal has one pair, which stays.
    strides = [stride // states.index_at.itemsize for stride in states.index_at.strides]
    templates = [
        {action: _jumps(moves, strides) for action, moves in rule(pattern - 1).items()}
        if pattern
        else {None: {0: 1}}
        for pattern in np.flatnonzero(occurs).tolist()
    ]
    used = tuple(action for action in actions if any(action in t for t in templates))
    codes = [[-1 if action is None else used.index(action) for action in t] for t in templates]
    jumps = [[jump for row in t.values() for jump in row] for t in templates]
    chances = [[p for row in t.values() for p in row.values()] for t in templates]
    exact = not all(isinstance(p, int | float) for row in chances for p in row)

    index_at = states.index_at.ravel()
    here = np.flatnonzero(index_at >= 0).astype(np.int32)
    next_state = _copied(jumps, kind, np.int32)
    next_state += np.repeat(here, np.array([*map(len, jumps)])[kind])
    next_state = index_at[next_state]
    return Pairs(
        action_names=used,
        first=offsets(np.array([*map(len, templates)])[kind]),
        action=_copied(codes, kind, np.int8),
        first_outcome=offsets(_copied([[*map(len, t.values())] for t in templates], kind, np.int8)),
        next_state=next_state,
        probability=_copied(chances, kind, object if exact else float),
        reward=reward,
    )


def _jumps(moves: Iterable[tuple[Any, tuple[int, ...]]], strides: list[int]) -> dict[int, Any]:
    """Return {change of flat position: probability}, in order, merged and without zeros."""
    merged: dict[int, Any] = {}
    for probability, step in moves:
        jump = sum(map(int.__mul__, step, strides))
        merged[jump] = merged.get(jump, 0) + probability
    return {jump: merged[jump] for jump in sorted(merged) if merged[jump] != 0}


def _copied(rows: list[list[Any]], kind: Ints, dtype: Any) -> NDArray[Any]:
    """Return ``rows[kind[0]] + rows[kind[1]] + …`` as one array."""
    lengths = np.array([*map(len, rows)])
    filled = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(filled.shape, dtype=dtype)
    padded[filled] = [entry for row in rows for entry in row]
    copies: NDArray[Any] = padded.take(kind, axis=0)[filled.take(kind, axis=0)]
    return copies


def open_steps(plan: Map, steps: Iterable[Step]) -> Ints:
    """Return, for each free cell, a number whose bit i says whether step i can be taken."""
    patterns = np.zeros(plan.shape, dtype=np.int32)
    for bit, step in enumerate(steps):
        patterns |= (shifted(plan.free, step) & _unwalled(plan, step)).astype(np.int32) << bit
    return patterns[plan.free]


def chosen_by(pattern: int, names: Iterable[Action]) -> list[Action]:
    """Return the names whose bits are set in a pattern from `open_steps`."""
    return [name for bit, name in enumerate(names) if pattern >> bit & 1]


def shifted(grid: Bools, step: Step) -> Bools:
    """Return, at each cell, the entry one step away, and False beyond the edge."""
    rows, columns = grid.shape
    padded = np.zeros((rows + 2, columns + 2), dtype=bool)
    padded[1:-1, 1:-1] = grid
    return padded[1 + step[0] :, 1 + step[1] :][:rows, :columns]


def _unwalled(plan: Map, step: Step) -> Bools:
    down, right = step
    if down and right:
        # A diagonal is open if either of the two ways round its corner crosses no thin wall.
        vertical, horizontal = _unwalled(plan, (down, 0)), _unwalled(plan, (0, right))
        return (vertical & shifted(horizontal, (down, 0))) | (
            horizontal & shifted(vertical, (0, right))
        )
    walls = plan.wall_below if down else plan.wall_right
    return ~walls if down + right > 0 else ~shifted(walls, step)


def free_cells(plan: Map) -> GridStates:
    """Return the free cells of a map as states."""
    if not plan.free.any():
        raise ValueError("every cell of the map is blocked; leave at least one free")
    advice = "use a coarser grid"
    checks.at_most("the number of free cells", int(plan.free.sum()), MOST_FREE_CELLS, advice)
    return GridStates(plan.free)
