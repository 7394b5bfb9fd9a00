"""What every call of the native module needs: a communicator, and Python's errors and warnings."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from . import _core
from ._errors import BadArgument, SolverWarning
from ._first_use import before_fork
from ._ranks import Comm, collective_try, rank_in

# The last hook runs first. So a fork waits for a solve before it takes the locks of the modules
# that were imported since this package, such as `logging`.
os.register_at_fork(before=before_fork)


def free_gpu_memory() -> None:
    """Give back the GPU memory that the last call has kept for the next one."""
    _core.free_gpu_memory()


def handle_of(comm: Comm) -> int | None:
    if comm is None:
        return None
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise BadArgument(f"comm: {comm!r} is not a communicator of mpi4py, such as MPI.COMM_WORLD")
    ours, theirs = _core.mpi_library(), mpi.Get_library_version().rstrip("\0")
    if ours != theirs:
        ours, theirs = (text.replace("\n", ",").partition(",")[0] for text in (ours, theirs))
        raise RuntimeError(f"halostep uses {ours} and mpi4py {theirs}; build both on the same MPI")
    return int(comm.py2f())


@contextmanager
def python_errors(reword: Callable[[str], str]) -> Iterator[None]:
    try:
        yield
    except _core.InputError as error:
        raise ValueError(reword(str(error))) from None
    except _core.MachineError as error:
        raise RuntimeError(reword(str(error))) from None


def warn(messages: Iterable[str], comm: Comm) -> None:
    """From the first rank, at the user's own line. Collective, since a warning may be an error."""

    def issue() -> None:
        for message in messages if rank_in(comm) == 0 else []:
            level, frame = 1, sys._getframe()
            while frame.f_back and frame.f_globals.get("__package__") == __package__:
                level, frame = level + 1, frame.f_back
            warnings.warn(message, SolverWarning, stacklevel=level)

    collective_try(comm, issue)
