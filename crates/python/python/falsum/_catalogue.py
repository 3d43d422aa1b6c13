"""Each command and its arguments, as the command line defines them."""

import functools
import json
import keyword
from types import SimpleNamespace
from typing import Any, Protocol

from . import _native


class Argument(Protocol):
    """The fields of Rust's `call::Argument`."""

    name: str
    alias: str
    help: str
    kind: str
    choices: list[str]
    default: Any
    is_required: bool
    is_positional: bool
    is_list: bool
    takes_names: bool
    takes_true: bool
    is_common: bool


class Command(Protocol):
    """The fields of Rust's `call::Command`."""

    name: str
    about: str
    notes: str
    arguments: list[Argument]


def _parsed(text: str) -> Any:
    return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))


COMMANDS: dict[str, Command] = {command.name: command for command in _parsed(_native.catalogue())}


def parameter_name(argument: Argument) -> str:
    """The flag's name, unless Python reserves it: --with is `method`, and --pass is `pass_`."""
    if argument.name == "with":
        return argument.alias
    return argument.name + "_" * keyword.iskeyword(argument.name)


@functools.cache
def arguments_of(command: str) -> dict[str, Argument]:
    described = _parsed(_native.Router.describe()) if command == "Router" else COMMANDS[command]
    return {parameter_name(argument): argument for argument in described.arguments}
