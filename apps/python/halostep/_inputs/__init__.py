"""From the arguments of a call to the values of its command's options."""

import difflib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from .. import _core
from .._blocks import Block
from .._declarations import Command, Option
from .._errors import BadArgument
from .._libraries import LIBRARIES, Allocator, Gpu, gpu_allocator
from .._ranks import Comm, collective_try, from_root, size_of
from .arrays import grid_input, whole_array_input
from .common import Input
from .irregular import matrix_input, mesh_input
from .tables import table_input
from .text import is_scalar, separate_values, text_of

READERS = {
    "grid_array": grid_input,
    "face_array": grid_input,
    "array": whole_array_input,
    "image": whole_array_input,
    "column_table": table_input,
    "matrix": matrix_input,
    "mesh": mesh_input,
}
Entry = tuple[Option, str, Input]  # with the key of the value, such as a face


@dataclass
class Arguments:
    values: list[tuple[str, bytes, bytes | _core.Value]]  # an option, a key such as a face, a value
    gpu: int | None  # the index of the GPU that holds some of them
    allocator: Allocator | None  # of a result that stays on the GPU


@contextmanager
def blaming(keyword: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        kind = BadArgument if isinstance(error, TypeError) else ValueError
        raise kind(f"{keyword}: {error}") from None


def by_keyword(command: Command, inputs: Sequence[Any], options: dict[str, Any]) -> dict[str, Any]:
    """The arguments that are not None, with those that were given by position."""
    for word in options.keys() - command.by_keyword.keys():
        near = difflib.get_close_matches(word, command.by_keyword, 1)
        hint = f"did you mean {near[0]}?" if near else f"see help(halostep.{command.name})"
        raise BadArgument(f'{command.name} has no option "{word}"; {hint}')
    if inputs:
        first = command.positional
        if first is None or first.keyword in options or (inputs[1:] and not first.is_repeatable):
            takes = "only keywords" if first is None else "one input, and then only keywords"
            raise BadArgument(f"{command.name} takes {takes}")
        options = {first.keyword: inputs if inputs[1:] else inputs[0], **options}
    return {word: value for word, value in sorted(options.items()) if value is not None}


def input_of(option: Option, key: str, value: Any, keeps_gpu: bool) -> Input:
    if option.memory_kind in READERS and not is_scalar(value):
        return READERS[option.memory_kind](value, keeps_gpu)
    text = os.fsencode((f"{key}=" if key else "") + text_of(value, option.separator))
    if option.memory_kind == "config_text" and isinstance(value, str) and "\n" in value:
        return Input(lambda _: _core.Value.config(text), lambda: text)
    return Input(lambda _: text, lambda: text)


def absolute_outputs(command: Command, options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for word, value in options.items():
        option = command.by_keyword[word]
        if (option.form, option.memory_kind, option.is_positional) == ("path", "text", False):
            if isinstance(value, (str, os.PathLike)) and os.fspath(value):
                yield word, os.path.join(os.getcwd(), os.fsdecode(value))


def require_comm_for_block(value: Any, comm: Comm) -> None:
    mpi = sys.modules.get("mpi4py.MPI") if isinstance(value, Block) and comm is None else None
    if mpi is not None and mpi.Is_initialized() and mpi.COMM_WORLD.size > 1:
        raise ValueError("a block needs the keyword comm, with the ranks that hold the others")


def read_options(command: Command, options: Mapping[str, Any], comm: Comm) -> list[Entry]:
    keeps_gpu = str(options.get("device")).lower() != "cpu"
    found = []
    for word, given in options.items():
        option = command.by_keyword[word]
        with blaming(word):
            for key, value in separate_values(option, given):
                require_comm_for_block(value, comm)
                found.append((option, key, input_of(option, key, value, keeps_gpu)))
    return found


def result_library(wanted: Any, gpus: list[Gpu], device: Any) -> str:
    if len({gpu.index for gpu in gpus}) > 1:
        raise ValueError("the arrays lie on different GPUs, but a process drives only one")
    if wanted is None:
        return gpus[0].library if gpus else "numpy"
    if wanted not in LIBRARIES:
        raise ValueError(f"arrays: {wanted!r} is not one of {', '.join(LIBRARIES)}")
    if wanted != "numpy" and str(device).lower() == "cpu":
        raise ValueError(f"arrays: {wanted} keeps the result on the GPU, but the device is cpu")
    return str(wanted)


def require_same_as_root(mine: Mapping[str, Any], roots: Mapping[str, Any]) -> None:
    for word in sorted(mine.keys() | roots.keys()):
        if mine.get(word) != roots.get(word):
            raise ValueError(
                f"{word}: this differs between the ranks; give them all the same, or give each "
                "its own part as a halostep.Block"
            )


def read_arguments(
    command: Command, inputs: Sequence[Any], options: dict[str, Any], every: int, comm: Comm
) -> Arguments:
    """Collective, as are its errors."""

    def read() -> tuple[list[Entry], list[Gpu], Allocator | None]:
        arrays = options.pop("arrays", None)
        given = by_keyword(command, inputs, options)
        if every > 0:  # the caller may change its folder between two steps
            given.update(absolute_outputs(command, given))
        found = read_options(command, given, comm)
        gpus = [gpu for _, _, each in found for gpu in each.gpus]
        library = result_library(arrays, gpus, given.get("device"))
        if (gpus or library != "numpy") and str(given.get("device", "auto")).lower() == "auto":
            found = [entry for entry in found if entry[0].name != "device"]
            found += read_options(command, {"device": "cuda"}, comm)
        return found, gpus, None if library == "numpy" else gpu_allocator(library)

    found, gpus, allocator = collective_try(comm, read)
    if size_of(comm) > 1:
        prints: dict[str, Any] = {"the command": command.name, "every": every}
        for option, key, each in found:
            prints.setdefault(option.keyword, []).append((key, each.fingerprint()))
        collective_try(comm, partial(require_same_as_root, prints, from_root(comm, prints)))
    values = []
    for option, key, each in found:
        with blaming(option.keyword):
            values.append((option.name, os.fsencode(key), each.make(comm)))
    return Arguments(values, gpus[0].index if gpus else None, allocator)
