"""What all pictures share: slices of a grid, samples of a list, and labels."""

from dataclasses import dataclass

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from numpy.typing import NDArray

MAX_PIXELS = 1024  # per side; larger slices are read with a stride
MAX_POINTS = 20_000  # longer lists are read with a stride
PROJECTIONS = [(0, 1), (0, 2), (1, 2)]  # the planes xy, xz and yz
HIGHLIGHT_COLOUR = "orangered"
Values = NDArray[np.float64]


def finite_or_nan(values: Values) -> Values:
    """matplotlib leaves out a NaN, but cannot scale to an infinity."""
    return np.where(np.isfinite(values), values, np.nan)


@dataclass
class Slice:
    """A plane of the grid, across the axis `normal`."""

    normal: str
    index: int

    @property
    def axes(self) -> list[str]:
        return [axis for axis in "xyz" if axis != self.normal]

    def along(self, result: h5py.File, axis: str) -> slice:
        return slice(None, None, -(-len(result[axis]) // MAX_PIXELS))

    def read(self, result: h5py.File, name: str) -> Values:
        where = tuple(self.index if a == self.normal else self.along(result, a) for a in "zyx")
        return finite_or_nan(result[name][where])

    def coordinates(self, result: h5py.File) -> list[Values]:
        return [result[axis][self.along(result, axis)] for axis in self.axes]


def middle_of_box(result: h5py.File) -> list[float]:
    return [(result[axis][0] + result[axis][-1]) / 2 for axis in "xyz"]


def middle_of_set(result: h5py.File, *names: str) -> list[float]:
    """The nonzero node nearest to the centroid of all such nodes, or the middle of the box.

    Of several datasets, the first that has such a node counts.
    """
    for name in names:
        step = max(1, max(result[name].shape) // 128)
        nodes = np.argwhere(result[name][::step, ::step, ::step]) * step
        if len(nodes) > 0:
            nearest = nodes[np.argmin(np.square(nodes - nodes.mean(axis=0)).sum(axis=1))]
            return [result[axis][index] for axis, index in zip("xyz", nearest[::-1])]
    return middle_of_box(result)


def slices_through(result: h5py.File, point: list[float]) -> list[Slice]:
    nearest = {a: int(np.abs(result[a][:] - p).argmin()) for a, p in zip("xyz", point)}
    return [Slice(axis, nearest[axis]) for axis in "zyx"]


def label_slice(panel: Axes, result: h5py.File, cut: Slice) -> None:
    position = result[cut.normal][cut.index]
    panel.set(xlabel=cut.axes[0], ylabel=cut.axes[1], title=f"{cut.normal} = {position:.4g}")
    panel.ticklabel_format(scilimits=(-3, 4))
    across, up = (np.ptp(axis) for axis in cut.coordinates(result))
    if up / 4 <= across <= 4 * up:
        panel.set_aspect("equal")


def long_axes(result: h5py.File) -> list[str]:
    return [axis for axis in "xyz" if len(result[axis]) > 1]


def outline(panel: Axes, across: Values, up: Values, inside: Values, colour: str) -> None:
    if inside.any():
        panel.contourf(across, up, inside, [0.5, 1.5], colors=colour, alpha=0.25)
    if inside.any() and not inside.all():
        panel.contour(across, up, inside, [0.5], colors=colour, linewidths=1.2)


def subsampled(dataset: h5py.Dataset) -> Values:
    return finite_or_nan(dataset[:: -(-len(dataset) // MAX_POINTS)])


def escape_mathtext(text: str) -> str:
    """A dollar sign in a user's name must not start a formula."""
    return text.replace("$", r"\$")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def colour_scale(values: Values) -> tuple[Normalize, str]:
    """A norm and a colour map: diverging for both signs, and logarithmic for a wide range.

    The highest and lowest 0.5% are left off the scale, since a field is singular at its sources.
    """
    values = values[np.isfinite(values)]
    low, high = (float(np.percentile(values, share)) if len(values) else 0 for share in (0.5, 99.5))
    if low < 0 < high:
        return Normalize(-max(-low, high), max(-low, high)), "RdBu"
    if 0 < low < high / 100:
        return LogNorm(max(low, high / 1e8), high), "viridis"
    return Normalize(low, high), "viridis"
