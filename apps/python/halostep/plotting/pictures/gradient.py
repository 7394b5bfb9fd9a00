"""The picture of a field on a mesh, and of its slope."""

from functools import cache, partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR, Colours
from ..parts.picture import Panel, Picture
from ..parts.units import Unit
from ..parts.values import MAX_POINTS, Values, every_nth, finite_or_nan
from ..parts.words import counted, escape_mathtext

MAX_TRIANGLES = 400_000  # beyond these, a sample is drawn as dots
RESOLUTION = 1e-6


class Mesh:
    def __init__(self, result: Group, choices: Choices) -> None:
        self.result, self.is_geographic = result, bool(result.attrs["geographic"])
        self.sample = every_nth(len(result["triangles"]), MAX_TRIANGLES)
        self.triangles = result["triangles"][self.sample]
        self.points = np.array(result["points"][:, :2])
        self.unit = Unit("m") if self.is_geographic else choices.unit("length")
        if self.is_geographic:  # so that a mesh across the date line stays in one piece
            middle = np.degrees(np.angle(np.exp(1j * np.radians(self.points[:, 0])).mean()))
            self.points[:, 0] = middle + (self.points[:, 0] - middle + 180) % 360 - 180
        self.corners = self.points[self.triangles]
        stretch = 1.0
        if self.is_geographic:
            turns = np.round((self.corners[..., 0] - self.corners[:, :1, 0]) / 360)
            self.corners[..., 0] -= 360 * turns
            stretch = 1 / max(np.cos(np.radians(self.points[:, 1].mean())), 0.01)
        low, high = self.corners.min(axis=(0, 1)), self.corners.max(axis=(0, 1))
        sides = (high - low) * [1, stretch]
        sides = 1.02 * np.maximum(sides, sides.max() / 4 or 1)
        self.shape, self.stretch = (sides[0], sides[1]), stretch
        self.view = (low + high) / 2 + np.outer([-0.5, 0.5], sides / [1, stretch])

    def draw(self, colours: Colours, marks_flat: bool, axes: Axes) -> None:
        style = {"linewidths": 0, "rasterized": True, **colours.style}
        if self.sample.step > 1:
            axes.scatter(*self.corners.mean(axis=1).T, c=colours.values(), s=2, marker="s", **style)
        else:
            faces = PolyCollection(self.corners, array=colours.values(), antialiased=False, **style)
            axes.add_collection(faces, autolim=False)
        flat = np.flatnonzero(self.result["degenerate"][:])[:MAX_POINTS]
        if marks_flat and len(flat) > 0:
            places = self.points[self.result["triangles"][:, 0][flat]]
            axes.plot(*places.T, "x", color=HIGHLIGHT_COLOUR, label="zero area")
        axes.set(xlim=self.view[:, 0], ylim=self.view[:, 1], aspect=self.stretch)
        if self.is_geographic:
            axes.set(xlabel="longitude (°)", ylabel="latitude (°)")
        else:
            axes.set(xlabel=self.unit.label("x"), ylabel=self.unit.label("y"))


def floored_for_log_scale(slopes: Values) -> Values:
    """If most slopes are far below the steepest, zeros are raised to fit a logarithmic scale."""
    known = slopes[slopes > 0]
    middle, high = np.percentile(known, [50, 99.5]) if len(known) else (0, 0)
    return np.maximum(slopes, middle / 100) if high > 5 * middle else slopes


def chosen_frame(result: Group, choices: Choices) -> tuple[tuple[int, ...], str]:
    """Of a series, the index of the last frame or of the chosen one, and its time in words."""
    if "time" not in result:
        return (), ""
    unit = choices.unit("time", result["time"].attrs.get("units"))
    times = result["time"][:] * unit.factor
    index = len(times) - 1 if choices.frame is None else choices.frame
    if choices.frame is None:
        choices.followed.add("slice")
    if choices.frame is None and choices.slice:
        time, span = choices.slice.get("time"), f"from {times.min():g} to {times.max():g}"
        if time is None or len(choices.slice) > 1:
            raise ValueError(f"a mesh has only slices such as time={times[0]:g}, {span}")
        index = int(np.abs(times - time).argmin())
        if abs(times[index] - time) > np.abs(np.diff(times)).max(initial=0) / 2 + 1e-6 * abs(time):
            raise ValueError(f"time = {time:g} is outside the series, which runs {span}")
    return (index,), f"t = {unit.after(times[index])}"


def picture(result: Group, choices: Choices) -> Picture:
    """The range is that of the field, unless another quantity or panel is chosen."""
    mesh, (frame, moment) = Mesh(result, choices), chosen_frame(result, choices)
    field, unit = escape_mathtext(result.attrs["field"][:60]), choices.unit("quantity")
    per_length = Unit(f"per {mesh.unit.name}" if mesh.unit.name else "")
    if unit.name and mesh.unit.name:
        per_length = Unit(f"{unit.name}/{mesh.unit.name}")

    @cache
    def values(name: str) -> Values:
        if name == "values":
            return np.asarray(finite_or_nan(result["values"][frame])[mesh.triangles].mean(axis=1))
        x, y = finite_or_nan(result["gradient"][(*frame, mesh.sample)]).T
        if name == "slope":
            return floored_for_log_scale(np.hypot(x, y))
        return np.asarray(x if name == "gradient_x" else y)

    labels = {
        "values": unit.label(field),
        "slope": per_length.label("slope"),
        "gradient_x": per_length.label("gradient along x"),
        "gradient_y": per_length.label("gradient along y"),
    }
    quantity = choices.quantity_among(list(labels))
    panels = {}
    for name, label in labels.items():
        colours = Colours(choices, label, partial(values, name), True, resolution=RESOLUTION)
        colours.follows_range = name == (choices.panel or quantity or "values")
        draw = partial(mesh.draw, colours, name != "values")
        panels[name] = Panel(draw, shape=mesh.shape, colours=colours)
    shown = [quantity] if quantity else ["values", "slope"]
    is_wide = mesh.shape[0] > 2 * mesh.shape[1]
    what = field if quantity or choices.is_one_panel else f"{field} and its slope"
    title = f"{what} on {counted(len(result['triangles']), 'triangle')}"
    return Picture(title, panels, [[name] for name in shown] if is_wide else [shown], moment)
