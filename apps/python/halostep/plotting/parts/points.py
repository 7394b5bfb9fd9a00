"""Points in space, seen along an axis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._datasets import Dataset
from .choices import Choices
from .values import Values, columns_of, subsampled

MAX_VECTOR_POINTS = 2000  # more are rasterised in PDF and SVG


class Projections:
    def __init__(self, position: Dataset, choices: Choices, known_unit: str | None) -> None:
        self.unit = choices.unit("length", known_unit)
        self.position = subsampled(position) * self.unit.factor

    def scatter(self, axes: Axes, plane: str, **style: Any) -> None:
        """The more points there are, the smaller they become."""
        count = len(self.position)
        area = float(np.clip(6000 / count, 1.5, 24))
        style = {"s": area, "linewidths": 0.3 * (area > 10), "zorder": 2.5, **style}
        x, y = self.position.T[columns_of(plane)]
        axes.scatter(x, y, rasterized=count > MAX_VECTOR_POINTS, **style)

    def frame(self, axes: Axes, plane: str, inside: Values) -> None:
        """A square view of the points `inside`. All three projections have the same scale."""
        inside = inside[np.isfinite(inside).all(axis=1)]
        inside = inside if len(inside) else np.zeros((1, 3))
        low, high = inside.min(axis=0), inside.max(axis=0)
        reach = 0.55 * max(high - low) or 0.1 * max(abs(high)) or 1
        x, y = ((low + high) / 2)[columns_of(plane)]
        axes.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach), aspect="equal")
        axes.set(xlabel=self.unit.label(plane[0]), ylabel=self.unit.label(plane[1]))
