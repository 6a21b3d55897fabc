"""An MDP's state–action pairs and their outcomes, as they were given."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sspkit.basics import Floats, Ints, Numbers, Sparse, checks, read_only
from sspkit.basics.arrays import weighted_means
from sspkit.model.states import Action


@dataclass(frozen=True, eq=False)
class Pairs:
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

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                read_only(array)

    def reward_of(self, outcomes: Ints) -> Floats:
        """Return the rewards of the outcomes at these flat positions."""
        return np.asarray(np.broadcast_to(self.reward, self.next_state.shape)[outcomes], float)

    def transitions(self) -> Sparse:
        """Return P(s′ | s, a) in floats, with repeated next states added up."""
        matrix = sparse.csr_array(
            (checks.as_floats(self.probability), self.next_state, self.first_outcome),
            shape=(len(self.action), len(self.first) - 1),
        )
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return matrix

    def expected_rewards(self) -> Floats:
        """Return Σ p · reward for each pair."""
        if not isinstance(self.reward, np.ndarray):
            return np.full(len(self.action), self.reward)
        return weighted_means(
            self.first_outcome, *map(checks.as_floats, (self.probability, self.reward))
        )

    def cancelled(self) -> Floats:
        """Return Σ p · |reward| for each pair whose rewards have both signs, and otherwise 0."""
        if not np.min(self.reward) < 0 < np.max(self.reward):
            return np.zeros(len(self.action))
        terms, starts = (
            checks.as_floats(self.probability) * np.asarray(self.reward, float),
            self.first_outcome[:-1],
        )
        gains, losses = (np.add.reduceat(side.clip(min=0), starts) for side in (terms, -terms))
        return np.where((gains > 0) & (losses > 0), gains + losses, 0)
