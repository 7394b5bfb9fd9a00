"""The picture of an option: its value near the spot, and where to exercise it."""

from functools import partial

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
        style = {"color": HIGHLIGHT_COLOUR, "alpha": 0.15, "linewidth": 0, "label": "exercise"}
        height = axes.get_xaxis_transform()
        axes.fill_between(price, 0, 1, where=exercised, transform=height, **style)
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
    name = choices.quantity_among(["value", "payoff"]) or "value"
    currency = choices.unit("quantity")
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
    about = result.attrs
    price = f"{number(about['price'], 7)} ± {currency.after(about['price_error_estimate'], 2)}"
    title = f"{about['exercise'].capitalize()} {about['payoff']}, worth {price}"
    return Picture(title, panels, [list(panels)])
