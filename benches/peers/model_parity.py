"""Check that Falsum reads other models as sentence-transformers does. Exits 1 if one is off by 1e-4."""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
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


def variants(folder: Path) -> Iterator[str]:
    """Save one small model with each pooling, prompts, a dense layer and a shorter vector."""
    prompts = {"query": "Represent this question: ", "document": "passage: "}
    for name, pooling, after, more in [
        ("cls", Pooling(384, "cls"), [Dense(384, 100), Normalize()], {"truncate_dim": 60}),
        ("max", Pooling(384, "max"), [], {}),
        ("mean-without-prompt", Pooling(384, "mean", include_prompt=False), [Normalize()], {}),
    ]:
        modules = [Transformer(SMALL, max_seq_length=100), pooling, *after]
        SentenceTransformer(modules=modules, prompts=prompts, **more).save(
            str(folder / name), create_model_card=False
        )
        yield str(folder / name)


def write(folder: Path, rows: list[dict[str, str]]) -> Path:
    path = folder / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def embedder_difference(falsum: Path, name: str, folder: Path) -> Any:
    model, output = SentenceTransformer(name, device="cpu"), folder / "out.npy"
    table = write(folder, [{"text": text} for text in TEXTS])
    differences = []
    for prompt, encode in [("query", model.encode_query), ("document", model.encode_document)]:
        run(
            [
                falsum,
                "embed",
                table,
                "--text",
                "text",
                "--prompt-name",
                prompt,
                "--model",
                name,
                "--no-cache",
                "--json",
                "-o",
                output,
            ]
        )
        differences.append(np.abs(np.load(output) - encode(TEXTS, batch_size=1)).max())
        if not any(model.prompts.values()):
            break
    return max(differences)


def nli_difference(falsum: Path, name: str, folder: Path) -> Any:
    model, output = CrossEncoder(name, device="cpu"), folder / "out.csv"
    table = write(folder, [{"a": source, "b": candidate} for source, candidate in PAIRS])
    flags = "--critic contradiction,unsupported --source a --candidate b --no-cache --json"
    run([falsum, "score", table, *flags.split(), "--model", name, "-o", output])
    with output.open(newline="") as file:
        ours = [(float(row["contradiction"]), 1 - float(row["unsupported"])) for row in csv.DictReader(file)]
    columns = [model.config.label2id[label] for label in ("contradiction", "entailment")]
    return np.abs(model.predict(PAIRS, batch_size=1, apply_softmax=True)[:, columns] - ours).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    falsum = parser.parse_args().falsum
    agrees = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        embedders = [(embedder_difference, name) for name in [*EMBEDDERS, *variants(folder)]]
        for measure, name in embedders + [(nli_difference, name) for name in NLI_MODELS]:
            difference = measure(falsum, name, folder)
            print(f"{name.removeprefix(scratch + '/'):64} off by {difference:.1e}", flush=True)
            agrees &= difference <= TOLERANCE
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
