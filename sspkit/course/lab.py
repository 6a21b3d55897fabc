"""``sspkit lab``: the course in JupyterLab."""

from importlib.metadata import version
from pathlib import Path

from jupyterlab.labapp import LabApp

from sspkit.course import reopening
from sspkit.course.copies import copy_course
from sspkit.datasets import enclosing_course

FIRST_LECTURE = "notebooks/00_start_here.ipynb"


def course_to_open(folder: Path | None) -> Path:
    """The checkout or copy that we are in, or else a copy made in `folder` or a default one."""
    here = enclosing_course(Path.cwd())
    # Many other projects have folders called notebooks and data.
    if folder is None and here is not None and (here / FIRST_LECTURE).is_file():
        return here
    folder = folder or Path("sspkit-course")
    copy_course(folder)
    return folder.resolve()


def open_lab(folder: Path | None, *, no_browser: bool, port: int | None) -> None:
    """Serve the course until the user stops JupyterLab."""
    if version("ipywidgets").startswith("7."):  # The requirements admit it, for Colab.
        raise ValueError(
            "JupyterLab 4 cannot show the widgets of ipywidgets 7. "
            "Run: python -m pip install --upgrade ipywidgets"
        )
    options = [
        f"--ServerApp.root_dir={course_to_open(folder)}",
        f"--LabApp.default_url=/lab/tree/{FIRST_LECTURE}",
        "--allow-root",  # In a container there is often no other user.
    ]
    if no_browser:
        options.append("--no-browser")
    if port is not None:
        options.append(f"--port={port}")
    server = LabApp.initialize_server(options)
    reopening._load_jupyter_server_extension(server)
    server.start()
