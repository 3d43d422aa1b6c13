use falsum_testkit::assert_close;

use super::*;
use crate::support::number;

const SAMPLE: &str = "sample --qrels llm.txt --run old.run --run new.run";

fn pooled() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("llm.txt", qrels(50)).write("old.run", run(50, 4, 1));
    scratch.write("new.run", run(50, 4, 2).replace("other0", "fresh"));
    scratch
}

#[test]
fn the_filled_sheet_is_peoples_qrels_and_a_second_round_extends_the_first() {
    let scratch = pooled();
    let chosen = |flags: &str| {
        let report = scratch.run(&format!("{SAMPLE} {flags} --json")).exits(0).json();
        report["chosen_queries"].as_array().unwrap().clone()
    };
    let first = chosen("-n 12 -o sheet.csv");
    let sheet = scratch.read("sheet.csv");
    assert!(sheet.starts_with("query,document,grade"));
    // A sheet that nobody has filled in must not pass for judgements.
    scratch.run("eval llm.txt old.run --human sheet.csv").exits(2);
    let graded = |row: &str| format!("{}{}\n", row.trim_end_matches("\"\""), u8::from(row.contains("right")));
    let filled: String = sheet.lines().skip(1).map(graded).collect();
    scratch.write("people.csv", format!("query,document,grade\n{filled}"));
    let report = scratch.run("eval llm.txt old.run new.run --human people.csv --json").exits(0).json();
    assert_eq!(report["human_queries"], 12);
    assert!(
        report["findings"].as_array().unwrap().iter().all(|finding| finding["level"] != "WARN"),
        "{report}"
    );

    assert_eq!([first.clone(), chosen("-n 8 --human people.csv")].concat(), chosen("-n 20"));
    assert_ne!(first, chosen("-n 12 --seed 1"));
    scratch.run(&format!("{SAMPLE} -o llm.txt")).exits(2);
    assert_eq!(scratch.read("llm.txt"), qrels(50));
}

#[test]
fn a_documents_swing_is_what_judging_it_relevant_does_to_the_difference() {
    let scratch = pooled();
    for measure in ["nDCG@10", "AP", "P@3"] {
        let listed = scratch.run(&format!("{SAMPLE} --unjudged -n 500 -m {measure} --json")).exits(0).json();
        let listed = listed["unjudged"].as_array().unwrap();
        let swings: Vec<_> = listed.iter().map(|one| number(one, "/swing").abs()).collect();
        assert!(swings.is_sorted_by(|a, b| a >= b));
        let difference = |qrels: &str| {
            let line = format!("compare {qrels} old.run new.run -m {measure} --test t --json");
            number(&scratch.run(&line).json(), "/comparisons/0/difference")
        };
        for one in [&listed[0], &listed[listed.len() / 2]] {
            let [query, document] = ["query", "document"].map(|field| one[field].as_str().unwrap());
            scratch.write("more.txt", format!("{}{query} 0 {document} 1\n", qrels(50)));
            assert_close(number(one, "/swing"), difference("more.txt") - difference("llm.txt"), 1e-12);
        }
    }
}

#[test]
fn a_sheet_is_replaced_only_while_it_has_no_grade() {
    let (scratch, line) = (pooled(), format!("{SAMPLE} -o sheet.csv"));
    scratch.run(&line).exits(0);
    scratch.run(&line).exits(0);
    let begun = "query,document,grade\nq1,right1,1\nq1,other1,\n";
    scratch.write("sheet.csv", begun).run(&line).is_refused(&["sheet.csv", "would be lost", "--human"]);
    assert_eq!(scratch.read("sheet.csv"), begun);
}
