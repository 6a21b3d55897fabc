"""What the shared plots put on their axes, against numbers worked by hand."""

import base64
import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
import sympy
from matplotlib.text import Text
from PIL import Image
from scipy import stats

import sspkit as ssp
from sspkit import plots, worlds
from sspkit.plots import output
from sspkit.plots.lettering import written
from sspkit.plots.numbers import percent
from sspkit.plots.style import drawn

MAZE = worlds.maze("+-+-+-+\n|S  | |\n+ +-+ +\n|    G|\n+-+-+-+")
POLICY = ssp.Policy.weighted(MAZE, {"up": 1, "down": 2, "left": 3, "right": 4})
CHAIN = ssp.induced_chain(MAZE, POLICY)
COIN = ssp.first_visit(ssp.Chain([[0.5, 0.5], [0, 1]]), 0, 1)
NOT_MATHS = r"$\nonsense{$"

EVERY_PLOT = {
    "world": (MAZE,),
    "heat_map": (MAZE, np.arange(6)),
    "arrows": (MAZE, POLICY),
    "paths": (MAZE, [[(0, 0), (1, 0)], []]),
    "marks": (MAZE, [(0, 1)]),
    "chain_on_grid": (CHAIN,),
    "chain_graph": (CHAIN,),
    "chain_matrix": (CHAIN,),
    "duration": (COIN,),
}


@pytest.fixture(autouse=True)
def close_figures():
    plt.close("all")  # Doctests leave theirs open.
    yield
    plt.close("all")


@pytest.fixture
def displayed(monkeypatch):
    outputs = []
    monkeypatch.setattr(
        output, "display", lambda data, metadata=None, raw=False: outputs.append((data, metadata))
    )
    return outputs


def arrows_of(ax):
    """Each arrow's (row, column) at its tail, and its direction as (down, right)."""
    corners = [path.vertices[:, ::-1] for path in drawn(ax, "arrows")[0].get_paths()]
    ends = [((c[0] + c[6]) / 2, c[3]) for c in corners]
    return {(tuple(tail.round()), tuple(np.sign((tip - tail).round(9)))) for tail, tip in ends}


def curve(ax, gid="exact"):
    return drawn(ax, gid)[0].get_xydata()


@pytest.mark.parametrize("name", EVERY_PLOT)
def test_a_plot_draws_on_the_given_axes_and_changes_no_global_setting(name):
    _, ax = plt.subplots()
    before = mpl.rcParams.copy()
    assert getattr(plots, name)(*EVERY_PLOT[name], ax=ax, title=NOT_MATHS) is ax
    ax.figure.canvas.draw()
    assert ax.get_title() == NOT_MATHS
    assert not ax.axison or (ax.get_xlabel() and ax.get_ylabel())
    assert len(plt.get_fignums()) == 1
    assert mpl.rcParams == before


def test_labels_with_dollars_stay_text():
    chain = ssp.Chain([[0.5, 0.5], [0, 1]], [NOT_MATHS, "$5 or $6"])
    for ax in (
        plots.chain_graph(chain),
        plots.chain_matrix(chain),
        plots.duration(COIN, label=NOT_MATHS),
        plots.marks(MAZE, [(0, 0)], label=NOT_MATHS),
        plots.heat_map(worlds.navigation(60, 60), np.arange(3600), label=NOT_MATHS),
    ):
        ax.figure.canvas.draw()  # Mathtext would refuse the label here.
        assert any("nonsense" in text.get_text() for text in ax.figure.findobj(Text))


def test_the_world_shows_walls_start_and_terminal_values():
    walls = curve(plots.world(MAZE), "walls")
    segments = {tuple(segment[:2].ravel()) for segment in walls.reshape(-1, 3, 2)}
    assert {(1.5, -0.5, 1.5, 0.5), (0.5, 0.5, 1.5, 0.5)} <= segments
    assert (0.5, -0.5, 0.5, 0.5) not in segments
    marks = written(plots.world(worlds.navigation()), "landmarks")
    assert marks == {(0, 7): "S", (2, 0): "+10", (0, 0): "−10", (4, 0): "−10"}
    marks = written(plots.world(worlds.maze("HS#G")), "landmarks")
    assert marks == {(0, 0): "H", (0, 1): "S", (0, 3): "G"}


def test_a_heat_map_writes_each_number_in_its_cell():
    values = {(0, 0): -1.256, (0, 2): -np.inf, (1, 0): 0, (1, 1): 1e-7, (1, 2): np.nan}
    numbers = written(plots.heat_map(MAZE, values))
    assert numbers == {(0, 0): "−1.26", (0, 2): "−∞", (1, 0): "0", (1, 1): "1e−7"}


@pytest.mark.parametrize("value", [0, 3, -3, -np.inf])
def test_a_constant_heat_map_has_one_colour(value):
    ax = plots.heat_map(MAZE, np.full(6, value))
    assert len(np.unique(drawn(ax, "floor")[0].get_array().reshape(-1, 3), axis=0)) == 1


def test_a_room_is_drawn_with_x_across_and_its_headings_combined():
    room = worlds.empty_room(5)
    values = {(3, 1, 0): 1, (3, 1, 2): 4}
    for combine, text in {"sum": "5", "max": "4", "min": "1"}.items():
        assert written(plots.heat_map(room, values, combine=combine)) == {(1, 3): text}
    ax = plots.arrows(room, {(3, 1, 1): "forward", (2, 2, 0): "left"})
    assert arrows_of(ax) == {((1, 3), (1, 0))}


def test_arrows_show_ties_and_only_the_actions_that_a_policy_takes():
    grid = worlds.navigation()
    ax = plots.arrows(grid, {(1, 3): ("N", "SW"), (2, 5): "E", (2, 0): ()})
    assert arrows_of(ax) == {((1, 3), (-1, 0)), ((1, 3), (1, -1)), ((2, 5), (0, 1))}
    ax = plots.arrows(MAZE, ssp.Policy.weighted(MAZE, {"left": 1}), plots.heat_map(MAZE, range(6)))
    assert arrows_of(ax) == {(cell, (0, -1)) for cell in MAZE.states if cell != (1, 2)}


def test_staying_put_is_a_dot():
    grid = worlds.navigation(".#G")
    assert len(curve(plots.arrows(grid, ssp.Policy.uniform(grid)), "stays")) == 1


def test_a_large_grid_has_few_arrows_and_a_colour_bar_for_numbers():
    grid = worlds.maze("\n".join(["S" + "." * 299, *["." * 300] * 298, "." * 299 + "G"]))
    values = np.append(-np.inf, np.arange(89_999))
    ax = plots.arrows(grid, ssp.Policy.weighted(grid, {"down": 1}), plots.heat_map(grid, values))
    assert 200 < len(arrows_of(ax)) < 900
    assert written(ax) == {}
    assert written(ax, "badges") == {(0, 0): "S", (299, 299): "G"}
    assert ax.child_axes[0].get_ylabel() == "value (grey: −∞)"


def test_paths_and_marks_are_at_their_cells():
    ax = plots.marks(MAZE, np.arange(6) == 2, plots.paths(MAZE, [[(0, 0), (1, 0), (1, 1)]]))
    assert curve(ax, "path").tolist() == [[0, 0], [0, 1], [1, 1]]
    assert curve(ax, "marks").tolist() == [[2, 0]]
    assert len(drawn(ax, "floor")) == 1


def test_a_route_moves_the_letters_that_it_would_cross_to_a_corner():
    ax = plots.paths(worlds.maze("S.H\n..G"), [[(0, 0), (1, 0)], [(1, 1), (1, 2)]])
    assert written(ax, "landmarks") == {(0, 2): "H"}
    places = {text: place for place, text in written(ax, "aside").items()}
    shifts = np.array([places["S"], places["G"]]) - [(0, 0), (1, 2)]
    assert ((shifts > -0.45) & (shifts < -0.25)).all()


def test_the_start_s_arrow_is_as_long_as_the_others_and_clear_of_its_letter():
    ax = plots.arrows(worlds.maze("S.G"), {(0, 0): "right", (0, 1): "right"})
    first, second = (path.get_extents() for path in drawn(ax, "arrows")[0].get_paths())
    assert first.width == pytest.approx(second.width)
    assert not first.overlaps(drawn(ax, "aside")[0].get_paths()[0].get_extents())
    assert written(ax, "landmarks") == {(0, 2): "G"}


@pytest.mark.parametrize("inches", [2, 3, 6])
def test_a_badge_beside_a_number_keeps_inside_the_walls_of_its_cell(inches):
    ax = plots.heat_map(MAZE, range(6), plots.panels(1, (inches, inches / 2))[0])
    assert len(written(ax)) == 6
    discs = [c.get_paths()[0].get_extents() for c in ax.collections[-4::2]]
    for disc, centre in zip(discs, [(0, 0), (2, 1)], strict=True):
        assert abs(disc.get_points() - centre).max() < 0.46


def test_figure_2_has_the_moves_and_bumps_of_each_cell():
    ax = plots.chain_on_grid(CHAIN)
    stays = {(round(y), round(x)): text for (y, x), text in written(ax, "stays").items()}
    assert list(stays) == list(MAZE.states)
    assert list(stays.values()) == [".40", ".70", ".80", ".50", ".30", "1"]
    at_start = {p: text for p, text in written(ax, "moves").items() if max(p) < 0.5}
    assert {"down" if y > x else "right": t for (y, x), t in at_start.items()} == {
        "down": ".20",
        "right": ".40",
    }
    assert len(arrows_of(ax)) == 8


def test_a_chain_as_a_matrix_has_from_down_the_side_and_a_graph_keeps_symbols():
    ax = plots.chain_matrix(ssp.Chain([[0.25, 0.75], [0, 1]]))
    assert written(ax) == {(0, 0): "0.25", (0, 1): "0.75", (1, 1): "1.00"}
    p = sympy.Symbol("p")
    ax = plots.chain_graph(ssp.Chain([[1 - p, p], [0, 1]]))
    assert [text.get_text() for text in ax.texts] == ["0", "1", "p", "1 - p", "1"]


@pytest.mark.parametrize("kind", ["pmf", "cdf", "sf"])
def test_a_duration_and_its_intervals_match_scipy(kind):
    steps = np.array([1] * 5 + [2] * 3 + [4, np.inf])
    ax = plots.duration(COIN, kind=kind, horizon=5, simulated=steps)
    k = np.arange(6)
    assert np.allclose(curve(ax)[::2, 1], getattr(stats.geom(0.5), kind)(k))
    compare = {"pmf": np.equal, "cdf": np.less_equal, "sf": np.greater}[kind]
    counts = compare(steps[:, None], k).sum(axis=0)
    assert np.allclose(curve(ax, "simulated")[:, 1], counts / 10)
    intervals = [stats.binomtest(count, 10).proportion_ci() for count in counts]
    assert np.allclose(np.array(drawn(ax, "band")[0].get_segments())[:, :, 1], intervals)


def test_a_time_out_is_not_drawn_as_an_arrival():
    runs = ssp.simulate(MAZE, POLICY, episodes=500, horizon=4, rng=0)
    ax = plots.duration(ssp.episode_duration(MAZE, POLICY), simulated=runs)
    k, shares = curve(ax, "simulated").T
    assert k.max() <= 4
    assert shares.sum() <= runs.terminated.mean() + 1e-12 < 0.5


def test_a_long_periodic_pmf_keeps_its_area():
    T = ssp.first_visit(ssp.Chain([[0, 1, 0], [0.999, 0, 0.001], [0, 0, 1]]), 0, 2)
    x, y = curve(plots.duration(T, horizon=9000)).T
    assert np.trapezoid(y, x) == pytest.approx(1 - 0.999**4500)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    ("lost", "words"),
    [
        (0, []),
        (1e-20, ["Under 0.1% of episodes never arrive"]),
        (0.25, ["25% of episodes never arrive"]),
        (1, ["No episode ever arrives"]),
    ],
)
def test_mass_that_never_arrives_is_said_in_words(lost, words, log):
    T = ssp.first_visit(ssp.Chain([[0, 1 - lost, lost], [0, 1, 0], [0, 0, 1]]), 0, 1)
    assert [text.get_text() for text in drawn(plots.duration(T, log=log), "never")] == words


def test_a_percentage_is_all_or_nothing_only_if_the_chance_is():
    texts = [percent(p) for p in (0, 1e-9, 0.105, 0.5, 1 - 1e-9, 1)]
    assert texts == ["0%", "under 0.1%", "10.5%", "50%", "over 99.9%", "100%"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.world(ssp.Chain([[1]])), "not a grid world"),
        (lambda: plots.world(MAZE, ax="left"), "ax is 'left'"),
        (lambda: plots.heat_map(MAZE, [1, 2]), "each of the 6 states"),
        (lambda: plots.heat_map(MAZE, {(9, 9): 1}), r"\(9, 9\)"),
        (lambda: plots.heat_map(MAZE, range(6), limits=(1, 0)), "lower one first"),
        (lambda: plots.heat_map(worlds.empty_room(4), range(16)), "combine='sum'"),
        (lambda: plots.arrows(MAZE, {(0, 0): "north"}), "no action 'north'"),
        (lambda: plots.paths(MAZE, [[(0, 0)]], labels=[]), "0 labels for 1"),
        (lambda: plots.chain_graph(ssp.Chain(np.eye(13))), "chain_matrix"),
        (lambda: plots.chain_on_grid(MAZE), "induced_chain"),
        (lambda: plots.duration([0.5, 0.5]), "first_visit"),
        (lambda: plots.duration(COIN, kind="pdf"), "'pdf'"),
        (lambda: plots.duration(COIN, simulated=[1.5]), "whole numbers"),
        (lambda: plots.show(plots.world(MAZE), alt=" "), "say in a sentence"),
        (lambda: plots.show_source(len), "no Python source"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_show_gives_one_opaque_picture_with_its_description(displayed):
    with mpl.rc_context({"savefig.transparent": True}):
        plots.show(plots.world(MAZE), alt="A small maze.")
    [(data, metadata)] = displayed
    assert data["text/plain"] == "<Figure: A small maze.>"
    assert metadata["image/png"]["alt"] == "A small maze."
    png = base64.b64decode(data["image/png"])
    assert np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))[..., 3].min() == 255
    assert len(png) < 30_000
    assert plt.get_fignums() == []


def test_show_source_keeps_the_code_and_the_first_paragraph(displayed):
    def double(x):
        """Return twice x.

        Much more follows.
        """
        return 2 * x  # So.

    plots.show_source(double)
    code = 'def double(x):\n    """Return twice x."""\n    return 2 * x  # So.'
    assert displayed[0][0] == {"text/plain": code, "text/markdown": f"````python\n{code}\n````"}


def test_a_label_that_starts_with_an_underscore_stays_in_the_legend():
    (ax,) = plots.panels(1)
    ax.plot([0, 1], label="_mine")
    ax.plot([1, 0])
    ax.bar([0], [1], label="bars")
    ax.errorbar([0], [1], 0.1)
    ax.fill_between([0, 1], [0, 1])
    assert [words.get_text() for words in plots.legend(ax).get_legend().texts] == ["_mine", "bars"]
