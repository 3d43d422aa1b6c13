//! The server, through the official Python client.

#![cfg(unix)]

mod prompts;
mod root;
mod tools;
mod verdicts;

use serde_json::{Value, json};

use crate::support::Scratch;

const CLIENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/client.py");

/// Where to start the server, and how.
struct Session<'a> {
    scratch: &'a Scratch,
    root: &'a str,
    /// `legacy` shakes hands as clients did before the protocol's revision of July 2026.
    mode: &'a str,
    env: Value,
}

impl<'a> Session<'a> {
    fn new(scratch: &'a Scratch) -> Self {
        Self { scratch, root: "", mode: "auto", env: json!({}) }
    }

    /// The answer to each step, or `None` once the test has been marked as skipped.
    fn take(&self, steps: &[Value]) -> Option<Vec<Value>> {
        let server = json!([env!("CARGO_BIN_EXE_falsum"), "mcp", "--root", self.scratch.path(self.root)]);
        let session = json!({"server": server, "env": self.env, "mode": self.mode, "steps": steps});
        let file = self.scratch.write("session.json", session.to_string()).path("session.json");
        Some(serde_json::from_str(&falsum_testkit::python([CLIENT.into(), file])?).unwrap())
    }
}

fn call(tool: &str, arguments: Value) -> Value {
    json!(["call", tool, arguments])
}

/// A result's structured content, which its text must repeat.
#[track_caller]
fn report(result: &Value) -> &Value {
    assert_eq!(result["isError"], false, "{result}");
    let text: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
    assert_eq!(text, result["structuredContent"]);
    &result["structuredContent"]
}

#[track_caller]
fn assert_refused(result: &Value, words: &str) {
    assert_eq!(result["isError"], true, "{result}");
    assert!(result["content"][0]["text"].as_str().unwrap().contains(words), "{words:?} is not in: {result}");
}

/// Forty queries, with a run that finds every gold and one that ignores the query.
fn write_runs(scratch: &Scratch, folder: &str) {
    let lines = |line: fn(usize) -> String| (0..40).map(line).collect::<String>();
    scratch.write(&format!("{folder}qrels.txt"), lines(|q| format!("q{q} 0 d{q} 1\n")));
    scratch.write(&format!("{folder}good.run"), lines(|q| format!("q{q} Q0 d{q} 1 1.0 good\n")));
    scratch.write(&format!("{folder}lazy.run"), lines(|q| format!("q{q} Q0 d0 1 1.0 lazy\n")));
}

/// A claim that `result.json` has an accuracy above 0.8. Its command leaves a file `ran` behind.
fn spec(data: &str) -> String {
    format!(
        "claim: The accuracy exceeds eighty percent
falsification:
  failure_criteria:
    - {{metric: accuracy, direction: above, threshold: 0.8}}
  minimum_sample_size: 20
  stopping_rule: once
experiment:
  command: touch ran && cat result.json
  data: [{data}]
"
    )
}

#[test]
fn a_missing_root_is_refused_and_a_client_that_leaves_is_no_error() {
    let scratch = Scratch::new();
    scratch.run("mcp --root nowhere").is_refused(&["nowhere", "--root"]);
    assert_eq!(scratch.run("mcp").exits(0).stdout, "");
}
