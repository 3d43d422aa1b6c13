"""Check `ungrounded` with a tagger against LettuceDetect, and with a checker against MiniCheck's input form.

The models have random weights and real tokenizers. It needs RAGTruth and SNLI (`falsum data get ragtruth
snli`), and exits 1 if a score is off by 1e-4 or the worst span is another.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from int8 import DEBERTA, falsum, sample, saved, snli
from lettucedetect.models.inference import HallucinationDetector
from model_parity import NLI_MODELS, TOLERANCE
from public_data import data_file, rows_of
from random_models import MODERNBERT, randomised

SIZES = {"hidden_size": 96, "intermediate_size": 160, "num_hidden_layers": 4, "num_attention_heads": 3}
ROWS = 60


def save_small(name: str, kind: Any, folder: Path) -> None:
    """A small model of the same family, with two labels that have no names."""
    config = transformers.AutoConfig.from_pretrained(name, dtype=torch.float32, **SIZES)
    config.id2label, config.label2id = {0: "LABEL_0", 1: "LABEL_1"}, {"LABEL_0": 0, "LABEL_1": 1}
    if hasattr(config, "layer_types"):
        config.layer_types = config.layer_types[: config.num_hidden_layers]
    config.pooler_hidden_size = config.hidden_size
    randomised(kind.from_config(config)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)


def scored(options: argparse.Namespace, rows: list[Any], folder: Path, flags: str) -> list[Any]:
    words = f"score --source source --candidate answer --explain --no-cache {flags} --model"
    falsum(options, words, folder / "model", saved(rows, folder), "-o", folder / "out.jsonl")
    return rows_of(folder / "out.jsonl")


def ragtruth(options: argparse.Namespace, task: str) -> list[Any]:
    rows: list[Any] = []
    for row in sample(rows_of(data_file(options.falsum, "ragtruth", f"ragtruth_{task}.jsonl")), ROWS):
        source, question = row["source"], None
        passages = re.split(r"passage \d+:", source["passages"])[1:] if task == "qa" else [source]
        if task == "qa":
            question = source["question"].strip()
        answer = row["responses"][len(rows) % len(row["responses"])]["response"].strip()
        rows.append({"source": [each.strip() for each in passages], "question": question, "answer": answer})
    return rows


def check_tagger(options: argparse.Namespace, task: str, folder: Path) -> bool:
    save_small(MODERNBERT, transformers.AutoModelForTokenClassification, folder / "model")
    peer, rows = (
        HallucinationDetector("transformer", model_path=str(folder / "model")),
        ragtruth(options, task),
    )
    flags = "--nli-labels supported,unsupported" + (" --question question" if task == "qa" else "")
    worst, same = 0.0, 0
    for row, ours in zip(rows, scored(options, rows, folder, flags), strict=True):
        given = row["source"], row["answer"], row["question"]
        # Falsum passes over the closing separator, and tokens that are only space.
        highest = max(each["prob"] for each in peer.predict(*given)[:-1] if each["token"].strip())
        worst = max(worst, abs(highest - ours["ungrounded"]))
        start, end = ours["ungrounded_start"], ours["ungrounded_end"]
        marked = {at for span in peer.predict(*given, "spans") for at in range(span["start"], span["end"])}
        same += all(at in marked or row["answer"][at].isspace() for at in range(start, end)) == (
            highest >= 0.5
        )
    print(f"ModernBERT tagger, RAGTruth {task}: off by {worst:.1e}; {same} of {len(rows)} worst spans agree")
    return worst <= TOLERANCE and same == len(rows)


def check_checker(options: argparse.Namespace, name: str, folder: Path) -> bool:
    kind = transformers.AutoModelForSequenceClassification
    save_small(name, kind, folder / "model")
    model, tokenizer = (
        kind.from_pretrained(folder / "model"),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    pairs = sample(snli(options), ROWS)
    rows = [{"source": row["sentence1"].strip(), "answer": row["sentence2"].strip()} for row in pairs]
    worst = 0.0
    for row, ours in zip(
        rows, scored(options, rows, folder, "--nli-labels unsupported,supported"), strict=True
    ):
        text = row["source"] + tokenizer.eos_token + row["answer"]
        supported = model(**tokenizer(text, return_tensors="pt")).logits.softmax(1)[0, 1].item()
        worst = max(worst, abs(1 - supported - ours["ungrounded"]))
    print(f"{model.config.model_type} checker, SNLI: off by {worst:.1e}")
    return worst <= TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    options, agree = parser.parse_args(), []
    for check, cases in [(check_tagger, ["qa", "summary"]), (check_checker, [NLI_MODELS[0], DEBERTA])]:
        for case in cases:
            with tempfile.TemporaryDirectory() as scratch:
                agree.append(check(options, case, Path(scratch)))
    sys.exit(0 if all(agree) else 1)


if __name__ == "__main__":
    main()
