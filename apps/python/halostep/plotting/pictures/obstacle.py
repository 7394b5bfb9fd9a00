"""The picture of an obstacle problem: slices with the contact set, a profile and convergence."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR, Colours
from ..parts.curves import draw_curve
from ..parts.grid import Grid, middle_of_set
from ..parts.picture import Panel, Picture
from ..parts.regions import Region
from ..parts.ticks import whole_ticks
from ..parts.units import Unit
from ..parts.values import Values, setting

QUANTITIES = ("u", "obstacle", "upper_obstacle", "multiplier")
OBSTACLES = {
    "obstacle": (-1, Region("on the obstacle", HIGHLIGHT_COLOUR)),
    "upper_obstacle": (1, Region("on the upper obstacle", "magenta", rising=False)),
}
OUTSIDE_COLOUR = "0.9"
ITERATIONS = {"multigrid": "cycles", "petsc": "Newton steps"}
MAX_STEPS_IN_FULL = 5  # of more time steps, only the last residual of each is drawn


def spaced(name: str) -> str:
    return name.replace("_", " ")


def slice_of(grid: Grid, name: str, plane: str) -> Values:
    if "inside" in grid.result:
        return np.where(grid.read("inside", plane) == 1, grid.read(name, plane), np.nan)
    return grid.read(name, plane)


def draw_slice(grid: Grid, name: str, plane: str, colours: Colours, axes: Axes) -> None:
    grid.show(axes, plane, slice_of(grid, name, plane), **colours.style)
    if "inside" in grid.result:
        axes.set_facecolor(OUTSIDE_COLOUR)  # it shows where the values are NaN
    across, up = grid.coordinates(plane)
    for side, region in OBSTACLES.values():
        region.draw(axes, across, up, 1.0 * (grid.read("contact", plane) == side))


def slice_keys(grid: Grid, planes: list[str], is_animated: bool) -> list[Artist]:
    """A still picture explains what it shows, and an animation what any frame may show."""
    keys = []
    for name, (side, region) in OBSTACLES.items():
        if name in grid.result and any(
            np.isfinite(grid.read(name, plane)).any()
            if is_animated
            else (grid.read("contact", plane) == side).any()
            for plane in planes
        ):
            keys.append(region.key())
    if "inside" in grid.result and not all(grid.read("inside", plane).all() for plane in planes):
        keys.append(Patch(facecolor=OUTSIDE_COLOUR, label="outside"))
    return keys


def draw_profile(grid: Grid, name: str, label: str, choices: Choices, axes: Axes) -> None:
    along = grid.nodes[grid.profile_axis]
    inside = grid.read_profile("inside") == 1 if "inside" in grid.result else np.isfinite(along)
    values = np.where(inside, grid.read_profile(name), np.nan)
    bounds = {
        bound: np.where(inside, grid.read_profile(bound), np.nan)
        for bound in OBSTACLES
        if name == "u" and bound in grid.result
    }
    bounds = {bound: curve for bound, curve in bounds.items() if np.isfinite(curve).any()}
    axes.plot(along, values, label=name if bounds else None, linewidth=1.8)
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0, 1)
    margin = 0.05 * (high - low or abs(high) or 1)
    low, high = low - margin * (3 if "obstacle" in bounds else 1), high + margin
    for bound, curve in bounds.items():
        colour = OBSTACLES[bound][1].colour
        axes.plot(along, curve, "--", color=colour, linewidth=1.2, label=spaced(bound))
    if not inside.all():
        style = {"color": OUTSIDE_COLOUR, "transform": axes.get_xaxis_transform(), "linewidth": 0}
        axes.fill_between(along, 0, 1, where=~inside, **style)
    axes.set(xlabel=grid.unit.label(grid.profile_axis), ylabel=label)
    axes.set(xlim=along[[0, -1]], ylim=choices.within_range(low, high))


def draw_residuals(result: Group, x: Values, residual: Values, axes: Axes) -> None:
    shown = np.isfinite(residual) & (residual > 0)
    if shown.any():
        axes.set_yscale("log")
        draw_curve(axes, x[shown], residual[shown])
    else:
        draw_curve(axes, x, residual)
        axes.set_ylim(-0.05, 1)
    tolerance = float(setting(result, "tolerance") or 0)
    if shown.any() and tolerance > 0:
        axes.axhline(tolerance, color="0.3", linestyle=":", linewidth=1, label="tolerance")
        low, high = min(tolerance, residual[shown].min()), max(tolerance, residual[shown].max())
        axes.set_ylim(low / 4, high * 4)
    axes.set_ylabel("relative residual")


def convergence_panels(result: Group, time: Unit) -> dict[str, Panel]:
    iterations = ITERATIONS.get(result.attrs.get("method", ""), "sweeps")

    def in_full(axes: Axes) -> None:
        draw_residuals(result, result["history/iteration"][:], result["history/residual"][:], axes)
        axes.set_xlabel(iterations)
        whole_ticks(axes.xaxis)

    def by_step(axes: Axes) -> None:
        draw_residuals(result, result["steps/time"][:], result["steps/residual"][:], axes)
        axes.set_xlabel(time.label("t"))

    def work(axes: Axes) -> None:
        counts = result["steps/iterations"][:]
        draw_curve(axes, result["steps/time"][:], counts)
        axes.set(xlabel=time.label("t"), ylabel=iterations, ylim=(0, 1.1 * max(1, counts.max())))
        whole_ticks(axes.yaxis)

    if "steps" in result and len(result["steps/time"]) > MAX_STEPS_IN_FULL:
        return {
            "convergence": Panel(by_step, "Residual after each step"),
            "iterations": Panel(work, "Work in each step"),
        }
    return {"convergence": Panel(in_full, "Convergence")} if "history" in result else {}


def picture(result: Group, choices: Choices) -> Picture:
    name = choices.quantity_among([name for name in QUANTITIES if name in result]) or "u"
    grid = Grid(result, choices, partial(middle_of_set, result, "contact", "inside"))
    label = choices.unit("quantity").label(spaced(name))
    time = choices.unit("time") if "time" in result.attrs else Unit()
    planes = grid.planes
    shown = grid.planes_shown
    colours = Colours(
        choices, label, lambda: np.concatenate([slice_of(grid, name, p).ravel() for p in shown])
    )
    keys = slice_keys(grid, shown, choices.is_animated)
    panels = {
        plane: Panel(
            partial(draw_slice, grid, name, plane, colours),
            grid.title(plane),
            grid.shape(plane),
            colours,
            keys,
        )
        for plane in planes
    }
    profile = partial(draw_profile, grid, name, label, choices)
    panels["profile"] = Panel(profile, grid.profile_title, follows=("range",))
    convergence = convergence_panels(result, time)
    panels.update(convergence)
    if len(planes) > 1:
        rows = [planes, ["profile", *convergence]]
    elif planes and len(convergence) > 1:
        rows = [[*planes, "profile"], [*convergence]]
    else:
        rows = [[*planes, "profile", *convergence]]
    title = "Obstacle problem, " + "×".join(str(len(grid.nodes[axis])) for axis in grid.long_axes)
    title += " nodes" if result.attrs.get("converged", True) else " nodes (not converged)"
    moment = f"t = {time.after(result.attrs['time'])}" if "time" in result.attrs else ""
    return Picture(title, panels, rows, moment)
