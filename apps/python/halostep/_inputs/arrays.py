"""Arrays: data on a grid, images, and values at the nodes of a mesh."""

from typing import Any

from .. import _core
from .._blocks import Block, checked_start, join_blocks, place_block
from .._libraries import gpu_of, packed_doubles, real_numbers, to_numpy
from .._ranks import Comm
from .common import Input, sample_of

MAX_AXIS_LENGTH = 2**31 - 1


def is_labelled(value: Any) -> bool:
    """Whether it is a DataArray of xarray."""
    return hasattr(value, "coords") and hasattr(value, "variable")


def labelled_axes(array: Any) -> list[tuple[str, dict[str, str], Any]]:
    """The name of each axis, and the attributes and values of its coordinates, if it has any."""
    axes = []
    for name in array.dims:
        values, attrs = None, {}
        if name in array.coords:
            values = to_numpy(array.coords[name].data)
            attrs = {str(key): str(text) for key, text in array.coords[name].attrs.items()}
            if values.dtype.kind == "M" and values.size > 0:
                first = values[0].astype("datetime64[s]")
                values, attrs = values - first, {"units": f"seconds since {first}"}
            if values.dtype.kind == "m":
                values = values.astype("timedelta64[ns]").astype(float) / 1e9
                attrs.setdefault("units", "s")
            values = packed_doubles(values) if values.dtype.kind in "iuf" else None
        axes.append((str(name), attrs, values))
    return axes


def plain_values(block: Block) -> Any:
    if is_labelled(block.values):
        raise ValueError("a block has no coordinates; give its .values, in the order (z, y, x)")
    return block.values


def whole_array_input(value: Any, _keeps_gpu: bool) -> Input:
    """An array on the host, which is read where it lies. Blocks are joined on every rank."""
    if not isinstance(value, Block):
        array = real_numbers(value.data if is_labelled(value) else value)
        axes = labelled_axes(value) if is_labelled(value) else []
        return Input(lambda _: _core.Value.array(array, axes), lambda: sample_of(array))
    part = real_numbers(plain_values(value))
    start = checked_start(value, part.shape)

    def make(comm: Comm) -> _core.Value:
        whole = join_blocks(part, *place_block(start, part.shape, comm), comm, None)
        return _core.Value.array(whole, [])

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

    fingerprint = (lambda: ("block", gpu is None)) if is_block else (lambda: sample_of(values))
    return Input(make, fingerprint, [gpu] if gpu else [])
