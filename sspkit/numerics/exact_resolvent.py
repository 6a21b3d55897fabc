"""Read a chain exactly, and invert I − zG far more quickly than `sympy.Matrix.inv` does."""

import math
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy.polys.matrices import DomainMatrix

from sspkit.basics import EPSILON, checks, progress
from sspkit.basics.exact_numbers import exactly
from sspkit.chain.markov import Chain, require_chain

#: The variable of every generating function.
z = sympy.Symbol("z")

#: A sparse matrix, as {column: entry} for each row.
ExactRows: TypeAlias = list[dict[int, Any]]
#: Exact algebra that is estimated to take longer is refused.
EXACT_SECONDS = 60


def exact_rows(chain: Chain) -> ExactRows:
    """Return ``{column: probability}`` for each row of a chain. Each row sums to exactly 1."""
    advice = "use chain.matrix or first_visit, which work in floats"
    checks.at_most("the number of states", len(require_chain(chain).states), 2000, advice)
    rows: ExactRows = [{} for _ in chain.states]
    for s, t, p in zip(*(part.tolist() for part in chain.terms(exactly)), strict=True):
        rows[s][t] = rows[s][t] + p if t in rows[s] else p
    for state, row in zip(chain.states, rows, strict=True):
        make_sum_1(row, f"row {state!r}")
    return rows


def make_sum_1(chances: dict[int, Any], name: str) -> None:
    """Check that exact probabilities sum to 1, and mend a 1 that stands for 1 − 1e-20."""
    excess = sympy.Add(*chances.values()) - 1
    excess = excess if excess.is_Rational else sympy.simplify(excess)
    ones = [key for key, p in chances.items() if p == 1]
    if ones and excess.is_Rational and excess < EPSILON:
        chances[ones[0]] -= excess
    elif excess != 0:
        raise ValueError(
            f"read exactly, the probabilities of {name} miss 1 by {sympy.N(abs(excess), 3)}; "
            "give them as Fractions that sum to 1"
        )


def resolvent_between(
    left: ExactRows, moves: ExactRows, right: ExactRows, width: int
) -> list[list[sympy.Expr]]:
    """Return L (I − zM)⁻¹ R in lowest terms, where R has ``width`` columns."""
    entries = list({p: None for rows in (left, moves, right) for row in rows for p in row.values()})
    if any(s.name == z.name for p in entries for s in sympy.S(p).free_symbols):
        raise ValueError(
            "the chain has a symbol named z, which is the generating function's variable; "
            "give yours another name"
        )
    # Times a common denominator, the entries are integers or polynomials, which are quick.
    field, fractions = sympy.sfield(entries, domain=sympy.ZZ)
    scale = field.ring.one
    for denominator in {fraction.denom for fraction in fractions}:
        require_quick_inverse([{0: scale * denominator}], 1)
        scale = scale.lcm(denominator)
    whole = {p: x.numer * (scale // x.denom) for p, x in zip(entries, fractions, strict=True)}
    require_quick_inverse(
        [{-1: scale} | {t: whole[p] for t, p in row.items()} for row in moves],
        width,
        [whole[p] for rows in (left, right) for row in rows for p in row.values()],
    )
    domain = field.ring.to_domain() if field.symbols else sympy.ZZ

    def scaled(rows: ExactRows, columns: int) -> DomainMatrix:
        table = {
            s: {t: whole[p] if field.symbols else whole[p].LC for t, p in row.items()}
            for s, row in enumerate(rows)
        }
        return DomainMatrix.from_dod(table, (len(rows), columns), domain)

    size = len(moves)
    L, M, R = scaled(left, size), scaled(moves, size), scaled(right, width)
    # With c the characteristic polynomial, det(I − zM) = Σ c_k z^k, and by Cayley and Hamilton
    # the adjugate is Σ B_k z^k, where B_k = M B_(k−1) + c_k I.
    c, tops, product = M.charpoly(), [], R * domain.zero
    for k in progress(range(size), "adjugate"):
        product = M * product + R * c[k]
        tops.append((L * product).to_list())

    ring = sympy.ring((z, *field.symbols), sympy.ZZ)[0]
    unscale = [scale ** (size - k) for k in range(size + 1)]

    def in_z(series: list[Any]) -> Any:
        terms = ((k, unscale[k] * x) for k, x in enumerate(series))
        return ring({(k, *powers): n for k, term in terms for powers, n in term.items()})

    bottom = in_z([scale**2 * x for x in c])
    return [
        [_ratio(in_z([top[i][j] for top in tops]), bottom) for j in range(width)]
        for i in progress(range(len(left)), "lowest terms")
    ]


def _ratio(top: Any, bottom: Any) -> sympy.Expr:
    top, bottom = top.cancel(bottom)
    sign = 1 if bottom[min(bottom)] > 0 else -1  # 1 − z reads better than z − 1.
    return (sign * top).as_expr() / (sign * bottom).as_expr()


def require_quick_inverse(
    rows: list[dict[int, Any]], width: int, others: list[Any] | None = None
) -> None:
    """Refuse a matrix of polynomials whose inverse would take too long."""
    size, groups = len(rows), [list(row.values()) for row in rows] + [others or []]
    powers = [np.array([m for p in group for m in p]) for group in groups if any(group)]
    # A determinant's degrees and digits are at most the sums of those of its rows.
    degrees = np.sum([m.max(axis=0) for m in powers], axis=0).tolist()
    total = int(sum(m.sum(axis=1).max() for m in powers))
    bits = sum(int(max(p.l1_norm() for p in group)).bit_length() for group in groups if group)
    box = math.prod(int(degree) + 1 for degree in degrees)
    terms = min(box, math.comb(total + len(degrees), total))
    work = sum(len(p) for row in rows for p in row.values())
    # In nanoseconds: the products of the characteristic polynomial, and the gcd of each entry,
    # which SymPy finds by packing a whole polynomial into one integer.
    a_product = (60 + 1000 * bool(degrees) + 40 * terms * bool(degrees)) * (1 + bits // 1000)
    packed = size * bits * math.prod(degree + 3 for degree in degrees) // 3 ** len(degrees)
    products = size * (2 * size // 3 + width) * work * a_product
    gcds = width**2 * (packed**2 // 1000 + 200_000 * size * min(terms, packed // bits))
    if products + gcds > EXACT_SECONDS * 10**9:
        raise ValueError(
            f"an exact inverse of {size:,} states, with {len(degrees)} symbols and numbers of "
            f"about {bits * 3 // 10:,} digits, would take too long; use fewer states or symbols, "
            "or simpler fractions, or first_visit, which works in floats"
        )
