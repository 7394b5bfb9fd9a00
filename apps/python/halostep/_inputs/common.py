"""What the readers of all kinds of argument give."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .._libraries import Gpu, to_numpy
from .._ranks import Comm

MAX_SAMPLES = 1 << 16


@dataclass
class Input:
    """An argument that has passed the checks which one rank can make alone."""

    # Collective. If it fails, it does so on all ranks.
    make: Callable[[Comm], bytes | _core.Value]
    # What must be equal on all ranks.
    fingerprint: Callable[[], Any]
    gpus: Sequence[Gpu] = ()


def sample_of(array: Any) -> tuple[tuple[int, ...], int]:
    """The shape and a checksum of many values, to tell a rank's own part from a common array."""
    shape = tuple(array.shape)
    size = math.prod(shape)
    if size > MAX_SAMPLES:
        places = np.sort(np.random.default_rng(0).integers(size, size=MAX_SAMPLES))
        array = array[np.unravel_index(places, shape)]
    return shape, zlib.crc32(np.nan_to_num(to_numpy(array).astype(float)).tobytes())
