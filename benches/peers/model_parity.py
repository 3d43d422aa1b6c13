"""Check that Falsum reads other models as sentence-transformers does. Exits 1 if one is off by 1e-4.

It needs SciFact (`falsum data get scifact`).
"""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from public_data import data_file, rows_of
from random_models import MODERNBERT, SAVERS
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.base.modules import Dense, Normalize, Transformer
from sentence_transformers.sentence_transformer.modules import Pooling
from timing import run

TOLERANCE = 1e-4
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
EMBEDDERS = [
    SMALL,
    "intfloat/e5-small-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilbert/distilbert-base-uncased",
]
NLI_MODELS = ["cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall"]
# Weights that were saved in half precision would otherwise be run in it.
IN_F32: dict[str, Any] = {"device": "cpu", "model_kwargs": {"dtype": torch.float32}}
STORY = " ".join(f"On day {day} the river rose by {day * 7 % 11} inches." for day in range(60))
TEXTS = [
    "Why do leaves fall?",
    "  Größe, naïve café: 東京 🙂\ttabs\nand lines ",
    "title [SEP] text </s> <pad>",
    STORY,
]
PAIRS = [
    ("A man plays a guitar.", "A man makes music."),
    (TEXTS[1], "Tokyo has no cafés."),
    (STORY[:1200], "The river fell."),
]


def variant(pooling: Any, after: list[Any], folder: Path, **more: Any) -> None:
    """Save the small model with another pooling, and with prompts."""
    prompts = {"query": "Represent this question: ", "document": "passage: "}
    modules = [Transformer(SMALL, max_seq_length=100), pooling, *after]
    SentenceTransformer(modules=modules, prompts=prompts, **more).save(str(folder), create_model_card=False)


VARIANTS: dict[str, Callable[[Path], None]] = {
    "cls": partial(variant, Pooling(384, "cls"), [Dense(384, 100), Normalize()], truncate_dim=60),
    "max": partial(variant, Pooling(384, "max"), []),
    "mean-without-prompt": partial(variant, Pooling(384, "mean", include_prompt=False), [Normalize()]),
}


def write(path: Path, rows: list[dict[str, str]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def embedder_difference(
    falsum: Path, name: str, folder: Path, texts: list[str] = TEXTS, dimensions: int | None = None
) -> Any:
    model, output = SentenceTransformer(name, **IN_F32), folder / "out.npy"
    table = write(folder / "rows.jsonl", [{"text": text} for text in texts])
    cut = {"truncate_dim": dimensions, "normalize_embeddings": True} if dimensions else {}
    differences = []
    for prompt, encode in [("document", model.encode_document), ("query", model.encode_query)]:
        flags = f"--text text --prompt-name {prompt} --no-cache --json" + (
            f" --dimensions {dimensions}" if cut else ""
        )
        run([falsum, "embed", table, *flags.split(), "--model", name, "-o", output])
        differences.append(np.abs(np.load(output) - encode(texts, batch_size=1, **cut)).max())
        if not any(model.prompts.values()) or len(texts) == 1:
            break
    return max(differences)


def reranker_difference(falsum: Path, name: str, folder: Path, texts: list[str] = TEXTS) -> Any:
    corpus = write(
        folder / "corpus.jsonl", [{"_id": f"d{at}", "text": text} for at, text in enumerate(texts)]
    )
    queries = write(folder / "queries.jsonl", [{"_id": "q", "text": TEXTS[0]}])
    first, output = folder / "first.run", folder / "out.json"
    first.write_text("".join(f"q Q0 d{at} {at + 1} {-at} first\n" for at in range(len(texts))))
    run(
        [
            falsum,
            "rerank",
            first,
            "--corpus",
            corpus,
            "--queries",
            queries,
            "--model",
            name,
            "--no-cache",
            "--json",
            "-o",
            output,
        ]
    )
    scores = json.loads(output.read_text())["q"]
    # A corpus's documents are read without the spaces around them, as BEIR reads them.
    pairs = [(TEXTS[0], text.strip()) for text in texts]
    logits = CrossEncoder(name, **IN_F32).predict(pairs, batch_size=1, activation_fn=torch.nn.Identity())
    return np.abs(logits - [scores[f"d{at}"] for at in range(len(texts))]).max()


def nli_difference(falsum: Path, name: str, folder: Path) -> Any:
    model, output = CrossEncoder(name, **IN_F32), folder / "out.csv"
    table = write(folder / "rows.jsonl", [{"a": source, "b": candidate} for source, candidate in PAIRS])
    flags = "--critic contradiction,unsupported --source a --candidate b --no-cache --json"
    run([falsum, "score", table, *flags.split(), "--model", name, "-o", output])
    with output.open(newline="") as file:
        ours = [(float(row["contradiction"]), 1 - float(row["unsupported"])) for row in csv.DictReader(file)]
    columns = [model.config.label2id[label] for label in ("contradiction", "entailment")]
    return np.abs(model.predict(PAIRS, batch_size=1, apply_softmax=True)[:, columns] - ours).max()


def cases(abstracts: list[str]) -> list[tuple[str, str, Callable[[Path, str, Path], Any]]]:
    """Each model, what it is given, and what measures the difference."""

    def of(texts: list[str], **more: Any) -> Any:
        return partial(embedder_difference, texts=texts, **more)

    def joined(count: int) -> str:
        return "\n".join(abstracts[:count])

    some, past_window = [*TEXTS, *abstracts[:4]], joined(40)
    return [
        *((name, "", embedder_difference) for name in [*EMBEDDERS, *VARIANTS]),
        *((name, "", nli_difference) for name in NLI_MODELS),
        ("cross-encoder/ms-marco-MiniLM-L6-v2", "", reranker_difference),
        (MODERNBERT, "abstracts", of(some)),
        (MODERNBERT, "nine abstracts as one", of([joined(9)])),
        ("ibm-granite/granite-embedding-small-english-r2", "abstracts", of(some)),
        ("nomic-ai/modernbert-embed-base", "256 dimensions", of(some, dimensions=256)),
        ("modernbert-embedder", "past its window", of([*some, past_window])),
        ("modernbert-nli-with-biases", "", nli_difference),
        ("modernbert-nli-of-transformers-4", "", nli_difference),
        ("modernbert-reranker", "past its window", partial(reranker_difference, texts=[*some, past_window])),
        ("qwen3-embedder", "prompts", of([*some, "", joined(9)])),
        ("qwen3-embedder", "32 dimensions", of(some, dimensions=32)),
        ("qwen3-of-two-heads", "past its window", of([joined(160)])),
        ("qwen3-bf16-shards-of-transformers-4", "truncate_dim", of(some)),
        ("qwen3-bidirectional", "", of(some)),
        ("qwen3-without-modules", "", of(some)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--only", default="", help="only the models whose names hold this")
    options, agrees = parser.parse_args(), True
    abstracts = [row["text"] for row in rows_of(data_file(options.falsum, "scifact", "corpus.jsonl"))]
    for name, given, measure in cases(abstracts):
        if options.only not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder, save = Path(scratch), (VARIANTS | SAVERS).get(name)
            if save:
                save(folder / name)
            difference = measure(options.falsum, str(folder / name) if save else name, folder)
        print(f"{name:60} {given:22} off by {difference:.1e}", flush=True)
        agrees &= difference <= TOLERANCE
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
