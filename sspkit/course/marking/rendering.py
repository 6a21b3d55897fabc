"""A student's cells as HTML in which nothing can run, and nothing is fetched."""

import re
from html import escape
from urllib.parse import unquote

from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from sspkit.course.marking.cells import Cell

# Any other tag stays as text, like "<state action>", which was never meant as one.
_UNKNOWN_TAG = re.compile(
    r"(?ai)<(?!/?(p|br|hr|div|span|font|center|blockquote|pre|code|ul|ol|li|a|img"
    r"|b|i|u|s|em|strong|del|sub|sup|h[1-6]|table|thead|tbody|tr|th|td)[ \n/>])"
)
# MathJax's commands for links, styles and extensions.
_ACTIVE_TEX = re.compile(r"\\+(?=(href|style|class|cssId|require|unicode|mmlToken|bbox)\b)")


def markdown_html(source: str, pictures: dict[str, str] | None = None) -> str:
    """Markdown as a notebook shows it, with formulas left for MathJax."""
    source = re.sub(r"attachment:(?=\S)", "", source)  # nbconvert fails on one that is lost.
    renderer = IPythonRenderer(escape=False, exclude_anchor_links=True)
    html = MarkdownWithMath(renderer=renderer).render(source)
    page = BeautifulSoup(_UNKNOWN_TAG.sub("&lt;", html), "html.parser")
    for tag in page.find_all():
        written, tag.attrs = tag.attrs, {}
        if tag.name == "img":
            url = str(written.get("src", ""))
            url = (pictures or {}).get(unquote(url), url)
            if re.fullmatch(r"data:image/[\w+]+;base64,[\w+/=\s]+", url):
                tag.attrs = {"src": url, "alt": "The student's picture", "style": "max-width:100%"}
            else:
                tag.replace_with(f"[a picture that is not in the notebook: {url[:200]}]")
        elif tag.name == "ol":
            tag["start"] = written.get("start", "1")
        elif tag.name == "a":
            tag.insert_before(f"[{written.get('href', '')}] ")
            tag.unwrap()
    return _ACTIVE_TEX.sub("", str(page))


def cell_html(cell: Cell) -> str:
    if not cell.is_code:
        label = "<p><i>In a statement or a hint:</i></p>" if cell.in_course_text else ""
        return label + markdown_html(cell.source, cell.pictures)
    printed = f"<pre>{escape(cell.printed)}</pre>" if cell.printed.strip() else ""
    pictures = "".join(f'<img src="{escape(name)}">' for name in cell.pictures)
    code = f"<pre><code>{escape(cell.source)}</code></pre>"
    return code + printed + markdown_html(pictures, cell.pictures)
