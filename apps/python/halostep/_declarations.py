"""The commands and their options, as the program declares them, in Python's terms.

The build runs this module to write the type stubs, so it needs only the standard library.
"""

import keyword
import re
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# The alias in _types.py of each kind of data, and what can stand for its file.
KINDS_OF_DATA = {
    "grid_array": ("Data", "an array"),
    "face_array": ("FaceData", "a mapping from faces to their data"),
    "array": ("Data", "an array"),
    "column_table": ("Table", "a mapping of columns, a DataFrame, an array or a result"),
    "config_text": ("File", "the file's content"),
    "image": ("Image", "an array"),
    "matrix": ("Matrix", "a sparse or dense array"),
    "mesh": ("Mesh", "a pair of arrays (points, triangles)"),
}
TYPES_OF_TEXT = {
    "flag": "bool",
    "number": "float | str",
    "integer": "float | str",  # as on the command line, 1e6 is a whole number
    "numbers": "Numbers",
    "path": "File",
    "word": "str",
    "text": "Text",
}
FLAG = re.compile(r'(?<![\w"/-])--([a-z]+(?:-[a-z]+)*)( (?!--)[\w-]+)?')
VALUE = re.compile(r"-?(\d|inf$)|[A-Z]|file$")
WIDTH = 96


@dataclass
class Option:
    """The members are those of OptionRecord, in apps/options/option.hpp."""

    name: str
    value_name: str
    default_text: str
    help: str
    form: str
    separator: str
    memory_kind: str
    is_positional: bool
    is_repeatable: bool

    @cached_property
    def keyword(self) -> str:
        word = self.name.replace("-", "_")
        return word + "_" if keyword.iskeyword(word) else word

    @property
    def default(self) -> Any:
        if self.form == "flag":
            return False
        try:
            numbers = [float(item) for item in self.default_text.split(",")]
        except ValueError:
            return self.default_text or None
        plain = [int(number) if number.is_integer() else number for number in numbers]
        return plain[0] if len(plain) == 1 else tuple(plain)

    @property
    def words(self) -> list[str]:
        """Those that it chooses from, if its help lists them."""
        return self.value_name.split("|") if self.form == "word" and "|" in self.value_name else []

    @property
    def annotation(self) -> str:
        single, _ = KINDS_OF_DATA.get(self.memory_kind, (TYPES_OF_TEXT[self.form], ""))
        if self.words:
            single = f"Literal[{', '.join(map(repr, self.words))}]"
        return single + (f" | Sequence[{single}]" if self.is_repeatable else "") + " | None"


@dataclass
class Parameter:
    name: str
    annotation: str
    default: Any
    help: str
    is_positional: bool = False


# The keywords that every function has, besides its command's options.
COMMON_PARAMETERS = [
    Parameter("comm", "Comm | None", None, "an mpi4py communicator, whose ranks solve together"),
    Parameter(
        "arrays",
        "Literal['numpy', 'cupy', 'torch'] | None",
        None,
        "the library of the result's arrays; the last two keep them on the GPU (default: that of "
        "an input on the GPU, or else numpy)",
    ),
]


@dataclass
class Command:
    name: str
    purpose: str
    description: str
    options: list[Option]

    @classmethod
    def of(cls, name: str, purpose: str, description: str, options: list[Any]) -> "Command":
        return cls(name, purpose, description, [Option(**option) for option in options])

    @cached_property
    def by_keyword(self) -> dict[str, Option]:
        return {option.keyword: option for option in self.options}

    @cached_property
    def positional(self) -> Option | None:
        return next((option for option in self.options if option.is_positional), None)

    @property
    def takes_many(self) -> bool:
        return self.positional is not None and self.positional.is_repeatable

    def with_keywords(self, text: str) -> str:
        """A message or a help text, with --flag as its keyword, and --flag 5 as keyword=5."""

        def reworded(found: re.Match[str]) -> str:
            flag, rest = found[1], found[2] or ""
            option = next((each for each in self.options if each.name == flag), None)
            if option is None:
                return found[0]
            word = rest[1:]
            has_value = option.form != "flag" and (VALUE.match(word) or word in option.words)
            return option.keyword + (f"={word}" if has_value else rest)

        return FLAG.sub(reworded, text)

    def parameters(self) -> list[Parameter]:
        """The positional one, if any, comes first."""
        own = [
            Parameter(
                option.keyword,
                option.annotation,
                option.default,
                self.help_of(option),
                option.is_positional,
            )
            for option in sorted(self.options, key=lambda option: not option.is_positional)
        ]
        return own + COMMON_PARAMETERS

    def help_of(self, option: Option) -> str:
        text = self.with_keywords(option.help)
        if option.is_positional:  # its help is about config files, where it needs its name
            text = "the input that is described above"
        if option.default_text:
            text += f" (default: {option.default_text})"
        if option.memory_kind in KINDS_OF_DATA:
            text += f". It may also be {KINDS_OF_DATA[option.memory_kind][1]}."
        return f"{option.value_name}: {text}" if option.value_name and not option.words else text

    def docstring(self) -> str:
        about = self.description.partition("\nExample")[0].strip("\n")
        lines = [f"{self.purpose}.", "", *([self.with_keywords(about), ""] if about else [])]
        lines += ["Parameters", "----------"]
        for parameter in self.parameters():
            lines.append(f"{parameter.name} : {parameter.annotation.removesuffix(' | None')}")
            lines.append(textwrap.indent(textwrap.fill(parameter.help, WIDTH - 4), "    "))
        lines += ["", "Returns", "-------", "Result", "    The datasets and the summary."]
        return "\n".join(lines) + "\n"
