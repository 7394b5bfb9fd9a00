"""Varying coefficients, curved domains and conditions on faces, against closed forms."""

import math
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import launch

FREE = dict(obstacle="-inf", tolerance=1e-12)

BAD_CONDITIONS = [
    ("--zero-flux x0 --flux x0=1", "--flux: x0 is also in --zero-flux"),
    ("--level-set x-1 --zero-flux wall --transfer wall=1", "--transfer: wall is also in"),
    ("--periodic x --zero-flux x1", "--zero-flux: x1 can take no condition, because --periodic"),
    ("--periodic y --flux y0=1", "--flux: y0 can take no condition"),
    ("--flux x0=1 --flux y0,x0=2", '--flux: x0 is given both "1" and "2"'),
    ("--zero-flux wall", "--zero-flux: the wall is the surface of a level set"),
    ("--flux wall=1", "add --level-set"),
    ("--transfer z1=1", "--transfer: the grid is 9x9x1, with a single node along z"),
    ("--periodic z", "--periodic: the grid is 9x9x1"),
    ("--periodic x0", "axes such as x,y"),
    ("--flux 3", "a face with its data, such as x1=750"),
    ("--flux top=3", "faces such as x0,y1 or wall"),
    ("--time-scheme bdf2", "--time-scheme: this run has no steps"),
    ("--diffusion 0.7-x", "x = 0.75"),
    ("--diffusion '1/(x - 0.5)^2'", "x = 0.5"),
    ("--transfer x0=-1", "is negative at x = 0"),
    ("--level-set 1+x", "the domain is empty"),
    ("--level-set x-t-0.5 --steps 1 --dt 1", "the domain cannot move"),
]


def field(name, file="a.h5"):
    with h5py.File(file) as result:
        return result[name][:]


@pytest.mark.parametrize("options, cause", BAD_CONDITIONS)
def test_a_bad_condition_or_coefficient_gets_one_message(on_cpu, options, cause):
    assert cause in on_cpu.refuse("obstacle", *shlex.split(options), grid="9x9", quiet=True)


def test_a_conflict_in_a_config_is_given_with_its_line(on_cpu):
    Path("a.ini").write_text("grid = 9\nflux = x0 = 1\nflux = X0=1.0\nflux = x0=y\n")
    assert "a.ini:4: flux: x0 is given both" in on_cpu.refuse(config="a.ini", ranks=2)


def test_every_spelling_of_a_constant_is_solved_like_the_number(on_cpu):
    problem = dict(grid="17x17", source=1, output="a.h5")
    on_cpu.solve(**problem, diffusion=2, convection="1,0.5,0", zero_flux="y1")
    expected = field("u")
    summary = on_cpu.solve(**problem, diffusion_x="sqrt(4)", diffusion_y=2, convection="y,1/2",
                           convection_x=1, flux="y1=0")
    assert not summary["used_aggregation"] and "energy" not in summary
    assert np.array_equal(field("u"), expected) and expected.max() > 0.03


def test_each_axis_takes_its_own_coefficients(halostep):
    """The differences are exact for u = x^2 + y^2, since each diffusion is constant on its axis."""
    summary = halostep.solve(
        **FREE, grid="17x13", diffusion="1 + y", diffusion_y="3 + x", convection="-y,x^2",
        reaction="x*y", boundary="r^2", exact="r^2",
        source="-2*x*y + 2*x^2*y - 2*(1 + y) - 2*(3 + x) + x*y*r^2")
    assert summary["error_max"] < 1e-6


def test_the_integrals_of_each_step_follow_the_inflow(on_cpu):
    summary = on_cpu.solve(**FREE, grid="9x7", domain="0,1,0,2", zero_flux="x1,y0,y1", flux="x0=3",
                           diffusion="1 + x*y", steps=3, dt=0.5, output="a.h5")
    assert field("steps/integral") == pytest.approx([3, 6, 9])
    for name in ("integral", "energy", "contact_volume", "contact_force"):
        assert field(f"steps/{name}")[-1] == pytest.approx(summary[name])


def test_a_membrane_that_lies_on_the_obstacle_presses_with_its_weight(on_cpu):
    done = on_cpu.run(grid="9x9", domain="0,2", zero_flux="x0,x1,y0,y1", obstacle=1, source=-3,
                      output="a.h5")
    assert "volume 4, force 12" in done.stdout and "integral 4, energy 12" in done.stdout
    assert field("multiplier") == pytest.approx(3)
    with h5py.File("a.h5") as result:
        assert "inside" not in result


def test_bdf2_is_of_second_order_and_euler_of_first(on_cpu):
    """u is linear in x, so the grid adds no error."""
    def error(scheme, steps):
        u = "(1 + x)*erf(t)"
        return on_cpu.solve(**FREE, grid="9x1", diffusion=0.01, boundary=u, exact=u,
                            source="(1 + x)*2/sqrt(pi)*exp(-t^2)", steps=steps, dt=f"1/{steps}",
                            time_scheme=scheme)["error_max"]

    assert error("euler", 40) / error("euler", 80) == pytest.approx(2, rel=0.05)
    assert error("bdf2", 40) / error("bdf2", 80) == pytest.approx(4, rel=0.15)


def test_a_wave_on_a_periodic_axis_has_the_amplitude_of_its_fourier_mode(halostep):
    h, speed = 1 / 16, 5
    halostep.solve(**FREE, grid="17x5", periodic="x,y", convection=f"{speed},0", reaction=1,
                   source="cos(2*pi*x)", output="a.h5", ranks=2)
    symbol = 1 + (2 * math.sin(math.pi * h) / h) ** 2 + 1j * speed * math.sin(2 * math.pi * h) / h
    wave = (np.exp(2j * np.pi * field("x")) / symbol).real
    assert np.abs(field("u") - wave).max() < 1e-8


@pytest.mark.parametrize("name", ["scan.h5:/bool", "scan.h5:/int32", "bool.npy", "uint8.npy"])
def test_the_wall_of_a_mask_lies_midway_between_nodes(on_cpu, name):
    mask = np.tile(np.abs(np.arange(11) - 5) < 3, (3, 1))  # the nodes from x = 0.3 to 0.7
    with h5py.File("scan.h5", "w") as scan:
        for kind in ("bool", "uint8", "int32"):
            scan[kind] = mask.astype(kind)
            np.save(kind, mask.astype(kind))
    on_cpu.solve(**FREE, level_set=name, zero_flux="y0,y1", boundary="x < 0.5 ? 0 : 1",
                 output="a.h5")
    assert np.array_equal(field("inside")[0], mask)
    expected = np.where(mask, (field("x") - 0.25) / 0.5, np.nan)
    np.testing.assert_allclose(field("u")[0], expected, atol=1e-7)


def test_the_picture_shades_what_lies_outside(on_cpu):
    from matplotlib.image import imread

    on_cpu.solve(grid="33x33", domain="-1,1", diffusion="r > 0.5", source=1, output="a.h5")
    drawn = launch("halostep-plot", "a.h5")
    assert (drawn.returncode, drawn.stderr) == (0, "")
    grey = (np.abs(imread("a.png")[:, :400, :3] - 0.9) < 0.01).all(axis=2)
    assert grey.sum() > 5000
    assert 'Name="inside"' in Path("a.xmf").read_text()


@pytest.fixture
def everything():
    """A run in time with every kind of option, some of which name datasets."""
    Path("in").mkdir()
    y, x = np.mgrid[0:1:13j, 0:1:17j]
    np.save("in/k", 2 + np.sin(2 * np.pi * x) * y)
    np.save("in/g", 1 + x)
    Path("in/a.ini").write_text(
        "diffusion-y = k.npy\nconvection = y,0\nreaction = y*t\nperiodic = x\n"
        "level-set = 0.04 - (x - 0.5)^2 - (y - 0.5)^2\n"
        "flux = y1=g.npy\nflux = wall=-t\ntransfer = wall,y1=2\n"
        "dt = 0.01\ntime-scheme = bdf2\n")
    return dict(config="in/a.ini", steps=5)


def test_the_config_of_a_result_repeats_the_run(on_cpu, everything):
    on_cpu.solve(**everything, output="a.h5")
    with h5py.File("a.h5") as result:
        Path("again.ini").write_text(result.attrs["config"])
    on_cpu.solve(config="again.ini", output="b.h5")
    assert np.array_equal(field("u"), field("u", "b.h5"), equal_nan=True)
    assert np.nanmax(field("u")) > 0.05


def test_a_checkpoint_resumes_with_the_same_data_on_its_faces_and_no_other(halostep, everything):
    halostep.solve(**everything, output="a.h5")
    resume = dict(everything, checkpoint="state.h5", resume=True)
    halostep.solve(**dict(resume, steps=3))
    Path("in/g.npy").rename("moved.npy")
    moved = ["obstacle", "--flux", "WALL=- t", "--flux", "y1=moved.npy"]
    assert halostep.solve(*moved, **resume, output="b.h5", ranks=2)["resumed"]
    for name in ("u", "steps/integral"):
        np.testing.assert_allclose(field(name, "b.h5"), field(name), atol=1e-7)
    np.save("moved", np.ones((13, 17)))
    assert "another problem: for flux" in halostep.refuse(*moved, **resume)
