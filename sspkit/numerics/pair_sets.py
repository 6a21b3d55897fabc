"""A set of state–action pairs for each of many episodes, with no Python object for each."""

from typing import Any

import numpy as np

from sspkit.basics import Ints

#: About this many pairs are gathered before the repeats among them are dropped.
MOST_GATHERED = 2**22


class PairSets:
    """Sets that grow, held as keys: episode × number of pairs + pair."""

    def __init__(self, pairs: int, episodes: int) -> None:
        self._span, self._episodes, self._gathered = pairs, episodes, 0
        self._key: Any = np.int32 if episodes * pairs < 2**31 else np.int64  # Short sorts faster.
        self._parts: list[Ints] = [np.empty(0, dtype=self._key)]

    def add(self, episodes: Ints, pairs: Ints) -> None:
        """Put each pair into its episode's set."""
        keys: Ints = episodes.astype(self._key) * self._span
        keys += pairs
        self._parts.append(keys)
        self._gathered += len(pairs) + 32  # An array's header weighs as much as 32 keys.
        if self._gathered > MOST_GATHERED:
            self._merged()

    def _merged(self) -> Ints:
        keys = np.concatenate(self._parts)
        self._parts.clear()
        keys.sort()  # With the next lines, several times quicker than np.unique.
        new = np.ones(len(keys), dtype=bool)
        np.not_equal(keys[1:], keys[:-1], out=new[1:])
        self._parts, self._gathered = [keys.compress(new)], 0
        return self._parts[0]

    def _ragged(self) -> tuple[Ints, Ints]:
        keys = self._merged()
        return keys.searchsorted(np.arange(self._episodes + 1, dtype=self._key) * self._span), keys

    def sizes(self) -> Ints:
        """Return the size of each set."""
        return np.diff(self._ragged()[0])

    def sample(self, size: int, rng: np.random.Generator) -> Ints:
        """Take up to ``size`` random pairs out of each set: a column each, filled up with −1."""
        first, keys = self._ragged()
        sizes = np.diff(first)
        shape = min(size, sizes.max()), self._episodes
        pairs = np.full(shape, -1, dtype=np.int16 if self._span < 2**15 else np.int32)
        for drawn, row in enumerate(pairs):  # Fisher–Yates, in every set at once
            left = sizes > drawn
            front = first[:-1][left] + drawn
            pick = front + rng.integers(sizes[left] - drawn)
            row[left] = keys.take(pick) % self._span
            keys[pick] = keys.take(front)
        return pairs
