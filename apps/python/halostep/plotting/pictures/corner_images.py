"""A batch's result holds no pixels, so they come from the input files, if those are still there."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.image import imread

from ..._datasets import Group
from ..parts.colours import LUMA
from ..parts.values import Values

AXIS_NAMES = {"x": "x", "lon": "x", "longitude": "x", "y": "y", "lat": "y", "latitude": "y"}


def frame_of(data: Any, frame: int) -> Values:
    is_single = data.ndim == 2 or (data.ndim == 3 and data.shape[2] <= 4)
    return np.asarray(data[:] if is_single else data[frame])


def dataset_frame(data: Any, frame: int) -> Values:
    """With its rows first, if it comes from MATLAB or has the axes x and y."""
    if "MATLAB_class" in data.attrs:
        is_single = data.ndim == 2 or (data.ndim == 3 and data.shape[0] <= 4)
        return np.asarray(data[:] if is_single else data[frame]).T
    names = [Path(axis.label or (axis[0].name if axis else "")).name.lower() for axis in data.dims]
    names = [AXIS_NAMES.get(name, "") for name in names]
    if sorted(name for name in names if name) != ["x", "y"]:
        return frame_of(data, frame)
    has_colours = not names[-1] and data.shape[-1] <= 4
    place = [slice(None) if name else frame for name in names]
    pixels = np.asarray(data[tuple(place[:-1] if has_colours else place)])
    return pixels.swapaxes(0, 1) if names.index("x") < names.index("y") else pixels


def read_image(path: Path, dataset: str, frame: int) -> Values:
    if dataset:
        import h5py

        with h5py.File(path, "r") as file:
            return dataset_frame(file[os.fsencode(dataset)], frame)
    if path.suffix.lower() == ".npy":
        return frame_of(np.load(path, "r"), frame)
    return np.asarray(imread(path))


def input_pixels(images: Group, index: int, step: int) -> Values | None:
    try:
        path, frame = Path(images["file"][index]), int(images["frame"][index])
        pixels = read_image(path, images["dataset"][index], frame)
    except Exception:  # each of the image libraries has errors of its own
        return None
    if pixels.shape[:2] != (images["height"][index], images["width"][index]):
        return None
    pixels = np.atleast_3d(pixels[::step, ::step])
    grey: Values = pixels[..., :3] @ LUMA if pixels.shape[2] > 2 else pixels[..., 0]
    return grey
