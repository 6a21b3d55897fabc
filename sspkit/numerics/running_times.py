"""Rough estimates of the time that exact algebra takes, to refuse a hopeless job."""

import math
from typing import Any

import numpy as np

#: The longest estimate that is accepted.
EXACT_SECONDS = 60


def require_quick_series(last: int, degree: int, symbols: int, digits: int) -> None:
    """Refuse a long division of polynomials that would take too long."""
    terms = math.comb(last + symbols, symbols) * (50 if symbols else 1)
    if last * degree * terms * (500 + (last * digits // degree) ** 2 // 1000) > EXACT_SECONDS * 1e8:
        raise ValueError(f"{last:,} exact coefficients would take too long; use first_visit")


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
