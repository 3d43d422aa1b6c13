//! The committed error rates of `calibrate`, `judge` and `audit`, against what is promised.

use serde_json::Value;

use crate::support::{number, repository};

const PARTS: [&str; 13] = [
    "rare-bad-answers",
    "critic-figures",
    "recalibrated",
    "critic-panels",
    "critic-tests",
    "critic-bars",
    "ece-of-chance",
    "judge-agreement",
    "judge-tests",
    "judge-orders",
    "judge-slices",
    "judge-checks",
    "audit-probes",
];

fn parts() -> Value {
    let text = std::fs::read_to_string(repository().join("reports/error-rates.json")).unwrap();
    serde_json::from_str::<Value>(&text).unwrap()["parts"].take()
}

#[test]
fn no_stated_five_percent_is_over_seven_and_a_half() {
    let parts = parts();
    for part in PARTS {
        let mut checked = 0;
        for (row, cells) in parts[part]["figures"].as_object().expect(part) {
            let cells = cells.as_object().unwrap().iter();
            for (column, cell) in
                cells.filter(|(column, _)| column.contains("misses") || column.contains("false"))
            {
                assert!(number(cell, "/value") <= 0.075, "{part}/{row}/{column}: {cell}");
                checked += 1;
            }
        }
        assert!(checked > 0, "{part}");
    }
}

#[test]
fn intervals_and_tests_are_still_of_use() {
    let parts = parts();
    for (critic, cells) in parts["rare-bad-answers"]["figures"].as_object().unwrap() {
        assert!(
            number(cells, "/AUROC misses/value") <= 0.07 && number(cells, "/AUROC width/value") < 0.45,
            "{critic}"
        );
    }
    let slices = &parts["judge-slices"]["figures"]["30 slices of 30"];
    assert!(
        number(slices, "/false FAIL/value") <= 0.05 && number(slices, "/a biased slice found/value") > 0.85
    );
    assert!(number(&parts, "/critic-tests/figures/scores, 120 items/real gap in AUROC found/value") > 0.75);
}
