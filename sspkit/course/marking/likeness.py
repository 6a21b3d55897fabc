"""Digests, by which answers are seen to be the same."""

import hashlib
import re
from keyword import iskeyword

from sspkit.course.marking.cells import Cell

#: Shorter answers than these are often the same by chance.
LEAST_WORDS, LEAST_TOKENS = 30, 100
_COMMENTS_AND_STRINGS = re.compile(r'"""(?s:.*?)"""|".*?"|\'.*?\'|#.*')


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def fingerprints(added: dict[str, list[Cell]]) -> dict[str, str]:
    """Map a digest of each longer answer, whatever its layout and names, to its exercise."""
    found = {}
    for name, cells in added.items():
        prose = [cell.source for cell in cells if not cell.is_code and not cell.in_course_text]
        for text in [*prose, " ".join(prose)]:
            words = re.findall(r"\w+", re.sub("(BEGIN|END) SOLUTION", "", text).casefold())
            if name and len(words) >= LEAST_WORDS:
                found[digest([name, words])] = name
        for code in (cell.source for cell in cells if name and cell.holds(name)):
            tokens = re.findall(r"\w+|\S", _COMMENTS_AND_STRINGS.sub("", code))
            names = dict.fromkeys(t for t in tokens if t.isidentifier() and not iskeyword(t))
            numbers = {token: number for number, token in enumerate(names)}
            shape = [numbers.get(token, token) for token in tokens]
            if len(shape) >= LEAST_TOKENS:
                found[digest([name, shape])] = name
    return found
