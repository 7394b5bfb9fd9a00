"""What the readers of all kinds of argument give."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._libraries import Gpu, to_numpy
from .._ranks import Comm

SAMPLES = 101


@dataclass
class Input:
    """An argument that has passed the checks which one rank can make alone."""

    # Collective. If it fails, it does so on all ranks.
    make: Callable[[Comm], bytes | _core.Value]
    # What must be equal on all ranks.
    fingerprint: Callable[[], Any]
    gpus: Sequence[Gpu] = ()


def sample_of(array: Any) -> tuple[tuple[int, ...], bytes]:
    """The shape and some values, which tell a rank's own part from an array that all ranks hold."""
    shape = tuple(array.shape)
    places = np.linspace(0, math.prod(shape) - 1, SAMPLES if all(shape) else 0).astype(int)
    values = to_numpy(array[np.unravel_index(places, shape)] if all(shape) else [])
    return shape, np.nan_to_num(values.astype(float)).tobytes()
