"""Time a loaded router on two threads: against its own batches, `route apply`, and FastAPI.

The rows are BEGIN's (`falsum data get begin-wow`), and no cache is used. It needs the Python package, and
fails if a goal is missed. `--scale 0.1` only shows that it runs.
"""

import argparse
import asyncio
import csv
import gzip
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from timing import Command, processor, run

import falsum

Row = dict[str, Any]
CLIENTS, THREADS, ROUNDS = 32, 2, 3
#: Memory is level if the second half of the traffic adds no more than this.
MOST_GROWTH_MIB = 8


@dataclass
class Load:
    """What some clients saw."""

    answers: list[Any]
    latencies: list[float]
    seconds: float

    def rate(self) -> float:
        return len(self.answers) / self.seconds

    def p99(self) -> float:
        return statistics.quantiles(self.latencies, n=100)[-1]

    def differences(self, decisions: Sequence[str]) -> int:
        pairs = zip(self.answers, decisions, strict=True)
        return sum(answer.get("decision") != decision for answer, decision in pairs)


def policy(folder: Path, *stages: tuple[str, float, float]) -> Path:
    """Each stage is a critic and its two thresholds. Speed needs no promise, so they aren't fitted."""
    root = Path(__file__).parents[2]
    saved = json.loads((root / "crates/falsum/tests/cli/route/policy-v1.json").read_text())
    saved["scoring"] |= {"source": "knowledge", "candidate": "response", "patterns": None}
    shared = saved["stages"][0] | {"fitted_scores": {"rows": 1, "scores": [1.0], "shares": [1.0]}}
    saved["stages"] = [
        shared | {"critic": critic, "built_in": critic, "pass_up_to": low, "stop_from": high}
        for critic, low, high in stages
    ]
    path = folder / ("-".join(critic for critic, _, _ in stages) + ".json")
    path.write_text(json.dumps(saved))
    return path


def begin_rows() -> list[Row]:
    """Each with a source of its own, since a batch computes a repeated text once."""
    folder = next(each["folder"] for each in falsum.data_list()["datasets"] if each["name"] == "begin-wow")
    path = next(Path(folder).glob("begin_test_wow.tsv*"))
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        replies = {row["knowledge"]: row["response"] for row in csv.DictReader(file, delimiter="\t")}
    rows = [{"knowledge": source, "response": reply} for source, reply in replies.items()]
    return random.Random(2026).sample(rows, len(rows))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def goal(line: str, is_met: bool) -> bool:
    print(f"{'met   ' if is_met else 'MISSED'} {line}", flush=True)
    return is_met


@contextmanager
def serving(command: Command) -> Iterator[tuple[int, int]]:
    """Gives the server's port on loopback, and its process."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield int(process.stdout.readline().rpartition(":")[2]), process.pid
        finally:
            process.terminate()


def load(port: int, rows: Sequence[Row], path: str = "/v1/decide") -> Load:
    """Each client sends one row a request on its own connection, and the next as soon as it is answered."""
    seen, bodies = Load([{}] * len(rows), [], 0), enumerate(json.dumps(row).encode() for row in rows)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for place, body in bodies:
            started = time.perf_counter()
            writer.write(f"{head}{len(body)}\r\n\r\n".encode() + body)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(headers.partition(b"content-length:")[2].split()[0])
            seen.answers[place] = json.loads(await reader.readexactly(length))
            seen.latencies.append(time.perf_counter() - started)
        writer.close()

    async def clients() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    seen.seconds = seconds(lambda: asyncio.run(clients()))
    return seen


def applied(program: str, policy: Path, rows: Sequence[Row]) -> tuple[list[str], float]:
    """The decisions of `route apply`, and its rows a second."""
    table, output = policy.with_name("rows.jsonl"), policy.with_name("decided.jsonl")
    table.write_text("".join(json.dumps(row) + "\n" for row in rows))
    took = run([program, "route", "apply", policy, table, "-o", output, "--no-cache", f"--threads={THREADS}"])
    return [json.loads(line)["decision"] for line in output.read_text().splitlines()], len(
        rows
    ) / took.seconds


def serve(program: str, policy: Path) -> Command:
    return [program, "route", "serve", policy, "--port=0", f"--threads={THREADS}"]


def ready_scores(options: argparse.Namespace, folder: Path, _: list[Row]) -> bool:
    router = falsum.Router(policy(folder, ("novel", 0.2, 0.8), ("ungrounded", 0.4, 0.6)), scores_only=True)
    draw = random.Random(1)
    rows = [{"novel": draw.random(), "ungrounded": draw.random()} for _ in range(20_000)]
    each = 1000 * seconds(lambda: [router.decide(row) for row in rows]) / len(rows)
    return goal(f"Router.decide with ready scores: {each:.4f} ms (under 0.1)", each < 0.1)


def one_row(options: argparse.Namespace, folder: Path, rows: list[Row]) -> bool:
    met = []
    for critic, count in [("distance", 128), ("unsupported", 48), ("ungrounded", 16)]:
        router = falsum.Router(policy(folder, (critic, 0.3, 0.7)), threads=THREADS)
        count, times = max(4, int(count * options.scale)), []
        for start in range(0, ROUNDS * count, count):
            own = rows[start : start + count]
            alone = sum(seconds(partial(router.decide, row)) for row in own)
            times.append((alone / seconds(partial(router.decide_many, own)), 1000 * alone / count))
        ratio, each = statistics.median_low(times)
        line = f"one row of `{critic}`: {each:.1f} ms, {ratio:.2f} times a row in a batch (at most 1.5)"
        met.append(goal(line, ratio <= 1.5))
    return all(met)


def resident_mib(process: int) -> float:
    return int(run(["ps", "-o", "rss=", "-p", str(process)]).output) / 1024


def endurance(options: argparse.Namespace, folder: Path, rows: list[Row]) -> bool:
    """A model for every row would take an hour, so `novel` decides most and a model the rest."""
    cascade, half = policy(folder, ("novel", 0.3, 0.33), ("distance", 0.3, 0.5)), int(50_000 * options.scale)
    decisions, _ = applied(options.falsum, cascade, rows)
    drawn = random.Random(2).choices(range(len(rows)), k=half)
    with serving(serve(options.falsum, cascade)) as (port, process):
        halves = [(load(port, [rows[row] for row in drawn]), resident_mib(process)) for _ in range(2)]
    wrong = sum(seen.differences([decisions[row] for row in drawn]) for seen, _ in halves)
    [(_, before), (last, after)] = halves
    modelled = 2 * sum("distance" in answer.get("scores", ()) for answer in last.answers)
    line = (
        f"{2 * half} requests, {modelled} of them to a model, {last.rate():.0f} a second: {wrong} lost or "
        f"wrong (none); {before:.0f} MiB halfway and {after:.0f} at the end (level)"
    )
    return goal(line, wrong == 0 and after - before <= MOST_GROWTH_MIB)


def servers(options: argparse.Namespace, folder: Path, rows: list[Row]) -> bool:
    lone, rows = policy(folder, ("unsupported", 0.3, 0.7)), rows[: max(CLIENTS, int(256 * options.scale))]
    decisions, batch_rate = applied(options.falsum, lone, rows)
    with serving(serve(options.falsum, lone)) as (port, _):
        ours = load(port, rows)
    share, wrong = ours.rate() / batch_rate, ours.differences(decisions)
    line = f"{CLIENTS} clients: {ours.rate():.1f} rows a second, {share:.2f} of `route apply`'s (0.8)"
    keeps_up = goal(f"{line}; {wrong} wrong", share >= 0.8 and wrong == 0)

    peers = {}
    with serving([options.peer, Path(__file__).with_name("router_in_fastapi.py"), lone]) as (port, _):
        for way in ["together", "apart"]:
            load(port, rows[:4], f"/{way}")
            peers[way] = peer = load(port, rows, f"/{way}")
            print(
                f"       FastAPI, its threads {way}: {peer.rate():.1f} a second, p99 {peer.p99():.2f} s, "
                f"{peer.differences(decisions)} decisions differ"
            )
    gain, p99 = ours.rate() / max(map(Load.rate, peers.values())), min(map(Load.p99, peers.values()))
    line = (
        f"{gain:.2f} times FastAPI's requests a second (2); p99 {ours.p99():.2f} s against {p99:.2f} (lower)"
    )
    return goal(line, gain >= 2 and ours.p99() < p99) and keeps_up


def main() -> int:
    parts = {part.__name__: part for part in [ready_scores, one_row, endurance, servers]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("falsum", help="the binary")
    parser.add_argument("peer", help="a Python with requirements-models.txt")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", choices=parts, action="append")
    options, rows = parser.parse_args(), begin_rows()
    print(processor())
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](options, Path(folder), rows) for name in options.only or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
