"""Time the widgets and the plots: ``python tests/benchmarks/sliders.py [growth] [names]``.

The plain run executes each lecture, and moves every control of its widgets to values that it has
not had. It gives the processor time of a move, solve included. The target is under 100 ms.

``growth`` times each widget and plot at its lecture's size, with ten times the cells, and on
300×300. Other words pick the rows whose names hold them.
"""

import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", TQDM_DISABLE="1")

import gc
import signal
from functools import cache, partial
from statistics import median
from time import process_time

import lecture_runner
import matplotlib.pyplot as plt
import numpy as np
import sympy
from course_files import LECTURES
from IPython.core.pylabtools import print_figure
from timing import in_words

import sspkit as ssp
from sspkit import plots, widgets, worlds
from sspkit.course.notebook_files import read_notebook

#: The rows and columns of a grid, given those of its lecture's.
SIZES = {
    "lecture": lambda rows, columns: (rows, columns),
    "ten times": lambda rows, columns: (round(rows * 10**0.5), round(columns * 10**0.5)),
    "300×300": lambda rows, columns: (300, 300),
}
MOST_SECONDS = 20
WEIGHTS = {"up": 1, "down": 2, "left": 1, "right": 2}
FORWARD = {"left": 1, "right": 1, "forward": 3}
BUMP = [((1, 1, 3), "forward"), ((2, 1, 0), "forward")]


def floor_plan(rows, columns):
    return "\n".join(
        ["S".ljust(columns, "."), *["." * columns] * (rows - 2), "G".rjust(columns, ".")]
    )


@cache
def maze(size):
    if size is SIZES["lecture"]:
        return worlds.maze(worlds.read_map(ssp.data_path("maze-5x5.txt")))
    return worlds.maze(floor_plan(*size(5, 5)))


def leaning(size):
    return maze(size), ssp.Policy.weighted(maze(size), WEIGHTS)


def grid(size):
    return worlds.navigation(*size(5, 8))


def room(size):
    mdp = worlds.empty_room(size(8, 8)[0])
    return mdp, ssp.Policy.weighted(mdp, FORWARD)


def cliff(size):
    rows, columns = size(4, 8)
    plan = "\n".join([*["." * columns] * (rows - 1), "S" + "H" * (columns - 2) + "G"])
    return worlds.maze(plan, 0.2), (rows - 1, columns - 1), min(5 * columns, 200)


def hall(size, noise=0):
    """A hall with a triangle of paint across the short way, and the pairs in the paint."""
    rows, columns = size(4, 7)
    mdp = worlds.maze(
        "\n".join(["S" + "." * (columns - 2) + "G", *["." * columns] * (rows - 1)]), noise
    )
    painted = [(r, c) for r in range(rows - 1) for c in range(r + 1, columns - r - 1)]
    return mdp, [(cell, action) for cell in painted for action in mdp.actions(cell)]


def resolvent_explorer(size):
    count, (p, q) = min(size(3, 3)[0], 30), sympy.symbols("p q")
    G = sympy.zeros(count)
    for i in range(count):
        onward = q if i % 2 else p
        G[i, i], G[i, (i + 1) % count] = 1 - onward, onward
    return widgets.resolvent_explorer(ssp.Chain(G), 0, count - 1, {p: 0.5, q: 0.25})


def recursion_explorer(size):
    count = size(8, 8)[0]
    ledger = [[0.5**j / count for j in range(k + 1)] for k in range(count)]
    ledgers = {"printed": [row[:1] for row in ledger], "mended": ledger}
    return widgets.recursion_explorer(ledgers, [sum(row) for row in ledger])


def deadline_explorer(size):
    mdp, goal, longest = cliff(size)
    rivals = {f"leaning {n}": ssp.Policy.weighted(mdp, WEIGHTS | {"right": n}) for n in (2, 4, 8)}
    return widgets.deadline_explorer(mdp, goal, rivals, longest)


WIDGETS = {
    "chain_explorer": lambda size: widgets.chain_explorer(maze(size), WEIGHTS),
    "mass_explorer": lambda size: widgets.mass_explorer(*leaning(size)),
    "resolvent_explorer": resolvent_explorer,
    "recursion_explorer": recursion_explorer,
    "duration_explorer": lambda size: widgets.duration_explorer(maze(size), WEIGHTS),
    "backup_explorer": lambda size: widgets.backup_explorer(**sides(size)),
    "sweep_explorer": lambda size: widgets.sweep_explorer(grid(size)),
    "navigation_explorer": lambda size: widgets.navigation_explorer(**sides(size)),
    "sparse_episode_explorer": lambda size: widgets.sparse_episode_explorer(*room(size)),
    "hit_explorer": lambda size: widgets.hit_explorer({"a": BUMP, "b": BUMP[:1]}, size(8, 8)[0]),
    "deadline_explorer": deadline_explorer,
    "budget_explorer": lambda size: widgets.budget_explorer(*hall(size), largest=5),
    "learning_explorer": lambda size: widgets.learning_explorer(*hall(size, 0.1)),
    "maze_designer": lambda size: widgets.maze_designer(floor_plan(*size(5, 8))),
}


def sides(size):
    return dict(zip(("rows", "cols"), size(5, 8), strict=True))


@cache
def solved(size):
    return ssp.value_iteration(grid(size), 0.9)


def route(size):
    rows, columns = maze(size).layout.map.shape
    return [(0, c) for c in range(columns)] + [(r, columns - 1) for r in range(1, rows)]


@cache
def episode(size):
    return ssp.sparse_cost_episode(*room(size), horizon=32 * size(8, 8)[0], rng=0)


@cache
def episodes(size):
    return ssp.sparse_cost_episodes(
        *room(size), 1000, horizon=32 * size(8, 8)[0], rng=0, support=BUMP
    )


def law(size):
    return ssp.hit_distribution(*room(size), BUMP, 32)


def budget_route(size):
    mdp, support = hall(size)
    return partial(plots.budget_route, ssp.constrained_plan(mdp, support, 3), support)


def numbers(size):
    return (0.99 ** np.arange(np.prod(size(4, 5)))).tolist()


#: Each gives a function that draws. What it is given is made first, and is not timed.
PLOTS = {
    "world": lambda size: partial(plots.world, maze(size)),
    "heat_map": lambda size: partial(plots.heat_map, solved(size).mdp, solved(size).values),
    "arrows": lambda size: partial(plots.arrows, *leaning(size)),
    "paths": lambda size: partial(plots.paths, maze(size), [route(size)]),
    "marks": lambda size: partial(plots.marks, maze(size), list(maze(size).states)[::3]),
    "chain_on_grid": lambda size: partial(plots.chain_on_grid, ssp.induced_chain(*leaning(size))),
    "chain_graph": lambda size: partial(plots.chain_graph, ssp.Chain(np.eye(size(3, 3)[0]))),
    "chain_matrix": lambda size: partial(plots.chain_matrix, ssp.induced_chain(*leaning(size))),
    "mdp_graph": lambda size: partial(plots.mdp_graph, worlds.maze(floor_plan(*size(2, 3)))),
    "episodes": lambda size: partial(
        plots.episodes, maze(size), ssp.simulate(*leaning(size), 20, keep=True, rng=0)
    ),
    "duration": lambda size: partial(plots.duration, ssp.episode_duration(*leaning(size))),
    "sequences": lambda size: partial(plots.sequences, {"a": numbers(size), "b": numbers(size)}),
    "partial_sums": lambda size: partial(plots.partial_sums, np.exp, numbers(size), [2, 19]),
    "running_total": lambda size: partial(plots.running_total, numbers(size)),
    "renewal_bars": lambda size: partial(
        plots.renewal_bars, [[0.01] * k for k in range(1, size(6, 6)[0] + 1)]
    ),
    "action_outcomes": lambda size: partial(plots.action_outcomes, grid(size), (1, 1), "S"),
    "action_values": lambda size: partial(plots.action_values, solved(size), (1, 1)),
    "best_moves": lambda size: partial(plots.best_moves, solved(size)),
    "convergence": lambda size: partial(
        plots.convergence, ssp.sweeps(solved(size).mdp, 0.9), solved(size)
    ),
    "support_marks": lambda size: partial(plots.support_marks, *hall(size)),
    "cost_trajectory": lambda size: partial(plots.cost_trajectory, room(size)[0], episode(size)),
    "cost_impulses": lambda size: partial(plots.cost_impulses, episode(size)),
    "cumulative_cost": lambda size: partial(plots.cumulative_cost, episode(size)),
    "hit_counts": lambda size: partial(plots.hit_counts, episodes(size)),
    "hit_timing": lambda size: partial(plots.hit_timing, episodes(size)),
    "steps_and_hits": lambda size: partial(plots.steps_and_hits, episodes(size)),
    "support_occupancy": lambda size: partial(plots.support_occupancy, law(size)),
    "deadline_map": lambda size: partial(plots.deadline_map, ssp.deadline_plan(*cliff(size))),
    "on_time": lambda size: partial(plots.on_time, ssp.deadline_plan(*cliff(size))),
    "trade_off": lambda size: partial(plots.trade_off, list(enumerate(numbers(size)))),
    "budget_route": budget_route,
    "learning_curve": lambda size: partial(
        plots.learning_curve, ssp.q_learning(hall(SIZES["lecture"])[0], 500, size(10, 10)[0], rng=0)
    ),
}


def seconds(work):
    began = process_time()
    work()
    return process_time() - began


def moves(control, count):
    """Functions that each give a control a new value, as a key press or a click would."""
    if isinstance(control, widgets.GridEditor):
        cells = [(1, column) for column in range(1, control.value.shape[1])]
        return [partial(control.paint, cell) for cell in cells[:count]]
    if hasattr(control, "options"):
        values = [value for _, value in control.options if value != control.value]
    elif isinstance(control.value, bool):
        values = [not control.value]
    else:
        slider = getattr(control, "slider", control)
        ladder = np.arange(slider.min, slider.max + slider.step / 2, slider.step).round(9)
        values = sorted(ladder.tolist(), key=lambda value: abs(value - slider.value))[1:]
    return [partial(setattr, control, "value", value) for value in values[:count]]


def lecture_moves(name, lecture):
    cells = enumerate(read_notebook(lecture).cells)
    known = explorers()
    ran = lecture_runner.run(
        {n: c.source for n, c in cells if c.cell_type == "code"}, lecture.parent
    )
    if ran[-1].error:
        raise RuntimeError(ran[-1].error)
    times = {}
    for number, widget in enumerate(explorers() - known):
        first = widget.settings
        for label, control in widget.controls.items():
            times[number, label] = median(map(seconds, moves(control, 5)))
            widget.set(**first)
    worst = max(times, key=times.get)
    return [name, in_words(median(times.values())), f"{worst[1]}: {in_words(times[worst])}"]


def explorers():
    return {thing for thing in gc.get_objects() if isinstance(thing, widgets.Explorer)}


def widget_time(make, size):
    began = process_time()
    widget = make(size)
    opening, first, slowest = process_time() - began, widget.settings, 0
    if "no answer" in widget.sentence:
        raise ValueError(widget.sentence)
    for control in widget.controls.values():
        slowest = max(slowest, median(map(seconds, moves(control, 3 if opening < 1 else 1))))
        if opening < 1:
            widget.set(**first)
    return f"{in_words(opening)} to open, {in_words(slowest)} a move"


def plot_time(prepare, size):
    draw = prepare(size)
    taken = seconds(lambda: print_figure(draw().figure))
    plt.close("all")
    return in_words(taken)


def give_up(*_):
    raise TimeoutError


def growth(measure, name, make):
    cells = [name]
    signal.signal(signal.SIGPROF, give_up)
    for size in SIZES.values():
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            cells.append(measure(make, size))
        except ValueError:
            cells.append("refused")
        except TimeoutError:
            cells.append(f"stopped after {MOST_SECONDS} s")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return cells


def table(heading, row, cases, words):
    print("\n| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for name, make in cases.items():
        if not words or any(word in name for word in words):
            print("| " + " | ".join(row(name, make)) + " |", flush=True)


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "growth"]
    if "growth" in sys.argv:
        plot_time(PLOTS["world"], SIZES["lecture"])  # Load the fonts.
        table(["plot", *SIZES], partial(growth, plot_time), PLOTS, words)
        table(["widget", *SIZES], partial(growth, widget_time), WIDGETS, words)
    else:
        lectures = {lecture.stem: lecture for lecture in LECTURES}
        table(["lecture", "a move", "the slowest control"], lecture_moves, lectures, words)
