"""Threads, Ctrl-C and forks. The work here would take hours, so a time limit only catches a hang."""

import contextlib
import http.server
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

import falsum

PATIENCE = 120
SCORES = {"old": [n % 7 / 7 for n in range(200_000)], "new": [n % 11 / 11 for n in range(200_000)]}
linux = pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ticks():
    """The processor time of each thread that isn't Python's."""
    pythons = {str(thread.native_id) for thread in threading.enumerate()}
    used = {}
    for thread in set(os.listdir("/proc/self/task")) - pythons:
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/self/task/{thread}/stat").read_text().rpartition(")")[2].split()
            used[thread] = int(fields[11])
    return used


def is_at_rest(before):
    """Whether nothing works, and no thread is left but one pool, which the next call will use."""
    now = ticks()
    time.sleep(0.5)
    return ticks() == now and len(now) <= len(before) + os.cpu_count()


def interrupt(work, has_started):
    """Ctrl-C comes from another Python thread, which can run only if the work has let go of the GIL."""
    before = ticks()

    def press():
        try:
            wait_for(lambda: has_started(before))
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    presser = threading.Thread(target=press)
    with pytest.raises(KeyboardInterrupt):
        presser.start()
        work()
        presser.join()
        pytest.fail("the work finished")
    return lambda: wait_for(lambda: is_at_rest(before))


def is_busy(before):
    """Whether the threads have had a third of a second of processor time since then."""
    return (
        sum(used - before.get(thread, 0) for thread, used in ticks().items()) > os.sysconf("SC_CLK_TCK") / 3
    )


@pytest.fixture(autouse=True)
def ctrl_c():
    """A shell's background jobs start with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@linux
@pytest.mark.parametrize(
    "work",
    [
        lambda _: falsum.compare(scores=SCORES, resamples=10_000_000, html="page.html"),
        lambda _: falsum.bootstrap_ci(SCORES["old"], n_resamples=10_000_000),
        lambda bench: falsum.gate(*bench[:2], measure=lambda *_: 0.5, trials=10_000_000),
    ],
)
def test_ctrl_c_stops_every_thread_and_writes_nothing(work, bench):
    interrupt(lambda: work(bench), is_busy)()
    assert os.listdir() == []
    assert falsum.gate(bench[0], bench[2])


@linux
def test_ctrl_c_stops_a_model_and_keeps_what_it_has_cached(models):
    texts = [f"Passage {number} is about {'tides and ' * 100}" for number in range(100_000)]
    cached = lambda _: sum(file.stat().st_size for file in Path(".cache").glob("*.sqlite")) > 30_000  # noqa: E731
    interrupt(lambda: falsum.embed(texts, text="text", output="vectors.npy"), cached)()
    assert os.listdir() == [".cache"]


@linux
def test_ctrl_c_kills_a_claims_command_and_records_no_run():
    falsum.claim_init("slow", template="accuracy")
    spec = Path(".falsify/slow/spec.yaml")
    command = "  command: 'sleep 9999 & echo $! > pid.part; mv pid.part pid; wait'\n"
    spec.write_text(
        "".join(
            command if line.startswith("  command:") else line for line in spec.read_text().splitlines(True)
        )
    )
    falsum.claim_lock("slow")
    ledger = Path("mm_ledger.jsonl").read_bytes()
    interrupt(lambda: falsum.claim_run("slow"), lambda _: Path("pid").exists())()
    status = Path(f"/proc/{Path('pid').read_text().strip()}/status")
    wait_for(lambda: not status.exists() or "zombie" in status.read_text())
    assert Path("mm_ledger.jsonl").read_bytes() == ledger


@linux
def test_ctrl_c_sends_no_more_requests():
    requests = []

    class Busy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(429)
            self.send_header("Retry-After", "290")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = {"llm_url": f"http://127.0.0.1:{server.server_port}", "concurrency": 1}
        table = {"text": [str(number) for number in range(50)]}
        interrupt(
            lambda: falsum.score(table, critic="llm", source="text", candidate="text", **options),
            lambda _: requests,
        )()
        server.shutdown()
    assert len(requests) == 1


def test_the_command_dies_on_ctrl_c(program):
    os.mkfifo("scores.csv")
    with subprocess.Popen([program, "compare", "--scores", "scores.csv"]) as process, open("scores.csv", "w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT


FORKING = """
import multiprocessing, falsum

def work(name):
    scored = falsum.score("texts.parquet", critic="keywords", candidate="text", output=f"{name}.parquet")
    return scored, falsum.bootstrap_ci(range(50))

first, interval = work("parent")
with multiprocessing.get_context("fork").Pool(2) as pool:
    for scored, again in pool.map_async(work, "ab").get(100):
        assert (scored.to_columns(), again) == (first.to_columns(), interval)
"""


def test_forked_workers_go_on_from_a_process_that_has_worked():
    pd.DataFrame({"text": ["One weird trick!", "Hello."] * 50, "n": range(100)}).to_parquet(
        "texts.parquet", row_group_size=10
    )
    subprocess.run([sys.executable, "-c", FORKING], check=True, timeout=PATIENCE)
    assert pd.read_parquet("a.parquet").equals(pd.read_parquet("parent.parquet"))
