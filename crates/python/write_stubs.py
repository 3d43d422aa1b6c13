"""Writes `commands.pyi` from the installed package's functions. `make python-stubs` runs it."""

import textwrap
from inspect import Parameter
from pathlib import Path

from falsum._catalogue import COMMANDS, Argument, arguments_of
from falsum._functions import parameters_of

STUBS = Path(__file__).parent / "python" / "falsum" / "commands.pyi"
WIDTH = 110
HEAD = """\
# Written by `make python-stubs`, from the command line's own definition.
# fmt: off
from typing import Literal, TypedDict

from typing_extensions import Unpack

from .inputs import Critic, Data, FilePath, Measure, Named, Range, Several, Text
from .result import Result
"""
TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "Text",
    "range": "Range",
    "path": "FilePath",
}


def annotation(command: str, parameter: Parameter, argument: Argument | None) -> str:
    if argument is None or argument.name == "critic":
        return "Named[str | Critic]" + (" | None" if parameter.default is None else "")
    kind = TYPES.get(argument.kind, "Data")
    if argument.choices:
        kind = "Literal[{}]".format(", ".join(f'"{choice}"' for choice in argument.choices))
    if argument.is_list and kind != "Data" and parameter.kind != Parameter.VAR_POSITIONAL:
        kind = f"{'Named' if argument.takes_names else 'Several'}[{kind}]"
    elif argument.takes_names and kind != "Data":
        kind = f"Named[{kind}]"
    others = {
        "Measure": (command, argument.name) == ("gate", "measure"),
        "bool": argument.takes_true,
        "None": parameter.default is None,
    }
    return " | ".join([kind, *(other for other, applies in others.items() if applies)])


def stub(command: str) -> str:
    arguments = arguments_of(command)
    parts: list[str] = []
    for parameter in parameters_of(command):
        argument = arguments.get(parameter.name)
        if argument and argument.is_common:
            continue
        if parameter.kind == Parameter.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        star = "*" if parameter.kind == Parameter.VAR_POSITIONAL else ""
        default = "" if parameter.default is Parameter.empty else " = ..."
        parts.append(f"{star}{parameter.name}: {annotation(command, parameter, argument)}{default}")
    lines = [f"def {command.replace(' ', '_').replace('-', '_')}("]
    for part in [*parts, "**common: Unpack[_Common]"]:
        if len(lines) == 1 or len(lines[-1]) + len(part) + 2 > WIDTH:
            lines.append("   ")
        lines[-1] += f" {part},"
    about = textwrap.fill(
        f'"""{COMMANDS[command].about}."""', WIDTH, initial_indent="    ", subsequent_indent="    "
    )
    return "\n".join([*lines, ") -> Result:", about, ""])


def stubs() -> str:
    arguments = arguments_of("gate")
    common = [
        f"    {parameter.name}: {annotation('', parameter, arguments[parameter.name])}\n"
        for parameter in parameters_of("gate")
        if arguments[parameter.name].is_common
    ]
    return "\n".join(
        [HEAD, "class _Common(TypedDict, total=False):\n" + "".join(common), *map(stub, COMMANDS)]
    )


if __name__ == "__main__":
    STUBS.write_text(stubs(), encoding="utf-8")
