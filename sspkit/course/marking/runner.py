"""Inside a submission's process: run its cells, and try each answer at its checks and the end."""

import ast
import builtins
import copy
import getpass
import multiprocessing
import os
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from sspkit.course.checking.calling import Question, described
from sspkit.course.marking.supervisor import Channel
from sspkit.course.student import Homework

ATTEMPT, AT_THE_END = "attempt", "the end"

#: Python announces each of these before it starts another program.
_STARTS = {
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.forkpty"),
    *("os.startfile", "_winapi.CreateProcess"),
}


class _Refused(PermissionError):
    """An attempt to start another program. Libraries that probe for one expect an OSError."""


@dataclass
class Runner:
    """Runs cells a statement at a time, so that a fault costs no more than its own statement."""

    #: The cells, by their places in the notebook.
    code: dict[int, str]
    questions: dict[str, Question]
    seed: int
    solutions: Path
    #: The steps that stopped earlier runs.
    skipped: set[str] = field(default_factory=set)

    def __call__(self, channel: Channel) -> None:
        """Report the attempts, and whatever goes wrong. Nothing is judged here."""
        self.channel = channel
        config = Config({"HistoryManager": {"enabled": False}})
        self.shell: Any = InteractiveShell.instance(config=config, ipython_dir=".ipython")
        self.names: dict[str, Any] = self.shell.user_ns
        self.errors: dict[str, str] = {}
        #: For each name, the last cell that bound it.
        self.bound_in: dict[str, int] = {}
        self.tried: set[tuple[str, str]] = set()
        self._do_without_the_student()
        self._guard()
        self._seed_globals()
        missing = {place: self._run_cell(place) for place in self.code}
        for _ in self.code:  # Run again any cell that needed a name from further down.
            for place, names in missing.items():
                if names & self.names.keys():
                    later = {n: v for n, v in self.names.items() if self.bound_in.get(n, 0) > place}
                    missing[place] = self._run_cell(place) - self.names.keys()
                    self.names.update(later)
        for step, error in self.errors.items():
            channel.report("marked with errors", error, step)
        channel.begin(AT_THE_END)
        self._attempt(*self.questions)

    def _begin(self, step: str) -> bool:
        """Announce a step, unless it is to be skipped."""
        if step not in self.skipped:
            self.channel.begin(step)
        return step not in self.skipped

    def _attempt(self, *names: str) -> None:
        """Try some answers as they stand now: once a statement, which may be an endless loop."""
        now = self.channel.step
        for name in filter(self.questions.get, names):
            # Named after its cell, so that one endless function is waited for only once.
            step = f"{name} of cell {self.bound_in[name]}" if name in self.bound_in else name
            if (name, now) not in self.tried and self._begin(step):
                self.tried.add((name, now))
                self._seed_globals()
                attempt = self.questions[name].attempt(self.names)
                self.channel.report(ATTEMPT, attempt, step=f"{name} at {now}")
                self.channel.begin(now)

    def _seed_globals(self) -> None:
        random.seed(self.seed)
        np.random.seed(self.seed % 2**32)  # noqa: NPY002 - students do use the old interface.

    def _do_without_the_student(self) -> None:
        """Make the checks collect answers, and let nothing need a keyboard or a screen."""

        def refuse_input(*args: Any, **kwargs: Any) -> str:
            self.channel.report("asked for input")
            raise EOFError("no one is there to type during marking")

        methods = {
            "check": lambda _, name: self._attempt(name),
            "progress": lambda _: self._attempt(*self.questions),
            "failing_case": lambda _, name: copy.deepcopy(self.questions[name].cases[0]),
        }
        for name, method in methods.items():
            setattr(Homework, name, method)
        builtins.input = getpass.getpass = refuse_input
        self.shell.enable_matplotlib = lambda gui=None: ("agg", "agg")
        self.shell.ask_exit = lambda: None  # After `exit()` the answers are still to be collected.

    def _guard(self) -> None:
        """Start no program, so no installer however it is spelt, and open no solution."""

        def refuse(event: str, args: Any) -> None:
            if event in _STARTS:
                raise _Refused("marking starts no other program")
            if event == "open" and not isinstance(args[0], int):
                path = Path(os.fsdecode(args[0])).resolve()
                if self.solutions in path.parents[:2] or "/notebooks/solutions/" in path.as_posix():
                    raise PermissionError("marking keeps the solutions closed")

        sys.addaudithook(refuse)
        sys.modules["pip"] = None  # type: ignore[assignment]  # Importing it now fails.
        if sys.platform != "win32":  # A forked child keeps the hook.
            multiprocessing.set_start_method("fork", force=True)
        # The usual ways raise no error, so that the rest of their statement still runs.
        self.shell.system = self.shell.getoutput = os.system = self._leave_out

    def _leave_out(self, *args: Any, **kwargs: Any) -> Any:
        self.channel.report("left out", "left out, as it starts another program")
        return SList()

    def _run_cell(self, place: int) -> set[str]:
        """Return the names that the cell needed and did not find."""
        missing = set()
        for statement, code in self._statements(place):
            step = f"cell {place}, line {statement.lineno}"
            # An answer may stand above the handout's blank.
            is_answered = _stub_of(statement) in self.questions.keys() & self.names.keys()
            if is_answered or not self._begin(step):
                continue
            self.errors.pop(step, None)
            before = dict(self.names)
            try:
                exec(code, self.names)
            except NotImplementedError:
                pass  # An exercise left blank.
            except _Refused:
                self._leave_out()
            except BaseException as error:
                self.errors[step] = described(error, self.names).splitlines()[-1]
                if isinstance(error, NameError) and error.name:
                    missing.add(error.name)
            for name, value in list(self.names.items()):
                if name not in before or before[name] is not value:
                    self.bound_in[name] = max(place, self.bound_in.get(name, 0))
        return missing

    def _statements(self, place: int) -> list[tuple[ast.stmt, Any]]:
        """A cell's statements, each with its compiled code."""
        if not self._begin(step := f"cell {place}"):
            return []
        try:
            python = self.shell.transform_cell(self.code[place])
            file, body = self.shell.compile.cache(python), ast.parse(python).body
            return [(s, self.shell.compile(ast.Module([s], []), file, "exec")) for s in body]
        except Exception as error:
            if line := getattr(error, "lineno", None):
                step = f"{step}, line {line}"
            self.errors[step] = described(error, self.names).splitlines()[-1]
            return []


def _stub_of(statement: ast.stmt) -> str | None:
    """The name that a statement binds, if it is one of a handout's untouched blanks."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Constant(value)) if value is ...:
            return name
        case ast.FunctionDef(name, body=[ast.Raise() as last] | [ast.Expr(), ast.Raise() as last]):
            return name if "NotImplementedError" in ast.unparse(last) else None
    return None
