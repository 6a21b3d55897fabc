"""Lecture 13's algorithms, theorem and widget, on models that it never shows."""

from itertools import pairwise, product

import numpy as np
import pytest
from course_files import LECTURES
from scipy.sparse.csgraph import dijkstra

import sspkit as ssp
from sspkit import plots
from sspkit.course.notebook_files import read_notebook


@pytest.fixture(scope="module")
def lecture():
    """The lecture's variables, after a run that shows nothing."""
    import matplotlib.pyplot as plt

    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "show", lambda ax, alt: plt.close(ax.figure))
        for cell in read_notebook(LECTURES[13]).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


def random_minutes(rng, size):
    """A matrix of one-way times, with 0 for no road. Some towns have no route to town 0."""
    return rng.integers(1, 9, (size, size)) * (rng.random((size, size)) < 2.5 / size)


def as_links(minutes):
    return {s: {int(t): int(row[t]) for t in row.nonzero()[0]} for s, row in enumerate(minutes)}


@pytest.mark.parametrize("size", [2, 3, 5, 8, 13, 40, 200, 1200])
@pytest.mark.parametrize("solve", [ssp.value_iteration, ssp.policy_iteration])
def test_the_solvers_agree_with_dijkstra_where_nothing_is_random(solve, size):
    minutes = random_minutes(np.random.default_rng(size), size)
    minutes[1, 0] = 7
    links, truth = as_links(minutes), dijkstra(minutes.T, indices=0)
    model = {
        s: {t: [(1, t, -time)] for t, time in (links[s] or {s: 1}).items()} for s in range(1, size)
    }
    solution = solve(ssp.MDP(model, [0]))
    assert [-solution[s] for s in range(size)] == pytest.approx(truth, abs=1e-6)
    for s in np.flatnonzero(np.isfinite(truth))[1:].tolist():
        best = {t for t, time in links[s].items() if time + truth[t] == truth[s]}
        assert set(solution.best_actions(s)) == best


@pytest.mark.parametrize("size", [2, 3, 5, 8, 13, 40])
@pytest.mark.parametrize("name", ["dijkstra", "bellman_ford"])
def test_the_clear_day_algorithms_agree_with_scipy(lecture, name, size):
    minutes = np.triu(random_minutes(np.random.default_rng(size), size), 2)
    minutes += np.eye(size, k=1, dtype=int)
    J = lecture[name](as_links(minutes + minutes.T), 0)
    assert list(J.values()) == dijkstra(minutes, directed=False, indices=0).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_the_theorem_with_rewards_of_both_signs(lecture, seed):
    rng, size = np.random.default_rng(seed), 4
    # Heights cancel round any loop, so each loop loses although single steps may gain.
    height = [0, *rng.integers(-9, 10, size).tolist()]

    def action(s, *following):
        return [(0.5, int(t), height[t] - height[s] - int(rng.integers(1, 4))) for t in following]

    states = range(1, size + 1)
    model = {
        s: [action(s, s - 1, rng.integers(size + 1)), action(s, *rng.choice(states, 2))]
        for s in states
    }
    model = {s: dict(enumerate(actions)) for s, actions in model.items()}
    mdp = ssp.MDP(model, [0])

    def long_run(choices):
        step = np.eye(size + 2)  # The last column adds up the rewards.
        step[states, states] = 0
        for s, a in zip(states, choices, strict=True):
            for p, after, reward in model[s][a]:
                step[s, [after, -1]] += p, p * reward
        return np.linalg.matrix_power(step, 2**14)[states, -1]

    best = np.max([long_run(choices) for choices in product((0, 1), repeat=size)], axis=0)
    rounds = list(lecture["policy_iteration"](model, dict.fromkeys(states, 0), 0))
    values = [np.array([V[s] for s in states]) for _, V in rounds]
    assert all((new >= old - 1e-9).all() for old, new in pairwise(values))
    assert values[-1] == pytest.approx(best)
    assert long_run(rounds[-1][0].values()) == pytest.approx(best)
    V = dict(zip(states, rng.normal(0, 30, size), strict=True))
    for _ in range(600):
        V = ssp.bellman_backup(mdp, V)
    assert [V[s] for s in states] == pytest.approx(best, abs=1e-4)


def test_the_folded_answers_about_the_widget(lecture):
    explorer, pass_ = lecture["explorer"], "Fir–Ivy"

    def heading(risk):
        roads = [r._replace(risk=risk) if r.diversion else r for r in lecture["roads"]]
        solution = ssp.value_iteration(ssp.MDP(lecture["road_model"](roads, "Larch"), ["Larch"]))
        return solution.best_actions("Fir") + solution.best_actions("Gorse")

    assert heading(0.42) == ("Ivy", "Fir", "Juniper")
    assert heading(0.43) == ("Ivy", "Juniper")
    assert heading(0.44) == ("Elm", "Ivy", "Juniper")
    assert "Birch: 64.0" in explorer.set(**{pass_: 0.36}).sentence
    assert f"Cedar: {48 + 29 * 0.35 / 0.65:.1f}" in explorer.set(**{pass_: 0.35}).sentence
    explorer.set(**{pass_: 0.4}, closed=lecture["names"]["Fir–Gorse"])
    assert "Fir\n45" in [text.get_text() for text in explorer.axes[0].texts]
    explorer.set(**{pass_: 1}, closed=lecture["names"]["Elm–Hazel"])
    assert "Damson: 82.0" in explorer.sentence
    assert "a risk must be from 0 to 1" in explorer.set(**{pass_: 1.5}).sentence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_roads_are_read_as_a_spreadsheet_saves_them(lecture, tmp_path, encoding):
    text = 'from,to,minutes,risk,delay,diversion\r\n"Évry, north", Fir ,3,,,\r\n,,,,,\r\n'
    (path := tmp_path / "mine.csv").write_bytes(text.encode(encoding))
    assert lecture["read_roads"](path) == [("Évry, north", "Fir", 3, 0, 0, "")]


def test_a_european_sheet_is_read_and_a_bad_row_is_named(lecture, tmp_path):
    path, header = tmp_path / "mine.csv", "To;From;Minutes;Risk;Delay;Diversion;Note\n"
    path.write_text(header + "B;A;3.0;0,25;7;C;steep", encoding="utf-8")
    assert lecture["read_roads"](path) == [("A", "B", 3, 0.25, 7, "C")]
    path.write_text(header + "B;A;soon;0;0;;", encoding="utf-8")
    with pytest.raises(ValueError, match=r"mine\.csv: .*'soon'"):
        lecture["read_roads"](path)
