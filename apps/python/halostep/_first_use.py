"""Loads the solvers on first use, and keeps other threads' solves sound at a fork and at the exit.

The hooks are registered with the package, and not with the solvers, since a thread may be halfway
through loading those. The child of a fork would then wait for ever for that thread's import.
"""

import atexit
import os
import sys
import threading
from functools import partial
from importlib import import_module
from types import ModuleType

# No import of another library may take this lock. Matplotlib's, for one, needs the lock of the
# module logging, which a fork may hold while it waits for this one.
_loading = threading.RLock()
_exiting_thread: int | None = None


def import_with_solvers(name: str) -> ModuleType:
    """Import a module of this package that needs the native one."""
    with _loading:
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # as a run does that the exit stops
        return import_module(f".{name}", __package__)


def _loaded_core() -> ModuleType | None:
    return sys.modules.get(f"{__package__}._core")


def _before_fork() -> None:
    _loading.acquire()
    if core := _loaded_core():
        core.before_fork()


def _after_fork(is_child: bool) -> None:
    if core := _loaded_core():
        core.after_fork(is_child)
    _loading.release()


def _before_exit() -> None:
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    # A fork that waits for a run holds the lock too, and only `before_exit` would end that run.
    if (core := _loaded_core()) is None:
        with _loading:
            core = _loaded_core()
    if core:
        core.before_exit()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=partial(_after_fork, False),
    after_in_child=partial(_after_fork, True),
)
atexit.register(_before_exit)
