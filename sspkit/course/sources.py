"""A homework's one source: a worked notebook, and beside it a script with its cases and mistakes.

This runs the references, so it is for the lecturer's process, and never for a student's.
"""

import io
import os
import runpy
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nbformat import NotebookNode

from sspkit.course import handouts
from sspkit.course.checking.checks import Check, packed, unpacked
from sspkit.course.checking.exercises import Exercise, Worked
from sspkit.course.checking.verdict import CORRECT
from sspkit.course.homework_format import CHECKS_CELL, checks_word
from sspkit.course.notebook_files import NUMBERED, numbered, read_notebook, write_notebook
from sspkit.datasets import ORIGINALS, enclosing_course


def unseen_seed() -> int:
    """A seed that no one can have practised on."""
    return 1 + secrets.randbelow(10**9)  # Short enough for a spreadsheet to show in full.


def solutions_folder(given: Path | None = None) -> Path:
    """The folder given, or else $SSPKIT_SOLUTIONS, that of the course we are in, or the clone's."""
    named = given or os.environ.get("SSPKIT_SOLUTIONS")
    courses = filter(None, [enclosing_course(Path.cwd()), ORIGINALS])
    for folder in [Path(named)] if named else [c / "notebooks" / "solutions" for c in courses]:
        if any(folder.glob("[0-9][0-9]_*.py")):
            return folder.resolve()
    raise ValueError(
        f"there are no solutions with their scripts in {named or 'the package'}. They are in a "
        "clone of the repository: run this there, or name its notebooks/solutions with "
        "--solutions or SSPKIT_SOLUTIONS"
    )


def homework_numbers(solutions: Path | None = None) -> list[str]:
    """Every homework that has a source, as "01", "02" and so on."""
    return sorted(path.name[:2] for path in solutions_folder(solutions).glob(NUMBERED))


def write_handouts(numbers: list[str], solutions: Path | None, out: Path | None) -> None:
    for number in numbers or homework_numbers(solutions):
        print(f"Wrote {load_source(number, solutions).publish(out)}", flush=True)


def load_source(number: str | int, solutions: Path | None = None) -> "Source":
    """Read the source of a homework, given as 3, "3" or "03"."""
    path = numbered(solutions_folder(solutions), number)
    script, helpers = path.with_suffix(".py"), {file.stem for file in path.parent.glob("*.py")}
    if not script.is_file():
        raise ValueError(f"{path} needs its exercises beside it, in {script.name}")
    with _blamed(script.name), patch.object(sys, "path", [str(path.parent), *sys.path]):
        helpers -= sys.modules.keys()
        try:
            exercises = runpy.run_path(str(script))["EXERCISES"]
        finally:  # Another folder may have helpers of the same names.
            for name in helpers:
                sys.modules.pop(name, None)
    return Source(path, read_notebook(path), {exercise.name: exercise for exercise in exercises})


@dataclass(frozen=True)
class Source:
    path: Path
    notebook: NotebookNode
    exercises: Mapping[str, Exercise]

    @property
    def number(self) -> str:
        return self.path.name[:2]

    def checks(self, seed: int | None = None) -> dict[str, Check]:
        """Record the practice cases and, given a seed, unseen ones. In the notebook's order."""
        checks = {}
        for name, cells in self._layout.items():
            answer = self._run[name].get(name)
            with _blamed(f"{self.path.stem}, {name}"):
                worked = Worked(answer, cells.answer.source, partial(self._answer, name))
                check = self.exercises[name].recorded(cells.points, worked, seed)
            checks[name] = replace(check, statement=cells.statement.source)
        return checks

    def handout(self) -> NotebookNode:
        """The notebook as students get it, with the checks that were last published."""
        return self._notebooks(checks_word(self.notebook))[1]

    def publish(self, folder: Path | None = None) -> Path:
        """Write the handout, and bring the source's own checks and labels up to date."""
        target = (folder or self.path.parent.with_name("homework")) / self.path.name
        if target.resolve() == self.path:
            raise ValueError(f"the handout would replace its source, {self.path}")
        if target.exists():
            handouts.refuse_to_lose_work(target, self.exercises)
        word = packed(self.checks())
        for check in [*unpacked(word).values(), *self.checks(seed=1).values()]:
            verdict = check.verdict(check.question.attempt(self._run[check.name]))
            if check.automatic and verdict.status != CORRECT:
                raise ValueError(f"in {self.path.name}, the worked answer fails.\n{verdict!r}")
        source, handout = self._notebooks(word)
        if source != self.notebook:
            write_notebook(self.path, source)
        write_notebook(target, handout)
        return target

    def _notebooks(self, word: str) -> tuple[NotebookNode, NotebookNode]:
        with _blamed(self.path.name):
            source = handouts.completed(self.notebook, self.exercises, self.number, word)
            return source, handouts.blanked(source, self.exercises)

    @cached_property
    def _layout(self) -> dict[str, handouts.Cells]:
        with _blamed(self.path.name):
            return handouts.layout(self.notebook, self.exercises)

    @cached_property
    def _run(self) -> dict[str, dict[str, Any]]:
        """For each exercise, the notebook's variables once its answer has run."""
        names: dict[str, Any] = {"__name__": "__main__", "display": print}
        answers = {id(cells.answer): name for name, cells in self._layout.items()}
        found = {}
        for index, cell in enumerate(self.notebook.cells, 1):
            is_checks = cell.get("id") == CHECKS_CELL or cell.source.startswith("hw.")
            if cell.cell_type == "code" and not is_checks:
                names = dict(names)  # So that a later cell cannot change an earlier answer's.
                with _blamed(f"the worked answer fails in cell {index} of {self.path.name}"):
                    _execute(cell.source, names)
            if id(cell) in answers:
                found[answers[id(cell)]] = names
        return found

    def _answer(self, name: str, code: str) -> Any:
        """The answer that this code gives. It may be wrong, so its assertions are left out."""
        names = dict(self._run[name])
        _execute(code, names, asserts=False)
        return names[name]


def _execute(code: str, names: dict[str, Any], asserts: bool = True) -> None:
    # With no screen, a figure that is shown cannot wait to be closed.
    with redirect_stdout(io.StringIO()), patch.dict(os.environ, MPLBACKEND="agg"):
        exec(compile(code, "<worked answer>", "exec", optimize=int(not asserts)), names)


@contextmanager
def _blamed(place: str) -> Iterator[None]:
    """Say where in a source a fault lies."""
    try:
        yield
    except Exception as error:
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        raise ValueError(f"{place}: {kind}{error}") from error


if __name__ == "__main__":  # How a kernel under nbgrader gets its checks.
    chosen = int(os.environ.get("SSPKIT_SEED") or unseen_seed())
    print(chosen, packed(load_source(sys.argv[1]).checks(chosen)))
