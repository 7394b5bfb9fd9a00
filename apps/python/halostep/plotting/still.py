"""Draw one result."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from .._datasets import Group
from .parts.choices import Choices
from .picture_file import (
    refuse_to_overwrite,
    require_picture_format,
    with_format,
    write_picture,
)
from .pictures import picture_of, reading
from .sheet import Sheet


def draw_still(
    contents: Group, source: Path | None, choices: Choices, output: str | os.PathLike[str] | None
) -> Figure:
    path = None if output is None else with_format(Path(output))
    if path and output is not None:
        refuse_to_overwrite(path, contents, source, is_named=path == Path(output))
        require_picture_format(path)
    with reading(source):
        picture = picture_of(contents, source, choices)
        sheet = Sheet(picture, choices)
        sheet.show(picture)
    if path:
        write_picture(sheet.figure, path, choices.dpi)
    return sheet.figure
