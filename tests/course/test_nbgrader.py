"""A lecturer who runs nbgrader can use a solution as its source, unchanged."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from sspkit.course.notebook_files import read_notebook

SOLUTION = Path(__file__).parents[2] / "notebooks" / "solutions" / "01_policy_to_chain.ipynb"
HANDOUT = SOLUTION.parents[1] / "homework" / SOLUTION.name
ANSWERS = {
    "charging_after_k": "charging_after_k = 1 - p ** (k - 1) + p**k",
    "chain_matrix": "def chain_matrix(P, pi): return np.einsum('sa,ast->ts', pi, P)",
    "scheduled_mass": """
import functools, logging
logging.basicConfig()
def scheduled_mass(start, chains):
    logging.warning("%d steps", len(chains))
    return functools.reduce(np.dot, chains, start)
""",
    "best_lean": "best_lean = 3, 0.5",
    "one_toss": "The coin is hidden state.",
}


def test_round_trip(tmp_path):
    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr

    (tmp_path / "source" / "hw01").mkdir(parents=True)
    shutil.copy(SOLUTION, tmp_path / "source" / "hw01")
    nbgrader("generate_assignment", "hw01")
    release = tmp_path / "release" / "hw01" / SOLUTION.name
    for secret in ("einsum", "Worked solution", "The first robot", "BEGIN"):
        assert secret in SOLUTION.read_text("utf-8")
        assert secret not in release.read_text("utf-8")

    # Ada answers nbgrader's release in full. Bob answers some of our own handout.
    solved = {cell.id: cell.source for cell in read_notebook(SOLUTION).cells}
    for student, blank, answers in [("ada", release, solved), ("bob", HANDOUT, ANSWERS)]:
        notebook = read_notebook(blank)
        for cell in notebook.cells:
            if cell.metadata.nbgrader.solution:
                cell.source = answers.get(cell.metadata.nbgrader.grade_id, cell.source)
        folder = tmp_path / "submitted" / student / "hw01"
        folder.mkdir(parents=True)
        nbformat.write(notebook, folder / SOLUTION.name)
    nbgrader("autograde", "hw01")

    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        ada, bob = (book.find_submission("hw01", student) for student in ("ada", "bob"))
        assert (ada.code_score, ada.max_code_score, ada.max_score) == (18, 18, 21)
        earned = {g.name: g.auto_score for g in bob.notebooks[0].grades if g.auto_score}
        assert earned == {
            "charging_after_k-check": 2,
            "scheduled_mass-check": 2,
            "best_lean-check": 1.5,
        }
        assert book.find_grade("one_toss", SOLUTION.stem, "hw01", "bob").needs_manual_grade
