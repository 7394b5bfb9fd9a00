"""Each command's function: its keywords, its result and its failures."""

import gc
import inspect
import os
import pickle
import re
import shlex
import shutil
import sys
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import EXAMPLES, ROOT, launch
from python_support import assert_same_datasets, repeatable, run_python

import halostep as hs

COMMANDS = re.findall(r"^  (\w+)  ", launch("halostep", "--help").stdout, re.MULTILINE)
JOBS = {
    "obstacle": (
        "--grid 13x11x9 --domain -1,1 --obstacle 0.5-r^2 --flux x1=2 --steps 3 --dt 0.1",
        dict(grid=(13, 11, 9), domain=(-1, 1), obstacle="0.5-r^2", flux={"x1": 2}, steps=3, dt=0.1),
    ),
    "option": (
        "--spot 36 --strike 40 --rate 0.06 --volatility 0.2 --maturity 1 --refinement 0.5",
        dict(spot=36, strike=40, rate=0.06, volatility=0.2, maturity=1, refinement=0.5),
    ),
    "field": ("quadrupole.csv --grid 9 --domain -2,2", dict(grid=9, domain=[-2, 2])),
    "particles": ("--config belt.ini --steps 30", dict(config=Path("belt.ini"), steps=30)),
    "tsp": (
        "capitals.csv --start Paris --open --iterations 3",
        dict(start="Paris", open=True, iterations=3),
    ),
    "automaton": (
        "--rule excitable:2,3 --grid 12 --stimulus 1,2,3 --stimulus 7,7,7@2 --steps 5",
        dict(rule="excitable:2,3", grid=12, stimulus=[(1, 2, 3), "7,7,7@2"], steps=5),
    ),
    "tissue": (
        "--config tissue-spheroid.ini --grid 15 --steps 4",
        dict(config="tissue-spheroid.ini", grid=15, steps=4),
    ),
    "replicate": (
        "walk --replications 1e2 --length 20 --mapping thread",
        dict(replications=1e2, length=20, mapping="thread"),
    ),
    "corners": ("shapes.png --min-distance 8", dict(min_distance=np.int32(8))),
    "spgemm": ("petersen.mtx --transpose-b", dict(transpose_b=True)),
    "gradient": ("bay.14 --geographic", dict(geographic=True)),
}


def test_every_command_has_a_job_here():
    assert COMMANDS == [*JOBS, "info"]


@pytest.mark.parametrize("command", JOBS)
def test_a_function_gives_what_its_command_writes(halostep, command):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    words, keywords = shlex.split(JOBS[command][0]), JOBS[command][1]
    inputs = [] if words[0].startswith("--") else words[:1]
    summary = halostep.solve(command, *words, output="program.h5")
    files = os.listdir()
    result = getattr(hs, command)(*inputs, device=halostep.device, **keywords)
    assert os.listdir() == files

    written = hs.load("program.h5")
    assert list(result.summary) == list(summary)
    assert repeatable(result.summary) == repeatable(summary)
    assert repeatable(result.attrs).keys() == repeatable(written.attrs).keys()
    assert_same_datasets(result, written)

    pickle.loads(pickle.dumps(result)).save("saved.h5")
    saved = hs.load("saved.h5")
    assert_same_datasets(saved, written)
    np.testing.assert_equal(dict(saved.attrs), dict(result.attrs))
    with h5py.File("saved.h5") as ours, h5py.File("program.h5") as theirs:
        paths = [[], []]
        for file, found in zip((ours, theirs), paths):
            file.visit(found.append)
        assert paths[0] == paths[1]
    sidecars = [Path(f"{name}.xmf") for name in ("saved", "program")]
    texts = [path.read_text().replace(path.stem, "") for path in sidecars if path.exists()]
    assert texts in ([], texts[:1] * 2)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_keywords_and_their_defaults_are_those_of_the_help(command):
    text = launch("halostep", command, "--help").stdout
    flags = set(re.findall(r"^  (?:-\w \[ )?--([\w-]+)", text, re.MULTILINE)) - {"help", "version"}
    function = getattr(hs, command)
    parameters = inspect.signature(function).parameters
    assert parameters.keys() - {"comm", "arrays", "more"} == {x.replace("-", "_") for x in flags}
    assert all(f"\n{name} : " in function.__doc__ for name in parameters.keys() - {"more"})
    assert not re.search(r"--\w", function.__doc__)
    assert parameters["device"].default == "auto"
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_defaults_of_the_signature_are_the_programs():
    parameters = inspect.signature(hs.obstacle).parameters
    assert [parameters[x].default for x in ("tolerance", "domain", "dt")] == [1e-8, (0, 1), None]
    skipped = ("grid", "source", "checkpoint_every")
    defaults = {name: each.default for name, each in parameters.items() if name not in skipped}
    assert_same_datasets(hs.obstacle(grid=9, source=1, **defaults), hs.obstacle(grid=9, source=1))


def test_the_stub_accepts_the_examples_and_finds_mistakes():
    Path("wrong.py").write_text("import halostep as hs\nhs.info(chek=1)\nhs.tsp(method='ant')\n")
    shutil.copytree(Path(hs.__file__).parent, "halostep")
    checks = ["--ignore-missing-imports", "--follow-imports=silent", "--no-site-packages"]
    done = launch(sys.executable, "-m", "mypy", *checks, "wrong.py", *EXAMPLES.glob("python/*.py"))
    assert re.findall(r"^(.*): error", done.stdout, re.MULTILINE) == ["wrong.py:2", "wrong.py:3"]


def test_importing_starts_no_mpi_and_a_run_needs_no_mpi4py():
    script = """if True:
        import ctypes, subprocess, sys
        sys.modules["mpi4py"] = None
        import halostep as hs
        assert hs.obstacle.__doc__ and "matplotlib" not in sys.modules
        started = ctypes.c_int()
        ctypes.CDLL(hs._core.__file__).MPI_Initialized(ctypes.byref(started))
        print(started.value, hs.info().summary["ranks"], flush=True)
        subprocess.run([sys.argv[1], "-n", "2", "echo", "launched"], check=True)
    """
    output = run_python("-c", script, os.environ.get("MPIEXEC", "mpiexec"))
    assert output.split() == ["0", "1", "launched", "launched"]


def test_a_result_owns_its_memory_and_has_coordinates():
    source = np.ones((5, 7, 9))
    result = hs.obstacle(source=source, domain=(0, 4, 0, 3, 0, 2), steps=2, dt=0.5)
    u, expected, dataset = result["u"], result["u"].copy(), result.to_xarray()
    assert list(result["steps"]["time"]) == [0.5, 1] and result["time"] == 1
    assert result.to_xarray("steps")["iterations"].dims == ("time",)
    assert "u" in result and "history/residual" in result and "v" not in result
    assert re.match(r"obstacle: .*\n  arrays  .*\bu\b", repr(result), re.DOTALL)
    result.save("a.h5")
    del result, source
    gc.collect()
    hs.obstacle(source=np.full((5, 7, 9), 3.0))
    assert u.flags.owndata and np.array_equal(u, expected)
    with xr.open_dataset("a.h5") as from_file:
        xr.testing.assert_equal(dataset, from_file)


def test_saving_takes_the_output_options_and_spares_the_inputs():
    with h5py.File("in.h5", "w") as file:
        file["f"] = np.ones((5, 5))
    result = hs.obstacle(source="in.h5:/f")
    result.attrs.update(sample="A", repeat=np.int8(3))
    result.save(Path("small.h5"), precision="single", compress=True)
    with h5py.File("small.h5") as file:
        assert (file.attrs["sample"], file.attrs["repeat"]) == ("A", 3)
        assert (file["u"].dtype, file["u"].compression) == (np.float32, "gzip")
    for name, cause in [("in.h5", "input"), ("a.png", "must end in .h5"), ("no/a.h5", "no")]:
        with pytest.raises(ValueError, match=cause):
            result.save(name)
    hs.field(EXAMPLES / "quadrupole.csv", grid=5).save("map.dx")
    assert "gridpositions counts 5 5 5" in Path("map.dx").read_text()


def test_a_run_that_does_not_converge_raises_with_its_result():
    with pytest.raises(hs.NotConverged, match="max_iterations") as caught:
        hs.obstacle(grid=17, source=1, method="jacobi", max_iterations=3)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.result.summary["converged"] is False and error.result["u"].max() > 0


def test_a_run_that_meets_its_time_limit_goes_on_from_its_checkpoint():
    job = dict(source=np.ones((9, 9)), steps=20, dt=0.01)
    with pytest.raises(hs.Stopped, match="time_limit") as caught:
        hs.obstacle(**job, checkpoint="c.h5", time_limit=0)
    assert caught.value.result.summary["interrupted"] and len(caught.value.result) == 0
    with pytest.raises(ValueError, match="source"):
        hs.obstacle(**{**job, "source": np.eye(9)}, checkpoint="c.h5", resume=True)
    resumed = hs.obstacle(**job, checkpoint="c.h5", resume=True)
    assert resumed.summary["resumed"] and np.array_equal(resumed["u"], hs.obstacle(**job)["u"])


def test_a_batch_with_a_bad_image_raises_with_the_others_corners():
    with pytest.raises(ValueError, match="absent.png") as caught:
        hs.corners(EXAMPLES / "shapes.png", "absent.png")
    assert list(caught.value.result["images/count"] > 0) == [True, False]


def test_warnings_are_pythons_and_point_at_the_call(capfd):
    particles = {"x": [0, 1], "y": 0, "z": 0, "mass": 1, "q": [1, 1]}
    with pytest.warns(hs.SolverWarning, match='the column "q" is ignored') as caught:
        hs.particles(particles, steps=1, dt=1)
    assert [each.filename for each in caught] == [__file__]
    with pytest.warns(hs.SolverWarning, match="the target of 1 was not reached"):
        hs.tsp({"x": [0, 3, 0], "y": [0, 0, 4]}, target=1)
    with warnings.catch_warnings(), pytest.raises(hs.SolverWarning):
        warnings.simplefilter("error")
        hs.particles(particles, steps=1, dt=1)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "keywords, message",
    [
        (dict(tolerence=1), 'no option "tolerence"; did you mean tolerance'),
        (dict(start_time="soon"), '^start_time: "soon" is not a finite number'),
        (dict(steps=3), "^steps: give the length of a step too, with dt"),
        (dict(dt=np.ones((3, 3, 3))), r"^dt: this option cannot be an array of shape \(3, 3, 3\)"),
        (dict(source=object()), "^source: "),
        (dict(source=lambda x: x), "^source: this must be an array or a text, not a function"),
        (dict(initial={"u": [1]}), "^initial: this must be one array"),
        (dict(source=np.ones((5, 5), complex)), "^source: the values must be real"),
        (dict(source=np.ones((2, 3, 4, 5))), r"^source: the array has shape \(2, 3, 4, 5\)"),
        (dict(source=np.ones((0, 5))), "grid is 5x0x1"),
        (dict(source=np.ones((5, 7)), grid=(5, 7)), r"needs \(nz, ny, nx\) = \(1, 7, 5\)"),
        (dict(source=np.diag([0, np.nan, 0])), r"because the array\[1, 1\] is NaN"),
        (dict(source=[[1, 2], [3]]), "^source: "),
        (dict(method="newton"), '^method: "newton" is not one of'),
        (dict(comm="world"), "^comm: 'world' is not a communicator"),
        (dict(arrays="jax"), "^arrays: 'jax' is not one of"),
        (dict(config="absent.ini"), "absent.ini"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_keyword(keywords, message):
    with pytest.raises(ValueError, match=message):
        hs.obstacle(**keywords)


def test_a_result_that_would_not_fit_is_refused_before_the_solve():
    script = """if True:
        import resource, halostep as hs
        job = dict(source=1, method="jacobi", device="cpu")
        hs.obstacle(grid=33, tolerance=0.9, **job)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        limit = used + 30 * 200**3  # the solver takes 16 bytes a node, and the result 25
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            hs.obstacle(grid=200, **job)
        except RuntimeError as error:
            print(error)
    """
    assert run_python("-c", script).startswith("the result's copy of the fields needs 191 MiB")


def test_memory_does_not_grow_over_many_calls():
    def resident_bytes_after(calls):
        for _ in range(calls):
            hs.obstacle(source=np.ones((5, 5, 5)))
            with pytest.raises(ValueError):
                hs.obstacle(grid=5, source="1/0")
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    before = resident_bytes_after(300)
    assert resident_bytes_after(1000) - before < 300_000


def test_the_python_of_the_manual_runs_as_it_stands():
    shutil.copytree(EXAMPLES, "examples")
    for page in ("README.md", "docs/python.md"):
        blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.DOTALL)
        assert blocks
        scope = {}
        for block in blocks:
            if not re.search("cupy|mpi4py", block):
                exec(block, scope)


def test_the_sweep_finds_that_a_load_widens_the_contact():
    lines = run_python(EXAMPLES / "python/sweep.py").splitlines()
    areas = [float(line.split()[-1]) for line in lines]
    assert len(areas) == 5 and (np.diff(areas) > 0).all()
    assert 0 < areas[0] < np.pi / 2  # the dome is above the frame only where r^2 < 1/2
    assert Path("sweep.pdf").read_bytes().startswith(b"%PDF")


def test_the_convergence_study_has_the_error_of_the_seven_point_stencil():
    lines = run_python(EXAMPLES / "python/convergence.py").splitlines()
    rows = [line.split() for line in lines[1:]]
    angles = np.pi / 2 / (np.array([int(row[0]) for row in rows]) - 1)
    errors = [float(row[1]) for row in rows]
    assert errors == pytest.approx((angles / np.sin(angles)) ** 2 - 1, rel=1e-3)
