#!/usr/bin/env python3
"""The Poisson-Boltzmann model beside APBS, on the molecules in HALOSTEP_TEST_DATA.

Usage: tests/bench/solvation.py cpu|cuda|accuracy [MOLECULE...]

cpu       the time on one core for fas2 on 193^3 nodes, in turns with APBS
cuda      the time on a GPU for that, and for the actin dimer on 513^3
accuracy  energies and potentials at 0.3 angstroms against APBS, and the energy's spread over poses;
          this takes APBS about 40 minutes and 10 GB

Each time is the median of five processes. "solve" is the summary's, which includes the surface.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "apps"))
import apbs  # noqa: E402

ROUNDS = 5
POSES = 8
MAX_ATOMS_FOR_DENSE_PROBES = 2000
MOLECULES = ["1AJJ_fused", "1d30_crlf", "fas2", "barnase", "1AFS_amber", "actin_dimer"]


def molecule(name):
    return apbs.atoms_of(next(Path(os.environ["HALOSTEP_TEST_DATA"], "pqr").glob(f"{name}.pqr*")))


def run(box, device="auto", **more):
    """The summary, with the time of the whole process."""
    apbs.write_pqr("a.pqr", box.atoms)
    options = {**box.options, "device": device, **more}
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    start = time.perf_counter()
    words = ["halostep", "field", "a.pqr", "--json", *words]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return {**json.loads(done.stdout), "process": time.perf_counter() - start}


def speed(name, nodes, device):
    box = apbs.Box.cube(molecule(name), nodes)
    runs = []
    for _ in range(ROUNDS):
        runs.append(run(box, device))
        if device == "cpu":
            runs[-1]["APBS"] = apbs.solve(box, wants_potential=False).seconds
            runs[-1]["ratio"] = runs[-1]["APBS"] / runs[-1]["process"]
    labels = {"seconds": "solve", "process": "process", "APBS": "APBS", "ratio": "APBS/process"}
    cells = [
        f"{label} {statistics.median(one[key] for one in runs):.3f}"
        for key, label in labels.items()
        if key in runs[0]
    ]
    outcome = f"{runs[0]['solvation_energy']:.1f} kJ/mol in {runs[0]['iterations']} cycles"
    print(f"{name} {nodes}^3 {device}", *cells, outcome, sep="   ", flush=True)


def spread_over_poses(atoms):
    random = np.random.default_rng(1)
    energies = []
    for _ in range(POSES):
        turned = atoms.copy()
        turned[:, :3] = atoms[:, :3] @ np.linalg.qr(random.normal(size=(3, 3)))[0]
        box = apbs.Box.around(turned, 0.5)
        shifted = box.ends + random.uniform(-0.25, 0.25, size=(3, 1))
        energies.append(run(box, domain=",".join(map(str, shifted.ravel())))["solvation_energy"])
    return np.ptp(energies) / -np.mean(energies)


def compare(box, energy, probes_per_area):
    """With APBS's energy, extrapolated from 0.4 and 0.3 angstroms. Also gives APBS's potential."""
    coarse = apbs.Box.around(box.atoms, 0.4)
    rough = apbs.solve(coarse, wants_potential=False, probes_per_area=probes_per_area)
    answer = apbs.solve(box, probes_per_area=probes_per_area)
    limit = apbs.extrapolated([0.4, 0.3], [rough.energy, answer.energy])
    text = f"APBS sdens {probes_per_area}: {limit:.1f} ({energy / limit - 1:+.2%})"
    return text, answer.potential


def accuracy(name):
    import h5py

    box = apbs.Box.around(molecule(name), 0.3)
    energy = run(box, output="a.h5")["solvation_energy"]
    text, potential = compare(box, energy, 10)
    with h5py.File("a.h5") as result:
        difference = box.difference(result["potential"][:], potential, result["solute"][:])
    cells = [text, f"potential {difference:.2%}", f"poses {spread_over_poses(box.atoms):.3%}"]
    if len(box.atoms) <= MAX_ATOMS_FOR_DENSE_PROBES:
        cells.append(compare(box, energy, 300)[0])
    print(f"{name:12} {energy:9.1f} kJ/mol", *cells, sep="   ", flush=True)


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in ("cpu", "cuda", "accuracy"):
        sys.exit(__doc__)
    if "HALOSTEP_TEST_DATA" not in os.environ:
        return print("skipped the molecules, since HALOSTEP_TEST_DATA is not set")
    os.environ["HALOSTEP_TEST_DATA"] = os.path.abspath(os.environ["HALOSTEP_TEST_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if sys.argv[1] == "accuracy":
            for name in sys.argv[2:] or MOLECULES:
                accuracy(name)
            return
        os.environ["OMP_NUM_THREADS"] = "1"
        speed("fas2", 193, sys.argv[1])
        if sys.argv[1] == "cuda":
            speed("actin_dimer", 513, "cuda")


if __name__ == "__main__":
    main()
