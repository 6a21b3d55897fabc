"""Models that are not grids: what the pictures say, and that it can be read."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy

import sspkit as ssp
from sspkit import plots, worlds
from sspkit.plots.style import drawn

TOY = ssp.MDP(
    {
        "cool": {"slow": [(1, "cool", 1)], "fast": [(0.25, "cool", 6), (0.75, "$warm$", 2)]},
        "$warm$": {("full", "speed"): [(1, "hot", -7)]},
    },
    {"hot": -10},
    start="cool",
)
TOWNS = {f"Town {r}{c}": (c + 0.3 * (r % 2), r) for r in range(3) for c in range(4)}
ROADS = [
    (a, b) for a, b in combinations(TOWNS, 2) if np.hypot(*np.subtract(TOWNS[a], TOWNS[b])) < 1.1
]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def network():
    moves = {town: {} for town in TOWNS}
    for cost, road in enumerate(ROADS, start=1):
        for here, there in road, road[::-1]:
            moves[here][there] = [(0.8, there, -cost), (0.2, here, -cost)]
    del moves["Town 23"]
    return ssp.MDP(moves, ["Town 23"], start="Town 00")


def words(ax):
    return sorted(text.get_text() for text in ax.texts)


def bold_steps(ax):
    """The towns at the two ends of each wide line."""
    lines = [line.get_xydata() for line in drawn(ax, "links") if line.get_linewidth() > 2]
    return {
        tuple(min(TOWNS, key=lambda town: np.hypot(*(end - TOWNS[town]))) for end in line[[0, -1]])
        for line in lines
    }


def test_a_toy_shows_each_action_with_its_mean_reward_and_its_chances():
    ax = plots.mdp_graph(TOY, policy={"$warm$": ("full", "speed")}, values={"cool": -np.inf})
    names = ["cool\n−∞", "$warm$", "hot\n−10"]
    assert words(ax) == sorted([*names, "slow: 1", "fast: 3", "0.25", "0.75", "('full', 'spe…: −7"])
    assert not any(text.get_parse_math() for text in ax.texts)


def test_chances_may_be_symbols():
    p = sympy.Symbol("p")
    coin = ssp.MDP({"a": {"toss": [(1 - p, "a", -1), (p, "end", -1)]}}, ["end"])
    assert words(plots.mdp_graph(coin, costs=True)) == ["1 - p", "a", "end", "p", "toss: 1"]


def test_a_road_map_has_a_line_for_each_road_the_policy_in_bold_and_no_words_on_words():
    roads = network()
    best = ssp.value_iteration(roads)
    ax = plots.mdp_graph(roads, positions=TOWNS, policy=best.policy, values=best.values, costs=True)
    assert bold_steps(ax) == {(town, *best.policy[town]) for town in TOWNS if town != "Town 23"}
    labels = [text for text in words(ax) if "stays" in text]
    assert labels == sorted(f"{cost}\nstays 0.2" for cost in range(1, len(ROADS) + 1))
    for text, (town, place) in zip(ax.texts, TOWNS.items(), strict=False):
        assert text.get_text() == f"{town}\n{abs(best.values[town]):.3g}"
        assert text.get_position() == pytest.approx(place)
    ax.figure.draw_without_rendering()
    assert not any(
        a.overlaps(b) for a, b in combinations([t.get_window_extent() for t in ax.texts], 2)
    )


@pytest.mark.parametrize("seed", range(8))
def test_any_small_model_is_drawn_with_its_states_apart(seed):
    rng = np.random.default_rng(seed)
    count = seed + 1
    moves = {
        s: {a: [(0.5, int(t), -1) for t in rng.integers(count, size=2)] for a in "ab"[: 1 + s % 2]}
        for s in range(count)
    }
    ax = plots.mdp_graph(ssp.MDP(moves))
    ax.figure.draw_without_rendering()
    nodes = [path.get_extents() for path in drawn(ax, "nodes")[0].get_paths()]
    assert len(nodes) == count and not any(a.overlaps(b) for a, b in combinations(nodes, 2))


def test_episodes_on_a_graph_count_each_step():
    routes = [
        ["cool", "cool", "$warm$", "hot"],
        ["cool", "cool", "cool", "cool"],
        ["cool", "$warm$"],
    ]
    assert words(plots.episodes(TOY, routes)) == ["$warm$", "1", "2", "4", "cool", "hot"]


def test_episodes_on_a_grid_follow_their_cells_and_are_counted_by_ending():
    maze = worlds.maze("S..\n.#G")
    runs = ssp.simulate(maze, ssp.Policy.uniform(maze), 30, horizon=15, rng=1, keep=True)
    ax = plots.episodes(maze, runs)
    ended = runs.terminated.sum()
    legend = [text.get_text() for text in ax.get_legend().texts]
    assert legend == [f"{ended} ended at (1, 2)", f"{30 - ended} timed out"]
    lines = [line for bundle in drawn(ax, "episodes") for line in bundle.get_segments()]
    cells = [tuple(map(tuple, line[:, ::-1].round().tolist())) for line in lines]
    assert sorted(cells) == sorted(run.states for run in runs.trajectories)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.mdp_graph(worlds.navigation()), "40, and the limit is 30"),
        (lambda: plots.mdp_graph(TOY, positions={"cool": (0, 0)}), "no .x, y. for .*warm"),
        (lambda: plots.mdp_graph(TOY, positions=dict.fromkeys(TOY.states, (1, 2))), "both at"),
        (lambda: plots.mdp_graph(TOY, policy={"cool": "stop"}), "no action 'stop'"),
        (lambda: plots.mdp_graph(TOY, values={"cold": 1}), "cold"),
        (lambda: plots.episodes(TOY, ssp.simulate(TOY, ssp.Policy.uniform(TOY), 2)), "keep=True"),
        (lambda: plots.world(TOY), "plots.mdp_graph"),
        (lambda: plots.arrows(TOY, {}), "plots.mdp_graph"),
        (lambda: plots.best_moves(ssp.value_iteration(TOY, 0.5)), "plots.mdp_graph"),
    ],
)
def test_refusals_name_the_cause_or_the_plot_to_use(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


def test_the_key_of_a_narrow_graph_lies_inside_its_figure():
    coin = ssp.MDP({"a": {"toss": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    ax = plots.mdp_graph(coin, policy={"a": "toss"})
    ax.figure.draw_without_rendering()
    key = ax.xaxis.label.get_window_extent()
    assert 0 < key.x0 < key.x1 < ax.figure.bbox.x1
