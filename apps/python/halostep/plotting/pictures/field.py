"""The picture of a field: slices with field lines, or its points in three projections."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from matplotlib.axes import Axes

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import Colours
from ..parts.grid import Grid, middle_of_box, normal_of
from ..parts.picture import Panel, Picture
from ..parts.points import Projections
from ..parts.units import Unit
from ..parts.values import PLANES, Values, columns_of, every_nth, subsampled
from ..parts.words import counted, escape_mathtext
from .molecule import Section, SoluteSection, outline_key

MAX_SPECIES = 8
MAX_MARKED_NODES = 70
MAX_SEARCHED = 256  # nodes per side
ROUNDING = 1e-6
SOLVENT_RANGE = 4  # times the potential that the nearest ions feel


@dataclass
class Quantity:
    """A scalar, or the length or a component of a vector, and the vector whose lines go with it."""

    dataset: str
    vector: str
    component: str = ""
    unit: Unit = Unit()

    @property
    def label(self) -> str:
        kind, _, species = escape_mathtext(self.dataset).partition("_")
        if self.dataset == self.vector:
            kind = f"{kind} along {self.component}" if self.component else f"|{kind}|"
        return self.unit.label(f"{kind} of {species}" if species else kind)

    def of(self, values: Values) -> Values:
        if self.component:
            values = values[..., "xyz".index(self.component)]
        elif self.dataset == self.vector:
            values = np.hypot.reduce(values, axis=-1)
        return values * self.unit.factor


def chosen_quantities(result: Group, choices: Choices) -> list[Quantity]:
    """By default, the scalar of each species, and any force."""
    known, defaults = {}, []
    for vector in (name for name in result if name == "field" or name.startswith("gradient")):
        scalar = "potential" if vector == "field" else "concentration" + vector[len("gradient"):]
        if scalar in result:
            known[scalar] = Quantity(scalar, vector)
        known[vector] = Quantity(vector, vector)
        for axis in "xyz":
            known.setdefault(f"{vector}_{axis}", Quantity(vector, vector, axis))
        defaults.append(scalar if scalar in result else vector)
    if "force" in result:
        known["force"] = Quantity("force", "force")
        known.update({f"force_{axis}": Quantity("force", "force", axis) for axis in "xyz"})
        defaults.append("force")
    name = choices.quantity_among(list(known))
    names = [name] if name else defaults[: 1 if choices.is_one_panel else MAX_SPECIES]
    for name in names:
        known[name].unit = choices.unit("quantity", result[known[name].dataset].attrs.get("units"))
    return [known[name] for name in names]


def telling_node(result: Group, quantity: Quantity) -> list[int]:
    """The middle of the box. If symmetry leaves a slice there blank, the peak of another slice."""
    middle = middle_of_box(result)[::-1]
    peaks = []
    for normal in range(3):
        where = [every_nth(len(result[axis]), MAX_SEARCHED) for axis in "zyx"]
        where[normal] = slice(middle[normal], middle[normal] + 1, 1)
        sizes = np.nan_to_num(np.abs(quantity.of(result[quantity.dataset][tuple(where)])))
        peak = np.unravel_index(sizes.argmax(), sizes.shape)
        peaks.append((sizes.max(), [(s.start or 0) + s.step * int(i) for s, i in zip(where, peak)]))
    return (max(peaks)[1] if min(peaks)[0] < ROUNDING * max(peaks)[0] else middle)[::-1]


def draw_field_lines(axes: Axes, grid: Grid, plane: str, vectors: Values, colour: str) -> None:
    """The lines of the part of a vector field that lies in a slice, unless that is rounding."""
    across, up = (np.linspace(axis[0], axis[-1], len(axis)) for axis in grid.coordinates(plane))
    in_plane = vectors[..., columns_of(plane)]
    size = np.hypot.reduce(in_plane, axis=-1, keepdims=True)
    is_real = size > ROUNDING * np.hypot.reduce(vectors, axis=-1, keepdims=True)
    u, v = np.moveaxis(in_plane / np.where(is_real, size, np.nan), -1, 0) * np.ptp(across)
    if is_real.any():
        view = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
        density = 0.75 * np.array(grid.shape(plane)) / max(grid.shape(plane))
        style = {"color": colour, "linewidth": 0.5, "arrowsize": 0.6}
        axes.streamplot(across, up, u, v, density=density, **style)
        axes.set(**view)


def grid_panels(grid: Grid, choices: Choices, quantity: Quantity) -> dict[str, Panel]:
    @cache
    def section(plane: str) -> Section | SoluteSection:
        if "solute" in grid.result:
            across, up = grid.coordinates(plane)
            return SoluteSection(across, up, grid.read("solute", plane))
        return Section(grid.result, grid.unit.factor, plane, grid.position(normal_of(plane)))

    @cache
    def solvent(plane: str) -> Values:
        """1 outside the molecule, and NaN within it, where the field is singular at every atom."""
        is_free = not is_molecule or section(plane).depth(*grid.coordinates(plane)) <= 0
        return np.where(is_free, 1, np.nan) if np.any(is_free) else np.ones(())

    def shade(plane: str) -> Values:
        return quantity.of(grid.read(quantity.dataset, plane))

    def draw_slice(plane: str, axes: Axes) -> None:
        grid.show(axes, plane, shade(plane), **colours.style)
        vectors = grid.read(quantity.vector, plane) * solvent(plane)[..., None]
        draw_field_lines(axes, grid, plane, vectors, colours.line_colour(shade(plane)))
        if is_molecule:
            section(plane).draw(axes)

    def draw_profile(axes: Axes) -> None:
        along = grid.nodes[grid.profile_axis]
        marker = "." if len(along) <= MAX_MARKED_NODES else ""
        axes.plot(along, quantity.of(grid.read_profile(quantity.dataset)), marker=marker)
        axes.set(xlabel=grid.unit.label(grid.profile_axis), ylabel=quantity.label)
        axes.set_ylim(choices.within_range(*axes.get_ylim()))

    def values() -> Values:
        slices = [(shade(p) * solvent(p)).ravel() for p in grid.planes_shown]
        shown: Values = np.concatenate(slices)
        typical = grid.result.attrs.get("ion_surface_potential", 0) * quantity.unit.factor
        if quantity.dataset == "potential" and typical > 0:  # cavities would set the scale
            shown = shown.clip(-SOLVENT_RANGE * typical, SOLVENT_RANGE * typical)
        return shown

    is_molecule = "atoms" in grid.result
    colours = Colours(choices, quantity.label, values, is_peaked=True, has_more=is_molecule)
    keys = [outline_key("solute" in grid.result)] if is_molecule else []
    panels = {
        p: Panel(partial(draw_slice, p), grid.title(p), grid.shape(p), colours, keys)
        for p in grid.planes
    }
    return {**panels, "profile": Panel(draw_profile, grid.profile_title, follows=("range",))}


def point_panels(result: Group, choices: Choices, quantity: Quantity) -> dict[str, Panel]:
    points = Projections(result["position"], choices, result["position"].attrs.get("units"))
    shade = quantity.of(subsampled(result[quantity.dataset]))
    colours = Colours(choices, quantity.label, lambda: shade, is_peaked=True)

    def draw(plane: str, axes: Axes) -> None:
        points.scatter(axes, plane, c=shade, edgecolors="0.4", **colours.style)
        points.frame(axes, plane, points.position)
        if "atoms" in result:
            Section(result, points.unit.factor, plane, None).draw(axes)

    keys = [outline_key()] if "atoms" in result else []
    return {plane: Panel(partial(draw, plane), "", (1, 1), colours, keys) for plane in PLANES}


def picture(result: Group, choices: Choices) -> Picture:
    sources = counted(result.attrs["sources"], "atom" if "atoms" in result else "source")
    title = f"{result.attrs['kernel'].capitalize()} field of {sources}"
    if "energy" in result.attrs:
        energy = Unit(escape_mathtext(result.attrs.get("energy_units", "")))
        title += f", with an energy of {energy.after(result.attrs['energy'])}"
    if "solvation_energy" in result.attrs:
        energy = Unit("kJ/mol")
        title = f"Linearised Poisson–Boltzmann field of {sources}, with a solvation energy of "
        title += energy.after(result.attrs["solvation_energy"])
    quantities = chosen_quantities(result, choices)
    find = partial(telling_node, result, quantities[0])
    grid = None if "position" in result else Grid(result, choices, find)
    if grid:
        flat = [axis for axis in "xyz" if axis not in grid.long_axes and grid.position(axis)]
        title += f", at {grid.place(flat)}" if flat else ""
    panels: dict[str, Panel] = {}
    rows = []
    for quantity in quantities:
        if grid:
            own = grid_panels(grid, choices, quantity)
        else:
            own = point_panels(result, choices, quantity)
        prefix = f"{quantity.dataset} " if panels else ""
        panels.update({prefix + name: panel for name, panel in own.items()})
        rows.append([prefix + name for name in own if name != "profile" or len(own) == 1])
    if len(rows[0]) == 1:
        rows = [sum(rows[first:first + 2], []) for first in range(0, len(rows), 2)]
    return Picture(title, panels, rows)
