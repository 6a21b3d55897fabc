"""The warm starts change no answer, so only counting the work shows that they still help."""

from collections import Counter

import numpy as np
import pytest
from rule_models import backoff, shared_coin
from scipy import sparse

import sspkit as ssp
from sspkit import worlds
from sspkit.numerics import warm_start
from sspkit.numerics.rounded import Rounded


@pytest.fixture
def work(monkeypatch):
    """Count the linear solves, and the entries that sparse products go through."""
    counts, evaluate, product = Counter(), Rounded.evaluate, sparse.csr_array.__matmul__

    def counted_solve(*arguments):
        counts["solves"] += 1
        return evaluate(*arguments)

    def counted_product(matrix, other):
        counts["entries"] += matrix.nnz
        return product(matrix, other)

    monkeypatch.setattr(Rounded, "evaluate", counted_solve)
    monkeypatch.setattr(sparse.csr_array, "__matmul__", counted_product)
    return counts


def plain_sweeps(mdp, values):
    """How many textbook sweeps from 0 come within 1e-6 of these values."""
    table = mdp.table
    guess = table.terminal_values
    for number in range(5_000):
        if abs(guess - values).max() <= 1e-6:
            return number
        guess = np.maximum.reduceat(
            table.rewards + table.transitions @ guess, table.first_pair[:-1]
        )
    raise AssertionError("the plain sweeps do not come to these values")


@pytest.mark.parametrize("discount", [1, 0.99])
def test_a_large_grid_needs_one_sweep_after_its_warm_start(work, discount):
    solution = ssp.value_iteration(worlds.navigation(150, 150), discount)
    assert (solution.method, solution.sweeps, work["solves"]) == ("value iteration", 1, 0)


def test_policy_iteration_begins_near_the_answer(work):
    ssp.policy_iteration(worlds.navigation(80, 80))
    assert work["solves"] <= 8  # From a policy that merely heads for the goal, it takes 15.


def test_a_maze_is_swept_in_a_window(work):
    maze = worlds.maze("\n".join(["G" + "." * 119] + ["." * 120] * 119), noise=0.2)
    assert ssp.value_iteration(maze).sweeps <= 2
    assert work["entries"] < 50 * maze.table.transitions.nnz  # Plain sweeps would need 350.


def test_free_steps_do_not_switch_the_sweeps_off(work):
    mdp = backoff()
    solution = ssp.value_iteration(mdp)
    assert (solution.method, work["solves"]) == ("value iteration", 0)
    assert solution.sweeps < plain_sweeps(mdp, solution.values.array) / 4


def test_long_episodes_take_few_full_sweeps():
    mdp = shared_coin(3, 4)
    solution = ssp.value_iteration(mdp)
    assert solution.sweeps < plain_sweeps(mdp, solution.values.array) / 10


def test_a_model_too_large_for_a_linear_solve_is_swept_to_the_end(work, monkeypatch):
    monkeypatch.setattr(warm_start, "MOST_STATES", 1_000)
    assert ssp.value_iteration(shared_coin(3, 8)).method == "value iteration"
    assert work["solves"] == 0


@pytest.mark.parametrize("discount", [0.9, 1])
def test_the_lectures_grid_is_finished_by_the_loop_that_students_read(work, discount):
    solution = ssp.value_iteration(worlds.navigation(), discount)
    assert (solution.method, work["solves"]) == ("value iteration", 0)
    assert solution.error_bound < 1e-11
