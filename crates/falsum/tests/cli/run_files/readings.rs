//! Files that can be read in two ways. The one that their tool documents is taken, or else both are named.

use super::*;

const GOLD: &str = "q1 0 a 1\n";

#[track_caller]
fn reciprocal_rank(qrels: &str, run: &str, flags: &str) -> f64 {
    mean(&eval(qrels, run, flags), "RR")
}

#[test]
fn a_column_is_never_scored_against_itself() {
    let both = "question,wanted,got\nq1,a;c,b;a;x;c\nq2,d,d;y\n";
    eval(both, both, "--doc-column got").is_refused(&["`got`", "--gold-column", "--retrieved-column"]);
    assert_clean(&eval(both, both, "--gold-column wanted --retrieved-column got"));
    let graded = "query,doc,score,label\nq1,b,0.9,0\nq1,a,0.4,1\n";
    let hits = r#"{"query": "q1", "docs": [{"id": "b", "score": 0.9, "label": 0}, {"id": "a", "score": 0.4, "label": 1}]}"#;
    for both in [graded, hits] {
        assert_eq!(reciprocal_rank(both, both, ""), 0.5);
    }
}

#[test]
fn docno_is_the_id_beside_an_index_s_own_number() {
    assert_eq!(
        reciprocal_rank("1 0 6 1\n", "qid,docid,docno,rank,score\n1,5,6,0,2.5\n1,6,7,1,1.5\n", ""),
        1.0
    );
}

#[test]
fn ranks_that_contradict_the_scores_are_refused_except_in_trec() {
    for run in [
        "query,doc,rank,score\nq1,x,3,0.1\nq1,a,1,0.4\nq1,b,2,0.8\n",
        "query doc rank score\nq1 a 1 0.4\nq1 b 2 0.8\nq1 x 3 0.1\n",
        "q1 a 1 0.4\nq1 b 2 0.8\nq1 x 3 0.1\n",
        r#"{"query": "q1", "hits": [{"id": "b", "rank": 2, "score": 0.8}, {"id": "a", "rank": 1, "score": 0.4}]}"#,
        r#"{"query": "q1", "retrieved": ["a", "b"], "scores": [0.4, 0.8]}"#,
        r#"{"q1": [["a", 0.4], ["b", 0.8]]}"#,
    ] {
        eval(GOLD, run, "").is_refused(&["`a` above `b`", "--rank-by rank", "--score-column"]);
        assert_eq!(
            ["rank", "score"].map(|by| reciprocal_rank(GOLD, run, &format!("--rank-by {by}"))),
            [1.0, 0.5],
            "{run}"
        );
    }
    let trec = "q1 Q0 a 1 0.4 t\nq1 Q0 b 2 0.8 t\nq1 Q0 x 3 0.1 t\n";
    assert_eq!(["", "--rank-by rank"].map(|flags| reciprocal_rank(GOLD, trec, flags)), [0.5, 1.0]);
    assert_eq!(reciprocal_rank(GOLD, "query,doc,rank,score\nq1,a,1,0.5\nq1,b,2,0.5\n", ""), 0.5);
}

#[test]
fn one_text_with_two_ids_is_refused_unless_the_ids_number_the_rows() {
    let qrels = "id,query,doc,grade\nk1,how big,a,1\nk1,how big,b,0\nk2,how big,c,1\n";
    let run = "id,query,retrieved\nk1,how big,a;b\nk2,how big,x;c\n";
    eval(qrels, run, "").is_refused(&["judged, line 4", "--query-column id", "--query-column query"]);
    eval("query,relevant\nhow big,a\n", run, "--duplicates best")
        .is_refused(&["retrieved, line 3", "--query-column id"]);
    assert_eq!(reciprocal_rank(qrels, run, "--query-column id"), 0.75);
    assert_clean(&eval("id,query,doc,grade\n1,q1,a,2\n2,q1,c,1\n3,q2,d,1\n", RUN, ""));
}

#[test]
fn one_id_with_two_questions_is_refused() {
    let golden = |second| format!("qid,question,relevant\nq1,Who?,a\nq1,{second},c\nq2,Why?,d\n");
    eval(golden("When?"), RUN, "").is_refused(&[
        "`q1`",
        "lines 2 and 3",
        "--query-column question",
        "--query-column qid",
    ]);
    assert_clean(&eval(golden("When?"), RUN, "--query-column qid"));
    assert_clean(&eval(golden("who"), RUN, ""));
}

#[test]
fn two_systems_in_one_run_are_refused_until_one_is_chosen() {
    // Long enough for the lines to be split sixteen bytes at a time.
    let trec = format!("q1 Q0 a 1 0.3 old\nq1 Q0 x 1 9.0 new\nq1 Q0 y 2 8.0 new\n#{}\n", "-".repeat(80));
    for (run, column) in [
        (trec.as_str(), "tag"),
        ("system,qid,doc,rank,score\nold,q1,a,1,0.3\nnew,q1,x,1,9\n", "system"),
        ("run,qid,doc,score\nold,q1,a,0.3\nnew,q1,x,9\n", "run"),
        ("model,query,retrieved\nold,q1,a;b\nnew,q1,x;y\n", "model"),
    ] {
        let [old, new] = ["old", "new"].map(|system| format!("--where {column}={system}"));
        eval(GOLD, run, "").is_refused(&[&old, &new]);
        assert_eq!([reciprocal_rank(GOLD, run, &old), reciprocal_rank(GOLD, run, &new)], [1.0, 0.0]);
        eval(GOLD, run, &format!("--where {column}=olde")).is_refused(&["retrieved", "no row has"]);
    }
    assert_eq!(reciprocal_rank(GOLD, &trec, "--where tag=old --where tag=new"), 1.0 / 3.0);
    assert_eq!(reciprocal_rank(GOLD, "retriever,qid,doc,rank\ndense,q1,x,1\nsparse,q1,a,2\n", ""), 0.5);
    eval(QRELS, RUN, "--where split=test").is_refused(&["`split`"]);
}

#[test]
fn an_id_with_a_space_never_moves_the_rank_into_the_score() {
    for line in ["q2 Q0 Route 66 3 0.1 t", "q2 Q0 Top 10 2020 films 3 0.1 t", "query two Q0 7 3 0.1 t"] {
        eval(QRELS, format!("{RUN}{line}\n"), "").is_refused(&["line 7", "tabs"]);
    }
    eval(QRELS, "q2 Q0 Route 66 1 0.1 t\n", "").is_refused(&["line 1", "tabs"]);
    assert_clean(&eval(QRELS, RUN.replace(" t\n", " t 12 0.5 more\n"), ""));
}

#[test]
fn whole_numbers_in_pairs_are_grades_only_when_the_user_says_so() {
    let golden = r#"{"q1": [["a", 0], ["a", 3], ["c", 1]], "q2": [["d", 0]]}"#;
    eval(golden, RUN, "").is_refused(&["judged", r#"["a",0]"#, "--pairs value", "--pairs first"]);
    assert_clean(&eval(golden, RUN, "--pairs first"));
    assert_clean(&eval(r#"{"q1": [["a", 2], ["b", 0], ["c", 1]], "q2": [["d", 1]]}"#, RUN, "--pairs value"));
    let hotpot = r#"{"question": "q1", "supporting_facts": [["a", 0]]}"#;
    assert_eq!(reciprocal_rank(hotpot, RUN, "--doc-column supporting_facts"), 0.5);
    assert_eq!(reciprocal_rank(GOLD, r#"{"q1": [["b", 9], ["a", 4]]}"#, ""), 0.5);
}

#[test]
fn a_file_and_its_page_can_be_one_id_and_a_group_several() {
    let (golden, log) = (r#"{"q": [["m.pdf", 4]]}"#, r#"{"q": [["m.pdf", 2], ["m.pdf", 4]]}"#);
    eval(r#"{"q": ["m.pdf#4"]}"#, log, "").is_refused(&["retrieved", "contradict", "--pairs joined"]);
    assert_eq!(reciprocal_rank(golden, log, "--pairs joined"), 0.5);
    let (groups, log) = (r#"{"q": [["5", "6"]]}"#, r#"{"q": ["6", "7"]}"#);
    eval(groups, log, "").is_refused(&["list of lists of ids", "--pairs ids"]);
    assert_eq!(reciprocal_rank(groups, log, "--pairs ids"), 1.0);
}

#[test]
fn an_accent_is_the_same_within_its_letter_and_after_it() {
    let [composed, decomposed] = ["caf\u{e9}", "cafe\u{301}"];
    for [judged, retrieved] in [[composed, decomposed], [decomposed, composed]] {
        for run in ["ID Q0 ID.md 1 1 t\n", r#"{"ID": ["ID.md"]}"#] {
            assert_eq!(
                reciprocal_rank(&format!("{judged} 0 {judged}.md 1\n"), &run.replace("ID", retrieved), ""),
                1.0
            );
        }
    }
}

#[test]
fn whole_numbers_that_rank_are_no_qrels_beside_whole_numbers_that_do_not() {
    let (qrels, run) = (r#"{"q": {"a": 1, "c": 1}}"#, r#"{"q": {"b": 3, "a": 2, "x": 1}}"#);
    assert_eq!(reciprocal_rank(qrels, run, ""), 0.5);
    eval(run, qrels, "").is_refused(&["wrong order", "--rank-by score"]);
    eval(run, qrels, "--rank-by score").exits(0);
}

#[test]
fn rankings_and_judgements_are_found_under_a_key() {
    let padding = "word ".repeat(40_000);
    let run = json!({"notes": padding, "out": {"test": {"q1": {"b": 4, "a": 3, "x": 2, "c": 1}, "q2": ["d", "y"]}}});
    assert_clean(&eval(QRELS, run.to_string(), "--rows out.test"));
    eval(QRELS, run.to_string(), "--rows out.tset").is_refused(&["`tset`", "`test`"]);
    let data =
        json!({"queries": {"q1": "Who?", "q2": "Why?"}, "relevant_docs": {"q1": ["a", "c"], "q2": ["d"]}});
    assert_clean(&eval(data.to_string(), RUN, "--rows relevant_docs"));
    eval(data.to_string(), RUN, "").is_refused(&["--rows"]);
}
