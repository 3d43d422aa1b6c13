"""Time Falsum's models on a CUDA card against sentence-transformers, in turns and in the same precision.

Both tokenise and run the same texts, which are runs of words from SciFact's abstracts (`falsum data get
scifact`). The peer is warmed up and gets the better of two batch sizes. Falsum is a new process each time.
"Loaded" leaves out starting and loading the model. "Whole" counts them, and for Falsum also reading the
table, filling an empty cache and writing the result, none of which the peer does.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from model_tasks import DTYPES, load_peer, run_falsum
from public_data import data_file, rows_of
from sentence_transformers import CrossEncoder
from timing import processor, run

CANDIDATE_WORDS = 8
# The peer's batches hold about this many words.
BATCH_WORDS = [12_000, 48_000]


@dataclass(frozen=True)
class Shape:
    task: str
    words: int
    items: int

    def rows(self, corpus: list[str]) -> list[Any]:
        rng = random.Random(2026)

        def texts(words: int) -> list[str]:
            starts = rng.sample(range(len(corpus) - words), self.items)
            return [" ".join(corpus[start : start + words]) for start in starts]

        if self.task == "embed":
            return texts(self.words)
        return list(zip(texts(self.words - CANDIDATE_WORDS), texts(CANDIDATE_WORDS), strict=True))


SHAPES = [
    Shape("embed", 13, 49152),
    Shape("embed", 160, 8192),
    Shape("nli", 28, 16384),
    Shape("nli", 160, 4096),
    Shape("deberta", 28, 8192),
    Shape("deberta", 160, 2048),
]
TASKS = list(dict.fromkeys(shape.task for shape in SHAPES))


def time_peer(model: Any, rows: list[Any], batch: int) -> tuple[float, Any]:
    """The seconds, and the embeddings or the probabilities of the model's first label."""
    start = time.perf_counter()
    if isinstance(model, CrossEncoder):
        values = model.predict(rows, batch_size=batch, apply_softmax=True)[:, 0]
    else:
        values = model.encode(rows, batch_size=batch)
    return time.perf_counter() - start, values


def compare(
    shape: Shape, precision: str, peer: tuple[Any, float], corpus: list[str], options: argparse.Namespace
) -> dict[str, Any]:
    rows, (model, peer_start) = shape.rows(corpus), peer
    sizes = [words // shape.words for words in BATCH_WORDS]
    time_peer(model, rows[: sizes[-1]], sizes[-1])
    batch = min(sizes, key=lambda size: time_peer(model, rows[: 2 * sizes[-1]], size)[0])
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, flags = Path(scratch), f"--device cuda --precision {precision}"
        falsum = ["env", f"FALSUM_CACHE={folder / 'cache'}", options.falsum]
        for _ in range(options.rounds):
            _, ours, values = run_falsum(falsum, shape.task, rows, folder, f"{flags} --no-cache")
            theirs, expected = time_peer(model, rows, batch)
            rounds.append((ours, theirs, theirs / ours))
        whole = run_falsum(falsum, shape.task, rows, folder, flags)[0]
    ours, theirs, ratio = (statistics.median(column) for column in zip(*rounds, strict=True))
    return {
        "task": shape.task,
        "precision": precision,
        "tokens": round(statistics.fmean(map(len, model.tokenizer(rows[:256])["input_ids"]))),
        "items": len(rows),
        "falsum_items_per_second": round(len(rows) / ours),
        "peer_items_per_second": round(len(rows) / theirs),
        "loaded_ratio": round(ratio, 2),
        "falsum_whole_seconds": round(whole, 2),
        "whole_ratio": round((peer_start + theirs) / whole, 2),
        "largest_difference": float(f"{np.abs(expected - values).max():.1e}"),
    }


def seconds_to_start_peer(task: str) -> float:
    """Of a new process that loads the model and runs one item."""
    row = "'a'" if task == "embed" else "('a', 'b')"
    program = f"from gpu_speed import *; time_peer(load_peer({task!r}, 'cuda'), [{row}], 1)"
    return run(["env", "-C", Path(__file__).parent, sys.executable, "-c", program]).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("report", type=Path, help="where the figures go, as JSON")
    parser.add_argument("--precision", choices=DTYPES, action="append")
    parser.add_argument("--task", choices=TASKS, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(2, "BLOCKED: PyTorch finds no CUDA card.\n")
    abstracts = rows_of(data_file(options.falsum, "scifact", "corpus.jsonl"))
    corpus = [word for row in abstracts for word in row["text"].split()]
    cases: list[dict[str, Any]] = []
    versions = {
        name: sys.modules[name].__version__ for name in ["sentence_transformers", "transformers", "torch"]
    }
    report = {"card": torch.cuda.get_device_name(), "processor": processor(), "peer": versions}
    report |= {"rounds": options.rounds, "cases": cases}
    for task in options.task or TASKS:
        start = seconds_to_start_peer(task)
        for precision in options.precision or DTYPES:
            model = load_peer(task, "cuda", precision)
            for shape in [shape for shape in SHAPES if shape.task == task]:
                cases.append(compare(shape, precision, (model, start), corpus, options))
                print(*cases[-1].values(), flush=True)
                options.report.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
