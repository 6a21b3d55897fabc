"""Long work shows a bar, and quick work shows none."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("patience", "has_bar"), [(-1, True), (1000, False)])
def test_a_bar_appears_once_patience_runs_out(patience, has_bar):
    code = f"from sspkit.basics import progress; print(*progress(range(4), 'adding', {patience}))"
    shown = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    done = subprocess.run([sys.executable, "-c", code], env=shown, capture_output=True, check=True)
    assert done.stdout.split() == [b"0", b"1", b"2", b"3"]
    assert (b"adding" in done.stderr and b"1/4" in done.stderr) == has_bar
