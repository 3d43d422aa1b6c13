"""Measure what --precision int8 gains over f32, and what it changes on SNLI and SciFact.

It needs those two data sets (`falsum data get snli scifact`), and fails if int8 misses a bar.
"""

import argparse
import csv
import gzip
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from timing import processor, run

PRECISIONS = ["f32", "int8"]
LEAST_SPEED_UP, LEAST_AGREEMENT, LARGEST_MOVE = 1.7, 0.99, 0.003
EMBED = "embed --text title,text"
NLI = "score --critic contradiction,unsupported --source sentence1 --candidate sentence2"


def falsum(options: argparse.Namespace, words: str, *more: str | Path) -> Any:
    return json.loads(run([options.falsum, *words.split(), *more, "--json"]).output)


def data_file(options: argparse.Namespace, name: str, file: str) -> Path:
    folder = next(each["folder"] for each in falsum(options, "data list")["datasets"] if each["name"] == name)
    return next(Path(folder).glob(f"{file}*"))


def rows_of(path: Path) -> list[Any]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [json.loads(line) for line in file]


def snli(options: argparse.Namespace) -> list[Any]:
    return [
        row for row in rows_of(data_file(options, "snli", "snli_1.0_test.jsonl")) if row["gold_label"] != "-"
    ]


def saved(rows: list[Any], folder: Path) -> Path:
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "rows.jsonl"


def speed(options: argparse.Namespace, folder: Path) -> bool:
    abstracts = rows_of(data_file(options, "scifact", "corpus.jsonl"))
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
            flags = f"{verb} --no-cache --device cpu --threads {options.threads} --precision"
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
    return bool(min(ratios) >= LEAST_SPEED_UP)


def labels(options: argparse.Namespace, folder: Path) -> bool:
    rows, answers = snli(options), []
    for precision in PRECISIONS:
        falsum(
            options,
            f"{NLI} --device cpu --precision {precision}",
            saved(rows, folder),
            "-o",
            folder / "out.csv",
        )
        with (folder / "out.csv").open(encoding="utf-8") as file:
            scores = [
                (float(row["contradiction"]), float(row["unsupported"])) for row in csv.DictReader(file)
            ]
        answers.append(
            [{"contradiction": no, "entailment": 1 - lack, "neutral": lack - no} for no, lack in scores]
        )
    exact, rounded = ([max(each, key=each.__getitem__) for each in answer] for answer in answers)
    same = sum(a == b for a, b in zip(exact, rounded, strict=True))
    right = [
        statistics.fmean(a == row["gold_label"] for a, row in zip(each, rows, strict=True))
        for each in (exact, rounded)
    ]
    moves = [max(abs(a[label] - b[label]) for label in a) for a, b in zip(*answers, strict=True)]
    print(
        f"SNLI: {same} of {len(rows)} labels agree; accuracy f32 {right[0]:.4f}, int8 {right[1]:.4f}; "
        f"a probability moves by {statistics.fmean(moves):.4f} on average, and {max(moves):.3f} at most",
        flush=True,
    )
    return same / len(rows) >= LEAST_AGREEMENT


def ranking(options: argparse.Namespace, folder: Path) -> bool:
    qrels, figures = data_file(options, "scifact", "qrels/test.tsv"), []
    for precision in PRECISIONS:
        falsum(
            options,
            f"retrieve scifact --with dense --device cpu --precision {precision} -o",
            folder / "dense.run",
        )
        report = falsum(options, "eval --measure nDCG@10", qrels, folder / "dense.run")
        figures.append(report["runs"][0]["means"]["nDCG@10"])
    print(f"SciFact: nDCG@10 f32 {figures[0]:.4f}, int8 {figures[1]:.4f}", flush=True)
    return bool(abs(figures[0] - figures[1]) < LARGEST_MOVE)


def main() -> None:
    checks = {check.__name__: check for check in (speed, labels, ranking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("--only", choices=checks, action="append")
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
