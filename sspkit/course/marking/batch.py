"""Marking a whole class, several files at a time."""

import os
import re
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from tqdm import tqdm

from sspkit.basics import counted
from sspkit.course.marking.downloads import Opener, handed_in
from sspkit.course.marking.feedback import write_feedback
from sspkit.course.marking.gradebook import Exercise, Gradebook, opened, output
from sspkit.course.marking.marks import Marker
from sspkit.course.marking.marks_table import ENDINGS, editing, set_aside, take_edits, write_table
from sspkit.course.marking.roster import read_roster
from sspkit.course.marking.supervisor import Supervisor
from sspkit.course.notebook_files import write_notebook
from sspkit.course.sources import load_source, unseen_seed


def mark_class(
    number: str,
    submissions: Path,
    out: Path,
    *,
    roster: Path | None = None,
    column: str | None = None,
    solutions: Path | None = None,
    timeout: float = 30,
    memory: float = 2000,
    jobs: int | None = None,
    seed: int | None = None,
) -> None:
    """Mark every file in a folder or a zip, saving the marks as they arrive."""

    def is_output(path: Path) -> bool:
        endings = "|".join(map(re.escape, (".csv", "-desk.ipynb", *ENDINGS)))
        ours = re.fullmatch(rf"{re.escape(out.stem)}(\.old\d+)?({endings})", path.name, re.I)
        return bool(ours) and path.parent == out.parent.resolve()

    supervisor, roster = Supervisor(timeout, memory), roster and roster.resolve()
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs is {jobs}; give 1 or more")
    if seed is not None and seed < 0:
        raise ValueError(f"--seed is {seed}; give 0 or more")
    if out.suffix.lower() != ".csv" or out.is_dir():
        raise ValueError(f"--out is {out}; give a file name that ends in .csv")
    if column and not roster:
        raise ValueError("--column names a column of the roster; give --roster too")
    if roster and is_output(roster):
        raise ValueError(f"the outputs would replace {roster.name}; give another --out")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` tidies up as Ctrl-C does.

    earlier = Gradebook()
    if output(out, "-marks.db").exists():
        with opened(out) as book:
            earlier = book
    if is_again := earlier.number == number.zfill(2):  # A late file is marked on the same terms.
        solutions = solutions or Path(earlier.solutions)
        seed = earlier.seed if seed is None else seed
    source = load_source(number, solutions)
    listed = read_roster(roster, source.number, column) if roster else None
    with handed_in(submissions, lambda path: is_output(path) or path == roster) as files:
        marker = Marker(source, unseen_seed() if seed is None else seed, supervisor)
        if not is_again and (earlier.number or out.exists()):
            print(f"The earlier marks are kept as {set_aside(out, ENDINGS)}.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with opened(out) as book:
            _set_up(book, marker)
            if is_again or not earlier.number:  # Otherwise the table is another homework's.
                take_edits(book)
            book.expect(list(files), str(submissions.resolve()), listed or book.roster)
            is_stranger = book.roster.student_of(submissions.name) not in book.roster.names
            if list(files) == [submissions.name] and book.roster.system and is_stranger:
                raise ValueError(
                    f"{submissions.name} names no one on the roster; call it name_ID_1_hw.ipynb "
                    "for Canvas, or 'Full Name_ID_assignsubmission_file_hw.ipynb' for Moodle"
                )
            write_table(book)
        warnings = book.warnings
        try:
            _mark_all(marker, files, out, jobs)
        except KeyboardInterrupt:
            print(f"Interrupted. The marks so far are in {out}.", file=sys.stderr)
            raise
        finally:
            with editing(out) as book:
                write_feedback(book)
    _report(book, list(files))
    for warning in dict.fromkeys(warnings + book.warnings):
        print(warning, file=sys.stderr)


def _set_up(book: Gradebook, marker: Marker) -> None:
    """Give the gradebook all that the desk needs to know of the homework, and write the desk."""
    source, checks = marker.source, marker.checks
    book.number, book.seed, book.solutions = source.number, marker.seed, str(source.path.parent)
    book.exercises = {
        n: Exercise(c.points, c.automatic, list(c.rubric), c.statement) for n, c in checks.items()
    }
    book.fingerprints = marker.fingerprints
    if not (desk := output(book.table, "-desk.ipynb")).exists():
        code = f"from sspkit.course.marking.desk import Desk\n\nDesk({book.table.name!r})"
        words = "# Marking desk\n\nRun the cell below. Whatever you give is saved at once."
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [new_markdown_cell(words), new_code_cell(code)]
        write_notebook(desk, new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def _mark_all(marker: Marker, files: dict[str, Opener], table: Path, jobs: int | None) -> None:
    # In a container, a process may use fewer cores than the machine has.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with ThreadPoolExecutor(jobs or min(cores, 8)) as pool:
        try:
            waiting = {pool.submit(marker.mark, file, files[file]): file for file in files}
            title = f"Homework {marker.source.number}"
            for future in tqdm(as_completed(waiting), title, len(files), leave=False, disable=None):
                if future in waiting:  # Save all that are ready, so that saving never falls behind.
                    with editing(table) as book:
                        for done in [each for each in waiting if each.done()]:
                            book.record(waiting.pop(done), done.result())
        finally:
            marker.supervisor.cancelled = True
            pool.shutdown(cancel_futures=True)


def _report(book: Gradebook, files: list[str]) -> None:
    table, roster = book.table, book.roster
    statuses = Counter(book.submissions[file].status for file in files).most_common()
    print(f"{counted(len(files), 'file')}: {', '.join(f'{n} {s}' for s, n in statuses)}.")
    flags = (flag for s in book.students().values() for flag in roster.flags(s.id, s.files))
    if counts := Counter("late" if flag.endswith("late") else flag for flag in flags):
        print(f"Students: {', '.join(f'{n} {flag}' for flag, n in counts.most_common())}.")
    print(book.progress())
    print(f"Solutions: {book.solutions}\nMarks: {table} (seed {book.seed})")
    print(f"Feedback: {output(table, '-feedback')}")
    if roster.system:
        imports = f"{output(table, f'-{roster.system}.csv')} and {output(table, '-feedback.zip')}"
        print(f"To upload, for those with a total: {imports}")
        maximum = roster.maximum or book.out_of
        print(f"  The marks go to {roster.mark_column!r}, out of {maximum:g}.")
    print(f"To mark by hand: jupyter lab {output(table, '-desk.ipynb')}")
