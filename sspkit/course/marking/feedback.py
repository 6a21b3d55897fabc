"""Each student's feedback: a page, and a zip of them all that Canvas or Moodle takes back."""

import io
import zipfile
import zlib
from html import escape
from pathlib import Path, PurePosixPath

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from sspkit.basics import html_table
from sspkit.course.marking.cells import text_of_cells
from sspkit.course.marking.gradebook import TOTAL, Given, Gradebook, Student, output
from sspkit.course.marking.roster import MOODLE_FILE
from sspkit.course.marking.tables import number_cell, save

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>Feedback</title>
<style>body{font:16px/1.4 sans-serif;max-width:50em;margin:2em auto;padding:0 1em}
td,th{padding:.1em .8em;text-align:left}table{margin-bottom:1em}</style>
"""
# In a Markdown cell, a blank line would end the HTML, and the others would begin a formula.
_NOT_MARKDOWN = {ord(sign): f"&#{ord(sign)};" for sign in "\n$\\`"}


def write_feedback(book: Gradebook, table: Path) -> list[str]:
    """Write the feedback as the marks stand now. Return any warnings."""
    content, warnings = io.BytesIO(), []
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in (student for student in book.students().values() if student.files):
            file, parts = student.files[0], _parts(book, student)
            page = (_PAGE + "\n".join(parts) + "\n</html>\n").encode(errors="backslashreplace")
            path = output(table, "-feedback") / file
            if len(encoded := path.name.encode()) > 200:  # Leave room for a suffix.
                path = path.with_name(f"{path.name[:40]}-{zlib.crc32(encoded)}")
            warnings += save(path.with_name(f"{path.name}.html"), page)
            if student.total is None or student.id not in book.roster.names:
                continue
            if found := MOODLE_FILE.search(file):
                archive.writestr(f"{found[0]}file_/feedback-{book.number}.html", page)
            elif file.lower().endswith(".ipynb"):
                # Canvas hands this back under the name of the student's own file.
                cells = [new_markdown_cell(part.translate(_NOT_MARKDOWN)) for part in parts]
                text = nbformat.writes(new_notebook(cells=cells))
                archive.writestr(PurePosixPath(file).name, text.encode(errors="replace"))
    if book.roster.system:
        warnings += save(output(table, "-feedback.zip"), content.getvalue())
    return warnings


def _parts(book: Gradebook, student: Student) -> list[str]:
    """The feedback's sections, as HTML. Nothing in them speaks of any other student."""
    verdicts, added = book.details(student.files[0])
    total = "not final" if student.total is None else f"{student.total:g} of {book.out_of:g}"
    rows = [
        (place, name, number_cell(student.marks[name]), exercise.points)
        for place, (name, exercise) in enumerate(book.exercises.items(), 1)
    ]
    parts = [
        f"<h1>Homework {book.number}: {escape(student.name)}</h1>"
        + _quoted("Comment", student.given.get(TOTAL, Given()).comment)
        + html_table(f"Total: {total}", ["", "exercise", "points", "out of"], rows, len(rows))
        + _quoted(
            f"Status: {student.result.status}",
            "\n".join([student.files[0], *student.result.notes[:50]]),
        )
    ]
    for place, name, mark, points in rows:
        given, rubric = student.given.get(name, Given()), book.exercises[name].rubric
        part = f"<h3>{place}. {name}: {f'{mark} of {points}' if mark else 'no mark'}</h3>"
        if name in verdicts:
            by_hand = f"<p>Your mark was set by hand: <b>{mark} of {points}</b>.</p>"
            part = verdicts[name]._repr_html_() + by_hand * (given.points is not None)
        else:
            part += _quoted("Your answer", text_of_cells(added.get(name, [])))
            # A mark that was typed does not say which criteria were met.
            signs = "✗✓" if given.points == len(given.ticks) else "••"
            lines = (f"{signs[n in given.ticks]} {line}" for n, line in enumerate(rubric))
            part += _quoted("One point each", "\n".join(lines))
        parts.append(part + _quoted("Comment", given.comment))
    return parts


def _quoted(label: str, words: str) -> str:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;margin:0 0 1em 1.5em;font:inherit"
    return f'<div><b>{escape(label)}</b><pre style="{style}">{escape(words)}</pre></div>' * bool(
        words
    )
