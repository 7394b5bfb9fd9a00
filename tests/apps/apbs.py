"""Runs APBS (Jurrus et al. 2018), the oracle and the peer of the Poisson-Boltzmann model."""

import lzma
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SALT = 0.15  # mol/L


def atoms_of(path):
    """The rows x, y, z, charge and radius of a PQR file, which may be compressed."""
    data = Path(path).read_bytes()
    text = (lzma.decompress(data) if str(path).endswith(".xz") else data).decode()
    records = re.findall(r"^(?:ATOM|HETATM).*", text, re.MULTILINE)
    return np.array([re.findall(r"-?\d+\.\d+", record) for record in records], float)


def write_pqr(path, atoms):
    rows = (" ".join(f"{value:.6f}" for value in atom) for atom in atoms)
    Path(path).write_text("".join(f"ATOM {i + 1} X RES 1 {row}\n" for i, row in enumerate(rows)))


@dataclass
class Box:
    """A grid about the middle of the atoms. APBS needs a multiple of 32 cells on each axis."""

    atoms: np.ndarray
    shape: np.ndarray
    sides: np.ndarray

    @classmethod
    def around(cls, atoms, spacing, padding=10):
        cells = 32 * np.ceil((np.ptp(atoms[:, :3], axis=0) + 2 * padding) / spacing / 32)
        return cls(atoms, cells.astype(int) + 1, cells * spacing)

    @classmethod
    def cube(cls, atoms, nodes, padding=10):
        side = np.ptp(atoms[:, :3], axis=0).max() + 2 * padding
        return cls(atoms, np.full(3, nodes), np.full(3, side))

    @property
    def middle(self):
        return (self.atoms[:, :3].min(axis=0) + self.atoms[:, :3].max(axis=0)) / 2

    @property
    def ends(self):
        return self.middle[:, None] + self.sides[:, None] * [-0.5, 0.5]

    @property
    def options(self):
        """Those of halostep for the same problem."""
        grid, domain = "x".join(map(str, self.shape)), ",".join(map(str, self.ends.ravel()))
        return dict(model="poisson-boltzmann", ionic_strength=SALT, grid=grid, domain=domain)

    def difference(self, potential, reference, solute):
        """In the relative L2 norm, over the nodes that are 2 angstroms or more from the solute."""
        from scipy.ndimage import distance_transform_edt

        spacing = (self.sides / (self.shape - 1))[::-1]
        is_far = distance_transform_edt(solute == 0, sampling=spacing) >= 2
        return np.linalg.norm((potential - reference)[is_far]) / np.linalg.norm(reference[is_far])


@dataclass
class Answer:
    energy: float  # kJ/mol
    potential: np.ndarray | None  # kT/e, on the axes z, y and x
    seconds: float


def solve(box, wants_potential=True, probes_per_area=10):
    """On one core, with halostep's defaults. The energy is the difference of two solves."""

    def calculation(permittivity, more):
        def words(values):
            return " ".join(map(str, values))

        return f"""elec mg-manual dime {words(box.shape)} glen {words(box.sides)}
            gcent {words(box.middle)} mol 1 lpbe bcfl mdh pdie 2 sdie {permittivity} chgm spl2
            srfm smol srad 1.4 swin 0.3 sdens {probes_per_area} temp 298.15
            calcenergy total calcforce no {more} end\n"""

    salt = " ".join(f"ion charge {charge} conc {SALT} radius 2" for charge in (1, -1))
    script = "read mol pqr a.pqr end\n"
    script += calculation(78.54, salt + (" write pot dx a" if wants_potential else ""))
    script += calculation(2, "") + "print elecEnergy 1 - 2 end\nquit\n"
    with tempfile.TemporaryDirectory() as folder:
        write_pqr(Path(folder, "a.pqr"), box.atoms)
        Path(folder, "a.in").write_text(script)
        start = time.perf_counter()
        log = subprocess.check_output(
            ["apbs", "a.in"], cwd=folder, env={**os.environ, "OMP_NUM_THREADS": "1"},
            stderr=subprocess.STDOUT, text=True, timeout=3600,
        )
        answer = Answer(
            float(re.search(r"Global net ELEC energy = (\S+)", log)[1]),
            None,
            time.perf_counter() - start,
        )
        for path in Path(folder).glob("*.dx"):
            numbers = path.read_text().split("data follows")[1].split("attribute")[0]
            answer.potential = np.fromstring(numbers, sep=" ").reshape(box.shape).T
    return answer


def extrapolated(spacings, energies):
    """To a spacing of zero, along a line in its square."""
    return np.polyfit(np.square(spacings), energies, 1)[1]
