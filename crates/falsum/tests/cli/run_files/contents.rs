//! What the rows of runs and qrels may hold.

use falsum_testkit::assert_close;

use super::*;

#[test]
fn distances_are_read_with_a_flag_and_suspected_without_it() {
    let distances =
        "q1 Q0 b 1 0.1 t\nq1 Q0 a 2 0.2 t\nq1 Q0 x 3 0.3 t\nq1 Q0 c 4 0.4 t\nq2 Q0 d 1 0 t\nq2 Q0 y 2 1 t\n";
    let flagged = eval(QRELS, distances, "--lower-is-better");
    assert_clean(&flagged);
    assert_eq!(
        [flagged.finding("reversed-scores"), eval(QRELS, RUN, "").finding("reversed-scores")],
        [None, None]
    );
    assert!(
        eval(QRELS, distances, "").finding("reversed-scores").unwrap().contains("give --lower-is-better")
    );
    assert!(eval(QRELS, RUN, "--lower-is-better").finding("reversed-scores").is_some());
}

#[test]
fn chunks_map_to_their_documents_and_the_best_one_counts() {
    let log = r#"{"q1": ["b#1", "b#2", "a#3", "x", "a#1", "c#9"], "q2": ["d#1", "y#1", "d#2"]}"#;
    assert_clean(&eval(QRELS, log, "--doc-id ^[^#]+"));
    let grouped = eval(QRELS, log, r"--doc-id (.*)#\d+");
    assert_clean(&grouped);
    assert!(grouped.finding("doc-id-unmatched").unwrap().contains("`x`"));
    assert!(eval(QRELS, log, "").finding("no-judged-documents").unwrap().contains("--doc-id"));
    eval(QRELS, log, "--doc-id (").is_refused(&["regular expression"]);
}

#[test]
fn ties_break_by_id_descending_whatever_the_lines_and_ranks_say() {
    let (qrels, lines) =
        ("q 0 10 1\nr 0 a 1\n", ["q Q0 10 1 0 t\n", "q Q0 9 2 -0.0 t\n", "q Q0 1 3 0.0 t\n"]);
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let ran = eval(
            qrels,
            order.map(|line| lines[line]).concat() + "r Q0 a 1 2 t\nr Q0 b 2 1 t\nr Q0 c 3 1 t\n",
            "",
        );
        let run = &ran.json()["runs"][0];
        assert_eq!(run["per_query"]["q"]["RR"], 0.5);
        assert_eq!(
            (&run["tie_range"]["RR"], &run["tie_share"]["RR"]),
            (&json!([2.0 / 3.0, 1.0]), &json!(0.5))
        );
        assert!(ran.finding("tied-scores").unwrap().contains("0.6667 to 1.0000"));
    }
}

#[test]
fn close_scores_are_distinct_unless_read_as_f32() {
    let run = "q Q0 a 1 1.000000001 t\nq Q0 b 2 1 t\n";
    assert_eq!(mean(&eval("q 0 a 1\n", run, ""), "RR"), 1.0);
    assert_eq!(mean(&eval("q 0 a 1\n", run, "--score-precision f32"), "RR"), 0.5);
}

#[test]
fn a_nan_score_is_refused_with_its_line() {
    for run in [
        "q1 Q0 b 1 1 t\nq1 Q0 a 2 NaN t\n",
        "{\"q1\": {\"b\": 1,\n\"a\": NaN}}",
        "query,doc,score\nq1,a,nan\n",
        "query,doc,score\nq1,a,\nq1,b,1\n",
    ] {
        eval(QRELS, run, "").is_refused(&["retrieved, line 2", "score"]);
    }
}

#[test]
fn a_grade_must_be_a_number_of_a_usual_size() {
    assert_clean(&eval(QRELS.replace("a 2", "a 2.0"), RUN, ""));
    for grade in ["inf", "1e30", "nan"] {
        eval(QRELS.replace("c 1", &format!("c {grade}")), RUN, "").is_refused(&["judged, line 3", grade]);
    }
}

#[test]
fn a_fraction_of_a_grade_gains_and_reaches_only_the_levels_below_it() {
    let discount = |rank: f64| (rank + 1.0).log2();
    let expected = (0.5 + 1.75 / discount(2.0)) / (1.75 + 0.5 / discount(2.0));
    for qrels in [
        "q1 0 a 1.75\nq1 0 b 0.5\n",
        "query,doc,rating\nq1,a,1.75\nq1,b,0.5\n",
        r#"{"q1": {"a": 1.75, "b": 0.5}}"#,
    ] {
        let ran = eval(qrels, RUN, "-m nDCG,RR(rel=2)");
        assert_close(mean(&ran, "nDCG"), expected, 1e-12);
        assert_eq!([mean(&ran, "RR"), mean(&ran, "RR(rel=2)")], [0.5, 0.0]);
        assert!(ran.finding("grades-under-one").is_some());
    }
    let fine = r#"{"q1": {"a": 1.37}}"#;
    eval(fine, RUN, "").is_refused(&["judged", "wrong order", "--fractional-grades"]);
    assert_eq!(mean(&eval(fine, RUN, "--fractional-grades"), "RR"), 0.5);
}

#[test]
fn a_row_without_a_grade_is_unjudged() {
    let table = "query,doc,rating\nq1,a,2\nq1,b,0\nq1,x,\nq1,c,1\nq2,d,1\nq3,,\nq4,e,NaN\n";
    let nested = r#"{"q1": {"a": 2, "b": 0, "x": null, "c": 1}, "q2": {"d": 1}, "q4": {"e": null}}"#;
    for qrels in [table, nested] {
        let ran = eval(qrels, RUN, "");
        assert_clean(&ran);
        assert!(ran.finding("unrated-rows").is_some());
    }
}

#[test]
fn queries_without_an_answer_can_be_left_out() {
    let (qrels, run) = ("query,relevant\nq1,a;c\nq2,d\nq3,\n", format!("{RUN}q3 Q0 a 1 1 t\n"));
    assert_eq!(mean(&eval(qrels, &run, ""), "RR"), 0.5);
    let ran = eval(qrels, &run, "--no-answer skip");
    assert_clean(&ran);
    assert!(
        ran.finding("no-relevant-documents").unwrap().contains("`q3`")
            && ran.finding("unjudged-queries").is_none()
    );
    eval("q1 0 a 0\n", RUN, "--no-answer skip").is_refused(&["no query has"]);
}

#[test]
fn a_document_twice_is_refused_unless_the_best_is_asked_for() {
    let run = format!("{RUN}q1 Q0 a 5 0.1 t\n");
    eval(QRELS, &run, "").is_refused(&["line 2", "line 7", "--duplicates best"]);
    assert_clean(&eval(QRELS, &run, "--duplicates best"));
    eval(QRELS, "{\"q1\": {\"a\": 1,\n\"a\": 2}}", "").is_refused(&["line 1", "line 2"]);
}

#[test]
fn a_repeated_judgement_is_merged_and_a_conflict_refused() {
    let ran = eval(format!("{QRELS}q1 0 a 2\n"), RUN, "");
    assert_clean(&ran);
    assert!(ran.finding("repeated-judgements").unwrap().contains("line 5"));
    eval(format!("{QRELS}q1 0 a 1\n"), RUN, "").is_refused(&["line 5", "line 1"]);
}

#[test]
fn a_missing_query_scores_zero_or_is_skipped_or_refused() {
    let qrels = format!("{QRELS}q3 0 a 1\n");
    for (flags, queries, reciprocal_rank) in [("", 3, 0.5), ("--missing skip", 2, 0.75)] {
        let ran = eval(&qrels, RUN, flags);
        let run = &ran.json()["runs"][0];
        assert_eq!((&run["queries"], &run["missing_queries"]), (&json!(queries), &json!(["q3"])));
        assert_eq!(mean(&ran, "RR"), reciprocal_rank);
        assert!(ran.finding("missing-queries").unwrap().contains("`q3`"));
    }
    eval(&qrels, RUN, "--missing error").is_refused(&["retrieved", "`q3`"]);
}

#[test]
fn an_empty_list_is_a_ranking_and_not_a_missing_query() {
    assert_eq!(mean(&eval(QRELS, "query,retrieved\nq1,\nq2,d\n", "--missing skip"), "RR"), 0.5);
}

#[test]
fn a_query_only_in_the_run_is_skipped_and_no_overlap_is_refused() {
    let ran = eval(QRELS, format!("{RUN}q9 Q0 a 1 1 t\n"), "");
    assert_clean(&ran);
    assert_eq!(ran.json()["runs"][0]["skipped_queries"], 1);
    eval(QRELS, RUN.replace('q', "topic"), "").is_refused(&["`topic1`", "`q1`"]);
}

#[test]
fn a_query_without_a_relevant_document_scores_zero_alone() {
    for qrels in ["q1 0 a 0\nq2 0 d 1\n", "query,relevant\nq1,\nq2,d\n"] {
        let ran = eval(qrels, RUN, "-m nDCG");
        assert_eq!([&scores(&ran)["q1"]["nDCG"], &scores(&ran)["q2"]["nDCG"]], [0.0, 1.0]);
        assert!(ran.finding("no-relevant-documents").unwrap().contains("`q1`"));
    }
}

#[test]
fn a_negative_grade_gains_nothing_and_is_unjudged_for_bpref_and_infap() {
    let with = |grade: i32, measure| {
        mean(&eval(format!("q1 0 b {grade}\nq1 0 a 1\n"), RUN, "-m nDCG,Bpref,infAP"), measure)
    };
    assert_eq!(with(-2, "nDCG"), with(0, "nDCG"));
    assert_eq!([with(-2, "Bpref"), with(0, "Bpref"), with(-2, "infAP")], [1.0, 0.0, 0.75]);
    assert_close(with(0, "infAP"), 0.5, 1e-4);
}

#[test]
fn the_relevance_level_belongs_to_a_measure_and_ndcg_stays_graded() {
    let first = &scores(&eval(QRELS, RUN, "-m P@4,P(rel=2)@4,nDCG,ndcg_exp"))["q1"];
    assert_eq!([&first["P@4"], &first["P(rel=2)@4"]], [0.5, 0.25]);
    for (measure, gain) in [("nDCG", 2.0), ("nDCG(dcg='exp-log2')", 3.0)] {
        let expected = (gain / 3f64.log2() + 1.0 / 5f64.log2()) / (gain + 1.0 / 3f64.log2());
        assert_close(first[measure].as_f64().unwrap(), expected, 1e-12);
    }
    assert!(eval(QRELS, RUN, "-l 3").finding("relevance-level-unreached").is_some());
}

#[test]
fn a_self_hit_is_kept_unless_dropped() {
    let run = "q Q0 q 1 2 t\nq Q0 a 2 1 t\n";
    let kept = eval("q 0 a 1\n", run, "");
    assert!(mean(&kept, "RR") == 0.5 && kept.finding("self-hits").unwrap().contains("1 query"));
    let dropped = eval("q 0 a 1\n", run, "--drop-self-hits");
    assert!(mean(&dropped, "RR") == 1.0 && dropped.finding("relevant-self-hits").is_none());
    assert!(eval("q 0 q 1\n", run, "--drop-self-hits").finding("relevant-self-hits").is_some());
}
