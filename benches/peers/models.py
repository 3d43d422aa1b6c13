"""Time Falsum's models on the CPU against sentence-transformers and ONNX Runtime, in f32 and int8, in turns.

Every side tokenises and runs the same texts, with its model already loaded and no cache. The texts of a
shape are all of one length, so the peers lose nothing to padding. Each peer is warmed up and gets the
better of two batch sizes; Falsum is a new process each time, and reports its own time.

The labels that int8 keeps are counted on a sample of SNLI (`falsum data get snli`). int8.py takes all of it.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from int8 import PRECISIONS, entailment_labels, sample, snli
from model_tasks import EMBEDDERS, MODELS, load_peer, run_falsum
from onnxruntime.quantization import quantize_dynamic
from timing import processor

# One token each, in every model.
WORDS = ["the", "of", "and", "to", "in", "is", "that", "for", "it", "with", "time", "people", "water", "way"]
CANDIDATE_TOKENS = 10

# Takes rows and a batch size, and returns one row of numbers for each.
Peer = Callable[[list[Any], int], Any]


@dataclass(frozen=True)
class Shape:
    task: str
    tokens: int
    items: int

    def rows(self, scale: float) -> list[Any]:
        rng, items = random.Random(2026), max(1, round(self.items * scale))

        def text(tokens: int) -> str:
            return " ".join(rng.choices(WORDS, k=tokens))

        if self.task in EMBEDDERS:
            return [text(self.tokens - 2) for _ in range(items)]
        source_tokens = self.tokens - (4 if self.task == "nli" else 3) - CANDIDATE_TOKENS
        return [(text(source_tokens), text(CANDIDATE_TOKENS)) for _ in range(items)]


SHAPES = [
    Shape("embed", 22, 192),
    Shape("embed", 256, 16),
    Shape("nli", 45, 32),
    Shape("nli", 256, 6),
    Shape("deberta", 45, 16),
    Shape("deberta", 200, 4),
    Shape("modernbert", 22, 16),
    Shape("modernbert", 512, 2),
]


def pytorch(task: str, model: Any) -> Peer:
    if task in EMBEDDERS:
        return lambda rows, batch: model.encode(rows, batch_size=batch, normalize_embeddings=True)
    return lambda rows, batch: model.predict(rows, batch_size=batch, apply_softmax=True)


def export(task: str, model: Any, folder: Path) -> list[Path]:
    """The model's ONNX files in f32 and int8, which are written unless the folder has them."""
    exact, rounded = (folder / f"{task}-{MODELS[task][1][:7]}-{each}.onnx" for each in PRECISIONS)
    unfinished = folder / "unfinished.onnx"

    class Exported(torch.nn.Module):  # type: ignore[misc,unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.transformer = model[0].auto_model

        def forward(self, ids: Any) -> Any:
            output = self.transformer(input_ids=ids)[0]
            return torch.nn.functional.normalize(output.mean(1)) if task in EMBEDDERS else output.softmax(1)

    folder.mkdir(parents=True, exist_ok=True)
    if not exact.exists():
        # Without padding the graph needs no mask, which only helps it. ModernBERT's window must be traced.
        ids, axes = torch.full((2, 150 if task == "modernbert" else 9), 5), {"ids": {0: "items", 1: "tokens"}}
        torch.onnx.export(
            Exported().eval(), (ids,), unfinished, input_names=["ids"], dynamic_axes=axes, dynamo=False
        )
        unfinished.rename(exact)
    if not rounded.exists():
        # Without VNNI, its sums saturate unless the weights' range is reduced. That costs it no time.
        quantize_dynamic(exact, unfinished, ["MatMul"], per_channel=True, reduce_range=True)
        unfinished.rename(rounded)
    return [exact, rounded]


def onnx_runtime(path: Path, tokenizer: Any, threads: int) -> Peer:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])

    def infer(rows: list[Any], batch: int) -> Any:
        ids = tokenizer(rows, return_tensors="np")["input_ids"]
        return np.concatenate(
            [session.run(None, {"ids": ids[at : at + batch]})[0] for at in range(0, len(ids), batch)]
        )

    return infer


def falsum(
    task: str, precision: str, rows: list[Any], folder: Path, options: argparse.Namespace
) -> tuple[float, Any]:
    """Falsum's seconds, and its unit embeddings or its probabilities of the model's first label."""
    flags = f"--no-cache --threads {options.threads} --device cpu --precision {precision}"
    _, seconds, values = run_falsum([options.falsum], task, rows, folder, flags)
    return seconds, values / np.linalg.norm(values, axis=1, keepdims=True) if task in EMBEDDERS else values


def timed(peer: Peer, rows: list[Any], batch: int) -> tuple[float, Any]:
    start = time.perf_counter()
    values = peer(rows, batch)
    seconds = time.perf_counter() - start
    # The peers' threads spin for a while after their work, which would slow whoever runs next.
    time.sleep(0.2)
    return seconds, values


def better_batch(peer: Peer, rows: list[Any], tokens: int) -> int:
    peer(rows[:1], 1)
    trial = rows[: max(2, min(32, len(rows) // 2))]
    sizes = [max(1, min(512 // tokens, len(trial) // 2)), 32]
    return min(sizes, key=lambda size: timed(peer, trial, size)[0])


def compare(shape: Shape, peers: dict[str, Peer], folder: Path, options: argparse.Namespace) -> float:
    """Print one shape's lines, and return how many times as fast as the faster peer Falsum's f32 is."""
    rows = shape.rows(options.scale)
    batch = {name: better_batch(peer, rows, shape.tokens) for name, peer in peers.items()}
    rounds = [
        {f"Falsum {each}": falsum(shape.task, each, rows, folder, options) for each in PRECISIONS}
        | {name: timed(peer, rows, batch[name]) for name, peer in peers.items()}
        for _ in range(options.rounds)
    ]

    def speed_up(ours: str, other: str) -> float:
        return statistics.median(each[other][0] / each[ours][0] for each in rounds)

    def off_by(name: str) -> float:
        values = rounds[0][name][1]
        values = values[:, 0] if name in peers and shape.task not in EMBEDDERS else values
        return float(np.abs(values - rounds[0]["Falsum f32"][1]).max())

    print(f"{shape.task}, {shape.tokens} tokens")
    for name in rounds[0]:
        rate = len(rows) / statistics.median(each[name][0] for each in rounds)
        print(f"  {name:18} {rate:8.2f} items a second, off by {off_by(name):.0e}")
    ratio = min(speed_up("Falsum f32", name) for name in ["PyTorch", "ONNX Runtime f32"])
    print(
        f"  f32: {ratio:.2f} times the faster peer; int8: {speed_up('Falsum int8', 'Falsum f32'):.2f} times "
        f"f32, and {speed_up('Falsum int8', 'ONNX Runtime int8'):.2f} times ONNX Runtime's",
        flush=True,
    )
    return ratio


def labels_kept(task: str, model: Any, peer: Peer, folder: Path, options: argparse.Namespace) -> None:
    rows = sample(snli(options), options.pairs)
    exact, ours = (entailment_labels(options, task, each, rows, folder)[0] for each in PRECISIONS)
    names = model[0].auto_model.config.id2label
    theirs = [names[int(peer([(row["sentence1"], row["sentence2"])], 1).argmax())] for row in rows]
    kept = [statistics.fmean(a == b for a, b in zip(exact, each, strict=True)) for each in (ours, theirs)]
    print(f"{task}, labels kept in int8 of {len(rows)}: Falsum {kept[0]:.1%}, ONNX Runtime {kept[1]:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--task", choices=MODELS, action="append")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3, help="0 only writes the ONNX files")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each shape's number of items")
    parser.add_argument("--pairs", type=int, default=200, help="of SNLI, for the labels kept; 0 for none")
    parser.add_argument("--onnx", type=Path, metavar="FOLDER", help="keeps the ONNX files between runs")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    print(processor())
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for task in options.task or MODELS:
            model = load_peer(task, "cpu")
            files = export(task, model, options.onnx or folder)
            if not options.rounds:
                continue
            peers = {"PyTorch": pytorch(task, model)} | {
                f"ONNX Runtime {precision}": onnx_runtime(path, model.tokenizer, options.threads)
                for precision, path in zip(PRECISIONS, files, strict=True)
            }
            ratios += [compare(shape, peers, folder, options) for shape in SHAPES if shape.task == task]
            if task not in EMBEDDERS and options.pairs:
                labels_kept(task, model, peers["ONNX Runtime int8"], folder, options)
    if ratios:
        print(f"f32 against the faster peer, geometric mean: {statistics.geometric_mean(ratios):.2f} times")


if __name__ == "__main__":
    main()
