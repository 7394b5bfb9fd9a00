"""Result files, as other programs read them."""

import os
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import xarray
from conftest import EXAMPLES, launch

# Seven points are exact for a quadratic, and each axis differs so that none can be mistaken.
QUADRATIC = "x^2 + 2*y + 3*z + t"
PROBLEM = dict(
    grid="11x9x7", domain="0,1,-2,2,1,4", obstacle=-9, boundary=QUADRATIC, initial=QUADRATIC,
    tolerance=1e-12,
)
STEADY = dict(PROBLEM, source=-2, initial=0)
STEPPING = dict(PROBLEM, source=-1, steps=5, dt=0.25)
X, Y, Z = np.linspace(0, 1, 11), np.linspace(-2, 2, 9), np.linspace(1, 4, 7)
EXPECTED = X**2 + 2 * Y[:, None] + 3 * Z[:, None, None]


def assert_close(values, expected, tolerance=1e-9):
    """By an absolute bound alone, which a NaN fails."""
    assert np.shape(values) == np.shape(expected)
    assert np.abs(np.subtract(values, expected)).max() <= tolerance


def test_h5py_finds_fields_scales_tables_and_figures(halostep):
    summary = halostep.solve(ranks=3, output="a.h5", **STEPPING)
    assert sorted(os.listdir()) == ["a.h5", "a.xmf"]
    with h5py.File("a.h5") as result:
        assert_close(result["u"], EXPECTED + 1.25)
        assert (result["obstacle"][:] == -9).all()
        assert result["contact"].dtype == np.int8 and not result["contact"][:].any()
        for dimension, axis in zip(result["u"].dims, (Z, Y, X), strict=True):
            assert np.array_equal(dimension[0], axis)
        assert result.attrs["format_version"] == 1
        del summary["output_seconds"]  # known only once the file is written
        for name, figure in summary.items():
            assert np.array_equal(result.attrs[name], figure), name
        assert list(result["steps/time"]) == [0.25, 0.5, 0.75, 1, 1.25]
        assert sum(result["steps/iterations"]) == summary["iterations"]
        assert max(result["steps/residual"]) == summary["residual"]
        assert sum(result["steps/seconds"]) == pytest.approx(summary["seconds"])
        assert result["history/iteration"][-1] == summary["iterations"]
        assert result["history/seconds"].attrs["units"] == "s"


@pytest.mark.parametrize("engine, module", [("h5netcdf", "h5netcdf"), ("netcdf4", "netCDF4")])
def test_xarray_selects_by_coordinate(on_cpu, engine, module):
    pytest.importorskip(module)
    on_cpu.solve(ranks=2, output="a.h5", **STEADY)
    with xarray.open_dataset("a.h5", engine=engine) as result:
        assert result.u.dims == ("z", "y", "x")
        assert result.u.sel(x=0.5, y=-1, z=2) == pytest.approx(4.25)
    with xarray.open_dataset("a.h5", engine=engine, group="history") as history:
        assert history.residual.dims == ("iteration",)


def test_vtk_places_each_value(on_cpu):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    on_cpu.solve(ranks=2, output="a.h5", **STEADY)
    reader.SetFileName("a.h5")
    reader.Update()
    image = reader.GetOutputAsDataSet()
    assert image.GetDimensions() == (11, 9, 7)
    values = image.GetPointData().GetArray("u")
    for point in range(image.GetNumberOfPoints()):
        x, y, z = image.GetPoint(point)
        assert values.GetValue(point) == pytest.approx(x**2 + 2 * y + 3 * z, abs=1e-9)
    assert image.GetPointData().GetArray("contact").GetRange() == (0, 0)


@pytest.mark.parametrize("exchange", ["sync", "async"])
def test_a_series_joins_along_time_in_xarray(halostep, exchange):
    pytest.importorskip("netCDF4")
    halostep.solve(ranks=3, output="r&d.h5", output_every=2, exchange=exchange, **STEPPING)
    names = [f"r&d_{step:08}.h5" for step in (0, 2, 4)]
    assert sorted(os.listdir()) == ["r&d.h5", "r&d.xmf", *names]
    series = xarray.concat([xarray.load_dataset(name) for name in names], "time")
    assert list(series.time) == [0, 0.5, 1]
    assert_close(series.u.values, [EXPECTED + time for time in (0, 0.5, 1)])

    sidecar = ElementTree.parse("r&d.xmf")
    assert [float(time.get("Value")) for time in sidecar.iter("Time")] == [0, 0.5, 1, 1.25]
    links = sidecar.findall(".//Attribute[@Name='u']/DataItem")
    assert [link.text for link in links] == [f"{name}:/u" for name in [*names, "r&d.h5"]]


def test_compression_and_single_precision_shrink_the_file(halostep):
    problem = dict(ranks=3, config=EXAMPLES / "dome.ini", grid=33)
    halostep.solve(output="plain.h5", **problem)
    halostep.solve(output="small.h5", compress=True, output_precision="single", **problem)
    assert os.path.getsize("small.h5") < os.path.getsize("plain.h5") / 3
    with h5py.File("plain.h5") as plain, h5py.File("small.h5") as small:
        assert (small["u"].dtype, small["u"].compression) == (np.float32, "gzip")
        assert np.ptp(plain["u"]) > 0.1
        assert np.array_equal(plain["u"][:].astype(np.float32), small["u"])


@pytest.mark.parametrize("folder", ["12:30 run", "é" * 100 + "/" + "deep" * 50])
def test_any_folder_takes_a_parallel_result(on_cpu, folder):
    Path(folder).mkdir(parents=True)
    on_cpu.solve(ranks=2, output=f"{folder}/a.h5", **STEADY)
    with h5py.File(f"{folder}/a.h5") as result:
        assert_close(result["u"], EXPECTED)


@pytest.mark.parametrize("layout", [{}, {"process_grid": "3x1x1"}, {"compress": True}], ids=str)
def test_a_disk_that_fills_up_leaves_the_earlier_result(on_cpu, monkeypatch, layout):
    problem = dict(ranks=3, grid=65, source="1 + x*y*z", relaxation="auto", output="a.h5", **layout)
    on_cpu.solve(**problem)
    before = Path("a.h5").read_bytes()
    monkeypatch.setenv("LD_PRELOAD", os.environ["FULL_DISK_LIBRARY"])
    assert "cannot write a.h5" in on_cpu.refuse(code=1, quiet=True, **problem)
    assert Path("a.h5").read_bytes() == before
    assert sorted(os.listdir()) == ["a.h5", "a.xmf"]


def test_an_option_too_small_for_a_double_is_zero(on_cpu):
    on_cpu.solve(output="a.h5", grid=5, boundary="1e-400 == 0", start_time="1e-400", steps=1, dt=2)
    with h5py.File("a.h5") as result:
        assert (result["u"][0, 0, 0], result.attrs["time"]) == (1, 2)


def test_a_second_run_warns_of_what_it_does_not_take_from_the_first(on_cpu):
    on_cpu.solve(output="a.h5", output_every=2, **STEPPING)
    again = on_cpu.run(output="a.h5", output_every=2, **dict(STEPPING, steps=3))
    assert "a_00000004.h5 is from an earlier run" in again.stderr
    assert again.returncode == 0
    assert "--domain 0,1,-2,2,1,4" in on_cpu.run(initial="a.h5:/u").stderr


def test_one_run_starts_the_next(halostep):
    problem = dict(config=EXAMPLES / "plume.ini", grid="33x17x17")
    halostep.solve(ranks=2, steps=6, output="whole.h5", tolerance=0, **problem)
    halostep.solve(ranks=3, steps=4, output="start.h5", tolerance=0, **problem)
    halostep.solve(
        steps=2, start_time=0.04, initial="start.h5:/u", output="rest.h5", tolerance=0, **problem
    )
    with h5py.File("whole.h5") as whole, h5py.File("rest.h5") as rest:
        assert whole["u"][:].max() > 0.9
        assert_close(rest["u"], whole["u"], 1e-13)


def test_the_beads_satisfy_the_complementarity_conditions(halostep):
    for name in ("beads.ini", "make_beads.py"):
        shutil.copy(EXAMPLES / name, name)
    runpy.run_path("make_beads.py")
    halostep.solve(ranks=3, config="beads.ini", output="a.h5", tolerance=1e-12)
    with h5py.File("a.h5") as result, h5py.File("beads.h5") as beads:
        u, touching, height = result["u"][:], result["contact"][:] == -1, beads["height"][:]
    inside = (slice(1, -1),) * 3
    neighbours = sum(np.roll(u, shift, axis) for shift in (-1, 1) for axis in range(3))
    force = ((6 * u - neighbours) * 48**2 + 2)[inside]
    assert touching.sum() > 1000
    assert np.array_equal(u == height, touching) and (u >= height).all()
    assert force.min() > -1e-7 and np.abs(force[~touching[inside]]).max() < 1e-7


def test_the_picture_shows_the_contact_set(on_cpu):
    from matplotlib.image import imread

    def marked_pixels(**problem):
        on_cpu.solve(output="a.h5", **problem)
        assert launch("halostep-plot", "a.h5", "--panel", "xy", "-o", "a.png").returncode == 0
        red, green, blue, _ = imread("a.png").T
        return ((red > 0.9) & (green < 0.4) & (blue < 0.1)).sum()

    assert marked_pixels(config=EXAMPLES / "dome.ini", grid=33) > 500
    assert marked_pixels(**STEADY) == 0


def test_the_plotter_refuses_what_is_not_a_result():
    h5py.File("other.h5", "w").close()
    done = launch("halostep-plot", "other.h5")
    assert (done.returncode, done.stderr) == (2, "halostep: other.h5 is not a halostep result\n")
