"""``sspkit book``: the lectures, the homework and the manual as a static website."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from sspkit.course.publishing.pages import MATHJAX, script_urls
from sspkit.datasets import ORIGINALS, enclosing_course

FRONT_PAGE = """<!DOCTYPE html>
<meta http-equiv="refresh" content="0; url=docs/index.html">
<title>sspkit</title>
<a href="docs/index.html">Open the book</a>
"""


def build_book(out: Path, *, offline: bool = False) -> None:
    """Build the book in `out` from the notebooks' stored outputs.

    Any warning from Sphinx is an error, and then `out` stays as it was.
    """
    here = enclosing_course(Path.cwd())
    checkout = here if here and (here / "docs/conf.py").is_file() else ORIGINALS
    if not (checkout / "docs/conf.py").is_file():
        raise ValueError("The book includes docs/, which only a clone has. Run this in one.")
    if missing := [name for name in ("sphinx", "myst_nb", "furo") if find_spec(name) is None]:
        raise ValueError(
            f"The book needs {', '.join(missing)}. "
            f'In {checkout}, run: python -m pip install -e ".[book]"'
        )
    with TemporaryDirectory() as scratch:
        site = Path(scratch, "html")
        (mathjax,) = script_urls(*MATHJAX, site / "_static", offline)
        command = [sys.executable, "-m", "sphinx", str(checkout), str(site), "--quiet"]
        command += ["--conf-dir", str(checkout / "docs"), "--doctree-dir", f"{scratch}/doctrees"]
        command += ["--fail-on-warning", "--define", f"mathjax_path={mathjax}"]
        print("Building the book ...", flush=True)
        if subprocess.call(command):
            raise ValueError("Sphinx found the faults above, so no book was written.")
        (site / "index.html").write_text(FRONT_PAGE, encoding="utf-8")
        shutil.copytree(site, out, dirs_exist_ok=True)
    print(f"Open {out / 'index.html'}")
