"""Supports: the sets of state–action pairs that carry a cost."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from sspkit.basics import Ints, checks
from sspkit.model import MDP, Action, State

Pair: TypeAlias = tuple[State, Action]


def support_pairs(mdp: MDP, support: Iterable[Pair]) -> Ints:
    """Return the rows of the MDP's table that a support names, in order and each once."""
    advice = "give a set or list of pairs, as in [(state, action)]"
    if isinstance(support, str | Mapping) or not isinstance(support, Iterable):
        raise ValueError(f"the support is {checks.shown(support)}; {advice}")
    rows = set()
    for pair in support:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError(f"the support holds {checks.shown(pair)}; {advice}")
        try:
            rows.add(mdp.pair_index(*pair))
        except ValueError as error:
            raise ValueError(f"the support holds {checks.shown(pair)}: {error}; {advice}") from None
    return np.array(sorted(rows), dtype=np.intp)
