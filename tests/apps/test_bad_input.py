"""Each mistake gets one message and the right exit code, on every rank."""

import os
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import has_gpu, launch

BAD_OPTIONS = [
    ("--obstacle '1 - r^'", "column 7 of the formula"),
    ("--source 0,5*x", "stray comma"),
    ("--diffusion 0", "diffusion is 0"),
    ("--diffusion 0,5", "write decimals with a point"),
    ("--steps 3 --dt -1", "dt is -1"),
    ("--steps 0 --dt 1", "number of steps is 0"),
    ("--steps 3", "--dt"),
    ("--relaxation 2", "cannot converge"),
    ("--relaxation 1.5 --method jacobi", "cannot converge with jacobi"),
    ("--relaxation 1.4 --method jacobi --convection 1000,0,0", "cannot converge with jacobi"),
    ("--reaction -1e9", "positive diagonal"),
    ("--grid 2", "at least 3 nodes"),
    ("--grid 9x9x9x9", "65x65x33"),
    ("--domain 0,1,0,1", "give Z0,Z1 too"),
    ("--zero-flux x0,top", "faces such as x0,y1"),
    ("--method multigrid --exchange async", "needs the method jacobi or red-black"),
    ("--grid 4", "cannot be split over 3 ranks; use 2"),
    ("--process-grid 2x1x1", "is for 2 ranks, but this run has 3"),
    ("--domain 1,0", "lower to a higher"),
    ("--convection 1,2", "BX,BY,BZ"),
    ("--convection 1,y,q", "--convection: column 1"),
    ("--convection b.npy,0,0", "give a dataset with --convection-x"),
    ("--method sor", "auto, jacobi, red-black"),
    ("--tolerence 1e-3", "did you mean --tolerance?"),
    ("--tol 1e-3", "unknown option --tol"),
    ("--output missing/a.h5", "cannot write missing/a.h5"),
    ("--output a.txt", ".h5"),
    ("--output a.h5 --output-every 2", "no steps"),
    ("--resume", "add --checkpoint FILE"),
    ("--time-limit 1:30:00", "a number of seconds"),
    ("--source --grid 9", "--source needs a value before --grid"),
    ("membrane.ini", "put --config before it"),
    ("--source 1 + x", "quote a value that has spaces"),
    ("--config missing.ini", "cannot read missing.ini"),
    ("--initial missing.h5:/u", "cannot read missing.h5"),
]

BAD_VALUES = [
    ("--source 'sqrt(0.8 - z)'", "source is NaN at x = 0.125, y = 0.125, z = 0.875"),
    ("--obstacle 'log(x - 2)'", "obstacle is NaN at x = 0.125, y = 0.125, z = 0"),
    ("--boundary 1/z", "boundary is infinite at x = 0.125, y = 0.125, z = 0"),
    ("--initial '1/(z - 0.75)'", "initial value is infinite"),
    ("--exact 'asin(2*z)'", "exact solution is NaN"),
    ("--obstacle 'z - 0.9'", "boundary (0) is below the obstacle (0.1) at x = 0.125, y = 0.125"),
    ("--obstacle 'x < 0.01 ? 1 : -1e30'", "below the obstacle (1)"),
    ("--upper-obstacle 'x - 0.1'", "upper obstacle (-0.1) is below the obstacle (0) at x = 0"),
    ("--upper-obstacle 1 --boundary 2", "boundary (2) is above the upper obstacle (1)"),
    ("--obstacle 't - 2' --steps 5 --dt 1", "t = 3"),
]

BAD_CONFIGS = [
    (b"grid = 9\n\nobstacel = 1\n", 'a.ini:3: unknown key "obstacel"; did you mean obstacle?'),
    (b"grid = 9\ngrid = 11\n", 'a.ini:2: "grid" was already set on line 1'),
    (b"[field]\ngrid = 9\n", "a.ini:2: this key is in section [field]"),
    (b"config = b.ini\n", "a.ini:1: a config file cannot name another"),
    (b"compress = maybe\n", 'a.ini:1: compress: "maybe" is not one of true, false'),
    (b"steps = 2\ndt = 0,5\n", "a.ini:2: dt"),
    (b"source = sin(x\n", "a.ini:1: source: column 6"),
    ("grid = 9\n".encode("utf-16"), "UTF-8"),
    (b"# padding\n" * 200_000, "over the limit of 1.0 MiB"),
]


@pytest.mark.parametrize("options, cause", BAD_OPTIONS)
def test_a_bad_option_is_named(on_cpu, options, cause):
    assert cause in on_cpu.refuse("obstacle", *shlex.split(options), ranks=3)
    assert os.listdir() == []


@pytest.mark.parametrize("options, cause", BAD_VALUES)
def test_a_bad_value_is_given_with_its_point(halostep, options, cause):
    assert cause in halostep.refuse("obstacle", *shlex.split(options), ranks=3, grid=9, quiet=True)


@pytest.mark.parametrize("text, cause", BAD_CONFIGS, ids=range(len(BAD_CONFIGS)))
def test_a_bad_config_is_given_with_its_line(on_cpu, text, cause):
    Path("a.ini").write_bytes(text)
    assert cause in on_cpu.refuse(ranks=2, config="a.ini")


def test_every_rank_ends_with_the_same_code():
    script = "halostep obstacle --grid 9 --source 'sqrt(0.8 - z)'; echo $?"
    assert launch("sh", "-c", script, ranks=3).stdout.split() == ["2", "2", "2"]


def test_a_mistyped_command_gets_a_suggestion(on_cpu):
    assert "did you mean obstacle?" in on_cpu.refuse("obstacles", ranks=2)


def test_a_dataset_that_does_not_fit_is_described(on_cpu):
    with h5py.File("data.h5", "w") as data:
        data["turned"] = np.zeros((9, 8, 7))
        data["flat"] = np.zeros((9, 9))
        data["words"] = np.full((7, 8, 9), b"a")
    Path("cut.h5").write_bytes(Path("data.h5").read_bytes()[:1000])
    for source, cause in [
        ("data.h5:/turned", "has shape (9, 8, 7), but a 9x8x7 grid needs (nz, ny, nx) = (7, 8, 9)"),
        ("data.h5:/flat", "has shape (9, 9)"),
        ("data.h5:/words", "does not hold real numbers"),
        ("data.h5:/other", "it holds /flat, /turned, /words"),
        ("data.h5", "name a dataset"),
        ("cut.h5:/turned", "not a readable HDF5 file"),
    ]:
        assert cause in on_cpu.refuse(ranks=2, grid="9x8x7", source=source)


def test_an_input_is_never_overwritten(on_cpu):
    on_cpu.solve(grid=7, output="a.h5")
    before = Path("a.h5").read_bytes()
    assert "overwrite an input" in on_cpu.refuse(initial="a.h5:/u", output="./a.h5")
    assert Path("a.h5").read_bytes() == before


@pytest.mark.parametrize("nodes", [20_000, 1_000_000])
def test_a_grid_too_large_for_memory_is_refused(halostep, nodes):
    message = halostep.refuse(code=1, ranks=3, grid=nodes)
    assert f"a {nodes}x{nodes}x{nodes} grid needs" in message and "use at least" in message


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="AddressSanitizer maps terabytes")
@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_a_grid_too_large_for_ulimit_is_refused(limit):
    job = "halostep obstacle --device cpu --grid 1025x1025x513"  # 4 GiB for each array
    done = launch("sh", "-c", f"ulimit {limit} {4 << 20} && {job}")
    assert done.returncode == 1 and "ulimit -v or ulimit -d leaves" in done.stderr


@pytest.mark.skipif(has_gpu(), reason="this machine has a GPU")
def test_asking_for_a_missing_gpu_fails(on_cpu):
    assert "GPU" in on_cpu.refuse(code=1, ranks=2, device="cuda")


@pytest.mark.parametrize("exchange", ["sync", "async"])
def test_divergence_ends_with_3_and_a_marked_result(halostep, exchange):
    summary = halostep.solve(
        code=3, ranks=3, grid=12, reaction=-700, source=1, exchange=exchange, output="a.h5"
    )
    assert (summary["converged"], summary["status"]) == (False, "diverged")
    with h5py.File("a.h5") as result:
        assert not result.attrs["converged"]
