import pickle
import socket
from pathlib import Path

import pandas as pd
import pytest

import falsum

QRELS, RUN = {"q": {"a": 1}}, {"q": {"a": 1.0}}


def test_an_error_has_its_file_line_cause_and_remedy_and_pickles():
    Path("run.txt").write_text("q Q0 a 1 2.0 x\nq Q0 b 2 nan x\n")
    with pytest.raises(ValueError) as caught:
        falsum.eval(QRELS, "run.txt")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (type(error), error.file, error.line) == (falsum.InputError, "run.txt", 2)
    assert str(error) == f"run.txt, line 2: {error.cause}. {error.remedy}"


def test_a_remedy_names_arguments_and_not_flags(labelled):
    with pytest.raises(falsum.FalsumError) as caught:
        falsum.calibrate(
            {"verdict": labelled["stop"], "--seed": labelled["dear"]}, label="verdict", critic="--seed"
        )
    assert "`stop_label=`" in caught.value.remedy
    assert "--" not in caught.value.remedy


def test_a_server_that_is_down_is_blocked():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(falsum.BlockedError, match="can't be reached"):
            falsum.score({"a": ["x"]}, critic="llm", source="a", candidate="a", llm_url=url)


def looped():
    cell = []
    cell.append(cell)
    return cell


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: falsum.eval(QRELS, {"q": {"a": float("nan")}}), "NaN"),
        (lambda: falsum.eval(QRELS, {"q": ["a", "a"]}), "twice"),
        (lambda: falsum.eval(QRELS, {"q": {"a": None}}), "<run>"),
        (lambda: falsum.eval(QRELS, {}), "run"),
        (lambda: falsum.eval(QRELS), "runs"),
        (lambda: falsum.eval({"q": {"a": "high"}}, RUN), "high"),
        (lambda: falsum.eval(QRELS, [("q", "a", 1.0)]), "no names"),
        (lambda: falsum.eval(QRELS, 7), "no table"),
        (lambda: falsum.eval(QRELS, lambda query: ["a"]), "run_retriever"),
        (lambda: falsum.eval(QRELS, RUN, measure=len), "Only `gate`"),
        (lambda: falsum.eval(QRELS, RUN, measure="nDGC@10"), "nDCG"),
        (lambda: falsum.gate(QRELS, RUN, tau=float("nan")), "NaN"),
        (lambda: falsum.gate(QRELS, RUN, shuffles=-1), "shuffles"),
        (lambda: falsum.gate(QRELS, RUN, rule="publishd"), "published"),
        (lambda: falsum.calibrate({"stop": [0, 1], "a": [0.5]}, critic="a"), "1 values for 2 rows"),
        (lambda: falsum.calibrate({"stop": [0, 1], "a": [0.5, 7.5]}, critic="a"), "row 2"),
        (lambda: falsum.calibrate({"stop": [0], "a": [object()]}, critic="a"), "type object"),
        (lambda: falsum.calibrate({"stop": [0], "a": [looped()]}, critic="a"), "nested"),
        (
            lambda: falsum.calibrate(pd.DataFrame([[0, 1, 1]], columns=["stop", "a", "a"]), critic="a"),
            "one name",
        ),
        (lambda: falsum.calibrate(pd.DataFrame(), critic="a"), "no rows"),
        (lambda: falsum.eval(QRELS, RUN).to_run(), "makes no run"),
        (lambda: falsum.eval(QRELS, RUN).render("pdf"), "no format"),
    ],
)
def test_bad_input_is_refused_with_a_reason(call, words):
    with pytest.raises((falsum.InputError, falsum.UsageError), match=words):
        call()
