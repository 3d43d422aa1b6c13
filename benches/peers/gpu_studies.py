"""Measure SciFact and BEGIN again on a CUDA card, in each precision, against the CPU's committed figures.

It needs those data sets (`falsum data get scifact begin-wow`). The f32 studies are run again with all but
4 GB of the card's memory taken, and with all but 2 GB. It fails if f32 moves a figure past its tolerance.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from timing import run

ROOT = Path(__file__).resolve().parents[2]
# A study, its part, and the rows and the column that are printed.
PARTS = [
    ("retrieval", "scifact", ["MiniLM"], "nDCG@10"),
    ("critics", "begin-test", ["distance", "contradiction", "unsupported"], "AUROC"),
    ("grounding", "begin", ["ungrounded"], "AUROC"),
]
SETTINGS = [("f32", None), ("f16", None), ("bf16", None), ("f32", 4.0), ("f32", 2.0)]


def numbers(part: Any) -> dict[tuple[str, str], float]:
    cells = (
        ((row, column), cell["value"])
        for row, cells in part["figures"].items()
        for column, cell in cells.items()
    )
    return {place: value for place, value in cells if isinstance(value, float)}


def measure(falsum: Path, precision: str) -> dict[str, Any]:
    figures: dict[str, float] = {}
    moves, within = {}, True
    for study, name, rows, column in PARTS:
        flags = f"study {study} --part {name} --full --device cuda --precision {precision} --no-cache --json"
        part = json.loads(run([falsum, *flags.split(), "--root", ROOT]).output)["parts"][name]
        committed = json.loads((ROOT / "reports" / f"{study}.json").read_text())["parts"][name]
        found = numbers(part)
        figures |= {f"{row} {column}": round(found[row, column], 5) for row in rows}
        move = max(abs(found[place] - value) for place, value in numbers(committed).items())
        moves[f"{study}/{name}"] = float(f"{move:.1e}")
        within &= move <= committed["tolerance"]
    return {"figures": figures, "largest_move": moves, "within_tolerance": within}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    parser.add_argument("report", type=Path, help="where the figures go, as JSON")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(2, "BLOCKED: PyTorch finds no CUDA card.\n")
    cases, taken = [], []
    for precision, gigabytes in SETTINGS:
        if precision == "bf16" and torch.cuda.get_device_capability() < (8, 0):
            continue
        if gigabytes:
            excess = max(0, torch.cuda.mem_get_info()[0] - int(gigabytes * 1e9))
            taken.append(torch.empty(excess, dtype=torch.uint8, device="cuda"))
        cases.append({"precision": precision, "free_gb": gigabytes} | measure(options.falsum, precision))
        print(cases[-1], flush=True)
        options.report.write_text(
            json.dumps({"card": torch.cuda.get_device_name(), "cases": cases}, indent=2) + "\n"
        )
    if not all(case["within_tolerance"] for case in cases if case["precision"] == "f32"):
        parser.exit(1, "FAIL: f32 on the card moved a figure.\n")


if __name__ == "__main__":
    main()
