"""The picture of an option: its value near the spot, and where to exercise it."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..._datasets import Group
from ..parts.choices import Choices
from ..parts.colours import HIGHLIGHT_COLOUR, Colours
from ..parts.picture import Panel, Picture
from ..parts.regions import Region
from ..parts.units import Unit
from ..parts.values import MAX_PIXELS, finite_or_nan
from ..parts.words import number

EXERCISE = Region("exercise", HIGHLIGHT_COLOUR)
SPOT = {"marker": "o", "linestyle": "", "color": "black", "markerfacecolor": "white"}
SHADE = {"color": HIGHLIGHT_COLOUR, "alpha": 0.15, "linewidth": 0}
Place = tuple[int | slice, ...]


def near_spot(result: Group, axes: str) -> Place:
    """The middle half of the grid along `axes`, where the assets are likely to stay."""
    counts = {axis: len(result[axis]) for axis in "zyx"}
    return tuple(
        slice(n // 4, n - n // 4, -(-n // MAX_PIXELS)) if axis in axes else n // 2
        for axis, n in counts.items()
    )


def price_label(asset: int, result: Group, currency: Unit) -> str:
    return currency.label(f"price of asset {asset}" if "asset_2" in result else "asset price")


def draw_profile(result: Group, name: str, currency: Unit, choices: Choices, axes: Axes) -> None:
    line, spot = near_spot(result, "x"), near_spot(result, "")
    price = result["asset_1"][line]
    if name == "value":
        axes.plot(price, result["value"][line], label="value", linewidth=1.8)
    axes.plot(price, result["payoff"][line], "--", color="black", linewidth=1.2, label="payoff")
    if (exercised := result["exercise"][line] > 0).any():
        height = axes.get_xaxis_transform()
        axes.fill_between(price, 0, 1, where=exercised, transform=height, label="exercise", **SHADE)
    worth = result.attrs["price"] if name == "value" else result[name][spot]
    axes.plot(result["asset_1"][spot], worth, label="spot", **SPOT)
    axes.set(xlabel=price_label(1, result, currency), ylabel=currency.label(name))
    axes.set(xlim=(price.min(), price.max()), ylim=choices.within_range(*axes.get_ylim()))


def draw_plane(result: Group, name: str, currency: Unit, colours: Colours, axes: Axes) -> None:
    plane, spot = near_spot(result, "xy"), near_spot(result, "")
    first, second = result["asset_1"][plane], result["asset_2"][plane]
    style = {"shading": "gouraud", "rasterized": True, **colours.style}
    axes.pcolormesh(first, second, result[name][plane], **style)
    EXERCISE.draw(axes, first, second, 1.0 * result["exercise"][plane])
    axes.plot(result["asset_1"][spot], result["asset_2"][spot], **SPOT)
    axes.set(xlabel=price_label(1, result, currency), ylabel=price_label(2, result, currency))


def draw_boundary(result: Group, currency: Unit, axes: Axes) -> None:
    """An American option's boundary is a line. At a date or a dividend it is a point of its own."""
    time = result["exercise_boundary/time"][()]
    sides = {side: result[f"exercise_boundary/{side}"][()] for side in ("below", "above")}
    spot = result["asset_1"][near_spot(result, "")]
    axes.plot(0, spot, label="spot", clip_on=False, zorder=3, **SPOT)
    is_american = result.attrs["exercise"] == "american"
    lines = {}
    for (side, prices), marker in zip(sides.items(), "v^"):
        known = np.pad(np.isfinite(prices), 1)
        is_joined = known[1:-1] & (known[:-2] | known[2:]) & is_american
        if is_joined.any():
            lines[side] = np.where(is_joined, prices, np.nan)
            axes.plot(time, lines[side], color=HIGHLIGHT_COLOUR, linewidth=1.8)
        if (alone := known[1:-1] & ~is_joined).any():
            style = {"color": HIGHLIGHT_COLOUR, "clip_on": False, "label": f"exercise {side}"}
            axes.plot(time[alone], prices[alone], marker, **style)
    axes.margins(x=0, y=0.15)
    low, high = axes.get_ylim()
    # Between two boundaries that face each other, each one's region ends at the other.
    has_band = sides["above"] < sides["below"]
    ends = {
        "below": np.where(has_band, sides["above"], low),
        "above": np.where(has_band, np.nan, high),
    }
    for (side, prices), label in zip(lines.items(), ("exercise", None)):
        axes.fill_between(time, prices, ends[side], label=label, **SHADE)
    axes.set(xlim=(0, time[-1]), ylim=(max(low, 0), high))
    axes.set(xlabel="time from today (years)", ylabel=price_label(1, result, currency))


def draw_book(result: Group, currency: Unit, axes: Axes) -> None:
    price = result["price"][()]
    rows = np.arange(1, len(price) + 1)
    axes.plot(rows, price, "o", markersize=5 if len(price) < 100 else 2, rasterized=True)
    if (failed := np.isnan(price)).any():
        style = {"color": HIGHLIGHT_COLOUR, "clip_on": False, "label": "failed"}
        axes.plot(rows[failed], 0 * rows[failed], "x", **style)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="contract", ylabel=currency.label("price"), ylim=(0, None))


def cut_of(result: Group, axes: str, currency: Unit) -> str:
    """The assets that a panel does not vary. Correlated ones move with those that it does."""
    parts = []
    for asset in range(len(axes) + 1, 4):
        if f"asset_{asset}" in result:
            prices = result[f"asset_{asset}"][near_spot(result, axes)]
            if prices.max() - prices.min() > 1e-6 * prices.max():
                return "Through the spot, as the other assets follow"
            parts.append(f"asset {asset} at {currency.after(prices.max(), 4)}")
    return ", ".join(parts).replace("asset", "Asset", 1)


def picture(result: Group, choices: Choices) -> Picture:
    currency = choices.unit("quantity")
    if "contract" in result:
        book = {"prices": Panel(partial(draw_book, result, currency))}
        return Picture("The prices of a book of options", book, [list(book)])
    name = choices.quantity_among(["value", "payoff"]) or "value"
    panels = {}
    if "asset_2" in result:
        near = near_spot(result, "xy")
        colours = Colours(choices, currency.label(name), lambda: finite_or_nan(result[name][near]))
        keys = [EXERCISE.key()] if result["exercise"][near].any() else []
        keys.append(Line2D([], [], label="spot", **SPOT))
        plane = partial(draw_plane, result, name, currency, colours)
        panels["plane"] = Panel(plane, cut_of(result, "xy", currency), (1, 1), colours, keys)
    profile = partial(draw_profile, result, name, currency, choices)
    panels["profile"] = Panel(profile, cut_of(result, "x", currency), follows=("range",))
    if "exercise_boundary" in result:
        panels["boundary"] = Panel(partial(draw_boundary, result, currency), "Exercise boundary")
    about = result.attrs
    price = f"{number(about['price'], 7)} ± {currency.after(about['price_error_estimate'], 2)}"
    payoff = about["payoff"]
    contract = payoff if payoff.replace("-", "").isalpha() else f"option on {payoff}"
    title = f"{about['exercise'].capitalize()} {contract}, worth {price}"
    return Picture(title, panels, [list(panels)])
