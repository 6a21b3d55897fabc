"""The algorithms that lectures 01 to 04 write out, on models that the lectures never show."""

import ast
from itertools import pairwise, product

import numpy as np
import pytest
import sympy as sp
from course_files import LECTURES
from scipy.sparse.csgraph import shortest_path

import sspkit as ssp
from sspkit.course.notebook_files import read_notebook
from sspkit.symbolic import z

SEEDS = range(8)


@pytest.fixture(scope="module")
def taught():
    """The functions on show. None is given a variable of its notebook, so each can be copied."""
    names = {"np": np, "sp": sp, "z": z, "shortest_path": shortest_path}
    for lecture in LECTURES[1:5]:
        for cell in read_notebook(lecture).cells:
            if cell.cell_type == "code" and "hide-input" not in cell.metadata.get("tags", ()):
                for node in ast.parse(cell.source).body:
                    if isinstance(node, ast.FunctionDef):
                        exec(ast.unparse(node), names)
    return names


def random_chain(seed, size=4):
    """A chain with many zeros, so that some have traps and targets out of reach."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, (size, size)) * (rng.random((size, size)) < 0.4)
    weights += np.diag(weights.sum(axis=1) == 0)
    return weights / weights.sum(axis=1, keepdims=True)


def by_paths(G, start, targets, k):
    elsewhere = [s for s in range(len(G)) if s not in targets]
    paths = product([start], *[elsewhere] * (k - 1), targets)
    return sum(np.prod([G[move] for move in pairwise(path)]) for path in paths)


def test_the_transition_matrix_adds_over_actions_and_outcomes(taught):
    choices = {"x": [(0.5, "a", 0), (0.25, "end", 0), (0.25, "end", -1)], "y": [(1, "end", 0)]}
    mdp = ssp.MDP({"a": choices}, terminals=["end"])
    G = taught["transition_matrix"](mdp, ssp.Policy(mdp, {"a": {"x": 0.8, "y": 0.2}}))
    assert np.allclose(G, [[0.4, 0.6], [0, 1]])
    assert taught["mass_after"](3, np.array([1, 0]), G) == pytest.approx([0.064, 0.936])


def test_long_division_gives_known_series(taught):
    assert taught["unpack"](z / (1 - z - z**2), 7) == [0, 1, 1, 2, 3, 5, 8, 13]
    assert taught["unpack"]((z + z**2) / z, 3) == [1, 1, 0, 0]


@pytest.mark.parametrize("seed", SEEDS)
def test_both_pmfs_add_up_the_paths(taught, seed):
    G, x0 = random_chain(seed), np.eye(4)[0]
    for targets in [0], [2], [1, 3]:
        truth = pytest.approx([0] + [by_paths(G, 0, targets, k) for k in range(1, 6)])
        assert taught["duration_pmf"](G, x0, np.isin(range(4), targets), 5) == truth
        if len(targets) == 1:
            assert taught["first_visit_pmf"](G, 0, targets[0], 5) == truth


@pytest.mark.parametrize("seed", SEEDS)
def test_the_moments_are_long_sums_of_the_pmf(taught, seed):
    G, x0, k = random_chain(seed, 6), np.eye(6)[0], np.arange(3001)
    for target in np.eye(6, dtype=bool):
        f = taught["duration_pmf"](G, x0, target, k[-1])
        chance, mean, variance = taught["moments"](*taught["live_part"](G, x0, target))
        assert chance == pytest.approx(f.sum())
        if chance:
            assert mean == pytest.approx(k @ f / chance)
            assert variance == pytest.approx((k - mean) ** 2 @ f / chance, rel=1e-6, abs=1e-9)
