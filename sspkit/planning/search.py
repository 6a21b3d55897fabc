"""Labelled real-time dynamic programming (Bonet and Geffner, 2003), with a proved error bound."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from sspkit.basics import checks, counted, progress, text
from sspkit.model import Action, State
from sspkit.numerics.accuracy import ABSOLUTE, RELATIVE
from sspkit.numerics.sampling import Seed, generator
from sspkit.planning.envelope import Envelope, Node, Outcomes, Rule
from sspkit.planning.solution import describe_error

#: Where the states never end, a trial could walk on for ever. It stops after so many new ones.
NEW_STATES_A_TRIAL = 4
#: The envelope grows ever faster, so by the last round it is whole or past its limit.
ROUNDS = 14
#: Trials give way to the solver after this many backups that find few new states.
MOST_IDLE_BACKUPS = 100_000
#: With no heuristic, this many states are checked for a positive reward, needed or not.
STATES_CHECKED = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult:
    """What `lrtdp` found.

    Attributes
    ----------
    value
        What `policy` earns from the start; −inf if no policy is sure to end.
    policy
        A `Policy` on the states that it can reach, which make up ``policy.mdp``. It is empty if
        the value is −inf.
    error_bound
        `value` is no further than this from V* at the start.
    expanded
        The states whose choices the search needed, in order.
    backups
        How many the trials and the labels made. Solving the states read is extra.
    """

    value: float
    policy: Mapping[State, dict[Action, Any]]
    error_bound: float
    expanded: tuple[State, ...]
    backups: int

    def __repr__(self) -> str:
        found = f"value {text(self.value)}, {describe_error(self.error_bound)}"
        if self.value == -inf:
            found = "no policy is sure to end, so the value is −inf: see reach_plan"
        return f"<SearchResult: {counted(len(self.expanded), 'state')} expanded, {found}>"


def lrtdp(
    choices: Rule,
    start: Any,
    terminal: Rule,
    heuristic: Rule | None = None,
    tolerance: float | None = None,
    rng: Seed = 0,
) -> SearchResult:
    """Find the best value and policy from the start, reading only the states that the search needs.

    Greedy trials back up the states that they visit, until the start is labelled solved. A small
    residual is not a small error, so the states read are then solved as an MDP whose fringe pays
    :math:`h`, as in LAO*. If its best policy :math:`\\pi` never reaches the fringe, then

    .. math:: V^\\pi(\\text{start}) \\le V^*(\\text{start}) \\le V(\\text{start}),

    and the gap is the error bound. If it does, the search goes on. There is no
    discount. The states need not be finitely many, if a best policy reaches only finitely many.

    Parameters
    ----------
    choices, start, terminal
        The rules, as for `MDP.from_function`.
    heuristic
        A function with :math:`h(s) \\ge V^*(s)` in every state that is not terminal: minus a lower
        bound on the cost. It need not be consistent. None means 0, and then no action may have a
        positive mean reward: the first 20,000 states are checked, and any more that are searched.
    tolerance
        The largest error allowed in the value. If left out, it is 1e-6, or 1e-9 of the largest
        value that the policy meets if that is more.
    rng
        A seed or a Generator, for the trials.

    Raises
    ------
    ValueError
        If the heuristic is shown to be too low, a cycle pays for ever, or the search cannot end.

    Examples
    --------
    >>> def choices(n):  # Every whole number is a state.
    ...     return {"add": [(1, n + 1, -1)], "double": [(0.8, 2 * n, -1), (0.2, n, -1)]}
    >>> found = lrtdp(choices, 1, lambda n: n == 100)
    >>> round(found.value, 6), found.policy[12], found.policy[24]
    (-9.25, {'double': 1.0}, {'add': 1.0})
    """
    tolerance = None if tolerance is None else checks.positive("tolerance", tolerance)

    def allowed(value: float) -> float:
        return tolerance or max(ABSOLUTE, RELATIVE * abs(value) if value > -inf else 0)

    envelope = Envelope(choices, start, terminal, heuristic)
    search, share, gap = Search(envelope, rng), 0.5, inf
    for attempt in progress(iter(range(ROUNDS)), "searching"):
        residual = share * allowed(envelope.upper_bound())
        search.run(residual, patience=max(1, 8 >> attempt))
        policy = envelope.solve(residual / 2)
        if (upper := envelope.upper_bound()) == -inf:
            return SearchResult(-inf, {}, 0.0, tuple(envelope.expanded), search.backups)
        if policy is None:  # A free loop or a rare outcome has kept the trials from the fringe.
            met = len(envelope.nodes)
            envelope.grow(met + (met + 100) * 3**attempt // 300)
            continue
        earned = envelope.evaluate(policy, allowed(upper))
        value = sum(p * earned[node.state] for node, p in envelope.start.items())
        gap, needed = max(upper - value, earned.error_bound), tuple(envelope.expanded)
        promised = allowed(abs(earned.values.array).max())
        if earned.error_bound > promised:  # No more searching can mend that.
            break
        if gap <= promised:
            if heuristic is None:
                envelope.read_on(STATES_CHECKED)
            return SearchResult(value, earned.policy, gap, needed, search.backups)
        share /= 10
    raise ValueError(
        f"floats cannot bound this value's error below {gap:.2g}, because the rewards are that "
        "large or the episodes that long; give a larger tolerance"
    )


class Search:
    """The trials, and the labels of the states that they have solved."""

    def __init__(self, envelope: Envelope, rng: Seed) -> None:
        self.envelope, self.rng, self.solved = envelope, generator(rng), set[Node]()
        self.backups = 0

    def run(self, residual: float, patience: int) -> None:
        """Run trials until the start is solved, or ``patience`` sweeps' work finds few states."""
        self.solved.clear()  # The solver may have lowered the values since.
        expanded, size, last = self.envelope.expanded, -1, 0
        for node in self.envelope.start:
            while not self.is_solved(node):
                if len(expanded) > 1.1 * size:
                    size = len(expanded)
                    last = self.backups + min(patience * (size + 100), MOST_IDLE_BACKUPS)
                if self.backups > last:
                    return
                self.trial(node, residual)

    def is_solved(self, node: Node) -> bool:
        """Tell whether a state needs no more work."""
        return node in self.solved or node.is_final

    def backup(self, node: Node) -> tuple[float, Outcomes]:
        """Lower a state's value to its best Q-value. Return the fall, and the greedy outcomes."""
        old, best, greedy = node.value, -inf, []
        for outcomes in self.envelope.choices(node).values():
            q = 0.0
            for p, after, reward in outcomes:
                q += p * (reward + after.value)
            if q > best:
                best, greedy = q, outcomes
        # Rounded upwards, to stay an upper bound; never raised, as h need not be consistent.
        node.value = min(old, best * (1 + 1e-15 if best > 0 else 1 - 1e-15))
        self.backups += 1
        return old - node.value, greedy

    def trial(self, node: Node, residual: float, most_new: int = NEW_STATES_A_TRIAL) -> None:
        """Act greedily until a solved state, and then try to label the way back."""
        path, size = list[Node](), len(self.envelope.expanded)
        while not self.is_solved(node) and len(path) < size + 100:  # A loop may be greedy.
            path.append(node)
            draw = self.rng.random()
            for p, after, _ in self.backup(node)[1]:
                if (draw := draw - p) < 0:
                    node = after
                    break
            if len(self.envelope.expanded) >= size + most_new:
                break
        while path and self.check_solved(path.pop(), residual):
            pass

    def check_solved(self, root: Node, residual: float) -> bool:
        """Label all that the greedy policy can reach from a state, if no value there falls far."""
        stack, checked, is_settled = [root], dict[Node, None](), True
        most = 4 * len(self.envelope.nodes) + 1000  # Or ties could lead on for ever.
        while stack:
            if (node := stack.pop()) in checked or self.is_solved(node):
                continue
            checked[node] = None
            fall, greedy = self.backup(node)
            if fall > residual:
                is_settled = False
            elif len(checked) < most:
                stack += [after for _, after, _ in greedy]
        if is_settled:
            self.solved.update(checked)
        else:
            for node in reversed(checked):
                self.backup(node)
        return is_settled
