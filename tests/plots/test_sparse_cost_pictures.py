import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.plots.lettering import written
from sspkit.plots.style import drawn

ROOM = worlds.empty_room(8)
POLICY = ssp.Policy.weighted(ROOM, {"left": 1, "right": 1, "forward": 3})
TABLE_2 = [((5, 1, 0), "forward"), ((6, 1, 1), "forward")]
EVERY_PAIR = [(state, action) for state in POLICY for action in POLICY[state]]
COIN = ssp.MDP({"$a$": {"$^$": [(0.5, "$a$", -1), (0.5, "end", -1)]}}, ["end"], start="$a$")
TOSS = ssp.Policy.uniform(COIN)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def points(ax, gid):
    (line,) = drawn(ax, gid)
    return line.get_xydata()


def triangles(ax, gid):
    return [path.vertices[:3] for marks in drawn(ax, gid) for path in marks.get_paths()]


def pushing():
    """Five steps east and three bumps, at a cost of 2 for the fifth step and for each bump."""
    support = [TABLE_2[0], ((6, 1, 0), "forward"), ((2, 4, 1), "left")]
    ahead = ssp.Policy.weighted(ROOM, {"forward": 1})
    return ssp.sparse_cost_episode(ROOM, ahead, horizon=8, unit_cost=2, support=support)


def test_the_trajectory_shows_the_path_the_support_and_the_hits():
    ax = plots.cost_trajectory(ROOM, pushing())
    assert points(ax, "path").round().tolist() == [[x, 1] for x in (1, 2, 3, 4, 5, 6, 6, 6, 6)]
    assert written(ax, "hits") == {(1, 5): "1", (1, 6): "3"}
    tips = np.array([corners[1] for corners in triangles(ax, "paid") + triangles(ax, "unpaid")])
    # Facing south, the agent's left is east.
    assert tips == pytest.approx(np.array([[5.49, 1], [6.49, 1], [2.3, 4.49]]))
    earlier = plots.cost_trajectory(ROOM, pushing(), until=5)
    assert written(earlier, "hits") == {(1, 5): "1"}
    assert len(triangles(earlier, "unpaid")) == 2


def test_in_a_maze_a_mark_points_along_the_move():
    ax = plots.support_marks(worlds.maze("S..\n..G"), [((1, 0), "up")])
    assert triangles(ax, "paid")[0][1] == pytest.approx([0, 0.51])


def test_impulses_and_the_staircase():
    assert points(plots.cost_impulses(pushing()), "impulses").tolist() == [
        [step, 2] for step in range(4, 8)
    ]
    stairs = points(plots.cumulative_cost(pushing(), until=6), "total").tolist()
    assert stairs[-5:] == [[4, 0], [4, 2], [5, 2], [5, 4], [6, 4]]


def test_hit_counts_draws_the_law_and_clopper_pearson_intervals():
    law = ssp.hit_distribution(COIN, TOSS, [("$a$", "$^$")], 3)
    runs = ssp.sparse_cost_episodes(COIN, TOSS, 200, horizon=3, rng=0)
    ax = plots.hit_counts(law, runs)
    heights = [bar.vertices[1, 1] for bar in drawn(ax, "bars")[0].get_paths()]
    assert heights == [0, 0.5, 0.25, 0.25, 0]
    for hits, segment in enumerate(drawn(ax, "band")[0].get_segments()):
        truth = stats.binomtest(int((runs.hits == hits).sum()), 200).proportion_ci()
        assert segment[:, 1] == pytest.approx(tuple(truth), abs=1e-9)


def test_timing_is_among_the_episodes_still_running():
    runs = ssp.sparse_cost_episodes(COIN, TOSS, 200, horizon=3, rng=0)
    assert points(plots.hit_timing(runs), "rate").tolist() == [[0, 1], [1, 1], [2, 1]]


def test_the_joint_picture_holds_the_mass_and_the_mean():
    law = ssp.hit_distribution(COIN, TOSS, [("$a$", "$^$")], 3)
    ax = plots.steps_and_hits(law, marks={"$^$": (2, 2)})
    assert (drawn(ax, "joint")[0].get_array()[:4] == law.joint.T).all()
    assert points(ax, "mean").tolist() == [[1, 1], [2, 2], [3, 3]]
    ax.figure.canvas.draw()  # A label read as mathtext would fail here.
    runs = ssp.sparse_cost_episodes(ROOM, POLICY, 2000, rng=0)
    assert 0.999 <= drawn(plots.steps_and_hits(runs), "joint")[0].get_array().sum() <= 1 + 1e-9


def test_occupancy_bars_add_up_to_the_mean():
    law = ssp.hit_distribution(ROOM, POLICY, EVERY_PAIR, 11)
    ax = plots.support_occupancy(law)
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(11)
    assert ax.get_yticklabels()[-1].get_text() == "409 others"
    coin = plots.support_occupancy(ssp.hit_distribution(COIN, TOSS, [("$a$", "$^$")], 3))
    coin.figure.canvas.draw()


def test_intervals():
    ax = plots.intervals({"one": (1, 0.5), "two": (3, 1)})
    bars = [segment.tolist() for segment in ax.collections[0].get_segments()]
    assert bars == [[[0.5, 0], [1.5, 0]], [[2, 1], [4, 1]]]


def test_results_with_no_step_can_be_drawn():
    law = ssp.hit_distribution(ROOM, POLICY, [], 0)
    run = ssp.sparse_cost_episode(ROOM, POLICY, sparsity=0, horizon=0)
    runs = ssp.sparse_cost_episodes(ROOM, POLICY, 1, horizon=0)
    for ax in (
        plots.cost_trajectory(ROOM, run),
        plots.cost_impulses(run),
        plots.cumulative_cost(run),
        plots.hit_counts(law, runs),
        plots.hit_timing(runs),
        plots.steps_and_hits(law),
        plots.support_occupancy(law),
    ):
        ax.figure.canvas.draw()
        assert np.isfinite(ax.viewLim.bounds).all()


@pytest.mark.parametrize(
    "name", ["cost_impulses", "hit_counts", "hit_timing", "steps_and_hits", "support_occupancy"]
)
def test_the_wrong_result_is_named(name):
    with pytest.raises(ValueError, match="<Episodes: 1 episode"):
        getattr(plots, name)(ssp.simulate(COIN, TOSS, 1))


@pytest.mark.parametrize("end", ["min", "max"])
@pytest.mark.parametrize("name", ["sparsity", "probe_length", "unit_cost", "seed"])
def test_the_episode_widget_at_each_extreme(name, end):
    explorer = widgets.sparse_episode_explorer(ROOM, POLICY, seed=5)
    control = explorer.controls[name]
    control.value = getattr(control, end)
    options = explorer.settings
    until, seed = options.pop("until"), options.pop("seed")
    run = ssp.sparse_cost_episode(ROOM, POLICY, rng=seed, **options)
    assert until == run.steps
    assert f"cost {run.total_cost:g}, hit rate {run.hit_rate:.3f}" in explorer.sentence
    assert ("times out" in explorer.sentence) != run.terminated
    left, right = explorer.axes
    assert len(triangles(left, "paid") + triangles(left, "unpaid")) == len(run.support)
    assert points(right, "total")[-1].tolist() == [run.steps, run.total_cost]


def test_scrubbing():
    run = ssp.sparse_cost_episode(ROOM, POLICY, rng=5)
    explorer = widgets.sparse_episode_explorer(ROOM, POLICY, seed=5)
    first = run.hit_steps[0]
    for until, hits in (0, 0), (first, 0), (first + 1, 1), (run.steps, run.hits):
        assert f"first {until}: {hits} hit" in explorer.set(until=until).sentence
        assert len(points(explorer.axes[0], "path")) == until + 1
    assert explorer.set(until=3).set(seed=6).settings["until"] == 3


def test_the_controls_stretch_to_unusual_settings():
    explorer = widgets.sparse_episode_explorer(ROOM, POLICY, 0, 500, 20, 0.25, 12345)
    assert list(explorer.settings.values())[:4] == [0, 500, 0.25, 12345]
    assert "0 pairs" in explorer.sentence


@pytest.mark.parametrize("slip", [0, 0.6])
@pytest.mark.parametrize("forward", [0.5, 20])
def test_the_hit_widget_at_each_extreme(forward, slip):
    menu = {"two": TABLE_2, "none": [], "all": EVERY_PAIR}
    explorer = widgets.hit_explorer(menu)
    assert "1.46 hits on average, none in 42.4% of episodes, and 13.6%" in explorer.sentence
    room = worlds.empty_room(8, slip)
    policy = ssp.Policy.weighted(room, {"left": 1, "right": 1, "forward": forward})
    length = ssp.episode_duration(room, policy).sf(np.arange(256)).sum()
    explorer.set(support="all", forward=forward, slip=slip)
    assert f"Exactly: {length:.2f} hits" in explorer.sentence
    assert len(triangles(explorer.axes[0], "paid")) == 420
    assert "0.00 hits on average, none in 100%" in explorer.set(support="none").sentence


def test_the_hit_widget_names_an_unknown_pair():
    assert "no action 'jump'" in widgets.hit_explorer({"typo": [((1, 1, 0), "jump")]}).sentence
    with pytest.raises(ValueError, match=r"give \{name"):
        widgets.hit_explorer(TABLE_2)
