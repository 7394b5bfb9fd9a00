"""What the tests of the Python package share."""

import os
import sys

import numpy as np
from conftest import launch

# These differ from run to run, or say how the input was given.
UNREPEATABLE = ("seconds", "_per_second", "wait_fraction")


def repeatable(values):
    return {key: value for key, value in values.items() if not key.endswith(UNREPEATABLE)}


def on_host(array):
    if hasattr(array, "get"):
        return array.get()
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


def assert_same_datasets(result, expected):
    """The same names, axes, units, types and bits."""
    ours, theirs = (repeatable(each._contents.datasets) for each in (result, expected))
    assert sorted(ours) == sorted(theirs)
    for name, dataset in ours.items():
        assert (dataset.dims, dataset.attrs) == (theirs[name].dims, theirs[name].attrs), name
        values, wanted = on_host(result[name]), on_host(expected[name])
        assert (values.shape, values.dtype) == (wanted.shape, wanted.dtype), name
        np.testing.assert_array_equal(values, wanted, name)


def run_python(*words, ranks=1):
    """The output of a script that must succeed, in a process of its own."""
    # A failed assertion on one rank must end the others.
    module = ["-m", "mpi4py"] if ranks > 1 else []
    done = launch(sys.executable, "-B", *module, *map(os.fspath, words), ranks=ranks)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
