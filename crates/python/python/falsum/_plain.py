"""Other libraries' values as Python's own, without importing those libraries."""

import dataclasses
import datetime
import decimal
import enum
import math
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


def is_missing(value: object) -> bool:
    return (
        value is None
        or type(value).__name__ in _PANDAS_MISSING
        or isinstance(value, float)
        and math.isnan(value)
    )


def key_text(key: Any) -> str:
    """A dict's key, spelt as it would be in a table's cell: 7.0 is the id 7, and so is b"7"."""
    if isinstance(key, str):
        return str.__str__(key)
    if is_missing(key):
        raise InputError("a dict has None or NaN as a key", "Give every entry an id.")
    if isinstance(key, float) and key.is_integer():
        return str(int(key))
    return str(key) if type(key) in (int, float, bool) or isinstance(key, tuple) else key_text(_simpler(key))


def _simpler(key: Any) -> Any:
    try:
        simpler = simplified(key)
    except InputError:
        return str(key)
    return simpler if isinstance(simpler, str | int | float | None) else str(key)


def is_series(value: Any) -> bool:
    return library_of(value) == "pandas" and hasattr(value, "items") and value.ndim == 1


def by_label(series: Any, name: str) -> dict[Any, Any]:
    cells = dict(series.items())
    if len(cells) < len(series):
        raise InputError("a series has one label twice", "Give a frame, or lists.", f"<{name}>")
    return cells


def hits_of_series(series: Any, name: str) -> dict[Any, Any] | list[Any]:
    """One query's pandas series holds either ids in order, or a number for each id in its index."""
    kind, index = series.dtype.kind, series.index
    has_numbered_rows = index.dtype.kind in "iu"
    if kind in "fb" or kind in "iu" and not has_numbered_rows and index.is_unique:
        return by_label(series, name)
    if kind not in "iu" or has_numbered_rows and index.name is None:
        return list(series.tolist())
    remedy = "Give its `to_dict()` for scores or grades, or its `tolist()` for ids."
    raise InputError("a series of whole numbers could hold either ids or their scores", remedy, f"<{name}>")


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
