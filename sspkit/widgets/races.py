"""A widget that replays a heuristic search of a racetrack."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from sspkit.basics import counted
from sspkit.numerics.sampling import Seed
from sspkit.planning.envelope import Envelope, Rule
from sspkit.planning.search import Search
from sspkit.plots.races import race
from sspkit.widgets.controls import choice
from sspkit.widgets.explorer import Explorer
from sspkit.worlds.racetracks import Racetrack

_TRIALS = (1, 2, 5, 10, 20, 50, 100)
#: Labels this coarse settle the picture, and this many backups take about a second.
_RESIDUAL, _MOST_BACKUPS = 0.01, 150_000


class _Moment(NamedTuple):
    seen: list[Any]
    lap: list[Any]
    sentence: str


def search_explorer(
    track: Racetrack, heuristics: Mapping[str, Rule | None], rng: Seed = 0
) -> Explorer:
    """Return a widget for the states that labelled RTDP has expanded, and its greedy lap.

    ``heuristics`` names the heuristics to choose from. Each search is run once, at the outset.

    Examples
    --------
    >>> from sspkit import worlds
    >>> explorer = search_explorer(worlds.racetrack("S..G", noise=0), {"zero": None})
    >>> explorer.set(trials=100).sentence.split(". ")[-1]
    'With no skid, the greedy car finishes in 2 steps.'
    """
    moments = {name: _replay(track, heuristic, rng) for name, heuristic in heuristics.items()}
    ends = [Counter(s[:2] for s in run[_TRIALS[-1]].seen) for run in moments.values()]
    most = max(max(counts.values()) for counts in ends)

    def draw(ax: Axes, heuristic: str, trials: int) -> str:
        seen, lap, sentence = moments[heuristic][trials]
        race(track, ax, seen=seen, most=most, lap=lap, title="The states expanded, and a lap")
        return sentence

    controls = {
        "heuristic": choice("heuristic", list(moments)),
        "trials": choice("trials", _TRIALS),
    }
    alt = "A racetrack, shaded by the states expanded in each cell, and the greedy car's route"
    return Explorer(draw, controls, alt, size=(9.2, 3.9))


def _replay(track: Racetrack, heuristic: Rule | None, rng: Seed) -> dict[int, _Moment]:
    envelope = Envelope(track.choices, track.start, track.terminal, heuristic)
    search, [start], done, moments = Search(envelope, rng), envelope.start, 0, {}
    for trials in _TRIALS:
        while done < trials and not search.is_solved(start) and search.backups < _MOST_BACKUPS:
            search.trial(start, _RESIDUAL, most_new=_MOST_BACKUPS)
            done += 1
        lap = _greedy_lap(track, envelope)
        status = "Solved after" if search.is_solved(start) else "After"
        status = "Cut short after" if search.backups >= _MOST_BACKUPS else status
        ending = {"finish": "finishes in", "start": "crashes after"}.get(lap[-1], "stalls after")
        moments[trials] = _Moment(
            envelope.expanded.copy(),
            lap,
            f"{status} {counted(done, 'trial')}: {counted(len(envelope.expanded), 'state')} "
            f"expanded, {counted(search.backups, 'backup')}, and V(start) = {start.value:.2f}. "
            f"With no skid, the greedy car {ending} {counted(len(lap) - 1, 'step')}.",
        )
    return moments


def _greedy_lap(track: Racetrack, envelope: Envelope) -> list[Any]:
    """Drive from the middle of the starting line, without expanding or changing anything."""

    def q_value(outcomes: Any) -> float:
        return float(sum(p * (r + envelope.meet(after).value) for p, after, r in outcomes))

    lap: list[Any] = [(*track.starting_line[len(track.starting_line) // 2], 0, 0)]
    while not isinstance(lap[-1], str) and lap[-1] not in lap[:-1]:
        lap.append(max(track.choices(lap[-1]).values(), key=q_value)[0][1])
    return lap
