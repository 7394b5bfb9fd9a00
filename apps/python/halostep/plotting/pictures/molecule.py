"""The outline of a molecule: that of its atoms' van der Waals spheres, or of a result's solute."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch

from ..._datasets import Group
from ..parts.regions import border_of
from ..parts.values import Values, columns_of

SAMPLES = 500  # per side, so that the outline is smooth on a coarse grid too
STYLE = {"color": "black", "linewidth": 0.9}
CASING = {"color": "white", "linewidth": 1.7}  # so that it shows on dark colours too


class Section:
    """The discs in which a plane cuts the spheres. Without a `height`, they are seen from above."""

    def __init__(self, result: Group, factor: float, plane: str, height: float | None) -> None:
        centres, radii = factor * result["atoms/position"][:], factor * result["atoms/radius"][:]
        squares = radii**2
        if height is not None:
            squares = squares - (centres[:, 3 - sum(columns_of(plane))] - height) ** 2
        self.centres = centres[squares > 0][:, columns_of(plane)]
        self.radii = np.sqrt(squares[squares > 0])

    def depth(self, across: Values, up: Values) -> Values:
        """It is above 0 inside a disc, and near the outline it is the distance from that."""
        margin = 2 * max(float(np.ptp(nodes)) / len(nodes) for nodes in (across, up))
        depth = np.full((len(up), len(across)), -margin)
        for (x, y), radius in zip(self.centres, self.radii):
            reach = np.array([-1, 1]) * (radius + margin)
            i, j = slice(*across.searchsorted(x + reach)), slice(*up.searchsorted(y + reach))
            inside = radius - np.hypot(across[i] - x, up[j, None] - y)
            depth[j, i] = np.maximum(depth[j, i], inside)
        return depth

    def draw(self, axes: Axes) -> None:
        if len(self.radii) == 0:
            return
        reach = 1.1 * self.radii.max()
        low, high = self.centres.min(axis=0) - reach, self.centres.max(axis=0) + reach
        across, up = np.linspace(low, high, SAMPLES).T
        draw_outline(axes, across, up, self.depth(across, up))


class SoluteSection:
    """A slice of the mask that a Poisson-Boltzmann run writes, with the methods of a Section."""

    def __init__(self, across: Values, up: Values, solute: Values) -> None:
        self.across, self.up, self.solute = across, up, solute

    def depth(self, across: Values, up: Values) -> Values:
        """It is above 0 in the solute. The nodes must be those of the slice."""
        return self.solute - 0.5

    def draw(self, axes: Axes) -> None:
        """Averaging over neighbours rounds the steps off, and keeps each node on its side."""
        padded = np.pad(self.solute, 1, mode="edge")
        around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
        draw_outline(axes, self.across, self.up, (around + 5 * self.solute) / 9 - 0.5)


def draw_outline(axes: Axes, across: Values, up: Values, depth: Values) -> None:
    border = border_of(across, up, depth)
    if border is not None:
        for style in (CASING, STYLE):
            axes.add_artist(PathPatch(border, fill=False, zorder=3, in_layout=False, **style))


def outline_key(is_of_solute: bool = False) -> Line2D:
    label = "dielectric boundary" if is_of_solute else "van der Waals surface"
    return Line2D([], [], label=label, **STYLE)
