"""Notebooks on the disk: finding, reading, saving and re-running them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from sspkit.basics.files import write_whole

NUMBERED = "[0-9][0-9]_*.ipynb"
WIDGET = "application/vnd.jupyter.widget-view+json"
_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def numbered(folder: Path, number: str | int, kind: str = "homework") -> Path:
    """A folder's notebook, given as 3, "3", "03" or by its name."""
    paths = sorted(folder.glob(NUMBERED))
    found = [path for path in paths if str(number).zfill(2) in (path.name[:2], path.stem)]
    if not found:
        known = ", ".join(path.stem for path in paths)
        raise ValueError(f"there is no {kind} {number!r} in {folder}; choose from {known}")
    if len(found) > 1:
        raise ValueError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0]


def read_notebook(path: Path) -> NotebookNode:
    """The notebook in a file, or a ValueError that names the file."""
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path} is not a notebook as Jupyter saves one: {error}") from error
    return notebook


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"{nbformat.writes(notebook)}\n".encode())


def rerun(notebooks: Sequence[Path]) -> None:
    """Run each notebook in a new kernel, and save it with no widget state or timings."""
    for path in notebooks:
        notebook = read_notebook(path)
        notebook.metadata.pop("widgets", None)
        notebook.metadata.kernelspec = _KERNEL
        for cell in notebook.cells:
            cell.metadata.pop("execution", None)
        client = NotebookClient(
            notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
        )
        try:
            client.execute(cwd=str(path.parent))
        except (CellExecutionError, DeadKernelError) as error:
            raise ValueError(f"{path} failed, and is unchanged.\n{error}") from error
        write_notebook(path, notebook)
        print(f"Ran and saved {path}", flush=True)


def is_folded(cell: NotebookNode) -> bool:
    """Whether a cell's code is hidden, in JupyterLab's way or in Jupyter Book's."""
    hidden = cell.metadata.get("jupyter", {}).get("source_hidden")
    return bool(hidden) or "hide-input" in cell.metadata.get("tags", ())


def is_explorer(output: Any) -> bool:
    """Whether an output is one of the course's widgets: a described picture, and a sentence."""
    if "alt" not in output.get("metadata", {}).get("image/png", {}):
        return False
    return not "".join(output["data"].get("text/plain", "<Figure")).startswith("<Figure")
