"""Two workers on a local Ray give what one process gives."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import falsum

HERE = Path(__file__).parent
ROWS = 96


@pytest.fixture(scope="module")
def folder(tmp_path_factory, models, repository):
    folder = tmp_path_factory.mktemp("ray")
    answers = pd.read_csv(repository / "datasets/demo/answers.csv")
    rows = answers.sample(ROWS, replace=True, random_state=1).reset_index(drop=True)
    rows["source"] += [f" Note {number}." for number in range(ROWS)]
    rows.loc[5, "answer"] = None
    rows.assign(number=range(ROWS), at=pd.Timestamp("2026-01-02", tz="UTC")).to_parquet(
        folder / "rows.parquet"
    )
    labelled = {"stop": [0, 1] * 100, "novel": [0.1, 0.9] * 100}
    texts = {"source": "source", "candidate": "answer"}
    falsum.route_fit(
        labelled, label="stop", critic="novel", max_error=0.1, output=folder / "policy.json", **texts
    )

    # Even with usage statistics off, Ray asks the clouds' metadata servers where it is unless this file says.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    environment = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    } | {
        "HOME": str(folder),
        "HF_HOME": os.environ.get("HF_HOME", str(cache / "huggingface")),
        "HF_HUB_OFFLINE": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        # On any system, this keeps Ray on loopback.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Starting its task processes again and again would take most of the time.
        "RAY_idle_worker_killing_time_threshold_ms": "600000",
        "PYTHONPATH": str(HERE / "loopback"),
        "LOOPBACK_LOG": str(folder / "hosts.log"),
    }
    # A socket's path is limited to about 100 bytes, which pytest's own folders exceed.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:
        subprocess.run(
            [sys.executable, HERE / "on_ray.py", short], cwd=folder, env=environment, check=True, timeout=600
        )
    return folder


@pytest.fixture
def happened(folder):
    return json.loads((folder / "happened.json").read_text())


def test_embeddings_equal_one_processs_with_one_model_a_worker(folder, happened):
    embedded = pd.read_parquet(folder / "embedded").sort_values("number")
    alone = falsum.embed(folder / "rows.parquet", text="source").to_numpy()
    np.testing.assert_array_equal(np.stack(embedded["embedding"]), alone)
    # A model counts its own items, so one that was loaded for each batch would report only 8.
    counts = [report["timings"]["items"] for report in happened["embedded"]["workers"]]
    assert len(counts) <= 2 and sum(counts) == happened["embedded"]["rows"] == ROWS


def test_scores_equal_one_processs_though_a_worker_is_killed_midway(folder, happened):
    killed, successor = (folder / "tries.txt").read_text().split()
    assert killed != successor and happened["progress"][-1] == ROWS
    critics, rows = ["unsupported", "distance", "keywords"], pd.read_parquet(folder / "rows.parquet")
    alone = falsum.score(rows, critic=critics, source="source", candidate="answer").to_pandas()[critics]
    alone.insert(0, "length", rows["source"].str.len() / 1000)
    pd.testing.assert_frame_equal(
        pd.read_parquet(folder / "scored.parquet"), rows.join(alone), check_exact=True
    )
    assert "unscored" in [code for _, code, _ in happened["scored"]["findings"]]


def test_decisions_equal_one_processs(folder):
    alone = falsum.route_apply(folder / "policy.json", folder / "rows.parquet").to_columns()["decision"]
    assert list(pd.read_parquet(folder / "routed.parquet")["decision"]) == alone and len(set(alone)) > 1


def test_a_workers_error_is_falsums_own_and_leaves_no_file(folder, happened):
    assert "Did you mean `answer`?" in happened["refusal"]
    assert not [*folder.glob("never*"), *folder.glob(".falsum-*")]


def test_ray_named_no_other_host(folder):
    lines = (folder / "hosts.log").read_text().splitlines()
    assert any("dashboard.py" in line for line in lines) and any("worker.py" in line for line in lines)
    assert [line for line in lines if not line.startswith("watching")] == []


def test_every_file_of_a_folder_is_read_or_named(tmp_path):
    from falsum.ray import _files_of

    for name in ["a.parquet", "b.pq", "part-0"]:
        pd.DataFrame({"text": [name]}).to_parquet(tmp_path / name)
    (tmp_path / "_SUCCESS").touch()
    assert [Path(file).name for file in _files_of(str(tmp_path))] == ["a.parquet", "b.pq", "part-0"]
    (tmp_path / "more.csv").write_text("text\nlost\n")
    with pytest.raises(falsum.FalsumError, match=r"more\.csv"):
        _files_of(str(tmp_path))


def test_an_output_that_exists_is_refused_by_any_address(tmp_path):
    from falsum.ray import _check_output

    (tmp_path / "rows.parquet").touch()
    (tmp_path / "link.parquet").symlink_to("rows.parquet")
    for output in [str(tmp_path), tmp_path.as_uri(), str(tmp_path / "link.parquet")]:
        with pytest.raises(falsum.FalsumError, match=r"already there|replace the table"):
            _check_output(output, [str(tmp_path / "rows.parquet")])
