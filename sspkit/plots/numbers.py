"""How pictures and their sentences write and round numbers."""

import math


def number(value: float, decimals: int = 2) -> str:
    """Return a number for a cell. One that is not 0 never reads as 0.

    Examples
    --------
    >>> [number(x) for x in (-1.236, 0, 0.0004, -math.inf, 2.5e7)]
    ['−1.24', '0', '4e−4', '−∞', '2e7']
    """
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "−∞"
    text = f"{value:.{decimals}f}" if value else "0"
    if value and (float(text) == 0 or abs(value) >= 1e6):
        digit, exponent = f"{value:.0e}".split("e")
        text = f"{digit}e{int(exponent)}"
    return text.replace("-", "−")


def percent(chance: float) -> str:
    """Return a probability as a percentage that reads 0% or 100% only if it is."""
    if 0 < chance < 0.001 or 0.999 < chance < 1:
        return "under 0.1%" if chance < 0.5 else "over 99.9%"
    return f"{chance:.1%}".replace(".0%", "%")


def rounded_up(value: float) -> float:
    """Return the next round number. Round limits hold still while a slider moves."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(m * power for m in (1, 1.2, 1.5, 2, 3, 4, 6, 8, 10, 15) if m * power >= value)
