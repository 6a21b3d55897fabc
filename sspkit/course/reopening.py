"""A Jupyter server extension that saves each of the course's widgets as its picture.

A saved widget points to an object in a kernel. Once that kernel is gone, JupyterLab shows
"model not found", although the picture lies in the same output. Installing sspkit enables this
extension, through reopening.json.
"""

from typing import Any

from sspkit.course.notebook_files import WIDGET, is_explorer


def keep_pictures(model: dict[str, Any], **_details: Any) -> None:
    """Drop the pointers to the course's widgets from a notebook that is about to be saved."""
    if model.get("type") == "notebook":
        for cell in (model.get("content") or {}).get("cells", ()):
            for output in filter(is_explorer, cell.get("outputs", ())):
                output["data"].pop(WIDGET, None)


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(keep_pictures)
