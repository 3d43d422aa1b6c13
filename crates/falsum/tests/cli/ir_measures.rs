//! `judged_only` and `alpha_nDCG`, against ir_measures.

use falsum_stats::Rng;
use falsum_testkit::assert_close;
use serde_json::Value;

use crate::support::{Scratch, number};

/// Compares each query's score on each measure, under ir_measures' own name for it.
fn agrees(scratch: &Scratch, measures: &[&str], queries: usize) {
    // pyndeval is given one measure at a time, since it reads a run only once.
    let program = format!(
        "import gzip, json, ir_measures as ir\n\
         qrels, run = list(ir.read_trec_qrels('qrels.txt')), list(ir.read_trec_run('run.txt'))\n\
         measures = [ir.parse_measure(name) for name in {measures:?}]\n\
         print(json.dumps([{{one.query_id: one.value for one in ir.iter_calc([m], qrels, run)}} for m in measures]))"
    );
    let Some(printed) = scratch.python(&program) else { return };
    let expected: Vec<Value> = serde_json::from_str(&printed).unwrap();
    let line = format!(
        "eval qrels.txt run.txt -q --json --no-intervals --score-precision f32 -m {}",
        measures.join(",")
    );
    let report = scratch.run(&line).exits(0).json();
    for (measure, scores) in measures.iter().zip(expected) {
        let scores = scores.as_object().unwrap();
        assert_eq!(scores.len(), queries);
        for (query, score) in scores {
            assert_close(
                number(&report, &format!("/runs/0/per_query/{query}/{measure}")),
                score.as_f64().unwrap(),
                1e-12,
            );
        }
    }
}

#[test]
fn judged_only_equals_ir_measures_on_a_real_run() {
    let Some(track) = falsum_testkit::data("trec-dl19") else { return };
    let scratch = Scratch::new();
    let run = falsum_data::input::read_text(&track.join("runs/ANCE.2019.res.gz")).unwrap();
    scratch
        .write("qrels.txt", std::fs::read(track.join("qrels.dl19-passage.txt")).unwrap())
        .write("run.txt", run);
    let measures = [
        "nDCG(judged_only=True)@10",
        "nDCG(judged_only=True)",
        "AP(rel=2,judged_only=True)",
        "AP(judged_only=True)@100",
        "P(judged_only=True)@100",
        "R(judged_only=True)@100",
        "RR(rel=3,judged_only=True)",
        "Rprec(judged_only=True)",
        "SetP(judged_only=True)",
        "Success(rel=3,judged_only=True)@5",
    ];
    agrees(&scratch, &measures, 43);
    scratch
        .run("gate qrels.txt run.txt -m AP(judged_only=True)")
        .is_refused(&["which documents were judged"]);
}

#[test]
fn alpha_ndcg_equals_ndeval() {
    let (mut rng, mut qrels, mut run) = (Rng::new(18), String::new(), String::new());
    for query in 0..60 {
        for subtopic in 1..=1 + rng.below(6) {
            for document in rng.sample(40, 12) {
                qrels += &format!("q{query} {subtopic} d{document} {}\n", [-2, 0, 0, 1, 1, 2][rng.below(6)]);
            }
        }
        for (rank, document) in rng.sample(50, 1 + query % 30).into_iter().enumerate() {
            run += &format!("q{query} Q0 d{document} {} {}.5 t\n", rank + 1, 99 - rank);
        }
    }
    let scratch = Scratch::new();
    scratch.write("qrels.txt", qrels).write("run.txt", run);
    agrees(
        &scratch,
        &["alpha_nDCG@5", "alpha_nDCG@20", "alpha_nDCG(rel=2)@10", "alpha_nDCG(alpha=0.75)@10"],
        60,
    );
    scratch.run("compare qrels.txt run.txt again=run.txt -m alpha_nDCG@10").prints("alpha_nDCG@10");
}

#[test]
fn subtopics_come_from_lines_or_a_table_and_are_needed() {
    let scratch = Scratch::new();
    scratch.write("qrels.txt", "q 1 a 1\nq 2 a 0\nq 1 b 1\nq 2 c 1\nr 1 a 0\n");
    scratch.write("qrels.csv", "query,subtopic,doc_id\nq,price,a\nq,price,b\nq,size,c\n");
    scratch.write("run.txt", "q Q0 x 1 9.5 t\nq Q0 a 2 8.5 t\nq Q0 b 3 7.5 t\nq Q0 c 4 7.5 t\n");
    let measure = "alpha_nDCG(judged_only=True)@2";
    for qrels in ["qrels.txt", "qrels.csv"] {
        let report = scratch
            .run(&format!("eval {qrels} run.txt --json --no-answer skip -m {measure},P@4"))
            .exits(0)
            .json();
        // Without the unjudged x it is a and then c, or in the tie's other order, b at half its worth.
        let second = 1.0 / 3f64.log2();
        assert_close(number(&report, &format!("/runs/0/means/{measure}")), 1.0, 1e-12);
        assert_close(
            number(&report, &format!("/runs/0/tie_range/{measure}/0")),
            (1.0 + second / 2.0) / (1.0 + second),
            1e-12,
        );
        assert_eq!(number(&report, "/runs/0/means/P@4"), 0.75);
    }
    scratch.write("plain.txt", "q 0 a 1\nq 0 b 1\n").write("twice.txt", "q 1 a 1\nq 1 a 2\n");
    scratch.write("gap.csv", "query,subtopic,doc_id\nq,price,a\nq,,b\n");
    scratch.run("eval gap.csv run.txt -m alpha_nDCG@5").is_refused(&["line 3", "subtopic is empty"]);
    scratch.run("eval plain.txt run.txt -m alpha_nDCG@5").is_refused(&["subtopic"]);
    scratch.run("eval twice.txt run.txt -m alpha_nDCG@5").is_refused(&["twice.txt", "line 1"]);
    scratch.run("gate qrels.txt run.txt -m alpha_nDCG@5").is_refused(&["subtopics"]);
}

#[test]
fn judged_only_is_said_to_mean_nothing_where_only_relevant_documents_are_judged() {
    let scratch = Scratch::new();
    scratch.write("run.txt", "q Q0 x 1 9.5 t\nq Q0 y 2 8.5 t\nq Q0 a 3 7.5 t\n");
    let noticed = |qrels: &str| {
        let ran =
            scratch.write("qrels.txt", qrels).run("eval qrels.txt run.txt -m RR(judged_only=True) --json");
        ran.finding("unjudged-documents").unwrap()
    };
    assert!(noticed("q 0 a 1\n").contains("a bad run can score 1"));
    assert!(noticed("q 0 a 1\nq 0 x 0\n").contains("are left out"));
}
