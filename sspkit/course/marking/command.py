"""The options of ``sspkit grade``."""

from argparse import Namespace
from pathlib import Path
from typing import Any


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "grade",
        help="mark a class's homework",
        description="Mark a class's homework. This runs students' code with your own rights.",
    )
    add = parser.add_argument
    add("number", metavar="NN", help="which homework, such as 03")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, a zip or one notebook")
    add("--out", type=Path, default=Path("grades.csv"), help="the marks (default: %(default)s)")
    add("--roster", type=Path, metavar="FILE", help="Canvas's or Moodle's export of the class")
    add("--column", metavar="TITLE", help="the assignment in that export (default: by its number)")
    add(
        "--solutions",
        type=Path,
        metavar="FOLDER",
        help="the homework's sources (default: the last run's, or else the clone's)",
    )
    add(
        "--timeout",
        type=float,
        default=30,
        metavar="SECONDS",
        help="the limit for one statement or one check (default: %(default)s)",
    )
    add(
        "--memory",
        type=float,
        default=2000,
        metavar="MB",
        help="the limit for one submission (default: %(default)s)",
    )
    add("--jobs", type=int, help="submissions at a time (default: one a core, at most 8)")
    add("--seed", type=int, help="of the unseen cases (default: the table's, or else a new one)")
    parser.set_defaults(run=_run)


def _run(args: Namespace) -> int:
    from sspkit.course.marking.batch import mark_class

    mark_class(**{k: v for k, v in vars(args).items() if k not in ("command", "run")})
    return 0
