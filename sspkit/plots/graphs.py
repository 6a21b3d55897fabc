"""Small models as graphs: a chain, an MDP with a policy and its values, and sampled episodes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from sspkit import Chain
from sspkit.basics import Floats, checks, counted
from sspkit.chain.markov import require_chain
from sspkit.model import MDP, State, require_mdp
from sspkit.plots.grids import BAD, GOOD, START, cells_of, move_letters_aside, world_beneath
from sspkit.plots.numbers import number
from sspkit.plots.overlays import action_weights, legend_below
from sspkit.plots.sketch import Sketch, spread_out
from sspkit.plots.style import BLUE, FAINT, GREY, INK, PALE, PALETTE, PAPER, shortened

MOST_CHAIN_STATES, MOST_STATES, MOST_ACTIONS = 12, 30, 120
#: With more states than this, a chance of staying put is written, and not drawn.
_ROOMY = 6

Positions = Mapping[State, Sequence[float]]


class _Arrow(NamedTuple):
    """An action: to its likeliest other state, with branches {state: label} from a dot."""

    source: int
    target: int
    label: str
    branches: dict[int, str]
    chosen: bool


def chain_graph(
    chain: Chain,
    ax: Axes | None = None,
    *,
    title: str | None = "The chain",
    positions: Positions | None = None,
) -> Axes:
    """Draw a chain of up to 12 states, with an arrow for each possible step.

    The probabilities may be symbols. For the options see `mdp_graph`.

    Examples
    --------
    >>> ax = chain_graph(Chain([[0.9, 0.1], [0.5, 0.5]], ["sun", "rain"]))
    >>> [text.get_text() for text in ax.texts]
    ['sun', 'rain', '0.1', '0.5', '0.9', '0.5']
    """
    states = require_chain(chain).states
    checks.at_most("the number of states", len(states), MOST_CHAIN_STATES, "use plots.chain_matrix")
    steps = {
        (i, j): p
        for (i, state), (j, following) in product(enumerate(states), repeat=2)
        if (p := chain[state, following]) != 0
    }
    names = [shortened(state, 14) for state in states]
    sketch = Sketch(_places(chain, steps, positions), names, ax, spacing=125)
    for i, j in sorted(steps, key=lambda step: step[0] == step[1]):
        sketch.stroke(curve := sketch.route(i, j, paired=(j, i) in steps))
        sketch.label(curve, _written(steps[i, j]))
    return sketch.finish(START, 1, title)


def mdp_graph(
    mdp: MDP,
    ax: Axes | None = None,
    *,
    policy: Mapping[State, Any] | None = None,
    values: Mapping[State, float] | None = None,
    positions: Positions | None = None,
    costs: bool = False,
    title: str | None = "The problem",
) -> Axes:
    """Draw an MDP of up to 30 states and 120 actions as a graph.

    An action is an arrow, with its name and mean reward. If it can lead to several states, it
    branches at a dot, and the branches carry the chances. A name that only says where the arrow
    leads is left out, and two such arrows that mirror each other become one line, as on a road
    map. With over six states, "stays 0.2" stands for a branch back to the same state. The start
    is blue, and a terminal has a heavy outline.

    Parameters
    ----------
    mdp
        The model. Its probabilities may be symbols.
    ax, title
        Where to draw (a new figure if left out), and the title.
    policy
        The actions to draw in bold, as for `arrows`.
    values
        ``{state: number}``, to write under the states' names.
    positions
        ``{state: (x, y)}``, with y upward. By default linked states are put close together.
    costs
        Write rewards and values with their signs changed, as costs.

    Examples
    --------
    >>> coin = MDP({"a": {"toss": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> ax = mdp_graph(coin, policy={"a": "toss"}, values={"a": -2})
    >>> [text.get_text() for text in ax.texts]
    ['a\\n−2', 'end', 'toss: −1', '0.5', '0.5']
    """
    sign, links = -1 if costs else 1, _links(mdp)
    known = {state: value for state, value in mdp.terminals.items() if value} | dict(values or {})
    names = [shortened(state, 14) for state in mdp.states]
    for state, value in known.items():
        names[mdp.states.index(state)] += "\n" + _written(sign * value)
    sketch = Sketch(_places(mdp, links, positions), names, ax, spacing=190)
    arrows, dots = _arrows(mdp, policy, sign), []
    ways = Counter((arrow.source, arrow.target) for arrow in arrows)
    forks = []
    while arrows:
        arrow = arrows.pop(0)
        source, target, label, branches, chosen = arrow
        back = next((a for a in arrows if a[:4] == (target, source, label, {})), None)
        if branches or source == target:
            back = None
        curve = sketch.route(source, target, paired=not back and ways[target, source] > 0)
        if back:
            arrows.remove(back)
            if back.chosen:
                sketch.stroke(curve[::-1], BLUE, 2.4)
        look = (BLUE, 2.4) if chosen else (GREY if policy is None else PALE, 1.1)
        sketch.stroke(curve, *look, head=chosen or not back)
        ink = BLUE if chosen or (back and back.chosen) else INK if policy is None else GREY
        dot = len(curve) // 2 if branches else len(curve)
        sketch.label(curve[:dot], label, ink)
        if branches:
            dots.append(curve[dot])
            sketch.label(curve[dot:], branches.pop(target), ink)
            forks += [(curve[dot], *branch, look[0], ink) for branch in branches.items()]
    for point, target, label, colour, ink in forks:
        sketch.stroke(curve := sketch.route(point, target), colour)
        sketch.label(curve, label, ink)
    key = f"Links show mean {'costs' if costs else 'rewards'}."
    key += " After a dot, they show chances." if dots else ""
    key += "" if policy is None else " The policy is bold."
    return sketch.finish(*_node_looks(mdp), title, key, dots)


def episodes(
    mdp: MDP,
    runs: Any,
    ax: Axes | None = None,
    *,
    positions: Positions | None = None,
    title: str | None = None,
) -> Axes:
    """Draw sampled episodes.

    On a grid each is a line, coloured by how it ended. On any other model's graph an arrow is as
    wide as its step was frequent, and says how often it was taken; for one episode, it says when.

    Parameters
    ----------
    mdp
        A grid world, or a model small enough for `mdp_graph`.
    runs
        What ``simulate(..., keep=True)`` returned, some of its trajectories, or lists of states.
    ax, positions, title
        As for `mdp_graph`. On a grid, ``ax`` may hold a picture to draw over.

    Examples
    --------
    >>> coin = MDP({"a": {"toss": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> [text.get_text() for text in episodes(coin, [["a", "a", "a", "end"]]).texts]
    ['a', 'end', '3', '1, 2']
    """
    routes = [getattr(run, "states", run) for run in getattr(runs, "trajectories", runs)]
    if not routes:
        raise ValueError("there are no episodes to draw; call simulate with keep=True")
    heading = counted(len(routes), "episode")
    if require_mdp(mdp).layout is not None and positions is None:
        return _on_grid(mdp, routes, world_beneath(mdp, ax, title, heading))
    links, times = _links(mdp), dict[tuple[int, int], list[int]]()
    for route in routes:
        for time, step in enumerate(pairwise(map(mdp.states.index, route)), start=1):
            times.setdefault(step, []).append(time)
    names = [shortened(state, 14) for state in mdp.states]
    sketch = Sketch(_places(mdp, links, positions), names, ax, spacing=140)
    most = max(map(len, times.values()), default=1)
    for (i, j), when in sorted(times.items(), key=lambda item: item[0][0] == item[0][1]):
        curve = sketch.route(i, j, paired=(j, i) in times)
        sketch.stroke(curve, BLUE, 1 + 3 * len(when) / max(most, 3))
        words = f"{len(when):,}" if routes[1:] else shortened(str(when)[1:-1], 14)
        sketch.label(curve, words, BLUE)
    for i, j in sorted({(min(link), max(link)) for link in links}):
        if i != j and (i, j) not in times and (j, i) not in times:
            sketch.stroke(sketch.route(i, j), FAINT, 0.9, head=False)
    key = "How often each step was taken." if routes[1:] else "The steps, in order."
    return sketch.finish(*_node_looks(mdp), heading if title is None else title, key)


def _on_grid(mdp: MDP, routes: list[Any], ax: Axes) -> Axes:
    lasts = Counter(route[-1] for route in routes if route[-1] in mdp.terminals)
    named = {state: f"ended at {state}" for state, _ in lasts.most_common(4)}
    endings: dict[str, list[Floats]] = {name: [] for name in named.values()}
    # Each line keeps its own place within the cells, on a sunflower's spiral.
    order = np.arange(len(routes))
    shifts = 0.3 * np.sqrt(order / len(routes)) * np.exp(2.4j * order)
    for route, shift in zip(routes, shifts, strict=True):
        ending = named.get(route[-1], "ended elsewhere" if route[-1] in lasts else "timed out")
        move_letters_aside(ax, cells := cells_of(mdp, route))
        endings.setdefault(ending, []).append(cells[:, ::-1] + (shift.real, shift.imag))
    for (ending, lines), colour in zip(endings.items(), PALETTE, strict=False):
        faint = max(0.08, min(1, 2.5 / len(lines) ** 0.5))
        ax.add_collection(LineCollection(lines, colors=colour, lw=1.2, alpha=faint, gid="episodes"))
        x, y = np.transpose([line[-1] for line in lines])
        ax.plot(x, y, "s", ms=3.5, color=colour, label=f"{len(lines):,} {ending}")
    return legend_below(ax)


def _links(mdp: MDP) -> list[tuple[int, int]]:
    """Return each possible step of a model, which must be small enough to draw."""
    states, advice = require_mdp(mdp).states, "a larger graph cannot be read"
    checks.at_most("the number of states", len(states), MOST_STATES, advice)
    pairs = [(state, action) for state in states for action in mdp.actions(state)]
    checks.at_most("the number of actions", len(pairs), MOST_ACTIONS, advice)
    return [(states.index(s), states.index(o.state)) for s, a in pairs for o in mdp.outcomes(s, a)]


def _arrows(mdp: MDP, policy: Mapping[State, Any] | None, sign: int) -> list[_Arrow]:
    """Return an arrow for each action, the loops last."""
    index, arrows = mdp.states.index, []
    weights = action_weights(mdp, {} if policy is None else policy)
    for state in mdp.states:
        for action in mdp.actions(state):
            outcomes = mdp.outcomes(state, action)
            same = len({outcome.reward for outcome in outcomes}) == 1
            mean = outcomes[0].reward if same else sum(p * reward for p, _, reward in outcomes)
            away = [outcome for outcome in outcomes if outcome.state != state] or outcomes
            main = max(away, key=lambda o: 1 if checks.has_symbols(o[0]) else o[0])
            label = _written(sign * mean)
            if str(action).removeprefix("to ") != str(main.state):
                label = f"{shortened(action, 14)}: {label}"
            branches = {index(following): _written(p) for p, following, _ in outcomes}
            if len(mdp.states) > _ROOMY and len(branches) > 1 and index(state) in branches:
                label += f"\nstays {branches.pop(index(state))}"
            chosen = bool(weights[mdp.pair_index(state, action)])
            branches = branches if len(branches) > 1 else {}
            arrows.append(_Arrow(index(state), index(main.state), label, branches, chosen))
    return sorted(arrows, key=lambda arrow: arrow.source == arrow.target)


def _places(model: MDP | Chain, links: Iterable[Any], positions: Positions | None) -> Floats:
    states = model.states
    if positions is None:
        return spread_out(len(states), links, int(_starts(model).argmax()))
    taken: dict[tuple[float, ...], State] = {}
    for state in states:
        if np.shape(positions.get(state, ())) != (2,):
            raise ValueError(f"positions has no (x, y) for the state {state!r}")
        place = tuple(checks.finite(f"the position of {state!r}", x) for x in positions[state])
        if taken.setdefault(place, state) != state:
            raise ValueError(f"the states {taken[place]!r} and {state!r} are both at {place}")
    return np.array(list(taken))


def _starts(model: MDP | Chain) -> Floats:
    if isinstance(model, Chain) or model.start is None:
        return np.zeros(len(model.states))
    return model.start_distribution()


def _node_looks(mdp: MDP) -> tuple[list[str], list[float]]:
    """Return each state's colour, and the width of its outline."""
    fills, rims = [START if chance else PAPER for chance in _starts(mdp)], [1.0] * len(mdp.states)
    for state, value in mdp.terminals.items():
        at = mdp.states.index(state)
        fills[at], rims[at] = BAD if value < 0 else GOOD, 2.4
    return fills, rims


def _written(value: Any) -> str:
    """Return a symbol as it is written, and a number to three digits or as a whole number."""
    if checks.has_symbols(value):
        return shortened(value, 24)
    value = float(value) + 0.0
    if not 0 < abs(value) < 100:
        return number(value, 0)
    return f"{value:.3g}".replace("-", "−")
