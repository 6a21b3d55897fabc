"""What must hold for every homework. Run one with ``pytest -k hw03``."""

import re
import runpy
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from textwrap import dedent

import pytest
from homework_runs import run

import sspkit
from sspkit.course.checking import Experiment, Formula, Function, Written
from sspkit.course.checking.calling import Result
from sspkit.course.checking.checks import unpacked
from sspkit.course.checking.storing import dumps, loads
from sspkit.course.checking.values import StandIn, mapped, plain, shown
from sspkit.course.homework_format import check_called, checks_word
from sspkit.course.notebook_files import read_notebook
from sspkit.course.sources import homework_numbers, load_source

ROOT = Path(__file__).parents[2]
SECRET = re.compile(r"BEGIN (?:SOLUTION|MARK SCHEME).*?\n(.*?)\n[^\n]*END (?:SOL|MARK)", re.S)

source = cache(load_source)
every_homework = pytest.mark.parametrize("number", homework_numbers(), ids="hw{}".format)
every_exercise = pytest.mark.parametrize(
    ("number", "exercise"),
    [
        pytest.param(number, exercise, id=f"hw{number}-{exercise.name}")
        for number in homework_numbers()
        for exercise in source(number).exercises.values()
        if not isinstance(exercise, Written)
    ],
)


def solution_of(number):
    return source(number).notebook


def handout_of(number):
    return read_notebook(ROOT / "notebooks" / "homework" / source(number).path.name)


@cache
def practice(number):
    return unpacked(checks_word(handout_of(number)))


@cache
def marking(number):
    return source(number).checks(seed=20240229)


@cache
def solved(number):
    return run(solution_of(number).cells)


@cache
def answers(number):
    return runpy.run_path(str(ROOT / "tests" / "homework" / f"answers_{number}.py"))


def verdict_on(number, exercise, code, checks=practice):
    """Run code after the solution, and judge it."""
    namespace, check = dict(solved(number)), checks(number)[exercise.name]
    exec(dedent(code), namespace)
    return check.verdict(check.question.attempt(namespace))


def squeezed(text):
    return re.sub(r"\s+", "", text)


def test_every_solution_and_handout_has_checks():
    for folder in ("solutions", "homework"):
        paths = (ROOT / "notebooks" / folder).glob("*.ipynb")
        assert sorted(path.name[:2] for path in paths) == homework_numbers()


@every_homework
def test_there_are_enough_exercises_of_every_kind(number):
    exercises = source(number).exercises.values()
    assert len(exercises) >= 6
    assert sum(not isinstance(exercise, Written) for exercise in exercises) >= 5
    assert {type(e) for e in exercises} == {Formula, Function, Experiment, Written}


@every_homework
def test_the_handout_is_up_to_date(number):
    def settings(check):  # Not the cases: NumPy's random numbers may change with its version.
        named = [(m.name, m.advice, m.spot, m.raises) for m in check.mistakes]
        bare = replace(check, question=None, wants=(), practised=0, statement="", slips=())
        comparison = replace(check.comparison, points=())
        return replace(bare, mistakes=named, comparison=comparison), check.question.without

    remedy = f"run: sspkit homework {number}"
    assert source(number).handout() == handout_of(number), remedy
    for name, check in marking(number).items():
        assert settings(check) == settings(practice(number)[name]), remedy


@every_homework
def test_the_stored_solution_shows_full_marks(number):
    exercises = practice(number)
    total = sum(e.points for e in exercises.values() if e.automatic)
    code = [cell for cell in solution_of(number).cells if cell.cell_type == "code"]
    assert code[-1].source == "hw.progress()"
    assert f": {total} of {total} automatic" in code[-1].outputs[0].data["text/plain"]
    for cell in code:
        if (name := check_called(cell)) and exercises[name].automatic:
            assert cell.outputs[0].data["text/plain"].startswith(f"{name}: correct")


@every_homework
def test_nothing_leaks_into_the_handout_or_its_hints(number):
    cells = handout_of(number).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    everything = "\n".join(cell.source for cell in cells)
    assert not re.search("BEGIN (SOLUTION|MARK)|Worked solution", everything)
    exercises = source(number).exercises
    prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
    prose += [m.advice for e in exercises.values() for m in getattr(e, "mistakes", ())]
    prose += [criterion for e in exercises.values() for criterion in getattr(e, "rubric", ())]
    for check in practice(number).values():
        prose += [check.judge, *(mistake.spot for mistake in check.mistakes)]
    prose = squeezed("\n".join(prose))

    for cell in solution_of(number).cells:
        for secret in SECRET.findall(cell.source):
            assert squeezed(secret) not in squeezed(everything)
            for piece in re.split(r"\n|(?<=\.) ", secret):
                piece = squeezed(piece.strip().removeprefix("return "))
                assert len(piece) < 25 or piece not in prose, f"{cell.id} leaks {piece}"
    for name, exercise in exercises.items():
        if type(exercise) in (Formula, Experiment):
            answer = squeezed(
                shown(plain(solved(number)[name], practice(number)[name].question.points))
            )
            assert len(answer) < 12 or answer not in prose, f"{name} leaks"
            for digits in re.findall(r"\d+\.\d{3}(?=\d\d)", answer):
                assert digits not in prose or digits.endswith(".000"), f"{name} leaks {digits}"


@every_homework
def test_hints_open_one_at_a_time(number):
    for cell in handout_of(number).cells:
        if cell.id.endswith("-hints"):
            tags = re.findall(r"</?details>", cell.source)
            count = len(tags) // 2
            assert count >= 2, f"{cell.id} needs two hints or more"
            assert tags == ["<details>"] * count + ["</details>"] * count, f"{cell.id}: nest them"


@every_homework
def test_an_untouched_handout_runs_and_is_not_attempted(number):
    namespace = run(handout_of(number).cells)
    assert namespace["hw"].number == number
    for name, check in practice(number).items():
        expected = "not attempted" if check.automatic else "marked by hand"
        assert check.verdict(check.question.attempt(namespace)).status == expected, name


@every_exercise
def test_the_solution_and_another_right_answer_pass(number, exercise):
    other = answers(number)["RIGHT"][exercise.name]
    assert re.search(rf"\b{exercise.name}\b", other)
    for code, checks in [("", practice), (other, marking)]:
        verdict = verdict_on(number, exercise, code, checks)
        assert verdict.status == "correct", verdict


@every_exercise
def test_wrong_answers_fail_and_are_named(number, exercise):
    wrong = answers(number)["WRONG"][exercise.name]
    assert len(wrong) >= 2
    assert exercise.mistakes
    # What a mistake gives is tried when it is recorded. A spot or a pattern is tried only here.
    assert {m.name for m in exercise.mistakes if m.spot or m.raises} <= {name for name, _ in wrong}
    for name, code in wrong:
        verdict = verdict_on(number, exercise, code)
        assert verdict.score < verdict.points
        assert verdict.mistake == name, verdict


@every_exercise
def test_nonsense_fails_without_an_error_of_ours(number, exercise):
    for value in ("np.nan", "'<b>'", "[]", "np.full((2, 3, 4), np.nan)", "{1: None}", "object()"):
        prefix = "lambda *inputs: " if isinstance(exercise, Function) else ""
        code = f"import numpy as np\n{exercise.name} = {prefix}{value}"
        verdict = verdict_on(number, exercise, code)
        assert verdict.status == "not yet", value
        assert "could not be read" not in verdict.message
        assert verdict._repr_html_().count("<b>") == 1


@every_homework
def test_marking_adds_unseen_cases_to_those_of_practice(number):
    for name, check in marking(number).items():
        if check.question.kind == "function":
            assert len(check.question.cases) > check.practised >= 4, name


@every_homework
def test_what_is_precise_enough_for_practice_is_so_for_marking(number):
    for name, check in marking(number).items():
        if check.question.kind == "function" and check.practised > 5:  # Not the slow samplers.
            exact = loads(check.question.attempt(solved(number)), Result, StandIn)
            count = check.practised
            alone = replace(
                check, question=replace(check.question, cases=check.question.cases[:count])
            )
            for form in [*(f".{n}f" for n in range(1, 10)), *(f".{n}g" for n in range(2, 9))]:
                cut = [Result(rounded(result.value, form)) for result in exact]
                assert alone.verdict(dumps(cut[:count])).score == check.verdict(dumps(cut)).score, (
                    name,
                    form,
                )


def rounded(value, form):
    return mapped(lambda x: float(format(x, form)) if isinstance(x, float) else x, value)


@every_homework
def test_every_ban_names_something_that_exists(number):
    code = "\n".join(p.read_text("utf-8") for p in Path(sspkit.__file__).parent.rglob("*.py"))
    for check in practice(number).values():
        for name in check.question.without:
            assert re.search(rf"(def|class) {name}\b", code) or find_spec(name), name
