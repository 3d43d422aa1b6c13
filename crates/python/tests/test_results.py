import datetime
import io
import json
import pickle
from html.parser import HTMLParser

import pandas as pd
import pytest

import falsum


def test_a_result_is_a_mapping_that_is_true_only_if_it_passed(bench):
    qrels, weak, strong = bench
    passed, failed = falsum.gate(qrels, strong), falsum.gate(qrels, dict.fromkeys(qrels, ["d1"]))
    assert passed and passed.check() is passed
    assert (bool(failed), failed.verdict, failed.exit_code) == (False, "FAIL", 10)
    assert dict(passed) == json.loads(passed.render("json"))
    with pytest.raises(AssertionError, match="(?s)gate ended in FAIL.*nDCG@10"):
        failed.check()
    worse = falsum.compare(qrels, {"old": strong, "new": weak})
    assert (worse.exit_code, worse.failures) == (0, ["new is WORSE than old on nDCG@10."])
    assert falsum.compare(qrels, strong, weak, require="not-worse", margin=0.9)


def test_frames_hold_the_table_that_csv_prints(bench):
    result = falsum.eval(bench[0], {"weak": bench[1], "strong": bench[2]})
    printed = pd.read_csv(io.StringIO(result.render("csv")))
    pd.testing.assert_frame_equal(result.to_pandas(), printed, check_dtype=False)
    assert result.to_polars().to_dict(as_series=False) == result.to_columns()


def test_scored_rows_keep_their_index_and_their_cells():
    frame = pd.DataFrame(
        {
            "text": ["One weird trick!", None],
            "id": ["007", "8"],
            "big": [2**63 - 1, 1],
            "on": [datetime.date(2026, 1, 2)] * 2,
        },
        index=[9, 4],
    )
    scored = falsum.score(frame, critic="keywords", candidate="text").to_pandas()
    pd.testing.assert_frame_equal(scored[["text", "id", "big"]], frame[["text", "id", "big"]])
    assert (scored["keywords"][9], scored["keywords"].isna()[4], scored["on"][9]) == (1, True, "2026-01-02")


def test_a_pickled_result_loses_nothing(bench):
    results = [
        falsum.compare(*bench),
        falsum.score(["One weird trick!"], critic="keywords", candidate="text"),
        falsum.retrieve(corpus={"a": "tides rise"}, queries={"q": "tides"}, method="bm25"),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        for view in (dict, str, bool, falsum.Result.to_columns, falsum.Result._repr_html_):
            assert view(copy) == view(result)
    assert pickle.loads(pickle.dumps(falsum.route_fit)) is falsum.route_fit


def test_in_a_notebook_a_name_stays_text_and_styles_stay_inside(bench):
    name = "</main><script>alert(1)</script>"
    html = falsum.compare(bench[0], {"old": bench[1], name: bench[2]})._repr_html_()
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(html)
    assert {"table", "svg"} <= set(tags) and not {"script", "html", "body"} & set(tags)
    assert name in texts
    depth = [
        texts[0][: place + 1].count("{") - texts[0][: place + 1].count("}") for place in range(len(texts[0]))
    ]
    assert (
        texts[0].startswith(".falsum") and depth[depth.index(1) :].index(0) == len(depth) - depth.index(1) - 1
    )


def test_vectors_in_memory_are_searched_and_their_run_is_fused() -> None:
    dense = falsum.retrieve(
        doc_embeddings=[[1, 0], [0, 1]], doc_ids=["a", 7], query_embeddings=[[0, 2]], query_ids=["q"]
    )
    assert dense.to_run() == {"q": {"7": 1.0, "a": 0.0}}
    fused = falsum.fuse([dense, {"q": {"7": 0.5, "b": 0.1}}], method="sum")
    assert fused.to_run() == {"q": {"7": 2.0, "a": 0.0, "b": 0.0}}
