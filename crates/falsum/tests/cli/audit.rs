//! `falsum audit`.

use serde_json::{Value, json};

use crate::ledger::codes;
use crate::support::{Ran, Scratch};

fn audit(content: &str, flags: &str) -> Ran {
    Scratch::new().write("result.json", content).run(&format!("audit result.json {flags}"))
}

fn names(report: &Value, list: &str) -> Vec<String> {
    report[list].as_array().unwrap().iter().map(|probe| probe["probe"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_inputs_decide_which_probes_run_and_the_rest_say_what_they_lack() {
    let ran = audit(r#"{"acc": 0.72, "n": 500, "claimed_scope": ["a"]}"#, "--json");
    let report = ran.exits(0).json();
    assert_eq!(names(&report, "ran"), ["range", "chance", "too-good", "grim"]);
    assert_eq!(names(&report, "skipped").len(), 21);
    let scope = report["skipped"].as_array().unwrap().iter().find(|probe| probe["probe"] == "scope").unwrap();
    assert_eq!(scope["lacks"], json!(["`tested_scope`"]));
    assert!(ran.finding("assumed-baseline").is_some());
    audit(r#"{"acc": 0.72}"#, "").prints("chance 4 stats not run: lacks `n`");
}

#[test]
fn any_failure_exits_10_and_a_warning_does_not() {
    assert_eq!(codes(audit(r#"{"acc": 0.72, "n": 15}"#, "--json").exits(10), "FAIL"), ["chance", "grim"]);
    assert_eq!(codes(audit(r#"{"acc": 0.95, "n": 500}"#, "--json").exits(0), "WARN"), ["too-good"]);
}

#[test]
fn probes_are_chosen_by_group_name_or_number() {
    let content = r#"{"acc": 0.72, "n": 15, "scores": [1, 2], "reward_terms": []}"#;
    let ran = |flags: &str| names(&audit(content, &format!("{flags} --json")).json(), "ran");
    assert_eq!(ran("--groups Judge,design"), ["gaming", "judge-parse", "judge-score-sanity"]);
    assert_eq!(ran("--probes grim --probes 7"), ["too-good", "grim"]);
    audit(content, "--groups stat").is_refused(&["Did you mean `stats`"]);
}

#[test]
fn checking_nothing_is_not_a_pass() {
    let ran = audit(r#"{"accuracy": 0.72}"#, "--json");
    assert_eq!(ran.exits(2).json()["verdict"], "INCONCLUSIVE");
    assert!(ran.finding("unknown-key").unwrap().contains("`acc`"));
    Scratch::new().run("audit").is_refused(&["nothing to audit"]);
}

#[test]
fn the_groups_are_listed_with_what_each_probe_needs() {
    let scratch = Scratch::new();
    scratch
        .run("audit --list-groups")
        .exits(0)
        .prints("judge-swap 18 judge forward_results, swapped_results");
    assert_eq!(scratch.run("audit --list-groups --json").json()["groups"].as_array().unwrap().len(), 6);
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    audit("{\n\"acc\": 0.7,\n\"n\": 12.5}", "").is_refused(&["result.json, line 3", "`n`", "whole number"]);
    audit("{\n\"acc\": 0,7}", "").is_refused(&["result.json, line 2", "isn't JSON"]);
    audit("[0.7]", "").is_refused(&["JSON object"]);
    audit(r#"{"matches": [["a", "b"]]}"#, "").is_refused(&["[first, second, winner]"]);
    audit(r#"{"acc": 0.7, "value": 0.8}"#, "").is_refused(&["twice"]);
    audit(&"[".repeat(100_000), "").is_refused(&["nested too deeply"]);
    audit("{}", "--ledger absent.jsonl").is_refused(&["absent.jsonl"]);
}

#[test]
fn a_file_from_windows_or_a_pipe_reads_like_any_other() {
    let content = "{\r\n\"acc\": 0.70,\r\n\"n\": 7\r\n}\r\n";
    let scratch = Scratch::new();
    let wide: Vec<u8> = format!("\u{feff}{content}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch
        .write("wide.json", wide)
        .run("audit wide.json --probes grim")
        .exits(10)
        .prints("No whole count gives 0.70");
    Ran::of(scratch.command().args(["audit", "-", "--probes", "grim"]).write_stdin(content)).exits(10);
}

#[test]
fn the_result_is_held_to_the_ledger() {
    let scratch = Scratch::new();
    scratch.write("result.json", r#"{"claim_id": "a", "acc": 0.72, "n": 500, "baseline": 0.5}"#);
    assert_eq!(
        codes(scratch.run("audit result.json --json").exits(0), "WARN"),
        ["registration", "falsifiability"]
    );
    scratch.run("ledger register a --metric acc --baseline 0.9").exits(0);
    scratch.run("audit result.json").exits(10).prints("worse than the baseline of 0.9");
    scratch.write("edited.jsonl", scratch.read("mm_ledger.jsonl").replace("0.9", "0.5"));
    let ran = scratch.run("audit result.json --ledger edited.jsonl --json");
    assert_eq!(codes(ran.exits(10), "FAIL"), ["bad-seal", "registration"]);
}

#[test]
fn leakage_reads_text_and_tables() {
    let scratch = Scratch::new();
    scratch.write(
        "data/train.txt",
        "Who wrote Hamlet?\r\n\r\nWhat is the boiling point of water at sea level?\r\n",
    );
    scratch.write("data/test.csv", "id,question\n1,\"who wrote \"\"Hamlet\"\"\"\n2,Why is the sky blue?\n");
    scratch.write("data/near.jsonl", r#"{"a": "What is the boiling point", "b": "of milk at sea level?"}"#);
    scratch.write("data/result.json", r#"{"train_items": "train.txt", "test_items": "test.csv"}"#);
    scratch.run("audit data/result.json").exits(10).prints("1 of 2 test items (50.0%)");
    let near = |flags: &str| {
        scratch.run(&format!("audit --train-items data/train.txt --test-items data/near.jsonl {flags}"))
    };
    near("--text a,b").exits(0).prints("share 70% of their words").prints("training item 3");
    near("").is_refused(&["near.jsonl", "--text"]);
}

#[test]
fn leakage_between_snlis_splits_is_what_comparing_every_pair_finds() {
    let split = |name: &str| falsum_testkit::data(&format!("snli/snli_1.0_{name}.jsonl.gz"));
    let Some((dev, test)) = split("dev").zip(split("test")) else { return };
    let files = [dev.as_os_str(), "--test-items".as_ref(), test.as_os_str()];
    let ran = Scratch::new().run_with("audit --text sentence2 --train-items", files);
    // The copies, the copies but for punctuation, and the near copies, by a product of sparse matrices.
    ran.exits(10).prints("FAIL 298 of 10000").prints("FAIL 91 of 10000").prints("WARN 887 of 10000");
}
