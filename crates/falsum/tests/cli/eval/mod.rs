//! `falsum eval`. The forms of its files are tested in `run_files`.

mod references;

use falsum_testkit::assert_close;
use serde_json::json;

use crate::support::{Scratch, number};

/// The reciprocal ranks are 1, 1/2, 1/4 and 0.
fn bench() -> Scratch {
    let scratch = Scratch::new();
    let ranking = |query| (1..=4).map(move |rank| format!("q{query} Q0 d{rank} {rank} {} mine\n", 9 - rank));
    scratch.write("run.txt", (1..=4).flat_map(ranking).collect::<String>());
    scratch.write("qrels.txt", "q1 0 d1 2\nq1 0 d2 0\nq2 0 d2 1\nq3 0 d4 2\nq4 0 d9 1\n");
    scratch.write("queries.csv", "id,kind,user\nq1,easy,u1\nq2,easy,u1\nq3,hard,u2\nq4,hard,u2\n");
    scratch
}

#[test]
fn the_default_measures_come_with_intervals() {
    let scratch = bench();
    let report = scratch.run("eval qrels.txt run.txt --json").exits(0).json();
    let run = &report["runs"][0];
    assert_eq!(report["measures"], json!(["nDCG@10", "RR@10", "AP", "R@100"]));
    assert_eq!(
        (&run["name"], &run["queries"], &run["means"]["RR@10"]),
        (&json!("run"), &json!(4), &json!(0.4375))
    );
    assert!(number(run, "/ci/RR@10/0") < 0.4375 && 0.4375 < number(run, "/ci/RR@10/1"));
    assert_eq!(run["ci_method"]["R@100"], "clopper-pearson");
    assert_close(number(run, "/ci/R@100/0"), 0.1941, 1e-4);
    scratch
        .run("eval qrels.txt run.txt")
        .exits(0)
        .prints("0.4375 0.4375 0.7500")
        .prints("[0.1941, 0.9937] In brackets, 95% intervals");
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_number_of_threads() {
    let scratch = bench();
    let [one, two, eight] =
        [1, 2, 8].map(|n| scratch.run(&format!("eval qrels.txt run.txt --json -q --threads {n}")));
    assert_eq!([&one.exits(0).stdout, &one.stdout], [&two.stdout, &eight.stdout]);
}

#[test]
fn runs_are_named_after_their_files_or_as_given() {
    let scratch = bench();
    scratch.write("old/run.txt", scratch.read("run.txt")).write("k=5.txt", scratch.read("run.txt"));
    let report =
        scratch.run("eval qrels.txt run.txt old/run.txt new=run.txt new=run.txt k=5.txt --json").json();
    let names: Vec<_> = report["runs"].as_array().unwrap().iter().map(|run| &run["name"]).collect();
    assert_eq!(names, ["run.txt", "old/run.txt", "new", "new (2)", "k=5"]);
}

#[test]
fn each_query_can_be_shown() {
    let scratch = bench();
    let report = scratch.run("eval qrels.txt run.txt -m recip_rank,P.1,2 --per-query --json").json();
    assert_eq!(report["runs"][0]["per_query"]["q2"], json!({"RR": 0.5, "P@1": 0.0, "P@2": 0.5}));
    let csv = scratch.run("eval qrels.txt run.txt -m RR --per-query --format csv").stdout;
    assert_eq!(csv.lines().take(3).collect::<Vec<_>>(), ["run,query,RR", "run,q1,1", "run,q2,0.5"]);
}

#[test]
fn depth_cuts_every_ranking() {
    let report = bench().run("eval qrels.txt run.txt -m RR,NumRet --depth 2 --json").json();
    assert_eq!(report["runs"][0]["means"], json!({"RR": 0.375, "NumRet": 8.0}));
    bench().run("eval qrels.txt run.txt --depth 0").is_refused(&["--depth"]);
}

#[test]
fn huge_cutoffs_cost_nothing() {
    let report = bench().run("eval qrels.txt run.txt -m R@999999999999,nDCG@999999999999 --json").json();
    assert_eq!(number(&report, "/runs/0/means/R@999999999999"), 0.75);
}

#[test]
fn results_break_down_by_a_column_of_the_queries() {
    let scratch = bench();
    let report = scratch.run("eval qrels.txt run.txt -m RR --queries queries.csv --by KIND --json").json();
    assert_eq!(report["runs"][0]["slices"][0]["value"], "easy");
    assert_eq!(number(&report, "/runs/0/slices/0/means/RR"), 0.75);
    assert_eq!(number(&report, "/runs/0/slices/1/means/RR"), 0.125);
    scratch.run("eval qrels.txt run.txt -m RR --queries queries.csv --by kind").prints("run hard 2 0.1250");
    scratch.run("eval qrels.txt run.txt --queries queries.csv --by kin").is_refused(&["`kind`"]);
    scratch.run("eval qrels.txt run.txt --by kind").is_refused(&["--queries"]);

    scratch.write("some.jsonl", r#"{"_id": "q1", "query": "why?", "meta": {"kind": "easy"}}"#);
    let ran = scratch.run("eval qrels.txt run.txt -m RR --queries some.jsonl --by meta.kind --json");
    assert_eq!(ran.json()["runs"][0]["slices"][0]["value"], "(none)");
    assert_eq!(number(&ran.json(), "/runs/0/slices/0/queries"), 3.0);
    assert!(ran.finding("ungrouped-queries").unwrap().contains("`q4`"));
    assert!(ran.json()["runs"][0]["slices"][1]["ci"]["RR"].is_null() && ran.finding("no-interval").is_some());
}

#[test]
fn the_queries_are_read_from_the_sheet_or_the_rows_that_are_named() {
    let scratch = bench();
    let first_slice = |flags: &str| {
        let report =
            scratch.run(&format!("eval qrels.txt run.txt --by kind --json --queries {flags}")).json();
        report["runs"][0]["slices"][1]["value"].clone()
    };
    let lists = r#"{"old": [{"qid": "q1", "kind": "old"}], "new": [{"qid": "q1", "kind": "new"}]}"#;
    scratch.write("queries.json", lists);
    assert_eq!(first_slice("queries.json --query-rows new"), "new");
    let convert = "
import sys, pandas
with pandas.ExcelWriter(sys.argv[1]) as book:
    for name in ['old', 'new']:
        pandas.DataFrame({'qid': ['q1'], 'kind': [name]}).to_excel(book, sheet_name=name, index=False)";
    if falsum_testkit::python(["-c", convert, scratch.path("queries.xlsx").to_str().unwrap()]).is_none() {
        return;
    }
    scratch
        .run("eval qrels.txt run.txt --by kind --queries queries.xlsx")
        .is_refused(&["`old`", "`new`", "--sheet"]);
    assert_eq!(first_slice("queries.xlsx --sheet new"), "new");
    assert_eq!(first_slice("queries.xlsx --sheet old --query-sheet new"), "new");
}

#[test]
fn clustered_queries_are_resampled_together() {
    let width = |copies: usize, flags: &str| {
        let row = |query: usize| format!("q{query},u{},d{},d0;d1;d2;d3\n", query % 12, query % 4);
        let rows: String = (0..12 * copies).map(row).collect();
        let scratch = Scratch::new();
        scratch.write("log.csv", format!("query,user,relevant,retrieved\n{rows}"));
        let report = scratch.run(&format!("eval log.csv log.csv -m RR --json {flags}")).exits(0).json();
        number(&report, "/runs/0/ci/RR/1") - number(&report, "/runs/0/ci/RR/0")
    };
    // Nine copies of each user's query say no more than one does.
    assert_close(width(9, "--queries log.csv --cluster user"), width(1, ""), 0.02);
    assert!(width(9, "") < width(1, "") / 2.0);
}

#[test]
fn a_run_under_a_floor_fails() {
    let scratch = bench();
    scratch.run("eval qrels.txt run.txt --min RR=0.4375,AP(rel=2)=0.3").exits(0).prints("PASS");
    let ran = scratch.run("eval qrels.txt run.txt --min RR=0.4 --min P@1=0.26 --json");
    assert_eq!(ran.exits(10).json()["verdict"], "FAIL");
    assert!(ran.finding("under-floor").unwrap().contains("P@1 0.2500"));
    for floor in ["RR", "RR=nan", "RR=45", "AP(rel=2)", ""] {
        scratch.run_with("eval qrels.txt run.txt --min", [floor]).is_refused(&["floor"]);
    }
}

#[test]
fn a_floor_reached_only_by_tie_order_is_flagged() {
    let scratch = Scratch::new();
    scratch.write("qrels.txt", "q 0 b 1\n").write("run.txt", "q Q0 a 1 1 t\nq Q0 b 2 1 t\n");
    assert!(
        scratch
            .run("eval qrels.txt run.txt --min RR=0.9 --json")
            .exits(0)
            .finding("floor-rests-on-ties")
            .is_some()
    );
}

#[test]
fn the_unjudged_share_is_reported() {
    let ran = bench().run("eval qrels.txt run.txt -m P@2 --json");
    assert_eq!(number(&ran.json(), "/runs/0/unjudged_share"), 5.0 / 8.0);
    assert!(ran.finding("unjudged-documents").unwrap().contains("62.5% of the documents in the top 2"));
}

#[test]
fn a_mistyped_measure_gets_the_nearest_name() {
    bench().run("eval qrels.txt run.txt -m ndgc@10").is_refused(&["`ndgc@10`", "`nDCG@10`"]);
}

#[test]
fn trec_format_keeps_our_name_where_trec_evals_would_mislead() {
    let printed = bench().run("eval qrels.txt run.txt -m AP,AP(rel=2),RR@2 --format trec").stdout;
    let names: Vec<_> = printed.lines().map(|line| line.split_whitespace().next().unwrap()).collect();
    assert_eq!(names, ["map", "AP(rel=2)", "RR@2"]);
}

#[test]
fn a_page_keeps_names_as_text() {
    let scratch = bench();
    scratch.run("eval qrels.txt <script>=run.txt --html page.html").exits(0);
    let page = scratch.read("page.html");
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;") && !page.contains("<script>"));
}

#[test]
fn two_queries_get_an_interval_far_wider_than_their_range() {
    let scratch = bench();
    scratch.write("two.txt", "q2 0 d2 1\nq3 0 d4 1\n");
    let run = scratch.run("eval two.txt run.txt -m RR --json").exits(0).json()["runs"][0].take();
    assert_eq!(run["ci_method"]["RR"], "gaffke");
    assert!(number(&run, "/ci/RR/0") < 0.1 && number(&run, "/ci/RR/1") > 0.85, "{run}");
}

#[test]
fn a_second_system_or_a_reranker_s_scores_are_not_passed_over() {
    let scratch = Scratch::new();
    scratch.write("gold.csv", "query,relevant\nq1,a\n");
    scratch.write("two.csv", "model,query,doc_id,score\nA,q1,a,0.9\nB,q1,y,12\n");
    scratch.write("reranked.csv", "query,doc_id,score,rerank_score\nq1,x,0.9,0.1\nq1,a,0.5,0.9\n");
    for (run, way_out) in [("two.csv", "--where model=A"), ("reranked.csv", "--score-column rerank_score")] {
        let line = format!("eval gold.csv {run} -m RR --json");
        scratch.run(&line).is_refused(&[way_out]);
        assert_eq!(
            number(&scratch.run(&format!("{line} {way_out}")).exits(0).json(), "/runs/0/means/RR"),
            1.0
        );
    }
}
