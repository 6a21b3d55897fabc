"""Other right answers, and wrong ones, for homework 06."""

SWEEP = """
def in_place_sweep(P, R, V, discount, order):
    new = list(V)
    for s in {order}:
        new[s] = max(R[s, a] + {discount} * P[a, s] @ {read} for a in range(len(P)))
    return new
"""
SOLVE = """
def solve(P, R, discount, tolerance):
    V, change = np.zeros(len(R)), None
    while change is None or {error} > tolerance:
        before = V.copy()
        for s in range(len(V)):
            V[s] = {best}(R[s] + discount * P[:, s] @ V)
        change = abs(V - before).max()
    return list(V)
"""
FIXED = """
def solve(P, R, discount, tolerance):
    V = np.zeros(len(R))
    for _ in range({count}):
        before, V = V, (R.T + discount * P @ V).max(axis=0)
        if before.tolist() == V.tolist():  # The rest would change nothing.
            break
    return V
"""
BOUND = "change * discount / (1 - discount)"
BRACKET = """
def bracket(before, after, discount):
    d = after - before
    return [{base} + x * {weight} / (1 - discount) for x in {extremes}]
"""
DEAD_ENDS = """
def dead_ends(successors):
    dead = set()
    for _ in range({rounds}):
        good = {{0}}
        for _ in successors:
            for s, actions in successors.items():
                usable = [to for to in actions.values() if not dead & set(to)]
                if {allowed} and any(good & set(to) for to in usable):
                    good.add(s)
        dead = set(successors) - good
    return sorted(dead)
"""

RIGHT = {
    "sweeps_needed": "sweeps_needed = sp.log(delta / epsilon / (1 - gamma), 1 / gamma)",
    "lottery_value": "lottery_value = (p - p * (1 - p - q) ** k) / (p + q)",
    "in_place_sweep": SWEEP.format(order="order", discount="discount", read="new"),
    "solve": SOLVE.format(error=BOUND, best="max"),
    "three_stops": "three_stops = np.array([87, 146, 179])",
    "bracket": BRACKET.format(base="after", weight="discount", extremes="(min(d), max(d))"),
    "dead_ends": DEAD_ENDS.format(rounds="len(successors)", allowed=True),
}
WRONG = {
    "sweeps_needed": [
        ("off by one", "sweeps_needed = sweeps_needed + 1"),
        ("off by one", "sweeps_needed = sweeps_needed - 1"),
        ("change for error", "sweeps_needed = 1 + sp.log(epsilon / delta) / sp.log(gamma)"),
    ],
    "lottery_value": [
        ("off by one", "lottery_value = lottery_value.subs(k, k + 1)"),
        ("off by one", "lottery_value = lottery_value.subs(k, k - 1)"),
        ("no losing", "lottery_value = 1 - (1 - p) ** k"),
        ("limit", "lottery_value = p / (p + q)"),
    ],
    "in_place_sweep": [
        ("synchronous", SWEEP.format(order="order", discount="discount", read="V")),
        ("order ignored", SWEEP.format(order="range(len(V))", discount="discount", read="new")),
        ("missing discount", SWEEP.format(order="order", discount=1, read="new")),
    ],
    "solve": [
        ("not there yet", SOLVE.format(error="change * 1e-2", best="max")),
        ("tolerance ignored", SOLVE.format(error="change / 1e-9 * tolerance", best="max")),
        *(("tolerance ignored", FIXED.format(count=count)) for count in (10_000, 25_000, 100_000)),
        ("aliased array", SOLVE.format(error=BOUND, best="max").replace(".copy()", "")),
        ("change without its size", SOLVE.format(error=BOUND, best="max").replace("abs(", "(")),
        (
            "integer array",
            SOLVE.format(error=BOUND, best="max")
            .replace("(R))", "(R), int)")
            .replace("list(V)", "V"),
        ),
        ("stopped too soon", SOLVE.format(error="change", best="max")),
        ("minimum", SOLVE.format(error=BOUND, best="min")),
        (
            "zero discount",
            """
            right = solve
            def solve(P, R, d, tolerance):
                threshold = tolerance * (1 - d) / d
                return right(P, R, d, tolerance)
            """,
        ),
    ],
    "three_stops": [
        ("off by one", "three_stops = [86, 145, 178]"),
        ("in place", "three_stops = [51, 73, 96]"),
        ("order", "three_stops = [87, 179, 146]"),
    ],
    "bracket": [
        (
            "symmetric",
            BRACKET.format(base="after", weight="discount", extremes="(-max(abs(d)), max(abs(d)))"),
        ),
        ("off by one", BRACKET.format(base="after", weight=1, extremes="(min(d), max(d))")),
        (None, BRACKET.format(base="before", weight=1, extremes="(min(d), max(d))")),
    ],
    "dead_ends": [
        ("possible for sure", DEAD_ENDS.format(rounds=1, allowed=True)),
        ("too few rounds", DEAD_ENDS.format(rounds=2, allowed=True)),
        (
            "every action",
            DEAD_ENDS.format(rounds="len(successors)", allowed="len(usable) == len(actions)"),
        ),
    ],
}
