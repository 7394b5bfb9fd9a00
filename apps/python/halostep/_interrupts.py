"""Ctrl-C during a run on several ranks."""

import signal
import threading
from collections.abc import Callable


class DeferredInterrupt:
    """Turns Ctrl-C into a request to stop, for as long as a run is open.

    Python would raise KeyboardInterrupt on this rank alone, wherever it happens to be, and the
    other ranks would wait for it. A second Ctrl-C does raise at once.
    """

    def __init__(self, is_wanted: bool) -> None:
        self.is_pending = False
        self.request_stop: Callable[[], None] = lambda: None
        if is_wanted and is_main_thread() and handles_ctrl_c(signal.default_int_handler):
            signal.signal(signal.SIGINT, self)

    def __call__(self, *_: object) -> None:
        if self.is_pending:
            raise KeyboardInterrupt
        self.is_pending = True
        self.request_stop()

    def pass_to(self, request_stop: Callable[[], None]) -> None:
        self.request_stop = request_stop
        if self.is_pending:
            request_stop()

    def end(self) -> None:
        self.request_stop = lambda: None
        if is_main_thread() and handles_ctrl_c(self):
            signal.signal(signal.SIGINT, signal.default_int_handler)


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def handles_ctrl_c(handler: object) -> bool:
    return signal.getsignal(signal.SIGINT) is handler
