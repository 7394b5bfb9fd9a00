"""The obstacle examples, on coarser grids, against what is known of their physics."""

import runpy
import shutil

import h5py
import numpy as np
import pytest
from conftest import EXAMPLES, launch


def solve_and_draw(program, name, **options):
    summary = program.solve(config=EXAMPLES / f"{name}.ini", output="a.h5", ranks=2, **options)
    assert (summary["method"], summary["fell_back"]) == ("multigrid", False)
    assert summary["setup_seconds"] > 0 and summary["output_seconds"] > 0
    drawn = launch("halostep-plot", "a.h5", "-o", "a.png")
    assert (drawn.returncode, drawn.stderr) == (0, "")
    return h5py.File("a.h5")


def test_the_dams_water_table_falls_and_leaves_above_the_lower_lake(halostep):
    with solve_and_draw(halostep, "dam", grid="65x97") as result:
        table = result["y"][:][np.argmax(result["contact"][0, :, 1:-1] == -1, axis=0)]
    assert (np.diff(table[4:]) <= 0).all()
    # Dupuit's parabola is a lower bound.
    assert (table[4:] ** 2 > np.linspace(24**2, 4**2, 65)[5:-1]).all()
    assert 23.5 <= table[4] <= 24 and 12 < table[-1] < 14


def test_oxygen_far_from_the_vessel_reaches_the_depth_of_a_plane_front(halostep):
    with solve_and_draw(halostep, "oxygen", grid=41) as result:
        depth = 1 - result["z"][:]
        front = np.sqrt(2 / 12)
        expected = np.maximum(1 - depth / front, 0) ** 2
        np.testing.assert_allclose(result["u"][:, -1, -1], expected, atol=2e-3)


def test_a_twisted_bar_yields_at_its_sides_and_never_passes_the_yield_stress(halostep):
    with solve_and_draw(halostep, "torsion", grid="97x65") as result:
        stress = np.hypot(*np.gradient(result["u"][0], 1 / 32))[1:-1, 1:-1]
        assert (result["u"][:] <= result["upper_obstacle"][:]).all()
        assert result["contact"][0, [1, 32], 48].tolist() == [1, 0]
    assert stress.max() == pytest.approx(1, abs=0.01)


def test_the_journal_bearing_has_the_published_energy(halostep):
    with solve_and_draw(halostep, "bearing") as result:
        # CUTEst lists -0.18057 for JNLBRNG1, which averages the film's thickness in another way.
        assert result.attrs["energy"] == pytest.approx(-0.18058, abs=5e-6)
        assert result["u"][:].max() == pytest.approx(0.13295, abs=2e-4)
        assert (result["contact"][0, 1:-1, 1:50] == 0).all() and result["contact"][0, 50, 90] == -1


def test_the_plate_tends_to_the_temperature_of_nafems_t4(halostep):
    def temperature(cells):
        grid = f"{3 * cells + 1}x{5 * cells + 1}"
        halostep.solve(config=EXAMPLES / "plate.ini", grid=grid, output="a.h5")
        with h5py.File("a.h5") as result:
            return result["u"][0, cells, -1]

    coarse, fine = temperature(16), temperature(32)
    assert abs(fine - 18.254) < min(0.01, abs(coarse - 18.254) / 2)
    assert fine + (fine - coarse) / 3 == pytest.approx(18.254, abs=1e-3)


def test_the_dead_core_of_the_disc_has_its_radius_at_second_order(halostep):
    coarse = halostep.solve(config=EXAMPLES / "disc.ini", grid="33x33")
    with solve_and_draw(halostep, "disc", grid="129x129") as result:
        fine = dict(result.attrs)
        radius = np.hypot(*np.meshgrid(result["x"], result["y"]))
        assert np.array_equal(result["inside"][0], radius < 1)
        assert np.array_equal(np.isnan(result["u"][0]), radius >= 1)
        assert not result["contact"][0][radius > 0.45].any()
        assert not result["multiplier"][0][radius > 0.45].any()
        assert result["multiplier"][0][radius < 0.4] == pytest.approx(8)
    # The contact force is the consumption that does not take place: 8 times the core's area.
    radii = np.sqrt([run["contact_force"] / (8 * np.pi) for run in (coarse, fine)])
    errors = np.abs(radii - 0.4320675)
    assert errors[1] < min(2e-4, errors[0] / 10)
    assert fine["error_l2"] < coarse["error_l2"] / 10
    assert fine["contact_volume"] == pytest.approx(np.pi * 0.4320675**2, rel=0.03)


def test_the_rain_on_the_aquifer_leaves_through_the_river_and_the_springs(halostep):
    for name in ("aquifer.ini", "make_aquifer.py"):
        shutil.copy(EXAMPLES / name, name)
    runpy.run_path("make_aquifer.py")
    springs = -halostep.solve(config="aquifer.ini", output="a.h5", ranks=2)["contact_force"]
    with h5py.File("a.h5") as result:
        bank = result["u"][:, :, 0]
        assert not result["contact"][:-1].any()
    river = 0.002 * 10**2 * np.mean([bank[1:, 1:], bank[1:, :-1], bank[:-1, 1:], bank[:-1, :-1]], 0)
    assert river.sum() + springs == pytest.approx(0.001 * 800 * 600, rel=1e-6)
    assert min(river.sum(), springs) > 50


def test_a_plane_of_data_needs_no_third_axis(on_cpu):
    x, y = np.meshgrid(np.linspace(-1, 1, 21), np.linspace(-1, 1, 11))
    with h5py.File("plane.h5", "w") as file:
        file["height"] = 0.5 - x**2 - y**2
    options = dict(obstacle="plane.h5:/height", domain="-1,1", tolerance=1e-12)
    assert on_cpu.solve(output="a.h5", ranks=2, **options)["grid"] == "21x11x1"
    with h5py.File("a.h5") as result:
        assert result["u"][0, 5, 10] == pytest.approx(0.5)  # it rests on the top
    options.update(obstacle="0.5 - r^2", grid="21x11", method="red-black", exact="a.h5:/u")
    assert on_cpu.solve(**options)["error_max"] < 1e-9
