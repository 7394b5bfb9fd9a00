"""The picture of an obstacle problem."""

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .common import (
    HIGHLIGHT_COLOUR,
    Slice,
    finite_or_nan,
    label_slice,
    long_axes,
    middle_of_set,
    outline,
    slices_through,
)

OBSTACLES = {"obstacle": (-1, HIGHLIGHT_COLOUR), "upper_obstacle": (1, "magenta")}
OUTSIDE_COLOUR = "0.9"
ITERATIONS = {"multigrid": "cycles", "petsc": "Newton steps"}


def spaced(name: str) -> str:
    return name.replace("_", " ")


def draw_slice(panel: Axes, result: h5py.File, cut: Slice, norm: Normalize) -> None:
    across, up = cut.coordinates(result)
    panel.pcolormesh(across, up, cut.read(result, "u"), norm=norm, shading="nearest")
    if "inside" in result:
        panel.set_facecolor(OUTSIDE_COLOUR)  # it shows where u is NaN
    contact = cut.read(result, "contact")
    for name, (side, colour) in OBSTACLES.items():
        if name in result:
            outline(panel, across, up, 1.0 * (contact == side), colour)
    label_slice(panel, result, cut)


def draw_profile(panel: Axes, result: h5py.File, cuts: list[Slice]) -> None:
    axis = long_axes(result)[0]
    line = tuple(slice(None) if cut.normal == axis else cut.index for cut in cuts)
    along = result[axis][:]
    panel.plot(along, finite_or_nan(result["u"][line]), label="u", linewidth=2)
    low, high = panel.get_ylim()
    inside = result["inside"][line] == 1 if "inside" in result else np.full(len(along), True)
    for name, (_, colour) in OBSTACLES.items():
        if name in result and np.isfinite(result[name][line]).any():
            bound = np.where(inside, result[name][line], np.nan)
            panel.plot(along, bound, "--", color=colour, label=spaced(name))
    if not inside.all():
        height = panel.get_xaxis_transform()
        panel.fill_between(along, 0, 1, where=~inside, color=OUTSIDE_COLOUR, transform=height)
    panel.set(xlabel=axis, ylim=(low - 0.15 * (high - low), high), title=f"Profile along {axis}")
    panel.legend()


def draw_history(panel: Axes, result: h5py.File) -> None:
    sweeps, residual = result["history/iteration"][:], result["history/residual"][:]
    shown = np.isfinite(residual) & (residual > 0)
    panel.plot(sweeps[shown], residual[shown], marker="." if shown.sum() < 200 else "", linewidth=1)
    if shown.any():
        panel.set_yscale("log")
    unit = ITERATIONS.get(result.attrs.get("method"), "sweeps")
    panel.set(xlabel=unit, ylabel="relative residual", title="Convergence")
    panel.grid(alpha=0.3)


def obstacle_title(result: h5py.File) -> str:
    title = "Obstacle problem, " + "×".join(str(len(result[axis])) for axis in long_axes(result))
    if "time" in result.attrs:
        title += f", t = {result.attrs['time']:.6g}"
    return title if result.attrs.get("converged", True) else title + " (not converged)"


def draw_slices(panels: list[Axes], result: h5py.File, cuts: list[Slice]) -> None:
    values = np.concatenate([cut.read(result, "u").ravel() for cut in cuts])
    values = values[np.isfinite(values)]
    norm = Normalize(values.min(), values.max()) if len(values) else Normalize(0, 1)
    for panel, cut in zip(panels, cuts):
        draw_slice(panel, result, cut, norm)
    panels[0].figure.colorbar(panels[0].collections[0], ax=panels, label="u", shrink=0.8)
    keys = [
        Patch(edgecolor=colour, facecolor=(*to_rgb(colour), 0.25), label=f"on the {spaced(name)}")
        for name, (_, colour) in OBSTACLES.items()
        if name in result and any(np.isfinite(cut.read(result, name)).any() for cut in cuts)
    ]
    if "inside" in result:
        keys.append(Patch(facecolor=OUTSIDE_COLOUR, label="outside"))
    if keys:
        panels[0].figure.legend(handles=keys, loc="upper right", frameon=False, ncols=3)


def draw_obstacle(result: h5py.File, point: list[float] | None) -> Figure:
    """Slices with the contact set, a profile, and the residual history."""
    sets = [name for name in ("contact", "inside") if name in result]
    cuts = slices_through(result, point or middle_of_set(result, *sets))
    planes = [cut for cut in cuts if set(cut.axes) <= set(long_axes(result))]
    curves = 2 if "history" in result else 1
    figure = Figure(figsize=(12, 7.5 if len(planes) == 3 else 4.2), layout="constrained")
    if len(planes) == 3:
        top, bottom = figure.subfigures(2, 1, height_ratios=[4, 3])
        panels = [*top.subplots(1, 3), *bottom.subplots(1, curves, squeeze=False)[0]]
        top.suptitle(obstacle_title(result))
    else:
        panels = list(figure.subplots(1, len(planes) + curves, squeeze=False)[0])
        figure.suptitle(obstacle_title(result))
    if planes:
        draw_slices(panels[: len(planes)], result, planes)
    draw_profile(panels[len(planes)], result, cuts)
    if "history" in result:
        draw_history(panels[-1], result)
    return figure
