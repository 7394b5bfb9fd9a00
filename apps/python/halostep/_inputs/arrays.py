"""Arrays: data on a grid, images, and values at the nodes of a mesh."""

from typing import Any

import numpy as np

from .. import _core
from .._blocks import Block, checked_start, join_blocks, place_block
from .._libraries import gpu_of, packed_doubles, real_numbers, to_numpy
from .._ranks import Comm
from .common import Input, sample_of

MAX_AXIS_LENGTH = 2**31 - 1


def is_labelled(value: Any) -> bool:
    """Whether it is a DataArray of xarray."""
    return hasattr(value, "coords") and hasattr(value, "variable")


def coordinates_of(variable: Any) -> tuple[dict[str, str], Any]:
    """The attributes, and the values as doubles or None. Times are counted in seconds."""
    values = to_numpy(variable.data)
    attrs = {str(key): str(text) for key, text in variable.attrs.items()}
    if values.dtype.kind == "M" and values.size > 0:
        first = values[0].astype("datetime64[s]")
        values, attrs = values - first, {"units": f"seconds since {first}"}
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
        attrs.setdefault("units", "s")
    return attrs, packed_doubles(values) if values.dtype.kind in "iuf" else None


def labelled_axes(array: Any) -> list[tuple[str, dict[str, str], Any]]:
    """The name of each axis, with its coordinates if it has any."""
    return [
        (str(name), *coordinates_of(array[name])) if name in array.coords else (str(name), {}, None)
        for name in array.dims
    ]


def plain_values(block: Block) -> Any:
    if is_labelled(block.values):
        raise ValueError("a block has no coordinates; give its .values, in the order (z, y, x)")
    return block.values


def whole_array_input(value: Any, _keeps_gpu: bool) -> Input:
    """An array on the host, which is read where it lies. Blocks are joined on every rank."""
    if not isinstance(value, Block):
        array = real_numbers(value.data if is_labelled(value) else value)
        axes = labelled_axes(value) if is_labelled(value) else []
        units = str(value.attrs.get("units", "")) if is_labelled(value) else ""
        return Input(
            lambda _: _core.Value.array(array, axes, units),
            lambda: [sample_of(array), *((name, x is None or sample_of(x)) for name, _, x in axes)],
        )
    part = real_numbers(plain_values(value))
    start = checked_start(value, part.shape)

    def make(comm: Comm) -> _core.Value:
        whole = join_blocks(part, *place_block(start, part.shape, comm), comm, None)
        return _core.Value.array(whole, [], "")

    return Input(make, lambda: "block")


def grid_input(value: Any, keeps_gpu: bool) -> Input:
    """Data on a grid. A block stays on its rank, and an array on a GPU stays there."""
    is_block = isinstance(value, Block)
    if not is_block and not (keeps_gpu and gpu_of(value)):
        return whole_array_input(value, keeps_gpu)
    values = plain_values(value) if is_block else value
    values = packed_doubles(values if keeps_gpu else real_numbers(values))
    shape, gpu = tuple(values.shape), gpu_of(values)
    if not 1 <= len(shape) <= 3:
        raise ValueError(f"the array has shape {shape}, but grid data has shape (nz, ny, nx)")
    start = checked_start(value, shape) if is_block else None

    def make(comm: Comm) -> _core.Value:
        first, whole = place_block(start, shape, comm) if is_block else ((0,) * len(shape), shape)
        if not 0 < min(whole) <= max(whole) <= MAX_AXIS_LENGTH:
            raise ValueError(f"an array of shape {whole} cannot be a grid")
        return _core.Value.grid(values, gpu.index if gpu else None, first, whole, is_block)

    def fingerprint() -> Any:
        return ("block", gpu is None) if is_block else sample_of(values)

    return Input(make, fingerprint, [gpu] if gpu else [])
