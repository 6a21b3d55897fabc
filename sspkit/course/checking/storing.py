"""Cases, results and checks as JSON, which means the same in every process and version.

Whatever JSON lacks is written ``{kind: content}``. Reading plain data runs no code, so it is safe
for what comes from a student's process.
"""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from sspkit.course.checking.values import refuse_huge
from sspkit.model import MDP

_TYPES = {"b": bool, "i": np.int64, "u": np.uint64, "f": float}


def dumps(value: Any) -> str:
    return json.dumps(_encoded(value), separators=(",", ":"))


def loads(text: str, *classes: type, models: bool = False) -> Any:
    """Read what `dumps` wrote, given the dataclasses in it, and whether it may hold models."""
    known = {cls.__name__: cls for cls in classes}
    readers = _PLAIN_READERS | _MODEL_READERS if models else _PLAIN_READERS

    def decoded(tagged: dict[str, Any]) -> Any:
        ((kind, content),) = tagged.items()
        return known[kind](**dict(content)) if kind in known else readers[kind](content)

    return json.loads(text, object_hook=decoded)


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_encoded(item) for item in value]
    if isinstance(value, set | frozenset):
        return {type(value).__name__: sorted(map(_encoded, value), key=json.dumps)}
    if isinstance(value, np.ndarray) and value.dtype.kind in _TYPES:
        flat = value.astype(_TYPES[value.dtype.kind]).ravel().tolist()
        return {"array": [value.dtype.kind, value.shape, flat]}
    kind, content = _parts(value)
    return {kind: [_encoded(item) for item in content]}


def _parts(value: Any) -> tuple[str, Any]:
    if isinstance(value, tuple):
        return "tuple", value
    if isinstance(value, dict):
        return "dict", map(list, value.items())
    if isinstance(value, complex):
        return "complex", [value.real, value.imag]
    if isinstance(value, Fraction | sympy.Rational):
        return "fraction", [int(value.numerator), int(value.denominator)]
    if isinstance(value, sympy.MatrixBase):
        return "matrix", value.tolist()
    if isinstance(value, np.random.Generator):
        return "generator", [value.bit_generator.state]
    if isinstance(value, MDP):
        moves = {
            s: {a: [tuple(outcome) for outcome in value.outcomes(s, a)] for a in value.actions(s)}
            for s in value.states
            if s not in value.terminals
        }
        return "mdp", [moves, dict(value.terminals), value.start]
    if is_dataclass(value) and type(value).__module__.startswith(__package__):
        return type(value).__name__, [[f.name, getattr(value, f.name)] for f in fields(value)]
    raise ValueError(
        f"a {type(value).__name__} cannot be recorded; use numbers, text, arrays, lists, tuples, "
        "sets, dicts, SymPy matrices of fractions, an MDP or a NumPy generator"
    )


def _array(content: list[Any]) -> Any:
    kind, shape, flat = content
    refuse_huge(shape)
    return np.array(flat, dtype=_TYPES[kind]).reshape(shape)


def _generator(content: list[Any]) -> np.random.Generator:
    bits = np.random.PCG64()
    bits.state = content[0]
    return np.random.Generator(bits)


_PLAIN_READERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "frozenset": frozenset,
    "array": _array,
    "complex": lambda parts: complex(*parts),
}
_MODEL_READERS: dict[str, Callable[[Any], Any]] = {
    "set": set,
    "fraction": lambda parts: Fraction(*parts),
    "matrix": sympy.Matrix,
    "generator": _generator,
    "mdp": lambda parts: MDP(*parts),
}
