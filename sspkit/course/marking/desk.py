"""The marking desk: written answers, overrides and comments, one exercise at a time."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as ui
from IPython.display import display

from sspkit.course.marking.cells import ELSEWHERE
from sspkit.course.marking.feedback import write_feedback
from sspkit.course.marking.gradebook import TOTAL, Given, Gradebook, Student, opened, output
from sspkit.course.marking.marks_table import editing, notes_on
from sspkit.course.marking.rendering import cell_html, markdown_html
from sspkit.course.marking.tables import number_cell, read_mark


class Desk:
    """Mark by hand in JupyterLab, given the table that ``sspkit grade`` wrote.

    Each tick, mark and comment is saved as it is given.
    """

    def __init__(self, table: str | Path = "grades.csv") -> None:
        self.table = Path(table).resolve()
        if not output(self.table, "-marks.db").is_file():
            raise ValueError(f"{self.table} has no marks beside it; run `sspkit grade` first")
        self.card, self.message = ui.VBox(), ui.HTML()
        self._save(lambda book: None)  # Take in what was typed into the table.
        with opened(self.table) as book:
            names, students = list(book.exercises), book.students().values()
        numbered = [(f"{place}. {name}", name) for place, name in enumerate(names, 1)]
        people = [(student.name, student.id) for student in students]
        self.exercise = ui.Dropdown(
            options=[*numbered, ("The whole homework", TOTAL)],
            value=next((name for name in names if any(s.awaits(name) for s in students)), TOTAL),
            description="Exercise",
        )
        self.student = ui.Dropdown(options=people, description="Student")
        for menu in (self.exercise, self.student):
            menu.layout.width = "27em"
            menu.observe(lambda _: self._show(), "value")
        buttons = _row(
            _button("Previous", lambda: self._step(-1)),
            _button("Next", lambda: self._step(1)),
            _button("Next unmarked", self._next_unmarked),
            _button("Export", lambda: self._save(write_feedback, "All the outputs are written.")),
        )
        buttons.children[-1].button_style = "primary"
        self.widget = ui.VBox([_row(self.exercise, self.student), buttons, self.message, self.card])
        self._show()

    def _ipython_display_(self) -> None:
        display(self.widget)

    def _save(self, change: Callable[[Gradebook], None], done: str = "") -> bool:
        """Change the marks, and say what came of it."""
        try:
            with editing(self.table) as book:
                change(book)
        except (ValueError, OSError) as error:
            self.message.value = f'<b role="alert">Not saved: {escape(str(error))}.</b>'
            return False
        news = "".join(f"<br><b>{escape(line)}</b>" for line in book.warnings or [done])
        self.message.value = book.progress() + news
        return True

    def _step(self, by: int) -> None:
        self.student.index = (self.student.index + by) % len(self.student.options)

    def _next_unmarked(self) -> None:
        with opened(self.table) as book:
            students, here = list(book.students().values()), self.student.index + 1
        if ahead := [s for s in students[here:] + students[:here] if s.awaits(self.exercise.value)]:
            self.student.options = [(s.name, s.id) for s in students]  # A run may have added some.
            self.student.value = ahead[0].id

    def _show(self) -> None:
        id, name = self.student.value, self.exercise.value
        with opened(self.table) as book:
            student = book.students().get(id) or book.student(id, [])
            answer, rest = _work(book, student, name)
        others = ui.Accordion([_page(rest)], selected_index=None)
        others.set_title(0, "All else that this student added")
        question = markdown_html(book.exercises[name].statement) if name != TOTAL else ""
        left = ui.VBox([_page(answer), others] if rest else [_page(answer)])
        right = ui.VBox([*self._controls(book, student, name), _page(question)])
        left.layout = {"flex": "3 1 24em", "min_width": "0", "margin": "0 1em 0 0"}
        right.layout = {"flex": "2 1 20em", "min_width": "0"}
        self.card.children = [_row(left, right)]

    def _controls(self, book: Gradebook, student: Student, name: str) -> list[Any]:
        """New controls for each answer, so that a late keystroke cannot reach the next student."""
        given, exercise = student.given.get(name, Given()), book.exercises.get(name)
        most, rubric = (exercise.points, exercise.rubric) if exercise else (book.out_of, [])
        boxes = [
            ui.Checkbox(n in given.ticks, indent=False, layout={"flex": "0 0 2em"}, tooltip=line)
            for n, line in enumerate(rubric)
        ]
        mark = ui.Text(
            number_cell(given.points),
            description=f"Mark, of {most:g}",
            placeholder=number_cell(student.computed(name)),
            continuous_update=False,
            layout={"width": "12em"},
        )
        comment = ui.Textarea(given.comment, placeholder="Comment", rows=3, layout={"width": "98%"})

        def give_mark(book: Gradebook) -> None:
            ticks = [n for n, box in enumerate(boxes) if box.value]
            answer = student.answer(name)
            book.give(student.id, name, points=read_mark(mark.value), ticks=ticks, answer=answer)

        def give_comment(book: Gradebook) -> None:
            book.give(student.id, name, comment=comment.value)

        def count_ticks(_: Any) -> None:
            ticks = str(sum(box.value for box in boxes))
            if ticks == mark.value:  # Then setting it would save nothing.
                self._save(give_mark)
            mark.value = ticks

        def finish(points: float | None = None) -> None:
            if points is not None:
                for box in boxes:
                    box.value = bool(points)
                mark.value = number_cell(points)
            if self._save(give_mark):
                self._next_unmarked()

        for box in boxes:
            box.observe(count_ticks, "value")
        mark.observe(lambda _: self._save(give_mark), "value")
        comment.observe(lambda _: self._save(give_comment), "value")
        buttons = [
            _button("Full marks", lambda: finish(most)),
            _button("No marks", lambda: finish(0)),
        ]
        if name in student.changed:
            buttons.append(_button("Keep the mark", finish))
        criteria = [
            ui.HBox([boxes[n], _page(markdown_html(line))]) for n, line in enumerate(rubric)
        ]
        return [*criteria, _row(mark, *buttons), comment]


def _work(book: Gradebook, student: Student, name: str) -> tuple[str, str]:
    """As HTML: the answer, under what is known of it; and all else that the student added."""
    facts = dict.fromkeys(
        [student.submission.status, *book.roster.flags(student.id, student.files)]
    )
    facts.pop("marked", None)
    notes = notes_on(student) + [f"{n} is the same as in: {w}" for n, w in student.same_as.items()]
    answer = f"<h3>{escape(student.name)}</h3><p><i>{escape(', '.join(facts))}</i></p>"
    answer += "".join(_note(note) for note in notes if name == TOTAL or note.startswith(name))
    rest = ""
    for file in student.files:
        work = book.whole(file)
        if len(student.files) > 1:
            answer += _note(f"{file}: {work.status}")
            rest += _note(file) if work.added else ""
        for place, cells in work.added.items():
            html = "".join(map(cell_html, cells))
            heading = f"<h4>{f'Under {place}' if place else 'Outside the exercises'}</h4>"
            # Prose that belongs to no written exercise may be the rest of this answer.
            has_prose = any(not (cell.is_code or cell.in_course_text) for cell in cells)
            is_stray = place == ELSEWHERE or (place in work.verdicts and has_prose)
            if place == name:
                answer += html or "<p><i>Nothing stands under this exercise.</i></p>"
            elif html and (name == TOTAL or (is_stray and name not in work.verdicts)):
                answer += heading + html
            elif html:
                rest += heading + html
        answer += work.verdicts.get(name, "")
    return answer, rest


def _note(words: str) -> str:
    return f"<p><code>{escape(words)}</code></p>"  # MathJax leaves code alone.


def _page(html: str) -> Any:
    html = f'<div class="jp-RenderedHTMLCommon" style="line-height:1.5">{html}</div>'
    return ui.HTMLMath(html, layout={"overflow": "auto"})


def _row(*children: Any) -> Any:
    return ui.HBox(children, layout={"flex_flow": "row wrap", "align_items": "flex-start"})


def _button(label: str, act: Callable[[], Any]) -> Any:
    button = ui.Button(description=label, layout={"width": "auto"})
    button.on_click(lambda _: act())
    return button
