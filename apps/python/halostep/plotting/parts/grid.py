"""The slices of a grid, and the profile, through one of its nodes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._datasets import Group
from .choices import Choices
from .values import MAX_PIXELS, PLANES, Values, every_nth, finite_or_nan
from .words import listed

MAX_ELONGATION = 5  # a shorter axis is stretched to this fraction of the longest
MAX_SEARCHED = 128  # nodes per side, in the search for a set


def normal_of(plane: str) -> str:
    return next(axis for axis in "xyz" if axis not in plane)


def middle_of_box(result: Group) -> list[int]:
    return [(len(result[axis]) - 1) // 2 for axis in "xyz"]


def middle_of_set(result: Group, *names: str) -> list[int]:
    """The nonzero node nearest to the centroid of all such nodes, or the middle of the box.

    Of several datasets, the first that has such a node counts.
    """
    for dataset in (result[name] for name in names if name in result):
        step = max(1, max(dataset.shape) // MAX_SEARCHED)
        nodes = np.argwhere(dataset[::step, ::step, ::step]) * step
        if len(nodes) > 0:
            nearest = nodes[np.argmin(np.square(nodes - nodes.mean(axis=0)).sum(axis=1))]
            return [int(index) for index in nearest[::-1]]
    return middle_of_box(result)


class Grid:
    """`find` gives the indices x, y and z of the node, as far as the user has not chosen it."""

    def __init__(self, result: Group, choices: Choices, find: Callable[[], list[int]]) -> None:
        choices.followed.add("slice")
        self.result, self.choices = result, choices
        self.unit = choices.unit("length", result["x"].attrs.get("units"))
        self.nodes = {axis: result[axis][:] * float(self.unit.factor) for axis in "xyz"}
        self.long_axes = [axis for axis in "xyz" if len(self.nodes[axis]) > 1]
        self.fixed = choices.slice or {}
        for axis in self.fixed:
            if axis not in self.nodes:
                raise ValueError(f"there is no axis {axis!r} to slice; there are x, y and z")
        if self.long_axes and set(self.long_axes) <= set(self.fixed):
            raise ValueError(f"slice must leave {listed(self.long_axes).replace('and', 'or')} free")
        point = {  # a point outside the box moves to the nearest node, like any other
            axis: float(np.clip(value, self.nodes[axis].min(), self.nodes[axis].max()))
            for axis, value in zip("xyz", choices.at or [])
            if axis in self.long_axes
        }
        point.update({axis: value for axis, value in self.fixed.items() if value is not None})
        self.index = {axis: self._index_of(axis, value) for axis, value in point.items()}
        if len(point) < 3:
            found = choices.default_point(lambda: [self.nodes[a][i] for a, i in zip("xyz", find())])
            for axis, value in zip("xyz", found):
                self.index.setdefault(axis, int(np.abs(self.nodes[axis] - value).argmin()))
        self._slices: dict[tuple[str, str], Values] = {}

    def _index_of(self, axis: str, value: float) -> int:
        nodes = self.nodes[axis]
        index = int(np.abs(nodes - value).argmin())
        if abs(nodes[index] - value) > 0.501 * self.spacing(axis) + 1e-6 * abs(value):
            raise ValueError(
                f"{axis} = {value:g} is outside the grid, where {axis} runs from {nodes[0]:g} to "
                f"{nodes[-1]:g} {self.unit.name}".rstrip()
            )
        return index

    def spacing(self, axis: str) -> float:
        return float(np.ptp(self.nodes[axis])) / max(1, len(self.nodes[axis]) - 1)

    def position(self, axis: str) -> float:
        value = float(self.nodes[axis][self.index[axis]])
        return 0 if abs(value) < 1e-9 * self.spacing(axis) else value

    def place(self, axes: Sequence[str]) -> str:
        """Such as "y = 0.5, z = 0", with enough digits to tell a node from its neighbours."""
        parts = []
        for axis in axes:
            value, spacing = self.position(axis), self.spacing(axis)
            digits = math.ceil(math.log10(abs(value) / spacing)) + 1 if value and spacing else 0
            parts.append(f"{axis} = {self.unit.after(value, max(4, digits))}")
        return ", ".join(parts)

    @property
    def planes(self) -> list[str]:
        """Those that have an area; and of these the chosen ones, if any were chosen."""
        planes = [plane for plane in PLANES if set(plane) <= set(self.long_axes)]
        return [plane for plane in planes if normal_of(plane) in self.fixed] or planes

    @property
    def planes_shown(self) -> list[str]:
        """A panel that is drawn alone has colours and a legend for itself."""
        if not self.choices.is_one_panel:
            return self.planes
        return [plane for plane in self.planes if plane == self.choices.panel] or self.planes[:1]

    def title(self, plane: str) -> str:
        """A grid that is one plane has not been cut anywhere."""
        return self.place([axis for axis in self.long_axes if axis not in plane])

    def coordinates(self, plane: str) -> list[Values]:
        return [self.nodes[axis][every_nth(len(self.nodes[axis]), MAX_PIXELS)] for axis in plane]

    def read(self, name: str, plane: str) -> Values:
        if (name, plane) not in self._slices:
            where = tuple(
                every_nth(len(self.nodes[axis]), MAX_PIXELS) if axis in plane else self.index[axis]
                for axis in "zyx"
            )
            self._slices[name, plane] = finite_or_nan(self.result[name][where])
        return self._slices[name, plane]

    def shape(self, plane: str) -> tuple[float, float]:
        lengths = {axis: float(np.ptp(nodes)) for axis, nodes in self.nodes.items()}
        shortest = max(lengths.values()) / MAX_ELONGATION or 1
        return max(lengths[plane[0]], shortest), max(lengths[plane[1]], shortest)

    def show(
        self, axes: Axes, plane: str, image: Values, cells: bool = False, **style: Any
    ) -> None:
        """Colours a rectangle around each node. The view ends at the nodes, unless `cells`."""
        extent, view = [], []
        for nodes in self.coordinates(plane):
            half = (nodes[1] - nodes[0]) / 2 if len(nodes) > 1 else 0.5
            extent += [nodes[0] - half, nodes[-1] + half]
            view.append(extent[-2:] if cells else [nodes[0], nodes[-1]])
        width, height = self.shape(plane)
        aspect = height / width * float(np.ptp(view[0]) / np.ptp(view[1]))
        style.update(origin="lower", interpolation="nearest", extent=extent, aspect=aspect)
        axes.imshow(image, **style)
        axes.set(xlim=view[0], ylim=view[1])
        axes.set(xlabel=self.unit.label(plane[0]), ylabel=self.unit.label(plane[1]))

    @property
    def profile_axis(self) -> str:
        return next((axis for axis in self.long_axes if axis not in self.fixed), "x")

    @property
    def profile_title(self) -> str:
        place = self.place([axis for axis in self.long_axes if axis != self.profile_axis])
        return f"Profile at {place}" if place else ""

    def read_profile(self, name: str) -> Values:
        line = tuple(slice(None) if a == self.profile_axis else self.index[a] for a in "zyx")
        return finite_or_nan(self.result[name][line])
