"""From a download and a roster, through marks given by hand, to the files to upload."""

import csv
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from classroom import (
    FULL,
    HANDOUT,
    LECTURE,
    WRONG,
    canvas,
    code,
    edited,
    grade,
    moodle,
    picture,
    rows_of,
    text,
    write_csv,
    write_folder,
    write_zip,
)

from sspkit.course.marking import downloads
from sspkit.course.marking.batch import mark_class
from sspkit.course.marking.cells import NotMarkable, cells_of
from sspkit.course.marking.desk import Desk
from sspkit.course.marking.feedback import write_feedback, write_import_file
from sspkit.course.marking.gradebook import Exercise, opened
from sspkit.course.marking.likeness import fingerprints
from sspkit.course.marking.marks_table import editing
from sspkit.course.marking.rendering import cell_html
from sspkit.course.marking.roster import read_roster

ESSAY = "A robot that keeps its coin betrays it by every move that it makes, " * 3
CLASS = {
    "Zoë Núñez": {"hw 1.ipynb": edited(answers={"one_toss": ESSAY})},
    "Al O'Late": {
        "late_2_3_.ipynb": edited(answers={"one_toss": ESSAY.upper(), "chain_matrix": WRONG})
    },
    "Mia Missing": {},
    "Rex Repeat": {
        "hw.ipynb": edited(answers={"one_toss": "Mine."}),
        "hw (1).ipynb": HANDOUT.read_bytes(),
    },
    "Lea Lecture": {"notes.ipynb": LECTURE.read_bytes()},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    places = {}
    for system in (canvas, moodle):
        places[system] = tmp_path_factory.mktemp(system.__name__)
        download, roster = system(places[system], CLASS)
        grade(download, "--roster", roster)
    return places


@pytest.fixture(params=[canvas])
def table(request, runs, tmp_path):
    return shutil.copytree(runs[request.param], tmp_path / "run") / "grades.csv"


def give(table, student, name, **changes):
    with editing(table) as book:
        answer = book.students()[student].answer(name)
        book.give(student, name, answer=answer, **changes)
        write_feedback(book)
    return book.warnings


def imported(place, roster, totals):
    """The rows of the import file, for a homework of 21 points."""
    with opened(place / "grades.csv") as book:
        book.roster, book.exercises = roster, {"essay": Exercise(21, False, [], "")}
        for student, total in totals.items():
            book.give(student, "total", points=total)
        write_import_file(book)
    lines = (place / f"grades-{roster.system}.csv").read_text("utf-8-sig").splitlines()
    return list(csv.reader(lines))


def type_into(table, edits, rows=None, key="id", **options):
    rows = rows or rows_of(table, key)
    for (student, column), cell in edits.items():
        for row in rows.values():
            row.setdefault(column, "")
        rows[student][column] = cell
    write_csv(table, [[*rows[student]], *(row.values() for row in rows.values())], **options)


def column(table, name):
    return [row[name] for row in rows_of(table, "id").values()]


@pytest.mark.parametrize("table", [canvas, moodle], indirect=True)
def test_there_is_one_row_for_each_student(table):
    assert column(table, "id") == ["501", "502", "503", "504", "505"]
    assert [flags.split()[-1:] for flags in column(table, "flags")] == [
        [],
        ["late"],
        ["missing"],
        ["repeated"],
        [],
    ]
    assert column(table, "score") == [str(FULL), str(FULL - 2), "", str(FULL), ""]
    assert column(table, "total") == [""] * 5
    assert "hw (1).ipynb" in column(table, "notes")[3]
    same = column(table, "same_as")
    assert re.search("one_toss: [^|]*O'Late", same[0])
    assert "maze_row: the worked solution" in same[3]
    assert not re.search("one_toss|chain_matrix", same[3])


def test_canvas_gets_its_own_column_and_feedback_under_its_own_names(table):
    give(table, "501", "one_toss", points=2, ticks=[0, 2], comment="<b>Why?</b> $a<b$")
    assert table.with_name("grades-canvas.csv").read_text("utf-8-sig").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Homework 1 (77)",
        "Points Possible,,,,,21",
        '"Núñez, Zoë",501,00501,s501,A,20',
    ]
    with zipfile.ZipFile(table.with_name("grades-feedback.zip")) as archive:
        (name,) = archive.namelist()
        notebook = nbformat.reads(archive.read(name).decode(), 4)
    assert name == "núñezzoë_501_50100_hw 1.ipynb"
    page = BeautifulSoup("".join(cell.source for cell in notebook.cells), "html.parser").text
    assert re.findall("[✓✗]", page) == ["✓", "✗", "✓"]
    assert "<b>Why?</b> $a<b$" in page
    assert not any("$" in cell.source for cell in notebook.cells)
    assert "20 of 21" in page
    assert "O'Late" not in page


@pytest.mark.parametrize("table", [moodle], indirect=True)
def test_moodle_gets_its_worksheet_back_on_its_own_scale(table):
    give(table, "502", "one_toss", points=1.5, comment="a < b\nc")
    give(table, "503", "total", points=0)
    before, after = (
        rows_of(table.with_name(f), "Identifier") for f in ("export.csv", "grades-moodle.csv")
    )
    comment = "one_toss: a &lt; b<br>c"
    assert list(after.values()) == [
        before["Participant 502"] | {"Grade": "83.33", "Feedback comments": comment},
        before["Participant 503"] | {"Grade": "0"},
    ]
    with zipfile.ZipFile(table.with_name("grades-feedback.zip")) as archive:
        assert archive.namelist() == ["Al OLate_502_assignsubmission_file_/feedback-01.html"]


def test_marks_by_hand_survive_a_run_on_late_files_alone(table):
    give(table, "501", "one_toss", points=3)
    give(table, "502", "chain_matrix", points=1)
    give(table, "502", "one_toss", points=1)
    type_into(table, {("504", "one_toss"): "2", ("504", "tutor"): "Kim"})
    seeds = column(table, "seed")
    files = {
        "missingmia_LATE_503_9_hw.ipynb": edited(),
        "olateal_LATE_502_8_hw.ipynb": edited(answers={"one_toss": "New.", "chain_matrix": WRONG}),
        "by email.ipynb": edited(),
    }
    grade(write_zip(table.with_name("late.zip"), files))
    assert column(table, "total") == ["21", "18", "", "20", "", ""]
    assert column(table, "flags") == ["", "late", "late", "repeated", "", "not on the roster"]
    assert re.findall(r"(\w+): changed since", str(column(table, "notes"))) == ["one_toss"]
    assert column(table, "tutor")[3] == "Kim"
    assert column(table, "seed")[:5] == seeds
    assert not list(table.parent.glob("*.old*"))


def test_a_blank_written_answer_waits_if_it_may_be_in_another_file(table):
    bare = edited(answers={"one_toss": "YOUR ANSWER HERE"})
    files = {
        "zoe_501_7_hw.ipynb": bare,
        "al_502_7_hw.ipynb": bare,
        "al_502_8_proof.jpg": b"",
        "mia_503_7_hw.ipynb": bare,
        "mia_503_8_hw-1.ipynb": edited(answers={"one_toss": "Mine.", "chain_matrix": WRONG}),
    }
    grade(write_zip(table.with_name("late.zip"), files))
    assert column(table, "score")[:3] == [str(FULL)] * 3
    assert column(table, "total")[:3] == [str(FULL), "", ""]
    desk = Desk(table)
    assert (desk.exercise.value, desk.student.value) == ("one_toss", "501")
    desk.student.value = "502"
    assert "proof.jpg: not a notebook" in desk.card.children[0].children[0].children[0].value


def test_a_total_by_hand_comes_up_again_when_a_mark_under_it_changes(table):
    type_into(table, {("501", "total"): str(FULL), ("501", "flags"): "extension"})
    give(table, "502", "one_toss", points=3)
    assert "changed" not in column(table, "notes")[0]
    assert column(table, "flags (typed)")[0] == "extension"
    give(table, "501", "one_toss", points=3)
    assert "total: changed since" in column(table, "notes")[0]
    assert "1 with a mark by hand that may be out of date" in Desk(table).message.value
    give(table, "501", "total", points=20)
    assert "changed" not in column(table, "notes")[0]


def test_an_emailed_notebook_must_name_its_student(table):
    (path := table.with_name("mine.ipynb")).write_bytes(edited())
    with pytest.raises(ValueError, match="names no one on the roster"):
        mark_class("01", path, table)
    grade(path.rename(table.with_name("mia_503_1_hw.ipynb")))
    assert column(table, "score") == [str(FULL), str(FULL - 2), str(FULL), str(FULL), ""]


def test_a_stale_copy_of_the_table_undoes_nothing_and_its_edits_count_once(table):
    in_excel = rows_of(table, "id")
    give(table, "501", "one_toss", points=3)
    type_into(
        table, {("502", "one_toss"): "1,5", ("502", "total"): "17,5"}, in_excel, delimiter=";"
    )
    give(table, "502", "one_toss", points=2)
    type_into(table, {("505", "total"): "7", ("505", "comment"): "Seen on paper"}, in_excel)
    give(table, "504", "one_toss", points=0)
    assert column(table, "total") == ["21", "18", "", "18", "7"]
    assert column(table, "comment")[4] == "Seen on paper"
    type_into(table, {("505", "total"): ""})
    Desk(table)
    assert column(table, "total")[4] == ""


@pytest.mark.parametrize(("typed", "cause"), [("two", "not a number"), ("33", "from 0 to 3")])
def test_a_slip_in_the_table_is_named_and_costs_no_mark(table, typed, cause):
    type_into(table, {("502", "one_toss"): typed})
    (warning,) = give(table, "501", "one_toss", points=3)
    assert re.search(f"O'Late, Al, column one_toss: .*{cause}", warning)
    assert rows_of(table.with_name("grades-canvas.csv"), "ID")["501"]["Homework 1 (77)"] == "21"
    type_into(table, {("502", "one_toss"): "3"})
    Desk(table)
    assert column(table, "total")[:2] == ["21", "19"]


def test_a_table_that_is_open_in_excel_does_not_stop_a_run(table, monkeypatch, capsys):
    def replace(draft, target, move=Path.replace):
        if target == table:
            raise PermissionError(13, "The file is being used by another process")
        return move(draft, target)

    late = write_folder(table.parent, {"missingmia_503_9_hw.ipynb": edited()})
    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", replace)
        mark_class("01", late, table)
    assert "grades.csv is open in another program" in capsys.readouterr().err
    type_into(table, {("501", "one_toss"): "1"})
    Desk(table)
    assert column(table, "score")[2] == str(FULL)
    assert column(table, "total")[0] == "19"


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on the PATH")
def test_the_table_comes_back_from_libreoffice_with_only_what_was_typed(table, tmp_path):
    def convert(path, kind, *options):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", *options, "--convert-to", kind, path]
        subprocess.run([*command, "--outdir", table.parent], check=True, capture_output=True)

    give(table, "501", "total", comment='=1+1; "so", é\n- and more')
    give(table, "502", "one_toss", points=1.25)
    before = rows_of(table, "id")
    convert(table, "fods", "--infilter=CSV:44,34,76")
    sheet = table.with_suffix(".fods")
    xml = sheet.read_text("utf-8")
    assert "table:formula" not in xml
    sheet.write_text(xml.replace('"1.25"', '"2.5"').replace(">1.25<", ">2.5<"), "utf-8")
    convert(sheet, "csv:Text - txt - csv (StarCalc):59,34,1")  # Semicolons, and Windows-1252.
    assert b";2.5;" in table.read_bytes()
    Desk(table)
    after = rows_of(table, "id")
    before["502"] |= {"one_toss": "2.5", "total": "18.5", "key": after["502"]["key"]}
    assert after == before


@pytest.mark.parametrize(
    ("score", "chain_matrix", "policy_for"),
    [("12", "0", "4"), ("13", "1", "4"), ("12", "1", "0"), ("12", "2", "0")],
)
def test_marks_typed_into_a_table_of_release_0_1_0_are_kept(
    tmp_path, score, chain_matrix, policy_for
):
    """Its marker gave 0 for both. In a row that does not add up, any mark may have been typed."""
    download, roster = canvas(tmp_path, {"Zoë Núñez": CLASS["Zoë Núñez"]})
    old = (
        "submission,status,score,out_of,corridor_chain,charging_after_k,chain_matrix,"
        "scheduled_mass,maze_row,best_lean,one_toss,policy_for,notes,seed,remark\n"
        f"núñezzoë_501_50100_hw 1.ipynb,marked,{score},18,2,2,{chain_matrix},2,3,3,2.5,0,,7,good\n"
    )
    table = tmp_path / "grades.csv"
    table.write_text(old, "utf-8-sig")
    grade(download, "--roster", roster)
    (row,) = rows_of(table).values()
    assert (row["one_toss"], row["remark"], row["earlier score"]) == ("2.5", "good", score)
    assert (row["chain_matrix"], row["policy_for"]) == (chain_matrix.replace("0", "2"), policy_for)
    assert "changed" not in row["notes"]
    assert (tmp_path / "grades.old1.csv").read_text("utf-8-sig") == old


def test_a_row_that_is_no_students_is_kept_in_a_copy_of_the_table(table):
    rows = rows_of(table, "id")
    rows["mean"] = dict.fromkeys(rows["501"], "")
    type_into(table, {("mean", "total"): "12.5", ("502", "one_toss"): "3"}, rows)
    (warning,) = give(table, "501", "one_toss", points=3)
    assert "grades.old1.csv" in warning
    assert column(table, "total") == ["21", "19", "", "", ""]
    assert column(table.with_name("grades.old1.csv"), "total")[-1] == "12.5"


def test_marks_by_hand_follow_their_files_when_a_roster_comes_later(tmp_path):
    download, roster = canvas(tmp_path, {"Pat Paper": {"scan.pdf": b""}})
    grade(download)
    edits = {("paperpat_501_50100_scan.pdf", name): "12" for name in ("total", "group")}
    type_into(tmp_path / "grades.csv", edits, key="submission")
    grade(download, "--roster", roster)
    (row,) = rows_of(tmp_path / "grades.csv").values()
    assert (row["id"], row["total"], row["group"]) == ("501", "12", "12")


def test_a_file_that_is_taken_out_of_the_folder_loses_its_row_unless_marked_by_hand(tmp_path):
    folder = write_folder(tmp_path, dict.fromkeys(["a.pdf", "b.pdf", "c.pdf"], b"%PDF"))
    table = tmp_path / "grades.csv"
    grade(folder)
    give(table, "b.pdf", "total", points=12)
    for name in ("a.pdf", "b.pdf"):
        (folder / name).unlink()
    grade(folder)
    assert {file: row["total"] for file, row in rows_of(table).items()} == {
        "b.pdf": "12",
        "c.pdf": "",
    }


def test_another_homework_sets_the_earlier_marks_aside(table):
    give(table, "501", "one_toss", points=3)
    grade(write_folder(table.parent, {"a.pdf": b""}), number="02")
    assert list(rows_of(table)) == ["a.pdf"]
    with opened(table.with_name("grades.old1.csv")) as book:
        assert book.students()["501"].mark("total") == 21


def test_moodles_gradebook_is_matched_by_name_unless_two_share_it(tmp_path):
    rows = [["First name", "Last name", "ID number", "Email address", "Course total (Real)"]]
    rows += [
        ["Al", "O'Late", "", "al@x.org", "-"],
        *(["Wei", "Li", "", f"{n}@x.org", "-"] for n in "12"),
    ]
    roster = read_roster(write_csv(tmp_path / "export.txt", rows, delimiter="\t"), "01")
    assert roster.student_of("Al OLate_7_assignsubmission_file_hw.ipynb") == "al@x.org"
    assert roster.student_of("Wei Li_8_assignsubmission_file/hw.ipynb") not in roster.names
    assert imported(tmp_path, roster, {"al@x.org": 20})[1:] == [["al@x.org", "20", ""]]


def test_a_moodle_group_is_not_taken_for_the_student_with_its_number(tmp_path):
    roster = read_roster(moodle(tmp_path, CLASS)[1], "01")
    assert roster.student_of("Team B_501_assignsubmission_file/a.ipynb") not in roster.names
    assert roster.student_of("Participant_501_assignsubmission_file_/a.ipynb") == "501"


def test_a_maximum_that_cannot_be_read_is_refused_and_not_guessed(tmp_path):
    path = moodle(tmp_path, CLASS)[1]
    path.write_bytes(path.read_bytes().replace(b"100.00", b"n/a"))
    with pytest.raises(ValueError, match="'n/a' for the most points"):
        read_roster(path, "01")


def test_canvas_columns_and_excused_students(tmp_path):
    path = canvas(tmp_path, CLASS)[1]
    path.write_bytes(path.read_bytes().replace(b"s502,A,9.00", b"s502,A,EX"))
    roster = read_roster(path, "01", "Homework 10")
    assert [row[-1] for row in imported(tmp_path, roster, {"501": 21, "502": 21})] == [
        "Homework 10 (76)",
        "20",
        "20",
    ]
    assert read_roster(path, "02").mark_column == "Homework 02"
    with pytest.raises(ValueError, match=r"--column one of .*Homework 1"):
        read_roster(path, "01", "Quiz")
    with pytest.raises(ValueError, match="lists no students"):
        read_roster(write_csv(path, [["name", "mark"], ["Al", ""]]), "01")


def names_in(place):
    with downloads.handed_in(place, lambda path: False) as files:
        return list(files)


@pytest.mark.parametrize("name", ["../a.ipynb", "a/../../b", "/tmp/a.ipynb", "C:\\a", "..\\a"])
def test_an_archive_that_escapes_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="outside its folder"):
        names_in(write_zip(tmp_path / "a.zip", {"fine.ipynb": b"", name: b""}))


def test_an_archive_that_unpacks_too_far_is_refused_and_a_damaged_file_is_named(
    tmp_path, monkeypatch
):
    path = write_zip(tmp_path / "a.zip", {"a.ipynb": bytes(10**6), "b.ipynb": b"0"})
    damaged = bytearray(path.read_bytes())
    damaged[60:70] = b"damage...."
    path.write_bytes(damaged)
    with downloads.handed_in(path, lambda path: False) as files:
        assert downloads.read(files["b.ipynb"]) == b"0"
        with pytest.raises(NotMarkable, match="cannot be opened"):
            downloads.read(files["a.ipynb"])
    monkeypatch.setattr(downloads, "MOST_UNPACKED_MEGABYTES", 1)
    with pytest.raises(ValueError, match="unpacks to over 1 MB"):
        names_in(path)


def test_linked_folders_are_followed_but_not_round_a_loop(tmp_path):
    folder = write_folder(tmp_path, {"a/hw.ipynb": b""})
    outside = write_folder(tmp_path / "drive", {"hw.ipynb": b""})
    try:
        for link, target in {"b": outside, "a/loop": folder, "up": tmp_path}.items():
            (folder / link).symlink_to(target, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    assert names_in(folder) == ["a/hw.ipynb", "b/hw.ipynb"]


def test_copied_code_is_known_under_other_names_and_comments():
    source = "def f(a, b):\n" + "".join(f"    a = a * b + {n}\n" for n in range(14))
    copy = source.replace("a", "total").replace(":\n", ':\n    "Mine."  # Honest.\n\n')
    own, copied, other = (
        fingerprints({"f": cells_of({"cells": [code(s)]})})
        for s in (source, copy, source.replace("+", "-"))
    )
    assert own == copied != other != {}


def test_a_students_text_keeps_its_pictures_and_nothing_that_runs_or_loads():
    source = (
        "**So** $a<b_1*c_2*d$ ![](attachment:my%20plot.png) ![](attachment:lost.png) "
        f"![](data:image/png;base64,{picture()}) ![](http://127.0.0.1/x.png) [x](page.html)\n\n"
        '<p onclick="go()" style="color:red">y</p><script>go()</script><svg onload="go()">'
        r"$\\href{x}{y}$ <!--><img src=x onerror=go()>--><![CDATA[><svg>]]>"
        '<iframe src="x"></iframe><img src=\'data:image/png;base64,"onerror="go()\'>'
    )
    cell = text(source, attachments={"my plot.png": {"image/png": picture()}})
    page = BeautifulSoup(cell_html(cells_of({"cells": [cell]})[0]), "html.parser")
    assert {tag.name for tag in page.find_all()} == {"p", "strong", "img"}
    assert [tag["src"] for tag in page("img")] == [f"data:image/png;base64,{picture()}"] * 2
    assert not any(tag.attrs for tag in page.find_all() if tag.name != "img")
    assert "$a<b_1*c_2*d$" in page.text
    assert r"\href" not in page.text
    assert "<!" not in str(page)


@pytest.mark.parametrize("source", ["a <style> b", "<div><![a b]>", "<State action>", "<!-- a -->"])
def test_what_only_looks_like_html_is_shown_as_it_was_typed(source):
    page = BeautifulSoup(cell_html(cells_of({"cells": [text(source)]})[0]), "html.parser")
    assert page.text.strip() == source.removeprefix("<div>")
