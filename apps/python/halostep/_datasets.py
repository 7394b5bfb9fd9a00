"""The datasets of a result, as one read-only tree whether they lie in memory or in a file."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries import to_numpy


def on_host(values: Any) -> NDArray[Any]:
    """A NumPy array of NumPy's, CuPy's or PyTorch's values. Byte strings become text."""
    array = to_numpy(values)
    if array.dtype.kind not in "OS":
        return array
    return np.array([os.fsdecode(text) for text in array.flat], object).reshape(array.shape)


@dataclass
class Dataset:
    """An array with the names of its axes. Indexing it gives NumPy's values, as h5py does."""

    values: Any  # this rank's block, as an array of NumPy, CuPy or PyTorch, or h5py's dataset
    dims: tuple[str, ...]
    attrs: dict[str, Any] = field(default_factory=dict)
    whole_shape: tuple[int, ...] | None = None  # set if the ranks hold one block each
    start: tuple[int, ...] = ()  # of this rank's block

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, where: Any) -> Any:
        return on_host(self.values[where])[()]


class Group(Mapping[str, Any]):
    """Datasets by path, such as "history/residual". A part of a path gives a smaller group."""

    def __init__(self, datasets: Mapping[str, Dataset], attrs: Mapping[str, Any]) -> None:
        self.datasets = datasets
        self.attrs = attrs

    def __getitem__(self, path: str) -> Any:
        path = str(path).strip("/")
        if path in self.datasets:
            return self.datasets[path]
        inside = {
            name.removeprefix(path + "/"): dataset
            for name, dataset in self.datasets.items()
            if name.startswith(path + "/")
        }
        if not inside:
            raise KeyError(path)
        return Group(inside, {})

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(path.partition("/")[0] for path in self.datasets))

    def __len__(self) -> int:
        return sum(1 for _ in self)
