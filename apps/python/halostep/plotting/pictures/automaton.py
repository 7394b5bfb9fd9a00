"""The picture of a cellular automaton: its cells in space and in a slice, and its population."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, to_rgb
from matplotlib.patches import Patch

from ..._datasets import Group
from ..parts.cells import cell_panels, lattice_planes
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR
from ..parts.curves import draw_curve
from ..parts.grid import Grid, middle_of_set
from ..parts.picture import Panel, Picture
from ..parts.ticks import whole_ticks
from ..parts.values import Values, setting


def palette_for(rule: str, cmap: Colormap | None) -> tuple[Values, list[Artist]]:
    """The colour of each state, and their keys. Active cells are red, and refractory ones fade."""
    palette = np.ones((256, 3))
    palette[1] = cmap(0.5)[:3] if cmap else to_rgb("tab:cyan")
    if not rule.startswith("excitable:"):
        return palette, []
    active, refractory = (int(count) for count in rule.partition(":")[2].split(","))
    last = active + refractory
    palette[1:active + 1] = cmap(1.0)[:3] if cmap else to_rgb(HIGHLIGHT_COLOUR)
    fading = np.linspace(to_rgb("royalblue"), to_rgb("lavender"), refractory)
    palette[active + 1:last + 1] = cmap(np.linspace(0.6, 0, refractory))[:, :3] if cmap else fading
    states = {1: "active"}
    if refractory:
        states.update({last: "almost at rest", active + 1: "refractory"})
    return palette, [Patch(color=palette[state], label=states[state]) for state in sorted(states)]


def picture(result: Group, choices: Choices) -> Picture:
    def draw_population(axes: Axes) -> None:
        draw_curve(axes, result["history/generation"][:], result["history/population"][:])
        axes.set(xlabel="generation", ylabel="population", ylim=(0, None))
        whole_ticks(axes.xaxis, axes.yaxis)

    choices.quantity_among(["state"])
    rule = result.attrs.get("rule") or setting(result, "rule") or "Automaton"
    grid = Grid(result, choices, lambda: middle_of_set(result, "state"))
    panels = cell_panels(grid, "state", *palette_for(rule, choices.cmap))
    plane = lattice_planes(grid)[0]
    row = ["solid", plane] if len(grid.long_axes) == 3 else [plane]
    if "history" in result:
        panels["population"] = Panel(draw_population)
        row.append("population")
    moment = f"generation {result.attrs['time']:,.12g}"
    return Picture(rule, panels, [row], moment, main=plane)
