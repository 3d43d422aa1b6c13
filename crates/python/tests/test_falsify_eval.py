"""Against the falsify-eval package, on the same arguments."""

import json
import math
import random
from pathlib import Path

import falsify_eval as peer
import numpy as np
import pytest
from scipy import stats

import falsum


def metric(retrieved, gold, rel):
    return rel / 3 / math.log2(retrieved.index(gold) + 2) if gold in retrieved[:5] else 0.0


@pytest.mark.parametrize("labels", [list("abcdefghijkl"), list(range(12)), [("x", n) for n in range(12)]])
@pytest.mark.parametrize(("system", "passes"), [("constant", False), ("plausible", True)])
def test_the_gate_agrees_within_sampling_error(labels, system, passes):
    draw = random.Random(3)
    golds = draw.choices(labels, weights=range(12, 0, -1), k=60)
    lists = [[gold if draw.random() < 0.7 else labels[0], *draw.sample(labels, 6)] for gold in golds]
    lists = [[labels[0]] * 5] * 60 if system == "constant" else lists
    arguments = dict(
        retrieved_lists=lists,
        gold_list=golds,
        rel_list=[3.0] * 60,
        metric_fn=metric,
        item_pool=labels,
        k=5,
        n_trials=200,
        tau=0.05,
        seed=2026,
    )
    ours, theirs = falsum.four_null_gate(**arguments), peer.four_null_gate(**arguments)
    assert ours.keys() >= theirs.keys()
    assert ours["gate_passes"] is theirs["gate_passes"] is passes
    assert ours["real_mean"] == pytest.approx(theirs["real_mean"], abs=1e-12)
    assert ours["null_means"] == pytest.approx(theirs["null_means"], abs=0.02)
    assert (ours["p_value"] <= 0.05) is passes
    json.dumps(ours)


def test_the_metric_gets_the_callers_own_objects():
    lists, golds, seen = [np.array([1, 2, 2]), np.array([3])], [[1], [3]], []
    falsum.four_null_gate(
        lists, golds, [None, 0.5], lambda *given: seen.append(given) or 0, item_pool=[[1], [3], [4]], k=2
    )
    real = [(retrieved, gold, rel) for retrieved, gold, rel in seen if isinstance(retrieved, np.ndarray)]
    assert any(retrieved is lists[0] and gold == [1] and rel is None for retrieved, gold, rel in real)
    assert {len(retrieved) for retrieved, _, _ in seen if isinstance(retrieved, list)} == {1, 2}


@pytest.mark.parametrize(
    "wrong", [{"gold_list": ["a"]}, {"item_pool": ["a"]}, {"k": 0}, {"n_trials": 0}, {"seed": -1}]
)
def test_what_the_peer_refuses_is_a_value_error(wrong):
    arguments = dict(
        retrieved_lists=[["a"], ["b"]],
        gold_list=["a", "b"],
        rel_list=[3, 3],
        metric_fn=metric,
        item_pool=["a", "b"],
        k=1,
    )
    for gate in (peer.four_null_gate, falsum.four_null_gate):
        with pytest.raises(ValueError):
            gate(**arguments | wrong)


@pytest.mark.parametrize("locker", [falsum, peer])
def test_a_lock_by_either_finds_the_same_drift(locker):
    corpus = Path("corpus")
    corpus.mkdir()
    for name in ("a.json", "b.db", "notes.txt"):
        (corpus / name).write_text(name)
    lock = locker.lock_state("./corpus", git_repo=".", bench_score=0.5)
    Path("corpus.lock.json").write_text(json.dumps(lock, indent=2, sort_keys=True))
    theirs = peer.lock_state(corpus)
    assert falsum.verify_state("corpus.lock.json", "./corpus")["matches"]
    (corpus / "a.json").write_text("edited")
    (corpus / "b.db").rename(corpus / "c.db")
    ours, expected = falsum.verify_state(lock, corpus), peer.verify_state(theirs, corpus)
    assert [one["path"] for one in ours.pop("changed")] == [one["path"] for one in expected.pop("changed")]
    assert ours == expected


def test_the_statistics_agree():
    draw = np.random.default_rng(4)
    a = draw.random(300)
    b = a - 0.01 + draw.normal(0, 0.1, 300)
    assert falsum.bootstrap_ci(a) == pytest.approx(peer.bootstrap_ci(a), abs=0.002)
    assert falsum.bootstrap_ci(a)[3] == pytest.approx(stats.sem(a))
    assert falsum.bootstrap_diff_ci(a, b) == pytest.approx(peer.bootstrap_diff_ci(a, b), abs=0.001)
    assert falsum.paired_permutation_p(a, b) == pytest.approx(peer.paired_permutation_p(a, b), abs=0.02)
    assert falsum.cohens_d_paired(a, b) == pytest.approx(peer.cohens_d_paired(a, b), abs=1e-12)
    assert falsum.cohens_d_paired(a, a) == peer.cohens_d_paired(a, a) == 0


def test_the_pairs_needed_give_a_t_test_its_power():
    needed = falsum.power_n_required(0.02, 0.1)
    powers = [
        stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, 0.2 * math.sqrt(n)) for n in (needed - 1, needed)
    ]
    assert powers[0] < 0.8 <= powers[1]
    assert needed == pytest.approx(peer.power_n_required(0.02, 0.1), abs=3.5)
    assert falsum.power_n_required(0, 0.1) == falsum.power_n_required(0.1, 0) == math.inf


@pytest.mark.parametrize(
    "call",
    [
        lambda: falsum.bootstrap_ci([]),
        lambda: falsum.bootstrap_ci({"1": 0.5, "2": 0.7}),
        lambda: falsum.bootstrap_ci([1, math.nan]),
        lambda: falsum.bootstrap_ci([1, 2], n_resamples=0),
        lambda: falsum.bootstrap_ci([1, 2], alpha=0.95),
        lambda: falsum.paired_permutation_p([1, 2, 3], [1, 2]),
        lambda: falsum.power_n_required(0.1, -1),
        lambda: falsum.power_n_required(0.1, 1, power=80),
    ],
)
def test_meaningless_statistics_are_refused(call):
    with pytest.raises(falsum.FalsumError):
        call()
