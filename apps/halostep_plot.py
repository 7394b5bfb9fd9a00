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
    from matplotlib.colors import LogNorm, Normalize, to_rgb
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from numpy.typing import NDArray
except ImportError as missing:
    sys.exit(f"halostep: plotting needs Python's h5py and matplotlib ({missing})")

NEWEST_FORMAT = 1
MOST_PIXELS = 1024  # a side; larger slices are read with a stride
MOST_POINTS = 20_000
MOST_PATHS = 24
MOST_SPECIES = 8
MOST_COLONIES = 64
MOST_MARKED_CITIES = 3000
PROJECTIONS = [(0, 1), (0, 2), (1, 2)]
CONTACT_COLOUR = "orangered"
OBSTACLES = {"obstacle": (-1, CONTACT_COLOUR), "upper_obstacle": (1, "magenta")}
ITERATIONS = {"multigrid": "cycles", "petsc": "Newton steps"}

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


def middle_of_box(result: h5py.File) -> list[float]:
    return [(result[axis][0] + result[axis][-1]) / 2 for axis in "xyz"]


def middle_of_contact(result: h5py.File) -> list[float]:
    """The contact node nearest to the contact set's centroid, or else the middle of the box."""
    step = max(1, max(result["contact"].shape) // 128)
    nodes = np.argwhere(result["contact"][::step, ::step, ::step]) * step
    if len(nodes) == 0:
        return middle_of_box(result)
    nearest = nodes[np.argmin(np.square(nodes - nodes.mean(axis=0)).sum(axis=1))]
    return [result[axis][index] for axis, index in zip("xyz", nearest[::-1])]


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


def draw_slice(panel: Axes, result: h5py.File, cut: Slice, norm: Normalize) -> None:
    across, up = cut.coordinates(result)
    panel.pcolormesh(across, up, cut.read(result, "u"), norm=norm, shading="nearest")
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
    for name, (_, colour) in OBSTACLES.items():
        if name in result:
            panel.plot(along, result[name][line], "--", color=colour, label=name.replace("_", " "))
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
        Patch(edgecolor=colour, facecolor=(*to_rgb(colour), 0.25), label=f"on the {name}")
        for name, (_, colour) in zip(["obstacle", "upper obstacle"], OBSTACLES.values())
    ]
    shown = keys if "upper_obstacle" in result else keys[:1]
    panels[0].figure.legend(handles=shown, loc="upper right", frameon=False, ncols=2)


def draw_obstacle(result: h5py.File, point: list[float] | None) -> Figure:
    """Slices with the contact set, a profile, and the residual history."""
    cuts = slices_through(result, point or middle_of_contact(result))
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


def near_spot(result: h5py.File, axis: str) -> slice:
    """The middle half of an option's grid, where the assets are likely to stay."""
    count = len(result[axis])
    return slice(count // 4, count - count // 4, -(-count // MOST_PIXELS))


def draw_value_line(panel: Axes, result: h5py.File) -> None:
    line = (len(result["z"]) // 2, len(result["y"]) // 2, near_spot(result, "x"))
    price = result["asset_1"][line]
    panel.plot(price, result["value"][line], label="value", linewidth=2)
    panel.plot(price, result["payoff"][line], "--", color="black", label="payoff")
    if (exercised := result["exercise"][line] > 0).any():
        across = panel.get_xaxis_transform()
        style = {"color": CONTACT_COLOUR, "alpha": 0.2, "label": "exercise"}
        panel.fill_between(price, 0, 1, where=exercised, transform=across, **style)
    middle = (*line[:2], len(result["x"]) // 2)
    panel.plot(result["asset_1"][middle], result.attrs["price"], "ko", label="spot")
    panel.set(xlabel="asset 1", title="Others at their spots" if "asset_2" in result else "Today")
    panel.legend()


def draw_value_plane(panel: Axes, result: h5py.File) -> None:
    plane = (len(result["z"]) // 2, near_spot(result, "y"), near_spot(result, "x"))
    first, second = result["asset_1"][plane], result["asset_2"][plane]
    mesh = panel.pcolormesh(first, second, result["value"][plane], shading="gouraud")
    outline(panel, first, second, result["exercise"][plane], CONTACT_COLOUR)
    middle = tuple(len(result[axis]) // 2 for axis in "zyx")
    panel.plot(result["asset_1"][middle], result["asset_2"][middle], "o", color="white")
    panel.figure.colorbar(mesh, ax=panel, label="value")
    panel.set(xlabel="asset 1", ylabel="asset 2", title="Value, spot and exercise region")


def draw_option(result: h5py.File, _point: list[float] | None) -> Figure:
    """The value near the spot, and where to exercise."""
    figure = Figure(figsize=(12, 5), layout="constrained")
    panels = figure.subplots(1, 2 if "asset_2" in result else 1, squeeze=False)[0]
    draw_value_line(panels[-1], result)
    if "asset_2" in result:
        draw_value_plane(panels[0], result)
    about = result.attrs
    price = f"{about['price']:.7g} ± {about['price_error_estimate']:.2g}"
    figure.suptitle(f"{about['exercise'].capitalize()} {about['payoff']}, worth {price}")
    return figure


@dataclass
class Quantity:
    """A vector field, and the dataset that gives its picture colour."""

    vector: str
    colour: str

    def label(self, result: h5py.File) -> str:
        name = self.colour if self.colour != self.vector else f"|{self.vector}|"
        units = result[self.colour].attrs.get("units")
        return plain(f"{name} ({units})" if units else name)

    def shade(self, values: Values) -> Values:
        if self.colour != self.vector:
            return values
        magnitude: Values = np.hypot.reduce(values, axis=-1)
        return magnitude


def plain(text: str) -> str:
    """A dollar sign in a user's name must not start a formula."""
    return text.replace("$", r"\$")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quantities(result: h5py.File) -> list[Quantity]:
    if "field" in result:
        return [Quantity("field", "potential" if "potential" in result else "field")]
    gradients = [name for name in result if name.startswith("gradient")]
    return [Quantity(name, name.replace("gradient", "concentration", 1)) for name in gradients]


def colour_scale(values: Values) -> tuple[Normalize, str]:
    """The few values beside a source are left off the scale."""
    values = values[np.isfinite(values)]
    low, high = (float(np.percentile(values, share)) if len(values) else 0 for share in (0.5, 99.5))
    if low < 0 < high:
        return Normalize(-max(-low, high), max(-low, high)), "RdBu"
    if 0 < low < high / 100:
        return LogNorm(max(low, high / 1e8), high), "viridis"
    return Normalize(low, high), "viridis"


def draw_field_lines(panel: Axes, result: h5py.File, cut: Slice, name: str, colour: str) -> None:
    """The lines of the part of a vector field that lies in a slice."""
    across, up = (np.linspace(axis[0], axis[-1], len(axis)) for axis in cut.coordinates(result))
    in_plane = cut.read(result, name)[..., ["xyz".index(axis) for axis in cut.axes]]
    size = np.hypot.reduce(in_plane, axis=-1, keepdims=True)
    u, v = np.moveaxis(in_plane / np.where(size > 0, size, 1), -1, 0) * np.ptp(across)
    panel.streamplot(across, up, u, v, color=colour, linewidth=0.6, density=0.9, arrowsize=0.7)
    panel.set(xlim=across[[0, -1]], ylim=up[[0, -1]])


def draw_field_slices(
    panels: list[Axes], result: h5py.File, cuts: list[Slice], quantity: Quantity
) -> None:
    shades = [quantity.shade(cut.read(result, quantity.colour)) for cut in cuts]
    norm, colours = colour_scale(np.concatenate([shade.ravel() for shade in shades]))
    lines = "white" if colours == "viridis" else "0.25"
    for panel, cut, shade in zip(panels, cuts, shades):
        across, up = cut.coordinates(result)
        panel.pcolormesh(across, up, shade, norm=norm, cmap=colours, shading="nearest")
        draw_field_lines(panel, result, cut, quantity.vector, lines)
        label_slice(panel, result, cut)


def thinned(dataset: h5py.Dataset) -> Values:
    return finite_or_nan(dataset[:: -(-len(dataset) // MOST_POINTS)])


def draw_field_at_points(panels: list[Axes], result: h5py.File, quantity: Quantity) -> None:
    position, shade = thinned(result["position"]), quantity.shade(thinned(result[quantity.colour]))
    norm, colours = colour_scale(shade)
    for panel, (across, up) in zip(panels, PROJECTIONS):
        panel.scatter(*position.T[[across, up]], s=12, c=shade, norm=norm, cmap=colours)
        panel.set(xlabel="xyz"[across], ylabel="xyz"[up])


def draw_field_along_line(panel: Axes, result: h5py.File, quantity: Quantity) -> None:
    axis = max("xyz", key=lambda name: len(result[name]))
    panel.plot(result[axis][:], quantity.shade(result[quantity.colour][:]).ravel(), marker=".")
    panel.set(xlabel=axis, ylabel=quantity.label(result))


def draw_field(result: h5py.File, point: list[float] | None) -> Figure:
    """For each species, up to three slices with field lines, or the points in three projections."""
    shown = quantities(result)[:MOST_SPECIES]
    at_points = "position" in result
    cuts = [] if at_points else slices_through(result, point or middle_of_box(result))
    cuts = [cut for cut in cuts if all(len(result[axis]) > 1 for axis in cut.axes)]
    columns = 3 if at_points else max(len(cuts), 1)
    figure = Figure(figsize=(2 + 4 * columns, 0.5 + 4 * len(shown)), layout="constrained")
    for panels, quantity in zip(figure.subplots(len(shown), columns, squeeze=False), shown):
        if at_points:
            draw_field_at_points(panels, result, quantity)
        elif cuts:
            draw_field_slices(panels, result, cuts, quantity)
        else:
            draw_field_along_line(panels[0], result, quantity)
            continue
        label = quantity.label(result)
        figure.colorbar(panels[0].collections[0], ax=panels, label=label, shrink=0.8)
    lengths = result["position" if at_points else "x"].attrs["units"]
    kernel = result.attrs["kernel"].capitalize()
    sources = counted(result.attrs["sources"], "source")
    figure.suptitle(f"{kernel} field of {sources}; lengths in {lengths}")
    return figure


def draw_paths(panel: Axes, result: h5py.File, across: int, up: int) -> None:
    """All particles as they are now, and the paths of some. Escapers are left outside the view."""
    now = thinned(result["position"])[:, [across, up]]
    crowd = len(now) > MOST_PATHS
    panel.scatter(*now.T, s=2 if crowd else 20, color="0.3", alpha=0.4 if crowd else 1, lw=0)
    if "trajectory" in result:
        paths = finite_or_nan(result["trajectory/position"][:, :MOST_PATHS])
        panel.plot(paths[..., across], paths[..., up], linewidth=0.8)
    panel.set(xlabel="xyz"[across] + " (m)", ylabel="xyz"[up] + " (m)")
    if len(now) > 200 and np.isfinite(now).all():
        low, high = np.percentile(now, [3, 97], axis=0)
        reach = 0.65 * max(high - low) or 1
        left, bottom = (low + high) / 2 - reach
        panel.set(xlim=(left, left + 2 * reach), ylim=(bottom, bottom + 2 * reach), aspect="equal")
    else:
        panel.set_aspect("equal", adjustable="datalim")


def draw_particles(result: h5py.File, _point: list[float] | None) -> Figure:
    """Three projections with trajectories, and the energies."""
    figure = Figure(figsize=(13, 7.5 if "history" in result else 4.8), layout="constrained")
    places = figure.add_gridspec(2 if "history" in result else 1, 6)
    for column, (across, up) in enumerate(PROJECTIONS):
        draw_paths(figure.add_subplot(places[0, 2 * column:2 * column + 2]), result, across, up)
    figure.suptitle(f"{counted(len(result['mass']), 'particle')}, t = {result.attrs['time']:.6g} s")
    if "history" in result:
        time = result["history/time"][:]
        kinetic, potential = (result[f"history/{k}_energy"][:] for k in ("kinetic", "potential"))
        energies, change = figure.add_subplot(places[1, :3]), figure.add_subplot(places[1, 3:])
        energies.plot(time, kinetic, time, potential)
        energies.legend(["kinetic", "potential"])
        energies.set(xlabel="t (s)", ylabel="energy (J)")
        change.plot(time, (kinetic - kinetic[0]) + (potential - potential[0]))
        change.set(xlabel="t (s)", ylabel="change of the total energy (J)")
    return figure


def draw_route(panel: Axes, result: h5py.File) -> None:
    stops = result["position"][:][result["tour"][:], :2]
    if not result.attrs["open"]:
        stops = np.vstack([stops, stops[:1]])
    units = result["position"].attrs.get("units")
    if units in ("degrees", "degrees.minutes"):
        # A leg over the date line goes the short way.
        stops[:, 0] = np.unwrap(stops[:, 0], period=360)
        squeeze = max(np.cos(np.radians((stops[:, 1].min() + stops[:, 1].max()) / 2)), 0.1)
        panel.set(xlabel="longitude (°)", ylabel="latitude (°)")
    else:
        squeeze = 1
        suffix = plain(f" ({units})") if units else ""
        panel.set(xlabel="x" + suffix, ylabel="y" + suffix)
    width = min(1.5, 60 / len(stops) ** 0.5)
    marker = "." if len(stops) <= MOST_MARKED_CITIES else ""
    panel.plot(*stops.T, linewidth=width, marker=marker, markersize=4 * width, mfc="k", mew=0)
    panel.plot(*stops[0], "o", color=CONTACT_COLOUR, label="start")
    if result.attrs["open"]:
        panel.plot(*stops[-1], "s", color="green", label="end")
    panel.set_aspect(1 / squeeze, adjustable="datalim")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)


def draw_progress(panel: Axes, result: h5py.File) -> None:
    """Each colony's best tour so far, against the one that the search ended with."""
    colony, seconds, length = (result["history"][k][:] for k in ("colony", "seconds", "length"))
    excess = 100 * (length / (result.attrs["length"] or 1) - 1) * (length > 0)
    colonies = np.unique(colony)
    for index in colonies[:: -(-len(colonies) // MOST_COLONIES)]:
        own = colony == index
        times = np.append(seconds[own], result.attrs["seconds"])
        panel.step(times, np.append(excess[own], excess[own][-1]), where="post", linewidth=0.9)
    panel.set_yscale("symlog", linthresh=0.01)
    panel.yaxis.set_major_formatter("{x:g}")
    panel.set(xlabel="seconds", ylabel="longer than the result (%)", xlim=(0, None))
    panel.set(ylim=(-0.001, max(2 * excess.max(), 0.2)), title="The best tour of each colony")
    panel.grid(alpha=0.3)


def draw_order(panel: Axes, result: h5py.File) -> None:
    """Cities without coordinates can only show their order."""
    panel.plot(result["tour"][:] + 1, marker=".", linewidth=0.5)
    panel.set(xlabel="stop", ylabel="row of the matrix")


def draw_tsp(result: h5py.File, _point: list[float] | None) -> Figure:
    """The tour, and the progress of the search."""
    widths = [3, 2] if "history" in result else [1]
    figure = Figure(figsize=(13 if "history" in result else 8, 6.5), layout="constrained")
    panels = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
    (draw_route if "position" in result else draw_order)(panels[0], result)
    if "history" in result:
        draw_progress(panels[1], result)
    kind, count = "Path" if result.attrs["open"] else "Tour", result.attrs["cities"]
    length = f"{result.attrs['length']:,.9g} {result.attrs['length_unit']}"
    cities = "1 city" if count == 1 else f"{count:,} cities"
    figure.suptitle(plain(f"{kind} through {cities}, of length {length}"))
    return figure


PICTURES: dict[str, Callable[[h5py.File, list[float] | None], Figure]] = {
    "obstacle": draw_obstacle,
    "option": draw_option,
    "field": draw_field,
    "particles": draw_particles,
    "tsp": draw_tsp,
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
        help="the point that the slices pass through (default: amid the contact set, or the box)",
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
