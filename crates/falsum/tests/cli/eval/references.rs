//! Published figures, trec_eval's own test output, and pytrec_eval.

use std::collections::HashSet;
use std::path::Path;

use falsum_testkit::{assert_close, data, python, vectors};
use serde_json::Value;

use crate::support::{Scratch, number};

/// nDCG@10 and AP(rel=2).
const DL19: [(&str, f64, f64); 6] = [
    ("BM25", 0.4795, 0.2864),
    ("BM25RM3", 0.5156, 0.3108),
    ("ANCE", 0.6537, 0.3715),
    ("bm25_VBERT", 0.6855, 0.4441),
    ("prf_rank_beta1", 0.7352, 0.5431),
    ("prf_rank_beta05", 0.7395, 0.5427),
];

/// The beginnings of the names in trec_eval's `all_trec` that we don't offer.
const NOT_OFFERED: [&str; 13] = [
    "relstring",
    "gm_bpref",
    "Rprec_mult",
    "utility",
    "11pt_avg",
    "binG",
    "G ",
    "ndcg_rel",
    "Rndcg",
    "relative_P",
    "set_relative_P",
    "set_map",
    "num_nonrel_judged_ret",
];

#[test]
fn dl19_matches_the_published_table() {
    let Some(folder) = data("trec-dl19") else { return };
    let runs = DL19.map(|(name, ..)| folder.join(format!("runs/{name}.2019.res.gz")));
    let files = [folder.join("qrels.dl19-passage.txt")].into_iter().chain(runs);
    let report = Scratch::new().run_with("eval --json -m nDCG@10,AP(rel=2)", files).exits(0).json();
    for (run, (_, ndcg, ap)) in report["runs"].as_array().unwrap().iter().zip(DL19) {
        assert_eq!(run["queries"], 43);
        assert_close(number(run, "/means/nDCG@10"), ndcg, 5e-5);
        assert_close(number(run, "/means/AP(rel=2)"), ap, 5e-5);
    }
}

#[test]
fn the_standard_output_of_trec_eval_matches_whole() {
    let Some(folder) = vectors("trec_eval") else { return };
    let expected = std::fs::read_to_string(folder.join("out.test")).unwrap();
    let ran = Scratch::new()
        .run_with("eval --format trec", ["qrels.test", "results.test"].map(|name| folder.join(name)));
    assert_eq!(ran.exits(0).stdout, expected);
}

#[test]
fn every_line_of_trec_eval_for_a_measure_on_offer_matches() {
    let Some(folder) = vectors("trec_eval") else { return };
    for (output, flags, qrels, run) in [
        ("out.test.a", "", "qrels.test", "results.test"),
        ("out.test.aq", "-q", "qrels.test", "results.test"),
        ("out.test.aqc", "-q", "qrels.test", "results.trunc"),
        ("out.test.aqcM", "-q -M100", "qrels.test", "results.trunc"),
        ("out.test.aql", "-q -l2", "qrels.rel_level", "results.test"),
    ] {
        let line = format!("eval --format trec -m all_trec {flags}");
        let ran = Scratch::new().run_with(&line, [qrels, run].map(|name| folder.join(name)));
        let theirs = std::fs::read_to_string(folder.join(output)).unwrap();
        let offered: Vec<_> =
            theirs.lines().filter(|line| !NOT_OFFERED.iter().any(|name| line.starts_with(name))).collect();
        assert_eq!(ran.exits(0).stdout.lines().collect::<Vec<_>>(), offered, "{output}");
    }
}

#[test]
fn comments_in_trec_evals_qrels_are_skipped() {
    let Some(folder) = vectors("trec_eval") else { return };
    let files = ["qrels.test.with-comments", "results.test"].map(|name| folder.join(name));
    let ran = Scratch::new().run_with("eval --format trec", files);
    assert_eq!(ran.exits(0).stdout, std::fs::read_to_string(folder.join("out.test")).unwrap());
}

const PYTREC_EVAL: &str = "
import gzip, json, sys, pytrec_eval
qrels, run, level, measures = sys.argv[1:]
evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(open(qrels)), measures.split(','), int(level))
print(json.dumps(evaluator.evaluate(pytrec_eval.parse_run((gzip.open if run.endswith('.gz') else open)(run, 'rt')))))";

/// Everything that both have but interpolated precision, which trec_eval 10 rounds differently.
const SHARED: &str = "num_ret,num_rel,num_rel_ret,map,Rprec,bpref,recip_rank,P,recall,infAP,ndcg,ndcg_cut,map_cut,success,set_P,set_recall,set_F";

fn assert_equals_pytrec_eval(qrels: &Path, run: &Path, level: i32) {
    let (files, level_text) = ([qrels, run].map(|path| path.to_str().unwrap()), level.to_string());
    let Some(printed) = python(["-c", PYTREC_EVAL, files[0], files[1], &level_text, SHARED]) else { return };
    let theirs: Value = serde_json::from_str(&printed).unwrap();
    let line = format!("eval --json -q --no-intervals --score-precision f32 -l {level} -m {SHARED}");
    let report = Scratch::new().run_with(&line, files).exits(0).json();
    let ours = report["runs"][0]["per_query"].as_object().unwrap();
    assert_eq!(ours.len(), theirs.as_object().unwrap().len());
    for (query, scores) in ours {
        let mut unchecked: HashSet<_> = theirs[query].as_object().unwrap().keys().cloned().collect();
        for (measure, score) in scores.as_object().unwrap() {
            let name = measure.parse::<falsum::inputs::runs::Measure>().unwrap().trec_name(level).unwrap();
            let difference = score.as_f64().unwrap() - theirs[query][&name].as_f64().unwrap();
            assert!(
                difference.abs() < 1e-12 && unchecked.remove(&name),
                "{name} of {query} is off by {difference}"
            );
        }
        assert!(unchecked.is_empty(), "{unchecked:?}");
    }
}

#[test]
fn every_query_of_dl19_equals_pytrec_eval() {
    let Some(folder) = data("trec-dl19") else { return };
    for (name, ..) in DL19 {
        let run = folder.join(format!("runs/{name}.2019.res.gz"));
        for level in [1, 2] {
            assert_equals_pytrec_eval(&folder.join("qrels.dl19-passage.txt"), &run, level);
        }
    }
}

#[test]
fn random_runs_with_ties_and_negative_grades_equal_pytrec_eval() {
    let (scratch, mut rng) = (Scratch::new(), falsum_stats::Rng::new(2026));
    let (mut qrels, mut run) = (String::new(), String::new());
    for query in 0..100 {
        let (judged, retrieved) = (rng.below(20), 1 + rng.below(30));
        qrels += &format!("{query} 0 unretrieved {}\n", rng.below(3));
        for document in rng.sample(30, judged) {
            qrels += &format!("{query} 0 {document} {}\n", rng.below(5) as i32 - 1);
        }
        for document in rng.sample(30, retrieved) {
            run += &format!("{query} Q0 {document} 1 {} tag\n", rng.below(6) as f64 - 2.5);
        }
    }
    scratch.write("qrels.txt", qrels).write("run.txt", run);
    assert_equals_pytrec_eval(&scratch.path("qrels.txt"), &scratch.path("run.txt"), 1);
}

/// Shaped like TREC's tracks, so that every cutoff up to 1,000 is tested where there is no public data.
#[test]
fn deep_seeded_runs_equal_pytrec_eval_at_every_level() {
    let (scratch, mut rng) = (Scratch::new(), falsum_stats::Rng::new(15));
    let (mut qrels, mut run) = (String::new(), String::new());
    for query in 0..30 {
        let (judged, retrieved) = (1 + rng.below(400), 1 + rng.below(1200));
        let mut grades = [0; 1500];
        for document in rng.sample(grades.len(), judged) {
            grades[document] = rng.below(4) * usize::from(rng.chance(0.5));
            qrels += &format!("q{query} 0 d{document} {}\n", grades[document]);
        }
        for document in rng.sample(grades.len(), retrieved) {
            let score = (rng.below(2000) + 300 * grades[document]) as f64 / 100.0;
            run += &format!("q{query} Q0 d{document} 1 {score} tag\n");
        }
    }
    scratch.write("qrels.txt", qrels).write("run.txt", run);
    for level in 1..=3 {
        assert_equals_pytrec_eval(&scratch.path("qrels.txt"), &scratch.path("run.txt"), level);
    }
}
