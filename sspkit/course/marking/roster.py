"""Canvas and Moodle: their class lists, and their names for files.

The formats follow their source. Canvas: lib/content_zipper.rb, lib/gradebook_exporter.rb and
lib/gradebook_importer.rb. Moodle: mod/assign/classes/downloader.php, mod/assign/gradingtable.php,
mod/assign/feedback/ and grade/export/txt/.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from sspkit.course.marking.tables import Row, read_number, read_table

#: name_[LATE_]user_attachment_file, or name_[LATE_]user_text.html
CANVAS_FILE = re.compile(r"(?:^|/)([^/]*?)(_LATE|_late)?_(\d+)_(?:\d+_|text\.|link\.)")
#: name_participant_assignsubmission_plugin, as a folder or as the start of a file's name
MOODLE_FILE = re.compile(r"([^/_]*)_(\d+)_assignsubmission_")
#: Canvas's importer needs these in this order, though a school may lack some.
_CANVAS_STUDENT = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)


@dataclass
class Roster:
    """A class list. With no system, each file is a student of its own."""

    system: str = ""
    #: The columns that take the mark and the comments, and the mark's maximum if one is set.
    mark_column: str = ""
    comment_column: str = ""
    maximum: float | None = None
    #: By id: the student's name, and the cells of the row that the import file repeats.
    names: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    def student_of(self, file: str) -> str:
        """The id of the student who handed in a file, or else the file's own name."""
        if self.system == "canvas" and (found := CANVAS_FILE.search(file)):
            return found[3]
        if self.system == "moodle" and (found := MOODLE_FILE.search(file)):
            words, participant = _words(found[1]), found[2]
            # A group's folder has a number too, so the name must bear the number out.
            listed = self.names.get(participant)
            if listed is not None and words & _words(f"participant {listed}"):
                return participant
            # The gradebook's export has no participants' numbers.
            same = [id for id, name in self.names.items() if "@" in id and _words(name) == words]
            return same[0] if len(same) == 1 else f"{found[1]}_{participant}"
        return file

    def flags(self, student: str, files: list[str]) -> list[str]:
        """What is out of the ordinary in the way that a student handed in."""
        row = self.rows.get(student, {})
        flags = {
            "late": any((found := CANVAS_FILE.search(file)) and found[2] for file in files),
            "repeated": sum(file.lower().endswith(".ipynb") for file in files) > 1,
            "missing": not files,
            "excused": row.get(self.mark_column) == "EX",
            "not on the roster": self.system and student not in self.names,
        }
        in_moodle = re.findall(r"\d[\w ]* late\b|Draft", row.get("Status", ""))
        return in_moodle + [flag for flag, applies in flags.items() if applies]


def read_roster(path: Path, number: str, column: str | None = None) -> Roster:
    """Read Canvas's gradebook export, or Moodle's grading worksheet or gradebook export."""
    if not path.is_file():
        raise ValueError(f"--roster is {path}, and there is no such file")
    canvas, worksheet = {"ID", "Section"}, {"Identifier", "Grade"}
    kinds = (canvas, worksheet, {"First name", "Email address"})
    rows = read_table(path, lambda header: any(kind <= header for kind in kinds)) or [{}]
    rows = [{heading: cell for heading, cell in row.items() if heading} for row in rows]
    if canvas <= rows[0].keys():
        roster = _canvas(rows, number, column)
    elif worksheet <= rows[0].keys():
        roster = _moodle_worksheet(rows)
    else:
        roster = _moodle_gradebook(rows, column or f"Homework {number}")
    if not roster.names:
        raise ValueError(
            f"{path.name} lists no students under the headings of Canvas's gradebook export "
            "(ID, Section), Moodle's grading worksheet (Identifier, Grade) or Moodle's gradebook "
            "export (First name, Email address); export it again as CSV, in English"
        )
    return roster


def _canvas(rows: list[Row], number: str, column: str | None) -> Roster:
    header = list(rows[0])
    about = [heading for heading in _CANVAS_STUDENT if heading in header]
    titles = {h: found[1] for h in header if (found := re.fullmatch(r"(.*) \(\d+\)", h))}
    likely = rf"(?i)\b(homework|hw|assignment|problem set)[\W_]*0*{int(number)}(?!\d)"
    fits = [h for h, t in titles.items() if (column in (h, t) if column else re.search(likely, t))]
    if len(fits) > 1 or (column and not fits):
        raise ValueError(
            f"give --column one of the roster's assignments: {', '.join(fits or titles)}"
        )
    roster = Roster("canvas", fits[0] if fits else f"Homework {number}")
    for row in rows:
        mark = row.get(roster.mark_column, "")
        if row[about[0]] == "Points Possible":
            roster.maximum = _maximum(mark) if mark else None
        elif row["ID"]:
            id = _id(row["ID"], "")
            roster.names[id] = ", ".join(row[h] for h in about[: about.index("ID")])
            roster.rows[id] = {h: row[h] for h in about} | {roster.mark_column: mark}
    return roster


def _moodle_worksheet(rows: list[Row]) -> Roster:
    most = rows[0].get("Maximum grade", rows[0].get("Maximum Grade"))
    if most is None:
        raise ValueError("the worksheet has no Maximum grade; set Moodle's grade type to Point")
    roster = Roster("moodle", "Grade", "Feedback comments", _maximum(most))
    for row in rows:
        id = _id(row["Identifier"], "Participant ")
        roster.names[id], roster.rows[id] = row.get("Full name", row["Identifier"]), row
    return roster


def _moodle_gradebook(rows: list[Row], mark: str) -> Roster:
    roster = Roster("moodle", mark, f"{mark} (Feedback)")
    for row in rows:
        if id := row.get("Email address"):
            roster.names[id] = f"{row['First name']} {row.get('Last name', row.get('Surname'))}"
            roster.rows[id] = {"Email address": id, mark: "", roster.comment_column: ""}
    return roster


def _maximum(cell: str) -> float:
    if (maximum := read_number(cell)) is None:
        raise ValueError(f"the roster has {cell!r} for the most points; it must be a number")
    return maximum


def _id(cell: str, prefix: str) -> str:
    if not (found := re.fullmatch(rf"{prefix}(\d+)", cell)):
        raise ValueError(f"the roster has {cell!r} for an id; use the export as it was downloaded")
    return found[1]


def _words(name: str) -> set[str]:
    """A name's words, without the punctuation that Moodle drops from the name of a file."""
    name = unicodedata.normalize("NFC", name).replace("_", " ").casefold()
    return set(re.sub(r"[^\w\s]", "", name).split())
