"""Frames, arrays, dicts and lists as tables."""

from collections.abc import Iterable, KeysView, Mapping, Set
from typing import Any

from . import _native
from ._plain import by_label, is_missing, is_path, is_series, library_of, simplified
from .errors import InputError
from .result import Result

Columns = list[tuple[str, list[Any]]]

_SHAPES = "Give a path, a frame, a dict of columns or a list of dicts."


def to_table(value: Any, name: str) -> _native.Table:
    """`name` is the argument's, which messages call the table."""
    if isinstance(value, _native.Table):
        return value
    table = _native.Table(f"<{name}>")
    columns = _columns(value, name)
    if len(dict(columns)) < len(columns):
        raise InputError("two columns have one name", "Rename one.", f"<{name}>")
    return table.with_columns(columns)


def read_table(value: Any, options: Mapping[str, Any]) -> _native.Table:
    """The same, but a file is read now, by a call's `rows`, `sheet` and `header`."""
    if not is_path(value):
        return to_table(value, "table")
    header = False if options.get("no_header") else options.get("header") or None
    return _native.Table.read(value, options.get("rows"), options.get("sheet"), header)


def _columns(value: Any, name: str) -> Columns:
    if isinstance(value, Result):
        return list(value.to_columns().items())
    if library := library_of(value):
        return _of_frame(value, library, name)
    if isinstance(value, Mapping):
        return _of_mapping(value, name)
    if isinstance(value, Set) and not isinstance(value, KeysView):
        # Python orders a set anew in each process, and a seed must give one result.
        return _of_rows(simplified(value), name)
    if isinstance(value, Iterable):
        return _of_rows(list(value), name)
    raise InputError(f"this is a {type(value).__name__}, and no table", _SHAPES, f"<{name}>")


def _of_frame(frame: Any, library: str, name: str) -> Columns:
    match library, type(frame).__name__:
        case "polars", "LazyFrame":
            return _of_frame(frame.collect(), library, name)
        case "polars", "DataFrame":
            return list(frame.to_dict(as_series=False).items())
        case "pyarrow", "Table" | "RecordBatch":
            return [
                (key, cells.to_pylist()) for key, cells in zip(frame.column_names, frame.columns, strict=True)
            ]
        case "pandas", _ if frame.ndim == 2:
            named = [level for level in frame.index.names if level is not None and level not in frame.columns]
            levels = [(str(level), frame.index.get_level_values(level).tolist()) for level in named]
            return levels + [(str(key), column.tolist()) for key, column in frame.items()]
        case "pandas", "Series" if name in ("corpus", "queries") and _has_ids(frame):
            return _of_mapping(by_label(frame, name), name)
        case "numpy", _ if frame.dtype.names:
            return [(field, frame[field].tolist()) for field in frame.dtype.names]
        case "numpy", _ if frame.ndim == 2:
            return [(str(number), column) for number, column in enumerate(frame.T.tolist(), 1)]
    return _of_rows(_cells(frame, name), name)


def _has_ids(series: Any) -> bool:
    return series.index.name is not None or series.index.dtype.kind not in "iu"


def _of_mapping(mapping: Mapping[Any, Any], name: str) -> Columns:
    values = list(mapping.values())
    if values and all(isinstance(value, str) for value in values):
        return [("_id", list(mapping)), ("text", values)]
    if values and all(isinstance(value, Mapping) or is_series(value) for value in values):
        # BEIR's corpus is {id: {column: cell}}. Scores and pandas' dicts are {column: {id: cell}}.
        if (
            name != "scores"
            and all(isinstance(key, str) for key in dict(values[0]))
            and not is_series(values[0])
        ):
            return [("_id", list(mapping)), *_of_rows(values, name)]
        columns = [by_label(value, name) for value in values]
        ids = list({key: None for column in columns for key in column})
        cells = [
            (str(key), [column.get(id) for id in ids]) for key, column in zip(mapping, columns, strict=True)
        ]
        return [("query_id", ids), *cells] if name == "scores" else cells
    return [(str(key), _cells(value, name)) for key, value in mapping.items()]


def _cells(column: Any, name: str) -> list[Any]:
    cells = simplified(column) if library_of(column) else column
    if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
        raise InputError(f"a column is a {type(cells).__name__}, and no list", _SHAPES, f"<{name}>")
    return list(cells)


def _of_rows(rows: list[Any], name: str) -> Columns:
    if rows and all(isinstance(row, str | int) or is_missing(row) for row in rows):
        return [("text", rows)]
    records: list[Any] = [
        row if isinstance(row, dict | str | float | list) else simplified(row) for row in rows
    ]
    if records and all(isinstance(record, int) for record in records):
        return [("text", records)]
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f"row {number} has no names for its values", _SHAPES, f"<{name}>")
    keys = {key: None for record in records for key in record}
    return [(str(key), [record.get(key) for record in records]) for key in keys]
