"""The functions are the commands: the same names, the same flags and the same reports."""

import doctest
import inspect
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import falsum

NO_REPORT = {"help", "mcp", "completions", "serve"}
PRINTING = {"help", "version", "json", "format", "badge"}


def help_pages(capfd, words=()):
    falsum._native.main(["falsum", *words, "-h"])
    page = capfd.readouterr().out
    verbs = re.findall(r"^  ([a-z-]+)  ", page.partition("\nCommands:\n")[2].partition("\n\n")[0], re.M)
    if words and not re.search(r"^Usage: .*<COMMAND>$", page, re.M):
        yield words, page
    for verb in sorted(set(verbs) - NO_REPORT):
        yield from help_pages(capfd, (*words, verb))


def test_every_command_and_flag_in_the_help_is_a_function_and_an_argument(capfd):
    pages = dict(help_pages(capfd))
    assert {"_".join(words) for words in pages} == set(falsum.commands.__all__)
    assert ("ledger", "register") in pages
    for words, page in pages.items():
        function = getattr(falsum, "_".join(words))
        flags = set(re.findall(r"^  (?:-\w, |    )--([\w-]+)", page, re.M)) - PRINTING
        names = {{"with": "method", "pass": "pass_"}.get(flag, flag.replace("-", "_")) for flag in flags}
        assert "seed" in names
        assert names <= set(inspect.signature(function).parameters), words
        assert all(f"\n    {name}: " in function.__doc__ for name in names), words


def test_the_stubs_are_those_of_this_build(repository):
    stubs = runpy.run_path(str(repository / "crates/python/write_stubs.py"))["stubs"]()
    installed = Path(falsum.__file__).with_name("commands.pyi").read_text(encoding="utf-8")
    assert installed == stubs, "Run `make python-stubs`."


def test_the_native_stubs_name_what_the_module_has():
    stub = Path(falsum.__file__).with_name("_native.pyi").read_text()
    public = lambda thing: {name for name in vars(thing) if not name.startswith("_")}  # noqa: E731
    classes = [value for value in vars(falsum._native).values() if isinstance(value, type)]
    assert set(re.findall(r"^(?:def |class )?(\w+)[:(]", stub, re.M)) == public(falsum._native)
    assert set(re.findall(r"^    def ([a-z]\w+)", stub, re.M)) == set().union(*map(public, classes))


def test_importing_needs_no_other_package():
    check = "import falsum, sys; assert not {'numpy', 'pandas', 'polars', 'pytest', 'ray'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert doctest.testmod(falsum) == (0, 3)


def test_retrieval_gives_the_command_lines_reports(bench, command):
    for name, content in zip(["qrels", "weak", "strong"], bench, strict=True):
        Path(f"{name}.json").write_text(json.dumps(content))
    files = ["qrels.json", "weak.json", "strong.json"]
    assert falsum.gate(*files[:2], measure="AP", tau=0.1, seed=3).to_dict() == command(
        "gate", *files[:2], "-m", "AP", "--tau=0.1", "--seed=3"
    )
    compared = falsum.compare(*map(Path, files), measure=["AP", "P@5"], require="not-worse", margin=0.01)
    assert compared.to_dict() == command(
        "compare", *files, "-m", "AP,P@5", "--require=not-worse", "--margin=0.01"
    )
    held = falsum.compare(
        bench[0],
        {"weak": bench[1], "strong": bench[2]},
        measure=["AP", "P@5"],
        require="not-worse",
        margin=0.01,
    )
    assert held["comparisons"] == compared["comparisons"]


def test_critics_give_the_command_lines_reports(labelled, command):
    pd.DataFrame(labelled).to_csv("labelled.csv", index=False)
    assert (
        falsum.calibrate(labelled, critic=["cheap", "dear"], mistakes=0)["critics"]
        == command("calibrate", "labelled.csv", "--critic=cheap,dear", "--mistakes=0")["critics"]
    )
    fit = falsum.route_fit(labelled, critic=["cheap", "dear"], cost={"cheap": 1, "dear": 10}, max_error=0.05)
    flags = ["--critic=cheap,dear", "--cost=cheap=1,dear=10", "--max-error=0.05", "-o", "policy.json"]
    assert fit["stages"] == command("route", "fit", "labelled.csv", *flags)["stages"]
    command("route", "apply", "policy.json", "labelled.csv", "-o", "decided.csv")
    assert (
        falsum.route_apply(fit, labelled).to_columns()["decision"]
        == pd.read_csv("decided.csv")["decision"].tolist()
    )


def test_a_claim_goes_through_the_ledger(command):
    falsum.ledger_register("v2", metric="acc", min_n=500, kill_threshold=0.6, pass_=0.7).check()
    assert falsum.ledger_witness("v2", sys.executable, "-c", "print(0.72)")
    assert falsum.ledger_certify("v2", value="0.720", n=500)["verdict"].startswith("CERTIFIED")
    rejected = falsum.ledger_certify("v2", value=0.55, n=500)
    assert not rejected and falsum.ledger_verify(certificate=rejected)
    assert command("ledger", "verify") == falsum.ledger_verify().to_dict()
    ledger = Path("mm_ledger.jsonl")
    ledger.write_text(ledger.read_text().replace("500", "50", 1))
    assert (falsum.ledger_verify().outcome, falsum.ledger_verify().exit_code) == ("DRIFT", 3)


def test_the_other_commands_take_data_in_memory(bench, labelled):
    qrels = bench[0]
    lenient = {query: dict.fromkeys(docs, 3) for query, docs in qrels.items()}
    judges = falsum.judge_agree(qrels, {"same": qrels, "lenient": lenient})["judges"]
    assert (judges["same"]["kappa"], judges["lenient"]["kappa"]) == (1, pytest.approx(0))

    some = {**labelled, "stop": labelled["stop"][:300] + [None] * 1200}
    low, high = falsum.estimate(some, critic="dear")["ci"]
    assert low < sum(labelled["stop"]) / 1500 < high
    falsum.tune(labelled, critic="dear").check()
    falsum.calibrate(labelled, critic="cheap", recalibrate="platt", output="fit.json")
    assert len(falsum.calibrate_apply("fit.json", labelled).to_columns()["cheap_calibrated"]) == 1500

    argument = {
        "claim": "It is safe.",
        "claimed": "EXECUTED",
        "all_of": [{"premise": "So it seems.", "class": "ASSUMPTION"}],
    }
    assert falsum.evidence(argument).exit_code == 10

    falsum.ledger_register("first", metric="acc", kill_threshold=0.55)
    before = Path("mm_ledger.jsonl").read_bytes()
    falsum.ledger_retract("first", reason="a bug")
    anchor = falsum.ledger_anchor()
    assert falsum.ledger_verify(anchor=anchor)
    Path("mm_ledger.jsonl").write_bytes(before)
    assert falsum.ledger_verify(anchor=anchor).outcome == "DRIFT"


def test_a_claim_is_locked_run_and_replayed():
    falsum.claim_init("gain", template="retrieval")
    for verb in (falsum.claim_lock, falsum.claim_run, falsum.claim_verdict, falsum.claim_replay):
        verb("gain").check()


def test_the_installed_command_has_the_exit_codes(program, bench):
    Path("qrels.json").write_text(json.dumps(bench[0]))
    Path("blind.json").write_text(json.dumps(dict.fromkeys(bench[0], ["d1", "d2"])))
    runs = [["gate", "qrels.json", "blind.json"], ["gate", "absent", "blind.json"], ["gaet"], ["--version"]]
    done = [subprocess.run([program, *words], capture_output=True, text=True) for words in runs]
    assert [one.returncode for one in done] == [10, 2, 2, 0]
    assert done[-1].stdout.split() == ["falsum", falsum.__version__]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: falsum.gate("a", "b", shufles=9), "Did you mean 'shuffles'"),
        (lambda: falsum.gate("a", "b", "c"), "too many positional"),
        (lambda: falsum.gate("a", qrels="b"), "multiple values"),
    ],
)
def test_a_wrong_signature_is_a_type_error(call, words):
    with pytest.raises(TypeError, match=words):
        call()


def test_a_result_of_score_tells_route_fit_how_it_was_scored():
    rows = {"answer": ["Buy a turnip", "We open at nine"] * 50, "stop": [1, 0] * 50}
    scored = falsum.score(rows, critic="keywords", candidate="answer", patterns=["turnip"])
    fit = falsum.route_fit(scored, critic="keywords", max_error=0.1)
    routed = falsum.route_apply(fit, {"answer": ["A turnip", "One weird trick"]}, explain=True).to_columns()
    assert (routed["decision"], routed["keywords_reason"][0]) == (["stop", "pass"], "patterns")
    assert falsum.calibrate(scored, critic="keywords").baselines["length"][0]["column"] == "answer"


def test_frames_are_sampled_labelled_and_compared(labelled):
    pandas = pytest.importorskip("pandas")
    old = pandas.DataFrame({"id": range(1500), "judge": labelled["dear"]})
    old["answer"] = [
        f"answer {row} is {'wrong' if stop else 'right'}" for row, stop in enumerate(labelled["stop"])
    ]
    new = old.assign(judge=old["judge"] / 2)
    new.loc[new["id"] % 2 == 0, "answer"] = "a right answer"

    sheet = falsum.sample(old, new, critic="judge", count=150).to_pandas()
    sheet["stop"] = sheet["answer"].str.contains("wrong")
    result = falsum.compare(answers={"old": old, "new": new}, critic="judge", labels=sheet, require="better")
    low, high = result["comparisons"][0]["ci"]
    assert result["verdict"] == "PASS" and low < -sum(labelled["stop"][::2]) / 1500 < high
    assert falsum.estimate(old, critic="judge", labels=sheet)["ci"] == result["versions"][0]["ci"]
