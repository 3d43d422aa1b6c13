//! Golden sets as people type them into a spreadsheet.

use super::*;

#[test]
fn a_list_that_may_have_been_read_as_one_id_is_refused() {
    for (golden, id, separator) in [
        ("query,relevant\nq1,\"a, c\"\nq2,d;\n", "`a, c`", ";,"),
        ("query,relevant\nq1,a|c\nq2,d;\n", "`a|c`", ";|"),
    ] {
        eval(golden, RUN, "").is_refused(&[id, "--separator"]);
        assert_clean(&eval(golden, RUN, &format!("--separator {separator}")));
    }
    eval("query,relevant\nq1,a c\nq2,d\n", RUN, "").is_refused(&["`a c`"]);
    let one_a_row = "query,doc_id\nq1,a; c\nq2,d\n";
    assert!(eval(one_a_row, RUN, "").finding("joined-ids").unwrap().contains("`a; c`"));
    assert_clean(&eval(one_a_row, RUN, "--separator ;"));
    assert_eq!(eval("query,relevant\nq1,a note\nq2,d; z\n", RUN, "").finding("joined-ids"), None);
}

#[test]
fn an_id_that_was_split_at_its_comma_is_refused() {
    let (typed, listed) = ("query,relevant\nq,\"Lee, Ann.txt\"\n", r#"{"q": ["x", "Lee, Ann.txt"]}"#);
    eval(typed, listed, "").is_refused(&["`Lee, Ann.txt`", "--separator none"]);
    assert_eq!(mean(&eval(typed, listed, "--separator none"), "RR"), 0.5);
    let (golden, log) = (r#"{"q": ["Lee, Ann.txt"]}"#, typed.replace("relevant", "retrieved"));
    eval(golden, &log, "").is_refused(&["`Lee, Ann.txt`", "--separator"]);
    assert_eq!(mean(&eval(golden, &log, "--separator none"), "RR"), 1.0);
}

#[test]
fn lists_are_read_as_r_and_postgresql_print_them() {
    assert_clean(&eval("query,doc_id\nq1,\"{a,c}\"\nq2,{d}\n", RUN, ""));
    assert_clean(&eval("query\trelevant\nq1\tc(\"a\", \"c\")\nq2\td\n", RUN, ""));
    assert_clean(&eval(
        "query,relevant\nq1,\"{a,c}\"\nq2,{d}\n",
        "query,retrieved\nq1,\"{b,a,x,c}\"\nq2,\"{d,y}\"\n",
        "",
    ));
}

#[test]
fn a_list_that_goes_on_in_unnamed_columns_is_refused() {
    let golden = "query,relevant,,\nq1,a;c,,\nq2,d,z,\n";
    eval(golden, RUN, "").is_refused(&["line 3", "`z`", "--gold-column relevant"]);
    assert_clean(&eval(golden, RUN, "--gold-column relevant"));
    assert_clean(&eval(golden.replace('z', ""), RUN, ""));
}

#[test]
fn yes_and_no_are_neither_documents_nor_passed_over() {
    let golden = |header| format!("{header}\nq1,a,yes\nq1,b,no\nq1,c,yes\nq2,d,yes\n");
    eval(golden("query,source,relevant"), RUN, "").is_refused(&["`relevant`", "--doc-column"]);
    assert_clean(&eval(golden("query,source,relevant"), RUN, "--doc-column source"));
    let unusual = golden("query,doc_id,correct");
    eval(&unusual, RUN, "").is_refused(&["`correct`", "--grade-column", "--gold-column doc_id"]);
    assert_clean(&eval(&unusual, RUN, "--grade-column correct"));
    assert_eq!(mean(&eval(&unusual, RUN, "--gold-column doc_id"), "RR"), 1.0);
}

#[test]
fn under_a_header_a_query_may_start_with_a_hash() {
    let qrels = "query\tdoc_id\tgrade\nq1\ta\t1\n# of seats?\tz\t1\nq2\td\t1\n";
    assert_eq!(mean(&eval(qrels, RUN, ""), "RR"), 0.5);
    assert_clean(&eval("query\tdoc_id\tgrade\n# checked\nq1\ta\t1\nq1\tc\t1\nq2\td\t1\n", RUN, ""));
}

#[test]
fn a_topic_beside_the_input_is_no_query() {
    assert_clean(&eval("topic,input,expected\nbilling,q1,a;c\nbilling,q2,d\n", RUN, ""));
}

#[test]
fn scores_named_distance_put_the_nearest_first_unless_the_order_disagrees() {
    let table = "query,doc_id,distance\nq1,b,0.1\nq1,a,0.5\n";
    let log = r#"{"query": "q1", "retrieved": [{"id": "b", "distance": 0.1}, {"id": "a", "distance": 0.5}]}"#;
    let rank = |run: &str, flags| mean(&eval("q1 0 a 1\n", run, flags), "RR");
    for run in [table, log] {
        assert_eq!([rank(run, ""), rank(run, "--lower-is-better")], [0.5, 0.5]);
        let falling = run.replace("0.1", "0.9");
        eval(QRELS, &falling, "").is_refused(&["`distance`", "--rank-by"]);
        assert_eq!([rank(&falling, "--rank-by rank"), rank(&falling, "--rank-by score")], [0.5, 1.0]);
    }
}
