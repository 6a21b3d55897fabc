"""An MDP as bare arrays: as it was given, and in floats for the numerical methods.

A *pair* is a state with one of its actions. Pairs are numbered state by state. A terminal
has one pair, which stays put for free, so that every state has a row to choose.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from sspkit.basics import EPSILON, Bools, Floats, Ints, Numbers, Sparse, checks, read_only
from sspkit.basics.arrays import ReadOnly, entries_of, row_of_each, weighted_means
from sspkit.model.states import Action

#: Given all values and a span of some order of the states, the backed-up values of that span.
SpanBackup: TypeAlias = Callable[[Floats, slice], Floats]
#: A world's own, cheaper backup for an order without terminals, and a discount. Only the warm
#: start uses it, and the result is proved on the table.
Shortcut: TypeAlias = Callable[[Ints, float], SpanBackup]


@dataclass(frozen=True, eq=False)
class Pairs(ReadOnly):
    """Two levels of ragged rows: each state has pairs, and each pair has outcomes.

    Unlike `Table`, this keeps exact and symbolic probabilities, and the reward of each
    outcome. A terminal has one pair, with action code −1, whose one outcome stays put.

    Attributes
    ----------
    action_names
        Every action's label. ``action`` holds, for each pair, a position in it.
    first, first_outcome
        Offsets from states to their pairs, and from pairs to their outcomes.
    next_state, probability
        For each outcome, where it leads and how likely it is, which is never 0.
    reward
        The reward of each outcome, which may be a Fraction, or one number for them all.
    """

    action_names: tuple[Action, ...]
    first: Ints
    action: Ints
    first_outcome: Ints
    next_state: Ints
    probability: Numbers
    reward: Numbers | float

    def reward_of(self, outcomes: Ints) -> Floats:
        """Return the rewards of the outcomes at these flat positions."""
        return np.asarray(np.broadcast_to(self.reward, self.next_state.shape)[outcomes], float)

    def table(self, terminal: Bools, terminal_values: Floats) -> "Table":
        """Return the same in floats, with repeated next states added up."""
        first, chances = self.first_outcome, checks.as_floats(self.probability)
        moves = sparse.csr_array((chances, self.next_state, first), (len(first) - 1, len(terminal)))
        if not moves.has_canonical_format:
            moves = moves.copy()
            moves.sum_duplicates()
        rewards, cancelled = np.zeros((2, len(self.action)))
        if isinstance(self.reward, np.ndarray):
            rewards = weighted_means(first, chances, each := checks.as_floats(self.reward))
            if each.min() < 0 < each.max():
                sides = (chances * (sign * each).clip(min=0) for sign in (1, -1))
                gains, losses = (np.add.reduceat(side, first[:-1]) for side in sides)
                cancelled = np.where((gains > 0) & (losses > 0), gains + losses, 0)
        else:
            rewards += self.reward
        rewards[self.first[:-1][terminal]] = 0
        return Table(self.first, moves, rewards, cancelled, terminal, terminal_values)


@dataclass(frozen=True, eq=False)
class Table(ReadOnly):
    """Transition probabilities and expected rewards, with one row for each pair.

    Attributes
    ----------
    first_pair
        The pairs of state ``s`` are ``first_pair[s]`` up to ``first_pair[s + 1]``.
    transitions
        P(s′ | s, a): a row for each pair, a column for each state, and no stored zeros.
    rewards
        The expected reward of each pair.
    cancelled
        For each pair, Σ p · |reward| if its outcomes' rewards have both signs, and otherwise 0.
        The expected reward is only as accurate as this number.
    terminal
        For each state, whether it ends an episode.
    terminal_values
        For each state, its given value if it is a terminal and otherwise 0.
    """

    first_pair: Ints
    transitions: Sparse
    rewards: Floats
    cancelled: Floats
    terminal: Bools
    terminal_values: Floats

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.terminal)

    @cached_property
    def pair_state(self) -> Ints:
        """The state of each pair."""
        return read_only(row_of_each(self.first_pair))

    @cached_property
    def terminal_pairs(self) -> Ints:
        """The pairs of the terminals, which no value depends on."""
        return read_only(entries_of(self.first_pair, np.flatnonzero(self.terminal))[0])

    @cached_property
    def rounding(self) -> float:
        """A bound on the relative error of one backup, that of the stored numbers included."""
        return (int(np.diff(self.transitions.indptr).max()) + 4) * EPSILON

    def only(self, pairs: Ints) -> Self:
        """Return the table of these pairs, which ascend and leave no state without one."""
        return replace(
            self,
            first_pair=np.searchsorted(pairs, self.first_pair),
            transitions=self.transitions[pairs],
            rewards=self.rewards[pairs],
            cancelled=self.cancelled[pairs],
        )

    def paying(self, rewards: Floats | float) -> Self:
        """Return the same moves with other rewards, and with terminals that are worth nothing."""
        rewards = np.where(self.terminal[self.pair_state], 0.0, rewards)
        nothing = np.zeros(len(rewards))
        return replace(
            self, rewards=rewards, cancelled=nothing, terminal_values=nothing[: self.size]
        )

    def successors(self, allowed: Bools | None = None) -> Sparse:
        """Return the graph from each state to those that its allowed pairs can lead to."""
        pairs = np.arange(len(self.rewards)) if allowed is None else np.flatnonzero(allowed)
        first = np.searchsorted(pairs, self.first_pair).astype(np.int32)
        owners = sparse.csr_array(
            (np.ones(len(pairs)), pairs.astype(np.int32), first), self.transitions.shape[::-1]
        )
        return owners @ self.transitions

    def best(self, scores: Floats) -> Floats:
        """Return, for each state, the highest score among its pairs."""
        best = scores.take(self.first_pair[:-1])
        np.maximum.at(best, self.pair_state, scores)
        return best

    def best_pairs(self, scores: Floats, best: Floats | None = None) -> Ints:
        """Return, for each state, the first of its pairs with the highest score."""
        best = self.best(scores) if best is None else best
        return self.first_of(scores == best.take(self.pair_state))

    def first_of(self, marks: Bools) -> Ints:
        """Return the first marked pair of each state. Every state must have one."""
        pairs = np.flatnonzero(marks)
        if len(pairs) == self.size:
            return pairs
        states = self.pair_state.take(pairs)
        return pairs.compress(np.append(True, states[1:] != states[:-1]))

    def any_pair(self, marks: Bools) -> Bools:
        """Mark the states that have a marked pair."""
        states = np.zeros(self.size, dtype=bool)
        states[self.pair_state[marks]] = True
        return states

    def marked(self, chosen: Ints) -> Bools:
        """Mark the chosen pairs."""
        marks = np.zeros(len(self.rewards), dtype=bool)
        marks[chosen] = True
        return marks
