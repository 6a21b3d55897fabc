"""Read a model that is given state by state: as nested mappings, or as a rule to call."""

import math
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import checks, progress
from sspkit.basics.arrays import offsets
from sspkit.model.states import Action, State, States
from sspkit.model.table import Pairs

#: What can be done in one state: {action: [(probability, next state, reward), ...]}.
Choices: TypeAlias = Mapping[Action, Sequence[tuple[Any, State, Any]]]

#: The most that a rule may make. The last stops states that grow, such as a history.
RULE_LIMITS = {"states": 500_000, "outcomes": 5_000_000, "bytes of labels": 200_000_000}
_FORM = "{action: [(probability, next state, reward), ...]}"


def ask(rule: Callable[[State], Any], state: State, name: str, kind: Any = None) -> Any:
    """Return ``rule(state)``, made into ``kind`` if one is given. An error names the state."""
    if not callable(rule):
        raise ValueError(f"{name} is {checks.shown(rule)}; it must be a function of a state")
    try:
        return kind(rule(state)) if kind else rule(state)
    except Exception as error:
        raise ValueError(
            f"{name} raised {type(error).__name__} in state {checks.shown(state)}: {error}"
        ) from error


def yes_or_no(answer: Any) -> bool:
    """Return a rule's True or False. A terminal's value in its place would be lost unnoticed."""
    if isinstance(answer, (int, float, np.number)) and answer not in (0, 1):
        raise ValueError(f"{answer} is not True or False; pay a terminal's value on the way in")
    return bool(answer)


def checked_choices(state: State, given: Any) -> Choices:
    """Return one state's choices, once checked, without the outcomes of probability 0."""
    if not isinstance(given, Mapping):
        raise ValueError(f"state {state!r} has {checks.shown(given)}; it needs {_FORM}")
    if _plainly_right(given.values()):
        return given
    return {a: _checked_outcomes(f"state {state!r}, action {a!r}", given[a]) for a in given}


def _plainly_right(actions: Iterable[Any]) -> bool:
    """Pass the usual case quickly. `_checked_outcomes` has the last word on any other."""
    try:
        for outcomes in actions:
            if not isinstance(outcomes, (list, tuple)):  # Reading an iterator would use it up.
                return False
            total = -1.0
            for probability, following, reward in outcomes:
                hash(following)
                total += probability if probability > 0 and -1e308 < reward < 1e308 else math.inf
            if not abs(total) <= checks.ROUNDING:
                return False
    except (TypeError, ValueError, ArithmeticError):
        return False
    return True


def _checked_outcomes(pair: str, given: Any) -> list[tuple[Any, State, Any]]:
    outcomes = []
    for outcome in given if isinstance(given, Iterable) else [given]:
        try:
            probability, following, reward = outcome
            hash(following)
        except (TypeError, ValueError):
            raise ValueError(
                f"{pair} has the outcome {checks.shown(outcome)}; an action needs a list of "
                "(probability, next state, reward), and a state must be hashable, like a tuple"
            ) from None
        rounded = checks.finite(f"in {pair}, a reward", reward)
        reward = reward if isinstance(reward, Fraction) else rounded
        if not (checks.is_number(probability) and probability == 0):
            outcomes.append((probability, following, reward))
    if _plainly_right([outcomes]):
        return outcomes
    chances = checks.distributions(
        offsets([len(outcomes)]),
        [probability for probability, _, _ in outcomes],
        lambda _: pair,
        lambda entry: f"next state {outcomes[entry][1]!r}",
    )
    return [(p, t, r) for p, (_, t, r) in zip(chances.tolist(), outcomes, strict=True) if p != 0]


def pairs_from_mapping(transitions: Any, terminals: Collection[State]) -> tuple[States, Pairs]:
    """Read ``{state: choices}``."""
    if not isinstance(transitions, Mapping) or not (transitions or terminals):
        raise ValueError(
            f"the transitions are {checks.shown(transitions)}; give at least one state, as "
            f"{{state: {_FORM}}}"
        )

    def choices_in(state: State) -> Choices | None:
        choices = checked_choices(state, transitions.get(state, {}))
        if state not in terminals:
            if not choices:
                raise ValueError(
                    f"state {state!r} has no action; give it one, or list it in terminals"
                )
            return choices
        for action, outcomes in choices.items():
            if any(outcome[1] != state or outcome[2] for outcome in outcomes):
                raise ValueError(
                    f"terminal {state!r} has the action {action!r}, but nothing happens after a "
                    "terminal; remove the action, or take the state out of terminals"
                )
        return None

    return flattened([*States({**transitions, **dict.fromkeys(terminals)})], choices_in, grow=False)


def pairs_from_function(choices: Any, start: Any, terminal: Any) -> tuple[States, Pairs]:
    """Read every state that a rule can reach from the start, breadth first."""

    def choices_in(state: State) -> Choices | None:
        if ask(terminal, state, "terminal", yes_or_no):
            return None
        return checked_choices(state, ask(choices, state, "choices"))

    starts = States(start if isinstance(start, Mapping) else [start])
    starts.distribution(start)
    return flattened([*starts], choices_in, grow=True)


def flattened(
    states: list[State], choices_in: Callable[[State], Choices | None], grow: bool
) -> tuple[States, Pairs]:
    """Flatten each state's choices, which are None for a terminal. ``grow`` admits new states."""
    index = {state: i for i, state in enumerate(states)}
    codes: dict[Action, int] = {}
    first, first_outcome, action, label_bytes = [0], [0], [], 0
    probability, next_state, reward = [], [], []
    for state in progress(iter(states), "Reading states"):
        choices = choices_in(state)
        # A terminal and a dead end both stay put. A dead end's reward is filled in below.
        stay = {"stay": [(1, state, 0 if choices is None else math.nan)]}
        for name, outcomes in (choices or stay).items():
            for p, following, r in outcomes:
                if (position := index.get(following)) is None:
                    if not grow:
                        raise ValueError(
                            f"state {state!r}, action {name!r} leads to the unknown state "
                            f"{checks.shown(following)}; give that state actions, or list it in "
                            "terminals"
                        )
                    position = index[following] = len(states)
                    states.append(following)
                    label_bytes += sys.getsizeof(following)
                probability.append(p)
                next_state.append(position)
                reward.append(r)
            action.append(-1 if choices is None else codes.setdefault(name, len(codes)))
            first_outcome.append(len(reward))
        first.append(len(action))
        if grow:
            require_an_end(states[-1], (len(states), len(reward), label_bytes), "search with lrtdp")

    rewards, rows = np.array(reward, dtype=float), np.array(first_outcome, dtype=np.int32)
    rewards[np.isnan(rewards)] = np.nanmin(rewards, initial=0)
    if Fraction in set(map(type, reward)):  # For the planners' exact finish.
        rewards = np.where([isinstance(r, Fraction) for r in reward], np.array(reward), rewards)
    return States(states), Pairs(
        action_names=tuple(codes),
        first=np.array(first, dtype=np.int32),
        action=np.array(action),
        first_outcome=rows,
        next_state=np.array(next_state, dtype=np.int32),
        probability=checks.distributions(rows, probability, "pair {}".format, "outcome {}".format),
        reward=rewards,
    )


def require_an_end(latest: State, sizes: Iterable[int], advice: str) -> None:
    """Refuse a rule that has made more than `RULE_LIMITS` allows."""
    for size, (what, most) in zip(sizes, RULE_LIMITS.items(), strict=True):
        if size > most:
            raise ValueError(
                f"the rule has made over {most:,} {what}, and is still making states, such as "
                f"{checks.shown(latest)}; bound whatever keeps growing, or {advice}"
            )
