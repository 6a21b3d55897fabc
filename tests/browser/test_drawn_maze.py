"""A maze drawn in JupyterLab is still there after a restart."""

from browsing import local_page
from course_files import write_notebook
from lab_driver import NOTEBOOK, Lab, serve
from nbformat.v4 import new_code_cell
from playwright.sync_api import expect

CELLS = ".widget-gridbox button"
# The process's number tells the new widget from the old one.
DESIGNER = """
import os
from sspkit import widgets
print(f"kernel {os.getpid()}.")
widgets.maze_designer("S.G\\n...", noise=0, file="my_maze.txt")
"""


def test_a_drawing_outlives_the_kernel(browser, tmp_path):
    course, patience = tmp_path / "course", {"timeout": 60_000}
    with serve(course) as address, local_page(browser, height=900) as (page, _):
        write_notebook(course / "draw.ipynb", new_code_cell(DESIGNER))
        lab = Lab(page, address)
        lab.open("draw.ipynb")
        lab.run_all()
        widget, printed = lab.widget_with(CELLS), lab.notebook.locator(".jp-RenderedText").first
        widget.locator(CELLS).nth(1).click()
        expect(widget).to_contain_text("mean 4.0 steps", **patience)
        old_kernel = printed.inner_text().strip()

        page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
        lab.run_all()
        expect(printed).not_to_contain_text(old_kernel, **patience)
        expect(widget).to_contain_text("mean 4.0 steps", **patience)
        expect(widget.locator(CELLS).nth(1)).to_have_text("■")
        assert lab.errors() == []
    assert (course / "my_maze.txt").read_text(encoding="utf-8") == "S#G\n...\n"
