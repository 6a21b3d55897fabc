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
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from textwrap import indent
from typing import Any

import numpy as np

import sspkit
from sspkit.course.checking.calling import Case, Question, Result
from sspkit.course.checking.compare import Comparison
from sspkit.course.checking.sealing import Sealed
from sspkit.course.checking.slips import ERRORS, slips, symptoms
from sspkit.course.checking.storing import dumps, loads
from sspkit.course.checking.values import SEQUENCE, Opaque, Sampled, clipped, fresh, mapped, shown
from sspkit.course.checking.verdict import BY_HAND, CORRECT, NOT_ATTEMPTED, NOT_YET, PARTLY, Verdict

#: All that a judge or a spot may use, besides its arguments and its own imports.
PUBLIC_NAMES = {"np": np, "ssp": sspkit, "Comparison": Comparison}
MOST_ATTEMPT_CHARACTERS = 20_000_000


@dataclass(frozen=True)
class Known:
    """A `Mistake` as recorded."""

    name: str
    advice: str
    #: What it gives, by the number of the case, wherever that is wrong.
    gives: dict[int, Any]
    #: Source code.
    spot: str = ""
    raises: str = ""
    #: Whether any exercise knows it. It need explain only the parts that are wrong.
    general: bool = False
    #: The cases on which it was tried, if not all.
    tried: Sequence[int] = ()


@dataclass(frozen=True)
class Check:
    """Judges the attempts at one exercise."""

    question: Question
    points: int
    #: The right result of each case; sealed, for a fixed answer.
    wants: Sequence[Any] = ()
    #: How many of the cases students practise on. The others come after them.
    practised: int = 1
    mistakes: Sequence[Known] = ()
    parts: Sequence[str] = ()
    #: Source code.
    judge: str = ""
    tolerance: float = Comparison.tolerance
    relative: float = Comparison.relative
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
            return self._judged(loads(attempt, Result, Opaque, Sampled))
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
        if index < self.practised:
            return Comparison(self.tolerance, self.relative, self.question.points)
        # Precision is settled on the practice cases, so that marking is never the stricter.
        loose = self.tolerance and max(10 * self.tolerance, 1e-4)
        return Comparison(loose, max(10 * self.relative, 1e-4))

    def _run(self, source: str, got: Any, index: int, want: Any) -> Any:
        function = _compiled(source)
        offered = self.question.cases[index] | {
            "want": want,
            "passes": lambda other: not self.complaint(other, index, want),
        }
        _, *asked = inspect.signature(function).parameters
        with np.errstate(all="ignore"):  # A student's NaN is no reason for a warning from us.
            return function(fresh(got), *(fresh(offered[name]) for name in asked))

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
        wrong = {index: results[index].value for index in complaints if not results[index].error}
        right_parts = []
        if len(results) == len(cases) and len(wrong) == len(complaints):
            right_parts = [
                part
                for part in self.parts
                if all(self._agrees(part, got, i, self.wants[i]) for i, got in wrong.items())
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
        causes = self._raised(result.error) if result.error else self._shown(wrong, right_parts)
        name, advice = next(causes, (None, ""))
        share = len(right_parts) / max(len(self.parts), 1)
        return conclude(PARTLY if share else NOT_YET, advice, details, name, fresh(case), share)

    def _agrees(self, part: str, got: Any, index: int, want: Any) -> bool:
        key = part if isinstance(want, dict) else self.parts.index(part)
        with suppress(Exception):  # It has no such part.
            whole = isinstance(want, dict) or len(got) == len(want)
            return whole and not self._comparison(index).complaint(got[key], want[key])
        return False

    def _raised(self, error: str) -> Iterator[tuple[str, str]]:
        named = [(m.name, m.advice, m.raises) for m in self.mistakes if m.raises]
        for name, advice, pattern in named + ERRORS:
            if re.search(pattern, clipped(error.splitlines()[-1])):
                yield name, advice

    def _shown(self, wrong: dict[int, Any], right_parts: list[str]) -> Iterator[tuple[str, str]]:
        """The mistakes that explain every wrong result, the author's first."""
        got = next(iter(wrong.values()))
        if got is None:
            yield "no return", "The function must `return` its result. Printing it is not enough."
        parts = [part for part in self.parts if part not in right_parts]
        for mistake in self._candidates(wrong):
            cases = [index for index in wrong if index in (mistake.tried or wrong)]
            if cases and all(self._shows(mistake, wrong[i], i, parts) for i in cases):
                yield mistake.name, mistake.advice
        if self.question.kind == "function":
            seen = [[*symptoms(v, None if self.judge else self.wants[i])] for i, v in wrong.items()]
            yield from (symptom for symptom in seen[0] if all(symptom in s for s in seen))
        several = isinstance(got, SEQUENCE) and 1 < len(got) <= 4 and not self.judge
        for order in permutations(range(len(got))) if several else ():
            with suppress(LookupError, TypeError):
                moved = {i: [v[k] for k in order] for i, v in wrong.items() if len(v) == len(got)}
                if not any(self.complaint(moved[i], i, self.wants[i]) for i in wrong):
                    yield "order", "The entries are right, but not in the order that was asked for."

    def _candidates(self, wrong: dict[int, Any]) -> Iterator[Known]:
        yield from (mistake for mistake in self.mistakes if not mistake.tried)
        if self.question.kind != "function" or self.judge:
            return  # The slips of a fixed answer were worked out before it was sealed.
        found: dict[tuple[str, str], dict[int, Any]] = {}
        for index in wrong:
            right = mapped(lambda entry: entry, self.wants[index])
            for name, advice, value in slips(right, self.question.cases[index].get("discount")):
                gives = found.setdefault((name, advice), {})
                if index not in gives or self.complaint(wrong[index], index, gives[index]):
                    gives[index] = value
        yield from (Known(*words, gives, general=True) for words, gives in found.items())
        yield from (mistake for mistake in self.mistakes if mistake.tried)

    def _shows(self, mistake: Known, got: Any, index: int, parts: list[str]) -> bool:
        if mistake.spot:
            with suppress(Exception):  # An answer too malformed to test does not show it.
                return bool(self._run(mistake.spot, got, index, self.wants[index]))
        if index not in mistake.gives:
            return False
        if mistake.general and parts:
            return all(self._agrees(part, got, index, mistake.gives[index]) for part in parts)
        return not self.complaint(got, index, mistake.gives[index])


@cache
def _compiled(source: str) -> Callable[..., Any]:
    names = dict[str, Any](PUBLIC_NAMES)
    defined = re.match(r"def (\w+)", source)
    exec(f"{source}\nfound = {defined[1]}" if defined else f"found = ({source})", names)
    return names["found"]  # type: ignore[no-any-return]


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
        checks = loads(text, Check, Question, Known, Sealed, Opaque, models=True)
    except (ValueError, zlib.error) as error:
        raise ValueError(
            "the cell of practice checks has been changed; copy it from a fresh handout"
        ) from error
    except (KeyError, TypeError) as error:
        raise ValueError("this handout needs a later release of sspkit; upgrade it") from error
    return {check.name: check for check in checks}
