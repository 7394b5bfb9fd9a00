"""Draw the picture of a halostep result file, or animate its series."""

import argparse
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from .._result_file import load
from . import animate

NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$)", re.IGNORECASE)


def end_of_range(text: str) -> float | None:
    try:
        return None if text == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is neither a number nor auto") from None


def parser_of_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="halostep-plot",
        description=__doc__,
        epilog="An unknown panel or quantity gives the list of those that the result has.",
    )
    # Before Python 3.13, argparse takes a number such as -1e-3 for an option.
    setattr(parser, "_negative_number_matcher", NEGATIVE_NUMBER)
    add = parser.add_argument
    add("result", type=Path, help="an HDF5 file that halostep wrote")
    add("-o", "--output", type=Path, help="PNG, PDF or SVG (default: RESULT.png)")
    add("--panel", metavar="NAME", help="the one panel to draw, such as xy or profile")
    add("--quantity", metavar="NAME", help="what the colours show, such as multiplier")
    add(
        "--at",
        nargs=3,
        type=float,
        metavar=("X", "Y", "Z"),
        help="the point that the slices pass through (default: amid the contact set or the cells)",
    )
    add("--slice", metavar="AXIS[=VALUE]", help="the one slice to show, such as z or z=0.5")
    add(
        "--range",
        nargs=2,
        type=end_of_range,
        metavar=("LOW", "HIGH"),
        help="the range of the quantity; either end may be auto",
    )
    add("--cmap", metavar="NAME", help="a Matplotlib colour map, such as cividis")
    add("--units", metavar="KIND=UNIT,...", help="such as length=km,time=day,quantity=mV")
    add("--title", metavar="TEXT", help="replaces the title; an empty text removes it")
    add("--size", nargs=2, type=float, metavar=("WIDTH", "HEIGHT"), help="in inches")
    add("--dpi", type=float, help="dots per inch (default: 150, or 300 in PDF and SVG)")
    add(
        "--animate",
        action="store_true",
        help="animate the series, as GIF, HTML or MP4 (default: RESULT.gif)",
    )
    add("--fps", type=float, help="the animation's frames per second (default: 10)")
    return parser


def write(path: Path, output: Path | None, is_animated: bool, choices: dict[str, Any]) -> None:
    from .picture_file import InputInTheWay, refuse_to_overwrite, with_format

    result = load(path)
    picture = output or path.with_suffix(".gif" if is_animated else ".png")
    try:
        if not output:
            refuse_to_overwrite(picture, result._whole(), path, is_named=False)
        if is_animated:
            animate(result, picture, **choices)
        else:
            result.plot(output=picture, **choices)
    except InputInTheWay as error:
        raise ValueError(f"{error} with -o") from error
    except OSError as error:
        picture = with_format(picture, "gif" if is_animated else None)
        raise ValueError(f"cannot write {picture}: {error.strerror or error}") from error


def main() -> int:
    parser = parser_of_options()
    given = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
    if "fps" in given and not given["animate"]:
        parser.error("--fps needs --animate")
    try:
        for module in ("h5py", "matplotlib.figure"):
            importlib.import_module(module)
    except ImportError as missing:
        sys.exit(f"halostep: plotting needs Python's h5py and matplotlib ({missing})")
    try:
        write(given.pop("result"), given.pop("output", None), given.pop("animate"), given)
    except ValueError as error:
        print(f"halostep: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
