"""What the user chose, checked as far as that is possible without the result."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from .units import Unit, unit_for
from .words import listed


def finite_number(value: Any) -> float:
    if isinstance(value, str) or not math.isfinite(value):
        raise ValueError
    return float(value)


def positive_number(name: str, value: Any) -> float:
    try:
        if finite_number(value) > 0:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} must be a number above 0, not {value!r}")


def point_from(at: Any) -> list[float]:
    try:
        if 1 <= len(at) <= 3:
            return [finite_number(value) for value in at]
    except (TypeError, ValueError):
        pass
    raise ValueError(f"at must be the finite coordinates (x, y, z) of a point, not {at!r}")


def pairs_in(text: str) -> dict[str, str | None]:
    parts = [part.partition("=") for part in text.split(",")]
    return {key.strip(): value.strip() if sign else None for key, sign, value in parts}


def slice_from(cut: Any) -> dict[str, float | None]:
    try:
        pairs = pairs_in(cut) if isinstance(cut, str) else dict(cut.items())
        if pairs and all(pairs):
            return {str(a): v if v is None else finite_number(float(v)) for a, v in pairs.items()}
    except (AttributeError, TypeError, ValueError):
        pass
    raise ValueError(f'slice must be an axis, or an axis and a value as in "z=0.5", not {cut!r}')


def range_from(ends: Any) -> tuple[float | None, float | None]:
    try:
        low, high = (None if end is None else finite_number(end) for end in ends)
        if low is None or high is None or low < high:
            return low, high
    except (TypeError, ValueError):
        pass
    raise ValueError(f"range must be two finite numbers, the lower one first, not {ends!r}")


def size_from(size: Any) -> tuple[float, float]:
    try:
        width, height = (positive_number("size", inches) for inches in size)
        return width, height
    except (TypeError, ValueError):
        raise ValueError(f"size must be a width and a height in inches, not {size!r}") from None


def colour_map_from(cmap: Any) -> Colormap:
    if isinstance(cmap, Colormap):
        return cmap
    if isinstance(cmap, str) and cmap in matplotlib.colormaps:
        return matplotlib.colormaps[cmap]
    names = sorted((n for n in matplotlib.colormaps if not n.endswith("_r")), key=str.lower)
    raise ValueError(
        f"there is no colour map {cmap!r}; there are {', '.join(names)}, and their reverses NAME_r"
    )


def units_from(units: Any) -> dict[str, str]:
    if isinstance(units, str):
        units = pairs_in(units) if "=" in units else {"quantity": units}
    if isinstance(units, Mapping) and all(isinstance(name, str) for name in units.values()):
        return dict(units)
    raise ValueError(f'units must name a unit for each kind, as in "length=km", not {units!r}')


class Choices:
    """A picture asks for the choices that it can follow, so that the others can be refused.

    The frames of an animation share one object, which gives them the same ranges and slices.
    """

    def __init__(
        self,
        ax: Axes | None,
        panel: str | None,
        quantity: str | None,
        at: Sequence[float] | None,
        cut: str | Mapping[str, float] | None,
        ends: Sequence[float | None] | None,
        cmap: str | Colormap | None,
        units: str | Mapping[str, str] | None,
        title: str | None,
        size: Sequence[float] | None,
        dpi: float | None,
    ) -> None:
        if ax is not None and not isinstance(ax, Axes):
            raise ValueError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
        if ax is not None and size is not None:
            raise ValueError("size has no meaning with ax, whose figure has a size already")
        self.ax, self.panel, self.quantity = ax, panel, quantity
        self.at = None if at is None else point_from(at)
        self.slice = None if cut is None else slice_from(cut)
        self.range = None if ends is None else range_from(ends)
        self.cmap = None if cmap is None else colour_map_from(cmap)
        self.units = {} if units is None else units_from(units)
        self.title = None if title is None else str(title)
        self.size = None if size is None else size_from(size)
        self.dpi = None if dpi is None else positive_number("dpi", dpi)
        self.is_one_panel = ax is not None or panel is not None
        self.is_animated = False
        self.frame: int | None = None  # of a result that holds several times
        self.followed: set[str] = set()
        self.kinds_of_unit: dict[str, None] = {}
        self._ranges: dict[str, tuple[float, float]] = {}
        self._point: list[float] | None = None

    def quantity_among(self, names: Sequence[str]) -> str | None:
        self.followed.add("quantity")
        if self.quantity is not None and self.quantity not in names:
            known = listed(names)
            raise ValueError(f"there is no quantity {self.quantity!r}; this result has {known}")
        return self.quantity

    def unit(self, kind: str, known: str | None = None) -> Unit:
        self.kinds_of_unit[kind] = None
        return unit_for(known, self.units.get(kind))

    def widened(self, name: str, low: float, high: float) -> tuple[float, float]:
        """The range of a quantity over all the frames so far."""
        earlier = self._ranges.get(name, (low, high))
        self._ranges[name] = (min(low, earlier[0]), max(high, earlier[1]))
        return self._ranges[name]

    def default_point(self, find: Callable[[], list[float]]) -> list[float]:
        """The point that the first frame found."""
        self._point = self._point or find()
        return self._point

    def within_range(self, low: float, high: float) -> tuple[float, float]:
        """The automatic range, with the ends that the user chose."""
        start, end = self.range or (None, None)
        ends = (low if start is None else start, high if end is None else end)
        if ends[0] < ends[1]:
            return ends
        if self.is_animated:  # the values of another frame may widen it
            width = abs(ends[0] if start is not None else ends[1]) or 1
            return (ends[0], ends[0] + width) if start is not None else (ends[1] - width, ends[1])
        raise ValueError(f"the range is empty, since the values lie from {low:.6g} to {high:.6g}")
