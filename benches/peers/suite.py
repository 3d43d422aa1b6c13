"""Time `falsum compare --suite` against ranx, from the files to the paper's table, and check that they agree.

Usage: suite.py FALSUM FOLDER [--collections 15] [--systems 10] [--seeds 3] [--rounds 1]

Each run has 300 queries of 1,000 hits, and takes 10 MB. All collections are hard links to the first one's
files, so the disk holds 300 MB and both sides read from the page cache. ranx compiles its functions first,
outside the timing. Its start-up flatters Falsum on few collections, so it is timed on one run too.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import timing

TOLERANCE = 1e-9

# In a process of its own, so that this one stays small.
WRITE = """
import sys, numpy as np
QUERIES, DEPTH, RELEVANT = 300, 1000, 3
qrels, *runs = sys.argv[1:]
golds = np.random.default_rng(0).choice(1_000_000, (QUERIES, RELEVANT), replace=False)
with open(qrels, "w") as file:
    file.writelines(f"q{query} 0 g{gold} 1\\n" for query in range(QUERIES) for gold in golds[query])
for index, path in enumerate(runs):
    rng = np.random.default_rng(index + 1)
    with open(path, "w") as file:
        for query in range(QUERIES):
            hits = [f"d{hit}" for hit in rng.choice(8_841_823, DEPTH, replace=False).tolist()]
            for gold in golds[query]:
                hits[int((DEPTH / (1 + index / 10)) ** rng.random()) - 1] = f"g{gold}"
            scores = (25 - np.cumsum(rng.uniform(0.001, 0.03, DEPTH))).tolist()
            rows = enumerate(zip(hits, scores), 1)
            file.writelines(f"q{query} Q0 {hit} {rank} {score:.6f} bench\\n" for rank, (hit, score) in rows)
"""

# ranx has no seeds, so it averages them and tests the averages against the baseline's.
RANX = """
import csv, json, sys, warnings
from pathlib import Path
import numpy as np
from ranx import Qrels, Run, evaluate
from scipy.stats import ttest_rel
warnings.simplefilter("ignore")
suite, qrels, scores = Path(sys.argv[1]), {}, {}
for row in csv.DictReader(suite.open()):
    if row["collection"] not in qrels:
        qrels[row["collection"]] = Qrels.from_file(str(suite.parent / row["qrels"]), kind="trec")
    run = Run.from_file(str(suite.parent / row["run"]), kind="trec")
    by_query = evaluate(qrels[row["collection"]], run, "ndcg@10", return_mean=False)
    scores.setdefault(row["system"], {}).setdefault(row["collection"], []).append(by_query)
cells = {system: [np.mean(seeds, axis=0) for seeds in by.values()] for system, by in scores.items()}
baseline = next(iter(cells.values()))
print(json.dumps({
    system: {"macro": np.mean([cell.mean() for cell in row]),
             "p": [ttest_rel(cell, old).pvalue for cell, old in zip(row, baseline)]}
    for system, row in cells.items()
}))
"""


def write_suite(folder: Path, collections: int, systems: int, seeds: int) -> Path:
    names = [(f"system{system}", seed) for system in range(systems) for seed in range(seeds)]
    first = folder / f"{systems}x{seeds}" / "c0"
    files = ["qrels.txt", *(f"{system}-{seed}.run" for system, seed in names)]
    if not (first / "done").exists():
        first.mkdir(parents=True, exist_ok=True)
        timing.run([sys.executable, "-c", WRITE, *(first / file for file in files)])
        (first / "done").touch()
    rows = ["collection,qrels,system,run,seed"]
    for name in (f"c{collection}" for collection in range(collections)):
        (first.parent / name).mkdir(exist_ok=True)
        for file in files:
            if not (first.parent / name / file).exists():
                os.link(first / file, first.parent / name / file)
        rows += [
            f"{name},{name}/qrels.txt,{system},{name}/{system}-{seed}.run,{seed}" for system, seed in names
        ]
    suite = first.parent / "suite.csv"
    suite.write_text("\n".join(rows) + "\n")
    return suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("folder", type=Path, help="where the workload is written, and kept")
    for name, default in [("collections", 15), ("systems", 10), ("seeds", 3), ("rounds", 1)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    start_up: timing.Command = [sys.executable, "-c", RANX, write_suite(args.folder / "warm-up", 1, 1, 1)]
    timing.run(start_up)
    suite = write_suite(args.folder, args.collections, args.systems, args.seeds)
    ours: list[str | Path] = [args.falsum, "compare", "--suite", suite]
    commands: dict[str, timing.Command] = {
        "falsum compare --suite": [*ours, "--format", "latex"],
        "ranx": [sys.executable, "-c", RANX, suite],
        "ranx, on one run": start_up,
    }
    timings = timing.interleave(commands, args.rounds)
    theirs = json.loads(timings["ranx"].output)
    for system in json.loads(timing.run([*ours, "--json"]).output)["systems"]:
        name, macro = system["name"], system["means"]["nDCG@10"]
        if abs(macro - theirs[name]["macro"]) > TOLERANCE:
            sys.exit(f"{name} has a macro average of {macro}, and in ranx {theirs[name]['macro']}")
    timing.print_ratios(
        f"{args.collections} collections, {args.systems} systems, {args.seeds} seeds", timings
    )


if __name__ == "__main__":
    main()
