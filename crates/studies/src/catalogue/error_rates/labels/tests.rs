//! The committed cells meet their goals.

use serde_json::Value;

fn cells(part: &str) -> Vec<(String, String, f64)> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../reports/error-rates.json");
    let report: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut cells = Vec::new();
    for (row, columns) in report["parts"][part]["figures"].as_object().expect(part) {
        for (column, figure) in columns.as_object().unwrap() {
            cells.push((row.clone(), column.clone(), figure["value"].as_f64().unwrap()));
        }
    }
    cells
}

fn cell(part: &str, row: &str, column: &str) -> f64 {
    cells(part).into_iter().find(|cell| cell.0 == row && cell.1 == column).expect(row).2
}

#[test]
fn a_sample_halves_the_labels_with_a_good_judge_and_costs_little_with_a_useless_one() {
    for (row, widest) in [("a good judge", 0.7), ("a useless judge", 1.1), ("useless votes", 1.1)] {
        assert!(cell("labels", row, "sample covers") >= 0.93, "{row}");
        assert!(cell("labels", row, "sample width") <= widest, "{row}");
    }
}

#[test]
fn a_biased_judge_wins_nothing_and_a_real_fall_is_found() {
    for column in ["sample passes", "random passes"] {
        assert!(cell("labels", "equal rates", column) <= 0.06, "{column}");
        assert!(cell("labels", "a fall from 0.30 to 0.20", column) >= 0.8, "{column}");
    }
}

#[test]
fn no_stated_error_of_five_in_a_hundred_is_over_seven_and_a_half() {
    for part in
        ["labels", "labels-rates", "labels-shapes", "labels-changes", "labels-ragtruth", "labels-mtrag"]
    {
        for (row, column, value) in cells(part) {
            assert!(!column.ends_with("covers") || value >= 0.925, "{part}/{row}/{column}: {value}");
            assert!(column != "passes" || value <= 0.075, "{part}/{row}/{column}: {value}");
        }
    }
}

#[test]
fn further_rounds_add_power_and_keep_the_error() {
    for (row, _, passes) in cells("labels-rounds").into_iter().filter(|cell| cell.1 == "passes") {
        let at_once = cell("labels-rounds", &row, "passes at once");
        assert!(if row.ends_with("at the bar") { passes <= 0.06 } else { passes > at_once + 0.1 }, "{row}");
    }
}

#[test]
fn labels_that_were_plainly_chosen_seldom_give_a_wrong_interval() {
    for (row, _, wrong) in cells("labels-chosen").into_iter().filter(|cell| cell.1 == "wrong") {
        // These two miss the goal, and the manual quotes them: the scores show too little of the choice.
        let is_faint = row == "5 from the top 15%" || row.contains("complained");
        assert!(wrong <= 0.075 || is_faint, "{row}: {wrong}");
    }
    assert!(cell("labels-chosen", "at random", "inconclusive") <= 0.01);
}
