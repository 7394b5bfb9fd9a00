"""Draw a series, with one colour range and one view for all its frames."""

import io
import math
import os
import tempfile
from pathlib import Path
from typing import Any

from matplotlib.animation import AbstractMovieWriter, FFMpegWriter, FuncAnimation, HTMLWriter
from matplotlib.figure import Figure
from PIL import Image

from .parts.choices import Choices, positive_number
from .parts.picture import Picture
from .picture_file import refuse_to_overwrite, replace_file, with_format
from .pictures import picture_of, reading
from .series import Frame, Results, frames_of
from .sheet import Limits, Sheet, union

DPI = 100
VIDEO_FORMATS = ("avi", "mkv", "mov", "mp4")


class NotebookAnimation(FuncAnimation):  # type: ignore[misc]
    def _repr_html_(self) -> str:
        return str(self.to_jshtml())


class GifWriter(AbstractMovieWriter):  # type: ignore[misc]
    """Matplotlib's own picks the 256 colours by a quick method, which bands a colour map."""

    def setup(self, fig: Figure, outfile: Path, dpi: float | None = None) -> None:
        super().setup(fig, outfile, dpi)
        self.frames: list[Image.Image] = []

    def grab_frame(self, **style: Any) -> None:
        pixels = io.BytesIO()
        self.fig.savefig(pixels, **{**style, "format": "rgba", "dpi": self.dpi})
        frame = Image.frombytes("RGBA", self.frame_size, pixels.getvalue())
        self.frames.append(frame.convert("RGB").quantize())

    def finish(self) -> None:
        if self.frames:
            first, *others = self.frames
            timing = {"duration": round(1000 / self.fps), "loop": 0}
            first.save(self.outfile, save_all=True, append_images=others, **timing)


def writer_for(path: Path, fps: float) -> Any:
    kind = path.suffix[1:].lower()
    if kind == "gif":
        return GifWriter(fps=fps)
    if kind == "html":
        return HTMLWriter(fps=fps, embed_frames=True, embed_limit=math.inf)
    if kind not in VIDEO_FORMATS:
        formats = ", ".join(("gif", "html", *VIDEO_FORMATS))
        raise ValueError(f"cannot write {path}: the formats of an animation are {formats}")
    if not FFMpegWriter.isAvailable():
        raise ValueError(f"cannot write {path}: a video needs FFmpeg; install it, or write a GIF")
    return FFMpegWriter(fps=fps)


def picture_in(frame: Frame, choices: Choices) -> Picture:
    choices.frame = frame.index
    return picture_of(frame.contents(), frame.source, choices)


def survey(frames: list[Frame], choices: Choices) -> Limits:
    """Draws every frame unseen, which widens the colour ranges, and returns the common view.

    The last frame comes first, because it places the slices: the first is often still empty.
    """
    limits: Limits = {}
    names: list[str] = []
    scratch = Figure().add_subplot()
    for frame in reversed(frames):
        with reading(frame.source):
            picture = picture_in(frame, choices)
            names = names or [name for row in picture.shown(choices) for name in row]
            for name in names:
                if name not in picture.panels:
                    raise ValueError(f"only some results of the series have the panel {name}")
                scratch.clear()
                picture.panels[name].draw(scratch)
                if scratch.has_data():
                    view = (scratch.get_xlim(), scratch.get_ylim())
                    x, y = limits.get(name, view)
                    limits[name] = (union(x, view[0]), union(y, view[1]))
    return {name: limits.get(name, ((0, 1), (0, 1))) for name in names}


def draw_animation(
    results: Results, choices: Choices, output: str | os.PathLike[str] | None, fps: float
) -> FuncAnimation:
    fps = positive_number("fps", fps)
    path = None if output is None else with_format(Path(output), "gif")
    writer = writer_for(path, fps) if path else None
    frames = frames_of(results)
    if path and path.exists():
        for frame in frames:
            if not frame.index:
                refuse_to_overwrite(path, frame.contents(), frame.source, is_named=True)
    choices.is_animated = True
    limits = survey(frames, choices)
    sheet = Sheet(picture_in(frames[-1], choices), choices)

    def show(frame: Frame) -> None:
        with reading(frame.source):
            sheet.show(picture_in(frame, choices), limits)

    show(frames[-1])
    animation = NotebookAnimation(
        sheet.figure, show, frames, init_func=list, interval=1000 / fps, cache_frame_data=False
    )
    if path:
        with tempfile.TemporaryDirectory() as folder:
            whole = Path(folder, "animation" + path.suffix.lower())
            animation.save(whole, writer, dpi=choices.dpi or DPI)
            replace_file(path, whole.read_bytes())
    return animation
