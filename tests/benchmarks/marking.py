"""Time `sspkit grade` against `nbgrader autograde` on the same submissions.

Run it from the project's root: python tests/benchmarks/marking.py [--submissions 120]
"""

import argparse
import csv
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from sspkit.course.notebook_files import read_notebook
from sspkit.course.sources import load_source

TARGET = 4


def seconds(course, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *arguments], cwd=course, check=True, capture_output=True)
    return time.perf_counter() - start


def hand_in(course, source, count):
    """Write a class in which each answer is the solution's four times in five, and else blank."""
    rng = random.Random(0)
    solved = {cell.id: cell.source for cell in read_notebook(source).cells}
    for student in range(count):
        notebook = read_notebook(source.parents[1] / "homework" / source.name)
        for cell in notebook.cells:
            if rng.random() < 0.8 and cell.metadata.nbgrader.solution:
                cell.source = solved[cell.id]
        folder = course / "submitted" / f"s{student}" / "hw"
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / source.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=120)
    parser.add_argument("--homework", default="01")
    args = parser.parse_args()
    source = load_source(args.homework).path
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        (course / "source" / "hw").mkdir(parents=True)
        shutil.copy(source, course / "source" / "hw")
        seconds(course, "nbgrader", "generate_assignment", "hw")
        hand_in(course, source, args.submissions)
        grade = ("sspkit", "grade", args.homework, "submitted")
        times = {
            "nbgrader autograde": seconds(course, "nbgrader", "autograde", "hw"),
            "sspkit grade --jobs 1": seconds(course, *grade, "--jobs", "1"),
            "sspkit grade": seconds(course, *grade),
        }
        with (course / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            ours = {r["submission"].split("/")[0]: float(r["score"]) for r in csv.DictReader(file)}
        with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
            theirs = {s.student.id: s.code_score for s in book.assignment_submissions("hw")}
    assert ours == theirs, "the two markers disagree"

    peer = times["nbgrader autograde"]
    print(f"Homework {args.homework}, {args.submissions} submissions, with the same scores:")
    for name, taken in times.items():
        print(
            f"{name:22} {taken:7.1f} s {taken / args.submissions:6.2f} s each {peer / taken:5.1f}×"
        )
    return int(peer / times["sspkit grade --jobs 1"] < TARGET)


if __name__ == "__main__":
    sys.exit(main())
