"""Titles and legends. A legend stands outside its axes, so that it never covers data."""

from functools import lru_cache
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.transforms import Bbox, ScaledTranslation

MAX_KEYS_ABOVE = 6  # more stand beside the axes
KEYS_IN_A_COLUMN = 16
OVERHANG = 0.4  # inches by which a caption may be wider than its axes
TOP_LABEL = 3  # points, for a long title to clear the label of a tick at the very top
LEGEND_STYLE = {
    "frameon": False,
    "fontsize": "small",
    "borderpad": 0,
    "borderaxespad": 0.4,
    "handlelength": 1.6,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "labelspacing": 0.3,
}


@lru_cache(maxsize=1)
def ruler_at(dpi: float) -> RendererAgg:
    """A renderer to measure text with, whatever canvas the figure has. It remembers the sizes."""
    return RendererAgg(1, 1, dpi)


def inches_of(artist: Artist) -> Bbox:
    box = artist.get_window_extent(ruler_at(artist.figure.dpi))
    return Bbox(box.get_points() / artist.figure.dpi)


def height_of(artist: Artist) -> float:
    return float(inches_of(artist).height)


def wrap(text: Text, inches: float) -> None:
    """Breaks a text between words, though never within a formula."""
    if inches_of(text).width <= inches:
        return
    words: list[str] = []
    for word in text.get_text().split(" "):
        in_formula = words and words[-1].replace(r"\$", "").count("$") % 2
        if in_formula or words and "=" in (word, words[-1][-1:]):
            words[-1] += " " + word
        else:
            words.append(word)
    done = words[0]
    for word in words[1:]:
        text.set_text(done.rpartition("\n")[2] + " " + word)
        done += (" " if inches_of(text).width <= inches else "\n") + word
    text.set_text(done)


def add_legend(axes: Axes, keys: list[Any]) -> float:
    """Returns the inches that it takes above the axes, with the y axis's common factor below it."""
    formatter = axes.yaxis.get_major_formatter()
    formatter.set_locs(axes.yaxis.get_majorticklocs())
    lift = 1.3 * float(axes.yaxis.offsetText.get_size()) / 72 if formatter.get_offset() else 0
    keys = axes.get_legend_handles_labels()[0] + keys
    if not keys:
        return lift
    style: dict[str, Any] = {"handles": keys, **LEGEND_STYLE}
    if len(keys) > MAX_KEYS_ABOVE:
        columns = -(-len(keys) // KEYS_IN_A_COLUMN)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, **style)
        return lift
    above = axes.transAxes + ScaledTranslation(0, lift, axes.figure.dpi_scale_trans)
    style.update(loc="lower center", bbox_to_anchor=(0.5, 1), bbox_transform=above)
    for columns in sorted({-(-len(keys) // rows) for rows in range(1, len(keys) + 1)})[::-1]:
        box = inches_of(axes.legend(ncols=columns, **style))
        if box.width <= inches_of(axes).width + OVERHANG:
            break
    return float(box.y1 - inches_of(axes).y1)


def add_captions(row: list[tuple[Axes, str, list[Any]]]) -> None:
    """Gives each axes its title and its further keys. The titles of a row stand at one height."""
    for axes, _, _ in row:
        axes.apply_aspect()
    legends = [(add_legend(axes, keys), title or axes.get_title()) for axes, title, keys in row]
    tallest = max((inches for inches, title in legends if title), default=0)
    pad = matplotlib.rcParams["axes.titlepad"] + max(72 * tallest, TOP_LABEL)
    for axes, title, _ in row:
        text = axes.set_title(title or axes.get_title(), y=1, pad=pad, fontsize="medium")
        wrap(text, inches_of(axes).width + 2 * OVERHANG)
