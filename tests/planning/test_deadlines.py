"""Backward induction against enumeration, closed forms, a published value and simulation."""

import random
from fractions import Fraction
from itertools import product

import gymnasium
import numpy as np
import pytest
from exact_planning import every_policy, random_model

import sspkit as ssp
from sspkit import worlds
from sspkit.planning import deadlines


def on_time(steps, start, target):
    """Carry the mass forward through one deterministic policy for each step."""
    mass, arrived = {start: Fraction(1)}, Fraction(0)
    for step in [*steps, {}]:
        arrived += sum(mass.pop(state, 0) for state in target)
        moved = {}
        for state, weight in mass.items():
            for p, following, _ in step.get(state, ()):
                moved[following] = moved.get(following, 0) + weight * p
        mass = moved
    return arrived


@pytest.mark.parametrize("seed", range(60))
def test_no_sequence_of_policies_does_better_and_the_plan_does_as_well(seed):
    transitions, terminals = random_model(seed)
    states, policies = [*transitions, *terminals], list(every_policy(transitions))
    target = random.Random(seed).sample(states[1:] or states, 1 + (len(states) > 3) * (seed % 2))
    deadline = max(d for d in range(1, 5) if len(policies) ** d <= 300)
    plan = ssp.deadline_plan(ssp.MDP(transitions, terminals), target, deadline, start=0)
    for left in range(deadline + 1):
        best = max(on_time(steps, 0, target) for steps in product(policies, repeat=left))
        assert plan.by_deadline[left] == pytest.approx(best, rel=1e-12, abs=0)
        own = [{s: transitions[s][next(iter(p[s]))] for s in p} for p in plan[deadline - left :]]
        for state in states:
            truth = on_time(own, state, target)
            assert plan.chances(left)[state] == pytest.approx(truth, rel=1e-12, abs=0)


def test_frozen_lake_exactly_and_simulated():
    lake = worlds.from_gymnasium(gymnasium.make("FrozenLake-v1"))
    plan = ssp.deadline_plan(lake, 15, 100)
    assert round(plan.probability, 6) == 0.744190
    assert ssp.deadline_plan(lake, 15, 3000).probability == pytest.approx(14 / 17, rel=1e-10)
    for policy in plan, plan.policy:
        share = ssp.simulate(lake, policy, episodes=20_000, rng=0).ended_in(15).mean()
        assert share == pytest.approx(plan.probability, abs=0.013)


def test_tiny_chances_keep_their_digits_and_are_told_apart():
    def step(s):
        return {a: [(p, s + 1, 0), (1 - p, "lost", 0)] for a, p in [("a", 1e-20), ("b", 3e-20)]}

    plan = ssp.deadline_plan(ssp.MDP({s: step(s) for s in range(10)}, [10, "lost"]), 10, 12, 0)
    assert plan.probability == pytest.approx(3**10 * 1e-200, rel=1e-12, abs=0)
    assert plan[0][0] == {"b": 1}


@pytest.mark.parametrize("deadline", [1, 5, 50])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_ties_head_for_the_target_whether_early_or_too_late(deadline, noise):
    corridor = worlds.maze("H#....\nS....G" if noise == 0 else "S....G", noise=noise)
    plan = ssp.deadline_plan(corridor, corridor.layout.map.goals[0], deadline)
    row = corridor.start[0]
    assert all(policy[row, c] == {"right": 1} for policy in plan for c in range(5))


def test_a_start_in_the_target_has_arrived_and_other_terminals_fail():
    world = worlds.maze("HS.G")
    assert ssp.deadline_plan(world, (0, 1), 0).probability == 1
    assert ssp.deadline_plan(world, (0, 3), 1).probability == 0
    assert ssp.deadline_plan(world, (0, 3), 9, {(0, 0): 0.75, (0, 3): 0.25}).probability == 0.25
    assert not ssp.simulate(world, ssp.deadline_plan(world, (0, 3), 0), rng=0).steps.any()


def test_chances_that_were_not_kept_are_worked_out_again(monkeypatch):
    world = worlds.maze("S..\n.HG", noise=0.2)
    full = ssp.deadline_plan(world, (1, 2), 9)
    monkeypatch.setattr(deadlines, "MOST_KEPT", 12)
    lean = ssp.deadline_plan(world, (1, 2), 9)
    for left in [*range(10), None]:
        assert np.array_equal(lean.chances(left).array, full.chances(left).array)


def test_a_state_with_many_actions():
    actions = {a: [(a / 300, "won", 0), (1 - a / 300, "lost", 0)] for a in range(300)}
    plan = ssp.deadline_plan(ssp.MDP({"s": actions}, ["won", "lost"], "s"), "won", 1)
    assert plan[0]["s"] == {299: 1}
    assert repr(plan) == "<DeadlinePlan: chance 0.996667 in 1 step>"
    assert "0.996667" in plan._repr_html_()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: ssp.deadline_plan(w, (0, 2), -1), "deadline is -1"),
        (lambda w: ssp.deadline_plan(w, (0, 2), 2.5), "whole number"),
        (lambda w: ssp.deadline_plan(w, (0, 2), 10**12), "the limit is 1,000,000"),
        (lambda w: ssp.deadline_plan(w, (5, 5), 3), "unknown target"),
        (lambda w: ssp.deadline_plan(w, [], 3), "empty"),
        (lambda w: ssp.deadline_plan("S.G", (0, 2), 3), "must be an MDP"),
        (lambda w: ssp.deadline_plan(w, (0, 2), 3).chances(4), "at most the deadline, 3"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(worlds.maze("S.G"))
