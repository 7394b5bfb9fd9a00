"""Sparse matrices and meshes, of which each rank gives the solver its own part."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._blocks import Block, own_block
from .._libraries import packed_doubles, real_numbers, to_numpy
from .._ranks import Comm
from .._result import Result
from .common import Input, sample_of

MAX_INDEX = 2**31 - 1


def compressed_rows(matrix: Any) -> tuple[Any, Any, Any, tuple[int, ...]]:
    """The arrays indptr, indices and data, and the shape."""
    if isinstance(matrix, Result):
        matrix = matrix.to_scipy()
    if hasattr(matrix, "tocsr") and len(matrix.shape) == 2:
        rows = matrix.tocsr()
        return to_numpy(rows.indptr), to_numpy(rows.indices), real_numbers(rows.data), rows.shape
    dense = real_numbers(matrix)
    if dense.ndim != 2:
        raise ValueError(f"a matrix has two axes, but this has the shape {dense.shape}")
    places = np.nonzero(dense)
    return np.searchsorted(places[0], range(len(dense) + 1)), places[1], dense[places], dense.shape


def matrix_input(value: Any, _keeps_gpu: bool) -> Input:
    is_block = isinstance(value, Block)
    *arrays, shape = compressed_rows(value.values if is_block else value)
    indptr, indices, data = arrays
    if max(shape) > MAX_INDEX:
        raise ValueError(f"a matrix has at most {MAX_INDEX} rows and columns, but this is {shape}")

    def make(comm: Comm) -> _core.Value:
        (rows,) = own_block(shape[0], None if is_block else comm)
        ends = indptr[rows.start:rows.stop + 1].astype(np.int64)
        own = slice(ends[0], ends[-1])
        columns = np.ascontiguousarray(indices[own], np.int32)
        return _core.Value.matrix(shape[1], ends - ends[0], columns, packed_doubles(data[own]))

    return Input(make, lambda: "block" if is_block else [shape, *map(sample_of, arrays)])


def points_and_triangles(mesh: Any) -> tuple[NDArray[np.float64], NDArray[Any]]:
    if isinstance(mesh, Mapping) and {"points", "triangles"} <= mesh.keys():
        mesh = mesh["points"], mesh["triangles"]
    if not isinstance(mesh, (tuple, list)) or len(mesh) != 2:
        raise TypeError("a mesh is a file, or a pair of arrays (points, triangles)")
    points, triangles = (real_numbers(array) for array in mesh)
    if points.shape[1:] not in [(2,), (3,)] or triangles.shape[1:] != (3,):
        raise ValueError(
            f"the points and triangles have the shapes {points.shape} and {triangles.shape}, but "
            "need (nodes, 2 or 3) and (triangles, 3)"
        )
    is_index = (triangles >= 0) & (triangles <= MAX_INDEX) & (triangles == np.floor(triangles))
    if not is_index.all():
        row = int(np.argmin(is_index.all(axis=1)))
        raise ValueError(f"triangle {row} is {triangles[row]}, not three nodes counted from 0")
    return np.pad(points.astype(float), ((0, 0), (0, 3 - points.shape[1]))), triangles


def mesh_input(value: Any, _keeps_gpu: bool) -> Input:
    is_block = isinstance(value, Block)
    points, triangles = points_and_triangles(value.values if is_block else value)

    def make(comm: Comm) -> _core.Value:
        sharers = None if is_block else comm
        nodes, corners = (part[own_block(part.shape, sharers)] for part in (points, triangles))
        return _core.Value.mesh(packed_doubles(nodes), np.ascontiguousarray(corners, np.int32))

    return Input(make, lambda: "block" if is_block else (sample_of(points), sample_of(triangles)))
