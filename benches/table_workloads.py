"""Write the same data in the forms that `peers/tables.py` compares.

Usage: table_workloads.py FOLDER [--scale 1]

FOLDER holds the run.txt of `workloads.py`, at the same scale.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

RUN_ROWS = 20_000
LABELLED_ROWS = 100_000
DIMENSIONS = [384, 768]
GOLDEN_ROWS = 100
GOLDEN_COLUMNS = [1_536, 15_360]


def write_run(folder: Path) -> pa.Table:
    """The TREC run as Parquet and as JSON Lines, with its ids as text and its ranks kept."""
    types = {"query_id": pa.string(), "doc_id": pa.string(), "rank": pa.int64(), "score": pa.float64()}
    run = pyarrow.csv.read_csv(
        folder / "run.txt",
        pyarrow.csv.ReadOptions(column_names=["query_id", "mark", "doc_id", "rank", "score", "tag"]),
        pyarrow.csv.ParseOptions(delimiter=" "),
        pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
    )
    pq.write_table(run, folder / "run.parquet")
    line = '{{"query_id": "{}", "doc_id": "{}", "rank": {}, "score": {}}}\n'.format
    with (folder / "run.jsonl").open("w") as lines:
        for batch in run.to_batches():
            lines.write("".join(map(line, *batch.to_pydict().values())))
    return run


def write_with_vectors(table: pa.Table, stem: Path, rng: np.random.Generator) -> None:
    """The table as STEM-0.parquet, and again with a column of vectors of each length."""
    pq.write_table(table, f"{stem}-0.parquet")
    for dimensions in DIMENSIONS:
        values = rng.random(len(table) * dimensions, np.float32)
        vectors = pa.ListArray.from_arrays(np.arange(0, len(values) + 1, dimensions), values)
        pq.write_table(table.append_column("embedding", vectors), f"{stem}-{dimensions}.parquet")


def labelled(rows: int, rng: np.random.Generator) -> pa.Table:
    stop = rng.random(rows) < 0.3
    return pa.table({"stop": stop, "critic": 1 / (1 + np.exp(rng.normal(1 - 2 * stop)))})


def write_golden_sets(folder: Path) -> None:
    """No column holds grades, so every other column is searched for them."""
    queries = range(GOLDEN_ROWS)
    (folder / "golden.run").write_text("".join(f"q{query} Q0 d{query} 1 1.5 bench\n" for query in queries))
    for columns in GOLDEN_COLUMNS:
        header = ",".join(["query_id", "doc_id", *(f"note{column}" for column in range(2, columns))])
        rows = (f"q{query},d{query}{',x' * (columns - 2)}" for query in queries)
        (folder / f"golden-{columns}.csv").write_text("\n".join([header, *rows, ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of labelled rows")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    write_with_vectors(write_run(args.folder).slice(0, RUN_ROWS), args.folder / "hits", rng)
    write_with_vectors(labelled(round(LABELLED_ROWS * args.scale), rng), args.folder / "labelled", rng)
    # make takes the widest golden set as the sign that all of them are there, so it comes last.
    write_golden_sets(args.folder)


if __name__ == "__main__":
    main()
