"""Write __init__.pyi, with the signature and the docstring of each command, into a built package.

Usage: write_stub.py FOLDER. It does not import the package itself, which would need NumPy.
"""

import math
import sys
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

HEAD = '''"""Distributed solvers for GPU clusters. The build writes this file."""

from collections.abc import Sequence
from typing import Literal

from ._blocks import Block as Block, own_block as own_block
from ._errors import NotConverged as NotConverged, SolverWarning as SolverWarning
from ._errors import Stopped as Stopped
from ._native import free_gpu_memory as free_gpu_memory
from ._result import Result as Result
from ._result_file import load as load
from ._run import Run as Run, iterate as iterate
from ._types import Comm, Data, FaceData, File, Image, Matrix, Mesh, Numbers, Table, Text
from .plotting import animate as animate

__version__: str
'''


def stub_of(command: Any) -> str:
    parameters = command.parameters()
    defaults = ("..." if each.default == math.inf else repr(each.default) for each in parameters)
    lines = [f"{x.name}: {x.annotation} = {text}," for x, text in zip(parameters, defaults)]
    more = f"*more: {parameters[0].annotation}," if command.takes_many else "*,"
    lines.insert(1 if command.positional else 0, more)
    body = "\n".join(lines) + "\n"
    docstring = f'r"""{command.docstring()}"""\n'
    indented = (textwrap.indent(text, "    ") for text in (body, docstring))
    return "\ndef {}(\n{}) -> Result:\n{}".format(command.name, *indented)


def main(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    declare = import_module("_declarations").Command.of
    stubs = [stub_of(declare(**each)) for each in import_module("_core").commands()]
    (folder / "__init__.pyi").write_text(HEAD + "".join(stubs))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
