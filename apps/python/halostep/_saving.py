"""Write a result that is in memory, with the program's own writer."""

import os
from typing import Any

import numpy as np

from . import _core
from ._datasets import Group, on_host
from ._inputs.text import text_of
from ._native import handle_of, python_errors, warn
from ._ranks import Comm, collective_try


def reworded(message: str) -> str:
    for flag, word in [("--output-precision", "precision"), ("--output", "path")]:
        message = message.replace(flag, word)
    return message


def stored_form(values: Any) -> Any:
    array = on_host(values)
    if array.dtype.kind == "O":
        return [os.fsencode(text) for text in array]
    return np.require(array, requirements="C")


def stored_attribute(name: str, value: Any) -> Any:
    array = np.asarray(value)
    if not isinstance(value, str) and (array.dtype.kind not in "biuf" or array.ndim > 1):
        raise ValueError(f"the attribute {name} must be a text, a number or a list of numbers")
    return (array.astype(int) if array.dtype.kind == "b" else array).tolist()


def save(
    contents: Group, layout: dict[str, Any], comm: Comm, path: Any, precision: Any, compress: Any
) -> None:
    def describe() -> tuple[list[tuple[str, bytes]], dict[str, Any], dict[str, Any]]:
        options = {"output": path, "output-precision": precision, "compress": compress}
        texts = [(name, os.fsencode(text_of(value))) for name, value in options.items()]
        datasets = {
            name: (stored_form(x.values), x.dims, x.attrs.get("units", ""), x.whole_shape, x.start)
            for name, x in contents.datasets.items()
        }
        attrs = {str(name): stored_attribute(name, x) for name, x in contents.attrs.items()}
        return texts, datasets, attrs

    options, datasets, attrs = collective_try(comm, describe)
    with python_errors(reworded):
        messages = _core.save(options, layout, datasets, attrs, handle_of(comm))
    warn(map(reworded, messages), comm)
