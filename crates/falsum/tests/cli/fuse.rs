//! `falsum fuse`.

use falsum_testkit::assert_close;

use crate::support::{Scratch, number};

/// Three real runs, cut to the judged queries and their top 100.
fn deep_learning_track() -> Option<Scratch> {
    let (track, scratch) = (falsum_testkit::data("trec-dl19")?, Scratch::new());
    let qrels = std::fs::read_to_string(track.join("qrels.dl19-passage.txt")).unwrap();
    let judged: std::collections::HashSet<_> =
        qrels.lines().filter_map(|line| line.split(' ').next()).collect();
    for (name, file) in [("bm25", "BM25"), ("ance", "ANCE"), ("bert", "bm25_VBERT")] {
        let run = falsum_data::input::read_text(&track.join(format!("runs/{file}.2019.res.gz"))).unwrap();
        let is_kept = |line: &&str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            judged.contains(fields[0]) && fields[3].parse::<usize>().unwrap() < 100
        };
        scratch.write(&format!("{name}.run"), run.lines().filter(is_kept).collect::<Vec<_>>().join("\n"));
    }
    scratch.write("qrels.txt", &qrels);
    Some(scratch)
}

/// ranx leaves tied documents in the order that it is given them, so it is given them in trec_eval's.
const RANX: &str = "
os.environ['NUMBA_DISABLE_JIT'] = '1'
import json, ranx
def read(name):
    rows = sorted((line.split() for line in open(name + '.run')), key=lambda row: (float(row[4]), row[2]), reverse=True)
    run = ranx.Run()
    run.run = {query: {row[2]: float(row[4]) for row in rows if row[0] == query} for query in sorted({row[0] for row in rows})}
    return run
runs = [read(name) for name in ['bm25', 'ance', 'bert']]
worst = 0.0
for name, norm, method, params in [
    ('rrf', None, 'rrf', {}), ('rrf-10', None, 'rrf', {'k': 10}), ('min-max', 'min-max', 'sum', {}),
    ('z', 'zmuv', 'sum', {}), ('weighted', 'min-max', 'wsum', {'weights': [0.2, 0.5, 0.3]}),
]:
    ours, theirs = json.load(open(name + '.json')), ranx.fuse(runs, norm, method, params).to_dict()
    assert {query: set(hits) for query, hits in ours.items()} == {query: set(hits) for query, hits in theirs.items()}
    worst = max(worst, *(abs(score - theirs[query][hit]) for query in ours for hit, score in ours[query].items()))
print(worst)
";

#[test]
fn every_score_equals_ranx_s_on_real_runs() {
    let Some(scratch) = deep_learning_track() else { return };
    for flags in [
        "-o rrf.json",
        "-o rrf-10.json --method rrf --rrf-k 10",
        "-o min-max.json --method sum",
        "-o z.json --norm z",
        "-o weighted.json --method sum --norm min-max --weights 0.2,0.5,0.3",
    ] {
        scratch.run(&format!("fuse bm25.run ance.run bert.run {flags}")).exits(0);
    }
    let Some(worst) = scratch.python(RANX) else { return };
    assert_close(worst.trim().parse().unwrap(), 0.0, 1e-12);
}

#[test]
fn tuning_writes_the_honest_run_and_reports_the_flattering_figure_beside_it() {
    let Some(scratch) = deep_learning_track() else { return };
    let fuse = |flags: &str| scratch.run(&format!("fuse bm25.run ance.run bert.run --method sum {flags}"));
    let mean = |run: &str| {
        number(&scratch.run(&format!("eval qrels.txt {run} --json")).json(), "/runs/0/means/nDCG@10")
    };
    let report = fuse("--tune qrels.txt -o tuned.run --json").exits(0).json();
    let [honest, flattering, equal] =
        ["honest", "flattering", "equal_weights"].map(|name| number(&report, &format!("/tuned/{name}")));
    assert_eq!(honest, mean("tuned.run"));
    assert_eq!(number(&report, "/tuned/alone/1"), mean("ance.run"));
    assert!(flattering > honest && flattering >= equal, "{report}");

    let weights = [0, 1, 2].map(|run| report["runs"][run]["weight"].to_string()).join(",");
    fuse(&format!("--weights {weights} -o best.run")).exits(0);
    assert_eq!(flattering, mean("best.run"));

    fuse("--tune qrels.txt -o again.run --threads 1").prints("(honest)").prints("falsum compare qrels.txt");
    assert_eq!(scratch.read("again.run"), scratch.read("tuned.run"));
}

fn small_runs() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.run", "q Q0 x 1 3.5 a\nq Q0 y 2 1.5 a\nr Q0 x 1 1.5 a\n");
    scratch
        .write("b.run", "q Q0 z 1 0.9 b\nq Q0 y 2 0.7 b\nq Q0 w 3 0.1 b\n")
        .write("qrels.txt", "q 0 y 1\nr 0 x 1\n");
    scratch
}

#[test]
fn a_query_that_one_run_lacks_is_fused_from_the_others_and_named() {
    let scratch = small_runs();
    let ran = scratch.run("fuse a.run b.run --rrf-k 0 -k 3 -o fused.run --json");
    assert!(ran.exits(0).finding("queries-in-some-runs").unwrap().contains("b lacks 1 query (`r`)"));
    let expected = "q Q0 z 1 1.0 falsum-fuse\nq Q0 y 2 1.0 falsum-fuse\nq Q0 x 3 1.0 falsum-fuse\nr Q0 x 1 1.0 falsum-fuse\n";
    assert_eq!(scratch.read("fused.run"), expected);
}

#[test]
fn distances_are_turned_round_once() {
    let report = small_runs()
        .run("fuse a.run b.run --lower-is-better --tune qrels.txt --folds 2 -m P@1 -o f.run --json")
        .json();
    assert_eq!([&report["tuned"]["alone"][0], &report["tuned"]["equal_weights"]], [1.0, 1.0]);
}

#[test]
fn what_can_t_be_fused_is_refused() {
    let scratch = small_runs();
    scratch.write("other.run", "s Q0 x 1 1.5 c\n").write("endless.run", "q Q0 x 1 inf c\nq Q0 y 2 0.5 c\n");
    for (words, fault) in [
        ("a.run", "two runs"),
        ("a.run other.run", "shares no query"),
        ("a.run endless.run --method sum", "too large to scale"),
        ("a.run b.run --weights 1", "as many weights"),
        ("a.run b.run --weights 0,0", "not all 0"),
        ("a.run b.run --weights 1,nan", "from 0 to"),
        ("a.run b.run --method rrf --norm z", "--norm"),
        ("a.run b.run --tune qrels.txt", "too few for 5 folds"),
        ("a.run b.run --tune qrels.txt --folds 1", "--folds"),
        ("a.run b.run --tune qrels.txt -m NumRet", "can't be tuned"),
    ] {
        scratch.run(&format!("fuse {words} -o fused.run")).is_refused(&[fault]);
    }
    scratch.run("fuse a.run b.run -o b.run").is_refused(&["b.run"]);
    assert!(!scratch.path("fused.run").exists() && scratch.read("b.run").ends_with("0.1 b\n"));
}

#[test]
fn in_the_committed_study_only_the_flattering_figure_flatters() {
    let study = std::fs::read(crate::support::repository().join("reports/error-rates.json")).unwrap();
    let study: serde_json::Value = serde_json::from_slice(&study).unwrap();
    let rows = study["parts"]["fuse"]["figures"].as_object().unwrap();
    assert_eq!(rows.len(), 4);
    for (row, cells) in rows {
        let [low, high] = [0, 1].map(|end| number(cells, &format!("/honest excess/interval/{end}")));
        assert!(low <= 0.0 && 0.0 <= high && number(cells, "/flattering excess/interval/0") > high, "{row}");
        let called_better = number(cells, "/honest called better/value");
        assert!(if row.starts_with("alike") { called_better <= 0.05 } else { called_better > 0.5 }, "{row}");
    }
}
