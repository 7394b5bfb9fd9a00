"""The picture of a tissue: its cells in space and in a slice, the signals there, and its growth."""

from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, to_rgb
from matplotlib.patches import Patch

from ..._datasets import Group
from ..parts.cells import cell_panels, lattice_planes
from ..parts.choices import Choices
from ..parts.colours import Colours
from ..parts.curves import draw_curve
from ..parts.grid import Grid, middle_of_set
from ..parts.picture import Panel, Picture
from ..parts.ticks import whole_ticks
from ..parts.values import Values
from ..parts.words import escape_mathtext

MAX_SIGNALS = 3


def palette_for(types: int, cmap: Colormap | None) -> Values:
    """White for an empty site, and then a colour of its own for each type."""
    if cmap:
        is_list = types <= cmap.N <= 20
        colours = cmap(np.arange(types) if is_list else (np.arange(types) + 0.5) / types)[:, :3]
    else:
        paired, more = (matplotlib.colormaps[name].colors for name in ("tab20", "tab20b"))
        colours = np.array([*paired[::2], *paired[1::2], *more])[:types]
    return np.vstack([to_rgb("white"), colours])


def signal_panel(grid: Grid, choices: Choices, name: str, plane: str) -> Panel:
    def draw(axes: Axes) -> None:
        grid.show(axes, plane, grid.read(name, plane), cells=True, **colours.style)
        whole_ticks(axes.xaxis, axes.yaxis)

    label = choices.unit("quantity").label(escape_mathtext(name.removeprefix("signal_")))
    colours = Colours(choices, label, lambda: grid.read(name, plane), is_peaked=True)
    return Panel(draw, grid.title(plane), grid.shape(plane), colours)


def draw_growth(result: Group, names: list[str], palette: Values, axes: Axes) -> None:
    steps = result["history/step"][:]
    for name, colour in zip(names, palette[1:]):
        draw_curve(axes, steps, result[f"history/cells_{name}"][:], color=colour)
    axes.set(xlabel="step", ylabel="cells")
    whole_ticks(axes.xaxis, axes.yaxis)


def picture(result: Group, choices: Choices) -> Picture:
    names = result.attrs["type_names"].split(",")
    signals = [name for name in result if name.startswith("signal_")]
    quantity = choices.quantity_among(["cell_type", *signals])
    grid = Grid(result, choices, partial(middle_of_set, result, "cell_type"))
    plane = lattice_planes(grid)[0]
    title, moment = "Tissue", f"step {result.attrs['time']:.0f}"
    if quantity in signals:
        panels = {p: signal_panel(grid, choices, str(quantity), p) for p in lattice_planes(grid)}
        return Picture(title, panels, [[plane]], moment)

    below = [] if quantity or choices.is_one_panel else signals[:MAX_SIGNALS]
    palette = palette_for(len(names), None if below else choices.cmap)
    keys = [Patch(color=c, label=escape_mathtext(name)) for name, c in zip(names, palette[1:])]
    panels = cell_panels(grid, "cell_type", palette, keys)
    panels.update({name: signal_panel(grid, choices, name, plane) for name in signals})
    if "history" in result:
        growth = partial(draw_growth, result, names, palette)
        panels["growth"] = Panel(growth, keys=keys, follows=("cmap",))
        below.append("growth")
    cells = ["solid", plane] if len(grid.long_axes) == 3 else [plane]
    rows = [cells, below[:2], below[2:]] if len(below) > 3 else [cells, below]
    return Picture(title, panels, [cells + below] if len(below) == 1 else rows, moment, main=plane)
