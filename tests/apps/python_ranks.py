"""Checks that test_python_ranks.py runs on several ranks. Usage: python_ranks.py cpu|cuda

On a GPU, the blocks of grid data are CuPy's arrays.
"""

import os
import signal
import sys
import threading
import warnings
from functools import partial

import numpy as np
import pytest
import scipy.sparse
import xarray as xr
from conftest import EXAMPLES
from mpi4py import MPI
from python_support import assert_same_datasets, on_host

import halostep as hs

comm = MPI.COMM_WORLD
device = sys.argv[1]
library = __import__("cupy") if device == "cuda" else np
random = np.random.default_rng(comm.size)
warnings.filterwarnings("error", category=hs.SolverWarning)
warnings.filterwarnings("ignore", ".*((threads|ranks) share|rests everywhere)")


def together(command, *inputs, **options):
    return command(*inputs, comm=comm, device=device, **options)


def alone(command, *inputs, **options):
    return command(*inputs, device=device, **options)


def random_block(array):
    """This rank's block of a random tiling, in which some blocks may be empty."""
    boxes = [[(0, length) for length in array.shape]]
    while len(boxes) < comm.size:
        box, axis = boxes[random.integers(len(boxes))], random.integers(array.ndim)
        cut = random.integers(box[axis][0], box[axis][1] + 1)
        boxes.append([*box[:axis], (cut, box[axis][1]), *box[axis + 1:]])
        box[axis] = (box[axis][0], cut)
    own = boxes[random.permutation(comm.size)[comm.rank]]
    values = array[tuple(slice(*ends) for ends in own)]
    return hs.Block(library.asarray(values), [first for first, _ in own])


def own_rows(rows):
    return rows[hs.own_block(rows.shape[0], comm)]


def check_blocks_in_any_layout_give_the_solution_of_the_whole_arrays():
    for shape in [(11, 13, 12), (19, 17), (40,), (9, 10, 14)]:
        arrays = dict(source=random.random(shape), diffusion=1 + random.random(shape))
        arrays["initial"] = random.random([length // 2 for length in shape])
        job = dict(steps=2, dt=0.1, upper_obstacle=0.5, periodic="x" if len(shape) == 2 else None)
        expected = together(hs.obstacle, **arrays, **job)
        result = together(hs.obstacle, **{x: random_block(arrays[x]) for x in arrays}, **job)
        assert isinstance(result["u"], library.ndarray)
        assert_same_datasets(result, expected)
        assert comm.allreduce(result["u"].size) == np.prod(shape) > result["u"].size

        whole = result.gather(root=None)
        np.testing.assert_allclose(whole["u"], alone(hs.obstacle, **arrays, **job)["u"], atol=1e-6)
        block = result.block("u")
        place = tuple(slice(a, a + n) for a, n in zip(block.start, block.values.shape))
        assert np.array_equal(whole["u"][place], on_host(block.values))
        assert np.array_equal(result.to_xarray()["x"], whole["x"][place[2]])
        assert (result.gather(root=1) is None) == (comm.rank != 1)
        assert_same_datasets(
            together(hs.obstacle, initial=block, steps=1, dt=1),
            together(hs.obstacle, initial=whole["u"], steps=1, dt=1),
        )
    result.save("blocks.h5")
    assert_same_datasets(whole, hs.load("blocks.h5"))


def check_a_checkpoint_knows_an_array_whatever_its_blocks():
    source = random.random((9, 8, 7))
    job = dict(dt=0.1, checkpoint="c.h5", resume=True)
    together(hs.obstacle, source=random_block(source), steps=2, **job)
    assert together(hs.obstacle, source=source, steps=3, **job).summary["resumed"]
    with pytest.raises(ValueError, match="source"):
        together(hs.obstacle, source=random_block(source + 1), steps=4, **job)


def check_an_automaton_starts_from_blocks():
    cells = random.random((9, 10, 70)) < 0.2
    for method in ["grid", "hashlife"] if device == "cpu" else ["grid"]:
        job = dict(rule="3D4..7/6..8", steps=3, edges="dead", method=method)
        result = together(hs.automaton, initial=random_block(cells), **job).gather(None)
        assert np.array_equal(result["state"], alone(hs.automaton, initial=cells, **job)["state"])


def check_tables_matrices_meshes_and_images_come_whole_or_in_parts():
    def assert_close(command, name, whole, parts, **job):
        expected = alone(command, whole, **job)[name]
        for given in (whole, hs.Block(parts)):
            result = together(command, given, **job).gather(None)
            np.testing.assert_allclose(result[name], expected, rtol=1e-9, atol=1e-14)

    stars = {"position": random.random((20, 3)), "mass": 1e9 * random.random(20)}
    some = {name: own_rows(values) for name, values in stars.items()}
    assert_close(hs.particles, "velocity", stars, some, steps=3, dt=1e-4)
    assert_close(hs.field, "field", stars, some, grid=7)
    matrix = scipy.sparse.random(30, 30, 0.2, "csr", random_state=2)
    for name in ("indptr", "indices", "data"):
        assert_close(hs.spgemm, name, matrix, own_rows(matrix))
    image = np.pad(np.ones((16, 20)), 8)
    assert_close(hs.corners, "corners", image, own_rows(image))
    bay = alone(hs.gradient, EXAMPLES / "bay.14")
    mesh, series = (bay["points"], bay["triangles"]), np.outer([1, 2], bay["values"])
    assert_close(hs.gradient, "gradient", mesh, tuple(map(own_rows, mesh)), values=series)
    tour = together(hs.tsp, EXAMPLES / "capitals.csv", iterations=2).gather(None)
    assert sorted(tour["tour"]) == list(range(len(tour["cities/name"])))


def check_halves_of_the_ranks_iterate_separately():
    half = comm.Split(comm.rank % 2)
    job = dict(grid=15, source=1 + comm.rank % 2, steps=9, dt=0.01, method="red-black")
    with hs.iterate(hs.obstacle, every=2, comm=half, device=device, **job) as run:
        states = [next(run) for _ in range(3)]
        assert run.stop().summary["ranks"] == half.size
    expected = hs.obstacle(**{**job, "steps": 4})["u"]
    np.testing.assert_allclose(states[-1].gather(None)["u"], expected, atol=1e-8)


def check_one_ranks_mistake_is_an_error_on_all():
    is_last, plane = comm.rank == comm.size - 1, np.ones((4, 5))
    for options, message in [
        (dict(source=plane * (1j if is_last else 1)), "must be real"),
        (dict(source=plane * comm.rank), "source: this differs between the ranks"),
        (dict(source=xr.DataArray(plane, {"x": np.arange(5) + comm.rank}, ("y", "x"))), "differs"),
        (dict(grid=9 + is_last), "grid: this differs between the ranks"),
        (dict(source=hs.Block(plane, (0, 0))), "ranks 0 and 1 overlap"),
        (dict(source=hs.Block(plane, (5 * comm.rank, 0))), "leave gaps"),
        (dict(source=hs.Block(plane * (np.nan if is_last else 1))), "source is NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            together(hs.obstacle, **options)
    with pytest.raises(ValueError, match="needs the keyword comm"):
        alone(hs.obstacle, source=hs.Block(plane))
    with pytest.raises(ValueError, match="gather"):
        together(hs.obstacle, grid=9).plot()


def check_one_ranks_ctrl_c_stops_all():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    contract = dict(spot=[1, 1], payoff="s1 - s2", maturity=1, volatility=0.2)
    for call in (
        partial(together, hs.obstacle, grid=17, source=1, steps=10**9, dt=1e-3),
        lambda: max(0 for _ in hs.iterate(hs.obstacle, comm=comm, grid=9, steps=10**9, dt=1)),
        partial(together, hs.option, **contract, refinement=16 if device == "cuda" else 8),
    ):
        comm.barrier()
        if comm.rank == comm.size - 1:
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            call()


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        comm.barrier()
        if comm.rank == 0:
            print("passed", name, flush=True)
