"""The frames of an animation: results, the step files of a run, or the times within one file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .._datasets import Dataset, Group
from .._result import Result
from .._result_file import load

Results = Result | str | os.PathLike[str] | Iterable[Result | str | os.PathLike[str]]
RECORDS = ("history/", "steps/", "trajectory/")  # of a whole run, so only its last frame has them


@dataclass
class Frame:
    source: Path | None
    held: Group | None = None  # or else the file is open only while it is drawn
    index: int | None = None  # of the time, if the result holds several

    def contents(self) -> Group:
        whole = load(str(self.source))._whole() if self.held is None else self.held
        fields = {path: d for path, d in whole.datasets.items() if not path.startswith(RECORDS)}
        return Group(fields, whole.attrs)


def on_the_host(contents: Group) -> Group:
    datasets = contents.datasets.items()
    return Group({path: Dataset(d[()], d.dims, d.attrs) for path, d in datasets}, contents.attrs)


def frame_of(item: Result | str | os.PathLike[str], is_fleeting: bool) -> Frame:
    """A state that an iterator yields moves to the host, so that the frames do not fill a GPU."""
    if isinstance(item, (str, os.PathLike)):
        return Frame(Path(item))
    if not isinstance(item, Result):
        raise ValueError(f"a series consists of results or their files, not {type(item).__name__}")
    contents = item._whole()
    return Frame(item.path, on_the_host(contents) if is_fleeting and not item.path else contents)


def step_files(result: Path) -> list[Path]:
    """The files that the sidecar lists. A pattern could also match those of an earlier run."""
    try:
        items = ElementTree.parse(result.with_suffix(".xmf")).iterfind(".//DataItem[@Format='HDF']")
    except (OSError, ElementTree.ParseError):
        return []
    names = dict.fromkeys((item.text or "").partition(":/")[0] for item in items)
    return [result.parent / name for name in names]


def frames_within(frame: Frame) -> list[Frame]:
    contents = frame.contents()
    if contents.attrs.get("command") == "gradient" and "time" in contents:
        return [Frame(frame.source, contents, index) for index in range(len(contents["time"]))]
    files = step_files(frame.source) if frame.source else []
    if len(files) < 2:
        raise ValueError(
            f"{frame.source or 'this result'} is not a series; run with --output-every and keep "
            "the .xmf file, or give several results"
        )
    return [Frame(file) for file in files]


def frames_of(results: Results) -> list[Frame]:
    if isinstance(results, (Result, str, os.PathLike)):
        return frames_within(frame_of(results, is_fleeting=False))
    frames = [frame_of(item, is_fleeting=not isinstance(results, Sequence)) for item in results]
    if not frames:
        raise ValueError("the series has no results")
    commands = sorted({str(frame.contents().attrs.get("command")) for frame in frames})
    if len(commands) > 1:
        raise ValueError(f"a series must come from one command, not from {' and '.join(commands)}")
    return frames
