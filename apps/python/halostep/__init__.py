"""Distributed solvers for GPU clusters, on NumPy, CuPy and PyTorch arrays.

Each command of the program `halostep` is a function, whose keywords are the command's options:

    import halostep as hs

    result = hs.obstacle(grid=65, domain=(-1, 1), obstacle="0.5 - r^2")
    result["u"], result.summary["converged"]
    result.plot("membrane.pdf")

The commands are loaded on first use, so that a result can be read and drawn without the solvers'
libraries. The build writes the stub of this module, with the signature of each command.
"""

from importlib import import_module
from typing import Any

from ._blocks import Block as Block, own_block as own_block  # noqa: F401
from ._errors import NotConverged as NotConverged, Stopped as Stopped  # noqa: F401
from ._errors import SolverWarning as SolverWarning  # noqa: F401
from ._first_use import import_with_solvers as _import_with_solvers
from ._result import Result as Result  # noqa: F401
from ._result_file import load as load  # noqa: F401

_IMPORTED = ["Block", "NotConverged", "Result", "SolverWarning", "Stopped", "load", "own_block"]
_ON_FIRST_USE = {
    "Run": "_run",
    "animate": "plotting",
    "free_gpu_memory": "_native",
    "iterate": "_run",
    "__version__": "_core",
}


def __dir__() -> list[str]:
    commands = _import_with_solvers("_commands").FUNCTIONS
    return [*_IMPORTED, *_ON_FIRST_USE, *commands]


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [name for name in __dir__() if not name.startswith("_")]
    if name in _ON_FIRST_USE:
        module = _ON_FIRST_USE[name]
        if module == "plotting":
            return getattr(import_module(".plotting", __name__), name)
        return globals().setdefault(name, getattr(_import_with_solvers(module), name))
    # "from . import module" asks for the attribute before it imports the module.
    if not name.startswith("_") and name != "plotting":
        commands = _import_with_solvers("_commands").FUNCTIONS
        if name in commands:
            return globals().setdefault(name, commands[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
