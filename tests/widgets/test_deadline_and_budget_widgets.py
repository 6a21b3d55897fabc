"""The pictures and widgets of lectures 10 and 11, with each control at its extremes."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.plots import lettering
from sspkit.plots.style import drawn

HALL = worlds.maze("S.G\n...")
WET = [((0, 1), action) for action in HALL.actions((0, 1))]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_deadline_slider():
    corridor = worlds.maze("S.G", noise=0.2)
    rivals = {"$aimless$": ssp.Policy.uniform(corridor)}
    widget = widgets.deadline_explorer(corridor, (0, 2), rivals, longest=10)
    assert widget.set(deadline=0).sentence == "With 0 steps, no policy can be on time."
    assert not drawn(widget.axes[0], "arrows")
    assert "is 64%. The others: $aimless$ 6.2%." in widget.set(deadline=2).sentence
    assert "0.64" in str(lettering.written(widget.axes[0]))
    assert drawn(widget.axes[0], "arrows")
    assert "over 99.9%" in widget.set(deadline=10).sentence
    assert widget.axes[1].lines[0].get_ydata()[:4] == pytest.approx([0, 0, 0.64, 0.896])


def test_deadline_with_a_walled_off_goal():
    widget = widgets.deadline_explorer(worlds.maze("S#G"), (0, 2))
    assert "no policy" in widget.set(deadline=40).sentence


@pytest.mark.parametrize(("steps_left", "columns"), [(1, [3]), (2, [2, 3]), (9, [0, 1, 2, 3])])
def test_there_is_no_arrow_where_it_is_too_late(steps_left, columns):
    plan = ssp.deadline_plan(worlds.maze("S...G#.", noise=0.2), (0, 4), 9)
    [arrows] = drawn(plots.deadline_map(plan, steps_left), "arrows")
    assert [round(arrow.vertices[:, 0].mean()) for arrow in arrows.get_paths()] == columns


def test_a_room_is_drawn_by_its_best_heading():
    room = worlds.empty_room(5)
    ax = plots.deadline_map(ssp.deadline_plan(room, list(room.terminals), 2))
    assert "1.00" in str(lettering.written(ax))


def test_budget_slider():
    widget = widgets.budget_explorer(HALL, WET, largest=2)
    assert widget.set(budget=0).sentence.startswith("The best value is −4.00, with 0.00 hits")
    assert widget.sentence.endswith("worth 2.00 a hit.")
    assert widget.set(budget=2).sentence.endswith("on average. More budget would go unused.")
    assert drawn(widget.axes[1], "named")[0].get_xydata().tolist() == [[1, -2]]
    hits, values = drawn(widget.axes[1], "frontier")[0].get_data()
    assert values == pytest.approx(-4 + 2 * hits)


def test_a_budget_that_cannot_be_met_gets_a_sentence_and_is_not_the_first_shown():
    widget = widgets.budget_explorer(worlds.maze("S.G"), WET, largest=2)
    assert widget.settings == {"budget": 1}
    assert widget.sentence.startswith("The best value is −2.00")
    assert widget.set(budget=0).sentence.endswith("the least that can is 1.")
    assert "−2.00" in widget.set(budget=1).sentence


def test_learning_controls():
    widget = widgets.learning_explorer(HALL, WET, 1000, unit_costs=[0, 20], explorations=[0, 1])
    for unit_cost, exploration, optimum in (0, 0, "−2.00"), (20, 1, "−4.00"):
        widget.set(unit_cost=unit_cost, exploration=exploration, percentage=100)
        assert widget.sentence.startswith("After 1,000 steps, 10 of 10 learners")
        assert optimum in widget.sentence
        assert drawn(widget.axes[1], "median")[0].get_ydata()[-1] == 0.001
    assert widget.set(percentage=5).axes[0].get_title() == "The first learner after 50 steps"
    assert "10 of 10" not in widget.sentence


def test_a_curve_of_policies_that_never_end_is_empty():
    ax = plots.learning_curve(ssp.q_learning(worlds.maze("S......G"), 3, learners=2, rng=0))
    assert not np.isfinite(drawn(ax, "learners")[0].get_ydata()).any()


@pytest.mark.parametrize("plot", ["deadline_map", "on_time", "learning_curve", "trade_off"])
def test_plots_name_what_they_need(plot):
    with pytest.raises(ValueError, match="give"):
        getattr(plots, plot)([])
