"""What a command gives back."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ._blocks import Block, join_blocks
from ._datasets import Dataset, Group, on_host
from ._first_use import import_with_solvers
from ._ranks import Comm, rank_in, size_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap
    from matplotlib.figure import Figure


class Result(Mapping[str, Any]):
    """The datasets that the result file would hold, by name, and the summary of the run.

    `result["u"]` is an array, and `result["history"]` a dictionary of arrays. `summary` is what
    --json prints, and `attrs` are the attributes of the file, which include the run's `config`.
    A result owns its memory. After a run with `comm`, a large array is this rank's block of it.
    """

    def __init__(
        self,
        contents: Group,
        summary: dict[str, Any],
        *,
        path: Path | None = None,
        text: str | None = None,
        layout: dict[str, Any] | None = None,
        comm: Comm = None,
    ) -> None:
        self.summary = summary
        self.attrs = contents.attrs
        self.path = path  # of a result that was loaded
        self._contents = contents
        self._text = text
        self._layout = layout  # the role of each dataset in a file
        self._comm = comm if size_of(comm) > 1 else None

    def __getitem__(self, name: str) -> Any:
        try:
            item = self._contents[name]
        except KeyError:
            raise KeyError(f"the result has no {name!r}; it has {', '.join(self)}") from None
        if isinstance(item, Group):
            return {inside: self[f"{name}/{inside}"] for inside in item}
        return item.values if self.path is None and item.shape else item[()]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._contents

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents)

    def __len__(self) -> int:
        return len(self._contents)

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        step = f", step {self.attrs['step']}" if "step" in self.attrs else ""
        text = self._text or f"{self.attrs.get('command')}{step}\n"
        return f"{text}  {'arrays':8}{', '.join(self)}" if self else text.rstrip()

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self.path is not None:
            return import_module("halostep").load, (self.path,)
        if self._comm is not None:
            self._whole()
        return super().__reduce_ex__(protocol)

    def block(self, name: str) -> Block:
        """This rank's block of an array with its place, which can be the input of another run."""
        dataset = self._contents[name]
        return Block(self[name], dataset.start or (0,) * len(dataset.shape))

    def gather(self, root: int | None = 0) -> Result | None:
        """The whole result on the rank `root`, and None on the others. Collective.

        With `root=None`, every rank gets it. The blocks are joined into NumPy arrays.
        """
        comm = self._comm
        if comm is None:
            return self
        if root is not None and not 0 <= root < comm.size:
            raise ValueError(f"root: there is no rank {root} among {comm.size}")
        datasets = dict(self._contents.datasets)
        for name, each in datasets.items():
            if each.whole_shape is not None:
                whole = join_blocks(on_host(each.values), each.start, each.whole_shape, comm, root)
                datasets[name] = replace(each, values=whole, start=(0,) * len(each.start))
        if root not in (None, rank_in(comm)):
            return None
        contents = Group(datasets, self.attrs)
        return Result(contents, self.summary, text=self._text, layout=self._layout)

    def to_xarray(self, group: str = "") -> Any:
        """An xarray Dataset with coordinates and units, of the fields or of a group's datasets."""
        contents = self._contents[group] if group else self._contents
        if not isinstance(contents, Group):
            raise ValueError(f"{group} is a dataset, not a group; take it from to_xarray()")
        variables: dict[str, Any] = {}
        coordinates: dict[str, Any] = {}
        for name, each in contents.items():
            if isinstance(each, Dataset):
                is_coordinate = each.dims in [(name,), ()]
                variable = (each.dims, each[()], dict(each.attrs))
                (coordinates if is_coordinate else variables)[name] = variable
        return import_module("xarray").Dataset(variables, coordinates, dict(contents.attrs))

    def to_scipy(self) -> Any:
        """The product of `spgemm`, as a SciPy array in compressed sparse row form."""
        if "indptr" not in self:
            raise ValueError("only the result of spgemm is a sparse matrix")
        arrays = tuple(self._whole()[name][()] for name in ("data", "indices", "indptr"))
        return import_module("scipy.sparse").csr_array(arrays, shape=tuple(self.attrs["shape"]))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        precision: Literal["single", "double"] = "double",
        compress: bool = False,
    ) -> None:
        """Write the file that the option `output` would have written. With `comm`, collective."""
        if self.path is not None:
            raise ValueError(f"this result is the file {self.path} already; copy that")
        if self._layout is None:
            raise ValueError("this result has only a summary, so there is nothing to save")
        save = import_with_solvers("_saving").save
        save(self._contents, self._layout, self._comm, path, precision, compress)

    def plot(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        ax: Axes | None = None,
        panel: str | None = None,
        quantity: str | None = None,
        at: Sequence[float] | None = None,
        slice: str | Mapping[str, float] | None = None,
        range: Sequence[float | None] | None = None,
        cmap: str | Colormap | None = None,
        units: str | Mapping[str, str] | None = None,
        title: str | None = None,
        size: Sequence[float] | None = None,
        dpi: float | None = None,
    ) -> Figure:
        """Draw the result, and return the figure. A wrong choice raises a ValueError.

        output:    a file to write, such as "u.png", "u.pdf" or "u.svg"
        ax:        your own axes, to draw `panel` or the main panel into
        panel:     the one panel to draw, such as "xy" or "profile"
        quantity:  what the colours show, such as "multiplier"
        at:        the point (x, y, z) that the slices and the profile pass through
        slice:     the one slice to show, such as "z", "z=0.5" or {"z": 0.5}
        range:     (low, high) of the quantity; None leaves that end automatic
        cmap:      a Matplotlib colour map, or its name
        units:     such as {"length": "km", "time": "day", "quantity": "mV"}; known ones convert
        title:     replaces the title; "" removes it
        size:      (width, height) of the figure in inches
        dpi:       dots per inch of the file, or of the meshes in a PDF or SVG file
        """
        from .plotting.parts.choices import Choices
        from .plotting.still import draw_still

        choices = Choices(ax, panel, quantity, at, slice, range, cmap, units, title, size, dpi)
        return draw_still(self._whole(), self.path, choices, output)

    def _whole(self) -> Group:
        if self._comm is not None:
            raise ValueError("the result is spread over the ranks; call its gather() first")
        if not self._contents:
            raise ValueError("this result has only a summary, and no arrays")
        return self._contents
