"""What the tests of pictures ask of a figure, as it is rendered."""

import itertools

import numpy as np
from halostep import Result
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def draw(contents, *arguments, **choices):
    return Result(contents, {}).plot(*arguments, **choices)


def rendered(figure):
    """The pixels, with row 0 at the bottom as in the figure's own coordinates."""
    FigureCanvasAgg(figure).draw()
    return np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)


def panels(figure):
    return {axes.get_label(): axes for axes in figure.axes}


def legend_of(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def heading(figure):
    return "".join(text.get_text() for text in figure.texts).replace("\n", " ")


def texts_of(axes):
    yield from [axes.title, *axes.texts]
    for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
        scaled = axis.get_transform().transform
        low, high = sorted(scaled(axis.get_view_interval()))
        slack = 1e-10 * (high - low)
        yield from (axis.label, axis.offsetText)
        for tick in axis.get_major_ticks() + axis.get_minor_ticks():
            if low - slack <= scaled([tick.get_loc()])[0] <= high + slack:
                yield from (tick.label1, tick.label2)


def assert_is_legible(figure):
    """No text or legend overlaps another or leaves the page, and no legend lies on any axes."""
    rendered(figure)
    renderer = figure.canvas.get_renderer()
    boxes = [
        (text.get_text(), Text.get_window_extent(text, renderer))
        for text in itertools.chain(figure.texts, *map(texts_of, figure.axes))
        if text.get_visible() and text.get_text() and text.get_alpha() != 0
    ]
    for legend in filter(None, (axes.get_legend() for axes in figure.axes)):
        box = legend.get_window_extent(renderer)
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
        boxes.append(("a legend", box))
    for (first, one), (second, other) in itertools.combinations(boxes, 2):
        assert not one.padded(-0.5).overlaps(other), f"{first} overlaps {second}"
    for text, box in boxes:
        assert (box.min >= -1).all() and (box.max <= figure.bbox.max + 1).all(), f"{text} is cut"
