"""Decks: how a notebook is cut, and how every lecture looks in a browser with no network."""

from io import BytesIO

import pytest
from browsing import formula_faults, local_page
from bs4 import BeautifulSoup
from course_files import LECTURES, short_name, write_notebook
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from PIL import Image

from sspkit.course.cli import main
from sspkit.course.notebook_files import WIDGET
from sspkit.course.publishing.slides import build_slides, find_lectures
from sspkit.plots.output import picture_bundle

READABLE_TYPE = 16


def prose(kind, text):
    return new_markdown_cell(text, metadata={"slideshow": {"slide_type": kind}})


def deck_of(folder, *cells):
    deck = build_slides(write_notebook(folder / "talk.ipynb", *cells), folder)
    return BeautifulSoup(deck.read_text(encoding="utf-8"), "html.parser")


def test_slide_types_decide_the_cuts(tmp_path):
    kinds = ["slide", "-", "fragment", "notes", "-", "skip", "subslide", "slide"]
    deck = deck_of(tmp_path, *map(prose, kinds, "abcdefgh"))

    def letters(selector):
        return ["".join(tag.get_text().split()) for tag in deck.select(selector)]

    assert letters(".sheet") == ["abce", "g", "h"]
    assert letters(".fragment[data-fragment-index='1']") == letters(".fragment") == ["c", "e"]
    assert letters(".notes") == ["d", "", ""]
    assert [len(stack.select("section")) for stack in deck.select(".slides > section")] == [2, 1]


def test_a_screen_with_no_heading_gets_its_sections_and_folded_code_is_left_out(tmp_path):
    folded = {"jupyter": {"source_hidden": True}, "slideshow": {"slide_type": "subslide"}}
    deck = deck_of(
        tmp_path,
        prose("slide", "## One\n\na"),
        new_code_cell("silent()", metadata=folded),
        new_code_cell("secret()", metadata=folded, outputs=[new_output("stream", text="b")]),
        prose("fragment", "## Two\n\nc"),
        prose("slide", "d"),
    )
    assert [sheet.get_text(" ") for sheet in deck.select(".sheet")] == [
        "One a",
        "One b Two c",
        "Two d",
    ]


def test_an_answer_stays_inside_its_fold(tmp_path):
    question = (
        "Why?\n\n<details><summary>Answer</summary>\n\nSince $x<1$.\n\nSo.\n\n</details>\n\nNext"
    )
    deck = deck_of(tmp_path, prose("slide", question))
    assert deck.details.get_text().split() == ["Answer", "Since", "$x<1$.", "So."]


def test_widgets_become_a_picture_and_a_sentence_and_text_stays_text(tmp_path):
    words = 'Is "a" <b>less</b>?'
    ours = {WIDGET: {}, "image/png": "AAAA", "text/plain": words}
    outputs = [
        new_output("display_data", ours, metadata={"image/png": {"alt": words}}),
        new_output("display_data", {WIDGET: {}, "text/plain": "IntSlider(value=0)"}),
        new_output("stream", text=words),
    ]
    deck = deck_of(tmp_path, prose("slide", "# Talk"), new_code_cell("show()", outputs=outputs))
    assert deck.img["alt"] == words
    shown = [output.get_text() for output in deck.select(".output")]
    assert shown == [words, "Run this cell in JupyterLab to use its controls.", words]


@pytest.mark.parametrize(
    ("kinds", "message"), [(["-"], "starts a slide"), (["slide", "slid"], "Cell 2 .* 'slid'")]
)
def test_bad_slide_metadata_is_named(kinds, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        deck_of(tmp_path, *(prose(kind, "text") for kind in kinds))


def test_lectures_are_found_by_number_name_or_path(capsys):
    first = LECTURES[0]
    assert find_lectures(["0", "00", first.stem, str(first)]) == [first] * 4
    assert find_lectures([]) == LECTURES
    assert main(["slides", "99"]) == 1
    assert first.stem in capsys.readouterr().err


def test_offline_without_npm_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["slides", "0", "--offline", "--out", str(tmp_path)]) == 1
    assert "Install Node.js" in capsys.readouterr().err


@pytest.fixture(scope="module")
def out(tmp_path_factory, npm):
    return tmp_path_factory.mktemp("slides")


def inspect(browser, notebook, out):
    """Show each screen with its answers open. Return the count of formulas, and the faults."""
    with local_page(browser) as (page, faults):
        page.goto(build_slides(notebook, out, offline=True).as_uri())
        page.wait_for_selector(".reveal.ready")
        faults += formula_faults(page, ".slides")
        faults += page.evaluate(
            """(readable) => Reveal.getSlides().flatMap((slide) => {
                const {h, v} = Reveal.getIndices(slide);
                Reveal.slide(h, v);
                slide.querySelectorAll("details").forEach((answer) => (answer.open = true));
                const sheet = slide.querySelector(".sheet"), box = sheet.getBoundingClientRect();
                const right = box.left + sheet.scrollWidth, bottom = box.top + sheet.scrollHeight;
                const faults = {
                    "is not shown": box.height === 0,
                    "is too wide": right > Math.min(box.right + 1, innerWidth),
                    "is too tall": bottom > Math.min(box.bottom + 1, innerHeight),
                    "has no heading": !sheet.firstChild?.matches("h1, h2, h3"),
                    "has an answer outside its fold": !!sheet.querySelector("summary:only-child"),
                    "is too small to read": parseFloat(getComputedStyle(sheet).fontSize) < readable,
                };
                const first = slide.querySelector("[data-cell]");
                const words = first.textContent.trim().replace(/\\s+/g, " ").slice(0, 30);
                return Object.keys(faults).filter((fault) => faults[fault])
                    .map((fault) => `cell ${first.dataset.cell} (${words}) ${fault}`);
            })""",
            READABLE_TYPE,
        )
        return page.locator(".sheet mjx-container svg").count(), faults


@pytest.mark.parametrize("lecture", LECTURES, ids=short_name)
def test_formulas_render_offline_and_no_slide_overflows(lecture, browser, out):
    formulas, faults = inspect(browser, lecture, out)
    assert not faults, "\n".join(faults)
    assert formulas > 0


def test_the_check_sees_each_fault(browser, out, tmp_path):
    notebook = write_notebook(
        tmp_path / "faulty.ipynb",
        prose("slide", "Bare"),
        prose("slide", "## Tall\n\n" + "- line\n" * 40),
        prose("subslide", "## Wide\n\n$$" + "x + " * 100 + "x$$"),
        prose("slide", r"$\nonsense$ and \alpha"),
    )
    rejected, unseen, *others = inspect(browser, notebook, out)[1]
    assert rejected == r"Undefined control sequence \nonsense"
    assert r"\alpha" in unseen
    assert others == [
        "cell 1 (Bare) has no heading",
        "cell 2 (Tall) is too tall",
        "cell 3 (Wide) is too wide",
    ]


def test_a_formulas_number_does_not_shrink_the_type(browser, out, tmp_path):
    text = "## Sum\n\n" + "A line.\n\n" * 6 + r"$$V(s) = \max_a \sum_t P(t \mid s, a) V(t) TAG$$"
    slides = [prose("slide", text.replace("TAG", tag)) for tag in ("", r"\tag{1}")]
    notebook = write_notebook(tmp_path / "numbered.ipynb", *slides)
    with local_page(browser) as (page, _):
        page.goto(build_slides(notebook, out, offline=True).as_uri())
        page.wait_for_selector(".reveal.ready")
        sizes = page.locator(".sheet").evaluate_all("all => all.map((s) => s.style.fontSize)")
    assert sizes == ["28px", "28px"]


def test_a_full_screen_continues_and_a_figure_fills_its_own(browser, out, tmp_path):
    file = BytesIO()
    Image.new("RGB", (900, 480)).save(file, "png")
    data, metadata = picture_bundle(file.getvalue(), 600, "Black", "<Figure: Black>")
    figure = new_output("display_data", data, metadata=metadata)
    notebook = write_notebook(
        tmp_path / "full.ipynb",
        prose("slide", "## Full\n\n" + "A paragraph.\n\n" * 30),
        new_code_cell("plot()\n" * 12, outputs=[figure]),
        prose("notes", "Say $x^2$."),
    )
    with local_page(browser) as (page, _):
        page.goto(build_slides(notebook, out, offline=True).as_uri())
        page.wait_for_selector(".reveal.ready")
        sheets = page.locator(".sheet").all_text_contents()
        assert len(sheets) >= 3 and all(sheet.startswith("Full") for sheet in sheets)
        assert "".join(sheets).count("A paragraph.") == 30
        page.evaluate("Reveal.slide(0, Reveal.getTotalSlides() - 1)")
        assert page.locator("img").bounding_box()["height"] >= 540
        notes = BeautifulSoup(page.evaluate("Reveal.getSlideNotes()"), "html.parser")
        assert (len(notes.select("svg")), notes.get_text()) == (1, "Say .")
