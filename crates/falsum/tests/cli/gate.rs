use std::fmt::Write;
use std::path::PathBuf;

use falsum_stats::Rng;
use falsum_testkit::{assert_close, data, python, tool};
use serde_json::{Value, json};

use crate::support::{Scratch, number};

/// Each measure by the oracle's name and by ours.
const MEASURES: [(&str, &str); 6] =
    [("ndcg", "nDCG"), ("p", "P"), ("recall", "R"), ("success", "Success"), ("rr", "RR"), ("ap", "AP")];
const SHUFFLES: usize = 2000;

const ORACLE: &str = "
import json, runpy, sys
oracle = runpy.run_path(sys.argv[1])
for qrels, run, metric, pool, shuffles in json.loads(sys.argv[2]):
    print(json.dumps(oracle['gate'](oracle['read_qrels'](qrels), oracle['read_run'](run), metric, pool, shuffles)))
";

struct Case {
    files: [PathBuf; 2],
    measure: usize,
    cutoff: usize,
    pool: Option<usize>,
}

fn assert_as_the_oracle(cases: &[Case]) {
    let Some(oracle) = tool("gate_oracle.py") else { return };
    let job = |Case { files, measure, cutoff, pool }: &Case| {
        json!([files[0], files[1], format!("{}@{cutoff}", MEASURES[*measure].0), pool, SHUFFLES])
    };
    let jobs = Value::from_iter(cases.iter().map(job)).to_string();
    let Some(printed) = python(["-c", ORACLE, oracle.to_str().unwrap(), &jobs]) else { return };
    assert_eq!(printed.lines().count(), cases.len());
    for (case, expected) in cases.iter().zip(printed.lines()) {
        let expected: Value = serde_json::from_str(expected).unwrap();
        let pool = case.pool.map_or(String::new(), |size| format!("--pool-size {size}"));
        let line = format!(
            "gate --json --shuffles {SHUFFLES} -m {}@{} {pool}",
            MEASURES[case.measure].1, case.cutoff
        );
        let ours = Scratch::new().run_with(&line, &case.files).json();
        let by_null =
            ["null_means", "deltas"].map(|field| ["A", "B", "C", "D"].map(|null| format!("/{field}/{null}")));
        for field in
            by_null.iter().flatten().map(String::as_str).chain(["/real_mean", "/queries", "/pool_size"])
        {
            assert_close(number(&ours, field), number(&expected, field), 1e-9);
        }
        let p_value = (number(&ours, "/p_value") + number(&expected, "/p_value")) / 2.0;
        let standard_error = (2.0 * p_value * (1.0 - p_value) / SHUFFLES as f64).sqrt();
        assert_close(number(&ours, "/p_value"), number(&expected, "/p_value"), 4.0 * standard_error);
    }
}

fn dl19(run: &str) -> Option<[PathBuf; 2]> {
    Some([data("trec-dl19/qrels.dl19-passage.txt")?, data(&format!("trec-dl19/runs/{run}.2019.res.gz"))?])
}

/// Rows in which label `d0` is commonest, and `answer` gives the ranking for a gold.
fn bench(queries: usize, answer: impl Fn(usize) -> Vec<usize>) -> String {
    let row = |query: usize| {
        let gold = if query.is_multiple_of(2) { 0 } else { query % 11 };
        let retrieved: Vec<_> = answer(gold).iter().map(|label| format!("d{label}")).collect();
        format!("{}\n", json!({ "retrieved": retrieved, "gold": format!("d{gold}"), "rel": 3 }))
    };
    (0..queries).map(row).collect()
}

fn with_sound_bench() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("bench.jsonl", bench(60, |gold| vec![gold, gold + 1]));
    scratch
}

#[test]
fn dl19_gives_the_oracles_figures_on_six_measures() {
    let Some(files) = dl19("BM25") else { return };
    let case = |measure| Case {
        files: files.clone(),
        measure,
        cutoff: [10, 100][measure % 2],
        pool: (measure < 4).then_some(8_841_823),
    };
    assert_as_the_oracle(&Vec::from_iter((0..6).map(case)));
}

#[test]
fn random_small_benches_give_the_oracles_figures() {
    let scratch = Scratch::new();
    let case = |index: usize| {
        let mut rng = Rng::stream(2026, index as u64);
        let (documents, mut qrels, mut run) = (3 + rng.below(12), String::new(), String::new());
        for query in 0..3 + rng.below(20) {
            let (judged, retrieved) = (1 + rng.below(1 + index % 4), rng.below(7) + usize::from(query == 0));
            for document in rng.sample(documents, judged) {
                writeln!(qrels, "q{query} 0 d{document} {}", rng.below(4) as i32 - i32::from(query == 1))
                    .unwrap();
            }
            for (rank, document) in rng.sample(documents, retrieved).into_iter().enumerate() {
                writeln!(run, "q{query} Q0 d{document} {} {} tag", rank + 1, rng.below(4)).unwrap();
            }
        }
        let names = [format!("{index}.qrels"), format!("{index}.run")];
        scratch.write(&names[0], qrels).write(&names[1], run + "unjudged Q0 other 1 1 tag\n");
        let pool = rng.chance(0.5).then(|| documents + 1 + rng.below(30));
        Case {
            files: names.map(|name| scratch.path(&name)),
            measure: index % 6,
            cutoff: 1 + rng.below(8),
            pool,
        }
    };
    assert_as_the_oracle(&Vec::from_iter((0..48).map(case)));
}

#[test]
fn bm25_passes_on_dl19_with_the_reference_figures() {
    let Some(files) = dl19("BM25") else { return };
    let report = Scratch::new().run_with("gate --json --pool-size 8841823", files).exits(0).json();
    assert_eq!(
        (&report["verdict"], &report["shuffles"], &report["p_value"]),
        (&json!("PASS"), &json!(9999), &json!(0.0001))
    );
    assert_close(number(&report, "/real_mean"), 0.479_540, 5e-7);
    assert_close(number(&report, "/null_means/D"), 0.011_152, 5e-7);
    assert_close(number(&report, "/null_means/C"), 7.090_98e-6, 5e-12);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let scratch = Scratch::new();
    scratch.write("bench.jsonl", bench(300, |gold| vec![(gold * 7 + 3) % 11, 11]));
    for mode in ["", "--trials 50", "-m ERR@5"] {
        let run = |more: &str| {
            scratch.run(&format!("gate --bench bench.jsonl --json --shuffles 499 {mode} {more}")).stdout
        };
        let one = run("--threads 1");
        assert!(
            one.contains("real_mean") && one == run("--threads 2") && one == run("--threads 8"),
            "{mode}"
        );
    }
}

#[test]
fn a_constant_system_fails_and_the_text_says_which_null_caught_it() {
    let scratch = Scratch::new();
    scratch.write("bench.jsonl", bench(60, |_| vec![0]));
    let ran = scratch.run("gate --bench bench.jsonl -m P@1");
    ran.exits(10)
        .prints("FAIL Caught by null D.")
        .prints("+0.0000 ✗ caught")
        .prints("popular answers whatever it is asked");
    assert_eq!(scratch.run("gate --bench bench.jsonl --json").json()["deltas"]["D"], 0.0);
}

#[test]
fn a_pass_says_that_it_is_not_sufficient_and_which_pool_was_assumed() {
    let ran = with_sound_bench().run("gate --bench bench.jsonl");
    ran.exits(0)
        .prints("necessary, not sufficient")
        .prints("compare --require")
        .prints("12 documents that are retrieved or judged");
}

#[test]
fn too_few_queries_are_inconclusive() {
    let scratch = Scratch::new();
    scratch.write("bench.jsonl", bench(4, |gold| vec![gold]));
    scratch
        .run("gate --bench bench.jsonl -m P@1")
        .exits(2)
        .prints("INCONCLUSIVE")
        .prints("queries would show it");
    scratch.run("gate --bench bench.jsonl -m P@1 --on-inconclusive fail").exits(10);
    assert!(
        scratch
            .run("gate --bench bench.jsonl -m P@1 --rule published --json")
            .exits(0)
            .finding("published-rule")
            .is_some()
    );
}

#[test]
fn a_margin_out_of_reach_suggests_another_measure() {
    with_sound_bench()
        .run("gate --bench bench.jsonl -m P@30")
        .exits(2)
        .prints("even a perfect one")
        .prints("--tau");
}

#[test]
fn trials_give_each_nulls_spread() {
    let ran = with_sound_bench().run("gate --bench bench.jsonl --trials 50 --json");
    assert!(ran.exits(0).finding("sampled-nulls").is_some());
    assert!(number(&ran.json(), "/null_spreads/A") > number(&ran.json(), "/null_spreads/B"));
}

#[test]
fn a_bench_in_any_form_gives_the_same_figures() {
    let scratch = Scratch::new();
    scratch
        .write("a.jsonl", "{\"retrieved\":[\"7\",\"a, b\"],\"gold\":\"a, b\"}\n{\"retrieved\":[\"7\"],\"gold\":\"7\"}\n")
        .write("b.json", "\u{feff}[{\"Retrieved\":[7,\"a, b\"],\"Gold\":[\"a, b\"],\"rel\":2},\r\n{\"Retrieved\":[7],\"Gold\":7,\"rel\":1.0}]")
        .write("c.csv", "query;retrieved;gold\r\nwhy;['7', 'a, b'];a, b\r\n\r\nhow;['7'];7\r\n")
        .write("qrels.json", r#"{"why": {"a, b": 1}, "how": {"7": 1}}"#)
        .write("run.json", r#"{"why": {"7": 2, "a, b": 1}, "how": {"7": 1}}"#);
    let deltas = |input: &str| scratch.run(&format!("gate {input} --json -m RR")).json()["deltas"].clone();
    for input in ["--bench b.json", "--bench c.csv", "qrels.json run.json"] {
        assert_eq!(deltas(input), deltas("--bench a.jsonl"), "{input}");
    }
}

#[test]
fn a_pool_is_a_list_or_a_corpus() {
    let scratch = with_sound_bench();
    let lines = |line: fn(usize) -> String| (0..40).map(line).collect::<String>();
    scratch
        .write("ids.txt", lines(|id| format!("d{id}\r\n")) + "\r\nd0\r\n")
        .write("ids.csv", lines(|id| format!("d{id}\n")))
        .write("ids.json", json!((0..40).map(|id| format!("d{id}")).collect::<Vec<_>>()).to_string())
        .write("named.csv", "text,doc_id\n".to_owned() + &lines(|id| format!("words,d{id}\n")))
        .write("collection.tsv", lines(|id| format!("d{id}\tsome words, number {id}\n")))
        .write("corpus.jsonl", lines(|id| format!("{{\"title\":\"t\",\"_id\":\"d{id}\"}}\n")))
        .write("partial.txt", "d0\nx\n")
        .write("wrong.txt", "D-0\nD-1\n");
    let run = |pool: &str| scratch.run(&format!("gate --bench bench.jsonl --json --pool {pool}"));
    for pool in ["ids.txt", "ids.csv", "ids.json", "named.csv", "collection.tsv", "corpus.jsonl", "."] {
        assert_eq!(run(pool).exits(0).json()["pool_size"], 40, "{pool}");
    }
    scratch.write("notes/a.md", "");
    run("notes").is_refused(&["notes", "no corpus.jsonl", "--pool-size"]);
    assert!(run("partial.txt").finding("pool-incomplete").is_some());
    run("wrong.txt").is_refused(&["wrong.txt", "`D-0`", "`d0`"]);
}

#[test]
fn a_broken_row_is_refused_with_its_line() {
    let scratch = Scratch::new();
    for (row, cause) in [
        (r#"{"retrieved":["a","a"],"gold":"a"}"#, "--duplicates best"),
        (r#"{"retrieved":["a"]}"#, "`gold` is empty"),
        (r#"{"retrieved":[null,"a"],"gold":"a"}"#, "not an id"),
        (r#"{"retrieved":["a"],"gold":"a","rel":1.5}"#, "whole number"),
        (r#"{"retrieved":["a"],"gold":a}"#, "malformed"),
    ] {
        scratch.write("bench.jsonl", format!("{{\"retrieved\":[\"a\"],\"gold\":\"a\"}}\n{row}\n"));
        scratch.run("gate --bench bench.jsonl").is_refused(&["bench.jsonl, line 2", cause]);
    }
}

#[test]
fn what_the_gate_cannot_use_is_refused_by_name() {
    let scratch = with_sound_bench();
    for measure in ["GMAP", "NumRel", "Judged@10", "Bpref", "infAP", "RBPResidual"] {
        scratch.run(&format!("gate --bench bench.jsonl -m {measure}")).is_refused(&["can't use", measure]);
    }
    for (flags, word) in [
        ("-m AP,RR", "one measure"),
        ("--tau nan", "--tau"),
        ("--trials 0", "--trials"),
        ("--shuffles 99999999999", "--shuffles"),
        ("--pool-size 0", "--pool-size"),
        ("-m P@999999999 --pool-size 999999999", "cutoff"),
        ("--lower-is-better", "doesn't apply"),
    ] {
        scratch.run(&format!("gate --bench bench.jsonl {flags}")).is_refused(&[word]);
    }
}

/// Twenty queries with ten candidates each. `place` gives the gold's place among them, from 0.
fn candidates_run(place: impl Fn(usize) -> usize) -> String {
    let mut run = String::new();
    for query in 0..20 {
        let mut documents: Vec<_> = (1..10).collect();
        documents.insert(place(query), 0);
        for (rank, document) in documents.into_iter().enumerate() {
            writeln!(run, "q{query} Q0 q{query}d{document} {} {} tag", rank + 1, 10 - rank).unwrap();
        }
    }
    run
}

fn with_candidates() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("qrels", (0..20).map(|query| format!("q{query} 0 q{query}d0 1\n")).collect::<String>());
    scratch.write("first.run", candidates_run(|_| 1));
    scratch
}

#[test]
fn a_reranker_must_beat_a_shuffle_of_its_candidates_and_their_own_order() {
    let scratch = with_candidates();
    for (run, code, reason) in [
        (candidates_run(|_| 0), 0, "beats-every-null"),
        (candidates_run(|_| 1), 10, "no-better-than-candidates"),
        (candidates_run(|query| query % 10), 10, "no-better-than-shuffled"),
        (candidates_run(|query| if query == 0 { 9 } else { 1 }), 10, "no-better-than-candidates"),
        (
            candidates_run(|query| if query == 0 { 9 } else { usize::from(query > 2) }),
            2,
            "reranking-could-be-luck",
        ),
    ] {
        scratch.write("new.run", run).run("gate qrels new.run").exits(0);
        let ran = scratch.run("gate qrels new.run --candidates first.run --json");
        assert_eq!(ran.exits(code).json()["reason"], reason);
    }
    scratch
        .run("gate qrels new.run --candidates first.run -m R@10")
        .exits(2)
        .prints("No reranker could pass");
}

#[test]
fn candidates_that_the_reranker_was_not_given_are_named() {
    let scratch = with_candidates();
    let first = scratch.write("new.run", candidates_run(|_| 0)).read("first.run");
    let gate =
        |flags: &str| scratch.run(&format!("gate qrels new.run --candidates other.run --json {flags}"));
    scratch.write("other.run", first.replace("q3 Q0", "q33 Q0"));
    gate("").is_refused(&["other.run", "no candidates", "q3"]);
    scratch.write("other.run", first.replace('d', "e"));
    gate("").is_refused(&["other.run", "none of the documents"]);
    scratch.write("other.run", first.replace("d9", "e9"));
    assert!(gate("").finding("not-among-candidates").unwrap().starts_with("20 reranked hits"));
    assert_eq!(gate("--depth 1").exits(0).finding("not-among-candidates"), None);
}

#[test]
fn on_dl_2019_bert_passes_as_a_reranker_of_bm25_and_bm25_does_not() {
    let (Some([qrels, bm25]), Some([_, bert])) = (dl19("BM25"), dl19("bm25_VBERT")) else { return };
    let gate = |run: &PathBuf, candidates: &PathBuf| {
        Scratch::new().run_with("gate --json --shuffles 999 --candidates", [candidates, &qrels, run]).json()
    };
    let passed = gate(&bert, &bm25);
    let unchanged = gate(&bm25, &bm25);
    assert_eq!([&passed["verdict"], &unchanged["verdict"]], ["PASS", "FAIL"]);
    assert_close(number(&passed, "/candidates/own_order_mean"), number(&unchanged, "/real_mean"), 1e-12);
    assert_eq!(gate(&bm25, &bert)["reason"], "no-better-than-candidates");
}
