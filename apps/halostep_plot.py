#!/usr/bin/env python3
"""Draw the natural picture of a halostep result file."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

try:
    import h5py
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from numpy.typing import NDArray
except ImportError as missing:
    sys.exit(f"halostep: plotting needs Python's h5py and matplotlib ({missing})")

NEWEST_FORMAT = 1
MOST_PIXELS = 1024  # a side; larger slices are read with a stride
CONTACT_COLOUR = "orangered"

Values = NDArray[np.float64]


class InputError(Exception):
    """A problem with the user's file or options."""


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
        return slice(None, None, -(-len(result[axis]) // MOST_PIXELS))

    def read(self, result: h5py.File, name: str) -> Values:
        where = tuple(self.index if a == self.normal else self.along(result, a) for a in "zyx")
        return finite_or_nan(result[name][where])

    def coordinates(self, result: h5py.File) -> list[Values]:
        return [result[axis][self.along(result, axis)] for axis in self.axes]


def middle_of_contact(result: h5py.File) -> list[float]:
    """The contact node nearest to the contact set's centroid, or else the middle of the box."""
    step = max(1, max(result["contact"].shape) // 128)
    nodes = np.argwhere(result["contact"][::step, ::step, ::step]) * step
    if len(nodes) == 0:
        return [(result[axis][0] + result[axis][-1]) / 2 for axis in "xyz"]
    nearest = nodes[np.argmin(np.square(nodes - nodes.mean(axis=0)).sum(axis=1))]
    return [result[axis][index] for axis, index in zip("xyz", nearest[::-1])]


def slices_through(result: h5py.File, point: list[float]) -> list[Slice]:
    nearest = {a: int(np.abs(result[a][:] - p).argmin()) for a, p in zip("xyz", point)}
    return [Slice(axis, nearest[axis]) for axis in "zyx"]


def draw_slice(panel: Axes, result: h5py.File, cut: Slice, norm: Normalize) -> None:
    across, up = cut.coordinates(result)
    panel.pcolormesh(across, up, cut.read(result, "u"), norm=norm, shading="nearest")
    contact = np.abs(cut.read(result, "contact"))
    if contact.any():
        panel.contourf(across, up, contact, [0.5, 1.5], colors=CONTACT_COLOUR, alpha=0.25)
        panel.contour(across, up, contact, [0.5], colors=CONTACT_COLOUR, linewidths=1.2)
    position = result[cut.normal][cut.index]
    panel.set(xlabel=cut.axes[0], ylabel=cut.axes[1], title=f"{cut.normal} = {position:.4g}")
    if 0.25 <= np.ptp(across) / np.ptp(up) <= 4:
        panel.set_aspect("equal")


def draw_profile(panel: Axes, result: h5py.File, cuts: list[Slice]) -> None:
    line = (cuts[0].index, cuts[1].index)
    x = result["x"][:]
    panel.plot(x, finite_or_nan(result["u"][line]), label="u", linewidth=2)
    low, high = panel.get_ylim()
    panel.plot(x, result["obstacle"][line], "--", color=CONTACT_COLOUR, label="obstacle")
    panel.set(xlabel="x", ylim=(low - 0.15 * (high - low), high), title="Profile along x")
    panel.legend()


def draw_history(panel: Axes, result: h5py.File) -> None:
    sweeps, residual = result["history/iteration"][:], result["history/residual"][:]
    shown = np.isfinite(residual) & (residual > 0)
    panel.plot(sweeps[shown], residual[shown], marker="." if shown.sum() < 200 else "", linewidth=1)
    if shown.any():
        panel.set_yscale("log")
    panel.set(xlabel="sweeps", ylabel="relative residual", title="Convergence")
    panel.grid(alpha=0.3)


def obstacle_title(result: h5py.File) -> str:
    title = "Obstacle problem, " + "×".join(str(len(result[axis])) for axis in "xyz")
    if "time" in result.attrs:
        title += f", t = {result.attrs['time']:.6g}"
    return title if result.attrs.get("converged", True) else title + " (not converged)"


def draw_obstacle(result: h5py.File, point: list[float] | None) -> Figure:
    """Three slices with the contact set, a profile, and the residual history."""
    figure = Figure(figsize=(12, 7.5), layout="constrained")
    top, bottom = figure.subfigures(2, 1, height_ratios=[4, 3])
    cuts = slices_through(result, point or middle_of_contact(result))
    values = np.concatenate([cut.read(result, "u").ravel() for cut in cuts])
    values = values[np.isfinite(values)]
    norm = Normalize(values.min(), values.max()) if len(values) else Normalize(0, 1)
    panels = top.subplots(1, 3)
    for panel, cut in zip(panels, cuts):
        draw_slice(panel, result, cut, norm)
    top.colorbar(panels[0].collections[0], ax=panels, label="u", shrink=0.8)
    key = Patch(edgecolor=CONTACT_COLOUR, facecolor="mistyrose", label="contact set")
    top.legend(handles=[key], loc="upper right", frameon=False)
    top.suptitle(obstacle_title(result))

    lower = bottom.subplots(1, 2 if "history" in result else 1, squeeze=False)[0]
    draw_profile(lower[0], result, cuts)
    if "history" in result:
        draw_history(lower[1], result)
    return figure


PICTURES: dict[str, Callable[[h5py.File, list[float] | None], Figure]] = {
    "obstacle": draw_obstacle,
}


def draw(path: Path, point: list[float] | None) -> Figure:
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    try:
        with h5py.File(path, "r") as result:
            if "format_version" not in result.attrs:
                raise InputError(f"{path} is not a halostep result")
            command = result.attrs["command"]
            if result.attrs["format_version"] > NEWEST_FORMAT or command not in PICTURES:
                raise InputError(f"{path} was written by a newer halostep")
            return PICTURES[command](result, point)
    except (OSError, KeyError) as error:
        raise InputError(f"{path} is not a whole HDF5 result: {error}") from error


def save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=100)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}") from error


def main() -> int:
    parser = argparse.ArgumentParser(prog="halostep-plot", description=__doc__)
    parser.add_argument("result", type=Path, help="an HDF5 file that halostep wrote")
    parser.add_argument("-o", "--output", type=Path, help="PNG, PDF or SVG (default: RESULT.png)")
    parser.add_argument(
        "--at",
        nargs=3,
        type=float,
        metavar=("X", "Y", "Z"),
        help="the point that the slices pass through (default: the middle of the contact set)",
    )
    arguments = parser.parse_args()
    try:
        figure = draw(arguments.result, arguments.at)
        picture = arguments.output or arguments.result.with_suffix(".png")
        if picture.exists() and picture.samefile(arguments.result):
            raise InputError(f"writing {picture} would overwrite the result; choose another name")
        save(figure, picture)
    except InputError as error:
        print(f"halostep: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
