"""Follows the numbered steps of docs/tutorial.md in an empty folder, as its reader would.

An `ini` or `python` block is saved under the name in its first line. An `sh` block is run. A `text`
block must match the whole output of the `sh` block before it; there, "..." stands for any text
within a line, or for any number of lines if it is alone on its line.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from matplotlib.image import imread

pytest_plugins = ["private_slurm"]

PAGE = (ROOT / "docs/tutorial.md").read_text()
STEPS = {
    int(number): re.findall(r"^```(\w+)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    for number, text in re.findall(r"^## (\d)\. (.*?)(?=^## )", PAGE, re.MULTILINE | re.DOTALL)
}
FORMULA, DATA, RANKS, SLURM, XARRAY = STEPS
WEIGHT = 5

# What "Before you start" sets up. The page's figures are those of a CPU.
PREAMBLE = """
set -euo pipefail
python3() { "$PYTHON" "$@"; }
mpirun() { command "${MPIEXEC:-mpiexec}" "$@"; }
"""
VARIABLES = {"HALOSTEP_HOME": str(ROOT), "PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": ""}


def pattern_of(shown):
    def of_line(line):
        if line.strip() == "...":
            return r"(?:.*\n)*?"
        return ".*".join(map(re.escape, line.split("..."))) + r"\n"

    return "".join(map(of_line, shown.splitlines()))


def run_here(script):
    command, environment = ["bash", "-c", script], {**os.environ, **VARIABLES}
    return subprocess.check_output(command, env=environment, text=True, timeout=120)


def follow(step, run=run_here):
    output, comparisons = None, 0
    for language, text in STEPS[step]:
        if language in ("ini", "python"):
            Path(re.match(r"# (\S+)\n", text)[1]).write_text(text)
        elif language == "sh":
            output = run(PREAMBLE + text)
        elif language == "text":
            assert re.fullmatch(pattern_of(text), output), f"The page has\n{text}and not\n{output}"
            comparisons += 1
        else:
            assert language == "math"
    assert comparisons > 0


@pytest.fixture(scope="module")
def progress(tmp_path_factory):
    """The reader's folder, and the steps that have been done in it."""
    return tmp_path_factory.mktemp("tarpaulin"), set()


@pytest.fixture
def read_through(progress, in_empty_folder, monkeypatch):
    """Does the steps up to a given one that no earlier test has done, except for the job."""
    folder, done = progress
    monkeypatch.chdir(folder)

    def read(last):
        for step in STEPS:
            if step <= last and step != SLURM and step not in done:
                follow(step)
                done.add(step)

    return read


def plane(file, name):
    with h5py.File(file) as result:
        return result[name][0]


def assert_is_on_the_page(picture):
    """The page's copy has, to within the fonts, the same size and the same look."""
    made, shown = imread(f"{picture}.png"), imread(ROOT / f"docs/tutorial-{picture}.png")
    assert f"(tutorial-{picture}.png)" in PAGE
    assert made.shape[:2] == pytest.approx(shown.shape[:2], rel=0.05)
    colours = [image[..., :3].mean(axis=(0, 1)) for image in (made, shown)]
    np.testing.assert_allclose(*colours, atol=0.03)


def test_the_tarpaulin_leaves_the_heap_at_1_m_and_meets_the_ground_at_3_m(read_through):
    read_through(FORMULA)
    axis, spacing = np.linspace(-4, 4, 129, retstep=True)
    radius = np.hypot(*np.meshgrid(axis, axis))[1:-1, 1:-1]
    free = radius[plane("heap.h5", "contact")[1:-1, 1:-1] == 0]
    assert [free.min(), free.max()] == pytest.approx([1, 3], abs=spacing)
    assert_is_on_the_page("heap")


def test_the_tarpaulin_touches_all_boulders_but_the_small_one(read_through):
    read_through(DATA)
    with h5py.File("ground.h5") as ground:
        assert np.array_equal(plane("yard.h5", "obstacle"), ground["height"])
    tops = np.rint(64 * np.array([[4, 4, 4, 5.7, 2], [3.6, 6, 8.8, 6.6, 6.4]])).astype(int)
    assert plane("yard.h5", "contact")[tuple(tops)].tolist() == [-1, 0, -1, -1, -1]
    assert_is_on_the_page("yard")


def test_two_ranks_give_the_bits_of_one(read_through):
    read_through(RANKS)
    assert np.array_equal(plane("yard.h5", "u"), plane("yard-2.h5", "u"))


def test_a_slurm_job_gives_the_same_result(slurm, read_through, tmp_path):
    # SLURM sets CUDA_VISIBLE_DEVICES itself, so the job needs another way to stay on CPUs.
    program = tmp_path / "halostep-on-cpus"
    program.write_text('#!/bin/sh\nexec halostep "$@" --device cpu\n')
    program.chmod(0o755)

    def run_and_wait(script):
        output = slurm.call("bash", "-c", script, HALOSTEP=str(program), **VARIABLES)
        for job in re.findall(r"Submitted batch job (\d+)", output):
            slurm.finish(job)
        return output + "\n"

    read_through(RANKS)
    follow(SLURM, run_and_wait)
    assert np.array_equal(plane("yard.h5", "u"), plane("yard-job.h5", "u"))


def test_the_loads_add_up_to_the_tarpaulins_weight(read_through):
    read_through(XARRAY)
    loads = dict(re.findall(r"^load on (.*): (\d+) N$", PAGE, re.MULTILINE))
    total = int(loads["all boulders"]) + int(loads["the level ground"])
    # The sums leave out a strip of half a cell along each edge.
    assert total == pytest.approx(WEIGHT * (12 - 1 / 64) * (8 - 1 / 64), abs=1)
    prose = " ".join(PAGE.split())
    assert f"add up to {total} N" in prose
    assert f"boulders carry {int(loads['all boulders']) / total:.0%} of the load" in prose
    assert_is_on_the_page("loads")
