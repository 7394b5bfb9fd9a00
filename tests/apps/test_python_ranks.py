"""The Python package on several ranks."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import EXAMPLES
from python_support import run_python

import halostep as hs

CHECKS = Path(__file__).with_name("python_ranks.py")


@pytest.mark.parametrize("ranks", [2, 3])
def test_the_ranks_solve_together(halostep, ranks):
    output = run_python(CHECKS, halostep.device, ranks=ranks)
    assert re.findall(r"passed (\w+)", output) == re.findall(r"def (check_\w+)", CHECKS.read_text())


def test_the_distributed_example_finds_what_one_process_does():
    output = run_python(EXAMPLES / "python/distributed.py", ranks=3)
    expected = hs.obstacle(grid=65, domain=(-1, 1), obstacle="0.5 - r^2")
    touching = np.count_nonzero(expected["contact"])
    assert output == f"3 ranks: {touching} nodes touch, and the top is at 0.5\n"
    np.testing.assert_allclose(hs.load("distributed.h5")["u"], expected["u"], atol=1e-7)
    assert Path("distributed.png").stat().st_size > 10_000
