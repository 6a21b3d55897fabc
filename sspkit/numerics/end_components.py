"""Where an episode can end, and where it can go round for ever, whatever the numbers are."""

from itertools import count

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Bools, Floats, Ints, progress
from sspkit.basics.arrays import entries_of, offsets
from sspkit.chain.graph import steps_from, surely_reaches
from sspkit.model import Table


def steps_to(table: Table, targets: Bools, allowed: Bools | None = None) -> Floats:
    """Return the fewest steps to a target by the allowed pairs, and inf where there is no way."""
    return steps_from(table.successors(allowed).T.tocsr(), targets)


def ends_surely(table: Table, chosen: Ints) -> Bools:
    """Mark the states from which the chosen pairs end the episode with probability 1."""
    return surely_reaches(table.transitions[chosen], table.terminal) | table.terminal


def sure_endings(table: Table, allowed: Bools, ends: Bools) -> tuple[Bools, Floats]:
    """Find how to reach ``ends`` with probability 1, using only the allowed pairs.

    Returns the pairs that keep that possible, and the fewest steps to an end by those pairs,
    which is inf for a state that has no such way.
    """
    # Staying put never helps, and would hide that a state has run out of real choices.
    usable = allowed & ~ends[table.pair_state] & ~_stays_put(table)
    for _ in progress(count(), "finding dead ends"):
        steps = steps_to(table, ends, usable)
        lost = np.isinf(steps)
        usable &= ~lost[table.pair_state]
        if not (usable & leads_into(table, lost)).any():
            break
        _drop_routes_into(table, lost, usable)
    return usable, steps


def end_components(table: Table, allowed: Bools) -> tuple[Bools, Ints]:
    """Find the sets of states that the allowed pairs can circle in for ever.

    Returns the pairs that stay inside such a maximal end component, and a group number for each
    state, which the states of a component share.
    """
    allowed = allowed & ~table.terminal[table.pair_state]
    stays = _stays_put(table)
    inside = allowed & ~stays
    for _ in progress(count(), "finding end components"):
        _drop_routes_into(table, ~table.any_pair(inside), inside)
        if not inside.any():
            return allowed & stays, np.arange(table.size)
        _, group = csgraph.connected_components(table.successors(inside), connection="strong")
        leaves = leaves_group(table, inside, group)
        if not leaves.any():
            break
        inside &= ~leaves
    return inside | (allowed & stays), group


def leaves_group(table: Table, among: Bools, group: Ints) -> Bools:
    """Mark those of some pairs that may lead out of their own state's group."""
    pairs = np.flatnonzero(among)
    entries, place = entries_of(table.transitions.indptr, pairs)
    own = group[table.pair_state[pairs]][place]
    return table.marked(pairs[place[group[table.transitions.indices[entries]] != own]])


def merged(table: Table, inside: Bools, group: Ints) -> tuple[Table, Ints]:
    """Make one state of each group, with its members' pairs but for those that stay inside.

    Also returns the old number of each pair. No value falls, since moving within a group has
    become free; and if that was free already, no value changes.
    """
    origin = np.flatnonzero(~inside)
    owner = group[table.pair_state[origin]]
    origin = origin[np.argsort(owner, kind="stable")]
    member = np.unique(group, return_index=True)[1]
    merging = sparse.csr_array((np.ones(table.size), group, np.arange(table.size + 1)))
    rows = table.transitions[origin] @ merging
    rows.sum_duplicates()
    by_pair = table.rewards[origin], table.cancelled[origin]
    by_state = table.terminal[member], table.terminal_values[member]
    return Table(offsets(np.bincount(owner)), rows, *by_pair, *by_state), origin


def ending_choice(table: Table, allowed: Bools, scores: Floats | Bools) -> Ints:
    """Choose an allowed pair for each state: the best scored, unless only another can end."""
    chosen = table.best_pairs(np.where(allowed, scores, -np.inf))
    ends = ends_surely(table, chosen)
    if ends.all():
        return chosen
    usable, steps = sure_endings(table, allowed, ends)
    # A usable pair that may come a step nearer is enough to end. Take the one that gains most.
    following = steps[table.transitions.indices]
    nearest = np.minimum.reduceat(following, table.transitions.indptr[:-1])
    advances = usable & (nearest < steps[table.pair_state])
    mended = table.best_pairs(np.where(advances, nearness(table, steps), -np.inf))
    return np.where(table.any_pair(advances), mended, chosen)


def unreached_last(steps: Floats) -> Floats:
    """Replace inf by one step more than the furthest state that has a way."""
    known = np.isfinite(steps)
    return np.where(known, steps, steps[known].max(initial=0) + 1)


def nearness(table: Table, steps: Floats) -> Floats:
    """Score each pair by how few steps are left after it, on average."""
    # Rounded, so that mirror images score the same and the first of them wins.
    scores: Floats = (table.transitions @ -unreached_last(steps)).round(6)
    return scores


def leads_into(table: Table, states: Bools) -> Bools:
    """Mark the pairs that may lead to one of these states."""
    risky: Bools = table.transitions @ states.astype(float) > 0
    return risky


def _stays_put(table: Table) -> Bools:
    first, following = table.transitions.indptr, table.transitions.indices
    stays: Bools = (np.diff(first) == 1) & (following[first[:-1]] == table.pair_state)
    return stays


def _drop_routes_into(table: Table, lost: Bools, pairs: Bools) -> None:
    """Unmark the pairs that may lead to a lost state. A state left with none is lost as well."""
    had = table.any_pair(pairs)
    pairs &= ~leads_into(table, lost)
    newly_lost = np.flatnonzero(had & ~table.any_pair(pairs)).tolist()
    if not newly_lost:
        return
    # One state at a time: along a chain, array operations would each find just one more.
    kept = np.flatnonzero(pairs)
    arrivals, owners = table.transitions[kept].T.tocsr(), table.pair_state[kept]
    left = np.bincount(owners, minlength=table.size).tolist()
    first, owner, alive = arrivals.indptr.tolist(), owners.tolist(), [True] * len(kept)
    for state in newly_lost:  # The list grows as it is read.
        for pair in arrivals.indices[first[state] : first[state + 1]].tolist():
            if alive[pair]:
                alive[pair] = False
                left[owner[pair]] -= 1
                if not left[owner[pair]]:
                    newly_lost.append(owner[pair])
    pairs[kept] = alive
