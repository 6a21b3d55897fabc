"""Controls, a picture and a sentence, joined by one function from settings to the other two."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from html import escape
from threading import Timer
from typing import Any

import ipywidgets
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from traitlets import TraitError

from sspkit.basics import checks
from sspkit.model import listed
from sspkit.plots.output import PAGE_DPI, picture_bundle
from sspkit.plots.style import figure_size
from sspkit.widgets.canvas import Canvas
from sspkit.widgets.controls import Player, Slider
from sspkit.widgets.editor import GridEditor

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
    sentence, png
        What is now shown.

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
        size = size or figure_size(len(widths))
        self.controls, self.alt, self.sentence, self.png = dict(controls), alt, "", b""
        self._draw, self._canvas, self._held = draw, Canvas(widths, size), False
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

    @property
    def figure(self) -> Figure:
        """The Matplotlib figure, as it was last drawn."""
        return self._canvas.figure

    @property
    def axes(self) -> list[Axes]:
        """The figure's panels, from left to right."""
        return self._canvas.axes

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
            self._canvas.clear()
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
        self.png = self._canvas.png()
        self._picture.value = (
            f'<img alt="{escape(self.alt)}" width="{self._width}" height="{self._height}" '
            'style="display: block; max-width: 100%; height: auto" decoding="sync" '
            f'src="data:image/png;base64,{b64encode(self.png).decode()}">'
        )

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


def _arranged(controls: list[Any]) -> Any:
    """Let the simple controls wrap in aligned columns, with any grid editor beside them."""
    editors = [control for control in controls if isinstance(control, GridEditor)]
    simple = [control for control in controls if control not in editors]
    sliders = [control for control in simple if isinstance(control, Slider)]
    longest = max((len(control.label) for control in sliders), default=0)
    for control in sliders:
        control.slider.style.description_width = f"{longest + 1}ch"
        control.layout.width = (
            f"calc({longest}ch + {450 if isinstance(control, Player) else 280}px)"
        )
    for control in simple:  # Buttons go beside their label, and apart from the next one.
        if isinstance(control, ipywidgets.ToggleButtons):
            control.layout.display, control.layout.margin = "flex", "2px 32px 2px 12px"
    wrapping = {"flex_flow": "row wrap", "align_content": "flex-start"}
    box = ipywidgets.Box(simple, layout=wrapping | {"flex": "1 1 380px"})
    return ipywidgets.Box([*editors, box], layout=wrapping)
