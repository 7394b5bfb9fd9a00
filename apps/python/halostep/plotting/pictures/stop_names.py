"""The names of a route's stops, each put where it covers the least."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..parts.values import Values

ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 20, 160, 340, 200, 70, 110, 290, 250])
DISTANCES = (4, 11, 20, 32)  # points; beyond the first, a line leads from the stop to its name
SAMPLES_PER_LEG, SAMPLES_PER_LEADER = 40, 10


def covered(boxes: Values, points: Values) -> Values:
    """How many of the points lie in each box, given as its lower and upper corners."""
    inside = (points >= boxes[:, None, 0]) & (points <= boxes[:, None, 1])
    return np.asarray(inside.all(axis=2).sum(axis=1))


def overlapping(boxes: Values, others: Values) -> Values:
    overlap = (boxes[:, None, 0] < others[:, 1]) & (boxes[:, None, 1] > others[:, 0])
    return np.asarray(overlap.all(axis=2).any(axis=1))


class StopNames(Artist):  # type: ignore[misc]
    """It moves the names just before they are drawn, when the size of the axes is known.

    A name that has no free place is left out, rather than printed over another.
    """

    zorder = 0

    def __init__(
        self, axes: Axes, stops: Values, route: Values, names: list[str], size: str
    ) -> None:
        super().__init__()
        self.stops, self.route = stops, route
        style = {
            "textcoords": "offset points",
            "fontsize": size,
            "ha": "center",
            "va": "center",
            "in_layout": False,
            "arrowprops": {"arrowstyle": "-", "linewidth": 0.4, "color": "0.4", "shrinkA": 0},
            "bbox": {"pad": 0, "facecolor": "white", "alpha": 0.8, "linewidth": 0},
        }
        self.texts = [axes.annotate(name, xy, (0, 0), **style) for name, xy in zip(names, stops)]
        self.set_in_layout(False)
        axes.add_artist(self)

    def draw(self, renderer: Any) -> None:
        point, frame = renderer.points_to_pixels(1), self.axes.bbox.get_points()
        stops, route = (self.axes.transData.transform(xy) for xy in (self.stops, self.route))
        legs = np.linspace(route[:-1], route[1:], SAMPLES_PER_LEG).reshape(-1, 2)
        angles, distances = (grid.ravel() for grid in np.meshgrid(ANGLES, DISTANCES))
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        crowding = (np.linalg.norm(stops - stops[:, None], axis=2) < 40 * point).sum(axis=1)
        taken = np.zeros((0, 2, 2))
        for index in np.argsort(-crowding, kind="stable"):
            text, stop = self.texts[index], stops[index]
            words, font = text.get_text().replace(r"\$", "$"), text.get_fontproperties()
            width = renderer.get_text_width_height_descent(words, font, False)[0]
            half = np.array([width / 2 + point, 0.6 * text.get_size() * point])
            offsets = directions * distances[:, None] * point + (2 * directions).clip(-1, 1) * half
            boxes = stop + np.stack([offsets - half, offsets + half], axis=1)
            near = legs[(np.abs(legs - stop) < 2 * half + DISTANCES[-1] * point).all(axis=1)]
            wide, wider = (boxes + gap * point * np.array([[-1], [1]]) for gap in (2.5, 8))
            is_outside = ((boxes[:, 0] < frame[0]) | (boxes[:, 1] > frame[1])).any(axis=1)
            is_blocked = is_outside | overlapping(boxes, taken) | (covered(wide, stops) > 0)
            crossed = covered(boxes, near)
            rivals = covered(wider, np.delete(stops, index, axis=0))  # it could be taken for theirs
            leaders = np.linspace(stop, stop + offsets, SAMPLES_PER_LEADER, axis=1)
            dots = np.repeat(leaders.reshape(-1, 1, 2), 2, axis=1)  # as boxes without an area
            strikes_a_name = overlapping(dots, taken).reshape(len(boxes), -1).any(axis=1)
            cost = distances + 20 * (crossed > 0) + 0.3 * crossed + 8 * rivals + 40 * strikes_a_name
            best = int((cost + 1e6 * is_blocked).argmin())
            text.set_alpha(0 if is_blocked[best] else None)
            text.get_bbox_patch().set_visible(crossed[best] > 0 and not is_blocked[best])
            text.xyann = tuple(offsets[best] / point)
            text.arrow_patch.set_visible(distances[best] > DISTANCES[0] and not is_blocked[best])
            if not is_blocked[best]:
                taken = np.concatenate([taken, boxes[best:best + 1]])
                legs = np.concatenate([legs, leaders[best]])
