"""Mark a region by an outline and thin hatching, which leave the colours under it as they are."""

from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from .values import Values

HATCH_SPACING, HATCH_REACH = 0.11, 24  # inches: between lines, and from the corner of the axes


def border_of(across: Values, up: Values, level: Values) -> Path | None:
    """The closed curves around the nodes where `level` is above zero."""
    if min(level.shape) < 2 or not (level > 0).any():
        return None
    contours = contour_generator(across, up, level, fill_type="OuterCode")
    points, codes = contours.filled(0, float(np.nanmax(level)) + 1)
    return Path(np.concatenate(points), np.concatenate(codes)) if points else None


def diagonals(rising: bool) -> Path:
    starts = np.arange(-HATCH_REACH, HATCH_REACH, HATCH_SPACING)
    ends = np.stack([starts, starts + HATCH_REACH], axis=1)[:, :: 1 if rising else -1]
    points = np.stack([ends.ravel(), np.tile([0, HATCH_REACH], len(starts))], axis=1)
    return Path(points, np.tile([Path.MOVETO, Path.LINETO], len(starts)))


@dataclass
class Region:
    label: str
    colour: str
    rising: bool = True  # the slope of the hatching

    def key(self) -> Patch:
        hatch = "////" if self.rising else "\\" * 4
        return Patch(fill=False, edgecolor=self.colour, hatch=hatch, label=self.label)

    def draw(self, axes: Axes, across: Values, up: Values, inside: Values) -> None:
        """Matplotlib's own hatching has a width that only a global setting can change."""
        border = border_of(across, up, inside - 0.5)
        if border is None:
            return
        style = {"fill": False, "edgecolor": self.colour, "in_layout": False, "zorder": 1.5}
        outline = axes.add_artist(PathPatch(border, linewidth=1, joinstyle="round", **style))
        inches = axes.figure.dpi_scale_trans + ScaledTranslation(0, 0, axes.transAxes)
        lines = PathPatch(diagonals(self.rising), linewidth=0.4, transform=inches, **style)
        axes.add_artist(lines).set_clip_path(border, outline.get_transform())
