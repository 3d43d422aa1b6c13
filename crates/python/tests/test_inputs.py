"""Each shape of data in memory gives the figures of a peer, or of the same data in a file."""

import collections
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytrec_eval
from sklearn.metrics import brier_score_loss, roc_auc_score

import falsum

Hit = collections.namedtuple("Hit", "query_id doc_id score")


def rows(nested, value):
    return [
        {"query_id": query, "doc_id": doc, value: number}
        for query, docs in nested.items()
        for doc, number in docs.items()
    ]


def ranked(run):
    return {query: sorted(docs, key=docs.get, reverse=True) for query, docs in run.items()}


def rekeyed(nested, spelt):
    return {spelt(query): {spelt(doc): one for doc, one in docs.items()} for query, docs in nested.items()}


def ndcg(qrels, run, **options):
    return falsum.eval(qrels, run, measure="nDCG@10", **options)["runs"][0]["means"]["nDCG@10"]


def peers_ndcg(qrels, run):
    scores = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut.10"}).evaluate(run)
    return pytest.approx(np.mean([one["ndcg_cut_10"] for one in scores.values()]), abs=1e-12)


RUNS = {
    "pytrec_eval": lambda run: run,
    "lists": ranked,
    "arrays of ids": lambda run: {query: np.array(docs) for query, docs in ranked(run).items()},
    "pairs": lambda run: {query: list(docs.items()) for query, docs in run.items()},
    "NumPy scores": lambda run: {
        query: {doc: np.float32(score) for doc, score in docs.items()} for query, docs in run.items()
    },
    "named": lambda run: {"mine": run},
    "listed": lambda run: [run],
    "rows": lambda run: rows(run, "score"),
    "ir_measures": lambda run: (Hit(**row) for row in rows(run, "score")),
    "pandas": lambda run: pd.DataFrame(rows(run, "score")),
    "pandas, indexed": lambda run: pd.DataFrame(rows(run, "score")).set_index(["query_id", "doc_id"]),
    "a series a query": lambda run: {query: pd.Series(docs) for query, docs in run.items()},
    "a series of lists": lambda run: pd.Series(ranked(run)),
    "a series of scores": lambda run: pd.DataFrame(rows(run, "s")).set_index(["query_id", "doc_id"])["s"],
    "a series of columns": lambda run: dict(pd.DataFrame(rows(run, "score")).items()),
    "a log's rows": lambda run: [{"query": query, "retrieved": docs} for query, docs in ranked(run).items()],
    "a tuple of rows": lambda run: tuple(pd.DataFrame(rows(run, "score")).itertuples(index=False)),
    "ids in bytes": lambda run: rekeyed(run, str.encode),
    "padded ids": lambda run: rekeyed(run, " {} ".format),
    "PyTerrier": lambda run: pd.DataFrame(rows(run, "score")).set_axis(["qid", "docno", "score"], axis=1),
    "a log": lambda run: pl.DataFrame({"query": list(run), "retrieved": list(ranked(run).values())}),
    "Polars": lambda run: pl.DataFrame(rows(run, "score")),
    "Arrow": lambda run: pa.Table.from_pylist(rows(run, "score")),
    "bytes": lambda run: json.dumps(run).encode(),
}


@pytest.mark.parametrize("shape", RUNS)
def test_a_run_in_any_shape_scores_as_in_pytrec_eval(bench, shape):
    qrels, run, _ = bench
    assert ndcg(qrels, RUNS[shape](run)) == peers_ndcg(qrels, run)


@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame])
def test_qrels_may_be_a_table(bench, frame):
    qrels, run, _ = bench
    assert ndcg(frame(rows(qrels, "relevance")), run) == peers_ndcg(qrels, run)


def test_grades_may_be_a_series_a_query(bench):
    qrels, run, _ = bench
    assert ndcg({query: pd.Series(docs) for query, docs in qrels.items()}, run) == peers_ndcg(qrels, run)


@pytest.mark.parametrize("number", [int, float, np.int32, np.float32, np.float64])
def test_an_id_is_the_same_in_any_type_of_number(bench, number):
    qrels, run, _ = bench
    numbered = rekeyed(run, lambda id: number(id[1:]))
    assert ndcg(rekeyed(qrels, lambda id: id[1:]), numbered) == peers_ndcg(qrels, run)


@pytest.mark.parametrize(
    ("hits", "cause"),
    [
        ({7, 8}, "no order"),
        ({7: 0.9, "7": 0.1}, "two keys"),
        ({None: 0.9, 7: 0.1}, "None or NaN"),
        ({np.nan: 0.9, 7: 0.1}, "None or NaN"),
        (pd.Series({7: 2, 8: 1}).rename_axis("doc"), "ids or their scores"),
    ],
)
def test_hits_that_could_be_misread_are_refused(hits, cause):
    with pytest.raises(falsum.InputError, match=cause):
        ndcg({"q": [7]}, {"q": hits})


def test_the_reading_flags_apply_to_dicts(bench):
    qrels, run, _ = bench
    distances = {query: {f"{doc}#1": -score for doc, score in docs.items()} for query, docs in run.items()}
    assert ndcg(qrels, distances, lower_is_better=True, doc_id="^[^#]+") == peers_ndcg(qrels, run)


def test_trec_dl_in_dicts_equals_pytrec_eval(public_data):
    qrels = pytrec_eval.parse_qrel(public_data("trec-dl19/qrels.dl19-passage.txt").read_text().splitlines())
    file = sorted(public_data("trec-dl19/runs").iterdir())[0]
    run = collections.defaultdict(dict)
    for query, _, doc, _, score, _ in pd.read_csv(file, sep=r"\s+", header=None, dtype=str).values:
        run[query][doc] = float(score)
    assert ndcg(qrels, run, score_precision="f32") == peers_ndcg(qrels, run)


def test_row_i_of_an_array_is_query_i():
    neighbours = np.array([[7, 3, -1], [1, 2, 4], [9, -1, -1]])
    result = falsum.eval(np.array([3, 4, 5]), neighbours, measure=["RR", "NumRet"])
    assert result["runs"][0]["means"] == {"RR": pytest.approx((1 / 2 + 1 / 3) / 3), "NumRet": 6}
    assert ndcg({np.int64(0): {3}, 1: {4}, 2: {5}}, neighbours) == ndcg(np.array([3, 4, 5]), neighbours)
    with pytest.raises(falsum.InputError, match="argsort"):
        ndcg(np.array([3, 4, 5]), neighbours / 10)


def test_runs_keep_their_names(bench):
    qrels, weak, strong = bench
    Path("saved.json").write_text(json.dumps(weak))
    result = falsum.eval(qrels, Path("saved.json"), {"k=1": strong, "again": "saved.json"})
    assert [run["name"] for run in result["runs"]] == ["saved", "k=1", "again"]
    assert falsum.compare(qrels, weak, strong)["comparisons"][0]["verdict"] == "HIT"


TABLES = {
    "columns": lambda columns: columns,
    "arrays": lambda columns: {name: np.array(cells) for name, cells in columns.items()},
    "records": lambda columns: pd.DataFrame(columns).to_dict("records"),
    "pandas' dict": lambda columns: pd.DataFrame(columns).to_dict(),
    "series": lambda columns: dict(pd.DataFrame(columns).items()),
    "structured": lambda columns: pd.DataFrame(columns).to_records(index=False),
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "Polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "Arrow": pa.table,
}


@pytest.mark.parametrize("shape", TABLES)
def test_a_table_in_any_shape_calibrates_as_in_scikit_learn(labelled, shape):
    columns = {name: cells[:200] for name, cells in labelled.items()}
    columns["cheap"][0] = None if shape in ("columns", "Polars", "lazy", "Arrow") else np.nan
    critic = falsum.calibrate(TABLES[shape](columns), critic="cheap")["critics"]["cheap"]
    scored = columns["stop"][1:], columns["cheap"][1:]
    assert (critic["n"], critic["unscored"]) == (199, 1)
    assert (critic["brier"], critic["auroc"]) == pytest.approx(
        (brier_score_loss(*scored), roc_auc_score(*scored))
    )


def test_scores_are_paired_by_query_and_not_by_order():
    before = {f"q{n}": n / 30 for n in range(30)}
    after = {query: score + 0.01 + n % 2 / 100 for n, (query, score) in enumerate(reversed(before.items()))}
    by_query = falsum.compare(scores={"before": before, "after": after})["comparisons"][0]
    matrix = falsum.compare(scores=np.array([[before[query], after[query]] for query in before]))[
        "comparisons"
    ][0]
    assert by_query["ci"] == pytest.approx(matrix["ci"], abs=1e-3)
    assert (by_query["verdict"], by_query["difference"]) == ("HIT", pytest.approx(0.015))


def test_beirs_dicts_retrieve_as_their_files_do(repository):
    demo = repository / "datasets/demo"
    corpus = {
        row.pop("_id"): row for row in map(json.loads, (demo / "corpus.jsonl").read_text().splitlines())
    }
    queries = {text: text for text in pd.read_csv(demo / "questions.csv")["query"]}
    held = falsum.retrieve(corpus=corpus, queries=queries, method="bm25")
    falsum.retrieve(
        corpus=demo / "corpus.jsonl", queries=demo / "questions.csv", method="bm25", output="run.json"
    )
    assert held.to_run() == json.loads(Path("run.json").read_text())
    assert ndcg(demo / "questions.csv", held) == ndcg(demo / "questions.csv", "run.json") > 0
    assert ndcg(demo / "questions.csv", held.to_polars()) == ndcg(demo / "questions.csv", held)


def test_a_pool_and_joined_scores_may_be_in_memory(bench, labelled):
    assert falsum.gate(*bench[:2], pool=[f"d{n}" for n in range(500)])["pool_size"] == 500
    table = {"id": range(1500), "stop": labelled["stop"]}
    joined = falsum.calibrate(table, join={"dear": pd.Series(labelled["dear"])[::-1]}, id="id")
    assert joined["critics"]["dear"]["auroc"] == 1


def test_joined_scores_have_each_id_once(labelled):
    twice = pd.Series([0.1, 0.9, 0.5], index=[0, 1, 1])
    with pytest.raises(falsum.InputError, match="twice"):
        falsum.calibrate({"id": [0, 1], "stop": [0, 1]}, join={"dear": twice}, id="id")


def test_a_recalibration_applies_from_its_result_as_from_its_file(labelled):
    falsum.calibrate(labelled, critic="cheap", recalibrate="platt", output="saved.json")
    fit = falsum.calibrate(labelled, critic="cheap", recalibrate="platt")
    applied = [falsum.calibrate_apply(one, labelled).to_columns() for one in (fit, "saved.json")]
    assert applied[0]["cheap_calibrated"] == applied[1]["cheap_calibrated"] != labelled["cheap"]
    with pytest.raises(falsum.UsageError, match="recalibrate"):
        falsum.calibrate_apply(falsum.calibrate(labelled, critic="cheap"), labelled)


def test_patterns_may_be_a_list():
    scored = falsum.score(
        ["A turnip!", "text"], critic="keywords", candidate="text", patterns=["leek", "turnip"]
    )
    assert scored.to_columns()["keywords"] == [1, 0]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_text_or_score_is_unscored(missing):
    critics = ["keywords", {"own": lambda row: 0.5 if row["text"] else missing}]
    scored = falsum.score(["We open at nine.", missing], critic=critics, candidate="text").to_columns()
    assert (scored["keywords"], scored["own"]) == ([0, None], [0.5, None])


def test_vectors_equal_those_in_the_file(models):
    texts = ["Tides follow the moon.", "Bread needs yeast."]
    falsum.embed({"text": texts}, text="text", output="vectors.npy")
    vectors = falsum.embed(texts, text="text", no_cache=True).to_numpy()
    assert vectors.shape == (2, 384)
    np.testing.assert_array_equal(vectors, np.load("vectors.npy"))
