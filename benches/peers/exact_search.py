"""Time exact search over given vectors against faiss's flat index, and check that the hits are the same.

Usage: exact_search.py FALSUM FOLDER [--documents 1000000] [--queries 1000] [-k 100] [--threads N]

Falsum is timed from its files to its written run. faiss is timed so too, and then on its search alone.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import timing

DIMENSIONS = 384
# The two sum a product's terms in different orders, so scores this close may change places.
ROUNDING = 1e-6

MAKE = """
import sys, numpy
path, rows, dimensions, seed = sys.argv[1], *map(int, sys.argv[2:])
matrix = numpy.lib.format.open_memmap(path, "w+", "<f4", (rows, dimensions))
rng = numpy.random.default_rng(seed)
for start in range(0, rows, 20_000):
    block = rng.standard_normal((min(20_000, rows - start), dimensions), dtype="f4")
    matrix[start : start + len(block)] = block / numpy.linalg.norm(block, axis=1, keepdims=True)
"""

FAISS = """
import json, sys, time, faiss, numpy
documents, queries, output, k, threads = *sys.argv[1:4], *map(int, sys.argv[4:])
faiss.omp_set_num_threads(threads)
matrix = numpy.load(documents, mmap_mode="r")
index = faiss.IndexFlatIP(matrix.shape[1])
index.add(matrix)
wanted, start = numpy.load(queries), time.perf_counter()
scores, rows = index.search(wanted, k)
print(time.perf_counter() - start)
run = {query: dict(zip(rows[query].tolist(), scores[query].tolist())) for query in range(len(rows))}
open(output, "w").write(json.dumps(run))
"""


def vectors(folder: Path, rows: int, seed: int) -> Path:
    """A file of random unit vectors. Another process makes it, so that this one stays small."""
    path = folder / f"vectors-{rows}-{seed}.npy"
    if not path.exists():
        partial = path.with_suffix(".partial")
        timing.run([sys.executable, "-c", MAKE, partial, str(rows), str(DIMENSIONS), str(seed)])
        partial.rename(path)
    return path


def check_hits(ours: dict[str, dict[str, float]], theirs: dict[str, dict[str, float]]) -> None:
    """Exit unless every hit and score is shared, apart from ties with the last hit."""
    swapped = 0
    for query, expected in theirs.items():
        found, last = ours[query], min(expected.values())
        if len(found) != len(expected):
            sys.exit(f"query {query} has {len(found)} hits, and faiss has {len(expected)}")
        for hit in found.keys() | expected.keys():
            if abs(found.get(hit, last) - expected.get(hit, last)) > ROUNDING:
                sys.exit(f"query {query} scores {hit} {found.get(hit)}, and faiss {expected.get(hit)}")
        swapped += len(found.keys() - expected.keys())
    print(f"  the same hits, but for {swapped} within {ROUNDING} of the cut")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("folder", type=Path, help="where the vectors are kept: 1.5 GB for a million")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("-k", type=int, default=100)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    documents, queries = vectors(args.folder, args.documents, 1), vectors(args.folder, args.queries, 2)
    ours, theirs = args.folder / "falsum-hits.json", args.folder / "faiss-hits.json"
    k, threads = str(args.k), str(args.threads)
    files: timing.Command = ["--doc-embeddings", documents, "--query-embeddings", queries, "-o", ours]
    commands: dict[str, timing.Command] = {
        "falsum retrieve": [
            args.falsum,
            "retrieve",
            *files,
            "--similarity",
            "dot",
            "-k",
            k,
            "--threads",
            threads,
        ],
        "faiss": [sys.executable, "-c", FAISS, documents, queries, theirs, k, threads],
    }
    timings = timing.interleave(commands, args.rounds)
    timings["faiss, its search alone"] = timing.Timing(
        float(timings["faiss"].output), timings["faiss"].peak_mib, ""
    )
    title = f"the best {k} of {args.documents:,} vectors for {args.queries:,} queries, on {threads} threads"
    timing.print_ratios(title, timings)
    check_hits(json.loads(ours.read_text()), json.loads(theirs.read_text()))


if __name__ == "__main__":
    main()
