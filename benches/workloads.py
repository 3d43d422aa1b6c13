"""Write the seeded workloads that the speed figures are measured on.

Usage: workloads.py FOLDER [--scale 1] [--seed 0]

  qrels.txt, run.txt     6,980 queries of 1,000 hits, as in MS MARCO's dev set
  bench.jsonl, pool.txt  10,000 queries of 5 hits, with one gold each among 1,000 skewed labels
  scores.csv             two systems' scores on 6,980 queries
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

QUERIES = 6_980
DEPTH = 1_000
PASSAGES = 8_841_823
BENCH_QUERIES = 10_000
LABELS = 1_000
BENCH_DEPTH = 5

# A query, its relevant document, and its hits' documents and scores from the best down.
Ranking = tuple[int, int, list[int], list[float]]


def rankings(queries: int, rng: np.random.Generator) -> Iterator[Ranking]:
    """The relevant document's rank is log-uniform, and about one in ten lies below the ranking."""
    for query in rng.choice(max(2_000_000, queries), queries, replace=False).tolist():
        *documents, unretrieved = rng.choice(PASSAGES, DEPTH + 1, replace=False).tolist()
        place = int((2 * DEPTH) ** rng.random()) - 1
        scores = np.sort(rng.uniform(5, 25, DEPTH))[::-1].round(6).tolist()
        yield query, documents[place] if place < DEPTH else unretrieved, documents, scores


def write_trec(folder: Path, queries: int, rng: np.random.Generator) -> None:
    with (folder / "qrels.txt").open("w") as qrels, (folder / "run.txt").open("w") as run:
        for query, relevant, documents, scores in rankings(queries, rng):
            print(query, 0, relevant, 1, file=qrels)
            hits = zip(documents, range(1, DEPTH + 1), scores, strict=True)
            run.write("".join(f"{query} Q0 {hit} {rank} {score:.6f} bench\n" for hit, rank, score in hits))


def write_bench(folder: Path, queries: int, rng: np.random.Generator) -> None:
    """Golds follow Zipf's law, and the system has 70% of them in its top three."""
    (folder / "pool.txt").write_text("".join(f"doc{label}\n" for label in range(LABELS)))
    popularity = 1 / np.arange(1, LABELS + 1)
    with (folder / "bench.jsonl").open("w") as bench:
        for gold in rng.choice(LABELS, queries, p=popularity / popularity.sum()):
            hits = (gold + 1 + rng.choice(LABELS - 1, BENCH_DEPTH, replace=False)) % LABELS
            if rng.random() < 0.7:
                hits[rng.integers(3)] = gold
            row = {"retrieved": [f"doc{hit}" for hit in hits], "gold": f"doc{gold}", "rel": 3}
            print(json.dumps(row), file=bench)


def write_scores(folder: Path, queries: int, rng: np.random.Generator) -> None:
    """The gain is small beside the noise, so that the p-value is far from 0."""
    old = rng.random(queries)
    new = (old + rng.normal(0.003, 0.15, queries)).clip(0, 1)
    np.savetxt(folder / "scores.csv", np.column_stack([old, new]), "%.6f", ",", header="old,new", comments="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of queries")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(args.seed)
    # make takes scores.csv as the sign that all of them are there, so it comes last.
    for write, queries in [(write_trec, QUERIES), (write_bench, BENCH_QUERIES), (write_scores, QUERIES)]:
        write(args.folder, max(1, round(queries * args.scale)), rng)


if __name__ == "__main__":
    main()
