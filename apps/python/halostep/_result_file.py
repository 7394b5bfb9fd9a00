"""Open a result file. Its datasets are read only when they are used."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ._datasets import Dataset, Group
from ._result import Result

NEWEST_FORMAT = 1
BARE_DIMENSION = b"This is a netCDF dimension but not a netCDF variable."


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, (np.generic, np.ndarray)) else value


def dimensions_of(dataset: Any) -> tuple[str, ...]:
    if dataset.attrs.get("CLASS") == b"DIMENSION_SCALE":
        return (Path(dataset.name).name,)
    return tuple(
        Path(scales[0].name).name if len(scales) else f"{Path(dataset.name).name}_{axis}"
        for axis, scales in enumerate(dataset.dims)
    )


def datasets_in(file: Any) -> dict[str, Dataset]:
    """All but the links for viewers, and the axes that have no coordinates."""
    found = {}

    def add(path: str, item: Any) -> None:
        if not hasattr(item, "dims") or path.startswith("VTKHDF/"):
            return
        if not item.attrs.get("NAME", b"").startswith(BARE_DIMENSION):
            units = {"units": item.attrs["units"]} if "units" in item.attrs else {}
            found[path] = Dataset(item, dimensions_of(item), units)

    file.visititems(add)
    return found


def load(path: str | os.PathLike[str]) -> Result:
    """Open an HDF5 result that halostep wrote. This needs h5py.

    A dataset is read when it is asked for, so the file stays open for as long as the result lives.
    The summary holds the file's attributes.
    """
    import h5py

    path = Path(path)
    if not path.is_file():
        raise ValueError(f"cannot read {path}: there is no such file")
    try:
        file = h5py.File(path, "r")
        attrs = {name: plain(value) for name, value in file.attrs.items()}
        if "format_version" not in attrs:
            raise ValueError(f"{path} is not a halostep result")
        if attrs["format_version"] > NEWEST_FORMAT:
            raise ValueError(f"{path} was written by a newer halostep")
        return Result(Group(datasets_in(file), attrs), attrs, path=path)
    except (OSError, KeyError) as error:
        raise ValueError(f"{path} is not a whole HDF5 result: {error}") from error
