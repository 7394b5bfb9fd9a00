"""halostep field, from files of sources to files that other programs read."""

import lzma
import os
import shlex
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from apbs import atoms_of
from conftest import EXAMPLES, launch

COULOMB, CHARGE, THERMAL = 8.9875517862e9, 1.602176634e-19, 1.380649e-23 * 298.15
BJERRUM_IN_VACUUM = COULOMB * CHARGE**2 / THERMAL * 1e10
MOLECULES = {  # atoms and net charge
    "born_ion.pqr": (1, 1), "fas2.pqr": (906, 4.053), "barnase.pqr": (1730, 2),
    "1d30_crlf.pqr": (796, -20), "1AFS_amber.pqr.xz": (10524, 2),
    "actin_dimer.pqr.xz": (11754, -24), "1AJJ_fused.pqr": (603, -5),
}
ION = "ATOM      1  NA  NA      1       1.000   2.000   3.000  1.0000 1.8680\n"


def nodes_of(result):
    z, y, x = np.meshgrid(*(result[axis][:] for axis in "zyx"), indexing="ij")
    return np.stack([x, y, z], axis=-1)


def plain_sum(points, positions, charges, softening=0):
    """The potential and the field of 1/r."""
    away = points[..., None, :] - positions
    distance = np.hypot(np.linalg.norm(away, axis=-1), softening)
    inverse = np.divide(1, distance, out=np.zeros_like(distance), where=distance > 0)
    return inverse @ charges, np.einsum("...s,...sc->...c", charges * inverse**3, away)


def assert_close(values, expected, tolerance=1e-9):
    assert np.linalg.norm(values - expected) <= tolerance * np.linalg.norm(expected)


@pytest.fixture
def ions():
    table = np.random.default_rng(2).uniform(-1, 1, (40, 4)) * [1, 2, 3, 1e-9]
    np.savetxt("ions.csv", table, delimiter=",", header="x,y,z,charge")
    return table[:, :3], COULOMB * table[:, 3]


@pytest.mark.parametrize("name", MOLECULES)
def test_a_molecule_matches_the_plain_sum(public_data, halostep, name):
    data = (public_data / "pqr" / name).read_bytes()
    Path("a.pqr").write_bytes(lzma.decompress(data) if name.endswith(".xz") else data)
    atoms = atoms_of("a.pqr")

    summary = halostep.solve("field", "a.pqr", ranks=2, grid="9x8x7", output="a.h5")
    assert (summary["sources"], summary["net_charge"]) == pytest.approx(MOLECULES[name], abs=1e-3)
    with h5py.File("a.h5") as result:
        charges = BJERRUM_IN_VACUUM / 78.54 * atoms[:, 3]
        potential, field = plain_sum(nodes_of(result), atoms[:, :3], charges)
        assert_close(result["potential"], potential)
        assert_close(result["field"], field)


def test_salt_water_screens_an_ion_as_textbooks_say(on_cpu):
    Path("ion.pqr").write_text(ION)
    Path("at.csv").write_text("x,y,z\n1,2,13\n")
    done = on_cpu.run("field", "ion.pqr", at="at.csv", ionic_strength=0.1, output="a.csv")
    assert "not Poisson-Boltzmann" in done.stdout
    # Water has a Bjerrum length of 7.136 angstroms, and a Debye length of 3.043/sqrt(molar).
    expected = 7.136 / 10 * np.exp(-10 * np.sqrt(0.1) / 3.043)
    assert np.genfromtxt("a.csv", delimiter=",", names=True)["potential"] == pytest.approx(
        expected, rel=5e-4
    )


def test_the_grid_covers_the_sources_and_opens_in_xarray_and_vtk(on_cpu, ions):
    pytest.importorskip("netCDF4")
    on_cpu.solve("field", "ions.csv", ranks=3, spacing=0.5, padding=1, output="a.h5")
    with xarray.open_dataset("a.h5") as result:
        assert result.field.dims == ("z", "y", "x", "component")
        assert (result.potential.units, result.field.units, result.x.units) == ("V", "V/m", "m")
        np.testing.assert_allclose(np.diff(result.y), 0.5)
        assert 1 <= ions[0][:, 2].min() - result.z[0] < 1.25
        assert_close(result.potential.values, plain_sum(nodes_of(result), *ions)[0])

    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    reader.SetFileName("a.h5")
    reader.Update()
    image = reader.GetOutputAsDataSet()
    expected = plain_sum(np.array(image.GetPoint(1234)), *ions)[1]
    assert_close(image.GetPointData().GetArray("field").GetTuple(1234), expected)


def test_opendx_has_z_fastest(on_cpu, ions):
    on_cpu.solve("field", "ions.csv", ranks=4, grid="4x5x7", domain="0,3,0,2,-3,0", output="a.dx")
    head, rest = Path("a.dx").read_text().split("data follows\n")
    assert "gridpositions counts 4 5 7\norigin 0 0 -3\ndelta 1 0 0\ndelta 0 0.5 0\n" in head
    values = np.array(rest.split("attribute")[0].split(), float).reshape(4, 5, 7)
    nodes = np.moveaxis(np.indices((4, 5, 7)), 0, -1) * [1, 0.5, 0.5] + [0, 0, -3]
    assert_close(values, plain_sum(nodes, *ions)[0], 1e-8)
    assert sorted(os.listdir()) == ["a.dx", "ions.csv"]


@pytest.mark.parametrize("method", ["direct", "fast"])
def test_points_keep_their_order(halostep, ions, method):
    points = np.random.default_rng(3).normal(size=(1000, 3))
    with h5py.File("points.h5", "w") as file:
        file["position"] = points
    problem = dict(ranks=3, at="points.h5", method=method, tolerance=1e-10)
    halostep.solve("field", "ions.csv", output="a.h5", compress=True, **problem)
    halostep.solve("field", "ions.csv", output="a.csv", **problem)
    potential, field = plain_sum(points, *ions)
    with h5py.File("a.h5") as result:
        assert np.array_equal(result["position"], points)
        assert_close(result["potential"], potential)
        assert_close(result["field"], field)
        columns = np.column_stack([points, result["potential"], result["field"]])
    assert np.array_equal(np.loadtxt("a.csv", delimiter=",", skiprows=1), columns)


@pytest.mark.parametrize("sources", ["a.csv", "a.h5"])
def test_each_species_has_its_own_datasets_and_decay(halostep, sources):
    Path("a.csv").write_text("Species;X;Y;Z;Strength\nO2;0;0;0;1,5\nIL/6;1;0;0;2\nO2;0;1;0;3\n")
    with h5py.File("a.h5", "w") as file:
        file.update(X=[0, 1, 0], Y=[0, 0, 1], Z=[0, 0, 0], strength=[1.5, 2, 3])
        file["species"] = ["O2", "IL/6", "O2"]
    problem = dict(ranks=2, grid=3, domain="0,2", decay="o2=1,IL/6=2")
    assert halostep.solve("field", sources, output="b.h5", **problem)["kernel"] == "chemical"
    with h5py.File("b.h5") as result:
        assert result["concentration_O2"][0, 0, 0] == pytest.approx(1.5 + 3 / np.e)
        assert result["gradient_IL_6"][0, 0, 0] == pytest.approx([4 / np.e**2, 0, 0])


def test_a_species_name_stays_one_cell_of_a_table(on_cpu):
    Path("a.csv").write_text('x;y;z;strength;species\n0;0;0;1;1,2-diol\n')
    on_cpu.solve("field", "a.csv", decay=1, at="a.csv", output="b.csv")
    assert Path("b.csv").read_text().startswith('x,y,z,"concentration_1,2-diol","gradient_')


def test_the_config_in_a_result_repeats_the_run(on_cpu, ions):
    on_cpu.solve("field", "ions.csv", spacing=0.7, softening=0.1, output="a.h5")
    with h5py.File("a.h5") as first:
        assert_close(first["field"], plain_sum(nodes_of(first), *ions, softening=0.1)[1])
        Path("again.ini").write_text(first.attrs["config"])
        on_cpu.solve("field", config="again.ini", output="b.h5")
        with h5py.File("b.h5") as second:
            assert np.array_equal(first["field"], second["field"])


@pytest.mark.parametrize(
    "arguments",
    [
        "quadrupole.csv", "quadrupole.csv --grid 40x40x1", "quadrupole.csv --grid 1x9x1",
        "cells.csv --decay 3e4", "belt.csv --kernel gravity --at belt.csv",
    ],
)
def test_any_result_has_a_picture(on_cpu, arguments):
    words = [EXAMPLES / word if word.endswith(".csv") else word for word in arguments.split()]
    on_cpu.solve("field", *words, output="a.h5")
    done = launch("halostep-plot", "a.h5")
    assert (done.returncode, done.stderr) == (0, "")
    assert os.path.getsize("a.png") > 15_000


@pytest.mark.parametrize(
    "name, text, options, cause",
    [
        ("a.csv", "", "", "a.csv is empty"),
        ("a.csv", "x,y,z,mass\n", "", "no rows"),
        ("a.csv", "x,y,z,w\n0,0,0,1\n", "", "needs a column mass, charge or strength"),
        ("a.csv", "x,y,z,mx,my\n0,0,0,1,1\n", "--kernel magnetic", 'no column "mz"'),
        ("a.csv", "x,y,z,mass,charge\n0,0,0,1,1\n", "", "choose one with --kernel"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n0,nan,0,1\n", "", 'a.csv:3: column "y" holds "nan"'),
        ("a.csv", "x,y,z,strength\n0,0,0,1\n", "", "--decay"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n", "--permittivity 2", "electric kernel only"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n", "--softening -1", "cannot be negative"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n", "--spacing 1e-9", "the limit is"),
        ("a.csv", "x,y,z,mx,my,mz\n0,0,0,1,1,1\n", "-o b.dx", "cannot be written as"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n", "--at a.csv -o a.csv", "overwrite an input"),
        ("a.csv", "x,y,z,mass\n0,0,0,1\n1,1,0,1\n", "--padding 0", "the same z"),
        ("a.csv", "x,y,z,mx (debye),my,mz\n0,0,0,1,1,1\n", "", "must be in A m^2"),
        ("a.pdb", ION, "", "pdb2pqr"),
        ("a.txt", ION, "", "pdb2pqr"),
        ("a.pqr", ION, "--kernel gravity", "only charges"),
    ],
)
def test_a_mistake_gets_one_message(on_cpu, name, text, options, cause):
    Path(name).write_text(text)
    assert cause in on_cpu.refuse("field", name, *shlex.split(options), ranks=2)


def test_a_workbook_is_recognised_by_its_content(on_cpu):
    with zipfile.ZipFile("a.csv", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    assert "save its sheet as CSV" in on_cpu.refuse("field", "a.csv")


def test_a_dataset_in_another_unit_is_refused(on_cpu):
    with h5py.File("a.h5", "w") as file:
        file.update(position=[[0, 0, 0]], mass=[1])
        file["position"].attrs["units"] = "pc"
    assert "a.h5:/position: it is in pc" in on_cpu.refuse("field", "a.h5")
