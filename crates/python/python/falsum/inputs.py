"""The types of the functions' arguments."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, SupportsFloat, TypeAlias, TypeVar

_T = TypeVar("_T")


class Frame(Protocol):
    """A NumPy array, a pandas or Polars frame, or a PyArrow table. Falsum depends on none of them."""

    @property
    def shape(self) -> tuple[int, ...]: ...


FilePath: TypeAlias = str | os.PathLike[str]
#: A file, or what it would hold: a dict, a list of rows, a frame, bytes, or the `Result` that made it.
Data: TypeAlias = FilePath | Mapping[Any, Any] | Iterable[Any] | Frame
Text: TypeAlias = FilePath | float
Range: TypeAlias = str | Sequence[float]
Several: TypeAlias = _T | Sequence[_T]
Named: TypeAlias = _T | Sequence[_T] | Mapping[str, _T]

#: From a ranking, best first, and the relevant ids with their grades, to a score.
Measure: TypeAlias = Callable[[list[str], dict[str, int]], SupportsFloat]
#: From a query's text to ids, best first, or `(id, score)` pairs, or `{id: score}`.
Retriever: TypeAlias = Callable[[str], Iterable[Any]]
#: From a row to its P(stop), or `None` to leave it unscored.
Critic: TypeAlias = Callable[[dict[str, Any]], SupportsFloat | None]
