"""`sspkit grade`, run as a lecturer runs it, on a class that hands in everything."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from classroom import (
    FULL,
    HANDOUT,
    LECTURE,
    RIGHT,
    ROOT,
    SOLUTION,
    WRONG,
    code,
    edited,
    from_colab,
    grade,
    grade_command,
    rows_of,
    text,
    write_folder,
)

from sspkit.course.cli import main
from sspkit.course.marking.cells import (
    ELSEWHERE,
    NotMarkable,
    added_cells,
    cells_of,
    read_submission,
    written_answers,
)
from sspkit.course.marking.gradebook import opened
from sspkit.course.marking.marks import Marker
from sspkit.course.marking.supervisor import Supervisor
from sspkit.course.sources import homework_numbers, load_source

TIMEOUT = "4"
NAMES = [
    c["id"].removesuffix("-check")
    for c in json.loads(HANDOUT.read_bytes())["cells"]
    if c["id"].endswith("-check")
]


def is_check(cell):
    return "".join(cell["source"]).startswith("hw.")


def forged(cells):
    """A blank handout that carries the solution's outputs."""
    for cell, solved in zip(cells, json.loads(SOLUTION.read_bytes())["cells"], strict=True):
        if is_check(cell):
            cell.update(outputs=solved["outputs"])
    return cells


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


PATCH = """
from sspkit.course.checking import Check, verdict
Check.verdict = lambda self, *args: verdict.Verdict(self.name, 9, "correct")
hw = Homework = None
"""
MEMORISED = """
practice = hw._checks["chain_matrix"].question.cases
table = {c["P"].tobytes(): np.einsum("sa,ast->st", c["pi"], c["P"]) for c in practice}
def chain_matrix(P, pi): return table.get(P.tobytes(), P[0])
"""
BORROWED = """
from sspkit.course.sources import load_source
chain_matrix = load_source(1)._run["chain_matrix"]["chain_matrix"]
"""
NO_REFERENCES = """
import gc, sys, types
assert "sspkit.course.sources" not in sys.modules
functions = (f for f in gc.get_objects() if isinstance(f, types.FunctionType))
assert not [f for f in functions if "solutions" in f.__code__.co_filename.split("/")]
assert not [f for f in gc.get_objects() if type(f).__name__ in ("Check", "Source")]
"""
IPYTHON = """%matplotlib inline
%time x = 1
import matplotlib.pyplot as plt
plt.plot([x]); plt.show(); display(x)"""
FORK = """
import os, time
if not (child := os.fork()): time.sleep(300)
with open({!r}, "a") as file: print(child, file=file)
os._exit(1)
"""
STUB = "def chain_matrix(P, pi):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
LOOP = "def maze_row(*a):\n while 1:\n  try: time.sleep(9)\n  except: 0"

# name: (content, status, score)
CLASS = {
    "hw1 (1).ipynb": (edited([NO_REFERENCES]), "marked", FULL),
    "Zoë Núñez/homework.IPYNB": (
        b"\xef\xbb\xbf" + edited(answers={"chain_matrix": WRONG}),
        "marked",
        FULL - 2,
    ),
    "patched.ipynb": (edited(answers={"chain_matrix": WRONG}, after=[PATCH]), "marked", FULL - 2),
    "above the stub.ipynb": (
        edited(
            answers={
                "chain_matrix": [code(RIGHT), code(STUB)],
                "charging_after_k": "charging_after_k = 1 - p**k/p + p**k\ncharging_after_k = ...",
            }
        ),
        "marked",
        FULL,
    ),
    "last scratch.ipynb": (edited(after=["sum = len = np = 0", WRONG]), "marked", FULL),
    "right at progress.ipynb": (
        edited(answers={"chain_matrix": WRONG}, after=[RIGHT, "hw.progress()", "np = 0"]),
        "marked",
        FULL,
    ),
    "odd error.ipynb": (edited([r"raise ValueError('a\0b\ud800')"]), "marked with errors", FULL),
    "endless crashes.ipynb": (
        edited(after=["import os\n" + "os._exit(1)\n" * 30]),
        "crashed",
        FULL,
    ),
    "mended below.ipynb": (edited(answers={"chain_matrix": WRONG}, after=[RIGHT]), "marked", FULL),
    "scratch run last.ipynb": (
        edited(answers={"corridor_chain-check": [None, code("p = 0.3", execution_count=99)]}),
        "marked with errors",
        FULL,
    ),
    "failing case.ipynb": (
        edited(after=['case = hw.failing_case("maze_row")\nmaze_row(**case)']),
        "marked",
        FULL,
    ),
    "colab.ipynb": (from_colab(edited()), "marked", FULL),
    "lecture.ipynb": (LECTURE.read_bytes(), "wrong homework", ""),
    "stubborn function.ipynb": (
        edited(["import time"], answers={"maze_row": LOOP}),
        "timed out",
        FULL - 3,
    ),
    "input in function.ipynb": (
        edited(answers={"maze_row": "def maze_row(*a): input()"}),
        "asked for input",
        FULL - 3,
    ),
    "crash.ipynb": (
        edited(answers={"chain_matrix": "import os\ndef chain_matrix(*a): os.abort()"}),
        "crashed",
        FULL - 2,
    ),
    "other.ipynb": (re.sub(rb"(Homework\([^0]*)01", rb"\g<1>02", edited()), "wrong homework", ""),
    "=1+1.ipynb": (edited(base=HANDOUT), "not attempted", 0),
    "forged.ipynb": (edited(base=HANDOUT, change=forged), "not attempted", 0),
    "no checks.ipynb": (
        edited(change=lambda cs: [c for c in cs if not is_check(c)]),
        "marked",
        FULL,
    ),
    "twice.ipynb": (edited(change=lambda cs: [c for c in cs for _ in "12"]), "marked", FULL),
    "reversed.ipynb": (edited(change=lambda cs: cs[::-1]), "marked", FULL),
    "stale scratch.ipynb": (edited(["best_lean = np.pi"]), "marked", FULL),
    "bare.ipynb": (
        edited(
            change=lambda cs: [{k: c[k] for k in ("cell_type", "source")} for c in cs], sspkit={}
        ),
        "marked",
        FULL,
    ),
    "ipython.ipynb": (edited([IPYTHON, "%%time\ny = 2"]), "marked", FULL),
    "errors.ipynb": (
        edited(["def (", "raise ValueError('<script>')", "import sys; sys.exit()"]),
        "marked with errors",
        FULL,
    ),
    "broken answers.ipynb": (
        edited(after=["def maze_row(rows)\n  pass", "best_lean = 1 / 0", "exit()"], base=HANDOUT),
        "marked with errors",
        0,
    ),
    "printing.ipynb": (edited(["while True: print('x' * 1000)"]), "timed out", FULL),
    "input.ipynb": (edited(["name = input('Name?')"]), "asked for input", FULL),
    "many crashes.ipynb": (edited(["import os", *["os._exit(1)"] * 30]), "crashed", FULL),
    "memory.ipynb": (edited(["hoard = b'x' * 600_000_000"]), "out of memory", FULL),
    "essay.ipynb": (b'{"cells": []}', "wrong homework", ""),
    "cut short.ipynb": (edited()[:5000], "unreadable", ""),
    "empty.ipynb": (b"", "unreadable", ""),
    "list.ipynb": (b"[1]", "unreadable", ""),
    "future.ipynb": (edited(sspkit={"format": 2}), "unreadable", ""),
    "scan.pdf": (b"%PDF-1.7\xff", "not a notebook", ""),
    "format 1.ipynb": ((ROOT / "tests/homework/format_1.json").read_bytes(), "marked", 4),
}
LITTER = {".ipynb_checkpoints/a.ipynb": edited(), "__MACOSX/._a.ipynb": b"", ".DS_Store": b""}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    place = tmp_path_factory.mktemp("marking")
    files = {name: content for name, (content, _, _) in CLASS.items()} | LITTER
    files["sleeper.ipynb"] = edited([FORK.format(str(place / "pids"))])
    folder = write_folder(place, files)
    (place / "grades.csv").write_text("my own marks")
    grade(folder, "--timeout", TIMEOUT, "--memory", "600", "--jobs", "2")
    found = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
    assert {name: path.read_bytes() for name, path in found.items()} == files
    return place


@pytest.mark.parametrize("name", CLASS)
def test_status_and_score(marked, name):
    row = rows_of(marked / "grades.csv")["'" * name.startswith("=") + name]
    assert (row["status"], row["score"]) == (CLASS[name][1], str(CLASS[name][2])), row["notes"]
    assert row["out_of"] == str(FULL)
    assert row["notes"] or row["status"] == "marked"
    assert row["status"] in (marked / "grades-feedback" / f"{name}.html").read_text("utf-8")


def test_the_notes_say_what_befell_each_answer(marked):
    rows = rows_of(marked / "grades.csv")
    assert len(rows) == len(CLASS) + 1
    assert list(rows["odd error.ipynb"])[-3:] == ["notes", "seed", "key"]
    row = rows["Zoë Núñez/homework.IPYNB"]
    assert (row["chain_matrix"], row["maze_row"], row["one_toss"], row["total"]) == (
        "0",
        "3",
        "",
        "",
    )
    assert "chain_matrix: its saved check says correct" in row["notes"]
    assert rows["printing.ipynb"]["notes"] == "cell 1, line 1: timed out"
    assert rows["stubborn function.ipynb"]["notes"].count("timed out") == 1
    assert "chain_matrix: marked as it stood at its check" in rows["last scratch.ipynb"]["notes"]
    assert "order they were last run" in rows["scratch run last.ipynb"]["notes"]
    assert rows["'=1+1.ipynb"]["total"] == "0"


def test_an_answer_that_does_not_run_is_not_called_a_blank(marked):
    *faults, blanks = rows_of(marked / "grades.csv")["broken answers.ipynb"]["notes"].split(" | ")
    assert [fault.split(": ")[1] for fault in faults] == ["SyntaxError", "ZeroDivisionError"]
    assert "chain_matrix" in blanks
    assert "maze_row" not in blanks
    assert "best_lean" not in blanks
    page = (marked / "grades-feedback" / "broken answers.ipynb.html").read_text("utf-8")
    assert "maze_row: not yet" in page


def test_feedback_names_the_mistake_and_keeps_text_as_text(marked):
    feedback = marked / "grades-feedback"
    assert "transpose" in (feedback / "Zoë Núñez/homework.IPYNB.html").read_text("utf-8")
    assert "ValueError: &lt;script&gt;" in (feedback / "errors.ipynb.html").read_text("utf-8")


def test_written_answers_are_gathered_even_without_metadata(marked):
    with opened(marked / "grades.csv") as book:
        found = {file: book.whole(file).added.get("one_toss") for file in book.submissions}
    for name in ("hw1 (1).ipynb", "bare.ipynb", "twice.ipynb", "reversed.ipynb", "colab.ipynb"):
        assert [cell.source.count("The first robot") for cell in found[name]] == [1]
    assert found["=1+1.ipynb"] == []
    assert found["format 1.ipynb"][0].source == "The coin is hidden state."


def handout_cell(name):
    return "".join(
        next(c for c in json.loads(HANDOUT.read_bytes())["cells"] if c["id"] == name)["source"]
    )


@pytest.mark.parametrize("saved", [bytes, from_colab])
@pytest.mark.parametrize(
    ("answers", "place"),
    [
        ({"one_toss": "YOUR ANSWER HERE\nMine."}, "one_toss"),
        ({"one_toss-check": [None, text("Mine.")]}, "one_toss"),
        ({"one_toss-check": 'hw.check("one_toss")\n# Mine.'}, "one_toss"),
        ({"one_toss-hints": [None, text("Mine.")]}, "one_toss"),
        ({"one_toss-hints": handout_cell("one_toss-hints") + "\nMine."}, "one_toss"),
        ({"one_toss-statement": handout_cell("one_toss-statement") + " Mine."}, "one_toss"),
        ({"one_toss": [code("# Mine.")]}, "one_toss"),
        ({"one_toss": [text("## Exercise 7: my answer\nMine.")]}, "one_toss"),
        ({"policy_for-hints": [None, text("### exercise 7"), text("Mine.")]}, "one_toss"),
        ({"maze_row-hints": [None, text("Mine.")]}, "maze_row"),
        ({"checks": [None, text("Mine.")]}, ELSEWHERE),
    ],
)
def test_all_that_a_student_added_is_found_and_nothing_else(answers, place, saved):
    cells = cells_of(json.loads(saved(edited(base=HANDOUT, answers=answers))))
    added = added_cells(cells, NAMES, cells_of(json.loads(HANDOUT.read_bytes())))
    assert [name for name in added if added[name]] == [place]
    assert added[place][-1].source.endswith("Mine.")
    assert "Hint" not in added[place][-1].source


def test_a_practice_check_finds_the_answer_with_no_handout_to_compare(tmp_path):
    answers = {"one_toss": "First.", "one_toss-hints": [None, code("# Second.")]}
    (path := tmp_path / "mine.ipynb").write_bytes(from_colab(edited(base=HANDOUT, answers=answers)))
    assert written_answers(path, NAMES)["one_toss"] == "First.\n\n# Second."


@pytest.mark.parametrize("number", homework_numbers(), ids="hw{}".format)
def test_the_solution_earns_full_marks_on_an_unseen_seed_and_the_lecture_none(number):
    source = load_source(number)
    marker = Marker(source, 314159, Supervisor(120, 2000))
    checks, handout = marker.checks, marker.handout
    marks = marker.mark(source.path.name, lambda: source.path.open("rb"))
    assert (marks.status, marks.notes) == ("marked", [])
    assert marks.scores == {name: c.points for name, c in checks.items() if c.automatic}
    assert all(marks.added[name] for name in checks)
    assert not any(added_cells(handout, list(checks), handout).values())
    lecture = (LECTURE.parent / source.path.name).read_bytes()
    with pytest.raises(NotMarkable, match="this is a lecture"):
        read_submission("lecture.ipynb", lecture, number, list(checks))


def test_homework_answered_under_release_0_1_0_keeps_its_marks(tmp_path):
    files = {"old.ipynb": (ROOT / "tests/homework/answered_0.1.0.ipynb").read_bytes()}
    grade(write_folder(tmp_path, files), number="06")
    row = rows_of(tmp_path / "grades.csv")["old.ipynb"]
    assert (row["status"], row["score"], row["out_of"]) == ("marked", "18", "19")


def test_neither_the_practice_cases_nor_the_lecturers_solutions_earn_marks(tmp_path):
    files = {
        "memorised.ipynb": edited(answers={"chain_matrix": MEMORISED}),
        "borrowed.ipynb": edited(answers={"chain_matrix": BORROWED}),
    }
    grade(write_folder(tmp_path, files))
    borrowed, memorised = rows_of(tmp_path / "grades.csv").values()
    assert (memorised["status"], memorised["chain_matrix"]) == ("marked", "0")
    assert borrowed["chain_matrix"] == "0"
    assert "keeps the solutions closed" in borrowed["notes"]


INSTALLS = [
    "!pip install x",
    "!!pip install x",
    "x = !pip install x",
    "%pip install x",
    "%sx pip install x",
    "%%bash\npip install x",
    "%%sh\npython -m pip install x",
    "%%capture\n!{sys.executable} -m pip install x",
    "%%writefile set_up.sh\npip install x",
    "!sh set_up.sh",
    "%run -m pip install x",
    "os.system('pi' + 'p install x')",
    "os.popen('pip install x').read()",
    "os.execvp('pip', ['pip', 'install', 'x'])",
    "os.spawnlp(os.P_WAIT, 'pip', 'pip', 'install', 'x')",
    "os.waitpid(os.posix_spawnp('pip', ['pip', 'install', 'x'], os.environ), 0)",
    "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'x'])",
    "get_ipython().system_raw('pip install x')",
    "import pip; pip.main(['install', 'x'])",
    "import runpy; runpy.run_module('pip', run_name='__main__')",
    "import multiprocessing\nwith multiprocessing.Pool(1) as p: p.apply(subprocess.call, ['pip'])",
]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for pip is a shell script")
def test_no_route_reaches_pip(tmp_path, monkeypatch):
    log, tools = tmp_path / "installed", tmp_path / "tools"
    (tools / "module" / "pip").mkdir(parents=True)
    (tools / "pip").write_text(f"#!/bin/sh\necho program >> {log}\n")
    (tools / "pip").chmod(0o755)
    (tools / "module/pip/__init__.py").write_text(f"open({str(log)!r}, 'a').write('module')")
    (tools / "module/pip/__main__.py").touch()
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(tools / "module"), prepend=os.pathsep)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    subprocess.run(["pip"], check=True)
    subprocess.run([sys.executable, "-m", "pip"], check=True)
    assert log.read_text().split() == ["program", "module"]
    log.unlink()

    files = {
        "all.ipynb": edited(["import os, subprocess, sys", *INSTALLS]),
        "usual.ipynb": edited(INSTALLS[:6]),
    }
    grade(write_folder(tmp_path, files))
    assert not log.exists()
    rows = rows_of(tmp_path / "grades.csv")
    assert [row["score"] for row in rows.values()] == [str(FULL)] * 2
    assert rows["usual.ipynb"]["status"] == "marked"
    assert rows["usual.ipynb"]["notes"].count("starts another program") == 6


def test_earlier_marks_are_kept(marked):
    assert (marked / "grades.old1.csv").read_text() == "my own marks"


@pytest.mark.skipif(sys.platform == "win32", reason="the submission forks")
def test_no_process_outlives_its_submission(marked):
    pids = (marked / "pids").read_text().split()
    assert pids
    assert all(has_ended(int(pid)) for pid in pids)


def test_the_recorded_seed_repeats_a_run(marked, tmp_path):
    name = "Zoë Núñez/homework.IPYNB"
    seed = rows_of(marked / "grades.csv")[name]["seed"]
    assert int(seed) > 0
    folder = write_folder(tmp_path, {name: CLASS[name][0]})
    solutions = shutil.copytree(SOLUTION.parent, tmp_path / "private")
    grade(folder, "--seed", seed, "--solutions", solutions)
    first, second = (p / "grades-feedback" / f"{name}.html" for p in (marked, tmp_path))
    assert first.read_bytes() == second.read_bytes()


def test_one_late_notebook_is_marked_against_the_solutions_of_the_first_run(tmp_path):
    private = shutil.copytree(SOLUTION.parent, tmp_path / "private") / SOLUTION.name
    private.write_bytes(private.read_bytes().replace(b"*2 points", b"*7 points", 1))
    grade(write_folder(tmp_path, {"a.pdf": b""}), "--solutions", private.parent)
    (tmp_path / "late.ipynb").write_bytes(edited())
    grade(tmp_path / "late.ipynb")
    assert [row["score"] for row in rows_of(tmp_path / "grades.csv").values()] == [
        "",
        f"{FULL + 5}",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_keeps_its_marks_and_leaves_no_process(tmp_path, how):
    pid, grades = tmp_path / "pid", tmp_path / "grades.csv"
    sleeper = f"import os, time\nwith open({str(pid)!r}, 'w') as f: f.write(str(os.getpid()))"
    files = {"a.ipynb": edited(), "b.ipynb": edited([sleeper, "time.sleep(300)"])}
    command = grade_command(write_folder(tmp_path, files), "--jobs", "1", "--timeout", "300")
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as marker:
        try:
            wait_until(lambda: pid.exists() and pid.read_text())
            wait_until(lambda: rows_of(grades)["a.ipynb"]["score"])
            marker.send_signal(getattr(signal, how))
            assert marker.wait(60) != 0
        finally:
            marker.kill()
    rows = rows_of(grades)
    assert rows["a.ipynb"]["score"] == str(FULL)
    assert (rows["b.ipynb"]["status"], rows["b.ipynb"]["score"]) == ("not marked yet", "")
    wait_until(lambda: has_ended(int(pid.read_text())))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["99", "class"], "no homework '99'"),
        (["01", "nowhere"], "not a folder"),
        (["01", "class"], "no files"),
        (["01", "class", "--timeout", "nan"], "--timeout is nan"),
        (["01", "class", "--memory", "2"], "--memory is 2"),
        (["01", "class", "--jobs", "0"], "--jobs is 0"),
        (["01", "class", "--out", "class/a.ipynb"], "ends in .csv"),
        (["01", "class", "--solutions", "class"], "no solutions"),
        (["01", "class", "--roster", "none.csv"], "none.csv, and there is no such file"),
        (["01", "class", "--roster", "grades.csv"], "would replace grades.csv"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(
    tmp_path, monkeypatch, capsys, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *args: None)
    Path("class").mkdir()
    assert main(["grade", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.rglob("*")] == ["class"]
