"""The arrays of NumPy, CuPy and PyTorch. The last two are imported only if the user has them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.ma import MaskedArray  # NumPy 2 would import this during a call, which a fork may cut
from numpy.typing import NDArray

LIBRARIES = ("numpy", "cupy", "torch")
Allocator = Callable[[tuple[int, ...], str, int], Any]


@dataclass(frozen=True)
class Gpu:
    """Where an array lies: its library, and the CUDA index of its GPU."""

    library: str
    index: int


def library_of(value: Any) -> str | None:
    """One of LIBRARIES, for its arrays and their subclasses."""
    names = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in names if name in LIBRARIES), None)


def gpu_of(value: Any) -> Gpu | None:
    library = None if isinstance(value, np.ndarray) else library_of(value)
    if library == "cupy":
        return Gpu(library, value.device.id)
    return Gpu(library, value.device.index) if library == "torch" and value.is_cuda else None


def to_numpy(value: Any) -> NDArray[Any]:
    """Without a copy if it is on the host already. A masked value becomes NaN."""
    if isinstance(value, MaskedArray):
        value = np.where(value.mask, np.nan, value.data) if value.mask.any() else value.data
    library = None if isinstance(value, np.ndarray) else library_of(value)
    if library == "torch":
        value = value.detach().cpu()
        if value.is_floating_point() and value.element_size() < 4:  # NumPy lacks bfloat16
            value = value.float()
    return np.asarray(value.get() if library == "cupy" else value)


def real_numbers(value: Any) -> NDArray[Any]:
    """A NumPy array of a type that the solvers read directly, in any layout."""
    if isinstance(value, Mapping):
        raise TypeError('this must be one array, such as result["u"], and not a mapping of them')
    array = to_numpy(value.toarray() if hasattr(value, "tocsr") else value)
    if array.dtype.kind == "O" and array.ndim == 0:
        raise TypeError(f"this must be an array or a text, not a {type(value).__name__}")
    if array.dtype.kind == "O" and not any(isinstance(item, str) for item in array.flat):
        array = array.astype(float)
    kind, width = array.dtype.kind, array.dtype.itemsize
    if kind not in "biuf":
        raise ValueError(f"the values must be real numbers, but their type is {array.dtype}")
    if kind == "f" and width not in (4, 8):
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def packed_doubles(value: Any) -> Any:
    """In C order. An array on a GPU stays there, and is copied only if it has to be converted."""
    gpu = gpu_of(value)
    if gpu is None:
        return np.require(real_numbers(value), float, ["C", "ALIGNED"])
    if "complex" in str(value.dtype):
        raise ValueError(f"the values must be real numbers, but their type is {value.dtype}")
    if gpu.library == "torch":
        return value.detach().double().contiguous()
    with value.device:
        return value.astype(float, order="C", copy=False)


def gpu_allocator(library: str) -> Allocator:
    """Makes the arrays of a result from their shape, the name of their type and the GPU's index."""
    module = import_module(library)

    def allocate(shape: tuple[int, ...], dtype: str, index: int) -> Any:
        if library == "torch":
            return module.empty(shape, dtype=getattr(module, dtype), device=f"cuda:{index}")
        with module.cuda.Device(index):
            return module.empty(shape, dtype)

    return allocate
