"""Small models as graphs: a chain, an MDP with a policy and its values, and sampled episodes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from sspkit import Chain
from sspkit.basics import Floats, checks, counted
from sspkit.chain.markov import require_chain
from sspkit.model import MDP, State, require_mdp
from sspkit.plots.grids import BAD, GOOD, START, world_beneath
from sspkit.plots.numbers import number
from sspkit.plots.overlays import action_weights, bundles
from sspkit.plots.sketch import Pen, Sketch, spread_out
from sspkit.plots.style import BLUE, FAINT, GREY, PALE, PAPER, shortened

MOST_CHAIN_STATES, MOST_STATES, MOST_ACTIONS = 12, 30, 120
#: With more states than this, a chance of staying put is written, and not drawn.
_ROOMY = 6
_PLAIN, _BOLD, _MUTED = Pen(), Pen(BLUE, 2.4, BLUE), Pen(PALE, words=GREY)

Positions = Mapping[State, Sequence[float]]


class _Arrow(NamedTuple):
    """An action: to its likeliest other state, with branches {state: label} from a dot."""

    source: int
    target: int
    label: str
    branches: dict[int, str]
    pen: Pen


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
    sketch = Sketch(_places(chain, steps, positions), states, ax, spacing=125)
    for i, j in sorted(steps, key=_is_loop):
        sketch.stroke(sketch.route(i, j, paired=(j, i) in steps), _PLAIN, _written(steps[i, j]))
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
    is blue, and a terminal has a heavy outline. The probabilities may be symbols.

    Parameters
    ----------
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
    notes = {mdp.states.index(state): _written(sign * value) for state, value in known.items()}
    arrows = _arrows(mdp, policy, sign)
    key = f"Links show mean {'costs' if costs else 'rewards'}."
    key += " After a dot, they show chances." if any(arrow.branches for arrow in arrows) else ""
    key += "" if policy is None else " The policy is bold."

    sketch = Sketch(_places(mdp, links, positions), mdp.states, ax, spacing=190, notes=notes)
    ways, forks = {arrow[:2] for arrow in arrows}, []
    while arrows:
        source, target, label, branches, pen = arrows.pop(0)
        back = next((a for a in arrows if a[:4] == (target, source, label, {})), None)
        if back and not branches and source != target:  # A road, with a head only where it is bold.
            arrows.remove(back)
            curve = sketch.route(source, target)
            sketch.stroke(curve, pen, "" if back.pen == _BOLD else label, head=pen == _BOLD)
            if back.pen == _BOLD:
                sketch.stroke(curve[::-1], _BOLD, label)
            continue
        curve = sketch.route(source, target, paired=(target, source) in ways)
        if branches:
            trunk, rest = np.array_split(curve, 2)
            sketch.stroke(trunk, pen, label, head=False)
            sketch.stroke(rest, pen, branches.pop(target))
            sketch.dot(rest[0])
            forks += [(rest[0], *branch, pen._replace(width=1.1)) for branch in branches.items()]
        else:
            sketch.stroke(curve, pen, label)
    for point, target, label, pen in forks:  # These come last, and give way to the rest.
        sketch.stroke(sketch.route(point, target), pen, label)
    return sketch.finish(*_node_looks(mdp), title, key)


def episodes(
    mdp: MDP,
    runs: Any,
    ax: Axes | None = None,
    *,
    positions: Positions | None = None,
    title: str | None = None,
) -> Axes:
    """Draw what ``simulate(..., keep=True)`` returned, its trajectories, or lists of states.

    On a grid each is a line, coloured by how it ended. On any other model's graph an arrow is as
    wide as its step was frequent, and says how often it was taken; for one episode, it says when.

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
        return bundles(mdp, routes, world_beneath(mdp, ax, title, heading))
    links, times = _links(mdp), dict[tuple[int, int], list[int]]()
    for route in routes:
        for time, step in enumerate(pairwise(map(mdp.states.index, route)), start=1):
            times.setdefault(step, []).append(time)
    sketch = Sketch(_places(mdp, links, positions), mdp.states, ax, spacing=140)
    most, several = max([3, *map(len, times.values())]), len(routes) > 1
    for i, j in sorted(times, key=_is_loop):
        count, when = len(times[i, j]), ", ".join(map(str, times[i, j]))
        label = f"{count:,}" if several else shortened(when, 14)
        curve = sketch.route(i, j, paired=(j, i) in times)
        sketch.stroke(curve, Pen(BLUE, 1 + 3 * count / most, BLUE), label)
    for i, j in sorted({(min(link), max(link)) for link in links}):
        if i != j and (i, j) not in times and (j, i) not in times:
            sketch.stroke(sketch.route(i, j), Pen(FAINT, 0.9), head=False)
    key = "How often each step was taken." if several else "The steps, in order."
    return sketch.finish(*_node_looks(mdp), heading if title is None else title, key)


def _is_loop(step: Sequence[Any]) -> bool:
    """Sort loops last, since they can go wherever there is room."""
    return bool(step[0] == step[1])


def _links(mdp: MDP) -> list[tuple[int, int]]:
    """Return each possible step of a model, which must be small enough to draw."""
    states, advice = require_mdp(mdp).states, "a larger graph cannot be read"
    checks.at_most("the number of states", len(states), MOST_STATES, advice)
    pairs = [(state, action) for state in states for action in mdp.actions(state)]
    checks.at_most("the number of actions", len(pairs), MOST_ACTIONS, advice)
    return [(states.index(s), states.index(o.state)) for s, a in pairs for o in mdp.outcomes(s, a)]


def _arrows(mdp: MDP, policy: Mapping[State, Any] | None, sign: int) -> list[_Arrow]:
    index, arrows = mdp.states.index, []
    weights, unchosen = action_weights(mdp, policy or {}), _PLAIN if policy is None else _MUTED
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
            pen = _BOLD if weights[mdp.pair_index(state, action)] else unchosen
            branches = branches if len(branches) > 1 else {}
            arrows.append(_Arrow(index(state), index(main.state), label, branches, pen))
    return sorted(arrows, key=_is_loop)


def _places(model: MDP | Chain, links: Iterable[Any], positions: Positions | None) -> Floats:
    if positions is None:
        return spread_out(len(model.states), links, int(_starts(model).argmax()))
    taken: dict[tuple[float, ...], State] = {}
    for state in model.states:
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
