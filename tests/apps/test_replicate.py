"""halostep replicate."""

import h5py
import numpy as np
import pytest
from conftest import launch


@pytest.mark.parametrize("model, mean", [("pi", np.pi), ("walk", 21500), ("queue", 4)])
def test_values_are_the_same_on_any_ranks_and_hold_the_known_mean(halostep, model, mean):
    job = {"replications": 2000, "confidence": 0.999}
    summary = halostep.solve("replicate", model, **job, mapping="warp", output="a.h5")
    halostep.solve("replicate", model, **job, output="b.h5", ranks=3)
    with h5py.File("a.h5") as alone, h5py.File("b.h5") as shared:
        assert np.array_equal(alone["values"], shared["values"])
        assert summary["mean"] == pytest.approx(alone["values"][:].mean(), rel=1e-13)
    low, high = summary["interval"]
    assert low < mean < high and high - low < 0.2 * mean


def test_a_finished_run_can_take_more_replications_and_be_drawn(halostep):
    kept = {"checkpoint": "state.h5", "resume": True}
    halostep.solve("replicate", "queue", replications=2, **kept, ranks=3)
    more = halostep.solve("replicate", "queue", **kept, output="a.h5", ranks=2)
    assert more["resumed"] and more["interval"] == halostep.solve("replicate", "queue")["interval"]
    drawn = launch("halostep-plot", "a.h5")
    assert (drawn.returncode, drawn.stderr) == (0, "")


def test_mistakes_get_one_message(on_cpu):
    assert "one of pi, walk, queue" in on_cpu.refuse("replicate", "dice")
    assert "from 2 to" in on_cpu.refuse("replicate", "pi", replications=1)
    assert "below the service rate" in on_cpu.refuse("replicate", "queue", arrival_rate=1)
