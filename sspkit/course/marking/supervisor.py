"""Running work in a process of its own, under limits of time and memory.

The work names each step before it takes it. So when the process has to be stopped, the step to
blame is known, and the work can start again without it.
"""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from json import dumps, loads
from multiprocessing.connection import wait
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import psutil  # type: ignore[import-untyped, unused-ignore]

#: The step of a process that has named none yet.
START = "start"
POLL_SECONDS = 0.05
START_SECONDS = 120
LEAST_MEGABYTES = 400
MOST_FILE_BYTES = 200 * 10**6
MOST_MESSAGE_BYTES = 50 * 10**6

# Forking from a server that has imported the libraries already is what makes marking quick. The
# server is a new process, so it never holds the solutions.
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
_PRELOAD = ["sspkit.course.marking.runner", "matplotlib.pyplot", "scipy.optimize", "scipy.stats"]
_ENVIRONMENT = {
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",  # The order of a set must not change a repeated run's marks.
    "PYTHONSAFEPATH": "1",  # A student's random.py in the current folder is not the real one.
    "VECLIB_MAXIMUM_THREADS": "1",
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
}
# Starting a process polls all the others, which multiprocessing does not guard.
_PROCESS_TABLE = threading.Lock()


class Report(NamedTuple):
    """News of some work: its kind, such as "timed out", the step, and any words on it."""

    kind: str
    step: str
    words: str = ""


class Channel:
    """The worker's end of the line. Only JSON crosses it."""

    def __init__(self, connection: Any, megabytes: float) -> None:
        self.connection, self.megabytes, self.step = connection, megabytes, START

    def begin(self, step: str) -> None:
        """Name the next step, and restart the clock."""
        while psutil.Process().memory_info().rss > self.megabytes * 10**6:
            time.sleep(POLL_SECONDS)  # Wait to be stopped, or the next step would be blamed.
        self.step = step
        self.report("step")

    def report(self, kind: str, words: str = "", step: str = "") -> None:
        self.connection.send_bytes(dumps([kind, step or self.step, words]).encode())


class Supervisor:
    """Allows so many seconds for one step, and so many megabytes for one piece of work."""

    def __init__(self, seconds: float, megabytes: float) -> None:
        if not 0 < seconds < math.inf:
            raise ValueError(f"--timeout is {seconds:g}; give a positive number of seconds")
        if not LEAST_MEGABYTES <= megabytes < math.inf:
            raise ValueError(
                f"--memory is {megabytes:g}; give at least {LEAST_MEGABYTES} (MB), since the "
                "libraries themselves need half of that"
            )
        self.seconds, self.megabytes = seconds, megabytes
        #: Set it to stop all work at once.
        self.cancelled = False
        if sys.platform != "win32":
            _CONTEXT.set_forkserver_preload(_PRELOAD)

    def run(self, work: Callable[[Channel], None]) -> tuple[list[Report], Report | None]:
        """Run `work` in an empty folder. Return its reports, and what stopped it, if anything."""
        ours, theirs = _CONTEXT.Pipe(duplex=False)
        reports: dict[Report, None] = {}  # In order, and without a loop's endless repeats.
        with ours, TemporaryDirectory(prefix="sspkit-", ignore_cleanup_errors=True) as folder:
            channel = Channel(theirs, self.megabytes)
            process = _CONTEXT.Process(target=_worker, args=(work, channel, folder))
            with theirs, _PROCESS_TABLE, patch.dict(os.environ, _ENVIRONMENT):
                process.start()
            try:
                stop = self._watch(process, ours, reports)
            finally:
                _kill_group(process.pid)
                process.kill()
                with _PROCESS_TABLE:
                    process.join()
                    process.close()
        return list(reports), stop

    def _watch(self, process: Any, line: Any, reports: dict[Report, None]) -> Report | None:
        step, deadline, next_look = START, time.monotonic() + START_SECONDS, 0.0
        while not self.cancelled:
            ready = wait([line, process.sentinel], POLL_SECONDS)
            if line in ready:
                try:
                    report = Report(*loads(line.recv_bytes(MOST_MESSAGE_BYTES)))
                except (EOFError, OSError, ValueError):
                    return Report("crashed", step)
                if report.kind in ("done", "crashed"):
                    return None if report.kind == "done" else report
                if report.kind == "step":
                    step, deadline = report.step, time.monotonic() + self.seconds
                    continue
                reports[report] = None
            elif ready:
                return Report("crashed", step)
            if time.monotonic() > deadline:
                return Report("timed out", step)
            if time.monotonic() > next_look:
                if _megabytes(process.pid) > self.megabytes and not line.poll():
                    return Report("out of memory", step)
                next_look = time.monotonic() + POLL_SECONDS
        raise InterruptedError("marking was cancelled")


def _megabytes(pid: int) -> float:
    """The memory of a process and its descendants."""
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        family = [worker, *worker.children(recursive=True)]
        return float(sum(member.memory_info().rss for member in family) / 10**6)
    return 0


def _kill_group(pid: int) -> None:
    """End a worker with any copies that it forked. It can have started nothing else."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def _worker(work: Callable[[Channel], None], channel: Channel, folder: str) -> None:
    if sys.platform != "win32":
        import resource

        os.setsid()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_FILE_BYTES, MOST_FILE_BYTES))
    threading.Thread(target=_end_with_the_marker, daemon=True).start()
    os.chdir(folder)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="replace")
    try:
        work(channel)
        channel.report("done")
    except Exception as error:
        channel.report("crashed", f"the marker failed with {error!r}")
    threading.Event().wait()  # Stay, so that no handler of the student's runs at exit.


def _end_with_the_marker() -> None:
    if marker := multiprocessing.parent_process():
        marker.join()
    _kill_group(os.getpid())
    os._exit(1)
