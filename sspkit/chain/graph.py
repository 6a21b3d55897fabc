"""Who can reach whom. These answers depend only on which probabilities are not 0."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sspkit.basics import Bools, Floats, Ints, Sparse
from sspkit.basics.arrays import offsets


def _search(graph: Sparse, sources: Bools, delays: Ints | None = None) -> Ints:
    """Return the parents in a breadth-first tree, which are negative for nodes not reached.

    The search runs down a line of added nodes, numbered after the graph's own, and the k-th of
    them points to the sources whose delay is k.
    """
    size, starts = len(sources), np.flatnonzero(sources)
    delays = np.zeros(len(starts), dtype=int) if delays is None else delays
    line = np.arange(delays.max(initial=0) + 1)
    tails, heads = np.append(delays, line[:-1]), np.append(starts, size + line[1:])
    indices = np.concatenate([graph.indices, heads[np.argsort(tails)]], dtype=np.int32)
    added = graph.indptr[-1] + offsets(np.bincount(tails, minlength=len(line)))
    first = np.concatenate([graph.indptr, added[1:]], dtype=np.int32)
    shape = (size + len(line),) * 2
    rooted = sparse.csr_array((np.ones(len(indices)), indices, first), shape=shape)
    parents: Ints = csgraph.breadth_first_order(rooted, size)[1]
    return parents


def search_tree(graph: Sparse, sources: Bools, delays: Ints | None = None) -> tuple[Floats, Ints]:
    """Return the fewest edges from a source to each node, and the node before it on that path.

    Each source may begin late, by its entry in ``delays``. Where there is no path, the distance
    is inf. Such nodes and the sources are their own parents.
    """
    size, parent = len(sources), _search(graph, sources, delays)
    reached = parent >= 0
    ancestor, depth = np.where(reached, parent, size).astype(np.intp), reached.astype(np.int32)
    while (ancestor != size).any():  # Pointer doubling, in log(depth) passes.
        depth += depth.take(ancestor)
        ancestor = ancestor.take(ancestor)
    inner = (reached & (parent < size))[:size]
    distance = np.where(reached, depth - 1.0, np.inf)[:size]
    return distance, np.where(inner, parent[:size], np.arange(size))


def steps_from(graph: Sparse, sources: Bools) -> Floats:
    """Return the fewest edges from any source to each node, and inf where there is no path."""
    return search_tree(graph, sources)[0]


def reachable(graph: Sparse, sources: Bools) -> Bools:
    """Mark the sources and every node that a path leads to from one of them."""
    return _search(graph, sources)[: len(sources)] >= 0


def can_reach(graph: Sparse, targets: Bools) -> Bools:
    """Mark the targets and every node from which a path leads to one of them."""
    return reachable(graph.T.tocsr(), targets)


def surely_reaches(chain: Sparse, targets: Bools) -> Bools:
    """Mark the states from which a chain reaches its absorbing targets with probability 1."""
    hopeless = ~can_reach(chain, targets)
    return ~can_reach(chain, hopeless) if hopeless.any() else ~hopeless


def live_states(graph: Sparse, start: Bools, target: Bools) -> Bools:
    """Mark the states that lie on some way from the start to its first visit to the target."""
    # Send every arrival to an added node, and from there back to the start. The live states
    # are then those on a cycle through that node.
    added = len(start)
    columns = np.where(target[graph.indices], added, graph.indices)
    columns = np.concatenate([columns, np.flatnonzero(start)], dtype=np.int32)
    first = np.concatenate([graph.indptr, [len(columns)]], dtype=np.int32)
    looped = sparse.csr_array((np.ones(len(columns)), columns, first), (added + 1,) * 2)
    looped.sum_duplicates()
    _, part = csgraph.connected_components(looped, connection="strong")
    return np.asarray(part[:added] == part[added])
