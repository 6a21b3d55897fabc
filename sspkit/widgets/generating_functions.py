"""Widgets on generating functions: an entry of the resolvent, and the first-visit recursion."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from matplotlib.axes import Axes

from sspkit import Chain, plots, symbolic
from sspkit.model import State
from sspkit.widgets.controls import choice, slider
from sspkit.widgets.explorer import Explorer

_LAST_TERM = 20
_LONGEST_FORMULA = 80


def resolvent_explorer(
    chain: Chain, start: State, target: State, values: Mapping[Any, Any]
) -> Explorer:
    """Return a widget with a slider for each symbol of a chain, and one entry of its resolvent.

    ``values`` gives each symbol's first value. A slider runs from 0 to 1, or up to that value.

    Examples
    --------
    >>> p = sympy.Symbol("p")
    >>> widget = resolvent_explorer(Chain([[p, 1 - p], [0, 1]]), 0, 0, {p: 0.5})
    >>> widget.set(p=0.25).sentence
    'The entry is 4/(4 - z). Its poles, nearest first: 4.'
    """
    G, entry = symbolic.matrix(chain), (chain.states.index(start), chain.states.index(target))
    symbols = sorted(G.free_symbols, key=str)
    given = {str(symbol): float(value) for symbol, value in values.items()}
    for symbol in symbols:
        if str(symbol) not in given:
            raise ValueError(f"the chain holds {symbol}, but values has no number for it")

    @lru_cache(256)
    def solved(*numbers: float) -> tuple[Any, list[Any], str]:
        exact = [sympy.Rational(number).limit_denominator(10**12) for number in numbers]
        numeric = Chain(G.xreplace(dict(zip(symbols, exact, strict=True))), chain.states)
        function = symbolic.resolvent(numeric)[entry]
        top, bottom = (sympy.Poly(part, symbolic.z) for part in function.as_numer_denom())
        formula = sympy.sstr(function, order="rev-lex").replace("**", "^").replace("*", "")
        if len(formula) > _LONGEST_FORMULA:
            formula = f"a polynomial of degree {top.degree()} over one of degree {bottom.degree()}"
        return (
            lambda z: np.polyval(_floats(top), z) / np.polyval(_floats(bottom), z),
            symbolic.coefficients(function, _LAST_TERM),
            f"The entry is {formula}. {_poles(bottom)}",
        )

    def draw(left: Axes, right: Axes, /, **settings: Any) -> str:
        function, series, sentence = solved(*(settings[str(symbol)] for symbol in symbols))
        title = f"G(z) from {start} to {target}"
        plots.partial_sums(function, series, [settings["last term"]], left, title=title)
        plots.sequences({"coefficients": series}, right, title="Its coefficients").set_ylim(
            -0.05, 1.05
        )
        return sentence

    controls = {str(s): slider(str(s), given[str(s)], 0, 1, 0.05) for s in symbols}
    controls["last term"] = slider("last term k", 5, 0, _LAST_TERM)
    alt = "An entry of the resolvent with a partial sum of its series, and its coefficients"
    return Explorer(draw, controls, alt, panels=2)


def _floats(polynomial: Any) -> Any:
    return np.array(polynomial.all_coeffs(), dtype=float)


def _poles(denominator: Any) -> str:
    # Rounding would scatter a repeated root, so each is taken once.
    roots = np.roots(_floats(denominator.sqf_part().monic())).round(9) + 0
    poles = sorted(roots.tolist(), key=lambda z: (round(abs(z), 6), -z.real, -z.imag))
    names = [f"{z if z.imag else z.real:.4g}".replace("j", "i") for z in poles]
    if not names:
        return "It has no pole, so the series converges everywhere."
    return f"Its poles, nearest first: {', '.join(names[:4])}{' …' if names[4:] else '.'}"


def recursion_explorer(
    ledgers: Mapping[str, Sequence[Sequence[Any]]], truth: Sequence[Any]
) -> Explorer:
    """Return a widget that steps through versions of a recursion, beside the true values.

    ``ledgers[version][k]`` lists the terms whose sum is that version's f(k), for k = 0, 1, ….

    Examples
    --------
    >>> recursion_explorer({"mine": [[0], [0.75, -0.25]]}, truth=[0, 0.5]).sentence
    'This version gives f(1) = 0.5, which is right.'
    """
    if len(truth) < 2 or {len(rows) for rows in ledgers.values()} != {len(truth)}:
        raise ValueError(
            f"truth has {len(truth)} values; give at least 2, and a row for each in every ledger"
        )

    def draw(left: Axes, right: Axes, version: str, k: int) -> str:
        f = [float(sum(row)) for row in ledgers[version][: k + 1]]
        plots.running_total(ledgers[version][k], left, title=f"The terms of f({k})")
        left.set_xlim(-0.6, len(truth) - 0.4)
        named = {"the truth": truth, version: f}
        plots.sequences(named, right, title="The values so far", y="f(k)")
        gives = f"This version gives f({k}) = {f[k]:.4g}"
        if abs(f[k] - float(truth[k])) < 1e-12:
            return f"{gives}, which is right."
        impossible = "" if 0 <= f[k] <= 1 else ", which cannot be a probability"
        return f"{gives}{impossible}. The truth is {float(truth[k]):.4g}."

    last = len(truth) - 1
    controls = {
        "version": choice("version", list(ledgers)),
        "k": slider("step k", min(2, last), 1, last),
    }
    alt = "The terms of one turn of the recursion as bars, and its values beside the true ones"
    return Explorer(draw, controls, alt, panels=2)
