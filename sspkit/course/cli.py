"""The ``sspkit`` command. A subcommand's function is imported only to be run, to start quickly."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


def main(argv: Sequence[str] | None = None) -> int:
    """Call a subcommand's function with its options as keywords, and return an exit code."""
    if isinstance(sys.stdout, TextIOWrapper):  # A pipe on Windows lacks most letters, such as Ł.
        sys.stdout.reconfigure(errors="backslashreplace")
    options = vars(_parser().parse_args(argv))
    command, function = options.pop("command"), options.pop("function")
    try:
        resolve_name(f"sspkit.course.{function}")(**options)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print(f"sspkit {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="sspkit", description="A course on stochastic shortest paths.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, function: str, summary: str) -> Callable[..., Any]:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(function=function)
        return subparser.add_argument

    folder = {"type": Path, "metavar": "FOLDER"}
    out = folder | {"help": "where to write (default: %(default)s)"}
    offline = "fetch the scripts with npm now, so that readers need no network"

    add = command("lab", "lab:open_lab", "open the course in JupyterLab")
    usual = "the course you are in, else ./sspkit-course"
    add("folder", nargs="?", **folder, help=f"copy the course here first (default: {usual})")
    add("--no-browser", action="store_true", help="only print the address to open")
    add("--port", type=int, help="the port to serve on")

    add = command("copy", "copies:copy_course", "copy the notebooks and data, overwriting nothing")
    add("folder", **folder, help="where to put them")
    add("--solutions", action="store_true", help="the solutions too (needs a clone)")

    add = command("homework", "sources:write_handouts", "generate handouts from the solutions")
    add("numbers", nargs="*", metavar="NN", help="which ones (default: all)")
    add("--solutions", **folder, help="the sources (default: the clone's)")
    add("--out", **folder, help="where to write (default: homework, beside them)")

    summary = "mark a class's homework, which runs students' code with your own rights"
    add = command("grade", "marking.batch:mark_class", summary)
    add("number", metavar="NN", help="which homework, such as 03")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, a zip or one notebook")
    add("--out", type=Path, default=Path("grades.csv"), help="the marks (default: %(default)s)")
    add("--roster", type=Path, metavar="FILE", help="Canvas's or Moodle's export of the class")
    add("--column", metavar="TITLE", help="the assignment in that export (default: by its number)")
    add("--solutions", **folder, help="the sources (default: the last run's, or else the clone's)")
    limit = "the limit for one {} (default: %(default)s)".format
    add("--timeout", type=float, default=30, metavar="SECONDS", help=limit("statement or check"))
    add("--memory", type=float, default=2000, metavar="MB", help=limit("submission"))
    add("--jobs", type=int, help="submissions at a time (default: one a core, at most 8)")
    add("--seed", type=int, help="of the unseen cases (default: the table's, or else a new one)")

    add = command("book", "publishing.book:build_book", "build the course as a static website")
    add("--out", default=Path("build/book"), **out)
    add("--offline", action="store_true", help=offline)

    add = command("slides", "publishing.slides:build_decks", "turn lectures into slides")
    add("lectures", nargs="*", metavar="LECTURE", help="a number or a path (default: all)")
    add("--out", default=Path("build/slides"), **out)
    add("--offline", action="store_true", help=offline)

    add = command("publish", "publishing.standalone:publish", "make a web folder, as Colab needs")
    add("url", metavar="URL", help="the address at which you will serve it")
    add("--out", default=Path("build/published"), **out)

    add = command("rerun", "notebook_files:rerun", "run notebooks in place, and save them clean")
    add("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    return parser
