"""Other libraries' values as Python's own, without importing those libraries."""

import dataclasses
import datetime
import decimal
import enum
import numbers
import os
import uuid
from collections.abc import Mapping, Set
from typing import Any

from .errors import InputError

_PANDAS_MISSING = ("NAType", "NaTType")


def simplified(value: Any) -> Any:
    """One step from a value that JSON lacks toward one that it has."""
    if type(value).__name__ in _PANDAS_MISSING:
        return None
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if hasattr(value, "_asdict"):
        return value._asdict()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, tuple | range):
        return list(value)
    if isinstance(value, Set):
        return sorted(value, key=str)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID | datetime.timedelta):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise InputError(
        f"a value has the type {type(value).__name__}", "Give text, numbers, or lists and dicts of those."
    )


def library_of(value: object) -> str | None:
    """Whose frame or array this is."""
    modules = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((module for module in modules if module in ("numpy", "pandas", "polars", "pyarrow")), None)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def name_of(function: object) -> str:
    """What reports call a function of the user's."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")
