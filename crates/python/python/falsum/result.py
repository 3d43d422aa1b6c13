"""What a command gives back."""

from __future__ import annotations

import contextlib
import copy
import importlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from . import _native
from ._notebook import fragment
from .errors import BlockedError, CheckFailed, UsageError

Format = Literal["text", "json", "markdown", "latex", "csv", "html", "trec", "shields", "svg"]

_MAKE_RUNS = ("retrieve", "rerank", "fuse")


class Finding(NamedTuple):
    """Something that a command noticed. `level` is OK, INFO, WARN, BLOCKED or FAIL."""

    level: str
    code: str
    message: str


@dataclass(frozen=True)
class Saved:
    """A native reply as plain data, which is what pickles."""

    _outcome: tuple[str, int]
    _report: dict[str, Any]
    _tables: list[dict[str, Any]]
    _texts: dict[str, str]
    _product: Any

    def outcome(self) -> tuple[str, int]:
        return self._outcome

    def report(self) -> dict[str, Any]:
        return copy.deepcopy(self._report)

    def tables(self) -> list[dict[str, Any]]:
        return self._tables

    def render(self, format: str) -> str:
        if format not in self._texts:
            raise UsageError(f"this result has no {format} format", f"Choose from {', '.join(self._texts)}.")
        return self._texts[format]

    def product(self) -> Any:
        return copy.deepcopy(self._product)


class Result(Mapping[str, Any]):
    """A command's report: the mapping that `--json` prints, whose keys are attributes too.

    It is true only if it passed, so `assert falsum.gate(qrels, run)` means what it says.

    Attributes:
        command: As it is typed, such as `route fit`.
        outcome: DONE, FAIL, INCONCLUSIVE, BLOCKED, DRIFT, REFUSED or UNEXPECTED.
        exit_code: The one that the command line would give.
    """

    def __init__(self, command: str, reply: _native.Reply | Saved) -> None:
        self.command, self._reply = command, reply
        self.outcome, self.exit_code = reply.outcome()
        #: The index of the pandas frame whose rows this scored.
        self._index: Any = None
        #: The options that `score` ran its critics with, which a table in memory has no file to record.
        self._scoring: dict[str, Any] = {}

    @cached_property
    def _report(self) -> dict[str, Any]:
        return self._reply.report()

    def __getitem__(self, key: str) -> Any:
        return self._report[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._report)

    def __len__(self) -> int:
        return len(self._report)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._report:
            raise AttributeError(f"a result of {self.command} has no {name!r}, only {', '.join(self)}")
        return self._report[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    @property
    def findings(self) -> list[Finding]:
        """What the command noticed."""
        return [Finding(found["level"], found["code"], found["message"]) for found in self["findings"]]

    @property
    def failures(self) -> list[str]:
        """Why it didn't pass: an exit code other than 0, a FAIL finding, or a regression.

        A regression is a run that `compare` calls WORSE than the baseline, unless `require` set the bar.
        """
        failures = [f"{self.command} ended in {self.outcome}."] if self.exit_code else []
        failures += [finding.message for finding in self.findings if finding.level == "FAIL"]
        if self.command == "compare" and not (self.get("require") or self["all_pairs"]):
            # In a suite, only the macro averages count. One that lacks a run has no verdict.
            for pair in (pair for pair in self["comparisons"] if pair.get("collection") is None):
                if "verdict" not in pair:
                    failures.append("{run} against {baseline} lacks a run.".format_map(pair))
                elif pair["verdict"] == "WORSE":
                    failures.append("{run} is WORSE than {baseline} on {measure}.".format_map(pair))
        return failures

    def __bool__(self) -> bool:
        return not self.failures

    def check(self) -> Result:
        """Gives the result back if it passed, and otherwise raises `CheckFailed` with the report."""
        __tracebackhide__ = True
        if failures := self.failures:
            raise CheckFailed("\n".join([*failures, "", str(self)]))
        return self

    def render(self, format: Format) -> str:
        """The report as `--format` prints it, or as the page that `--html` writes."""
        return self._reply.render(format)

    def __repr__(self) -> str:
        return self.render("text").rstrip()

    def _repr_html_(self) -> str | None:
        with contextlib.suppress(UsageError):
            return fragment(self.render("html"))
        return None

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(repr(self))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._reply.report()

    def to_columns(self, table: int | None = None) -> dict[str, list[Any]]:
        """The table or the run that the command made, or else the one that `--format csv` prints.

        `table` chooses one of the report's tables instead, counting from 0. That one is 0.
        """
        made = self._product() if table is None else None
        if isinstance(made, tuple):
            return {"embedding": list(self.to_numpy())}
        if made is not None and self.command in _MAKE_RUNS:
            hits = [(query, *hit) for query, scores in made.items() for hit in scores.items()]
            return _by_column(["query_id", "doc_id", "score"], hits)
        if made is not None:
            return dict(made)
        tables = self._reply.tables()
        if not -len(tables) <= (table or 0) < len(tables):
            raise UsageError(f"this result has {len(tables)} tables", "Use `to_dict()`.")
        return _by_column(tables[table or 0]["columns"], tables[table or 0]["rows"])

    def to_pandas(self, table: int | None = None) -> Any:
        """`to_columns` as a pandas frame. Rows that came from one keep its index."""
        columns = self.to_columns(table)
        index = self._index if table is None and self._reply.product() is not None else None
        for level in [] if index is None else index.names:
            columns.pop(level, None)
        return _imported("pandas").DataFrame(columns, index=index)

    def to_polars(self, table: int | None = None) -> Any:
        """`to_columns` as a Polars frame."""
        return _imported("polars").DataFrame(self.to_columns(table), strict=False)

    def to_run(self) -> dict[str, dict[str, float]]:
        """The run of `retrieve`, `rerank` or `fuse`, as pytrec_eval and BEIR take it."""
        if self.command not in _MAKE_RUNS:
            raise UsageError(f"`{self.command}` makes no run", "Give a result of `retrieve`.")
        return dict(self._product())

    def to_numpy(self) -> Any:
        """The vectors of `embed`, as a float32 matrix with one row a text."""
        made = self._product()
        if not isinstance(made, tuple):
            raise UsageError("this result holds no vectors", "Call `embed` without an `output`.")
        return _imported("numpy").frombuffer(bytearray(made[1]), "<f4").reshape(-1, made[0])

    def _product(self) -> Any:
        made = self._reply.product()
        if isinstance(made, _native.Table):
            return made.columns()
        return made.scores() if isinstance(made, _native.Run) else made

    def __reduce__(self) -> tuple[Any, ...]:
        texts = {}
        for format in get_args(Format):
            with contextlib.suppress(UsageError):
                texts[format] = self.render(format)
        saved = Saved(self._reply.outcome(), self._report, self._reply.tables(), texts, self._product())
        return Result, (self.command, saved), {"_index": self._index}


def _by_column(names: list[str], rows: list[Any]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for place, name in enumerate(names):
        columns[f"{name} {place}" if name in columns else name] = [row[place] for row in rows]
    return columns


def _imported(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise BlockedError(f"{package} isn't installed", f"Run `pip install {package}`.") from error
