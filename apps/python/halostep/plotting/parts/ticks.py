"""Ticks whose labels keep apart, at whatever size the axes are drawn."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, MaxNLocator, NullFormatter, ScalarFormatter

from .words import power_of_ten

MAX_INTERVALS = 7
ROUND_STEPS, OTHER_STEPS = [1, 2, 5, 10], [1, 1.5, 2, 3, 4, 5, 6, 8, 10]
DIGIT_WIDTH, LABEL_GAP, LINE_HEIGHT = 0.64, 0.9, 1.6  # in font sizes


class SpacedLocator(MaxNLocator):  # type: ignore[misc]
    """Matplotlib's own allows three font sizes for a label, however many digits it has."""

    def __init__(self, integer: bool = False) -> None:
        super().__init__(integer=integer, min_n_ticks=1)
        self.found: tuple[object, Any] = (None, None)  # one drawing asks for the ticks many times

    def __call__(self) -> Any:
        axis = self.axis
        low, high = sorted(axis.get_view_interval())
        pixels = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
        room = 72 * pixels / axis.figure.dpi / axis.majorTicks[0].label1.get_size()
        if self.found[0] != (low, high, room):
            self.found = ((low, high, room), self.search(low, high, room))
        return self.found[1]

    def search(self, low: float, high: float, room: float) -> Any:
        """The most ticks that fit in `room` font sizes."""
        for steps in (ROUND_STEPS, OTHER_STEPS):
            for intervals in range(MAX_INTERVALS, 0, -1):
                self.set_params(nbins=intervals, steps=steps)
                ticks = self.tick_values(low, high)
                needed = LINE_HEIGHT
                if self.axis.axis_name == "x":
                    labels = self.axis.get_major_formatter().format_ticks(ticks)
                    needed = DIGIT_WIDTH * max(map(len, labels)) + LABEL_GAP
                fits = len(ticks) > 1 and room * (ticks[1] - ticks[0]) >= needed * (high - low)
                if fits and np.count_nonzero((low <= ticks) & (ticks <= high)) > 1:
                    return ticks
        return ticks[[np.abs(ticks - (low + high) / 2).argmin()]]


class PowerFormatter(ScalarFormatter):  # type: ignore[misc]
    """It writes the common factor of the labels as a power of ten, and not as 1e7."""

    def __init__(self) -> None:
        super().__init__()
        self.set_powerlimits((-3, 5))

    def get_offset(self) -> str:
        text = re.sub(r"^1(?=e)", "", super().get_offset())
        return re.sub(r"e([−-]?\d+)", lambda match: power_of_ten(match[1]), text)


def whole_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(SpacedLocator(integer=True))


def space_ticks(axes: Axes) -> None:
    """Replaces only Matplotlib's defaults, and so keeps what a panel or the user has set."""
    for axis in (axes.xaxis, axes.yaxis):
        if type(axis.get_major_locator()) is AutoLocator:
            axis.set_major_locator(SpacedLocator())
        if type(axis.get_major_formatter()) is ScalarFormatter and axis.isDefault_majfmt:
            axis.set_major_formatter(PowerFormatter())
    if axes.get_xscale() == "log":
        axes.xaxis.set_minor_formatter(NullFormatter())
