"""Algorithm 1 of Izhari et al.: probe, draw a support, then pay for each use of it.

The source is *Episodic Sparse Cost Evaluation for Policy Analysis in Stochastic Shortest Path
Problems*. Steps count from 0, and a *hit* is a step whose state–action pair is in the support.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from math import fsum
from typing import Any, NamedTuple

import numpy as np

from sspkit.basics import Bools, Floats, Ints, checks, counted, html_table, progress
from sspkit.basics.arrays import ReadOnly
from sspkit.model import MDP, Action, Pair, Policy, State, support_pairs
from sspkit.numerics.sampling import MOST_GATHERED, PairSets, Seed
from sspkit.simulation.episodes import endings, summary_table
from sspkit.simulation.rollouts import Agent, Rollout, checked_size

#: Episodes run in batches, so that their probes and supports take a bounded amount of memory.
LARGEST_BATCH = 2**17


class Settings(NamedTuple):
    """The inputs of Algorithm 1."""

    sparsity: int
    probe_length: int
    horizon: int
    unit_cost: float
    support: Any

    def checked(self, mdp: MDP, episodes: int) -> "Settings":
        """Return the same once checked, with a support as rows of the MDP's table."""
        return Settings(
            checks.whole_number("sparsity", self.sparsity),
            checked_size(episodes, self.probe_length, "probe_length")[1],
            checked_size(episodes, self.horizon)[1],
            checks.positive("unit_cost", self.unit_cost),
            None if self.support is None else support_pairs(mdp, self.support),
        )


class Move(NamedTuple):
    """One step of a trajectory."""

    state: State
    action: Action
    cost: float


@dataclass(frozen=True, eq=False, repr=False)
class SparseCostEpisode:
    """One run of Algorithm 1. Every total is read off the trajectory, so none can disagree.

    Attributes
    ----------
    support
        The (state, action) pairs that carry a cost, in the MDP's order.
    trajectory
        The (state, action, cost) of each step, in order.
    final_state
        Where the last step led.
    terminated
        Whether that is a terminal. If not, the episode timed out.
    """

    support: tuple[Pair, ...]
    trajectory: tuple[Move, ...]
    final_state: State
    terminated: bool

    @property
    def steps(self) -> int:
        """The number of actions taken."""
        return len(self.trajectory)

    @property
    def hit_steps(self) -> tuple[int, ...]:
        """The steps that paid, counted from 0."""
        return tuple(time for time, move in enumerate(self.trajectory) if move.cost)

    @property
    def hits(self) -> int:
        """The number of steps that paid."""
        return len(self.hit_steps)

    @property
    def total_cost(self) -> float:
        """The sum of the costs, which is λ × hits."""
        return fsum(move.cost for move in self.trajectory)

    @property
    def hit_rate(self) -> float:
        """hits / max(1, steps)."""
        return self.hits / max(1, self.steps)

    def __repr__(self) -> str:
        return (
            f"<SparseCostEpisode: {counted(self.steps, 'step')}, {counted(self.hits, 'hit')}, "
            f"support of {len(self.support)}, {'ended' if self.terminated else 'timed out'}>"
        )

    def _repr_html_(self) -> str:
        rows = ((time, *self.trajectory[time]) for time in self.hit_steps)
        return html_table(repr(self)[1:-1], ["hit at step", "state", "action", "cost"], rows)


@dataclass(frozen=True, eq=False, repr=False)
class SparseCostEpisodes(ReadOnly):
    """Many runs of Algorithm 1. Each array but ``hits_by_step`` has one entry for each episode.

    Attributes
    ----------
    steps, hits, terminated
        As in `SparseCostEpisode`.
    repeat_hits
        The hits on a pair that the episode had already paid for.
    hit_step_sum
        The sum of the steps that paid. Its total over that of ``hits`` is the mean step of a hit.
    support_size
        The sparsity, or less where the probe met fewer distinct pairs.
    hits_by_step
        For each step up to the end of the longest episode, how many episodes paid at it.
    """

    steps: Ints
    hits: Ints
    terminated: Bools
    repeat_hits: Ints
    hit_step_sum: Ints
    support_size: Ints
    hits_by_step: Ints
    unit_cost: float

    @property
    def total_cost(self) -> Floats:
        """λ × hits, for each episode."""
        return np.asarray(self.unit_cost * self.hits, dtype=float)

    @property
    def hit_rate(self) -> Floats:
        """hits / max(1, steps), for each episode."""
        return self.hits / np.maximum(1, self.steps)

    @property
    def running_by_step(self) -> Ints:
        """For each entry of ``hits_by_step``, how many episodes took that step at all."""
        return len(self.steps) - np.cumsum(np.bincount(self.steps))[:-1]

    def __repr__(self) -> str:
        return f"<SparseCostEpisodes: {endings(self.terminated)}>"

    def _repr_html_(self) -> str:
        names = "steps", "hits", "repeat_hits", "total_cost", "hit_rate", "support_size"
        return summary_table(self.terminated, {name: getattr(self, name) for name in names})


def sparse_cost_episode(
    mdp: MDP,
    policy: Mapping[State, Any],
    sparsity: int = 5,
    probe_length: int = 30,
    horizon: int = 256,
    unit_cost: float = 1,
    rng: Seed = None,
    support: Iterable[Pair] | None = None,
    start: Any = None,
) -> SparseCostEpisode:
    """Run Algorithm 1 once, and keep the whole trajectory.

    A probe collects the distinct pairs that it uses, and :math:`M` of them, drawn without
    replacement, are the support :math:`\\mathcal{K}`. A fresh episode then pays

    .. math:: c_t = \\lambda \\, \\mathbf{1}[(s_t, a_t) \\in \\mathcal{K}].

    The probe stops at a terminal. If it met fewer than :math:`M` pairs, all are the support.

    Parameters
    ----------
    mdp, policy
        The problem, and a `Policy` or a mapping that `Policy` accepts.
    sparsity, probe_length, horizon, unit_cost
        :math:`M`, the probe's most steps :math:`T_p`, the episode's most steps :math:`H`,
        and :math:`\\lambda > 0`.
    rng
        A seed or a NumPy Generator.
    support
        (state, action) pairs to use as the support, with no probe.
    start
        A state or ``{state: probability}``, in place of the MDP's own start.

    Examples
    --------
    >>> line = MDP({0: {"go": [(1, 1, -1)]}, 1: {"go": [(1, 2, -1)]}}, [2], start=0)
    >>> run = sparse_cost_episode(line, Policy.uniform(line), probe_length=1, unit_cost=3)
    >>> run.support, run.steps, run.hit_steps, run.total_cost, run.hit_rate
    (((0, 'go'),), 2, (0,), 3.0, 0.5)
    """
    agent = Agent(mdp, Policy(mdp, policy), rng, start)
    given = Settings(sparsity, probe_length, horizon, unit_cost, support).checked(mdp, 1)
    terminal, pairs = mdp.table.terminal, given.support

    # The comments give the paper's line numbers. A state or a pair is an array of one index.
    if pairs is None:
        state, met = agent.begin(1), PairSets(len(mdp.pairs.action), 1)  # 1, 2
        for time in progress(range(given.probe_length), "Probe"):  # 3
            if terminal[state]:
                break
            pair = agent.choose(time, state)  # 4
            met.add(np.array([0]), pair)  # 5
            state = agent.follow(pair)  # 6
        pairs = met.sample(given.sparsity, agent.rng)  # 8
    costly = dict.fromkeys(sorted(pairs.ravel().tolist()), given.unit_cost)

    @cache  # A long episode repeats its moves, so it holds one object for each.
    def move(pair: int) -> Move:
        return Move(*mdp.pair_label(pair), cost=costly.get(pair, 0.0))  # 15

    state, trajectory = agent.begin(1), []  # 9
    for time in progress(range(given.horizon), "Steps"):  # 13
        if terminal[state]:
            break
        pair = agent.choose(time, state)  # 14
        trajectory.append(move(pair.item()))  # 18
        state = agent.follow(pair)  # 19

    labels, end = tuple(map(mdp.pair_label, costly)), state.item()
    return SparseCostEpisode(labels, tuple(trajectory), mdp.states[end], bool(terminal[end]))


def sparse_cost_episodes(
    mdp: MDP,
    policy: Mapping[State, Any],
    episodes: int = 10_000,
    sparsity: int = 5,
    probe_length: int = 30,
    horizon: int = 256,
    unit_cost: float = 1,
    rng: Seed = None,
    support: Iterable[Pair] | None = None,
    start: Any = None,
) -> SparseCostEpisodes:
    """Run Algorithm 1 many times, each with its own probe and support, and keep the counts.

    The options are those of `sparse_cost_episode`, and the limits of size those of `simulate`.
    A given ``support`` serves every episode; `hit_distribution` is then the exact answer.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> runs = sparse_cost_episodes(coin, {"a": "go"}, episodes=100_000, rng=0)
    >>> print(f"{runs.hits.mean():.1f} hits, {runs.repeat_hits.mean():.1f} of them a repeat")
    2.0 hits, 1.0 of them a repeat
    """
    agent = Agent(mdp, Policy(mdp, policy), rng, start)
    given = Settings(sparsity, probe_length, horizon, unit_cost, support).checked(mdp, episodes)
    largest_set = given.probe_length if given.support is None else len(given.support)
    largest_set = max(1, min(largest_set, len(mdp.pairs.action)))
    size, total = max(1, min(LARGEST_BATCH, MOST_GATHERED // largest_set)), int(episodes)

    by_step = np.zeros(given.horizon, dtype=np.int64)
    batches = [
        algorithm_1(agent, min(size, total - first), given, by_step)
        for first in progress(range(0, total, size), "Batches of episodes")
    ]
    counts = {name: np.concatenate([b[name] for b in batches]) for name in batches[0]}
    by_step = by_step[: counts["steps"].max()].copy()
    return SparseCostEpisodes(**counts, hits_by_step=by_step, unit_cost=given.unit_cost)


def algorithm_1(agent: Agent, episodes: int, given: Settings, by_step: Ints) -> dict[str, Any]:
    """Run episodes side by side, add their hits to ``by_step``, and return each one's counts."""
    table = agent.mdp.table
    if given.support is None:
        probe, met = Rollout(agent, episodes), PairSets(len(table.rewards), episodes)
        for time in probe.times(given.probe_length):
            pair = agent.choose(time, probe.state)
            met.add(probe.running, pair)
            probe.move_to(agent.follow(pair))
        supports = met.sample(given.sparsity, agent.rng)
        support_size = np.count_nonzero(supports >= 0, axis=0)
    else:
        costly, support_size = table.marked(given.support), np.full(episodes, len(given.support))

    runs, paid_for = Rollout(agent, episodes), PairSets(len(table.rewards), episodes)
    hits, hit_step_sum = np.zeros((2, episodes), dtype=np.int64)
    for time in runs.times(given.horizon):
        pair = agent.choose(time, runs.state)
        if given.support is None:
            own_support = supports.take(runs.running, axis=1)
            hit = (own_support == pair.astype(supports.dtype)).any(axis=0).nonzero()[0]
        else:
            hit = costly.take(pair).nonzero()[0]
        paying = runs.running[hit]
        np.add.at(hits, paying, 1)
        np.add.at(hit_step_sum, paying, time)
        by_step[time] += len(paying)
        paid_for.add(paying, pair[hit])
        runs.move_to(agent.follow(pair))
    return {
        "steps": runs.steps,
        "hits": hits,
        "terminated": table.terminal[runs.final],
        "repeat_hits": hits - paid_for.sizes(),
        "hit_step_sum": hit_step_sum,
        "support_size": support_size,
    }
