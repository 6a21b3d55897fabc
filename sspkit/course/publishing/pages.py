"""What the book and the slides share: outputs that need no kernel, and scripts from npm."""

import shutil
import subprocess
import tarfile
from base64 import b64encode
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode

from sspkit.course.notebook_files import WIDGET, is_explorer, read_notebook

#: A release on npm, and its files that our pages load. JupyterLab has MathJax 3 too, and this
#: build of it is one file, with every extension and glyph.
MATHJAX = "mathjax@3.2.2", ["es5/tex-svg-full.js"]
REVEAL = "reveal.js@6.0.2", ["dist/reveal.css", "dist/reveal.js", "dist/plugin/notes.js"]

#: Dollars mark mathematics as in JupyterLab, and a bad formula is shown as an error.
MATHJAX_CONFIG = {
    "tex": {
        "inlineMath": [["$", "$"], ["\\(", "\\)"]],
        "packages": {"[-]": ["noerrors", "noundefined"]},
    },
    "options": {"ignoreHtmlClass": "no-math", "processHtmlClass": "math"},
}


def script_urls(release: str, files: list[str], folder: Path, offline: bool) -> list[str]:
    """The files' addresses on a CDN. Offline, they are put under `folder`, and relative to it."""
    if not offline:
        return [f"https://cdn.jsdelivr.net/npm/{release}/{file}" for file in files]
    home = release.replace("@", "-")
    if not (folder / home / "LICENSE").is_file():
        _fetch(release, [*files, "LICENSE"], folder / home)
    return [f"{home}/{file}" for file in files]


def _fetch(release: str, files: list[str], folder: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise ValueError(
            f"--offline fetches {release} with npm, which is not on the PATH. "
            "Install Node.js, or leave out --offline."
        )
    with TemporaryDirectory() as scratch:
        command = [npm, "pack", "--prefer-offline", "--loglevel=error", release]
        if subprocess.call(command, cwd=scratch, stdout=subprocess.DEVNULL):
            raise ValueError(f"npm could not fetch {release}: its reason is above")
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            for file in files:
                member = archive.extractfile(f"package/{file}")
                assert member is not None
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(member.read())


def read_for_print(path: Path) -> NotebookNode:
    """The notebook, with each picture and widget as HTML that carries its description."""
    notebook = read_notebook(path)
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "data" in output and (html := _picture(output) + _widget_sentence(output)):
                output.data = {"text/html": html}
    return notebook


def _picture(output: NotebookNode) -> str:
    for kind in ("image/svg+xml", "image/png", "image/jpeg"):
        if content := output.data.get(kind):
            if kind == "image/svg+xml":  # Notebooks store the other kinds in base 64 already.
                content = b64encode(content.encode()).decode()
            details = output.metadata | output.metadata.get(kind, {})
            names = [name for name in ("alt", "width") if name in details]
            attributes = "".join(f' {name}="{escape(str(details[name]))}"' for name in names)
            return f'<img class="picture" src="data:{kind};base64,{content.strip()}"{attributes}>'
    return ""


def _widget_sentence(output: NotebookNode) -> str:
    if is_explorer(output):
        return f'<p class="widget-sentence">{escape(output.data["text/plain"])}</p>'
    if WIDGET in output.data:
        return '<p class="widget-sentence">Run this cell in JupyterLab to use its controls.</p>'
    return ""
