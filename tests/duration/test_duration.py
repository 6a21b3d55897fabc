"""First-visit distributions, against published values, closed forms and exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import sparse, stats

import sspkit as ssp
from sspkit import symbolic, worlds
from sspkit.basics.waiting import progress
from sspkit.numerics import curves


def close(expected, rel=1e-12):
    return pytest.approx(expected, rel=rel, abs=0)


def wander(mdp, start=None):
    return ssp.episode_duration(mdp, ssp.Policy.uniform(mdp), start)


def open_maze(size):
    return worlds.maze("\n".join(["S" + "." * (size - 1), *["." * size] * (size - 1)])[:-1] + "G")


def geometric(p):
    return ssp.first_visit(ssp.Chain([[1 - p, p], [0, 1]]), 0, 1)


@pytest.fixture(params=["squaring", "stepping"])
def either_method(request, monkeypatch):
    other = "stepping" if request.param == "squaring" else "squaring"
    monkeypatch.setattr(curves, f"{other}_seconds", lambda *_: math.inf)


def test_our_small_maze():
    T = wander(worlds.maze("S..\n.#G"))
    assert (T.mean(), T.var(), T.std(), T.median()) == close((36, 1068, 1068**0.5, 26))
    assert repr(T) == "<FirstVisit: from (0, 0) to a terminal>"
    assert "<td>36</td>" in T._repr_html_()


def test_the_open_maze(either_method):
    T = wander(open_maze(5))
    assert (T.mean(), T.pmf(8), T.pmf(7)) == close((1175 / 11, 35 / 32768, 0))
    assert T.pmf([1000, 5000]) == close([2.2685937e-7, 2.0754917e-26], 1e-7)
    assert T.ppf([0, 0.5, 0.95, 1]).tolist() == [7, 79, 289, math.inf]


def test_the_room(either_method):
    room = worlds.empty_room(8)
    T = ssp.episode_duration(room, ssp.Policy.weighted(room, {"left": 1, "right": 1, "forward": 3}))
    found = T.mean(), T.sf(256), T.cdf(95), T.ppf(1e-300)
    assert found == pytest.approx((136.843909, 0.135540, 0.478805, 11), abs=5e-7)


def test_sutton_and_barto():
    grid = worlds.maze("....\n.S..\n....\n....", terminals={(0, 0): 0, (3, 3): 0})
    starts = [(0, 1), (0, 2), (0, 3), (1, 1)]
    assert [wander(grid, s).mean() for s in starts] == close([14, 20, 22, 18])


def test_the_drunkards_walk():
    walk = (np.eye(5, k=1) + np.eye(5, k=-1)) / 2
    walk[[0, 4]] = np.eye(5)[[0, 4]]
    chain = ssp.Chain(walk)
    assert [ssp.first_visit(chain, s, {0, 4}).mean() for s in (1, 2, 3)] == close([3, 4, 3])
    chances = [ssp.first_visit(chain, s, 0).reach_probability for s in (1, 2, 3)]
    assert chances == close([3 / 4, 1 / 2, 1 / 4])


def test_the_knuth_yao_die():
    flips = np.diag([0.0] * 7 + [1.0] * 6)
    for state, pair in enumerate([(1, 2), (3, 4), (5, 6), (1, 7), (8, 9), (10, 11), (2, 12)]):
        flips[state, pair] = 0.5
    chain, faces = ssp.Chain(flips), range(7, 13)
    assert ssp.first_visit(chain, 0, faces).mean() == close(11 / 3)
    assert [ssp.first_visit(chain, 0, f).reach_probability for f in faces] == close([1 / 6] * 6)


def test_chutes_and_ladders():
    jumps = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100, 16: 6}
    jumps |= {47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
    board = np.zeros((101, 101))
    for square in range(101):
        for to in range(square + 1, square + 7):
            board[square, square if to > 100 else jumps.get(to, to)] += 1 / 6
    T = ssp.first_visit(ssp.Chain(board), 0, 100)
    assert T.mean() == pytest.approx(39.225122, abs=5e-7)
    assert (T.ppf(0) + 1, T.pmf(range(200)).argmax(), T.median()) == (7, 22, 32)


@pytest.mark.parametrize("n", [20, 60, 200])
def test_haddad_monmege(n):
    matrix = np.zeros((2 * n + 1, 2 * n + 1))
    for s in range(1, 2 * n):
        matrix[s, [s - 1 if s < n else s + 1, n]] = 0.5
    matrix[n] = 0
    matrix[n, n - 1], matrix[n, n + 1], matrix[0, 0], matrix[-1, -1] = 0.7, 0.3, 1, 1
    chain, mean = ssp.Chain(matrix), 3 * 2 ** (n - 1) - 2
    assert ssp.first_visit(chain, n, 0).reach_probability == close(0.7)
    T = ssp.first_visit(chain, n, [0, 2 * n])
    assert T.mean() == close(mean)
    # So rare an escape is exponential, but for the few steps that it takes.
    assert (T.std(), T.median()) == close((mean, mean * math.log(2)), 1e-12 + 2 * n / mean)


@pytest.mark.parametrize(("one", "other"), [(1e-7, 1e-7), (1e-20, 3e-20)])
@pytest.mark.parametrize("cycle", [False, True])
def test_rare_exits(one, other, cycle):
    p = one + other
    stay = [[0, 1 - p], [1 - p, 0]] if cycle else [[1 - p, 0], [0, 1 - p]]
    chain = ssp.Chain([[*stay[0], one, other], [*stay[1], one, other], [0, 0, 1, 0], [0, 0, 0, 1]])
    T = ssp.first_visit(chain, 0, 2)
    assert (T.reach_probability, T.mean(), T.cdf(3)) == close((one / p, math.inf, 3 * one), 1e-6)
    assert T.reach_probability == close(one / p)
    T, k = T.given_arrival(), np.floor(np.array([1e-3, 1, 100]) / p)
    assert T.sf(k) == close(np.exp(k * math.log1p(-p)), 1e-11)
    assert (T.mean(), T.var()) == close((1 / p, (1 - p) / p**2))
    assert T.median() == close(math.ceil(math.log(0.5) / math.log1p(-p)))


def test_mass_that_never_arrives(either_method):
    chain = ssp.Chain([[0, 0.5, 0.5, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
    T = ssp.first_visit(chain, 0, 1)
    assert (T.reach_probability, T.mean(), T.var()) == (0.5, math.inf, math.inf)
    assert (T.sf(99), T.cdf(math.inf), T.given_arrival().mean()) == (0.5, 0.5, 1)
    assert T.ppf([0, 0.2, 0.5, 0.51, 1]).tolist() == [0, 1, 1, math.inf, math.inf]
    never = ssp.first_visit(chain, 2, 1)
    assert (never.reach_probability, never.pmf(3), never.sf(3)) == (0, 0, 1)
    assert never.ppf([0, 0.5, 1]).tolist() == [math.inf] * 3
    with pytest.raises(ValueError, match="no arrival to condition on"):
        never.given_arrival()


def test_a_tiny_chance_of_straying_or_of_arriving():
    chain = ssp.Chain([[0, 1, 1e-40], [0, 1, 0], [0, 0, 1]])
    T = ssp.first_visit(chain, 0, 1)
    assert (T.mean(), T.ppf(1), T.sf(5), T.sf(math.inf)) == (math.inf, math.inf, 1e-40, 1e-40)
    T = ssp.first_visit(chain, 0, 2)
    assert (T.reach_probability, T.cdf(5), T.ppf(1e-41), T.median()) == (1e-40, 1e-40, 1, math.inf)


def test_one_exit_or_any_exit():
    chain = ssp.Chain([[1, 0, 0, 0], [1 / 3, 0, 2 / 3, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]])
    assert ssp.first_visit(chain, 1, {0, 3}).mean() == close(5 / 2)
    assert ssp.first_visit(chain, 1, 3).given_arrival().mean() == close(3)


def test_a_set_of_targets():
    chain = ssp.Chain([[0.2, 0.5, 0.3], [0.5, 0.1, 0.4], [0.1, 0.8, 0.1]])
    T = ssp.first_visit(chain, 0, {1, 2})
    assert T.pmf([1, 2, 3]) == close([0.8, 0.16, 0.032])
    assert T.ppf([0.8, 0.96, 0.992, 0.9920001]).tolist() == [1, 2, 3, 4]


def test_arguments_are_read_as_in_scipy(either_method):
    T, truth = geometric(0.25), stats.geom(0.25)
    k = np.array([[-math.inf, -1, -0.5, 0], [0.5, 1, 2.5, 900]])
    for name in "pmf", "cdf", "sf":
        assert getattr(T, name)(k) == close(getattr(truth, name)(k))
        assert type(getattr(T, name)(np.int64(3))) is float
        assert getattr(T, name)([]).shape == (0,)
    assert (T.pmf(math.inf), T.cdf(math.inf), T.sf(math.inf)) == (0, 1, 0)
    q = np.array([[0, 1e-9, 0.25], [0.7, 1 - 1e-12, 1]])
    assert (T.ppf(q) == truth.ppf(q)).all()
    assert (T.ppf(T.cdf(range(1, 100))) == range(1, 100)).all()


def test_an_episode_that_starts_on_a_terminal(either_method):
    corridor = worlds.maze("SG")
    T = wander(corridor, (0, 1))
    assert (T.pmf(0), T.pmf(1), T.cdf(0), T.mean(), T.var()) == (1, 0, 1, 0, 0)
    assert T.ppf([0, 0.5, 1]).tolist() == [-1, 0, 0]
    T = wander(corridor, {(0, 0): 0.5, (0, 1): 0.5})
    assert (T.pmf(0), T.pmf(1), T.mean(), T.var(), T.median()) == close((0.5, 0.125, 2, 10, 0))


def test_a_small_variance_beside_a_large_mean():
    size, p = 20_000, 1e-12
    matrix = sparse.diags_array([p, 1 - p], offsets=[0, 1], shape=(size + 1,) * 2).tolil()
    matrix[size, size] = 1
    assert ssp.first_visit(ssp.Chain(matrix), 0, size).var() == close(size * p, 1e-9)
    T = ssp.first_visit(ssp.Chain(np.roll(np.eye(50), 1, axis=1)), 0, 0)
    assert (T.var(), T.ppf(1), T.ppf(0)) == (0, 50, 49)


def test_a_large_grid_with_obstacles_against_a_plain_loop():
    cells = np.where(np.random.default_rng(0).random((40, 40)) < 0.1, "#", ".")
    cells[0, 0], cells[9, 9] = "S", "G"
    maze = worlds.maze("\n".join(map("".join, cells)))
    chain, goal = ssp.induced_chain(maze, ssp.Policy.uniform(maze)), maze.states.index((9, 9))
    mass, f, onward = maze.start_distribution(), np.zeros(3000), chain.matrix.T
    for k in range(1, len(f)):
        mass = onward @ mass
        f[k], mass[goal] = mass[goal], 0
    T = wander(maze)
    assert T.ppf(0.2) == np.searchsorted(f.cumsum(), 0.2)
    assert T.pmf(range(len(f))) == close(f)
    assert T.sf(len(f) - 1) == close(mass.sum())


def test_a_long_search_for_a_quantile_is_one_job_with_one_bar(monkeypatch):
    # Many short loops would each finish before their own bar appeared.
    loops = []
    monkeypatch.setattr(curves, "progress", lambda *args: loops.append(args) or progress(*args))
    monkeypatch.setattr(curves, "squaring_seconds", lambda *_: math.inf)
    ring = sparse.csr_array(np.roll(np.eye(1000), 1, axis=1)).tolil()
    ring[998, 999], ring[998, 0] = 0.004, 0.996
    laps = math.ceil(math.log(0.5) / math.log(0.996))
    assert ssp.first_visit(ssp.Chain(ring), 0, 999).median() == 999 * laps
    assert len(loops) == 2  # a brief try, and then the whole way


def test_what_cannot_finish_is_refused():
    T = wander(open_maze(60))
    with pytest.raises(ValueError, match="too long"):
        T.pmf(10**12)
    with pytest.raises(ValueError, match="1,000,000,000,000 values"):
        geometric(0.5).pmf(range(10**12))
    with pytest.raises(ValueError, match="use first_visit"):
        ssp.first_visit_recursion(ssp.Chain([[1]]), 0, 0, 10**12)
    ring = sparse.eye_array(5000, k=1).tolil()
    ring[4998, 0], ring[4998, 4999], ring[4999, 4999] = 1, 1e-20, 1
    with pytest.raises(ValueError, match="too long"):
        ssp.first_visit(ssp.Chain(ring), 0, 4999).median()
    assert geometric(1e-12).pmf(10**12) == close(1e-12 / math.e, 1e-11)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: ssp.first_visit([[1]], 0, 0), "give Chain"),
        (lambda c: ssp.first_visit(c, 7, 0), "unknown start 7"),
        (lambda c: ssp.first_visit(c, 0, []), "target is empty"),
        (lambda c: ssp.first_visit(c, 0, 1).pmf(math.nan), "k is nan"),
        (lambda c: ssp.first_visit(c, 0, 1).cdf("soon"), "k is 'soon'"),
        (lambda c: ssp.first_visit(c, 0, 1).ppf([0.5, 95]), "q is 95"),
        (lambda c: ssp.first_visit(c, 0, 1).pmf(1e17), "one step from the next"),
        (lambda c: ssp.first_visit_recursion(c, 0, 1, -1), "horizon is -1"),
        (lambda c: ssp.first_visit_recursion(c, 0, {0, 1}, 5), "holds for one"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(ssp.Chain([[0, 1], [1, 0]]))


def random_case(seed):
    """A chain in Fractions, periodic or with a dead end as often as not; a start; targets."""
    rng = np.random.default_rng(seed)
    size, period = rng.integers(2, 8), rng.integers(1, 4)
    weights = rng.integers(1, 6, (size, size)) * (rng.random((size, size)) < 0.6)
    weights *= (np.arange(size) - np.arange(size)[:, None] - 1) % period == 0
    weights[rng.integers(size)] *= rng.integers(2)
    weights += np.diag(weights.sum(axis=1) == 0)
    rows = [[Fraction(w, sum(row)) for w in row] for row in weights.tolist()]
    one, other = rng.choice(size, 2, replace=False).tolist()
    start = {one: Fraction(1, 3), other: Fraction(2, 3)} if seed % 3 == 0 else {one: Fraction(1)}
    return rows, start, set(rng.integers(size, size=1 + seed % 2).tolist())


@pytest.mark.parametrize("seed", range(60))
def test_every_route_agrees_with_fractions(seed, either_method):
    rows, start, target = random_case(seed)
    mass, f = np.array([start.get(s, 0) for s in range(len(rows))]), [Fraction(0)]
    for _ in range(40):
        mass = mass @ np.array(rows)
        f.append(sum(mass[list(target)]))
        mass[list(target)] = 0
    chain, k, cdf = ssp.Chain(rows), np.arange(41), np.cumsum(f)
    T, F = ssp.first_visit(chain, start, target), symbolic.first_visit_pgf(chain, start, target)
    assert symbolic.coefficients(F, 40) == f
    assert T.pmf(k) == close(np.array(f, float))
    assert T.cdf(k) == close(cdf.astype(float))
    assert T.sf(k) == close((1 - cdf).astype(float))
    if len(target) == 1:
        recursion = ssp.first_visit_recursion(chain, start, target, 40)
        assert recursion == pytest.approx(np.array(f, float), abs=1e-14)
    jumps = [j for j in range(10) if f[j]]
    assert T.ppf(cdf[jumps]).tolist() == jumps

    reach, first, second = (sympy.diff(F, symbolic.z, n).subs(symbolic.z, 1) for n in range(3))
    assert T.reach_probability == close(float(reach))
    assert (T.mean() == math.inf) == (reach < 1)
    if reach:
        given, mean = T.given_arrival(), first / reach
        assert given.pmf(k) == close(np.array(f, float) / float(reach))
        assert given.mean() == close(float(mean))
        assert given.var() == pytest.approx(float(second / reach + mean - mean**2), 1e-12, 1e-25)


@pytest.mark.parametrize("size", [42, 300, 2000])
def test_a_gambler_against_long_odds(size):
    walk = sparse.diags_array([10 / 11, 1 / 11], offsets=[-1, 1], shape=(size, size)).tolil()
    walk[0], walk[size - 1] = np.eye(1, size), np.eye(1, size, size - 1)
    T = ssp.first_visit(ssp.Chain(walk), 1, size - 1)
    assert T.reach_probability == close(9 / (10 ** (size - 1) - 1))
    # Near the top, those who win drift upwards as fast as the others drift down.
    T = ssp.first_visit(ssp.Chain(walk), size - 2, size - 1).given_arrival()
    assert T.mean() == close(11 / 9)
