"""The types of the commands' keywords. Each may also be the text of the command line."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from ._blocks import Block


class Array(Protocol):
    """Of NumPy, CuPy, PyTorch, xarray, pandas or SciPy."""

    @property
    def shape(self) -> Any:
        ...


class Comm(Protocol):
    """An intracommunicator of mpi4py."""

    def py2f(self) -> int:
        ...


File: TypeAlias = str | os.PathLike[str]
Numbers: TypeAlias = float | str | Sequence[Any] | Array
Text: TypeAlias = Numbers | Mapping[str, float | str]
Data: TypeAlias = Numbers | File | Block
FaceData: TypeAlias = str | Mapping[str, Data]
Table: TypeAlias = File | Mapping[str, Any] | Sequence[Any] | Array | Block
Image: TypeAlias = File | Array | Block
Matrix: TypeAlias = File | Array | Block
Mesh: TypeAlias = File | tuple[Any, Any] | Mapping[str, Any] | Block
