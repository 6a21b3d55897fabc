"""The widget of lecture 12, on ordinary mazes and on half-drawn ones."""

import random

import pytest

from sspkit import widgets, worlds
from sspkit.plots.style import drawn


@pytest.fixture(scope="module")
def designer():
    return widgets.maze_designer()


@pytest.mark.parametrize(
    ("plan", "noise", "hole_cost", "said"),
    [
        ("S.G", 0.5, 50, "100% of episodes. Every episode ends: mean 4.0 steps"),
        ("SG", 1, 50, "mean 2.0 steps"),
        ("HS...G", 0, 0, "in 0% of episodes. Every episode ends: mean 1.0 steps"),
        ("HS...G", 0, 0, "raise its cost"),
        ("HS...G", 0, 5, "100% of episodes. Every episode ends: mean 4.0 steps"),
        ("S.G#.", 0, 200, "mean 2.0 steps"),
        ("..G", 0.2, 50, "no start"),
        ("G", 0.2, 50, "no start"),
        ("S.H", 0.2, 50, "no goal"),
        ("...", 0.2, 50, "no goal"),
        ("S.#G", 0.2, 50, "no route"),
        ("S.HG", 0.2, 50, "no route"),
        ("##", 0.2, 50, "every cell of the map is blocked"),
    ],
)
def test_the_sentence(designer, plan, noise, hole_cost, said):
    assert said in designer.set(plan=plan, noise=noise, hole_cost=hole_cost).sentence


def test_clicks_close_and_open_a_way(designer):
    editor = designer.set(plan="S.G\n...", noise=0).controls["plan"]
    editor.paint((0, 1), "block")
    assert "mean 4.0 steps" in designer.sentence
    editor.paint((1, 0), "wall right")
    assert "no route" in designer.sentence and not designer.axes[1].has_data()
    (arrows,) = drawn(designer.axes[0], "arrows")
    assert len(arrows.get_paths()) == 2  # only the two cells on the goal's side
    editor.paint((0, 1), "block")
    assert "mean 2.0 steps" in designer.sentence and designer.axes[1].has_data()


def drawing(plan):
    """All that a map holds, except walls on the border, which change nothing."""
    inner = plan.wall_right[:, :-1].tolist(), plan.wall_below[:-1].tolist()
    return plan.free.tolist(), inner, plan.start, set(plan.goals), set(plan.holes)


def test_whatever_is_drawn_comes_back(tmp_path):
    file, rng = tmp_path / "mine.txt", random.Random(0)
    editor = widgets.maze_designer("S..\n..G", file=file).controls["plan"]
    assert not file.exists()  # Nothing has been drawn yet.
    for _ in range(40):
        editor.paint((rng.randrange(2), rng.randrange(3)), rng.choice(editor.brushes))
        assert drawing(worlds.read_map(file)) == drawing(editor.value)
    again = widgets.maze_designer(file=file)
    assert drawing(again.settings["plan"]) == drawing(editor.value)
    assert again.sentence.endswith("kept in mine.txt.")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("text", ["##", "..", "S\n."])
def test_a_half_drawn_maze_comes_back(tmp_path, text):
    widgets.maze_designer("SG", file=tmp_path / "mine.txt").set(plan=text)
    again = widgets.maze_designer("SG", file=tmp_path / "mine.txt")
    assert again.settings["plan"].to_text() == text + "\n"


def test_a_failed_save_is_reported_and_tried_again(tmp_path):
    file = tmp_path / "later" / "mine.txt"
    designer = widgets.maze_designer("S.G", file=file)
    assert "NOT be saved" in designer.set(plan="S#G").sentence
    assert "NOT be saved" in designer.set(plan="S..G").sentence
    file.parent.mkdir()
    assert "is kept" in designer.set(noise=0.5).sentence
    assert file.read_text(encoding="utf-8") == "S..G\n"


@pytest.mark.parametrize(("name", "said"), [("notes.txt", "notes.txt"), ("map.csv", r"\.txt")])
def test_another_file_is_left_alone(tmp_path, name, said):
    (tmp_path / name).write_text("Buy milk!", encoding="utf-8")
    with pytest.raises(ValueError, match=said):
        widgets.maze_designer(file=tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8") == "Buy milk!"
