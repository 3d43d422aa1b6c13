"""What `test_ray.py` runs on a local Ray. It leaves what happened in files."""

import json
import os
import signal
import sys
from pathlib import Path

import ray

import falsum.ray

TRIES = Path("tries.txt").absolute()


def length(row):
    """A critic that kills its worker the first time that it meets the middle row."""
    if row["number"] == 48:
        is_first = not TRIES.exists()
        with TRIES.open("a") as file:
            print(os.getpid(), file=file)
        if is_first:
            os.kill(os.getpid(), signal.SIGKILL)
    return len(row["source"]) / 1000


ray.init(
    address="local",
    num_cpus=2,
    include_dashboard=False,
    object_store_memory=200 << 20,
    _node_ip_address="127.0.0.1",
    _temp_dir=sys.argv[1],
)
happened = {"progress": []}
try:
    options = {"batch_size": 8, "no_cache": True}
    happened["embedded"] = vars(falsum.ray.embed("rows.parquet", text="source", output="embedded", **options))
    options |= {"source": "source", "candidate": "answer", "progress": happened["progress"].append}
    critics = [length, "unsupported", "distance", "keywords"]
    happened["scored"] = vars(
        falsum.ray.score("rows.parquet", critic=critics, output="scored.parquet", **options)
    )
    falsum.ray.route("policy.json", "rows.parquet", output="routed.parquet", batch_size=32, workers=1)
    try:
        falsum.ray.score(
            "rows.parquet", critic="keywords", candidate="anser", output="never.parquet", workers=1
        )
    except falsum.FalsumError as error:
        happened["refusal"] = str(error)
finally:
    ray.shutdown()
Path("happened.json").write_text(json.dumps(happened))
