"""One run of a command: from its arguments, step by step, to its result."""

import json
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from . import _core
from ._datasets import Dataset, Group
from ._declarations import Command
from ._errors import BadArgument, NotConverged, SkippedInput, Stopped
from ._inputs import read_arguments
from ._interrupts import DeferredInterrupt
from ._native import handle_of, python_errors, warn
from ._progress import progress_display
from ._ranks import from_root, rank_in, size_of
from ._result import Result


class Run(Iterator[Result]):
    """A run that yields the state of its steps; see `iterate`.

    It works only while a state or the result is being asked for, so leaving a loop over it pauses
    it, and another loop goes on from there. With `comm`, all ranks make every call together.
    """

    _native: _core.Run | None = None

    def __init__(
        self, command: Command, inputs: Sequence[Any], options: dict[str, Any], every: int = 0
    ) -> None:
        self._command = command
        self._comm = options.pop("comm", None)
        self._result: Result | None = None
        handle = handle_of(self._comm)
        self._ctrl_c = DeferredInterrupt(size_of(self._comm) > 1)
        with self._guarded():
            given = read_arguments(command, inputs, options, every, self._comm)
            self._native = _core.Run(
                command.name, given.values, handle, given.gpu, every, given.allocator
            )
            self._ctrl_c.pass_to(self._native.interrupt)
            self._warn(self._native.take_warnings())
        self._progress = progress_display() if rank_in(self._comm) == 0 else None

    def __next__(self) -> Result:
        if (native := self._native) is None:
            raise StopIteration
        with self._guarded():
            if self._advance(native, stops_at_steps=True):
                return self._result_of(native.state())
        self.finish()
        raise StopIteration

    def finish(self) -> Result:
        """Take the remaining steps, and give the result, as the command's function would."""
        return self._end(stops=False)

    def stop(self) -> Result:
        """End the run where it is, and give its result so far.

        It writes its `checkpoint`, if it has one, and the result then holds only the summary.
        """
        return self._end(stops=True)

    def close(self) -> None:
        """Free the solver's memory, and abandon the run if it has not ended."""
        native, self._native = self._native, None
        if native is not None:
            self._ctrl_c.end()
            native.close()

    __del__ = close

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A traceback keeps the run alive, so a failure frees the solver at once."""
        try:
            with python_errors(self._command.with_keywords):
                yield
        except BaseException:
            self._ctrl_c.end()
            self.close()
            raise

    def _advance(self, native: _core.Run, stops_at_steps: bool) -> bool:
        try:
            return native.advance(stops_at_steps, self._progress)
        finally:
            if self._progress is not None:
                self._progress.clear()

    def _end(self, stops: bool) -> Result:
        if self._result is not None:
            return self._result
        if (native := self._native) is None:
            raise RuntimeError("the run has been closed or has failed, so it has no result")
        with self._guarded():
            if not stops:
                self._advance(native, stops_at_steps=False)
            outcome = native.finish(stops)
        self.close()
        result = self._result = self._result_of(outcome)
        too_late = KeyboardInterrupt() if self._ctrl_c.is_pending else None
        if (interruption := outcome.pop("interruption") or too_late) is not None:
            vars(interruption).update(result=result)
            raise interruption
        self._warn(outcome["warnings"])
        failure = self._command.with_keywords(outcome["failure"])
        if outcome["has_bad_input"]:
            raise SkippedInput(failure, result)
        is_stopped = result.summary.get("interrupted", False)
        if failure and not (stops and is_stopped):
            raise (Stopped if is_stopped else NotConverged)(failure, result)
        return result

    def _warn(self, messages: list[str]) -> None:
        warn(map(self._command.with_keywords, messages), self._comm)

    def _result_of(self, outcome: dict[str, Any]) -> Result:
        """Only the first rank has all that is not spread over the ranks, so it shares that."""
        if size_of(self._comm) > 1:
            shared = ["whole", "attrs", "layout", "json", "text", "failure"]
            outcome.update(from_root(self._comm, {key: outcome.get(key) for key in shared}))
        datasets = {name: Dataset(*parts) for name, parts in outcome["spread"].items()}
        datasets.update((name, Dataset(*parts)) for name, parts in outcome["whole"].items())
        attrs = outcome["attrs"]
        summary = json.loads(outcome["json"]) if outcome.get("json") else dict(attrs)
        return Result(
            Group(datasets, attrs),
            summary,
            text=outcome.get("text"),
            layout=outcome["layout"],
            comm=self._comm,
        )


def iterate(command: Callable[..., Result], /, *inputs: Any, every: int = 1, **options: Any) -> Run:
    """Start a command that takes steps, and yield its state at step 0 and every `every` steps.

    The other arguments are the command's. A state is a Result with the fields of that step, and
    with its `step` and `time` in the summary:

        with hs.iterate(hs.obstacle, source=1, steps=100, dt=0.01, every=10) as run:
            for state in run:
                if state["u"].max() > 0.05:
                    break
            result = run.stop()
    """
    declared = getattr(command, "_command", None)
    if declared is None:
        raise BadArgument(f"{command!r} is not a command of halostep, such as halostep.obstacle")
    if "output_every" not in declared.by_keyword:
        raise ValueError(f"{declared.name} takes no steps, so it cannot be iterated")
    if not hasattr(every, "__index__") or not 0 < operator.index(every) < 2**62:
        raise BadArgument(f"every: {every!r} is not a positive number of steps")
    return Run(declared, inputs, options, operator.index(every))
