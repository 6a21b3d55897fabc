"""The paths, pictures and widgets of the noisy grid."""

import weakref
from itertools import islice, product

import matplotlib.pyplot as plt
import numpy as np
import pytest

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.plots.lettering import written
from sspkit.plots.style import drawn
from sspkit.widgets import noisy_grid

WALL = [(0, 6), (1, 6), (1, 7)]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def arrow_count(ax):
    return sum(len(artist.get_paths()) for artist in drawn(ax, "arrows"))


def test_an_intended_path_ignores_slips():
    grid = worlds.navigation(noise=1)
    west = {cell: "W" if cell[1] else "E" for cell in ssp.Policy.uniform(grid)}
    assert ssp.intended_path(grid, west, (2, 2)) == [(2, 2), (2, 1), (2, 0)]
    assert ssp.intended_path(grid, west, (1, 2)) == [(1, 2), (1, 1), (1, 0)]  # Then a loop.
    assert ssp.intended_path(grid, west, (0, 0)) == [(0, 0)]


def test_an_intended_path_stops_at_a_wall():
    maze, walled = worlds.maze("S.#G"), worlds.navigation(obstacles=WALL)
    assert ssp.intended_path(maze, {(0, 0): "right", (0, 1): "right"}, (0, 0)) == [(0, 0), (0, 1)]
    assert ssp.intended_path(walled, ssp.value_iteration(walled).policy, (0, 7)) == [(0, 7)]


@pytest.mark.parametrize(
    ("living_reward", "score"), [(-1, 8 + 9 + 10), (-9, -8 + 1 + 10), (-11, 0)]
)
def test_the_path_score_by_hand(living_reward, score):
    solution = ssp.value_iteration(worlds.navigation(noise=0, living_reward=living_reward))
    assert ssp.path_score(solution, [(0, 1)], (2, 0)) == pytest.approx(score)


def test_the_path_score_takes_the_best_start_that_arrives():
    solution = ssp.value_iteration(worlds.navigation("G...H", noise=0, living_reward=-1))
    assert ssp.path_score(solution, [(0, 1), (0, 3)], (0, 0)) == pytest.approx(7 + 8 + 9 + 10)
    assert ssp.path_score(solution, [(0, 1), (0, 3)], (0, 4)) == 0


def test_bad_input_is_named():
    grid, room = worlds.navigation(), worlds.empty_room(5)
    solution = ssp.value_iteration(grid)
    elsewhere = ssp.sweeps(worlds.navigation(6, 6))
    for message, call in {
        "just one action": lambda: ssp.intended_path(grid, ssp.Policy.uniform(grid), (0, 7)),
        "no intended moves": lambda: ssp.intended_path(room, ssp.Policy.uniform(room), room.start),
        "unknown start": lambda: ssp.path_score(solution, [(9, 9)], (2, 0)),
        "give a terminal": lambda: ssp.path_score(solution, [(0, 1)], (2, 1)),
        "is a terminal": lambda: plots.action_values(solution, (2, 0)),
        "what value_iteration returned": lambda: plots.best_moves(solution.policy),
        "different states": lambda: plots.convergence(elsewhere, solution),
        "G and H": lambda: widgets.navigation_explorer(terminals={(0, 0): 1}),
        "give start=": lambda: widgets.navigation_explorer(obstacles=[(0, 7)]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_bars_are_the_q_values_and_ties_share_a_colour():
    solution = ssp.value_iteration(worlds.navigation(noise=0))
    [bars] = drawn(plots.action_values(solution, (0, 1)), "bars")
    assert [bar.vertices[1, 1] for bar in bars.get_paths()] == pytest.approx([7, 7, 8, 8, -11])
    colours = bars.get_facecolor()
    assert (colours == colours[2]).all(axis=1).tolist() == [False, False, True, True, False]


def test_every_tie_has_an_arrow():
    solution = ssp.value_iteration(worlds.navigation(noise=0))
    ties = sum(len(solution.best_actions(cell)) for cell in solution.policy)
    assert arrow_count(plots.best_moves(solution)) == ties > len(solution.policy)


def test_the_error_curve_of_a_coin():
    coin = ssp.MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"])
    ax = plots.convergence(ssp.sweeps(coin, tolerance=0.3), ssp.value_iteration(coin))
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[1, 1], [2, 0.5], [3, 0.25]]))


def test_a_large_world_stays_readable():
    grid = worlds.navigation(300, 300)
    ax = plots.best_moves(ssp.value_iteration(grid, 0.9))
    assert 100 < arrow_count(ax) < 600 and ax.child_axes and not written(ax)
    ax = plots.action_outcomes(grid, (299, 150), "N")
    assert written(ax) == {(298, 149): "0.10", (298, 150): "0.80", (298, 151): "0.10"}
    assert (ax.get_xlim(), ax.get_ylim()) == ((147.5, 152.5), (299.5, 294.5))


def test_the_backup_explorer():
    widget = widgets.backup_explorer(obstacles=[(3, 4), *WALL])
    widget.set(row=0, column=1, action="SW", noise=0.3)
    assert written(widget.axes[0]) == {
        (0, 0): "0.10",
        (0, 2): "0.10",
        (1, 1): "0.10",
        (1, 0): "0.70",
    }
    assert widget.set(noise=0).sentence.endswith("The best is S or SW, at 6.20.")
    assert "an obstacle" in widget.set(row=3, column=4).sentence
    assert "best is stay, at −10.00" in widget.set(row=0, column=7).sentence
    for row, column, noise, action in product((0, 4), (0, 7), (0, 1), ("N", "NW")):
        sentence = widget.set(row=row, column=column, noise=noise, action=action).sentence
        assert ("a terminal" if column == 0 else "The best is") in sentence
    assert "−∞" in widgets.backup_explorer(1, obstacles=WALL).set(row=0, column=7).sentence


def test_the_backup_explorer_shows_all_that_a_hand_check_needs():
    widget = widgets.backup_explorer().set(row=0, column=1, action="S", noise=0)
    values = {(round(y), x): text for (y, x), text in written(widget.axes[0], "values").items()}
    assert values == {  # 8 is one step from the goal, and 6.2 is two.
        (0, 0): "V −10.00",
        (1, 0): "V 8.00",
        (1, 1): "V 8.00",
        (0, 2): "V 6.20",
        (1, 2): "V 6.20",
    }
    assert "−1.00 + 0.9 × (1 × 8.00) = 6.20." in widget.sentence


def test_the_player_runs_to_the_tolerance_that_it_is_given():
    grid = worlds.navigation()
    for tolerance in 0.1, 1e-5:
        *_, last = ssp.sweeps(grid, 0.9, "frontier", tolerance)
        assert widgets.sweep_explorer(grid, 0.9, tolerance).controls["frame"].max == last.number


def test_the_explorer_outlines_the_moves_that_changed():
    widget = widgets.navigation_explorer()
    for living_reward, cells in (-9.8, []), (-9.9, [[1, 0], [1, 4]]), (-1, []):
        [marks] = drawn(widget.set(living_reward=living_reward).axes[0], "marks")
        assert marks.get_xydata().tolist() == cells
        assert ("changed in 2 outlined cells" in widget.sentence) == bool(cells)


def test_arrows_are_large_and_clear_of_the_numbers():
    ax = plots.best_moves(ssp.value_iteration(worlds.navigation(noise=0), 0.7))
    [numbers], [arrows] = drawn(ax, "numbers"), drawn(ax, "arrows")
    words = [path.get_extents(numbers.get_transform()) for path in numbers.get_paths()]
    for arrow in arrows.get_paths():
        assert arrow.get_extents().size.max() > 0.2
        assert not arrow.get_extents(ax.transData).count_overlaps(words)


def test_the_frontier_moves_one_column_a_sweep():
    widget = widgets.sweep_explorer(worlds.navigation())
    for frame in 3, 7:
        [marks] = drawn(widget.set(frame=frame).axes[0], "marks")
        assert marks.get_xydata().tolist() == [[frame, row] for row in range(5)]


@pytest.mark.parametrize(
    ("discount", "options"),
    [(0, {}), (1, {"living_reward": 0}), (1, {"obstacles": WALL}), (0.98, {"obstacles": WALL})],
)
def test_the_player_ends_within_the_tolerance_in_every_order(discount, options):
    widget = widgets.sweep_explorer(worlds.navigation(**options), discount)
    player = widget.controls["frame"]
    for order in "synchronous", "in_place", "frontier":
        assert widget.set(order=order, frame=0).axes[0].get_title() == "Before the first sweep"
        assert widget.set(frame=1).axes[0].get_title() == "After sweep 1"
        while player.value < player.max:
            widget.set(frame=player.max)
        *_, last = ssp.sweeps(worlds.navigation(**options), discount, order, 0.01)
        assert widget.axes[0].get_title() == f"After sweep {last.number}"
        assert player.value == last.number
        assert float(widget.sentence.split()[-1].rstrip(".")) <= 0.01


def test_the_player_computes_only_the_sweeps_that_it_shows(monkeypatch):
    alive, computed = weakref.WeakSet(), []

    def watched(*arguments):
        for sweep in ssp.sweeps(*arguments):
            alive.add(sweep)
            computed.append(sweep.number)
            yield sweep

    monkeypatch.setattr(noisy_grid, "sweeps", watched)
    monkeypatch.setattr(noisy_grid, "MOST_VALUES", 5 * 110 * 110)
    widget = widgets.sweep_explorer(worlds.navigation(110, 110))
    first = widget.sentence
    assert computed == [1, 2, 3]
    assert widget.set(frame=20).sentence.startswith("Sweep 20 ")
    assert widget.set(frame=17).sentence.startswith("Sweep 17 ")
    assert computed == list(range(1, 21)) and len(alive) == 5
    assert widget.set(frame=3).sentence == first and computed[20:] == [1, 2, 3]


def test_an_interrupted_player_goes_on(monkeypatch):
    grid, interruptions = worlds.navigation(110, 110), [KeyboardInterrupt]

    def interrupted(*arguments):
        for sweep in ssp.sweeps(*arguments):
            if sweep.number == 5 and interruptions:
                raise interruptions.pop()
            yield sweep

    monkeypatch.setattr(noisy_grid, "sweeps", interrupted)
    widget = widgets.sweep_explorer(grid)
    with pytest.raises(KeyboardInterrupt):
        widget.set(frame=6)
    assert widget.set(frame=7).sentence.startswith("Sweep 7 ")
    backups = [sweep.backups for sweep in islice(ssp.sweeps(grid, 0.9, "frontier"), 7)]
    assert drawn(widget.axes[1], "error")[0].get_xdata().tolist() == backups


@pytest.mark.parametrize("obstacles", [[], WALL])
def test_the_explorer_at_every_extreme(obstacles):
    widget = widgets.navigation_explorer(obstacles=obstacles)
    for reward, living, noise, discount in product((0, 50), (-20, 0), (0, 1), (0, 1)):
        widget.set(reward=reward, living_reward=living, noise=noise, discount=discount)
        assert widget.sentence.startswith("The start is worth"), widget.settings
        assert ("No episode ever ends" in widget.sentence) == bool(obstacles), widget.settings
        assert "nan" not in widget.sentence and arrow_count(widget.axes[0]) >= 33


def test_the_explorer_gives_known_answers():
    widget = widgets.navigation_explorer()
    assert widget.sentence.startswith("The start is worth −1.78") and "8.6 steps" in widget.sentence
    assert "probability 0.962" in widget.set(living_reward=-20).sentence
    assert widget.set(living_reward=0, discount=1).sentence.startswith("The start is worth 10.00")
    widget.set(living_reward=-1, discount=0.9)
    widget.controls["plan"].paint((3, 4))
    assert written(widget.axes[0])[3, 5] == "0.42" and (3, 4) not in written(widget.axes[0])
    before = widget.sentence
    for landmark in (2, 0), (0, 0), (0, 7):
        widget.controls["plan"].paint(landmark)
    assert widget.sentence == before
