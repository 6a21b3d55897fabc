"""Models to work on: built from a rule, read from a file, or taken from an environment."""

from sspkit.readers.chain_files import read_chain
from sspkit.readers.environments import from_gymnasium, from_minigrid
from sspkit.readers.map_files import read_map
from sspkit.worlds.compass import navigation, slip_outcomes
from sspkit.worlds.maps import parse_map
from sspkit.worlds.mazes import maze
from sspkit.worlds.racetracks import racetrack
from sspkit.worlds.rooms import empty_room

__all__ = [
    "empty_room",
    "from_gymnasium",
    "from_minigrid",
    "maze",
    "navigation",
    "parse_map",
    "racetrack",
    "read_chain",
    "read_map",
    "slip_outcomes",
]
