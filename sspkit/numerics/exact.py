"""A policy's values and advantages in fractions, for the ties that floats cannot settle."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import zip_longest
from math import lcm
from typing import Any, TypeAlias

import numpy as np

from sspkit.basics import EPSILON, Ints, Numbers
from sspkit.model import Pairs, Table
from sspkit.numerics.rounded import Assessment

#: An exact solve of this many states takes about a second, or several if its numbers are long.
MOST_EXACT_STATES = 500
#: How far, relatively, a float may be from the simple fraction that it is taken for.
MISREADING = 2 * EPSILON
#: Below 2²⁶, so that sums of their products fit in 64 bits.
PRIMES = (67108859, 67108837, 67108819, 67108777, 67108763, 67108757)

#: The (probability, next state, reward) of one pair.
Outcomes: TypeAlias = list[tuple[Fraction, int, Fraction]]


@lru_cache(maxsize=10_000, typed=True)
def as_fraction(number: Any) -> Fraction:
    """Read 0.2 as 1/5, any other float as the binary fraction that it is, and a Fraction as is."""
    if hasattr(number, "denominator"):
        return Fraction(int(number.numerator), int(number.denominator))
    given, decimal = Fraction(float(number)), f"{float(number):.12e}"
    unit = Fraction(10) ** int(decimal.partition("e")[2])
    for simple in (given / unit).limit_denominator(10**5) * unit, Fraction(decimal):
        if abs(simple - given) <= MISREADING * abs(given):
            return simple
    return given


def exact_outcomes(pairs: Pairs, pair: int) -> Outcomes:
    """Return a pair's outcomes as they were given, with chances that sum to exactly 1."""
    entries = np.arange(pairs.first_outcome[pair], pairs.first_outcome[pair + 1])
    chances = [as_fraction(p) for p in pairs.probability[entries].tolist()]
    given = np.broadcast_to(pairs.reward, pairs.next_state.shape)[entries]
    rewards, total = map(as_fraction, given.tolist()), sum(chances)
    following = pairs.next_state[entries].tolist()
    return [(p / total, s, r) for p, s, r in zip(chances, following, rewards, strict=True)]


class Exact:
    """The `Arithmetic` of fractions, for a table whose pairs have these outcomes."""

    def __init__(self, table: Table, discount: float, outcomes: list[Outcomes]) -> None:
        self.table, self.discount, self._outcomes, self._rows = table, discount, outcomes, []
        # Near 1, reading γ as a simple fraction would change 1 − γ by more than rounding.
        gamma = as_fraction(discount) if discount <= 0.999 else Fraction(discount)
        for state, listed in zip(table.pair_state.tolist(), outcomes, strict=True):
            # The advantage is gain − Σ drop[s] · V(s), here times a scale that makes it whole.
            gain, drop = as_fraction(float(table.terminal_values[state])), {state: Fraction(1)}
            for p, following, reward in [] if table.terminal[state] else listed:
                gain += p * reward
                drop[following] = drop.get(following, Fraction(0)) - gamma * p
            scale = lcm(gain.denominator, *(x.denominator for x in drop.values()))
            whole = np.array([int(x * scale) for x in drop.values()], dtype=object)
            self._rows.append((int(gain * scale), list(drop), whole, scale))

    def counting_steps(self) -> "Exact":
        """Return the same for a reward of 1 a step, and nothing else."""
        counted = [[(p, s, Fraction(1)) for p, s, _ in listed] for listed in self._outcomes]
        return Exact(self.table.paying(1), self.discount, counted)

    def evaluate(self, policy: Ints) -> Assessment:
        """Solve V = r + γ G V, and look one step ahead."""
        gains, columns, entries, _ = zip(*(self._rows[pair] for pair in policy), strict=True)
        tops, bottom = solve_in_integers(columns, entries, np.array(gains, dtype=object))
        values = np.array([Fraction(top, bottom) for top in tops], dtype=object)
        found = [
            Fraction(gain * bottom - drop @ tops[states], scale * bottom)
            for gain, states, drop, scale in self._rows
        ]
        advantages = np.array(found, dtype=object)
        return Assessment(policy, values, 0 * values, advantages, 0 * advantages)


def solve_in_integers(columns: Any, entries: Any, right: Numbers) -> tuple[Numbers, int]:
    """Solve A x = b for sparse rows of integers. Return x's numerators, and one denominator.

    This is Dixon's method. Elimination would work on ever longer fractions; this inverts A once
    modulo a prime, finds x digit by digit in that base, and reads the fractions off the digits.
    """
    starts = np.cumsum([0, *map(len, columns)])
    place, entry = np.concatenate(columns), np.concatenate(entries)
    prime, inverse = next(_modular_inverses(np.diff(starts), place, entry))
    # By Hadamard's inequality, no numerator or denominator has more bits than this.
    bits = sum(int(size).bit_length() for size in np.add.reduceat(abs(entry), starts[:-1]))
    bits += int(abs(right).sum()).bit_length()
    digits = []
    for _ in range(2 * bits // (prime.bit_length() - 1) + 2):
        digits.append((inverse @ (right % prime).astype(np.int64) % prime).astype(object))
        right = (right - np.add.reduceat(entry * digits[-1][place], starts[:-1])) // prime
    base, modulus = prime, prime ** len(digits)
    while len(digits) > 1:  # Joined in pairs, so that few products are long.
        joined = zip_longest(digits[::2], digits[1::2], fillvalue=0)
        digits = [low + base * high for low, high in joined]
        base *= base
    tops, bottom = digits[0], 1
    while len(unread := np.flatnonzero(abs(tops) >> bits)):
        factor = _denominator(tops[unread[0]] % modulus, modulus, bits)
        tops, bottom = (tops * factor + modulus // 2) % modulus - modulus // 2, bottom * factor
    return tops, bottom


def _modular_inverses(lengths: Ints, columns: Ints, entries: Numbers) -> Iterator[tuple[int, Any]]:
    """Yield primes with A's inverse modulo each."""
    size = len(lengths)
    for prime in PRIMES:
        rows = np.eye(size, 2 * size, size, dtype=np.int64)
        rows[np.repeat(np.arange(size), lengths), columns] = entries % prime
        for s in range(size):
            factors = rows[:, s] % prime
            if not factors[s]:  # No true pivot of I − γG is 0, so another prime will do.
                break
            pivot_row = rows[s] % prime * pow(int(factors[s]), -1, prime) % prime
            used = np.flatnonzero(factors)
            rows[used] -= np.outer(factors[used], pivot_row)
            rows[s] = pivot_row
        else:
            yield prime, rows[:, size:] % prime


def _denominator(residue: int, modulus: int, bits: int) -> int:
    """Return the denominator of the one short fraction with this residue, by Euclid's algorithm."""
    before, factor_before, factor = modulus, 0, 1
    while residue >> bits:
        quotient, remainder = divmod(before, residue)
        before, residue = residue, remainder
        factor_before, factor = factor, factor_before - quotient * factor
    return abs(factor)
