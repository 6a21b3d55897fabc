"""The widgets of lectures 01 and 04, driven to their extremes."""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pytest

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.plots.lettering import written
from sspkit.plots.style import drawn

MAZE = worlds.maze(worlds.read_map(ssp.data_path("maze-5x5.txt")))
WEIGHTS = {"up": 1, "down": 2, "left": 1, "right": 2}
CORNERS = [dict(zip(WEIGHTS, ends, strict=True)) for ends in product([0, 10], repeat=4)]


def mean_of(widget):
    return float(widget.sentence.split("mean ")[-1].split(" steps")[0].replace(",", ""))


def test_the_chain_shows_the_start_s_bumps_at_every_extreme_of_the_weights():
    widget = widgets.chain_explorer(MAZE, WEIGHTS)
    assert "(4, 1), which keeps the agent with probability 0.83" in widget.sentence
    for weights in CORNERS[1:]:
        widget.set(**weights)
        stays = {(round(y), round(x)): t for (y, x), t in written(widget.axes[0], "stays").items()}
        blocked = (weights["up"] + weights["left"]) / sum(weights.values())
        assert float(stays.get((0, 0), 0)) == pytest.approx(blocked, abs=0.005)
        assert ("can end from every cell" in widget.sentence) == all(weights.values())
    assert "every weight is 0" in widget.set(**CORNERS[0]).sentence


def test_the_mass_spreads_from_the_start_and_collects_at_the_goal():
    policy = ssp.Policy.weighted(MAZE, WEIGHTS)
    widget = widgets.mass_explorer(MAZE, policy)
    assert written(widget.set(k=0).axes[0])[0, 0] == "1.000"
    held = {cell: text for cell, text in written(widget.set(k=1).axes[0]).items() if text != "0"}
    assert held == dict.fromkeys([(0, 0), (0, 1), (1, 0)], "0.333")
    assert ", 0% of episodes" in widget.set(k=9).sentence
    assert "under 0.1% of episodes" in widget.set(k=10).sentence
    ended = ssp.episode_duration(MAZE, policy).cdf(200)
    assert written(widget.set(k=200).axes[0])[4, 4] == f"{ended:.3f}"
    assert f"{ended:.1%} of episodes" in widget.sentence


def test_the_mass_explorer_says_when_all_have_ended():
    corridor = worlds.maze("S.G")
    widget = widgets.mass_explorer(corridor, ssp.Policy.weighted(corridor, {"right": 1}))
    assert widget.sentence == "After 8 steps, every episode has ended."


def test_the_duration_matches_a_closed_form():
    widget = widgets.duration_explorer(worlds.maze("S..\n.#G"), dict.fromkeys(WEIGHTS, 1))
    assert f"mean 36.0 steps, standard deviation {1068**0.5:.1f}, median 26" in widget.sentence
    heights = drawn(widget.axes[1], "exact")[0].get_ydata()[::2]
    assert heights[:4].tolist() == [0, 0, 0, 1 / 64]
    assert widget.set(log=True).axes[1].get_yscale() == "log"


@pytest.mark.parametrize(("noise", "log"), [(0, False), (0.05, True), (1, False)])
def test_the_duration_has_an_answer_at_every_extreme(noise, log):
    widget = widgets.duration_explorer(MAZE, WEIGHTS).set(noise=noise, log=log)
    for weights in CORNERS[1:]:
        world = worlds.maze(MAZE.layout.map, noise=noise)
        T = ssp.episode_duration(world, ssp.Policy.weighted(world, weights))
        opening = {0: "No episode ever arrives", 1: "Every episode arrives"}
        assert widget.set(**weights).sentence.startswith(opening.get(T.reach_probability, "Only"))
        if T.reach_probability:
            assert mean_of(widget) == pytest.approx(T.given_arrival().mean(), rel=0.01)
        assert len(drawn(widget.axes[1], "exact")) == 1
    assert "every weight is 0" in widget.set(**CORNERS[0]).sentence


def test_a_walled_off_or_missing_goal_gets_a_sentence():
    widget = widgets.duration_explorer(MAZE, WEIGHTS)
    editor = widget.controls["plan"]
    editor.paint((3, 4), "wall below")
    assert "cut the start off" in widget.sentence
    assert drawn(widget.axes[1], "never")[0].get_text() == "No episode ever arrives"
    editor.paint((4, 4), "goal")
    assert "the maze has no goal" in widget.sentence
    editor.paint((0, 0), "block")
    assert "the maze has no start" in widget.sentence


@pytest.mark.parametrize("noise", [0, 0.03, 0.2, 1])
@pytest.mark.parametrize(("start", "goal"), [((0, 0), (4, 4)), ((2, 2), [(4, 1), (0, 4)])])
def test_the_duration_begins_from_the_example_as_it_is(noise, start, goal):
    world = worlds.maze(MAZE.layout.map, noise=noise)
    weights = {"up": 0.02, "down": 0.48, "left": 0.02, "right": 0.48}
    widget = widgets.duration_explorer(world, weights, start, goal)
    T = ssp.first_visit(ssp.induced_chain(world, ssp.Policy.weighted(world, weights)), start, goal)
    assert widget.settings["noise"] == pytest.approx(noise)
    assert mean_of(widget) == pytest.approx(T.given_arrival().mean(), abs=0.05)
    assert widget.sentence.startswith("Every episode arrives") == (T.reach_probability == 1)


@pytest.mark.parametrize("chance", [1e-4, 1e-9, 1e-24])
def test_a_wait_of_any_length_is_drawn_with_its_own_digits(chance):
    wait = ssp.Chain([[1 - 2 * chance, chance, chance], [0, 1, 0], [0, 0, 1]])
    ax = plots.duration(ssp.first_visit(wait, 0, 1), horizon=int(50 / chance), log=True)
    x, y = drawn(ax, "exact")[0].get_xydata().T
    middles = (x[::2] + x[1::2]) / 2
    assert y[::2] == pytest.approx(chance * np.exp(-2 * chance * middles), rel=0.02, abs=0)
    plt.close(ax.figure)


def test_a_hole_makes_the_mean_infinite():
    widget = widgets.duration_explorer(worlds.maze("HS.G"), {"left": 1, "right": 1})
    assert widget.sentence.startswith("Only 33.3% of episodes arrive, so the mean is infinite")
    assert mean_of(widget) == 2.7


def test_what_lecture_04_says_that_the_student_will_see():
    widget = widgets.duration_explorer(MAZE, WEIGHTS)
    means = {lean: mean_of(widget.set(down=lean, right=lean)) for lean in range(1, 11)}
    gentle = means[2]
    assert min(means, key=means.get) == 4
    assert mean_of(widget.set(noise=0.5)) < means[10]
    assert mean_of(widget.set(**WEIGHTS)) > gentle
    for brush in "block", "hole":
        widget.set(plan=MAZE.layout.map, noise=0, **WEIGHTS).controls["plan"].paint((4, 1), brush)
        assert mean_of(widget) < gentle


def test_random_edits_never_end_in_a_traceback():
    widget, rng = (
        widgets.duration_explorer(worlds.maze("S..\n..G"), WEIGHTS),
        np.random.default_rng(1),
    )
    editor = widget.controls["plan"]
    for _ in range(40):
        editor.paint((int(rng.integers(2)), int(rng.integers(3))), str(rng.choice(editor.brushes)))
        complete = editor.value.start is not None and bool(editor.value.goals)
        assert ("no answer" not in widget.sentence) == complete
