"""The sweeps of one run by number, computed when they are asked for and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterator

from sspkit import Solution, Sweep
from sspkit.plots.decisions import error_of

#: The sweeps that are kept hold this many values in all: about 50 MB.
MOST_VALUES = 5_000_000
#: Reading this far ahead is too quick to notice, and finds the end of a lecture-sized run at once.
_VALUES_AHEAD, _SWEEPS_AHEAD = 10_000, 50


class Replay:
    """A run of sweeps that remembers its latest, and starts again to reach an older one.

    ``begin()`` starts the run, which ends at ``tolerance``. ``solution`` stands for the truth.

    Attributes
    ----------
    points
        (backups, error) for each sweep that has been computed.
    complete
        Whether the last sweep is among them.
    """

    def __init__(
        self, begin: Callable[[], Iterator[Sweep]], solution: Solution, tolerance: float
    ) -> None:
        self.points: list[tuple[int, float]] = []
        self.complete = False
        self._begin, self._solution, self._tolerance = begin, solution, tolerance
        size = len(solution.values)
        self._ahead = min(_VALUES_AHEAD // size, _SWEEPS_AHEAD)
        self._kept: deque[Sweep] = deque(maxlen=max(MOST_VALUES // size, self._ahead + 1))
        self._stream = begin()

    def sweep(self, number: int) -> Sweep:
        """Return the sweep with this number, or the last if the run ends before it."""
        if self._kept and number < self._kept[0].number:
            self._restart()
        try:
            while not (self._kept and self._suffices(self._kept[-1], number)):
                self._keep(next(self._stream))
        except BaseException:  # An interrupted generator cannot go on.
            self._restart()
            raise
        return self._kept[min(number, self._kept[-1].number) - self._kept[0].number]

    def _suffices(self, latest: Sweep, number: int) -> bool:
        return latest.number >= number + self._ahead or latest.error_bound <= self._tolerance

    def _keep(self, sweep: Sweep) -> None:
        self._kept.append(sweep)
        if sweep.number > len(self.points):
            self.points.append((sweep.backups, error_of(sweep, self._solution)))
            self.complete = sweep.error_bound <= self._tolerance

    def _restart(self) -> None:
        self._kept.clear()
        self._stream = self._begin()
