"""Running a student's code, so that whatever it does becomes data. Nothing here is an answer."""

import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from types import FrameType
from typing import Any
from unittest.mock import patch

from sspkit.course.checking.storing import dumps
from sspkit.course.checking.values import MOST_CHARACTERS, Point, clipped, plain

#: A function's arguments, by name and in order.
Case = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """What came of one call."""

    value: Any = None
    #: The exception, with the student's line that raised it; empty if there was none.
    error: str = ""
    printed: str = ""


@dataclass(frozen=True)
class Question:
    """What is asked of an answer. Its name, which never changes, is the variable that holds it."""

    name: str
    #: "formula", "experiment", "function" or "written".
    kind: str
    #: A fixed answer has one case, with no arguments.
    cases: Sequence[Case] = field(default_factory=lambda: [{}])
    points: Sequence[Point] = ()
    without: Sequence[str] = ()

    def attempt(self, namespace: Mapping[str, Any]) -> str:
        """As JSON, a `Result` for each case up to the first error. A blank gives no text."""
        answer = namespace.get(self.name)
        if answer is None or answer is ... or self.kind == "written":
            return ""
        is_function, results = self.kind == "function", list[Result]()
        if is_function and not callable(answer):
            words = f"{self.name} should be a function; has a cell reused its name?"
            return dumps([Result(error=words)])
        for case in self.cases:
            work = partial(answer, *deepcopy(case).values()) if is_function else lambda: answer
            result = self._call(work, namespace)
            if result is None and not results:
                return ""
            results.append(result or Result(error="NotImplementedError"))
            if results[-1].error:
                break
        return dumps(results)

    def _call(self, work: Callable[[], Any], namespace: Mapping[str, Any]) -> Result | None:
        """None if it meets the handout's own ``raise NotImplementedError()``."""
        value, fault = None, ""
        with _printing() as printed, _watching(self.without) as used:
            try:
                value = plain(work(), self.points)
            except BaseException as error:  # Also sys.exit(), and an interrupt of a loop.
                unwritten = isinstance(error, NotImplementedError) and not error.args
                if unwritten and len(_lines(error, namespace)) == 1:
                    return None
                fault = described(error, namespace)
        if used:
            value, fault = None, f"it uses {used[0]}, and this exercise is to do without that"
        return Result(value, fault, clipped("".join(printed)))


@contextmanager
def _printing() -> Iterator[list[str]]:
    """Collect the start of what is printed. A logger holds the streams, so they stay in place."""
    pieces: list[str] = []

    def write(words: str) -> int:
        if words and len(pieces) <= MOST_CHARACTERS:
            pieces.append(words[: MOST_CHARACTERS + 1])
        return len(words)

    with patch.object(sys.stdout, "write", write), patch.object(sys.stderr, "write", write):
        yield pieces


@contextmanager
def _watching(banned: Sequence[str]) -> Iterator[list[str]]:
    """Collect the banned things that run: sspkit's functions and classes, or any whole modules."""
    used: list[str] = []
    watched = tuple(f"{name}." for name in ("sspkit", *banned))

    def on_call(frame: FrameType, event: str, argument: Any) -> None:
        module = f"{frame.f_globals.get('__name__')}."
        if module.startswith(watched):
            names = frame.f_code.co_qualname.split(".") if module.startswith("sspkit.") else ()
            used.extend(name for name in banned if name in names or module.startswith(f"{name}."))

    before, in_threads = sys.gettrace(), threading.gettrace()
    if banned:  # Tracing slows every call.
        sys.settrace(on_call)
        threading.settrace(on_call)
    try:
        yield used
    finally:
        sys.settrace(before)
        threading.settrace(in_threads)


def described(error: BaseException, namespace: Mapping[str, Any]) -> str:
    """An exception, after the last few of the student's own lines that led to it."""
    lines = list(dict.fromkeys(_lines(error, namespace)))[-3:]
    summary = traceback.format_exception_only(error)[-1].strip()
    return "\n".join(map(clipped, [*lines, summary]))


def _lines(error: BaseException, namespace: Mapping[str, Any]) -> list[str]:
    return [
        f"line {number}, in {frame.f_code.co_name}: "
        + linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is namespace
    ]
