"""`sspkit publish`. tests/colab installs from its folder, and runs the notebooks."""

import importlib.util
import re
import shutil
import subprocess
import zipfile
from unittest.mock import Mock

import nbformat
import pytest
from classroom import FULL, HANDOUT, LECTURE, SOLUTION, from_colab, grade, rows_of, write_folder
from course_files import HOMEWORK, LECTURES, ROOT
from published import OFFLINE, answered, publish

from sspkit.course.cli import main
from sspkit.course.homework_format import checks_word, unpublished
from sspkit.course.marking.gradebook import opened
from sspkit.course.notebook_files import WIDGET, is_folded, read_notebook
from sspkit.course.publishing import standalone

URL = "https://mathematics.example.org/~someone/teaching/stochastic-shortest-paths/autumn"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return publish(URL, tmp_path_factory.mktemp("site"))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A lecturer's clone, with one lecture and its homework."""
    packaging = ROOT / "pyproject.toml", ROOT / "sspkit/course/reopening.json"
    for path in (*packaging, LECTURE, HANDOUT, SOLUTION):
        (tmp_path / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / path.relative_to(ROOT))
    monkeypatch.setattr(standalone, "ORIGINALS", tmp_path)
    monkeypatch.chdir(tmp_path)
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)
    return tmp_path


def test_the_folder_has_the_wheel_and_the_notebooks_and_nothing_else(site):
    (wheel,) = site.glob("sspkit-*.whl")
    wanted = {site / path.relative_to(ROOT / "notebooks") for path in LECTURES + HOMEWORK}
    assert {path for path in site.rglob("*") if path.is_file()} == wanted | {wheel}


@pytest.mark.parametrize("original", LECTURES + HOMEWORK, ids=lambda path: path.name[:2])
def test_a_notebook_needs_none_beside_it(site, original):
    path = site / original.relative_to(ROOT / "notebooks")
    notebook, before = read_notebook(path), read_notebook(original)
    nbformat.validate(notebook)
    assert checks_word(notebook) == checks_word(before)
    assert WIDGET not in path.read_text(encoding="utf-8")
    assert f"{URL}/{next(site.glob('*.whl')).name}" in notebook.cells[0].source
    assert unpublished(notebook.cells[0].source) == ""
    for cell in notebook.cells:
        as_form = cell.metadata.get("cellView") == "form" and cell.source.startswith("# @title ")
        assert as_form == is_folded(cell)
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\(([^\s()]+\.ipynb)", prose)
    assert links
    assert all(link.startswith(URL) and (site / link[len(URL) + 1 :]).is_file() for link in links)


def run_set_up(site, monkeypatch, present, exit_code=0):
    """What the first cell asks pip for, where only these modules are present."""
    source = read_notebook(site / LECTURE.name).cells[0].source
    pip = Mock(return_value=Mock(returncode=exit_code, stderr="404 Not Found"))
    monkeypatch.setattr(subprocess, "run", pip)
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name in present and Mock())
    exec(source, {})
    return [word for call in pip.call_args_list for word in call.args[0]]


def test_the_first_cell_installs_only_what_is_missing(site, monkeypatch):
    assert run_set_up(site, monkeypatch, {"sspkit"}) == []
    assert "pygame-ce" in run_set_up(site, monkeypatch, set())
    assert "pygame-ce" not in run_set_up(site, monkeypatch, {"pygame"})
    with pytest.raises(RuntimeError, match=r"could not be installed\.\n404"):
        run_set_up(site, monkeypatch, set(), exit_code=1)


def test_what_colab_saves_is_marked_like_any_other(site, tmp_path):
    files = {
        "plain.ipynb": answered(ROOT / "notebooks"),
        "colab.ipynb": from_colab(answered(site)),
        "blank.ipynb": from_colab((site / "homework" / HANDOUT.name).read_bytes()),
        "lecture.ipynb": from_colab((site / LECTURE.name).read_bytes()),
    }
    grade(write_folder(tmp_path, files))
    assert rows_of(tmp_path / "grades.csv")["colab.ipynb"]["score"] == str(FULL)
    with opened(tmp_path / "grades.csv") as book:
        assert book.submissions["colab.ipynb"] == book.submissions["plain.ipynb"]
        assert book.submissions["lecture.ipynb"].notes == ["this is a lecture"]
        plain, colab, blank = (
            {
                name: [cell.source for cell in cells]
                for name, cells in book.whole(file).added.items()
            }
            for file in list(files)[:3]
        )
    assert colab == plain
    assert not any(blank.values())


def test_links_in_a_github_repository_open_in_colab(clone, capsys):
    assert main(["publish", "https://github.com/owner/ssp/tree/main/autumn/"]) == 0
    colab = f"https://colab.research.google.com/github/owner/ssp/blob/main/autumn/{LECTURE.name}"
    assert colab in capsys.readouterr().out
    set_up, title = read_notebook(clone / "build/published/homework" / HANDOUT.name).cells[:2]
    assert "'https://raw.githubusercontent.com/owner/ssp/main/autumn/sspkit-" in set_up.source
    assert f"]({colab})" in title.source


def test_marks_and_submissions_stay_out_of_the_wheel(clone):
    (clone / "notebooks/class").mkdir()
    for name in ("grades.csv", "homework/grades.csv", "class/ada.ipynb"):
        shutil.copy(SOLUTION, clone / "notebooks" / name)
    assert [main(["publish", URL]) for _ in range(2)] == [0, 0]
    with zipfile.ZipFile(next(clone.glob("build/published/*.whl"))) as wheel:
        packed = {name.partition("/notebooks/")[2] for name in wheel.namelist()}
    assert packed == {"", LECTURE.name, f"homework/{HANDOUT.name}"}


@pytest.mark.parametrize("place", ["homework/" + HANDOUT.name, "Copy.ipynb"])
@pytest.mark.parametrize("marker", [b"BEGIN SOLUTION", b"mine"])
def test_answers_are_not_published(clone, capsys, place, marker):
    work = answered(ROOT / "notebooks").replace(b"BEGIN SOLUTION", marker)
    (clone / "notebooks" / place).write_bytes(work)
    assert main(["publish", URL]) == 1
    assert "move it away first" in capsys.readouterr().err
    assert not (clone / "build").exists()


@pytest.mark.parametrize("out", [".", "notebooks", "notebooks/solutions"])
def test_a_folder_of_other_notebooks_is_left_alone(clone, capsys, out):
    assert main(["publish", URL, "--out", out]) == 1
    assert "give another --out" in capsys.readouterr().err
    assert (clone / "notebooks" / LECTURE.name).read_bytes() == LECTURE.read_bytes()


@pytest.mark.parametrize(
    "url", ["", "example.org/ssp", "C:\\site", "https://github.com/a/b", "https://example.org/?d=1"]
)
def test_an_address_that_serves_no_folder_is_refused(clone, capsys, url):
    assert main(["publish", url]) == 1
    assert "not a folder on the web" in capsys.readouterr().err
