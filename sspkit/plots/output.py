"""How a lecture displays a figure, a table and a function's source, the same on every run."""

import inspect
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from textwrap import dedent
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from sspkit.basics import checks, html_table
from sspkit.plots.style import PAPER

#: Pixels to the inch on the page. A stored figure has half as many again, for projectors.
PAGE_DPI = 96
_OVERSAMPLING = 1.5


def show(ax: Axes | Sequence[Axes] | Figure, alt: str) -> None:
    """Display a figure once, given itself, what a plot returned, or the axes from `panels`.

    ``alt`` says what the picture shows, for a reader who cannot see it. It is the output's text.
    """
    if not isinstance(alt, str) or not alt.strip():
        raise ValueError(f"alt is {checks.shown(alt)}; say in a sentence what the picture shows")
    first = ax[0] if isinstance(ax, Sequence) and ax else ax
    if not isinstance(first, Axes | Figure):
        raise ValueError(f"cannot show {checks.shown(ax)}; give the axes that a plot returned")
    figure: Any = first.get_figure(root=True)
    plt.close(figure)  # Or the inline backend would display it again.
    file = BytesIO()
    dpi = PAGE_DPI * _OVERSAMPLING
    look = {"facecolor": PAPER, "transparent": False, "bbox_inches": "tight"}
    figure.savefig(file, format="png", dpi=dpi, **look)
    width = round(Image.open(file).width / _OVERSAMPLING)
    data, metadata = picture_bundle(file.getvalue(), width, alt, f"<Figure: {alt}>")
    display(data, metadata=metadata, raw=True)


def picture_bundle(
    png: bytes, width: int, alt: str, text: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the data and the metadata of a notebook output that is a picture."""
    data = {"image/png": b64encode(png).decode("ascii"), "text/plain": text}
    return data, {"image/png": {"alt": alt, "width": width}}


def show_table(header: Sequence[Any], rows: Iterable[Sequence[Any]], caption: str = "") -> None:
    """Display rows as a real table. Floats get six digits, and whatever a cell holds stays text."""
    page = html_table(caption, header, rows, most=40)
    display({"text/html": page, "text/plain": f"<Table: {caption or list(header)}>"}, raw=True)


def show_source(*functions: Callable[..., Any]) -> None:
    """Display the real source of functions, each docstring cut to its first paragraph.

    The output is Markdown, so the page that shows it does the highlighting, in its own theme.
    """
    code = "\n\n\n".join(map(_brief_source, functions))
    display({"text/markdown": f"````python\n{code}\n````", "text/plain": code}, raw=True)


def _brief_source(function: Callable[..., Any]) -> str:
    try:
        source = dedent(inspect.getsource(function))
    except (OSError, TypeError):
        raise ValueError(f"{checks.shown(function)} has no Python source to show") from None
    if "\n\n" not in (function.__doc__ or "").strip():
        return source.rstrip()
    # From the first empty line, which is in the docstring, to the closing quotes.
    return re.sub(r"\n\n.*?(\"{3}|'{3})", r"\1", source, count=1, flags=re.DOTALL).rstrip()
