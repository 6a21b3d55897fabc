"""Inside a submission's process: run its cells, and try its answers. Nothing is judged here."""

import ast
import builtins
import copy
import getpass
import multiprocessing
import os
import random
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from sspkit.course.checking.calling import described
from sspkit.course.marking.supervisor import Channel
from sspkit.course.student import Homework

ATTEMPT, AT_THE_END, LEFT_OUT = "attempt", "the end", "left out"

#: Python announces each of these before it starts another program.
_STARTS = {
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.forkpty"),
    *("os.startfile", "_winapi.CreateProcess"),
}


class _Refused(PermissionError):
    """An attempt to start another program. Libraries that probe for one expect an OSError."""


class _Shell(InteractiveShell):
    """IPython with no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str, str]:
        return "agg", "agg"

    def ask_exit(self) -> None:
        """Carry on after `exit()`, since the answers are still to be collected."""


class _Notebook:
    """Runs cells a statement at a time, so that a fault costs no more than its own statement."""

    def __init__(
        self, questions: Mapping[str, Any], seed: int, skipped: Collection[str], channel: Channel
    ) -> None:
        config = Config({"HistoryManager": {"enabled": False}})
        self.shell: Any = _Shell.instance(config=config, ipython_dir=str(Path.cwd() / ".ipython"))
        self.names: dict[str, Any] = self.shell.user_ns
        self.questions, self.seed, self.skipped, self.channel = questions, seed, skipped, channel
        self.step = ""
        self.errors: dict[str, str] = {}
        #: For each name, the last cell that bound it.
        self.bound_in: dict[str, int] = {}
        self.tried: set[tuple[str, str]] = set()

    def begin(self, step: str) -> bool:
        """Announce a step, unless it stopped an earlier run."""
        if step in self.skipped:
            return False
        self.step = step
        self.channel.begin(step)
        return True

    def attempt(self, name: str, when: str | None = None) -> None:
        """Try an answer as it stands now."""
        statement, when = self.step, when or self.step
        if name not in self.questions or (name, when) in self.tried:
            return
        self.tried.add((name, when))
        # Named after its cell, so that one endless function is waited for only once.
        if self.begin(f"{name} of cell {self.bound_in[name]}" if name in self.bound_in else name):
            _seed_globals(self.seed)
            self.channel.report(ATTEMPT, name, when, self.questions[name].attempt(self.names))
            self.begin(statement)

    def attempt_all(self, when: str) -> None:
        for name in self.questions:
            self.attempt(name, when)

    def stand_in_for_the_student(self) -> None:
        """Make the notebook's checks collect answers, and let nothing wait for a keyboard."""

        def progress(_: Homework) -> None:
            for name in [n for n in self.questions if n not in dict(self.tried)]:
                self.attempt(name)

        def refuse_input(*args: Any, **kwargs: Any) -> str:
            self.channel.report("asked for input", self.step, "")
            builtins.input = _no_input  # One report is enough, if it asks again in a loop.
            return _no_input()

        methods = {
            "check": lambda _, name: self.attempt(name),
            "progress": progress,
            "failing_case": lambda _, name: copy.deepcopy(self.questions[name].cases[0]),
        }
        for name, method in methods.items():
            setattr(Homework, name, method)
        builtins.input = getpass.getpass = refuse_input

    def guard(self, solutions: Path) -> None:
        """Start no program, so no installer however it is spelt, and open no solution."""

        def refuse(event: str, args: Any) -> None:
            if event in _STARTS:
                raise _Refused("marking starts no other program")
            if event == "open" and not isinstance(args[0], int):
                path = Path(os.fsdecode(args[0])).resolve()
                if solutions in path.parents[:2] or "/notebooks/solutions/" in path.as_posix():
                    raise PermissionError("marking keeps the solutions closed")

        def leave_out(*args: Any, **kwargs: Any) -> Any:
            self.channel.report(LEFT_OUT, self.step, "left out, as it starts another program")
            return SList()

        sys.addaudithook(refuse)
        sys.modules["pip"] = None  # type: ignore[assignment]  # Importing it now fails.
        if sys.platform != "win32":  # A forked child keeps the hook.
            multiprocessing.set_start_method("fork", force=True)
        # The usual ways raise no error, so that the rest of their statement still runs.
        self.shell.system = self.shell.getoutput = os.system = leave_out

    def run(self, code: Mapping[int, str]) -> None:
        """Run the cells, and then again any that needed a name from further down."""
        _seed_globals(self.seed)
        missing = {place: self._run_cell(place, source) for place, source in code.items()}
        for _ in code:
            for place, names in missing.items():
                if names & self.names.keys():
                    later = {n: v for n, v in self.names.items() if self.bound_in.get(n, 0) > place}
                    missing[place] = self._run_cell(place, code[place]) - self.names.keys()
                    self.names.update(later)
        for step, error in self.errors.items():
            self.channel.report("marked with errors", step, error)

    def _run_cell(self, place: int, source: str) -> set[str]:
        """Return the names that the cell needed and did not find."""
        missing = set()
        for statement, code in self._statements(f"cell {place}", source):
            if _stub_of(statement) in self.questions.keys() & self.names.keys():
                continue  # The answer stands above the handout's blank.
            if not self.begin(step := f"cell {place}, line {statement.lineno}"):
                continue
            self.errors.pop(step, None)
            before = dict(self.names)
            try:
                exec(code, self.names)
            except NotImplementedError:
                pass  # An exercise left blank.
            except _Refused:
                self.shell.system("")
            except BaseException as error:
                self.errors[step] = described(error, self.names).splitlines()[-1]
                if isinstance(error, NameError) and error.name:
                    missing.add(error.name)
            for name, value in list(self.names.items()):
                if name not in before or before[name] is not value:
                    self.bound_in[name] = max(place, self.bound_in.get(name, 0))
        return missing

    def _statements(self, step: str, source: str) -> list[tuple[ast.stmt, Any]]:
        if not self.begin(step):
            return []
        compiler = self.shell.compile
        try:
            python = self.shell.transform_cell(source)
            name = compiler.cache(python)
            return [
                (statement, compiler(ast.Module([statement], []), name, "exec"))
                for statement in ast.parse(python).body
            ]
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


def _no_input(*args: Any, **kwargs: Any) -> str:
    raise EOFError("no one is there to type during marking")


def run_submission(
    code: Mapping[int, str],
    questions: Mapping[str, Any],
    seed: int,
    solutions: Path,
    skipped: Collection[str],
    channel: Channel,
) -> None:
    """Run cells, given by their places. Report each answer at its checks, and at the end."""
    notebook = _Notebook(questions, seed, skipped, channel)
    notebook.stand_in_for_the_student()
    notebook.guard(solutions)
    notebook.run(code)
    notebook.attempt_all(AT_THE_END)


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002 - students do use the old interface.
