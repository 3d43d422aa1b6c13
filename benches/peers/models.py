"""Time Falsum's models against sentence-transformers and ONNX Runtime, in turns.

Every side tokenises and runs the same texts, with its model already loaded and no cache. The texts of a
shape are all of one length, so the peers lose nothing to padding. Each peer is warmed up and gets the
better of two batch sizes; Falsum is a new process each time, and reports its own time.
"""

import argparse
import csv
import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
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
# One token each, in every model.
WORDS = ["the", "of", "and", "to", "in", "is", "that", "for", "it", "with", "time", "people", "water", "way"]
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
CANDIDATE_TOKENS = 10

# Takes rows and a batch size, and returns one row of numbers for each.
Peer = Callable[[list[Any], int], Any]


@dataclass(frozen=True)
class Shape:
    task: str
    tokens: int
    items_on_cpu: int
    items_on_gpu: int

    def rows(self, items: int) -> list[Any]:
        rng = random.Random(2026)

        def text(tokens: int) -> str:
            return " ".join(rng.choices(WORDS, k=tokens))

        if self.task == "embed":
            return [text(self.tokens - 2) for _ in range(items)]
        source_tokens = self.tokens - (4 if self.task == "nli" else 3) - CANDIDATE_TOKENS
        return [(text(source_tokens), text(CANDIDATE_TOKENS)) for _ in range(items)]


SHAPES = [
    Shape("embed", 22, 512, 49152),
    Shape("embed", 256, 64, 8192),
    Shape("nli", 45, 96, 24576),
    Shape("nli", 256, 16, 6144),
    Shape("deberta", 45, 48, 12288),
    Shape("deberta", 200, 12, 4096),
]


def load(task: str, options: argparse.Namespace) -> Any:
    name, revision = MODELS[task]
    kind = SentenceTransformer if task == "embed" else CrossEncoder
    where = {"device": options.device, "model_kwargs": {"dtype": DTYPES[options.precision]}}
    if options.random_weights:
        return kind(str(options.random_weights / f"random-{task}"), **where)
    return kind(name, revision=revision, **where)


def pytorch(task: str, model: Any) -> Peer:
    if task == "embed":
        return lambda rows, batch: model.encode(rows, batch_size=batch)
    return lambda rows, batch: model.predict(rows, batch_size=batch, apply_softmax=True)


def onnx_runtime(task: str, model: Any, folder: Path, threads: int) -> Peer:
    import onnxruntime

    transformer, path = model[0].auto_model, folder / f"{task}.onnx"

    class Exported(torch.nn.Module):  # type: ignore[misc,unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.transformer = transformer

        def forward(self, ids: Any) -> Any:
            output = self.transformer(input_ids=ids)[0]
            return torch.nn.functional.normalize(output.mean(1)) if task == "embed" else output.softmax(1)

    # Without padding the graph needs no mask, which only helps it.
    sample, axes = (torch.full((2, 9), 5),), {"ids": {0: "items", 1: "tokens"}}
    torch.onnx.export(Exported().eval(), sample, path, input_names=["ids"], dynamic_axes=axes, dynamo=False)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])

    def infer(rows: list[Any], batch: int) -> Any:
        ids = model.tokenizer(rows, return_tensors="np")["input_ids"]
        return np.concatenate(
            [session.run(None, {"ids": ids[at : at + batch]})[0] for at in range(0, len(ids), batch)]
        )

    return infer


def falsum(task: str, rows: list[Any], folder: Path, options: argparse.Namespace) -> tuple[float, Any]:
    """Falsum's seconds, and its embeddings or its probabilities of the model's first label."""
    table, output = folder / "rows.csv", folder / ("out.npy" if task == "embed" else "out.csv")
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("a", "b"), *((row, "") if task == "embed" else row for row in rows)])
    critic = "contradiction" if task == "nli" else "unsupported"
    verb = "embed --text a" if task == "embed" else f"score --critic {critic} --source a --candidate b"
    flags = f"--json --no-cache --threads {options.threads} --device {options.device}"
    flags += f" --precision {options.precision}"
    model = [
        "--model",
        options.random_weights / f"random-{task}" if options.random_weights else MODELS[task][0],
    ]
    timings = json.loads(
        run([options.falsum, *verb.split(), table, "-o", output, *flags.split(), *model]).output
    )["timings"]
    if task == "embed":
        return timings["seconds"], np.load(output)
    with output.open() as file:
        scores = np.array([float(row[critic]) for row in csv.DictReader(file)])
    return timings[critic]["seconds"], scores if task == "nli" else 1 - scores


def seconds_of(peer: Peer, rows: list[Any], batch: int) -> float:
    start = time.perf_counter()
    peer(rows, batch)
    seconds = time.perf_counter() - start
    # The peers' threads spin for a while after their work, which would slow whoever runs next.
    time.sleep(0.3)
    return seconds


def compare(shape: Shape, peers: dict[str, Peer], folder: Path, options: argparse.Namespace) -> float:
    """Print one shape's line, and return how many times as fast as the faster peer Falsum is."""
    on_cpu = options.device == "cpu"
    rows = shape.rows(shape.items_on_cpu if on_cpu else shape.items_on_gpu)
    sizes = [max(1, 512 // shape.tokens), 32] if on_cpu else [16384 // shape.tokens, 65536 // shape.tokens]
    expected = [peer(rows[:4], 4) for peer in peers.values()]
    batch = {name: min(sizes, key=lambda size: seconds_of(peer, rows, size)) for name, peer in peers.items()}
    rounds = []
    for _ in range(options.rounds):
        ours, values = falsum(shape.task, rows, folder, options)
        rounds.append(
            {"Falsum": ours} | {name: seconds_of(peer, rows, batch[name]) for name, peer in peers.items()}
        )
    difference = max(
        np.abs((theirs if shape.task == "embed" else theirs[:, 0]) - values[:4]).max() for theirs in expected
    )
    ratio = min(statistics.median(seconds[name] / seconds["Falsum"] for seconds in rounds) for name in peers)
    rates = (
        f"{name} {len(rows) / statistics.median(each[name] for each in rounds):.1f}" for name in rounds[0]
    )
    print(
        f"{shape.task}, {shape.tokens} tokens, items a second: {', '.join(rates)}; "
        f"{ratio:.2f} times; off by {difference:.0e}",
        flush=True,
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=DTYPES, default="f32")
    parser.add_argument("--threads", type=int, help="2 on the CPU; with a GPU, every core, for tokenising")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--task", choices=MODELS, action="append")
    parser.add_argument(
        "--random-weights", type=Path, metavar="FOLDER", help="where gpu_check saved its models"
    )
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.exit(2, "BLOCKED: PyTorch finds no CUDA card.\n")
    options.threads = options.threads or (2 if options.device == "cpu" else os.cpu_count())
    torch.set_num_threads(options.threads)
    print(torch.cuda.get_device_name() if options.device == "cuda" else processor())
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        # On a card, DeBERTa has neither half precision nor random weights to run with.
        for task in options.task or (MODELS if options.device == "cpu" else ["embed", "nli"]):
            model = load(task, options)
            peers = {"PyTorch": pytorch(task, model)}
            if options.device == "cpu":
                peers["ONNX Runtime"] = onnx_runtime(task, model, Path(scratch), options.threads)
            ratios += [
                compare(shape, peers, Path(scratch), options) for shape in SHAPES if shape.task == task
            ]
    print(f"geometric mean against the faster peer: {statistics.geometric_mean(ratios):.2f} times")


if __name__ == "__main__":
    main()
