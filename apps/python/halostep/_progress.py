"""Progress, as a bar in a terminal or in a notebook. A log gets none."""

import html
import shutil
import sys
import time
from importlib import import_module
from typing import Any

QUIET_SECONDS = 0.5  # the calls of a sweep end sooner, and show nothing
BAR_WIDTH = 20
CLEAR_LINE = "\r\033[K"


class Progress:
    """Is called with the fraction that is done and a line of text."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.is_shown = False

    def __call__(self, fraction: float, text: str) -> None:
        seconds = time.monotonic() - self.started
        if seconds >= QUIET_SECONDS:
            fraction = min(fraction, 1) if fraction > 0 else 0
            self.draw(fraction, f"{fraction:4.0%}  {seconds:.0f} s  {text}")
            self.is_shown = True

    def clear(self) -> None:
        if self.is_shown:
            self.erase()
        self.is_shown = False

    def draw(self, fraction: float, line: str) -> None:
        bar = f"[{'#' * int(fraction * BAR_WIDTH):{BAR_WIDTH}}] {line}"
        width = shutil.get_terminal_size().columns - 1  # a line that wraps could not be redrawn
        print(CLEAR_LINE + bar[:width], end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        print(CLEAR_LINE, end="", file=sys.stderr, flush=True)


class NotebookProgress(Progress):
    output: Any = None

    def draw(self, fraction: float, line: str) -> None:
        bar = f'<progress value="{fraction:.3f}"></progress> <code>{html.escape(line)}</code>'
        self.show({"text/plain": line, "text/html": bar})

    def erase(self) -> None:
        self.show({"text/plain": "", "text/html": ""})

    def show(self, forms: dict[str, str]) -> None:
        if self.output is None:
            self.output = import_module("IPython.display").display(forms, raw=True, display_id=True)
        else:
            self.output.update(forms, raw=True)


def progress_display() -> Progress | None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return NotebookProgress()
    return Progress() if sys.stderr is not None and sys.stderr.isatty() else None
