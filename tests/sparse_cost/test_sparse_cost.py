from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
from tiny_episodes import assert_drawn_from, episodes_of, random_problem

import sspkit as ssp
from sspkit import worlds
from sspkit.numerics import sampling
from sspkit.sparse_cost import algorithm

ROOM = worlds.empty_room(8)
POLICY = ssp.Policy.weighted(ROOM, {"left": 1, "right": 1, "forward": 3})
LINE = ssp.MDP({0: {"go": [(1, 1, -1)]}, 1: {"go": [(1, 2, -1)]}}, [2], start=0)


def brute_force(table, mdp, policy, sparsity, probe_length, horizon, fixed=None):
    """Return the law of (support, hit steps, steps, repeats, terminated) under Algorithm 1."""
    chance_of = Counter()
    for chance, pairs, _, _ in episodes_of(table, mdp, [policy] * probe_length):
        met = sorted(set(pairs))
        subsets = [fixed] if fixed else list(combinations(met, min(sparsity, len(met))))
        for subset in subsets:
            chance_of[subset] += chance / len(subsets)
    law = Counter()
    for chance, pairs, _, end in episodes_of(table, mdp, [policy] * horizon):
        for support, weight in chance_of.items():
            times = tuple(t for t, pair in enumerate(pairs) if pair in support)
            repeats = len(times) - len(set(pairs) & set(support))
            law[support, times, len(pairs), repeats, end not in table] += chance * weight
    return law


def assert_counts_follow(law, runs):
    counts, by_step = Counter(), np.zeros(len(runs.hits_by_step))
    for (support, times, *rest), chance in law.items():
        counts[len(support), len(times), sum(times), *rest] += chance
        by_step[list(times)] += float(chance)
    names = "support_size", "hits", "hit_step_sum", "steps", "repeat_hits", "terminated"
    assert_drawn_from(counts, zip(*(getattr(runs, n).tolist() for n in names), strict=True))
    assert runs.hits_by_step / len(runs.hits) == pytest.approx(by_step, abs=0.02)
    assert runs.hits_by_step.sum() == runs.hits.sum()
    assert runs.running_by_step.tolist() == [(runs.steps > t).sum() for t in range(len(by_step))]


@pytest.mark.parametrize("sparsity", [1, 2, 5])
@pytest.mark.parametrize("seed", range(6))
def test_many_episodes_follow_the_law_of_algorithm_1(seed, sparsity):
    table, mdp, policy = random_problem(seed)
    runs = ssp.sparse_cost_episodes(mdp, policy, 20_000, sparsity, 3, 4, rng=seed)
    assert_counts_follow(brute_force(table, mdp, policy, sparsity, 3, 4), runs)


@pytest.mark.parametrize("seed", range(4))
def test_a_fixed_support_serves_every_episode(seed):
    table, mdp, policy = random_problem(seed)
    fixed = ("a", "x"), ("c", "x")
    runs = ssp.sparse_cost_episodes(mdp, policy, 20_000, horizon=4, rng=0, support=fixed * 2)
    assert_counts_follow(brute_force(table, mdp, policy, 0, 0, 4, fixed), runs)


def test_small_batches_and_early_merges_keep_the_law(monkeypatch):
    monkeypatch.setattr(algorithm, "LARGEST_BATCH", 700)
    monkeypatch.setattr(sampling, "MOST_GATHERED", 50)
    table, mdp, policy = random_problem(1)
    runs = ssp.sparse_cost_episodes(mdp, policy, 20_000, 2, 3, 4, rng=0)
    assert_counts_follow(brute_force(table, mdp, policy, 2, 3, 4), runs)


def test_single_episodes_follow_the_same_law():
    table, mdp, policy = random_problem(1)
    rng, found = np.random.default_rng(0), []
    for _ in range(1500):
        run = ssp.sparse_cost_episode(mdp, policy, 2, 3, 3, rng=rng)
        repeats = run.hits - len({move for move in run.trajectory if move.cost})
        found.append((run.support, run.hit_steps, run.steps, repeats, run.terminated))
    assert_drawn_from(brute_force(table, mdp, policy, 2, 3, 3), found)


def test_the_last_few_episodes_keep_their_own_supports():
    # The support is the probe's one pair. After a step, 98% of the episodes have ended.
    moves = {action: [(0.99, "end", 0), (0.01, "b", 0)] for action in "xy"}
    back = {"b": {"back": [(1, "c", 0)]}, "c": {"x": [(1, "c", 0)]}}
    mdp = ssp.MDP({"a": moves, **back}, ["end"], start={"a": 0.99, "c": 0.01})
    runs = ssp.sparse_cost_episodes(mdp, ssp.Policy.uniform(mdp), 200_000, 1, 1, 9, rng=0)
    assert set(runs.hits[~runs.terminated]) == {0, 1, 7, 9}
    # Nine hits need both the probe and the episode to start at c: one run in 10,000.
    assert 5 <= (runs.hits == 9).sum() <= 45


def test_pairs_beyond_16_bits_and_keys_beyond_32():
    room = worlds.empty_room(80)
    ahead = ssp.Policy.weighted(room, {"forward": 1})
    runs = ssp.sparse_cost_episodes(room, ahead, 40_000, 2, 4, 6, rng=0, start=(77, 5, 1))
    assert len(room.pairs.action) * 40_000 > 2**31
    assert set(runs.hits) == {2}
    assert set(runs.repeat_hits) == {0}
    assert set(runs.hit_step_sum) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("seed", range(10))
def test_an_episode_is_a_walk_whose_totals_agree(seed):
    run = ssp.sparse_cost_episode(ROOM, POLICY, unit_cost=2.5, rng=seed)
    states = [move.state for move in run.trajectory] + [run.final_state]
    assert states[0] == ROOM.start
    for move, (_, following) in zip(run.trajectory, pairwise(states), strict=True):
        assert ROOM.outcomes(move.state, move.action)[0].state == following
        assert move.cost == 2.5 * ((move.state, move.action) in run.support)
    assert len(set(run.support)) == 5
    assert run.total_cost == 2.5 * run.hits
    assert run.hit_rate == run.hits / run.steps
    assert run.terminated == (run.final_state[:2] == (6, 6))
    assert run.terminated or run.steps == 256


def test_the_default_experiment():
    runs = ssp.sparse_cost_episodes(ROOM, POLICY, 100_000, unit_cost=2, rng=0)
    assert runs.hits.mean() == pytest.approx(3.45, abs=0.07)
    assert runs.steps.mean() == pytest.approx(120.574, abs=1.2)
    assert np.corrcoef(runs.steps, runs.hits)[0, 1] == pytest.approx(0.48, abs=0.02)
    assert (runs.total_cost == 2 * runs.hits).all()
    assert (runs.hit_rate == runs.hits / runs.steps).all()


@pytest.mark.parametrize(
    ("options", "size", "steps", "hits"),
    [
        ({}, 2, 2, 2),
        ({"sparsity": 10**30}, 2, 2, 2),
        ({"sparsity": 0}, 0, 2, 0),
        ({"probe_length": 0}, 0, 2, 0),
        ({"horizon": 0}, 2, 0, 0),
        ({"start": 2}, 0, 0, 0),
        ({"support": []}, 0, 2, 0),
        ({"support": {(1, "go")}}, 1, 2, 1),
    ],
)
def test_edges(options, size, steps, hits):
    policy = ssp.Policy.uniform(LINE)
    run = ssp.sparse_cost_episode(LINE, policy, **options)
    assert (len(run.support), run.steps, run.hits) == (size, steps, hits)
    runs = ssp.sparse_cost_episodes(LINE, policy, 1, **options)
    assert (*runs.support_size, *runs.steps, *runs.hits) == (size, steps, hits)
    assert run.hit_rate == runs.hit_rate[0] == hits / max(1, steps)
    assert "nan" not in runs._repr_html_()


def test_labels_stay_text():
    mdp = ssp.MDP({"<b>": {"go": [(1, "end", 0)]}}, ["end"], start="<b>")
    assert "<td>&lt;b&gt;</td>" in ssp.sparse_cost_episode(mdp, {"<b>": "go"})._repr_html_()


@pytest.mark.parametrize("function", [ssp.sparse_cost_episode, ssp.sparse_cost_episodes])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sparsity": -1}, "sparsity is -1"),
        ({"probe_length": 0.5}, "probe_length is 0.5"),
        ({"probe_length": 10**12}, "probe_length is 1,000,000,000,000"),
        ({"horizon": -1}, "horizon is -1"),
        ({"unit_cost": 0}, "unit_cost is 0"),
        ({"unit_cost": np.nan}, "unit_cost is nan"),
        ({"support": [((1, 1, 0), "jump")]}, "no action 'jump'"),
    ],
)
def test_bad_input_is_named(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(ROOM, POLICY, **options)
