"""What a check concludes, and how that looks in a notebook and in a student's feedback."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from textwrap import indent
from typing import Any

from sspkit.basics import html_table

CORRECT, NOT_YET, NOT_ATTEMPTED, BY_HAND = "correct", "not yet", "not attempted", "marked by hand"
PARTLY = "partly right"

# Only the edge is coloured. Text and background come from the page, so any theme is readable.
_EDGES = {CORRECT: "#009e73", NOT_YET: "#d55e00", NOT_ATTEMPTED: "#888888", BY_HAND: "#56b4e9"}
_EDGES[PARTLY] = "#e69f00"


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of one check."""

    name: str
    points: int
    status: str
    #: The course's own words, in which `backticks` mark code.
    message: str = ""
    #: (label, text) pairs. Anything that came from the student goes here.
    details: Sequence[Sequence[str]] = ()
    #: The name of the mistake, if the check recognised one.
    mistake: str | None = None
    #: The inputs on which a function failed.
    case: dict[str, Any] = field(default_factory=dict)
    #: The share of its parts that a partly right answer has right.
    share: float = 0

    @property
    def score(self) -> float:
        return self.points if self.status == CORRECT else round(self.points * self.share, 2)

    @property
    def earned(self) -> str:
        return f"{'up to' if self.status == BY_HAND else f'{self.score:g} of'} {self.points}"

    @property
    def headline(self) -> str:
        return f"{self.name}: {self.status} ({self.earned} point{'s' * (self.points != 1)})"

    def __repr__(self) -> str:
        details = [f"{label}:\n{indent(text, '    ')}" for label, text in self.details]
        return "\n".join(filter(None, [self.headline, self.message, *details]))

    def _repr_html_(self) -> str:
        message = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(self.message))
        details = "".join(
            f'<div style="margin-top:.4em"><i>{escape(label)}</i><pre style="margin:0 0 0 1.5em;'
            'white-space:pre-wrap;word-break:normal;background:none;color:inherit">'
            f"{escape(text)}</pre></div>"
            for label, text in self.details
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="margin:.3em 0;padding:.3em .8em;'
            f'border-left:5px solid {_EDGES[self.status]}">'
            f"<b>{escape(self.headline)}</b><div>{message}</div>{details}</div>"
        )


@dataclass(frozen=True, repr=False)
class Summary:
    """A whole homework's verdicts, as a table."""

    number: str
    verdicts: Sequence[Verdict]

    @property
    def headline(self) -> str:
        score = sum(v.score for v in self.verdicts)
        automatic = sum(v.points for v in self.verdicts if v.status != BY_HAND)
        by_hand = sum(v.points for v in self.verdicts) - automatic
        rest = f", and up to {by_hand} more marked by hand" if by_hand else ""
        return f"Homework {self.number}: {score:g} of {automatic} automatic points{rest}."

    def __repr__(self) -> str:
        rows = (f"{n}. {v.headline}" for n, v in enumerate(self.verdicts, 1))
        return "\n".join([self.headline, *rows])

    def _repr_html_(self) -> str:
        rows = [(n, v.name, v.status, v.earned) for n, v in enumerate(self.verdicts, 1)]
        return html_table(self.headline, ["", "exercise", "status", "points"], rows, len(rows))
