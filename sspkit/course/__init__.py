"""Homework checks, marking and the command line."""

from pkgutil import resolve_name
from typing import Any


def __getattr__(name: str) -> Any:
    """Import `Homework` when it is asked for, so that the command line starts without SymPy."""
    if name != "Homework":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name("sspkit.course.student:Homework")
