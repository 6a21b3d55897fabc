"""A homework's marks, automatic and given by hand, kept in a database beside their table."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from sspkit.basics.files import write_whole
from sspkit.course.marking.cells import Cell
from sspkit.course.marking.likeness import digest
from sspkit.course.marking.roster import Roster
from sspkit.course.marking.tables import number_cell

FORMAT = 1
#: Stands for an exercise's name, in a mark or a comment on the whole homework.
TOTAL = "total"
WAITING = "not marked yet"


@dataclass
class Exercise:
    points: float
    automatic: bool
    rubric: list[str]
    statement: str


@dataclass
class Submission:
    """What marking found in one file. If it could not be marked, there is a status and a note."""

    status: str
    notes: list[str] = field(default_factory=list)
    #: By exercise. A written one has a score only if it is blank.
    scores: dict[str, float] = field(default_factory=dict)
    #: By exercise, a digest that shows whether a later file has another answer.
    answers: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    #: By exercise, the verdict as HTML and the student's cells. Only `Gradebook.whole` loads them.
    verdicts: dict[str, str] = field(default_factory=dict)
    added: dict[str, list[Cell]] = field(default_factory=dict)


@dataclass
class Given:
    """What the lecturer gave for one answer. In a column of their own, there is only a comment."""

    points: float | None = None
    ticks: list[int] = field(default_factory=list)
    comment: str = ""
    #: The digest of the answer that was marked, if that is known.
    answer: str | None = None


@dataclass
class Student:
    id: str
    name: str
    #: The first is the one that counts, and gives `submission`.
    files: list[str]
    submission: Submission
    given: dict[str, Given]
    exercises: list[str]
    #: By exercise, who else has the same longer answer.
    same_as: dict[str, str] = field(default_factory=dict)

    def mark(self, name: str) -> float | None:
        """The mark for an exercise, or for `TOTAL`, if there is one yet."""
        points = self.given.get(name, Given()).points
        return self.computed(name) if points is None else points

    def computed(self, name: str) -> float | None:
        """The mark that stands unless one is given by hand."""
        if name != TOTAL:
            return self.submission.scores.get(name)
        marks = [mark for mark in map(self.mark, self.exercises) if mark is not None]
        return round(sum(marks), 2) if len(marks) == len(self.exercises) else None

    def comment(self, name: str) -> str:
        return self.given.get(name, Given()).comment

    def answer(self, name: str) -> str:
        """A digest of what a mark rests on. A total rests on the exercises' marks as well."""
        work = self.submission.answers.get(name, "")
        if name != TOTAL:
            return work
        return digest([work, [number_cell(self.mark(each)) for each in self.exercises]])

    def awaits(self, name: str) -> bool:
        """Whether the lecturer has still to mark an exercise, or to settle the total."""
        if name == TOTAL:
            return self.mark(TOTAL) is None or bool(self.changed)
        return name in self.changed or (bool(self.submission.scores) and self.mark(name) is None)

    @property
    def changed(self) -> list[str]:
        """The exercises whose answers are no longer those that were marked by hand."""
        marked = {name: given for name, given in self.given.items() if given.points is not None}
        return [n for n, given in marked.items() if given.answer not in (None, self.answer(n))]


@dataclass
class Gradebook:
    number: str = ""
    seed: int = 0
    #: The folder of the homework's source, and the fingerprints of its worked answers.
    solutions: str = ""
    fingerprints: dict[str, str] = field(default_factory=dict)
    exercises: dict[str, Exercise] = field(default_factory=dict)
    roster: Roster = field(default_factory=Roster)
    #: By file: what marking found, and the folder or zip that it came from.
    submissions: dict[str, Submission] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    #: By student, and then by column.
    given: dict[str, dict[str, Given]] = field(default_factory=dict)
    # These are set by `opened`, and are not stored.
    table: Path = field(init=False)
    database: sqlite3.Connection = field(init=False)
    warnings: list[str] = field(init=False, default_factory=list)

    @property
    def out_of(self) -> float:
        return sum(exercise.points for exercise in self.exercises.values())

    def load(self, key: str) -> Any:
        found = self.database.execute("SELECT json FROM store WHERE key = ?", [key]).fetchone()
        return found and json.loads(found[0], object_hook=_from_json)

    def store(self, key: str, value: Any) -> None:
        text = json.dumps(value, default=_to_json)
        self.database.execute("REPLACE INTO store VALUES (?, ?)", [key, text])

    def record(self, file: str, submission: Submission) -> None:
        self.store(f"file {file}", submission)
        self.submissions[file] = replace(submission, verdicts={}, added={})

    def whole(self, file: str) -> Submission:
        """A submission with its long parts, which would slow each save if they were in the book."""
        submission: Submission = self.load(f"file {file}")
        return submission

    def write(self, path: Path, content: bytes) -> None:
        """Write one of the outputs, or warn that it is locked."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)
        except PermissionError:  # Windows locks a file that is open in Excel.
            self.warnings.append(
                f"{path.name} is open in another program, and is out of date. No mark is lost: "
                "close it, and press Export at the desk."
            )

    def give(self, student: str, name: str, **changes: Any) -> None:
        """Change the points, ticks or comment for an exercise, or for `TOTAL`."""
        most = self.exercises[name].points if name in self.exercises else self.out_of
        if not 0 <= (changes.get("points") or 0) <= most:
            raise ValueError(f"{changes['points']:g} is not a mark from 0 to {most:g}")
        given = self.given.setdefault(student, {})
        given[name] = replace(given.get(name, Given()), **changes)

    def expect(self, files: list[str], origin: str, roster: Roster) -> None:
        """Begin a run. Old files stay, unless they are replaced, or gone and not marked by hand."""
        again = set(map(roster.student_of, files))
        for file in list(self.submissions):
            # Under a new roster, what was given by hand follows each student's files.
            id, given = roster.student_of(file), self.given.pop(self.roster.student_of(file), {})
            self.given[id] = given | self.given.get(id, {})
            if id in again or (self.origins.get(file) == origin and not self.given[id]):
                del self.submissions[file]
        self.roster = roster
        for file in files:
            self.record(file, Submission(WAITING))
            self.origins[file] = origin

    def students(self) -> dict[str, Student]:
        """Everyone on the roster, in its order, and then everyone else who handed in."""
        files: dict[str, list[str]] = {id: [] for id in self.roster.names}
        for file in sorted(self.submissions):
            files.setdefault(self.roster.student_of(file), []).append(file)
        students = {id: self.student(id, own) for id, own in files.items()}
        authors = defaultdict(list, {f: ["the worked solution"] for f in self.fingerprints})
        for student in students.values():
            for fingerprint in student.submission.fingerprints:
                authors[fingerprint].append(student.name)
        for student in students.values():
            for fingerprint, name in student.submission.fingerprints.items():
                if len(others := authors[fingerprint].copy()) > 1:
                    others.remove(student.name)
                    more = f"; and {len(others) - 4} more" if len(others) > 4 else ""
                    student.same_as.setdefault(name, "; ".join(others[:4]) + more)
        return students

    def student(self, id: str, files: list[str]) -> Student:
        def merit(file: str) -> tuple[bool, bool, float, int]:
            status, scores = self.submissions[file].status, self.submissions[file].scores
            return status == WAITING, bool(scores), sum(scores.values()), -len(scores)

        files = sorted(files, key=merit)[::-1]
        best = self.submissions[files[0]] if files else Submission("missing")
        if len(files) > 1:  # A written answer that is blank here may be in another, such as a scan.
            written = [name for name, exercise in self.exercises.items() if not exercise.automatic]
            best = replace(best, scores={n: s for n, s in best.scores.items() if n not in written})
        name, given = self.roster.names.get(id, id), self.given.setdefault(id, {})
        return Student(id, name, files, best, given, list(self.exercises))

    def progress(self) -> str:
        everyone = self.students().values()
        counts = {
            **{f"to mark in {n}": sum(s.awaits(n) for s in everyone) for n in self.exercises},
            "with no file that could be marked": sum(not s.submission.scores for s in everyone),
            "with a mark by hand that may be out of date": sum(bool(s.changed) for s in everyone),
            "whose longer answer is the same as another": sum(bool(s.same_as) for s in everyone),
        }
        done = sum(student.mark(TOTAL) is not None for student in everyone)
        rest = "".join(f"; {number} {words}" for words, number in counts.items() if number)
        return f"{done} of {len(everyone)} students have a total{rest}."


_RECORDS = {r.__name__: r for r in (Gradebook, Exercise, Submission, Given, Cell, Roster)}


def _to_json(record: Any) -> dict[str, Any]:
    """A record's fields, with its class under a key that can be no file's name."""
    stored = {each.name: getattr(record, each.name) for each in fields(record) if each.init}
    return stored | {"/class": type(record).__name__}


def _from_json(stored: dict[str, Any]) -> Any:
    return _RECORDS[stored.pop("/class")](**stored) if "/class" in stored else stored


def output(table: Path, ending: str) -> Path:
    """The outputs are named after the table."""
    return table.with_name(table.stem + ending)


@contextmanager
def opened(table: Path) -> Iterator[Gradebook]:
    """Lock and load the marks, since a run and several desks may be at work at once."""
    path, book = output(table, "-marks.db"), Gradebook()
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS store (key TEXT PRIMARY KEY, json TEXT)")
            book.database = database
            if (book.load("format") or FORMAT) > FORMAT:
                raise ValueError(f"{path} was made by a later release of sspkit; upgrade")
            book = book.load("book") or book
            book.table, book.database = table, database
            yield book
            book.store("format", FORMAT)
            book.store("book", book)
    except sqlite3.Error as error:
        raise ValueError(f"{path} cannot be used: {error}") from error
