"""Play a policy many times, and record how long each episode took and what it earned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sspkit.basics import Bools, Floats, Ints, checks, counted, html_table
from sspkit.basics.arrays import ReadOnly, offsets
from sspkit.model import MDP, Action, State, States
from sspkit.numerics.sampling import Seed
from sspkit.simulation.rollouts import Agent, Policies, Rollout, checked_size


class Trajectory(NamedTuple):
    """One episode. ``actions[t]``, taken in ``states[t]``, earned ``rewards[t]``.

    ``states`` has one more entry, which is where the episode stopped.
    """

    states: tuple[State, ...]
    actions: tuple[Action, ...]
    rewards: tuple[float, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Episodes(ReadOnly):
    """The result of `simulate`. Each array has one entry for each episode.

    Attributes
    ----------
    steps
        The number of actions taken: min(T, horizon).
    returns
        The discounted sum of the rewards drawn, plus the terminal's value if one was reached.
    terminated
        Whether the episode reached a terminal. The others timed out.
    final_index
        The position in ``states`` of the state where the episode stopped.
    trajectories
        The episodes that were kept, each as a `Trajectory`.
    """

    steps: Ints
    returns: Floats
    terminated: Bools
    final_index: Ints
    states: States
    trajectories: tuple[Trajectory, ...] = ()

    @cached_property
    def final_states(self) -> tuple[State, ...]:
        """The state where each episode stopped: its terminal, or where time ran out."""
        return tuple(map(cache(self.states.__getitem__), self.final_index.tolist()))

    def ended_in(self, target: Any) -> Bools:
        """Mark the episodes that stopped in a state, or in any of a set or list of states."""
        return self.states.mask(target)[self.final_index]

    def __repr__(self) -> str:
        return f"<Episodes: {endings(self.terminated)}>"

    def _repr_html_(self) -> str:
        return summary_table(self.terminated, {"steps": self.steps, "return": self.returns})


def endings(terminated: Bools) -> str:
    """Return "1,000 episodes, 12 timed out"."""
    return f"{counted(len(terminated), 'episode')}, {np.count_nonzero(~terminated):,} timed out"


def standard_error(sample: Any) -> float:
    """Return the standard error of a sample's mean, which one value leaves unbounded."""
    return float(np.std(sample, ddof=1) / np.sqrt(len(sample))) if len(sample) > 1 else np.inf


def summary_table(terminated: Bools, samples: dict[str, Any]) -> str:
    """Return the mean and range of each sample as HTML."""
    rows = ((name, x.mean(), standard_error(x), x.min(), x.max()) for name, x in samples.items())
    return html_table(endings(terminated), ["", "mean", "standard error", "least", "most"], rows)


def simulate(
    mdp: MDP,
    policy: Policies,
    episodes: int = 1000,
    horizon: int | None = None,
    rng: Seed = None,
    start: Any = None,
    discount: float = 1,
    keep: bool | int = False,
) -> Episodes:
    """Run episodes until each reaches a terminal or times out.

    An episode that reaches a terminal of value :math:`R` after :math:`T` steps returns

    .. math:: \\sum_{t=0}^{T-1} \\gamma^t r_t + \\gamma^T R,

    so the mean return estimates :math:`V^\\pi` at the start. An episode that times out returns
    only the rewards that it drew, so raise the horizon until few or none do.

    Parameters
    ----------
    mdp
        The problem.
    policy
        A `Policy` or a mapping that `Policy` accepts; or a sequence of them, one for each step.
        Episodes time out when the sequence runs out.
    episodes
        How many to run, up to 10⁷.
    horizon
        The most steps in an episode: 256 if left out, or the length of a sequence of policies.
        It can be up to 10⁷, and episodes × horizon up to 10¹¹.
    rng
        A seed or a NumPy Generator.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.
    discount
        γ, from 0 to 1.
    keep
        True keeps every episode's states, actions and rewards, in ``trajectories``. A number
        keeps that many, from the first on. Neither changes what is drawn.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> runs = simulate(coin, {"a": "go"}, episodes=100_000, horizon=3, rng=0)
    >>> print(f"{runs.terminated.mean():.1f} end, after {runs.steps.mean():.2f} steps")
    0.9 end, after 1.75 steps
    >>> simulate(coin, {"a": "go"}, episodes=1, rng=2, keep=True).trajectories[0].states
    ('a', 'a', 'a', 'end')
    """
    available = len(policy) if isinstance(policy, Sequence) else None
    if horizon is None:
        horizon = 256 if available is None else available
    elif available is not None:
        horizon = min(checks.whole_number("horizon", horizon), available)
    episodes, horizon = checked_size(episodes, horizon)
    discount = checks.between_0_and_1("discount", discount)
    keep = episodes * keep if isinstance(keep, bool) else checks.whole_number("keep", keep)
    agent = Agent(mdp, policy, rng, start)

    runs, returns, kept, kept_steps = Rollout(agent, episodes), np.zeros(episodes), [], 0
    for time in runs.times(horizon):
        pair = agent.choose(time, runs.state)  # a ~ π(s, ·), in every running episode at once
        outcome = agent.outcomes.draw(pair, agent.rng)  # (s′, r) ~ P(· | s, a)
        returns[runs.running] += discount**time * mdp.pairs.reward_of(outcome)
        if keep and (count := int(runs.running.searchsorted(keep))):
            kept.append(np.stack([runs.running[:count], pair[:count], outcome[:count]]))
            kept_steps = checks.at_most("the steps kept", kept_steps + count, 10**7, "keep fewer")
        runs.move_to(mdp.pairs.next_state.take(outcome))
    returns += discount**runs.steps * mdp.table.terminal_values[runs.final]

    trajectories = _in_labels(mdp, kept, runs.steps[:keep], runs.final[:keep])
    terminated = mdp.table.terminal[runs.final]
    return Episodes(runs.steps, returns, terminated, runs.final, mdp.states, trajectories)


def _in_labels(mdp: MDP, kept: list[Ints], steps: Ints, final: Ints) -> tuple[Trajectory, ...]:
    """Sort columns of (episode, pair, outcome), which are in order of time, into episodes."""
    episode, pair, outcome = np.hstack([np.empty((3, 0), dtype=int), *kept])
    order, first = np.argsort(episode, kind="stable"), offsets(steps).tolist()
    labels = list(map(cache(mdp.pair_label), pair[order].tolist()))
    states, actions = tuple(s for s, _ in labels), tuple(a for _, a in labels)
    rewards = tuple(mdp.pairs.reward_of(outcome[order]).tolist())
    return tuple(
        Trajectory((*states[i:j], mdp.states[end]), actions[i:j], rewards[i:j])
        for (i, j), end in zip(pairwise(first), final.tolist(), strict=True)
    )
