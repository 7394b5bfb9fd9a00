"""Views of a lattice whose sites hold small whole numbers, with 0 for nothing."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

from ..._datasets import Dataset
from .grid import Grid, normal_of
from .picture import Panel
from .ticks import whole_ticks
from .values import PLANES, Values

MAX_VOXELS = 256  # per side; a larger lattice is drawn in blocks
# The three visible faces of a unit cube, their brightness, and the isometric images of the axes.
FACES = np.array(
    [np.roll([[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 0, 1]], axis, axis=1) for axis in range(3)]
)
LIGHT = np.array([0.62, 0.8, 1])
VIEW = np.array([[-0.866, -0.5], [0.866, -0.5], [0, 1]])


def max_pooled(dataset: Dataset) -> NDArray[np.uint8]:
    """The highest number in each cube of sites, read a few planes at a time."""
    side = -(-max(dataset.shape) // MAX_VOXELS)
    planes = []
    for z in range(0, len(dataset), side):
        plane = dataset[z:z + side].max(axis=0)
        for axis in (0, 1):
            plane = np.maximum.reduceat(plane, range(0, plane.shape[axis], side), axis=axis)
        planes.append(plane)
    return np.array(planes)


def draw_solid(axes: Axes, sites: NDArray[np.uint8], palette: Values) -> None:
    """Cubes as seen from a corner, with z up. Nearer ones are brighter."""
    axes.set_axis_off()
    solid = np.pad(sites > 0, ((0, 1), (0, 1), (0, 1)))
    hidden = solid[1:, :-1, :-1] & solid[:-1, 1:, :-1] & solid[:-1, :-1, 1:]
    z, y, x = np.nonzero(solid[:-1, :-1, :-1] & ~hidden)
    if len(x) == 0:
        return
    # The view is along (1, 1, 1), so cubes of one column hide each other exactly.
    depth = x + y + z
    order = np.argsort(-depth)
    _, nearest = np.unique(((x - z) * 4 * MAX_VOXELS + y - z)[order], return_index=True)
    seen = order[nearest][np.argsort(depth[order[nearest]])]
    corners = np.stack([x, y, z], axis=-1)[seen, None, None] + FACES
    nearness = 0.55 + 0.45 * (depth[seen] - depth.min() + 1) / (np.ptp(depth) + 1)
    colours = palette[sites[z, y, x][seen], None, :3] * (nearness[:, None] * LIGHT)[..., None]
    faces = (corners @ VIEW).reshape(-1, 4, 2)
    style = {"antialiased": False, "linewidths": 0, "rasterized": True, "closed": False}
    axes.add_collection(PolyCollection(faces, facecolors=colours.reshape(-1, 3), **style), False)
    low, high = faces.min(axis=(0, 1)), faces.max(axis=(0, 1))
    reach = 0.51 * max(high - low)
    left, bottom = (low + high) / 2 - reach
    axes.set(xlim=(left, left + 2 * reach), ylim=(bottom, bottom + 2 * reach), aspect="equal")


def lattice_planes(grid: Grid) -> list[str]:
    """The widest comes first. Even a row of sites is drawn as a plane."""
    return sorted(grid.planes or PLANES, key=lambda plane: len(grid.nodes[normal_of(plane)]))


def draw_section(grid: Grid, name: str, plane: str, palette: Values, axes: Axes) -> None:
    grid.show(axes, plane, palette[grid.read(name, plane).astype(int)], cells=True)
    whole_ticks(axes.xaxis, axes.yaxis)


def cell_panels(grid: Grid, name: str, palette: Values, keys: Sequence[Artist]) -> dict[str, Panel]:
    """The panel "solid", and one for each plane."""
    side = max(grid.shape(lattice_planes(grid)[0]))

    def solid(axes: Axes) -> None:
        draw_solid(axes, max_pooled(grid.result[name]), palette)

    panels = {"solid": Panel(solid, shape=(side, side))}
    for plane in lattice_planes(grid):
        section = partial(draw_section, grid, name, plane, palette)
        panels[plane] = Panel(section, grid.title(plane), grid.shape(plane))
    for panel in panels.values():
        panel.keys, panel.follows = list(keys), ("cmap",)
    return panels
