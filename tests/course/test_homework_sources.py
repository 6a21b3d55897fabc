"""From a source to a handout, and from an old handout to marks."""

import json
import re
import runpy
import shutil
import sys

import nbformat
import numpy as np
import pytest
from course_files import ROOT
from homework_runs import run
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import sspkit as ssp
from sspkit import worlds
from sspkit.course.cli import main
from sspkit.course.notebook_files import read_notebook
from sspkit.course.sources import load_source

NAME = "40_mine.ipynb"
PICTURE = {"image/png": "AAAA"}


def exercise(name, points, answer):
    hints = (
        "A nudge.\n<!-- BEGIN MARK SCHEME -->\n![](attachment:why.png)\n<!-- END MARK SCHEME -->"
    )
    return [
        new_markdown_cell(f"## Exercise 9: Mine\n\n*{points} points, about 35 minutes.*"),
        new_code_cell(answer, metadata={"tags": ["mine"]}),
        new_code_cell(f'hw.check("{name}")'),
        new_markdown_cell(
            f"![](attachment:a%20b.png) {hints}",
            attachments={"a b.png": PICTURE, "why.png": PICTURE},
        ),
    ]


@pytest.fixture
def mine(tmp_path):
    """A lecturer's own homework, outside any course, with the manual's script."""
    folder = tmp_path / "solutions"
    folder.mkdir()
    script = re.search("```python\n(.*?)```", (ROOT / "docs/exercises.md").read_text("utf-8"), re.S)
    (folder / NAME).with_suffix(".py").write_text(script[1], encoding="utf-8")
    cells = [
        new_markdown_cell("# Homework 40\n\nThere are no exercises, worth 0 points; allow ages."),
        new_code_cell("import numpy as np"),
        *exercise(
            "two_steps",
            3,
            "def two_steps(G):\n    ### BEGIN SOLUTION\n    return G @ G\n    ### END SOLUTION",
        ),
        *exercise(
            "wait",
            2,
            "p = 0.25\n### BEGIN SOLUTION\nwait = 1 / p, (1 - p) / p**2\n### END SOLUTION",
        ),
        new_code_cell("hw.progress()"),
    ]
    nbformat.write(new_notebook(cells=cells, metadata={"authors": ["Me"]}), folder / NAME)
    return folder


def change(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def test_one_command_makes_a_handout_that_works_alone(mine, capsys):
    command, target = ["homework", "--solutions", str(mine)], mine.with_name("homework") / NAME
    assert main(command) == 0
    change(mine / NAME, "p = 0.25", "p = 0.5")
    assert main(command) == 0
    shutil.rmtree(mine)

    handout = read_notebook(target)
    cells = {cell.id: cell for cell in handout.cells}
    assert "2 exercises, worth 5 points; allow about 1 hour 10 minutes." in handout.cells[0].source
    assert cells["wait-statement"].source.startswith("## Exercise 2: Mine")
    assert (handout.metadata.authors, cells["wait"].metadata.tags) == (["Me"], ["mine"])
    assert list(cells["wait-hints"].attachments) == ["a b.png"]
    assert "G @ G" not in target.read_text("utf-8")

    names = run(handout.cells)
    names.update(wait=(2, 2**0.5), two_steps=lambda G: G**2)
    names["hw"].check("wait")
    names["hw"].check("two_steps")
    shown = capsys.readouterr().out
    assert "partly right (1 of 2 points)\nSquare it." in shown
    assert "That squares each entry." in shown


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (f"homework/{NAME}", "wait = ...", "wait = 1", "someone's work"),
        (f"solutions/{NAME}", "*2 points", "Two points", "needs four cells"),
        (f"solutions/{NAME}", "hw.check(", "print(", "two_steps needs one entry"),
        (f"solutions/{NAME}", "END SOLUTION", "END", "not one of a known pair"),
        (f"solutions/{NAME}", "BEGIN MARK SCHEME", "Begin mark scheme", "not one of a known pair"),
        (f"solutions/{NAME}", "p = 0.25", "p = 0", "worked answer fails.*ZeroDivisionError"),
        (f"solutions/{NAME}", "G @ G", "G.dot(G)", "not in the worked answer"),
        ("solutions/40_mine.py", "cases=cases", "cases=cases, truth=abs", "worked answer fails"),
        ("solutions/40_mine.py", "import Exp", "import exp", "40_mine.py: ImportError"),
    ],
)
def test_generation_stops_rather_than_lose_work_or_mislead(mine, file, old, new, cause):
    load_source(40, mine).publish()
    change(mine.parent / file, old, new)
    before = {path: path.read_bytes() for path in mine.parent.rglob("*.ipynb")}
    with pytest.raises(ValueError, match=cause):
        load_source(40, mine).publish()
    assert {path: path.read_bytes() for path in mine.parent.rglob("*.ipynb")} == before


def test_a_mistake_is_recorded_from_the_whole_of_its_cell(mine):
    change(mine / NAME, "(1 - p) / p**2", "0\\nif p:\\n    wait = 1 / p, (1 - p) / p**2")
    edit = 'edit={"p**2": "p"}'
    change(mine / "40_mine.py", "lambda right: [right[0], right[1] ** 0.5]", edit)
    check = load_source(40, mine).checks()["wait"]
    assert check.verdict(check.question.attempt({"wait": (4, 3)})).mistake == "root"


def test_an_answer_cell_may_try_its_function_out(mine):
    change(mine / NAME, "G @ G", "G @ G.T.T")
    change(
        mine / NAME,
        "    ### END SOLUTION",
        "    ### END SOLUTION\\nnp.ones((3, 2)) @ np.eye(2).T @ np.ones((2, 3))",
    )
    check = load_source(40, mine).checks()["two_steps"]
    assert check.verdict(check.question.attempt({"two_steps": lambda G: G @ G.T})).mistake == (
        "transposed"
    )


def test_an_exercise_that_was_handed_out_keeps_its_name(mine):
    load_source(40, mine).publish()
    for path in mine.glob("40_*"):
        path.write_text(path.read_text("utf-8").replace("two_steps", "twice"), encoding="utf-8")
    with pytest.raises(ValueError, match="two_steps, which would vanish"):
        load_source(40, mine).publish()


def test_a_source_leaves_no_reference_to_be_imported(monkeypatch):
    for name in "common", "random_models":  # Collecting their doctests has imported them.
        monkeypatch.delitem(sys.modules, name, raising=False)
    load_source(1)
    assert not {"common", "random_models"} & sys.modules.keys()


def test_a_notebook_answered_under_release_0_1_0_runs_and_keeps_its_marks(capsys):
    old = read_notebook(ROOT / "tests/homework/answered_0.1.0.ipynb")
    assert "16 of 19 automatic points" in old.cells[-1].outputs[0].data["text/plain"]
    names = run(old.cells)
    names["hw"].progress()
    assert "Homework 06: 18 of 19 automatic points" in capsys.readouterr().out  # Two parts count.
    checks = load_source(6).checks(seed=7).values()
    assert sum(check.verdict(check.question.attempt(names)).score for check in checks) == 18


def test_every_exercise_of_release_0_1_0_keeps_its_name_and_points():
    for number, points in json.loads(
        (ROOT / "tests/homework/points_0.1.0.json").read_bytes()
    ).items():
        cells = load_source(number).notebook.cells
        worth = {
            cell.id.removesuffix("-check"): cell.metadata.nbgrader.points
            for cell in cells
            if cell.metadata.nbgrader.grade
        }
        assert points.items() <= worth.items()


@pytest.mark.parametrize("seed", range(5))
def test_every_state_of_a_random_model_can_end(seed):
    models = runpy.run_path(str(ROOT / "notebooks/solutions/random_models.py"))
    rng = np.random.default_rng(seed)
    mazes = [worlds.maze(models["maze_map"](rng, *shape)) for shape in models["SHAPES"]]
    for mdp in mazes + [models["labelled_mdp"](rng, size) for size in models["SIZES"]]:
        matrix = ssp.induced_chain(mdp, ssp.Policy.uniform(mdp)).matrix.toarray()
        assert np.linalg.matrix_power(matrix, len(matrix))[:, -1].min() > 0


def test_a_table_of_the_practice_results_earns_nothing_in_marking():
    source = load_source(6)
    practice, marking = source.checks()["bracket"], source.checks(seed=7)["bracket"]
    table = dict(
        zip((str(list(c.values())) for c in practice.question.cases), practice.wants, strict=True)
    )
    names = {"bracket": lambda *inputs: table.get(str(list(inputs)))}
    assert [c.verdict(c.question.attempt(names)).score for c in (practice, marking)] == [3, 0]
