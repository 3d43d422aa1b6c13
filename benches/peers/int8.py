"""Measure what --precision int8 gains over f32, and what it changes on SNLI, SciFact and RAGTruth.

It needs those data sets (`falsum data get snli scifact ragtruth`), and fails if int8 misses a bar.
"""

import argparse
import csv
import json
import os
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from public_data import data_file, rows_of
from timing import processor, run

PRECISIONS = ["f32", "int8"]
LEAST_AGREEMENT, LARGEST_NDCG_MOVE, LARGEST_AUROC_MOVE = 0.99, 0.003, 0.005
SPEED_UP_WITH_VNNI, SPEED_UP_WITHOUT = 1.7, 1.4
EMBED = "embed --text title,text"
NLI = "score --critic contradiction,unsupported --source sentence1 --candidate sentence2"
DEBERTA = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
SEED = 2026
ROOT = Path(__file__).resolve().parents[2]


def falsum(options: argparse.Namespace, words: str, *more: str | Path) -> Any:
    command = [options.falsum, *words.split(), *more, "--json", "--threads", str(options.threads)]
    return json.loads(run(command).output)


def sample(rows: list[Any], most: int | None) -> list[Any]:
    """Random rows. A larger sample starts with a smaller one, whose results are then cached."""
    return random.Random(SEED).sample(rows, len(rows))[:most]


def snli(options: argparse.Namespace) -> list[Any]:
    return [
        row
        for row in rows_of(data_file(options.falsum, "snli", "snli_1.0_test.jsonl"))
        if row["gold_label"] != "-"
    ]


def saved(rows: list[Any], folder: Path) -> Path:
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "rows.jsonl"


def scored(options: argparse.Namespace, flags: str, rows: list[Any], folder: Path) -> list[Any]:
    falsum(options, f"score --device cpu {flags}", saved(rows, folder), "-o", folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def speed(options: argparse.Namespace, folder: Path) -> bool:
    abstracts = rows_of(data_file(options.falsum, "scifact", "corpus.jsonl"))
    ratios = []
    for name, verb, rows, output in [
        ("embed, SciFact's titles", "embed --text title", abstracts[:600], "out.npy"),
        ("embed, SciFact's abstracts", EMBED, abstracts[:64], "out.npy"),
        ("NLI, SNLI's pairs", NLI, snli(options)[:160], "out.csv"),
        (
            "NLI, abstracts and titles",
            "score --critic contradiction --source text --candidate title",
            abstracts[:12],
            "out.csv",
        ),
    ]:
        table, rounds = saved(rows, folder), []
        for _ in range(options.rounds):
            flags = f"{verb} --no-cache --device cpu --precision"
            reports = [falsum(options, flags, each, table, "-o", folder / output) for each in PRECISIONS]
            rounds.append(
                [each["timings"].get("contradiction", each["timings"])["seconds"] for each in reports]
            )
        ratios.append(statistics.median(exact / rounded for exact, rounded in rounds))
        rates = [len(rows) / statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
        print(
            f"{name}, items a second: f32 {rates[0]:.1f}, int8 {rates[1]:.1f}; {ratios[-1]:.2f} times",
            flush=True,
        )
    info, is_hidden = Path("/proc/cpuinfo"), "only_avx2" in os.environ.get("LD_PRELOAD", "")
    has_vnni = info.exists() and "vnni" in info.read_text() and not is_hidden
    return bool(min(ratios) >= (SPEED_UP_WITH_VNNI if has_vnni else SPEED_UP_WITHOUT))


def entailment_labels(
    options: argparse.Namespace, task: str, precision: str, rows: list[Any], folder: Path
) -> tuple[list[str], Any]:
    """The likeliest label of each of SNLI's pairs, and all the probabilities, by `nli` or `deberta`."""
    critics = "contradiction,unsupported" if task == "nli" else f"unsupported --model {DEBERTA}"
    flags = f"--critic {critics} --source sentence1 --candidate sentence2 --precision {precision}"
    scores = scored(options, flags, rows, folder)
    lack = np.array([float(row["unsupported"]) for row in scores])
    odds = {"entailment": 1 - lack, "not_entailment": lack}
    if task == "nli":
        denial = np.array([float(row["contradiction"]) for row in scores])
        odds = {"entailment": 1 - lack, "contradiction": denial, "neutral": lack - denial}
    probabilities = np.stack(list(odds.values()), axis=1)
    return [list(odds)[index] for index in probabilities.argmax(axis=1)], probabilities


def labels(options: argparse.Namespace, folder: Path, task: str = "nli") -> bool:
    rows = sample(snli(options), options.most)
    (exact, before), (rounded, after) = (
        entailment_labels(options, task, each, rows, folder) for each in PRECISIONS
    )
    same = sum(a == b for a, b in zip(exact, rounded, strict=True))
    truths = [row["gold_label"] for row in rows]
    truths = [each if task == "nli" or each == "entailment" else "not_entailment" for each in truths]
    right = [statistics.fmean(a == b for a, b in zip(each, truths, strict=True)) for each in (exact, rounded)]
    moves = np.abs(after - before).max(axis=1)
    print(
        f"SNLI, {task}: {same} of {len(rows)} labels agree; accuracy f32 {right[0]:.4f}, int8 "
        f"{right[1]:.4f}; a probability moves by {moves.mean():.4f} on average, and {moves.max():.3f} at most"
    )
    return same / len(rows) >= LEAST_AGREEMENT


def deberta_labels(options: argparse.Namespace, folder: Path) -> bool:
    return labels(options, folder, "deberta")


def embeddings(options: argparse.Namespace, folder: Path) -> bool:
    rows, vectors = sample(rows_of(data_file(options.falsum, "scifact", "corpus.jsonl")), options.most), []
    model = f"--model {options.embedder}" if options.embedder else ""
    for precision in PRECISIONS:
        flags = f"{EMBED} --device cpu --precision {precision} {model}"
        falsum(options, flags, saved(rows, folder), "-o", folder / "out.npy")
        matrix = np.load(folder / "out.npy")
        vectors.append(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
    cosines = (vectors[0] * vectors[1]).sum(axis=1)
    # Some models put all texts close together, which would make any cosine look high.
    apart = 1 - (vectors[0] @ vectors[0].T)[np.triu_indices(len(rows), 1)].mean()
    print(
        f"SciFact, {len(rows)} abstracts: the cosine of int8 with f32 is {cosines.mean():.5f} on average, "
        f"and {cosines.min():.5f} at least; that of two abstracts is {1 - apart:.3f}"
    )
    return bool(1 - cosines.mean() <= (1 - LEAST_AGREEMENT) * apart)


def ranking(options: argparse.Namespace, folder: Path) -> bool:
    qrels, figures = data_file(options.falsum, "scifact", "qrels/test.tsv"), []
    for precision in PRECISIONS:
        flags = f"retrieve scifact --with dense --device cpu --precision {precision} -o"
        falsum(options, flags, folder / "dense.run")
        report = falsum(options, "eval --measure nDCG@10", qrels, folder / "dense.run")
        figures.append(report["runs"][0]["means"]["nDCG@10"])
    print(f"SciFact: nDCG@10 f32 {figures[0]:.4f}, int8 {figures[1]:.4f}")
    return bool(abs(figures[0] - figures[1]) < LARGEST_NDCG_MOVE)


def grounding(options: argparse.Namespace, _: Path) -> bool:
    """Against the study's committed figures, which are f32's."""
    flags = "study grounding --full --part ragtruth-qa --part ragtruth-summary --precision int8 --root"
    committed, moves = json.loads((ROOT / "reports/grounding.json").read_text())["parts"], []
    for name, part in falsum(options, flags, ROOT)["parts"].items():
        exact, rounded = (each["figures"]["ungrounded"]["AUROC"]["value"] for each in (committed[name], part))
        print(f"{name}: AUROC f32 {exact:.4f}, int8 {rounded:.4f}")
        moves.append(abs(rounded - exact))
    return bool(max(moves) <= LARGEST_AUROC_MOVE)


def main() -> None:
    checks = {
        check.__name__: check for check in (speed, labels, deberta_labels, embeddings, ranking, grounding)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--only", choices=checks, action="append")
    parser.add_argument(
        "--most", type=int, help="compare a seeded sample of this many rows, where one will do"
    )
    parser.add_argument("--embedder", help="another model for `embeddings`")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        missed = [name for name in options.only or checks if not checks[name](options, Path(scratch))]
    if missed:
        parser.exit(1, f"int8 misses its bar for: {', '.join(missed)}\n")


if __name__ == "__main__":
    main()
