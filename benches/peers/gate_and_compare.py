"""Time `falsum gate --bench` and `falsum compare --scores` against falsify-eval, and check that they agree.

It also times `compare --all-pairs` on many systems.

Usage: gate_and_compare.py FALSUM WORKLOADS [--larger WORKLOADS] [--rounds 3]
"""

import argparse
import json
import random
import sys
import tempfile
from pathlib import Path

import timing

GATE_FAILS = 10
# The peer samples its nulls and its p-value.
NULL_TOLERANCE = 0.01
P_TOLERANCE = 0.02
SYSTEMS = 100
QUERIES = 250

PEER_GATE = "import sys; from falsify_eval.cli import main; sys.exit(main())"
PEER_COMPARE = """
import json, sys, numpy
from falsify_eval.stats import bootstrap_diff_ci, paired_permutation_p
old, new = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1, unpack=True)
print(json.dumps({"ci": bootstrap_diff_ci(new, old)[1:], "p_value": paired_permutation_p(new, old)[1]}))
"""


def gate(falsum: Path, bench: Path, folder: Path) -> timing.Command:
    return [falsum, "gate", "--bench", bench, "--pool", folder / "pool.txt", "--json"]


def compare(falsum: Path, folder: Path) -> timing.Command:
    return [falsum, "compare", "--scores", folder / "scores.csv", "--json"]


def check(name: str, ours: float, theirs: float, tolerance: float) -> None:
    if abs(ours - theirs) > tolerance:
        sys.exit(f"{name} is {ours}, and falsify-eval has {theirs}")


def gate_against_peer(falsum: Path, folder: Path, rounds: int) -> None:
    bench = folder / "bench.jsonl"
    grade: timing.Command = ["grade", "--input", bench, "--pool", folder / "pool.txt", "--json"]
    commands = {
        "falsum gate": gate(falsum, bench, folder),
        "falsify-eval": [sys.executable, "-c", PEER_GATE, *grade],
    }
    timings = timing.interleave(commands, rounds)
    ours, theirs = (json.loads(result.output) for result in timings.values())
    check("the real mean", ours["real_mean"], theirs["real_mean"], 1e-9)
    for null, mean in ours["null_means"].items():
        check(f"null {null}", mean, theirs["null_means"][null], NULL_TOLERANCE)
    timing.print_ratios("gate, default settings", timings)


def compare_against_peer(falsum: Path, folder: Path, rounds: int) -> None:
    peer: timing.Command = [sys.executable, "-c", PEER_COMPARE, folder / "scores.csv"]
    timings = timing.interleave({"falsum compare": compare(falsum, folder), "falsify-eval": peer}, rounds)
    report, theirs = (json.loads(result.output) for result in timings.values())
    ours = report["comparisons"][0]
    check("p", ours["p_value"], theirs["p_value"], P_TOLERANCE)
    for our_end, their_end in zip(ours["ci"], theirs["ci"], strict=True):
        check("an end of the interval", our_end, their_end, (ours["ci"][1] - ours["ci"][0]) / 20)
    timing.print_ratios("compare, 10,000 resamples", timings)


def write_many_systems(path: Path) -> Path:
    rng = random.Random(0)
    with path.open("w") as table:
        print(*(f"run{system}" for system in range(SYSTEMS)), sep=",", file=table)
        for _ in range(QUERIES):
            ease = rng.random()
            scores = (0.5 * ease + 0.3 * rng.random() + 0.002 * system for system in range(SYSTEMS))
            print(*(f"{score:.6f}" for score in scores), sep=",", file=table)
    return path


def every_pair(falsum: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table = write_many_systems(Path(scratch) / "systems.csv")
        call: timing.Command = [falsum, "compare", "--scores", table, "--all-pairs", "--json"]
        commands: dict[str, timing.Command] = {
            "max-t, the default": call,
            "--correction tukey": [*call, "--correction", "tukey"],
        }
        timing.print_ratios(
            f"every pair of {SYSTEMS} systems on {QUERIES} queries", timing.interleave(commands, rounds)
        )


def write_constant_system(bench: Path, path: Path) -> Path:
    with bench.open() as rows, path.open("w") as constant:
        for row in map(json.loads, rows):
            print(json.dumps(row | {"retrieved": [f"doc{label}" for label in range(5)]}), file=constant)
    return path


def at_scale(falsum: Path, folders: dict[str, Path], rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        jobs: dict[str, dict[str, timing.Command]] = {
            "gate": {},
            "gate, a constant system": {},
            "compare": {},
        }
        for size, folder in folders.items():
            constant = write_constant_system(folder / "bench.jsonl", Path(scratch) / f"{size}.jsonl")
            jobs["gate"][size] = gate(falsum, folder / "bench.jsonl", folder)
            jobs["gate, a constant system"][size] = gate(falsum, constant, folder)
            jobs["compare"][size] = compare(falsum, folder)
        for title, commands in jobs.items():
            timing.print_ratios(title, timing.interleave(commands, rounds, allowed_exits=(0, GATE_FAILS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("workloads", type=Path, help="a folder with bench.jsonl, pool.txt and scores.csv")
    parser.add_argument("--larger", type=Path, help="time a larger workload in place of the peer")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.larger:
        at_scale(args.falsum, {"smaller": args.workloads, "larger": args.larger}, args.rounds)
    else:
        gate_against_peer(args.falsum, args.workloads, args.rounds)
        compare_against_peer(args.falsum, args.workloads, args.rounds)
        every_pair(args.falsum, args.rounds)


if __name__ == "__main__":
    main()
