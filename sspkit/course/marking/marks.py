"""Marking one file: its code runs in a process of its own, and is judged in the marker's."""

import re

from sspkit.course.checking.values import clipped
from sspkit.course.checking.verdict import CORRECT, NOT_ATTEMPTED, NOT_YET, Verdict
from sspkit.course.marking.cells import Cell, NotMarkable, added_cells, cells_of, read_submission
from sspkit.course.marking.downloads import Opener, read
from sspkit.course.marking.gradebook import TOTAL, Submission
from sspkit.course.marking.likeness import digest, fingerprints
from sspkit.course.marking.runner import AT_THE_END, ATTEMPT, Runner
from sspkit.course.marking.supervisor import START, Report, Supervisor
from sspkit.course.sources import Source

#: After so many steps have had to be stopped, only the cells that answers may need are run. After
#: as many again, the marker gives up.
MOST_STOPS = 10

#: What may befall a submission that is marked all the same. The first that applies is its status.
MISHAPS = ("crashed", "out of memory", "timed out", "asked for input", "marked with errors")


class Marker:
    """One homework's checks, and the terms on which a whole class is marked."""

    def __init__(self, source: Source, seed: int, supervisor: Supervisor) -> None:
        self.source, self.seed, self.supervisor = source, seed, supervisor
        self.checks, self.handout = source.checks(seed), cells_of(source.handout())
        self.questions = {name: c.question for name, c in self.checks.items() if c.automatic}
        worked = added_cells(cells_of(source.notebook), list(self.checks), self.handout)
        #: Those of the worked answers, which a student may have found.
        self.fingerprints = fingerprints(worked)

    def mark(self, file: str, opener: Opener) -> Submission:
        """Mark a file. Whatever it holds or does ends up in the status and the notes."""
        names = list(self.checks)
        try:
            cells = read_submission(file, read(opener), self.source.number, names)
            added = added_cells(cells, names, self.handout)
            verdicts, reports = self._judge(cells)
        except NotMarkable as error:
            return Submission(error.args[0], [error.args[1]])
        except Exception as error:  # A full disk, say. One file must not end the whole run.
            return Submission("crashed", [f"it could not be run: {error!r}"])

        blank = [name for name, verdict in verdicts.items() if verdict.status == NOT_ATTEMPTED]
        wrote = any(not cell.in_course_text for own in added.values() for cell in own)
        usual = "marked" if wrote or len(blank) < len(verdicts) else NOT_ATTEMPTED
        status = next((kind for kind in MISHAPS if any(r.kind == kind for r in reports)), usual)
        if blank := blank + [name for name in names if name not in verdicts and not added[name]]:
            reports.append(Report("note", NOT_ATTEMPTED, ", ".join(blank)))
        scores = {name: verdict.score for name, verdict in verdicts.items()}
        # Any prose, wherever it stands, may be a written answer: only the lecturer can tell.
        if all(cell.holds(name) and name in verdicts for name in added for cell in added[name]):
            scores = dict.fromkeys(names, 0.0) | scores
        # A written answer may stand anywhere, so a blank one has changed if anything has.
        parts = {name: [(c.source, c.is_code or c.pictures) for c in added[name]] for name in added}
        answers = {name: digest(parts.get(name) or parts) for name in (*names, TOTAL)}
        notes, html = _notes(reports), {name: v._repr_html_() for name, v in verdicts.items()}
        return Submission(status, notes, scores, answers, fingerprints(added), html, added)

    def _judge(self, cells: list[Cell]) -> tuple[dict[str, Verdict], list[Report]]:
        """Run the cells from the top and, if a saved check disagrees, as the student last did."""
        code = {place: cell for place, cell in enumerate(cells, 1) if cell.is_code}
        verdicts, reports = self._run(code)
        passed = re.findall(r"\b(\w+): correct", "\n".join(cell.printed for cell in cells))
        disputed = [name for name, v in verdicts.items() if name in passed and v.status != CORRECT]
        # The check may have passed because a cell above it had not yet been run.
        as_run = {p: code[p] for p in sorted(code, key=lambda p: code[p].count) if code[p].count}
        replayed = self._run(as_run)[0] if disputed and [*as_run] != [*code] else verdicts
        for name in disputed:
            words = "its saved check says correct, and marking does not"
            if replayed[name].score > verdicts[name].score:
                verdicts[name] = replayed[name]
                words = "marked with the cells in the order they were last run"
            reports.append(Report("note", name, words))
        return verdicts, reports

    def _run(self, cells: dict[int, Cell]) -> tuple[dict[str, Verdict], list[Report]]:
        """Run until a run finishes, leaving out each step that stops one."""
        code = {place: cell.source for place, cell in cells.items()}
        runner = Runner(code, self.questions, self.seed, self.source.path.parent)
        attempts: dict[str, dict[str, str]] = {name: {} for name in self.questions}
        stops: list[Report] = []
        while len(runner.skipped) < 2 * MOST_STOPS:
            reports, stop = self.supervisor.run(runner)
            for report in (report for report in reports if report.kind == ATTEMPT):
                name, when = report.step.split(" at ")
                attempts[name][when] = report.words
            stops += [stop] if stop else []
            if stop is None or stop.step in (START, *runner.skipped):
                break
            runner.skipped.add(stop.step)
            if len(runner.skipped) >= MOST_STOPS and (here := _place(stop.step)):
                runner.code = {p: code[p] for p in runner.code if p < here or self._needs(cells[p])}
                stops.append(Report("note", "later scratch cells", "left out, after so many stops"))
        reports = stops + [report for report in reports if report.kind != ATTEMPT]
        verdicts = {name: self._best(name, attempts[name], cells, reports) for name in attempts}
        return verdicts, reports

    def _needs(self, cell: Cell) -> bool:
        helps = re.search(r"^(def|class|import|from|hw)\b", cell.source, flags=re.M)
        return bool(helps) or any(map(cell.holds, self.checks))

    def _best(
        self, name: str, attempts: dict[str, str], cells: dict[int, Cell], reports: list[Report]
    ) -> Verdict:
        """The verdict at the notebook's end, unless the answer earned more at one of its checks."""
        check = self.checks[name]
        by_text = {text: check.verdict(text) for text in set(attempts.values())}
        judged = {when: by_text[text] for when, text in attempts.items()}
        cause = next((r.kind for r in reports if r.step.split()[0] == name), "it was not reached")
        stopped = Verdict(name, check.points, NOT_YET, f"The check was stopped: {cause}.")
        last = judged.setdefault(AT_THE_END, stopped)
        when = max(judged, key=lambda when: judged[when].score)
        if judged[when].score > last.score:
            words = f"marked as it stood at its check ({when}), not at the end"
            reports.append(Report("note", name, words))
            return judged[when]
        # A broken answer must not be taken for a blank.
        places = {place for place, cell in cells.items() if cell.holds(name)}
        faults = _notes([report for report in reports if _place(report.step) in places])
        if last.status == NOT_ATTEMPTED and faults:
            words = "The code that defines this answer did not run to its end."
            details = [("What went wrong", "\n".join(faults))]
            return Verdict(name, check.points, NOT_YET, words, details)
        return last


def _notes(reports: list[Report]) -> list[str]:
    return list(dict.fromkeys(f"{step}: {clipped(words) or kind}" for kind, step, words in reports))


def _place(step: str) -> int | None:
    """The cell in which a step was taken, if it was in one."""
    found = re.match(r"cell (\d+)", step)
    return int(found[1]) if found else None
