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

# Do not import a library that uses `logging` under this lock: a fork may hold that module's lock
# while it waits for this one.
_loading = threading.RLock()
_forking_thread: int | None = None
_exiting_thread: int | None = None


def import_with_solvers(name: str) -> ModuleType:
    """Import a module of this package that needs the native one."""
    with _loading:
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # as a run does that the exit stops
        module = import_module(f".{name}", __package__)
        if _exiting_thread == threading.get_ident():
            _before_exit()  # which had no solvers to tell when it ran
        return module


def _loaded_core() -> ModuleType | None:
    return sys.modules.get(f"{__package__}._core")


def before_fork() -> None:
    """Wait for other threads to end their loading and their solves. It may be registered twice."""
    global _forking_thread
    if _forking_thread == threading.get_ident():
        return
    _loading.acquire()
    _forking_thread = threading.get_ident()
    if core := _loaded_core():
        core.before_fork()


def _after_fork(is_child: bool) -> None:
    global _forking_thread
    if core := _loaded_core():
        core.after_fork(is_child)
    _forking_thread = None
    _loading.release()


def _before_exit() -> None:
    global _exiting_thread
    _exiting_thread = threading.get_ident()
    # Once the solvers are loaded, do without the lock. A fork may hold it while it waits for a run,
    # which only `before_exit` would end.
    if (core := _loaded_core()) is None:
        with _loading:
            core = _loaded_core()
    if core:
        core.before_exit()


os.register_at_fork(
    before=before_fork,
    after_in_parent=partial(_after_fork, False),
    after_in_child=partial(_after_fork, True),
)
atexit.register(_before_exit)
