"""Time verifying a long ledger against plain Python, appending as a ledger grows, and the leakage probe.

Usage: ledger.py FALSUM
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from ledger_in_python import seal
from timing import Command, interleave, print_ratios

ENTRIES = 100_000
ITEMS = 100_000
VOCABULARY = 50_000


def write_ledger(path: Path, entries: int) -> Path:
    """Write registrations as Measurement Mirror does."""
    rng, previous = random.Random(0), "genesis"
    with path.open("w", encoding="utf-8") as file:
        for number in range(entries):
            kill = round(rng.uniform(0.5, 0.6), 3)
            entry = {
                "ts": "2026-12-25T05:38:32Z",
                "claim_id": f"claim-{number}",
                "metric": "acc",
                "min_n": 200,
                "baseline": 0.5,
                "pass_threshold": rng.uniform(0.6, 0.9),
                "prev_seal": previous,
                "kill_condition": f"accuracy drops below {kill}",
                "kill_threshold": {"metric": "acc", "threshold": kill, "direction": "below"},
            }
            previous = seal(entry)
            file.write(json.dumps(entry | {"seal": previous}) + "\n")
    return path


def write_items(path: Path, items: int) -> Path:
    """Write sentences of 12 to 23 words, whose frequencies follow Zipf's law."""
    rng = random.Random(path.name)
    with path.open("w", encoding="utf-8") as file:
        for _ in range(items):
            print(*(f"w{int(VOCABULARY ** rng.random())}" for _ in range(rng.randrange(12, 24))), file=file)
    return path


def main(falsum: str, folder: Path) -> None:
    """Print the three comparisons."""
    short, long = (write_ledger(folder / f"{entries}.jsonl", entries) for entries in (10, ENTRIES))
    verify: Command = [falsum, "ledger", "verify", "--ledger", long]
    verifiers: dict[str, Command] = {
        "falsum": verify,
        "falsum, one thread": [*verify, "--threads", "1"],
        "Python": [sys.executable, Path(__file__).with_name("ledger_in_python.py"), long],
    }
    print_ratios(f"Verifying {ENTRIES:,} entries", interleave(verifiers))

    register = [falsum, "ledger", "register", "new", "--metric", "acc", "--json", "--ledger"]
    appends: dict[str, Command] = {
        "10 entries": [*register, short],
        f"{ENTRIES:,} entries": [*register, long],
    }
    print_ratios("Registering a claim", interleave(appends, rounds=51))

    audits: dict[str, Command] = {}
    for items in (ITEMS // 2, ITEMS, 2 * ITEMS):
        train, test = (write_items(folder / f"{part}-{items}.txt", items // 2) for part in ("train", "test"))
        audits[f"{items:,} items"] = [falsum, "audit", "--train-items", train, "--test-items", test]
    print_ratios("Leakage between two halves", interleave(audits))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
