"""The picture of corners: one image beside its response, or the first images of a batch."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize, SymLogNorm

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR, Colours
from ..parts.picture import Panel, Picture
from ..parts.points import MAX_VECTOR_POINTS
from ..parts.ticks import whole_ticks
from ..parts.values import MAX_PIXELS, MAX_POINTS, Values, finite_or_nan
from ..parts.words import counted, escape_mathtext
from .corner_images import input_pixels

MAX_PANELS, MAX_COLUMNS = 12, 3
MAX_NAME = 28  # characters


class ResponseColours(Colours):
    """Logarithmic over three decades on either side of zero."""

    def scale(self) -> tuple[Normalize, Colormap]:
        top = max(abs(value) for value in self.extremes) or 1
        low, high = self.choices.within_range(-top, top)
        top = max(-low, high)
        norm = SymLogNorm(10.0 ** math.ceil(math.log10(top) - 3), vmin=low, vmax=high)
        if not low < 0 < high:
            return norm, matplotlib.colormaps["viridis"]
        shares = np.linspace(0, 1, 256) - norm(0)
        colours = matplotlib.colormaps["RdBu_r"](0.5 + shares / (2 * np.abs(shares).max()))
        return norm, matplotlib.colors.ListedColormap(colours)

    def mark(self, bar: Any) -> None:
        bar.minorticks_off()


class Image:
    def __init__(self, result: Group, index: int) -> None:
        self.result, self.images, self.index = result, result["images"], index
        self.width, self.height = (int(self.images[side][index]) for side in ("width", "height"))
        self.step = max(1, -(-max(self.width, self.height) // MAX_PIXELS))
        self.has_failed = bool(self.images["error"][index])
        self.count = int(self.images["count"][index])

    @property
    def shape(self) -> tuple[float, float]:
        return (1, 1) if self.has_failed else (min(4, max(0.25, self.width / self.height)), 1)

    @property
    def title(self) -> str:
        name = Path(self.images["file"][self.index]).name
        name = name if len(name) <= MAX_NAME else "…" + name[1 - MAX_NAME:]
        if self.images["dataset"][self.index]:
            name += f", frame {self.images['frame'][self.index]}"
        outcome = "failed" if self.has_failed else counted(self.count, "corner")
        return f"{escape_mathtext(name)}: {outcome}" if name else outcome

    def read(self, name: str) -> Values:
        return finite_or_nan(self.result[name][:: self.step, :: self.step])

    def show(self, axes: Axes, pixels: Values | None, **style: Any) -> None:
        if pixels is not None:
            height, width = (self.step * (count - 0.5) for count in pixels.shape)
            extent = (-self.step / 2, width, height, -self.step / 2)
            axes.imshow(finite_or_nan(pixels), extent=extent, **style)
        axes.set(xlim=(-0.5, self.width - 0.5), ylim=(self.height - 0.5, -0.5))
        axes.set_aspect(self.width / self.height / self.shape[0])
        axes.set(xlabel="x (pixels)", ylabel="y (pixels)")
        whole_ticks(axes.xaxis, axes.yaxis)

    def draw(self, style: dict[str, Any], axes: Axes) -> None:
        if self.has_failed:
            axes.set(xticks=[], yticks=[], facecolor="0.9")
            return
        is_held = "image" in self.result
        pixels = self.read("image") if is_held else input_pixels(self.images, self.index, self.step)
        self.show(axes, pixels, **style)
        first = int(self.images["count"][: self.index].sum())
        x, y = self.result["corners"][first:first + min(self.count, MAX_POINTS)].T
        is_crowd = len(x) > MAX_VECTOR_POINTS
        marks = {"markersize": 2 if is_crowd else 5, "markeredgewidth": 0.8, "rasterized": is_crowd}
        axes.plot(x, y, "+", color=HIGHLIGHT_COLOUR, **marks)

    def panel(self, style: dict[str, Any]) -> Panel:
        return Panel(partial(self.draw, style), self.title, self.shape, follows=("range", "cmap"))


def grey_style(choices: Choices) -> dict[str, Any]:
    low, high = choices.range or (None, None)
    return {"cmap": choices.cmap or "gray", "vmin": low, "vmax": high}


def single_picture(result: Group, choices: Choices) -> Picture:
    """The range and the colour map are those of the response, unless the image is drawn alone."""
    image = Image(result, 0)
    quantity = choices.quantity_among(["image", "response"])
    has_response = (choices.panel or quantity or choices.ax is None) in ("response", True)
    colours = ResponseColours(choices, "response", lambda: image.read("response"))
    panels = {
        "image": image.panel({"cmap": "gray"} if has_response else grey_style(choices)),
        "response": Panel(
            lambda axes: image.show(axes, image.read("response"), **colours.style),
            "Above 0 at corners, below 0 on edges",
            image.shape,
            colours,
        ),
    }
    return Picture("", panels, [[quantity] if quantity else list(panels)])


def picture(result: Group, choices: Choices) -> Picture:
    if "response" in result:
        return single_picture(result, choices)
    total = len(result["images/width"])
    names = {f"image_{index}": index for index in range(total)}
    shown = list(names)[:MAX_PANELS]
    # A batch may be long, so the images that are not drawn are only named.
    panels = dict.fromkeys(names, Panel(lambda _axes: None))
    for name in [choices.panel] if choices.panel in names else shown:
        panels[str(name)] = Image(result, names[str(name)]).panel(grey_style(choices))
    columns = min(MAX_COLUMNS, math.ceil(len(shown) ** 0.5))
    rows = [shown[first:first + columns] for first in range(0, len(shown), columns)]
    rest = f", of which these are the first {len(shown)}" if len(shown) < total else ""
    title = f"{counted(len(result['corners']), 'corner')} in {counted(total, 'image')}{rest}"
    return Picture(title, panels, rows, tallest=2.8 if columns < 3 else 2.2)
