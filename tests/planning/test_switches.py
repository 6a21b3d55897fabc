"""policy_switches against exact enumeration, published values and the solvers."""

import random
from fractions import Fraction
from itertools import pairwise
from math import inf

import numpy as np
import pytest
from exact_planning import every_policy, paying_states, policy_values, random_model

import sspkit as ssp
from sspkit import worlds
from sspkit.numerics import rounded
from sspkit.numerics.parametric import Lines


@pytest.fixture(params=["dense", "sparse", "exact"])
def either_solve(request, monkeypatch):
    if request.param == "sparse":
        monkeypatch.setattr(rounded, "MOST_DENSE_ENTRIES", 0)
    if request.param == "exact":
        monkeypatch.setattr(Lines, "hides_no_gain", lambda lines, *_: lines.is_exact)


def textbook(living_reward=0):
    ends = {(0, 3): 1, (1, 3): -1}
    return worlds.maze("....\n.#..\nS...", noise=0.2, living_reward=living_reward, terminals=ends)


def rewards(switches):
    return [switch.living_reward for switch in switches]


def shifted(step, r):
    return {s: [(p, t, reward + r) for p, t, reward in outcomes] for s, outcomes in step.items()}


def exact_lines(step, terminals, discount):
    """Each state's value under a policy as (intercept, slope), where it is finite."""
    at_0, at_1 = (policy_values(shifted(step, r), terminals, discount) for r in (0, 1))
    return {s: (at_0[s], at_1[s] - at_0[s]) for s in step if at_0[s] > -inf}


def exact_corners(every, low, high):
    """The corners of each state's upper envelope."""
    corners = set()
    for state in {s for policy in every for s in policy}:
        own, r = {policy[state] for policy in every if state in policy}, low
        while r < high:
            corners.add(r)
            a, b = max(own, key=lambda line: (line[0] + r * line[1], line[1]))
            r = min(((a - c) / (d - b) for c, d in own if d > b), default=high)
    return sorted(corners - {low})


def busy_model(seed):
    """A model with many switches, some of which coincide."""
    rng, ends = random.Random(seed), {"x": 4, "y": -3}

    def outcomes():
        p = Fraction(rng.randint(1, 4), 5)
        places = [rng.choice([0, 1, 2, 3, *ends]), rng.choice([0, 1, 2, 3, *ends])]
        return [(q, s, -rng.randint(1, 6)) for q, s in zip([p, 1 - p], places, strict=True)]

    return {s: {a: outcomes() for a in "abc"[: 2 + s % 2]} for s in range(4)}, ends


@pytest.mark.parametrize("discount", [0, Fraction(1, 2), Fraction(99, 100), 1])
@pytest.mark.parametrize("model", [random_model, busy_model])
def test_against_every_policy_in_fractions(model, discount, either_solve):
    compared = 0
    for seed in range(15):
        transitions, terminals = model(seed)
        mdp, low, high = ssp.MDP(transitions, terminals), Fraction(-9), [0, 1, 4][seed % 3]
        steps = list(every_policy(transitions))
        if discount == 1 and any(paying_states(shifted(step, high)) for step in steps):
            with pytest.raises(ValueError, match="endless"):
                ssp.policy_switches(mdp, low, high)
            continue
        every = [exact_lines(step, terminals, discount) for step in steps]
        corners = exact_corners(every, low, high)
        found = ssp.policy_switches(mdp, low, high, discount)
        assert rewards(found) == pytest.approx(corners, abs=1e-10), seed
        edges = [low, *corners, high]
        for i, switch in enumerate(found):
            compared += 1
            assert abs(Fraction(switch.living_reward) - corners[i]) <= switch.error_bound
            changed = tuple(s for s in transitions if switch.before[s] != switch.after[s])
            assert switch.states == changed != ()
            for policy, (left, right) in zip(
                (switch.before, switch.after), pairwise(edges[i : i + 3]), strict=True
            ):
                step = {s: transitions[s][next(iter(policy[s]))] for s in transitions}
                own, r = exact_lines(step, terminals, discount), (left + right) / 2
                for other in every:
                    assert all(
                        own[s][0] + r * own[s][1] >= a + r * b for s, (a, b) in other.items()
                    )
    assert (compared > 0) == (discount > 0)


def test_the_eight_switches_of_the_textbook_world(either_solve):
    found = ssp.policy_switches(textbook(), -2, 0)
    assert len(found) == 8
    assert np.round(rewards(found), 6)[[4, 7]].tolist() == [-0.084989, -0.022145]
    assert (found[7].states, found[7].after[2, 3]) == (((2, 3),), {"down": 1})
    assert all(a.after == b.before for a, b in pairwise(found))


def test_r_is_added_to_the_rewards_that_the_model_has():
    plain = np.array(rewards(ssp.policy_switches(textbook(), -2, 0)))
    for living in -0.04, 3:
        found = ssp.policy_switches(textbook(living), -2 - living, -living)
        assert rewards(found) == pytest.approx(plain - living, abs=1e-12)


def test_a_huge_range_loses_nothing():
    grid = worlds.navigation(living_reward=0)
    wide = [r for r in rewards(ssp.policy_switches(grid, -1e200, 1e200, 0.9)) if -20 < r < 0]
    assert wide == pytest.approx(rewards(ssp.policy_switches(grid, -20, 0, 0.9)), abs=1e-9)


@pytest.mark.parametrize(
    ("discount", "options"),
    [(0.9, {}), (1, {"obstacles": [(3, 4)]}), (1, {"obstacles": [(3, 6), (3, 7), (4, 6)]})],
)
def test_each_policy_is_best_right_up_to_its_switches(discount, options):
    found = ssp.policy_switches(worlds.navigation(living_reward=0, **options), -20, 0, discount)
    assert len(found) >= 3
    for switch in found:
        grid = worlds.navigation(living_reward=switch.living_reward, **options)
        best = ssp.policy_iteration(grid, discount).values.array
        for policy in switch.before, switch.after:
            assert ssp.evaluate(grid, policy, discount).values.array == pytest.approx(
                best, abs=1e-9
            )


def test_mirror_images_switch_together(either_solve):
    found = ssp.policy_switches(worlds.navigation(living_reward=0), -20, 0, 0.9)
    assert np.diff(rewards(found)).min() > 1e-5
    assert found[0].before[2, 2] == {"SW": 1}  # It ties with NW, which comes later.
    for switch in found:
        assert {(4 - row, column) for row, column in switch.states} == set(switch.states)


def roads(*tolls, leave=0.5):
    """Each state pays its toll to end at once, or waits for a free way out."""
    return ssp.MDP(
        {
            s: {"toll": [(1, "end", -toll)], "wait": [(1 - leave, s, 0), (leave, "end", 0)]}
            for s, toll in enumerate(tolls)
        },
        ["end"],
    )


def test_near_switches_stay_apart_beside_a_far_larger_reward(either_solve):
    found = ssp.policy_switches(roads(1, 1 + 1e-12, 1, 1e9), -2, 0)
    assert [switch.states for switch in found] == [(1,), (0, 2)]


def test_the_ends_of_the_range_are_left_out():
    assert rewards(ssp.policy_switches(roads(0.1, 0.2, 0.3), -0.3, -0.1)) == pytest.approx([-0.2])
    assert ssp.policy_switches(roads(1), -1, -1) == []


def test_a_rare_exit():
    [switch] = ssp.policy_switches(roads(1, leave=1e-20), -1, 0)
    assert switch.living_reward == pytest.approx(-1e-20, rel=1e-12, abs=0)


def test_where_every_route_ties_at_once():
    grid = worlds.navigation(living_reward=0, terminals={(2, 0): 10})
    assert rewards(ssp.policy_switches(grid, -20, 20, 0.9)) == pytest.approx([1])


def test_crossing_a_free_loop_says_where_to_stop():
    with pytest.raises(ValueError, match=r"cycle through state \(.*above 0\.04; end the range"):
        ssp.policy_switches(textbook(-0.04), -1, 0.041)
    with pytest.raises(ValueError, match="above 0; end the range"):
        ssp.policy_switches(textbook(), 0, 1)
    with pytest.raises(ValueError, match="all through the range"):
        ssp.policy_switches(textbook(), 1, 2)
    stuck = ssp.MDP({"a": {"go": [(1, "end", 0)]}, "pit": {"stay": [(1, "pit", -1)]}}, ["end"])
    assert ssp.policy_switches(stuck, -1, 1) == []
    with pytest.raises(ValueError, match="'pit'"):
        ssp.policy_switches(stuck, -1, 1.5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((roads(1), 0, -1), "lower end first"),
        ((roads(1), -inf, 0), "low is -inf"),
        ((roads(1), -1, 0, 1.5), "discount is 1.5"),
        (("grid", -1, 0), "must be an MDP"),
        ((worlds.navigation(101, 100), -1, 0), "states is 10,100.*use value_iteration"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        ssp.policy_switches(*arguments)


def test_labels_stay_text():
    mdp = ssp.MDP({"<b>": {"x": [(1, 0, -1)], "y": [(0.5, "<b>", 0), (0.5, 0, 0)]}}, [0])
    [switch] = ssp.policy_switches(mdp, -2, 0)
    assert "<td>&lt;b&gt;</td><td>x</td><td>y</td>" in switch._repr_html_()
