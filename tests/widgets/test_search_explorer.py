"""The racetrack's picture, and the widget that replays a search."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pytest

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.plots.style import drawn

TRACK = worlds.racetrack("S.#G\n....", noise=0.2)


def test_a_lap_is_broken_at_a_crash_and_ends_on_the_line():
    lap = ["start", (0, 0, 0, 0), (0, 1, 0, 1), "start", (0, 0, 0, 0), (1, 3, 0, 1), "finish"]
    ax = plots.race(TRACK, lap=lap)
    [line], [crash] = drawn(ax, "lap"), drawn(ax, "crash")
    np.testing.assert_equal(line.get_data(), [[0, 1, np.nan, 0, 3, 3], [0, 0, np.nan, 0, 1, 0]])
    assert crash.get_xydata().tolist() == [[1, 0]]
    plt.close(ax.figure)


def test_a_cell_is_darker_for_each_state_seen_in_it():
    ax = plots.race(TRACK, seen=["start", (1, 0, 0, 0), (1, 1, 0, 1), (1, 1, 1, 1)])
    one, two, none, _ = drawn(ax, "floor")[0].get_array()[1].sum(axis=1)
    assert two < one < none == 3
    plt.close(ax.figure)
    with pytest.raises(ValueError, match=r"worlds\.racetrack"):
        plots.race(worlds.maze("S.G"))


def test_the_value_comes_down_to_the_truth_as_trials_are_added():
    truth = ssp.value_iteration(ssp.MDP.from_function(TRACK.choices, "start", TRACK.terminal))
    explorer = widgets.search_explorer(TRACK, {"zero": None, "perfect": truth.values.get})

    def value(**settings):
        return float(re.search(r"= (\S+)\. ", explorer.set(**settings).sentence)[1])

    values = [value(trials=trials) for trials in (1, 5, 100)]
    assert values == sorted(values, reverse=True)
    assert values[0] > values[-1] == pytest.approx(truth["start"], abs=0.1)
    assert explorer.sentence.startswith("Solved")
    assert value(heuristic="perfect", trials=1) == round(truth["start"], 2)


def test_a_track_with_no_way_through_is_cut_short(monkeypatch):
    monkeypatch.setattr("sspkit.widgets.planning._MOST_BACKUPS", 500)
    explorer = widgets.search_explorer(worlds.racetrack("S.#G"), {"zero": None})
    assert explorer.set(trials=100).sentence.startswith("Cut short")
