"""Time `novel` and `ungrounded` on ten times the source and on ten times the rows, with their peak memory.

The texts are RAGTruth's summaries. A longer source is an article followed by others, and more rows are more
of them, each made distinct so that none is taken for a repeat.
"""

import argparse
import gzip
import itertools
import json
import tempfile
from pathlib import Path
from typing import Any

from timing import processor, run

#: Enough for a time that isn't mostly start-up. `novel` gets a file that is read in batches.
ROWS = {"novel": 2000, "ungrounded": 3}


def measure(falsum: Path, critic: str, articles: list[Any], rows: int, sources: int) -> tuple[float, float]:
    """Microseconds a byte of the answers, without loading the model, and the peak MiB."""
    with tempfile.TemporaryDirectory() as scratch:
        table, answer_bytes = Path(scratch) / "rows.jsonl", 0
        with table.open("w") as file:
            for row, place in zip(range(rows), itertools.cycle(range(len(articles)))):
                source = "\n\n".join(
                    articles[(place + step) % len(articles)]["source"] for step in range(sources)
                )
                answer = articles[place]["responses"][0]["response"]
                answer_bytes += len(answer)
                print(json.dumps({"source": f"{source} Copy {row}.", "answer": answer}), file=file)
        flags = f"--critic {critic} --source source --candidate answer --no-cache --threads 2 --json"
        ran = run([falsum, "score", table, *flags.split(), "-o", Path(scratch) / "out.jsonl"])
    return 1e6 * json.loads(ran.output)["timings"][critic]["seconds"] / answer_bytes, ran.peak_mib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", type=Path)
    falsum = parser.parse_args().falsum
    folder = Path(
        json.loads(run([falsum, "data", "get", "ragtruth", "--json"]).output)["datasets"][0]["folder"]
    )
    path = next(folder.glob("ragtruth_summary.jsonl*"))
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    articles = [json.loads(line) for line in text.splitlines()]
    print(processor())
    for critic, rows in ROWS.items():
        base, memory = measure(falsum, critic, articles, rows, 1)
        print(f"{critic}, {rows} rows: {memory:.0f} MiB", flush=True)
        for name, more_rows, sources in [("source", 1, 10), ("rows", 10, 1)]:
            pace, memory = measure(falsum, critic, articles, rows * more_rows, sources)
            print(
                f"  ten times the {name}: {more_rows * pace / base:.1f} times as long, {memory:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
