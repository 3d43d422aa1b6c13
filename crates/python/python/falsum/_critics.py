"""Critics that are Python functions. Each becomes a column, which the commands read like any other."""

import json
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._plain import is_missing, is_path, name_of, simplified
from ._tables import read_table
from .errors import InputError, UsageError
from .inputs import Critic
from .result import Result, Saved

Options = dict[str, Any]
Call = Callable[[str, Options], Result]

#: They have done their work once the table is in memory.
_READING = ("rows", "sheet", "header", "no_header")


def has_function(critic: Any) -> bool:
    return any(callable(item) or isinstance(item, Mapping) for item in listed(critic))


def listed(critic: Any) -> Sequence[Any]:
    return critic if isinstance(critic, list | tuple) else [critic]


def call_with_critics(call: Call, command: str, options: Options) -> Result:
    critics = _named(options["critic"])
    functions = {name: critic for name, critic in critics.items() if callable(critic)}
    if options.get("table") is None:
        raise UsageError(f"{command} needs `table`", "Give the rows for the critics to score.")
    table = read_table(options["table"], options)
    options = {name: value for name, value in options.items() if name not in (*_READING, "critic")}
    columns = table.columns()
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    taken = [name for name in functions if name.lower() in map(str.lower, columns)]
    if taken and not options.get("replace"):
        raise InputError(f"the table already has a column `{taken[0]}`", "Give the function another name.")
    if options.get("output") is not None and command in ("score", "route apply"):
        table.check_output(options["output"])
    if command == "route apply":
        return call(command, {**options, "table": _along_route(call, table, rows, functions, options)})

    scores = {name: _scores(name, function, rows, range(len(rows))) for name, function in functions.items()}
    table = table.with_columns(list(scores.items()))
    named = [name for name in critics if command != "score" or name not in functions]
    if not named:
        return _scored(table, scores, options.get("output"))
    return call(command, {**options, "table": table, "critic": named})


def _named(critic: Any) -> dict[str, Any]:
    pairs: list[tuple[str, Any]] = []
    for item in listed(critic):
        if isinstance(item, Mapping) and not all(map(callable, item.values())):
            raise UsageError(
                "a dict of critics holds something other than functions", "Name columns in a list."
            )
        pairs += (
            item.items() if isinstance(item, Mapping) else [(name_of(item) if callable(item) else item, item)]
        )
    if len(dict(pairs)) < len(pairs):
        raise UsageError("two critics have one name", "Name the functions with a dict: {name: function}.")
    return dict(pairs)


def _scores(name: str, critic: Critic, rows: list[Options], wanted: Iterable[int]) -> list[float | None]:
    scores: list[float | None] = [None] * len(rows)
    for index in wanted:
        score: Any = critic(dict(rows[index]))
        score = simplified(score) if hasattr(score, "tolist") else score
        score = None if is_missing(score) else score
        if not isinstance(score, numbers.Real | None):
            cause = f"the critic `{name}` gave a {type(score).__name__} for row {index + 1}"
            raise InputError(cause, "Return P(stop) as a number, or None to leave the row unscored.")
        scores[index] = None if score is None else float(score)
    return scores


def _along_route(
    call: Call, table: _native.Table, rows: list[Options], functions: Mapping[str, Critic], options: Options
) -> _native.Table:
    """Gives each function only the rows that the stages before it leave undecided."""
    policy = _policy(options.get("policy"))
    stages = policy.get("stages", [])
    for place, name in enumerate(stage["critic"] for stage in stages):
        if name not in functions:
            continue
        reaching = list(range(len(rows)))
        if place > 0:
            earlier = {"policy": {**policy, "stages": stages[:place]}, "output": None, "html": None}
            decisions = call("route apply", {**options, **earlier, "table": table}).to_columns()["decision"]
            reaching = [index for index in reaching if decisions[index] == "defer"]
        table = table.with_columns([(name, _scores(name, functions[name], rows, reaching))])
    return table


def _policy(policy: Any) -> Mapping[str, Any]:
    """Empty if it can't be read, which `route apply` then explains."""
    try:
        policy = json.loads(Path(policy).read_bytes()) if is_path(policy) else policy
    except (OSError, ValueError):
        return {}
    policy = policy.get("policy") if isinstance(policy, Result) else policy
    return policy if isinstance(policy, Mapping) else {}


def _scored(table: _native.Table, scores: Mapping[str, list[float | None]], output: Any) -> Result:
    """What `score` gives when no built-in critic is left for it to run."""
    if output is not None:
        table.write(output)
    critics, lines = {}, []
    for name, column in scores.items():
        scored = sum(score is not None and score == score for score in column)
        critics[name] = {"scored": scored, "unscored": len(column) - scored}
        lines.append(f"`{name}` scored {scored} of {len(column)} rows.\n")
    report: dict[str, Any] = {
        "format": 1,
        "output": output and str(output),
        "critics": critics,
        "findings": [],
    }
    return Result("score", Saved(("DONE", 0), report, [], {"text": "".join(lines)}, table.columns()))
