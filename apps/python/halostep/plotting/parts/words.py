"""Numbers and names, as titles and messages show them."""

from collections.abc import Iterable

MAX_LISTED = 40


def escape_mathtext(text: str) -> str:
    """A dollar sign in a user's name must not start a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def power_of_ten(exponent: str) -> str:
    return rf"×$\mathdefault{{10^{{{int(exponent.replace('−', '-'))}}}}}$"


def number(value: float, digits: int = 6) -> str:
    mantissa, _, exponent = f"{value + 0.0:.{digits}g}".replace("-", "−").partition("e")
    return mantissa + (power_of_ten(exponent) if exponent else "")


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > MAX_LISTED:
        items = [*items[:3], "...", items[-1]]
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)
