"""Embedding, scoring and routing on Ray Data, from Parquet to Parquet. It needs the extra `falsum[ray]`.

Each worker loads its model once. Ray replaces one that dies, and gives its batch out again.
"""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._call import call
from ._catalogue import arguments_of
from .errors import BlockedError, FalsumError, InputError, UsageError
from .inputs import Data, FilePath, Several
from .result import Finding, Result
from .router import Router

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
    import ray
    from pyarrow.fs import FileSelector, FileSystem, FileType
except ImportError as error:
    raise ImportError("falsum.ray needs Ray Data. Run `pip install 'falsum[ray]'`.") from error

__all__ = ["Summary", "embed", "route", "score"]

#: They belong to one file, or to one process.
_NOT_SHARED = {"table", "id", "html", "replies", "rows", "sheet", "header", "no_header"}
#: The columns that are added whatever the options.
_ADDED = {"embed": ["embedding"], "Router": ["decision", "decided_by"]}
#: The endings of the columns that explain a score. A batch of empty cells wouldn't show their types.
_EXPLANATION = {
    "_reason": pa.string(),
    "_sentence": pa.string(),
    "_start": pa.int64(),
    "_end": pa.int64(),
    "_evidence": pa.string(),
}


@dataclass(frozen=True)
class Summary:
    """What was written.

    Attributes:
        output: The file or the folder.
        rows: How many rows it has.
        workers: The last report of each process that loaded a model. Its `timings` cover all its batches.
        findings: Each worker's last finding of each kind. One about rows counts them within its batch.
    """

    output: str
    rows: int
    workers: list[dict[str, Any]]
    findings: list[Finding]


def embed(
    table: Several[FilePath],
    *,
    text: Several[str],
    output: FilePath,
    workers: int = 2,
    batch_size: int = 1024,
    threads: int = 1,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Summary:
    """Write the table with one more column, `embedding`.

    Args:
        table: Parquet files, or folders of them.
        text: The column of text. Several are joined by a space.
        output: A name that ends in `.parquet` is one file, in the table's order, written whole or not at
            all. Any other is a new folder, which the workers write to directly, in no order.
        workers: How many processes run a model.
        batch_size: How many rows a worker is given at a time.
        threads: How many cores each worker uses. With `device="cuda"`, it takes a GPU too.
        progress: It is told how many rows of one file are written so far.
        options: Those of `falsum.embed`, such as `model` and `device`.
    """
    options = {**options, "text": text, "threads": threads}
    return _run("embed", table, output, workers, batch_size, progress, options)


def score(
    table: Several[FilePath],
    *,
    critic: Any = None,
    output: FilePath,
    workers: int = 2,
    batch_size: int = 1024,
    threads: int = 1,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Summary:
    """Write the table with a column for each critic. `options` are those of `falsum.score`; see `embed`."""
    options = {**options, "critic": critic, "threads": threads}
    return _run("score", table, output, workers, batch_size, progress, options)


def route(
    policy: Data,
    table: Several[FilePath],
    *,
    output: FilePath,
    workers: int = 2,
    batch_size: int = 1024,
    threads: int = 1,
    progress: Callable[[int], object] | None = None,
    **options: Any,
) -> Summary:
    """Write the table with `decision` and `decided_by`. `options` are `falsum.Router`'s; see `embed`."""
    # A worker is sent the policy itself, since it may not reach the file.
    options = {**options, "policy": Router(policy, scores_only=True).policy, "threads": threads}
    return _run("Router", table, output, workers, batch_size, progress, options)


class _Log:
    """What the workers have to say. It outlives any one of them."""

    def __init__(self) -> None:
        self._reports: dict[str, dict[str, Any]] = {}
        self._findings: dict[tuple[str, str], Finding] = {}
        self._error: FalsumError | None = None

    def note(self, worker: str, report: dict[str, Any], findings: list[Finding]) -> None:
        self._reports[worker] = report
        self._findings |= {(worker, finding.code): finding for finding in findings}

    def fail(self, error: FalsumError) -> None:
        self._error = self._error or error

    def read(self) -> tuple[list[dict[str, Any]], list[Finding], FalsumError | None]:
        return list(self._reports.values()), list(dict.fromkeys(self._findings.values())), self._error


class _Worker:
    def __init__(self, command: str, options: dict[str, Any], log: Any) -> None:
        _native.keep_models_loaded()
        self._router: Router | None = None
        self._command, self._options, self._log, self._name = command, options, log, uuid.uuid4().hex

    def __call__(self, batch: Any) -> Any:
        if batch.num_rows == 0:
            return batch
        try:
            report, findings, columns = self._compute(batch)
        except FalsumError as error:
            ray.get(self._log.fail.remote(error))
            raise
        ray.get(self._log.note.remote(self._name, report, findings))
        # The table's own columns never leave Arrow, so they keep their types.
        for name, cells in columns.items():
            place = batch.schema.get_field_index(name)
            batch = batch.append_column(name, cells) if place < 0 else batch.set_column(place, name, cells)
        return batch

    def _compute(self, batch: Any) -> tuple[dict[str, Any], list[Finding], dict[str, Any]]:
        if self._command != "Router":
            result = call(self._command, {**self._options, "table": batch})
            return result.to_dict(), result.findings, self._columns(result, batch)
        router = self._router = self._router or Router(**self._options)
        answers = router.decide_many(batch.to_pylist())
        columns = {name: pa.array([own[name] for own in answers], pa.string()) for name in _ADDED["Router"]}
        return {"critics": router.critics}, router.findings, columns

    def _columns(self, result: Result, batch: Any) -> dict[str, Any]:
        if self._command == "embed":
            vectors = result.to_numpy()
            return {"embedding": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])}
        columns = result.to_columns()
        parts = _EXPLANATION if self._options.get("explain") else {}
        types = {critic + part: kind for critic in result["critics"] for part, kind in parts.items()}
        renewed = {*result["critics"], *types}
        new = [name for name in columns if name not in batch.column_names or name in renewed]
        return {name: pa.array(columns[name], types.get(name, pa.float64())) for name in new}


def _run(
    command: str,
    table: Several[FilePath],
    output: FilePath,
    workers: int,
    batch_size: int,
    progress: Callable[[int], object] | None,
    options: dict[str, Any],
) -> Summary:
    for name in options.keys() - (arguments_of(command).keys() - _NOT_SHARED):
        raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
    if min(workers, batch_size, options["threads"]) < 1:
        raise UsageError("`workers`, `batch_size` or `threads` is under 1", "Give each 1 or more.")
    resources = _resources(workers, options["threads"], options.get("device") == "cuda")
    paths = [_address(path) for path in ([table] if isinstance(table, str | os.PathLike) else table)]
    output = _address(output)
    files = [file for path in paths for file in _files_of(path)]
    if not files:
        raise InputError("there is no Parquet file here", "Check the path.", paths[0])
    _check_output(output, paths + files)

    # Left to itself, Ray passes over every file that doesn't end in `.parquet`.
    rows = ray.data.read_parquet(files, file_extensions=None)
    if (count := rows.count()) == 0:
        raise InputError("the table has no rows", "Check that these are the right files.", paths[0])
    for name in _ADDED.get(command, []):
        if name in rows.schema().names:
            raise InputError(f"it already has a column `{name}`", "Rename it.", paths[0])
    rows.context.execution_options.preserve_order = is_one_file = output.endswith(".parquet")
    log = ray.remote(num_cpus=0)(_Log).remote()
    rows = rows.repartition(target_num_rows_per_block=batch_size).map_batches(
        _Worker,
        fn_constructor_args=(command, options, log),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        **resources,
    )
    try:
        if is_one_file:
            _write_file(rows, Path(output).resolve(), progress)
        else:
            # Ray appends by default. A folder here may exist, since it was found empty.
            mode = ray.data.SaveMode.ERROR if "://" in output else ray.data.SaveMode.APPEND
            rows.write_parquet(output, mode=mode)
    except Exception as failure:
        raise ray.get(log.read.remote())[2] or failure from None
    reports, findings, _ = ray.get(log.read.remote())
    return Summary(output, count, reports, findings)


def _address(path: FilePath) -> str:
    """A worker has a working directory of its own."""
    return str(path) if "://" in str(path) else os.path.abspath(path)


def _resources(workers: int, threads: int, needs_gpu: bool) -> dict[str, float]:
    """What each worker reserves. Ray waits for ever if that leaves it no core to read with."""
    if not ray.is_initialized():
        raise BlockedError(
            "Ray isn't running", "Call `ray.init()` first, with your cluster's address if any."
        )
    cluster = ray.cluster_resources()
    if needs_gpu and cluster.get("GPU", 0) < workers:
        raise BlockedError(f"the cluster has fewer than {workers} GPUs", "Give `workers` one for each GPU.")
    share = max(cluster.get("CPU", 0) - 1, 0) / workers
    # Ray takes a fraction of a core only under one.
    cores = min(threads, int(share)) if share >= 1 else int(100 * share) / 100
    return {"num_cpus": cores, "num_gpus": int(needs_gpu)}


def _located(address: str) -> tuple[Any, Any]:
    """The file system and what it has at the address, or `None` twice for a scheme that only Ray knows."""
    try:
        system, path = FileSystem.from_uri(address)
    except pa.ArrowInvalid:
        return None, None
    return system, system.get_file_info(path)


def _files_of(address: str) -> list[str]:
    """The file, or all those in the folder but the markers that writers leave, such as `_SUCCESS`."""
    system, found = _located(address)
    if found is None or found.type == FileType.File:
        return [address]
    if found.type == FileType.NotFound:
        raise InputError("there is no such file", "Check the path.", address)
    folder, mark, query = address.partition("?") if "://" in address else (address, "", "")
    files = []
    for entry in system.get_file_info(FileSelector(found.path, recursive=True)):
        relative = entry.path.removeprefix(found.path).lstrip("/")
        is_hidden = any(part.startswith((".", "_")) for part in relative.split("/"))
        is_named_parquet = relative.endswith((".parquet", ".pq"))
        if not entry.is_file or is_hidden and not is_named_parquet:
            continue
        name = f"{folder.rstrip('/')}/{relative}"
        if is_hidden:
            raise InputError("this hidden file may or may not hold rows", "Rename it, or move it away.", name)
        if not is_named_parquet:
            with system.open_input_file(entry.path) as file:
                if file.read(4) != b"PAR1":
                    raise InputError("this isn't Parquet", "Move it away, or list the files to read.", name)
        files.append(name + mark + query)
    return sorted(files)


def _check_output(output: str, inputs: list[str]) -> None:
    is_one_file = output.endswith(".parquet")
    if is_one_file and not os.path.isdir(os.path.dirname(output)):
        raise InputError(
            "its folder doesn't exist here", "Create it, or name a folder as the output.", output
        )
    for path in inputs:
        is_same = os.path.exists(path) and os.path.exists(output) and os.path.samefile(path, output)
        if is_same or path == output:
            raise UsageError("the output would replace the table", "Give `output` another name.", output)
    system, found = _located(output)
    if found is None or found.type == FileType.NotFound:
        return
    if found.type == FileType.File and is_one_file:
        _native.Table("the rows").check_output(output)
    elif is_one_file or "://" in output or found.is_file or system.get_file_info(FileSelector(found.path)):
        raise UsageError("this is already there", "Name a new folder, or a .parquet file.", output)


def _write_file(rows: Any, output: Path, progress: Callable[[int], object] | None) -> None:
    """The rows gather in a file without a name, so that a run which is killed leaves nothing behind."""
    with tempfile.TemporaryFile(dir=output.parent) as spool:
        writer, written = None, 0
        for batch in rows.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            if batch.num_rows:
                writer = writer or pq.ParquetWriter(spool, batch.schema)
                writer.write_table(batch)
                written += batch.num_rows
                if progress:
                    progress(written)
        if writer:
            writer.close()
        spool.seek(0)
        partial = output.with_name(f".falsum-{uuid.uuid4().hex}")
        try:
            with partial.open("xb") as file:
                shutil.copyfileobj(spool, file)
            partial.replace(output)
        finally:
            partial.unlink(missing_ok=True)
