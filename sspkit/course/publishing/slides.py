"""``sspkit slides``: a lecture as a reveal.js deck, cut where its slide metadata says."""

import json
from collections.abc import Sequence
from copy import copy
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from sspkit.course.notebook_files import NUMBERED, is_folded, numbered
from sspkit.course.publishing import pages
from sspkit.datasets import ORIGINALS, enclosing_course

SLIDE_TYPES = ("slide", "subslide", "fragment", "-", "notes", "skip")
_HEADINGS = ("h1", "h2", "h3")
_SCREEN = '<section><div class="sheet"></div><aside class="notes"></aside></section>'
_THEME = Path(__file__).with_name("deck")


def build_decks(lectures: Sequence[str], out: Path, offline: bool) -> None:
    for lecture in find_lectures(lectures):
        print(f"Open {build_slides(lecture, out, offline=offline)}")


def find_lectures(names: Sequence[str]) -> list[Path]:
    """The notebooks that lecture numbers or paths stand for; with none, every lecture."""
    folder = (enclosing_course(Path.cwd()) or ORIGINALS) / "notebooks"
    found = [Path(n) if Path(n).is_file() else numbered(folder, n, "lecture") for n in names]
    return found or sorted(folder.glob(NUMBERED))


def build_slides(lecture: Path, out: Path, *, offline: bool = False) -> Path:
    """Write a lecture's deck into the folder `out`, and return the deck's path."""
    slides = _slides(lecture)
    for link in slides.select("a[href]"):
        if not urlsplit(str(link["href"])).scheme:  # The deck travels without the notebooks.
            link.unwrap()
    heading = slides.find("h1")
    (mathjax,) = pages.script_urls(*pages.MATHJAX, out, offline)
    reveal_style, reveal, notes = pages.script_urls(*pages.REVEAL, out, offline)
    page = Template(_theme("page.html")).substitute(
        title=escape(heading.get_text() if heading else lecture.stem),
        style=HtmlFormatter(style="xcode").get_style_defs(".highlight") + _theme("deck.css"),
        script=_theme("deck.js"),
        slides=slides,
        mathjax_config=json.dumps(pages.MATHJAX_CONFIG),
        mathjax=mathjax,
        reveal_style=reveal_style,
        reveal=reveal,
        notes=notes,
    )
    out.mkdir(parents=True, exist_ok=True)
    deck = out / f"{lecture.stem}.html"
    deck.write_text(page, encoding="utf-8")
    return deck


def _theme(name: str) -> str:
    return (_THEME / name).read_text(encoding="utf-8")


def _slides(lecture: Path) -> BeautifulSoup:
    """A section for each slide, and within it a screen for the slide and for each subslide."""
    cells = pages.read_for_print(lecture).cells
    kinds = [cell.metadata.get("slideshow", {}).get("slide_type") or "-" for cell in cells]
    if "slide" not in kinds:
        raise ValueError(
            f"No cell of {lecture} starts a slide. In JupyterLab, set each cell's Slide Type "
            "under Common Tools in the Property Inspector."
        )
    deck, heading = BeautifulSoup("", "html.parser"), None
    for number, (cell, kind) in enumerate(zip(cells, kinds, strict=True), start=1):
        if kind not in SLIDE_TYPES:
            raise ValueError(
                f"Cell {number} of {lecture} has the slide type {kind!r}. "
                f"Use one of: {', '.join(SLIDE_TYPES)}."
            )
        if kind == "slide" or number == 1:
            deck.append(stack := deck.new_tag("section"))
        if kind in ("slide", "subslide") or number == 1:
            stack.append(BeautifulSoup(_SCREEN, "html.parser"))
            sheet, notes, step = stack.select(".sheet")[-1], stack.select(".notes")[-1], 0
        blocks = _blocks(cell, number, lecture.parent)
        if kind == "notes":
            notes.extend(blocks)
        elif kind != "skip" and blocks:
            if kind == "fragment" and sheet.contents:
                step += 1
            if heading and not sheet.contents and blocks[0].name not in _HEADINGS:
                sheet.append(copy(heading))
            for block in blocks if step else ():
                block["class"] = " ".join([*block.get_attribute_list("class"), "fragment"])
                block["data-fragment-index"] = str(step)
            sheet.extend(blocks)
        for block in blocks:
            if block.name in _HEADINGS:
                heading = copy(block)
                heading.attrs = {}
    for empty in "section:has(> .sheet:empty):has(> .notes:empty)", "section:empty":
        for section in deck.select(empty):
            section.extract()
    return deck


def _blocks(cell: NotebookNode, number: int, folder: Path) -> list[Tag]:
    """A cell's paragraphs, code and outputs, marked where a full screen may break."""
    page = BeautifulSoup(_cell(cell, folder), "html.parser")
    for words in page.find_all(string=True, recursive=False):
        if words.get_text().strip():
            words.wrap(page.new_tag("div"))
    blocks = [block for block in page.children if isinstance(block, Tag)]
    for block, before in zip(blocks, [None, *blocks], strict=False):
        block["data-cell"] = str(number)
        # A formula, a list or an answer stays with the words that lead to it.
        opens = block.name in ("p", *_HEADINGS) and not block.get_text().startswith("$$")
        if before is None or cell.cell_type == "code":
            block["data-break"] = "cell"
        elif opens and before.name not in _HEADINGS:
            block["data-break"] = "paragraph"
    return blocks


def _cell(cell: NotebookNode, folder: Path) -> str:
    if cell.cell_type == "markdown":
        return _markdown(cell.source, folder, cell.get("attachments"))
    if cell.cell_type == "raw":
        return ""
    source: str = highlight(cell.source, PythonLexer(), HtmlFormatter(cssclass="highlight source"))
    return ("" if is_folded(cell) else source) + "".join(
        f'<div class="output">{_output(output, folder)}</div>' for output in cell.outputs
    )


def _output(output: NotebookNode, folder: Path) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return str(data["text/html"])
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], folder)
    if "text/latex" in data:
        return escape(data["text/latex"])
    if output.output_type == "error":
        return f"<pre>{escape(f'{output.ename}: {output.evalue}')}</pre>"
    return f"<pre>{escape(strip_ansi(data.get('text/plain', output.get('text', ''))))}</pre>"


class _Renderer(IPythonRenderer):
    """Leaves HTML alone, since tidying it a piece at a time closes <details> before its answer."""

    def block_html(self, html: str) -> str:
        return html

    inline_html = block_html


def _markdown(source: str, folder: Path, attachments: NotebookNode | None = None) -> str:
    renderer = _Renderer(
        escape=False,
        embed_images=True,
        exclude_anchor_links=True,
        path=str(folder),
        attachments=attachments,
    )
    html = MarkdownWithMath(renderer).render(source)
    return IPythonRenderer.block_html(renderer, html)  # This embeds the files of <img> tags.
