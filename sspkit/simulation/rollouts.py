"""An agent that draws its steps, and a record of which episodes are still running."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import Ints, checks, progress
from sspkit.basics.arrays import offsets
from sspkit.model import MDP, Policy, State
from sspkit.numerics.sampling import Sampler, Seed, generator

#: One policy for every step, or a policy for each step.
Policies: TypeAlias = Mapping[State, Any] | Sequence[Mapping[State, Any]]


def checked_size(episodes: Any, horizon: Any, name: str = "horizon") -> tuple[int, int]:
    """Return the two as ints, or refuse a job that may never finish."""
    advice = "ask for less, or solve exactly with episode_duration, evaluate or hit_distribution"
    count = checks.at_most("episodes", checks.whole_number("episodes", episodes, 1), 10**7, advice)
    steps = checks.at_most(name, checks.whole_number(name, horizon), 10**7, advice)
    checks.at_most(f"episodes × {name}", count * steps, 10**11, advice)
    return count, steps


class Agent:
    """A policy at work in an MDP, with a start and a source of randomness."""

    def __init__(self, mdp: MDP, policy: Policies, rng: Seed, start: Any = None) -> None:
        self.mdp, self.rng = mdp, generator(rng)
        by_step = isinstance(policy, Sequence) and not isinstance(policy, str)
        self._actions: Any = policy if by_step and isinstance(mdp, MDP) else self._sampler(policy)
        self.outcomes = Sampler(mdp.pairs.first_outcome, checks.as_floats(mdp.pairs.probability))
        chances = mdp.start_distribution(start)
        self._starts = np.flatnonzero(chances)
        self._start_sampler = Sampler(offsets([len(self._starts)]), chances[self._starts])

    def _sampler(self, policy: Any) -> Sampler:
        probabilities = Policy(self.mdp, policy).probabilities
        return Sampler(self.mdp.pairs.first, probabilities)

    def begin(self, episodes: int) -> Ints:
        """Draw the first state of each episode."""
        return self._starts[self._start_sampler.draw(np.zeros(episodes, dtype=np.intp), self.rng)]

    def choose(self, time: int, states: Ints) -> Ints:
        """Draw an action in each state, and return the (state, action) pairs."""
        fixed = isinstance(self._actions, Sampler)
        actions: Sampler = self._actions if fixed else self._sampler(self._actions[time])
        return actions.draw(states, self.rng)

    def follow(self, pairs: Ints) -> Ints:
        """Draw the state that follows each pair."""
        return self.mdp.pairs.next_state.take(self.outcomes.draw(pairs, self.rng))


class Rollout:
    """Episodes that advance side by side.

    ``running`` numbers those that have not ended, and ``state`` says where each of them is.
    When `times` has run out, ``steps`` and ``final`` hold every episode's length and last state.
    """

    def __init__(self, agent: Agent, episodes: int) -> None:
        self._terminal, self._time = agent.mdp.table.terminal, 0
        self.final, self.steps = agent.begin(episodes), np.zeros(episodes, dtype=np.int64)
        self.running = np.flatnonzero(~self._terminal[self.final])
        self.state = self.final[self.running]

    def times(self, horizon: int) -> Iterator[int]:
        """Yield 0, 1, 2, … until every episode has ended or timed out."""
        for time in progress(range(horizon), "Steps"):
            if not len(self.running):
                break
            yield time
        self.final[self.running], self.steps[self.running] = self.state, horizon

    def move_to(self, states: Ints) -> None:
        """Move the running episodes on by a step, and retire those that reach a terminal."""
        self.state, self._time, over = states, self._time + 1, self._terminal.take(states)
        if len(done := over.nonzero()[0]):
            ended, going = self.running.take(done), ~over
            self.final[ended], self.steps[ended] = states.take(done), self._time
            self.running, self.state = self.running[going], states[going]
