//! Recalibrations: fitted, saved and applied.

use falsum_testkit::assert_close;

use super::{scikit_learn, simulated};
use crate::support::{Scratch, number};

const SAMPLE: &str = include_str!("recalibration-v1.json");

fn last_column(table: &str) -> Vec<Option<f64>> {
    table.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().ok()).collect()
}

#[test]
fn each_saved_curve_equals_scikit_learns() {
    let scratch = Scratch::new();
    scratch.write("t.csv", simulated(6, 800, 0.3, &[("judge", 1.5)]));
    let Some(theirs) = scikit_learn(&scratch, &["judge", "--recalibrate"]) else { return };
    for (method, tolerance) in [("isotonic", 1e-9), ("platt", 1e-6)] {
        let report = scratch
            .run(&format!("calibrate t.csv --critic judge --recalibrate {method} -o r.json --json"))
            .json();
        let saved: serde_json::Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
        assert_eq!(report["recalibration"], saved);
        let critic = &report["critics"]["judge"];
        assert!(number(critic, "/recalibrations/0/cross_validated/brier") < number(critic, "/brier") - 0.02);
        scratch.run("calibrate apply r.json t.csv -o out.csv").exits(0).prints("judge_calibrated");
        let ours = last_column(&scratch.read("out.csv"));
        assert_eq!(ours.len(), 800);
        for (row, ours) in ours.into_iter().enumerate() {
            assert_close(
                ours.unwrap(),
                number(&theirs, &format!("/critics/judge/{method}/{row}")),
                tolerance,
            );
        }
    }
}

#[test]
fn a_file_of_the_first_format_still_applies() {
    let scratch = Scratch::new();
    scratch.write("r.json", SAMPLE).write("t.csv", "id,nli,grade\na,0.5,5\nb,0.8,3\nc,,\n");
    scratch.run("calibrate apply r.json t.csv -o out.csv").exits(0);
    assert_eq!(last_column(&scratch.read("out.csv")), [Some(0.125), Some(0.5), None]);
    scratch.write("nli.csv", "id,nli\na,0.8\n");
    assert!(
        scratch.run("calibrate apply r.json nli.csv -o out.csv --json").finding("critic-absent").is_some()
    );
    assert_close(last_column(&scratch.read("out.csv"))[0].unwrap(), 2.0 / 3.0, 1e-12);
    scratch.run("calibrate apply r.json out.csv -o again.csv").is_refused(&["--replace"]);
}

#[test]
fn a_newer_or_damaged_file_is_refused() {
    for (content, cause) in [
        (SAMPLE.replace("\"format\": 1", "\"format\": 2"), "Upgrade Falsum"),
        (SAMPLE.replace("0.875", "7"), "damaged"),
        (SAMPLE[..90].to_owned(), "line"),
        ("id,nli\n".into(), "not a recalibration"),
    ] {
        let scratch = Scratch::new();
        scratch.write("r.json", content).write("t.csv", "id,nli\na,0.5\n");
        scratch.run("calibrate apply r.json t.csv -o out.csv").is_refused(&["r.json", cause]);
        assert!(!scratch.path("out.csv").exists());
    }
}

#[test]
fn too_few_rows_save_nothing() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,judge\n1,0.9\n0,0.2\n0,0.3\n");
    scratch.run("calibrate t.csv --critic judge -o r.json").is_refused(&["too few rows"]);
    assert!(!scratch.path("r.json").exists());
}
