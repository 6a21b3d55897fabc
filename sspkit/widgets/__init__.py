"""Controls around the pictures of `sspkit.plots`."""

from sspkit.widgets.controls import GridEditor, Player, choice, slider, toggle
from sspkit.widgets.explorer import Explorer
from sspkit.widgets.generating_functions import recursion_explorer, resolvent_explorer
from sspkit.widgets.mazes import chain_explorer, duration_explorer, mass_explorer, maze_designer
from sspkit.widgets.noisy_grid import backup_explorer, navigation_explorer, sweep_explorer
from sspkit.widgets.planning import (
    budget_explorer,
    deadline_explorer,
    learning_explorer,
    search_explorer,
)
from sspkit.widgets.sparse_costs import hit_explorer, sparse_episode_explorer

__all__ = [
    "Explorer",
    "GridEditor",
    "Player",
    "backup_explorer",
    "budget_explorer",
    "chain_explorer",
    "choice",
    "deadline_explorer",
    "duration_explorer",
    "hit_explorer",
    "learning_explorer",
    "mass_explorer",
    "maze_designer",
    "navigation_explorer",
    "recursion_explorer",
    "resolvent_explorer",
    "search_explorer",
    "slider",
    "sparse_episode_explorer",
    "sweep_explorer",
    "toggle",
]
