"""What `test_ray.py` runs on a local Ray. It leaves what happened in a file."""

import json
import os
import signal
import sys

import ray
import ray._private.state

import falsum.ray

killed = []


def kill_a_worker(written):
    if not killed and written >= 16:
        actors = ray._private.state.actors().values()
        workers = [
            one["Pid"] for one in actors if "_Worker" in one["ActorClassName"] and one["State"] == "ALIVE"
        ]
        os.kill(workers[0], signal.SIGKILL)
        killed.append({"written": written, "workers": len(workers)})


ray.init(
    address="local",
    num_cpus=2,
    include_dashboard=False,
    object_store_memory=200 << 20,
    _node_ip_address="127.0.0.1",
    _temp_dir=sys.argv[1],
)
try:
    embedded = falsum.ray.embed(
        "rows.parquet", text="source", output="embedded", batch_size=16, no_cache=True
    )
    scoring = {"source": "source", "candidate": "answer", "batch_size": 4, "no_cache": True}
    critics = ["unsupported", "distance", "keywords"]
    scored = falsum.ray.score(
        "rows.parquet", critic=critics, output="scored.parquet", progress=kill_a_worker, **scoring
    )
    try:
        falsum.ray.score(
            "rows.parquet", critic="keywords", candidate="anser", output="never.parquet", workers=1
        )
    except falsum.FalsumError as error:
        refusal = str(error)
finally:
    ray.shutdown()
with open("happened.json", "w") as file:
    json.dump(
        {"embedded": vars(embedded), "scored": vars(scored), "killed": killed, "refusal": refusal}, file
    )
