import os
import shutil

import pytest

# Test workers and their kernels fill the cores already.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# On a slow machine a cell may earn a progress bar, which nbval would take for a new output.
os.environ.setdefault("TQDM_DISABLE", "1")


@pytest.fixture(scope="module")
def browser():
    """Chromium. Playwright holds an event loop while it is open, so it must not outlive a file."""
    import browsing

    program = browsing.find_browser()
    if program is None:
        pytest.skip("no Chromium or Chrome is on the PATH, and SSPKIT_BROWSER names none")
    with browsing.launch(program) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def npm():
    if shutil.which("npm") is None:
        pytest.skip("npm, which fetches MathJax and reveal.js, is not on the PATH")


def _forbid_skip(report):
    if report.skipped and os.environ.get("SSPKIT_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"SSPKIT_FORBID_SKIPS is set, and this was skipped: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _forbid_skip((yield))
