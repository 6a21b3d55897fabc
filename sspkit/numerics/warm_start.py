"""Quick ways to get near V*. Nothing here is trusted, so the constants affect only speed."""

from functools import partial
from itertools import count

import numpy as np
from scipy import sparse

from sspkit.basics import EPSILON, Floats, Ints, progress
from sspkit.basics.arrays import entries_of, offsets
from sspkit.model import Table
from sspkit.model.table import SpanBackup
from sspkit.numerics.linear import MOST_STATES
from sspkit.numerics.problem import Problem

#: Past this many backups for each state, solving linear systems is the quicker way.
MOST_BACKUPS = 500
#: A window of this many layers for each turn between steps outward is about the cheapest.
LAYERS_PER_TURN = 13


def warm_start(problem: Problem, tolerance: float) -> Floats:
    """Return values to begin with, which use the distance to the end wherever that helps."""
    table, discount, bound = problem.table, problem.discount, problem.bound
    values, live = table.terminal_values.copy(), ~table.terminal
    if bound.least_cost < 0 or live.all() or (discount < 1 and _spreads_fast(table)):
        return values
    steps = problem.layers[0][live]
    # A window needs enough layers to slide over, each large enough to be worth a turn.
    if bound.least_cost and 20 <= steps[np.isfinite(steps)].max(initial=0) <= table.size / 25:
        return _sweep_outward(problem, tolerance)
    cost = bound.least_cost or -table.rewards.mean()
    counted = steps if discount == 1 else (1 - discount**steps) / (1 - discount)
    values[live] = bound.best_end - cost * counted if cost else 0
    return values


def follow(table: Table, policy: Ints, values: Floats, change: Floats, discount: float) -> Floats:
    """Back up only a policy's own pairs for a while, which is far cheaper than backing up all.

    ``change`` is what their first backup does to the values. Each later change is γ G times the
    last, and once they shrink by a steady ratio the rest of that geometric series is added.
    """
    moves = table.transitions[policy]
    moves.data *= discount
    values, enough, has_end = values + change, np.ptp(change) / 20, bool(table.terminal.any())
    for turn in range(1, 41):
        before, change = change, moves @ change
        values += change
        if turn not in (2, 4, 6, 10, 16, 24):  # A look costs as much as a backup.
            continue
        if not has_end:  # Then rows sum to 1, and the part that all states share shrinks by γ.
            if np.ptp(change) <= enough:
                break
            continue
        ratio = change @ before / (before @ before or 1)
        if abs(ratio) < 1 and abs(change - ratio * before).max() <= (1 - ratio) * enough:
            return values + change * (ratio / (1 - ratio))
    return values if has_end else values + change.mean() * discount / (1 - discount)


def is_slow(changes: list[float], size: int) -> bool:
    """Tell from each sweep's change whether to give up. A huge model has only sweeps."""
    patience, shrinking = (8, 20) if size <= MOST_STATES else (200, 1)
    if len(changes) <= patience:
        return False
    # Changes can go on shrinking far below rounding, and prove no more for it.
    return not EPSILON * changes[0] < changes[-1] < changes[-1 - patience] / shrinking


def span_backups(table: Table, order: Ints, discount: float) -> SpanBackup:
    """Return the backup for spans of ``order``, which holds no terminal."""
    pairs, _ = entries_of(table.first_pair, order)
    first = offsets(np.diff(table.first_pair)[order])
    rows, rewards = discount * table.transitions[pairs], table.rewards[pairs]

    def backup(values: Floats, span: slice) -> Floats:
        begin, end = first[span.start], first[span.stop]
        entries = slice(rows.indptr[begin], rows.indptr[end])
        parts = (
            rows.data[entries],
            rows.indices[entries],
            rows.indptr[begin : end + 1] - entries.start,
        )
        q = rewards[begin:end] + sparse.csr_array(parts, (end - begin, table.size)) @ values
        return np.asarray(np.maximum.reduceat(q, first[span] - begin))

    return backup


def _spreads_fast(table: Table) -> bool:
    """Tell whether a few steps lead to far more states than on a grid, so that none is far off."""
    reached = np.flatnonzero(~table.terminal)[-1:]
    for _ in range(5):
        pairs, _ = entries_of(table.first_pair, reached)
        entries, _ = entries_of(table.transitions.indptr, pairs)
        reached = np.unique(table.transitions.indices[entries])
        if len(reached) > 200:
            return True
    return False


def _sweep_outward(problem: Problem, tolerance: float) -> Floats:
    """Sweep, Gauss–Seidel fashion, in a window that slides outward from the best terminal.

    A state's value depends mostly on states nearer the end. So only a band of layers is swept:
    those behind it have settled, and those ahead of it have nothing to learn yet.
    """
    table, discount, best_end = problem.table, problem.discount, problem.bound.best_end
    distance, parent = problem.layers
    layered = np.flatnonzero(np.isfinite(distance) & ~table.terminal)
    layer = distance[layered].astype(np.int32)
    layer = (np.cumsum(np.bincount(layer) > 0, dtype=np.int32) - 1)[layer]
    depth = int(layer.max()) + 1

    # The even layers come first and the odd ones after. The two halves take turns, so that
    # each backup reads values that have just been renewed.
    half = (depth + 1) // 2
    place = layer // 2 + half * (layer % 2)
    order = layered[np.argsort(place.astype(np.min_scalar_type(depth)), kind="stable")]
    first = offsets(np.bincount(place, minlength=2 * half)).tolist()
    backup = (problem.shortcut or partial(span_backups, table))(order, discount)

    def span(parity: int, begin: int, end: int) -> slice:
        base = parity * half
        return slice(first[base + (begin + 1 - parity) // 2], first[base + (end + 1 - parity) // 2])

    # Guesses err on the dear side, or the unswept states would lure the policy outward.
    step_cost = 2 * ((1 - discount) * best_end - table.rewards.mean())
    values = np.where(table.terminal, table.terminal_values, best_end - depth * step_cost)
    rounding = table.rounding * abs(values).max()
    settled = max(tolerance / problem.bound.steps(values).max() / 4, rounding)
    step_reward = (1 - discount) * best_end - step_cost

    back, front, due, budget = 0, -1, 0.0, MOST_BACKUPS * table.size
    for turn in progress(count(), "sweeping"):
        while front < depth and (front <= back or due <= turn):
            front, due = front + 1, min(due, turn) + max(2, (front - back) / LAYERS_PER_TURN)
            ahead = order[span(front % 2, front, min(front + 1, depth))]
            values[ahead] = step_reward + discount * values[parent[ahead]]
        window = span(turn % 2, back, front)
        if window.start == window.stop:
            continue
        states = order[window]
        renewed = backup(values, window)
        if back % 2 == turn % 2:
            oldest = span(back % 2, back, back + 1).stop - window.start
            back += int(abs(renewed[:oldest] - values[states[:oldest]]).max() <= settled)
        values[states] = renewed
        budget -= len(states) + 500  # A turn's own overhead is worth about 500 backups.
        if back == depth or budget < 0:
            break
    return values
