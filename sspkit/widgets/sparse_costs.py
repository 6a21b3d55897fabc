"""Widgets for the sparse-cost experiment: one episode step by step, and the law of many."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

from matplotlib.axes import Axes

import sspkit as ssp
from sspkit import plots
from sspkit.basics import checks, counted
from sspkit.model import MDP, Pair, Policy, State
from sspkit.plots.numbers import percent
from sspkit.simulation.episodes import standard_error
from sspkit.widgets.controls import Player, choice, slider
from sspkit.widgets.explorer import Explorer
from sspkit.worlds.rooms import empty_room


def sparse_episode_explorer(
    mdp: MDP,
    policy: Mapping[State, Any],
    sparsity: int = 5,
    probe_length: int = 30,
    horizon: int = 256,
    unit_cost: float = 1,
    seed: int = 0,
) -> Explorer:
    """Run Algorithm 1 in a grid world, change its settings, and scrub through the episode.

    The arguments are those of `sparse_cost_episode`, and are where the controls begin.
    """
    episode = lru_cache(1)(partial(ssp.sparse_cost_episode, mdp, Policy(mdp, policy)))
    seed = checks.whole_number("seed", seed)
    steps = episode(sparsity, probe_length, horizon, unit_cost, seed).steps
    player = Player("steps shown", steps, steps, milliseconds=150)

    def draw(left: Axes, right: Axes, until: int, seed: int, **settings: Any) -> str:
        run = episode(horizon=horizon, rng=seed, **settings)
        # A player that stood at the end of the last episode stands at the end of this one.
        until = run.steps if until == player.max else min(until, run.steps)
        player.max, player.value = run.steps, until
        plots.cost_trajectory(mdp, run, left, until=until)
        plots.cumulative_cost(run, right, until=until)
        hits = sum(step < until for step in run.hit_steps)
        return (
            f"The support has {counted(len(run.support), 'pair')}, and the episode "
            f"{'ends' if run.terminated else 'times out'} after {counted(run.steps, 'step')}. "
            f"In the first {until:,}: {counted(hits, 'hit')}, "
            f"cost {hits * settings['unit_cost']:g}, hit rate {hits / max(1, until):.3f}."
        )

    controls = {
        "sparsity": slider("sparsity M", int(sparsity), 1, 30),
        "probe_length": slider("probe length Tₚ", int(probe_length), 1, 100),
        "unit_cost": slider("unit cost λ", float(unit_cost), 0.5, 5.0, 0.5),
        "seed": slider("seed", seed, 0, 99),
        "until": player,
    }
    alt = "An episode's path with its support marked, and its cumulative cost"
    return Explorer(draw, controls, alt=alt, panels=[1, 1.1])


def hit_explorer(
    supports: Mapping[str, Iterable[Pair]], size: int = 8, horizon: int = 256
) -> Explorer:
    """Compare the exact and the simulated hits in an empty room, by support, policy and slip.

    ``supports`` is ``{name: [(state, action), ...]}``, to choose from. ``size`` is the room's
    width, walls included, and ``horizon`` is the most steps in each of the 1,000 episodes.
    """
    if not isinstance(supports, Mapping) or not supports:
        raise ValueError(f"supports is {checks.shown(supports)}; give {{name: [(state, action)]}}")
    named = {name: list(pairs) for name, pairs in supports.items()}

    def draw(left: Axes, right: Axes, support: str, forward: float, slip: float) -> str:
        room, pairs = empty_room(size, slip), named[support]
        policy = Policy.weighted(room, {"left": 1, "right": 1, "forward": forward})
        law = ssp.hit_distribution(room, policy, pairs, horizon)
        runs = ssp.sparse_cost_episodes(room, policy, 1000, horizon=horizon, rng=0, support=pairs)
        # Rounded, so that a sure thing reads as 100%.
        none, late = (percent(round(p, 12)) for p in (law.pmf(0), law.timeout_probability))
        plots.support_marks(room, pairs, left)
        plots.hit_counts(law, runs, ax=right)
        return (
            f"Exactly: {law.mean():.2f} hits on average, none in {none} of "
            f"episodes, and {late} time out. Simulated: "
            f"{runs.hits.mean():.2f} ± {1.96 * standard_error(runs.hits):.2f} hits."
        )

    controls = {
        "support": choice("support", list(named)),
        "forward": slider("forward weight", 3.0, 0.5, 20.0, 0.5),
        "slip": slider("slip", 0.0, 0.0, 0.6, 0.05),
    }
    alt = "A room with the support marked, and the exact and simulated law of the hits"
    return Explorer(draw, controls, alt=alt, panels=[1, 1.3])
