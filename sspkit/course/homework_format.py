"""What a homework notebook stores about itself. Every later release must still read this."""

import re

from nbformat import NotebookNode

FORMAT = 1
BLANK_TEXT = "YOUR ANSWER HERE"
#: The id of the cell that makes `hw`, and carries the practice checks.
CHECKS_CELL = "checks"


def check_called(cell: NotebookNode) -> str | None:
    """The exercise that a cell checks, if it is a check cell."""
    found = re.fullmatch(r"""hw\.check\(["'](\w+)["']\)""", cell.source.strip())
    return found[1] if found and cell.cell_type == "code" else None


def defines(code: str, name: str) -> bool:
    """Whether some code sets out to define a name. It need not be valid."""
    assigned = rf"(\w+ *, *)*{name} *(, *\w+ *)*=(?!=)"
    return bool(re.search(rf"^(def +{name}\b|{assigned})", code, flags=re.M))


def checks_code(number: str, word: str) -> str:
    return (
        "# The practice checks. Run this cell; there is nothing in it to read.\n"
        f'from sspkit.course import Homework\n\nhw = Homework(\n    "{number}",\n    "{word}",\n)'
    )


def checks_word(notebook: NotebookNode) -> str:
    """The packed checks that a notebook carries, or nothing."""
    code = "".join(cell.source for cell in notebook.cells if cell.get("id") == CHECKS_CELL)
    found = re.search(r'"([\w+/=]{20,})"', code)
    return found[1] if found else ""


def unpublished(source: str) -> str:
    """A cell's text without what ``sspkit publish`` adds: the set-up, titles and full addresses."""
    source = re.sub(r"# @title Set-up: (?s:.{,2000}?)importlib\.invalidate_caches\(\)", "", source)
    address = r"\]\(https?://[^\s()]*/(\d\d_\w+\.ipynb)"
    return re.sub(address, r"](../\1", source.replace("# @title ", "# "))
