"""Homework 06: value iteration."""

from itertools import accumulate, pairwise

import common
import numpy as np
import random_models as models
import sympy

import sspkit as ssp
from sspkit.course.checking import Comparison, Experiment, Formula, Function, Mistake, Written

gamma, delta, epsilon, p, q = sympy.symbols("gamma delta epsilon p q")
k = sympy.Symbol("k", integer=True)
_SOLVERS = [
    "value_iteration",
    "policy_iteration",
    "reach_plan",
    "constrained_plan",
    "Improver",
    "sspkit.planning.sweeping",
]


def _sweeps_needed(factor=1 / (1 - gamma)):
    return -sympy.log(factor * delta / epsilon) / sympy.log(gamma)


def _lottery(sweeps_done=k, losing=q):
    j = sympy.Symbol("j", integer=True)
    return sympy.Sum(p * (1 - p - losing) ** j, (j, 0, sweeps_done - 1))


def _endless_model(rng, size):
    """A model with no terminal, so that errors shrink by the discount and no faster."""
    actions = int(rng.integers(2, 4))
    P = models.moves(rng, size, actions)
    return {"P": P, "R": rng.integers(1, 6, (size, actions)).astype(float)}


def _sweep_cases(rng):
    for number, size in enumerate(models.SIZES):
        order = rng.permutation(size).tolist() if number > 1 else [number, 1 - number]
        V = rng.integers(-9, 0, size).astype(float)
        yield _endless_model(rng, size) | {"V": V, "discount": 0.5 + number / 20, "order": order}


def _solve_cases(rng):
    discounts = 0.5, 0.9, 0, 0.8, 0.99, 0.9, 0.95, 0.9
    tolerances = 0.1, 0.1, 0.01, 0.01, 0.01, 1e-6, 1e-4, 1e-6
    for size, discount, tolerance in zip(models.SIZES, discounts, tolerances, strict=True):
        model = _endless_model(rng, size)
        model["R"] *= -1 if size % 2 else 1
        yield model | {"discount": discount, "tolerance": tolerance}
    # No fixed threshold suits the first of these, and 20,000 sweeps are too few for the second.
    P, R = np.array([np.eye(2), [[0.5, 0.5], [0.25, 0.75]]]), np.array([[1.0, 2], [3, 1]])
    yield {"P": P, "R": 1e-18 * R, "discount": 0.9, "tolerance": 1e-21}
    yield {"P": P, "R": R, "discount": 0.9995, "tolerance": 0.1}
    # Here one sweep is plenty, and the values show how many were done.
    yield {"P": P, "R": 1e-20 * (1 + np.eye(2)), "discount": 0.9999, "tolerance": 1.0}


def _optimal(P, R, discount, tolerance):
    scale = abs(R).max()
    return scale * ssp.policy_iteration(ssp.MDP.from_arrays(P, R / scale), discount).values.array


def _judge_values(got, want, tolerance):
    if complaint := Comparison(tolerance, relative=1e-11).complaint(got, want):
        return f"{complaint}, to within {tolerance:g}"
    # Exact values pass, since a linear solve or an extrapolation may give them at once.
    near, exact = (not Comparison(0, relative=gap).complaint(got, want) for gap in (0.2, 1e-9))
    if tolerance > 1e9 * abs(want).max() and near and not exact:
        return "it swept over 16,000 times, though the first sweep was within the tolerance"
    return None


def _stopped_on_change(got, want, discount, tolerance):
    return abs(got - want).max() <= tolerance / (1 - discount)


def _bracket_cases(rng):
    for size in models.SIZES:
        model, discount = _endless_model(rng, size), float(rng.choice([0.5, 0.8, 0.9]))
        before = rng.integers(-5, 30, size).astype(float)
        after = common.backup(model["P"], model["R"], before, discount)
        yield {"before": before, "after": after.round(9), "discount": discount}


def _to_come(discount, first=1):
    return float((discount ** np.arange(first, 500)).sum())


def _bracket(before, after, discount, first=1):
    extremes = np.sort(after - before)[[0, -1], None]
    return np.asarray(after + _to_come(discount, first) * extremes)


def _graph_cases(rng):
    yield {"successors": {1: {"a": [0, 1]}, 2: {"a": [2]}}}
    yield {"successors": {1: {"a": [0, 2]}, 2: {"a": [2]}}}
    yield {"successors": {1: {"a": [0], "b": [2]}, 2: {"a": [2]}}}
    for rungs in 2, 3, 5:  # Each rung is seen to be doomed only once the one below it is.
        names = (1 + rng.permutation(rungs + 1)).tolist()
        ladder = {names[0]: {"a": [names[0]]}}
        for below, rung in pairwise(names):
            ladder[rung] = {"a": [0, below], "b": [rung]}
        yield {"successors": dict(sorted(ladder.items()))}
    for size in accumulate(models.SIZES[:6], initial=3):
        graph = {
            state: {
                action: sorted(set(rng.integers(size + 1, size=2).tolist()))
                for action in "ab"[: rng.integers(1, 3)]
            }
            for state in range(1, size)
        }
        yield {"successors": graph | {size: {"a": [size]}}}


def _graph_model(successors):
    def evenly(states):
        return [(1 / len(states), state, -1) for state in states]

    return ssp.MDP(
        {s: {a: evenly(to) for a, to in acts.items()} for s, acts in successors.items()}, [0]
    )


def _dead_ends(successors):
    solution = ssp.policy_iteration(_graph_model(successors))
    return {state for state in successors if solution[state] == -np.inf}


def _cut_off(successors):
    """The states with no path to the end: the dead ends, if the agent could choose its luck."""
    lucky = {s: {str(t): [t] for to in acts.values() for t in to} for s, acts in successors.items()}
    return _dead_ends(lucky)


def _at_risk(successors):
    """The dead ends of an agent that acts at random."""
    merged = {
        s: {"any": sorted({t for to in acts.values() for t in to})}
        for s, acts in successors.items()
    }
    return _dead_ends(merged)


def _ignores_tolerance(got, discount, tolerance):
    return tolerance < 1e-12 or discount > 0.999


_ALIASED = (
    "These are the values after one sweep. `before = V` does not copy, so the change seems to be "
    "0. Use `V.copy()`."
)

EXERCISES = [
    Formula(
        "sweeps_needed",
        truth=_sweeps_needed,
        domain={"epsilon": [1e-3, 1e-2, 1e-6], "delta": [1, 2, 10]},
        mistakes=[
            Mistake(
                "off by one",
                "That is one too many. The change in sweep k has shrunk only k − 1 times.",
                lambda: _sweeps_needed() + 1,
            ),
            Mistake(
                "off by one",
                "That is one too few. The stopping bound has a factor γ of its own.",
                lambda: _sweeps_needed() - 1,
            ),
            Mistake(
                "change for error",
                "That makes the change small. The error may be many times the change.",
                lambda: _sweeps_needed(1 / gamma),
            ),
            Mistake(
                "dropped 1/(1 − γ)",
                "The stopping bound has a factor 1/(1 − γ), for all the sweeps that are still to "
                "come.",
                lambda: _sweeps_needed(1),
            ),
        ],
    ),
    Formula(
        "lottery_value",
        truth=_lottery,
        domain={"p": [0.25, 0.1, 0.35], "q": [0.5, 0.2, 0.05]},
        mistakes=[
            Mistake("off by one", "That is one sweep too many.", lambda: _lottery(k + 1)),
            Mistake("off by one", "That is one sweep too few.", lambda: _lottery(k - 1)),
            Mistake("no losing", "A loss ends the game too.", lambda: _lottery(losing=0)),
            Mistake(
                "limit", "That is the limit. How near is it after k sweeps?", lambda: p / (p + q)
            ),
        ],
    ),
    Function(
        "in_place_sweep",
        cases=_sweep_cases,
        truth=common.in_place,
        without=["sspkit.planning.sweeping", "bellman_backup", "backed_up"],
        mistakes=[
            Mistake(
                "synchronous",
                "Every backup reads the old values. In place, a new value is used at once.",
                lambda P, R, V, discount, order: common.backup(P, R, V, discount),
            ),
            Mistake(
                "order ignored",
                "The states are taken as 0, 1, 2 and so on. Follow `order`.",
                lambda P, R, V, discount, order: common.in_place(P, R, V, discount, sorted(order)),
            ),
            Mistake(
                "missing discount",
                "The values of the next states have not been discounted.",
                lambda P, R, V, discount, order: common.in_place(P, R, V, 1, order),
            ),
            Mistake(
                "minimum",
                "That takes the worst action. Rewards are maximised.",
                edit={".max()": ".min()"},
            ),
            Mistake(
                "transposed",
                "The sum runs over the state arrived in, which is the last axis of `P`.",
                edit={"P[:, s]": "P[:, :, s]"},
            ),
        ],
    ),
    Function(
        "solve",
        tolerance=0,
        truth=_optimal,
        cases=_solve_cases,
        judge=_judge_values,
        without=_SOLVERS,
        mistakes=[
            Mistake(
                "tolerance ignored",
                "This fails only where the rewards are tiny, or the discount is near 1. No fixed "
                "threshold or number of sweeps suits every model: stop by `tolerance` alone.",
                spot=_ignores_tolerance,
            ),
            Mistake(
                "stopped too soon",
                "The values are on their way, but not there. A small change is not a small error: "
                "the error may be γ/(1 − γ) times as large.",
                spot=_stopped_on_change,
            ),
            Mistake(
                "change without its size",
                "This fails only where values fall. Take the absolute value of the change.",
                spot=lambda got, R: R.max() < 0,
            ),
            Mistake(
                "minimum",
                "These are the values of the worst policy. Rewards are maximised.",
                lambda P, R, *rest: -_optimal(P, -R, *rest),
            ),
            Mistake(
                "aliased array",
                _ALIASED,
                lambda P, R, discount, _: common.in_place(
                    P, R, np.zeros(len(R)), discount, range(len(R))
                ),
            ),
            Mistake("aliased array", _ALIASED, lambda P, R, *_: R.max(axis=1)),
            Mistake(
                "zero discount",
                "The discount may be 0. Multiply your stopping test through, so that it has no "
                "division by the discount.",
                raises="ZeroDivisionError",
            ),
            Mistake(
                "discounted reward",
                "The reward of this step is paid now, and is not discounted.",
                lambda P, R, discount, _: discount * _optimal(P, R, discount, _),
            ),
            Mistake(
                "integer array",
                "Your values are integers, so each backup loses its fraction. Begin with "
                "`np.zeros(n)`.",
                spot=lambda got: np.asarray(got).dtype.kind == "i",
            ),
            Mistake(
                "not there yet",
                "The values lie between 0 and the right ones. Compare your stopping test with the"
                " bound.",
                spot=lambda got, want: np.all((got / want > 0) & (got / want < 1)),
            ),
        ],
    ),
    Experiment(
        "three_stops",
        parts=["change", "error", "bound"],
        mistakes=[
            Mistake(
                "off by one",
                "Each count is one too small. The first sweep is number 1.",
                lambda right: [count - 1 for count in right],
            ),
            Mistake(
                "in place",
                "Those are the counts for in-place sweeps, and we want synchronous ones.",
                edit={"tolerance=": 'order="in_place", tolerance='},
            ),
            Mistake(
                "dropped 1/(1 − γ)",
                "Your third count leaves out the factor 1/(1 − γ) of the stopping bound.",
                edit={" / (1 - discount)": ""},
            ),
        ],
    ),
    Function(
        "bracket",
        parts=["lower", "upper"],
        cases=_bracket_cases,
        truth=_bracket,
        mistakes=[
            Mistake(
                "symmetric",
                "That is the lecture's bound. It is true, but it throws away the changes' signs.",
                lambda before, after, discount: (
                    after + _to_come(discount) * abs(after - before).max() * np.array([[-1], [1]])
                ),
            ),
            Mistake(
                "off by one",
                "The change that led to `after` is counted again. Add only those still to come.",
                lambda before, after, discount: _bracket(before, after, discount, first=0),
            ),
            Mistake(
                "dropped 1/(1 − γ)",
                "That allows for the next sweep alone. All the later ones add a factor 1/(1 − γ).",
                edit={" / (1 - discount)": ""},
            ),
            Mistake(
                "change reversed",
                "The change is `after - before`.",
                edit={"after - before": "before - after"},
            ),
        ],
    ),
    Written(
        "greedy_loss",
        rubric=[
            "States what being greedy says about the two backups, and the fixed point of each.",
            "Splits the loss by the triangle inequality, and bounds each part with a reason.",
            "Collects the terms to reach the bound, and says how accurate the values must be.",
        ],
    ),
    Function(
        "dead_ends",
        cases=_graph_cases,
        truth=_dead_ends,
        without=[*_SOLVERS, "ends_surely", "sure_endings"],
        mistakes=[
            Mistake(
                "possible for sure",
                "These states have no path to the end. Others have one, but cannot be sure of it.",
                _cut_off,
            ),
            Mistake(
                "every action",
                "A state is not doomed by one bad action: the agent may choose another.",
                _at_risk,
            ),
            Mistake(
                "too few rounds",
                "You find some of the doomed states, but not all. Dropping a risky action can cut "
                "a path that another state relied on.",
                spot=lambda got, want: set(got) < want,
            ),
            Mistake(
                "complement",
                "Those are the states that can be sure to end.",
                lambda successors: set(successors) - _dead_ends(successors),
            ),
        ],
    ),
]
