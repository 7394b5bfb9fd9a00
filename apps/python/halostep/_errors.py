"""What a command raises and warns of, besides ValueError for bad input."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._result import Result


class SolverWarning(UserWarning):
    """Something that is allowed but probably not meant, or a reason to doubt a result."""


class ErrorWithResult(Exception):
    """A run has ended badly, but has a result, which is the attribute `result`."""

    def __init__(self, message: str, result: "Result") -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result)


class NotConverged(ErrorWithResult, RuntimeError):
    """A run has not reached its goal. `result` holds what it has reached."""


class Stopped(NotConverged):
    """A run has met its `time_limit`. If it wrote a checkpoint, `result` has only the summary."""


class SkippedInput(ErrorWithResult, ValueError):
    """Some of the inputs of a batch are bad. `result` holds the outcome for the others."""


class BadArgument(TypeError, ValueError):
    """An unknown keyword or a value of the wrong type, which is bad input like any other."""
