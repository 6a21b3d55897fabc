"""The four kinds of exercise, as an author declares them, and how each is recorded as a check."""

import ast
import builtins
import dis
import inspect
import warnings
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from sspkit.course.checking.calling import Case, Question
from sspkit.course.checking.checks import PUBLIC_NAMES, Check
from sspkit.course.checking.compare import Comparison
from sspkit.course.checking.mistakes import Mistake, misprints, slips
from sspkit.course.checking.sealing import sealed
from sspkit.course.checking.storing import dumps, loads
from sspkit.course.checking.values import Point, entries, mapped, numbers_in, plain, symbols_in

POINTS_TRIED = 10


@dataclass(frozen=True)
class Worked:
    """The notebook's own answer to an exercise."""

    answer: Any
    code: str
    #: ``run(code)`` is the answer that other code would give in its place.
    run: Callable[[str], Any]

    def edited(self, edits: Mapping[str, str]) -> Any:
        code = self.code
        for old, new in edits.items():
            if old not in code:
                raise ValueError(f"a mistake edits {old!r}, which is not in the worked answer")
            code = code.replace(old, new)
        return self.run(code)


@dataclass(frozen=True)
class Written:
    """An argument in words. Students see the rubric: a criterion for each point."""

    name: str
    _: KW_ONLY
    rubric: Sequence[str]

    def recorded(self, points: int, worked: Worked, seed: int | None) -> Check:
        if len(self.rubric) != points:
            raise ValueError(f"it has {points} points, so its rubric needs as many criteria")
        return Check(Question(self.name, "written"), points, rubric=list(self.rubric))


@dataclass(frozen=True)
class Experiment:
    """Something to find by computing: a number, a label, or a list, set or dict of them.

    Parameters
    ----------
    truth
        ``truth()`` is the right answer by a second method. Without it, the worked answer is.
    mistakes
        The first that explains every failing case is named.
    parts
        A name for each entry of the answer, if each is to earn an equal share of the points.
    tolerance, relative
        As in `Comparison`.
    """

    name: str
    _: KW_ONLY
    truth: Callable[..., Any] | None = None
    mistakes: Sequence[Mistake] = ()
    parts: Sequence[str] = ()
    tolerance: float = Comparison.tolerance
    relative: float = Comparison.relative

    def recorded(self, points: int, worked: Worked, seed: int | None) -> Check:
        right = self.truth() if self.truth else worked.answer
        question = self._question(right)
        at = question.points
        seal = partial(sealed, name=self.name, tolerance=self.tolerance, relative=self.relative)
        check = self._check(question, points, [seal(right, at, hint=True)])

        def wrong(answer: Any) -> dict[int, Any]:
            answer = plain(answer, at)
            is_wrong = check.complaint(answer, 0, check.wants[0])
            return {0: seal(answer, at, hint=False)} if is_wrong else {}

        def results(mistake: Mistake) -> dict[int, Any]:
            if mistake.gives:
                asked = inspect.signature(mistake.gives).parameters
                return wrong(mistake.gives(right) if "right" in asked else mistake.gives())
            return wrong(worked.edited(mistake.edit)) if mistake.edit else {}

        slipped = slips(right if at else plain(right), symbols_in(right).get("gamma"))
        general = [Mistake(name, advice, results=wrong(x)) for name, advice, x in slipped]
        mistakes = [_recorded(mistake, results(mistake), ["passes"]) for mistake in self.mistakes]
        return replace(check, mistakes=mistakes, slips=[m for m in general if m.results])

    def _question(self, right: Any) -> Question:
        return Question(self.name, "experiment")

    def _check(self, question: Question, points: int, wants: list[Any]) -> Check:
        if self.parts and any(len(want) != len(self.parts) for want in wants):
            raise ValueError(f"its answer does not have the {len(self.parts)} parts named")
        comparison = Comparison(self.tolerance, self.relative, question.points)
        return Check(question, points, wants, parts=list(self.parts), comparison=comparison)


@dataclass(frozen=True, kw_only=True)
class Formula(Experiment):
    """A derivation, whose answer is a SymPy expression or matrix, or a list or dict of them.

    Formulas agree if they do so at ten points, with symbols matched by name.

    Parameters
    ----------
    domain
        For a symbol's name, the values at which to try it, simplest first. Otherwise an integer
        symbol runs from 1 to 10, and any other takes fractions between 0 and 1.
    """

    domain: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def _question(self, right: Any) -> Question:
        rng, columns = np.random.default_rng(0), dict[str, list[Fraction]]()
        for place, (name, symbol) in enumerate(symbols_in(right).items()):
            if name in self.domain:
                values = [Fraction(str(value)) for value in self.domain[name]]
            elif symbol.is_integer:  # Students see the first, and at 1 many slips are right.
                values = list(
                    map(Fraction, dict.fromkeys([3 + place, *range(1, POINTS_TRIED + 1)]))
                )
            else:  # One point that a student can work by hand, then points of no special kind.
                draws = rng.integers(20, 990, POINTS_TRIED - 1).tolist()
                values = [Fraction(1, 3 + place), *(Fraction(draw, 1009) for draw in draws)]
            if columns:  # Else two integer symbols would always be equal.
                values[1:] = [values[i] for i in 1 + rng.permutation(len(values) - 1)]
            columns[name] = values
        tried: list[Point] = [
            {name: v[i if i < len(v) else rng.integers(len(v))] for name, v in columns.items()}
            for i in range(max([POINTS_TRIED, *map(len, columns.values())]))
        ]
        sampled = [v for v in map(numbers_in, entries(plain(right, tried))) if len(v) > 1]
        finite = [at for i, at in enumerate(tried) if np.isfinite([v[i] for v in sampled]).all()]
        if len(finite) < 2:
            raise ValueError("its formula is finite at too few of the points; give a domain=")
        return Question(self.name, "formula", points=finite)


@dataclass(frozen=True, kw_only=True)
class Function(Experiment):
    """A function to write. ``truth(*inputs)`` is its right result, if the worked answer is not.

    Parameters
    ----------
    cases
        ``cases(rng)`` yields dicts of arguments, from the smallest model to the largest.
    without
        Names of sspkit's functions and classes, or of any modules, that must not run.
    judge
        Where many results are right: ``judge(got, …)`` returns a complaint, or None. It asks by
        name for any of the inputs, and for `want`, the recorded truth. Handouts carry its source.
    draws
        How many draws of the cases students practise on, so that marking's holds no surprise.
    """

    cases: Callable[[np.random.Generator], Iterable[Case]]
    without: Sequence[str] = ()
    judge: Callable[..., str | None] | None = None
    draws: int = 3

    def recorded(self, points: int, worked: Worked, seed: int | None) -> Check:
        practice = self._drawn(0, self.draws)
        texts = practice if seed is None else practice | self._drawn(seed, 1)
        cases = [loads(text, models=True) for text in texts]
        question = Question(self.name, "function", cases, without=list(self.without))
        wants = [_result(self.truth or worked.answer, case) for case in cases]
        offered = [*cases[0], "want", "passes"]
        check = self._check(question, points, wants)
        check = replace(check, practised=len(practice), judge=_public_source(self.judge, offered))

        def wrong(function: Any) -> dict[int, Any]:
            """A mistaken function's results, in the cases where it has one and that is wrong."""
            results = {}
            for index, case in enumerate(cases if function else ()):
                with suppress(Exception):
                    got = _result(function, case)
                    if check.comparison.complaint(wants[index], got):
                        results[index] = got
            return results

        mistakes = [
            _recorded(m, wrong(worked.edited(m.edit) if m.edit else m.gives), offered)
            for m in self.mistakes
        ]
        general = []
        for name, advice, code in () if self.judge else misprints(worked.code):
            with suppress(Exception):  # A misprinted cell may not run at all.
                results = wrong(worked.run(code))
                if any(entries(results)):  # Nothing but zeros may have any cause.
                    general.append(Mistake(name, advice, results=results))
        return replace(check, mistakes=mistakes, slips=general)

    def _drawn(self, seed: int, draws: int) -> dict[str, None]:
        """The distinct cases as JSON, with the smallest of each draw first."""
        own, numbered = zlib.crc32(self.name.encode()), list[tuple[int, Case]]()
        for draw in range(draws):
            numbered += enumerate(self.cases(np.random.default_rng([seed, own, draw])))
        return dict.fromkeys(dumps(case) for _, case in sorted(numbered, key=lambda x: x[0]))


Exercise = Experiment | Written


def _result(function: Any, case: Case) -> Any:
    """A function's result, without the last digits, which differ from machine to machine."""
    with warnings.catch_warnings(action="ignore"):  # A mistake may divide by zero.
        value = plain(function(*deepcopy(case).values()))
    short = mapped(lambda x: float(f"{x:.13g}") + 0.0 if type(x) is float else x, value)
    return np.reshape(short, value.shape) if isinstance(value, np.ndarray) else short


def _recorded(mistake: Mistake, results: dict[int, Any], offered: list[str]) -> Mistake:
    """A mistake as a handout may hold it: with its results, and no code but a spot's."""
    if not (results or mistake.spot or mistake.raises):
        raise ValueError(f"no case tells the mistake {mistake.name!r} from the right answer")
    spot = _public_source(mistake.spot, offered)
    return Mistake(mistake.name, mistake.advice, spot=spot, raises=mistake.raises, results=results)


def _public_source(function: Any, offered: list[str]) -> str:
    """The text of a judge or spot, which must stand alone, so that no reference goes with it."""
    if not function:
        return ""
    code = function.__code__
    text, line = Path(code.co_filename).read_text(encoding="utf-8"), code.co_firstlineno
    kinds = ast.Lambda | ast.FunctionDef
    found = [n for n in ast.walk(ast.parse(text)) if isinstance(n, kinds) and n.lineno == line]
    if len(found) != 1:
        raise ValueError(f"the judge or spot on line {line} must have that line to itself")
    _, *asked = inspect.signature(function).parameters
    outside = _global_names(code).difference(PUBLIC_NAMES, dir(builtins))
    if unknown := sorted({*outside, *code.co_freevars, *set(asked).difference(offered)}):
        raise ValueError(
            f"the judge or spot on line {line} uses {unknown[0]}. Students get its source alone, "
            f"so it may use only {', '.join(PUBLIC_NAMES)} and the arguments {', '.join(offered)}"
        )
    source = ast.get_source_segment(text, found[0])
    return f"test = ({source})" if isinstance(found[0], ast.Lambda) else f"{source}"


def _global_names(code: CodeType) -> set[str]:
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*map(_global_names, filter(inspect.iscode, code.co_consts)))
