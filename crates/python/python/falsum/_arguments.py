"""Python's values as the arguments of a call."""

import contextlib
import importlib
import io
import json
from collections.abc import KeysView, Mapping, Set
from pathlib import Path
from typing import Any

from . import _native
from ._catalogue import Argument
from ._native import Given
from ._plain import by_label, hits_of_series, is_path, is_series, key_text, library_of, simplified
from ._tables import to_table
from .errors import InputError, UsageError
from .result import Result

#: The member of each report that another command reads as a file.
_DOCUMENTS = {
    "calibrate": "recalibration",
    "ledger certify": "certificate",
    "lock": "lock",
    "route fit": "policy",
}


def given(argument: Argument, value: Any) -> Given:
    if argument.kind in ("run", "qrels") and argument.takes_names:
        return _systems(argument, list(value) if argument.is_list and isinstance(value, tuple) else [value])
    if argument.kind not in ("file", "table", "qrels", "path"):
        if callable(value):
            raise UsageError(f"`{argument.name}` can't be a function here", _remedy_for_function(argument))
        return Given.plain(value)
    if argument.takes_names and isinstance(value, Mapping):
        return Given.named([(str(name), _one(argument, item)) for name, item in value.items()])
    if argument.is_list and isinstance(value, list | tuple):
        return Given.several([_one(argument, item) for item in value])
    return _one(argument, value)


def _remedy_for_function(argument: Argument) -> str:
    if argument.name == "measure":
        return "Only `gate` takes one. Score each query with it, and give those to `compare(scores=...)`."
    if argument.name == "with" or argument.kind == "run":
        return "Make its run with `falsum.run_retriever`."
    return f"{argument.help}."


def _is_several(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_system, value))


def _is_system(value: Any) -> bool:
    """Whether this is a whole run, and not one query's hits."""
    if isinstance(value, Mapping) and not isinstance(value, Result):
        # A log's row has a list too, but beside its query.
        held = [hits for hits in value.values() if hits is not None]
        return bool(held) and all(map(_holds_several, held))
    if is_series(value):
        return _is_by_query(value) or value.index.nlevels > 1
    return is_path(value) or isinstance(value, Result) or callable(value) or _rank(value) == 2


def _holds_several(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple | Set) or _rank(value) > 0


def _is_by_query(series: Any) -> bool:
    """As `groupby(query)[document].agg(list)` gives."""
    return len(series) > 0 and _holds_several(series.iloc[0])


def _rank(value: Any) -> int:
    return len(getattr(value, "shape", ()))


def _has_names(value: Any) -> bool:
    """Tells `{name: run}` from `{query: hits}`. Of a large run, the first query settles it."""
    if not isinstance(value, Mapping) or isinstance(value, Result):
        return False
    return _is_system(next((item for item in value.values() if not isinstance(item, dict) or item), None))


def _systems(argument: Argument, values: list[Any]) -> Given:
    values = [item for value in values for item in (value if _is_several(value) and value else [value])]
    if not any(map(_has_names, values)):
        systems = [_one(argument, value) for value in values]
        return systems[0] if len(systems) == 1 and not argument.is_list else Given.several(systems)
    named: list[tuple[Any, Any]] = []
    for value in values:
        name = Path(value).stem if is_path(value) else f"{argument.kind} {len(named) + 1}"
        named += value.items() if _has_names(value) else [(name, value)]
    return Given.named([(str(name), _one(argument, value)) for name, value in named])


def _one(argument: Argument, value: Any) -> Given:
    if isinstance(value, str):
        return Given.plain(value)
    if is_path(value):
        return Given.path(value)
    if argument.kind == "path":
        return Given.plain(value)
    if callable(value):
        raise UsageError(f"`{argument.name}` can't be a function", _remedy_for_function(argument))
    if isinstance(value, bytes):
        return Given.content(value)
    if argument.name in ("patterns", "doc_ids", "query_ids"):
        return Given.content("\n".join(map(str, value)).encode())
    if argument.name.endswith("_embeddings"):
        return Given.content(_as_npy(value))
    if argument.kind in ("run", "qrels"):
        return _rankings(argument, value)
    if argument.kind == "file" and (
        isinstance(value, Mapping) or argument.name == "join" and _rank(value) == 1
    ):
        return _document(value)
    return Given.table(to_table(value, argument.name))


def _as_npy(vectors: Any) -> bytes:
    numpy, saved = importlib.import_module("numpy"), io.BytesIO()
    matrix = vectors.to_numpy() if isinstance(vectors, Result) else vectors
    numpy.save(saved, numpy.asarray(matrix, dtype="<f4"))
    return saved.getvalue()


def _rankings(argument: Argument, value: Any) -> Given:
    if isinstance(value, Result):
        value = value.to_run()
    if is_series(value):
        value = _of_series(value, argument)
    if library_of(value) == "numpy" and not value.dtype.names:
        value = _by_position(value, argument.name)
    if not isinstance(value, Mapping):
        return Given.table(to_table(value, argument.name))
    if argument.kind == "run":
        # pytrec_eval's shape goes straight across. Any other is read as its JSON would be.
        with contextlib.suppress(TypeError):
            return Given.run(_native.Run(dict(value)))
    # Ids beside scores are a frame's columns, and not its queries.
    if all(map(is_series, value.values())) and len({cells.dtype.kind == "f" for cells in value.values()}) > 1:
        return Given.table(to_table(value, argument.name))
    return Given.plain({query: _hits(hits, argument) for query, hits in value.items()})


def _of_series(series: Any, argument: Argument) -> Any:
    if _is_by_query(series):
        return by_label(series, argument.name)
    if series.index.nlevels != 2:
        remedy = "Index it by query and document, or give a frame."
        raise InputError("a series doesn't say whose documents it holds", remedy, f"<{argument.name}>")
    value = "score" if argument.kind == "run" else "relevance"
    return series.rename_axis(["query_id", "doc_id"]).to_frame(value)


def _hits(hits: Any, argument: Argument) -> Any:
    if argument.kind == "run" and isinstance(hits, set | frozenset) and len(hits) > 1:
        raise InputError("a ranking is a set, which has no order", "Give a list, best first.", "<run>")
    if isinstance(hits, KeysView):
        return list(hits)
    if argument.kind == "run" and isinstance(hits, list) and _are_scored_pairs(hits):
        return dict(hits)
    return hits_of_series(hits, argument.name) if is_series(hits) else hits


def _are_scored_pairs(hits: list[Any]) -> bool:
    """`(id, score)` tuples go by their scores, as a retriever's do: a dict's items come in no order."""
    return (
        all(
            isinstance(hit, tuple)
            and len(hit) == 2
            and isinstance(hit[0], str | int)
            and isinstance(hit[1], float)
            for hit in hits
        )
        and len(dict(hits)) == len(hits) > 0
    )


def _by_position(array: Any, name: str) -> dict[int, list[Any]]:
    """Row i holds the ids of query i. FAISS pads a short row with -1."""
    if array.dtype.kind not in "iuUO" or array.ndim not in (1, 2):
        remedy = "Give one row of ids a query, such as `np.argsort(-scores)[:, :k]`."
        raise InputError(f"the array holds {array.dtype}, in the shape {array.shape}", remedy, f"<{name}>")
    rows = (array[:, None] if array.ndim == 1 else array).tolist()
    return {query: [id for id in row if id != -1] for query, row in enumerate(rows)}


def _document(value: Any) -> Given:
    # An anchor's report is the anchor.
    if isinstance(value, Result) and value.command != "ledger anchor":
        command, value = value.command, value.get(_DOCUMENTS.get(value.command, ""))
        if value is None:
            lacking = "`recalibrate`" if command == "calibrate" else "an `output`, and give that path"
            remedy = f"Print it. If it passed, call it with {lacking}."
            raise UsageError(f"this result of `{command}` holds no file", remedy)
    if not hasattr(value, "items"):
        raise InputError("scores to join have no ids", "Give {id: score}, or a pandas series.")
    # Python's own JSON keeps NaN, which the probes must see.
    members = {key_text(key): member for key, member in value.items()}
    if len(members) < len(value):
        raise InputError("an id is given twice", "Give each id one value.")
    return Given.content(json.dumps(members, default=simplified, indent=0).encode())
