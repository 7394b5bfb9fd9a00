"""Curves of a history."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .values import Values, finite_or_nan

MAX_MARKERS = 40
MAX_SWINGS = 40  # a curve that crosses its range more often would fill the panel with ink
BINS = 50


def draw_curve(axes: Axes, x: Values, y: Values, **style: Any) -> None:
    """A curve that swings too fast to follow becomes a pale band of its range, and its mean."""
    x, y = np.asarray(x, float), finite_or_nan(y)
    is_known = np.isfinite(y)
    heights = axes.yaxis.get_transform().transform(y[is_known])
    axes.grid(alpha=0.3)
    if len(heights) < 2 * BINS or np.abs(np.diff(heights)).sum() <= MAX_SWINGS * np.ptp(heights):
        marker = "." if len(x) <= MAX_MARKERS else ""
        axes.plot(x, y, **{"marker": marker, "linewidth": 1.3, **style})
        return
    x, y = x[is_known], y[is_known]
    starts = np.linspace(0, len(x), BINS, endpoint=False).astype(int)
    counts = np.diff(starts, append=len(x))
    middles, means = (np.add.reduceat(values, starts) / counts for values in (x, y))
    middles[[0, -1]] = x[[0, -1]]
    is_alone = not style
    (line,) = axes.plot(middles, means, **{"linewidth": 1.3, **(style or {"label": "mean"})})
    low, high = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
    band = {"color": line.get_color(), "alpha": 0.2, "linewidth": 0}
    axes.fill_between(middles, low, high, label="range" if is_alone else None, **band)
