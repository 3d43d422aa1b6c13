"""The functions of the falsify-eval package, under their own names and with their own arguments."""

import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, SupportsFloat

from . import _native
from ._call import call
from ._plain import is_path, name_of
from .errors import InputError
from .inputs import FilePath

__all__ = [
    "bootstrap_ci",
    "bootstrap_diff_ci",
    "cohens_d_paired",
    "four_null_gate",
    "lock_state",
    "paired_permutation_p",
    "power_n_required",
    "verify_state",
]

Scores = Iterable[SupportsFloat]

#: The only files that falsify-eval's own locks list.
_TRACKED = (".db", ".bin", ".json", ".pkl", ".npy", ".npz", ".parquet")


class _Tokens:
    """Ids that stand for Python's objects in the gate, so that the metric gets the objects themselves."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._tokens: dict[Hashable, str] = {}
        self.objects: dict[str, Any] = {}

    def of(self, value: Any, key: Any = None) -> str:
        token = f"{self._prefix}{len(self.objects)}"
        try:
            token = self._tokens.setdefault(value if key is None else key, token)
        except TypeError:
            # Lists and sets as labels have no hash. An array's repr leaves out its middle.
            whole = value.tolist() if hasattr(value, "tolist") else value
            token = self._tokens.setdefault((id(type(value)), repr(whole)), token)
        self.objects.setdefault(token, value)
        return token


def four_null_gate(
    retrieved_lists: Iterable[Sequence[Any]],
    gold_list: Iterable[Any],
    rel_list: Iterable[Any],
    metric_fn: Callable[[Any, Any, Any], SupportsFloat],
    *,
    item_pool: Iterable[Any] | None = None,
    k: int = 5,
    n_trials: int = 50,
    tau: float = 0.05,
    seed: int = 2026,
    shuffles: int = 199,
) -> dict[str, Any]:
    """The gate on one gold label a query, with any `metric_fn(retrieved, gold, rel)`.

    `gate_passes` is the published rule: every Δ is at least `tau`. `p_value` is the shuffle test's, and
    `warnings` says when the margins could be luck. Null C draws `k` items from `item_pool`, or else from
    those that are retrieved or gold.
    """
    lists, golds, rels = list(retrieved_lists), list(gold_list), list(rel_list)
    if not len(lists) == len(golds) == len(rels) > 0:
        cause = f"there are {len(lists)} retrieved lists, {len(golds)} golds and {len(rels)} grades"
        raise InputError(cause, "Give one of each for every query.")
    if k < 1:
        raise InputError(f"k is {k}", "Give it a value of 1 or more.")
    rankings, items, grades = _Tokens("ranking-"), _Tokens("item-"), _Tokens("")
    pool = [*golds, *(item for ranking in lists for item in ranking)] if item_pool is None else item_pool
    pool = [items.of(item) for item in (sorted(pool, key=repr) if isinstance(pool, Set) else pool)]
    listed = set(pool)
    if absent := [gold for gold in golds if items.of(gold) not in listed]:
        raise InputError(
            f"the gold {absent[0]!r} isn't in item_pool", "List every item that can be retrieved."
        )
    # One token stands for a whole list, so that the metric gets it as it was: repeats, length and type.
    bench = {
        "retrieved": [[rankings.of(ranking, tuple(map(items.of, ranking)))] for ranking in lists],
        "gold": [items.of(gold) for gold in golds],
        "rel": [int(grades.of(rel)) + 1 for rel in rels],
    }

    def measure(ranking: list[str], relevant: dict[str, int]) -> SupportsFloat:
        [(gold, grade)] = relevant.items()
        is_real = ranking[0] in rankings.objects
        retrieved = rankings.objects[ranking[0]] if is_real else [items.objects[token] for token in ranking]
        return metric_fn(retrieved, items.objects[gold], grades.objects[str(grade - 1)])

    measure.__name__ = name_of(metric_fn)
    options = {"tau": tau, "trials": n_trials, "shuffles": shuffles, "seed": seed, "rule": "published"}
    result = call("gate", {"bench": bench, "measure": measure, "pool": pool, **options}, cutoff=k)
    return {
        **{key: result[key] for key in ("real_mean", "null_means", "deltas", "tau", "p_value")},
        "passes": {null: null not in result["failed_nulls"] for null in result["deltas"]},
        "gate_passes": result["verdict"] == "PASS",
        "n_trials": n_trials,
        "warnings": [finding.message for finding in result.findings if finding.level == "WARN"],
    }


def lock_state(
    artifact_dir: FilePath,
    *,
    git_repo: FilePath | None = None,
    bench_score: float | None = None,
    extra_meta: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The SHA-256 of every file in a folder, with the commit and a score. `falsum lock --check` reads it."""
    options = {"folder": Path(artifact_dir), "score": bench_score}
    try:
        result = call("lock", {**options, "repository": git_repo})
    except InputError as error:
        # Outside a repository, the lock is bound to no commit.
        if git_repo is None or error.file != str(git_repo) or not Path(git_repo).is_dir():
            raise
        result = call("lock", options)
    return {**result["lock"], **({"meta": dict(extra_meta)} if extra_meta else {})}


def verify_state(lock: Mapping[str, Any] | FilePath, artifact_dir: FilePath) -> dict[str, Any]:
    """How a folder differs from its lock, or from one of falsify-eval's: `missing`, `extra` and `changed`.

    `matches` is about the files alone. Another commit is named in `git_drift`.
    """
    theirs = _their_lock(lock)
    result = call("lock", {"folder": Path(artifact_dir), "check": theirs or lock})
    extra = [path for path in result["added"] if not theirs or path.endswith(_TRACKED)]
    commits = (finding.message for finding in result.findings if finding.code == "another-commit")
    return {
        "matches": not (result["removed"] or extra or result["changed"]),
        "missing": result["removed"],
        "extra": extra,
        "changed": [{"path": path} for path in result["changed"]],
        "git_drift": next(commits, None),
    }


def _their_lock(lock: Any) -> dict[str, Any] | None:
    """A lock of falsify-eval's in Falsum's layout. Anything else is for `lock` to read, or to refuse."""
    try:
        lock = json.loads(Path(lock).read_bytes()) if is_path(lock) else lock
        files = {
            path: {"sha256": file["sha256"], "bytes": file["size_bytes"]}
            for path, file in lock["artifacts"].items()
        }
        return {"format": 1, "git": lock["git"] if "commit" in lock["git"] else None, "files": files}
    except (OSError, ValueError, KeyError, TypeError):
        return None


def bootstrap_ci(
    x: Scores, *, n_resamples: int = 10_000, alpha: float = 0.05, seed: int = 2026
) -> tuple[float, float, float, float]:
    """The mean, the ends of its bootstrap interval, and its standard error."""
    return _native.bootstrap(_floats(x), None, n_resamples, alpha, seed)


def bootstrap_diff_ci(
    a: Scores, b: Scores, *, n_resamples: int = 10_000, alpha: float = 0.05, seed: int = 2026
) -> tuple[float, float, float]:
    """The mean of `a - b`, and the ends of its paired bootstrap interval."""
    return _native.bootstrap(_floats(a), _floats(b), n_resamples, alpha, seed)[:3]


def paired_permutation_p(
    a: Scores, b: Scores, *, n_resamples: int = 10_000, seed: int = 2026
) -> tuple[float, float]:
    """The mean of `a - b`, and the two-sided p of the paired permutation test."""
    return _native.permutation(_floats(a), _floats(b), n_resamples, seed)


def cohens_d_paired(a: Scores, b: Scores) -> float:
    """The mean of `a - b` over its standard deviation, or 0 if it doesn't vary."""
    return _native.cohens_d(_floats(a), _floats(b)) or 0.0


def power_n_required(
    observed_diff: float,
    observed_sd: float,
    *,
    target_delta: float | None = None,
    alpha: float = 0.05,
    power: float = 0.8,
) -> float:
    """The pairs that a t test needs to find `target_delta`, or else the difference seen. It may be `inf`."""
    difference = observed_diff if target_delta is None else target_delta
    return _native.pairs_needed(difference, observed_sd, alpha, power) or math.inf


def _floats(scores: Scores) -> list[float]:
    # Going through one of these would give its keys, its columns' names or its distinct values.
    if isinstance(scores, Mapping | Set | str | bytes) or len(getattr(scores, "shape", ())) > 1:
        remedy = "Give one number a query, such as a dict's `values()` or a frame's column."
        raise InputError(f"the scores are a {type(scores).__name__}, and no plain list", remedy)
    return [float(score) for score in scores]
