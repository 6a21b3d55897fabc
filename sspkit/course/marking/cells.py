"""Reading a student's notebook: whether it is this homework, and what was added to the handout."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from sspkit.course.homework_format import BLANK_TEXT, FORMAT, defines, unpublished

#: Stands for an exercise's name: the place of whatever lies outside every exercise.
ELSEWHERE = ""

# Cell ids and metadata are lost in some editors, so the handout's parts are known by their text.
_HEADING = re.compile(r"\s*[#*]+ *(?:Exercise|Question|Ex|Q)\.? *(\d+)\b", re.I)
_OUTSIDE = re.compile(r"# Homework \d|## Your progress")
_COURSE_TEXT = re.compile(
    rf"{_OUTSIDE.pattern}|## Exercise \d+: .*\s+\*\d+ points?, about|<details><summary>Hint"
)
_CHECK = re.compile(r"""^hw\.(?:check\(["'](\w+)["']\)|progress\(\)) *$""", re.M)
_SET_UP = re.compile(r"""^hw = Homework\([\s"'\w+/=,]*\).*$""", re.M)


@dataclass(frozen=True)
class Cell:
    """A notebook's cell. What it printed or drew is shown to the lecturer, and earns nothing."""

    is_code: bool
    source: str
    #: nbgrader's id, or else Jupyter's. Either may have been lost or copied.
    name: str = ""
    #: When it was last run, as in ``In [7]``; 0 for never.
    count: int = 0
    printed: str = ""
    #: Pasted or drawn pictures, by name, as data URLs.
    pictures: dict[str, str] = field(default_factory=dict)
    #: Whether this is what remains of a statement or a hint, without the handout's lines.
    in_course_text: bool = False

    def holds(self, answer: str) -> bool:
        """Whether this is code that sets out to define an answer. It need not be valid."""
        return self.is_code and (self.name == answer or defines(self.source, answer))


class NotMarkable(Exception):
    """A file that gets no score. Its arguments are a status, and the reason."""


def read_submission(name: str, content: bytes, number: str, names: Sequence[str]) -> list[Cell]:
    """The cells of a notebook for this homework, however little of its metadata is left."""
    try:
        notebook = json.loads(content)
        cells = cells_of(notebook)
        stamp = (notebook.get("metadata") or {}).get("sspkit", {})
        if stamp.get("format", FORMAT) > FORMAT:
            raise NotMarkable("unreadable", "made by a later release of sspkit; upgrade to mark it")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if not name.lower().endswith(".ipynb"):
            raise NotMarkable("not a notebook", "only Jupyter notebooks are marked") from error
        cause = error if isinstance(error, ValueError) else "it has no list of cells"
        raise NotMarkable("unreadable", f"not as Jupyter saves a notebook: {cause}") from error

    code = "\n".join(cell.source for cell in cells if cell.is_code)
    called = re.findall(r"""\bHomework\(\s*["']?(\d+)""", code)
    # The code outranks the stamp, since students paste new homework into an old notebook.
    claims = [str(claim).zfill(2) for claim in called or [stamp.get("homework")] if claim]
    if number in claims:
        return cells
    if claims:
        raise NotMarkable("wrong homework", f"this is homework {claims[0]}")
    answers = sum(any(cell.holds(name) for cell in cells) for name in names)
    # A lecture links to its homework, and may well use the names of an exercise or two.
    links = any(re.search(r"\]\(([^\s()]*/)?homework/\d\d_", cell.source) for cell in cells)
    if links and answers < len(names) / 2:
        raise NotMarkable("wrong homework", "this is a lecture")
    if not answers:
        raise NotMarkable("wrong homework", "it has none of the exercises")
    return cells


def cells_of(notebook: Any) -> list[Cell]:
    """The cells of a notebook that has been read as JSON."""
    return [_cell(cell) for cell in notebook["cells"]]


def _cell(cell: Any) -> Cell:
    outputs = cell.get("outputs") or []
    shown = {
        str(n): out.get("data") or {"text/plain": out.get("text", "")}
        for n, out in enumerate(outputs)
    }
    printed = "\n".join("".join(data.get("text/plain", "")) for data in shown.values())
    pictures = {
        name: f"data:{kind};base64,{''.join(''.join(data[kind]).split())}"
        for name, data in (shown | (cell.get("attachments") or {})).items()
        for kind in ("image/png", "image/jpeg", "image/gif", "image/webp")
        if kind in data
    }
    name = (cell.get("metadata") or {}).get("nbgrader", {}).get("grade_id") or cell.get("id")
    source = "".join(cell["source"]).replace("\r\n", "\n")
    count = int(cell.get("execution_count") or 0)
    return Cell(cell["cell_type"] == "code", source, str(name), count, printed[:5000], pictures)


def added_cells(
    cells: Sequence[Cell], names: Sequence[str], handout: Sequence[Cell] = ()
) -> dict[str, list[Cell]]:
    """All that a student added, by the exercise under which it stands, or else `ELSEWHERE`."""
    given = {line.strip() for cell in handout for line in cell.source.splitlines()} | {""}
    numbered = {str(place): name for place, name in enumerate(names, 1)}
    added: dict[str, list[Cell]] = {name: [] for name in (*names, ELSEWHERE)}
    current = ELSEWHERE
    for cell in cells:
        heading, check = _HEADING.match(cell.source), _CHECK.search(cell.source)
        signs = (
            cell.name.split("-")[0],
            heading and numbered.get(heading[1]),
            check and check[1],
            _OUTSIDE.match(cell.source) and ELSEWHERE,
        )
        current = next((sign for sign in signs if sign in added), current)
        place = next((name for name in (current, *names) if name and cell.holds(name)), current)

        source = _SET_UP.sub("", unpublished(cell.source))
        source = _CHECK.sub("", source).replace(BLANK_TEXT, "").strip()
        own = [line for line in source.splitlines() if line.strip() not in given]
        if not cell.is_code and _COURSE_TEXT.match(cell.source):
            own = [line for line in own if not _is_reworded(line, given)]
            if not handout:  # Then only what follows the hints is known to be the student's.
                own = [source.rpartition("</details>")[2].strip()] if "</details>" in source else []
            source, cell = "\n".join(own), replace(cell, in_course_text=True)
        if any(own) and all(source != other.source for other in added[place]):
            added[place].append(replace(cell, source=source))
    return added


def _is_reworded(line: str, given: set[str]) -> bool:
    """Whether a line is an earlier handout's. A student who adds to a line leaves it whole."""
    return any(close not in line for close in get_close_matches(line, given, 1, cutoff=0.8))


def written_answers(path: Path, names: Sequence[str]) -> dict[str, str]:
    """The text that the lecturer will find under each exercise of a saved notebook."""
    added = added_cells(cells_of(json.loads(path.read_bytes())), names)
    return {name: text_of_cells(added[name]) for name in names}


def text_of_cells(cells: Sequence[Cell]) -> str:
    """Their sources, without the pictures that Colab pastes into them as text."""
    return re.sub(
        r"data:image/[\w+]+;base64,[\w+/=]+", "picture", "\n\n".join(c.source for c in cells)
    )
