"""A function for each command, made from the command line's own definition so that the two can't differ."""

import difflib
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from ._call import call, without_flags
from ._catalogue import COMMANDS, arguments_of
from .result import Result

_FUNCTION_OR_COLUMN = "A function of a row is a critic too, alone, in a list or as {name: function}"
#: What only Python can give.
_MORE_HELP = {
    ("gate", "measure"): "Or a function of the ranking and {relevant id: grade}",
    ("route apply", "critic"): "The policy's critics that are functions. Each gets the rows that reach it",
    **{
        (name, "critic"): _FUNCTION_OR_COLUMN
        for name in ("score", "calibrate", "route fit", "estimate", "tune")
    },
}


def functions() -> dict[str, Callable[..., Result]]:
    return {function.__name__: function for function in map(_function, COMMANDS)}


def parameters_of(command: str) -> list[Parameter]:
    parameters: list[Parameter] = []
    for name, argument in arguments_of(command).items():
        default = Parameter.empty if argument.is_required else argument.default
        if not argument.is_positional or parameters and parameters[-1].kind >= Parameter.VAR_POSITIONAL:
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default))
        elif argument.is_list:
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL))
        else:
            parameters.append(Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    if command == "route apply":
        parameters.append(Parameter("critic", Parameter.KEYWORD_ONLY, default=None))
    return parameters


def _documentation(command: str) -> str:
    about, arguments = COMMANDS[command], arguments_of(command)
    lines = [f"{about.about}.", "", *([about.notes, ""] if about.notes else []), "Args:"]
    for name in (parameter.name for parameter in parameters_of(command)):
        parts = [arguments[name].help if name in arguments else "", _MORE_HELP.get((command, name), "")]
        if name in arguments and arguments[name].choices:
            parts.append("One of " + ", ".join(arguments[name].choices))
        lines.append(f"    {name}: {without_flags('. '.join(filter(None, parts)), command)}.")
    return "\n".join(lines)


def _function(command: str) -> Callable[..., Result]:
    signature = Signature(parameters_of(command), return_annotation=Result)

    def function(*positional: Any, **options: Any) -> Result:
        called = f"{function.__name__}()"
        for name in options.keys() - signature.parameters:
            nearest = difflib.get_close_matches(name, signature.parameters, 1)
            hint = f". Did you mean {nearest[0]!r}?" if nearest else ""
            raise TypeError(f"{called} got an unexpected keyword argument {name!r}{hint}")
        try:
            bound = signature.bind_partial(*positional).arguments
        except TypeError as error:
            raise TypeError(f"{called} got {error}") from None
        for name in bound.keys() & options.keys():
            raise TypeError(f"{called} got multiple values for argument {name!r}")
        return call(command, {**bound, **options})

    function.__name__ = function.__qualname__ = command.replace(" ", "_").replace("-", "_")
    function.__module__, function.__doc__ = "falsum.commands", _documentation(command)
    function.__dict__["__signature__"] = signature
    return function
