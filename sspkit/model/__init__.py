"""What a problem is: an MDP and a policy, checked when they are made."""

from sspkit.model.layout import Cell, Layout, Map, Step
from sspkit.model.mdp import MDP, require_mdp, support_pairs
from sspkit.model.policy import Policy
from sspkit.model.states import Action, GridStates, Pair, State, States, StateValues, listed
from sspkit.model.table import Pairs, Table
