"""What goes back to the class: each student's feedback, and the marks for Canvas or Moodle."""

import io
import zipfile
from html import escape
from pathlib import PurePosixPath

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from sspkit.basics import html_table
from sspkit.course.marking.cells import text_of_cells
from sspkit.course.marking.gradebook import TOTAL, Given, Gradebook, Student, output
from sspkit.course.marking.likeness import digest
from sspkit.course.marking.roster import MOODLE_FILE
from sspkit.course.marking.tables import csv_bytes, number_cell

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>Feedback</title>
<style>body{font:16px/1.4 sans-serif;max-width:50em;margin:2em auto;padding:0 1em}
td,th{padding:.1em .8em;text-align:left}table{margin-bottom:1em}</style>
"""
# In a Markdown cell, a blank line would end the HTML, and the others would begin a formula.
_NOT_MARKDOWN = {ord(sign): f"&#{ord(sign)};" for sign in "\n$\\`"}


def write_import_file(book: Gradebook) -> None:
    """A student with no total is left out, so that no mark in Canvas or Moodle is wiped."""
    roster, students = book.roster, book.students()
    if not roster.system:
        return
    header, maximum = list(next(iter(roster.rows.values()))), roster.maximum or book.out_of
    labels = {TOTAL: ""} | {name: f"{name}: " for name in book.exercises}
    rows = []
    if roster.system == "canvas":
        rows.append({header[0]: "Points Possible", roster.mark_column: number_cell(maximum)})
    for id, row in roster.rows.items():
        total = students[id].mark(TOTAL)
        if total is None or "excused" in roster.flags(id, []):
            continue
        rows.append(row | {roster.mark_column: number_cell(total * maximum / book.out_of)})
        comments = [
            label + words for n, label in labels.items() if (words := students[id].comment(n))
        ]
        if comments:  # Moodle reads them as HTML. Canvas has no column for them.
            rows[-1][roster.comment_column] = escape("\n".join(comments)).replace("\n", "<br>")
    book.write(output(book.table, f"-{roster.system}.csv"), csv_bytes(header, rows))


def write_feedback(book: Gradebook) -> None:
    """Write a page for each student, and a zip of those with a total, to upload."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in (student for student in book.students().values() if student.files):
            file, parts = student.files[0], _parts(book, student)
            page = (_PAGE + "\n".join(parts) + "\n</html>\n").encode(errors="backslashreplace")
            path = output(book.table, "-feedback") / file
            if len(path.name.encode()) > 200:  # Leave room for a suffix.
                path = path.with_name(f"{path.name[:40]}-{digest(file)}")
            book.write(path.with_name(f"{path.name}.html"), page)
            if student.mark(TOTAL) is None or student.id not in book.roster.names:
                continue
            if found := MOODLE_FILE.search(file):
                archive.writestr(f"{found[0]}file_/feedback-{book.number}.html", page)
            elif file.lower().endswith(".ipynb"):
                # Canvas hands this back under the name of the student's own file.
                cells = [new_markdown_cell(part.translate(_NOT_MARKDOWN)) for part in parts]
                text = nbformat.writes(new_notebook(cells=cells))
                archive.writestr(PurePosixPath(file).name, text.encode(errors="replace"))
    if book.roster.system:
        book.write(output(book.table, "-feedback.zip"), content.getvalue())


def _parts(book: Gradebook, student: Student) -> list[str]:
    """The feedback's sections, as HTML. Nothing in them speaks of any other student."""
    work, points = book.whole(student.files[0]), student.mark(TOTAL)
    total = "not final" if points is None else f"{points:g} of {book.out_of:g}"
    rows = [
        (place, name, number_cell(student.mark(name)), exercise.points)
        for place, (name, exercise) in enumerate(book.exercises.items(), 1)
    ]
    parts = [
        f"<h1>Homework {book.number}: {escape(student.name)}</h1>"
        + _quoted("Comment", student.comment(TOTAL))
        + html_table(f"Total: {total}", ["", "exercise", "points", "out of"], rows, len(rows))
        + _quoted(f"Status: {work.status}", "\n".join([student.files[0], *work.notes[:50]]))
    ]
    for place, name, mark, most in rows:
        given, rubric = student.given.get(name, Given()), book.exercises[name].rubric
        if part := work.verdicts.get(name, ""):
            if given.points is not None:
                part += f"<p>Your mark was set by hand: <b>{mark} of {most}</b>.</p>"
        else:
            part = f"<h3>{place}. {name}: {f'{mark} of {most}' if mark else 'no mark'}</h3>"
            part += _quoted("Your answer", text_of_cells(work.added.get(name, [])))
            # A mark that was typed does not say which criteria were met.
            signs = "✗✓" if given.points == len(given.ticks) else "••"
            lines = (f"{signs[n in given.ticks]} {line}" for n, line in enumerate(rubric))
            part += _quoted("One point each", "\n".join(lines))
        parts.append(part + _quoted("Comment", given.comment))
    return parts


def _quoted(label: str, words: str) -> str:
    style = "white-space:pre-wrap;overflow-wrap:anywhere;margin:0 0 1em 1.5em;font:inherit"
    html = f'<div><b>{escape(label)}</b><pre style="{style}">{escape(words)}</pre></div>'
    return html if words else ""
