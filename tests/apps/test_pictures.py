"""What the pictures show, and the choices that change them."""

import base64
import io
import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from conftest import EXAMPLES, ROOT
from figure_checks import assert_is_legible, draw, heading, legend_of, panels, rendered
from halostep import Result, animate, load
from halostep._datasets import Dataset, Group
from halostep.plotting.parts.units import unit_for
from matplotlib.figure import Figure
from matplotlib.quiver import Quiver
from PIL import Image

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def kept(command):
    return load(ROOT / f"tests/formats/1/{command}_result.h5")


def made(command, datasets, units={}, **attrs):
    """The contents of a result in memory."""
    datasets = {
        name: Dataset(np.asarray(values), (), {"units": units[name]} if name in units else {})
        for name, values in datasets.items()
    }
    return Group(datasets, {"command": command, **attrs})


def changed(result, datasets={}, **attrs):
    whole = result._whole()
    return Group({**whole.datasets, **made("", datasets).datasets}, {**whole.attrs, **attrs})


def ramp(scale=1.0, more={}, **attrs):
    """A plane on which u = scale x, and which rests on the obstacle where x is 0.5 or more."""
    x = np.linspace(0, 1, 11)
    u = scale * np.tile(x, (1, 11, 1))
    contact = -1 * np.tile(x >= 0.5, (1, 11, 1))
    fields = {"u": u, "obstacle": u - 1 - contact, "contact": contact}
    return made("obstacle", {"x": x, "y": x, "z": [0.0], **fields, **more}, **attrs)


def assert_has_the_bars_colour(figure, axes, point, value):
    """The median over a few pixels looks past the thin lines of the hatching."""
    pixels, bar = rendered(figure), panels(figure)[axes.get_label() + " colours"]
    x, y = axes.transData.transform(point).astype(int)
    across, up = int(bar.bbox.intervalx.mean()), int(bar.transData.transform((0, value))[1])
    colour = np.median(pixels[y - 5:y + 6, x - 5:x + 6], axis=(0, 1))
    np.testing.assert_allclose(colour, pixels[up, across], atol=4)


@pytest.mark.parametrize("command", ["obstacle", "automaton", "tissue", "replicate", "particles"])
def test_the_picture_of_a_kept_result_is_legible(command):
    assert_is_legible(kept(command).plot())


@pytest.mark.parametrize("words", [
    "field cells.csv --decay 3e4 --grid 9x9x1", "spgemm petersen.mtx", "corners shapes.png",
    "gradient bay.14 --geographic",
], ids=lambda words: words.split()[0])
def test_the_picture_of_an_example_is_legible(on_cpu, words):
    command, name, *options = words.split()
    on_cpu.solve(command, EXAMPLES / name, *options, output="a.h5")
    assert_is_legible(load("a.h5").plot())


def test_long_tick_labels_keep_apart_in_a_narrow_panel():
    x = np.linspace(-30.1234, -30.1064, 11)
    plain, ours = (Figure(figsize=(4, 3), layout="constrained").add_subplot() for _ in range(2))
    plain.set(xlim=x[[0, -1]], ylim=(0, 1))
    with pytest.raises(AssertionError, match="overlaps"):
        assert_is_legible(plain.figure)
    assert_is_legible(draw(ramp(more={"x": x}), ax=ours, panel="profile"))
    assert len(ours.get_xticks()) > 2


def test_the_contact_set_keeps_the_colours_of_the_bar():
    figure = draw(ramp(), panel="xy")
    assert legend_of(figure.axes[0]) == ["on the obstacle"]
    assert_has_the_bars_colour(figure, figure.axes[0], (0.7, 0.5), 0.7)
    outline = figure.axes[0].patches[0].get_path().get_extents()
    assert outline.intervalx == pytest.approx([0.45, 1])


def test_the_exercise_region_keeps_the_colours_of_the_bar():
    second, first = np.mgrid[50:150:21j, 50:150:21j][:, None]
    fields = {"asset_1": first, "asset_2": second, "value": first, "payoff": first}
    axes = {"x": np.arange(21), "y": np.arange(21), "z": [0]}
    about = {"price": 100, "price_error_estimate": 0.1, "exercise": "american", "payoff": "call"}
    figure = draw(made("option", {**axes, **fields, "exercise": 1 * (first > 100)}, **about))
    assert_has_the_bars_colour(figure, panels(figure)["plane"], (115, 90), 115)
    assert panels(figure)["profile"].get_title() == "Asset 2 at 100"
    assert_is_legible(figure)


def test_titles_say_where_a_grid_was_cut_and_a_plane_was_not():
    shown = panels(draw(ramp(), at=(0.5, 0.3, 7)))
    assert (shown["xy"].get_title(), shown["profile"].get_title()) == ("", "Profile at y = 0.3")
    shown = panels(kept("obstacle").plot(at=(0.25, 0.5, 0.8), slice="x"))
    assert {name: axes.get_title() for name, axes in shown.items() if axes.get_title()} == {
        "yz": "x = 0.25", "profile": "Profile at x = 0.25, z = 0.8", "convergence": "Convergence"
    }
    u = kept("obstacle")._whole()["u"]
    assert np.array_equal(shown["yz"].images[0].get_array(), u[:, :, 2])
    assert np.array_equal(shown["profile"].lines[0].get_ydata(), u[4, :, 2])


def test_many_time_steps_give_a_band_and_not_a_block():
    steps = np.arange(5000)
    table = {"time": steps, "iterations": 3 + steps % 2, "residual": 10.0 ** -(8 + steps % 3)}
    run = ramp(more={f"steps/{name}": column for name, column in table.items()}, time=5000)
    for panel in ("convergence", "iterations"):
        figure = draw(run, panel=panel, units={"time": "s"})
        (left, bottom), (right, top) = figure.axes[0].bbox.get_points().astype(int)
        assert (rendered(figure)[bottom:top, left:right].min(axis=2) < 150).mean() < 0.05
        assert legend_of(figure.axes[0]) == ["mean", "range"]
        assert figure.axes[0].get_xlabel() == "t (s)"


@pytest.mark.parametrize("constant, charge, label", [
    (1, 0, "x"), (39.5, 0, "x"), (0, 0, "x (m)"), (6.7e-11, 0, "x (m)"), (1, 1e-9, "x (m)")])
def test_particles_have_si_labels_only_in_si_units(constant, charge, label):
    config = f"gravitational-constant = {constant}\n"
    axes = Figure().add_subplot()
    draw(changed(kept("particles"), {"charge": [0, 0, charge]}, config=config), ax=axes)
    assert axes.get_xlabel() == label and axes.get_title().endswith(" s") == ("(m)" in label)


def test_the_energy_error_is_the_solvers_drift_and_survives_a_total_of_zero():
    def errors(contents):
        axes = Figure().add_subplot()
        draw(contents, ax=axes, panel="energy_error")
        return axes.lines[0].get_ydata()

    whole = kept("particles")._whole()
    assert np.abs(errors(whole)).max() == pytest.approx(whole.attrs["energy_drift"], rel=1e-3)
    parabolic = {"history/kinetic_energy": [1, 2, 1.04], "history/potential_energy": [-1, -2, -1]}
    assert errors(changed(kept("particles"), parabolic)) == pytest.approx([0, 0, 0.01])


def test_known_units_are_converted_and_never_just_renamed():
    in_si = changed(kept("particles"), config="")
    units = {"length": "km", "time": "ms", "quantity": "mm/s"}
    figure = draw(in_si, panel="xz", quantity="speed", units=units)
    axes, bar = figure.axes
    assert (axes.get_ylabel(), bar.get_ylabel()) == ("z (km)", "speed (mm/s)")
    assert axes.get_title().endswith("t = 200 ms")
    dots = axes.collections[0]
    np.testing.assert_allclose(dots.get_offsets(), in_si["position"][:][:, ::2] / 1000)
    np.testing.assert_allclose(dots.get_array(), 1000 * np.linalg.norm(in_si["velocity"][:], 2, 1))
    for wrong in ("furlong", "s"):
        with pytest.raises(ValueError, match=f"cannot convert m to {wrong}; the known .* AU"):
            draw(in_si, units={"length": wrong})


@pytest.mark.parametrize("known, wanted, factor", [
    ("m", "AU", 1 / 1.495978707e11), ("m", "kpc", 1 / 3.0856776e19), ("s", "day", 1 / 86400),
    ("s", "Myr", 1 / 3.15576e13), ("angstrom", "nm", 0.1), ("kT/e", "mV", 25.69258),
    ("kT/e/angstrom", "V/m", 2.569258e8), ("m/s^2", "km/h^2", 12960), ("J", "MeV", 6.241509e12),
    ("kg", "g", 1000), (None, "furlong", 1),
])
def test_the_factors_between_units(known, wanted, factor):
    assert unit_for(known, wanted).factor == pytest.approx(factor, rel=1e-6, abs=0)


def test_a_short_route_has_names_and_arrows_and_fills_its_figure(on_cpu):
    on_cpu.solve("tsp", EXAMPLES / "capitals.csv", iterations=3, output="a.h5")
    figure = load("a.h5").plot(panel="route")
    assert_is_legible(figure)
    rows = (line.split(",") for line in (EXAMPLES / "capitals.csv").read_text().splitlines()[1:])
    shown = {text.get_text(): text.xy for text in figure.axes[0].texts if text.get_alpha() != 0}
    assert {name: pytest.approx((float(x), float(y))) for name, y, x in rows} == {
        name: tuple(place) for name, place in shown.items()
    }

    grid = kept("tsp")._whole()
    (axes,) = draw(grid).axes
    assert [text.get_text() for text in axes.texts] == [str(row + 1) for row in grid["tour"][:]]
    (arrows,) = (item for item in axes.collections if isinstance(item, Quiver))
    stops = grid["position"][:][grid["tour"][:], :2]
    np.testing.assert_allclose(np.c_[arrows.U, arrows.V], np.roll(stops, -1, axis=0) - stops)


def test_a_molecule_has_the_outline_of_its_spheres_in_the_slice(on_cpu):
    atoms = [(0, 0, 0, 2.5), (3, 0, 0, 2.5), (0, 8, -3, 1)]
    lines = (f"ATOM {i + 1} C ALA 1 {x} {y} {z} 0.5 {r}\n" for i, (x, y, z, r) in enumerate(atoms))
    Path("a.pqr").write_text("".join(lines))
    on_cpu.solve("field", "a.pqr", grid=9, domain="-6,6", output="a.h5")
    axes = load("a.h5").plot(panel="xy", slice={"z": 0.15}, units={"length": "nm"}).axes[0]
    assert (axes.get_title(), legend_of(axes)) == ("z = 0.15 nm", ["van der Waals surface"])
    x, y = axes.patches[-1].get_path().vertices.T
    np.testing.assert_allclose(np.minimum(np.hypot(x, y), np.hypot(x - 0.3, y)), 0.2, atol=1e-3)
    assert (x.min(), x.max()) == pytest.approx((-0.2, 0.5), abs=1e-3)


def test_a_solvated_molecule_has_the_outline_of_its_solvent_excluded_surface(on_cpu):
    Path("a.pqr").write_text("ATOM 1 C ALA 1 -2 0 0 0.5 1.6\nATOM 2 C ALA 1 2 0 0 0.5 1.6\n")
    options = dict(model="poisson-boltzmann", grid=61, domain="-6,6")
    on_cpu.solve("field", "a.pqr", output="a.h5", **options)
    axes = load("a.h5").plot(panel="xy").axes[0]
    assert legend_of(axes) == ["dielectric boundary"]
    x, y = axes.patches[-1].get_path().vertices.T
    # The spheres do not touch, but the probe leaves a neck between them.
    np.testing.assert_allclose(np.abs(y[np.abs(x) < 0.01]), [np.sqrt(5) - 1.4] * 2, atol=0.1)
    assert x.max() == pytest.approx(3.6, abs=0.15)


def test_the_quantity_range_colour_map_units_and_title_can_be_chosen():
    choices = {"quantity": "obstacle", "range": (-0.5, None), "cmap": "magma", "title": "Ramp"}
    figure = draw(ramp(), units="length=mm,quantity=K", **choices)
    shown = panels(figure)
    image = shown["xy"].images[0]
    assert np.array_equal(image.get_array(), ramp()["obstacle"][0])
    assert (image.get_clim(), image.get_cmap().name) == ((-0.5, 1), "magma")
    assert shown["profile"].get_ylim()[0] == -0.5 and heading(figure) == "Ramp"
    labels = (shown["xy"].get_xlabel(), shown["xy colours"].get_ylabel())
    assert labels == ("x (mm)", "obstacle (K)")


def test_a_panel_goes_into_the_users_axes_and_nothing_else_changes():
    from matplotlib import pyplot

    settings = dict(dict.items(matplotlib.rcParams))
    figure = Figure(figsize=(9, 3), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    assert draw(ramp(), ax=left) is figure
    draw(ramp(), "a.pdf", ax=middle, panel="profile", title="(b)")
    assert (len(left.images), middle.get_title(), right.has_data()) == (1, "(b)", False)
    assert len(figure.axes) == 4 and not figure.texts
    assert_is_legible(figure)
    assert dict(dict.items(matplotlib.rcParams)) == settings and not pyplot.get_fignums()
    assert b"/Type3" not in Path("a.pdf").read_bytes()


def test_a_second_profile_in_the_same_axes_leaves_both_in_view():
    axes = Figure().add_subplot()
    for scale in (3, -2):
        draw(ramp(scale), ax=axes, panel="profile")
    assert axes.get_ylim()[0] < -2 and axes.get_ylim()[1] > 3
    assert legend_of(axes) == ["u", "obstacle"] * 2


def test_a_figure_shows_in_a_notebook():
    assert draw(ramp(), panel="profile")._repr_png_().startswith(b"\x89PNG")


def test_a_vector_file_holds_a_mesh_as_one_image_without_seams():
    x, y = np.mgrid[:40, :40].reshape(2, -1)
    first = np.flatnonzero((x < 39) & (y < 39))[:, None]
    triangles = np.vstack([first + [0, 1, 41], first + [0, 41, 40]])
    mesh = {"points": np.c_[x, y, 0 * x] * 1.0, "triangles": triangles, "values": 1.0 + x}
    mesh["degenerate"] = np.zeros(len(triangles))
    draw(made("gradient", mesh, geographic=False, field="depth"), "a.svg", panel="values", dpi=100)
    svg = Path("a.svg").read_text()
    assert len(svg) < 60_000 and "<!-- depth -->" in svg
    image = Image.open(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]*)', svg)[1])))
    assert np.asarray(image)[5:-5, 5:-5, 3].min() == 255


@pytest.mark.parametrize("command, choices, message", [
    ("obstacle", {"panel": "side"}, "has xy, xz, yz, profile and convergence"),
    ("obstacle", {"quantity": "v"}, "no quantity 'v'; this result has u and obstacle"),
    ("obstacle", {"slice": "z=2"}, "outside the grid, where z runs from 0 to 1"),
    ("obstacle", {"at": (0, np.nan, 0)}, "at must be the finite coordinates"),
    ("obstacle", {"slice": "w=0"}, "there are x, y and z"),
    ("obstacle", {"slice": 3}, "slice must be an axis"),
    ("obstacle", {"range": (1, 0)}, "the lower one first"),
    ("obstacle", {"range": (5, None)}, "the range is empty"),
    ("obstacle", {"cmap": "plaid"}, "no colour map 'plaid'; there are .*viridis"),
    ("obstacle", {"panel": "profile", "cmap": "gray"}, "cmap has no meaning for the panel profile"),
    ("obstacle", {"units": {"mass": "kg"}}, "it has units of length, quantity and time"),
    ("obstacle", {"ax": [1]}, "ax must be one Matplotlib Axes"),
    ("obstacle", {"dpi": 0}, "dpi must be a number above 0"),
    ("tsp", {"slice": "z"}, "slice has no meaning for this picture; it takes panel, units,"),
    ("replicate", {"quantity": "values"}, "quantity has no meaning"),
    ("particles", {"range": (0, 1)}, "range has no meaning for this picture; it takes panel, q"),
])
def test_a_wrong_choice_is_refused_with_the_right_ones(command, choices, message):
    with pytest.raises(ValueError, match=message):
        kept(command).plot(**choices)


def views_of(results, **choices):
    """Writes a.gif, and returns the title, the colour range and the view of each frame."""
    axes, seen = Figure(figsize=(4, 3), dpi=40).add_subplot(), {}

    def note(_):
        ranges = [item.get_clim() for item in axes.images + axes.collections]
        seen[axes.get_title().replace("\n", " ")] = (*ranges[:1], axes.get_ylim())

    axes.figure.canvas.mpl_connect("draw_event", note)
    animate(results, "a.gif", ax=axes, dpi=40, **choices)
    with Image.open("a.gif") as movie:
        assert movie.n_frames == len(seen)
    return seen


def test_all_frames_of_an_animation_have_one_range_and_one_view():
    def states():
        return (Result(ramp(scale, time=time), {}) for time, scale in enumerate([1, 4, -2]))

    assert views_of(states(), title="A") == {f"A, t = {t}": ((-2, 4), (0, 1)) for t in range(3)}
    (((low, high),),) = set(views_of(states(), panel="profile").values())
    assert low < -2 and high > 4


def test_the_times_within_a_gradient_result_are_a_series():
    mesh = {"points": np.eye(3), "triangles": [[0, 1, 2]], "degenerate": [0], "time": [0, 7200]}
    fields = {"values": [[1.0] * 3, [5.0] * 3], "gradient": np.ones((2, 1, 2))}
    tide = made("gradient", {**mesh, **fields}, {"time": "s"}, geographic=False, field="level")
    views = views_of(Result(tide, {}), title="Tide", units={"time": "h"})
    assert {title: view[0] for title, view in views.items()} == {
        "Tide, t = 0 h": (1, 5), "Tide, t = 2 h": (1, 5)
    }
    axes = draw(tide, panel="values", slice="time=100").axes[0]
    assert axes.collections[0].get_array() == [1] and axes.get_title().endswith("t = 0 s")


def test_a_series_must_have_results_of_one_command():
    for results, message in [([], "no results"), ([kept("tsp"), kept("tissue")], "one command")]:
        with pytest.raises(ValueError, match=message):
            animate(results)
