"""halostep field --model poisson-boltzmann, from a PQR file to its energy, maps and warnings."""

import shlex
import shutil
from pathlib import Path

import apbs
import h5py
import numpy as np
import pytest
from conftest import EXAMPLES

GLYCINE = EXAMPLES / "glycine.pqr"
MODEL = dict(model="poisson-boltzmann")
ION = "ATOM 1 I ION 1 1.0 2.0 3.0 {charge} 3.0\n"
BORN = -1389.3546 / 2 / 3 * (1 / 2 - 1 / 78.54)


def test_a_protein_has_the_energy_that_apbs_tends_to(public_data, halostep):
    # APBS 3.4.1 gives these in a cube of 58.1 angstroms; see tests/bench/solvation.py.
    expected = apbs.extrapolated([0.303, 0.227, 0.182], [-1965.8, -1956.3, -1951.2])
    summary = halostep.solve(
        "field", public_data / "pqr/fas2.pqr", ranks=2, ionic_strength=0.15, spacing=0.3,
        padding=10, **MODEL,
    )
    assert summary["solvation_energy"] == pytest.approx(expected, rel=0.02)


def test_a_peptide_with_atoms_of_no_radius_agrees_with_apbs(public_data, on_cpu):
    if shutil.which("apbs") is None:
        pytest.skip("APBS is not installed")
    path = public_data / "pqr/1AJJ_fused.pqr"
    coarse, fine = (apbs.Box.cube(apbs.atoms_of(path), nodes, padding=5) for nodes in (97, 129))
    rough, answer = apbs.solve(coarse, wants_potential=False), apbs.solve(fine)
    summary = on_cpu.solve("field", path, ranks=3, output="a.h5", **fine.options)
    energy = apbs.extrapolated([1 / 96, 1 / 128], [rough.energy, answer.energy])
    assert summary["solvation_energy"] == pytest.approx(energy, rel=0.02)
    with h5py.File("a.h5") as result:
        assert fine.difference(result["potential"][:], answer.potential, result["solute"][:]) < 0.05


def test_the_default_grid_gives_borns_energy_and_the_summary_says_linearised(halostep):
    Path("a.pqr").write_text(ION.format(charge=1))
    done = halostep.run("field", "a.pqr", output="a.h5", quiet=True, **MODEL)
    assert (done.returncode, done.stderr) == (0, "")
    with h5py.File("a.h5") as result:
        assert result.attrs["solvation_energy"] == pytest.approx(BORN, rel=1e-3)
        assert result.attrs["model"].startswith("linearised Poisson-Boltzmann")
        assert result["potential"].attrs["units"] == "kT/e"
        volume = result["solute"][:].sum() * np.prod(result.attrs["spacing"])
        assert volume == pytest.approx(36 * np.pi, rel=0.02)


def test_hdf5_opendx_and_points_hold_the_same_potential(halostep):
    problem = dict(ionic_strength=0.1, spacing=0.5, padding=8, ranks=3, **MODEL)
    summary = halostep.solve("field", GLYCINE, output="a.h5", **problem)
    halostep.solve("field", GLYCINE, output="a.dx", **problem)
    with h5py.File("a.h5") as result:
        potential, solute = result["potential"][:], result["solute"][:]
        nodes = np.vstack([np.argwhere(solute)[::9], np.argwhere(solute == 0)[::999]])
        points = np.column_stack([result[axis][:][nodes[:, 2 - i]] for i, axis in enumerate("xyz")])
    numbers = Path("a.dx").read_text().split("data follows\n")[1].split("attribute")[0].split()
    np.testing.assert_allclose(np.array(numbers, float), potential.T.ravel(), rtol=1e-8)

    rows = (f"p{i};{x!r};{y!r};{z!r}\n" for i, (x, y, z) in enumerate(points.tolist()))
    Path("at.csv").write_text("name;x;y;z\n" + "".join(rows))
    at = halostep.solve("field", GLYCINE, at="at.csv", keep_columns=True, output="a.csv", **problem)
    table = np.genfromtxt("a.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert at["solvation_energy"] == pytest.approx(summary["solvation_energy"], rel=1e-5)
    assert list(table["name"]) == [f"p{i}" for i in range(len(points))]
    assert np.array_equal(table["solute"], solute[tuple(nodes.T)])
    np.testing.assert_allclose(table["potential"], potential[tuple(nodes.T)], atol=0.01)


def test_the_config_in_a_result_repeats_the_run(on_cpu):
    options = dict(solute_permittivity=4, probe_radius=0, ion_radius=1, ionic_strength=1, **MODEL)
    first = on_cpu.solve("field", GLYCINE, spacing=0.7, at=GLYCINE, output="a.h5", **options)
    with h5py.File("a.h5") as result:
        Path("again.ini").write_text(result.attrs["config"])
    second = on_cpu.solve("field", config="again.ini")
    assert second["solvation_energy"] == first["solvation_energy"]


def test_each_option_reaches_borns_formula_and_a_table_serves_as_a_molecule(on_cpu):
    Path("a.csv").write_text("X;Y;Z;Radius;Charge\n1;2;3;2,5;-1\n")
    options = dict(solute_permittivity=4, permittivity=20, ion_radius=1, ionic_strength=0.2)
    summary = on_cpu.solve("field", "a.csv", spacing=0.4, **options, **MODEL)
    kappa = np.sqrt(0.2 * 78.54 / 20) / 3.0429
    expected = -1389.3546 / 2 * ((1 / 4 - 1 / 20) / 2.5 + kappa / 20 / (1 + 3.5 * kappa))
    assert summary["solvation_energy"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "charge, options, warning",
    [
        (1, "--ionic-strength 0.15", ""),
        (4, "--ionic-strength 0.15", "the linearised equation is doubtful"),
        (4, "", ""),  # without ions the equation is linear
        (1, "--spacing 1.5", "too coarse"),
        (1, "--padding 5", "only 2 angstroms from the molecule"),
        (1, "--at far.csv", "leaves out 1 point"),
    ],
)
def test_a_doubtful_result_gets_one_warning(on_cpu, charge, options, warning):
    Path("a.pqr").write_text(ION.format(charge=charge))
    Path("far.csv").write_text("x,y,z\n0,0,0\n0,0,99\n")
    words = options.split() + ([] if "spacing" in options else ["--spacing", "0.5"])
    done = on_cpu.run("field", "a.pqr", *words, output="a.h5", **MODEL)
    messages = [line for line in done.stderr.splitlines() if "%" not in line]
    assert (done.returncode, len(messages)) == (0, int(bool(warning))) and warning in done.stderr


def test_a_charge_just_below_the_surface_is_named(on_cpu):
    Path("a.pqr").write_text(ION.format(charge=0) + "ATOM 2 H ION 1 1.0 2.0 5.8 0.4 0.0\n")
    done = on_cpu.run("field", "a.pqr", spacing=0.5, ranks=2, **MODEL)
    assert done.returncode == 0 and "a.pqr:2: this atom has its charge less than" in done.stderr


@pytest.mark.parametrize(
    "name, text, options, cause",
    [
        ("a.csv", "x,y,z,charge\n0,0,0,1\n", "", "a.csv has no radii"),
        ("a.pqr", "ATOM 1 I ION 1 1.0 2.0 3.0 0.5 0.0\n", "", "no atom has a radius"),
        ("a.pqr", "ATOM 1 I ION 1 1.0 2.0 3.0 0.5\n", "", "a.pqr:1: "),
        ("a.pqr", ION, "--padding 2", "a.pqr:1: this atom reaches from -2 to 4 in x"),
        ("a.pqr", ION, "--grid 65x65x1", "each axis needs from 3"),
        ("a.pqr", ION + "\nATOM 2 H ION 1 1.0 2.0 9.0 0.4 0.0\n", "", "a.pqr:3: this atom has a"),
        ("a.pqr", ION, "--probe-radius -1", "from 0 to 10"),
        ("a.pqr", ION, "--solute-permittivity 0", "must be positive"),
        ("a.pqr", ION, "--forces", "cannot be combined"),
        ("a.pqr", ION, "--periodic 30", "cannot be combined"),
        ("a.pqr", ION, "--tolerance 1e-8 --precision single", "in single precision"),
    ],
)
def test_a_mistake_gets_one_message(on_cpu, name, text, options, cause):
    Path(name).write_text(text.format(charge=1))
    assert cause in on_cpu.refuse("field", name, *shlex.split(options), ranks=2, **MODEL)


def test_the_models_options_are_refused_without_it(on_cpu):
    assert "needs --model poisson-boltzmann" in on_cpu.refuse("field", GLYCINE, probe_radius=1)
