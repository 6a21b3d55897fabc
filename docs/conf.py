"""How Sphinx builds the book. `sspkit book` runs it with the whole checkout as its source."""

from importlib.metadata import version as installed_version
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.addnodes import pending_xref

from sspkit.course.notebook_files import is_folded
from sspkit.course.publishing.pages import MATHJAX_CONFIG, read_for_print

project = "sspkit"
release = installed_version("sspkit")
language = "en"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]

# The book has the checkout's layout, so that a relative link means the same in both.
root_doc = "docs/index"
include_patterns = ["docs/**.md", "notebooks/*.ipynb", "notebooks/homework/*.ipynb"]
exclude_patterns = [".*", "**/.*", "build"]

nb_execution_mode = "off"
nb_merge_streams = True
nb_render_markdown_format = "myst"
myst_enable_extensions = ["amsmath", "colon_fence", "dollarmath", "strikethrough"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
myst_update_mathjax = False
mathjax3_config = MATHJAX_CONFIG

default_role = "code"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
autodoc_preserve_defaults = True
# As a plain list, or each name would link to an attribute of that name in some other class.
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "Stochastic shortest paths"
html_static_path = ["_static"]
html_css_files = ["book.css"]
html_copy_source = False
html_show_copyright = False


def freeze_outputs(app, docname, source):
    """Give myst-nb each notebook with its widgets as pictures, and its alt text in place."""
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".ipynb":
        notebook = read_for_print(path)
        notebook.metadata.setdefault("language_info", {"name": "python"})
        for cell in notebook.cells:
            if cell.cell_type == "code" and is_folded(cell):
                fold(cell)
        source[0] = nbformat.writes(notebook)


def fold(cell):
    """Hide a cell's code behind its opening comment, as JupyterLab does."""
    cell.metadata.tags = sorted({*cell.metadata.get("tags", ()), "hide-input"})
    if cell.source.startswith("# "):
        words = cell.source.splitlines()[0][2:]
        cell.metadata.mystnb = {"code_prompt_show": words, "code_prompt_hide": words}


def unlink_what_is_left_out(app, doctree):
    """A link to a folder or a page of the checkout that the book omits becomes its plain text."""
    root = Path(app.srcdir)
    for link in list(doctree.findall(pending_xref)):
        if link["reftype"] != "myst":
            continue
        target = link["reftarget"]
        if link["refdomain"] == "doc":
            exists = any((root / f"{target}{suffix}").is_file() for suffix in (".md", ".ipynb"))
            left_out = exists and target not in app.env.found_docs
        else:
            left_out = ((root / app.env.docname).parent / target).is_dir()
        if left_out:
            link.replace_self(link.children)


def keep_formulas_as_written(app, doctree):
    """Sphinx would put a formula of several lines in `split`, where a tag is not allowed."""
    for formula in doctree.findall(nodes.math_block):
        if r"\tag" in formula.astext():
            formula[:] = [nodes.Text(rf"\[{formula.astext()}\]")]
            formula["no-wrap"] = formula["nowrap"] = True


def setup(app):
    app.connect("source-read", freeze_outputs)
    app.connect("doctree-read", keep_formulas_as_written)
    app.connect("doctree-read", unlink_what_is_left_out)
