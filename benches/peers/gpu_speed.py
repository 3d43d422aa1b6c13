"""Time Falsum's models on a CUDA card against sentence-transformers, in turns and in the same precision.

Both tokenise and run the same texts, which are runs of words from SciFact's abstracts (`falsum data get
scifact`). The peer is warmed up and gets the better of two batch sizes. Falsum is a new process each time.
"Loaded" leaves out starting and loading the model. "Whole" counts them, and for Falsum also reading the
table, filling an empty cache and writing the result, none of which the peer does.
"""

import argparse
import csv
import gzip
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
from sentence_transformers import CrossEncoder, SentenceTransformer
from timing import processor, run

MODELS = {
    "embed": ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "nli": ("cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"),
    "deberta": ("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"),
}
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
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


def words_of_scifact(falsum: Path) -> list[str]:
    listed = json.loads(run([falsum, "data", "list", "--json"]).output)["datasets"]
    path = next(
        Path(next(each["folder"] for each in listed if each["name"] == "scifact")).glob("corpus.jsonl*")
    )
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [word for line in file for word in json.loads(line)["text"].split()]


def load_peer(task: str, precision: str) -> Any:
    name, revision = MODELS[task]
    kind = SentenceTransformer if task == "embed" else CrossEncoder
    return kind(name, revision=revision, device="cuda", model_kwargs={"dtype": DTYPES[precision]})


def time_peer(model: Any, rows: list[Any], batch: int) -> tuple[float, Any]:
    """The seconds, and the embeddings or the probabilities of the model's first label."""
    start = time.perf_counter()
    if isinstance(model, CrossEncoder):
        values = model.predict(rows, batch_size=batch, apply_softmax=True)[:, 0]
    else:
        values = model.encode(rows, batch_size=batch)
    return time.perf_counter() - start, values


def time_falsum(task: str, precision: str, table: Path, falsum: Path, *more: str) -> tuple[float, Any, Any]:
    """The process's seconds, its own timings, and the same values as the peer's."""
    output = table.with_name("out.npy" if task == "embed" else "out.csv")
    critic = "contradiction" if task == "nli" else "unsupported"
    verb = "embed --text a" if task == "embed" else f"score --critic {critic} --source a --candidate b"
    flags = f"--json --device cuda --precision {precision} --model {MODELS[task][0]}"
    with tempfile.TemporaryDirectory() as cache:
        ran = run(
            [
                "env",
                f"FALSUM_CACHE={cache}",
                falsum,
                *verb.split(),
                table,
                "-o",
                output,
                *flags.split(),
                *more,
            ]
        )
    timings = json.loads(ran.output)["timings"]
    if task == "embed":
        return ran.seconds, timings, np.load(output)
    with output.open() as file:
        scores = np.array([float(row[critic]) for row in csv.DictReader(file)])
    return ran.seconds, timings[critic], scores if task == "nli" else 1 - scores


def compare(
    shape: Shape, precision: str, peer: tuple[Any, float], corpus: list[str], options: argparse.Namespace
) -> dict[str, Any]:
    rows, (model, peer_start) = shape.rows(corpus), peer
    sizes = [words // shape.words for words in BATCH_WORDS]
    time_peer(model, rows[: sizes[-1]], sizes[-1])
    batch = min(sizes, key=lambda size: time_peer(model, rows[: 2 * sizes[-1]], size)[0])
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "rows.csv"
        with table.open("w", newline="") as file:
            csv.writer(file).writerows(
                [("a", "b"), *((row, "") if shape.task == "embed" else row for row in rows)]
            )
        for _ in range(options.rounds):
            _, timings, values = time_falsum(shape.task, precision, table, options.falsum, "--no-cache")
            theirs, expected = time_peer(model, rows, batch)
            rounds.append((timings["seconds"], theirs, theirs / timings["seconds"]))
        whole = time_falsum(shape.task, precision, table, options.falsum)[0]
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
    program = f"from gpu_speed import *; time_peer(load_peer({task!r}, 'f32'), [{row}], 1)"
    return run(["env", "-C", Path(__file__).parent, sys.executable, "-c", program]).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("report", type=Path, help="where the figures go, as JSON")
    parser.add_argument("--precision", choices=DTYPES, action="append")
    parser.add_argument("--task", choices=MODELS, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(2, "BLOCKED: PyTorch finds no CUDA card.\n")
    corpus = words_of_scifact(options.falsum)
    cases: list[dict[str, Any]] = []
    versions = {
        name: sys.modules[name].__version__ for name in ["sentence_transformers", "transformers", "torch"]
    }
    report = {"card": torch.cuda.get_device_name(), "processor": processor(), "peer": versions}
    report |= {"rounds": options.rounds, "cases": cases}
    for task in options.task or MODELS:
        start = seconds_to_start_peer(task)
        for precision in options.precision or DTYPES:
            model = load_peer(task, precision)
            for shape in [shape for shape in SHAPES if shape.task == task]:
                cases.append(compare(shape, precision, (model, start), corpus, options))
                print(*cases[-1].values(), flush=True)
                options.report.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
