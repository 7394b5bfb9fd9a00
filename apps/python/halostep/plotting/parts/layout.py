"""Place rows of panels on a figure, in inches.

Matplotlib's layout engines share out a figure of a given size, which leaves wide gaps around axes
of a fixed shape, and colour bars that are taller than their panels. Here the panels are sized
first, with the maps of a row to one scale, and the figure takes the size that they need.
"""

from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .captions import ruler_at

PAGE_WIDTH = 10.0  # 10-point labels are still 7 points when this is reduced to two columns
SINGLE_WIDTH = 1.7  # of a lone panel's figure, over the height that the panel may have
EDGE, GAP, BAR_WIDTH, BAR_GAP = 0.08, 0.18, 0.14, 0.1
CURVE_HEIGHT, CURVE_SHAPE = 1.9, 0.6  # the least height of a curve, and its height over its width
SMALLEST = 0.2
STRETCH_PASSES = 8  # a row of maps that fills the width does not follow the height that it is given


@dataclass
class Cell:
    """Axes, and the margins that their labels take."""

    axes: Axes
    shape: tuple[float, float] | None = None
    weight: float = 1
    is_bar: bool = False
    left: float = 0
    right: float = 0
    bottom: float = 0
    top: float = 0
    width: float = BAR_WIDTH
    height: float = 0

    @property
    def is_curve(self) -> bool:
        return not self.is_bar and not self.shape

    @property
    def gap(self) -> float:
        return BAR_GAP if self.is_bar else GAP

    def measure(self) -> None:
        axes, legend = self.axes, self.axes.get_legend()
        dpi = axes.figure.dpi
        outer = axes.get_tightbbox(ruler_at(dpi), bbox_extra_artists=[legend] if legend else [])
        inner = axes.get_position(original=True).transformed(axes.figure.transFigure)
        self.left, self.bottom = (max(0, margin / dpi) for margin in inner.min - outer.min)
        self.right, self.top = (max(0, margin / dpi) for margin in outer.max - inner.max)


def width_of(row: list[Cell]) -> float:
    return sum(cell.gap + cell.left + cell.width + cell.right for cell in row) - GAP + 2 * EDGE


def height_of(row: list[Cell]) -> float:
    return max(cell.top for cell in row) + max(cell.height + cell.bottom for cell in row)


def align_columns(rows: list[list[Cell]]) -> None:
    """Rows with the same kinds of cells get the same margins."""
    alike: dict[object, list[list[Cell]]] = {}
    for row in rows:
        alike.setdefault(tuple((cell.shape, cell.is_bar) for cell in row), []).append(row)
    for column in (column for group in alike.values() for column in zip(*group)):
        left, right = max(cell.left for cell in column), max(cell.right for cell in column)
        for cell in column:
            cell.left, cell.right = left, right


def fit(row: list[Cell], width: float, tallest: float, fills_height: bool) -> None:
    """Maps take their share of the width as far as their height allows, and curves the rest."""
    panels = [cell for cell in row if not cell.is_bar]
    curves = [cell for cell in row if cell.is_curve]
    shapes = [cell.shape for cell in row if cell.shape]
    room = width - width_of(row) + sum(cell.width for cell in panels)
    room, tallest = max(room, SMALLEST * len(panels)), max(tallest, SMALLEST)
    height = 0.0
    if shapes:
        across, up = sum(shape[0] for shape in shapes), max(shape[1] for shape in shapes)
        share = 1 - sum(cell.weight for cell in curves) / len(panels)
        scale = min(room * share / across, tallest / up)
        room, height = room - scale * across, scale * up
        for cell in row:
            if cell.shape:
                cell.width, cell.height = scale * cell.shape[0], scale * cell.shape[1]
            elif cell.is_bar:
                cell.height = min(tallest, max(height, 1.4))
    for cell in curves:
        cell.width = room / len(curves)
        natural = max(height or min(CURVE_SHAPE * cell.width, 0.9 * tallest), CURVE_HEIGHT)
        cell.height = tallest if fills_height else natural


def arrange(
    figure: Figure,
    rows: list[list[Cell]],
    size: tuple[float, float] | None,
    tallest: float,
    heading: float,
) -> None:
    is_single = all(sum(not cell.is_bar for cell in row) == 1 for row in rows)
    width = size[0] if size else SINGLE_WIDTH * tallest if is_single else PAGE_WIDTH
    align_columns(rows)
    for row in rows:
        fit(row, width, tallest, fills_height=False)
    around = heading + 2 * EDGE + GAP * (len(rows) - 1)
    if size:
        heights = [max(cell.height for cell in row) for row in rows]
        stretch = 1.0
        for _ in range(STRETCH_PASSES):
            stretch += (size[1] - around - sum(map(height_of, rows))) / sum(heights)
            for row, natural in zip(rows, heights):
                fit(row, width, stretch * natural, fills_height=True)
    needed = (max(map(width_of, rows)), around + sum(map(height_of, rows)))
    if size and max(needed[0] - size[0], needed[1] - size[1]) > EDGE:
        raise ValueError(
            f"the labels do not fit in {size[0]:g} by {size[1]:g} inches; choose a larger size, or "
            "one panel"
        )
    width, height = size or (round(max(needed[0], 3.4), 1), round(needed[1], 1))
    figure.set_size_inches(width, height)
    top = (height + needed[1]) / 2 - heading - EDGE
    for row in rows:
        left = (width - width_of(row)) / 2 + EDGE - GAP
        line = top - max(cell.top for cell in row)
        for cell in row:
            left += cell.gap + cell.left
            corner = (left / width, (line - cell.height) / height)
            cell.axes.set_position((*corner, cell.width / width, cell.height / height))
            left += cell.width + cell.right
        top -= height_of(row) + GAP
