"""Marking a whole class, several files at a time."""

import os
import re
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from tqdm import tqdm

from sspkit.basics import counted
from sspkit.course.marking.cells import added_cells, cells_of
from sspkit.course.marking.downloads import Reader, handed_in
from sspkit.course.marking.feedback import write_feedback
from sspkit.course.marking.gradebook import Exercise, Gradebook, opened, output
from sspkit.course.marking.likeness import fingerprints
from sspkit.course.marking.marks import Marker
from sspkit.course.marking.marks_table import (
    ENDINGS,
    FROM_THE_MARKS,
    editing,
    progress_report,
    set_aside,
    take_edits,
    write_tables,
)
from sspkit.course.marking.roster import Roster, read_roster
from sspkit.course.marking.supervisor import Limits, workers
from sspkit.course.notebook_files import write_notebook
from sspkit.course.sources import Source, load_source, unseen_seed

# Students' processes are forked from a new one that holds these, and never the solutions.
_PRELOAD = ["sspkit.course.marking.runner", "matplotlib.pyplot", "scipy.optimize", "scipy.stats"]


def mark_class(
    number: str,
    submissions: Path,
    out: Path,
    *,
    timeout: float = 30,
    memory: float = 2000,
    roster: Path | None = None,
    column: str | None = None,
    solutions: Path | None = None,
    jobs: int | None = None,
    seed: int | None = None,
) -> None:
    """Mark every file in a folder or a zip, saving the marks as they arrive."""
    table, limits = out, Limits(timeout, memory)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` tidies up as Ctrl-C does.
    if jobs is not None and jobs < 1:
        raise ValueError(f"--jobs is {jobs}; give 1 or more")
    if seed is not None and seed < 0:
        raise ValueError(f"--seed is {seed}; give 0 or more")
    if table.suffix.lower() != ".csv" or table.is_dir():
        raise ValueError(f"--out is {table}; give a file name that ends in .csv")
    if column and not roster:
        raise ValueError("--column names a column of the roster; give --roster too")
    if roster and _is_output(table, None, roster.resolve()):
        raise ValueError(f"the outputs would replace {roster}; give another --out")
    if solutions is None and output(table, "-marks.db").exists():
        with opened(table) as earlier:  # A late file is marked against the same exercises.
            if earlier.number == number.zfill(2):
                solutions = Path(earlier.solutions)
    source = load_source(number, solutions)
    listed = read_roster(roster, source.number, column) if roster else None
    with handed_in(submissions, partial(_is_output, table, roster)) as files:
        marker = _begin(source, table, listed, submissions.resolve(), list(files), limits, seed)
        warnings: list[str] = []
        try:
            _mark_all(marker, files, table, jobs or min(_cores(), 8))
        except KeyboardInterrupt:
            print(f"Interrupted. The marks so far are in {table}.", file=sys.stderr)
            raise
        finally:
            with editing(table, warnings) as book:
                warnings += write_feedback(book, table)
    _report(book, table, list(files))
    print(*warnings, sep="\n", end="\n" * bool(warnings), file=sys.stderr)


def _is_output(table: Path, roster: Path | None, path: Path) -> bool:
    endings = "|".join(map(re.escape, (".csv", "-desk.ipynb", *ENDINGS)))
    ours = re.fullmatch(rf"{re.escape(table.stem)}(\.old\d+)?({endings})", path.name, re.I)
    beside = path.parent == table.parent.resolve()
    return bool(ours and beside) or (roster is not None and path == roster.resolve())


def _begin(
    source: Source,
    table: Path,
    roster: Roster | None,
    place: Path,
    files: list[str],
    limits: Limits,
    seed: int | None,
) -> Marker:
    """Open the gradebook of an earlier run, or start one, and take in the marks given by hand."""
    table.parent.mkdir(parents=True, exist_ok=True)
    with opened(table) as earlier:
        is_new = earlier.number != source.number
    if is_new and earlier.number:
        print(f"The marks of homework {earlier.number} are kept as {set_aside(table, ENDINGS)}.")
    if seed is None:
        seed = unseen_seed() if is_new else earlier.seed
    checks, handout = source.checks(seed), cells_of(source.handout())
    worked = added_cells(cells_of(source.notebook), list(checks), handout)
    with opened(table) as book:
        book.number, book.seed, book.solutions = source.number, seed, str(source.path.parent)
        book.exercises = {
            n: Exercise(c.points, c.automatic, list(c.rubric), c.statement)
            for n, c in checks.items()
        }
        book.solution = {name: fingerprints(name, worked[name]) for name in checks}
        if not take_edits(book, table) and not (is_new and earlier.number):
            old = set_aside(table, FROM_THE_MARKS if is_new else ())
            print(f"The earlier table is kept as {old}.")
        book.enrol(roster or book.roster)
        is_listed = book.roster.student_of(place.name) in book.roster.names
        if files == [place.name] and book.roster.system and not is_listed:
            raise ValueError(
                f"{place.name} names no one on the roster; call it name_ID_1_hw.ipynb for Canvas, "
                "or 'Full Name_ID_assignsubmission_file_hw.ipynb' for Moodle"
            )
        book.expect(place, files)
        write_tables(book, table)
    if not (desk := output(table, "-desk.ipynb")).exists():
        code = f"from sspkit.course.marking.desk import Desk\n\nDesk({table.name!r})"
        words = "# Marking desk\n\nRun the cell below. Whatever you give is saved at once."
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [new_markdown_cell(words), new_code_cell(code)]
        write_notebook(desk, new_notebook(cells=cells, metadata={"kernelspec": kernel}))
    return Marker(source.number, checks, handout, seed, source.path.parent, limits)


def _mark_all(marker: Marker, files: dict[str, Reader], table: Path, jobs: int) -> None:
    with workers(_PRELOAD), ThreadPoolExecutor(jobs) as pool:
        try:
            waiting = {pool.submit(marker.mark, file, read): file for file, read in files.items()}
            title = f"Homework {marker.number}"
            for future in tqdm(as_completed(waiting), title, len(files), leave=False, disable=None):
                if future in waiting:  # Save all that are ready, so that saving never falls behind.
                    with editing(table, []) as book:
                        for done in [each for each in waiting if each.done()]:
                            book.record(waiting.pop(done), done.result())
        finally:
            marker.limits.cancelled.set()
            pool.shutdown(cancel_futures=True)


def _report(book: Gradebook, table: Path, files: list[str]) -> None:
    statuses = Counter(book.results[file].status for file in files).most_common()
    print(f"{counted(len(files), 'file')}: {', '.join(f'{n} {s}' for s, n in statuses)}.")
    students, roster = book.students(), book.roster
    flags = (flag for s in students.values() for flag in roster.flags(s.id, s.files))
    if counts := Counter("late" if flag.endswith("late") else flag for flag in flags):
        print(f"Students: {', '.join(f'{n} {flag}' for flag, n in counts.most_common())}.")
    print(progress_report(students))
    print(f"Solutions: {book.solutions}\nMarks: {table} (seed {book.seed})")
    print(f"Feedback: {output(table, '-feedback')}")
    if roster.system:
        imports = f"{output(table, f'-{roster.system}.csv')} and {output(table, '-feedback.zip')}"
        print(f"To upload, for those with a total: {imports}")
        print(
            f"  The marks go to {roster.mark_column!r}, out of {roster.maximum or book.out_of:g}."
        )
    print(f"To mark by hand: jupyter lab {output(table, '-desk.ipynb')}")


def _cores() -> int:
    """The cores that this process may use: in a container, fewer than the machine has."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1
