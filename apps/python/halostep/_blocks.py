"""Arrays of which each rank holds one block."""

import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._ranks import Comm, all_gather, rank_in, size_of

Shape = tuple[int, ...]
MAX_MESSAGE_BYTES = 1 << 30  # MPI counts bytes in an int


@dataclass(frozen=True, eq=False)
class Block:
    """This rank's part of an input, in a run with `comm`.

    `values` is a block of an array, some rows of a table or of a sparse matrix, or a part of a
    mesh. `start` is the index of an array's first value in the whole array. Without it, the blocks
    follow each other along the first axis, in the order of the ranks. Together they must cover the
    whole array once, in any layout.
    """

    values: Any
    start: Sequence[int] | None = None


def own_block(shape: int | Sequence[int], comm: Comm) -> tuple[slice, ...]:
    """The slices of this rank's equal share of an array, which is cut across its first axis."""
    length, *others = np.atleast_1d(shape).tolist()
    first, end = (length * (rank_in(comm) + after) // size_of(comm) for after in (0, 1))
    return (slice(first, end), *(slice(0, other) for other in others))


def slices_of(start: Shape, shape: Shape) -> tuple[slice, ...]:
    return tuple(slice(first, first + length) for first, length in zip(start, shape))


def checked_start(block: Block, shape: Shape) -> Shape | None:
    if block.start is None:
        return None
    start = tuple(operator.index(first) for first in block.start)
    if len(start) != len(shape) or min(start) < 0:
        raise ValueError(f"a block of shape {shape} cannot start at {start}")
    return start


def place_block(start: Shape | None, shape: Shape, comm: Comm) -> tuple[Shape, Shape]:
    """Where this rank's block starts, and the shape of the whole. Collective, as are its errors."""
    given, shapes = zip(*all_gather(comm, (start, shape)))
    if len({len(each) for each in shapes}) > 1 or len({each is None for each in given}) > 1:
        raise ValueError("the blocks must have the same number of axes, and all a start or none")
    extents = np.array(shapes)
    lower = np.zeros_like(extents) if start is None else np.array(given)
    if start is None:
        lower[1:, 0] = np.cumsum(extents[:-1, 0])
    upper, is_held = lower + extents, extents.all(axis=1)
    whole = tuple(upper[is_held].max(axis=0, initial=0).tolist())

    rank = rank_in(comm)
    meets = (np.maximum(lower, lower[rank]) < np.minimum(upper, upper[rank])).all(axis=1)
    meets[rank] = False
    for first, others in enumerate(all_gather(comm, np.flatnonzero(meets)[:1].tolist())):
        if others:
            raise ValueError(f"the blocks of ranks {first} and {others[0]} overlap")
    if (held := int(extents.prod(axis=1).sum())) != math.prod(whole):
        raise ValueError(f"the blocks leave gaps: they span the shape {whole}, with {held} values")
    return tuple(lower[rank].tolist()), whole


def messages_of(array: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    flat = array.reshape(-1).view(np.uint8)
    for first in range(0, len(flat), MAX_MESSAGE_BYTES):
        yield flat[first:first + MAX_MESSAGE_BYTES]


def join_blocks(
    values: NDArray[Any], start: Shape, whole_shape: Shape, comm: Comm, root: int | None
) -> NDArray[Any] | None:
    """The whole array on the rank `root`, or on all ranks if that is None. Collective."""
    if size_of(comm) == 1:
        return values
    places = all_gather(comm, (start, values.shape, values.dtype))
    is_wanted = root in (None, comm.rank)
    dtype = np.result_type(*(place[2] for place in places))
    whole = np.empty(whole_shape if is_wanted else 0, dtype)
    private = comm.Dup()
    for sender, (first, shape, _) in enumerate(places):
        is_mine = sender == comm.rank
        if not is_mine and not is_wanted:
            continue
        part = np.require(values, dtype, ["C", "WRITEABLE"]) if is_mine else np.empty(shape, dtype)
        for message in messages_of(part):
            if root is None:
                private.Bcast(message, sender)
            elif sender != root:
                private.Send(message, root) if is_mine else private.Recv(message, sender)
        if is_wanted and part.size > 0:
            whole[slices_of(first, shape)] = part
    private.Free()
    return whole if is_wanted else None
