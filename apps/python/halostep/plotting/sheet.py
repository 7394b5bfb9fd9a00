"""The axes that a picture is drawn on: a figure of its own, or the user's."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .parts.captions import add_captions, height_of, wrap
from .parts.choices import Choices
from .parts.layout import Cell, arrange
from .parts.picture import Panel, Picture
from .parts.ticks import space_ticks

Limits = dict[str, tuple[tuple[float, float], tuple[float, float]]]  # of x and y, by panel
LAYOUT_PASSES = 2  # ticks and legends depend on a panel's size, which depends on them


def union(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    low, high = min(*first, *second), max(*first, *second)
    return (low, high) if first[0] <= first[1] else (high, low)


def add_bar_beside(axes: Axes, panel: Panel) -> None:
    """The bar takes a fifth of the axes' room, and is about as tall as the panel in the rest."""
    if panel.colours and panel.shape:
        room = axes.get_position(original=True).transformed(axes.figure.transSubfigure)
        height = 0.8 * room.width * panel.shape[1] / panel.shape[0]
        panel.colours.add_bar(axes.figure, ax=axes, shrink=min(1, max(0.4, height / room.height)))


class NotebookFigure(Figure):  # type: ignore[misc]
    """Jupyter shows a plain figure only after pyplot has been set up."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


class Sheet:
    """It shows one picture, or the frames of an animation in turn. The first fixes the layout."""

    def __init__(self, picture: Picture, choices: Choices) -> None:
        self.choices = choices
        self.rows = picture.shown(choices)
        self.is_blank = True
        if choices.ax is None:
            self.figure = NotebookFigure(layout="none", dpi=choices.dpi)
            names = [name for row in self.rows for name in row]
            self.axes = {name: self.figure.add_axes((0, 0, 1, 1), label=name) for name in names}
        else:
            self.figure = choices.ax.figure.figure  # the first may be a subfigure
            self.axes = {self.rows[0][0]: choices.ax}

    def show(self, picture: Picture, limits: Limits | None = None) -> None:
        for name, axes in self.axes.items():
            if not self.is_blank:
                axes.clear()
                axes.set_label(name)
            self._draw(picture.panels[name], axes)
            if limits:
                axes.set(xlim=limits[name][0], ylim=limits[name][1])
        if self.is_blank and self.choices.ax is None:
            self._lay_out(picture)
        else:
            if self.is_blank:
                add_bar_beside(self.choices.ax, picture.panels[self.rows[0][0]])
            self._caption(picture)
        self.is_blank = False

    def _draw(self, panel: Panel, axes: Axes) -> None:
        """Curves that are added to the user's earlier ones leave those in view."""
        is_added = axes.has_data() and not panel.shape
        x, y = axes.get_xlim(), axes.get_ylim()
        if is_added:
            axes.set_autoscale_on(True)
        panel.draw(axes)
        space_ticks(axes)
        if is_added:
            axes.set_xlim(union(axes.get_xlim(), x))
        if is_added and not self.choices.range:
            axes.set_ylim(union(axes.get_ylim(), y))

    def _lay_out(self, picture: Picture) -> None:
        cells = [self._cells([picture.panels[name] for name in row], row) for row in self.rows]
        arrange(self.figure, cells, self.choices.size, picture.tallest, heading=0)
        for _ in range(LAYOUT_PASSES):
            heading = self._caption(picture)
            for row in cells:
                for cell in row:
                    cell.measure()
            arrange(self.figure, cells, self.choices.size, picture.tallest, heading)
        self._head(picture)

    def _cells(self, panels: list[Panel], names: list[str]) -> list[Cell]:
        """Neighbours with the same colours share one bar, which follows the last of them."""
        cells = []
        for panel, name, following in zip(panels, names, [*panels[1:], None]):
            cells.append(Cell(self.axes[name], panel.shape, panel.weight))
            if panel.colours and not (following and following.colours is panel.colours):
                bar = self.figure.add_axes((0, 0, 1, 1), label=f"{name} colours")
                panel.colours.add_bar(self.figure, cax=bar)
                cells.append(Cell(bar, is_bar=True))
        return cells

    def _caption(self, picture: Picture) -> float:
        """Adds the legends and the titles, and returns the height of the figure's in inches."""
        explained: list[object] = []
        for row in self.rows:
            entries: list[tuple[Axes, str, list[object]]] = []
            for name in row:
                panel = picture.panels[name]
                keys = [key for key in panel.keys if key not in explained]
                explained += keys
                alone = self.choices.is_one_panel
                title = self._title(picture, panel.title) if alone else panel.title
                entries.append((self.axes[name], title, keys))
            add_captions(entries)
        return self._head(picture)

    def _head(self, picture: Picture) -> float:
        title = self._title(picture, "")
        if self.choices.is_one_panel or not title:
            return 0
        width, height = self.figure.get_size_inches()
        heading = self.figure.suptitle(title, y=1 - 0.08 / height, va="top")
        wrap(heading, width - 0.2)
        return height_of(heading) + 0.12

    def _title(self, picture: Picture, own: str) -> str:
        """The frames of an animation always tell their time, unless the title is removed."""
        chosen = self.choices.title
        if chosen == "":
            return ""
        has_moment = self.choices.is_animated or not (chosen or own)
        parts = [chosen or own or picture.title, picture.moment if has_moment else ""]
        return ", ".join(part for part in parts if part)
