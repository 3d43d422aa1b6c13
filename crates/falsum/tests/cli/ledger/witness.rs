#![cfg(unix)]

use serde_json::json;

use super::{LEDGER, entries};
use crate::support::Scratch;

#[test]
fn flags_after_the_name_are_ours_and_later_dashes_are_the_commands() {
    let scratch = Scratch::new();
    let ran = scratch.run("ledger witness a --timeout 60 --keep logs --json -- echo one -- --json");
    assert!(ran.exits(0).finding("self-test").is_some());
    assert_eq!(entries(&scratch)[0]["command"], json!(["echo", "one", "--", "--json"]));
    assert_eq!([scratch.read("logs/stdout.txt"), ran.stderr], ["one -- --json\n"; 2]);
}

#[test]
fn a_run_that_fails_is_sealed_and_exits_1() {
    let scratch = Scratch::new();
    scratch.run_with("ledger witness a -- sh -c", ["exit 7"]).exits(1).prints("exited with 7");
    scratch.run("ledger witness a --timeout 0.2 -- sleep 60").exits(1).prints("time limit");
    scratch.run("ledger witness a -- no-such-program").exits(1).prints("couldn't be run");
    let endings: Vec<_> =
        entries(&scratch).iter().map(|entry| json!([entry["run_status"], entry["returncode"]])).collect();
    assert_eq!(endings, [json!(["ok", 7]), json!(["timeout", -1]), json!(["error", -1])]);
    scratch.run("ledger verify").exits(0);
}

#[test]
fn a_command_that_could_not_be_recorded_is_not_run() {
    let scratch = Scratch::new();
    scratch.write(LEDGER, "{\"ts\"").run("ledger witness a -- touch ran").exits(3);
    assert!(!scratch.path("ran").exists());
}

#[test]
fn the_command_may_write_to_the_ledger_itself() {
    let scratch = Scratch::new();
    let inner = [env!("CARGO_BIN_EXE_falsum"), "ledger", "register", "b", "--metric", "acc"];
    scratch.run_with("ledger witness a --timeout 60 --", inner).exits(0);
    scratch.run("ledger verify").exits(0).prints("over 2 entries");
}

#[test]
fn a_key_reaches_the_command_and_not_the_ledger() {
    let scratch = Scratch::new();
    let ran =
        scratch.run("ledger witness a --json -- echo --api-key sesame --token=sesame123 --seed 12345678");
    assert!(ran.exits(0).stderr.contains("--api-key sesame") && !ran.stdout.contains("sesame"));
    let sealed = json!(["echo", "--api-key", "[key]", "--token=[key]", "--seed", "12345678"]);
    assert_eq!(entries(&scratch)[0]["command"], sealed);
}
