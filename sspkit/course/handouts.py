"""From a solution notebook to its handout, by nbgrader's conventions."""

import copy
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode

from sspkit.basics import counted
from sspkit.course.checking.exercises import Exercise, Function, Written
from sspkit.course.homework_format import BLANK_TEXT, CHECKS_CELL, FORMAT, check_called, checks_code
from sspkit.course.notebook_files import read_notebook

_STATEMENT = re.compile(r"## Exercise \d+(: .+\n+\*(\d+) points?, about (\d+) minutes\.\*)")
_COUNTS = re.compile(r"There (?:is|are) \w+ exercises?(.*?) worth \d+ points?; allow [^.]*\.")
_SECRET = re.compile(r"^( *).*BEGIN (SOLUTION|MARK SCHEME)(?s:.*?)END \2.*", flags=re.M)
_MARKER = re.compile("(BEGIN|END) +(SOLUTION|MARK SCHEME|HIDDEN TESTS)", flags=re.I)


@dataclass(frozen=True)
class Cells:
    """An exercise in a solution: four cells in a row."""

    statement: NotebookNode
    answer: NotebookNode
    check: NotebookNode
    hints: NotebookNode
    points: int
    minutes: int


def layout(solution: NotebookNode, exercises: Mapping[str, Exercise]) -> dict[str, Cells]:
    """Each exercise's cells, in the notebook's order."""
    cells, found = solution.cells, {}
    checks = [(index, name) for index, cell in enumerate(cells) if (name := check_called(cell))]
    checked = [name for _, name in checks]
    for name in [*exercises, *checked]:
        if name not in exercises or checked.count(name) != 1:
            raise ValueError(
                f'{name} needs one entry in EXERCISES, and one cell hw.check("{name}")'
            )
    for index, name in checks:
        four = cells[max(index - 2, 0) : index + 2]
        kind = "markdown" if isinstance(exercises[name], Written) else "code"
        heading = _STATEMENT.match(four[0].source)
        if not (
            heading
            and [cell.cell_type for cell in four] == ["markdown", kind, "code", "markdown"]
            and "BEGIN SOLUTION" in four[1].source
            and not _STATEMENT.match(four[3].source)
        ):
            raise ValueError(
                f"{name} needs four cells in a row: a statement that starts '## Exercise 1: Title' "
                f"and then '*2 points, about 10 minutes.*'; a {kind} cell with the answer between "
                "BEGIN SOLUTION and END SOLUTION; its check; and its hints, in Markdown"
            )
        found[name] = Cells(four[0], four[1], four[2], four[3], int(heading[2]), int(heading[3]))
    return found


def completed(
    solution: NotebookNode, exercises: Mapping[str, Exercise], number: str, word: str
) -> NotebookNode:
    """A solution with all that can be worked out: its counts, ids, checks and nbgrader's labels."""
    notebook = copy.deepcopy(solution)
    cells, laid_out = notebook.cells, layout(notebook, exercises)
    if not any(cell.get("id") == CHECKS_CELL for cell in cells):
        first = next(index for index, cell in enumerate(cells) if cell.cell_type == "code")
        folded = {"jupyter": {"source_hidden": True}, "tags": ["remove-cell"]}
        cells.insert(first + 1, nbformat.v4.new_code_cell(id=CHECKS_CELL, metadata=folded))
    for index, cell in enumerate(cells, 1):
        _label(cell, cell.get("id", f"cell-{index}"))
        if cell.id == CHECKS_CELL:
            cell.source = checks_code(number, word)
    for place, (name, four) in enumerate(laid_out.items(), 1):
        four.statement.source = _STATEMENT.sub(rf"## Exercise {place}\1", four.statement.source, 1)
        _label(four.statement, f"{name}-statement")
        if isinstance(exercises[name], Written):
            _label(four.answer, name, solution=True, grade=True, points=four.points)
            _label(four.check, f"{name}-check")
        else:
            _label(four.answer, name, solution=True)
            _label(four.check, f"{name}-check", grade=True, points=four.points)
        # nbgrader removes a mark scheme only from a task, so the explanation is a task worth 0.
        _label(four.hints, f"{name}-hints", task=True, points=0)
    cells[0].source = _COUNTS.sub(lambda old: _counts(laid_out, old[1]), cells[0].source)
    notebook.metadata.sspkit = {"format": FORMAT, "homework": number}
    notebook.nbformat_minor = 5
    return notebook


def _label(cell: NotebookNode, name: str, **roles: int) -> None:
    cell.id = name
    flags = {"grade": False, "solution": False, "task": False, "locked": "solution" not in roles}
    label = {"schema_version": 3, "grade_id": name, **flags, **roles}
    cell.metadata.nbgrader = nbformat.from_dict(label)


def _counts(laid_out: Mapping[str, Cells], aside: str) -> str:
    count, points = len(laid_out), sum(four.points for four in laid_out.values())
    hours, minutes = divmod(5 * round(sum(four.minutes for four in laid_out.values()) / 5), 60)
    time = " ".join(counted(n, unit) for n, unit in [(hours, "hour"), (minutes, "minute")] if n)
    return (
        f"There {'is' if count == 1 else 'are'} {counted(count, 'exercise')}{aside} worth "
        f"{counted(points, 'point')}; allow about {time}."
    )


def blanked(solution: NotebookNode, exercises: Mapping[str, Exercise]) -> NotebookNode:
    """A completed solution without its answers, explanations and outputs."""
    notebook = copy.deepcopy(solution)
    notebook.metadata.pop("widgets", None)  # Their saved state may show an answer.
    notebook.metadata.language_info = {"name": "python"}
    for index, cell in enumerate(notebook.cells, 1):
        exercise = exercises.get(cell.id)
        if isinstance(exercise, Function):
            stub = r"\1# YOUR CODE HERE\n\1raise NotImplementedError()"
        elif isinstance(exercise, Written):
            stub = BLANK_TEXT
        else:  # An error here would stop "Run All" at the first blank.
            stub = rf"\1# YOUR CODE HERE\n\1{cell.id} = ..." if exercise else ""
        for secret in _SECRET.finditer(cell.source):
            if len(_MARKER.findall(secret[0])) > 2:
                raise ValueError(f"cell {index} has a BEGIN marker with no END of its own")
        cell.source = _SECRET.sub(stub, cell.source).strip()
        if marker := _MARKER.search(cell.source):
            raise ValueError(f"cell {index} has {marker[0]!r}, which is not one of a known pair")
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        for picture in list(cell.get("attachments", ())):
            if f"attachment:{picture}" not in unquote(cell.source):
                del cell.attachments[picture]
        cell.metadata.pop("execution", None)
        if not cell.metadata.nbgrader.locked or cell.metadata.nbgrader.grade:
            cell.metadata.deletable = False
    return notebook


def refuse_to_lose_work(path: Path, exercises: Collection[str]) -> None:
    """Stop before a handout is replaced, if it is answered or has an exercise that would go."""
    for cell in read_notebook(path).cells:
        role = cell.metadata.get("nbgrader", {})
        blank = re.search(
            rf"# YOUR CODE HERE\n *(raise NotImplementedError\(\)|\w+ = \.\.\.)|{BLANK_TEXT}$",
            cell.source,
        )
        if not role or cell.get("outputs") or (role.get("solution") and not blank):
            raise ValueError(f"{path} has someone's work in it; move it away first")
        if role.get("solution") and role["grade_id"] not in exercises:
            raise ValueError(
                f"{path} has the exercise {role['grade_id']}, which would vanish, and answers to "
                "it could no longer be marked; if no student has had this handout, delete it first"
            )
