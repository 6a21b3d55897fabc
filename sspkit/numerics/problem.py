"""An MDP at a discount, made fit to solve: dead ends set aside, and free loops merged."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from sspkit.basics import Bools, Floats, Ints, checks
from sspkit.basics.arrays import offsets
from sspkit.chain.graph import search_tree
from sspkit.model import MDP, States, StateValues, Table, require_mdp
from sspkit.numerics.end_components import (
    end_components,
    ending_choice,
    leads_into,
    merged,
    nearness,
    steps_to,
    sure_endings,
)
from sspkit.numerics.error_bounds import ResidualBound
from sspkit.numerics.exact import MOST_EXACT_STATES, Exact, exact_outcomes
from sspkit.numerics.improvement import EndlessReward, improve_fully
from sspkit.numerics.rounded import Arithmetic, Rounded


class Problem:
    """What every planner starts from. Below discount 1 its table is the MDP's own.

    With ``any_rewards`` it does nothing that depends on the rewards, so every state stays apart.

    Attributes
    ----------
    table
        The table to solve. At discount 1 some policy ends from each of its states.
    origin, group
        For each of its pairs, the MDP's number for it; and for each state of the MDP, its own.
    dead
        The states whose value is −inf. The table holds them as terminals that nothing leads to.
    can_end
        The states with some path to a terminal, which a dead end may have too.
    free_loops
        The MDP's pairs that stay inside a free end component, which the table has as one state.
    """

    def __init__(self, mdp: MDP, discount: float, any_rewards: bool = False) -> None:
        self.mdp, self.table, self.shortcut = require_mdp(mdp), mdp.table, mdp.shortcut
        self.discount = checks.between_0_and_1("discount", discount)
        if max(abs(self.table.rewards).max(), abs(self.table.terminal_values).max()) > 1e200:
            raise ValueError("a reward is beyond 1e200, where a value soon overflows; rescale them")
        self.origin: Ints = np.arange(len(self.table.rewards))
        self.group: Ints = np.arange(self.table.size)
        self.dead, self.free_loops = self.group < 0, np.zeros(len(self.origin), dtype=bool)
        self.can_end = ~self.dead
        if self.discount == 1:
            self._cut_off_dead_ends()
        if self.discount == 1 and not any_rewards:
            refuse_paying_cycles(mdp.table, self.dead, mdp.states)
            if not self.bound.has_formula:
                self._merge_free_loops()

    def _cut_off_dead_ends(self) -> None:
        table, self.dead = self.table, np.isinf(self.layers[0])
        self.can_end = ~self.dead
        if not self.dead.any():
            return
        if (leads_into(table, self.dead) & ~self.dead[table.pair_state]).any():
            self.dead = np.isinf(sure_endings(table, self.origin >= 0, table.terminal)[1])
            kept = np.flatnonzero(~leads_into(table, self.dead) | self.dead[table.pair_state])
            self._reduce(table.only(kept), kept)
        # The worst real terminal's value, so that a dead end never passes for the best way out.
        filler = table.terminal_values[table.terminal].min() if table.terminal.any() else 0
        values = np.where(self.dead, filler, table.terminal_values)
        self.table = replace(
            self.table, terminal=table.terminal | self.dead, terminal_values=values
        )
        vars(self).pop("bound", None)

    def _merge_free_loops(self) -> None:
        inside, group = end_components(self.table, self.table.rewards == 0)
        if inside.any():
            self.free_loops[self.origin[inside]], self.group = True, group
            self._reduce(*merged(self.table, inside, group))

    def _reduce(self, table: Table, origin: Ints) -> None:
        self.table, self.origin, self.shortcut = table, self.origin[origin], None
        for stale in "bound", "layers":
            vars(self).pop(stale, None)

    @cached_property
    def bound(self) -> ResidualBound:
        """What a backup proves on this table."""
        return ResidualBound(self.table, self.discount)

    @cached_property
    def layers(self) -> tuple[Floats, Ints]:
        """How many steps each state is from the best way to end, and a state one step nearer."""
        table, cost = self.table, self.bound.least_cost
        # A worse terminal counts as so many steps further off.
        shortfall = self.bound.best_end - table.terminal_values[table.terminal]
        furthest = 2 * table.size**0.5 + 10
        delays = np.ceil(shortfall / cost) if cost > 0 else furthest * (shortfall > 0)
        graph = table.successors().T.tocsr()
        return search_tree(graph, table.terminal, delays.clip(0, furthest).astype(int))

    def progress_made(self) -> Floats:
        """Score each pair by how near to the best way to end it leads."""
        return nearness(self.table, self.layers[0])

    def first_policy(self, scores: Floats) -> Ints:
        """Return the best scored pairs, mended at discount 1 wherever they would never end."""
        if self.discount < 1:
            return self.table.best_pairs(scores)
        return ending_choice(self.table, self.origin >= 0, scores)

    def greedy(
        self, q: Floats, backed_up: Floats, values: Floats, errors: Floats
    ) -> tuple[Ints, Bools]:
        """Return a policy that is greedy to within the residual, and the pairs that may be best."""
        table, shortfall = self.table, backed_up.take(self.table.pair_state) - q
        near = shortfall <= self.bound.residual(values, backed_up)
        if np.count_nonzero(near) == table.size:
            policy = table.first_of(near)
        else:  # Where a discount hides the goal, the policy should still head for it.
            policy = table.best_pairs(np.where(near, self.progress_made(), -np.inf))
        return policy, shortfall <= 2 * errors.max()

    def arithmetics(self) -> Iterator[Arithmetic]:
        """Yield floats, and then fractions if the table is small enough for them."""
        yield Rounded(self.table, self.discount)
        if self.table.size <= MOST_EXACT_STATES:
            group = self.group.tolist()
            listed = (exact_outcomes(self.mdp.pairs, pair) for pair in self.origin.tolist())
            outcomes = [[(p, group[s], r) for p, s, r in each] for each in listed]
            yield Exact(self.table, self.discount, outcomes)

    def labelled(self, values: Floats) -> StateValues:
        """Return values of the table by the MDP's labels, with −inf put back."""
        return StateValues(self.mdp.states, np.where(self.dead, -np.inf, values[self.group]))

    def in_the_mdp(self, policy: Ints, tied: Bools) -> tuple[Ints, Bools]:
        """Return a policy and the best pairs by the MDP's own numbers."""
        table, chosen, best = self.mdp.table, self.origin[policy], self.free_loops.copy()
        best[self.origin] = tied
        if self.free_loops.any():
            # The rest of a free loop makes for the one state that has the chosen way out.
            exits = table.marked(chosen)
            allowed = exits | (self.free_loops & ~table.any_pair(exits)[table.pair_state])
            steps = steps_to(table, table.terminal, allowed)
            chosen = ending_choice(table, allowed, nearness(table, steps))
        elif self.discount < 1 and table.terminal.any() and tied.sum() > table.size:
            chosen = ending_choice(table, tied, table.marked(chosen))
        return chosen, best


@contextmanager
def naming_endless_rewards(states: States, pair_state: Ints) -> Iterator[None]:
    """Turn an `EndlessReward` into the error that users read."""
    try:
        yield
    except EndlessReward as cycle:
        raise ValueError(
            f"the reward is endless at discount 1: a cycle through state "
            f"{states[pair_state[cycle.pair]]!r} can be kept up for ever with a positive "
            "mean reward a step; use a discount below 1, or lower the rewards on that cycle"
        ) from None


def refuse_paying_cycles(table: Table, dead: Bools, states: States) -> None:
    """Look for a cycle that pays for ever among the dead ends, where no solver will go."""
    if not dead.any() or table.rewards[pairs := dead[table.pair_state]].max() <= 0:
        return
    # Let every state quit for nothing, to a new terminal. Only a paying cycle beats all endings.
    size, kept = table.size + 1, np.flatnonzero(end_components(table, pairs)[0])
    rows = table.transitions[kept]
    rows.resize(len(kept), size)
    quits = sparse.csr_array((np.ones(size), np.full(size, size - 1), np.arange(size + 1)))
    owner, nothing = np.append(np.arange(size), table.pair_state[kept]), np.zeros(size)
    order = np.argsort(owner, kind="stable")
    stoppable = Table(
        offsets(np.bincount(owner)),
        sparse.vstack([quits, rows], format="csr")[order],
        np.append(nothing, table.rewards[kept])[order],
        np.append(nothing, table.cancelled[kept])[order],
        np.arange(size) == size - 1,
        nothing,
    )
    with naming_endless_rewards(states, stoppable.pair_state):
        improve_fully(Rounded(stoppable, discount=1), stoppable.first_pair[:-1])
