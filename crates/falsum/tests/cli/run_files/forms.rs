//! The forms that runs and qrels come in.

use super::*;

const LOG: &str = "{\"query\": \"q1\", \"retrieved\": [\"b\", \"a\", \"x\", \"c\"]}\n{\"query\": \"q2\", \"retrieved\": [\"d\", \"y\"]}\n";
const MS_MARCO: &str = "q1\tc\t4\nq1\tb\t1\nq2\td\t1\nq1\ta\t2\nq1\tx\t3\nq2\ty\t2\n";

#[test]
fn trec_files_are_read() {
    assert_clean(&eval(QRELS, RUN, ""));
}

#[test]
fn columns_after_the_sixth_are_ignored() {
    assert_clean(&eval(QRELS, RUN.replace(" t\n", " t 99 more, \"words\"\n"), ""));
}

#[test]
fn beir_qrels_without_the_header_start_with_a_judgement() {
    for header in ["query-id\tcorpus-id\tscore\n", ""] {
        assert_clean(&eval(format!("{header}q2\td\t1\nq1\ta\t2\nq1\tc\t1\n"), RUN, ""));
    }
}

#[test]
fn the_third_column_is_a_rank_or_a_score() {
    assert_clean(&eval(QRELS, MS_MARCO, ""));
    assert_clean(&eval(QRELS, "q1 a 3.0\nq1 b 4.0\nq1 x 2.0\nq1 c 1.0\nq2 d 2.0\nq2 y 1.0\n", ""));
    let whole_scores = "q1 b 90\nq1 a 80\nq1 x 70\nq1 c 60\nq2 d 90\nq2 y 80\n";
    eval(QRELS, whole_scores, "").is_refused(&["--score-column 3"]);
    assert_clean(&eval(QRELS, whole_scores, "--score-column 3"));
    eval(QRELS, "q1 a 2\nq1 b 1\n", "").is_refused(&["--score-column", "--rank-by rank"]);
    assert_eq!(mean(&eval("q1 0 a 1\n", "q1 a 2\nq1 b 1\n", "--rank-by rank"), "RR"), 0.5);
}

#[test]
fn four_columns_with_a_rank_and_a_score_are_a_run() {
    assert_clean(&eval(QRELS, RUN.replace(" Q0", "").replace(" t\n", "\n"), ""));
}

#[test]
fn nested_json_is_read() {
    let qrels = json!({"q1": {"a": 2, "b": 0, "c": 1}, "q2": {"d": 1}});
    let run = json!({"q1": {"c": 0.25, "a": 0.75, "b": 0.9, "x": 0.5}, "q2": {"d": 1.5, "y": 0.5}});
    assert_clean(&eval(qrels.to_string(), format!("{run:#}"), ""));
    let lists = json!({"q1": ["b", "a", "x", "c"], "q2": [{"id": "d", "score": 2}, {"id": "y", "score": 1}]});
    assert_clean(&eval(r#"{"q1": ["a", "c"], "q2": ["d"]}"#, lists.to_string(), ""));
}

#[test]
fn a_golden_set_is_qrels_with_grade_one() {
    for golden in [
        "Query,Relevant,Notes\nq1,a; c,\nq2,d,easy\n",
        "query,relevant\nq1,\"a, c\"\nq2,d\n",
        "query,relevant\nq1,\"a\nc\"\nq2,d\n",
        "query,relevant\nq1,\"['a', 'c']\"\nq2,['d']\n",
        "query\trelevant\nq1\ta|c\nq2\td\n",
        "query;relevant;grades\nq1;a,b;2,0\nq1;c;1\nq2;d;1\n",
        "question,doc_id\nq1,a\nq1,c\nq2,d\n",
        "query,doc_id,relevant\nq1,a,Yes\nq1,b,no\nq1,c,TRUE\nq2,d,1\n",
        r#"[{"query": "q1", "relevant": ["a", "c"], "score": 0.3}, {"query": "q2", "relevant": "d", "score": 1}]"#,
        r#"[{"query": "q1", "relevant": {"a": 2, "b": 0, "c": 1}}, {"query": "q2", "relevant": {"d": 1}}]"#,
    ] {
        assert_clean(&eval(golden, RUN, ""));
    }
}

#[test]
fn the_text_of_a_query_can_be_its_id() {
    let log = r#"{"query": "Who won, in 2019?", "retrieved": ["old news.md", "my notes.md"]}"#;
    for golden in
        ["query,relevant\n\"Who won, in 2019?\",my notes.md\n", "Who won, in 2019?\tmy notes.md\t1\n"]
    {
        assert_eq!(scores(&eval(golden, log, ""))["Who won, in 2019?"]["RR"], 0.5);
    }
}

#[test]
fn a_log_is_a_run_in_the_order_of_its_lists() {
    assert_clean(&eval(QRELS, LOG, ""));
    assert_clean(&eval(QRELS, "query,retrieved\nq1,b;a;x;c\nq2,d;y\n", ""));
    assert_clean(&eval(QRELS, "query,doc_id\nq1,b\nq1,a\nq2,d\nq1,x\nq1,c\nq2,y\n", ""));
    assert_clean(&eval(QRELS, LOG, "--lower-is-better"));
    eval(QRELS, LOG.replace("q2", "q1"), "").is_refused(&["line 1", "line 2", "two rankings"]);
}

#[test]
fn a_log_of_objects_is_ranked_by_their_scores() {
    let log = |id: &str, score: &str| {
        let hits = |hits: &[(&str, f64)]| -> Value {
            hits.iter().map(|hit| json!({id: hit.0, score: hit.1, "text": "…"})).collect()
        };
        let first =
            json!({"query": "q1", "retrieved": hits(&[("c", 1.0), ("b", 4.0), ("a", 3.0), ("x", 2.0)])});
        format!("{first}\n{}\n", json!({"query": "q2", "retrieved": hits(&[("d", 2.0), ("y", 1.0)])}))
    };
    eval(QRELS, log("id", "score"), "").is_refused(&["line 1", "--rank-by score"]);
    assert_clean(&eval(QRELS, log("id", "score"), "--rank-by score"));
    assert_clean(&eval(QRELS, log("url", "logit"), "--doc-column url --score-column retrieved.logit"));
    eval(QRELS, log("url", "score"), "").is_refused(&["line 1", "`url`", "--doc-column"]);
    eval(QRELS, r#"{"q1": [{"id": "a", "score": 1}, {"id": "b"}]}"#, "").is_refused(&["without one"]);
}

#[test]
fn a_log_may_start_with_more_text_than_is_looked_at_for_its_form() {
    let row = |query, ids: &[&str]| {
        let hits: Value = ids.iter().map(|id| json!({"id": id, "text": "word ".repeat(5000)})).collect();
        json!({"retrieved": hits, "query": query})
    };
    let rows = [row("q1", &["b", "a", "x", "c"]), row("q2", &["d", "y"])];
    assert_clean(&eval(QRELS, format!("{}\n{}\n", rows[0], rows[1]), ""));
    assert_clean(&eval(QRELS, json!({"id": "trial 7", "results": rows}).to_string(), "--rows results"));
}

#[test]
fn one_file_can_be_both_the_golden_set_and_the_log() {
    let both = "query,relevant,retrieved\nq1,a;c,b;a;x;c\nq2,d,d;y\n";
    assert_clean(&eval(both, both, ""));
}

#[test]
fn other_columns_are_named_with_flags() {
    let run = "Frage;Quelle;Wert\nq1;c;1\nq1;b;4\nq1;a;3\nq1;x;2\nq2;d;2\nq2;y;1\n";
    let flags = "--query-column frage --doc-column quelle --score-column wert";
    assert_clean(&eval(QRELS, run, flags));
    assert_clean(&eval("query,relevant\nq1,a;c\nq2,d\n", run.replace(';', " "), flags));
    eval(QRELS, run, "").is_refused(&["retrieved", "--query-column"]);
    eval(QRELS, run, "--query-column frage --doc-column quelle").is_refused(&["`Wert`", "--score-column"]);
    let two_scores = "query,doc,score,rerank\nq1,a,1,1\n";
    eval(QRELS, two_scores, "--score-column rernak").is_refused(&["`rernak`", "`rerank`"]);
}

#[test]
fn grades_under_an_unusual_name_are_not_taken_for_ones() {
    let qrels = "query,doc,stars\nq1,a,2\nq1,b,0\nq1,c,1\nq2,d,1\n";
    eval(qrels, RUN, "").is_refused(&["`stars`", "--grade-column"]);
    assert_clean(&eval(qrels, RUN, "--grade-column stars"));
}

#[test]
fn files_in_the_wrong_order_are_refused() {
    let deep: String = (1..=10).map(|rank| format!("q1\td{rank}\t{rank}\n")).collect();
    for run in [RUN, LOG, &deep, r#"{"q1": {"a": 0.53}}"#, "query,doc,rank,score\nq1,a,1,9\n"] {
        eval(run, QRELS, "").is_refused(&["judged", "wrong order"]);
    }
    for qrels in [QRELS, "query,relevant\nq1,a\n", "query,doc,relevance\nq1,a,1\n", "q1\ta\t1\nq1\tc\t1\n"] {
        eval(QRELS, qrels, "").is_refused(&["retrieved", "wrong order"]);
    }
}

#[test]
fn a_malformed_line_is_named() {
    for (line, words) in [
        ("q2 Q0 z 3", "4 fields"),
        ("q2 Q0 my notes 3 0.1 t", "tabs"),
        ("q2 Q0 z 3 high t", "`high`"),
        ("garbage", "1 field"),
    ] {
        eval(QRELS, format!("{RUN}{line}\n"), "").is_refused(&["retrieved, line 7", words]);
        eval(QRELS, format!("{line}\n{RUN}"), "").is_refused(&["retrieved, line 1", words]);
    }
    eval(format!("{QRELS}q2 0 e\n"), RUN, "").is_refused(&["judged, line 5"]);
    eval(QRELS, "{\"q1\": {\"a\": 1,\n\"b\" 2}}", "").is_refused(&["retrieved, line 2"]);
}
