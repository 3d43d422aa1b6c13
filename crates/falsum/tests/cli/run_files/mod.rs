//! Runs and qrels as people really have them. An ordinary file gives the result of a clean one, and
//! a broken one an error with its line.

mod contents;
mod forms;
mod readings;
mod saved;
mod typed;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const QRELS: &str = "q1 0 a 2\nq1 0 b 0\nq1 0 c 1\nq2 0 d 1\n";
const RUN: &str = "q1 Q0 b 1 0.9 t\nq1 Q0 a 2 0.75 t\nq1 Q0 x 3 0.5 t\nq1 Q0 c 4 0.25 t\nq2 Q0 d 1 1.5 t\nq2 Q0 y 2 0.5 t\n";

/// Evaluates two files without extensions, so that only their content can tell their form.
fn eval(qrels: impl AsRef<[u8]>, run: impl AsRef<[u8]>, flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("judged", qrels).write("retrieved", run);
    scratch.run(&format!("eval judged retrieved --json --per-query --no-intervals -m RR,AP,NumRet {flags}"))
}

#[track_caller]
fn scores(ran: &Ran) -> Value {
    ran.exits(0).json()["runs"][0]["per_query"].take()
}

#[track_caller]
fn mean(ran: &Ran, measure: &str) -> f64 {
    ran.exits(0).json()["runs"][0]["means"][measure].as_f64().unwrap()
}

/// Asserts the scores of [`RUN`] against [`QRELS`].
#[track_caller]
fn assert_clean(ran: &Ran) {
    let expected =
        json!({"q1": {"RR": 0.5, "AP": 0.5, "NumRet": 4.0}, "q2": {"RR": 1.0, "AP": 1.0, "NumRet": 2.0}});
    assert_eq!(scores(ran), expected);
}
