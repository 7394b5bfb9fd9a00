"""Read as much of a result as a picture can show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._datasets import Dataset, Group

MAX_PIXELS = 1024  # per side; larger slices are read with a stride
MAX_POINTS = 20_000  # longer lists are read with a stride
PLANES = ("xy", "xz", "yz")
Values = NDArray[Any]


def finite_or_nan(values: Values) -> Values:
    """Matplotlib leaves out a NaN, but cannot scale to an infinity."""
    return np.where(np.isfinite(values), values, np.nan).astype(float, copy=False)


def every_nth(count: int, most: int) -> slice:
    return slice(None, None, max(1, -(-count // most)))


def subsampled(dataset: Dataset) -> Values:
    return finite_or_nan(dataset[every_nth(len(dataset), MAX_POINTS)])


def columns_of(plane: str) -> list[int]:
    return ["xyz".index(axis) for axis in plane]


def setting(result: Group, name: str) -> str | None:
    """An option of the run, from its resolved config file."""
    for line in result.attrs.get("config", "").splitlines():
        key, _, value = line.partition("=")
        if key.strip() == name:
            return str(value.strip())
    return None
