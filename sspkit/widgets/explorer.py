"""Controls, a picture and a sentence, joined by one function from settings to the other two."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from html import escape
from io import BytesIO
from itertools import chain, pairwise
from threading import Timer
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, NullLocator, ScalarFormatter
from matplotlib.transforms import Bbox
from PIL import Image
from traitlets import TraitError

from sspkit.basics import checks
from sspkit.model import listed
from sspkit.plots.output import PAGE_DPI, picture_bundle
from sspkit.plots.style import PALETTE, PAPER, SIZE, WIDE, styled
from sspkit.widgets.controls import GridEditor, Player, Slider

#: Inches around each panel's axes, and the extra for a colour bar or a legend below. They are
#: fixed, since laying a figure out takes as long as drawing it.
_LEFT, _RIGHT, _BOTTOM, _TOP, _BAR, _LEGEND = 0.8, 0.2, 0.55, 0.35, 0.75, 0.32
#: A move that takes more seconds than this says that it is under way.
PATIENCE = 0.3
#: The chosen button is otherwise one grey among others, and hard to find in a dark theme.
_STYLE = """<style>.sspkit-explorer .jupyter-button.mod-active {
    background: var(--jp-brand-color1, #1976D2); color: var(--jp-ui-inverse-font-color0, white);
}</style>"""


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """A widget that draws a picture again whenever one of its controls changes.

    Parameters
    ----------
    draw
        ``draw(*axes, **settings)`` plots on empty axes, one for each panel, and returns a
        sentence on what they show. If it raises a ValueError, the message is the sentence.
    controls
        ``{name: control}``. ``draw`` gets each control's value under its name.
    alt
        What the picture is, for a reader who cannot see it.
    panels
        How many axes stand side by side, or a list of their relative widths.
    size
        The picture's width and height in inches.

    Attributes
    ----------
    sentence, png, figure, axes
        What is now shown. The axes are the figure's panels, from left to right.

    Examples
    --------
    >>> from sspkit.widgets.controls import slider
    >>> def draw(ax, p):
    ...     ax.bar(["heads", "tails"], [p, 1 - p])
    ...     return f"The first head takes {1 / p:g} tosses on average."
    >>> coin = Explorer(draw, {"p": slider("heads", 0.5, 0.1, 1, 0.1)}, alt="Two bars")
    >>> coin.set(p=0.2).sentence
    'The first head takes 5 tosses on average.'
    """

    def __init__(
        self,
        draw: Callable[..., str],
        controls: Mapping[str, Any],
        alt: str,
        panels: int | Sequence[float] = 1,
        size: tuple[float, float] | None = None,
    ) -> None:
        widths = [1.0] * panels if isinstance(panels, int) else panels
        size = size or (SIZE if len(widths) == 1 else WIDE)
        self.controls, self.alt, self.sentence, self.png = dict(controls), alt, "", b""
        self.figure = Figure(size, dpi=PAGE_DPI, facecolor=PAPER)
        self.figure.set_layout_engine("none")
        self.axes: list[Axes] = []
        self._draw, self._agg, self._held = draw, FigureCanvasAgg(self.figure), False
        self._edges = np.cumsum([0, *widths]) / sum(widths) * size[0]
        self._width, self._height = (round(inches * PAGE_DPI) for inches in size)
        # An ipywidgets.Image can have no alt text.
        self._picture = ipywidgets.HTML(layout={"margin": "0"})
        self._words = ipywidgets.HTML(layout={"max_width": f"{max(self._width, 880)}px"})
        style = ipywidgets.HTML(_STYLE, layout={"display": "none"})
        box = _arranged(list(self.controls.values()))
        super().__init__([box, self._picture, self._words, style])
        self.add_class("sspkit-explorer")
        for control in self.controls.values():
            control.observe(self._refresh, "value")
        self._refresh()

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each control."""
        return {name: control.value for name, control in self.controls.items()}

    def set(self, **settings: Any) -> "Explorer":
        """Move controls by name, draw once, and return the widget."""
        if unknown := sorted(settings.keys() - self.controls.keys()):
            known = listed(self.controls)
            raise ValueError(f"there is no control {unknown[0]!r}: they are {known}")
        self._held = True
        try:
            for name, value in settings.items():
                self.controls[name].value = value
        except TraitError as error:
            raise ValueError(f"{name} cannot be {checks.shown(value)}: {error}") from None
        finally:
            self._held = False
            self._refresh()
        return self

    def _refresh(self, _change: Any = None) -> None:
        if self._held:
            return
        self._held = True  # The drawing may itself move a control, such as a player's end.
        notice = Timer(PATIENCE, self._say, ["Working…"])
        notice.start()
        try:
            self._clear()
            self.sentence = self._draw(*self.axes, **self.settings)
        except ValueError as error:
            self.sentence = f"These settings have no answer: {str(error).rstrip('.')}."
            for ax in self.axes:  # What was drawn before the error may well explain it.
                if not ax.has_data():
                    ax.set_axis_off()
        finally:
            self._held = False
            notice.cancel()
            notice.join()
            self._say(self.sentence)
        self.png = self._render()
        self._picture.value = (
            f'<img alt="{escape(self.alt)}" width="{self._width}" height="{self._height}" '
            'style="display: block; max-width: 100%; height: auto" decoding="sync" '
            f'src="data:image/png;base64,{b64encode(self.png).decode()}">'
        )

    def _clear(self) -> None:
        # A twin or a figure's colour bar alters its parent, and an axis keeps the names of bars.
        named = any(ax.xaxis.have_units() or ax.yaxis.have_units() for ax in self.axes)
        if named or len(self.figure.axes) != len(self._edges) - 1:
            self.figure.clear()
            self.axes = [styled(self.figure.add_axes((0, 0, 1, 1))) for _ in self._edges[1:]]
        for ax in self.axes:
            _empty(ax)
        self._place()

    def _place(self) -> None:
        width, height = self.figure.get_size_inches()
        for ax, (start, end) in zip(self.axes, pairwise(self._edges), strict=True):
            legend = ax.get_legend()
            below = legend is not None and legend.get_bbox_to_anchor().y1 < ax.bbox.y0
            left, right = start + _LEFT, end - _RIGHT - (_BAR if ax.child_axes else 0)
            bottom = _BOTTOM + (_LEGEND if below else 0)
            top = height - _TOP - 0.2 * ax.get_title().count("\n")
            ax.set_position(Bbox([[left / width, bottom / height], [right / width, top / height]]))

    def _render(self) -> bytes:
        if len(self.figure.axes) == len(self.axes):  # Else the drawing has placed its own.
            self._place()
        buffer, size = self._agg.print_to_buffer()
        file = BytesIO()
        Image.frombuffer("RGBA", size, buffer).convert("RGB").save(file, "png", compress_level=1)
        return file.getvalue()

    def _say(self, words: str) -> None:
        look = "line-height: 1.4; margin: 0"
        self._words.value = f'<p role="status" style="{look}">{escape(words)}</p>'

    def __repr__(self) -> str:
        return self.sentence

    _ipython_display_ = None  # Or ipywidgets 7 would display itself, with no picture.

    def _repr_mimebundle_(self, **_options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Add the present picture and sentence, for a reader who has no kernel."""
        alt = f"{self.alt.rstrip('.')}. {self.sentence}"
        data, metadata = picture_bundle(self.png, self._width, alt, self.sentence)
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return data | {"application/vnd.jupyter.widget-view+json": view}, metadata


def _empty(ax: Axes) -> None:
    """Remove what the axes hold, and undo what plots commonly set.

    `Axes.clear` would add 20 ms to a move, by making the ticks anew. The old ones would be garbage,
    whose collection stalls some moves for 200 ms.
    """
    groups = ax.artists, ax.collections, ax.images, ax.lines, ax.patches, ax.texts, ax.tables
    for artist in filter(None, [ax.get_legend(), *ax.child_axes, *chain(*groups)]):
        artist.remove()
    ax.containers.clear()
    ax.relim()
    ax.set_prop_cycle(color=PALETTE)
    ax.set_axis_on()
    for side, spine in ax.spines.items():
        spine.set_visible(side in ("left", "bottom"))
    for words in ax.title, ax.xaxis.label, ax.yaxis.label:
        words.set_text("")
    ax.set(xscale="linear", yscale="linear", aspect="auto", adjustable="box", anchor="C")
    ax.set_xlim(0, 1, auto=True)
    ax.set_ylim(0, 1, auto=True)
    for axis in ax.xaxis, ax.yaxis:
        axis.set(major_locator=AutoLocator(), major_formatter=ScalarFormatter())
        axis.set_minor_locator(NullLocator())
    if any(tick.label1.get_rotation() for tick in ax.xaxis.majorTicks):
        ax.tick_params(labelrotation=0)


def _arranged(controls: list[Any]) -> Any:
    """Let the simple controls wrap in aligned columns, with any grid editor beside them."""
    editors = [control for control in controls if isinstance(control, GridEditor)]
    simple = [control for control in controls if control not in editors]
    sliders = [control for control in simple if isinstance(control, Slider)]
    longest = max((len(control.label) for control in sliders), default=0)
    for control in sliders:
        control.slider.style.description_width = f"{longest + 1}ch"
        pixels = 450 if isinstance(control, Player) else 280
        control.layout.width = f"calc({longest}ch + {pixels}px)"
    for control in simple:  # Buttons go beside their label, and apart from the next one.
        if isinstance(control, ipywidgets.ToggleButtons):
            control.layout.display, control.layout.margin = "flex", "2px 32px 2px 12px"
    wrapping = {"flex_flow": "row wrap", "align_content": "flex-start"}
    box = ipywidgets.Box(simple, layout=wrapping | {"flex": "1 1 380px"})
    return ipywidgets.Box([*editors, box], layout=wrapping)
