"""Each lecture runs to its end on other examples, or refuses one plainly where it is given.

``examples_NN.py`` holds ``EXAMPLES = {name: {variable: source}}`` and
``REFUSED = {name: ({variable: source}, pattern of the message)}``. To read what lecture 06 shows
for each example, and its slowest cell: ``pytest tests/lectures/test_examples.py -k 06 -rP``.
"""

import multiprocessing
import re
import runpy
import shutil
from pathlib import Path

import lecture_runner
import pytest
from course_files import LECTURES, ROOT

from sspkit.course.notebook_files import read_notebook

PATIENCE = 300


def each(table):
    return pytest.mark.parametrize(
        ("lecture", "example"),
        [
            pytest.param(lecture, example, id=f"{lecture.name[:2]}-{name}")
            for lecture in LECTURES
            for path in Path(__file__).parent.glob(f"examples_{lecture.name[:2]}.py")
            for name, example in runpy.run_path(str(path))[table].items()
        ],
    )


@pytest.fixture(scope="module")
def worker():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


@pytest.fixture
def run(worker, tmp_path):
    """Run cells in a student's folder of their own, since a lecture may save files."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "notebooks").mkdir()
    return lambda sources: worker.apply_async(
        lecture_runner.run, (sources, tmp_path / "notebooks")
    ).get(PATIENCE)


def with_example(lecture, values):
    """The lecture's code by cell number, with the example in place, and that cell's number."""
    cells = dict(enumerate(read_notebook(lecture).cells, start=1))
    (at,) = (n for n, cell in cells.items() if "parameters" in cell.metadata.get("tags", ()))
    sources = {n: cell.source for n, cell in cells.items() if cell.cell_type == "code"}
    return sources | {at: lecture_runner.with_values(sources[at], values)}, at


@each("EXAMPLES")
def test_another_example_runs_to_the_end(lecture, example, run):
    sources, _ = with_example(lecture, example)
    cells = run(sources)
    print(*(f"[cell {cell.number}] {cell.shown}" for cell in cells if cell.shown), sep="")
    last, slowest = cells[-1], max(cells[1:] or cells, key=lambda cell: cell.seconds)
    print(f"Slowest after the imports: cell {slowest.number}, {slowest.seconds:.1f} s", end="")
    print(f" of {sum(cell.seconds for cell in cells):.1f} s: {sources[slowest.number][:60]!r}")
    if last.error:
        pytest.fail(f"cell {last.number}:\n{sources[last.number]}\n\n{last.error}", pytrace=False)


@each("REFUSED")
def test_a_bad_example_is_refused_where_it_is_given(lecture, example, run):
    values, message = example
    sources, at = with_example(lecture, values)
    last = run({number: source for number, source in sources.items() if number <= at})[-1]
    assert last.error, "the parameters cell accepted this example"
    assert last.number == at and re.search(message, last.refusal), last.error


def test_a_run_stops_at_an_error_or_a_warning_and_leaves_no_names(run):
    source = lecture_runner.with_values("a = 1\nb = a + 1\na = b * a", {"a": "3"})
    first, second = run({1: f"{source}\na", 2: "int('x')", 3: "a"})
    assert "12" in first.shown and not first.error
    assert "invalid literal" in second.refusal
    assert "NameError" in run({1: "a"})[0].error
    assert "RuntimeWarning" in run({1: "import numpy\nnumpy.ones(1) / 0"})[0].error
    with pytest.raises(LookupError, match="assignment to c"):
        lecture_runner.with_values("b, c = 1, 2", {"c": "3"})
