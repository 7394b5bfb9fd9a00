"""The picture of each command's result."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.picture import Picture
from . import (
    automaton,
    corners,
    field,
    gradient,
    obstacle,
    option,
    particles,
    replicate,
    spgemm,
    tissue,
    tsp,
)

PICTURES = {
    "obstacle": obstacle.picture,
    "option": option.picture,
    "field": field.picture,
    "particles": particles.picture,
    "tsp": tsp.picture,
    "automaton": automaton.picture,
    "tissue": tissue.picture,
    "replicate": replicate.picture,
    "corners": corners.picture,
    "spgemm": spgemm.picture,
    "gradient": gradient.picture,
}


def picture_of(result: Group, source: Path | None, choices: Choices) -> Picture:
    if "checkpoint_of" in result.attrs:
        raise ValueError(f"{source} is a checkpoint, and only a result has a picture")
    if result.attrs["command"] not in PICTURES:
        raise ValueError(f"{source or 'this result'} was written by a newer halostep")
    return PICTURES[result.attrs["command"]](result, choices)


@contextlib.contextmanager
def reading(source: Path | None) -> Iterator[None]:
    """A file is read while it is drawn, so its damage shows only then."""
    try:
        yield
    except (OSError, KeyError) as error:
        if source is None:
            raise
        raise ValueError(f"{source} is not a whole HDF5 result: {error}") from error
