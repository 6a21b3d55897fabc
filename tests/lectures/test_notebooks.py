"""How the notebooks are saved. nbval checks that they run and print the same again."""

import ast
import json
import re
from importlib import import_module
from inspect import getsource
from operator import attrgetter
from runpy import run_path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from course_files import HOMEWORK, LECTURES, ROOT, SOLUTIONS, short_name
from IPython.core.inputtransformer2 import TransformerManager
from nbconvert.filters import markdown2html_mistune

from sspkit.course.notebook_files import WIDGET, is_folded, read_notebook
from sspkit.course.publishing.pages import read_for_print
from sspkit.course.publishing.slides import SLIDE_TYPES


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=short_name)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def syntax(cell):
    return list(ast.walk(ast.parse(TransformerManager().transform_cell(cell.source))))


def asserts(cell):
    return [node for node in syntax(cell) if isinstance(node, ast.Assert)]


def test_the_lectures_are_numbered_in_turn_and_all_but_the_first_have_homework():
    names = [path.name for path in LECTURES]
    assert [name[:3] for name in names] == [f"{n:02}_" for n in range(max(len(names), 13))]
    assert [path.name for path in HOMEWORK] == [path.name for path in SOLUTIONS] == names[1:]


@each(LECTURES + SOLUTIONS)
def test_saved_clean_from_one_run(path):
    advice = f"run: sspkit rerun {short_name(path)}"
    notebook = read_notebook(path)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1)), advice
    assert notebook.metadata.kernelspec.name == "python3", advice
    assert "widgets" not in notebook.metadata, advice
    assert not any("execution" in cell.metadata for cell in notebook.cells), advice
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr", output.text


@each(LECTURES + SOLUTIONS)
def test_no_cell_is_hidden_from_nbval(path):
    marker = r"nbval.(skip|ignore)|pytest.validate.ignore|raises.exception|skip.execution"
    for cell in code_cells(read_notebook(path)):
        assert not re.search(marker, json.dumps([cell.source, cell.metadata]), re.I), cell.source


@each(LECTURES)
def test_every_cell_has_a_slide_type(path):
    cells = read_notebook(path).cells
    for cell in cells:
        assert cell.metadata.get("slideshow", {}).get("slide_type") in SLIDE_TYPES, cell.source
    assert cells[0].metadata.slideshow.slide_type == "slide"


@each(LECTURES)
def test_one_cell_holds_the_example_and_others_are_tried(path):
    cells = code_cells(read_notebook(path))
    assert sum("parameters" in cell.metadata.get("tags", ()) for cell in cells) == 1
    examples = run_path(str(ROOT / f"tests/lectures/examples_{path.name[:2]}.py"))
    assert len(examples["EXAMPLES"]) >= 3
    assert examples["REFUSED"]


@each(LECTURES)
def test_at_most_a_quarter_of_the_code_on_show_is_in_cells_that_assert(path):
    def lines(cells):
        return sum(bool(line.strip()) for cell in cells for line in cell.source.splitlines())

    shown = [cell for cell in code_cells(read_notebook(path)) if not is_folded(cell)]
    assert lines(filter(asserts, shown)) <= lines(shown) / 4


@each(LECTURES)
def test_an_assert_says_what_failed_and_a_folded_cell_what_it_does(path):
    for cell in code_cells(read_notebook(path)):
        assert [ast.unparse(node) for node in asserts(cell) if node.msg is None] == []
        assert cell.source.startswith("# ") or not is_folded(cell), cell.source


@each(LECTURES)
def test_only_public_names_are_imported(path):
    packages = ["sspkit.plots", "sspkit.symbolic", "sspkit.widgets", "sspkit.worlds"]
    public = {"sspkit", *packages}
    public |= {f"{home}.{name}" for home in public for name in import_module(home).__all__}
    for cell in code_cells(read_notebook(path)):
        for node in syntax(cell):
            if isinstance(node, ast.Import | ast.ImportFrom):
                stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = {stem + alias.name for alias in node.names}
                assert {name for name in names if name.startswith("sspkit")} <= public


def test_every_source_that_a_lecture_offers_is_there():
    prose = "".join(cell.source for path in LECTURES for cell in read_notebook(path).cells)
    names = re.findall(r"`ssp\.([\w.]+)\?\?`", prose)
    assert len(names) == prose.count("??`") - 1  # Lecture 00 also shows the bare marks.
    for name in names:
        assert "def " in getsource(attrgetter(name)(import_module("sspkit"))), name


@each(LECTURES + SOLUTIONS)
def test_widgets_store_a_picture_and_pictures_have_alt_text(path):
    for output in outputs(read_notebook(path)):
        if WIDGET in output.get("data", {}):
            assert "image/png" in output.data, output.data["text/plain"]
    for cell in code_cells(read_for_print(path)):
        html = "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)
        for picture in BeautifulSoup(html, "html.parser").select("img"):
            assert picture.get("alt"), cell.source


@each(LECTURES + HOMEWORK + SOLUTIONS)
def test_relative_links_work_in_a_students_copy(path):
    prose = [cell.source for cell in read_notebook(path).cells if cell.cell_type == "markdown"]
    page = BeautifulSoup("".join(map(markdown2html_mistune, prose)), "html.parser")
    for tag in page.select("a[href], img[src]"):
        link = urlsplit(tag.get("href") or tag["src"])
        if link.scheme or not link.path:
            continue
        target = (path.parent / unquote(link.path)).resolve()
        assert target.exists(), link.path
        assert any(target.is_relative_to(ROOT / top) for top in ("notebooks", "data")), link.path
        if path not in SOLUTIONS:
            assert not target.is_relative_to(ROOT / "notebooks/solutions"), link.path
