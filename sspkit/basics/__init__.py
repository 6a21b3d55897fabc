"""What every part needs: array types, checks on input, displays and a progress bar."""

from sspkit.basics import checks
from sspkit.basics.arrays import EPSILON, Bools, Floats, Ints, Numbers, Sparse, read_only
from sspkit.basics.display import counted, html_table, text
from sspkit.basics.waiting import progress
