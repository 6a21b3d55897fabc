"""The parts from which a homework's checks are declared. See docs/exercises.md."""

from sspkit.course.checking.calling import Case
from sspkit.course.checking.checks import Check
from sspkit.course.checking.compare import Comparison
from sspkit.course.checking.exercises import Experiment, Formula, Function, Written
from sspkit.course.checking.mistakes import Mistake

__all__ = ["Case", "Check", "Comparison", "Experiment", "Formula", "Function", "Mistake", "Written"]
