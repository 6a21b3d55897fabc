"""Part of an MDP as an MDP of its own, so that the same solvers can answer a side question."""

import numpy as np

from sspkit.basics import Bools, Floats, Ints, checks
from sspkit.basics.arrays import entries_of, offsets
from sspkit.model import MDP, Pairs, States


def submodel(
    mdp: MDP, kept: Bools, values: Floats, weights: Floats | None = None
) -> tuple[MDP, Ints]:
    """Keep some pairs. Any other state that they lead to becomes a terminal, with its value.

    With ``weights``, each outcome's chance is multiplied by its next state's weight and the rows
    are scaled back to 1. Without them, there are no rewards. The states with kept pairs come
    first, in their order, and so do those pairs: their old numbers are returned too.
    """
    given, origin = mdp.pairs, np.flatnonzero(kept)
    entries, pair = entries_of(given.first_outcome, origin)
    chances = given.probability[entries]
    if weights is not None:
        chances = checks.as_floats(chances) * weights[given.next_state[entries]]
        entries, pair, chances = entries[chances > 0], pair[chances > 0], chances[chances > 0]
        chances /= np.bincount(pair, chances)[pair]
    following, counts = given.next_state[entries], np.bincount(mdp.table.pair_state[origin])
    inner, reached = np.flatnonzero(counts), np.bincount(following, minlength=len(values)) > 0
    reached[inner] = False
    ends = np.flatnonzero(reached)
    states, number = np.append(inner, ends), np.empty(len(values), dtype=np.int32)
    number[states], ones = np.arange(len(states)), np.ones(len(ends), dtype=int)
    pairs = Pairs(
        action_names=given.action_names,
        first=offsets(np.append(counts[inner], ones)),
        action=np.append(given.action[origin], -ones),
        first_outcome=offsets(np.append(np.bincount(pair), ones)),
        next_state=number[np.append(following, ends)],
        probability=np.append(chances, ones),
        reward=0.0 if weights is None else np.append(given.reward_of(entries), 0 * ones),
    )
    labels = States([mdp.states[state] for state in states.tolist()])
    terminals = dict(zip(labels[len(inner) :], values[ends].tolist(), strict=True))
    return MDP.from_pairs(labels, pairs, terminals, None), origin
