"""Write a picture without harming the result or anything that it was made from."""

import contextlib
import errno
import io
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from .._datasets import Group

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
VECTOR_FORMATS = ("eps", "pdf", "pgf", "ps", "svg", "svgz")
SCREEN_DPI, PRINT_DPI = 150, 300
TRUETYPE = {"pdf.fonttype": 42, "ps.fonttype": 42}  # many journals refuse the default, Type 3


class InputInTheWay(ValueError):
    """The picture's name is that of a file which the result was made from."""


def with_format(path: Path, default: str | None = None) -> Path:
    """The name that Matplotlib would write, which always has an extension."""
    if path.suffix.strip("."):
        return path
    return Path(f"{str(path).rstrip('.')}.{default or matplotlib.rcParams['savefig.format']}")


def require_picture_format(path: Path) -> None:
    formats = sorted(FigureCanvasBase.get_supported_filetypes())
    if path.suffix[1:].lower() not in formats:
        raise ValueError(f"cannot write {path}: the formats of a picture are {', '.join(formats)}")


def is_hdf5(path: Path) -> bool:
    """The signature is at the start, or after a user block of 512, 1024, 2048... bytes."""
    with path.open("rb") as file:
        for offset in (0, *(1 << bits for bits in range(9, path.stat().st_size.bit_length()))):
            file.seek(offset)
            if file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE:
                return True
    return False


def raw_files_of(dataset: Any) -> Iterator[Path]:
    """The files of external storage. A relative name may start from either of two folders."""
    for name, _offset, _size in getattr(dataset, "external", None) or []:
        yield from (Path(name), Path(dataset.file.filename).parent / name)


def raw_files_in(path: str | Path, dataset: str | None = None) -> list[Path]:
    """Those of one dataset of an HDF5 file, or of all."""
    files: list[Path] = []
    with contextlib.suppress(ImportError, OSError, KeyError):
        import h5py

        with h5py.File(path, "r") as file:
            if dataset:
                files.extend(raw_files_of(file[os.fsencode(dataset)]))
            else:
                file.visititems(lambda _, item: files.extend(raw_files_of(item)))
    return files


def is_an_input(picture: Path, contents: Group, source: Path | None, is_named: bool) -> bool:
    """Whether the existing file `picture` holds data that the result may depend on.

    Every HDF5 file counts, which covers the targets of external links and virtual datasets. An
    image that has moved is recognised by its name, unless the user gave just that name.
    """
    if picture.is_file() and is_hdf5(picture):
        return True
    files = raw_files_in(source) if source else []
    if "images" in contents:
        for name, dataset in set(zip(contents["images/file"][:], contents["images/dataset"][:])):
            files += [Path(name), *(raw_files_in(name, dataset) if dataset else [])]
    return any(
        file.samefile(picture) if file.exists() else not is_named and file.name == picture.name
        for file in files
    )


def refuse_to_overwrite(path: Path, contents: Group, source: Path | None, is_named: bool) -> None:
    if not path.exists():
        return
    if source and source.exists() and path.samefile(source):
        raise ValueError(f"writing {path} would overwrite the result; choose another name")
    if is_an_input(path, contents, source, is_named):
        raise InputInTheWay(f"writing {path} would overwrite an input; name another")


def replace_file(path: Path, data: bytes) -> None:
    """Replace the file, or the one that it links to, only when the new one is complete."""
    if path.exists() and not path.is_file():  # such as a pipe, which must not be replaced
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f"halostep-plot.{os.urandom(8).hex()}.partial")
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        partial.write_bytes(data)
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_picture(figure: Figure, path: Path, dpi: float | None = None) -> None:
    kind = path.suffix[1:].lower()
    dpi = dpi or (PRINT_DPI if kind in VECTOR_FORMATS else SCREEN_DPI)
    picture = io.BytesIO()
    try:
        with matplotlib.rc_context(TRUETYPE):
            figure.savefig(picture, format=kind, dpi=dpi)
    except (RuntimeError, ValueError) as error:  # such as a format that needs LaTeX
        raise ValueError(f"cannot write {path}: {error}") from error
    replace_file(path, picture.getvalue())
