"""The picture of a tour, and of the progress of its search."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR
from ..parts.picture import Panel, Picture
from ..parts.ticks import whole_ticks
from ..parts.units import Unit
from ..parts.values import MAX_POINTS, Values
from ..parts.words import escape_mathtext
from .stop_names import StopNames

MAX_COLONIES = 64
MAX_MARKED_CITIES = 3000
MAX_NAMED_CITIES, FEW_CITIES = 60, 15
MAX_NAME = 24  # characters
ARROWS = 12  # on a route that is too long for one on each leg
ROUNDING = 1e-5  # percent by which the bound may stay below a tour that is proved optimal
MIN_IMPROVEMENTS = 3  # with fewer, the search has no progress worth a panel


def names_of(result: Group, tour: Values) -> list[str]:
    """Cities without names are known by their row of the input, counted from 1."""
    names = result["cities/name"][:][tour] if "cities/name" in result else [""] * len(tour)
    names = [" ".join(name.split()) or str(city + 1) for name, city in zip(names, tour)]
    return [escape_mathtext(n if len(n) <= MAX_NAME else n[: MAX_NAME - 1] + "…") for n in names]


class Route:
    """The stops in visiting order. Those of a distance matrix are put on a circle."""

    def __init__(self, result: Group, unit: Unit) -> None:
        self.result, self.tour, self.squeeze = result, result["tour"][:], 1.0
        self.is_open = bool(result.attrs["open"])
        self.labels = [unit.label("x"), unit.label("y")] if "position" in result else []
        units = result["position"].attrs.get("units") if self.labels else None
        if self.labels:
            path = np.array(result["position"][:][self.tour, :2], float)
        else:
            angles = 2 * np.pi * np.arange(len(self.tour)) / len(self.tour)
            path = np.stack([np.sin(angles), np.cos(angles)], axis=1)
        self.path = path = path if self.is_open else np.vstack([path, path[:1]])
        if units == "degrees.minutes":
            path += (path - np.trunc(path)) * (100 / 60 - 1)
        if units in ("degrees", "degrees.minutes"):
            path[:, 0] = np.unwrap(path[:, 0], period=360)  # a leg goes the short way
            self.squeeze = max(np.cos(np.radians((path[:, 1].min() + path[:, 1].max()) / 2)), 0.1)
            self.labels = ["longitude (°)", "latitude (°)"]
        elif self.labels:
            path *= unit.factor
        self.is_named = len(self.tour) <= MAX_NAMED_CITIES
        low, high = path.min(axis=0), path.max(axis=0)
        sides = (high - low) * [self.squeeze, 1]
        longest = sides.max() or 1
        margins = [0.3 if self.labels else 0.6, 0.2] if self.is_named else [0.06, 0.06]
        sides = np.maximum(sides + longest * np.array(margins), longest / 2)
        self.shape = (sides[0], sides[1])
        self.view = (low + high) / 2 + np.outer([-0.5, 0.5], sides / [self.squeeze, 1])

    def draw_arrows(self, axes: Axes, colour: str) -> None:
        """A head in the middle of each leg that is long enough to hold one."""
        legs = np.diff(self.path, axis=0)
        lengths = np.hypot(legs[:, 0] * self.squeeze, legs[:, 1]) / max(self.shape)
        chosen = np.flatnonzero(lengths > 0.035)
        if not self.is_named:
            parts = np.array_split(np.arange(len(legs)), ARROWS)
            chosen = np.array([part[lengths[part].argmax()] for part in parts])
            chosen = chosen[lengths[chosen] > 0]
        if len(chosen) > 0:
            middles, ahead = self.path[chosen] + legs[chosen] / 2, legs[chosen]
            ahead = ahead / np.hypot(*ahead.T)[:, None]
            inches = 0.15 if len(self.tour) <= FEW_CITIES else 0.11
            head = {"width": inches / 10, "headwidth": 7, "headlength": 10, "headaxislength": 8}
            size = {"units": "inches", "scale_units": "inches", "scale": 1 / inches}
            style = {"color": colour, "angles": "xy", "pivot": "mid", "zorder": 2}
            axes.quiver(*middles.T, *ahead.T, **head, **size, **style)

    def draw(self, axes: Axes) -> None:
        count = len(self.tour)
        width = min(1.3, 40 / count**0.5)
        style = {"markersize": 5 * width, "markerfacecolor": "black", "markeredgewidth": 0}
        marker = "." if count <= MAX_MARKED_CITIES else ""
        (line,) = axes.plot(*self.path.T, linewidth=width, marker=marker, **style)
        line.set_rasterized(count > MAX_POINTS)
        axes.plot(*self.path[0], "o", color=HIGHLIGHT_COLOUR, label="start")
        if self.is_open:
            axes.plot(*self.path[-1], "s", color="green", label="end")
        axes.set(xlim=self.view[:, 0], ylim=self.view[:, 1], aspect=1 / self.squeeze)
        if count <= MAX_MARKED_CITIES:
            self.draw_arrows(axes, line.get_color())
        if self.is_named:
            size = "small" if count <= FEW_CITIES else "x-small"
            StopNames(axes, self.path[:count], self.path, names_of(self.result, self.tour), size)
        if self.labels:
            axes.set(xlabel=self.labels[0], ylabel=self.labels[1])
        else:
            axes.set_axis_off()


def draw_order(result: Group, axes: Axes) -> None:
    """Many cities without coordinates can only show their order."""
    rows = result["tour"][:] + 1
    style = {"markersize": min(4, 80 / len(rows) ** 0.5), "rasterized": len(rows) > MAX_POINTS}
    axes.plot(np.arange(1, len(rows) + 1), rows, ".", **style)
    axes.set(xlabel="stop", ylabel="row of the matrix")
    whole_ticks(axes.xaxis, axes.yaxis)


def draw_progress(result: Group, time: Unit, axes: Axes) -> None:
    """Each colony's best tour so far, against the one that the search ended with."""
    colony, seconds, length = (result["history"][k][:] for k in ("colony", "seconds", "length"))
    excess = 100 * (length / (result.attrs["length"] or 1) - 1) * (length > 0)
    colonies = np.unique(colony)
    for index in colonies[:: -(-len(colonies) // MAX_COLONIES)]:
        own = colony == index
        times = np.append(seconds[own], result.attrs["seconds"]) * time.factor
        axes.step(times, np.append(excess[own], excess[own][-1]), where="post", linewidth=0.9)
    axes.set_yscale("symlog", linthresh=0.01)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel=time.label("time"), ylabel="longer than the result (%)", xlim=(0, None))
    axes.set_ylim(-0.001, max(2 * excess.max(), 0.2))
    axes.grid(alpha=0.3)


def quality(result: Group) -> str:
    """What the lower bound says. Results from before there was one say nothing."""
    percent = 100 * float(result.attrs.get("gap_bound", np.nan))
    if percent <= (ROUNDING if result.attrs["ended_by"] in ("optimal", "exhausted") else 0):
        return " (optimal)"
    if not np.isfinite(percent):
        return ""
    step = 10 ** (np.floor(np.log10(percent)) - 1)
    return f" (within {np.ceil(percent / step) * step:g}% of optimal)"


def picture(result: Group, choices: Choices) -> Picture:
    about, count = result.attrs, len(result["tour"])
    unit = choices.unit("length", about["length_unit"])
    if "position" in result or count <= MAX_NAMED_CITIES:
        route = Route(result, unit)
        caption = "" if "position" in result else "The stops in order, not to scale"
        panels = {"route": Panel(route.draw, caption, route.shape)}
    else:
        panels = {"route": Panel(partial(draw_order, result))}
    row = ["route"]
    if "history" in result:
        progress = partial(draw_progress, result, choices.unit("time", "s"))
        panels["progress"] = Panel(progress, "Best tour of each colony", weight=0.55)
        if len(np.unique(result["history/length"][:])) > MIN_IMPROVEMENTS:
            row.append("progress")
    cities = "1 city" if count == 1 else f"{count:,} cities"
    length = about["length"] * unit.factor
    length = f"{length:,.0f}" if length >= 1e6 else f"{length:,.6g}"
    kind = "Path" if about["open"] else "Tour"
    title = f"{kind} through {cities}, of length {length} {unit.name}".rstrip() + quality(result)
    if not np.isfinite(about["length"]):
        title = f"{kind} through {cities}, with missing roads"
    return Picture(title, panels, [row], tallest=4.6 if count > FEW_CITIES else 3.6)
