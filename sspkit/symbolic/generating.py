"""Chains and their generating functions, exactly, in SymPy.

Fractions and symbols are taken as given, and a float as the simple fraction that it stands for.
Every generating function is a rational function of `z`, in lowest terms.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy
from scipy import sparse

from sspkit.basics import checks, progress
from sspkit.basics.exact_numbers import exactly
from sspkit.chain.graph import live_states
from sspkit.chain.markov import Chain
from sspkit.numerics.exact_resolvent import (
    EXACT_SECONDS,
    exact_rows,
    make_sum_1,
    resolvent_between,
    z,
)


def matrix(chain: Chain) -> sympy.Matrix:
    """Return the transition matrix :math:`G`, with rows in the order of ``chain.states``.

    Examples
    --------
    >>> matrix(Chain([[0.2, 0.8], [1 / 3, 2 / 3]]))
    Matrix([
    [1/5, 4/5],
    [1/3, 2/3]])
    """
    rows = exact_rows(chain)
    entries = {(s, t): p for s, row in enumerate(rows) for t, p in row.items()}
    return sympy.Matrix(sympy.SparseMatrix(len(rows), len(rows), entries))


def resolvent(chain: Chain) -> sympy.Matrix:
    """Return :math:`G(z) = (I - zG)^{-1} = \\sum_k G^k z^k`, equation 3 of Davis and Arel.

    Examples
    --------
    >>> resolvent(Chain([[0, 1], [1, 0]]))[0, 1]
    z/(1 - z**2)
    """
    rows = exact_rows(chain)
    identity = [{s: 1} for s in range(len(rows))]
    return sympy.Matrix(resolvent_between(identity, rows, identity, len(rows)))


def first_visit_pgf(chain: Chain, start: Any, target: Any) -> sympy.Expr:
    """Return :math:`F(z) = \\sum_k f(k) z^k`, for the first visit from step 1 on.

    .. math:: F(z) = z \\sum_{s''} \\sum_{s' \\in \\text{target}}
              (I - z \\tilde G)^{-1}_{ss''} \\, G_{s''s'},

    where :math:`\\tilde G` is G with the target's columns removed. For one target this equals
    equation 4 of Davis and Arel.

    Parameters
    ----------
    chain
        The Markov chain.
    start
        One state, or ``{state: probability}``. A start in the target gives the first return.
    target
        One state, or a set or list of states. A tuple is one state.

    Examples
    --------
    >>> p = sympy.Symbol("p")
    >>> first_visit_pgf(Chain([[1 - p, p], [0, 1]]), 0, 1)
    p*z/(p*z - z + 1)
    """
    G, states = exact_rows(chain), chain.states
    starts, goal = states.distribution(start) > 0, states.mask(target)
    given = start if isinstance(start, Mapping) else {start: 1}
    chances = exactly(np.array(list(given.values()), dtype=object))
    begin = dict(zip(map(states.index, given), chances, strict=True))
    make_sum_1(begin, "the start")

    # Only the states on some way from the start to the target enter the inverse.
    edges = np.array([(s, t) for s, row in enumerate(G) for t in row])
    graph = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(G),) * 2)
    live = np.flatnonzero(live_states(graph, starts, goal)).tolist()
    if not live:
        return sympy.S.Zero
    place = {s: i for i, s in enumerate(live)}
    x = [{place[s]: p for s, p in begin.items() if s in place}]
    G_tilde = [{place[t]: p for t, p in G[s].items() if t in place and not goal[t]} for s in live]
    g = [{0: sum(p for t, p in G[s].items() if goal[t])} for s in live]
    return z * resolvent_between(x, G_tilde, g, 1)[0][0]  # z · x (I − z G̃)⁻¹ g


def coefficients(function: Any, last: int) -> list[sympy.Expr]:
    """Return the coefficients of :math:`z^0, \\dots, z^\\text{last}` in a rational function.

    If the function is :math:`\\sum a_k z^k / \\sum b_k z^k`, they satisfy
    :math:`b_0 c_k = a_k - \\sum_{j \\ge 1} b_j c_{k-j}`, which is far quicker than `sympy.series`.
    A symbol of your own that is named z is the variable too, whatever its assumptions.

    Examples
    --------
    >>> coefficients(z / (2 - z), 3)
    [0, 1/2, 1/4, 1/8]
    """
    last, given = checks.whole_number("last", last), _ratio_in_z(function)
    (top, bottom), _ = sympy.parallel_poly_from_expr(given.as_numer_denom(), z, field=True)
    if bottom.nth(0) == 0:
        top, bottom = top.cancel(bottom, include=True)
    if bottom.nth(0) == 0:
        raise ValueError(f"{checks.shown(function)} is infinite at z = 0, so it has no series")
    field, symbols = bottom.domain, len(given.free_symbols - {z})
    a, b = top.rep.to_list()[::-1], bottom.rep.to_list()[::-1]
    digits = max(len(str(abs(n.p * n.q))) for n in given.atoms(sympy.Rational) | {sympy.S.One})
    terms = len(b) * math.comb(last + symbols, symbols) * (50 if symbols else 1)
    if last * terms * (500 + (last * digits // len(b)) ** 2 // 1000) > EXACT_SECONDS * 1e8:
        raise ValueError(f"{last:,} exact coefficients would take too long; use first_visit")
    a += [field.zero] * (last + 1 - len(a))
    return [field.to_sympy(c) for c in divide_series(a[: last + 1], b)]


def divide_series(a: list[Any], b: list[Any]) -> list[Any]:
    """Return as many coefficients of A(z) / B(z) as ``a`` has. B is a polynomial."""
    c: list[Any] = []
    for k in progress(range(len(a)), "coefficients"):
        known = sum(b[j] * c[k - j] for j in range(1, min(k + 1, len(b))))
        c.append((a[k] - known) / b[0])
    return c


def _ratio_in_z(function: Any) -> sympy.Expr:
    """Return a rational function exactly, in `z`. To SymPy, other assumptions make another z."""
    name, given = f"the function is {checks.shown(function)}", None
    if checks.is_number(function) or (isinstance(function, sympy.Expr) and not function.is_Matrix):
        given = exactly(np.array([function]))[0]
        named_z = [s for s in given.free_symbols if s.name == z.name]
        if given.free_symbols and len(named_z) != 1:
            fault = "different symbols named z" if named_z else "no symbol named z"
            raise ValueError(f"{name}, which has {fault}; write it in sspkit.symbolic.z")
        given = given.xreplace(dict.fromkeys(named_z, z))
    if given is None or not given.is_rational_function(z):
        raise ValueError(f"{name}; give one ratio of polynomials in z")
    return given
