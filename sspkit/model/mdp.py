"""What a problem is: a Markov decision process, checked when it is made."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sspkit.basics import Floats, Ints, Numbers, checks, counted, html_table, text
from sspkit.model.layout import Layout
from sspkit.model.matrices import pairs_from_arrays
from sspkit.model.rules import Choices, pairs_from_function, pairs_from_mapping
from sspkit.model.states import Action, Pair, State, States, StateValues, UnknownLabel, listed
from sspkit.model.table import Pairs, Shortcut, Table


class Outcome(NamedTuple):
    """One thing that may follow an action."""

    probability: Any
    state: State
    reward: float


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MDP:
    """A finite Markov decision process.

    Rewards are maximised, and a cost is a negative reward. The value of a terminal is the one
    given for it, and for every other state

    .. math:: V(s) = \\max_a \\sum p \\, (\\text{reward} + \\gamma V(\\text{next})).

    Parameters
    ----------
    transitions
        ``{state: {action: [(probability, next state, reward), ...]}}``. Repeated next states
        add up. Probabilities may be Fractions or SymPy expressions, for `sspkit.symbolic`.
    terminals
        ``{state: value}``, or a list of states whose value is 0.
    start
        The state where episodes begin, or ``{state: probability}``.

    Attributes
    ----------
    states
        The labels, in the order of ``transitions`` and then of ``terminals``.
    terminals
        A mapping from each terminal to its value.
    start
        As given; None if there is none.
    layout
        The geometry of a grid world, for pictures; None for other models.

    Examples
    --------
    >>> coin = MDP({"a": {"go": [(0.5, "a", -1), (0.5, "end", -1)]}}, ["end"], start="a")
    >>> coin
    <MDP: 2 states, 1 action, 1 terminal, start 'a'>
    >>> coin.outcomes("a", "go")[1]
    Outcome(probability=0.5, state='end', reward=-1.0)
    """

    states: States
    terminals: StateValues
    start: Any
    layout: Layout | None
    pairs: Pairs
    shortcut: Shortcut | None

    def __init__(
        self,
        transitions: Mapping[State, Mapping[Action, Iterable[tuple[Any, State, float]]]],
        terminals: Mapping[State, float] | Iterable[State] | None = None,
        start: Any = None,
    ) -> None:
        values = terminal_values(terminals)
        states, pairs = pairs_from_mapping(transitions, values.keys())
        vars(self).update(vars(self.from_pairs(states, pairs, values, start)))

    @classmethod
    def from_arrays(cls, P: Any, R: Any, start: Any = None) -> Self:
        """Build an MDP from arrays in pymdptoolbox's layout.

        States and actions are numbered from 0. A state that only loops, for free, is a terminal.

        Parameters
        ----------
        P
            ``P[a][s, s′]``: for each action a square matrix, dense or sparse.
        R
            ``R[s, a]``; or ``R[s]`` for every action alike; or ``R[a][s, s′]``. A reward of
            −inf forbids the action in that state, and its row of ``P`` is then ignored.
        start
            The state where episodes begin, or ``{state: probability}``.

        Examples
        --------
        >>> MDP.from_arrays([[[0.5, 0.5], [0, 1]]], [[-1], [0]]).terminals
        {1: 0}
        """
        pairs = pairs_from_arrays(P, R)
        return cls._with_free_terminals(States(range(len(pairs.first) - 1)), pairs, start)

    @classmethod
    def from_function(
        cls, choices: Callable[[State], Choices], start: Any, terminal: Callable[[State], bool]
    ) -> Self:
        """Build an MDP of every state that a rule can reach, in the order that they are met.

        Parameters
        ----------
        choices
            ``choices(state)`` gives ``{action: [(probability, next state, reward), ...]}``. If
            that is empty, the state is a dead end. It gets the one action "stay", which loops at
            the worst reward in the model (0 at best), so that no discount makes it attractive.
        start
            The state where episodes begin, or ``{state: probability}``.
        terminal
            ``terminal(state)`` tells whether the episode ends there, with value 0.

        Examples
        --------
        >>> def flip(heads):
        ...     return {"flip": [(0.5, heads + 1, -1), (0.5, 0, -1)]}
        >>> MDP.from_function(flip, start=0, terminal=lambda heads: heads == 3)
        <MDP: 4 states, 1 action, 1 terminal, start 0>
        """
        return cls._with_free_terminals(*pairs_from_function(choices, start, terminal), start)

    @classmethod
    def _with_free_terminals(cls, states: States, pairs: Pairs, start: Any) -> Self:
        ends = np.flatnonzero(pairs.action[pairs.first[:-1]] < 0).tolist()
        return cls.from_pairs(states, pairs, {states[end]: 0.0 for end in ends}, start)

    @classmethod
    def from_pairs(
        cls,
        states: States,
        pairs: Pairs,
        terminals: Mapping[State, float],
        start: Any,
        layout: Layout | None = None,
        shortcut: Shortcut | None = None,
    ) -> Self:
        """Wrap arrays that are right by construction. This is how `sspkit.worlds` builds."""
        if start is not None:
            states.distribution(start)
        mdp = cls.__new__(cls)
        vars(mdp).update(
            states=states,
            pairs=pairs,
            terminals=StateValues.of(terminals),
            start=StateValues.of(start) if isinstance(start, Mapping) else start,
            layout=layout,
            shortcut=shortcut,
        )
        if pairs.probability.dtype != object:
            _ = mdp.table  # A model is ready to solve once it is built.
        return mdp

    def with_rewards(self, rewards: Numbers, ends: Mapping[State, float] | None = None) -> Self:
        """Return the same moves with a new reward for each outcome, and perhaps new end values."""
        pairs = replace(self.pairs, reward=rewards)
        return self.from_pairs(self.states, pairs, ends or self.terminals, self.start, self.layout)

    @cached_property
    def table(self) -> Table:
        """The model in floats. It is an error to ask for this if it holds symbols."""
        where = [self.states.index(state) for state in self.terminals]
        terminal, values = np.zeros(len(self.states), dtype=bool), np.zeros(len(self.states))
        terminal[where], values[where] = True, self.terminals.array
        return self.pairs.table(terminal, values)

    def start_distribution(self, start: Any = None) -> Floats:
        """Return the chance of beginning in each state, from ``start`` or else the model's own."""
        if start is None and self.start is None:
            raise ValueError("this MDP has no start; pass start=, here or where it is built")
        return self.states.distribution(self.start if start is None else start)

    def actions(self, state: State) -> tuple[Action, ...]:
        """Return the actions open in a state. A terminal has none."""
        index = self.states.index(state)
        if state in self.terminals.states:
            return ()
        codes = self.pairs.action[self.pairs.first[index] : self.pairs.first[index + 1]]
        return tuple(self.pairs.action_names[code] for code in codes)

    def by_action(self, state: State, numbers: Numbers) -> dict[Action, Any]:
        """Label one state's part of an array over the pairs."""
        actions, first = self.actions(state), self.pairs.first[self.states.index(state)]
        return dict(zip(actions, numbers[first : first + len(actions)].tolist(), strict=True))

    def pair_index(self, state: State, action: Action) -> int:
        """Return the row of the table that belongs to an action in a state."""
        actions = self.actions(state)
        if action not in actions:
            instead = f"its actions are {listed(actions)}" if actions else "it is a terminal"
            raise UnknownLabel(f"state {state!r} has no action {checks.shown(action)}: {instead}")
        return int(self.pairs.first[self.states.index(state)]) + actions.index(action)

    def pair_label(self, pair: int) -> tuple[State, Action]:
        """Return the (state, action) that a row of the table stands for."""
        state = int(np.searchsorted(self.pairs.first, pair, side="right")) - 1
        return self.states[state], self.pairs.action_names[self.pairs.action[pair]]

    def outcomes(self, state: State, action: Action) -> tuple[Outcome, ...]:
        """Return (probability, next state, reward) for each state that an action can lead to.

        A next state that was given with several rewards appears once, with their mean.
        Simulation still draws the rewards as they were given.
        """
        pairs, pair = self.pairs, self.pair_index(state, action)
        entries = np.arange(pairs.first_outcome[pair], pairs.first_outcome[pair + 1])
        merged: dict[int, tuple[Any, Any]] = {}
        for p, following, reward in zip(
            pairs.probability[entries].tolist(),
            pairs.next_state[entries].tolist(),
            pairs.reward_of(entries).tolist(),
            strict=True,
        ):
            total, mean = merged.get(following, (0, reward))
            if reward != mean:
                mean += (reward - mean) * p / (total + p)
            merged[following] = total + p, mean
        return tuple(Outcome(p, self.states[s], r) for s, (p, r) in merged.items())

    def __repr__(self) -> str:
        start = "a random start" if isinstance(self.start, Mapping) else f"start {self.start!r}"
        return (
            f"<MDP: {counted(len(self.states), 'state')}, "
            f"{counted(len(self.pairs.action_names), 'action')}, "
            f"{counted(len(self.terminals), 'terminal')}, "
            f"{'no start' if self.start is None else start}>"
        )

    def _repr_html_(self) -> str:
        def described(outcomes: Sequence[Outcome]) -> str:
            few = [f"{text(p)} → {state} ({text(reward)})" for p, state, reward in outcomes[:6]]
            return ", ".join(few + ["…"] * (len(outcomes) > 6))

        rows = (
            (state, action, described(self.outcomes(state, action)))
            for state in self.states
            for action in self.actions(state)
        )
        header = ["state", "action", "probability → next state (reward)"]
        return html_table(repr(self)[1:-1], header, rows, most=8)


def require_mdp(mdp: Any) -> MDP:
    """Return an MDP, and refuse anything else."""
    if not isinstance(mdp, MDP):
        raise ValueError(f"the problem is {checks.shown(mdp)}; it must be an MDP")
    return mdp


def terminal_values(terminals: Any) -> dict[State, float]:
    """Read ``{state: value}``, a list of states or None as a dictionary of finite values."""
    if terminals is None:
        return {}
    if hasattr(terminals, "items"):  # A pandas Series too, which would iterate over its values.
        return {s: checks.finite(f"the value of terminal {s!r}", v) for s, v in terminals.items()}
    if isinstance(terminals, str) or not isinstance(terminals, Iterable):
        raise ValueError(
            f"terminals is {checks.shown(terminals)}; give a list of states or {{state: value}}"
        )
    if isinstance(terminals, set | frozenset):
        terminals = sorted(terminals, key=repr)  # A set's own order changes from run to run.
    return dict.fromkeys(States(terminals), 0.0)


def support_pairs(mdp: MDP, support: Iterable[Pair]) -> Ints:
    """Return the rows of the MDP's table that a support names, in order and each once."""
    advice = "give a set or list of pairs, as in [(state, action)]"
    if isinstance(support, str | Mapping) or not isinstance(support, Iterable):
        raise ValueError(f"the support is {checks.shown(support)}; {advice}")
    rows = set()
    for pair in support:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError(f"the support holds {checks.shown(pair)}; {advice}")
        try:
            rows.add(mdp.pair_index(*pair))
        except ValueError as error:
            raise ValueError(f"the support holds {checks.shown(pair)}: {error}; {advice}") from None
    return np.array(sorted(rows), dtype=np.intp)
