"""Write what the peers make of the models that `tests/models/reference.rs` left in a folder."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from lettucedetect.models.inference import HallucinationDetector
from sentence_transformers import CrossEncoder, SentenceTransformer

REFERENCE = Path(__file__).parents[2] / "crates/models/tests/models/reference.json"


def outputs(folder: Path, texts: list[str]) -> Any:
    if folder.name.endswith("embedder"):
        return SentenceTransformer(str(folder), device="cpu").encode(texts, batch_size=1)
    if folder.name.endswith("tagger"):
        tagger = HallucinationDetector("transformer", model_path=str(folder))
        return np.array(
            [[token["prob"] for token in tagger.predict([text], texts[0])[:-1]] for text in texts]
        )
    if folder.name.endswith("checker"):
        checker = transformers.pipeline("text-classification", str(folder), top_k=None)
        verdicts = checker([f"{text} [SEP] {texts[0]}" for text in texts])
        return np.array(
            [[each["score"] for each in own if each["label"] == "unsupported"] for own in verdicts]
        )
    model = CrossEncoder(str(folder), device="cpu", activation_fn=torch.nn.Identity())
    pairs = [(text, texts[0]) for text in texts]
    return model.predict(pairs, batch_size=1, apply_softmax=folder.name.endswith("nli")).reshape(
        len(texts), -1
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    root = parser.parse_args().folder
    texts = json.loads((root / "texts.json").read_text())
    lines = [
        f'  "{folder.name}": {outputs(folder, texts).astype(float).round(6).tolist()}'
        for folder in sorted(root.iterdir())
        if folder.is_dir()
    ]
    REFERENCE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
