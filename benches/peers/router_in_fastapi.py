"""A one-stage policy as people serve it today: FastAPI in front of sentence-transformers.

Two threads can work on one row or on a row each. There is a route for either, and the benchmark takes the
better. Usage: router_in_fastapi.py POLICY. It prints its address, as `falsum route serve` does.
"""

import asyncio
import json
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import uvicorn
from fastapi import FastAPI
from model_tasks import MODELS
from sentence_transformers import CrossEncoder

[STAGE] = json.loads(Path(sys.argv[1]).read_text())["stages"]
OWN = threading.local()


def load(threads: int) -> None:
    """A tokenizer can't be shared between threads."""
    name, revision = MODELS["nli"]
    with LOADING:
        OWN.model = CrossEncoder(name, revision=revision, device="cpu")
    OWN.threads = threads


def judge(row: dict[str, Any]) -> dict[str, Any]:
    if torch.get_num_threads() != OWN.threads:
        torch.set_num_threads(OWN.threads)
    pair = (row["knowledge"], row["response"])
    [shares] = OWN.model.predict([pair], apply_softmax=True, show_progress_bar=False)
    score = 1 - float(shares[OWN.model.config.label2id["entailment"]])
    decision = "stop" if score >= STAGE["stop_from"] else "pass" if score <= STAGE["pass_up_to"] else "defer"
    return {"decision": decision, "scores": {STAGE["critic"]: score}}


async def decide(way: str, row: dict[str, Any]) -> dict[str, Any]:
    return await asyncio.get_running_loop().run_in_executor(POOLS[way], judge, row)


LOADING = threading.Lock()
POOLS = {
    "together": ThreadPoolExecutor(1, initializer=load, initargs=(2,)),
    "apart": ThreadPoolExecutor(2, initializer=load, initargs=(1,)),
}
app = FastAPI()
app.post("/{way}")(decide)
listener = socket.create_server(("127.0.0.1", 0))
print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_keep_alive=600)).run([listener])
