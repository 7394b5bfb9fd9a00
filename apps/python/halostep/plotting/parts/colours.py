"""The colour scale of a quantity, and its bar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from .choices import Choices
from .ticks import PowerFormatter, SpacedLocator
from .values import Values

HIGHLIGHT_COLOUR = "orangered"
LUMA = [0.299, 0.587, 0.114]
OUTLIERS = 0.005  # the share of the values at either end
ROUNDING = 1e-12


def diverging_map(low: float, high: float) -> Colormap:
    """From red to blue, and white at zero wherever that lies in the range."""
    ends = 0.5 + np.array([low, high]) / (2 * max(-low, high))
    return ListedColormap(matplotlib.colormaps["RdBu"](np.linspace(ends[0], ends[1], 256)))


@dataclass(eq=False)
class Colours:
    """By default the scale is linear and spans the values.

    That of a peaked quantity, such as a field that is singular at its sources, leaves out the
    outliers. It diverges if there are both signs, and is logarithmic if the range is wide.
    """

    choices: Choices
    label: str
    values: Callable[[], Values]
    is_peaked: bool = False
    follows_range: bool = True
    has_more: bool = False  # whether `values` lacks the outliers already
    resolution: float = ROUNDING  # relative differences below this must not look like a pattern

    @cached_property
    def extremes(self) -> tuple[float, float, float, float]:
        """The least and the greatest value, without and with the outliers, over all frames."""
        values = self.values()
        values = values[np.isfinite(values)]
        if len(values) == 0:
            values = np.zeros(1)
        least, greatest = float(values.min()), float(values.max())
        low, high = least, greatest
        if self.is_peaked and not self.has_more:
            outliers = int(len(values) * OUTLIERS)
            inner = np.partition(values, [outliers, -1 - outliers])[[outliers, -1 - outliers]]
            low, high = map(float, inner) if inner[0] < inner[1] else (low, high)
        widened = self.choices.widened
        return (*widened(self.label, low, high), *widened("all " + self.label, least, greatest))

    def span(self) -> tuple[float, float]:
        low, high = self.extremes[:2]
        if high - low <= self.resolution * max(-low, high):
            low, high = sorted([0, 2 * high or 1])
        elif self.is_peaked and low < 0 < high:
            low, high = -max(-low, high), max(-low, high)
        elif self.is_peaked and low > 0:
            low = max(low, high / 1e8)
        return self.choices.within_range(low, high) if self.follows_range else (low, high)

    def scale(self) -> tuple[Normalize, Colormap]:
        low, high = self.span()
        if self.is_peaked and low < 0 < high:
            return Normalize(low, high), diverging_map(low, high)
        if self.is_peaked and 0 < low < high / 100:
            return LogNorm(low, high, clip=True), matplotlib.colormaps["viridis"]
        return Normalize(low, high), matplotlib.colormaps["viridis"]

    @cached_property
    def style(self) -> dict[str, Any]:
        """The arguments for imshow, scatter and the like."""
        norm, default = self.scale()
        return {"norm": norm, "cmap": self.choices.cmap or default}

    def line_colour(self, values: Values) -> str:
        """White or dark grey, whichever stands out from the colours of most of the values."""
        known = values[np.isfinite(values)][:: max(1, values.size // 1000)]
        colours = ScalarMappable(**self.style).to_rgba(known)
        is_dark = len(known) > 0 and np.median(colours[:, :3] @ LUMA) < 0.6
        return "white" if is_dark else "0.3"

    def add_bar(self, figure: Figure, **place: Any) -> None:
        """A pointed end says that some values lie beyond it."""
        norm, (least, greatest) = self.style["norm"], self.extremes[2:]
        ends = [["neither", "max"], ["min", "both"]]
        extend = ends[int(least < norm.vmin)][int(greatest > norm.vmax)]
        extend = "both" if self.has_more else extend
        colours = ScalarMappable(**self.style)
        bar = figure.colorbar(colours, extend=extend, **place)
        bar.set_label(self.label)
        self.mark(bar)

    def mark(self, bar: Any) -> None:
        if not isinstance(bar.norm, LogNorm):
            bar.locator, bar.formatter = SpacedLocator(), PowerFormatter()
        bar.ax.yaxis.set_offset_position("left")
        bar.ax.yaxis.OFFSETTEXTPAD = 6  # points, to clear the label of a tick at the very top
