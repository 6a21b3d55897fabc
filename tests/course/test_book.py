"""The book, built once as a reader would get it, and read with no network."""

import shutil
from importlib import import_module

import pytest
from browsing import formula_faults, local_page
from bs4 import BeautifulSoup
from course_files import HOMEWORK, LECTURES, ROOT, short_name, write_notebook
from nbformat.v4 import new_markdown_cell

from sspkit.course.notebook_files import WIDGET, is_folded, read_notebook
from sspkit.course.publishing.book import build_book

MANUAL = sorted(ROOT.glob("docs/**/*.md"))


@pytest.fixture(scope="module")
def book(tmp_path_factory, npm):
    out = tmp_path_factory.mktemp("book")
    build_book(out, offline=True)
    return out


def page_of(book, source):
    return book / source.relative_to(ROOT).with_suffix(".html")


def parse(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def test_the_contents_list_every_page_and_there_are_no_solutions(book):
    front = book / "docs/index.html"
    listed = {(front.parent / link["href"]).resolve() for link in parse(front).select("article a")}
    assert listed | {front} >= {page_of(book, source) for source in LECTURES + HOMEWORK + MANUAL}
    assert [*book.rglob("solutions"), *book.rglob("*.ipynb"), *book.glob("_modules/*/course")] == []
    for source in HOMEWORK:
        assert "BEGIN SOLUTION" not in parse(page_of(book, source)).get_text()


@pytest.mark.parametrize("lecture", LECTURES, ids=short_name)
def test_figures_and_widgets_arrive_as_described_pictures(lecture, book):
    outputs = [
        output for cell in read_notebook(lecture).cells for output in cell.get("outputs", ())
    ]
    stored = [output.data for output in outputs if "data" in output]
    page = parse(page_of(book, lecture))
    pictures = page.select(".cell_output img")
    assert len(pictures) >= sum("image/png" in data for data in stored) > 0
    assert all(" " in picture["alt"] for picture in pictures)

    sentences = page.select("img + .widget-sentence")
    assert len(sentences) == sum(WIDGET in data for data in stored) > 0
    assert all(sentence.get_text().endswith(".") for sentence in sentences)
    assert "<Figure size" not in page.get_text()


@pytest.mark.parametrize("page", ["library", "worlds", "symbolic", "plots", "widgets"])
def test_the_reference_has_every_public_function_and_class(page, book):
    module = import_module("sspkit" if page == "library" else f"sspkit.{page}")
    public = {name for name in module.__all__ if callable(getattr(module, name))}
    described = {tag["id"] for tag in parse(book / f"docs/api/{page}.html").select("dt[id]")}
    assert described >= {f"{module.__name__}.{name}" for name in public} != set()


@pytest.mark.parametrize("lecture", LECTURES, ids=short_name)
def test_folded_cells_hide_their_code_and_show_their_output(lecture, book):
    folded = [cell for cell in read_notebook(lecture).cells if is_folded(cell)]
    page = parse(page_of(book, lecture))
    assert len(page.select("details:not([open]) .cell_input")) == len(folded)
    assert not page.select("details .cell_output")


#: Formulas and tables that pass the edge of what holds them, where no shadow says so.
CUT_OFF = """() => [...document.querySelectorAll("article :is(mjx-container > svg, table)")]
    .filter((wide) => {
        let frame = wide.closest("div");
        while (getComputedStyle(frame).overflowX === "visible" && !frame.matches("article"))
            frame = frame.parentElement;
        const style = getComputedStyle(frame);
        const signed = style.overflowX === "auto" && style.backgroundAttachment.includes("local");
        const inner = wide.getBoundingClientRect(), outer = frame.getBoundingClientRect();
        return inner.left < outer.left - 1 || (!signed && inner.right > outer.right + 1);
    })
    .map((wide) => `cut off: ${wide.parentElement.textContent.slice(0, 60)}`)"""


@pytest.mark.parametrize("source", LECTURES + HOMEWORK + MANUAL, ids=short_name)
def test_formulas_render_offline_and_a_phone_shows_where_to_scroll(source, book, browser):
    with local_page(browser, width=375) as (page, faults):
        page.goto(page_of(book, source).as_uri())
        assert faults + formula_faults(page, "article") == []
        page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
        assert page.evaluate(CUT_OFF) == []
        if source in LECTURES:
            assert page.locator("article mjx-container svg").count() > 0


def test_search_finds_a_lecture_from_the_front_page(book, browser):
    with local_page(browser) as (page, faults):
        page.goto((book / "index.html").as_uri())
        page.wait_for_url("**/docs/index.html")
        assert faults == []
        page.fill(".sidebar-search", "Bellman")
        page.keyboard.press("Enter")
        page.locator("#search-results a[href*='06_value_iteration']").first.click()
        assert "Bellman" in page.inner_text("article")


@pytest.fixture
def small_checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/_static", tmp_path / "docs/_static")
    shutil.copy(ROOT / "docs/conf.py", tmp_path / "docs")
    (tmp_path / "data").mkdir()
    write_notebook(tmp_path / "notebooks/solutions/a.ipynb", new_markdown_cell("# Secret"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_link_to_a_solution_is_dropped_and_a_broken_one_stops_the_build(small_checkout):
    index, out = small_checkout / "docs/index.md", small_checkout / "site"
    index.write_text("# Book\n[answers](../notebooks/solutions/a.ipynb), [files](../data/)")
    build_book(out)
    assert str(parse(out / "docs/index.html").article.p.get_text()) == "answers, files"
    assert not parse(out / "docs/index.html").select("article p a")

    index.write_text("# Changed\n[gone](gone.md)")
    with pytest.raises(ValueError, match="no book was written"):
        build_book(out)
    assert parse(out / "docs/index.html").h1.get_text().startswith("Book")
