"""A dataset on a coarser grid as --initial."""

import h5py
import numpy as np
from conftest import EXAMPLES


def initial_values(program, **options):
    """The series of a run begins with the values that it starts from."""
    program.solve(obstacle="-inf", steps=1, dt=1e-6, output="a.h5", output_every=1, **options)
    with h5py.File("a_00000000.h5") as start:
        return start["u"][:]


def test_a_multilinear_function_is_interpolated_exactly(on_cpu):
    def function(*shape):
        z, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in shape), indexing="ij")
        return (1 + x) * (2 - y) * (3 + 4 * z)

    np.save("coarse", function(14, 2, 6))
    np.save("source", np.zeros((31, 7, 6)))  # it gives the grid, though --initial comes first
    values = initial_values(on_cpu, initial="coarse.npy", exact="source.npy", ranks=3,
                            zero_flux="x0,x1,y0,y1,z0,z1")
    np.testing.assert_allclose(values, function(31, 7, 6), rtol=1e-14)


def test_values_are_extended_past_a_wall_in_the_same_way_on_any_ranks(on_cpu):
    y, x = np.mgrid[-1:1:25j, -1:1:25j]
    np.save("coarse", np.where(np.hypot(x, y) < 0.8, x + y, np.nan))
    disc = dict(initial="coarse.npy", grid="60x61", domain="-1,1", zero_flux="wall")
    values = initial_values(on_cpu, **disc, level_set="r - 0.8")[0]
    y, x = np.mgrid[-1:1:61j, -1:1:60j]
    assert np.abs(values - x - y)[np.hypot(x, y) < 0.8].max() < 2 / 12
    assert np.array_equal(initial_values(on_cpu, **disc, level_set="r - 0.8", ranks=3)[0], values,
                          equal_nan=True)
    message = on_cpu.refuse(**disc, level_set="r - 2", steps=1, dt=1)
    assert "the data on the 25x25x1 grid has no value within 4 nodes" in message


def test_a_coarse_result_is_a_good_first_guess(on_cpu):
    disc = dict(config=EXAMPLES / "disc.ini", method="red-black")
    on_cpu.solve(**disc, grid="33x33", output="coarse.h5")
    cold = on_cpu.solve(**disc, grid="49x49")
    warm = on_cpu.solve(**disc, grid="49x49", initial="coarse.h5:/u")
    assert warm["iterations"] < 0.8 * cold["iterations"]
    assert abs(warm["error_max"] - cold["error_max"]) < 1e-5


def test_another_box_is_warned_of_and_a_finer_axis_is_refused(on_cpu):
    on_cpu.solve(grid="9x5", domain="0,2", output="coarse.h5")
    done = on_cpu.run(grid="17x9", initial="coarse.h5:/u")
    assert done.returncode == 0 and "would be --domain 0,2,0,2,0,0" in done.stderr
    assert "but a 5x9x1 grid needs" in on_cpu.refuse(grid="5x9", initial="coarse.h5:/u")
