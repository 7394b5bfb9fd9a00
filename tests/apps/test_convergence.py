"""What `halostep obstacle` says about the quality of its answer."""

import json
import resource
import subprocess

import h5py
import numpy as np
import pytest

INFLOW = dict(grid="65x17", convection="25,0,0", zero_flux="x0,y0,y1", boundary=1, exact=1)


def test_sweeps_that_leave_a_large_error_end_as_ill_conditioned(on_cpu):
    done = on_cpu.run(**INFLOW, method="jacobi", json=True)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["status"]) == (3, "ill-conditioned")
    assert summary["error_estimate"] >= summary["error_max"] / 2 > 0.4
    assert "enters through a zero-flux face (x0)" in done.stderr


def test_a_loose_tolerance_keeps_its_exit_code_and_warns(on_cpu):
    done = on_cpu.run(**INFLOW, method="jacobi", tolerance=1e-5, output="u.h5")
    assert done.returncode == 0
    assert "over 1% of the solution's size" in done.stderr
    assert "convection still carries mass through x0;" in done.stderr
    with h5py.File("u.h5") as result:
        assert result.attrs["error_estimate"] >= result.attrs["error_max"] / 2


def test_multigrid_solves_an_inflow_through_a_zero_flux_face(halostep):
    summary = halostep.solve(**dict(INFLOW, grid="129x129", convection="15,0,0"))
    assert summary["iterations"] < 200 and summary["error_max"] < 1e-5


def test_geometric_cycles_that_stall_fall_back_on_aggregation(halostep):
    mode = "sin(pi*x)*sin(pi*y)"
    summary = halostep.solve(grid="257x257", reaction=-19.7, source=f"(2*pi^2-19.7)*{mode}",
                             exact=mode)
    assert summary["fell_back"] and summary["used_aggregation"] and summary["iterations"] < 200
    eigenvalue = 8 * 256**2 * np.sin(np.pi / 512) ** 2  # of the five-point Laplacian
    amplitude = (2 * np.pi**2 - 19.7) / (eigenvalue - 19.7)
    assert summary["error_max"] == pytest.approx(amplitude - 1, abs=1e-6)


def test_a_closed_region_is_named_by_a_point_in_it(on_cpu):
    """Of two pieces of a line, the one from 0.6 to 0.9 touches no face of the box."""
    island = dict(grid="41x1", level_set="min(x - 0.31, abs(x - 0.75) - 0.14)", zero_flux="wall",
                  obstacle="-inf", json=True, quiet=True)
    done = on_cpu.run(**island, source=1, ranks=2)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["status"], summary["solvability"]) == (3, "stalled", "none")
    x = summary["closed_region"][0]
    assert 0.6 <= x <= 0.9 and done.stderr.count("no solution") == 1
    assert f"closed region around x = {x:g}, the source and any flux" in done.stderr
    done = on_cpu.run(**island, source="x < 0.5")
    assert done.returncode == 0 and "there is fixed only up to a constant" in done.stderr


def test_a_bump_decays_in_a_thin_sheet(halostep):
    done = halostep.run(
        grid="129x9", domain="0,1,0,1e-6", zero_flux="y0,y1", obstacle="-inf", boundary=300,
        initial="300+.4*sin(pi*x)", steps=100, dt=0.01, output="u.h5", ranks=2)
    assert done.returncode == 0 and "at rounding level" in done.stdout
    with h5py.File("u.h5") as result:
        assert result["u"][...].max() - 300 == pytest.approx(0.4 / (1 + np.pi**2 / 100)**100, 1e-3)


def test_a_free_constant_and_an_unbalanced_source_are_named(on_cpu):
    box = dict(grid="17x17", obstacle="-inf", zero_flux="x0,x1,y0,y1")
    assert "the one with zero mean" in on_cpu.run(**box, source="cos(pi*x)").stderr
    done = on_cpu.run(**box, source=1)
    assert done.returncode == 3 and "the source must add up to zero" in done.stderr


def test_the_default_obstacle_does_not_clip_in_silence(on_cpu):
    done = on_cpu.run(grid="9x9", source=-1)
    assert "100% of the domain" in done.stdout and "--obstacle -inf" in done.stderr
    # u is 0 up to x = 0.5, and then (x - 0.5)^2: 5 of the 9 unknowns are in contact.
    summary = on_cpu.solve(grid="11x1", source=-2, boundary="x/4")
    assert summary["contact_fraction"] == 5 / 9


@pytest.mark.parametrize("boundary", [
    "y > 0 ? 0 : r^1.5*cos(1.5*atan2(y, x))",  # Signorini's
    "-1e5*sin(pi*x)*sin(pi*y)",
    "-2e-16",
    "x == -1 && y == 0 ? -5 : 1",
    "x == 1 && y == 1 ? 0/0 : 1",
])
def test_boundary_values_are_not_refused_for_rounding_or_a_corner(halostep, boundary):
    summary = halostep.solve(grid="17x9", domain="-1,1,0,1", boundary=f"({boundary})",
                             source=1, output="u.h5")
    with h5py.File("u.h5") as result:
        assert summary["converged"] and np.isfinite(result["u"]).all()


def test_sweeps_run_without_the_memory_for_coarse_levels(on_cpu):
    """In one dimension those levels would take many times the memory of the sweeps."""
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (220 << 20, 220 << 20))

    if subprocess.run(["halostep", "--version"], preexec_fn=limit_memory).returncode != 0:
        pytest.skip("a sanitizer needs more memory")
    words = on_cpu.words(grid="1000000x1", source=8, method="jacobi", max_iterations=2, json=True)
    done = subprocess.run(words, capture_output=True, timeout=60, preexec_fn=limit_memory)
    # The solution is 4 x (1 - x), and two sweeps have hardly left 0.
    assert json.loads(done.stdout)["error_estimate"] == pytest.approx(1, 1e-3)
