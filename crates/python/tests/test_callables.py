"""Measures, retrievers and critics that are Python functions."""

import json

import numpy as np
import pandas as pd
import pytest

import falsum


def reciprocal_rank(ranking, relevant):
    return next((1 / rank for rank, doc in enumerate(ranking, 1) if doc in relevant), 0)


def test_a_measure_in_python_agrees_with_the_built_in_one(bench):
    own = falsum.gate(*bench[:2], measure=reciprocal_rank, trials=200, depth=10)
    exact = falsum.gate(*bench[:2], measure="RR@10")
    assert (own["measure"], own["verdict"], own["p_value"]) == (
        "reciprocal_rank",
        exact["verdict"],
        exact["p_value"],
    )
    assert own["real_mean"] == pytest.approx(exact["real_mean"], abs=1e-12)
    assert own["null_means"] == pytest.approx(exact["null_means"], abs=0.01)


def test_a_measures_exception_comes_back_as_it_was(bench):
    calls = []

    def broken(ranking, relevant):
        calls.append(ranking)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine") as caught:
        falsum.gate(*bench[:2], measure=broken, threads=1)
    assert (caught.traceback[-1].name, len(calls)) == ("broken", 1)
    with pytest.raises(falsum.InputError, match="finite"):
        falsum.gate(*bench[:2], measure=lambda *_: float("nan"), trials=1)


@pytest.mark.parametrize(
    "shaped",
    [
        dict,
        pd.Series,
        lambda hits: list(hits.items()),
        list,
        lambda hits: np.array(list(hits)),
        lambda hits: pd.Series(list(hits)),
    ],
)
def test_a_retriever_may_answer_in_any_shape(bench, shaped):
    qrels, run, _ = bench

    def search(text):
        return shaped(dict(sorted(run[text.removeprefix("about ")].items(), key=lambda hit: -hit[1])))

    asked = falsum.run_retriever(search, {query: f"about {query}" for query in qrels})
    assert falsum.eval(qrels, asked)["runs"][0]["means"] == falsum.eval(qrels, run)["runs"][0]["means"]


@pytest.mark.parametrize(
    "answer", [np.array([[7, 8]]), np.array([7, 8, -1, -1]), pd.Series([7, 8]), pd.Series({"8": 1, "7": 3})]
)
def test_a_retrievers_whole_numbers_are_told_apart(answer):
    hits = falsum.run_retriever(lambda _: answer, pd.Series({"q": "text"}))["q"]
    assert sorted(hits, key=hits.get, reverse=True) == ["7", "8"]


def test_a_retriever_is_asked_the_queries_that_a_split_judges(public_data):
    folder = public_data("scifact")
    run = falsum.run_retriever(lambda text: [text], folder)
    texts = {
        row["_id"]: row["text"]
        for row in map(json.loads, (folder / "queries.jsonl").read_text().splitlines())
    }
    assert len(run) == 300
    assert all(list(hits) == [texts[query].strip()] for query, hits in run.items())


@pytest.mark.parametrize(
    "answer", ["d1", None, ["d1", "d1"], [{"id": "d1"}], [0.3, 0.2], {"d1", "d2"}, np.eye(2, dtype=int)]
)
def test_a_retrievers_unclear_answer_is_refused(answer):
    with pytest.raises(falsum.InputError, match="for the query `q`"):
        falsum.run_retriever(lambda _: answer, {"q": "text"})


def test_a_critic_in_python_is_calibrated_like_its_column(labelled):
    pd.DataFrame(labelled).to_csv("labelled.csv", index=False)
    critics = falsum.calibrate(
        "labelled.csv", critic=["cheap", {"own": lambda row: np.float64(row["cheap"])}]
    )["critics"]
    assert [critics["own"][figure] for figure in ("brier", "ece")] == [
        critics["cheap"][figure] for figure in ("brier", "ece")
    ]


def test_score_takes_functions_with_or_without_built_in_critics():
    def shouts(row):
        return row["text"].isupper() if row["text"] else None

    table = {"text": ["ONE WEIRD TRICK", "We open at nine.", ""]}
    both = falsum.score(table, critic=[shouts, "keywords"], candidate="text").to_columns()
    assert both["shouts"] == both["keywords"] == [1, 0, None]
    alone = falsum.score(table, critic=shouts, output="scored.jsonl.gz")
    assert alone["critics"] == {"shouts": {"scored": 2, "unscored": 1}}
    assert pd.read_json("scored.jsonl.gz", lines=True)["shouts"].fillna(-1).tolist() == [1, 0, -1]
    with pytest.raises(falsum.InputError, match="gave a str for row 1"):
        falsum.score(table, critic=lambda row: "0.5")
    with pytest.raises(falsum.InputError, match="already has a column"):
        falsum.score(table, critic={"text": shouts})


def test_a_routed_critic_sees_only_the_rows_that_reach_it(labelled):
    fit = falsum.route_fit(labelled, critic=["cheap", "dear"], cost={"cheap": 1, "dear": 10}, max_error=0.05)
    by_columns, asked = falsum.route_apply(fit, labelled), []

    def dear(row):
        asked.append(row["number"])
        return labelled["dear"][row["number"]]

    routed = falsum.route_apply(fit, {"number": range(1500), "cheap": labelled["cheap"]}, critic=dear)
    assert routed.to_columns()["decision"] == by_columns.to_columns()["decision"]
    assert 0 < len(asked) == by_columns["stages"][1]["reached"] < 1500
