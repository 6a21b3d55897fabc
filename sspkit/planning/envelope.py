"""The part of a model that a search has read, and what that part proves about the whole.

A state is *expanded* once its choices have been read. Those that it leads to are on the *fringe*
until they are expanded in turn, and all that is known of them is their heuristic.
"""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, TypeAlias

from sspkit.model import MDP, Action, State, States
from sspkit.model.rules import ask, checked_choices, flattened, require_an_end, yes_or_no
from sspkit.planning.solution import Solution
from sspkit.planning.solvers import value_iteration

Rule: TypeAlias = Callable[[Any], Any]
Outcomes: TypeAlias = list[tuple[float, "Node", float]]
ADVICE = (
    "give a tighter heuristic (minus a cost). A search cannot end if no terminal can be reached, "
    "or if the best policy can stray without limit"
)


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A state that has been met, with an upper bound on V* that begins as its heuristic."""

    state: State
    value: float
    is_terminal: bool
    choices: dict[Action, Outcomes] | None = None

    @property
    def is_final(self) -> bool:
        """Whether it is a terminal or a known dead end, so that its value cannot change."""
        return self.is_terminal or self.value == -inf

    def __repr__(self) -> str:
        return repr(self.state)


class Envelope:
    """The states met so far, read from the rules on demand.

    ``start`` is ``{node: probability}``, and ``expanded`` lists states in the order of reading.
    """

    def __init__(self, choices: Rule, start: Any, terminal: Rule, heuristic: Rule | None) -> None:
        self._choices, self._terminal, self._heuristic = choices, terminal, heuristic
        self.nodes: dict[State, Node] = {}
        self.expanded: list[State] = []
        self._outcomes = self._label_bytes = 0
        labels = States(start if isinstance(start, Mapping) else [start])
        chances = labels.distribution(start).tolist()
        self.start = {self.meet(state): p for state, p in zip(labels, chances, strict=True) if p}
        self._given_start = {n.state: p for n, p in self.start.items()} if chances[1:] else start

    def choices(self, node: Node) -> dict[Action, Outcomes]:
        """Return a state's choices, and expand it if it is on the fringe."""
        if node.choices is None:
            given = checked_choices(node.state, ask(self._choices, node.state, "choices"))
            node.choices = {action: self._read(node, action, given[action]) for action in given}
            self.expanded.append(node.state)
            require_an_end(node.state, (len(self.nodes), self._outcomes, self._label_bytes), ADVICE)
        return node.choices

    def _read(self, node: Node, action: Action, given: Any) -> Outcomes:
        outcomes, total, mean = [], 0.0, 0.0
        for p, state, reward in given:
            p, reward = float(p), float(reward)
            outcomes.append((p, self.meet(state), reward))
            total, mean = total + p, mean + p * reward
        if self._heuristic is None and mean > 0:
            raise ValueError(
                f"state {node!r}, action {action!r} has a mean reward of {mean:.6g}, but with no "
                "heuristic every value is taken to be at most 0; give heuristic=, an upper bound "
                "on each state's value"
            )
        self._outcomes += len(outcomes)
        return outcomes if total == 1 else [(p / total, s, r) for p, s, r in outcomes]

    def meet(self, state: State) -> Node:
        """Return a state's node, and make it if the state is new."""
        if (node := self.nodes.get(state)) is None:
            is_terminal = ask(self._terminal, state, "terminal", yes_or_no)
            node = Node(state, 0.0 if is_terminal else self._guess(state), is_terminal)
            self.nodes[state] = node
            self._label_bytes += sys.getsizeof(state)
        return node

    def _guess(self, state: State) -> float:
        guess = 0.0 if self._heuristic is None else ask(self._heuristic, state, "heuristic", float)
        if not guess < inf:
            raise ValueError(
                f"the heuristic is {guess} in state {state!r}; it must be a finite number, "
                "or −inf for a dead end"
            )
        return guess

    def grow(self, most: int) -> None:
        """Expand states until ``most`` are met: first those reached with the least regret.

        The regret of an action is V(s) − Q(s, a). Where nothing is random, this is A*'s order.
        """
        ticket, least = count(), dict.fromkeys(self.start, 0.0)
        queue = [(0.0, next(ticket), node) for node in self.start]
        while queue and len(self.nodes) < most:
            regret, _, node = heappop(queue)
            if regret > least[node] or node.is_final:
                continue
            for outcomes in self.choices(node).values():
                q = sum([p * (reward + after.value) for p, after, reward in outcomes])
                so_far = regret + max(0, node.value - q)
                for _, after, _ in outcomes:
                    if so_far < least.get(after, inf):
                        least[after] = so_far
                        heappush(queue, (so_far, next(ticket), after))

    def read_on(self, most: int) -> None:
        """Expand the fringe, ring by ring, until ``most`` states are met or none is left."""
        fringe = [node for node in self.nodes.values() if node.choices is None]
        for node in fringe:  # The list grows as it is read.
            if node.choices is None and not node.is_final and len(self.nodes) < most:
                fringe += [after for each in self.choices(node).values() for _, after, _ in each]

    def upper_bound(self) -> float:
        """Return a number that V* does not exceed, at the start."""
        return sum(p * node.value for node, p in self.start.items())

    def solve(self, tolerance: float) -> dict[Node, Action] | None:
        """Solve the MDP in which the fringe is terminal, and lower the values to its optimum.

        The fringe pays its heuristic, so that optimum is at least V*. It pays a little less, which
        is added back, so that a tie goes to a policy that keeps to the expanded states.

        Returns the best policy on the states that it can reach, or None if it reaches the fringe.
        """
        inside, outside = dict[State, Any](), dict[State, float]()
        for node in self.nodes.values():
            if node.value == -inf or node.choices == {}:
                inside[node] = {"stay": [(1.0, node, -1.0)]}
            elif node.choices:
                inside[node] = node.choices
            else:
                outside[node] = 0.0 if node.is_terminal else node.value - tolerance
        checked_already = flattened([*inside, *outside], inside.get, grow=False)
        best = _solved(MDP.from_pairs(*checked_already, outside, None), tolerance)
        for node in self.nodes.values():
            node.value = min(node.value, best[node] + best.error_bound + tolerance)

        policy, stack = dict[Node, Action](), list(self.start)
        while stack:
            if (node := stack.pop()) in policy or node.is_final:
                continue
            if node.choices is None:
                return None
            [policy[node]] = best.policy[node]
            stack += [after for _, after, _ in node.choices[policy[node]]]
        return policy

    def evaluate(self, policy: Mapping[Node, Action], tolerance: float) -> Solution:
        """Evaluate a policy that never reaches the fringe. No admissible heuristic is below it."""
        moves, ends = {}, [node.state for node in self.start if node.is_terminal]
        for node, action in policy.items():
            outcomes = self.choices(node)[action]
            moves[node.state] = {action: [(p, after.state, r) for p, after, r in outcomes]}
            ends += [after.state for _, after, _ in outcomes if after.is_terminal]
        earned = _solved(MDP(moves, dict.fromkeys(ends, 0), self._given_start), tolerance / 8)
        for state in moves:
            if (guess := self._guess(state)) < earned[state] - earned.error_bound - tolerance:
                raise ValueError(
                    f"the heuristic is not admissible: it is {guess:.9g} in state {state!r}, where "
                    f"a policy earns {earned[state]:.9g}; it must be at least the value, so for "
                    "costs give minus a lower bound on the cost"
                )
        return earned


def _solved(mdp: MDP, tolerance: float) -> Solution:
    # One huge value, in a state that hardly matters, can put the tolerance beyond floats.
    with suppress(ValueError):
        return value_iteration(mdp, tolerance=tolerance)
    return value_iteration(mdp)
