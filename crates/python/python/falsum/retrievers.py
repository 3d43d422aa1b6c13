"""Retrievers that are Python functions."""

import numbers
import warnings
from typing import Any

from . import _native
from ._plain import hits_of_series, is_path, is_series, library_of, name_of, simplified
from ._tables import to_table
from .errors import InputError
from .inputs import Data, Retriever

_SHAPES = "Return ids, best first, or (id, score) pairs, or {id: score}."


def run_retriever(
    retriever: Retriever,
    queries: Data,
    *,
    split: str | None = None,
    query_column: str | None = None,
    query_text_column: str | None = None,
) -> dict[str, dict[str, float]]:
    """Ask a function each query, and give its run, which `eval`, `gate` and `compare` take.

    Args:
        retriever: From a query's text to ids, best first, or `(id, score)` pairs, or `{id: score}`.
            Without scores, a document's score is minus its rank.
        queries: `{id: text}`, a list of texts, a table, a BEIR folder or a name from `data_list`.
        split: Ask the queries that this split of a folder judges. The default is `test`.
        query_column: The column of ids. Without one, a query's text is its id.
        query_text_column: The column of text.
    """
    source: Any = queries if is_path(queries) else to_table(queries, "queries")
    texts, doubts = _native.read_queries(source, split, (query_column, query_text_column))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return {id: _hits(retriever(text), f"for the query `{id}`, `{name_of(retriever)}`") for id, text in texts}


def _neighbours(array: Any, who: str) -> list[int]:
    """FAISS answers one query with a matrix of one row, which it pads with -1."""
    if array.shape not in ((array.size,), (1, array.size)):
        raise InputError(f"{who} gave an array in the shape {array.shape}", _SHAPES)
    return [id for id in array.ravel().tolist() if id != -1]


def _hits(found: Any, who: str) -> dict[str, float]:
    if isinstance(found, str | bytes | set | frozenset) or not hasattr(found, "__iter__"):
        raise InputError(f"{who} gave a {type(found).__name__}", _SHAPES)
    if is_series(found):
        found = hits_of_series(found, "run")
    elif library_of(found) == "numpy" and found.dtype.kind in "iu":
        found = _neighbours(found, who)
    if hasattr(found, "items"):
        found = found.items()
    hits: dict[str, float] = {}
    for rank, hit in enumerate(simplified(found) if hasattr(found, "tolist") else found, 1):
        id, score = hit if isinstance(hit, tuple | list) and len(hit) == 2 else (hit, -rank)
        if not isinstance(id, str | numbers.Integral) or not hasattr(score, "__float__"):
            raise InputError(f"{who} gave a hit that is neither an id nor an id and a score", _SHAPES)
        if str(id) in hits:
            raise InputError(f"{who} gave `{id}` twice", "Keep the better one.")
        hits[str(id)] = float(score)
    return hits
