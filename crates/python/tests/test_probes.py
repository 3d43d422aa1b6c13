import inspect
import math

import numpy as np
import pandas as pd
import pytest

import falsum
from falsum import probes

#: Each probe's arguments for a sound result, and for one that it should doubt.
CASES = {
    "registration": (("a", 0.8, 500), ("a", 0.8, 20)),
    "cascade": (("a",), ("gone",)),
    "range": ((0.7,), (math.nan,)),
    "chance": ((0.7, 500), (0.51, 100)),
    "leakage": (
        (pd.Series(["why is the sky blue"]), ["how do tides work"]),
        (["a b c"], np.array(["A, b c!"])),
    ),
    "seeds": ((np.array([0.71, 0.72, 0.73]),), ([0.7, 0.4, 0.8],)),
    "too_good": ((0.6,), (0.99,)),
    "power": ((5000, 0.05), (30, 0.05)),
    "grim": (("0.30", 10), (0.33, 10)),
    "fair_baseline": ((0.8, 0.6), (0.801, 0.8)),
    "gaming": ((["length"],), (["acc"],)),
    "scope": (({"en"}, ("en", "de")), (["en", "fr"], ["en"])),
    "falsifiability": (("a",), ("b",)),
    "negative": ((["a", "b", "c"],), (["a"],)),
    "judge_parse": (([1, 2, 3],), ([None, -1],)),
    "judge_consistency": ((zip([0, 1], [0, 1], strict=True),), (np.array([[0, 1], [1, 0]]),)),
    "judge_bias": (([0, 1] * 20,), ([0] * 40,)),
    "inter_rater": ((pd.DataFrame([[0, 0], [1, 1]] * 5),), ([(0, 1), (1, 0)] * 5,)),
    "judge_score_sanity": (([1, 2, 3, 4],), ([3] * 20,)),
    "judge_swap": (([0, 1] * 10, [1, 0] * 10), ([0] * 20, [0] * 20)),
    "judge_transitivity": (
        ([("a", "b", 0), ("b", "c", 0), ("a", "c", 0)],),
        ([("a", "b", 0), ("b", "c", 0), ("c", "a", 0)],),
    ),
    "ranking_stability": (([0.9] * 9, [0.1] * 9), ([1, 0] * 5 + [0.1], [0, 1] * 5 + [0])),
}


def level(result):
    [ran] = result["ran"]
    return ran["level"]


def test_every_probe_is_a_function():
    listed = {
        probe["probe"] for group in falsum.audit(list_groups=True)["groups"] for probe in group["probes"]
    }
    ours = {
        name
        for name, value in vars(probes).items()
        if inspect.isfunction(value) and value.__module__ == probes.__name__
    }
    assert (
        {name.replace("-", "_") for name in listed}
        == ours - {"_probe"}
        == {*CASES, "chain", "continuous", "multiplicity"}
    )


@pytest.fixture
def ledger():
    falsum.ledger_register("a", metric="acc", kill_threshold=0.55)
    for claim in ("b", "c", "gone"):
        falsum.ledger_register(claim, metric="acc", force=True)
    falsum.ledger_retract("gone", reason="a bug")


@pytest.mark.parametrize("name", CASES)
def test_a_probe_tells_a_sound_result_from_a_doubtful_one(name, ledger):
    more = {"acc": 0.8} if name == "falsifiability" else {}
    sound, doubtful = (level(getattr(probes, name)(*arguments, **more)) for arguments in CASES[name])
    assert sound in ("OK", "INFO") and doubtful in ("WARN", "FAIL")


def test_further_keywords_are_keys_or_options(ledger):
    assert probes.continuous(12.0, metric="latency", baseline=20, std=1)
    assert not probes.continuous(22.0, metric="latency", baseline=20, std=1)
    assert probes.chance(0.58, 200) and not probes.chance(0.58, 200, alpha=0.001)
    assert (level(probes.chain(ledger="mm_ledger.jsonl")), level(probes.multiplicity())) == ("OK", "WARN")
    assert probes.continuous(0.5, metric="latency").outcome == "INCONCLUSIVE"
