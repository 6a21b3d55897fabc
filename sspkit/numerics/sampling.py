"""Random draws for many episodes at once: of starts, actions, outcomes and supports."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sspkit.basics import Floats, Ints, checks
from sspkit.basics.arrays import entries_of, offsets

Seed: TypeAlias = int | np.random.Generator | None

#: Stepping through this many entries one by one is quicker than halving them.
_FEW = 4
#: A look-up table pays for models with few rows, and for many draws at once.
_MOST_GUIDED_ROWS, _LEAST_GUIDED_DRAWS = 1024, 4096
#: Setting up a sampler, however small, takes as long as summing this many entries.
_SET_UP_ENTRIES = 5_000
_BELOW_1 = np.nextafter(1, 0)
#: About this many pairs are gathered before the repeats among them are dropped.
MOST_GATHERED = 2**22


def generator(rng: Seed) -> np.random.Generator:
    """Return the Generator given, or a new one from a seed. None gives unrepeatable draws."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng is {checks.shown(rng)}; give a seed, which is a whole number from 0, "
            "or a numpy.random.Generator"
        ) from None


class Sampler:
    """Draws from ragged rows of probabilities, by inverting each row's own distribution function.

    Every row is summed apart from the others, so a chance is resolved to about 1e-16 however
    large the model is. The sums end at exactly 1, which no uniform draw reaches, so a draw
    never leaves its row or lands on an entry of probability 0.

    A large model's rows are summed only as they are drawn from, until that has cost as much as
    summing them all. The draws are the same either way.
    """

    def __init__(self, first: Ints, probabilities: Floats) -> None:
        self._given_first, self._probabilities = first, probabilities
        self._widest = int(np.diff(first).max())
        self._allowance = len(probabilities)

    @cached_property
    def _first(self) -> Ints:
        return self._given_first.astype(np.intp)  # The type that indexes fastest.

    @cached_property
    def _cumulative(self) -> Floats:
        first, lengths = self._first, np.diff(self._given_first)
        cumulative = np.array(self._probabilities, dtype=float)
        # Rows of one length make a rectangle, so nothing is padded to the widest row.
        order = np.argsort(lengths, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            windows = sliding_window_view(cumulative, lengths[rows[0]], writeable=True)
            sums = windows[first[rows]]
            np.cumsum(sums, axis=1, out=sums)
            sums /= sums[:, -1:].copy()
            windows[first[rows]] = sums
        return cumulative

    def draw(self, rows: Ints, rng: np.random.Generator) -> Ints:
        """Return the flat position of one random entry from each of ``rows``, a flat array.

        The result is for indexing: its type may be narrow, and it may be ``rows`` itself.
        """
        if self._widest == 1:
            return rows
        count = len(self._given_first) - 1
        if count > _MOST_GUIDED_ROWS or rows.size < max(_LEAST_GUIDED_DRAWS, 32 * count):
            self._allowance -= _SET_UP_ENTRIES + 2 * self._widest * rows.size
            invert = self._invert_apart if self._allowance > 0 and rows.size else self._invert
            return invert(rows, rng.random(rows.shape))
        # The first byte of a uniform number nearly always settles the draw, at an eighth of the
        # cost. Only where it does not are the other digits drawn.
        words = rng.integers(2**64, size=len(rows) // 8 + 1, dtype=np.uint64)
        byte = words.view(np.uint8)[: len(rows)]
        pick = self._guide.take(rows.astype(np.int32, copy=False) << 8 | byte)
        unsure = (pick < 0).nonzero()[0]
        uniform = (byte[unsure] + rng.random(len(unsure))) / 256
        pick[unsure] = self._invert(rows[unsure], np.minimum(uniform, _BELOW_1))
        return pick

    @cached_property
    def _guide(self) -> Ints:
        """For each row and first byte, the entry that is drawn, or −1 if it could be several."""
        rows, byte = np.divmod(np.arange(256 * (len(self._first) - 1)), 256)
        pick = self._invert(rows, byte / 256)
        guide = np.where(self._cumulative[pick] >= (byte + 1) / 256, pick, -1)
        return guide.astype(np.int16 if len(self._cumulative) < 2**15 else np.int32)

    def _invert_apart(self, rows: Ints, uniform: Floats) -> Ints:
        """Return what `_invert` does, from a sampler of these rows alone."""
        entries, place = entries_of(self._given_first, rows)
        few = Sampler(offsets(np.bincount(place)), self._probabilities[entries])
        return entries[few._invert(np.arange(len(rows)), uniform)]

    def _invert(self, rows: Ints, uniform: Floats) -> Ints:
        """Return each row's first entry whose cumulative probability exceeds the number given."""
        pick: Ints = self._first.take(rows)
        if self._widest > _FEW:
            last = self._first.take(rows + 1) - 1
            stride = 1 << (self._widest - 1).bit_length()
            while (stride := stride // 2) >= _FEW:
                ahead = np.minimum(pick + (stride - 1), last)
                pick += stride * (self._cumulative.take(ahead) <= uniform)
        for _ in range(min(self._widest, _FEW) - 1):
            pick += self._cumulative.take(pick) <= uniform
        return pick


class PairSets:
    """A growing set of pairs for each episode, held as keys: episode × number of pairs + pair."""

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
