"""Python's values as the text that would be typed on the command line."""

import numbers
import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .._declarations import Option
from .._libraries import to_numpy

MAX_ITEMS = 100_000


def is_scalar(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike, numbers.Number)) or getattr(value, "ndim", 1) == 0


def text_of(value: Any, separator: str = ",") -> str:
    """A number keeps all its digits. A list is joined, and so are the KEY=VALUE of a mapping."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, (numbers.Real, Decimal)):
        return repr(float(value))
    if isinstance(value, Mapping):
        return ",".join(f"{key}={text_of(item)}" for key, item in value.items())
    if hasattr(value, "shape"):
        array = to_numpy(value)
        if array.size > MAX_ITEMS or array.ndim > 2:
            raise TypeError(f"this option cannot be an array of shape {array.shape}")
        return text_of(array.tolist(), separator)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return separator.join(text_of(item, separator) for item in value)
    raise TypeError(f"this option cannot be of the type {type(value).__name__}")


def separate_values(option: Option, given: Any) -> list[tuple[str, Any]]:
    """Each value that the command line would give the option, with its key or "".

    A repeatable option takes a mapping, or a list of values. A list of numbers is one value.
    """
    if not option.is_repeatable:
        return [("", given)]
    if isinstance(given, Mapping) and option.memory_kind in ("text", "face_array"):
        return [(text_of(key), value) for key, value in given.items()]
    if option.memory_kind == "text" and getattr(given, "ndim", 0) == 2:
        given = list(given)
    if not isinstance(given, (list, tuple)):
        return [("", given)]
    if given and all(isinstance(item, (numbers.Number, np.generic)) for item in given):
        return [("", given)]
    if option.memory_kind != "text" and any(isinstance(item, list) for item in given):
        return [("", given)]  # the rows of one image or matrix
    return [("", item) for item in given]
