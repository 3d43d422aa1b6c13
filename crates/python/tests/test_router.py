"""A router that stays loaded decides as `route_apply` does."""

import json
import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import falsum


@pytest.fixture
def fit(labelled):
    costs = {"cheap": 1, "dear": 10}
    return falsum.route_fit(labelled, label="stop", critic=["cheap", "dear"], cost=costs, max_error=0.05)


@pytest.fixture
def answers(repository):
    return pd.read_csv(repository / "datasets/demo/answers.csv")


def on_texts(critic):
    labelled = {"stop": [0, 1] * 100, critic: [0.3, 0.7] * 100}
    texts = {"source": "source", "candidate": "answer"}
    return falsum.route_fit(labelled, label="stop", critic=critic, max_error=0.1, **texts)


def test_ready_scores_are_decided_as_route_apply_decides_them(fit, labelled, tmp_path):
    frame = pd.DataFrame(labelled)
    frame.loc[3, "cheap"] = None
    applied = falsum.route_apply(fit, frame).to_columns()
    (tmp_path / "policy.json").write_text(json.dumps(fit["policy"]))
    router, rows = falsum.Router("policy.json"), frame.to_dict("records")
    routed = router.decide_many(iter(rows))
    assert [answer.decision for answer in routed] == applied["decision"]
    assert [answer["decided_by"] for answer in routed] == applied["decided_by"]
    assert routed[3].scores["cheap"] is None and router.decide(frame.iloc[3]) == routed[3]
    assert pickle.loads(pickle.dumps(router)).decide_many(rows) == pickle.loads(pickle.dumps(routed))
    assert router.findings == [] and router.decide_many([]) == []


def test_threads_share_a_model_without_the_gil_and_get_the_scores_of_a_batch(models, answers, tmp_path):
    fit, rows = on_texts("unsupported"), answers.to_dict("records")[:8]
    router = falsum.Router(fit, threads=2)
    with ThreadPoolExecutor(4) as pool:
        routed = list(pool.map(router.decide, rows))
    assert not (tmp_path / ".cache").exists()
    scored = falsum.score(rows, critic="unsupported", source="source", candidate="answer").to_columns()
    assert [answer.scores["unsupported"] for answer in routed] == scored["unsupported"]

    # With the GIL held, this thread would get a turn only before the call and after it.
    worker, turns = threading.Thread(target=router.decide_many, args=[rows]), 0
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_uses_its_parents_router(answers):
    router, row = falsum.Router(on_texts("novel")), answers.iloc[1]
    expected, fork = router.decide(row), multiprocessing.get_context("fork")
    why = expected.explanations["novel"]
    assert row["answer"][why["start"] : why["end"]] == why["sentence"]
    queue = fork.Queue()
    fork.Process(target=lambda: queue.put(router.decide(row)), daemon=True).start()
    assert queue.get(timeout=60) == expected


def test_odd_scores_warn_once_though_they_come_one_at_a_time(fit):
    router = falsum.Router(fit)
    with pytest.warns(falsum.RouterWarning, match="no longer look like") as caught:
        for _ in range(100):
            router.decide({"cheap": 0.99})
    assert len(caught) == 1 and [finding.code for finding in router.findings] == ["scores-shifted"]


def test_options_reach_the_critics_and_a_changed_one_warns():
    fit = on_texts("keywords")
    with pytest.warns(falsum.RouterWarning, match="aren't the recorded ones"):
        router = falsum.Router(fit, candidate="text", patterns=b"turnip")
    assert router.decide({"text": "A turnip"}).decision == "stop"
    assert router.critics["keywords"]["definition"] == "turnip"
    with pytest.raises(falsum.InputError, match="no score `keywords`"):
        falsum.Router(fit, scores_only=True).decide({"answer": "A turnip"})


def test_mistakes_are_named(fit):
    router = falsum.Router(fit)
    with pytest.raises(falsum.InputError, match="in row 2, the row has no score `cheap`"):
        router.decide_many([{"cheap": 0.5}, {"cheep": 0.5}])
    with pytest.raises(falsum.InputError, match="isn't an object"):
        router.decide("text")
    with pytest.raises(falsum.UsageError, match="route_apply"):
        router.decide_many(pd.DataFrame({"cheap": [0.5]}))
    with pytest.raises(TypeError, match="port"):
        falsum.Router(fit, port=1)
    with pytest.raises(falsum.InputError, match="no such file"):
        falsum.Router("missing.json")
    assert not hasattr(falsum, "route_serve")
