"""A cheaper Bellman backup for `navigation`: eight values a cell in place of forty products.

Every move of one class, cardinal or diagonal, has the same slips. So the best move of a class
is the one toward its best neighbour, and

    Q(class) = r + γ · ((1 − η) · max V(its neighbours) + η · mean V(the other class's)).
"""

from collections.abc import Sequence

import numpy as np

from sspkit.basics import Floats, Ints
from sspkit.model import GridStates, Step
from sspkit.model.table import SpanBackup

# For each of the 256 patterns of open steps: [slot, class]. The compass alternates the classes.
_OPEN = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool).reshape(256, 4, 2)


def neighbour_backups(
    states: GridStates,
    patterns: Ints,
    compass: Sequence[Step],
    noise: float,
    living_reward: float,
    order: Ints,
    discount: float,
) -> SpanBackup:
    """Given its first five arguments, this is the `Shortcut` of a navigation world."""
    # A class's open neighbours come first, and its spare slots repeat the first, which leaves the
    # maximum as it is. A class with none holds the state itself.
    jumps = _OPEN * (np.array(compass) @ (states.index_at.shape[1], 1)).reshape(4, 2)
    jumps = np.take_along_axis(jumps, np.argsort(~_OPEN, axis=1, kind="stable"), axis=1)
    jumps = np.where(jumps, jumps, jumps[:, :1]).transpose(1, 2, 0)
    index_at, pattern = states.index_at.ravel().astype(np.intp), patterns.take(order)
    around = index_at.take(jumps.take(pattern, axis=2) + np.flatnonzero(index_at >= 0).take(order))

    own, others = _OPEN.sum(axis=1).T, _OPEN.sum(axis=1).T[::-1]
    slip = np.where(others > 0, noise, 0)
    each = slip / np.maximum(others, 1)
    intended, slipped, repeated, reward = np.stack(
        [
            discount * (1 - slip),
            discount * each,
            discount * each * (4 - others),  # Takes the repeats out of the sum again.
            np.where((own > 0) | (others == 0), living_reward, -np.inf),  # With no move, it stays.
        ]
    ).take(pattern, axis=2)

    def backup(values: Floats, span: slice) -> Floats:
        near = values.take(around[:, :, span], mode="clip")
        q = np.maximum.reduce(near) * intended[:, span]
        q += np.add.reduce(near)[::-1] * slipped[:, span]
        q -= near[0, ::-1] * repeated[:, span]
        q += reward[:, span]
        return np.asarray(np.maximum(q[0], q[1]))

    return backup
