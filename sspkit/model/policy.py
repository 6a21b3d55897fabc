"""A stationary policy: for each state, the chance π(s, a) of each action."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sspkit.basics import Floats, Ints, Numbers, checks, counted, html_table, read_only, text
from sspkit.basics.arrays import row_of_each
from sspkit.model.mdp import MDP, require_mdp
from sspkit.model.states import Action, State, UnknownLabel, listed


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Policy(Mapping[State, dict[Action, Any]]):
    """A rule for choosing actions, :math:`\\pi(s, a) = \\Pr(a \\mid s)`.

    ``policy[state]`` gives ``{action: probability}`` for the actions that it may take there.

    Parameters
    ----------
    mdp
        The problem that the policy is for.
    choices
        For each state that is not a terminal, an action or ``{action: probability}``. A policy
        for another MDP will do, if it covers this one's states with this one's actions.

    Examples
    --------
    >>> mdp = MDP({"a": {"wait": [(1, "a", -1)], "go": [(1, "end", -2)]}}, ["end"])
    >>> Policy(mdp, {"a": "go"})["a"]
    {'go': 1.0}
    >>> Policy.weighted(mdp, {"wait": 1, "go": 3})["a"]
    {'wait': 0.25, 'go': 0.75}
    """

    mdp: MDP
    #: π(s, a) for each pair of the MDP, exact or symbolic if it was given so.
    given: Numbers

    def __init__(self, mdp: MDP, choices: Mapping[State, Any]) -> None:
        require_mdp(mdp)
        if isinstance(choices, Policy) and _same_pairs(mdp, choices.mdp):
            given = choices.given
        else:
            given = _read_choices(mdp, choices)
        vars(self).update(mdp=mdp, given=read_only(given))

    @classmethod
    def from_probabilities(cls, mdp: MDP, probabilities: Numbers) -> Self:
        """Wrap π(s, a), an array over the MDP's pairs that is right by construction."""
        policy = cls.__new__(cls)
        vars(policy).update(mdp=mdp, given=read_only(probabilities))
        return policy

    @classmethod
    def from_pairs(cls, mdp: MDP, chosen: Ints) -> Self:
        """Return the deterministic policy that takes the pair ``chosen[s]`` in each state."""
        probabilities = np.zeros(len(mdp.pairs.action))
        probabilities[chosen] = 1
        return cls.from_probabilities(mdp, probabilities)

    @classmethod
    def uniform(cls, mdp: MDP) -> Self:
        """Return the policy that picks evenly among the actions of each state."""
        counts = np.diff(require_mdp(mdp).pairs.first)
        return cls.from_probabilities(mdp, np.repeat(1 / counts, counts))

    @classmethod
    def weighted(cls, mdp: MDP, weights: Mapping[Action, Any]) -> Self:
        """Return the policy that picks among each state's actions in proportion to weights.

        .. math:: \\pi(s, a) = w_a \\Big/ \\sum_{b \\in A(s)} w_b

        An action that is left out has weight 0. A state with only one action takes it.
        """
        pairs, names = require_mdp(mdp).pairs, mdp.pairs.action_names
        if not isinstance(weights, Mapping):
            raise ValueError(f"the weights are {checks.shown(weights)}; give {{action: weight}}")
        for action, weight in weights.items():
            if action not in names:
                raise UnknownLabel(f"unknown action {action!r}: the actions are {listed(names)}")
            name = f"the weight of {action!r}"
            if not checks.has_symbols(weight) and checks.finite(name, weight) < 0:
                raise ValueError(f"{name} is {weight}; it must not be negative")
        given = weights.values()
        if all(weight == 0 for weight in given):
            raise ValueError("every weight is 0; at least one action needs a positive weight")
        checks.finite("the sum of the weights", sum(map(float, filter(checks.is_number, given))))

        # The last entry serves the terminals' action code, −1.
        weight = checks.as_numbers([*(weights.get(a, 0) for a in names), 1], str)[pairs.action]
        weight[pairs.first[:-1][np.diff(pairs.first) == 1]] = 1
        totals = np.add.reduceat(weight, pairs.first[:-1])
        for index in np.flatnonzero(totals == 0)[:1]:
            state = mdp.states[index]
            raise ValueError(
                f"every action of state {state!r} has weight 0; give a positive weight to one of "
                + listed(mdp.actions(state))
            )
        return cls.from_probabilities(mdp, weight / totals[row_of_each(pairs.first)])

    @cached_property
    def probabilities(self) -> Floats:
        """π(s, a) for each pair of the MDP, in floats."""
        return read_only(checks.as_floats(self.given))

    def __getitem__(self, state: State) -> dict[Action, Any]:
        return {action: p for action, p in self.mdp.by_action(state, self.given).items() if p != 0}

    def __iter__(self) -> Iterator[State]:
        return (state for state in self.mdp.states if state not in self.mdp.terminals.states)

    def __len__(self) -> int:
        return len(self.mdp.states) - len(self.mdp.terminals)

    def __repr__(self) -> str:
        random = np.count_nonzero(self.given != 0) > len(self.mdp.states)
        return f"<Policy: {'random' if random else 'deterministic'}, {counted(len(self), 'state')}>"

    def _repr_html_(self) -> str:
        rows = (
            (state, ", ".join(f"{action}: {text(p)}" for action, p in chances.items()))
            for state, chances in self.items()
        )
        return html_table(repr(self)[1:-1], ["state", "action: probability"], rows)


def _same_pairs(one: MDP, other: MDP) -> bool:
    return one is other or (
        one.pairs.action_names == other.pairs.action_names
        and np.array_equal(one.pairs.first, other.pairs.first)
        and np.array_equal(one.pairs.action, other.pairs.action)
        and one.states == other.states
    )


def _read_choices(mdp: MDP, choices: Mapping[State, Any]) -> Numbers:
    if not isinstance(choices, Mapping):
        raise ValueError(
            f"the policy is {checks.shown(choices)}; give a Policy, {{state: action}} or "
            "{state: {action: probability}}"
        )
    if not isinstance(choices, Policy):
        for state in choices:
            mdp.states.index(state)
    given: list[Any] = []
    for state in mdp.states:
        actions = mdp.actions(state)
        if not actions:
            given.append(1)
            continue
        choice = choices.get(state, {})
        if isinstance(choice, Mapping) and not choice:
            raise ValueError(
                f"the policy has no action for state {state!r}; give one of {listed(actions)}"
            )
        for action in choice if isinstance(choice, Mapping) else [choice]:
            if action not in actions:
                mdp.pair_index(state, action)  # Raises the error that lists the actions.
        chances = choice if isinstance(choice, Mapping) else {choice: 1}
        given += [chances.get(action, 0) for action in actions]
    return checks.distributions(
        mdp.pairs.first,
        given,
        lambda row: f"the policy at state {mdp.states[row]!r}",
        lambda pair: f"action {mdp.pair_label(pair)[1]!r}",
    )
