"""Pictures and animations of results. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

    from .._result import Result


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
