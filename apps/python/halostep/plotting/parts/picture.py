"""A picture is a set of named panels, some of which make up its default layout."""

from collections.abc import Callable
from dataclasses import dataclass, field

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .choices import Choices
from .colours import Colours
from .words import listed


@dataclass
class Panel:
    """`draw` reads what it needs and adds it to the axes. What it labels is put in the legend."""

    draw: Callable[[Axes], object]
    title: str = ""
    shape: tuple[float, float] | None = None  # width and height, to one scale within a row
    colours: Colours | None = None
    keys: list[Artist] = field(default_factory=list)  # a figure's legends show each one once
    follows: tuple[str, ...] = ()  # "range" or "cmap", if it has no colour bar
    weight: float = 0.9  # without a shape, its least width as a part of an equal share of its row


@dataclass
class Picture:
    title: str
    panels: dict[str, Panel]
    rows: list[list[str]]
    moment: str = ""  # such as "t = 2 s"
    main: str = ""  # by default, the first of the layout
    tallest: float = 3.3  # inches, for any panel

    def shown(self, choices: Choices) -> list[list[str]]:
        """The rows of panels to draw. It refuses a choice that would have no effect on them."""
        if choices.panel is not None and choices.panel not in list(self.panels):
            names = listed(self.panels)
            raise ValueError(f"there is no panel {choices.panel!r}; this result has {names}")
        rows = [row for row in self.rows if row]
        if choices.is_one_panel:
            rows = [[choices.panel or self.main or rows[0][0]]]
        followed = set(choices.followed)
        for panel in (self.panels[name] for row in rows for name in row):
            followed.update(("range", "cmap") if panel.colours else panel.follows)
        optional = ("quantity", "slice", "range", "cmap")
        for name in optional:
            if getattr(choices, name) is not None and name not in followed:
                place = f"the panel {rows[0][0]}" if choices.is_one_panel else "this picture"
                taken = ["panel", *(other for other in optional if other in followed)]
                taken += ["units"] * bool(choices.kinds_of_unit) + ["title", "size", "dpi"]
                raise ValueError(f"{name} has no meaning for {place}; it takes {listed(taken)}")
        for kind in choices.units:
            if kind not in choices.kinds_of_unit:
                kinds = listed(choices.kinds_of_unit) or "nothing"
                raise ValueError(f"this picture has no unit of {kind!r}; it has units of {kinds}")
        return rows
