"""A check: an exercise's recorded cases, and how an attempt is judged against them.

A handout carries its checks, so they hold data and public code only. Marking uses the very same
checks, with some unseen cases added.
"""

import base64
import inspect
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from textwrap import indent
from typing import Any

import numpy as np

import sspkit
from sspkit.course.checking.calling import Case, Question, Result
from sspkit.course.checking.compare import Comparison
from sspkit.course.checking.mistakes import AGAINST_THE_TRUTH, GENERAL, NO_RETURN, Mistake, slips
from sspkit.course.checking.sealing import Sealed
from sspkit.course.checking.storing import dumps, loads
from sspkit.course.checking.values import StandIn, clipped, shown
from sspkit.course.checking.verdict import BY_HAND, CORRECT, NOT_ATTEMPTED, NOT_YET, PARTLY, Verdict

#: All that a judge or a spot may use, besides its arguments and its own imports.
PUBLIC_NAMES = {"np": np, "ssp": sspkit, "Comparison": Comparison}
MOST_ATTEMPT_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class Check:
    """Judges the attempts at one exercise."""

    question: Question
    points: int
    #: The right result of each case; sealed, for a fixed answer.
    wants: Sequence[Any] = ()
    #: How many of the cases students practise on. The others come after them.
    practised: int = 1
    #: The author's.
    mistakes: Sequence[Mistake] = ()
    #: Those of any exercise that only the references can work out.
    slips: Sequence[Mistake] = ()
    parts: Sequence[str] = ()
    #: Source code.
    judge: str = ""
    comparison: Comparison = field(default_factory=Comparison)
    rubric: Sequence[str] = ()
    statement: str = ""

    @property
    def name(self) -> str:
        return self.question.name

    @property
    def automatic(self) -> bool:
        return self.question.kind != "written"

    def verdict(self, attempt: str) -> Verdict:
        """Judge what ``question.attempt`` returned, or any other text."""
        conclude = partial(Verdict, self.name, self.points)
        if not self.automatic:
            rubric = "\n".join(f"• {criterion}" for criterion in self.rubric)
            return conclude(BY_HAND, details=[("One point each", rubric)])
        if not attempt:
            return conclude(NOT_ATTEMPTED)
        if len(attempt) > MOST_ATTEMPT_CHARACTERS:
            return conclude(NOT_YET, "The results are far larger than the exercise needs.")
        try:
            with np.errstate(all="ignore"):  # A student's NaN is no reason for a warning from us.
                return self._judged(loads(attempt, Result, StandIn))
        except Exception:  # A student's process may send anything.
            return conclude(NOT_YET, "The results could not be read.")

    def complaint(self, got: Any, index: int, want: Any) -> str | None:
        """How a result differs from `want` in a case, or None if it does not."""
        try:
            if self.judge:
                found = self._run(self.judge, got, index, want)
            else:
                found = self._comparison(index).complaint(got, want)
        except Exception as error:  # An answer of a form that no author could foresee.
            found = f"the answer does not have the form asked for ({clipped(str(error))})"
        if found and got is None:
            return "the function returns None: does every path end with `return`?"
        return clipped(found) if found else None

    def _comparison(self, index: int) -> Comparison:
        strict = self.comparison
        if index < self.practised:
            return strict
        # Precision is settled on the practice cases, so that marking is never the stricter.
        tolerance = strict.tolerance and max(10 * strict.tolerance, 1e-4)
        return Comparison(tolerance, max(10 * strict.relative, 1e-4))

    def _run(self, test: Callable[..., Any] | str, got: Any, index: int, want: Any) -> Any:
        """Call a judge or a spot, with the arguments that it asks for."""
        function = _compiled(test) if isinstance(test, str) else test
        offered = self.question.cases[index] | {
            "want": want,
            "passes": lambda other: not self.complaint(other, index, want),
        }
        _, *asked = inspect.signature(function).parameters
        return function(*deepcopy([got, *(offered[name] for name in asked)]))

    def _judged(self, results: Sequence[Result]) -> Verdict:
        conclude, cases = partial(Verdict, self.name, self.points), self.question.cases
        complaints = {
            index: complaint
            for index, (result, want) in enumerate(zip(results, self.wants, strict=False))
            if (complaint := result.error or self.complaint(result.value, index, want))
        }
        if not complaints:
            if len(results) != len(cases):
                return conclude(NOT_YET, "The answer was not tried on every case.")
            return conclude(CORRECT, f"Right on all {len(cases)} cases." if cases[0] else "")

        first = min(complaints)
        case, result = cases[first], results[first]
        wrong = {index: results[index] for index in complaints if not results[index].error}
        right_parts = []
        if len(results) == len(cases) and len(wrong) == len(complaints):
            right_parts = [
                part
                for part in self.parts
                if all(self._agrees(part, wrong[i].value, i, self.wants[i]) for i in wrong)
            ][: len(self.parts) - 1]

        details = [("The first input that fails", _listed(case))] if case else []
        details.append(("What went wrong", clipped(complaints[first])))
        if case and not result.error:
            details.append(("Your function returns", shown(result.value)))
            if not self.judge:
                details.append(("The right answer is", shown(self.wants[first])))
        if right_parts:
            details.append(("Right so far", ", ".join(right_parts)))
        if result.printed:
            details.append(("Your function printed", clipped(result.printed)))
        wrong_parts = [part for part in self.parts if part not in right_parts]
        name, advice = self._cause(wrong or {first: result}, wrong_parts)
        share = len(right_parts) / max(len(self.parts), 1)
        return conclude(PARTLY if share else NOT_YET, advice, details, name, case, share)

    def _agrees(self, part: str, got: Any, index: int, want: Any) -> bool:
        key = part if isinstance(want, dict) else self.parts.index(part)
        with suppress(Exception):  # It has no such part.
            whole = isinstance(want, dict) or len(got) == len(want)
            return whole and not self._comparison(index).complaint(got[key], want[key])
        return False

    def _cause(self, failed: dict[int, Result], parts: list[str]) -> tuple[str | None, str]:
        """The name and advice of the first mistake that explains every failure."""
        first, *others = (
            [(mistake.name, mistake.advice) for mistake in self._mistakes_in(result, index, parts)]
            for index, result in failed.items()
        )
        return next((cause for cause in first if all(cause in o for o in others)), (None, ""))

    def _mistakes_in(self, result: Result, index: int, parts: list[str]) -> Iterator[Mistake]:
        """The mistakes that one result shows, the author's first. The others may lie in `parts`."""
        if result.value is None and not result.error:
            yield NO_RETURN
        yield from (m for m in self.mistakes if self._shows(m, result, index, parts=[]))
        general = [*self.slips, *GENERAL, *(() if self.judge else AGAINST_THE_TRUTH)]
        if self.question.kind == "function" and not self.judge:  # Its right results are at hand.
            found = slips(self.wants[index], self.question.cases[index].get("discount"))
            general = [Mistake(name, why, results={index: x}) for name, why, x in found] + general
        yield from (m for m in general if self._shows(m, result, index, parts))

    def _shows(self, mistake: Mistake, result: Result, index: int, parts: list[str]) -> bool:
        if result.error:
            exception = clipped(result.error.splitlines()[-1])
            return bool(mistake.raises and re.search(mistake.raises, exception))
        if mistake.spot:
            with suppress(Exception):  # An answer too malformed to test does not show it.
                return bool(self._run(mistake.spot, result.value, index, self.wants[index]))
        if index not in mistake.results:
            return False
        if parts:
            return all(self._agrees(p, result.value, index, mistake.results[index]) for p in parts)
        return not self.complaint(result.value, index, mistake.results[index])


@cache
def _compiled(source: str) -> Callable[..., Any]:
    defined: dict[str, Callable[..., Any]] = {}
    exec(source, dict(PUBLIC_NAMES), defined)
    return defined.popitem()[1]


def _listed(case: Case) -> str:
    return "\n".join(
        f"{name} = {indent(shown(value), ' ' * (len(name) + 3)).lstrip()}"
        for name, value in case.items()
    )


def packed(checks: dict[str, Check]) -> str:
    """Checks as one word, for a notebook's cell: compressed JSON, in base 64."""
    text = dumps([replace(check, statement="") for check in checks.values()])
    return base64.b64encode(zlib.compress(text.encode(), 9)).decode()


def unpacked(word: str) -> dict[str, Check]:
    """The checks that were packed, by name. They may hold code, so the word must be trusted."""
    try:
        text = zlib.decompress(base64.b64decode(word)).decode()
        checks = loads(text, Check, Question, Comparison, Mistake, Sealed, StandIn, models=True)
    except (ValueError, zlib.error) as error:
        raise ValueError(
            "the cell of practice checks has been changed; copy it from a fresh handout"
        ) from error
    except (KeyError, TypeError) as error:
        raise ValueError("this handout needs a later release of sspkit; upgrade it") from error
    return {check.name: check for check in checks}
