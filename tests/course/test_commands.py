"""sspkit copy, lab and rerun, the finding of data files, and run.py."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from course_files import HOMEWORK, LECTURES, ROOT, write_notebook
from nbformat.v4 import new_code_cell

from sspkit.course.cli import main
from sspkit.course.lab import FIRST_LECTURE, course_to_open
from sspkit.course.notebook_files import read_notebook
from sspkit.datasets import data_path

DATA = min(path.name for path in ROOT.glob("data/[!.]*"))


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_copy_has_solutions_only_on_request():
    assert main(["copy", "my course"]) == 0
    assert len(list(Path("my course").rglob("*.ipynb"))) == len(LECTURES + HOMEWORK)
    assert not Path("my course/notebooks/solutions").exists()
    assert main(["copy", "my course", "--solutions"]) == 0
    assert Path("my course/notebooks/solutions", HOMEWORK[0].name).is_file()


def test_copying_again_keeps_work_and_restores_what_is_missing(capsys):
    main(["copy", "."])
    Path(FIRST_LECTURE).write_text("my work")
    Path("data", DATA).unlink()
    capsys.readouterr()

    assert main(["copy", "."]) == 0
    assert Path(FIRST_LECTURE).read_text() == "my work"
    assert Path("data", DATA).read_bytes() == (ROOT / "data" / DATA).read_bytes()
    said = capsys.readouterr().out
    assert "New files: 1." in said
    assert str(Path(FIRST_LECTURE)) in said


def test_copying_on_to_a_file_is_refused(capsys):
    Path("essay").write_text("my work")
    assert main(["copy", "essay"]) == 1
    assert "essay is a file" in capsys.readouterr().err
    assert Path("essay").read_text() == "my work"


def test_lab_opens_the_course_that_it_is_in_and_copies_anywhere_else(tmp_path, monkeypatch):
    for folder in ("notebooks", "data"):  # Some other project's.
        Path(folder).mkdir()
    copy = course_to_open(None)
    assert copy == tmp_path / "sspkit-course"
    assert (copy / FIRST_LECTURE).is_file()
    for course in (copy, ROOT):
        monkeypatch.chdir(course / "notebooks")
        assert course_to_open(None) == course
    assert course_to_open(tmp_path / "named") == tmp_path / "named"


def test_lab_refuses_widgets_that_it_cannot_show(monkeypatch, capsys):
    monkeypatch.setattr("sspkit.course.lab.version", {"ipywidgets": "7.7.1"}.get)
    assert main(["lab"]) == 1
    assert "--upgrade ipywidgets" in capsys.readouterr().err


@pytest.mark.parametrize("place", [".", "notebooks", "notebooks/homework", "notebooks/solutions"])
def test_data_comes_from_the_copy_that_one_works_in(place, tmp_path, monkeypatch):
    assert data_path(DATA) == ROOT / "data" / DATA
    main(["copy", ".", "--solutions"])
    Path("data/mine.txt").write_text("S.G")
    monkeypatch.chdir(place)
    assert data_path(DATA) == tmp_path / "data" / DATA
    assert data_path("mine.txt").read_text() == "S.G"
    (tmp_path / "data" / DATA).unlink()
    assert data_path(DATA) == ROOT / "data" / DATA


@pytest.mark.parametrize("name", ["nowhere.txt", "", "../pyproject.toml"])
def test_an_unknown_data_file_lists_those_that_exist(name):
    with pytest.raises(ValueError, match=f"no data file.*{DATA}"):
        data_path(name)


def test_rerun_saves_one_clean_run():
    stale = new_code_cell("print(6 * 7)", execution_count=9, metadata={"execution": {"a": "b"}})
    widget = new_code_cell("import ipywidgets\nipywidgets.IntSlider()")
    path = write_notebook(Path("a.ipynb"), stale, widget)
    assert main(["rerun", "a.ipynb"]) == 0
    notebook = read_notebook(path)
    nbformat.validate(notebook)
    assert [cell.execution_count for cell in notebook.cells] == [1, 2]
    assert notebook.cells[0].outputs[0].text == "42\n"
    assert notebook.cells[0].metadata == {}
    assert "widgets" not in notebook.metadata


def test_rerun_leaves_a_failing_notebook_as_it_was(capsys):
    path = write_notebook(Path("a.ipynb"), new_code_cell("1 + 1"), new_code_cell("1 / 0"))
    before = path.read_bytes()
    assert main(["rerun", "a.ipynb"]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b'{"nbformat": 4}', b"x = 1", b"\x89PNG"])
def test_a_file_that_is_no_notebook_is_named(content, capsys):
    Path("a.ipynb").write_bytes(content)
    assert main(["rerun", "a.ipynb"]) == 1
    assert "a.ipynb is not a notebook" in capsys.readouterr().err


def test_the_command_starts_without_its_heavy_tools():
    ask = "import sys, sspkit.course.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", ask], text=True).split()
    assert not {"jupyterlab", "matplotlib", "nbconvert", "nbgrader", "sympy"} & set(loaded)


def test_run_py_installs_again_only_when_it_must(tmp_path, monkeypatch):
    for name in ("run.py", "pyproject.toml"):
        shutil.copy(ROOT / name, name)
    Path(".venv").mkdir()
    install = runpy.run_path(str(tmp_path / "run.py"))["install"]
    installed, exit_code = [], 1
    monkeypatch.setattr(subprocess, "call", lambda pip, cwd: installed.append(pip[-1]) or exit_code)

    with pytest.raises(SystemExit, match="pip could not finish"):
        install("test")
    exit_code = 0
    for extra in ("book", None, "test", "test", "book"):
        install(extra)
    assert installed == [".[test]", ".[book]", ".[test]"]

    Path("pyproject.toml").write_text("# changed")
    install(None)
    install("test")
    assert installed[3:] == [".", ".[test]"]
