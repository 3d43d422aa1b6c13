//! The committed error rates of `route fit`, `tune` and `gate`, held to their goals.

use serde_json::Value;

use crate::support::repository;

/// A stated 5% may measure this much, for the noise of 1,000 draws.
const MOST_ERROR: f64 = 0.075;

/// Each cell of a part, as its row, its column and its value.
fn cells(part: &str) -> Vec<(String, String, f64)> {
    let report = std::fs::read_to_string(repository().join("reports/error-rates.json")).unwrap();
    let report: Value = serde_json::from_str(&report).unwrap();
    let mut cells = Vec::new();
    for (row, columns) in report["parts"][part]["figures"].as_object().unwrap() {
        for (column, figure) in columns.as_object().unwrap() {
            cells.push((row.clone(), column.clone(), figure["value"].as_f64().unwrap()));
        }
    }
    cells
}

fn cell(part: &str, row: &str, column: &str) -> f64 {
    cells(part).into_iter().find(|cell| cell.0 == row && cell.1 == column).unwrap().2
}

#[test]
fn every_stated_five_percent_holds() {
    for part in ["route", "route-grid", "route-again", "tune", "gate", "gate-candidates"] {
        let is_error = |(row, column, _): &(String, String, f64)| match column.as_str() {
            // This row ignores the advice, to show what the advice is for.
            "broken" => !row.ends_with("unnumbered"),
            "passes" => !row.starts_with("BERT"),
            "beats the shuffles" => row.starts_with("a shuffle"),
            other => other == "false passes" || other.ends_with("wrong"),
        };
        let errors: Vec<_> = cells(part).into_iter().filter(is_error).collect();
        assert!(!errors.is_empty() && errors.iter().all(|cell| cell.2 <= MOST_ERROR), "{part}: {errors:?}");
    }
}

#[test]
fn routing_and_the_gate_still_decide() {
    for (row, column, least) in
        [("800 uneven clusters", "decided", 0.6), ("a yes/no judge, 1500 rows", "certified", 0.9)]
    {
        assert!(cell("route", row, "broken") <= 0.05 && cell("route", row, column) >= least, "{row}");
    }
    for useful in ["one critic", "two critics", "a yes/no judge", "related clusters"] {
        assert!(cell("route-again", &format!("{useful}, as advised"), "certified") > 0.5, "{useful}");
    }
    assert!(cell("gate-candidates", "BERT, nDCG@10", "passes") >= 0.99);
    assert!(cell("gate", "50 queries", "power") >= 0.8);
}
