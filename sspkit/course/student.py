"""What a student calls from a homework notebook."""

import os
import subprocess
import sys
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from IPython.display import clear_output, display

from sspkit.basics import counted
from sspkit.course.checking.checks import Check, unpacked
from sspkit.course.checking.verdict import NOT_YET, Summary, Verdict
from sspkit.course.homework_format import checks_word, defines
from sspkit.course.marking.cells import written_answers
from sspkit.course.notebook_files import numbered, read_notebook
from sspkit.datasets import ORIGINALS


class Homework:
    """The checks of one homework, applied to the answers in the notebook that makes this object.

    Parameters
    ----------
    number
        The homework, as ``"01"`` or ``1``.
    checks
        The recorded checks, which a handout carries. By default, those of the course's own handout.

    Examples
    --------
    >>> hw = Homework("01")
    >>> hw.check("corridor_chain")
    corridor_chain: not attempted (0 of 2 points)
    """

    def __init__(self, number: str | int, checks: str = "") -> None:
        self.number, self._word = str(number).zfill(2), checks
        self._answers = sys._getframe(1).f_globals
        self._failing: dict[str, dict[str, Any]] = {}
        #: For each answer whose cell has failed, what its name was left holding.
        self._stale: dict[str, Any] = {}
        #: The variables as they were before the cell that is running.
        self._before = dict(self._answers)
        if "get_ipython" in self._answers and (shell := self._answers["get_ipython"]()):
            shell.events.register("post_run_cell", self._after_cell)

    def check(self, name: str) -> float | None:
        """Say whether an answer is not attempted, not yet right (and why), or correct.

        nbgrader gives full marks to a cell that does not fail, unless its value is a number. So
        there the check raises AssertionError for no marks, and returns the marks for some.
        """
        verdict, nbgrader = self._verdict(name), os.environ.get("NBGRADER_EXECUTION")
        self._failing[name] = verdict.case
        if nbgrader == "autograde":
            clear_output()  # nbgrader counts anything on stderr as a failure.
            print(f"Marked with seed {self._seed}.")
        display(verdict)
        if not (nbgrader and self._checks[name].automatic) or verdict.score == verdict.points:
            return None
        if nbgrader == "autograde" and verdict.score:
            return verdict.score
        raise AssertionError(verdict.headline)

    def failing_case(self, name: str) -> dict[str, Any]:
        """Return the inputs on which a function failed its last check, by name, to debug with.

        If none failed, this is the first case, so that the notebook still runs from the top.
        """
        first = self._check(name).question.cases[0]
        if not first:
            raise ValueError(f"{name} is not a function, so it has no inputs")
        if not self._failing.get(name):
            print(f"No input failed the last check of {name}. This is its first case.")
        return deepcopy(self._failing.get(name) or first)

    def progress(self) -> None:
        """Check every answer as it stands now, and show the points."""
        display(Summary(self.number, [self._verdict(name) for name in self._checks]))

    @cached_property
    def _checks(self) -> dict[str, Check]:
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":
            # Unseen cases need the references, which must stay out of this process.
            command = [sys.executable, "-P", "-m", "sspkit.course.sources", self.number]
            done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
            if done.returncode:
                raise RuntimeError(done.stderr.splitlines()[-1])
            self._seed, self._word = done.stdout.split()[-2:]
        stock = ORIGINALS / "notebooks" / "homework"
        return unpacked(self._word or checks_word(read_notebook(numbered(stock, self.number))))

    def _check(self, name: str) -> Check:
        if not isinstance(name, str) or name not in self._checks:
            found = repr(name) if isinstance(name, str) else f"given as a {type(name).__name__}"
            names = ", ".join(map(repr, self._checks))
            raise ValueError(f"homework {self.number} has no exercise {found}; use one of {names}")
        return self._checks[name]

    def _verdict(self, name: str) -> Verdict:
        check = self._check(name)
        if not check.automatic:
            return replace(check.verdict(""), message=self._written(name))
        if name in self._stale and self._stale[name] is self._answers.get(name):
            words = f"The cell that defines `{name}` stopped with an error. Mend it, and run it."
            return Verdict(name, check.points, NOT_YET, words)
        return check.verdict(check.question.attempt(self._answers))

    def _written(self, name: str) -> str:
        """What marking will find of a written answer. A kernel sees only the saved notebook."""
        path = Path(self._answers.get("__vsc_ipynb_file__") or os.getenv("JPY_SESSION_NAME", ""))
        if not path.is_file():  # It may be given from the server's folder, and not the kernel's.
            path = Path(path.name)
        try:
            words = written_answers(path, list(self._checks))[name].split()
        except (OSError, ValueError, LookupError):
            return "The notebook cannot be read from here. Marking takes all that you add to it."
        if not words:
            return f"No answer is in `{path.name}` as last saved. Save it, and check again."
        text = " ".join(words if len(words) <= 16 else [*words[:8], "…", *words[-8:]])
        return f"Found {counted(len(words), 'word')} in `{path.name}` as last saved: “{text}”"

    def _after_cell(self, result: Any) -> None:
        """Remember a failed cell, since an earlier version of its answer lives on in the kernel."""
        if result is None:  # IPython itself was interrupted.
            return
        error = result.error_before_exec or result.error_in_exec
        for name in self._checks if error else list(self._stale):
            if defines(result.info.raw_cell, name):
                self._stale.pop(name, None)
                if error and not isinstance(error, NotImplementedError):
                    self._stale[name] = self._before.get(name)
        self._before = dict(self._answers)

    def __repr__(self) -> str:
        return f"<Homework {self.number}>"
