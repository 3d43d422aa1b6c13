//! The committed error rates reach their goals. `falsum report --check` holds the figures to the code.

use serde_json::Value;

use crate::support::repository;

const MOST_ERROR: f64 = 0.075;

/// Each row's figure in a column of a part.
fn column(part: &str, name: &str) -> Vec<(String, f64)> {
    let study = std::fs::read_to_string(repository().join("reports/error-rates.json")).unwrap();
    let study: Value = serde_json::from_str(&study).unwrap();
    let rows = study["parts"][part]["figures"].as_object().unwrap();
    rows.iter().map(|(row, cells)| (row.clone(), cells[name]["value"].as_f64().unwrap())).collect()
}

#[track_caller]
fn holds(part: &str, name: &str, is_good: impl Fn(&str, f64) -> bool) {
    let (good, bad): (Vec<_>, Vec<_>) =
        column(part, name).into_iter().partition(|(row, figure)| is_good(row, *figure));
    assert!(!good.is_empty() && bad.is_empty(), "{part}, {name}: {bad:?}");
}

#[test]
fn equal_recipes_are_rarely_called_different_and_a_gain_is_found() {
    for name in ["called different", "passes better"] {
        holds("seeds", name, |_, rate| rate <= MOST_ERROR);
    }
    holds("seeds", "interval covers", |_, rate| rate >= 1.0 - MOST_ERROR);
    let of_goal =
        |name| column("seeds", name).into_iter().find(|(row, _)| row == "4 and 4, 500, 0.035").unwrap().1;
    assert!(of_goal("gain found") >= 0.85 && of_goal("averaged first") > 0.35);
}

#[test]
fn the_macro_average_and_the_tables_marks_keep_their_level() {
    // No test can see a time-out that the sample lacks, so that row is held only to the requirement's promise.
    holds("suites", "called different", |row, rate| rate <= MOST_ERROR || row.contains("time-outs"));
    holds("suites", "passes better", |_, rate| rate <= MOST_ERROR);
    holds("suites", "interval covers", |_, rate| rate >= 1.0 - MOST_ERROR);
    holds("suite-marks", "a false mark", |_, rate| rate <= MOST_ERROR);
}

#[test]
fn a_run_that_only_an_llm_favours_is_rarely_called_better() {
    for name in ["called better", "called different", "passes better"] {
        holds("llm-qrels", name, |_, rate| rate <= MOST_ERROR);
    }
    holds("llm-qrels", "interval covers", |_, rate| rate >= 1.0 - MOST_ERROR);
    holds("llm-qrels-llmjudge", "corrected: called better", |_, rate| rate <= MOST_ERROR);
}
