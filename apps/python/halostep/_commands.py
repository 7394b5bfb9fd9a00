"""A function for each command, made from the declarations of its options."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from . import _core
from ._declarations import Command
from ._result import Result
from ._run import Run


class Annotation(str):
    """Shows a type as it is written."""

    def __repr__(self) -> str:
        return str(self)


def signature_of(command: Command) -> Signature:
    parameters = [
        Parameter(
            each.name,
            Parameter.POSITIONAL_OR_KEYWORD if each.is_positional else Parameter.KEYWORD_ONLY,
            default=each.default,
            annotation=Annotation(each.annotation),
        )
        for each in command.parameters()
    ]
    if command.takes_many:
        parameters.insert(1, Parameter("more", Parameter.VAR_POSITIONAL))
    return Signature(parameters, return_annotation=Result)


def function_of(command: Command) -> Callable[..., Result]:
    def function(*inputs: Any, **options: Any) -> Result:
        with Run(command, inputs, options) as run:
            return run.finish()

    function.__name__ = function.__qualname__ = command.name
    function.__module__ = "halostep"
    function.__doc__ = command.docstring()
    vars(function).update(__signature__=signature_of(command), _command=command)
    return function


FUNCTIONS = {each["name"]: function_of(Command.of(**each)) for each in _core.commands()}
