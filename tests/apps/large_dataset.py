"""A dataset of over 4 GiB. It needs 16 GiB of memory and 10 of disk, so it is only run by name."""

from pathlib import Path

import h5py
import numpy as np


def test_a_dataset_beyond_4_gib_is_written_and_read_whole(on_cpu):
    plane = "x + 2*y + 4*z"
    job = {"boundary": plane, "method": "jacobi"}
    on_cpu.solve(**job, grid=830, initial=plane, output="a.h5", ranks=2)
    x = np.linspace(0, 1, 830)
    with h5py.File("a.h5") as result:
        assert result["u"].nbytes > 2**32
        for k in [*range(0, 830, 23), 829]:
            assert np.allclose(result["u"][k], x + 2 * x[:, None] + 4 * x[k], rtol=0, atol=1e-14)
    summary = on_cpu.solve(**job, initial="a.h5:/u", exact=plane, ranks=3)
    assert (summary["iterations"], summary["error_max"]) == (0, 0)
    Path("a.h5").unlink()
