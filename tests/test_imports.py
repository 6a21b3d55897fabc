"""Imports run one way, and `import sspkit` stays light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import sspkit

PACKAGE = Path(sspkit.__file__).parent
#: A part may import from itself and from those before it.
ORDER = (
    *("basics", "datasets", "model", "chain", "numerics", "simulation", "worlds", "readers"),
    *("duration", "sparse_cost", "planning", "symbolic", "plots", "widgets", "course"),
)


def imports():
    """Return {module: the modules of the package that it imports}."""
    paths = {
        ".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts): p
        for p in PACKAGE.rglob("*.py")
    }
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    found = {}
    for module, path in paths.items():
        found[module] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in paths:
                named = (f"{node.module}.{alias.name}" for alias in node.names)
                found[module] |= {name if name in paths else node.module for name in named}
    return found


def test_no_part_imports_a_later_one():
    for module, used in imports().items():
        # Two packages export names from a later part.
        if module not in ("sspkit", "sspkit.__main__", "sspkit.worlds"):
            allowed = ORDER[: ORDER.index(module.split(".")[1]) + 1]
            # The parts above the library use its public names, as a student does.
            parts = {name.split(".")[1] if "." in name else "symbolic" for name in used}
            assert parts <= set(allowed), module


def test_no_modules_import_each_other():
    graph = imports()
    assert sorted(TopologicalSorter(graph).static_order()) == sorted(graph)


def test_the_library_loads_nothing_that_it_does_not_need():
    ask = "import sys, sspkit, sspkit.worlds; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", ask], text=True).split())
    assert "sspkit.planning.solvers" in loaded
    assert not loaded & {"matplotlib", "ipywidgets", "sympy", "gymnasium", "minigrid", "bs4"}
