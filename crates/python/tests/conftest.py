import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import falsum


def skip(reason):
    if os.environ.get("FALSUM_STRICT"):
        pytest.fail(f"this can't be skipped while FALSUM_STRICT is set: {reason}")
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FALSUM_CACHE", str(tmp_path / ".cache"))


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def program():
    """The command that the wheel installed."""
    return Path(sys.executable).with_name("falsum")


@pytest.fixture
def command(program):
    def run(*words):
        done = subprocess.run([program, *map(str, words), "--json"], capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def models():
    try:
        table = {"a": ["The sun is up."], "b": ["It is day."]}
        falsum.score(table, critic=["distance", "unsupported"], source="a", candidate="b", no_cache=True)
    except falsum.BlockedError as error:
        skip(str(error))


@pytest.fixture(scope="session")
def public_data():
    def find(path):
        found = Path(os.environ.get("FALSUM_DATA", "FALSUM_DATA")) / path
        return found if found.exists() else skip(f"{found} doesn't exist")

    return find


@pytest.fixture
def bench():
    """Judgements, a weak run and a strong one, in pytrec_eval's shapes."""
    draw = random.Random(1)
    qrels = {
        f"q{query}": {f"d{doc}": draw.randint(1, 3) for doc in draw.sample(range(200), 3)}
        for query in range(40)
    }

    def run(skill):
        return {
            query: {
                doc: draw.random() + skill * (doc in gold)
                for doc in [*gold, *(f"d{n}" for n in draw.sample(range(200), 30))]
            }
            for query, gold in qrels.items()
        }

    return qrels, run(0.1), run(0.7)


@pytest.fixture
def labelled():
    """Columns: a label, a cheap critic that is sure of some rows, and a dear one that is sure of all."""
    draw = random.Random(2)
    stop = [int(draw.random() < 0.4) for _ in range(1500)]
    return {
        "stop": stop,
        "cheap": [0.35 * label + 0.65 * draw.random() for label in stop],
        "dear": [0.6 * label + 0.4 * draw.random() for label in stop],
    }
