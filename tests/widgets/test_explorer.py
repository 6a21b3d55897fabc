"""The widget framework: its kept figure, its controls and its grid editor."""

import base64
import io
import threading

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import sspkit as ssp
from sspkit import plots, widgets, worlds

MAZE = worlds.maze("S..\n.#G")
CHAIN = ssp.induced_chain(MAZE, ssp.Policy.uniform(MAZE))
T = ssp.first_visit(CHAIN, (0, 0), (1, 2))
LARGE = worlds.navigation(60, 60)

SCENES = {
    "world": lambda ax: plots.world(MAZE, ax),
    "values": lambda ax: plots.heat_map(MAZE, range(5), ax),
    "colour bar": lambda ax: plots.heat_map(LARGE, range(3600), ax),
    "legend below": lambda ax: plots.marks(MAZE, [(0, 1)], ax, label="here"),
    "pmf": lambda ax: plots.duration(T, ax),
    "log": lambda ax: plots.duration(T, ax, log=True, label="T"),
    "graph": lambda ax: plots.chain_graph(CHAIN, ax),
    "matrix": lambda ax: plots.chain_matrix(
        ssp.Chain(np.eye(3), ["a" * 12, "b" * 12, "c" * 12]), ax
    ),
    "line": lambda ax: ax.plot([3, 1, 20]),
    "bars": lambda ax: ax.bar(["a", "b"], [1, 2]),
    "other bars": lambda ax: ax.bar(["c", "d"], [1, 2]),
    "twin": lambda ax: ax.twinx().plot([1, 2]),
    "figure's colour bar": lambda ax: ax.figure.colorbar(ax.imshow([[1, 2]]), ax=ax),
}


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)


def coin():
    def draw(ax, p, name):
        ax.plot([0, 1], [p, 1 - p])
        if p == 0:
            raise ValueError("the coin never lands heads")
        return f"{name} waits {1 / p:g} tosses."

    controls = {
        "p": widgets.slider("heads", 0.5, 0, 1, 0.05),
        "name": widgets.choice("player", ["Ann", "<b>Bo</b>"]),
    }
    return widgets.Explorer(draw, controls, alt='A "line"')


def test_a_kept_figure_gives_the_pixels_of_a_new_one_whatever_came_before():
    def showing(first):
        def draw(ax, scene):
            SCENES[scene](ax)
            return scene

        controls = {"scene": widgets.choice("scene", list(SCENES), first)}
        return widgets.Explorer(draw, controls, alt="A scene", size=(5, 3))

    expected = {name: pixels(showing(name).png) for name in SCENES}
    kept, rng = showing("world"), np.random.default_rng(0)
    for name in np.concatenate([rng.permutation(list(SCENES)) for _ in range(4)]):
        assert (pixels(kept.set(scene=name).png) == expected[name]).all(), name


def test_a_move_changes_the_picture_and_the_sentence_and_keeps_the_figure():
    widget = coin()
    figure, first = widget.figure, widget.png
    widget.controls["p"].value = 0.25
    assert widget.sentence == "Ann waits 4 tosses."
    picture = BeautifulSoup(widget.children[1].value, "html.parser").img
    assert base64.b64decode(picture["src"].split(",")[1]) == widget.png != first
    assert picture["alt"] == 'A "line"'
    assert [line.get_ydata().tolist() for line in widget.axes[0].lines] == [[0.25, 0.75]]
    assert widget.set(p=0.5).png == first
    assert widget.figure is figure


def test_a_value_error_becomes_a_sentence_and_the_widget_recovers():
    widget = coin().set(p=0)
    assert widget.sentence == "These settings have no answer: the coin never lands heads."
    assert widget.set(p=1).sentence == "Ann waits 1 tosses."


def test_a_bug_is_not_dressed_up_as_a_sentence():
    with pytest.raises(ZeroDivisionError):
        widgets.Explorer(lambda ax: 1 / 0, {}, alt="Nothing")


def test_the_sentence_stays_text():
    assert "&lt;b&gt;Bo" in coin().set(name="<b>Bo</b>").children[2].value


def test_dollars_in_a_label_are_kept_from_mathjax():
    label = "$5 or $6"
    for control in (
        widgets.slider(label, 1, 0, 2),
        widgets.choice(label, "ab"),
        widgets.toggle(label),
        widgets.Player(label, 3).slider,
    ):
        assert control.description == r"\$5 or \$6"
    assert widgets.GridEditor("SG", label=label).children[0].value == r"\$5 or \$6"


@pytest.mark.parametrize("value", [0.02, 0.48, -0.3, 1.7])
def test_a_slider_keeps_a_value_between_its_steps_or_beyond_its_ends(value):
    given, typed = (widgets.slider("p", first, 0, 1, 0.05) for first in (value, 0.5))
    typed.box.value = value
    for control in given, typed:
        control.slider.value += 1e-16  # A browser sends its own rounding back.
        assert control.value == control.box.value == value
    assert given.slider.value == pytest.approx(value, abs=0.025)
    given.slider.value = 0.1 + 0.05
    assert given.value == given.box.value == 0.15


def test_a_slider_of_whole_numbers_grows_to_its_value_and_then_keeps_to_its_range():
    control = widgets.slider("k", 23, 0, 10, 5)
    assert (control.value, control.max) == (23, 25)
    control.box.value = 99
    assert control.value == 25
    for bad in 26, -1, 2.5:
        with pytest.raises(ValueError, match="k is"):
            control.value = bad


def test_a_slow_move_says_so_until_it_is_done():
    said, noticed = [], threading.Event()

    def draw(ax, slow):
        return "Done." if slow and noticed.wait(60) else "Quick."

    widget = widgets.Explorer(draw, {"slow": widgets.toggle("slow")}, alt="Nothing")
    widget.children[2].observe(lambda change: (said.append(change.new), noticed.set()), "value")
    widget.set(slow=True)
    assert [BeautifulSoup(html, "html.parser").text for html in said] == ["Working…", "Done."]


def test_a_reader_without_a_kernel_gets_the_picture_and_the_sentence():
    widget = coin().set(p=0.1)
    data, metadata = widget._repr_mimebundle_()
    assert data["text/plain"] == "Ann waits 10 tosses."
    assert base64.b64decode(data["image/png"]) == widget.png
    assert metadata["image/png"]["alt"] == 'A "line". Ann waits 10 tosses.'
    assert data["application/vnd.jupyter.widget-view+json"]["model_id"] == widget.model_id


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"q": 1}, "no control 'q'"), ({"p": np.nan}, "heads"), ({"name": "Cy"}, "'Cy'")],
)
def test_a_setting_that_no_control_can_take_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        coin().set(**settings)


def test_a_drawing_may_shorten_its_own_player():
    player = widgets.Player("sweep", high=9)

    def draw(ax, sweep, last):
        player.max = last
        return f"Sweep {min(sweep, last)}."

    controls = {"sweep": player, "last": widgets.slider("last", 9, 0, 20)}
    widget = widgets.Explorer(draw, controls, alt="Nothing")
    player.slider.value = 7
    assert widget.sentence == "Sweep 7."
    assert (widget.set(last=3).sentence, player.value) == ("Sweep 3.", 3)
    assert widget.set(last=20).set(sweep=15).sentence == "Sweep 15."


def test_clicks_paint_and_a_second_click_undoes():
    editor = widgets.GridEditor("S..\n..G", ["block", "start", "goal", "hole", "wall right"])
    editor.buttons[0, 1].click()
    editor.brush.value = "start"
    editor.buttons[1, 0].click()
    editor.paint((0, 2), "hole")
    editor.paint((1, 1), "wall right")
    plan = editor.value
    assert (plan.start, plan.goals, plan.holes) == ((1, 0), ((1, 2),), ((0, 2),))
    assert np.argwhere(~plan.free).tolist() == [[0, 1]]
    assert np.argwhere(plan.wall_right).tolist() == [[1, 1]]
    assert "".join(button.description for button in editor.buttons.values()) == " ■HS G"
    assert editor.buttons[0, 1].tooltip == "row 0, column 1: block"
    editor.paint((0, 1), "block")
    editor.paint((1, 1), "wall right")
    assert editor.value.free.all() and not editor.value.wall_right.any()


@pytest.mark.parametrize("brush", ["block", "start", "goal", "hole", "wall below"])
@pytest.mark.parametrize("cell", [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4)])
def test_a_second_click_undoes_the_first_whatever_it_covered(brush, cell):
    editor = widgets.GridEditor("S.#HG\n.....", ["block", "start", "goal", "hole", "wall below"])
    before = editor.value.to_text()
    editor.paint(cell, brush)
    editor.paint(cell, brush)
    assert editor.value.to_text() == before


def test_a_mark_with_no_brush_cannot_be_lost():
    editor = widgets.GridEditor("S.G")
    editor.paint((0, 0))
    editor.paint((0, 2))
    assert editor.value.free.all() and editor.value.goals == ((0, 2),)
    with pytest.raises(ValueError, match="not on the 1×3 grid"):
        editor.paint((1, 0))


def test_a_large_grid_is_edited_by_row_and_column():
    editor = widgets.GridEditor("S.G")
    editor.value = LARGE.layout.map
    editor.row.value, editor.column.value = 99, 7
    editor.apply.click()
    assert editor.buttons == {}
    assert np.argwhere(~editor.value.free).tolist() == [[59, 7]]
