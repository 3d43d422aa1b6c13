"""The tasks that the CPU's and the card's benchmarks time, as sentence-transformers and as Falsum do them."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from timing import Command, run

MODELS = {
    "embed": ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "nli": ("cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"),
    "deberta": ("MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"),
    "modernbert": ("answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8"),
}
EMBEDDERS = ["embed", "modernbert"]
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def load_peer(task: str, device: str, precision: str = "f32") -> Any:
    name, revision = MODELS[task]
    kind = SentenceTransformer if task in EMBEDDERS else CrossEncoder
    return kind(name, revision=revision, device=device, model_kwargs={"dtype": DTYPES[precision]})


def run_falsum(
    falsum: Command, task: str, rows: list[Any], folder: Path, flags: str
) -> tuple[float, float, Any]:
    """The process's seconds, the model's, and the embeddings or the probabilities of its first label."""
    embeds = task in EMBEDDERS
    table, output = folder / "rows.csv", folder / ("out.npy" if embeds else "out.csv")
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([("a", "b"), *((row, "") if embeds else row for row in rows)])
    critic = "contradiction" if task == "nli" else "unsupported"
    verb = "embed --text a" if embeds else f"score --critic {critic} --source a --candidate b"
    ran = run(
        [*falsum, *verb.split(), table, "-o", output, "--json", *flags.split(), "--model", MODELS[task][0]]
    )
    timings = json.loads(ran.output)["timings"]
    if embeds:
        return ran.seconds, timings["seconds"], np.load(output)
    with output.open() as file:
        scores = np.array([float(row[critic]) for row in csv.DictReader(file)])
    return ran.seconds, timings[critic]["seconds"], scores if task == "nli" else 1 - scores
