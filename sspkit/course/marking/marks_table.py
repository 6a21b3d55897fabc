"""The table of marks: it shows the gradebook, and what is typed into it goes back there.

Each row ends in a `key`, under which the gradebook keeps that row as it was last seen. So an edit
is known for one even in a copy that has been open in a spreadsheet while the marks moved on.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from sspkit.course.marking.feedback import write_import_file
from sspkit.course.marking.gradebook import TOTAL, Gradebook, Student, Submission, opened, output
from sspkit.course.marking.likeness import digest
from sspkit.course.marking.tables import (
    Row,
    as_text,
    csv_bytes,
    number_cell,
    read_mark,
    read_number,
    read_table,
)

MOST_NOTES = 12
#: How the other outputs' names end, after the table's stem. Release 0.1.0 wrote the last.
ENDINGS = ("-marks.db", "-feedback", "-feedback.zip", "-canvas.csv", "-moodle.csv", "-written.html")
_WORKED_OUT = {"student", "id", "submission", "status", "out_of", "same_as", "seed", "key"}


@contextmanager
def editing(table: Path) -> Iterator[Gradebook]:
    """Change the marks, and the table with them. Trouble with the table costs only a warning."""
    with opened(table) as book:
        try:
            take_edits(book)
        except (ValueError, PermissionError) as error:
            book.warnings.append(f"{error}. It is left as it is, and no mark is lost.")
            yield book
        else:
            yield book
            write_table(book)
        write_import_file(book)


def write_table(book: Gradebook) -> None:
    students = book.students().values()
    own = dict.fromkeys(c for s in students for c in s.given if c not in (*book.exercises, TOTAL))
    rows = [_row(book, s) | {column: s.comment(column) for column in own} for s in students]
    for student, row in zip(students, rows, strict=True):
        row["key"] = f"k{digest([student.id, row])}"
        book.store(f"row {row['key']}", row)
    book.write(book.table, csv_bytes(list(rows[0]), rows))


def _row(book: Gradebook, student: Student) -> Row:
    automatic = {name: e.points for name, e in book.exercises.items() if e.automatic}
    scores = [mark for mark in map(student.mark, automatic) if mark is not None]
    return ({"student": student.name, "id": student.id} if book.roster.system else {}) | {
        "submission": student.files[0] if student.files else "",
        "status": student.submission.status,
        "score": number_cell(sum(scores) if scores else None),
        "out_of": number_cell(sum(automatic.values())),
        **{name: number_cell(student.mark(name)) for name in (*book.exercises, TOTAL)},
        "flags": ", ".join(book.roster.flags(student.id, student.files)),
        "same_as": " | ".join(f"{name}: {who}" for name, who in student.same_as.items()),
        "comment": student.comment(TOTAL),
        "notes": " | ".join(notes_on(student)),
        "seed": str(book.seed),
    }


def notes_on(student: Student) -> list[str]:
    notes = student.submission.notes[:MOST_NOTES]
    if rest := student.submission.notes[MOST_NOTES:]:
        notes.append(f"and {len(rest)} more")
    notes += [f"also handed in: {file}" for file in student.files[1:]]
    notes += [f"{name}: changed since you marked it" for name in student.changed]
    if student.mark(TOTAL) != student.computed(TOTAL):
        notes.append("the total was set by hand")
    return notes


def take_edits(book: Gradebook) -> None:
    """Take in what has been typed into the table."""
    table = book.table
    if not table.exists() or not table.stat().st_size:
        return
    rows = read_table(table, lambda row: "submission" in row and bool(row & book.exercises.keys()))
    if rows is None and book.submissions:
        raise ValueError(f"{table.name} has lost the column `submission`, or those of the marks")
    keyed = [(f"row {row.get('key') or digest(row)}", row) for row in rows or []]
    if book.submissions and not all(book.load(key) for key, _ in keyed):
        book.warnings.append(f"Some rows of {table.name} were unknown. See {set_aside(table)}.")
    seen = {key: book.load(key) or _before_its_edits(book, row) for key, row in keyed}
    students = book.students()
    for key, row in keyed:
        before = seen[key]
        id = book.roster.student_of(before["submission"]) or before.get("id", "")
        student = students.get(id) or book.student(id, [])
        for column in sorted(row, key=lambda column: column == TOTAL):
            if column not in _WORKED_OUT and _differ(row[column], as_text(before.get(column, ""))):
                try:
                    _take(book, student, column, row[column], is_known="key" in before)
                except ValueError as error:
                    place = f"{table.name}, row of {student.name}, column {column}"
                    raise ValueError(f"{place}: {error}") from None
                before[column] = row[column]
        book.store(key, before)


def _differ(cell: str, written: str) -> bool:
    """Whether a cell says something new. Spreadsheets may change how it is spelt."""
    if read_number(cell) is not None:
        return read_number(cell) != read_number(written)
    return cell.replace("'", "").split() != written.replace("'", "").split()


def _take(book: Gradebook, student: Student, column: str, cell: str, is_known: bool) -> None:
    if column == "comment":
        book.give(student.id, TOTAL, comment=cell)
    elif column not in (*book.exercises, TOTAL):
        own = f"{column} (typed)".strip() if column in ("score", "flags", "notes", "") else column
        book.give(student.id, own, comment=cell)
    else:
        # A total that a spreadsheet has summed, say, is no mark by hand.
        points = None if read_mark(cell) == student.computed(column) else read_mark(cell)
        answer = student.answer(column) if is_known else None
        book.give(student.id, column, points=points, ticks=[], answer=answer)


def _before_its_edits(book: Gradebook, row: Row) -> Row:
    """Work out how a row with no known key was written. Release 0.1.0 wrote such rows."""
    if not (row.get("status") and row["submission"]):
        return row  # It is no student's, so it has no edits to take.
    # Its marker gave all of an exercise's points or none, and `score` was their sum.
    most = {name: e.points for name, e in book.exercises.items() if e.automatic}
    marks = {name: read_number(row.get(name) or "0") or 0 for name in most}
    adds_up = round(sum(marks.values()), 2) == read_number(row.get("score", ""))
    scores = {name: mark for name, mark in marks.items() if adds_up and mark in (0, most[name])}
    file = re.sub(r"^'(?=\s*[=+\-@])", "", row["submission"])
    if file not in book.submissions:
        book.record(file, Submission(row["status"], [], scores))
    row["earlier score"] = row.get("score", "")  # It shows a change that was made to add up.
    return {c: row.get(c, "") for c in (*scores, "score", "flags", "notes")} | {"submission": file}


def set_aside(table: Path, endings: tuple[str, ...] = ()) -> Path:
    """Keep the table as grades.old1.csv or the like, and with it any other outputs."""
    names = (table.with_stem(f"{table.stem}.old{age}") for age in count(1))
    old = next(n for n in names if not any(output(n, e).exists() for e in (n.suffix, *ENDINGS)))
    if table.exists():
        shutil.copy2(table, old)  # It could not be moved while it is open in Excel.
    for ending in endings:
        if output(table, ending).exists():
            output(table, ending).rename(output(old, ending))
    return old
