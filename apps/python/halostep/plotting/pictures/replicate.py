"""The picture of replications: the spread of the values, and their mean as they add up."""

import numpy as np
from matplotlib.axes import Axes

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR
from ..parts.picture import Panel, Picture
from ..parts.ticks import whole_ticks
from ..parts.words import counted, escape_mathtext


def picture(result: Group, choices: Choices) -> Picture:
    values, about, unit = result["values"][:], result.attrs, choices.unit("quantity")

    def draw_histogram(axes: Axes) -> None:
        known = values[np.isfinite(values)]
        bins = min(60, 1 + int(len(values) ** 0.5))
        ends = choices.within_range(known.min(), known.max()) if choices.range else None
        axes.stairs(*np.histogram(known, bins, ends), fill=True)
        axes.set(xlabel=unit.label("value"), ylabel="replications", xlim=ends)
        whole_ticks(axes.yaxis)

    def draw_mean(axes: Axes) -> None:
        counts = np.unique(np.geomspace(1, max(1, len(values)), 1000).round().astype(int))
        counts = counts[counts <= len(values)]
        axes.semilogx(counts, np.cumsum(values)[counts - 1] / counts, label="mean so far")
        if "exact_mean" in about:
            style = {"color": "black", "linestyle": "--", "linewidth": 1, "label": "exact mean"}
            axes.axhline(about["exact_mean"], **style)
        label = f"{100 * about['confidence']:g}% interval"
        axes.plot([len(values)] * 2, about["interval"], "_-", color=HIGHLIGHT_COLOUR, label=label)
        axes.set(xlabel="replications", ylabel=unit.label("mean"))
        axes.set_ylim(choices.within_range(*axes.get_ylim()))

    panels = {
        "histogram": Panel(draw_histogram, follows=("range",)),
        "mean": Panel(draw_mean, follows=("range",)),
    }
    many = counted(len(values), "replication")
    title = f"{escape_mathtext(about['model'])}: the mean of {many} is {unit.after(about['mean'])}"
    return Picture(title, panels, [list(panels)])
