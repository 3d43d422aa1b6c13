mod amendments;
mod attempts;
mod engine;
mod guard;
mod lifecycle;
mod recomputed;
mod safety;
mod subjects;

use serde_json::Value;

use crate::support::{Ran, Scratch};

const SPEC: &str = ".falsify/c/spec.yaml";
const LEDGER: &str = "mm_ledger.jsonl";

/// A claim `c` that the figure in `result.json` is above 0.8, on 20 items or more.
const ACCURACY: &str = "\
claim: The classifier accuracy exceeds eighty percent
falsification:
  failure_criteria:
    - {metric: accuracy, direction: above, threshold: 0.8}
  minimum_sample_size: 20
  stopping_rule: once
experiment:
  command: cat result.json
";

/// A project whose claim `c` is locked.
fn locked(spec: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(SPEC, spec).run("claim lock c").exits(0);
    scratch
}

/// A project whose claim `c` is [`ACCURACY`], and has been judged on this figure.
fn judged(accuracy: f64) -> Scratch {
    let scratch = locked(ACCURACY);
    measure(&scratch, accuracy);
    scratch
}

/// Runs and judges the claim `c` on a new figure.
fn measure(scratch: &Scratch, accuracy: f64) -> Ran {
    scratch.write("result.json", format!(r#"{{"accuracy": {accuracy}, "n": 100}}"#));
    judge(scratch)
}

fn judge(scratch: &Scratch) -> Ran {
    scratch.run("claim run c").exits(0);
    scratch.run("claim verdict c --json")
}

#[track_caller]
fn edit(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read(file);
    assert!(text.contains(old), "{old:?} is not in: {text}");
    scratch.write(file, text.replace(old, new));
}

#[track_caller]
fn relock(scratch: &Scratch, old: &str, new: &str) {
    edit(scratch, SPEC, old, new);
    scratch.run("claim lock c --force").exits(0);
}

#[track_caller]
fn state(scratch: &Scratch) -> Value {
    scratch.run("claim why c --json").exits(0).json()["state"].clone()
}

fn latest_run(scratch: &Scratch) -> String {
    format!(".falsify/c/runs/{}", scratch.read(".falsify/c/latest_run").trim())
}

fn copy_into(scratch: &Scratch, folder: &std::path::Path) {
    let copied =
        std::process::Command::new("cp").arg("-R").arg(folder.join(".")).arg(scratch.path("")).status();
    assert!(copied.unwrap().success());
    assert!(
        std::process::Command::new("chmod")
            .args(["-R", "u+w"])
            .arg(scratch.path(""))
            .status()
            .unwrap()
            .success()
    );
}
