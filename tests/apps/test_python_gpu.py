"""The arrays of CuPy and PyTorch go in and come out on the GPU."""

import json
import os
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from python_support import assert_same_datasets, on_host

import halostep as hs


@pytest.fixture(params=["cupy", "torch"])
def on_device(request, on_gpu):
    """Copies an array to the GPU."""
    library = import_module(request.param)
    return library.asarray if request.param == "cupy" else lambda x: library.as_tensor(x).cuda()


def is_like(array, other):
    return type(array) is type(other) and hasattr(array, "__cuda_array_interface__")


def stars(count):
    random = np.random.default_rng(count)
    vectors = {name: random.normal(size=(count, 3)) for name in ("position", "velocity")}
    return {**vectors, "mass": 1e6 * random.random(count)}


def test_a_run_on_the_cpu_cannot_give_arrays_on_the_gpu():
    with pytest.raises(ValueError, match="cupy keeps the result on the GPU, but the device is cpu"):
        hs.obstacle(grid=9, source=1, arrays="cupy", device="cpu")


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i4", "?"])
def test_grid_data_of_any_layout_and_type_stays_on_the_gpu(on_device, dtype):
    source = np.random.default_rng(3).integers(0, 9, (22, 13, 15)).astype(dtype)
    given = on_device(source)[::2].swapaxes(0, 2)
    result = hs.obstacle(source=given, upper_obstacle=0.02)
    assert all(is_like(result[name], given) for name in ("u", "contact", "multiplier"))
    expected = hs.obstacle(source=source[::2].swapaxes(0, 2), upper_obstacle=0.02, device="cuda")
    assert expected["contact"].any() and isinstance(expected["u"], np.ndarray)
    assert_same_datasets(result, expected)


def test_work_that_is_queued_on_another_stream_is_waited_for(on_gpu):
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        source = cupy.zeros((129, 129, 129))
        for _ in range(2000):
            source += 1
        result = hs.obstacle(source=source)
    assert float(result["u"].max()) == pytest.approx(hs.obstacle(grid=129, source=2000)["u"].max())


def test_particles_and_fields_give_the_bits_of_their_arrays_on_the_host(on_device):
    table = stars(500)
    given = {name: on_device(values) for name, values in table.items()}
    moved = hs.particles(given, steps=5, dt=1e-3)
    assert all(is_like(moved[name], given["mass"]) for name in ("position", "velocity", "mass"))
    assert_same_datasets(moved, hs.particles(table, steps=5, dt=1e-3, device="cuda"))
    again = hs.particles(moved, steps=5, dt=1e-3, start_time=5e-3)
    unbroken = hs.particles(given, steps=10, dt=1e-3)
    assert np.array_equal(on_host(again["position"]), on_host(unbroken["position"]))

    points = stars(70)["position"]
    for ours, theirs in [(dict(grid=17),) * 2, (dict(at=on_device(points)), dict(at=points))]:
        field = hs.field(given, **ours)
        assert is_like(field["field"], given["mass"])
        assert_same_datasets(field, hs.field(table, device="cuda", **theirs))
    given["position"][7] = given["position"][3]
    with pytest.raises(ValueError, match="particles 3 and 7"):
        hs.particles(given, steps=1, dt=1)


def test_the_memory_that_a_call_keeps_is_reused_and_can_be_given_back(on_gpu):
    import cupy

    def free_after(**job):
        top = hs.obstacle(source=1, device="cuda", **job)["u"].max()
        return top, cupy.cuda.runtime.memGetInfo()[0]

    if "CUDA_MPS_PIPE_DIRECTORY" in os.environ:
        assert free_after(grid=129)[0] == free_after(grid=129)[0]
        return  # other processes change the free memory
    first = free_after(grid=257)
    assert free_after(grid=257) == first
    hs.free_gpu_memory()
    assert cupy.cuda.runtime.memGetInfo()[0] - first[1] > 2 * 8 * 257**3


def test_only_a_few_bytes_cross_to_the_host(on_gpu):
    import torch
    from torch.profiler import ProfilerActivity, profile

    source = torch.ones((129, 129, 129), device="cuda", requires_grad=True)
    table = {name: torch.as_tensor(values).cuda() for name, values in stars(100_000).items()}
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        hs.obstacle(source=source)
        hs.particles(table, steps=1, dt=1e-9, precision="single")
        hs.field(stars(10), grid=129, arrays="torch")
        source.cpu()  # shows that the trace sees such a copy
    trace.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    copies = [x for x in events if x.get("cat") == "gpu_memcpy" and "DtoD" not in x["name"]]
    sizes = sorted(copy["args"]["bytes"] for copy in copies)
    assert sizes[-1] == 4 * 129**3 and 0 < sum(sizes[:-1]) < 129**3


def test_the_result_goes_where_it_is_asked_to_and_can_be_saved_and_drawn(on_device):
    source = on_device(np.ones((9, 9, 9)))
    assert isinstance(hs.obstacle(source=source, arrays="numpy")["u"], np.ndarray)
    assert hs.obstacle(source=source, device="cpu").summary["device"] == "cpu"
    library = type(source).__module__.partition(".")[0]
    result = hs.obstacle(grid=9, source=1, steps=2, dt=1, arrays=library)
    states = list(hs.iterate(hs.obstacle, source=source, steps=2, dt=1))
    assert is_like(result["u"], source) and is_like(states[1]["u"], source)
    result.save("a.h5")
    assert_same_datasets(result, hs.load("a.h5"))
    assert result.to_xarray()["u"].max() == float(result["u"].max())
    result.plot("a.png")
    assert Path("a.png").stat().st_size > 10_000
