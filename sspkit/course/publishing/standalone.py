"""``sspkit publish``: the wheel, and notebooks that each work when opened alone, as on Colab."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urljoin

import nbformat
from nbformat import NotebookNode

from sspkit.course.handouts import refuse_to_lose_work
from sspkit.course.notebook_files import WIDGET, is_folded, read_notebook, write_notebook
from sspkit.datasets import ORIGINALS

# `homework_format.unpublished` knows this cell by its first and last lines.
SET_UP = """\
# Set-up: run this first. It installs the course only where that is missing, as on Colab.
import importlib.util
import subprocess
import sys

if not getattr(importlib.util.find_spec("sspkit"), "origin", None):
    needs = {needs!r}
    # MiniGrid asks for pygame-ce, which would overwrite a pygame that is there.
    needs += [] if importlib.util.find_spec("pygame") else ["pygame-ce"]
    for wanted in needs, ["--no-deps", {minigrid!r}, {wheel!r}]:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", *wanted]
        pip = subprocess.run(pip, capture_output=True, text=True, errors="replace")
        if pip.returncode:
            raise RuntimeError("The course could not be installed.\\n" + pip.stderr)
    importlib.invalidate_caches()"""


def publish(url: str, out: Path) -> None:
    """Fill `out` with what is to be served at `url`."""
    files, links = _addresses(url)
    if not (ORIGINALS / "pyproject.toml").is_file():
        raise ValueError("the wheel is built from the sources, so run this in a clone of sspkit")
    for path in out.rglob("*.ipynb"):
        if not any(cell.source.startswith("# @title Set-up") for cell in read_notebook(path).cells):
            raise ValueError(f"{out} holds {path}, which is not for publishing; give another --out")
    course = ORIGINALS / "notebooks"
    paths = sorted([*course.glob("*.ipynb"), *course.glob("homework/*.ipynb")])
    notebooks = {path.relative_to(course).as_posix(): _without_answers(path) for path in paths}

    project = tomllib.loads((ORIGINALS / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = {need.partition(">")[0]: need for need in project["dependencies"]}
    del needs["jupyterlab"]  # Whoever runs the cell has a place to run it.
    minigrid, wheel = needs.pop("minigrid"), files + _build_wheel(out)
    set_up = SET_UP.format(needs=list(needs.values()), minigrid=minigrid, wheel=wheel)
    for name, notebook in notebooks.items():
        _stand_alone(notebook, links + quote(name), set_up)
        write_notebook(out / name, notebook)
    first = links + quote(next(iter(notebooks)))
    print(f"Put all that is in {out} at {url}\nThe first lecture will be {first}")


def _addresses(url: str) -> tuple[str, str]:
    """Where the folder's files are fetched, and where its notebooks are opened."""
    url = quote(url.rstrip("/"), safe="%/:?#[]") + "/"
    if github := re.fullmatch(r"https://github\.com/([^/]+/[^/]+)/tree/([^?#]+)", url):
        return (
            github.expand(r"https://raw.githubusercontent.com/\1/\2"),
            github.expand(r"https://colab.research.google.com/github/\1/blob/\2"),
        )
    if not re.fullmatch(r"https?://(?!(www\.)?github\.com/)[^/?#]+/[^?#]*", url):
        raise ValueError(
            f"{url} is not a folder on the web; give one such as https://example.org/ssp "
            "or https://github.com/OWNER/REPOSITORY/tree/BRANCH"
        )
    return url, url


def _without_answers(path: Path) -> NotebookNode:
    notebook = read_notebook(path)
    if any("BEGIN SOLUTION" in cell.source for cell in notebook.cells):
        raise ValueError(f"{path} holds worked answers; move it away first")
    if path.parent.name == "homework" or "homework" in notebook.metadata.get("sspkit", ()):
        refuse_to_lose_work(path, [cell.get("id") for cell in notebook.cells])
    return notebook


def _build_wheel(out: Path) -> str:
    with TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch]
        if subprocess.call([*pip, ORIGINALS]):
            raise ValueError("pip could not build the wheel: its reason is above")
        (wheel,) = Path(scratch).iterdir()
        out.mkdir(parents=True, exist_ok=True)
        (out / wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name


def _stand_alone(notebook: NotebookNode, address: str, set_up: str) -> None:
    first = nbformat.v4.new_code_cell(set_up, id="set-up")
    first.metadata.jupyter = {"source_hidden": True}
    notebook.cells.insert(0, first)
    notebook.nbformat_minor = 5
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            link = r"(?<=\]\()[\w./-]+\.ipynb\b"
            cell.source = re.sub(link, lambda found: urljoin(address, found[0]), cell.source)
        elif is_folded(cell):  # Colab folds a cell as a form, and shows its title.
            cell.metadata.cellView = "form"
            has_title = cell.source.startswith("# ")
            cell.source = f"# @title {cell.source[2:]}" if has_title else f"# @title\n{cell.source}"
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop(WIDGET, None)  # Its picture shows until the cell is run.
