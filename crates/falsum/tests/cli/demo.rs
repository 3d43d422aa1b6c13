//! `falsum demo`.

use std::net::TcpListener;

use serde_json::json;

use crate::support::{Ran, Scratch, number};

#[test]
fn gates_the_controls_and_minilm_and_calibrates_the_critics() {
    let scratch = Scratch::new();
    let report = scratch.run("demo --json").exits(0).json();
    let verdicts: Vec<_> =
        report["controls"].as_array().unwrap().iter().map(|control| &control["verdict"]).collect();
    assert_eq!(verdicts, ["FAIL", "PASS", "PASS"]);
    assert_eq!(report["controls"][0]["failed_nulls"], json!(["D"]));
    assert_eq!(number(&report, "/controls/0/deltas/D"), 0.0);
    if report["findings"] != json!([]) {
        return falsum_testkit::skip(&report["findings"]);
    }
    assert_eq!(report["retriever"]["gate"]["verdict"], "PASS");
    assert!(number(&report, "/critics/critics/ungrounded/auroc") > 0.9);
    scratch.run("demo").exits(0).prints("the answer says").prints("Now on your own files");
}

#[test]
fn without_a_network_the_models_parts_are_blocked() {
    let scratch = Scratch::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = scratch.command();
    command
        .arg("demo")
        .env("HF_ENDPOINT", format!("http://{closed}"))
        .env("HF_HUB_CACHE", scratch.path("hub"));
    let ran = Ran::of(&mut command);
    ran.exits(0).prints("FAIL").prints("PASS").prints("Now on your own files");
    assert_eq!(ran.stdout.matches("BLOCKED").count(), 2, "{}", ran.stdout);
}

#[test]
fn the_commands_that_it_suggests_work() {
    let scratch = Scratch::new();
    scratch
        .write("docs/tides.md", "The moon raises the tides.")
        .write("docs/bread.md", "Yeast raises the dough.");
    scratch
        .write("golden.csv", "query,relevant\nwhy does the sea rise,tides.md\nhow to bake a loaf,bread.md\n");
    scratch.write("old.jsonl", "{\"query\": \"how to bake a loaf\", \"retrieved\": [\"tides.md\"]}\n");
    scratch.write(
        "answers.csv",
        "context,answer,verdict\nIt is red.,It is blue.,wrong\nIt is red.,It has a colour.,right\n",
    );
    let demo = scratch.run("demo");
    let suggested: Vec<_> = demo.stdout.lines().filter_map(|line| line.strip_prefix("  falsum ")).collect();
    assert_eq!(suggested.len(), 6);
    for line in suggested {
        let ran = scratch.run(&format!("{line} --on-inconclusive pass"));
        if ran.was_blocked() {
            return;
        }
        ran.exits(0);
    }
}
