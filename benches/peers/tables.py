"""Time the same work from files of different forms, on two threads, and check that the figures agree.

Usage: tables.py FALSUM WORKLOADS [--rounds 3]
"""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path

import timing

MEASURES = "nDCG@10,RR,AP,R@100"
VECTORS = {"without vectors": 0, "with 384 unused floats": 384, "with 768 unused floats": 768}


def figures(output: str) -> object:
    report = json.loads(output)
    return report["critics"] if "critics" in report else report["runs"][0]["means"]


def compare(title: str, commands: Mapping[str, timing.Command], rounds: int) -> None:
    flags = ["--json", "--threads", "2"]
    timings = timing.interleave({name: [*command, *flags] for name, command in commands.items()}, rounds)
    first, *others = timings
    for name in others:
        if figures(timings[name].output) != figures(timings[first].output):
            sys.exit(f"{title}: the figures differ between {first!r} and {name!r}")
    timing.print_ratios(title, timings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("workloads", type=Path, help="a folder that table_workloads.py has filled")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    def evaluate(qrels: str, run: str) -> timing.Command:
        return [args.falsum, "eval", args.workloads / qrels, args.workloads / run, "-m", MEASURES]

    def calibrate(table: str) -> timing.Command:
        return [args.falsum, "calibrate", args.workloads / table, "--critic", "critic"]

    runs = {"TREC": "run.txt", "Parquet": "run.parquet", "JSON Lines": "run.jsonl"}
    jobs = {
        "eval, by the run's format": {name: evaluate("qrels.txt", run) for name, run in runs.items()},
        "eval, a short Parquet run": {
            name: evaluate("qrels.txt", f"hits-{length}.parquet") for name, length in VECTORS.items()
        },
        "calibrate, Parquet": {
            name: calibrate(f"labelled-{length}.parquet") for name, length in VECTORS.items()
        },
        "eval, a wide golden set": {
            f"{width:,} columns": evaluate(f"golden-{width}.csv", "golden.run") for width in [1_536, 15_360]
        },
    }
    for title, commands in jobs.items():
        compare(title, commands, args.rounds)


if __name__ == "__main__":
    main()
