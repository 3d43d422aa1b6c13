"""Running one command on Python's values."""

from collections.abc import Callable
from typing import Any

from . import _critics, _native
from ._arguments import given
from ._catalogue import arguments_of
from ._plain import library_of, name_of
from .errors import FalsumError
from .result import Result

#: Each is shown every result. The pytest plugin is one.
WATCHERS: list[Callable[[Result], None]] = []
#: The options that change what the built-in critics score.
_SCORING = (
    *("source", "candidate", "question", "patterns", "prompt", "red_prompt"),
    *("model", "precision", "nli_labels", "temperature"),
)


def call(command: str, options: dict[str, Any], cutoff: int | None = None) -> Result:
    """`cutoff` is how many ids a measure that is a function reads."""
    options = {name: value for name, value in options.items() if value is not None}
    options = {**_recorded_scoring(command, options), **options}
    if _critics.has_function(options.get("critic")):
        result = _critics.call_with_critics(_call, command, options)
    else:
        result = _call(command, options, cutoff)
    table = options.get("table")
    if isinstance(table, Result):
        result._index = table._index
    elif library_of(table) == "pandas":
        result._index = getattr(table, "index", None)
    if command == "score":
        result._scoring = {name: options[name] for name in _SCORING if name in options}
    for watcher in WATCHERS:
        watcher(result)
    return result


def _recorded_scoring(command: str, options: dict[str, Any]) -> dict[str, Any]:
    """What a result of `score` tells the commands that would read it from beside a file."""
    table = options.get("table")
    if not isinstance(table, Result) or not table._scoring or command not in ("calibrate", "route fit"):
        return {}
    named = _critics.listed(options.get("critic"))
    # A column that an earlier call scored may have had other options.
    if command == "route fit" and not all(
        name in table["critics"] for name in named if isinstance(name, str)
    ):
        return {}
    return {name: value for name, value in table._scoring.items() if name in arguments_of(command)}


def _call(command: str, options: dict[str, Any], cutoff: int | None = None) -> Result:
    arguments, measure = arguments_of(command), None
    if command == "gate" and callable(function := options.get("measure")):
        options, measure = {**options, "measure": None}, (name_of(function), cutoff, function)
    values = [(arguments[name], value) for name, value in options.items() if value is not None]
    try:
        reply = _native.run(command, [(one.name, given(one, value)) for one, value in values], measure)
    except FalsumError as error:
        cause, remedy = without_flags(error.cause, command), without_flags(error.remedy, command)
        raise type(error)(cause, remedy, error.file, error.line) from None
    return Result(command, reply)


def without_flags(text: str, command: str) -> str:
    """Says `stop_label=` where the command line says --stop-label."""
    return _native.respell(text, {one.name: f"{name}=" for name, one in arguments_of(command).items()})
