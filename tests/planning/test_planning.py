"""The solvers against published values, closed forms and the traps that such tools fall into."""

from itertools import islice, pairwise
from math import inf

import numpy as np
import pytest
from scipy import sparse

import sspkit as ssp
from sspkit import worlds
from sspkit.numerics.warm_start import span_backups
from sspkit.planning.backup import backed_up

ORDERS = ["synchronous", "in_place", "frontier"]


@pytest.fixture(params=["value_iteration", "policy_iteration"])
def solve(request):
    return getattr(ssp, request.param)


def textbook(living_reward=-0.04):
    terminals = {(0, 3): 1, (1, 3): -1}
    return worlds.maze("....\n.#..\nS...", 0.2, living_reward, terminals)


def scattered(size, density=0.1, **options):
    cells = np.argwhere(np.random.default_rng(size).random((size, size)) < density)
    return worlds.navigation(size, size, cells[cells.max(axis=1) > 5], **options)


def test_russell_and_norvig(solve):
    solution = solve(textbook())
    published = [0.812, 0.868, 0.918, 1, 0.762, 0.660, -1, 0.705, 0.655, 0.611, 0.388]
    assert solution.values.array == pytest.approx(published, abs=5e-4)
    assert solution.values[2, 0] == pytest.approx(4119 / 5840, abs=1e-13)
    assert solve(textbook(0), discount=0.9).values[2, 0] == pytest.approx(0.490684, abs=5e-7)


def test_sutton_and_barto():
    grid = worlds.maze("G...\n....\n....\n...G")
    values = ssp.evaluate(grid, ssp.Policy.uniform(grid))
    found = [values[cell] for cell in [(0, 1), (0, 2), (0, 3), (1, 1)]]
    assert found == pytest.approx([-14, -20, -22, -18], abs=1e-12)


@pytest.mark.parametrize(
    ("options", "discount", "cell", "value", "action"),
    [
        ({}, 0.9, (0, 1), 5.416367, "S"),
        ({}, 0.9, (3, 5), 0.368549, "W"),
        ({}, 0.9, (0, 7), -1.777687, None),
        ({"obstacles": [(3, 4)]}, 0.9, (3, 5), 0.419249, "SW"),
        ({"obstacles": [(3, 4)]}, 0.9, (0, 7), -1.718229, None),
        ({}, 1, (0, 7), 1.379420, None),
        ({"living_reward": -20}, 0.9, (0, 1), -32.360140, "W"),
    ],
)
def test_navigation(solve, options, discount, cell, value, action):
    solution = solve(worlds.navigation(**options), discount)
    assert solution.values[cell] == pytest.approx(value, abs=5e-7)
    assert action is None or solution.best_actions(cell) == (action,)


def test_durations_of_the_best_navigation_policies():
    grid, dear = worlds.navigation(), worlds.navigation(living_reward=-20)
    duration = ssp.episode_duration(grid, ssp.value_iteration(grid, 0.9).policy)
    assert duration.mean() == pytest.approx(8.624452, abs=5e-7)
    chain = ssp.induced_chain(dear, ssp.value_iteration(dear, 0.9).policy)
    assert ssp.first_visit(chain, (0, 7), (2, 0)).reach_probability == pytest.approx(0.961707)


def leaving(chance, reward):
    return [(chance, "end", reward), (1 - chance, "a", reward)]


def rare_exits(win, lose):
    return {"a": {"go": [(1 - win - lose, "a", 0), (win, "win", 0), (lose, "end", 0)]}}


TRAPS = {
    "discount 1": ({"a": {"go": leaving(0.5, -1)}}, 1, -2),
    "discount 0": ({"a": {"go": leaving(0.5, 3), "win": [(1, "win", 2.5)]}}, 0, 3),
    "no rewards": ({"a": {"wait": [(1, "a", 0)], "go": leaving(0.5, 0)}}, 0.9, 0),
    "small change": (rare_exits(1e-7, 1e-7), 1, 0.5),
    "tiny exits": (rare_exits(1e-20, 3e-20), 1, 0.25),
    "first action never ends": ({"a": {"wait": [(1, "a", -1)], "go": [(1, "end", -2)]}}, 1, -2),
    "gains": ({"a": {"go": leaving(0.25, 3)}}, 1, 12),
    "goal paid once": ({"a": {"go": [(0.4, "win", 0), (0.6, "end", 0)]}}, 1, 0.4),
    "patience pays": ({"a": {"quit": [(1, "end", 0.2)]} | rare_exits(1e-20, 0)["a"]}, 1, 1),
    "fair bet": ({"a": {"bet": [(0.1, "a", 2.7), (0.9, "a", -0.3)], "go": leaving(1, -1)}}, 1, -1),
}


@pytest.mark.parametrize("name", TRAPS)
def test_known_traps(solve, name):
    transitions, discount, value = TRAPS[name]
    solution = solve(ssp.MDP(transitions, {"win": 1, "end": 0}), discount)
    assert solution.values["a"] == pytest.approx(value, abs=1e-12)
    assert solution.policy["a"] == {"go": 1}


@pytest.mark.parametrize("discount", [0.99, 1 - 2**-20])
def test_values_converge_after_the_policy_has_settled(solve, discount):
    mdp = ssp.MDP.from_arrays([[[0.75, 0.25], [0.25, 0.75]]] * 2, [1, 2])
    solution = solve(mdp, discount)
    exact = 1.5 / (1 - discount) + np.array([-0.5, 0.5]) / (1 - discount / 2)
    assert solution.values.array == pytest.approx(exact, abs=1e-8)
    assert solution.best_actions(0) == (0, 1)


def test_a_free_loop_neither_wins_nor_ties_its_way_into_the_policy(solve):
    b = {"back": [(1, "a", 0)], "go": leaving(0.5, -1)}
    mdp = ssp.MDP({"a": {"on": [(1, "b", 0)]}, "b": b}, ["end"])
    solution = solve(mdp)
    assert dict(solution.values) == pytest.approx({"a": -2, "b": -2, "end": 0})
    assert solution.policy["b"] == {"go": 1}
    assert list(ssp.sweeps(mdp))[-1].values["b"] == pytest.approx(-2)


def test_a_loop_whose_rewards_cancel_is_free(solve):
    steps = {"a": ("b", 0.1), "b": ("c", 0.2), "c": ("a", -0.3)}
    transitions = {s: {"on": [(1, t, r)], "go": [(1, "end", -1)]} for s, (t, r) in steps.items()}
    solution = solve(ssp.MDP(transitions, ["end"]))
    assert solution.values.array == pytest.approx([-0.7, -0.8, -1, 0])
    assert solution.policy["c"] == {"go": 1}


def test_frozen_lake_policy_ends_although_up_ties(solve):
    lake = worlds.maze("SFFF\nFHFH\nFFFH\nHFFG", 2 / 3, 0, terminals={(3, 3): 1})
    solution = solve(lake)
    assert solution.values[0, 0] == pytest.approx(14 / 17)
    assert all("up" in solution.best_actions((0, column)) for column in range(4))
    assert ssp.evaluate(lake, solution.policy)[0, 0] == pytest.approx(14 / 17)


def test_a_dead_end_is_minus_infinity(solve):
    risky = [(0.99, "end", -1), (0.01, "trap", -1)]
    trap = {"stay": [(1, "trap", -1)]}
    solution = solve(
        ssp.MDP({"a": {"risky": risky, "safe": leaving(0.5, -5)}, "trap": trap}, ["end"])
    )
    assert dict(solution.values) == {"a": -10, "trap": -inf, "end": 0}
    assert solution.q_values("a") == {"risky": -inf, "safe": -10}
    assert solution.best_actions("a") == ("safe",)


def test_a_long_slide_into_a_dead_end_dooms_every_state(solve):
    transitions = {
        s: {"wait": [(1, s, -1)], "bet": [(0.5, s - 1, -1), (0.5, s + 1, -1)]}
        for s in range(1, 3000)
    }
    solution = solve(ssp.MDP({0: {"wait": [(1, 0, -1)]}} | transitions, [3000]))
    assert np.isneginf(solution.values.array[:-1]).all()


@pytest.mark.parametrize("pay", [1, 1e-18])
def test_an_endless_reward_names_its_state(solve, pay):
    mdp = ssp.MDP({"a": {"spin": [(1, "a", pay)], "go": [(1, "end", 0)]}}, {"end": 10})
    with pytest.raises(ValueError, match=r"endless.*'a'"):
        solve(mdp)


@pytest.mark.parametrize("half", [20, 60, 200])
def test_haddad_and_monmege(solve, half):
    transitions = {half: {"go": [(0.7, half - 1, 0), (0.3, half + 1, 0)]}}
    for s in {*range(1, 2 * half)} - {half}:
        transitions[s] = {"go": [(0.5, s - 1 if s < half else s + 1, 0), (0.5, half, 0)]}
    solution = solve(ssp.MDP(transitions, {0: 1, 2 * half: 0}))
    assert abs(solution.values[half] - 0.7) <= solution.error_bound < 1e-9


def test_a_tolerance_that_floats_cannot_meet_is_an_error():
    mdp = ssp.MDP({"a": {"go": [(1e-20, "end", -1), (1, "a", -1)]}}, ["end"])
    with pytest.raises(ValueError, match="larger tolerance"):
        ssp.value_iteration(mdp, tolerance=1e-6)
    assert ssp.value_iteration(mdp).values["a"] == pytest.approx(-1e20)
    assert ssp.value_iteration(mdp, tolerance=1e7).values["a"] == pytest.approx(-1e20)
    assert ssp.policy_iteration(mdp).values["a"] == pytest.approx(-1e20)


def test_rounding_does_not_break_a_tie(solve):
    split = {"one": [(1, "end", -0.3)], "two": [(1, "b", -0.1)]}
    mdp = ssp.MDP({"a": split, "b": {"on": [(1, "end", -0.2)]}}, ["end"])
    assert solve(mdp).best_actions("a") == ("one", "two")
    walled = worlds.navigation(obstacles=[(2, 4)])
    assert solve(walled, 0.9).best_actions((2, 5)) == ("SW", "NW")


@pytest.mark.parametrize(
    ("discount", "options"),
    [
        (1, {}),
        (0.99, {}),
        (0.5, {}),
        (1, {"density": 0.4}),
        (1, {"noise": 0}),
        (0.95, {"noise": 1}),
        (1, {"noise": 0.7}),
        (1, {"living_reward": 0}),
        (0.9, {"living_reward": 2}),
        (1, {"terminals": {(0, 0): 5, (3, 3): -40, (5, 0): 4}}),
    ],
)
def test_large_worlds_are_within_their_bound(discount, options):
    grid = scattered(48, **options)
    swept, exact = ssp.value_iteration(grid, discount), ssp.policy_iteration(grid, discount)
    slack = swept.error_bound + exact.error_bound
    assert swept.error_bound <= 1e-6
    assert swept.values.array == pytest.approx(exact.values.array, abs=slack, rel=0)
    earned = ssp.evaluate(grid, swept.policy, discount).values.array
    assert earned == pytest.approx(exact.values.array, abs=3e-6, rel=0)
    assert (swept.best_pairs | ~exact.policy.probabilities.astype(bool)).all()


def test_a_noiseless_maze_is_solved_by_its_distances():
    plan = "\n".join(["G" + "." * 59] + ["." * 60] * 59)
    maze = worlds.maze(plan)
    solution = ssp.value_iteration(maze)
    assert solution.values.array == pytest.approx(-maze.states.coordinates.sum(axis=1), abs=1e-6)
    assert solution.best_actions((30, 30)) == ("up", "left")


def test_where_the_discount_hides_the_goal_the_policy_still_heads_for_it():
    grid = worlds.navigation(80, 80)
    policy = ssp.value_iteration(grid, discount=0.5).policy
    assert ssp.episode_duration(grid, policy).mean() < 130


@pytest.mark.parametrize(("discount", "exits"), [(0.99, 0), (0.99, 20), (1, 20)])
def test_a_random_sparse_model_satisfies_its_bellman_equation(discount, exits):
    rng, size = np.random.default_rng(0), 1500
    following, rewards = rng.integers(size, size=(3, size, 4)), -rng.random((size, 3)) - 0.1
    following[:, :exits], rewards[:exits] = np.arange(exits)[:, None], 0
    rows = np.arange(0, 4 * size + 1, 4)
    P = [sparse.csr_array((np.full(4 * size, 0.25), each.ravel(), rows)) for each in following]
    solution = ssp.value_iteration(ssp.MDP.from_arrays(P, rewards), discount)
    truth = np.zeros(size)
    for _ in range(2500):
        truth = (rewards.T + discount * truth[following].mean(axis=2)).max(axis=0)
    assert abs(solution.values.array - truth).max() <= solution.error_bound + 1e-9 < 1.1e-6


@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_the_navigation_shortcut_equals_the_table(noise):
    grid = scattered(60, density=0.5, noise=noise)
    table, rng = grid.table, np.random.default_rng(1)
    values, order = rng.normal(size=table.size), rng.permutation(np.flatnonzero(~table.terminal))
    expected, span = backed_up(table, values, 0.9)[order], slice(3, len(order))
    assert grid.shortcut(order, 0.9)(values, span) == pytest.approx(expected[span])
    assert span_backups(table, order, 0.9)(values, span) == pytest.approx(expected[span])


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("discount", [0.9, 1])
def test_each_order_of_sweeps_is_what_a_plain_loop_does(order, discount):
    grid = worlds.navigation(obstacles=[(3, 4)])
    live = [s for s in grid.states if s not in grid.terminals]
    ring = {(row, column): max(abs(row - 2), column) for row, column in live}
    values, backups = dict.fromkeys(live, 0) | dict(grid.terminals), 0
    for sweep in islice(ssp.sweeps(grid, discount, order), 10):
        read, states = dict(values) if order == "synchronous" else values, live
        if order == "frontier":
            states = sorted((s for s in live if ring[s] <= sweep.number), key=ring.get)
            assert sweep.frontier == tuple(s for s in live if ring[s] == sweep.number)
        for s in states:
            values[s] = max(
                sum(p * (r + discount * read[t]) for p, t, r in grid.outcomes(s, a))
                for a in grid.actions(s)
            )
        backups += len(states)
        assert dict(sweep.values) == pytest.approx(values)
        assert sweep.backups == backups


def test_a_backup_by_labels_is_one_synchronous_sweep():
    grid = textbook()
    for before, after in pairwise(islice(ssp.sweeps(grid, 0.9), 4)):
        assert dict(ssp.bellman_backup(grid, dict(before.values), 0.9)) == pytest.approx(
            after.values
        )
        assert max(ssp.q_values(grid, before.values, (0, 2), 0.9).values()) == pytest.approx(
            after.values[0, 2]
        )


def test_sweeps_that_cannot_meet_the_tolerance_say_so():
    with pytest.raises(ValueError, match="use value_iteration"):
        list(ssp.sweeps(textbook(), 0.5, tolerance=1e-30))


def test_a_policy_that_never_ends_is_minus_infinity_only_at_discount_1():
    maze = worlds.maze("S.G")
    policy = {(0, 0): "left", (0, 1): "right"}
    assert dict(ssp.evaluate(maze, policy).values) == {(0, 0): -inf, (0, 1): -1, (0, 2): 0}
    assert ssp.evaluate(maze, policy, 0.5)[0, 0] == -2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: ssp.value_iteration(m, discount=1.1), "discount is 1.1"),
        (lambda m: ssp.policy_iteration(m, discount=-0.1), "discount is -0.1"),
        (lambda m: ssp.evaluate(m, ssp.Policy.uniform(m), float("nan")), "discount is nan"),
        (lambda m: ssp.value_iteration(m, tolerance=0), "tolerance is 0"),
        (lambda m: ssp.sweeps(m, order="random"), "order is 'random'"),
        (lambda m: ssp.value_iteration("S.G"), "must be an MDP"),
        (lambda m: ssp.bellman_backup(m, {(0, 0): float("nan")}), r"value of \(0, 0\) is nan"),
        (lambda m: ssp.value_iteration(m).values[9, 9], r"unknown state \(9, 9\)"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(textbook())


def test_results_show_themselves():
    solution = ssp.value_iteration(ssp.MDP({"<b>": {"go": [(1, "end", -2)]}}, ["end"]))
    caption = "2 states, discount 1, error ≤ 1e-06, by value iteration after 1 sweep"
    assert repr(solution) == f"<Solution: {caption}>"
    assert "<td>&lt;b&gt;</td><td>-2</td><td>go</td>" in solution._repr_html_()


@pytest.mark.parametrize(("rows", "noise"), [(5, 0.2), (20, 0.4)])
def test_where_moving_is_free_the_policy_does_not_dawdle(solve, rows, noise):
    grid = worlds.navigation(rows, rows + 3, living_reward=0, noise=noise)
    assert ssp.episode_duration(grid, solve(grid).policy).mean() < 100
