"""Pictures and animations of results. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure

    from .._datasets import Group
    from .._result import Result

__all__ = ["animate", "draw"]


def draw(
    contents: Group,
    output: str | os.PathLike[str] | None = None,
    *,
    ax: Axes | None = None,
    panel: str | None = None,
    quantity: str | None = None,
    at: Sequence[float] | None = None,
    slice: str | Mapping[str, float] | None = None,
    range: Sequence[float | None] | None = None,
    cmap: str | Colormap | None = None,
    units: str | Mapping[str, str] | None = None,
    title: str | None = None,
    size: Sequence[float] | None = None,
    dpi: float | None = None,
    source: Path | None = None,
) -> Figure:
    """Draw a result, and return the figure. A wrong choice raises a ValueError that lists others.

    output:    a file to write, such as "u.png", "u.pdf" or "u.svg"
    ax:        your own axes, to draw `panel` or the main panel into
    panel:     the one panel to draw, such as "xy" or "profile"
    quantity:  what the colours show, such as "multiplier"
    at:        the point (x, y, z) that the slices and the profile pass through
    slice:     the one slice to show, such as "z", "z=0.5" or {"z": 0.5}
    range:     (low, high) of the quantity; None leaves that end automatic
    cmap:      a Matplotlib colour map, or its name
    units:     such as {"length": "km", "time": "day", "quantity": "mV"}; known units are converted
    title:     replaces the title; "" removes it
    size:      (width, height) of the figure in inches
    dpi:       dots per inch of the file, or of the meshes in a PDF or SVG file
    source:    the file that holds `contents`, which is never overwritten
    """
    from .parts.choices import Choices
    from .still import draw_still

    choices = Choices(ax, panel, quantity, at, slice, range, cmap, units, title, size, dpi)
    return draw_still(contents, source, choices, output)


def animate(
    results: Result | str | os.PathLike[str] | Iterable[Result | str | os.PathLike[str]],
    output: str | os.PathLike[str] | None = None,
    *,
    fps: float = 10,
    ax: Axes | None = None,
    panel: str | None = None,
    quantity: str | None = None,
    at: Sequence[float] | None = None,
    slice: str | Mapping[str, float] | None = None,
    range: Sequence[float | None] | None = None,
    cmap: str | Colormap | None = None,
    units: str | Mapping[str, str] | None = None,
    title: str | None = None,
    size: Sequence[float] | None = None,
    dpi: float | None = None,
) -> FuncAnimation:
    """Animate a series, with the same colour range and view in all its frames.

    results:  results or their files, in order; or one result that has step files or frames
    output:   a file to write: GIF, HTML, or a video such as MP4 if FFmpeg is installed
    fps:      frames per second

    The other choices are those of `Result.plot`. The animation plays in a Jupyter notebook.
    """
    from .animation import draw_animation
    from .parts.choices import Choices

    choices = Choices(ax, panel, quantity, at, slice, range, cmap, units, title, size, dpi)
    return draw_animation(results, choices, output, fps)
