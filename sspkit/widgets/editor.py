"""A control whose value is a floor plan, edited a cell at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import ipywidgets
import numpy as np
import traitlets

from sspkit.model import Cell, GridStates, Map, listed
from sspkit.plots.style import literal
from sspkit.widgets.controls import choice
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


class GridEditor(ipywidgets.VBox):  # type: ignore[misc]
    """A grid of buttons, one for each cell. Click one, or Tab to it and press Enter, to paint it.

    Painting a cell again undoes it. A start, goal or hole cannot be painted over unless its own
    brush is on offer.

    Parameters
    ----------
    plan
        A map or its text, to begin from.
    brushes
        Any of "block", "wall right", "wall below", "start", "goal" and "hole".
    label
        What stands above the grid.

    Attributes
    ----------
    value
        The present map, for `worlds.maze` or `worlds.navigation`. A map or text may be assigned.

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
        return tuple(other for other in cells if other != cell) + (cell,) * (kind == own)

    free = plan.free.copy()
    free[cell] = kind != "block"
    start = cell if kind == "start" else None if plan.start == cell else plan.start
    goals, holes = updated(plan.goals, "goal"), updated(plan.holes, "hole")
    return replace(plan, free=free, start=start, goals=goals, holes=holes)
