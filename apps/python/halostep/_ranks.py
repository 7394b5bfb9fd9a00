"""Collective calls on an mpi4py communicator. None stands for a single process."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
Comm = Any


def size_of(comm: Comm) -> int:
    return 1 if comm is None else int(comm.size)


def rank_in(comm: Comm) -> int:
    return 0 if comm is None else int(comm.rank)


def all_gather(comm: Comm, mine: T) -> list[T]:
    return [mine] if size_of(comm) == 1 else list(comm.allgather(mine))


def from_root(comm: Comm, mine: T) -> T:
    value: T = mine if size_of(comm) == 1 else comm.bcast(mine, root=0)
    return value


def collective_try(comm: Comm, work: Callable[[], T]) -> T:
    """Run this rank's own work. If it fails on any rank, it fails on all, so that none waits."""
    if size_of(comm) == 1:
        return work()
    try:
        value = work()
    except Exception as error:
        comm.allgather((isinstance(error, ValueError), str(error)))
        raise
    for rank, failure in enumerate(comm.allgather(None)):
        if failure is not None:
            is_bad_input, message = failure
            raise (ValueError if is_bad_input else RuntimeError)(f"rank {rank}: {message}")
    return value
