"""The picture of a sparse product: where its entries lie, and how long its rows are."""

from functools import cache

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import Colours
from ..parts.picture import Panel, Picture
from ..parts.ticks import whole_ticks
from ..parts.values import Values
from ..parts.words import counted

MAX_BINS = 300  # per side, which is fewer than the panel has pixels
ENTRIES_PER_READ = 1 << 22


def density(result: Group, starts: Values, side: list[int]) -> Values:
    """The entries in each block of side[0] rows and side[1] columns."""
    shape = [max(1, -(-size // step)) for size, step in zip(result.attrs["shape"], side)]
    counts = np.zeros(shape)
    for band, (first, end) in enumerate(zip(starts.tolist(), starts[1:].tolist())):
        for start in range(first, end, ENTRIES_PER_READ):
            columns = result["indices"][slice(start, min(end, start + ENTRIES_PER_READ))]
            counts[band] += np.bincount(columns // side[1], minlength=shape[1])
    return counts


def pattern_panel(result: Group, choices: Choices, indptr: Values) -> Panel:
    rows, columns = (int(size) for size in result.attrs["shape"])
    side = [max(1, -(-size // MAX_BINS)) for size in (rows, columns)]
    shape = (max(columns, rows / 4, 1), max(rows, columns / 4, 1))

    @cache
    def counts() -> Values:
        entries = density(result, np.append(indptr[:-1][:: side[0]], indptr[-1]), side)
        return np.where(entries > 0, entries, np.nan)

    def draw(axes: Axes) -> None:
        height, width = np.array(counts().shape) * side
        ink = ListedColormap([(choices.cmap or matplotlib.colormaps["viridis"])(0.25)])
        axes.imshow(
            counts(),
            extent=(-0.5, width - 0.5, height - 0.5, -0.5),
            aspect=shape[1] / shape[0] * max(columns, 1) / max(rows, 1),
            interpolation="nearest",
            **(colours.style if colours else {"cmap": ink}),
        )
        axes.set(xlabel="column", ylabel="row")
        axes.set(xlim=(-0.5, max(columns, 1) - 0.5), ylim=(max(rows, 1) - 0.5, -0.5))
        whole_ticks(axes.xaxis, axes.yaxis)

    label = f"entries in a block of {side[0]}×{side[1]}"
    colours = Colours(choices, label, counts, is_peaked=True) if side != [1, 1] else None
    return Panel(draw, shape=shape, colours=colours, follows=("cmap",))


def picture(result: Group, choices: Choices) -> Picture:
    def draw_lengths(axes: Axes) -> None:
        sizes = np.diff(indptr)
        step = 1 + int(sizes.max(initial=0)) // 80
        counts = np.bincount(sizes // step, minlength=1)
        axes.stairs(counts, step * np.arange(len(counts) + 1) - 0.5, fill=True)
        axes.set(xlabel="entries in a row", ylabel="rows")
        whole_ticks(axes.xaxis, axes.yaxis)
        if counts.max() > 100 * counts[counts > 0].min(initial=len(sizes)):
            axes.set(yscale="log", ylim=(0.5, 2 * counts.max()))

    indptr = result["indptr"][:]
    panels = {"pattern": pattern_panel(result, choices, indptr), "row_lengths": Panel(draw_lengths)}
    rows, columns = (int(size) for size in result.attrs["shape"])
    entries = "1 entry" if indptr[-1] == 1 else f"{indptr[-1]:,} entries"
    products = counted(result.attrs["products"], "multiplication")
    title = f"A {rows:,}×{columns:,} product with {entries}, from {products}"
    return Picture(title, panels, [list(panels)])
