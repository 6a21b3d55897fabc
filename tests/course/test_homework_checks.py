"""The machinery that all homework shares."""

import logging
import math
import sys
import threading
from fractions import Fraction

import nbformat
import numpy as np
import pytest
import sympy
from course_files import ROOT
from IPython.core.interactiveshell import InteractiveShell
from scipy import sparse

import sspkit as ssp
from sspkit.course import Homework
from sspkit.course.checking import Comparison, Experiment, Formula, Function, Mistake
from sspkit.course.checking.calling import Result
from sspkit.course.checking.checks import packed, unpacked
from sspkit.course.checking.exercises import Worked
from sspkit.course.checking.storing import dumps, loads
from sspkit.course.checking.values import StandIn, plain
from sspkit.course.notebook_files import read_notebook

x, y, j = sympy.symbols("x y j")
k, n = sympy.symbols("k n", integer=True)
G = np.array([[0.5, 0.5], [0.25, 0.75]])


def recorded(exercise, worked=None, points=2):
    """The check, as a handout carries it."""
    return unpacked(packed({"": exercise.recorded(points, Worked(worked, "", None), None)}))[
        exercise.name
    ]


def judged(check, answer):
    return check.verdict(check.question.attempt({check.name: answer}))


def complaint(got, want):
    if not getattr(want, "free_symbols", None) and not (isinstance(want, list) and x in want):
        return Comparison().complaint(plain(got), plain(want))
    return dict(judged(recorded(Formula("a"), want), got).details).get("What went wrong")


@pytest.mark.parametrize(
    ("got", "want"),
    [
        (sympy.Symbol("x", positive=True) ** 2 - 1, (x - 1) * (x + 1)),
        (sympy.Sum(x**j, (j, 0, sympy.Symbol("k") - 1)), (1 - x**k) / (1 - x)),
        (0.2 * x + y - y, x / 5),
        (1 / (3 * x - 1), 2 / (6 * x - 2)),
        (sympy.Poly(x + 1), x + 1),
        (sympy.Matrix([[x]]), x),
        (Fraction(1, 3), 1 / 3),
        (sympy.oo, np.inf),
        (sparse.csr_array(G), G),
        (ssp.Chain(G), G),
        (sympy.Matrix(G), G),
        (G[:1], G[0]),
        (G[:1].T, G[0]),
        ((v for v in G[0]), G[0]),
        ({"a": 1, "b": 0}, {"a": 1.0, "c": 0}),
        ([[0, 1], np.array([2, 3])], {(2, 3), (0, 1)}),
        (np.str_("up"), "up"),
        ({1: 0.75, 0: 0.25}, G[1]),
    ],
)
def test_forms_of_the_same_answer_agree(got, want):
    assert complaint(got, want) is None


@pytest.mark.parametrize(
    ("got", "want", "words"),
    [
        (x + y, y + y, "does not depend on x"),
        (k * k, k * n, "at k = 3, n = 4, it is 9, but should be 12"),
        (3 * x**2, x, "not everywhere"),  # Equal at the first point tried.
        (x + x**20 / 1000, x, "not right"),
        (sympy.Function("f")(x), x, "is nan"),
        ("x", x, "a SymPy expression"),
        (sympy.Eq(x, 1), x, "a SymPy expression"),
        (x / 2, x, "at x = 1/3, it is 0.166667, but should be 0.333333"),
        (-0.666667, -2 / 3, "is -0.666667, but should be -0.666666666666667"),
        (np.nan, 1, "is nan"),
        (-np.inf, np.inf, "is -inf"),
        (1 + 1j, 1, "should be 1"),
        (G.T, G, "entry [0][1] is 0.25, but should be 0.5"),
        (G[0], G, "has shape (2,), but should have shape (2, 2)"),
        ([G, G], G, "has shape (2, 2, 2), but should have shape (2, 2)"),
        (G[:1].T, G[1], "entry [0] is 0.5"),
        ([1, 2, 3], G[0], "has length 3, but should have length 2"),
        ([x, ...], [x, y], "entry [1] is still to be filled in"),
        (0.5, G[0], "should be a list"),
        (G.ravel(), G, "has shape (4,)"),
        ({"a": 1}, {"a": 1, "b": 2}, "no key 'b'"),
        ({"a": 1, "b": 2}, {"a": 1}, "has the key 'b'"),
        ({1}, {1, 2}, "leaves out 2"),
        ({(1,)}, {1}, "holds (1,)"),
    ],
)
def test_different_answers_are_told_apart(got, want, words):
    assert words in complaint(got, want)


@pytest.mark.parametrize("right", [0.4321, 4321, "up4321", {(43, 21), 4321}, [(4321, 1), 0.5]])
def test_a_fixed_answer_is_recognised_and_not_given_away(right):
    check = recorded(Experiment("a"), right)
    assert judged(check, right).status == "correct"
    verdict = judged(check, 0.5)
    assert verdict.status == "not yet"
    assert "4321" not in repr(verdict) + verdict._repr_html_() + dumps(check)


@pytest.mark.parametrize(("tolerance", "relative"), [(1e-4, 0), (0, 1e-3), (1e-9, 1e-7)])
def test_a_digest_has_no_rounding_boundary(tolerance, relative):
    rng = np.random.default_rng(0)
    for right in [
        0.5,
        0.00005,
        0.12345,
        -1,
        *rng.normal(size=20) * 10.0 ** rng.integers(-8, 6, 20),
    ]:
        check = recorded(Experiment("a", tolerance=tolerance, relative=relative), right)
        allowed = tolerance + relative * abs(right)
        for step in (-1.05, -0.95, 0, 0.95, 1.05):
            assert bool(judged(check, right + step * allowed).score) == (abs(step) < 1)


@pytest.mark.parametrize(
    ("answer", "score"),
    [([x, 2, 3], 3), ([x, 2, 0], 2), ([..., 2, 3], 2), ([0, 2, x], 1), ([x, 2], 0), (2, 0)],
)
def test_each_part_earns_its_share(answer, score):
    check = recorded(Formula("a", parts=["one", "two", "three"]), [x, 2, 3], points=3)
    assert judged(check, answer).score == score


def test_a_functions_part_must_be_right_on_every_case():
    check = recorded(
        Function("a", cases=_cases, parts=["least", "most"]), lambda v: (min(v), max(v))
    )
    assert judged(check, lambda v: (min(v), v[0])).headline == "a: partly right (1 of 2 points)"
    assert judged(check, lambda v: (v[0], v[0])).score == 0


def _discounted(rng):
    for size in (2, 3, 4):
        yield {"G": rng.dirichlet([1] * size, size), "discount": 0.9}


def _aliased(G, discount):
    rows = [[0] * len(G)] * len(G)
    for s, t in np.ndindex(G.shape):
        rows[s][t] = G[s, t] / (1 - discount)
    return rows


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        (lambda G, discount: G, "dropped 1/(1 − γ)"),
        (lambda G, discount: (G / (1 - discount)).astype(int), "integer array"),
        (_aliased, "aliased array"),
        (lambda G, discount: G.T / (1 - discount), "transposed"),
        (lambda G, discount: G / (discount - 1), "sign"),
        (lambda G, discount: (G / (1 - discount)).round(3), "too few digits"),
        (lambda G, discount: G ^ 2, "caret for power"),
        (lambda G, discount: print(G), "no return"),
        (lambda G, discount: (G / (1 - discount))[0], "axes"),
        (lambda G, discount: G * np.nan, "not a number"),
        (lambda G, discount: G[9], "index out of range"),
        (lambda G, discount: G * G, None),
    ],
)
def test_slips_are_named_in_any_exercise(answer, name):
    check = recorded(Function("a", cases=_discounted), lambda G, discount: G / (1 - discount))
    assert judged(check, answer).mistake == name


def test_an_input_called_discount_may_be_an_array():
    def cases(rng):
        yield {"discount": rng.random(3)}

    check = recorded(Function("a", cases=cases), lambda discount: discount**2)
    assert judged(check, lambda discount: -(discount**2)).mistake == "sign"


def test_a_judge_cannot_take_a_reference_into_the_handout():
    def judge(got, items):
        return None if any(got == _aliased(item) for item in items) else "wrong"

    def enclosing(got, items):
        return judge(got, items)

    def asking(got, truth):
        return None if got == truth else "wrong"

    for test, name in (judge, "_aliased"), (enclosing, "judge"), (asking, "truth"):
        with pytest.raises(ValueError, match=f"uses {name}"):
            recorded(Function("a", cases=_cases, judge=test), sum)


def test_a_mistake_that_is_no_mistake_is_refused():
    same = Mistake("same", "", lambda items: math.fsum(items))
    with pytest.raises(ValueError, match="no case tells the mistake 'same'"):
        recorded(Function("a", cases=_cases, mistakes=[same]), sum)


def test_cases_come_back_from_json_as_they_were():
    mdp = ssp.MDP({(0, 1): {"go": [(0.25, (0, 1), -1), (0.75, "end", 2)]}}, {"end": 3}, (0, 1))
    simple = [
        {(1, 2): {3, 4}},
        -math.inf,
        2j,
        Fraction(1, 3),
        sympy.Matrix([[1, 2]]) / 3,
        "é",
        None,
    ]
    arrays = [np.zeros((0, 3), int), G, G > 0.4, G * 1j]
    back = loads(dumps([simple, arrays, mdp, np.random.default_rng(5)]), models=True)
    assert back[0] == simple
    for one, other in zip(back[1], arrays, strict=True):
        np.testing.assert_array_equal(one, other, strict=True)
    assert back[2].outcomes((0, 1), "go") == mdp.outcomes((0, 1), "go")
    assert (back[2].start, dict(back[2].terminals)) == ((0, 1), {"end": 3})
    assert back[3].random() == np.random.default_rng(5).random()


def result(value):
    """An attempt with this JSON as its value."""
    return dumps([Result("?")]).replace('"?"', value)


@pytest.mark.parametrize(
    "text",
    [
        "[",
        "[]",
        "[1]",
        "[" * 100_000,
        result('{"matrix":[["3/2"]]}'),
        result('{"array":["f",[10000000000,0],[]]}'),
        result(dumps(StandIn("x", ()))),
        result(dumps(StandIn("x", (1.5, 2)))),
        result(dumps(...)),
        dumps([Result(error=1)]),
    ],
    ids=range(10),
)
def test_a_forged_attempt_earns_nothing(text):
    number = recorded(Experiment("a"), 1.5)
    assert number.verdict(result("1.5")).status == "correct"
    for check in (TOTAL, recorded(Formula("a"), x), number):
        assert check.verdict(text).status == "not yet"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((3, 0.43), "more digits"),
        ((3, 0.44), "not right"),
        ((3, 0), "not right"),
        ((0.4321, 3), "not in the order"),
        ((3, 0.4321, 1), "should have length 2"),
    ],
)
def test_a_near_miss_is_told_from_a_wrong_answer(answer, words):
    verdict = judged(recorded(Experiment("a", tolerance=1e-4), (3, 0.4321)), answer)
    assert verdict.status == "not yet"
    assert words in repr(verdict)


def _cases(rng):
    return ({"items": rng.integers(1, 9, size).tolist()} for size in range(1, 6))


TOTAL = recorded(Function("total", cases=_cases, without=["evaluate", "statistics"]), sum)


def fails_at_three(items):
    print("<i>", object())
    return sum(items) / (len(items) != 3)


def unwritten(items):
    raise NotImplementedError


class EqualToAll:
    def __eq__(self, other):
        return True


def check(function):
    globals()["total"] = function
    return TOTAL.verdict(TOTAL.question.attempt(globals()))


def test_an_exception_comes_with_its_line_its_input_and_what_was_printed():
    verdict = check(fails_at_three)
    assert len(verdict.case["items"]) == 3
    for words in ("return sum(items) / (len(items) != 3)", "ZeroDivisionError", "items = ["):
        assert words in repr(verdict)
    assert "&lt;i&gt; &lt;object object&gt;" in verdict._repr_html_()


def _interrupted(items):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda items: None, "returns None"),
        (lambda items: sys.exit(), "SystemExit"),
        (_interrupted, "KeyboardInterrupt"),
        (lambda: 1, "positional argument"),
        (3, "should be a function"),
        (lambda items: unwritten(items), "NotImplementedError"),
        (lambda items: EqualToAll(), "<EqualToAll>"),
        (lambda items: 10**5000, "huge integer"),
        (lambda items: sparse.eye_array(10**5), "entries"),
        (lambda items: items.append(items) or items, "RecursionError"),
    ],
)
def test_what_a_function_may_do_wrong(function, words):
    verdict = check(function)
    assert verdict.status == "not yet"
    assert words in repr(verdict)


ONE_STEP = ssp.MDP({0: {0: [(1, 1, 0)]}}, [1]), {0: 0}


def _in_a_thread(work):
    thread = threading.Thread(target=work, args=ONE_STEP)
    thread.start()
    thread.join()


@pytest.mark.parametrize(
    "route",
    [
        lambda: ssp.evaluate(*ONE_STEP),
        lambda: getattr(ssp, "eval" + "uate")(*ONE_STEP),
        lambda held=(ssp.evaluate,): held[0](*ONE_STEP),
        lambda: eval("ssp.evaluate(*ONE_STEP)"),
        lambda: _in_a_thread(ssp.evaluate),
        lambda: __import__("statistics").mean([1]),
    ],
)
def test_a_ban_holds_however_the_function_is_reached(route):
    before = sys.gettrace()
    assert "is to do without that" in repr(check(lambda items: [route(), sum(items)][1]))
    assert sys.gettrace() is before


def test_a_ban_is_not_on_a_name():
    def evaluate(items):
        return sum(items) if items else ssp.evaluate(*ONE_STEP)

    assert check(evaluate).status == "correct"


def test_what_a_function_logs_is_shown_with_its_failure_and_not_on_stderr(capsys):
    logger = logging.Logger("mine")
    logger.addHandler(logging.StreamHandler())
    assert "so far" in repr(check(lambda items: logger.warning("so far")))
    assert capsys.readouterr().err == ""


def test_blanks_and_changed_inputs():
    assert check(unwritten).status == check(...).status == "not attempted"
    assert check(lambda items: sum(items.pop() for _ in range(len(items)))).status == "correct"


def test_a_student_sees_progress_and_can_fetch_the_failing_case(capsys):
    notebook = {"Homework": Homework, "chain_matrix": lambda P, pi: P[0], "best_lean": (3, 0.2032)}
    exec("hw = Homework(1); hw.check('chain_matrix'); hw.progress()", notebook)
    assert "3 of 18 automatic points, and up to 3 more" in capsys.readouterr().out
    assert notebook["hw"].failing_case("chain_matrix")["P"].shape == (2, 2, 2)
    with pytest.raises(ValueError, match="no exercise 'chain'; use one of 'corridor_chain'"):
        notebook["hw"].check("chain")


def test_a_damaged_cell_of_checks_says_so():
    with pytest.raises(ValueError, match="fresh handout"):
        Homework(1, packed({"": TOTAL})[:-9]).check("total")


@pytest.fixture
def cell(tmp_path, capsys):
    """Runs a cell as a kernel does, and returns what it shows."""
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path))

    def run(code):
        shell.run_cell(code)
        return capsys.readouterr().out

    run("from sspkit.course import Homework\nhw = Homework(1)")
    yield run
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


@pytest.mark.parametrize(
    "broken", ["best_lean = (3, 0.2", "best_lean = 3, oops", "1 / 0\nbest_lean = 1"]
)
def test_an_answer_that_has_just_been_broken_is_not_correct(cell, broken):
    for code, words in [
        ("best_lean = 3, 0.2032", ": correct"),
        ("scratch = 1 / 0", ": correct"),
        (broken, "stopped with an error"),
        ("best_lean = 3, 0.2032\nprint(oops)", ": correct"),
    ]:
        cell(code)
        assert words in cell("hw.check('best_lean')")


def test_the_check_of_a_written_answer_says_what_it_found(cell, tmp_path, monkeypatch):
    path = tmp_path / "mine.ipynb"
    monkeypatch.setenv("JPY_SESSION_NAME", str(path))
    assert "cannot be read from here" in cell("hw.check('one_toss')")
    notebook = read_notebook(ROOT / "notebooks/homework/01_policy_to_chain.ipynb")
    nbformat.write(notebook, path)
    assert "No answer is in" in cell("hw.check('one_toss')")
    place = [c.id for c in notebook.cells].index("one_toss-hints")
    notebook.cells.insert(place + 1, nbformat.v4.new_markdown_cell("The coin is hidden state."))
    nbformat.write(notebook, path)
    assert "Found 5 words" in cell("hw.check('one_toss')")
