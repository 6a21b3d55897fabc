"""Labelled controls for an `Explorer`. Each works from the keyboard, and has a ``value``."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from itertools import product
from typing import Any

import ipywidgets
import numpy as np
import traitlets

from sspkit.basics import checks
from sspkit.model import Cell, GridStates, Map, listed
from sspkit.plots.style import literal
from sspkit.worlds.maps import as_map

BRUSHES = ("block", "wall right", "wall below", "start", "goal", "hole")
#: A grid with more rows or columns is edited by typing a row and a column.
MOST_ROWS, MOST_COLUMNS = 12, 16

_FACES = {"block": ("■", ""), "start": ("S", "info"), "goal": ("G", "success")}
_FACES |= {"hole": ("H", "warning"), "free": (" ", "")}
_STYLE = """<style>.sspkit-editor .widget-gridbox .jupyter-button {
    width: 30px; height: 28px; margin: 0; padding: 0; border: solid #9E9E9E;
    border-width: 0 1px 1px 0; --wall: 3px solid var(--jp-ui-font-color0, black);
}
.sspkit-editor .widget-gridbox .wall_right.jupyter-button { border-right: var(--wall); }
.sspkit-editor .widget-gridbox .wall_below.jupyter-button { border-bottom: var(--wall); }
</style>"""


class Slider(ipywidgets.HBox, ipywidgets.ValueWidget):  # type: ignore[misc]
    """A handle that moves in steps, and a box that holds the exact value.

    A browser rounds a handle to its steps, so the handle only shows where the value lies.
    """

    value: Any = traitlets.Any()

    def __init__(self, label: str, value: float, low: float, high: float, step: float) -> None:
        self.whole = all(isinstance(number, int) for number in (value, low, high, step))
        below, above = low - checks.finite(label, value), value - high
        low -= step * max(0, math.ceil(below / step))
        high += step * max(0, math.ceil(above / step))
        self.label, self.description, self.min, self.step = label, _as_text(label), low, step
        ends = {"min": low, "max": high}
        self.slider = (ipywidgets.IntSlider if self.whole else ipywidgets.FloatSlider)(
            description=self.description, step=step, readout=False, **ends
        )
        self.slider.layout = {"flex": "1 1 auto", "width": "auto"}
        self.slider.style.description_width = "initial"
        self.box = ipywidgets.BoundedIntText(**ends) if self.whole else ipywidgets.FloatText()
        self.box.layout = {"flex": "none", "width": "84px"}
        # Only a screen reader needs the label twice.
        self.box.description, self.box.style.description_width = self.description, "0"
        super().__init__([self.slider, self.box], layout={"width": "420px", "max_width": "98%"})
        self.max, self.value = high, value
        self.slider.observe(self._follow_handle, "value")
        traitlets.dlink((self.box, "value"), (self, "value"))

    @traitlets.validate("value")
    def _valid(self, proposal: Any) -> float:
        if not self.whole:
            return checks.finite(self.label, proposal.value)
        value = checks.whole_number(self.label, proposal.value, int(self.min))
        if value > self.max:
            raise ValueError(f"{self.label} is {value}; it must be from {self.min} to {self.max}")
        return value

    @traitlets.observe("value")
    def _show_value(self, _change: Any) -> None:
        self.box.value = self.value
        if self._nearest_step(self.slider.value) != self._nearest_step(self.value):
            self.slider.value = self._nearest_step(self.value)

    def _follow_handle(self, change: Any) -> None:
        if self._nearest_step(change.new) != self._nearest_step(self.value):
            self.value = self._nearest_step(change.new)

    def _nearest_step(self, value: float) -> Any:
        if value >= self.max:
            return self.max
        steps = round((max(value, self.min) - self.min) / self.step)
        return min(round(self.min + steps * self.step, 12), self.max)


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Slider:
    """Return a slider with a box to type in. Its range grows to take in ``value``.

    If all four numbers are ints, it holds the whole numbers of that range. Otherwise it holds
    any number that is typed or assigned, between its steps or beyond its ends.

    Examples
    --------
    >>> slider("noise", 0.02, 0, 1, step=0.05).value
    0.02
    """
    return Slider(label, value, low, high, step)


def choice(label: str, options: Mapping[str, Any] | Iterable[Any], value: Any = None) -> Any:
    """Return a button for each value, or each of ``{name: value}``; the first is on by default."""
    pairs = list(
        options.items() if isinstance(options, Mapping) else ((str(o), o) for o in options)
    )
    # Not a drop-down list, whose arrow keys JupyterLab takes for moving between cells.
    buttons = ipywidgets.ToggleButtons(description=_as_text(label), options=pairs)
    buttons.style.button_width, buttons.style.description_width = "auto", "initial"
    if value is not None:
        buttons.value = value
    return buttons


def toggle(label: str, value: bool = False) -> Any:
    """Return a check box."""
    return ipywidgets.Checkbox(description=_as_text(label), value=value, indent=False)


class Player(Slider):
    """A slider from 0 to ``max`` with play and stop buttons. ``max`` may be changed later."""

    max: Any = traitlets.Any()

    def __init__(self, label: str, high: int, value: int = 0, milliseconds: int = 400) -> None:
        super().__init__(label, int(value), 0, int(high), 1)
        play = ipywidgets.Play(value=value, max=self.max, interval=milliseconds, show_repeat=False)
        play.layout.flex, self.layout.width = "none", "560px"
        self.children = [self.slider, self.box, play]
        for part in self.children:  # The box brings the value down with its end.
            traitlets.dlink((self, "max"), (part, "max"))
        # Linked in the browser, so that a slow picture cannot drag the player back.
        self._link = ipywidgets.jslink((play, "value"), (self.slider, "value"))

    @traitlets.validate("value")
    def _valid(self, proposal: Any) -> int:
        return int(min(max(proposal.value, 0), self.max))


class GridEditor(ipywidgets.VBox):  # type: ignore[misc]
    """A grid of buttons, one for each cell. Click one, or Tab to it and press Enter, to paint it.

    It begins from ``plan``, a map or its text, under the heading ``label``. Its ``value`` is the
    present map, for `worlds.maze` or `worlds.navigation`; a map or text may be assigned to it.

    The ``brushes`` are any of "block", "wall right", "wall below", "start", "goal" and "hole".
    Painting a cell again undoes it. A start, goal or hole cannot be painted over unless its own
    brush is on offer.

    Examples
    --------
    >>> editor = GridEditor("S..\\n..G", brushes=["block", "goal"])
    >>> editor.paint((0, 1))
    >>> editor.paint((1, 0), "goal")
    >>> editor.value
    <Map: 2×3, 5 free cells, 2 goals, 0 holes>
    """

    value: Any = traitlets.Any()

    def __init__(
        self, plan: str | Map, brushes: Sequence[str] = ("block",), label: str = "Edit the grid"
    ) -> None:
        if not brushes or not set(brushes) <= set(BRUSHES):
            raise ValueError(f"the brushes are {brushes!r}; give a list from {listed(BRUSHES)}")
        self.brushes, self.brush = tuple(brushes), choice(label, brushes)
        self.brush.layout.width, self.brush.style.button_width = "200px", "92px"
        self.buttons: dict[Cell, Any] = {}
        self._shape: tuple[int, int] | None = None
        self._heading = self.brush if len(brushes) > 1 else ipywidgets.Label(literal(label))
        self._style = ipywidgets.HTML(_STYLE, layout={"display": "none"})
        self._last_click: tuple[Cell, str, Map] | None = None
        flow = "row wrap" if len(brushes) > 1 else "column"
        layout = {"margin": "0 16px 6px 0", "flex_flow": flow, "align_content": "flex-start"}
        super().__init__(layout=layout)
        self.add_class("sspkit-editor")
        self.value = plan

    def paint(self, cell: Cell, brush: str | None = None) -> None:
        """Do what a click on the cell does, with the chosen brush or the one named."""
        plan, brush = self.value, brush or self.brush.value
        if brush not in self.brushes:
            raise ValueError(f"there is no brush {brush!r}: they are {listed(self.brushes)}")
        GridStates(np.ones(plan.shape, dtype=bool)).index(cell, "cell")
        if self._last_click and self._last_click[:2] == (cell, brush):
            self.value = self._last_click[2]  # This brings back a start or goal that it displaced.
        elif brush.startswith("wall"):
            side = brush.replace(" ", "_")
            walls = getattr(plan, side).copy()
            walls[cell] ^= True
            self.value = replace(plan, **{side: walls})
        elif (old := _kind(plan, cell)) in (*self.brushes, "free", "block"):
            self.value = _with_kind(plan, cell, "free" if old == brush else brush)
        self._last_click = cell, brush, plan

    @traitlets.validate("value")
    def _as_map(self, proposal: Any) -> Map:
        return as_map(proposal["value"])

    @traitlets.observe("value")
    def _show(self, _change: Any) -> None:
        plan, self._last_click = self.value, None
        if plan.shape != self._shape:
            self._shape, self.buttons = plan.shape, {}
            small = plan.shape[0] <= MOST_ROWS and plan.shape[1] <= MOST_COLUMNS
            cells = (self._grid if small else self._inputs)(*plan.shape)
            self.children = [self._heading, cells, self._style]
        for cell, button in self.buttons.items():
            kind = _kind(plan, cell)
            button.description, button.button_style = _FACES[kind]
            button.tooltip = f"row {cell[0]}, column {cell[1]}: {kind}"
            for side in "wall_right", "wall_below":
                (button.add_class if getattr(plan, side)[cell] else button.remove_class)(side)

    def _grid(self, rows: int, columns: int) -> Any:
        shared = {"style": ipywidgets.ButtonStyle(), "layout": ipywidgets.Layout()}
        for cell in product(range(rows), range(columns)):
            self.buttons[cell] = ipywidgets.Button(**shared)
            self.buttons[cell].on_click(lambda _, cell=cell: self.paint(cell))
        layout = {"grid_template_columns": f"repeat({columns}, 30px)", "padding": "2px"}
        layout["align_content"] = "flex-start"
        return ipywidgets.GridBox(list(self.buttons.values()), layout=layout)

    def _inputs(self, rows: int, columns: int) -> Any:
        self.row, self.column = (
            ipywidgets.BoundedIntText(description=name, max=count - 1, layout={"width": "170px"})
            for name, count in (("row", rows), ("column", columns))
        )
        self.apply = ipywidgets.Button(description="Paint this cell")
        self.apply.on_click(lambda _: self.paint((self.row.value, self.column.value)))
        return ipywidgets.HBox([self.row, self.column, self.apply])


def _kind(plan: Map, cell: Cell) -> str:
    marks = {"goal": plan.goals, "hole": plan.holes, "start": [plan.start]}
    marked = (kind for kind, cells in marks.items() if cell in cells)
    return next(marked, "free") if plan.free[cell] else "block"


def _with_kind(plan: Map, cell: Cell, kind: str) -> Map:
    def updated(cells: tuple[Cell, ...], own: str) -> tuple[Cell, ...]:
        others = tuple(other for other in cells if other != cell)
        return (*others, cell) if kind == own else others

    free = plan.free.copy()
    free[cell] = kind != "block"
    start = cell if kind == "start" else None if plan.start == cell else plan.start
    goals, holes = updated(plan.goals, "goal"), updated(plan.holes, "hole")
    return replace(plan, free=free, start=start, goals=goals, holes=holes)


def _as_text(label: str) -> str:
    reads_html = ipywidgets.__version__.startswith("7.")
    return literal(escape(label) if reads_html else label)
