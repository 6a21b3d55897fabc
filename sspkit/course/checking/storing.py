"""Cases, results and checks as JSON, which means the same in every process and version.

Whatever JSON lacks is written ``{kind: parts}``. Reading plain data runs no code, so it is safe
for what comes from a student's process.
"""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from fractions import Fraction
from types import EllipsisType
from typing import Any

import numpy as np
import sympy

from sspkit.course.checking.values import refuse_huge
from sspkit.model import MDP


def dumps(value: Any) -> str:
    return json.dumps(_encoded(value), separators=(",", ":"))


def loads(text: str, *classes: type, models: bool = False) -> Any:
    """Read what `dumps` wrote, given the dataclasses in it, and whether it may hold models."""
    known, kinds = {cls.__name__: cls for cls in classes}, _KINDS if models else _PLAIN_KINDS

    def decoded(tagged: dict[str, Any]) -> Any:
        ((kind, parts),) = tagged.items()
        return known[kind](**parts) if kind in known else kinds[kind][-1](parts)

    return json.loads(text, object_hook=decoded)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    if is_dataclass(value) and type(value).__module__.startswith(__package__):
        return {type(value).__name__: _encoded(vars(value))}
    for kind, (types, parts, _) in _KINDS.items():
        if isinstance(value, types):
            return {kind: _encoded(list(parts(value)))}
    raise ValueError(
        f"a {type(value).__name__} cannot be recorded; use numbers, text, arrays, lists, tuples, "
        "sets, dicts, SymPy matrices of fractions, an MDP or a NumPy generator"
    )


def _array(parts: list[Any]) -> Any:
    kind, shape, flat = parts
    refuse_huge(shape)
    dtype = {"b": bool, "i": np.int64, "u": np.uint64, "f": float, "c": complex}.get(kind, object)
    return np.array(flat, dtype).reshape(shape)


def _generator(parts: list[Any]) -> np.random.Generator:
    bits = np.random.PCG64()
    bits.state = parts[0]
    return np.random.Generator(bits)


def _arguments(mdp: MDP) -> list[Any]:
    live = [state for state in mdp.states if state not in mdp.terminals]
    moves = {s: {a: list(map(tuple, mdp.outcomes(s, a))) for a in mdp.actions(s)} for s in live}
    return [moves, dict(mdp.terminals), mdp.start]


#: For each kind: its types, what takes a value to its parts, and what puts them together.
_PLAIN_KINDS: dict[str, tuple[Any, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda pairs: map(list, pairs.items()), dict),
    "set": (set, lambda members: sorted(members, key=dumps), set),
    "frozenset": (frozenset, lambda members: sorted(members, key=dumps), frozenset),
    "array": (np.ndarray, lambda a: [a.dtype.kind, a.shape, a.ravel().tolist()], _array),
    "complex": (complex, lambda z: [z.real, z.imag], lambda parts: complex(*parts)),
    "ellipsis": (EllipsisType, lambda _: [], lambda _: ...),
}
_KINDS = _PLAIN_KINDS | {
    "fraction": (Fraction | sympy.Rational, lambda x: [str(x)], lambda parts: Fraction(*parts)),
    "matrix": (sympy.MatrixBase, lambda matrix: matrix.tolist(), sympy.Matrix),
    "generator": (np.random.Generator, lambda rng: [rng.bit_generator.state], _generator),
    "mdp": (MDP, _arguments, lambda parts: MDP(*parts)),
}
