"""The improvement step of policy iteration, for floats and fractions alike.

An action changes only for an advantage that is larger than its own error. So rounding can
neither break a tie nor lead into a loop that never ends.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from sspkit.basics import Floats, Ints, progress
from sspkit.model import Table
from sspkit.numerics.end_components import (
    end_components,
    ending_choice,
    ends_surely,
    nearness,
    steps_to,
)
from sspkit.numerics.rounded import Arithmetic, Assessment, Rounded

#: The rounds in which a step may leap. Most problems are solved before the first, and the last
#: leaves it to plain improvement, which is sure to stop.
LEAPING_ROUNDS = range(8, 1_000)


class EndlessReward(ValueError):
    """A cycle pays for ever. ``pair`` is the one on it with the highest reward."""

    def __init__(self, pair: int) -> None:
        self.pair = pair


def greedy(table: Table, policy: Ints, advantages: Floats, errors: Floats) -> Ints:
    """Take in each state the first best pair, if it is surely better than the policy's own."""
    sure_gain = table.best(advantages - errors)
    better = (advantages > errors) & (advantages + errors >= sure_gain[table.pair_state])
    better[policy] = False
    better[policy] = ~table.any_pair(better)
    return table.first_of(better)


def require_ending(table: Table, policy: Ints) -> None:
    """Raise `EndlessReward` if an improved policy may never end: only a paying cycle does that."""
    if not ends_surely(table, policy).all():
        cycles, _ = end_components(table, table.marked(policy))
        raise EndlessReward(int(np.where(cycles, table.rewards, -np.inf).argmax()))


class Improver:
    """Takes the `greedy` step round after round, with a cure for two ways of being slow.

    A first policy whose episodes are too long for floats is swapped for one that ends soon. And
    on a long chain each round may carry an improvement just one state further, so once rounds
    mount up it leaps: with a reach that grows while it wins, and a pause that grows while it loses.
    """

    def __init__(self, arithmetic: Arithmetic) -> None:
        self._arithmetic, self._rounds, self._seen = arithmetic, count(), set[int]()
        self._reach, self._next_leap, self._pause = 8, LEAPING_ROUNDS.start, 1

    def improve(self, now: Assessment) -> Ints | None:
        """Return a better policy, or None if no action is surely better than the policy's own."""
        table, discount = self._arithmetic.table, self._arithmetic.discount
        number = next(self._rounds)
        if number == 0 and now.is_slow and discount == 1 and len(table.rewards) > table.size:
            return _ending_soon(table, now.policy)
        policy = greedy(table, now.policy, now.advantages, now.advantage_errors)
        if np.array_equal(policy, now.policy) or hash(policy.tobytes()) in self._seen:
            return None
        self._seen.add(hash(policy.tobytes()))
        if discount == 1:
            require_ending(table, policy)
        if number >= self._next_leap and number in LEAPING_ROUNDS:
            steps = steps_to(table, policy != now.policy)
            before, to_beat = policy, now.values + now.errors
            for trial in self._trials(policy, now.values + now.advantages[policy], steps):
                policy, to_beat = self._better_of(policy, to_beat, trial)
            reached = int(steps[policy != before].max(initial=0))
            self._reach = 4 * reached or max(2, self._reach // 4)
            self._pause = 1 if reached else 2 * self._pause
            self._next_leap = number + self._pause
        return policy

    def _trials(self, policy: Ints, values: Floats, steps: Floats) -> list[Ints]:
        """Guess how an improvement, in the states at 0 steps, spreads to those within reach.

        They may take the same action as the best improved state, as where a threshold moves along
        a queue. Or those that are worse off than it may head for it, as in a maze.
        """
        table = self._arithmetic.table
        near, first = (steps > 0) & (steps <= self._reach), table.first_pair
        leader = np.where(steps == 0, values, -np.inf).argmax()
        same = np.minimum(first[:-1] + policy[leader] - first[leader], first[1:] - 1)
        heading, behind = table.best_pairs(nearness(table, steps)), values < values[leader]
        return [np.where(near, same, policy), np.where(near & behind, heading, policy)]

    def _better_of(self, policy: Ints, to_beat: Floats, trial: Ints) -> tuple[Ints, Floats]:
        """Take the trial's pair wherever its value surely wins. The mixture is as good as both."""
        table, must_end = self._arithmetic.table, self._arithmetic.discount == 1
        if must_end:
            tried = table.marked(trial)
            trial = ending_choice(table, tried | table.marked(policy), tried)
        found = self._arithmetic.evaluate(trial)
        wins = found.values - found.errors > to_beat
        mixed = np.where(wins, trial, policy)
        if not wins.any() or (must_end and not ends_surely(table, mixed).all()):
            return policy, to_beat
        return mixed, np.maximum(to_beat, found.values + found.errors)


def improve_fully(
    arithmetic: Arithmetic, policy: Ints, until: Callable[[Assessment], bool] = lambda _: False
) -> Assessment:
    """Improve a policy as far as the arithmetic can see. This alone proves nothing of V*."""
    improver, found = Improver(arithmetic), arithmetic.evaluate(policy)
    for _ in progress(count(), "improving a policy"):
        if until(found) or (better := improver.improve(found)) is None:
            break
        found = arithmetic.evaluate(better)
    return found


def _ending_soon(table: Table, policy: Ints) -> Ints:
    quickest = improve_fully(Rounded(table.paying(-1), discount=1 - 1e-9), policy).policy
    return ending_choice(table, table.pair_state >= 0, table.marked(quickest))
