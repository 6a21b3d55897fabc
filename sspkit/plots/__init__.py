"""Pictures. Each plot draws on ``ax``, or on a new figure if that is None, and returns the axes."""

from sspkit.plots.chains import chain_matrix, chain_on_grid
from sspkit.plots.durations import duration
from sspkit.plots.graphs import chain_graph, episodes, mdp_graph
from sspkit.plots.grids import heat_map, world
from sspkit.plots.output import show, show_source, show_table
from sspkit.plots.overlays import arrows, marks, paths
from sspkit.plots.planning import (
    action_outcomes,
    action_values,
    best_moves,
    budget_route,
    convergence,
    deadline_map,
    learning_curve,
    on_time,
    race,
    trade_off,
)
from sspkit.plots.series import partial_sums, renewal_bars, running_total, sequences
from sspkit.plots.sparse_costs import (
    cost_impulses,
    cost_trajectory,
    cumulative_cost,
    hit_counts,
    hit_timing,
    intervals,
    snapshot,
    steps_and_hits,
    support_marks,
    support_occupancy,
)
from sspkit.plots.style import PALETTE, label_axes, legend, panels

__all__ = [
    "PALETTE",
    "action_outcomes",
    "action_values",
    "arrows",
    "best_moves",
    "budget_route",
    "chain_graph",
    "chain_matrix",
    "chain_on_grid",
    "convergence",
    "cost_impulses",
    "cost_trajectory",
    "cumulative_cost",
    "deadline_map",
    "duration",
    "episodes",
    "heat_map",
    "hit_counts",
    "hit_timing",
    "intervals",
    "label_axes",
    "learning_curve",
    "legend",
    "marks",
    "mdp_graph",
    "on_time",
    "panels",
    "partial_sums",
    "paths",
    "race",
    "renewal_bars",
    "running_total",
    "sequences",
    "show",
    "show_source",
    "show_table",
    "snapshot",
    "steps_and_hits",
    "support_marks",
    "support_occupancy",
    "trade_off",
    "world",
]
