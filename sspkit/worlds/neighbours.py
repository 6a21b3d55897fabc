"""A cheaper Bellman backup for `navigation`: eight values a cell in place of forty products.

Every move of one class, cardinal or diagonal, has the same slips. So the best move of a class
is the one toward its best neighbour, and

    Q(class) = r + γ · ((1 − η) · max V(its neighbours) + η · mean V(the other class's)).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from sspkit.basics import Bools, Floats, Ints, Sparse
from sspkit.model import GridStates, Step
from sspkit.model.table import SpanBackup

# For each of the 256 patterns of open steps: [slot, class]. The compass alternates the classes.
_OPEN = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool).reshape(256, 4, 2)
_COUNT = _OPEN.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The `Shortcut` of a navigation world.

    ``around[state, slot, class]`` is a neighbour. Open ones come first, and the spare slots
    repeat the first, which leaves the maximum as it is. A class with none holds the state itself.
    """

    around: Ints
    patterns: Ints
    noise: float
    living_reward: float

    @classmethod
    def of(
        cls,
        states: GridStates,
        patterns: Ints,
        compass: Iterable[Step],
        noise: float,
        living_reward: float,
    ) -> Self:
        """Look up each cell's neighbours from its pattern of open compass steps."""
        width = states.index_at.shape[1]
        jumps = _OPEN * np.reshape([down * width + right for down, right in compass], (4, 2))
        jumps = np.take_along_axis(jumps, np.argsort(~_OPEN, axis=1, kind="stable"), axis=1)
        jumps = np.where(jumps, jumps, jumps[:, :1]).astype(np.int32)
        index_at = states.index_at.ravel()
        cells = np.flatnonzero(index_at >= 0).astype(np.int32)
        return cls(index_at[jumps[patterns] + cells[:, None, None]], patterns, noise, living_reward)

    def predecessors(self, terminal: Bools) -> Sparse:
        """Return the graph of neighbours, since each move has its reverse. No terminal moves."""
        size = len(terminal)
        around = self.around.reshape(size, 8).copy()
        beside = np.unique(around[terminal])
        around[beside] = np.where(terminal[around[beside]], beside[:, None], around[beside])
        first = np.arange(0, around.size + 1, 8, dtype=np.int32)
        return sparse.csr_array((np.ones(around.size, bool), around.ravel(), first), (size, size))

    def backups(self, order: Ints, discount: float) -> SpanBackup:
        """Return the Bellman backup for spans of ``order``."""
        others = _COUNT[:, ::-1]
        slip = np.where(others > 0, self.noise, 0)
        each = slip / np.maximum(others, 1)
        has_move = (_COUNT > 0) | (others == 0)  # A cell with no move at all stays.
        by_pattern = [
            discount * (1 - slip),
            discount * each,
            discount * each * (4 - others),  # Takes the repeats out of the sum again.
            np.where(has_move, self.living_reward, -np.inf),
        ]
        intended, slipped, repeated, reward = (
            np.stack(by_pattern).transpose(0, 2, 1).take(self.patterns.take(order), axis=2)
        )
        around = self.around.take(order, axis=0).transpose(1, 2, 0).astype(np.intp, order="C")

        def backup(values: Floats, span: slice) -> Floats:
            near = values.take(around[:, :, span], mode="clip")
            q = np.maximum.reduce(near) * intended[:, span]
            q += np.add.reduce(near)[::-1] * slipped[:, span]
            q -= near[0, ::-1] * repeated[:, span]
            q += reward[:, span]
            best: Floats = np.maximum(q[0], q[1])
            return best

        return backup
